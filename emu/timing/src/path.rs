//! A compute unit's ways to its data: L1 with its TLB, LDS, and the scalar and instruction caches.

use gcnemu_device::Figures;

use crate::addresses::{COLD, PAGE_BYTES, SECTOR_BYTES};
use crate::cache::{Cache, Found};
use crate::memory::{Arrival, Memory, Odds, Request};
use crate::pattern::TAG_BANKS;
use crate::record::{Access, Sector};
use crate::step::{Kind, Step, TURN};
use crate::tally::{Count, Tally};

/// Between L1 and L2, each way.
const L1_BYTES_PER_CYCLE: u32 = 64;
/// Images and formatted buffers are timed as a wide access that hits.
const UNSEEN_CYCLES: u16 = 16;
const SMALL_CACHE_WAYS: u32 = 4;
/// A miss in the instruction cache fetches this many lines.
const FETCHED_LINES: u64 = 4;
/// Code lies in the model far from data.
const CODE_ADDRESS: u64 = 120 << 30;

pub struct Path {
    l1: Cache,
    tlb: Cache,
    /// When L1 can take the next instruction, and when it has answered the last load.
    pub l1_free: u64,
    answered: u64,
    lds_free: f64,
}

/// What a few neighbouring compute units share.
pub struct Cluster {
    data: Cache<Arrival>,
    code: Cache<Arrival>,
}

impl Path {
    pub fn new(figures: &Figures) -> Path {
        let lines = figures.l1_kib * 1024 / figures.line_bytes;
        let pages = ((u64::from(figures.tlb_mib) << 20) / PAGE_BYTES) as u32;
        Path {
            l1: Cache::new(lines, lines / TAG_BANKS),
            tlb: Cache::new(pages, pages),
            l1_free: 0,
            answered: 0,
            lds_free: 0.0,
        }
    }

    /// Gives when the wave may use the result.
    pub fn lds(
        &mut self,
        least: u32,
        access: &Access,
        now: u64,
        figures: &Figures,
        tally: &mut Tally,
    ) -> u64 {
        let cycles = u64::from(least.max(access.bank_cycles.into()));
        tally[Count::LdsCycles] += cycles;
        tally[Count::ConflictCycles] += cycles.saturating_sub(
            least
                .max((access.bank_cycles - access.conflict_cycles).into())
                .into(),
        );
        let start = self.lds_free.max(now as f64);
        self.lds_free = start + cycles as f64 / figures.lds_share;
        start as u64 + cycles + u64::from(figures.lds_latency) - 2
    }

    pub fn lds_free(&self) -> u64 {
        self.lds_free as u64
    }

    pub fn invalidate(&mut self) {
        self.l1.clear();
    }

    /// Likewise. L1 answers loads in order, so a hit waits behind any wave's miss.
    #[inline]
    pub fn vector(
        &mut self,
        step: &Step,
        (access, sectors): (&Access, &[Sector]),
        now: u64,
        (figures, memory): (&Figures, &mut Memory),
        request: &mut Request,
    ) -> u64 {
        let start = self.l1_free.max(now);
        let (mut served, mut moved, mut mapped) = (start, 0, None);
        for &sector in sectors {
            let line = sector.number() >> memory.line_shift;
            if step.kind == Kind::Load {
                let is_hit = self.l1.touch(line).0 == Found::Hit && !step.bypasses_l1;
                request.tally[Count::L1Lookups] += 1;
                if is_hit {
                    continue;
                }
                request.tally[Count::L1Misses] += 1;
            } else if step.kind == Kind::Store && sector.fills_line() {
                self.l1.touch(line);
            }
            let page = sector.number() / (PAGE_BYTES / SECTOR_BYTES) as u32;
            let is_mapped =
                mapped.replace(page) == Some(page) || self.tlb.touch(page).0 == Found::Hit;
            let at = start
                + if is_mapped {
                    0
                } else {
                    figures.tlb_miss_cycles.into()
                };
            let (time, bytes) = match step.kind {
                Kind::Load => (memory.read(sector, at, request), figures.line_bytes),
                Kind::Store => (memory.write(sector, at, request), SECTOR_BYTES as u32),
                _ => (
                    memory.update(sector, access.repeats, at, request),
                    SECTOR_BYTES as u32,
                ),
            };
            (served, moved) = (served.max(time), moved + bytes);
        }
        let cycles = match access.l1_cycles {
            0 if step.is_opaque => UNSEEN_CYCLES,
            0 => TURN as u16,
            cycles => cycles,
        };
        let cycles = u64::from(u32::from(cycles).max(moved / L1_BYTES_PER_CYCLE));
        request.tally[Count::L1Cycles] += cycles;
        request.tally[Count::CoalescedCycles] += match access.coalesced_cycles {
            0 => cycles,
            least => least.into(),
        };
        self.l1_free = start + cycles;
        if step.kind == Kind::Store {
            return served + cycles + u64::from(figures.store_latency) - TURN;
        }
        self.answered = self.answered.max(served) + cycles;
        self.answered + u64::from(figures.l1_latency) - TURN
    }
}

impl Cluster {
    pub fn new(figures: &Figures) -> Cluster {
        let cache = |kib: u32| Cache::new(kib * 1024 / SECTOR_BYTES as u32, SMALL_CACHE_WAYS);
        Cluster {
            data: cache(figures.scalar_cache_kib),
            code: cache(figures.instruction_cache_kib),
        }
    }

    /// Gives when the data is in the cache.
    pub fn load(
        &mut self,
        step: &Step,
        sectors: &[Sector],
        now: u64,
        memory: &mut Memory,
        request: &mut Request,
    ) -> u64 {
        let mut served = now;
        for &sector in sectors {
            let (found, arrival) = self.data.touch_hashed(sector.number());
            request.tally[Count::ScalarLookups] += 1;
            if found != Found::Hit || step.bypasses_l1 {
                request.tally[Count::ScalarMisses] += 1;
                let time = memory.read(sector, now, request);
                arrival.set(time);
                served = served.max(time);
            }
            served = served.max(now + arrival.wait_from(now));
        }
        served
    }

    /// Likewise for the code at this offset. Code that has run before is there unless it was pushed out.
    pub fn fetch(
        &mut self,
        offset: u32,
        now: u64,
        is_warm: bool,
        memory: &mut Memory,
        die: usize,
        tally: &mut Tally,
    ) -> u64 {
        let mut request = Request {
            die,
            distance_kib: if is_warm { 0 } else { COLD },
            odds: &mut Odds::default(),
            tally,
        };
        let mut fill = |ahead: u64| {
            let sector = Sector::at(CODE_ADDRESS + u64::from(offset) + ahead * SECTOR_BYTES);
            let (found, arrival) = self.code.touch_hashed(sector.number());
            let is_miss = found == Found::Miss || found == Found::Unfilled && !is_warm;
            if found != Found::Hit {
                arrival.set(if is_miss {
                    memory.read(sector, now, &mut request)
                } else {
                    now
                });
            }
            (is_miss, arrival.wait_from(now))
        };
        let (is_miss, wait) = fill(0);
        if is_miss {
            (1..FETCHED_LINES).for_each(|ahead| _ = fill(ahead));
        }
        tally[Count::FetchLookups] += 1;
        tally[Count::FetchMisses] += u64::from(is_miss);
        now + wait
    }
}
