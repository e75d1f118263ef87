//! The undefined parts of device allocations, by the host's addresses, since allocations may overlap.

use std::collections::BTreeMap;
use std::ops::Range;

/// Small writes give a page of this size a shadow of its own, so that extents stay few.
const PAGE: u64 = 4096;

#[derive(Default)]
pub struct Unwritten {
    /// By their ends. Whatever lies in none is defined.
    extents: BTreeMap<u64, Extent>,
    /// The starts, by their ends, of the allocations that only kernels and copies can write.
    tracked: BTreeMap<u64, u64>,
}

struct Extent {
    start: u64,
    /// `None` if all of it is undefined.
    bits: Option<Bits>,
}

struct Bits {
    bytes: Box<[u8]>,
    undefined_bytes: usize,
}

fn count(bytes: &[u8]) -> usize {
    bytes.iter().map(|&byte| usize::from(byte != 0)).sum()
}

impl Unwritten {
    /// A new allocation, of which nothing is defined.
    pub fn track(&mut self, range: Range<u64>) {
        self.forget(range.clone());
        if !range.is_empty() {
            self.tracked.insert(range.end, range.start);
            self.extents.insert(
                range.end,
                Extent {
                    start: range.start,
                    bits: None,
                },
            );
        }
    }

    /// For an allocation that has been freed, or that the host may now write unseen.
    pub fn forget(&mut self, range: Range<u64>) {
        while let Some((&end, &start)) = self
            .tracked
            .range(range.start + 1..)
            .next()
            .filter(|&(_, &start)| start < range.end)
        {
            self.tracked.remove(&end);
            self.define(start..end);
        }
    }

    pub fn forget_all(&mut self) {
        *self = Unwritten::default();
    }

    /// The end of the first extent that overlaps.
    fn first_in(&self, range: &Range<u64>) -> Option<u64> {
        let (&end, extent) = self.extents.range(range.start + 1..).next()?;
        (extent.start < range.end && !range.is_empty()).then_some(end)
    }

    #[inline]
    pub(crate) fn may_have_any(&self, range: Range<u64>) -> bool {
        !self.extents.is_empty() && self.first_in(&range).is_some()
    }

    pub(crate) fn read(&self, address: u64, into: &mut [u8]) {
        into.fill(0);
        let limit = address + into.len() as u64;
        for (&end, extent) in self
            .extents
            .range(address + 1..)
            .take_while(|(_, extent)| extent.start < limit)
        {
            let (from, to) = (extent.start.max(address), end.min(limit));
            let part = &mut into[(from - address) as usize..(to - address) as usize];
            match &extent.bits {
                Some(bits) => part
                    .copy_from_slice(&bits.bytes[(from - extent.start) as usize..][..part.len()]),
                None => part.fill(u8::MAX),
            }
        }
    }

    pub fn define(&mut self, mut range: Range<u64>) {
        while let Some((&end, extent)) = self.extents.range_mut(range.start + 1..).next()
            && extent.start < range.end
            && !range.is_empty()
        {
            let (start, to) = (extent.start, end.min(range.end));
            let from = start.max(range.start);
            match &mut extent.bits {
                Some(bits) => {
                    let part = &mut bits.bytes[(from - start) as usize..(to - start) as usize];
                    bits.undefined_bytes -= count(part);
                    part.fill(0);
                    if bits.undefined_bytes == 0 {
                        self.extents.remove(&end);
                    }
                }
                None if from == start && to < end => extent.start = to,
                None if to - from < PAGE && from != start => {
                    self.detail(from);
                    continue;
                }
                None => self.cut(end, from..to),
            }
            range.start = to;
        }
    }

    /// Takes a hole out of an extent that has no bits.
    fn cut(&mut self, end: u64, hole: Range<u64>) {
        let start = self.extents.remove(&end).map_or(end, |extent| extent.start);
        for part in [start..hole.start, hole.end..end]
            .into_iter()
            .filter(|part| !part.is_empty())
        {
            self.extents.insert(
                part.end,
                Extent {
                    start: part.start,
                    bits: None,
                },
            );
        }
    }

    /// Gives bits to the page around `address`, as far as it is in a tracked allocation.
    fn detail(&mut self, address: u64) -> Option<Range<u64>> {
        let (&end, &start) = self
            .tracked
            .range(address + 1..)
            .next()
            .filter(|&(_, &start)| start <= address)?;
        let first = address - address % PAGE;
        let page = first.max(start)..(first + PAGE).min(end);
        if self
            .extents
            .get(&page.end)
            .is_none_or(|extent| extent.bits.is_none())
        {
            let mut bytes: Box<[u8]> = vec![0; (page.end - page.start) as usize].into();
            self.read(page.start, &mut bytes);
            while let Some(end) = self.first_in(&page) {
                let start = self.extents[&end].start;
                self.cut(end, start.max(page.start)..end.min(page.end));
            }
            let bits = Some(Bits {
                undefined_bytes: count(&bytes),
                bytes,
            });
            self.extents.insert(
                page.end,
                Extent {
                    start: page.start,
                    bits,
                },
            );
        }
        Some(page)
    }

    pub(crate) fn write(&mut self, mut address: u64, mut bytes: &[u8]) {
        if count(bytes) == 0 {
            return self.define(address..address + bytes.len() as u64);
        }
        while !bytes.is_empty()
            && let Some(page) = self.detail(address)
            && let Some(Extent {
                bits: Some(bits), ..
            }) = self.extents.get_mut(&page.end)
        {
            let (now, later) = bytes.split_at(bytes.len().min((page.end - address) as usize));
            let part = &mut bits.bytes[(address - page.start) as usize..][..now.len()];
            bits.undefined_bytes = bits.undefined_bytes - count(part) + count(now);
            part.copy_from_slice(now);
            (address, bytes) = (page.end, later);
        }
    }

    /// The two must not overlap.
    pub fn copy(&mut self, to: u64, from: Range<u64>) {
        self.define(to..to + (from.end - from.start));
        let (mut rest, mut bytes) = (from.clone(), [0; PAGE as usize]);
        while let Some(end) = self.first_in(&rest) {
            let start = self.extents[&end].start.max(rest.start);
            let part = &mut bytes[..(end.min(rest.end) - start).min(PAGE) as usize];
            self.read(start, part);
            self.write(to + (start - from.start), part);
            rest.start = start + part.len() as u64;
        }
    }
}

#[cfg(test)]
mod tests {
    use gcnemu_isa_decode::generate::Random;

    use super::*;

    #[test]
    fn agrees_with_a_model_of_single_bytes() {
        const SIZE: usize = 5 * PAGE as usize;
        let tracked = [100..9000, 9000..SIZE - 50];
        let wide = |range: &Range<usize>| range.start as u64..range.end as u64;
        for seed in 0..200 {
            let (mut random, mut unwritten, mut model) =
                (Random::new(seed), Unwritten::default(), vec![0; SIZE]);
            for range in &tracked {
                unwritten.track(wide(range));
                model[range.clone()].fill(u8::MAX);
            }
            for _ in 0..20 {
                let (side, longest) = (random.below(2), random.pick(&[16, 300, 6000]));
                let length = 1 + random.below(longest);
                let [to, from] = [side, 1 - side].map(|side| {
                    let start = tracked[side].start
                        + random.below(tracked[side].len() - length) * random.below(4).min(1);
                    start..start + length
                });
                match random.below(3) {
                    0 => {
                        unwritten.define(wide(&to));
                        model[to].fill(0);
                    }
                    1 => {
                        model[to.clone()].fill_with(|| random.pick(&[0, 0, 15, 255]));
                        unwritten.write(to.start as u64, &model[to]);
                    }
                    _ => {
                        unwritten.copy(to.start as u64, wide(&from));
                        model.copy_within(from, to.start);
                    }
                }
                let mut found = vec![1; SIZE];
                unwritten.read(0, &mut found);
                assert!(found == model, "seed {seed}");
            }
            unwritten.forget(0..SIZE as u64);
            assert!(unwritten.extents.is_empty());
        }
    }
}
