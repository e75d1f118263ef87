//! Notices a fork. The child has the streams but not their threads, so it would wait for ever.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Code, Hip};
use crate::report;

static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// To be called once, before the first thread starts. An earlier fork does no harm.
pub fn watch() {
    extern "C" fn in_child() {
        IS_CHILD.store(true, Relaxed);
    }
    // SAFETY: the handler only sets a flag, and the library is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}

pub fn is_child() -> bool {
    IS_CHILD.load(Relaxed)
}

/// Takes none of the locks that the parent's threads may have held.
pub fn refuse_child() -> Hip {
    static SAID: Once = Once::new();
    if !is_child() {
        return Ok(());
    }
    SAID.call_once(|| {
        report::remark(
            "hipErrorNotInitialized: a process that was forked after a launch cannot use HIP",
        );
    });
    Err(Code::NotInitialized)
}
