//! The latest accesses to each dword of LDS or global memory.

use std::collections::HashMap;
use std::ops::Range;

pub const PAGE_BYTES: u64 = 4096;
/// In dwords.
const ROW: usize = 64;
const CHUNK_PAGES: usize = 4096;

/// The index of a record, whether that access is atomic, and a bit for each byte that it touched.
/// Records are in the order of time, and so are slots. Zero is no access.
pub type Slot = u32;

pub const INDEX_SHIFT: u32 = 5;
pub const ATOMIC: Slot = 16;
pub const BYTES: Slot = 15;

/// The slots that need a closer look: later than what is surely in order, and before the wave's turn.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub slot: Slot,
    pub doubtful_from: Slot,
    pub own_from: Slot,
    /// Earlier slots are another workgroup's.
    pub workgroup_from: Slot,
}

impl Stamp {
    #[inline(always)]
    pub fn doubts(&self, slot: Slot) -> bool {
        slot.wrapping_sub(self.doubtful_from) < self.own_from.wrapping_sub(self.doubtful_from)
    }

    #[inline(always)]
    fn doubts_any(&self, slots: &[Slot]) -> bool {
        slots
            .iter()
            .fold(false, |any, &slot| any | self.doubts(slot))
    }

    /// Of the two readers that a cell has, the one that is likelier to race with a later write.
    #[inline(always)]
    fn survivor(&self, newest: Slot, older: Slot) -> Slot {
        let is_foreign = |slot: Slot| slot.wrapping_sub(1) < self.workgroup_from.saturating_sub(1);
        let keeps_older = (newest >= self.own_from) | is_foreign(older) & !is_foreign(newest);
        if keeps_older { older } else { newest }
    }

    /// One wave's accesses to different bytes of a dword share a slot.
    #[inline(always)]
    fn merged(&self, slot: Slot, previous: Slot) -> Slot {
        let is_alike = previous >= self.own_from && (previous ^ slot) & ATOMIC == 0;
        if is_alike {
            slot | previous & BYTES
        } else {
            slot
        }
    }
}

/// Each cell that some bytes lie in, with a bit for each of those.
#[inline(always)]
pub fn masks(bytes: Range<usize>) -> impl Iterator<Item = (usize, Slot)> {
    (bytes.start / 4..bytes.end.div_ceil(4)).map(move |cell| {
        let (start, end) = (bytes.start.max(4 * cell), bytes.end.min(4 * cell + 4));
        (cell, BYTES >> (4 - (end - start)) << (start % 4))
    })
}

/// Atomics go with the readers, so that an ordinary write is not forgotten under them.
/// A list is empty until it is first needed.
#[derive(Default)]
pub struct Cells {
    pub len: usize,
    /// While every access has been to whole rows of a wave, a row has just one cell.
    is_coarse: bool,
    writes: Vec<Slot>,
    /// The newest, and an older one.
    readers: Vec<[Slot; 2]>,
    has_atomics: bool,
}

impl Cells {
    fn page() -> Cells {
        Cells {
            len: PAGE_BYTES as usize / 4 / ROW,
            is_coarse: true,
            ..Cells::default()
        }
    }

    #[inline]
    pub fn get(&self, cell: usize) -> [Slot; 3] {
        let cell = if self.is_coarse { cell / ROW } else { cell };
        let [newest, older] = self.readers.get(cell).copied().unwrap_or_default();
        [self.writes.get(cell).copied().unwrap_or(0), newest, older]
    }

    #[inline(never)]
    fn refine(&mut self) {
        fn spread<T: Copy>(slots: &[T]) -> Vec<T> {
            Vec::from_iter(slots.iter().map(|&slot| [slot; ROW])).into_flattened()
        }
        (self.writes, self.readers) = (spread(&self.writes), spread(&self.readers));
        (self.len, self.is_coarse) = (self.len * ROW, false);
    }

    #[inline]
    fn prepare(&mut self, is_write: bool) {
        if is_write && self.writes.is_empty() {
            self.writes = vec![0; self.len];
        } else if !is_write && self.readers.is_empty() {
            self.readers = vec![[0; 2]; self.len];
        }
    }

    /// For an ordinary access to whole dwords. Does nothing if there is any doubt.
    #[inline(always)]
    pub fn put_quickly(&mut self, mut cells: Range<usize>, stamp: &Stamp, is_write: bool) -> bool {
        if self.is_coarse {
            match (cells.start | cells.end).is_multiple_of(ROW) {
                true => cells = cells.start / ROW..cells.end / ROW,
                false => self.refine(),
            }
        }
        let readers = self.readers.get(cells.clone()).unwrap_or_default();
        if stamp.doubts_any(self.writes.get(cells.clone()).unwrap_or_default())
            || is_write && stamp.doubts_any(readers.as_flattened())
            || !is_write
                && self.has_atomics
                && readers.as_flattened().iter().any(|it| it & ATOMIC != 0)
        {
            return false;
        }
        self.prepare(is_write);
        if is_write {
            self.writes[cells].fill(stamp.slot | BYTES);
            return true;
        }
        for readers in &mut self.readers[cells] {
            *readers = [stamp.slot | BYTES, stamp.survivor(readers[0], readers[1])];
        }
        true
    }

    /// The same for a load of one dword, which is what each lane of a gather is.
    #[inline(always)]
    pub fn put_one_quickly(&mut self, cell: usize, stamp: &Stamp) -> bool {
        let is_clear = self
            .writes
            .get(cell)
            .is_none_or(|&slot| !stamp.doubts(slot));
        match self.readers.get_mut(cell) {
            Some(readers) if is_clear && !self.is_coarse && !self.has_atomics => {
                *readers = [stamp.slot | BYTES, stamp.survivor(readers[0], readers[1])];
                true
            }
            _ => false,
        }
    }

    /// For a load or an atomic that is known to race with nothing.
    pub fn put_unjudged(&mut self, bytes: Range<usize>, stamp: &Stamp) {
        let is_whole = stamp.slot & ATOMIC == 0 && (bytes.start | bytes.end).is_multiple_of(4);
        if !(is_whole && self.put_quickly(bytes.start / 4..bytes.end / 4, stamp, false)) {
            masks(bytes).for_each(|(cell, mask)| self.put(cell, stamp.slot | mask, stamp, false));
        }
    }

    #[inline]
    pub fn put(&mut self, cell: usize, slot: Slot, stamp: &Stamp, is_write: bool) {
        if self.is_coarse {
            self.refine();
        }
        self.prepare(is_write);
        if is_write {
            self.writes[cell] = stamp.merged(slot, self.writes[cell]);
            return;
        }
        self.has_atomics |= slot & ATOMIC != 0;
        let [newest, older] = self.readers[cell];
        // The latest atomic carries the history of its location, and an ordinary reader may race with one.
        let older = match [slot, newest, older].map(|slot| slot & ATOMIC != 0) {
            [false, true, _] | [true, false, _] if newest != 0 => newest,
            [false, false, true] => older,
            _ => stamp.survivor(newest, older),
        };
        self.readers[cell] = [stamp.merged(slot, newest), older];
    }

    pub fn slots(&mut self) -> impl Iterator<Item = &mut [Slot]> {
        [&mut self.writes[..], self.readers.as_flattened_mut()].into_iter()
    }
}

/// The cells of the pages of global memory that a launch has touched.
#[derive(Default)]
pub struct Pages {
    pub all: Vec<Cells>,
    /// For each page of a chunk of addresses, one more than its index in `all`.
    chunks: Vec<Box<[u32]>>,
    by_number: HashMap<u64, usize>,
    recent: [Option<(u64, usize)>; 32],
}

impl Pages {
    #[inline(always)]
    pub fn at(&mut self, address: u64) -> &mut Cells {
        let page = address / PAGE_BYTES;
        let number = page / CHUNK_PAGES as u64;
        let chunk = match self.recent[number as usize % 32] {
            Some((known, chunk)) if known == number => chunk,
            _ => self.find_chunk(number),
        };
        let index = &mut self.chunks[chunk][page as usize % CHUNK_PAGES];
        if *index == 0 {
            self.all.push(Cells::page());
            *index = self.all.len() as u32;
        }
        &mut self.all[*index as usize - 1]
    }

    #[inline(never)]
    fn find_chunk(&mut self, number: u64) -> usize {
        let chunk = *self.by_number.entry(number).or_insert_with(|| {
            self.chunks.push(vec![0; CHUNK_PAGES].into());
            self.chunks.len() - 1
        });
        self.recent[number as usize % 32] = Some((number, chunk));
        chunk
    }
}
