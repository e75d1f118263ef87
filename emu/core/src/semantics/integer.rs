//! Vector integer and bit instructions.

use gcnemu_isa_decode::Opcode::{self, *};

use crate::float::Mode;
use crate::lanewise::{LaneIndex, Lanewise, hot, saturating, warm};
use crate::simd::flag;

pub(super) fn function(opcode: Opcode) -> Option<Lanewise> {
    arithmetic(opcode)
        .or_else(|| bits(opcode))
        .or_else(|| order(opcode))
        .or_else(|| sub_dword(opcode))
}

/// A result as `$type`: wrapped, or with the clamp bit saturated.
macro_rules! fit {
    ($type:ty, $mode:expr, $exact:expr) => {{
        let exact = $exact;
        (if $mode.saturate {
            exact.clamp(<$type>::MIN.into(), <$type>::MAX.into())
        } else {
            exact
        }) as $type
    }};
}

#[inline(always)]
pub(crate) fn add(a: u32, b: u32, carry: bool, m: Mode) -> (u32, bool) {
    let partial = a.wrapping_add(b);
    let sum = partial.wrapping_add(carry.into());
    let carry = (partial < a) | (sum < partial);
    (if m.saturate & carry { u32::MAX } else { sum }, carry)
}

#[inline(always)]
fn sub(a: u32, b: u32, borrow: bool, m: Mode) -> (u32, bool) {
    let difference = a.wrapping_sub(b).wrapping_sub(borrow.into());
    let borrow = (a < b) | (borrow & (a == b));
    (if m.saturate & borrow { 0 } else { difference }, borrow)
}

#[inline(always)]
fn u24(value: u32) -> i64 {
    (value & 0xff_ffff).into()
}

#[inline(always)]
fn i24(value: i32) -> i64 {
    (value << 8 >> 8).into()
}

#[inline(always)]
fn wide(value: impl Into<i64>) -> i64 {
    value.into()
}

fn arithmetic(opcode: Opcode) -> Option<Lanewise> {
    Some(match opcode {
        VAddU32 => saturating!(hot, |a: u32, b: u32, m: Mode| add(a, b, false, m).0),
        VSubU32 => saturating!(hot, |a: u32, b: u32, m: Mode| sub(a, b, false, m).0),
        VSubrevU32 => saturating!(hot, |a: u32, b: u32, m: Mode| sub(b, a, false, m).0),
        VAddCoU32 => saturating!(hot, |a: u32, b: u32, m: Mode| add(a, b, false, m)),
        VSubCoU32 => saturating!(hot, |a: u32, b: u32, m: Mode| sub(a, b, false, m)),
        VSubrevCoU32 => saturating!(|a: u32, b: u32, m: Mode| sub(b, a, false, m)),
        VAddcCoU32 => saturating!(hot, |a: u32, b: u32, c: bool, m: Mode| add(a, b, c, m)),
        VSubbCoU32 => saturating!(|a: u32, b: u32, c: bool, m: Mode| sub(a, b, c, m)),
        VSubbrevCoU32 => saturating!(|a: u32, b: u32, c: bool, m: Mode| sub(b, a, c, m)),
        VAddI32 => saturating!(|a: i32, b: i32, m: Mode| fit!(i32, m, wide(a) + wide(b))),
        VSubI32 => saturating!(|a: i32, b: i32, m: Mode| fit!(i32, m, wide(a) - wide(b))),
        VAddU16 => saturating!(|a: u16, b: u16, m: Mode| fit!(u16, m, a as i32 + b as i32)),
        VSubU16 => saturating!(|a: u16, b: u16, m: Mode| fit!(u16, m, a as i32 - b as i32)),
        VSubrevU16 => saturating!(|a: u16, b: u16, m: Mode| fit!(u16, m, b as i32 - a as i32)),
        VAddI16 => saturating!(|a: i16, b: i16, m: Mode| fit!(i16, m, a as i32 + b as i32)),
        VSubI16 => saturating!(|a: i16, b: i16, m: Mode| fit!(i16, m, a as i32 - b as i32)),
        VAdd3U32 => hot!(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        VLshlAddU32 => hot!(|a: u32, b: u32, c: u32| a.wrapping_shl(b).wrapping_add(c)),
        VAddLshlU32 => hot!(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_shl(c)),
        VXadU32 => warm!(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        VLshlAddU64 => hot!(|a: u64, b: u32, c: u64| {
            let shift = if b & 7 > 4 { 0 } else { b & 7 };
            (a << shift).wrapping_add(c)
        }),

        VMulLoU32 | VMulLoI32 => hot!(|a: u32, b: u32| a.wrapping_mul(b)),
        VMulHiU32 => hot!(|a: u32, b: u32| ((a as u64 * b as u64) >> 32) as u32),
        VMulHiI32 => warm!(|a: i32, b: i32| ((wide(a) * wide(b)) >> 32) as i32),
        VMulU32U24 => saturating!(hot, |a: u32, b: u32, m: Mode| fit!(u32, m, u24(a) * u24(b))),
        VMulI32I24 => saturating!(|a: i32, b: i32, m: Mode| fit!(i32, m, i24(a) * i24(b))),
        VMulHiU32U24 => warm!(|a: u32, b: u32| ((u24(a) * u24(b)) >> 32) as u32),
        VMulHiI32I24 => warm!(|a: i32, b: i32| ((i24(a) * i24(b)) >> 32) as i32),
        VMulLoU16 => saturating!(|a: u16, b: u16, m: Mode| fit!(u16, m, a as u32 * b as u32)),
        VMadU32U24 => saturating!(hot, |a: u32, b: u32, c: u32, m: Mode| {
            fit!(u32, m, u24(a) * u24(b) + wide(c))
        }),
        VMadI32I24 => saturating!(|a: i32, b: i32, c: i32, m: Mode| {
            fit!(i32, m, i24(a) * i24(b) + wide(c))
        }),
        VMadU16 | VMadLegacyU16 => saturating!(|a: u16, b: u16, c: u16, m: Mode| {
            fit!(u16, m, a as u32 * b as u32 + c as u32)
        }),
        VMadI16 | VMadLegacyI16 => saturating!(|a: i16, b: i16, c: i16, m: Mode| {
            fit!(i16, m, a as i32 * b as i32 + c as i32)
        }),
        VMadU32U16 => saturating!(|a: u16, b: u16, c: u32, m: Mode| {
            fit!(u32, m, wide(a) * wide(b) + wide(c))
        }),
        VMadI32I16 => saturating!(|a: i16, b: i16, c: i32, m: Mode| {
            fit!(i32, m, wide(a) * wide(b) + wide(c))
        }),
        VMadU64U32 => saturating!(hot, |a: u32, b: u32, c: u64, m: Mode| multiply_add(
            a, b, c, m
        )),
        // The mask gets bit 64 of the signed 65-bit sum.
        VMadI64I32 => saturating!(hot, |a: i32, b: i32, c: i64, m: Mode| {
            let (product, exact) = (wide(a) * wide(b), (wide(a) * wide(b)).saturating_add(c));
            (
                if m.saturate {
                    exact
                } else {
                    product.wrapping_add(c)
                },
                exact < 0,
            )
        }),
        _ => return None,
    })
}

#[inline(always)]
fn multiply_add(a: u32, b: u32, c: u64, m: Mode) -> (u64, bool) {
    let sum = (a as u64 * b as u64).wrapping_add(c);
    (
        if m.saturate & (sum < c) {
            u64::MAX
        } else {
            sum
        },
        sum < c,
    )
}

/// `v_mad_u64_u32` with an addend of zero.
pub(crate) fn wide_product() -> Lanewise {
    hot!(|a: u32, b: u32, m: Mode| multiply_add(a, b, 0, m))
}

/// `v_mad_u64_u32` without its carry.
pub(crate) fn wide_sum_of_product() -> Lanewise {
    hot!(|a: u32, b: u32, c: u64, m: Mode| multiply_add(a, b, c, m).0)
}

#[inline(always)]
fn low_bits(count: u32) -> u32 {
    !(u32::MAX.wrapping_shl(count))
}

/// A count of leading or trailing zeros, which is -1 when there are only zeros.
#[inline(always)]
pub(super) fn found(count: u32, width: u32) -> u32 {
    if count == width { u32::MAX } else { count }
}

/// The 32 bits from bit `shift % 32` on of `high:low`.
#[inline(always)]
pub(crate) fn funnel(high: u32, low: u32, shift: u32) -> u32 {
    (high << 1).wrapping_shl(!shift) | low.wrapping_shr(shift)
}

#[inline(always)]
fn selected_byte(high: u32, low: u32, selector: u32) -> u32 {
    // 0 to 7 choose a byte, 8 to 11 the sign of an odd one, 12 zeros, and the rest ones. The selector
    // is usually a scalar, so all choices are made on it alone.
    let selector = selector & 0xff;
    let (is_sign, is_constant) = (selector >= 8, selector >= 12);
    let index = if is_sign {
        selector % 4 * 2 + 1
    } else {
        selector
    };
    let from_high = flag(index & 4 != 0);
    let on_top = (high & from_high | low & !from_high) << (24 - index % 4 * 8);
    let byte = (on_top as i32 >> if is_sign { 31 } else { 24 }) as u32;
    (byte & flag(!is_constant) | flag(selector > 12)) & 0xff
}

fn bits(opcode: Opcode) -> Option<Lanewise> {
    Some(match opcode {
        VMovB32 | VAccvgprReadB32 | VAccvgprWriteB32 | VAccvgprMovB32 => hot!(|a: u32| a),
        VMovB64 => warm!(|a: u64| a),
        VCndmaskB32 => hot!(|a: u32, b: u32, select: bool| if select { b } else { a }),
        VNotB32 => warm!(|a: u32| !a),
        VAndB32 => hot!(|a: u32, b: u32| a & b),
        VOrB32 => hot!(|a: u32, b: u32| a | b),
        VXorB32 => hot!(|a: u32, b: u32| a ^ b),
        VXnorB32 => warm!(|a: u32, b: u32| !(a ^ b)),
        VOr3B32 => hot!(|a: u32, b: u32, c: u32| a | b | c),
        VAndOrB32 => hot!(|a: u32, b: u32, c: u32| a & b | c),
        VLshlOrB32 => hot!(|a: u32, b: u32, c: u32| a.wrapping_shl(b) | c),
        VBfiB32 => hot!(|mask: u32, a: u32, b: u32| mask & a | !mask & b),

        VLshlrevB32 => hot!(|count: u32, a: u32| a.wrapping_shl(count)),
        VLshrrevB32 => hot!(|count: u32, a: u32| a.wrapping_shr(count)),
        VAshrrevI32 => hot!(|count: u32, a: i32| a.wrapping_shr(count)),
        VLshlrevB64 => hot!(|count: u32, a: u64| a.wrapping_shl(count)),
        VLshrrevB64 => hot!(|count: u32, a: u64| a.wrapping_shr(count)),
        VAshrrevI64 => hot!(|count: u32, a: i64| a.wrapping_shr(count)),
        VLshlrevB16 => warm!(|count: u16, a: u16| a.wrapping_shl(count.into())),
        VLshrrevB16 => warm!(|count: u16, a: u16| a.wrapping_shr(count.into())),
        VAshrrevI16 => warm!(|count: u16, a: i16| a.wrapping_shr(count.into())),
        VLshlB32 => warm!(|a: u32, count: u32| a.wrapping_shl(count)),
        VLshrB32 => warm!(|a: u32, count: u32| a.wrapping_shr(count)),
        VAshrI32 => warm!(|a: i32, count: u32| a.wrapping_shr(count)),
        VLshlB64 => hot!(|a: u64, count: u32| a.wrapping_shl(count)),
        VLshrB64 => warm!(|a: u64, count: u32| a.wrapping_shr(count)),
        VAshrI64 => warm!(|a: i64, count: u32| a.wrapping_shr(count)),

        VBfmB32 => warm!(|width: u32, offset: u32| low_bits(width).wrapping_shl(offset)),
        VBfeU32 => hot!(|a: u32, offset: u32, width: u32| a.wrapping_shr(offset) & low_bits(width)),
        VBfeI32 => hot!(|a: i32, offset: u32, width: u32| {
            let spare = width.wrapping_neg();
            let field = a
                .wrapping_shr(offset)
                .wrapping_shl(spare)
                .wrapping_shr(spare);
            if width & 31 == 0 { 0 } else { field }
        }),
        VAlignbitB32 => hot!(|high: u32, low: u32, bits: u32| funnel(high, low, bits)),
        VAlignbyteB32 => warm!(|high: u32, low: u32, bytes: u32| funnel(high, low, bytes << 3)),
        VPermB32 => hot!(|high: u32, low: u32, selectors: u32| {
            selected_byte(high, low, selectors)
                | selected_byte(high, low, selectors >> 8) << 8
                | selected_byte(high, low, selectors >> 16) << 16
                | selected_byte(high, low, selectors >> 24) << 24
        }),

        VScreenPartition4seB32 => Lanewise::cold(covered_engines),

        VBfrevB32 => warm!(|a: u32| a.reverse_bits()),
        VFfbhU32 => warm!(|a: u32| found(a.leading_zeros(), 32)),
        VFfblB32 => warm!(|a: u32| found(a.trailing_zeros(), 32)),
        VFfbhI32 => warm!(|a: i32| found((a ^ a >> 31).leading_zeros(), 32)),
        VBcntU32B32 => warm!(|a: u32, b: u32| a.count_ones().wrapping_add(b)),
        VMbcntLoU32B32 => warm!(|a: u32, b: u32, LaneIndex(lane): LaneIndex| {
            let below = if lane < 32 { low_bits(lane) } else { u32::MAX };
            (a & below).count_ones().wrapping_add(b)
        }),
        VMbcntHiU32B32 => warm!(|a: u32, b: u32, LaneIndex(lane): LaneIndex| {
            (a & low_bits(lane.saturating_sub(32)))
                .count_ones()
                .wrapping_add(b)
        }),
        _ => return None,
    })
}

/// The shader engines that own a rectangle of screen tiles, given two bits of each corner's position.
fn covered_engines(corners: u32) -> u32 {
    let span =
        |first: u32, last: u32| (0..=last.wrapping_sub(first) % 4).map(move |n| first % 4 + n);
    let engine = |x: u32, y: u32| (x ^ y >> 1) & 1 | ((y ^ x >> 1) & 1) << 1;
    span(corners >> 4, corners)
        .flat_map(|x| span(corners >> 6, corners >> 2).map(move |y| 1 << engine(x, y)))
        .fold(0, |all, one| all | one)
}

#[inline(always)]
fn median<T: Ord + Copy>(a: T, b: T, c: T) -> T {
    a.min(b).max(a.max(b).min(c))
}

fn order(opcode: Opcode) -> Option<Lanewise> {
    Some(match opcode {
        VMinI32 => hot!(|a: i32, b: i32| a.min(b)),
        VMaxI32 => hot!(|a: i32, b: i32| a.max(b)),
        VMinU32 => hot!(|a: u32, b: u32| a.min(b)),
        VMaxU32 => hot!(|a: u32, b: u32| a.max(b)),
        VMinI16 => warm!(|a: i16, b: i16| a.min(b)),
        VMaxI16 => warm!(|a: i16, b: i16| a.max(b)),
        VMinU16 => warm!(|a: u16, b: u16| a.min(b)),
        VMaxU16 => warm!(|a: u16, b: u16| a.max(b)),
        VMin3I32 => warm!(|a: i32, b: i32, c: i32| a.min(b).min(c)),
        VMin3U32 => warm!(|a: u32, b: u32, c: u32| a.min(b).min(c)),
        VMin3I16 => warm!(|a: i16, b: i16, c: i16| a.min(b).min(c)),
        VMin3U16 => warm!(|a: u16, b: u16, c: u16| a.min(b).min(c)),
        VMax3I32 => warm!(|a: i32, b: i32, c: i32| a.max(b).max(c)),
        VMax3U32 => warm!(|a: u32, b: u32, c: u32| a.max(b).max(c)),
        VMax3I16 => warm!(|a: i16, b: i16, c: i16| a.max(b).max(c)),
        VMax3U16 => warm!(|a: u16, b: u16, c: u16| a.max(b).max(c)),
        VMed3I32 => warm!(|a: i32, b: i32, c: i32| median(a, b, c)),
        VMed3U32 => warm!(|a: u32, b: u32, c: u32| median(a, b, c)),
        VMed3I16 => warm!(|a: i16, b: i16, c: i16| median(a, b, c)),
        VMed3U16 => warm!(|a: u16, b: u16, c: u16| median(a, b, c)),
        _ => return None,
    })
}

/// The sum of `term(shift)` over the `BITS`-bit fields of a dword.
#[inline(always)]
fn over_fields<const BITS: u32>(term: impl Fn(u32) -> i32) -> i32 {
    let mut sum = 0i32;
    for field in 0..32 / BITS {
        sum = sum.wrapping_add(term(field * BITS));
    }
    sum
}

#[inline(always)]
fn unsigned<const BITS: u32>(dword: u32, shift: u32) -> i32 {
    (dword >> shift & low_bits(BITS)) as i32
}

#[inline(always)]
fn signed<const BITS: u32>(dword: u32, shift: u32) -> i32 {
    (dword << (32 - BITS - shift)) as i32 >> (32 - BITS)
}

#[inline(always)]
fn sad<const BITS: u32>(a: u32, b: u32) -> u32 {
    over_fields::<BITS>(|at| (unsigned::<BITS>(a, at) - unsigned::<BITS>(b, at)).abs()) as u32
}

/// Leaves out the bytes that are zero in `reference`.
#[inline(always)]
fn masked_sad(a: u32, reference: u32) -> u32 {
    over_fields::<8>(|at| match unsigned::<8>(reference, at) {
        0 => 0,
        byte => (unsigned::<8>(a, at) - byte).abs(),
    }) as u32
}

/// Four 16-bit sums, each of a window one byte further into `bytes`.
#[inline(always)]
fn sliding(bytes: u64, sums: u64, m: Mode, difference: impl Fn(u32) -> u32) -> u64 {
    let mut result = 0;
    for step in 0..4 {
        let sum = difference((bytes >> (8 * step)) as u32) + (sums >> (16 * step)) as u16 as u32;
        result |= (fit!(u16, m, sum) as u64) << (16 * step);
    }
    result
}

fn sub_dword(opcode: Opcode) -> Option<Lanewise> {
    macro_rules! dot {
        ($sum:ty, $field:ident, $bits:literal) => {
            saturating!(|a: u32, b: u32, c: $sum, m: Mode| {
                let products =
                    over_fields::<$bits>(|at| $field::<$bits>(a, at) * $field::<$bits>(b, at));
                fit!($sum, m, wide(products) + wide(c))
            })
        };
    }
    Some(match opcode {
        VSadU8 => saturating!(|a: u32, b: u32, c: u32, m: Mode| add(sad::<8>(a, b), c, false, m).0),
        VSadU16 => {
            saturating!(|a: u32, b: u32, c: u32, m: Mode| add(sad::<16>(a, b), c, false, m).0)
        }
        VSadU32 => saturating!(|a: u32, b: u32, c: u32, m: Mode| add(a.abs_diff(b), c, false, m).0),
        VSadHiU8 => {
            saturating!(|a: u32, b: u32, c: u32, m: Mode| add(sad::<8>(a, b) << 16, c, false, m).0)
        }
        VMsadU8 => {
            saturating!(|a: u32, b: u32, c: u32, m: Mode| add(masked_sad(a, b), c, false, m).0)
        }
        VQsadPkU16U8 => {
            saturating!(|a: u64, b: u32, c: u64, m: Mode| sliding(a, c, m, |a| sad::<8>(a, b)))
        }
        VMqsadPkU16U8 => {
            saturating!(|a: u64, b: u32, c: u64, m: Mode| sliding(a, c, m, |a| masked_sad(a, b)))
        }
        VLerpU8 => warm!(|a: u32, b: u32, round: u32| over_fields::<8>(|at| {
            (unsigned::<8>(a, at) + unsigned::<8>(b, at) + unsigned::<1>(round, at)) >> 1 << at
        })),
        VDot2I32I16 | VDot2cI32I16 => saturating!(|a: u32, b: u32, c: i32, m: Mode| {
            let product = |at| wide(signed::<16>(a, at) * signed::<16>(b, at));
            fit!(i32, m, product(0) + product(16) + wide(c))
        }),
        VDot2U32U16 => saturating!(|a: u32, b: u32, c: u32, m: Mode| {
            let product = |at| wide(unsigned::<16>(a, at)) * wide(unsigned::<16>(b, at));
            fit!(u32, m, product(0) + product(16) + wide(c))
        }),
        VDot4I32I8 | VDot4cI32I8 => dot!(i32, signed, 8),
        VDot4U32U8 => dot!(u32, unsigned, 8),
        VDot8I32I4 | VDot8cI32I4 => dot!(i32, signed, 4),
        VDot8U32U4 => dot!(u32, unsigned, 4),
        _ => return None,
    })
}
