//! Really runs the waves, each a little ahead of the model.

use std::cell::RefCell;

use gcnemu::{Error, Result};
use gcnemu_core::{Clocks, Group, Halt, Runner, Stage};
use gcnemu_device::{Figures, WAVE_SIZE};
use gcnemu_object::{CodeObject, Kernel, SymbolKind};

use crate::REAL_TIME_MHZ;
use crate::record::{Recorder, Trace};
use crate::step::{Kind, Step};

/// Far enough to make up for fetching a wave's registers into the host's caches.
const LEAD: usize = 112;
/// Thousands of waves each hold a trace, so it ends after a block that brings it to this many sectors.
const LEAD_SECTORS: usize = 128;
const BLOCK_INSTRUCTIONS: u32 = 32;

/// How many instructions a wave runs in one instant. A lock that was taken and given back within
/// those would never be contended, nor would a compare-and-swap fail, so such kernels go one by one.
pub fn block_instructions(stage: &Stage, (unit, kernel, base): (&CodeObject, &Kernel, u64)) -> u32 {
    let functions = unit
        .symbols()
        .iter()
        .filter(|it| it.kind == SymbolKind::Function);
    let later = functions
        .map(|it| it.offset)
        .filter(|&offset| offset > kernel.entry_offset);
    let (end, mut offset) = (later.min().unwrap_or(u64::MAX), kernel.entry_offset);
    while offset < end
        && let Some(instruction) = stage.instruction(base + offset)
    {
        let name = instruction.opcode.mnemonic(unit.target().processor);
        if name.is_some_and(|name| name.contains("cmpswap") || name.contains("atomic_swap")) {
            return 1;
        }
        offset += u64::from(instruction.size);
    }
    BLOCK_INSTRUCTIONS
}

pub struct Feed<'f, 'a> {
    pub stage: &'f Stage<'f>,
    runner: Runner<'f>,
    recorder: &'f RefCell<Recorder<'a>>,
    spare: Vec<Group>,
    scratch: u64,
    clock_mhz: u64,
    earlier_cycles: u64,
    /// By their ids.
    pub steps: Vec<Step>,
    pub executed: u64,
    /// Whether an instruction has run with which a wave could wait for another workgroup.
    pub may_poll: bool,
    pub reads_clock: bool,
    /// Whether a wave has slept or spun.
    pub has_waited: bool,
}

impl<'f, 'a> Feed<'f, 'a> {
    pub fn new(
        stage: &'f Stage<'f>,
        runner: Runner<'f>,
        recorder: &'f RefCell<Recorder<'a>>,
        figures: &Figures,
        earlier_cycles: u64,
    ) -> Feed<'f, 'a> {
        Feed {
            stage,
            runner,
            recorder,
            spare: Vec::new(),
            scratch: 0,
            clock_mhz: figures.clock_mhz.into(),
            earlier_cycles,
            steps: Vec::new(),
            executed: 0,
            may_poll: false,
            reads_clock: false,
            has_waited: false,
        }
    }

    fn scratch_bytes(&self) -> u64 {
        let bytes = u64::from(self.stage.launch.scratch_bytes_per_lane) * u64::from(WAVE_SIZE);
        bytes.next_multiple_of(1024)
    }

    pub fn reserve_scratch(&mut self, waves: usize) {
        let bytes = self.scratch_bytes() * waves as u64;
        self.scratch = self.recorder.borrow_mut().addresses.reserve(bytes);
    }

    pub fn start(&mut self, number: u64) -> Result<Group> {
        if let Some(group) = self.spare.pop() {
            self.runner.recycle(group);
        }
        self.runner.start(number)
    }

    /// Replaces `trace`, which the wave has been through by `now`. `place` numbers the chip's wave
    /// slots. A workgroup that has nothing left to run is taken away.
    pub fn refill(
        &mut self,
        group: &mut Option<Group>,
        wave: usize,
        place: usize,
        now: u64,
        trace: &mut Trace,
    ) -> Result<()> {
        trace.taken.clear();
        trace.accesses.clear();
        trace.sectors.clear();
        {
            let mut recorder = self.recorder.borrow_mut();
            recorder.scratch = self.scratch + place as u64 * self.scratch_bytes();
            std::mem::swap(&mut recorder.trace, trace);
        }
        let cycles = self.earlier_cycles.wrapping_add(now);
        let clocks = Clocks {
            cycles,
            real_time: cycles.wrapping_mul(REAL_TIME_MHZ) / self.clock_mhz,
        };
        let running = group.as_mut().expect("a wave has yet to end");
        // A wave that polls must not see much earlier or later than it would.
        let (lead, before) = (if self.may_poll { 1 } else { LEAD }, running.executed(wave));
        let goes_on = || {
            let trace = &self.recorder.borrow().trace;
            trace.taken.len() < lead && trace.sectors.len() < LEAD_SECTORS
        };
        let halt = self.runner.run_ahead(running, wave, clocks, &goes_on);
        self.executed += running.executed(wave) - before;
        self.spare.extend(group.take_if(|group| group.ready() == 0));

        let mut recorder = self.recorder.borrow_mut();
        std::mem::swap(&mut recorder.trace, trace);
        for (id, step) in recorder.new_steps.drain(..) {
            let count = self.steps.len().max(id as usize + 1);
            self.steps.resize(count, Step::default());
            self.steps[id as usize] = step;
            self.may_poll |= step.may_poll;
            self.reads_clock |= step.kind == Kind::Clock;
        }
        match halt {
            Halt::Fault(error) => Err(self.failing(error)),
            Halt::Sleep => {
                self.has_waited = true;
                (self.stage.launch.answer_calls)().map(drop)
            }
            _ => Ok(()),
        }
    }

    fn failing(&self, error: Error) -> Error {
        let monitor = self.stage.launch.monitor;
        monitor.set_done([monitor.workgroups_done(), self.executed]);
        error
    }
}
