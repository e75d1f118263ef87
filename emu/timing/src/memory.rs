//! What the compute units share: the L2 of each die, the last-level cache, and memory.

use gcnemu_device::Figures;

use crate::addresses::SECTOR_BYTES;
use crate::atomics::Atomics;
use crate::cache::{Blocks, CERTAIN, Cache, Found, Port, hash};
use crate::chip::QUANTUM;
use crate::record::Sector;
use crate::tally::{Count, Tally};

const L2_WAYS: u32 = 12;
/// Beyond this load the queue itself gives the delay.
const HIGHEST_LOAD: f64 = 0.9;
/// Few compute units make bursts that many would even out.
const THINNED_CREDIT: u64 = 16 * QUANTUM;

/// When a line's data arrives, in the low bits of the time.
#[derive(Clone, Copy, Default)]
pub struct Arrival(u32);

impl Arrival {
    const BITS: u32 = 30;
    const MASK: u32 = (1 << Arrival::BITS) - 1;
    /// A time that seems further ahead is long past.
    const HORIZON: u32 = 1 << 16;

    pub fn set(&mut self, time: u64) {
        self.0 = self.0 & !Arrival::MASK | time as u32 & Arrival::MASK;
    }

    pub fn wait_from(self, at: u64) -> u64 {
        let ahead = self.0.wrapping_sub(at as u32) & Arrival::MASK;
        if ahead < Arrival::HORIZON {
            ahead.into()
        } else {
            0
        }
    }

    /// The spare bits say which of a line's two sectors are written. Gives whether this one was.
    fn soil(&mut self, sector: u32) -> bool {
        let (old, bit) = (self.0, 1 << (Arrival::BITS + sector % 2));
        self.0 |= bit;
        old & bit != 0
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    /// With the cycles until the line has arrived there.
    L2(u64),
    Last,
    Memory,
}

/// Where an instruction's requests have lately been served. Once only some compute units are timed,
/// the tags would miss what the others bring in and push out, so these shares decide.
#[derive(Clone, Copy, Default)]
pub struct Odds {
    requests: u64,
    beyond_l2: u64,
    in_memory: u64,
    waited: u64,
}

impl Odds {
    pub fn fade(&mut self) {
        for count in [
            &mut self.requests,
            &mut self.beyond_l2,
            &mut self.in_memory,
            &mut self.waited,
        ] {
            *count /= 2;
        }
    }

    fn see(&mut self, level: Level) {
        self.requests += 1;
        match level {
            Level::L2(wait) => self.waited += wait,
            _ => self.beyond_l2 += 1,
        }
        self.in_memory += u64::from(level == Level::Memory);
    }

    fn draw(&self, dice: u32) -> Level {
        match u64::from(dice) * self.requests / u64::from(CERTAIN) {
            drawn if drawn < self.in_memory => Level::Memory,
            drawn if drawn < self.beyond_l2 => Level::Last,
            _ => Level::L2(self.waited / (self.requests - self.beyond_l2)),
        }
    }
}

/// One instruction's way to memory.
pub struct Request<'r> {
    pub die: usize,
    pub distance_kib: u32,
    pub odds: &'r mut Odds,
    pub tally: &'r mut Tally,
}

struct Die {
    tags: Cache<Arrival>,
    port: Port,
}

pub struct Memory<'a> {
    figures: &'a Figures,
    /// From a sector to its line.
    pub line_shift: u32,
    dies: Vec<Die>,
    /// Of the dies that get work.
    l2_kib: u32,
    last_level: Option<(Blocks, Port)>,
    port: Port,
    /// What the load adds to the latency of the last level, and of memory.
    crowding: [u64; 2],
    pub atomics: Atomics,
    now: u64,
    is_thinned: bool,
}

pub fn bytes_per_cycle(gb_per_second: f64, figures: &Figures) -> f64 {
    gb_per_second * 1e3 / f64::from(figures.clock_mhz)
}

/// Whether a line is left from an earlier launch: surely if the cache holds all that has passed
/// since, and never if that is twice its size.
fn is_warm(dice: u32, distance_kib: u32, capacity_kib: u32) -> bool {
    let spare = (2 * u64::from(capacity_kib)).saturating_sub(distance_kib.into());
    u64::from(dice) * u64::from(capacity_kib) < spare * u64::from(CERTAIN)
}

/// A delay with this mean, which is half as likely with each step up, as in a queue. A wave waits
/// for the slowest of its lines, so the tail matters.
fn varied(mean: u64, dice: u32) -> u64 {
    let (steps, fraction) = ((dice >> 8).trailing_zeros().min(16), dice & 255);
    mean * u64::from(256 * steps + fraction) / 384
}

impl<'a> Memory<'a> {
    /// For a launch on this many compute units.
    pub fn new(figures: &'a Figures, units: usize) -> Memory<'a> {
        let lines = |kib: u32| u64::from(kib) * 1024 / u64::from(figures.line_bytes);
        let port = |gb_per_second| Port::new(bytes_per_cycle(gb_per_second, figures));
        let die = |_| Die {
            tags: Cache::new(lines(figures.l2_kib) as u32 / figures.dies, L2_WAYS),
            port: port(figures.l2_gb_per_second / f64::from(figures.dies)),
        };
        let last_level = || {
            (
                Blocks::new(u64::from(figures.last_level_kib) * 1024 / SECTOR_BYTES),
                port(figures.last_level_gb_per_second),
            )
        };
        let mut memory = Memory {
            figures,
            line_shift: (u64::from(figures.line_bytes) / SECTOR_BYTES).ilog2(),
            l2_kib: figures.l2_kib / figures.dies * figures.dies.min(units as u32),
            dies: (0..figures.dies).map(die).collect(),
            last_level: figures.has_last_level().then(last_level),
            port: port(figures.memory_gb_per_second),
            crowding: [0; 2],
            atomics: Atomics::new(),
            now: 0,
            is_thinned: false,
        };
        memory.advance(0);
        memory
    }

    fn ports(&mut self) -> impl Iterator<Item = &mut Port> {
        let last_level = self.last_level.iter_mut().map(|(_, port)| port);
        let l2 = self.dies.iter_mut().map(|die| &mut die.port);
        l2.chain(last_level).chain([&mut self.port])
    }

    pub fn advance(&mut self, now: u64) {
        let elapsed = now - std::mem::replace(&mut self.now, now);
        let credit = if self.is_thinned {
            THINNED_CREDIT
        } else {
            QUANTUM
        };
        self.ports()
            .for_each(|port| port.advance(now, elapsed, credit));
        let delay = |load: f64| {
            let load = load.min(HIGHEST_LOAD);
            (f64::from(self.figures.crowding_cycles) * load / (1.0 - load)) as u64
        };
        let last_level = self.last_level.as_ref().map_or(0.0, |(_, port)| port.load);
        self.crowding = [delay(last_level), delay(last_level.max(self.port.load))];
    }

    /// From now on, each request stands for `weight` times as many.
    pub fn thin(&mut self, weight: f64) {
        self.dies[0].port.cycles_per_byte /= self.dies.len() as f64;
        self.dies.truncate(1);
        self.ports().for_each(|port| port.cycles_per_byte *= weight);
        self.atomics.weight *= weight;
        self.is_thinned = true;
    }

    /// Gives when an L1 that asks `at` that time has the line, not counting the latency of a hit.
    #[inline]
    pub fn read(&mut self, sector: Sector, at: u64, request: &mut Request) -> u64 {
        let (figures, bytes) = (self.figures, self.figures.line_bytes);
        let (level, turn) = self.serve(sector, false, bytes, at, request);
        request.tally[Count::L2Reads] += 1;
        request.tally[Count::L2Misses] += u64::from(!matches!(level, Level::L2(_)));
        request.tally[Count::LastLevelMisses] += u64::from(level == Level::Memory);
        let latency = match level {
            Level::L2(_) => figures.l2_latency,
            Level::Last => figures.last_level_latency,
            Level::Memory => figures.memory_latency,
        };
        turn + u64::from(latency - figures.l1_latency)
    }

    /// Gives when the sector is taken, not counting a store's latency.
    #[inline]
    pub fn write(&mut self, sector: Sector, at: u64, request: &mut Request) -> u64 {
        self.serve(sector, true, SECTOR_BYTES as u32, at, request).1
    }

    /// Atomics on one line take turns, and so do the `repeats` lanes with one address.
    pub fn update(&mut self, sector: Sector, repeats: u16, at: u64, request: &mut Request) -> u64 {
        let cycles = u64::from(repeats) * u64::from(self.figures.atomic_cycles);
        let turn = at.max(self.atomics.pass(sector, cycles, self.now));
        self.read(sector, at, request).max(turn)
    }

    /// Gives where a request is served, and when it gets its turn there. A written sector counts
    /// against what lies beyond L2 as soon as it is first written, since it must go there some time.
    #[inline]
    fn serve(
        &mut self,
        sector: Sector,
        is_write: bool,
        bytes: u32,
        at: u64,
        request: &mut Request,
    ) -> (Level, u64) {
        let (figures, line) = (self.figures, sector.number() >> self.line_shift);
        let index = if self.is_thinned { 0 } else { request.die };
        let die = &mut self.dies[index];
        let mut turn = die.port.pass(bytes, at);
        request.tally[Count::L2Bytes] += u64::from(bytes);

        // Lines that lie together share their luck.
        let is_left = |kib: u32| is_warm(hash(line / 8), request.distance_kib, kib);
        let mut noted = None;
        let level = if self.is_thinned && request.odds.requests != 0 {
            request.odds.draw(hash((line / 8) ^ hash(at as u32)))
        } else {
            let (found, arrival) = die.tags.touch_hashed(line);
            let is_here = match found {
                _ if is_write => arrival.soil(sector.number()),
                Found::Hit => true,
                Found::Unfilled => is_left(self.l2_kib),
                Found::Miss => false,
            };
            let wait = if found == Found::Hit && !is_write {
                arrival.wait_from(turn)
            } else {
                0
            };
            if found != Found::Hit {
                arrival.set(at);
                noted = Some(arrival).filter(|_| !is_write);
            }
            let sectors = bytes / SECTOR_BYTES as u32;
            let first = sector.number() & !(sectors - 1);
            let is_in_last = |(tags, _): &mut (Blocks, _)| {
                tags.touch(first, sectors) || is_left(figures.last_level_kib)
            };
            match is_here {
                true => Level::L2(wait),
                false if self.last_level.as_mut().is_some_and(is_in_last) => Level::Last,
                false => Level::Memory,
            }
        };
        if !self.is_thinned {
            request.odds.see(level);
        }
        let (latency, crowding) = match level {
            Level::L2(wait) => return (level, turn + wait),
            Level::Last => (figures.last_level_latency, self.crowding[0]),
            Level::Memory => (figures.memory_latency, self.crowding[1]),
        };
        request.tally[Count::BytesBeyondL2] += u64::from(bytes);
        if let Some((_, port)) = &mut self.last_level {
            turn = port.pass(bytes, turn);
        }
        if level == Level::Memory {
            request.tally[Count::MemoryBytes] += u64::from(bytes);
            turn = self.port.pass(bytes, turn);
        }
        // A store does not wait for the way back.
        let (crowding, spread) = match is_write {
            true => (crowding / 2, 0),
            false => (crowding, figures.spread_cycles.into()),
        };
        turn =
            (turn + varied(crowding + spread, hash(line ^ hash(at as u32)))).saturating_sub(spread);
        if let Some(arrival) = noted {
            arrival.set(turn + u64::from(latency - figures.l2_latency));
        }
        (level, turn)
    }
}
