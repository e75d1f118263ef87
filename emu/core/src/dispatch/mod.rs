//! Runs a grid of workgroups on several threads.

mod monitor;
mod observed;
mod report;
mod schedule;
mod snapshot;
mod start;
mod steered;
mod workgroup;

use std::collections::VecDeque;
use std::sync::OnceLock;

use gcnemu_diagnostic::{Error, Result};

pub use monitor::Monitor;
pub use observed::{Order, dispatch_observed};
pub use schedule::{Executed, LongestWave};
pub use snapshot::Snapshot;
pub use start::{InitialState, ScratchAbi};
pub use steered::{Clocks, Group, Halt, Runner, Stage, Trail};

use crate::block::Key;
use crate::memory::Memory;
use crate::program::Program;
use schedule::{Schedule, Work};

/// One launch of a program. The caller has checked it against the processor's limits.
pub struct Dispatch<'a> {
    /// The grid in work-items. The last workgroup of a dimension may be partial.
    pub size: [u32; 3],
    pub block: [u32; 3],
    pub lds_bytes: u32,
    pub scratch_bytes_per_lane: u32,
    pub initial: InitialState,
    /// How many workgroups the device holds at once, and so may wait for one another.
    pub resident_workgroups: usize,
    pub cooperation: Cooperation,
    /// Called when a workgroup stalls. It gives whether the host has answered any wave's call.
    pub answer_calls: &'a (dyn Fn() -> Result<bool> + Sync),
    pub max_instructions: Option<u64>,
    pub monitor: &'a Monitor,
    /// What reports call the allocation at an address, such as "argument 1".
    pub name_of: &'a (dyn Fn(u64) -> Option<String> + Sync),
}

/// Whether a launch gets a barrier across its workgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cooperation {
    No,
    /// Unless a kernel has set that barrier up for itself.
    Offered,
    Yes,
}

impl Dispatch<'_> {
    pub fn workgroups(&self) -> [u64; 3] {
        [0, 1, 2].map(|axis| self.size[axis].div_ceil(self.block[axis]).into())
    }

    /// Gives the number of workgroups.
    fn begin(&self, memory: &mut Memory) -> Result<u64> {
        let workgroups = self
            .workgroups()
            .into_iter()
            .try_fold(1, u64::checked_mul)
            .filter(|&count| count < 1 << 62);
        let workgroups =
            workgroups.ok_or_else(|| Error::input("the grid has more than 2⁶² workgroups"))?;
        self.monitor.begin(workgroups);
        memory.wave_sync.forget_waiters();
        let members = (self.cooperation != Cooperation::No).then_some(workgroups);
        (memory.wave_sync).set_grid_barrier(members, self.cooperation == Cooperation::Yes);
        Ok(workgroups)
    }

    fn entry(&self) -> Key {
        Key {
            pc: self.initial.pc,
            mode: self.initial.mode.register(),
            indexing: 0,
            single: false,
        }
    }

    /// The id of the workgroup with this place in the order of dispatch.
    pub fn id_of(&self, number: u64) -> [u32; 3] {
        workgroup_id(number, self.workgroups())
    }
}

#[inline]
fn workgroup_id(number: u64, [columns, rows, _]: [u64; 3]) -> [u32; 3] {
    let id = if number < columns {
        [number, 0, 0]
    } else {
        [
            number % columns,
            number / columns % rows,
            number / columns / rows,
        ]
    };
    id.map(|value| value as u32)
}

/// The threads that run workgroups: the caller's own, and a private pool started on first need.
pub struct Workers {
    threads: usize,
    helpers: OnceLock<Option<rayon::ThreadPool>>,
}

impl Workers {
    pub fn new(threads: usize) -> Workers {
        Workers {
            threads: threads.max(1),
            helpers: OnceLock::new(),
        }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    fn helpers(&self) -> Result<&rayon::ThreadPool> {
        let build = || {
            rayon::ThreadPoolBuilder::new()
                .num_threads(self.threads - 1)
                .thread_name(|index| format!("gcnemu-{index}"))
                .build()
        };
        let pool = self.helpers.get_or_init(|| build().ok()).as_ref();
        pool.ok_or_else(|| Error::input(format!("cannot start {} threads", self.threads)))
    }
}

/// Runs every workgroup to its end, and returns the number of wave-instructions executed.
pub fn dispatch(
    program: &Program,
    memory: &mut Memory,
    launch: &Dispatch,
    workers: &Workers,
) -> Result<u64> {
    let workgroups = launch.begin(memory)?;
    let all = 0..workgroups;
    let work = Work {
        started: VecDeque::new(),
        unstarted: std::slice::from_ref(&all),
        executed: 0,
    };
    let schedule = Schedule::new(program, memory, launch, work, workers);
    Ok(schedule.run(workers)?.instructions)
}
