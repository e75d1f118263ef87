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

/// Set-associative. A set replaces its lines in turn, but spares once each that has had a hit, which
/// comes close to evicting the least recently used.
pub struct Cache<T = ()> {
    tags: Vec<u32>,
    notes: Vec<T>,
    sets: Vec<Set>,
    set_bits: u32,
    ways: usize,
}

#[derive(Clone, Copy, Default)]
struct Set {
    /// Counting from `hand`, the ways that have had a hit.
    spared: u64,
    hand: u8,
}

impl<T: Copy + Default> Cache<T> {
    /// It has as many more ways as make its sets a power of two, up to 64.
    pub fn new(lines: u32, ways: u32) -> Cache<T> {
        let set_bits = (lines / ways)
            .max(1)
            .ilog2()
            .max(lines.div_ceil(64).next_power_of_two().ilog2());
        Cache {
            tags: Vec::new(),
            notes: Vec::new(),
            sets: Vec::new(),
            set_bits,
            ways: (lines >> set_bits).max(1) as usize,
        }
    }

    pub fn clear(&mut self) {
        self.tags.fill(EMPTY);
    }

    /// For sets that the low bits choose.
    #[inline]
    pub fn touch(&mut self, line: u32) -> (Found, &mut T) {
        self.touch_in(line, line)
    }

    /// Neighbouring lines fill the sets evenly, and no stride keeps to a few of them.
    #[inline]
    pub fn touch_hashed(&mut self, line: u32) -> (Found, &mut T) {
        self.touch_in(line.wrapping_add(hash(line >> self.set_bits)), line)
    }

    /// A small launch uses few of a card's caches.
    #[cold]
    fn allocate(&mut self) {
        self.sets = vec![Set::default(); 1 << self.set_bits];
        self.tags = vec![EMPTY; self.sets.len() * self.ways];
        self.notes = vec![T::default(); self.tags.len()];
    }

    #[inline]
    fn touch_in(&mut self, index: u32, line: u32) -> (Found, &mut T) {
        if self.sets.is_empty() {
            self.allocate();
        }
        let (index, ways) = (index as usize & (self.sets.len() - 1), self.ways);
        let (set, first) = (&mut self.sets[index], index * ways);
        let (tags, hand) = (&mut self.tags[first..first + ways], usize::from(set.hand));
        let wrapped = |way: usize| if way >= ways { way - ways } else { way };
        // Unlike a search, this is done many tags at a time.
        let numbered = tags.iter().zip(1u32..);
        let hit = numbered.fold(0, |way, (&tag, at)| way | if tag == line { at } else { 0 });
        if let Some(way) = (hit as usize).checked_sub(1) {
            set.spared |= 1 << wrapped(way + ways - hand);
            return (Found::Hit, &mut self.notes[first + way]);
        }
        let passed = set.spared.trailing_ones();
        let way = wrapped(hand + passed as usize);
        (set.spared, set.hand) = (set.spared.unbounded_shr(passed + 1), wrapped(way + 1) as u8);
        let was_empty = std::mem::replace(&mut tags[way], line) == EMPTY;
        self.notes[first + way] = T::default();
        (
            if was_empty {
                Found::Unfilled
            } else {
                Found::Miss
            },
            &mut self.notes[first + way],
        )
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
    use std::collections::VecDeque;

    use super::*;

    #[test]
    fn a_set_evicts_as_a_queue_with_second_chances_does() {
        for ways in [1, 3, 16, 64] {
            let (mut cache, mut queue) = (Cache::<()>::new(ways, ways), VecDeque::new());
            queue.resize(ways as usize, (EMPTY, false));
            for line in (0..10_000).map(|seed| hash(seed) % (ways + 3)) {
                let known = queue.iter_mut().find(|it| it.0 == line);
                assert_eq!(cache.touch(line).0 == Found::Hit, known.is_some());
                if let Some(known) = known {
                    known.1 = true;
                    continue;
                }
                while let Some((spared, true)) = queue.pop_front() {
                    queue.push_back((spared, false));
                }
                queue.push_back((line, false));
            }
        }
    }
}
