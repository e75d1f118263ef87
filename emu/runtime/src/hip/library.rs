//! What the library knows of itself: which HIP it stands in for, and its entry points by name.

use std::ffi::{CStr, CString, c_void};
use std::sync::OnceLock;

use gcnemu::inspect::{half_from_single, single_from_half};

use super::{Code, Hip, give, require};
use crate::pointer::{In, Out};

const PER_THREAD_STREAM: u64 = 2;

/// The path by which the program or library that has this address was loaded.
pub fn file_of(address: usize) -> Option<CString> {
    // SAFETY: `dladdr` only compares the address, and the name lives while that file is loaded.
    unsafe {
        let mut about: libc::Dl_info = std::mem::zeroed();
        let found = libc::dladdr(address as *const c_void, &mut about) != 0;
        (found && !about.dli_fname.is_null()).then(|| CStr::from_ptr(about.dli_fname).into())
    }
}

fn own_file() -> CString {
    file_of((own_file as *const ()).addr()).unwrap_or_default()
}

/// The program chose it by the name under which it loaded the library.
pub fn major_version() -> i32 {
    static VERSION: OnceLock<i32> = OnceLock::new();
    *VERSION.get_or_init(|| match own_file().as_bytes() {
        [.., b'.', b'5'] => 5,
        [.., b'.', b'6'] => 6,
        _ => 7,
    })
}

fn entry_point(name: &[u8]) -> Option<usize> {
    let is_ours = name.starts_with(b"hip") || name.starts_with(b"__hip");
    let name = CString::new(name).ok().filter(|_| is_ours)?;
    // SAFETY: both strings end with a zero, and this library is never unloaded.
    let address = unsafe {
        let library = libc::dlopen(own_file().as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        libc::dlsym(library, name.as_ptr())
    };
    (!address.is_null()).then(|| address.expose_provenance())
}

entries!(
    #[also = "hipDriverGetVersion"]
    fn hipRuntimeGetVersion(out: Out<i32>) -> Hip {
        let (major, minor) = match major_version() {
            5 => (5, 2),
            6 => (6, 4),
            _ => (7, 1),
        };
        give(out, major * 10_000_000 + minor * 100_000)
    }

    fn hipGetProcAddress(
        name: In<u8>,
        out: Out<usize>,
        version: i32,
        flags: u64,
        verdict: Out<u32>,
    ) -> Hip {
        let name = name.string().ok_or(Code::InvalidValue)?;
        let variants = [
            (version >= 600, "R0600"),
            (flags == PER_THREAD_STREAM, "_spt"),
            (true, ""),
        ];
        let mut endings = variants.iter().filter(|(applies, _)| *applies);
        let found =
            endings.find_map(|(_, ending)| entry_point(&[&name, ending.as_bytes()].concat()));
        verdict.set(found.is_none().into());
        give(out, found.unwrap_or(0))?;
        require(found.is_some(), Code::InvalidValue)
    }

    fn hipGetDriverEntryPoint(name: In<u8>, out: Out<usize>, flags: u64, verdict: Out<u32>) -> Hip {
        hipGetProcAddress(name, out, 100 * major_version(), flags, verdict)
    }
);

// Host code that uses `__half` finds these two in HIP's library.
#[unsafe(no_mangle)]
extern "C" fn __gnu_h2f_ieee(bits: u16) -> f32 {
    single_from_half(bits)
}

#[unsafe(no_mangle)]
extern "C" fn __gnu_f2h_ieee(value: f32) -> u16 {
    half_from_single(value)
}
