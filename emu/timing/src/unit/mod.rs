//! A compute unit: four SIMDs, each of which issues from its waves in turn.

mod simd;
mod wave;

use gcnemu::Result;
use gcnemu_core::{Group, lanes_of};
use gcnemu_device::Figures;

use crate::chip::Shared;
use crate::memory::Request;
use crate::path::Path;
use crate::step::{Kind, Step, TURN, Unit};
use crate::tally::{Count, Stall};
use crate::timeline::{Activity, Span};
use simd::{SIMD_SLOTS, Simd};
use wave::Wave;

pub const NEVER: u64 = 1 << 62;
pub const SIMDS: usize = 4;
pub const WAVE_SLOTS: usize = SIMDS * SIMD_SLOTS;
/// From a vector instruction that writes a scalar register to the wave's next scalar instruction.
const SCALAR_RESULT_CYCLES: u64 = 16;
const BARRIER_CYCLES: u64 = 16;
const CLOCK_CYCLES: u64 = 32;
/// How far behind L1 and LDS may be before they take no more instructions.
const L1_QUEUE_CYCLES: u64 = 128;
const LDS_QUEUE_CYCLES: u64 = 64;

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
    longest_wave: u64,
}

/// A workgroup that has ended.
pub struct Ended {
    pub time: u64,
    pub unit: usize,
    pub slot: usize,
    pub number: u64,
    pub instructions: u64,
    pub longest_wave: u64,
}

/// Where a compute unit is on the chip.
#[derive(Clone, Copy)]
pub struct Seat {
    pub die: usize,
    pub cluster: usize,
}

impl Seat {
    /// Compute units are numbered round the dies.
    fn of(unit: usize, figures: &Figures) -> Seat {
        let (dies, sharers) = (
            figures.dies as usize,
            figures.units_per_scalar_cache as usize,
        );
        let die = unit % dies;
        Seat {
            die,
            cluster: unit / (dies * sharers) * dies + die,
        }
    }
}

pub struct ComputeUnit {
    index: usize,
    seat: Seat,
    waves_per_workgroup: usize,
    simds: [Simd; SIMDS],
    /// The SIMD after the last that used LDS or L1, so that they share those fairly.
    favoured: usize,
    waves: Vec<Wave>,
    slots: Vec<Slot>,
    path: Path,
}

impl ComputeUnit {
    pub fn new(index: usize, slots: usize, waves_per_workgroup: usize, figures: &Figures) -> Self {
        let waves = slots * waves_per_workgroup;
        let simd = |simd: usize| Simd::new((waves + SIMDS - 1 - simd) / SIMDS);
        ComputeUnit {
            index,
            seat: Seat::of(index, figures),
            waves_per_workgroup,
            simds: std::array::from_fn(simd),
            favoured: 0,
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
        if let Some(timeline) = shared
            .timeline
            .as_mut()
            .filter(|_| self.index == 0 && self.workgroups() != 0)
        {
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
            (simd.started[index / SIMDS], wave.next_pc, wave.instructions) = (at, 0, 0);
            self.proceed(index, at, shared)?;
            self.wake(index);
        }
        Ok(())
    }

    fn wake(&mut self, wave: usize) {
        self.simds[wave % SIMDS].wake(1 << (wave / SIMDS));
    }

    /// Wave slots go round the SIMDs.
    #[inline]
    fn ready(&mut self, wave: usize) -> &mut u64 {
        &mut self.simds[wave % SIMDS].ready[wave / SIMDS]
    }

    /// The other compute units have pushed the traces out of the host's cache. Reading them all at
    /// once lets those misses overlap.
    fn prefetch(&self) {
        let next = |wave: &Wave| {
            let ([taken, accesses, sectors], trace) = (wave.cursors, &wave.trace);
            trace.taken.get(taken).map_or(0, |it| it.lanes())
                ^ trace.taken.get(taken + 15).map_or(0, |it| it.lanes())
                ^ trace.accesses.get(accesses).map_or(0, |it| it.distance_kib)
                ^ trace.sectors.get(sectors).map_or(0, |it| it.number())
        };
        std::hint::black_box(self.waves.iter().map(next).fold(0, u32::wrapping_add));
    }

    /// Takes the turns before `until`, and gives the time of the next.
    pub fn run(&mut self, until: u64, shared: &mut Shared) -> Result<u64> {
        self.prefetch();
        loop {
            let now = self.next_turn();
            if now >= until {
                return Ok(now);
            }
            let first = self.favoured;
            for simd in (first..first + SIMDS).map(|simd| simd % SIMDS) {
                if self.simds[simd].next_turn == now {
                    self.take_turn(simd, now, shared)?;
                }
            }
        }
    }

    #[inline]
    fn take_turn(&mut self, simd: usize, now: u64, shared: &mut Shared) -> Result<()> {
        let (able, chosen) = self.simds[simd].begin_turn(now);
        for slot in lanes_of(chosen) {
            self.issue(slot * SIMDS + simd, now, shared)?;
        }
        self.simds[simd].wake(able);
        Ok(())
    }

    #[inline]
    fn issue(&mut self, wave: usize, now: u64, shared: &mut Shared) -> Result<()> {
        let ready = *self.ready(wave);
        self.stall(wave, ready, (now, Stall::Busy), shared);
        let id = self.waves[wave].current.step();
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
                if matches!(unit, Unit::Lds | Unit::Memory) {
                    self.favoured = (wave + 1) % SIMDS;
                }
                if kind != Kind::Plain {
                    self.access(wave, &step, now, shared);
                }
            }
        }
        self.proceed(wave, next, shared)
    }

    fn access(&mut self, wave: usize, step: &Step, now: u64, shared: &mut Shared) {
        let (wave, path, figures) = (&mut self.waves[wave], &mut self.path, shared.figures);
        let ([_, accesses, sectors], id) = (&mut wave.cursors, wave.current.step());
        let mut access = Default::default();
        if step.kind.has_access() {
            access = wave.trace.accesses[*accesses];
            *accesses += 1;
        }
        let lines = &wave.trace.sectors[*sectors..][..access.sectors.into()];
        *sectors += lines.len();
        let (cluster, memory) = (self.seat.cluster, &mut shared.memory);
        let request = &mut Request {
            die: self.seat.die,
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
            hold(Unit::Lds, path.lds_free().saturating_sub(LDS_QUEUE_CYCLES));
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
            self.waves[wave].current.step(),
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
        let slot = usize::from(wave as u8 / self.waves_per_workgroup as u8);
        (slot, wave - slot * self.waves_per_workgroup)
    }

    /// Brings a wave to its next instruction that needs a unit, and others past a barrier.
    #[inline]
    fn proceed(&mut self, wave: usize, at: u64, shared: &mut Shared) -> Result<()> {
        self.prepare(wave, at, shared)?;
        if *self.ready(wave) == NEVER {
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
                    longest_wave: slot.longest_wave,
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

    fn halt(&mut self, index: usize, at: u64, has_ended: bool, shared: &mut Shared) {
        let (slot, member) = self.place_of(index);
        *self.ready(index) = NEVER;
        let slot = &mut self.slots[slot];
        self.waves[index].arrived = at;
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
            let ((slot, wave), start) = (
                self.place_of(index),
                self.simds[index % SIMDS].started[index / SIMDS],
            );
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
