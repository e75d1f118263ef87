//! Watching and interrupting a launch from another thread.

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use gcnemu_diagnostic::Error;

use super::Snapshot;
use crate::doubt::Doubt;

/// Follows the launch that it is given to, from any thread. Clones follow the same launch.
#[derive(Clone, Debug, Default)]
pub struct Monitor(Arc<State>);

#[derive(Debug, Default)]
struct State {
    workgroups: AtomicU64,
    workgroups_done: AtomicU64,
    instructions: AtomicU64,
    interrupted: AtomicBool,
    doubts: AtomicU8,
    /// The first wave at its start and at its end, if they are wanted.
    first_wave: Option<[OnceLock<Snapshot>; 2]>,
    /// One of the loads just past the end of a buffer, if those are excused.
    overread: Option<OnceLock<Error>>,
}

impl Monitor {
    /// A monitor that has seen no launch yet.
    pub fn new() -> Monitor {
        Monitor::default()
    }

    /// Internal to gcnemu: a monitor for one launch, which keeps the registers of its first wave.
    #[doc(hidden)]
    pub fn keeping_registers() -> Monitor {
        Monitor(Arc::new(State {
            first_wave: Some(Default::default()),
            ..State::default()
        }))
    }

    /// Internal to gcnemu: the first wave's registers at its start and at its end.
    #[doc(hidden)]
    pub fn registers(&self) -> Option<[&Snapshot; 2]> {
        let [start, end] = self.0.first_wave.as_ref()?;
        Some([start.get()?, end.get()?])
    }

    pub(super) fn see_first_wave(&self, has_ended: bool, snapshot: impl FnOnce() -> Snapshot) {
        if let Some(snapshots) = &self.0.first_wave {
            snapshots[usize::from(has_ended)].get_or_init(snapshot);
        }
    }

    /// Internal to gcnemu: a monitor for one launch, which goes on after a load just past a buffer.
    #[doc(hidden)]
    pub fn excusing_overreads() -> Monitor {
        Monitor(Arc::new(State {
            overread: Some(OnceLock::new()),
            ..State::default()
        }))
    }

    /// Internal to gcnemu: the error that such a load would have been.
    #[doc(hidden)]
    pub fn overread(&self) -> Option<&Error> {
        self.0.overread.as_ref()?.get()
    }

    pub(crate) fn excuses_overreads(&self) -> bool {
        self.0.overread.is_some()
    }

    pub(super) fn see_overread(&self, error: impl FnOnce() -> Error) {
        if let Some(first) = &self.0.overread {
            first.get_or_init(error);
        }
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

    /// Internal to gcnemu.
    #[doc(hidden)]
    pub fn is_interrupted(&self) -> bool {
        self.0.interrupted.load(Relaxed)
    }

    pub(super) fn begin(&self, workgroups: u64) {
        self.0.workgroups.store(workgroups, Relaxed);
        self.0.workgroups_done.store(0, Relaxed);
        self.0.instructions.store(0, Relaxed);
        self.0.doubts.store(0, Relaxed);
    }

    #[cold]
    pub(crate) fn doubt(&self, doubt: Doubt) {
        if self.0.doubts.load(Relaxed) & doubt.bit() == 0 {
            self.0.doubts.fetch_or(doubt.bit(), Relaxed);
        }
    }

    /// Internal to gcnemu: the doubtful things that the launch did, each completing "the kernel …".
    #[doc(hidden)]
    pub fn doubts(&self) -> impl Iterator<Item = &'static str> {
        let doubts = self.0.doubts.load(Relaxed);
        let seen = Doubt::ALL
            .into_iter()
            .filter(move |doubt| doubts & doubt.bit() != 0);
        seen.map(Doubt::description)
    }

    /// Internal to gcnemu: the workgroups and instructions of a launch that is steered.
    #[doc(hidden)]
    pub fn set_done(&self, [workgroups, instructions]: [u64; 2]) {
        self.0.workgroups_done.store(workgroups, Relaxed);
        self.0.instructions.store(instructions, Relaxed);
    }

    pub(super) fn advance(&self, workgroups: u64, instructions: u64) {
        self.0.workgroups_done.fetch_add(workgroups, Relaxed);
        self.0.instructions.fetch_add(instructions, Relaxed);
    }
}
