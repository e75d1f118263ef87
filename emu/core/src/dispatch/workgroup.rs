//! One workgroup: its waves, its LDS and its barrier.

use super::start::Starter;
use super::{Dispatch, Snapshot};
use crate::digest::Digest;
use crate::fault::Fault;
use crate::memory::{SCRATCH_BASE, Scratch, Storage};
use crate::simd::{LANES, lanes_of};
use crate::stepper::{Context, Stop};
use crate::wave::{Layout, Row, Wave};

/// Says how long a wave may run, and is told how long it did.
pub(super) trait Allowance {
    /// A budget for the stepper and whether it is exact, or `None` to stop the workgroup.
    fn next_turn(&mut self) -> Option<(u64, bool)>;
    fn spend(&mut self, instructions: u64);

    /// Whether the next wave loses its turn.
    #[inline(always)]
    fn passes_over(&mut self) -> bool {
        false
    }
}

pub(super) enum Outcome {
    Finished,
    /// Every wave that could run is waiting for another workgroup.
    Stalled,
    /// The allowance ran out.
    Paused,
    Fault {
        wave: usize,
        fault: Box<Fault>,
    },
}

/// Reused for one workgroup after another.
#[derive(Clone)]
pub(super) struct Workgroup {
    /// Its place in the order of dispatch.
    pub number: u64,
    pub id: [u32; 3],
    pub waves: Vec<Wave>,
    /// Masks of waves. One that is in neither has ended, and so no longer counts for the barrier.
    pub ready: u32,
    pub at_barrier: u32,
    /// Each is started just before its first turn, and all have been when `run` returns.
    unstarted: u32,
    /// Fewer than `waves` holds, in a partial workgroup.
    wave_count: usize,
    pub lds: Storage,
}

impl Workgroup {
    /// `None` if the host has no room for the scratch.
    pub fn new(launch: &Dispatch, layout: Layout) -> Option<Box<Workgroup>> {
        let waves = launch.block.iter().product::<u32>().div_ceil(LANES as u32);
        let scratch_bytes = (launch.scratch_bytes_per_lane as usize * LANES).next_multiple_of(1024);
        let wave = |index: u32| {
            let scratch = Scratch::new(
                SCRATCH_BASE + u64::from(index) * scratch_bytes as u64,
                scratch_bytes,
            )?;
            Some(Wave::new(layout, index, scratch))
        };
        Some(Box::new(Workgroup {
            number: 0,
            id: [0; 3],
            waves: (0..waves).map(wave).collect::<Option<_>>()?,
            ready: 0,
            at_barrier: 0,
            unstarted: 0,
            wave_count: 0,
            lds: Storage::new(launch.lds_bytes as usize),
        }))
    }

    /// Roughly the host memory that it takes.
    pub fn footprint(&self, layout: Layout) -> usize {
        let wave = |wave: &Wave| {
            size_of::<Wave>() + layout.rows() * size_of::<Row>() + wave.scratch.used_bytes()
        };
        self.lds.len() + self.waves.iter().map(wave).sum::<usize>()
    }

    #[inline]
    pub fn longest_wave(&self) -> u64 {
        let waves = self.waves.iter().take(self.wave_count);
        waves.fold(0, |longest, wave| wave.executed.max(longest))
    }

    /// Differs, but for a chance of 2⁻⁶⁴, between any two states that could go on differently.
    pub fn digest(&mut self) -> u64 {
        let mut digest = Digest::default();
        digest.words(&[self.ready, self.at_barrier]);
        digest.bytes(self.lds.bytes_mut());
        for index in lanes_of((self.ready | self.at_barrier).into()) {
            self.waves[index].digest(&mut digest);
        }
        digest.finish()
    }

    #[inline]
    pub fn start(&mut self, number: u64, id: [u32; 3], starter: &mut Starter) {
        let waves = starter.prepare(id);
        (self.number, self.id, self.wave_count) = (number, id, waves);
        (self.ready, self.at_barrier) = (u32::MAX >> (32 - waves), 0);
        self.unstarted = self.ready;
        self.lds.bytes_mut().fill(0);
    }

    #[inline]
    pub fn run(
        &mut self,
        cx: &mut Context,
        starter: &Starter,
        allowance: &mut impl Allowance,
    ) -> Outcome {
        std::mem::swap(&mut self.lds, &mut cx.lds);
        let outcome = self.take_turns(cx, starter, allowance);
        std::mem::swap(&mut self.lds, &mut cx.lds);
        self.start_the_rest(starter);
        outcome
    }

    #[inline]
    pub fn start_the_rest(&mut self, starter: &Starter) {
        for index in lanes_of(std::mem::take(&mut self.unstarted).into()) {
            starter.start(&mut self.waves[index], self.id);
        }
    }

    #[inline]
    fn start_wave(&mut self, index: usize, starter: &Starter) {
        let unfinished = self.ready | self.at_barrier;
        if let [.., previous, wave] = &mut self.waves[..=index]
            && unfinished >> previous.index & 1 == 0
        {
            wave.take_rows_of(previous);
        }
        starter.start(&mut self.waves[index], self.id);
        self.unstarted &= !(1 << index);
    }

    #[inline]
    pub fn show_if_first(&self, index: usize, has_ended: bool, cx: &Context) {
        if self.number == 0 && index == 0 {
            let snapshot = || Snapshot::of(&self.waves[0], cx.program);
            cx.dispatch.monitor.see_first_wave(has_ended, snapshot);
        }
    }

    #[inline]
    fn take_turns(
        &mut self,
        cx: &mut Context,
        starter: &Starter,
        allowance: &mut impl Allowance,
    ) -> Outcome {
        while self.ready != 0 {
            let mut waiting = 0;
            for index in lanes_of(self.ready.into()) {
                if allowance.passes_over() {
                    continue;
                }
                let Some((budget, exact)) = allowance.next_turn() else {
                    return Outcome::Paused;
                };
                if self.unstarted >> index & 1 != 0 {
                    self.start_wave(index, starter);
                    self.show_if_first(index, false, cx);
                }
                let (wave, bit) = (&mut self.waves[index], 1 << index);
                let before = wave.executed;
                let stop = cx.run(wave, budget, exact);
                allowance.spend(wave.executed - before);
                match stop {
                    Stop::Budget => {}
                    Stop::Waiting => waiting |= bit,
                    Stop::Barrier => {
                        (self.ready, self.at_barrier) = (self.ready & !bit, self.at_barrier | bit)
                    }
                    Stop::End => {
                        self.ready &= !bit;
                        self.show_if_first(index, true, cx);
                    }
                    Stop::Fault(fault) => return Outcome::Fault { wave: index, fault },
                }
            }
            if self.ready == 0 {
                self.ready = std::mem::take(&mut self.at_barrier);
                if let Some(observation) = cx.observation.as_mut().filter(|_| self.ready != 0) {
                    observation.observer.barrier();
                }
            } else if self.ready == waiting {
                return Outcome::Stalled;
            }
        }
        Outcome::Finished
    }
}
