//! Where the components of an element lie in VGPRs.

use super::{Texel, TexelFormat};
use crate::simd::lanes_of;
use crate::wave::{Rows, Wave};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    Dword,
    /// D16 with a register for each component.
    Unpacked,
    /// D16 with two to a register, perhaps starting in a `high` half. A load `clears` the half
    /// that it has nothing for, or else keeps it.
    Packed {
        high: bool,
        clears: bool,
    },
}

/// The components whose bits are in `mask`, one after the other in `rows`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Components {
    pub rows: Rows,
    pub mask: u8,
    pub width: Width,
}

impl Components {
    /// Each component's number, register and first bit.
    fn places(self) -> impl Iterator<Item = (usize, usize, usize)> {
        let (step, start) = match self.width {
            Width::Packed { high, .. } => (16, 16 * usize::from(high)),
            Width::Dword | Width::Unpacked => (32, 0),
        };
        let bits = (start..).step_by(step);
        (lanes_of(self.mask.into()).zip(bits))
            .map(|(component, bit)| (component, bit / 32, bit % 32))
    }

    /// The components that are left out are 0.
    pub fn read(self, wave: &Wave, lane: usize, format: TexelFormat) -> Texel {
        let mut texel = [0; 4];
        for (component, register, shift) in self.places() {
            let value = wave.row(self.rows.at(register))[lane] >> shift;
            texel[component] = match self.width {
                Width::Dword => value,
                _ => format.number.widen(value as u16),
            };
        }
        texel
    }

    pub fn write(self, wave: &mut Wave, lane: usize, texel: Texel, format: TexelFormat) {
        if self.width == Width::Dword {
            return self.write_dwords(wave, lane, texel);
        }
        if !matches!(self.width, Width::Packed { clears: false, .. }) {
            self.write_dwords(wave, lane, [0; 4]);
        }
        for (component, register, shift) in self.places() {
            let half = (format.number).narrow(texel[component], format.is_single_precision());
            let value = &mut wave.row_mut(self.rows.at(register))[lane];
            *value = *value & !(0xffff << shift) | u32::from(half) << shift;
        }
    }

    /// Fills every register. With an empty mask there is still one, which gets 0.
    pub fn write_dwords(self, wave: &mut Wave, lane: usize, texel: Texel) {
        let mut values = lanes_of(self.mask.into()).map(|component| texel[component]);
        for register in 0..self.rows.len() {
            wave.row_mut(self.rows.at(register))[lane] = values.next().unwrap_or(0);
        }
    }
}
