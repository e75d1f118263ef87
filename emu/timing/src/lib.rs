//! Predicts how long a launch would take on a card, and why. docs/timing-model.md describes the model.
//!
//! Internal to gcnemu: this interface may change in any release.
//!
//! Each wave really runs a little ahead (`feed`), and leaves a trace of its instructions and their
//! cache lines (`record`). A `unit` issues those in modelled time, through its own `path` to the
//! shared `memory`. The `chip` hands out workgroups, and `sample` picks which of a large grid.

#![forbid(unsafe_code)]

mod addresses;
mod atomics;
mod cache;
mod chip;
mod feed;
mod memory;
mod path;
mod pattern;
mod queue;
mod record;
pub mod report;
mod sample;
mod step;
mod tally;
mod timeline;
mod unit;

use std::cell::RefCell;
use std::collections::HashMap;

use gcnemu::Result;
use gcnemu::inspect::Ready;
use gcnemu_core::Stage;
use gcnemu_device::Card;

use addresses::{Addresses, History};
use chip::Chip;
use feed::Feed;
use record::{Recorder, Spy};
use report::Profile;

/// The rate of `s_memrealtime`.
pub const REAL_TIME_MHZ: u64 = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coverage {
    /// A large grid is timed in part, and the rest only executed.
    #[default]
    Sampled,
    /// The rest is not even executed.
    SampleOnly,
    Everything,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether the caches are as the same launch would have left them.
    pub is_warm: bool,
    pub coverage: Coverage,
    /// The instructions that a sample should have. It has at least two rounds of workgroups.
    pub sample: u64,
    /// Whether profiles get their instructions, source lines and timeline.
    pub is_detailed: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            is_warm: false,
            coverage: Coverage::default(),
            sample: 4_000_000,
            is_detailed: false,
        }
    }
}

/// Times one launch after another on a card.
pub struct Profiler {
    pub card: Card,
    options: Options,
    history: History,
    /// The length of blocks in each kernel that has run, by its entry.
    blocks: HashMap<u64, u32>,
    /// Of the launches so far, so that a kernel's clock never runs backward.
    cycles: u64,
}

impl Profiler {
    pub fn new(card: Card, options: Options) -> Profiler {
        Profiler {
            card,
            options,
            history: History::default(),
            blocks: HashMap::new(),
            cycles: 0,
        }
    }

    /// Runs the launch, and also gives the number of instructions that it executed.
    pub fn launch(&mut self, ready: Ready) -> Result<(Profile, u64)> {
        let image = ready.image();
        let stage = Stage::new(&ready.program, ready.memory, ready.dispatch)?;
        let entry = stage.launch.initial.pc;
        let has_run = self.blocks.contains_key(&entry);
        let block = self
            .blocks
            .entry(entry)
            .or_insert_with(|| feed::block_instructions(&stage, image));
        let observed = ready.program.in_blocks_of(*block).observed();
        let addresses = Addresses::new(&mut self.history, self.options.is_warm);
        let recorder = RefCell::new(Recorder::new(&self.card, addresses));
        let mut spy = Spy(&recorder);
        let runner = stage.runner(&observed, Some(&mut spy));
        let feed = Feed::new(&stage, runner, &recorder, &self.card.figures, self.cycles);
        let mut options = self.options;
        options.is_warm |= has_run;
        let mut timed = Chip::new(&self.card, ready.occupancy, feed, options).run()?;

        let (started, unstarted) = std::mem::take(&mut timed.rest);
        let is_skipped = self.options.coverage == Coverage::SampleOnly && !timed.needs_the_rest();
        let rest = (!is_skipped).then(|| stage.finish(started, &unstarted, ready.workers));
        let estimate = timed.estimate(rest.transpose()?);
        let name = ready.kernel.info().demangled().to_string();
        let mut profile = Profile::new(name, &self.card, ready.occupancy, &timed, &estimate);
        if self.options.is_detailed {
            profile.annotate(&stage, image, timed, &estimate);
        }
        self.cycles = self.cycles.wrapping_add(profile.cycles);
        recorder.into_inner().addresses.end_launch();
        Ok((profile, stage.launch.monitor.instructions()))
    }
}
