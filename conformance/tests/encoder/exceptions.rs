//! The deliberate differences from llvm-mc 22, which docs/instruction-syntax.md explains.

use gcnemu_isa_decode::Processor;
use libtest_mimic::Failed;

use crate::llvm::{Llvm, Verdict};
use crate::{LLVM, agree, ours};

const PAGE: &str = include_str!("../../../docs/instruction-syntax.md");

enum Ours {
    /// LLVM accepts the line, and our message has one of these in it.
    Refusal(&'static [&'static str]),
    /// LLVM refuses the line, and its message has one of these in it.
    Acceptance(&'static [&'static str]),
    /// Both accept it, and the bytes differ only in these bits.
    Bits(u64),
    /// LLVM crashes.
    Survival,
}

struct Exception {
    name: &'static str,
    /// The line has one alternative from each of these, in any letter case.
    words: &'static [&'static str],
    ours: Ours,
    /// A processor and a line.
    example: (&'static str, &'static str),
}

use Ours::*;

#[rustfmt::skip]
const EXCEPTIONS: &[Exception] = &[
    Exception {
        name: "number too large",
        words: &[],
        ours: Refusal(&[
            "row_mask must be from 0 to 15,", "bank_mask must be from 0 to 15,", "dmask must be from 0 to 15,",
            "bitop3 must be from -128 to 255,", "fi must be from 0 to 1,", "the probe mode must be from 0 to 127,",
            "the immediate must be from -32768 to 65535,", "the value must be from -2147483648 to 4294967295,",
            "an operation must be from 0 to 7,",
        ]),
        example: ("gfx900", "s_nop 65536"),
    },
    Exception {
        name: "buffer offset",
        words: &["buffer_"],
        ours: Refusal(&["the offset must be from 0 to 4095,"]),
        example: ("gfx900", "buffer_load_dword v0, off, s[0:3], 0 offset:4096"),
    },
    Exception {
        name: "float for an integer field",
        words: &[],
        ours: Refusal(&["must be an integer"]),
        example: ("gfx900", "s_setreg_imm32_b32 hwreg(HW_REG_MODE), 1.0"),
    },
    Exception {
        name: "special source in a register field",
        words: &["scc|vccz|execz|shared_|private_|pops_"],
        ours: Refusal(&["is only a source of the ALUs", "has no `scc` modifier", "expected a scalar base or `off`"]),
        example: ("gfx900", "s_mov_b32 src_execz, 0"),
    },
    Exception {
        name: "lit() with no room",
        words: &["lit("],
        ours: Refusal(&["the operand cannot be a literal", "room for only one literal", "the constant bus"]),
        example: ("gfx900", "v_add_f32_e64 v0, lit(1.0), v1"),
    },
    Exception {
        name: "literal in SDWA",
        words: &["_i16|_u16|_b16|v_ldexp_f16", "_sdwa|_sel:|dst_unused|sext|clamp"],
        ours: Refusal(&["the operand cannot be a literal"]),
        example: ("gfx900", "v_add_u16_sdwa v0, 0xffff, v1"),
    },
    Exception {
        name: "single for two halves",
        words: &["v_pk_fmac_f16", "_sdwa|_sel:|dst_unused"],
        ours: Refusal(&["the operand cannot be a literal"]),
        example: ("gfx908", "v_pk_fmac_f16_sdwa v0, 0x3f800000, v1"),
    },
    Exception {
        name: "constant cut to 16 bits",
        words: &["v_cvt_scalef32_|v_dot2c_f32_|v_pk_fmac_f16"],
        ours: Refusal(&["for a 16-bit float", "does not fit a 16-bit operand"]),
        example: ("gfx908", "v_dot2c_f32_f16_e64 v0, 1e-10, v1"),
    },
    Exception {
        name: "constant cut to zero",
        words: &["v_pk_", "_f32"],
        ours: Refusal(&["too small for a 32-bit float"]),
        example: ("gfx90a", "v_pk_add_f32 v[0:1], 1e-46, v[2:3]"),
    },
    Exception {
        name: "two minus signs",
        words: &["v_pk_|v_dot"],
        ours: Refusal(&["`--` is ambiguous"]),
        example: ("gfx900", "v_pk_add_f16 v0, --2, v1"),
    },
    Exception {
        name: "overlapping addend",
        words: &["_f8f6f4"],
        ours: Refusal(&["the addend must be the destination"]),
        example: ("gfx950", "v_mfma_f32_32x32x64_f8f6f4 v[2:17], v[20:27], v[20:27], v[0:15]"),
    },
    Exception {
        name: "later name of an addition",
        words: &["v_add_co_u32|v_sub_co_u32|v_subrev_co_u32"],
        ours: Acceptance(&["operands are not valid for this GPU"]),
        example: ("gfx701", "v_add_co_u32 v0, vcc, v1, 2"),
    },
    Exception {
        name: "class mask on the constant bus",
        words: &["_class_f16", "0x3e22f983"],
        ours: Acceptance(&["violates constant bus restrictions"]),
        example: ("gfx900", "v_cmp_class_f16_sdwa vcc, s0, 0x3e22f983"),
    },
    Exception {
        name: "class mask",
        words: &["_class_f16"],
        ours: Bits(0xff << 9),
        example: ("gfx900", "v_cmp_class_f16_sdwa vcc, v0, 0x3f800000"),
    },
    Exception {
        name: "constant for a pair of VGPRs",
        words: &["v_cvt_scalef32_sr_pk_fp4_f32"],
        ours: Refusal(&["expected 2 VGPRs"]),
        example: ("gfx950", "v_cvt_scalef32_sr_pk_fp4_f32 v0, 1.0, v1, v2"),
    },
    Exception {
        name: "abs in VOP3B",
        words: &["v_div_scale_"],
        ours: Refusal(&["no room for `abs`"]),
        example: ("gfx900", "v_div_scale_f32 v0, vcc, v1, |v2|, v3"),
    },
    Exception {
        name: "modifier of v_pk_fmac_f16",
        words: &["v_pk_fmac_f16"],
        ours: Refusal(&["cannot take `sext`", "does not take `op_sel`"]),
        example: ("gfx908", "v_pk_fmac_f16 v0, v1, v2 op_sel:[1,0]"),
    },
    Exception {
        name: "width of a DPP source",
        words: &["row_|wave_|quad_perm"],
        ours: Refusal(&["expected a VGPR", "expected 2 VGPRs"]),
        example: ("gfx90a", "v_rcp_f32 v0, v[2:3] row_shl:1"),
    },
    Exception {
        name: "64-bit DPP",
        words: &["v_cvt_f64_", "row_|wave_|quad_perm"],
        ours: Refusal(&["does not take"]),
        example: ("gfx900", "v_cvt_f64_i32 v[0:1], v2 row_shl:1"),
    },
    Exception {
        name: "scope of an atomic",
        words: &["_atomic_", "_f64", "sc1"],
        ours: Bits(1 << 25),
        example: ("gfx942", "flat_atomic_add_f64 a[0:1], v[2:3], a[4:5] sc0 sc1"),
    },
    Exception {
        name: "atomic returning to an AGPR",
        words: &["global_atomic_add_f32|global_atomic_pk_add_f16"],
        ours: Acceptance(&["operands are not valid for this GPU"]),
        example: ("gfx942", "global_atomic_add_f32 a0, v[2:3], a1, off sc0"),
    },
    Exception {
        name: "symbol named as a modifier",
        words: &[],
        ours: Acceptance(&["expected left paren after"]),
        example: ("gfx900", "v_add_f32 v0, abs, v1"),
    },
    Exception {
        name: "crash",
        words: &[],
        ours: Survival,
        example: ("gfx900", "exp mrt0 v0, v1, v2, v3 nocompr"),
    },
];

/// The name of the exception that covers a difference.
pub fn find(line: &str, ours: &Verdict, theirs: &Verdict) -> Option<&'static str> {
    let line = line.to_lowercase();
    let has_any = |message: &str, parts: &[&str]| parts.iter().any(|part| message.contains(part));
    let covers = |exception: &&Exception| {
        let mut words = exception.words.iter();
        words.all(|choices| choices.split('|').any(|word| line.contains(word)))
            && match (&exception.ours, ours, theirs) {
                (Refusal(parts), Verdict::Refused(message), Verdict::Bytes(_))
                | (Acceptance(parts), Verdict::Bytes(_), Verdict::Refused(message)) => {
                    has_any(message, parts)
                }
                (Bits(mask), Verdict::Bytes(ours), Verdict::Bytes(theirs)) => {
                    let word =
                        |bytes: &[u8]| Some(u64::from_le_bytes(bytes.try_into().ok()?) | mask);
                    word(ours).is_some() && word(ours) == word(theirs)
                }
                (Survival, _, Verdict::Crashed) => true,
                _ => false,
            }
    };
    EXCEPTIONS
        .iter()
        .find(covers)
        .map(|exception| exception.name)
}

/// Each exception is still a difference, and the page shows it.
pub fn check_examples() -> Result<(), Failed> {
    for Exception {
        name,
        example: (processor, line),
        ..
    } in EXCEPTIONS
    {
        let llvm = Llvm {
            tool: LLVM,
            processor,
        };
        let theirs = &llvm.assemble(&[line.to_string()])?[0];
        let ours = ours(
            Processor::named(processor).ok_or("unknown processor")?,
            line,
        );
        if agree(&ours, theirs) || find(line, &ours, theirs) != Some(name) {
            return Err(format!(
                "`{line}` is no example of \"{name}\": {ours:02x?}, {theirs:02x?}"
            )
            .into());
        }
        if !PAGE.contains(&line.replace('|', "\\|")) {
            return Err(format!("docs/instruction-syntax.md does not show `{line}`").into());
        }
    }
    Ok(())
}
