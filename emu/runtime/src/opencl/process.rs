//! What the program may do to its process: fork it, end it, or change its floating-point mode.

use std::ffi::{c_int, c_void};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use crate::report;

static IS_FORKED: AtomicBool = AtomicBool::new(false);
static UNFINISHED_LAUNCHES: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    fn fegetenv(environment: *mut c_void) -> c_int;
    fn fesetenv(environment: *const c_void) -> c_int;
}

extern "C" fn in_child() {
    IS_FORKED.store(true, SeqCst);
}

extern "C" fn at_exit() {
    let count = UNFINISHED_LAUNCHES.load(SeqCst);
    if count != 0 && !is_forked() {
        report::remark(format_args!(
            "warning: the program ended without waiting for {count} of its launches, \
             so their output and faults are lost"
        ));
    }
}

/// To be called before any thread is started.
pub fn watch() {
    static WATCH: Once = Once::new();
    // SAFETY: the library is never unloaded, and `in_child` only stores a flag.
    WATCH.call_once(|| unsafe {
        libc::pthread_atfork(None, None, Some(in_child));
        libc::atexit(at_exit);
    });
}

/// Whether the threads that commands would wait for were left behind in another process.
pub fn is_forked() -> bool {
    IS_FORKED.load(SeqCst)
}

/// A launch is unfinished for as long as it holds this.
pub struct Unfinished(());

impl Unfinished {
    pub fn new() -> Unfinished {
        watch();
        UNFINISHED_LAUNCHES.fetch_add(1, SeqCst);
        Unfinished(())
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        UNFINISHED_LAUNCHES.fetch_sub(1, SeqCst);
    }
}

/// The program may flush denormals, round in some direction or trap on NaN.
pub fn with_default_floats<T>(work: impl FnOnce() -> T) -> T {
    /// Larger than any `fenv_t`.
    struct Saved([u64; 16]);

    impl Drop for Saved {
        fn drop(&mut self) {
            // SAFETY: `fegetenv` filled it in.
            unsafe { fesetenv(self.0.as_ptr().cast()) };
        }
    }

    let mut saved = Saved([0; _]);
    // SAFETY: there is room for the environment, and on Linux this address is `FE_DFL_ENV`.
    unsafe {
        fegetenv(saved.0.as_mut_ptr().cast());
        fesetenv(std::ptr::without_provenance(usize::MAX));
    }
    // Keeps the compiler from moving arithmetic across the changes of mode.
    std::hint::black_box(std::hint::black_box(work)())
}
