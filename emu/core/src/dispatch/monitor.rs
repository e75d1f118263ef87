//! Watching and interrupting a launch from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Follows the launch that it is given to, from any thread. Clones follow the same launch.
#[derive(Clone, Debug, Default)]
pub struct Monitor(Arc<State>);

#[derive(Debug, Default)]
struct State {
    workgroups: AtomicU64,
    workgroups_done: AtomicU64,
    instructions: AtomicU64,
    interrupted: AtomicBool,
}

impl Monitor {
    /// A monitor that has seen no launch yet.
    pub fn new() -> Monitor {
        Monitor::default()
    }

    /// The workgroups of the current or last launch.
    pub fn workgroups(&self) -> u64 {
        self.0.workgroups.load(Relaxed)
    }

    /// How many of them have finished.
    pub fn workgroups_done(&self) -> u64 {
        self.0.workgroups_done.load(Relaxed)
    }

    /// The wave-instructions that it has executed so far.
    pub fn instructions(&self) -> u64 {
        self.0.instructions.load(Relaxed)
    }

    /// Stops the current launch, and every later one that is given this monitor.
    pub fn interrupt(&self) {
        self.0.interrupted.store(true, Relaxed);
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.0.interrupted.load(Relaxed)
    }

    pub(super) fn begin(&self, workgroups: u64) {
        self.0.workgroups.store(workgroups, Relaxed);
        self.0.workgroups_done.store(0, Relaxed);
        self.0.instructions.store(0, Relaxed);
    }

    pub(super) fn advance(&self, workgroups: u64, instructions: u64) {
        self.0.workgroups_done.fetch_add(workgroups, Relaxed);
        self.0.instructions.fetch_add(instructions, Relaxed);
    }
}
