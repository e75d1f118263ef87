//! A wave's way through its trace, up to each instruction that needs a unit.
//!
//! When an access is issued, its end is already known. So a wait takes no part in the arbitration,
//! and only puts off the wave's next instruction.

use std::collections::VecDeque;

use gcnemu::Result;

use super::{ComputeUnit, SIMDS, WAVE_SLOTS};
use crate::addresses::SECTOR_BYTES;
use crate::chip::Shared;
use crate::record::{Taken, Trace};
use crate::step::{Kind, Step, TURN, Unit};
use crate::tally::{Count, Stall};

const LGKM_CAPACITY: usize = 15;

/// The operations that a counter counts: when each ends, and what a wave that waits for it waits for.
#[derive(Default)]
pub struct Outstanding(VecDeque<(u64, Stall)>);

impl Outstanding {
    pub fn push(&mut self, end: u64, cause: Stall, now: u64) {
        while self.0.front().is_some_and(|&(end, _)| end <= now) {
            self.0.pop_front();
        }
        let later = self.0.back().copied().filter(|last| last.0 > end);
        self.0.push_back(later.unwrap_or((end, cause)));
    }

    /// The last of those that must end for `left` to be left.
    pub fn wait(&mut self, left: usize) -> Option<(u64, Stall)> {
        let ended = self.0.len().checked_sub(left)?;
        self.0.drain(..ended).next_back()
    }
}

#[derive(Default)]
pub struct Wave {
    pub trace: Trace,
    /// How far it is through the three parts of the trace.
    pub cursors: [usize; 3],
    pub current: Taken,
    /// The address after the current instruction.
    pub next_pc: u64,
    pub scalars_ready: u64,
    pub vm: Outstanding,
    pub lgkm: Outstanding,
    pub arrived: u64,
    /// In its traces so far.
    pub instructions: u64,
}

impl ComputeUnit {
    #[inline(never)]
    fn refill(&mut self, index: usize, at: u64, shared: &mut Shared) -> Result<()> {
        let (slot, member) = self.place_of(index);
        let (wave, slot) = (&mut self.waves[index], &mut self.slots[slot]);
        let place = self.index * WAVE_SLOTS + index;
        (shared.feed).refill(&mut slot.group, member, place, at, &mut wave.trace)?;
        wave.cursors = [0; 3];
        slot.instructions += wave.trace.taken.len() as u64;
        wave.instructions += wave.trace.taken.len() as u64;
        slot.longest_wave = slot.longest_wave.max(wave.instructions);
        shared.make_room();
        Ok(())
    }

    /// Takes the wave's next instruction from its trace. Gives when it has been fetched.
    #[inline]
    fn fetch(&mut self, index: usize, mut at: u64, shared: &mut Shared) -> Result<u64> {
        while self.waves[index].cursors[0] == self.waves[index].trace.taken.len() {
            self.refill(index, at, shared)?;
        }
        let wave = &self.waves[index];
        let (taken, expected) = (wave.trace.taken[wave.cursors[0]], wave.next_pc);
        let Step { pc, size, .. } = shared.feed.steps[taken.step()];
        if pc != expected && expected != 0 {
            let until = at + u64::from(shared.figures.branch_cycles) - TURN;
            at = self.stall(index, at, (until, Stall::Fetch), shared);
        }
        let (wave, tally) = (&mut self.waves[index], &mut shared.tallies[taken.step()]);
        (wave.current, wave.next_pc) = (taken, pc + u64::from(size));
        wave.cursors[0] += 1;
        tally[Count::Executions] += 1;
        tally[Count::ActiveLanes] += u64::from(taken.lanes());
        shared.issued += 1;
        if expected.wrapping_sub(1) / SECTOR_BYTES != (wave.next_pc - 1) / SECTOR_BYTES {
            let until = shared.fetch(self.seat, wave.next_pc - 1, taken.step(), at);
            at = self.stall(index, at, (until, Stall::Fetch), shared);
        }
        Ok(at)
    }

    /// Leaves the wave ready at some time, or never if it has ended or is at a barrier.
    #[inline]
    pub(super) fn prepare(&mut self, index: usize, mut at: u64, shared: &mut Shared) -> Result<()> {
        loop {
            at = self.fetch(index, at, shared)?;
            let wave = &mut self.waves[index];
            let Step {
                kind, unit, cycles, ..
            } = shared.feed.steps[wave.current.step()];
            let waits = match (kind, unit) {
                (Kind::Wait(counts), _) => [
                    wave.vm.wait(counts.vm.into()),
                    wave.lgkm.wait(counts.lgkm.into()),
                ],
                (Kind::End, _) => [wave.vm.wait(0), wave.lgkm.wait(0)],
                (Kind::Pause, _) => [Some((at + u64::from(cycles), Stall::Dependency)), None],
                (Kind::Barrier, _) => [None; 2],
                _ => {
                    let wait = match unit {
                        Unit::Vector | Unit::Matrix => None,
                        Unit::Memory => wave.vm.wait(shared.vm_capacity - 1),
                        Unit::Lds => wave.lgkm.wait(LGKM_CAPACITY - 1),
                        Unit::Scalar | Unit::Branch => {
                            Some((wave.scalars_ready, Stall::Dependency))
                        }
                    };
                    self.simds[index % SIMDS].needs[index / SIMDS] = unit;
                    *self.ready(index) =
                        wait.map_or(at, |wait| self.stall(index, at, wait, shared));
                    return Ok(());
                }
            };
            at += TURN;
            if let Some(wait) = waits.into_iter().flatten().max_by_key(|wait| wait.0) {
                at = self.stall(index, at, wait, shared);
            }
            if matches!(kind, Kind::Barrier | Kind::End) {
                self.halt(index, at, kind == Kind::End, shared);
                return Ok(());
            }
        }
    }
}
