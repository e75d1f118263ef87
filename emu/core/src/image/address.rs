//! The address VGPRs of an image instruction.
//!
//! In order, as far as the instruction has them: offsets, bias, depth reference, derivatives, and
//! then the body, which is the coordinates, the layer, and the level or its clamp. With A16 the
//! parts of the body are halves, two to a register, and so are each direction's derivatives.

use gcnemu_isa_decode::{Image, ImageAction, MipLevel, Sampling};

use crate::float::{F16, Float};
use crate::wave::{Rows, Wave};

/// What an instruction's address holds, for an image of so many dimensions.
#[derive(Clone, Copy)]
pub(crate) struct AddressLayout {
    dimensions: usize,
    has_layer: bool,
    has_level: bool,
    has_halves: bool,
    sampling: Option<Sampling>,
}

/// The address of a load, a store or an atomic.
pub(super) struct TexelAddress {
    /// The third is the depth or the layer.
    pub position: [u32; 3],
    pub level: u32,
}

#[derive(Clone, Copy)]
pub(super) struct SampleAddress {
    pub coordinates: [f32; 3],
    pub layer: f32,
    pub offsets: [i32; 3],
    pub reference: Option<f32>,
    /// `None` if it would come from derivatives.
    pub lod: Option<f32>,
}

impl AddressLayout {
    pub fn new(action: ImageAction, fields: &Image, dimensions: usize) -> AddressLayout {
        let (dimensions, has_level, sampling) = match action {
            ImageAction::Load { mip, .. } | ImageAction::Store { mip, .. } => {
                (dimensions, mip, None)
            }
            ImageAction::Atomic(..) => (dimensions, false, None),
            ImageAction::Resinfo => (0, true, None),
            ImageAction::Sample(sampling) | ImageAction::Gather(sampling) => {
                let has_level = sampling.clamp || sampling.level == MipLevel::Explicit;
                (dimensions, has_level, Some(sampling))
            }
        };
        AddressLayout {
            dimensions,
            has_layer: fields.da && matches!(dimensions, 1 | 2),
            has_level,
            has_halves: fields.a16,
            sampling,
        }
    }

    pub fn registers(self) -> u8 {
        let parts = self.dimensions + usize::from(self.has_layer) + usize::from(self.has_level);
        (self.body_start() + self.registers_for(parts)) as u8
    }

    fn registers_for(self, parts: usize) -> usize {
        parts.div_ceil(if self.has_halves { 2 } else { 1 })
    }

    fn reference_at(sampling: Sampling) -> usize {
        usize::from(sampling.offset) + usize::from(sampling.level == MipLevel::Bias)
    }

    fn body_start(self) -> usize {
        self.sampling.map_or(0, |sampling| {
            let derivatives = match sampling.level {
                MipLevel::Derivatives => 2 * self.registers_for(self.dimensions),
                _ => 0,
            };
            AddressLayout::reference_at(sampling) + usize::from(sampling.compare) + derivatives
        })
    }

    /// The bits of the coordinates, the layer and the level. What is not there is 0.
    fn body(self, rows: Rows, wave: &Wave, lane: usize) -> ([u32; 3], u32, u32) {
        let (start, mut next) = (self.body_start(), 0);
        let mut take = |is_there: bool| {
            let part = next;
            next += usize::from(is_there);
            match (is_there, self.has_halves) {
                (false, _) => 0,
                (_, true) => wave.row(rows.at(start + part / 2))[lane] >> (part % 2 * 16) & 0xffff,
                (_, false) => wave.row(rows.at(start + part))[lane],
            }
        };
        let coordinates = [0, 1, 2].map(|axis| take(axis < self.dimensions));
        (coordinates, take(self.has_layer), take(self.has_level))
    }

    /// An image that is no array ignores the layer.
    pub(super) fn texel(
        self,
        rows: Rows,
        wave: &Wave,
        lane: usize,
        is_array: bool,
    ) -> TexelAddress {
        let ([x, y, z], layer, level) = self.body(rows, wave, lane);
        TexelAddress {
            position: [x, y, if is_array { layer } else { z }],
            level,
        }
    }

    pub(super) fn sample(
        self,
        rows: Rows,
        wave: &Wave,
        lane: usize,
        sampling: Sampling,
    ) -> SampleAddress {
        let register = |index: usize| wave.row(rows.at(index))[lane];
        let float = |bits: u32| match self.has_halves {
            true => F16::from_raw(bits.into()).single(),
            false => f32::from_bits(bits),
        };
        let (coordinates, layer, level) = self.body(rows, wave, lane);
        let offsets = if sampling.offset { register(0) } else { 0 };
        let reference = || f32::from_bits(register(AddressLayout::reference_at(sampling)));
        SampleAddress {
            coordinates: coordinates.map(float),
            layer: float(layer),
            // Six signed bits at the bottom of each byte.
            offsets: [26, 18, 10].map(|shift| (offsets << shift) as i32 >> 26),
            reference: sampling.compare.then(reference),
            lod: match sampling.level {
                MipLevel::Zero => Some(0.0),
                MipLevel::Explicit => Some(float(level)),
                MipLevel::Implicit | MipLevel::Bias | MipLevel::Derivatives => None,
            },
        }
    }
}
