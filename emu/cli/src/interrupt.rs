//! Ctrl-C stops a running launch, which then reports where its waves stand. At any other time, and
//! the second time, it ends the process and leaves no half-written file.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use gcnemu::{Error, ErrorKind, Monitor, Result};

use crate::{Status, console};

pub struct State {
    launch: Option<Monitor>,
    /// Files to remove if the process ends early.
    pub unfinished: Vec<PathBuf>,
}

static STATE: Mutex<State> = Mutex::new(State {
    launch: None,
    unfinished: Vec::new(),
});

/// Ctrl-C waits for as long as the guard is held.
pub fn hold() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn install() {
    // Without the handler, Ctrl-C still ends the process.
    let _ = ctrlc::set_handler(|| {
        let mut state = hold();
        if let Some(monitor) = state.launch.take() {
            return monitor.interrupt();
        }
        for path in &state.unfinished {
            let _ = std::fs::remove_file(path);
        }
        console::remark("interrupted");
        std::process::exit(Status::Interrupted as i32);
    });
}

/// Runs `launch`, passing Ctrl-C on to its monitor.
pub fn during<T>(monitor: &Monitor, launch: impl FnOnce() -> Result<T>) -> Result<T> {
    hold().launch = Some(monitor.clone());
    let result = launch();
    let interrupted = hold().launch.take().is_none();
    match result {
        Ok(_) if interrupted => Err(Error::new(ErrorKind::Interrupted, "as the launch ended")),
        result => result,
    }
}
