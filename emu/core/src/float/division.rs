//! The three instructions around the Newton-Raphson steps of a correctly rounded division.
//!
//! The manuals' pseudocode does not give right quotients. These rules are the ones measured on
//! later AMD GPUs and published by ROCm's rocjitsu; whole divisions are tested against IEEE 754.

use super::{Exact, F16, Float, Mode};

/// The power of two by which operands are moved away from the ends of the range.
#[inline(always)]
fn step<T: Float>() -> i32 {
    if T::FORMAT == f64::FORMAT { 128 } else { 64 }
}

/// Vectors of doubles are slow at the exponent arithmetic below, so they take only operands that need none.
#[inline(always)]
fn leaves_extremes<T: Float>(m: Mode) -> bool {
    m.vectorised && T::FORMAT == f64::FORMAT
}

/// For doubles: whether no quotient of two such needs scaling.
#[inline(always)]
fn is_moderate<T: Float>(value: T) -> bool {
    let size = value.widen().abs();
    (size >= f64::power_of_two(-383)) & (size < f64::power_of_two(383))
}

/// Scales `value`, which is one of the other two, and says whether the quotient's scale changes.
#[inline(always)]
pub(crate) fn scale<T: Float>(value: T, denominator: T, numerator: T, m: Mode) -> (T, bool) {
    if leaves_extremes::<T>(m) {
        let is_usual = is_moderate(denominator) & is_moderate(numerator);
        return (if is_usual { value } else { T::default_nan() }, false);
    }
    let (bias, precision) = (T::FORMAT.bias(), T::FORMAT.fraction_bits as i32 + 1);
    let far = (bias + 1) / 4 * 3;
    let gap = numerator.exponent() - denominator.exponent();
    let (huge_quotient, tiny_quotient) = (gap >= far, gap <= -far);
    let is_denominator = value.raw() == denominator.raw();
    let huge_denominator = denominator.exponent() >= 2 * bias - 1;
    let direction = if huge_quotient {
        i32::from(is_denominator)
    } else if tiny_quotient {
        // One operand moves toward the other: the denominator only if its reciprocal would vanish.
        i32::from(!is_denominator & !huge_denominator)
            - i32::from(is_denominator & huge_denominator)
    } else if huge_denominator {
        -1
    } else {
        i32::from((denominator.exponent() == 0) | (numerator.exponent() <= precision))
    };
    let scaled = if (denominator == T::zero()) | (numerator == T::zero()) {
        T::default_nan()
    } else {
        m.nan_from(
            m.mul(value, T::power_of_two(direction * step::<T>())),
            [value],
        )
    };
    (scaled, huge_quotient | tiny_quotient)
}

/// The last FMA, which also undoes a change of scale; the addend's size tells its direction.
#[inline(always)]
pub(crate) fn fmas<T: Float>(a: T, b: T, c: T, rescale: bool, m: Mode) -> T {
    if rescale {
        let large = c.exponent() > T::FORMAT.bias();
        m.rare(|| m.scaled_fma(a, b, c, if large { step::<T>() } else { -step::<T>() }))
    } else {
        m.fma(a, b, c)
    }
}

/// Replaces the quotient where the operands make a special case.
#[inline(always)]
pub(crate) fn fixup<T: Float>(quotient: T, denominator: T, numerator: T, m: Mode) -> T {
    let negative = denominator.is_negative() != numerator.is_negative();
    if leaves_extremes::<T>(m) {
        let is_zero = numerator == T::zero();
        let size = if is_zero { numerator } else { quotient };
        let is_usual =
            is_moderate(denominator) & (is_zero | is_moderate(numerator)) & size.finite();
        return if is_usual {
            m.output(size.with_sign(negative))
        } else {
            T::default_nan()
        };
    }
    let beyond_range = |exponent: i32| {
        m.rare(|| {
            m.output(m.round::<T>(Exact {
                negative,
                significand: 1,
                exponent,
            }))
        })
    };
    let infinite = (denominator == T::zero()) | (numerator.magnitude() == T::infinity());
    let zero = (numerator == T::zero()) | (denominator.magnitude() == T::infinity());
    let smallest = -T::FORMAT.bias() - T::FORMAT.fraction_bits as i32;
    let vanishes = numerator.exponent() - denominator.exponent() < smallest;
    if numerator.nan() {
        numerator.quieted()
    } else if denominator.nan() {
        denominator.quieted()
    } else if infinite & zero {
        T::default_nan()
    } else if infinite {
        T::infinity().with_sign(negative)
    } else if zero {
        T::zero().with_sign(negative)
    } else if vanishes & (T::FORMAT != F16::FORMAT) {
        beyond_range(-0x1000)
    } else if !quotient.finite() {
        beyond_range(0x1000)
    } else {
        m.output(quotient.with_sign(negative))
    }
}
