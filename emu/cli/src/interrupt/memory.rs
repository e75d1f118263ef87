//! Running out of memory is an error like any other, and no crash.
//!
//! An allocator cannot tell whether its caller copes with a refusal, as that of a buffer does. So it
//! only takes note, and the abort that follows if the caller does not cope becomes the error.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::Status;

const MESSAGE: &[u8] = b"error: not enough memory\n  \
    use smaller buffers, a smaller grid or fewer --threads, or raise `ulimit -v`\n";
const CLEANING_SECONDS: u32 = 10;

struct Watchful;

#[global_allocator]
static ALLOCATOR: Watchful = Watchful;

// SAFETY: each call goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Watchful {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        noted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        noted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        noted(unsafe { System.realloc(old, layout, size) })
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(old, layout) }
    }
}

#[inline]
fn noted(allocation: *mut u8) -> *mut u8 {
    if allocation.is_null() {
        let handler = give_up as extern "C" fn(libc::c_int) as libc::sighandler_t;
        // SAFETY: the signal comes from a call of `abort`, and not in the midst of other work.
        unsafe { libc::signal(libc::SIGABRT, handler) };
    }
    allocation
}

extern "C" fn give_up(_: libc::c_int) {
    static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
    // Several threads may run out at once.
    while HAS_BEGUN.swap(true, SeqCst) {
        std::thread::sleep(std::time::Duration::MAX);
    }
    // SAFETY: this only sets a timer, which ends the process if cleaning up gets stuck.
    unsafe { libc::alarm(CLEANING_SECONDS) };
    let _ = std::io::stderr().write_all(MESSAGE);
    let state = super::hold();
    state.clean_up();
    // SAFETY: it ends the process, and runs nothing first.
    unsafe { libc::_exit(Status::BadInput as i32) }
}

/// How many heaps malloc should have, if address space is limited and the user has not said.
///
/// glibc gives each thread its own, at 64 MiB of address space, so that 64 threads would take 4 GiB.
pub fn heaps() -> Option<u64> {
    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: libc::RLIM_INFINITY,
    };
    // SAFETY: it writes only to the record.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    let is_open = std::env::var_os(HEAPS_VARIABLE).is_none();
    (limit.rlim_cur != libc::RLIM_INFINITY && is_open)
        .then(|| (limit.rlim_cur >> 31).clamp(1, 1024))
}

pub const HEAPS_VARIABLE: &str = "MALLOC_ARENA_MAX";

/// To be called before a second thread starts.
pub(super) fn limit_heaps() {
    #[cfg(target_env = "gnu")]
    if let Some(heaps) = heaps() {
        // SAFETY: it only sets a parameter.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, heaps as i32) };
    }
}
