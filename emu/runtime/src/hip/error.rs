//! HIP's error codes, the last one of each thread, and the one that a faulty kernel leaves behind.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::fmt::Display;
use std::sync::Mutex;

use gcnemu::{Error, FindingKind};

use super::{Hip, give, library};
use crate::pointer::Out;
use crate::{lock, report};

macro_rules! codes {
    ($($name:ident = $value:literal, $text:literal;)* + $($other:ident = $number:literal,)*) => {
        /// The codes that gcnemu returns.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code { $($name = $value),* }

        /// The name and the description.
        fn words(code: i32) -> Option<[&'static CStr; 2]> {
            Some(match code {
                0 => [c"hipSuccess", c"no error"],
                $($value => [codes!(@name $name), $text],)*
                $($number => [codes!(@name $other); 2],)*
                _ => return None,
            })
        }
    };
    (@name $name:ident) => {
        CStr::from_bytes_with_nul(concat!("hipError", stringify!($name), "\0").as_bytes()).ok()?
    };
}

codes! {
    InvalidValue = 1, c"invalid argument";
    OutOfMemory = 2, c"out of memory";
    NotInitialized = 3, c"initialization error";
    InvalidConfiguration = 9, c"invalid configuration argument";
    InvalidPitchValue = 12, c"invalid pitch argument";
    InvalidSymbol = 13, c"invalid device symbol";
    InvalidMemcpyDirection = 21, c"invalid copy direction for memcpy";
    MissingConfiguration = 52, c"the launch is not configured";
    InvalidDeviceFunction = 98, c"invalid device function";
    NoDevice = 100, c"no ROCm-capable device is detected";
    InvalidDevice = 101, c"invalid device ordinal";
    InvalidImage = 200, c"device kernel image is invalid";
    InvalidContext = 201, c"invalid device context";
    NoBinaryForGpu = 209, c"no kernel image is available for execution on the device";
    UnsupportedLimit = 215, c"limit is not supported on this architecture";
    FileNotFound = 301, c"file not found";
    InvalidHandle = 400, c"invalid resource handle";
    NotFound = 500, c"named symbol not found";
    NotReady = 600, c"device not ready";
    IllegalAddress = 700, c"an illegal memory access was encountered";
    LaunchTimeOut = 702, c"the launch timed out and was terminated";
    Assert = 710, c"device-side assert triggered";
    HostMemoryAlreadyRegistered = 712, c"the memory is already registered";
    HostMemoryNotRegistered = 713, c"the memory is not registered";
    LaunchFailure = 719, c"unspecified launch failure";
    CooperativeLaunchTooLarge = 720, c"too many blocks in cooperative launch";
    NotSupported = 801, c"operation not supported";
    Unknown = 999, c"unknown error";
    + // Those that only other libraries return.
    Deinitialized = 4, ProfilerDisabled = 5, ProfilerNotInitialized = 6,
    ProfilerAlreadyStarted = 7, ProfilerAlreadyStopped = 8, InvalidDevicePointer = 17,
    InsufficientDriver = 35, PriorLaunchFailure = 53, ContextAlreadyCurrent = 202, MapFailed = 205,
    UnmapFailed = 206, ArrayIsMapped = 207, AlreadyMapped = 208, AlreadyAcquired = 210, NotMapped = 211,
    NotMappedAsArray = 212, NotMappedAsPointer = 213, ECCNotCorrectable = 214, ContextAlreadyInUse = 216,
    PeerAccessUnsupported = 217, InvalidKernelFile = 218, InvalidGraphicsContext = 219, InvalidSource = 300,
    SharedObjectSymbolNotFound = 302, SharedObjectInitFailed = 303, OperatingSystem = 304,
    IllegalState = 401, LaunchOutOfResources = 701, PeerAccessAlreadyEnabled = 704,
    PeerAccessNotEnabled = 705, SetOnActiveProcess = 708, ContextIsDestroyed = 709,
    StreamCaptureUnsupported = 900, StreamCaptureInvalidated = 901, StreamCaptureMerge = 902,
    StreamCaptureUnmatched = 903, StreamCaptureUnjoined = 904, StreamCaptureIsolation = 905,
    StreamCaptureImplicit = 906, CapturedEvent = 907, StreamCaptureWrongThread = 908,
    GraphExecUpdateFailure = 910, InvalidChannelDescriptor = 911, InvalidTexture = 912,
    RuntimeMemory = 1052, RuntimeOther = 1053,
}

thread_local! {
    static LAST: Cell<i32> = const { Cell::new(0) };
}

/// Every call that needs the device returns it, until `hipDeviceReset`.
static FAULT: Mutex<Option<Code>> = Mutex::new(None);

pub fn number(outcome: Hip) -> i32 {
    outcome.err().map_or(0, |code| code as i32)
}

pub fn remember(outcome: Hip) -> i32 {
    if outcome.is_err_and(|code| code != Code::NotReady) {
        LAST.set(number(outcome));
    }
    number(outcome)
}

/// Before HIP 7, libraries count on the last error after a launch being that launch's.
pub fn launched() {
    if library::major_version() < 7 {
        LAST.set(0);
    }
}

/// For a mistake that programs often do not check for, and whose code does not explain it.
pub fn explained(code: Code, cause: impl Display) -> Code {
    let name = words(code as i32).map(|[name, _]| name.to_string_lossy());
    report::once(format!("{}: {cause}", name.unwrap_or_default()));
    code
}

pub fn no_fault() -> Hip {
    lock(&FAULT).map_or(Ok(()), Err)
}

pub fn set_fault(error: &Error) {
    let code = match error.findings().first() {
        Some(finding) if finding.kind == FindingKind::OutOfBounds => Code::IllegalAddress,
        Some(finding) if finding.kind == FindingKind::Hang => Code::LaunchTimeOut,
        // The notes are what the kernel wrote to standard error.
        Some(finding) if finding.kind == FindingKind::Trap && !finding.notes.is_empty() => {
            Code::Assert
        }
        _ => Code::LaunchFailure,
    };
    lock(&FAULT).get_or_insert(code);
}

pub fn clear_fault() {
    *lock(&FAULT) = None;
    LAST.set(0);
}

#[unsafe(no_mangle)]
extern "C" fn hipPeekAtLastError() -> i32 {
    no_fault().err().map_or(LAST.get(), |code| code as i32)
}

#[unsafe(no_mangle)]
extern "C" fn hipGetLastError() -> i32 {
    let last = hipPeekAtLastError();
    LAST.set(0);
    last
}

#[unsafe(no_mangle)]
extern "C" fn hipExtGetLastError() -> i32 {
    hipGetLastError()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(code: i32) -> *const c_char {
    words(code)
        .map_or(c"hipErrorUnknown", |[name, _]| name)
        .as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(code: i32) -> *const c_char {
    words(code)
        .map_or(c"unknown error", |[_, text]| text)
        .as_ptr()
}

entries!(
    fn hipDrvGetErrorName(code: i32, out: Out<*const c_char>) -> Hip {
        give(out, words(code).ok_or(Code::InvalidValue)?[0].as_ptr())
    }

    fn hipDrvGetErrorString(code: i32, out: Out<*const c_char>) -> Hip {
        give(out, words(code).ok_or(Code::InvalidValue)?[1].as_ptr())
    }
);
