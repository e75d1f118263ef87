//! The vector arithmetic that gfx950 added, apart from its conversions of narrow floats.

use gcnemu_isa_decode::Opcode::{self, *};

use super::float::extreme;
use super::narrow::Number;
use crate::float::{F16, Float, Mode};
use crate::lanewise::{Lanewise, Raw, warm};

/// Bit `4a + 2b + c` of `table`, for each bit of the sources.
#[inline(always)]
pub(crate) fn truth_table(table: u32, a: u32, b: u32, c: u32) -> u32 {
    let entry = |index: u32| (table >> index & 1).wrapping_neg();
    let choose = |by: u32, clear: u32, set: u32| by & set | !by & clear;
    let by_c = |first| choose(c, entry(first), entry(first + 1));
    choose(a, choose(b, by_c(0), by_c(2)), choose(b, by_c(4), by_c(6)))
}

/// One step of a linear feedback shift register.
#[inline(always)]
pub(super) fn next_random(state: u32) -> u32 {
    (state << 1) ^ ((state >> 31) * 197)
}

/// IEEE 754's minimum or maximum, in which a NaN wins: a signalling one before a quiet one.
#[inline(always)]
fn strict_extreme<T: Float>(a: T, b: T, largest: bool, m: Mode) -> T {
    if !(a.nan() | b.nan()) {
        return extreme(a, b, largest, m);
    }
    m.rare(|| {
        let first_wins = a.signalling() || a.nan() && !b.signalling();
        if first_wins { a } else { b }.quieted()
    })
}

#[inline(always)]
fn strict_extreme3<T: Float>([a, b, c]: [T; 3], largest: bool, m: Mode) -> Raw<T> {
    let first = strict_extreme(a, b, largest, m);
    Raw(m.output(strict_extreme(first, c, largest, m)))
}

/// Summed in double precision, where the products are exact. MODE has no say in it.
#[inline(always)]
fn dot2_bf16(a: u32, b: u32, c: f32) -> f32 {
    let factor = |bits: u32| Number::BF16.value(bits).widen();
    let sum = factor(a) * factor(b) + factor(a >> 16) * factor(b >> 16) + c.widen();
    if sum.is_nan() {
        f32::default_nan()
    } else {
        sum as f32
    }
}

fn shifted_bytes(values: [i32; 2], shift: u32, lowest: i32) -> u16 {
    let byte = |value: i32| value.wrapping_shr(shift).clamp(lowest, lowest + 255) as u8;
    u16::from_le_bytes(values.map(byte))
}

pub(super) fn function(opcode: Opcode) -> Option<Lanewise> {
    macro_rules! extreme3 {
        ($type:ty, $largest:literal) => {
            warm!(|a: $type, b: $type, c: $type, m: Mode| strict_extreme3([a, b, c], $largest, m))
        };
    }
    Some(match opcode {
        VMinimum3F32 => extreme3!(f32, false),
        VMaximum3F32 => extreme3!(f32, true),
        VPkMinimum3F16 => extreme3!(F16, false),
        VPkMaximum3F16 => extreme3!(F16, true),
        VCvtF32Bf16 => warm!(|a: u32| Raw(Number::BF16.value(a))),
        VDot2F32Bf16 | VDot2cF32Bf16 => {
            Lanewise::cold(|a: u32, b: u32, c: Raw<f32>| Raw(dot2_bf16(a, b, c.0)))
        }
        VPrngB32 => Lanewise::cold(next_random),
        VAshrPkI8I32 => Lanewise::cold(|a: i32, b: i32, by: u32| shifted_bytes([a, b], by, -128)),
        VAshrPkU8I32 => Lanewise::cold(|a: i32, b: i32, by: u32| shifted_bytes([a, b], by, 0)),
        _ => return None,
    })
}
