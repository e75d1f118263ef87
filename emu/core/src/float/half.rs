//! Half precision, computed in wider types. The conversions have no branches, so they vectorise.

use std::cmp::Ordering;
use std::ops::Neg;

use super::{Float, Format, bit_methods};

#[derive(Clone, Copy, Debug)]
pub(crate) struct F16(u32);

/// Rounds to the nearest half, once.
macro_rules! nearest_half {
    ($value:expr, $float:ty, $bits:ty) => {{
        const FORMAT: Format = <$float>::FORMAT;
        const DROPPED: u32 = FORMAT.fraction_bits - 10;
        const REBIAS: $bits = (FORMAT.bias() as $bits - 15) << FORMAT.fraction_bits;
        let magnitude = $value.abs();
        let bits = magnitude.to_bits();
        let round_up = (1 << (DROPPED - 1)) - 1 + (bits >> DROPPED & 1);
        let normal = (bits.wrapping_sub(REBIAS).wrapping_add(round_up) >> DROPPED).min(0x7c00);
        // In the sum with this, the last place is worth the smallest denormal half.
        let ruler = <$float>::power_of_two(FORMAT.fraction_bits as i32 - 24);
        let denormal = (magnitude + ruler).to_bits().wrapping_sub(ruler.to_bits());
        let finite = if magnitude < <$float>::power_of_two(-14) {
            denormal
        } else {
            normal
        };
        let half = if $value.is_nan() { 0x7e00 } else { finite };
        F16((half | $value.to_bits() >> (<$bits>::BITS - 16) & 0x8000) as u32)
    }};
}

impl F16 {
    #[inline(always)]
    fn from_bits(bits: u32) -> F16 {
        F16(bits & 0xffff)
    }

    #[inline(always)]
    fn to_bits(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub fn single(self) -> f32 {
        let shifted = (self.0 & 0x7fff) << 13;
        let magnitude = match self.exponent() {
            0 => (f32::from_bits(shifted + (113 << 23)) - f32::power_of_two(-14)).to_bits(),
            31 => shifted | 0x7f80_0000,
            _ => shifted + (112 << 23),
        };
        f32::from_bits(magnitude | (self.0 & 0x8000) << 16)
    }

    #[inline(always)]
    pub fn from_single(value: f32) -> F16 {
        nearest_half!(value, f32, u32)
    }
}

pub fn half_from_single(value: f32) -> u16 {
    F16::from_single(value).0 as u16
}

pub fn single_from_half(bits: u16) -> f32 {
    F16(bits.into()).single()
}

impl Float for F16 {
    bit_methods!(u32, 5, 10);

    #[inline(always)]
    fn nan(self) -> bool {
        self.0 & 0x7fff > 0x7c00
    }

    #[inline(always)]
    fn widen(self) -> f64 {
        self.single().into()
    }

    #[inline(always)]
    fn nearest(value: f64) -> F16 {
        nearest_half!(value, f64, u64)
    }

    // With more than twice the precision, rounding a sum or product twice does no harm.
    #[inline(always)]
    fn sum(self, other: F16) -> F16 {
        F16::from_single(self.single() + other.single())
    }

    #[inline(always)]
    fn product(self, other: F16) -> F16 {
        F16::from_single(self.single() * other.single())
    }

    #[inline(always)]
    fn fused(self, factor: F16, addend: F16) -> F16 {
        // The product is exact. Rounding the sum to odd keeps the second rounding right.
        let (product, addend) = (self.single() * factor.single(), addend.single());
        let sum = product + addend;
        let from_addend = sum - product;
        let error = (product - (sum - from_addend)) + (addend - from_addend);
        let overshot = u32::from(error.is_negative() != sum.is_negative());
        let odd = f32::from_bits(sum.to_bits().wrapping_sub(overshot) | 1);
        F16::from_single(if error.abs() > 0.0 { odd } else { sum })
    }

    #[inline(always)]
    fn rounded_down(self) -> F16 {
        F16::from_single(self.single().floor())
    }
}

impl Neg for F16 {
    type Output = F16;

    #[inline(always)]
    fn neg(self) -> F16 {
        F16(self.0 ^ 0x8000)
    }
}

impl PartialEq for F16 {
    #[inline(always)]
    fn eq(&self, other: &F16) -> bool {
        self.single() == other.single()
    }
}

impl PartialOrd for F16 {
    #[inline(always)]
    fn partial_cmp(&self, other: &F16) -> Option<Ordering> {
        self.single().partial_cmp(&other.single())
    }

    #[inline(always)]
    fn lt(&self, other: &F16) -> bool {
        self.single() < other.single()
    }

    #[inline(always)]
    fn le(&self, other: &F16) -> bool {
        self.single() <= other.single()
    }

    #[inline(always)]
    fn gt(&self, other: &F16) -> bool {
        self.single() > other.single()
    }

    #[inline(always)]
    fn ge(&self, other: &F16) -> bool {
        self.single() >= other.single()
    }
}
