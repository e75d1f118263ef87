//! Where we differ from LLVM on purpose. docs/decoder.md gives the reasons.

use gcnemu_isa_decode::*;

/// LLVM's text without its complaints about operands that we accept.
pub fn without_complaints(text: &str) -> String {
    let class = |name| format!("/*Invalid register, operand has '{name}' register class*/");
    if text.starts_with("v_mfma_scale") {
        let text = text.replace("/*Invalid immediate*/", "");
        text.replace(&class("VGPR_32"), "")
    } else if reads_lane_into_m0(text) {
        text.replacen(&class("SReg_32_XM0"), "", 1)
    } else {
        text.to_owned()
    }
}

fn reads_lane_into_m0(text: &str) -> bool {
    text.starts_with("v_readlane_b32 m0") || text.starts_with("v_readfirstlane_b32 m0")
}

/// Valid instructions that LLVM 22 cannot disassemble.
pub fn is_missing_from_llvm(instruction: &Instruction) -> bool {
    match (instruction.body, instruction.opcode.row().action) {
        (Body::Flat(atomic), _) if matches!(atomic.dst, Operand::Agpr(_)) => matches!(
            instruction.opcode,
            Opcode::GlobalAtomicAddF32 | Opcode::GlobalAtomicPkAddF16
        ),
        // LLVM wants room for eight registers, even if the format needs fewer.
        (Body::Vector(product), Action::Matrix(shape)) if shape.a == Element::F8F6F4 => {
            let is_last = |factor| matches!(factor, Operand::Vgpr(249..) | Operand::Agpr(249..));
            is_last(product.src[0]) || is_last(product.src[1])
        }
        _ => false,
    }
}

/// Bits that LLVM's disassembler drops: modifiers for which the instruction has no syntax, and
/// the low bits of a misaligned group of SGPRs.
pub fn is_lost_in_print(error: DecodeError) -> bool {
    matches!(
        error,
        DecodeError::MisalignedRegisters(0..128, _)
            | DecodeError::UnsupportedField(
                "OP_SEL" | "OP_SEL_HI" | "NEG" | "ABS" | "SRC0_NEG" | "SRC0_ABS" | "CLAMP"
            )
    )
}

/// A rule about the combination of valid operands, which is not the decoder's to enforce.
pub fn is_programming_rule(error: &str, text: &str) -> bool {
    // gfx6 and gfx7 have no 16-bit inline floats, so LLVM makes a literal of this one.
    (text.starts_with("v_cvt_f32_f16_e64") && error.contains("literal"))
        || reads_lane_into_m0(text)
        || ["constant bus", "lds_direct cannot be used"]
            .iter()
            .any(|rule| error.contains(rule))
}

/// Text that LLVM prints, but assembles to other bits than it came from.
pub fn is_normalised(text: &str) -> bool {
    let sets_float = text.starts_with("s_setreg_imm32") && text.contains('.');
    sets_float || text.contains(" compr") || text.contains("BITMASK_PERM")
}

/// The refusals, listed in docs/decoder.md, of code that LLVM both prints and assembles.
pub fn is_deliberate(processor: Processor, error: DecodeError, text: &str) -> bool {
    let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
    match error {
        _ if text == "v_nop" => !matches!(error, DecodeError::UnknownOpcode(..)),
        _ if mnemonic == "v_mfma_ld_scale_b32" => !matches!(error, DecodeError::UnknownOpcode(..)),
        DecodeError::ReservedValue("CBSZ" | "BLGP", _) => mnemonic.ends_with("f8f6f4"),
        DecodeError::UnsupportedField("NEG" | "NEG_HI" | "OP_SEL") => {
            mnemonic.starts_with("v_mfma_scale")
        }
        DecodeError::UnsupportedField("SRC0_NEG" | "SRC0_ABS" | "SRC1_NEG" | "SRC1_ABS") => {
            mnemonic == "v_pk_fmac_f16_sdwa"
        }
        DecodeError::WrongOperand(235..=253) => {
            operands.starts_with("src_")
                || mnemonic.starts_with("s_movrels")
                || mnemonic.starts_with("v_mfma_f64_4x4x4")
        }
        DecodeError::UnsupportedField("DPP_CTRL") => operands.starts_with("v["),
        DecodeError::UnsupportedField("DMASK") => {
            mnemonic.ends_with("cmpswap") && operands.contains("dmask:0x1 ")
        }
        DecodeError::UnsupportedField("GDS") => {
            processor.generation() >= Generation::Cdna2 && !mnemonic.contains("gws")
        }
        DecodeError::SplitRegisters => operands.contains(":103]"),
        _ => false,
    }
}
