//! The shared library that host programs load: an OpenCL platform and a HIP runtime.
//!
//! Internal to gcnemu, apart from its C entry points: the rest may change in any release.

mod capture;
mod clock;
mod debugging;
mod definedness;
mod hip;
mod machine;
mod opencl;
mod profiling;
mod report;
pub mod settings;

use std::sync::{Mutex, MutexGuard, PoisonError};

use opencl::{pointer, region};

/// A panic is caught at the entry point, and must not take every later call with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
