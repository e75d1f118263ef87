//! A compute unit: four SIMDs, each of which issues from its waves in turn.
//!
//! When an access is issued, its end is already known. So a wait takes no part in the arbitration,
//! and only puts off the wave's next instruction.

use std::collections::VecDeque;

use gcnemu::Result;
use gcnemu_core::{Group, lanes_of};
use gcnemu_device::Figures;

use crate::addresses::SECTOR_BYTES;
use crate::chip::Shared;
use crate::memory::Request;
use crate::path::Path;
use crate::record::{Taken, Trace};
use crate::step::{Kind, Step, TURN, UNITS, Unit};
use crate::tally::{Count, Stall};
use crate::timeline::{Activity, Span};

pub const NEVER: u64 = 1 << 62;
pub const SIMDS: usize = 4;
pub const WAVE_SLOTS: usize = 40;
/// From a vector instruction that writes a scalar register to the wave's next scalar instruction.
const SCALAR_RESULT_CYCLES: u64 = 16;
const BARRIER_CYCLES: u64 = 16;
const CLOCK_CYCLES: u64 = 32;
/// How far behind L1 and LDS may be before they take no more instructions.
const L1_QUEUE_CYCLES: u64 = 128;
const LDS_QUEUE_CYCLES: u64 = 64;
const LGKM_CAPACITY: usize = 15;

/// The operations that a counter counts: when each ends, and what a wave that waits for it waits for.
#[derive(Default)]
struct Outstanding(VecDeque<(u64, Stall)>);

impl Outstanding {
    fn push(&mut self, end: u64, cause: Stall, now: u64) {
        while self.0.front().is_some_and(|&(end, _)| end <= now) {
            self.0.pop_front();
        }
        let later = self.0.back().copied().filter(|last| last.0 > end);
        self.0.push_back(later.unwrap_or((end, cause)));
    }

    /// The last of those that must end for `left` to be left.
    fn wait(&mut self, left: usize) -> Option<(u64, Stall)> {
        let ended = self.0.len().checked_sub(left)?;
        self.0.drain(..ended).next_back()
    }
}

#[derive(Default)]
struct Wave {
    trace: Trace,
    /// How far it is through the three parts of the trace.
    cursors: [usize; 3],
    current: Taken,
    /// The address after the current instruction.
    next_pc: u64,
    scalars_ready: u64,
    vm: Outstanding,
    lgkm: Outstanding,
    started: u64,
    arrived: u64,
}

/// Room for one workgroup.
#[derive(Default)]
struct Slot {
    group: Option<Group>,
    number: u64,
    id: [u32; 3],
    /// Masks of its waves.
    alive: u32,
    at_barrier: u32,
    last_arrival: u64,
    end: u64,
    instructions: u64,
}

struct Simd {
    next_turn: u64,
    free: [u64; UNITS],
    /// Its wave slots, from the oldest wave to the youngest.
    order: [u8; WAVE_SLOTS / SIMDS],
    count: usize,
}

impl Simd {
    #[inline]
    fn put_last(&mut self, wave: usize) {
        let place = self.order.iter().position(|&it| usize::from(it) == wave);
        self.order[place.unwrap_or(0)..self.count].rotate_left(1);
    }
}

/// A workgroup that has ended.
pub struct Ended {
    pub time: u64,
    pub unit: usize,
    pub slot: usize,
    pub number: u64,
    pub instructions: u64,
}

pub struct ComputeUnit {
    index: usize,
    waves_per_workgroup: usize,
    /// For each wave slot: when its next instruction could issue, and to which unit.
    ready: [u64; WAVE_SLOTS],
    needs: [Unit; WAVE_SLOTS],
    /// And when it last had the vector or the matrix ALU.
    last_computed: [u64; WAVE_SLOTS],
    simds: [Simd; SIMDS],
    waves: Vec<Wave>,
    slots: Vec<Slot>,
    path: Path,
}

impl ComputeUnit {
    pub fn new(index: usize, slots: usize, waves_per_workgroup: usize, figures: &Figures) -> Self {
        let waves = slots * waves_per_workgroup;
        let simd = |simd: usize| Simd {
            next_turn: NEVER,
            free: [0; UNITS],
            order: std::array::from_fn(|at| (at * SIMDS + simd) as u8),
            count: (waves + SIMDS - 1 - simd) / SIMDS,
        };
        ComputeUnit {
            index,
            waves_per_workgroup,
            ready: [NEVER; WAVE_SLOTS],
            needs: [Unit::Scalar; WAVE_SLOTS],
            last_computed: [0; WAVE_SLOTS],
            simds: std::array::from_fn(simd),
            waves: (0..waves).map(|_| Wave::default()).collect(),
            slots: (0..slots).map(|_| Slot::default()).collect(),
            path: Path::new(figures),
        }
    }

    pub fn workgroups(&self) -> usize {
        self.slots.iter().filter(|slot| slot.alive != 0).count()
    }

    pub fn next_turn(&self) -> u64 {
        self.simds
            .iter()
            .fold(NEVER, |next, simd| next.min(simd.next_turn))
    }

    /// Stops timing its workgroups at `now`, and gives those that have more to run.
    pub fn evict(&mut self, now: u64, shared: &mut Shared) -> Vec<Group> {
        if let Some(timeline) = shared.timeline.as_mut().filter(|_| self.index == 0) {
            timeline.cut_at.get_or_insert(now);
        }
        for wave in 0..self.waves.len() {
            let (slot, member) = self.place_of(wave);
            if self.slots[slot].alive >> member & 1 != 0 {
                self.note_life(wave, now, shared);
            }
        }
        self.waves = Vec::new();
        self.slots.drain(..).filter_map(|slot| slot.group).collect()
    }

    /// Its waves start `spacing` cycles apart.
    pub fn admit(
        &mut self,
        slot: usize,
        number: u64,
        at: f64,
        spacing: f64,
        shared: &mut Shared,
    ) -> Result<()> {
        let group = shared.feed.start(number)?;
        let members = group.waves();
        self.slots[slot] = Slot {
            number,
            id: group.id(),
            alive: group.ready(),
            group: Some(group),
            ..Slot::default()
        };
        for member in 0..members {
            let index = slot * self.waves_per_workgroup + member;
            let (wave, simd) = (&mut self.waves[index], &mut self.simds[index % SIMDS]);
            let at = ((at + spacing * member as f64) as u64).next_multiple_of(TURN);
            (wave.started, wave.next_pc) = (at, 0);
            simd.put_last(index);
            self.proceed(index, at, shared)?;
            self.wake(index);
        }
        Ok(())
    }

    fn wake(&mut self, wave: usize) {
        let simd = &mut self.simds[wave % SIMDS];
        simd.next_turn = simd.next_turn.min(self.ready[wave]);
    }

    /// Takes the turns before `until`, and gives the time of the next.
    pub fn run(&mut self, until: u64, shared: &mut Shared) -> Result<u64> {
        loop {
            let now = self.next_turn();
            if now >= until {
                return Ok(now);
            }
            for simd in 0..SIMDS {
                if self.simds[simd].next_turn == now {
                    self.take_turn(simd, now, shared)?;
                }
            }
        }
    }

    /// When the wave's next instruction could issue, if no other takes its unit first.
    #[inline]
    fn earliest(&self, wave: usize) -> u64 {
        self.ready[wave].max(self.simds[wave % SIMDS].free[self.needs[wave] as usize])
    }

    /// The waves take turns at arithmetic, and each other unit goes to the oldest.
    #[inline]
    fn take_turn(&mut self, simd: usize, now: u64, shared: &mut Shared) -> Result<()> {
        let Simd { order, count, .. } = self.simds[simd];
        let waves = order[..count].iter().map(|&wave| usize::from(wave));
        let mut longest = (NEVER, 0);
        for wave in waves.clone() {
            match self.needs[wave] {
                _ if self.earliest(wave) > now => {}
                Unit::Vector | Unit::Matrix if self.last_computed[wave] < longest.0 => {
                    longest = (self.last_computed[wave], wave)
                }
                Unit::Vector | Unit::Matrix => {}
                _ => self.issue(wave, now, shared)?,
            }
        }
        if longest.0 != NEVER {
            self.last_computed[longest.1] = now;
            self.issue(longest.1, now, shared)?;
        }
        let next = waves.fold(NEVER, |next, wave| next.min(self.earliest(wave)));
        self.simds[simd].next_turn = next.next_multiple_of(TURN);
        Ok(())
    }

    #[inline]
    fn issue(&mut self, wave: usize, now: u64, shared: &mut Shared) -> Result<()> {
        self.stall(wave, self.ready[wave], (now, Stall::Busy), shared);
        let id = self.waves[wave].current.step as usize;
        let (step, tally) = (shared.feed.steps[id], &mut shared.tallies[id]);
        let (free, cycles) = (&mut self.simds[wave % SIMDS].free, u64::from(step.cycles));
        let mut next = now + TURN;
        match (step.kind, step.unit) {
            (Kind::Product(excludes_vectors), _) => {
                tally[Count::MatrixCycles] += cycles;
                free[Unit::Matrix as usize] = now + cycles;
                free[Unit::Vector as usize] = now + u64::from(excludes_vectors);
            }
            (_, Unit::Vector) => {
                tally[Count::VectorCycles] += cycles;
                next = now + cycles;
                free[Unit::Vector as usize] = next;
                free[Unit::Matrix as usize] = next.max(free[Unit::Matrix as usize]);
                if step.writes_scalars {
                    self.waves[wave].scalars_ready = next + SCALAR_RESULT_CYCLES - TURN;
                }
            }
            (kind, unit) => {
                tally[Count::ScalarCycles] += if unit == Unit::Scalar { TURN } else { 0 };
                free[unit as usize] = next;
                if kind != Kind::Plain {
                    self.access(wave, &step, now, shared);
                }
            }
        }
        self.proceed(wave, next, shared)
    }

    fn access(&mut self, wave: usize, step: &Step, now: u64, shared: &mut Shared) {
        let (wave, path, figures) = (&mut self.waves[wave], &mut self.path, shared.figures);
        let ([_, accesses, sectors], id) = (&mut wave.cursors, wave.current.step as usize);
        let mut access = Default::default();
        if step.kind.has_access() {
            access = wave.trace.accesses[*accesses];
            *accesses += 1;
        }
        let lines = &wave.trace.sectors[*sectors..][..access.sectors.into()];
        *sectors += lines.len();
        let (cluster, memory) = (shared.cluster_of(self.index), &mut shared.memory);
        let request = &mut Request {
            unit: self.index,
            distance_kib: access.distance_kib,
            odds: &mut shared.odds[id],
            tally: &mut shared.tallies[id],
        };
        match step.kind {
            Kind::Clock => wave.lgkm.push(now + CLOCK_CYCLES, Stall::ScalarMemory, now),
            Kind::Gds => wave
                .lgkm
                .push(now + u64::from(figures.l2_latency), Stall::Lds, now),
            Kind::ScalarMemory => {
                let served = shared.clusters[cluster].load(step, lines, now, memory, request);
                let end = served + u64::from(figures.scalar_latency);
                wave.lgkm.push(end, Stall::ScalarMemory, now);
            }
            Kind::Lds => {
                let end = path.lds(step.cycles, &access, now, figures, request.tally);
                wave.lgkm.push(end, Stall::Lds, now);
            }
            kind => {
                if kind == Kind::InvalidateL1 {
                    path.invalidate();
                }
                let mut end = now;
                if access.bank_cycles != 0 {
                    end = path.lds(0, &access, now, figures, request.tally);
                }
                end = end.max(path.vector(step, (&access, lines), now, (figures, memory), request));
                wave.vm.push(end, Stall::VectorMemory, now);
            }
        }
        shared.polls += u64::from(step.may_poll);
        for simd in &mut self.simds {
            let mut hold = |unit: Unit, until: u64| {
                simd.free[unit as usize] = simd.free[unit as usize].max(until)
            };
            hold(Unit::Memory, path.l1_free.saturating_sub(L1_QUEUE_CYCLES));
            hold(Unit::Lds, path.lds_free.saturating_sub(LDS_QUEUE_CYCLES));
        }
    }

    /// Charges the current instruction with a wait from `at`, and gives when that ends.
    #[inline]
    fn stall(
        &self,
        wave: usize,
        at: u64,
        (until, cause): (u64, Stall),
        shared: &mut Shared,
    ) -> u64 {
        if until <= at {
            return at;
        }
        let (id, end) = (
            self.waves[wave].current.step as usize,
            until.next_multiple_of(TURN),
        );
        shared.tallies[id].stalls[cause as usize] += end - at;
        if self.index == 0
            && let Some(timeline) = &mut shared.timeline
        {
            let what = Activity::Stall(cause, shared.feed.steps[id].pc);
            timeline.add(Span {
                slot: wave,
                start: at,
                end,
                what,
            });
        }
        end
    }

    fn place_of(&self, wave: usize) -> (usize, usize) {
        (
            wave / self.waves_per_workgroup,
            wave % self.waves_per_workgroup,
        )
    }

    /// Brings a wave to its next instruction that needs a unit, and others past a barrier.
    #[inline]
    fn proceed(&mut self, wave: usize, at: u64, shared: &mut Shared) -> Result<()> {
        self.prepare(wave, at, shared)?;
        if self.ready[wave] == NEVER {
            self.release(self.place_of(wave).0, shared)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn release(&mut self, index: usize, shared: &mut Shared) -> Result<()> {
        loop {
            let slot = &mut self.slots[index];
            if slot.alive == 0 {
                shared.ended.push(Ended {
                    time: slot.end,
                    unit: self.index,
                    slot: index,
                    number: slot.number,
                    instructions: slot.instructions,
                });
            }
            if slot.alive == 0 || slot.at_barrier != slot.alive {
                return Ok(());
            }
            let until = slot.last_arrival + BARRIER_CYCLES;
            for member in lanes_of(std::mem::take(&mut slot.at_barrier).into()) {
                let wave = index * self.waves_per_workgroup + member;
                let at = self.stall(
                    wave,
                    self.waves[wave].arrived,
                    (until, Stall::Barrier),
                    shared,
                );
                self.prepare(wave, at, shared)?;
                self.wake(wave);
            }
        }
    }

    #[inline(never)]
    fn refill(&mut self, index: usize, at: u64, shared: &mut Shared) -> Result<()> {
        let (slot, member) = self.place_of(index);
        let (wave, slot) = (&mut self.waves[index], &mut self.slots[slot]);
        let place = self.index * WAVE_SLOTS + index;
        (shared.feed).refill(&mut slot.group, member, place, at, &mut wave.trace)?;
        wave.cursors = [0; 3];
        slot.instructions += wave.trace.taken.len() as u64;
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
        let Step { pc, size, .. } = shared.feed.steps[taken.step as usize];
        if pc != expected && expected != 0 {
            let until = at + u64::from(shared.figures.branch_cycles) - TURN;
            at = self.stall(index, at, (until, Stall::Fetch), shared);
        }
        let (wave, tally) = (
            &mut self.waves[index],
            &mut shared.tallies[taken.step as usize],
        );
        (wave.current, wave.next_pc) = (taken, pc + u64::from(size));
        wave.cursors[0] += 1;
        tally[Count::Executions] += 1;
        tally[Count::ActiveLanes] += u64::from(taken.lanes);
        shared.issued += 1;
        if expected.wrapping_sub(1) / SECTOR_BYTES != (wave.next_pc - 1) / SECTOR_BYTES {
            let until = shared.fetch(self.index, wave.next_pc - 1, taken.step, at);
            at = self.stall(index, at, (until, Stall::Fetch), shared);
        }
        Ok(at)
    }

    /// Leaves the wave ready at some time, or never if it has ended or is at a barrier.
    #[inline]
    fn prepare(&mut self, index: usize, mut at: u64, shared: &mut Shared) -> Result<()> {
        loop {
            at = self.fetch(index, at, shared)?;
            let wave = &mut self.waves[index];
            let Step {
                kind, unit, cycles, ..
            } = shared.feed.steps[wave.current.step as usize];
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
                    self.needs[index] = unit;
                    self.ready[index] = wait.map_or(at, |wait| self.stall(index, at, wait, shared));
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

    fn halt(&mut self, index: usize, at: u64, has_ended: bool, shared: &mut Shared) {
        let (slot, member) = self.place_of(index);
        let slot = &mut self.slots[slot];
        (self.ready[index], self.waves[index].arrived) = (NEVER, at);
        slot.last_arrival = slot.last_arrival.max(at);
        if has_ended {
            (slot.alive, slot.end) = (slot.alive & !(1 << member), slot.end.max(at));
            self.note_life(index, at, shared);
        } else {
            slot.at_barrier |= 1 << member;
        }
    }

    fn note_life(&self, index: usize, end: u64, shared: &mut Shared) {
        if self.index == 0
            && let Some(timeline) = &mut shared.timeline
        {
            let ((slot, wave), start) = (self.place_of(index), self.waves[index].started);
            let what = Activity::Wave {
                workgroup: self.slots[slot].id,
                wave,
            };
            timeline.add(Span {
                slot: index,
                start,
                end: end.max(start),
                what,
            });
        }
    }
}
