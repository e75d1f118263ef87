//! The passes that modifiers add before and after an instruction, where no instruction does it.

use crate::float::{F16, Float, Format, Mode};
use crate::lanewise::{Lanewise, Raw, warm};

/// Picks the pass for a float format.
macro_rules! by_format {
    ($format:expr, |$value:ident, $mode:ident $(, $other:ident: $other_type:ty)?| $result:expr) => {
        match $format {
            F16::FORMAT => warm!(|$value: Raw<F16>, $($other: $other_type,)? $mode: Mode| Raw($result)),
            f32::FORMAT => warm!(|$value: Raw<f32>, $($other: $other_type,)? $mode: Mode| Raw($result)),
            _ => warm!(|$value: Raw<f64>, $($other: $other_type,)? $mode: Mode| Raw($result)),
        }
    };
}

/// Limits a float to [0, 1].
pub(crate) fn clamp(format: Format) -> Lanewise {
    #[inline(always)]
    fn clamped<T: Float>(value: T, m: Mode) -> T {
        if value > T::power_of_two(0) {
            T::power_of_two(0)
        } else if (value > T::zero()) | (value.nan() & !m.has(Mode::DX10_CLAMP)) {
            value
        } else {
            T::zero()
        }
    }
    by_format!(format, |value, m| clamped(value.0, m))
}

/// Multiplies by the power of two in the second source. A zero comes out positive.
pub(crate) fn scale_output(format: Format) -> Lanewise {
    #[inline(always)]
    fn scaled<T: Float>(value: T, power: i32, m: Mode) -> T {
        let result = m
            .nan_from(m.mul(value, T::power_of_two(power)), [value])
            .flushed();
        if result == T::zero() {
            T::zero()
        } else {
            result
        }
    }
    by_format!(format, |value, m, power: i32| scaled(value.0, power, m))
}

/// Puts two 16-bit results in one register.
pub(crate) fn pack() -> Lanewise {
    warm!(|low: u16, high: u16| super::convert::pack(low, high))
}

/// Flushes a half-precision denormal.
pub(crate) fn flush_half() -> Lanewise {
    warm!(|value: Raw<F16>| Raw(value.0.flushed()))
}
