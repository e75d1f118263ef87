//! Scalar ALU instructions, as functions of two sources and SCC.
//!
//! A function that returns a pair sets SCC; one that returns only a `bool` is a comparison.

use gcnemu_isa_decode::Opcode::{self, *};
use gcnemu_isa_decode::{Comparison, Condition, Number};

use super::integer::found;
use crate::scalar_unit::{ScalarFunction, exec_function, function};

/// SCC says whether the result is not zero.
fn tested<T: Default + PartialEq + Copy>(result: T) -> (T, bool) {
    (result, result != T::default())
}

fn carried(exact: u64) -> (u32, bool) {
    (exact as u32, exact >> 32 != 0)
}

fn shift_add(a: u32, shift: u32, b: u32) -> (u32, bool) {
    carried((u64::from(a) << shift) + u64::from(b))
}

/// `control` has the offset in its low bits, and the width from bit 16 on.
fn field(value: i128, control: u32, bits: u32, signed: bool) -> u64 {
    let spare = 128 - (control >> 16 & 0x7f);
    let top_aligned = (value >> (control % bits)).checked_shl(spare).unwrap_or(0);
    if signed {
        top_aligned.wrapping_shr(spare) as u64
    } else {
        (top_aligned as u128).wrapping_shr(spare) as u64
    }
}

/// Bit 4n is set if any bit of quad n is.
fn occupied_quads(mask: u64) -> u64 {
    (mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111_1111_1111_1111
}

fn quad_mask(mask: u64) -> u64 {
    (0..16)
        .map(|quad| (occupied_quads(mask) >> (4 * quad) & 1) << quad)
        .sum()
}

/// One instruction in its 32- and 64-bit forms.
macro_rules! both_widths {
    ($opcode:expr, $($narrow:ident $wide:ident => $function:expr,)*) => {
        match $opcode {
            $($narrow => { type T = u32; Some($function) })*
            $($wide => { type T = u64; Some($function) })*
            _ => None,
        }
    };
}

fn bits(opcode: Opcode) -> Option<ScalarFunction> {
    both_widths! { opcode,
        SMovB32 SMovB64 => function(|a: T, (), _| a),
        SCselectB32 SCselectB64 => function(|a: T, b: T, scc| if scc { a } else { b }),
        SNotB32 SNotB64 => function(|a: T, (), _| tested(!a)),
        SAndB32 SAndB64 => function(|a: T, b: T, _| tested(a & b)),
        SOrB32 SOrB64 => function(|a: T, b: T, _| tested(a | b)),
        SXorB32 SXorB64 => function(|a: T, b: T, _| tested(a ^ b)),
        SAndn2B32 SAndn2B64 => function(|a: T, b: T, _| tested(a & !b)),
        SOrn2B32 SOrn2B64 => function(|a: T, b: T, _| tested(a | !b)),
        SNandB32 SNandB64 => function(|a: T, b: T, _| tested(!(a & b))),
        SNorB32 SNorB64 => function(|a: T, b: T, _| tested(!(a | b))),
        SXnorB32 SXnorB64 => function(|a: T, b: T, _| tested(!(a ^ b))),
        SLshlB32 SLshlB64 => function(|a: T, count: u32, _| tested(a.wrapping_shl(count))),
        SLshrB32 SLshrB64 => function(|a: T, count: u32, _| tested(a.wrapping_shr(count))),
        SAshrI32 SAshrI64 => function(|a: T, count: u32, _| tested(a.cast_signed().wrapping_shr(count))),
        SBfmB32 SBfmB64 => function(|width: u32, at: u32, _| (!T::MAX.wrapping_shl(width)).wrapping_shl(at)),
        SBfeU32 SBfeU64 => function(|a: T, b: u32, _| tested(field(a.into(), b, T::BITS, false) as T)),
        SBfeI32 SBfeI64 => function(|a: T, b: u32, _| tested(field(a.cast_signed().into(), b, T::BITS, true) as T)),
        SBrevB32 SBrevB64 => function(|a: T, (), _| a.reverse_bits()),
        SWqmB32 SWqmB64 => function(|a: T, (), _| tested((occupied_quads(a as _) * 15) as T)),
        SQuadmaskB32 SQuadmaskB64 => function(|a: T, (), _| tested(quad_mask(a as _) as T)),
        SBcnt0I32B32 SBcnt0I32B64 => function(|a: T, (), _| tested(a.count_zeros())),
        SBcnt1I32B32 SBcnt1I32B64 => function(|a: T, (), _| tested(a.count_ones())),
        SFf0I32B32 SFf0I32B64 => function(|a: T, (), _| found(a.trailing_ones(), T::BITS)),
        SFf1I32B32 SFf1I32B64 => function(|a: T, (), _| found(a.trailing_zeros(), T::BITS)),
        SFlbitI32B32 SFlbitI32B64 => function(|a: T, (), _| found(a.leading_zeros(), T::BITS)),
        SFlbitI32 SFlbitI32I64 => function(|a: T, (), _| found(a.leading_zeros().max(a.leading_ones()), T::BITS)),
        SBitcmp0B32 SBitcmp0B64 => function(|a: T, bit: u32, _| a.wrapping_shr(bit) & 1 == 0),
        SBitcmp1B32 SBitcmp1B64 => function(|a: T, bit: u32, _| a.wrapping_shr(bit) & 1 == 1),
        SBitset0B32 SBitset0B64 => function(|bit: u32, old: T, _| old & !T::wrapping_shl(1, bit)),
        SBitset1B32 SBitset1B64 => function(|bit: u32, old: T, _| old | T::wrapping_shl(1, bit)),
        SCmovB32 SCmovB64 => function(|a: T, old: T, scc| if scc { a } else { old }),
    }
}

/// The old value of the destination is the second source of these.
pub(crate) fn reads_destination(opcode: Opcode) -> bool {
    matches!(
        opcode,
        SBitset0B32 | SBitset0B64 | SBitset1B32 | SBitset1B64
    ) || matches!(
        opcode,
        SCmovB32 | SCmovB64 | SCmovkI32 | SAddkI32 | SMulkI32
    )
}

/// The 16-bit immediate, sign-extended, is the first source of these.
pub(crate) fn reads_immediate(opcode: Opcode) -> bool {
    matches!(opcode, SMovkI32 | SCmovkI32 | SAddkI32 | SMulkI32)
}

pub(crate) fn arithmetic(opcode: Opcode) -> Option<ScalarFunction> {
    Some(match opcode {
        SMovkI32 => return bits(SMovB32),
        SCmovkI32 => return bits(SCmovB32),
        SAddU32 => function(|a: u32, b: u32, _| a.overflowing_add(b)),
        SSubU32 => function(|a: u32, b: u32, _| a.overflowing_sub(b)),
        SAddI32 | SAddkI32 => function(|a: i32, b: i32, _| a.overflowing_add(b)),
        SSubI32 => function(|a: i32, b: i32, _| a.overflowing_sub(b)),
        SAddcU32 => function(|a: u32, b: u32, scc| carried(a as u64 + b as u64 + scc as u64)),
        SSubbU32 => {
            function(|a: u32, b: u32, scc| carried((a as u64).wrapping_sub(b as u64 + scc as u64)))
        }
        SMinI32 => function(|a: i32, b: i32, _| (a.min(b), a < b)),
        SMinU32 => function(|a: u32, b: u32, _| (a.min(b), a < b)),
        SMaxI32 => function(|a: i32, b: i32, _| (a.max(b), a > b)),
        SMaxU32 => function(|a: u32, b: u32, _| (a.max(b), a > b)),
        SMulI32 | SMulkI32 => function(|a: u32, b: u32, _| a.wrapping_mul(b)),
        SMulHiU32 => function(|a: u32, b: u32, _| ((a as u64 * b as u64) >> 32) as u32),
        SMulHiI32 => function(|a: i32, b: i32, _| ((a as i64 * b as i64) >> 32) as i32),
        SAbsI32 => function(|a: i32, (), _| tested(a.wrapping_abs())),
        SAbsdiffI32 => function(|a: i32, b: i32, _| tested(a.wrapping_sub(b).wrapping_abs())),
        SLshl1AddU32 => function(|a: u32, b: u32, _| shift_add(a, 1, b)),
        SLshl2AddU32 => function(|a: u32, b: u32, _| shift_add(a, 2, b)),
        SLshl3AddU32 => function(|a: u32, b: u32, _| shift_add(a, 3, b)),
        SLshl4AddU32 => function(|a: u32, b: u32, _| shift_add(a, 4, b)),
        SSextI32I8 => function(|a: u32, (), _| a as i8 as i32),
        SSextI32I16 => function(|a: u32, (), _| a as i16 as i32),
        SPackLlB32B16 => function(|a: u32, b: u32, _| a & 0xffff | b << 16),
        SPackLhB32B16 => function(|a: u32, b: u32, _| a & 0xffff | b & 0xffff_0000),
        SPackHhB32B16 => function(|a: u32, b: u32, _| a >> 16 | b & 0xffff_0000),
        SBitreplicateB64B32 => function(|a: u32, (), _| {
            (0..32)
                .map(|bit| (u64::from(a >> bit & 1) * 3) << (2 * bit))
                .sum::<u64>()
        }),

        SAndSaveexecB64 => exec_function::<true, _>(|a, exec| a & exec),
        SOrSaveexecB64 => exec_function::<true, _>(|a, exec| a | exec),
        SXorSaveexecB64 => exec_function::<true, _>(|a, exec| a ^ exec),
        SAndn1SaveexecB64 => exec_function::<true, _>(|a, exec| !a & exec),
        SAndn2SaveexecB64 => exec_function::<true, _>(|a, exec| a & !exec),
        SOrn1SaveexecB64 => exec_function::<true, _>(|a, exec| !a | exec),
        SOrn2SaveexecB64 => exec_function::<true, _>(|a, exec| a | !exec),
        SNandSaveexecB64 => exec_function::<true, _>(|a, exec| !(a & exec)),
        SNorSaveexecB64 => exec_function::<true, _>(|a, exec| !(a | exec)),
        SXnorSaveexecB64 => exec_function::<true, _>(|a, exec| !(a ^ exec)),
        SAndn1WrexecB64 => exec_function::<false, _>(|a, exec| !a & exec),
        SAndn2WrexecB64 => exec_function::<false, _>(|a, exec| a & !exec),
        _ => return bits(opcode),
    })
}

pub(crate) fn comparison(comparison: Comparison) -> Option<ScalarFunction> {
    macro_rules! compare {
        ($type:ty) => {
            match comparison.condition {
                Condition::Eq => function(|a: $type, b: $type, _| a == b),
                Condition::Lg => function(|a: $type, b: $type, _| a != b),
                Condition::Lt => function(|a: $type, b: $type, _| a < b),
                Condition::Le => function(|a: $type, b: $type, _| a <= b),
                Condition::Gt => function(|a: $type, b: $type, _| a > b),
                Condition::Ge => function(|a: $type, b: $type, _| a >= b),
                _ => return None,
            }
        };
    }
    Some(match comparison.number {
        Number::I32 => compare!(i32),
        Number::U32 => compare!(u32),
        Number::U64 => compare!(u64),
        _ => return None,
    })
}
