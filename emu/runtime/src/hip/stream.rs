//! The calls on streams.

use std::cell::{Cell, OnceCell};
use std::sync::{Arc, LazyLock};

use super::handle::Handles;
use super::schedule::{Kind, Mark, Pace, Stream};
use super::{Code, Hip, device, error, give, require};
use crate::pointer::{Out, UserData};

pub const DEFAULT: usize = 0;
const LEGACY: usize = 1;
const PER_THREAD: usize = 2;
const NON_BLOCKING: u32 = 1;
/// They are kept, but change nothing.
const LEAST_PRIORITY: i32 = 1;
const GREATEST_PRIORITY: i32 = -1;

pub static STREAMS: Handles<Stream> = Handles::new();

thread_local! {
    static DEFAULT_MEANS: Cell<usize> = const { Cell::new(LEGACY) };
    static OWN: OnceCell<Arc<Stream>> = const { OnceCell::new() };
}

pub fn with_own_default(call: impl FnOnce() -> Hip) -> Hip {
    DEFAULT_MEANS.set(PER_THREAD);
    let outcome = call();
    DEFAULT_MEANS.set(LEGACY);
    outcome
}

pub fn get(handle: usize) -> Hip<Arc<Stream>> {
    static NULL_STREAM: LazyLock<Arc<Stream>> = LazyLock::new(|| Stream::new(Kind::Legacy, 0));
    device::machine()?;
    match handle {
        DEFAULT => get(DEFAULT_MEANS.get()),
        LEGACY => Ok(NULL_STREAM.clone()),
        PER_THREAD => {
            let own =
                OWN.try_with(|own| own.get_or_init(|| Stream::new(Kind::Blocking, 0)).clone());
            // A static object's destructor runs after the thread's own stream has gone.
            own.or_else(|_| get(LEGACY))
        }
        _ => STREAMS.get(handle).map_err(|code| {
            let cause = format!("{handle:#x} is no stream; it may have been destroyed");
            error::explained(code, cause)
        }),
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipGetStreamDeviceId(stream: usize) -> i32 {
    get(stream).map_or(-1, |_| 0)
}

type Callback = extern "C" fn(usize, i32, UserData);

stream_entries!(
    fn hipStreamSynchronize(stream: usize) -> Hip {
        get(stream)?.marks().iter().try_for_each(Mark::finish)
    }

    fn hipStreamQuery(stream: usize) -> Hip {
        get(stream)?.marks().iter().try_for_each(Mark::query)
    }

    fn hipStreamGetFlags(stream: usize, out: Out<u32>) -> Hip {
        give(out, (get(stream)?.kind == Kind::NonBlocking).into())
    }

    fn hipStreamGetPriority(stream: usize, out: Out<i32>) -> Hip {
        give(out, get(stream)?.priority)
    }

    fn hipStreamAddCallback(
        stream: usize,
        callback: Option<Callback>,
        data: UserData,
        flags: u32,
    ) -> Hip {
        let callback = callback.filter(|_| flags == 0).ok_or(Code::InvalidValue)?;
        let call = move || callback(stream, error::number(error::no_fault()), data);
        get(stream)?.submit(Pace::Long, None, call).map(drop)
    }

    fn hipLaunchHostFunc(
        stream: usize,
        function: Option<extern "C" fn(UserData)>,
        data: UserData,
    ) -> Hip {
        let function = function.ok_or(Code::InvalidValue)?;
        let call = move || {
            if error::no_fault().is_ok() {
                function(data);
            }
        };
        get(stream)?.submit(Pace::Long, None, call).map(drop)
    }

    /// Libraries ask before they allocate. Without graphs, no stream ever is.
    #[also = "hipStreamGetCaptureInfo"]
    #[also = "hipStreamGetCaptureInfo_spt"]
    #[also = "hipStreamGetCaptureInfo_v2"]
    #[also = "hipStreamGetCaptureInfo_v2_spt"]
    fn hipStreamIsCapturing(stream: usize, out: Out<u32>) -> Hip {
        get(stream)?;
        give(out, 0)
    }
);

entries!(
    fn hipStreamCreate(out: Out<usize>) -> Hip {
        hipStreamCreateWithPriority(out, 0, 0)
    }

    fn hipStreamCreateWithFlags(out: Out<usize>, flags: u32) -> Hip {
        hipStreamCreateWithPriority(out, flags, 0)
    }

    fn hipStreamCreateWithPriority(out: Out<usize>, flags: u32, priority: i32) -> Hip {
        device::machine()?;
        require(flags <= NON_BLOCKING, Code::InvalidValue)?;
        let kind = if flags == NON_BLOCKING {
            Kind::NonBlocking
        } else {
            Kind::Blocking
        };
        STREAMS.create(
            out,
            Stream::new(kind, priority.clamp(GREATEST_PRIORITY, LEAST_PRIORITY)),
        )
    }

    /// ROCm waits for the stream here, and programs have come to rely on that.
    fn hipStreamDestroy(stream: usize) -> Hip {
        STREAMS
            .remove(stream)?
            .marks()
            .iter()
            .try_for_each(Mark::finish)
    }

    fn hipStreamGetDevice(stream: usize, out: Out<i32>) -> Hip {
        get(stream)?;
        give(out, 0)
    }

    fn hipDeviceGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) -> Hip {
        least.set(LEAST_PRIORITY);
        greatest.set(GREATEST_PRIORITY);
        Ok(())
    }
);
