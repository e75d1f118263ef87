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

impl Small {
    pub const FP6: Small = Small::new(2, 3, Specials::None);
    pub const BF6: Small = Small::new(3, 2, Specials::None);
    pub const FP4: Small = Small::new(2, 1, Specials::None);
    pub const FP8: Small = Small::new(4, 3, Specials::TopIsNan);
    pub const BF8: Small = Small::new(5, 2, Specials::Ieee);
    pub const FP8_FNUZ: Small = Small::new(4, 3, Specials::MinusZeroIsNan);
    pub const BF8_FNUZ: Small = Small::new(5, 2, Specials::MinusZeroIsNan);

    const fn new(exponent_bits: u32, fraction_bits: u32, specials: Specials) -> Small {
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
}
