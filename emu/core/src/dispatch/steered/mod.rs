//! A launch with no schedule of its own: the caller says which wave runs, and for exactly how long.
//!
//! What a wave does never depends on how its run is cut up, so the caller can replay it.

mod group;

use std::cell::RefCell;
use std::ops::Range;

use gcnemu_diagnostic::{Error, Result, Site};
use gcnemu_isa_decode::Instruction;

pub use group::{Group, Trail};

use super::schedule::{Schedule, Work};
use super::start::Starter;
use super::workgroup::Workgroup;
use super::{Dispatch, Workers, report};
use crate::float::host::DefaultMode;
use crate::memory::Memory;
use crate::memory::journal::{Journal, Undo};
use crate::observe::{Observation, Observer};
use crate::program::Program;
use crate::stepper::{Context, Stop};
use crate::wave::Wave;

pub struct Stage<'a> {
    program: &'a Program,
    memory: &'a Memory,
    pub launch: &'a Dispatch<'a>,
    pub workgroups: u64,
    journal: RefCell<Journal>,
}

/// Why a wave stopped.
#[derive(Debug)]
pub enum Halt {
    Budget,
    /// Its next instruction is a marked one.
    Mark,
    Barrier,
    Sleep,
    End,
    /// Its next instruction faulted, and may have done a part of its work.
    Fault(Error),
}

/// What `s_memtime` and `s_memrealtime` read.
#[derive(Clone, Copy)]
pub struct Clocks {
    pub cycles: u64,
    pub real_time: u64,
}

/// Runs waves on one translation of the program.
pub struct Runner<'r> {
    cx: Context<'r>,
    starter: Starter<'r>,
    /// The workgroup that the observer was last told of.
    entered: Option<u64>,
    spare: Option<Group>,
    _mode: DefaultMode,
}

impl<'a> Stage<'a> {
    pub fn new(program: &'a Program, memory: &'a mut Memory, launch: &'a Dispatch) -> Result<Self> {
        Ok(Stage {
            program,
            workgroups: launch.begin(memory)?,
            journal: RefCell::new(Journal::new(memory)),
            memory,
            launch,
        })
    }

    /// `program` must be a translation of the stage's own. Only a [steered](Program::steered) one's
    /// writes can be undone.
    pub fn runner<'r>(
        &'r self,
        program: &'r Program,
        observer: Option<&'r mut dyn Observer>,
    ) -> Runner<'r> {
        let mut cx = Context::new(program, self.memory, self.launch, self.launch.entry());
        cx.observation = observer.map(Observation::new);
        cx.journal = program.marks.is_some().then_some(&self.journal);
        Runner {
            starter: Starter::new(self.launch, cx.surroundings.generation),
            cx,
            entered: None,
            spare: None,
            _mode: DefaultMode::enter(),
        }
    }

    /// Gives what undoes the writes since the last call, or the last [`undo`](Self::undo).
    pub fn take_undo(&self) -> Undo {
        self.journal.replace(Journal::new(self.memory)).into_undo()
    }

    pub fn undo(&self, undo: &Undo) {
        undo.apply(self.memory);
        self.journal.replace(Journal::new(self.memory));
    }

    pub fn read(&self, address: u64, into: &mut [u8]) -> Option<()> {
        self.memory.span(address, false).read(address, into)
    }

    /// Only where a kernel could.
    pub fn write(&self, address: u64, bytes: &[u8]) -> Option<()> {
        let span = self.memory.span(address, true);
        (self.journal.borrow_mut()).save(span, address, bytes.len() as u64);
        span.write(address, bytes)
    }

    pub fn instruction(&self, pc: u64) -> Option<Instruction> {
        self.program.instruction(pc, self.memory).ok()
    }

    /// With all that depends only on the code filled in.
    pub fn site(&self, pc: u64) -> Site {
        self.program.site(pc, self.memory)
    }

    /// Leaves the rest to the ordinary scheduler.
    pub fn finish(
        &self,
        started: Vec<Group>,
        unstarted: &[Range<u64>],
        workers: &Workers,
    ) -> Result<super::Executed> {
        let work = Work {
            started: started.into_iter().map(|group| group.workgroup).collect(),
            unstarted,
            executed: self.launch.monitor.instructions(),
        };
        Schedule::new(self.program, self.memory, self.launch, work, workers).run(workers)
    }

    /// For a launch that reached `limit`, or else was interrupted.
    pub fn unfinished(&self, groups: Vec<Group>, done: [u64; 2], limit: Option<u64>) -> Error {
        let mut running = Vec::from_iter(groups.into_iter().map(|group| group.workgroup));
        self.launch.monitor.set_done(done);
        report::unfinished(self.program, self.memory, self.launch, &mut running, limit)
    }
}

impl Runner<'_> {
    /// The workgroup with this place in the order of dispatch, before its first instruction.
    pub fn start(&mut self, number: u64) -> Result<Group> {
        let (launch, layout) = (self.cx.dispatch, self.cx.program.layout);
        let new = || Some(Group::new(Workgroup::new(launch, layout)?, layout));
        let mut group = (self.spare.take().or_else(new)).ok_or_else(report::no_private_memory)?;
        group.restart(number, launch.id_of(number), &mut self.starter);
        group.workgroup.show_if_first(0, false, &self.cx);
        if let Some(observation) = &mut self.cx.observation {
            observation.observer.enter(number, group.waves());
            self.entered = Some(number);
        }
        Ok(group)
    }

    /// Lets the next workgroup use the memory of one that has finished.
    pub fn recycle(&mut self, group: Group) {
        self.spare = Some(group);
    }

    /// Runs a wave that is ready for at most `budget` instructions. With `passes_mark`, a mark on
    /// the first does not stop it. The last wave to reach a barrier, or to end, releases the others.
    pub fn run(&mut self, group: &mut Group, index: usize, budget: u64, passes_mark: bool) -> Halt {
        self.run_by(group, index, |cx, wave, trail| {
            cx.run_exactly(wave, budget, passes_mark, trail)
        })
    }

    /// The same in whole blocks, for as long as `goes_on`. It stops before the wave reads a
    /// clock, unless that is the first thing that it does. Spinning counts as sleep.
    pub fn run_ahead(
        &mut self,
        group: &mut Group,
        index: usize,
        now: Clocks,
        goes_on: &dyn Fn() -> bool,
    ) -> Halt {
        self.cx.clocks = Some(now);
        self.run_by(group, index, |cx, wave, _| {
            Some(cx.run_to_clock(wave, goes_on))
        })
    }

    fn run_by(
        &mut self,
        group: &mut Group,
        index: usize,
        run: impl FnOnce(&mut Context, &mut Wave, &mut Trail) -> Option<Stop>,
    ) -> Halt {
        let (cx, workgroup) = (&mut self.cx, &mut *group.workgroup);
        if let Some(observation) = &mut cx.observation
            && self.entered.replace(workgroup.number) != Some(workgroup.number)
        {
            observation.observer.enter(workgroup.number, 0);
        }
        std::mem::swap(&mut workgroup.lds, &mut cx.lds);
        let (wave, trail) = (&mut workgroup.waves[index], &mut group.trails[index]);
        let stop = run(cx, wave, trail);
        std::mem::swap(&mut workgroup.lds, &mut cx.lds);
        if let Some(overread) = cx.overread.take() {
            let error = || report::overread(cx.program, cx.memory, workgroup, overread);
            cx.dispatch.monitor.see_overread(error);
        }
        let halt = match stop {
            None => return Halt::Mark,
            Some(Stop::Budget) => return Halt::Budget,
            Some(Stop::Waiting) => return Halt::Sleep,
            Some(Stop::Fault(fault)) => {
                let error = report::fault(cx.program, cx.memory, workgroup, index, *fault);
                return Halt::Fault(error);
            }
            Some(Stop::Barrier) => {
                workgroup.at_barrier |= 1 << index;
                Halt::Barrier
            }
            Some(Stop::End) => {
                workgroup.show_if_first(index, true, cx);
                Halt::End
            }
        };
        workgroup.ready &= !(1 << index);
        if workgroup.ready == 0 {
            workgroup.ready = std::mem::take(&mut workgroup.at_barrier);
            match &mut cx.observation {
                Some(observation) if workgroup.ready != 0 => observation.observer.barrier(),
                Some(observation) => observation.observer.finish(),
                None => {}
            }
        }
        halt
    }
}
