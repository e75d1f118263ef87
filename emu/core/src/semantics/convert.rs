//! Vector conversions.

use gcnemu_isa_decode::Generation;
use gcnemu_isa_decode::Opcode::{self, *};

use crate::float::{F16, Float, Mode, Rounding};
use crate::lanewise::{Lanewise, Raw, warm};

/// Truncates and saturates, with NaN as 0. This is what `as` does, but `as` does not vectorise.
macro_rules! truncate {
    ($value:expr, $float:ty => $integer:ty) => {{
        let (value, lowest): ($float, $float) = ($value, <$integer>::MIN as $float);
        let beyond = <$integer>::MAX as $float + 1.0;
        let in_range = (value >= lowest) & (value < beyond);
        let convertible = if in_range { value } else { 0.0 };
        // SAFETY: the value is in range, or zero.
        let truncated: $integer = unsafe { convertible.to_int_unchecked() };
        if value >= beyond {
            <$integer>::MAX
        } else if value < lowest {
            <$integer>::MIN
        } else {
            truncated
        }
    }};
}

#[inline(always)]
pub(super) fn pack(low: impl Into<u64>, high: impl Into<u64>) -> u32 {
    (low.into() | high.into() << 16) as u32
}

#[inline(always)]
fn snorm16(value: f32) -> u16 {
    truncate!((value.clamp(-1.0, 1.0).widen() * 32767.0).round_ties_even(), f64 => i32) as u16
}

#[inline(always)]
fn unorm16(value: f32) -> u16 {
    truncate!((value.clamp(0.0, 1.0).widen() * 65535.0).round_ties_even(), f64 => i32) as u16
}

#[inline(always)]
fn half_toward_zero(value: f32, m: Mode) -> u16 {
    let nearest = F16::from_single(value);
    let truncated = F16::from_raw(nearest.raw() - u64::from(nearest.single().abs() > value.abs()));
    let nan = F16::FORMAT.convert_nan(f32::FORMAT, value.raw());
    (if value.is_nan() {
        nan
    } else {
        m.output(truncated).raw()
    }) as u16
}

#[inline(always)]
fn insert_byte(value: f32, index: u32, into: u32, m: Mode) -> u32 {
    let whole = match m.rounding(f32::FORMAT) {
        Rounding::Nearest => value.round_ties_even(),
        Rounding::Up => value.ceil(),
        Rounding::Down | Rounding::TowardZero => value,
    };
    let byte = truncate!(whole, f32 => i32).clamp(0, 255) as u32;
    into & !(0xff << (index % 4 * 8)) | byte << (index % 4 * 8)
}

/// Rounds `value + bias` down. Unlike in the other conversions, a NaN saturates by its sign.
#[inline(always)]
fn floor_to_integer(value: f32, bias: f64) -> i32 {
    if value.is_nan() {
        i32::MAX ^ -i32::from(value.is_negative())
    } else {
        truncate!((value.widen() + bias).floor(), f64 => i32)
    }
}

#[inline(always)]
fn from_integer(nearest: f32, exact: f64, m: Mode) -> f32 {
    if m.rounds_like_host(f32::FORMAT) {
        nearest
    } else {
        m.narrow(exact)
    }
}

pub(super) fn function(opcode: Opcode, generation: Generation) -> Option<Lanewise> {
    let has_halves = generation >= Generation::Gfx8;
    Some(match opcode {
        VCvtF32I32 => warm!(|a: i32, m: Mode| Raw(from_integer(a as f32, a.into(), m))),
        VCvtF32U32 => warm!(|a: u32, m: Mode| Raw(from_integer(a as f32, a.into(), m))),
        VCvtF64I32 => warm!(|a: i32| f64::from(a)),
        VCvtF64U32 => warm!(|a: u32| f64::from(a)),
        VCvtF16I16 => warm!(|a: i16, m: Mode| m.half(a.into())),
        VCvtF16U16 => warm!(|a: u16, m: Mode| m.half(a.into())),
        VCvtF32Ubyte0 => warm!(|a: u32| Raw(f32::from(a as u8))),
        VCvtF32Ubyte1 => warm!(|a: u32| Raw(f32::from((a >> 8) as u8))),
        VCvtF32Ubyte2 => warm!(|a: u32| Raw(f32::from((a >> 16) as u8))),
        VCvtF32Ubyte3 => warm!(|a: u32| Raw(f32::from((a >> 24) as u8))),
        VCvtOffF32I4 => warm!(|a: i32| Raw((a << 28 >> 28) as f32 / 16.0)),

        VCvtI32F32 => warm!(|a: Raw<f32>| truncate!(a.0, f32 => i32)),
        VCvtU32F32 => warm!(|a: Raw<f32>| truncate!(a.0, f32 => u32)),
        VCvtI32F64 => warm!(|a: f64| truncate!(a, f64 => i32)),
        VCvtU32F64 => warm!(|a: f64| truncate!(a, f64 => u32)),
        VCvtI16F16 => warm!(|a: F16| truncate!(a.single(), f32 => i16)),
        VCvtU16F16 => warm!(|a: F16| truncate!(a.single(), f32 => u16)),
        VCvtFlrI32F32 => warm!(|a: f32| floor_to_integer(a, 0.0)),
        VCvtRpiI32F32 => warm!(|a: f32| floor_to_integer(a, 0.5)),

        VCvtF64F32 => warm!(|a: f32| a.widen()),
        VCvtF32F64 => warm!(|a: f64, m: Mode| m.narrow::<f32>(a)),
        VCvtF32F16 if has_halves => warm!(|a: F16| a.single()),
        VCvtF16F32 if has_halves => warm!(|a: f32, m: Mode| m.half(a)),
        // Without half-precision arithmetic, MODE has no fields for halves.
        VCvtF32F16 => warm!(|a: Raw<F16>| a.0.single()),
        VCvtF16F32 => warm!(|a: f32, m: Mode| {
            let rounding = (m.register & 3) << 2;
            let half = Mode {
                register: rounding,
                ..m
            }
            .half(a);
            Raw(if a.is_nan() {
                F16::from_raw(F16::FORMAT.convert_nan(f32::FORMAT, a.raw()))
            } else {
                half
            })
        }),

        VCvtPkrtzF16F32 if !has_halves => warm!(|a: f32, b: f32, m: Mode| {
            let m = m.keeping_denormals();
            pack(half_toward_zero(a, m), half_toward_zero(b, m))
        }),
        VCvtPkrtzF16F32 => {
            warm!(|a: f32, b: f32, m: Mode| pack(half_toward_zero(a, m), half_toward_zero(b, m)))
        }
        VPackB32F16 => warm!(|a: F16, b: F16, m: Mode| pack(m.output(a).raw(), m.output(b).raw())),
        VCvtPknormI16F32 => warm!(|a: Raw<f32>, b: Raw<f32>| pack(snorm16(a.0), snorm16(b.0))),
        VCvtPknormU16F32 => warm!(|a: Raw<f32>, b: Raw<f32>| pack(unorm16(a.0), unorm16(b.0))),
        VCvtPknormI16F16 => {
            Lanewise::cold(|a: F16, b: F16| pack(snorm16(a.single()), snorm16(b.single())))
        }
        VCvtPknormU16F16 => {
            Lanewise::cold(|a: F16, b: F16| pack(unorm16(a.single()), unorm16(b.single())))
        }
        VCvtNormI16F16 => Lanewise::cold(|a: F16| snorm16(a.single())),
        VCvtNormU16F16 => Lanewise::cold(|a: F16| unorm16(a.single())),
        VCvtPkU8F32 | VCvtPkaccumU8F32 => {
            warm!(|a: f32, index: u32, into: u32, m: Mode| insert_byte(a, index, into, m))
        }
        VCvtPkU16U32 => warm!(|a: u32, b: u32| pack(a.min(0xffff), b.min(0xffff))),
        VCvtPkI16I32 => warm!(|a: i32, b: i32| {
            pack(
                a.clamp(-0x8000, 0x7fff) as u16,
                b.clamp(-0x8000, 0x7fff) as u16,
            )
        }),
        VSatPkU8I16 => warm!(|a: i32| (a << 16 >> 16).clamp(0, 255) | (a >> 16).clamp(0, 255) << 8),
        _ => return None,
    })
}
