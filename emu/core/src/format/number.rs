//! What the bits of one channel mean.

use std::sync::LazyLock;

use gcnemu_isa_decode::Generation;

use crate::float::{Exact, F16, Float, Format, Rounding};

/// The discriminants are the hardware's codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberFormat {
    Unorm = 0,
    Snorm = 1,
    Uscaled = 2,
    Sscaled = 3,
    Uint = 4,
    Sint = 5,
    /// Signed and normalised so that no code means zero. Only gfx6 and gfx7 have it.
    SnormOgl = 6,
    Float = 7,
    Srgb = 9,
}

static SRGB_TO_LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|code| match code as f64 / 255.0 {
        dark @ ..=0.04045 => dark / 12.92,
        bright => ((bright + 0.055) / 1.055).powf(2.4),
    } as f32)
});

pub(super) fn ones(width: u8) -> u32 {
    u32::MAX >> (32 - width)
}

impl NumberFormat {
    pub(super) fn with_code(code: u32, generation: Generation) -> Option<NumberFormat> {
        use NumberFormat::*;
        [
            Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, SnormOgl, Float, Srgb,
        ]
        .into_iter()
        .find(|&number| number as u32 == code)
        .filter(|&number| number != SnormOgl || generation < Generation::Gfx8)
    }

    pub(super) fn fits(self, width: u8) -> bool {
        match self {
            NumberFormat::Float => matches!(width, 10 | 11 | 16 | 32),
            NumberFormat::Srgb => width == 8,
            NumberFormat::Snorm => width > 1,
            _ => true,
        }
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self, NumberFormat::Uint | NumberFormat::Sint)
    }

    /// The register's value for a channel of `width` bits.
    pub(super) fn read(self, bits: u32, width: u8) -> u32 {
        let signed = (bits << (32 - width)) as i32 >> (32 - width);
        let largest = ones(width);
        let value = match self {
            NumberFormat::Uint => return bits,
            NumberFormat::Sint => return signed as u32,
            NumberFormat::Float if width == 32 => return bits,
            // The 10- and 11-bit floats are halves without the sign and the last bits.
            NumberFormat::Float => {
                F16::from_raw((bits << 15u8.saturating_sub(width)).into()).single()
            }
            NumberFormat::Unorm => bits as f32 / largest as f32,
            NumberFormat::Snorm => (signed as f32 / (largest / 2) as f32).max(-1.0),
            NumberFormat::SnormOgl => (2 * signed + 1) as f32 / largest as f32,
            NumberFormat::Uscaled => bits as f32,
            NumberFormat::Sscaled => signed as f32,
            NumberFormat::Srgb => SRGB_TO_LINEAR[bits as usize],
        };
        value.to_bits()
    }

    /// The channel for a register's value, in the low `width` bits, for a writable format.
    pub(super) fn write(self, value: u32, width: u8) -> u32 {
        let (float, largest) = (f32::from_bits(value), ones(width));
        // The product is exact, and a NaN becomes 0.
        let scaled = |least: f32, scale: u32| {
            (f64::from(float.clamp(least, 1.0)) * f64::from(scale)).round_ties_even() as i32 as u32
        };
        let largest_signed = (largest / 2) as i32;
        match self {
            NumberFormat::Uint => value.min(largest),
            NumberFormat::Sint => (value as i32).clamp(!largest_signed, largest_signed) as u32,
            NumberFormat::Unorm => scaled(0.0, largest),
            NumberFormat::Snorm => scaled(-1.0, largest / 2),
            _ if width == 32 => value,
            _ if width == 16 => truncate(float, F16::FORMAT),
            _ if float.is_negative() && !float.is_nan() => 0,
            _ => {
                let format = Format {
                    exponent_bits: 5,
                    fraction_bits: u32::from(width) - 5,
                };
                truncate(float, format)
            }
        }
    }

    /// A register's value in 16 bits. Floats round to nearest, unless they are to be `truncated`.
    pub(super) fn narrow(self, value: u32, truncated: bool) -> u16 {
        let float = f32::from_bits(value);
        if self.is_integer() {
            self.write(value, 16) as u16
        } else if truncated || float.is_nan() {
            truncate(float, F16::FORMAT) as u16
        } else {
            F16::from_single(float).raw() as u16
        }
    }

    pub(super) fn widen(self, value: u16) -> u32 {
        let number = if self.is_integer() {
            self
        } else {
            NumberFormat::Float
        };
        number.read(value.into(), 16)
    }
}

/// Rounds toward zero, so that no finite value becomes infinite.
fn truncate(value: f32, format: Format) -> u32 {
    let bits = if value.is_nan() {
        format.convert_nan(f32::FORMAT, value.raw())
    } else if value.is_infinite() {
        format.infinity() | if value < 0.0 { format.sign() } else { 0 }
    } else {
        Exact::of(value).round_to(format, Rounding::TowardZero)
    };
    bits as u32
}
