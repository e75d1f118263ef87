//! Runs one wave until it has a reason to stop. The stepper owns no scheduler and no clock.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::block::{Block, EdgeKind, Key};
use crate::dispatch::{Clocks, Dispatch, Trail};
use crate::fault::{Fault, Faulting};
use crate::float::host::stalls_on_denormals;
use crate::lanewise::{Redo, sifters};
use crate::matrix::Staging;
use crate::memory::address::Surroundings;
use crate::memory::journal::Journal;
use crate::memory::overread::Overread;
use crate::memory::pattern::Located;
use crate::memory::{Memory, Span, Storage};
use crate::observe::Observation;
use crate::op::{Cursor, Exit, Handler};
use crate::program::Program;
use crate::simd::LANES;
use crate::wave::{Row, Wave};

#[derive(Debug)]
pub(crate) enum Stop {
    Budget,
    Barrier,
    /// The wave sleeps or spins, so it is waiting for another.
    Waiting,
    End,
    /// The wave's PC is that of the faulting instruction.
    Fault(Box<Fault>),
}

const HINTS: usize = 64;
const RECENT_BLOCKS: usize = 256;

/// What handlers use besides the wave. Each thread has its own, so nothing here is contended.
pub(crate) struct Context<'a> {
    pub located: Located,
    pub redo: Redo,
    pub sifters: [Handler; 3],
    pub fears_denormals: bool,
    pub staging: Staging,
    /// Where a vectorised handler keeps its sources when some lanes are inactive.
    pub calm_sources: [Row; 3],
    pub surroundings: Surroundings,
    pub program: &'a Program,
    pub memory: &'a Memory,
    pub dispatch: &'a Dispatch<'a>,
    /// The LDS of the workgroup that is running.
    pub lds: Storage,
    pub overread: Option<Overread>,
    pub observation: Option<Box<Observation<'a>>>,
    pub journal: Option<&'a RefCell<Journal>>,
    pub clocks: Option<Clocks>,
    /// The block that was last run aside.
    aside: Option<&'a Block>,
    block: &'a Block,
    /// Of the program's layout, which every wave that runs here must have.
    rows: usize,
    /// The wave stops at the first edge after it has executed this many instructions.
    deadline: u64,
    fault: Option<(usize, Box<Fault>)>,
    /// The span that each memory instruction last read, and last wrote.
    hints: [[Span<'a>; HINTS]; 2],
    recent_blocks: [&'a Block; RECENT_BLOCKS],
    /// All that have been there, so that the program's lock stays out of any loop.
    earlier_blocks: FxHashMap<Key, &'a Block>,
}

impl<'a> Context<'a> {
    pub fn new(
        program: &'a Program,
        memory: &'a Memory,
        dispatch: &'a Dispatch<'a>,
        entry: Key,
    ) -> Context<'a> {
        let block = program.block(entry, memory);
        Context {
            located: Located::default(),
            redo: Redo::new(),
            sifters: sifters(program.level),
            fears_denormals: stalls_on_denormals(),
            staging: Staging::default(),
            calm_sources: [Row([0; LANES]); 3],
            surroundings: Surroundings {
                generation: program.code.target.processor.generation(),
                lds_bytes: dispatch.lds_bytes,
            },
            program,
            memory,
            dispatch,
            lds: Storage::new(0),
            overread: None,
            observation: None,
            journal: None,
            clocks: None,
            aside: None,
            block,
            rows: program.layout.rows(),
            deadline: 0,
            fault: None,
            hints: [[Span::EMPTY; HINTS]; 2],
            recent_blocks: [block; RECENT_BLOCKS],
            earlier_blocks: FxHashMap::default(),
        }
    }

    /// Runs at least `budget` instructions unless the wave stops first, and less than a block more.
    /// With `single` it runs no more than `budget`.
    #[inline]
    pub fn run(&mut self, wave: &mut Wave, budget: u64, single: bool) -> Stop {
        assert!(wave.row_count() == self.rows);
        self.deadline = wave.executed + budget;
        let mut block = self.find(Key::of(wave, single));
        loop {
            self.block = block;
            let exit = block.ops.run(wave, self);
            let Some(edge) = block.edges.get(exit.0 as usize) else {
                return self.faulted(wave);
            };
            wave.executed += u64::from(edge.executed);
            wave.counters = edge.counters.apply(wave.counters);
            if edge.kind == EdgeKind::Jump && wave.executed < self.deadline {
                block = self.program.follow(block, edge, self.memory);
                continue;
            }
            if edge.kind != EdgeKind::Indirect {
                wave.pc = edge.target;
            }
            match edge.kind {
                EdgeKind::End => return Stop::End,
                EdgeKind::Barrier => return Stop::Barrier,
                EdgeKind::Sleep => return Stop::Waiting,
                _ if wave.executed < self.deadline => block = self.find(Key::of(wave, single)),
                _ if wave.polling.is_spinning() => {
                    wave.polling.gave_way();
                    return Stop::Waiting;
                }
                _ => return Stop::Budget,
            }
        }
    }

    /// Runs a block, and more while `goes_on`. Only the first may read a clock.
    pub fn run_to_clock(&mut self, wave: &mut Wave, goes_on: &dyn Fn() -> bool) -> Stop {
        loop {
            let stop = self.run(wave, 1, false);
            let goes_on = matches!(stop, Stop::Budget) && goes_on();
            if !goes_on || self.find(Key::of(wave, false)).reads_clock {
                return stop;
            }
        }
    }

    /// Runs `budget` instructions, at least 1, unless the wave stops first. `None` is a stop at a
    /// mark, and only sleep counts as waiting.
    pub fn run_exactly(
        &mut self,
        wave: &mut Wave,
        budget: u64,
        mut passes_mark: bool,
        trail: &mut Trail,
    ) -> Option<Stop> {
        assert!(wave.row_count() == self.rows);
        let deadline = wave.executed + budget;
        let mut block = self.find(Key::of(wave, trail.singles != 0));
        loop {
            if !std::mem::take(&mut passes_mark) && block.is_marked {
                trail.singles = 0;
                return None;
            }
            let longest = block.edges.last().map_or(0, |edge| edge.executed);
            if u64::from(longest) >= deadline - wave.executed && !block.key.single {
                (block, trail.singles) = (self.find(Key::of(wave, true)), longest.max(1));
            }
            self.block = block;
            let exit = block.ops.run(wave, self);
            let Some(edge) = block.edges.get(exit.0 as usize) else {
                return Some(self.faulted(wave));
            };
            wave.executed += u64::from(edge.executed);
            wave.counters = edge.counters.apply(wave.counters);
            if edge.counters.issues() {
                trail.push(block.key.pc, edge.executed);
            }
            if edge.kind != EdgeKind::Indirect {
                wave.pc = edge.target;
            }
            if block.key.single {
                let goes_on =
                    exit.0 as usize + 1 == block.edges.len() && edge.kind == EdgeKind::Jump;
                trail.singles = if goes_on { trail.singles - 1 } else { 0 };
            }
            block = match edge.kind {
                EdgeKind::End => return Some(Stop::End),
                EdgeKind::Barrier => return Some(Stop::Barrier),
                EdgeKind::Sleep => return Some(Stop::Waiting),
                _ if wave.executed == deadline => return Some(Stop::Budget),
                EdgeKind::Jump if block.key.single == (trail.singles != 0) => {
                    self.program.follow(block, edge, self.memory)
                }
                _ => self.find(Key::of(wave, trail.singles != 0)),
            };
        }
    }

    /// Runs one block of an observed program on another wave, unobserved, in the middle of a block.
    pub fn run_aside(&mut self, key: Key, wave: &mut Wave) {
        let Some(observed) = &self.program.observed else {
            return;
        };
        let known = self.aside.filter(|block| block.key == key);
        let block = known.unwrap_or_else(|| observed.plain.block(key, self.memory));
        let current = std::mem::replace(&mut self.block, block);
        block.ops.run(wave, self);
        (self.block, self.aside, self.fault) = (current, Some(block), None);
    }

    #[inline(always)]
    fn find(&mut self, key: Key) -> &'a Block {
        let place = (key.pc / 4 + 7 * u64::from(key.indexing)) as usize % RECENT_BLOCKS;
        if self.recent_blocks[place].key != key {
            self.recall(key, place);
        }
        self.recent_blocks[place]
    }

    #[inline(never)]
    fn recall(&mut self, key: Key, place: usize) {
        let known = self.earlier_blocks.entry(key);
        self.recent_blocks[place] = known.or_insert_with(|| self.program.block(key, self.memory));
    }

    #[cold]
    fn faulted(&mut self, wave: &mut Wave) -> Stop {
        let (op, fault) = self
            .fault
            .take()
            .expect("a block is left by an edge or with a fault");
        let origin = self.block.origins[op];
        wave.pc = origin.pc;
        wave.executed += u64::from(origin.executed_before);
        Stop::Fault(fault)
    }

    #[cold]
    pub fn fail(&mut self, op: Cursor, fault: Box<Fault>) -> Exit {
        self.fault = Some((self.block.ops.index_of(op), fault));
        Exit::FAULT
    }

    /// Runs an operation's general form.
    #[inline(always)]
    pub fn call(&mut self, op: Cursor, wave: &mut Wave, lanes: u64) -> Faulting {
        let block = self.block;
        block.calls[op.extra as usize](wave, lanes, self)?;
        if let Some(Overread { pc: pc @ None, .. }) = &mut self.overread {
            *pc = Some(block.origins[block.ops.index_of(op)].pc);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn block(&self) -> &'a Block {
        self.block
    }

    #[inline(always)]
    pub fn lds(&self) -> Span<'_> {
        self.lds.span(0, 0..usize::MAX)
    }

    /// The allocation around `address`, which is most often the one that `hint` gave last time.
    #[inline(always)]
    pub fn hinted_span(&mut self, hint: u8, address: u64, writing: bool) -> Span<'a> {
        if !self.hint(hint, writing).contains(address) {
            self.renew_hint(hint, address, writing);
        }
        self.hint(hint, writing)
    }

    /// Apart, since a span that came back through the stack would cost a handler its tail call.
    #[inline(never)]
    fn renew_hint(&mut self, hint: u8, address: u64, writing: bool) {
        self.hints[usize::from(writing)][usize::from(hint) % HINTS] =
            self.memory.span(address, writing);
    }

    /// What [`hinted_span`](Self::hinted_span) last gave.
    #[inline(always)]
    pub fn hint(&self, hint: u8, writing: bool) -> Span<'a> {
        self.hints[usize::from(writing)][usize::from(hint) % HINTS]
    }

    /// Notes a read that may be a poll, and cuts the wave's turn short if it spins.
    pub fn polled(&mut self, wave: &mut Wave, address: u64, value: u64) {
        wave.polling.saw(address, value);
        if wave.polling.is_spinning() {
            self.deadline = 0;
        }
    }
}
