//! Ctrl-C stops a running launch, which then reports where its waves stand. At any other time, and
//! the second time, it ends the process and leaves no half-written file.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gcnemu::{Error, ErrorKind, Monitor, Result};

use crate::{Status, console};

pub struct State {
    launch: Option<Monitor>,
    debugger: Option<Arc<AtomicBool>>,
    /// Files to remove if the process ends early.
    pub unfinished: Vec<PathBuf>,
    /// Temporary folders, likewise.
    pub folders: Vec<PathBuf>,
    /// Programs that lead their own process group, which Ctrl-C does not reach.
    pub children: Vec<u32>,
}

static STATE: Mutex<State> = Mutex::new(State {
    launch: None,
    debugger: None,
    unfinished: Vec::new(),
    folders: Vec::new(),
    children: Vec::new(),
});

/// Ctrl-C waits for as long as the guard is held.
pub fn hold() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn install() {
    // Without the handler, Ctrl-C still ends the process.
    let _ = ctrlc::set_handler(|| {
        let mut state = hold();
        if let Some(flag) = &state.debugger {
            return flag.store(true, Relaxed);
        }
        if let Some(monitor) = state.launch.take() {
            return monitor.interrupt();
        }
        state.children.iter().copied().for_each(end_group);
        for path in &state.folders {
            let _ = std::fs::remove_dir_all(path);
        }
        for path in &state.unfinished {
            let _ = std::fs::remove_file(path);
        }
        console::remark("interrupted");
        std::process::exit(Status::Interrupted as i32);
    });
}

pub struct Diverted;

/// Until the result is dropped, Ctrl-C only sets the debugger's flag.
pub fn divert(flag: Arc<AtomicBool>) -> Diverted {
    hold().debugger = Some(flag);
    Diverted
}

impl Drop for Diverted {
    fn drop(&mut self) {
        hold().debugger = None;
    }
}

/// Ends a child that leads a process group, with all that it started.
pub fn end_group(child: u32) {
    #[cfg(unix)]
    {
        use nix::{sys::signal, unistd::Pid};
        let _ = signal::killpg(Pid::from_raw(child as i32), signal::SIGKILL);
    }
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
