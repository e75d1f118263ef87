//! Boxes of bytes with gaps between their rows and slices, in the device's memory or the host's.

use std::ops::Range;

use gcnemu::inspect::HostBytes;

use super::pointer::HostPointer;
use crate::definedness;

/// A fill repeats its pattern in pieces of about this size.
const FILL_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The bytes of a row, the rows of a slice, and the slices.
    pub extent: [usize; 3],
    /// From one row to the next, and from one slice to the next.
    pub pitches: [usize; 2],
}

#[derive(Clone)]
pub struct Region {
    /// From its first byte to its last.
    pub bytes: HostBytes,
    pub shape: Shape,
}

impl Shape {
    pub fn line(bytes: usize) -> Shape {
        Shape {
            extent: [bytes, 1, 1],
            pitches: [bytes; 2],
        }
    }

    /// A pitch of zero leaves no gap. `None` if it is empty, or its rows or slices would overlap.
    pub fn new(extent: [usize; 3], [row, slice]: [usize; 2]) -> Option<Shape> {
        let at_least = |pitch, least| match pitch {
            0 => Some(least),
            _ => (pitch >= least).then_some(pitch),
        };
        let row = at_least(row, extent[0])?;
        let pitches = [row, at_least(slice, row.checked_mul(extent[1])?)?];
        (!extent.contains(&0)).then_some(Shape { extent, pitches })
    }

    fn offset(self, [x, y, z]: [usize; 3]) -> Option<usize> {
        let (rows, slices) = (
            y.checked_mul(self.pitches[0])?,
            z.checked_mul(self.pitches[1])?,
        );
        x.checked_add(rows)?.checked_add(slices)
    }

    /// The bytes from its first to its last.
    pub fn span(self) -> Option<usize> {
        let [width, rows, slices] = self.extent;
        self.offset([width, rows - 1, slices - 1])
    }

    /// The offset after its last byte, if it starts at `origin`.
    pub fn end(self, origin: [usize; 3]) -> Option<usize> {
        self.offset(origin)?.checked_add(self.span()?)
    }

    pub fn is_tight(self) -> bool {
        self.span() == self.extent.into_iter().try_fold(1, usize::checked_mul)
    }

    fn rows(self) -> impl Iterator<Item = Range<usize>> {
        let ([width, rows, slices], [row, slice]) = (self.extent, self.pitches);
        let starts = (0..slices).flat_map(move |z| (0..rows).map(move |y| z * slice + y * row));
        starts.map(move |start| start..start + width)
    }
}

impl Region {
    /// `None` unless all of it is inside `bytes`.
    pub fn within(bytes: &HostBytes, origin: [usize; 3], shape: Shape) -> Option<Region> {
        let bytes = bytes.part(shape.offset(origin)?, shape.span()?)?;
        Some(Region { bytes, shape })
    }

    pub fn on_host(pointer: HostPointer, origin: [usize; 3], shape: Shape) -> Option<Region> {
        Region::within(&pointer.bytes(shape.end(origin)?)?, origin, shape)
    }

    /// The source has the same extent.
    pub fn copy_from(&self, source: &Region) {
        if self.shape.is_tight() && source.shape.is_tight() {
            self.bytes.copy_from(0, &source.bytes, 0, self.bytes.size());
            return definedness::copied(self.bytes.addresses(), source.bytes.addresses());
        }
        self.addresses()
            .zip(source.addresses())
            .for_each(|(to, from)| definedness::copied(to, from));
        for (to, from) in self.shape.rows().zip(source.shape.rows()) {
            self.bytes
                .copy_from(to.start, &source.bytes, from.start, to.len());
        }
    }

    /// Each row is a whole number of patterns.
    pub fn fill(&self, pattern: &[u8]) {
        self.count_as_written();
        let piece = pattern.repeat(self.shape.extent[0].min(FILL_BYTES).div_ceil(pattern.len()));
        for row in self.shape.rows() {
            for start in row.clone().step_by(piece.len().max(1)) {
                self.bytes
                    .write(start, &piece[..piece.len().min(row.end - start)]);
            }
        }
    }

    pub fn count_as_written(&self) {
        self.addresses().for_each(definedness::filled);
    }

    fn addresses(&self) -> impl Iterator<Item = Range<usize>> {
        let first = self.bytes.addresses().start;
        self.shape
            .rows()
            .map(move |row| first + row.start..first + row.end)
    }

    pub fn overlaps(&self, other: &Region) -> bool {
        let mut others = other.addresses().peekable();
        self.addresses().any(|row| {
            while others.next_if(|other| other.end <= row.start).is_some() {}
            others.peek().is_some_and(|other| other.start < row.end)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SIZE: usize = 400;

    /// The offset of each byte, by the specification's formula.
    fn offsets(origin: [usize; 3], extent: [usize; 3], [row, slice]: [usize; 2]) -> Vec<usize> {
        let axis = |axis: usize| origin[axis]..origin[axis] + extent[axis];
        let rows = axis(2).flat_map(|z| axis(1).map(move |y| z * slice + y * row));
        rows.flat_map(|start| axis(0).map(move |x| start + x))
            .collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::with_cases(2000)
        })]

        #[test]
        fn agree_with_a_model_of_single_bytes(
            extent in [1..6usize, 1..4usize, 1..4usize],
            origins in prop::array::uniform2([0..9usize, 0..4usize, 0..4usize]),
            gaps in prop::array::uniform2([0..7usize, 0..3usize]),
        ) {
            let (bytes, mut model) = (HostBytes::zeroed(SIZE).unwrap(), Vec::from_iter((0..SIZE).map(|at| at as u8)));
            bytes.write(0, &model);
            let sides = [0, 1].map(|side| {
                let row = extent[0] + gaps[side][0];
                let pitches = [row, row * (extent[1] + gaps[side][1])];
                let region = Region::within(&bytes, origins[side], Shape::new(extent, pitches).unwrap());
                let offsets = offsets(origins[side], extent, pitches);
                assert_eq!(region.is_some(), offsets.iter().all(|&at| at < SIZE));
                Some((region?, offsets))
            });
            if let [Some((to, written)), Some((from, read))] = sides {
                prop_assert_eq!(to.overlaps(&from), written.iter().any(|at| read.contains(at)));
                if to.overlaps(&from) {
                    to.fill(&[7]);
                    written.iter().for_each(|&at| model[at] = 7);
                } else {
                    to.copy_from(&from);
                    written.iter().zip(read).for_each(|(&to, from)| model[to] = model[from]);
                }
                prop_assert_eq!(bytes.to_vec(), model);
            }
        }
    }
}
