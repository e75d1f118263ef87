//! The parts that memory is built from: tags, and ports that pass so many bytes in a cycle.

const EMPTY: u32 = u32::MAX;

pub fn hash(value: u32) -> u32 {
    let mixed = (value ^ value >> 15).wrapping_mul(0x9e37_79b1);
    (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 8
}

/// Every value of [`hash`] lies below this.
pub const CERTAIN: u32 = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Found {
    Hit,
    /// A miss in a set that is not yet full.
    Unfilled,
    Miss,
}

/// Set-associative, and evicts the least recently used line. Each set starts with the latest.
pub struct Cache<T = ()> {
    tags: Vec<u32>,
    notes: Vec<T>,
    sets: u32,
    ways: usize,
}

impl<T: Copy + Default> Cache<T> {
    pub fn new(lines: u32, ways: u32) -> Cache<T> {
        let (ways, sets) = (ways.min(lines), (lines / ways).max(1));
        Cache {
            tags: Vec::new(),
            notes: Vec::new(),
            sets,
            ways: ways as usize,
        }
    }

    pub fn clear(&mut self) {
        self.tags.fill(EMPTY);
    }

    /// For sets that the low bits choose. Their number must be a power of two.
    #[inline]
    pub fn touch(&mut self, line: u32) -> (Found, &mut T) {
        self.touch_in(line & (self.sets - 1), line)
    }

    /// Neighbouring lines fill the sets evenly, and no stride keeps to a few of them.
    #[inline]
    pub fn touch_hashed(&mut self, line: u32) -> (Found, &mut T) {
        let set = line.wrapping_add(hash(line / self.sets)) % self.sets;
        self.touch_in(set, line)
    }

    #[inline]
    fn touch_in(&mut self, set: u32, line: u32) -> (Found, &mut T) {
        // A small launch uses few of a card's caches.
        if self.tags.is_empty() {
            self.tags = vec![EMPTY; self.sets as usize * self.ways];
            self.notes = vec![T::default(); self.tags.len()];
        }
        let ways = set as usize * self.ways..(set as usize + 1) * self.ways;
        let (tags, notes) = (&mut self.tags[ways.clone()], &mut self.notes[ways]);
        if tags[0] == line {
            return (Found::Hit, &mut notes[0]);
        }
        // Unlike a search, this is done many tags at a time.
        let numbered = tags.iter().zip(0u32..);
        let way = numbered.fold(0, |way, (&tag, at)| way | if tag == line { at } else { 0 });
        let (found, way, note) = match (way as usize, tags.len() - 1) {
            (0, last) if tags[last] == EMPTY => (Found::Unfilled, last, T::default()),
            (0, last) => (Found::Miss, last, T::default()),
            (way, _) => (Found::Hit, way, notes[way]),
        };
        tags.copy_within(..way, 1);
        notes.copy_within(..way, 1);
        (tags[0], notes[0]) = (line, note);
        (found, &mut notes[0])
    }
}

/// A cache too large for that: direct-mapped, in blocks of 16 sectors. Each is a tag above a mask.
pub struct Blocks(Vec<u32>);

impl Blocks {
    pub fn new(sectors: u64) -> Blocks {
        Blocks(vec![0; sectors.div_ceil(16) as usize])
    }

    /// Gives whether all of these sectors were there.
    #[inline]
    pub fn touch(&mut self, first: u32, sectors: u32) -> bool {
        let (block, count) = (first / 16, self.0.len() as u32);
        let (entry, tag) = (&mut self.0[(block % count) as usize], (block / count) << 16);
        let old = if *entry & !0xffff == tag { *entry } else { tag };
        *entry = old | ((1 << sectors) - 1) << (first % 16);
        *entry == old
    }
}

/// Compute units are timed one after another for a short while each, so requests come a little out
/// of order. A port therefore only keeps count of the work that it is behind with.
pub struct Port {
    pub cycles_per_byte: f64,
    free: f64,
    recent_work: f64,
    /// The share of the time that it has lately been busy.
    pub load: f64,
}

impl Port {
    /// The cycles over which the load is averaged.
    const MEMORY: f64 = 2048.0;

    pub fn new(bytes_per_cycle: f64) -> Port {
        Port {
            cycles_per_byte: bytes_per_cycle.recip(),
            free: f64::MIN,
            recent_work: 0.0,
            load: 0.0,
        }
    }

    /// Gives when the bytes that come `at` that time get their turn.
    #[inline]
    pub fn pass(&mut self, bytes: u32, at: u64) -> u64 {
        let (turn, work) = (self.free as i64, f64::from(bytes) * self.cycles_per_byte);
        self.free += work;
        self.recent_work += work;
        turn.max(at as i64) as u64
    }

    /// No more than `credit` cycles of idleness can be made up for later.
    pub fn advance(&mut self, now: u64, elapsed: u64, credit: u64) {
        self.free = self.free.max(now as f64 - credit as f64);
        let work = std::mem::take(&mut self.recent_work);
        self.load = (self.load * Port::MEMORY + work) / (Port::MEMORY + elapsed as f64);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_stays_until_as_many_others_as_there_are_ways_have_come() {
        let (mut cache, mut recent) = (Cache::<()>::new(16, 16), Vec::new());
        for line in (0..10_000).map(|seed| hash(seed) % 24) {
            let age = recent.iter().rev().position(|&it| it == line);
            assert_eq!(
                cache.touch(line).0 == Found::Hit,
                age.is_some_and(|age| age < 16)
            );
            recent.retain(|&it| it != line);
            recent.push(line);
        }
    }
}
