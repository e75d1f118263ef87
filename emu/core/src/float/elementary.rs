//! Transcendental instructions, from IEEE operations alone so that every host gives the same bits.
//!
//! The hardware's tables are not public. These are within its documented error, and are almost
//! always the correctly rounded result. Single and half precision are evaluated in double.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2, TAU};

use super::{Exact, Float, Rounding};

#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let mut sum = coefficients[N - 1];
    for power in (0..N - 1).rev() {
        sum = sum.mul_add(x, coefficients[power]);
    }
    sum
}

/// `scale^n / n!` for `n` = `first`, `first + step`, …, with alternating signs if `step` is 2.
const fn taylor<const N: usize>(scale: f64, first: usize, step: usize) -> [f64; N] {
    let (mut coefficients, mut term, mut n) = ([0.0; N], 1.0, 0);
    while n < first + N * step {
        if n >= first && (n - first).is_multiple_of(step) {
            let index = (n - first) / step;
            coefficients[index] = if step == 2 && index % 2 == 1 {
                -term
            } else {
                term
            };
        }
        n += 1;
        term *= scale / n as f64;
    }
    coefficients
}

/// Adding this rounds a small number to an integer, and leaves that integer in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

#[inline(always)]
pub(crate) fn exp2(x: f32) -> f64 {
    let x = f64::from(x.clamp(-200.0, 200.0));
    let shifted = x + ROUNDER;
    let scale = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    polynomial(x - (shifted - ROUNDER), const { taylor::<9>(LN_2, 0, 1) }) * scale
}

#[inline(always)]
pub(crate) fn log2(x: f32) -> f64 {
    const ATANH: [f64; 6] = [1.0, 1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0, 1.0 / 11.0];
    // x = mantissa × 2^exponent, with the mantissa between √½ and √2. No denormal comes here.
    let exponent = x.to_bits().wrapping_sub((SQRT_2 as f32 / 2.0).to_bits()) as i32 >> 23;
    let mantissa = f64::from(f32::from_bits(
        x.to_bits().wrapping_sub((exponent << 23) as u32),
    ));
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let log = polynomial(ratio * ratio, ATANH).mul_add(ratio * (2.0 * LOG2_E), exponent.into());
    if x == 0.0 {
        f64::NEG_INFINITY
    } else if x == f32::INFINITY {
        f64::INFINITY
    } else if x > 0.0 {
        log
    } else {
        f64::NAN
    }
}

/// The sine of an angle of at most a quarter turn.
#[inline(always)]
fn small_sine(turns: f64) -> f64 {
    polynomial(turns * turns, const { taylor::<8>(TAU, 1, 2) }) * turns
}

#[inline(always)]
pub(crate) fn sin_of_turns(turns: f32) -> f64 {
    let reduced = f64::from(turns - turns.round_ties_even());
    let folded = if reduced.abs() > 0.25 {
        0.5f64.copysign(reduced) - reduced
    } else {
        reduced
    };
    if turns == 0.0 {
        turns.into()
    } else {
        small_sine(folded)
    }
}

#[inline(always)]
pub(crate) fn cos_of_turns(turns: f32) -> f64 {
    small_sine(0.25 - f64::from(turns - turns.round_ties_even()).abs())
}

/// For a number that is not denormal. Newton's method is several times faster than the host's
/// square root and division, which in single precision would also miss the one-ULP bound.
#[inline(always)]
pub(crate) fn reciprocal_sqrt(x: f32) -> f32 {
    let mut y = f32::from_bits(0x5f37_5a86u32.wrapping_sub(x.to_bits() >> 1));
    for _ in 0..2 {
        y = (0.5 * y).mul_add((-x * y).mul_add(y, 1.0), y);
    }
    let root = x * y;
    let residual = x.mul_add(-y, root).mul_add(y, (-root).mul_add(y, 1.0));
    let refined = (0.5 * y).mul_add(residual, y);
    if x == 0.0 {
        f32::INFINITY.copysign(x)
    } else if x == f32::INFINITY {
        0.0
    } else if x > 0.0 {
        refined
    } else {
        f32::NAN
    }
}

/// The first 1201 bits of the fraction 2/π.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b0000,
];

/// Segment `segment` of those 53-bit pieces of 2/π that matter when reducing `angle`.
pub(crate) fn two_over_pi_segment(angle: f64, segment: u32) -> f64 {
    let skipped = (segment & 31) as i32 * 53 + (angle.exponent() - 1077).max(0);
    let word = |index: usize| u128::from(TWO_OVER_PI.get(index).copied().unwrap_or(0));
    let (index, shift) = (skipped as usize / 64, skipped % 64);
    let boost = if angle.exponent() >= 1968 { 128 } else { 0 };
    let piece = Exact {
        negative: false,
        significand: (word(index) << 64 | word(index + 1)) << shift >> (128 - 53),
        exponent: boost - 53 - skipped,
    };
    piece.round(Rounding::TowardZero)
}
