//! The 8-, 6- and 4-bit floats of the matrix units.

use gcnemu_isa_decode::Generation;

use super::{Float, Format};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Small {
    pub format: Format,
    pub specials: Specials,
}

/// Which codes are not finite numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Specials {
    None,
    /// The largest magnitude is NaN.
    TopIsNan,
    Ieee,
    /// "FNUZ": what would be -0 is NaN, and the bias is one more.
    MinusZeroIsNan,
}

/// Stochastic rounding adds the top bits of this number below the last place, and truncates.
/// `None` rounds to nearest even.
pub(crate) type Dither = Option<u32>;

impl Small {
    pub const FP6: Small = Small::new(2, 3, Specials::None);
    pub const BF6: Small = Small::new(3, 2, Specials::None);
    pub const FP4: Small = Small::new(2, 1, Specials::None);
    pub const FP8: Small = Small::new(4, 3, Specials::TopIsNan);
    pub const BF8: Small = Small::new(5, 2, Specials::Ieee);
    pub const FP8_FNUZ: Small = Small::new(4, 3, Specials::MinusZeroIsNan);
    pub const BF8_FNUZ: Small = Small::new(5, 2, Specials::MinusZeroIsNan);

    #[inline(always)]
    pub const fn new(exponent_bits: u32, fraction_bits: u32, specials: Specials) -> Small {
        let format = Format {
            exponent_bits,
            fraction_bits,
        };
        Small { format, specials }
    }

    /// What the mnemonics of a generation mean by `fp8` and `bf8`.
    pub fn bytes_of(generation: Generation) -> [Small; 2] {
        if generation >= Generation::Cdna4 {
            [Small::FP8, Small::BF8]
        } else {
            [Small::FP8_FNUZ, Small::BF8_FNUZ]
        }
    }

    #[inline(always)]
    pub const fn bits(self) -> u32 {
        1 + self.format.exponent_bits + self.format.fraction_bits
    }

    #[inline(always)]
    pub fn bias(self) -> i32 {
        self.format.bias() + i32::from(self.specials == Specials::MinusZeroIsNan)
    }

    /// The code of the largest finite number.
    #[inline(always)]
    pub fn largest(self) -> u32 {
        (match self.specials {
            Specials::None | Specials::MinusZeroIsNan => self.format.sign() - 1,
            Specials::TopIsNan => self.format.sign() - 2,
            Specials::Ieee => self.format.infinity() - 1,
        }) as u32
    }

    /// The value of the low bits of `code`. Every NaN gives the default one.
    #[inline(always)]
    pub fn value(self, code: u32) -> f32 {
        let (sign, fraction_bits) = (self.format.sign() as u32, self.format.fraction_bits);
        let (negative, magnitude) = (code & sign != 0, code & (sign - 1));
        let exponent = (magnitude >> fraction_bits).max(1);
        let significand = magnitude - ((exponent - 1) << fraction_bits);
        let unit = f32::power_of_two(exponent as i32 - self.bias() - fraction_bits as i32);
        let is_infinite = (self.specials == Specials::Ieee) & (magnitude == self.largest() + 1);
        let is_minus_zero = negative & (magnitude == 0);
        if is_infinite {
            f32::INFINITY.with_sign(negative)
        } else if (magnitude > self.largest())
            | (self.specials == Specials::MinusZeroIsNan) & is_minus_zero
        {
            f32::default_nan()
        } else {
            (significand as i32 as f32 * unit).with_sign(negative)
        }
    }

    /// The code for `value`. What is too large, or infinite, becomes the largest number if
    /// `saturate` is set or the format has nothing else for it.
    #[inline(always)]
    pub fn code(self, value: f32, dither: Dither, saturate: bool) -> u32 {
        let sign_bit = self.format.sign() as u32;
        let sign = if value.is_negative() { sign_bit } else { 0 };
        let (overflow, nan) = match self.specials {
            Specials::None => (sign | self.largest(), sign | self.largest()),
            Specials::TopIsNan => (sign | (sign_bit - 1), sign | (sign_bit - 1)),
            Specials::MinusZeroIsNan => (sign_bit, sign_bit),
            Specials::Ieee => (
                sign | self.format.infinity() as u32,
                self.format.convert_nan(f32::FORMAT, value.raw()) as u32,
            ),
        };
        let magnitude = self.rounded_magnitude(value, dither);
        if value.is_nan() {
            nan
        } else if (magnitude > self.largest()) & !saturate {
            overflow
        } else if (magnitude == 0) & (self.specials == Specials::MinusZeroIsNan) {
            0
        } else {
            sign | magnitude.min(self.largest())
        }
    }

    /// The code of `|value|`, were there no limit to the exponent field.
    #[inline(always)]
    fn rounded_magnitude(self, value: f32, dither: Dither) -> u32 {
        const POINT: u32 = f32::FORMAT.fraction_bits;
        let dropped = POINT - self.format.fraction_bits;
        let exponent = value.exponent().max(1);
        let significand = value.abs().to_bits() - ((exponent as u32 - 1) << POINT);
        let above_denormals = exponent - 1 - (f32::FORMAT.bias() - self.bias());
        let shift = (-above_denormals).clamp(0, 31);
        // The hidden bit adds one to the exponent field, and so does a carry out of the fraction.
        let unrounded = ((above_denormals.max(0) as u32) << POINT) + (significand >> shift);
        let increment = match dither {
            Some(random) => random >> (32 - dropped),
            None => {
                let inexact = u32::from(significand >> shift << shift != significand);
                (1 << (dropped - 1)) - 1 + (unrounded >> dropped & 1 | inexact)
            }
        };
        (unrounded + increment) >> dropped
    }
}
