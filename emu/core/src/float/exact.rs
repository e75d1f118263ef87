//! Unrounded finite values, for the rounding modes that the host is not asked to do.

use super::{Float, Format, Rounding};

/// `±significand × 2^exponent`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Exact {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

impl Exact {
    /// For a finite value.
    pub fn of<T: Float>(value: T) -> Exact {
        let fraction_bits = T::FORMAT.fraction_bits;
        let fraction = value.raw() & ((1 << fraction_bits) - 1);
        let hidden = u64::from(value.exponent() != 0) << fraction_bits;
        Exact {
            negative: value.is_negative(),
            significand: (hidden | fraction).into(),
            exponent: value.exponent().max(1) - T::FORMAT.bias() - fraction_bits as i32,
        }
    }

    /// For factors made by [`Exact::of`].
    pub fn times(self, other: Exact) -> Exact {
        Exact {
            negative: self.negative != other.negative,
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }

    pub fn scaled(self, power: i32) -> Exact {
        let exponent = self.exponent + power.clamp(-0x10000, 0x10000);
        Exact { exponent, ..self }
    }

    /// Bits of the smaller term that fall far below the larger one survive as one sticky bit,
    /// which is enough to round the sum rightly. `rounding` decides the sign of a zero.
    pub fn plus(self, other: Exact, rounding: Rounding) -> Exact {
        let (mut large, mut small) = (self.normalised(), other.normalised());
        if (large.exponent, large.significand) < (small.exponent, small.significand) {
            (large, small) = (small, large);
        }
        let aligned = shift_right_sticky(small.significand, large.exponent - small.exponent);
        if large.negative == small.negative {
            large.significand += aligned;
        } else {
            large.significand -= aligned;
            if large.significand == 0 {
                large.negative = rounding == Rounding::Down;
            }
        }
        large
    }

    /// With the leading bit at 125, and a zero smaller than everything else.
    fn normalised(self) -> Exact {
        let shift = self.significand.leading_zeros() - 2;
        let exponent = if self.significand == 0 {
            -0x100_0000
        } else {
            self.exponent
        };
        Exact {
            negative: self.negative,
            significand: self.significand << shift,
            exponent: exponent - shift as i32,
        }
    }

    pub fn round<T: Float>(self, rounding: Rounding) -> T {
        T::from_raw(self.round_to(T::FORMAT, rounding))
    }

    pub fn round_to(self, format: Format, rounding: Rounding) -> u64 {
        let sign = if self.negative { format.sign() } else { 0 };
        if self.significand == 0 {
            return sign;
        }
        let away = match rounding {
            Rounding::Up => !self.negative,
            Rounding::Down => self.negative,
            Rounding::Nearest | Rounding::TowardZero => false,
        };
        let leading = self.exponent + self.significand.ilog2() as i32;
        let binade = leading.max(1 - format.bias());
        // Keep two bits below the last place: the half, and whether anything lies under it.
        let excess = binade - format.fraction_bits as i32 - 2 - self.exponent;
        let quarters = match excess {
            ..0 => self.significand << -excess,
            _ => shift_right_sticky(self.significand, excess),
        };
        let (kept, rest) = (quarters >> 2, quarters & 3);
        let round_up = match rounding {
            Rounding::Nearest => rest + (kept & 1) > 2,
            _ => away && rest != 0,
        };
        // The hidden bit adds one to the exponent field, and so does a carry out of the fraction.
        let field = ((binade + format.bias() - 1) as u128) << format.fraction_bits;
        let limit = format.infinity() - u64::from(!away && rounding != Rounding::Nearest);
        sign | (field + kept + u128::from(round_up)).min(limit.into()) as u64
    }
}

fn shift_right_sticky(value: u128, distance: i32) -> u128 {
    match distance {
        ..128 => value >> distance | u128::from(value & ((1 << distance) - 1) != 0),
        _ => u128::from(value != 0),
    }
}
