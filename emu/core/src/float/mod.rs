//! Floating point as the GPU does it, with the same bits on every host.

pub(crate) mod division;
pub(crate) mod elementary;
mod exact;
mod half;
pub(crate) mod host;
mod mode;
mod small;

use std::ops::Neg;

pub(crate) use exact::Exact;
pub(crate) use half::F16;
pub use half::{half_from_single, single_from_half};
pub(crate) use mode::{Mode, Rounding};
pub(crate) use small::{Dither, Small, Specials};

/// The layout of an IEEE 754 format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    pub exponent_bits: u32,
    pub fraction_bits: u32,
}

impl Format {
    #[inline(always)]
    pub const fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    #[inline(always)]
    pub const fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    #[inline(always)]
    pub const fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits)
    }

    #[inline(always)]
    pub const fn quiet_bit(self) -> u64 {
        1 << (self.fraction_bits - 1)
    }

    /// The NaN of an invalid operation, which is negative on these GPUs.
    #[inline(always)]
    pub const fn default_nan(self) -> u64 {
        self.sign() | self.infinity() | self.quiet_bit()
    }

    #[inline(always)]
    pub const fn is_nan(self, bits: u64) -> bool {
        bits & (self.sign() - 1) > self.infinity()
    }

    /// A NaN of the format `from` in this one: quiet, with its sign and the top of its payload.
    #[inline(always)]
    pub const fn convert_nan(self, from: Format, bits: u64) -> u64 {
        let payload = bits << (64 - from.fraction_bits) >> (64 - self.fraction_bits);
        let sign = if bits & from.sign() != 0 {
            self.sign()
        } else {
            0
        };
        sign | self.infinity() | self.quiet_bit() | payload
    }
}

/// `f32`, `f64` or [`F16`]. The arithmetic here rounds to nearest and keeps denormals; [`Mode`]
/// has the arithmetic that follows the MODE register.
pub(crate) trait Float: Copy + PartialOrd + Neg<Output = Self> {
    const FORMAT: Format;

    fn from_raw(bits: u64) -> Self;
    fn raw(self) -> u64;
    /// Zero, with the same sign, in place of a denormal.
    fn flushed(self) -> Self;
    /// The exponent field.
    fn exponent(self) -> i32;
    fn is_negative(self) -> bool;
    fn magnitude(self) -> Self;

    fn widen(self) -> f64;
    fn nearest(value: f64) -> Self;
    fn sum(self, other: Self) -> Self;
    fn product(self, other: Self) -> Self;
    fn fused(self, factor: Self, addend: Self) -> Self;
    fn rounded_down(self) -> Self;

    #[inline(always)]
    fn zero() -> Self {
        Self::from_raw(0)
    }

    #[inline(always)]
    fn infinity() -> Self {
        Self::from_raw(Self::FORMAT.infinity())
    }

    #[inline(always)]
    fn largest() -> Self {
        Self::from_raw(Self::FORMAT.infinity() - 1)
    }

    #[inline(always)]
    fn default_nan() -> Self {
        Self::from_raw(Self::FORMAT.default_nan())
    }

    /// For an exponent in the normal range.
    #[inline(always)]
    fn power_of_two(exponent: i32) -> Self {
        let field = exponent.wrapping_add(Self::FORMAT.bias()) as u32;
        Self::from_raw(u64::from(field) << Self::FORMAT.fraction_bits)
    }

    #[inline(always)]
    fn nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    #[inline(always)]
    fn finite(self) -> bool {
        self.magnitude() < Self::infinity()
    }

    #[inline(always)]
    fn signalling(self) -> bool {
        self.nan() & (self.raw() & Self::FORMAT.quiet_bit() == 0)
    }

    /// For a NaN.
    #[inline(always)]
    fn quieted(self) -> Self {
        Self::from_raw(self.raw() | Self::FORMAT.quiet_bit())
    }

    #[inline(always)]
    fn with_sign(self, negative: bool) -> Self {
        if negative {
            -self.magnitude()
        } else {
            self.magnitude()
        }
    }
}

/// The methods that only look at bits, in the type's own width so that they vectorise densely.
macro_rules! bit_methods {
    ($bits:ty, $exponent_bits:literal, $fraction_bits:literal) => {
        const FORMAT: Format = Format {
            exponent_bits: $exponent_bits,
            fraction_bits: $fraction_bits,
        };

        #[inline(always)]
        fn from_raw(bits: u64) -> Self {
            Self::from_bits(bits as $bits)
        }

        #[inline(always)]
        fn raw(self) -> u64 {
            self.to_bits().into()
        }

        #[inline(always)]
        fn flushed(self) -> Self {
            let bits = self.to_bits();
            let tiny = bits & Self::FORMAT.infinity() as $bits == 0;
            Self::from_bits(if tiny {
                bits & Self::FORMAT.sign() as $bits
            } else {
                bits
            })
        }

        #[inline(always)]
        fn exponent(self) -> i32 {
            (self.magnitude().to_bits() >> $fraction_bits) as i32
        }

        #[inline(always)]
        fn is_negative(self) -> bool {
            self.to_bits() & Self::FORMAT.sign() as $bits != 0
        }

        #[inline(always)]
        fn magnitude(self) -> Self {
            Self::from_bits(self.to_bits() & !(Self::FORMAT.sign() as $bits))
        }
    };
}
use bit_methods;

macro_rules! host_float {
    ($float:ty, $bits:ty, $exponent_bits:literal, $fraction_bits:literal) => {
        impl Float for $float {
            bit_methods!($bits, $exponent_bits, $fraction_bits);

            #[inline(always)]
            fn nan(self) -> bool {
                self.is_nan()
            }

            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn nearest(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn sum(self, other: Self) -> Self {
                self + other
            }

            #[inline(always)]
            fn product(self, other: Self) -> Self {
                self * other
            }

            #[inline(always)]
            fn fused(self, factor: Self, addend: Self) -> Self {
                self.mul_add(factor, addend)
            }

            #[inline(always)]
            fn rounded_down(self) -> Self {
                self.floor()
            }
        }
    };
}

host_float!(f32, u32, 8, 23);
host_float!(f64, u64, 11, 52);
