//! What each instruction means, as a pure function of one lane's operands.
//!
//! Nothing here knows about EXEC, encodings, modifiers or SIMD.

pub(crate) mod atomic;
pub(crate) mod compare;
mod convert;
mod float;
pub(crate) mod gfx950;
pub(crate) mod integer;
pub(crate) mod modifier;
pub(crate) mod narrow;
pub(crate) mod routing;
pub(crate) mod scalar;

use gcnemu_isa_decode::{Generation, Opcode};

use crate::lanewise::Lanewise;

pub(crate) fn vector(opcode: Opcode, generation: Generation) -> Option<Lanewise> {
    integer::function(opcode)
        .or_else(|| float::function(opcode, generation))
        .or_else(|| convert::function(opcode, generation))
        .or_else(|| gfx950::function(opcode))
}

/// The instruction that a packed one applies to each half.
pub(crate) fn half_of(packed: Opcode) -> Option<Opcode> {
    use Opcode::*;
    Some(match packed {
        VPkMadI16 => VMadI16,
        VPkMadU16 => VMadU16,
        VPkMulLoU16 => VMulLoU16,
        VPkAddI16 => VAddI16,
        VPkSubI16 => VSubI16,
        VPkAddU16 => VAddU16,
        VPkSubU16 => VSubU16,
        VPkLshlrevB16 => VLshlrevB16,
        VPkLshrrevB16 => VLshrrevB16,
        VPkAshrrevI16 => VAshrrevI16,
        VPkMaxI16 => VMaxI16,
        VPkMinI16 => VMinI16,
        VPkMaxU16 => VMaxU16,
        VPkMinU16 => VMinU16,
        VPkFmaF16 | VPkFmacF16 => VFmaF16,
        VPkAddF16 => VAddF16,
        VPkMulF16 => VMulF16,
        VPkMinF16 => VMinF16,
        VPkMaxF16 => VMaxF16,
        // These have no unpacked form, so their own function is that of one half.
        VPkMinimum3F16 | VPkMaximum3F16 => packed,
        VPkFmaF32 => VFmaF32,
        VPkAddF32 => VAddF32,
        VPkMulF32 => VMulF32,
        _ => return None,
    })
}

/// Whether a 16-bit result leaves the other half of its register alone. The instructions that
/// gfx8 had clear it, except that gfx9 changed those which accumulate or carry a constant.
pub(crate) fn keeps_other_half(opcode: Opcode, generation: Generation) -> bool {
    use Opcode::*;
    match opcode {
        VMacF16 | VMadmkF16 | VMadakF16 => generation >= Generation::Gfx9,
        VMadF16 | VMadU16 | VMadI16 | VFmaF16 | VDivFixupF16 | VAddI16 | VSubI16 => true,
        VMin3F16 | VMin3I16 | VMin3U16 | VMax3F16 | VMax3I16 | VMax3U16 => true,
        VMed3F16 | VMed3I16 | VMed3U16 => true,
        VAshrPkI8I32 | VAshrPkU8I32 => true,
        _ => false,
    }
}
