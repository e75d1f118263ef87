//! Ctrl-C stops a running launch, which then reports where its waves stand. At any other time, and
//! the second time, it ends the process and leaves no half-written file. Nor do other signals that
//! end it, or a lack of memory.

pub mod memory;
mod signals;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use gcnemu::{Error, ErrorKind, Monitor, Result};
use nix::sys::signal::{SIGKILL, killpg};
use nix::unistd::Pid;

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

impl State {
    /// The process must end before the state is let go.
    fn clean_up(&self) {
        self.children.iter().copied().for_each(end_group);
        for path in &self.unfinished {
            let _ = std::fs::remove_file(path);
        }
        for path in &self.folders {
            let _ = std::fs::remove_dir_all(path);
        }
        gcnemu_compile::abandon_builds();
    }
}

pub fn install() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        memory::limit_heaps();
        // Without the handler, Ctrl-C still ends the process.
        let _ = signals::watch(react);
    });
}

fn react(signal: libc::c_int) {
    let mut state = hold();
    if signal != libc::SIGINT {
        state.clean_up();
        return signals::die_of(signal);
    }
    if let Some(flag) = &state.debugger {
        return flag.store(true, Relaxed);
    }
    if let Some(monitor) = state.launch.take() {
        return monitor.interrupt();
    }
    state.clean_up();
    console::remark("interrupted");
    std::process::exit(Status::Interrupted as i32);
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
    let _ = killpg(Pid::from_raw(child as i32), SIGKILL);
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
