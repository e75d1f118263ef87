//! Opcodes and their rows, generated from `table/`.

use crate::Processor;
use crate::row::*;

include!(concat!(env!("OUT_DIR"), "/table.rs"));

/// How some chips name and number an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spelling {
    chips: u32,
    pub mnemonic: &'static str,
    /// The shortest encoding.
    pub format: Format,
    pub number: u16,
}

impl Opcode {
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// `None` where the chip lacks the instruction.
    pub fn mnemonic(self, processor: Processor) -> Option<&'static str> {
        self.spelling(processor).map(|spelling| spelling.mnemonic)
    }

    pub fn spelling(self, processor: Processor) -> Option<&'static Spelling> {
        let mut spellings = SPELLINGS[self as usize].iter();
        spellings.find(|spelling| spelling.chips & processor.bit() != 0)
    }

    pub(crate) fn find(processor: Processor, format: Format, number: u16) -> Option<Opcode> {
        let first = INDEX.partition_point(|&(code, ..)| code < (format, number));
        INDEX[first..]
            .iter()
            .take_while(|&&(code, ..)| code == (format, number))
            .find(|(_, chips, _)| chips & processor.bit() != 0)
            .map(|&(.., opcode)| opcode)
    }

    /// The sources that have a field of their own, as a bit for each.
    pub(crate) fn encoded_sources(self) -> u8 {
        let count = if self.row().has(Trait::Accumulates) {
            2
        } else {
            3
        };
        let present = |&n: &usize| !matches!(self.row().src[n], Type::None | Type::Mask);
        (0..count).filter(present).map(|n| 1 << n).sum()
    }

    /// The sources on which `abs` and `neg` act.
    pub(crate) fn signed_sources(self) -> u8 {
        let signed = |&n: &usize| self.row().src[n].is_float() || self == Opcode::VCndmaskB32;
        let floats: u8 = (0..3).filter(signed).map(|n| 1 << n).sum();
        if self.row().has(Trait::Signs) {
            floats & self.encoded_sources()
        } else {
            0
        }
    }

    /// Whether its groups of VGPRs must start at an even one, from gfx90a on.
    pub(crate) fn aligns_vgprs(self) -> bool {
        self != Opcode::DsReadB96TrB6
    }

    /// Whether SDWA can choose a part of the destination.
    pub(crate) fn selects_dst(self) -> bool {
        use Opcode::*;
        self.row().dst != Type::None
            && !matches!(self, VCvtF32Fp8 | VCvtF32Bf8 | VCvtPkF32Fp8 | VCvtPkF32Bf8)
    }

    /// Whether the instruction, whose shortest encoding is `format`, has a VOP3 form too.
    pub(crate) fn has_both_lengths(self, format: Format) -> bool {
        // gfx8 moved the lane accesses from VOP2 to VOP3; no chip has them in both.
        matches!(
            format,
            Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vintrp
        ) && !self.row().has(Trait::ShortOnly)
            && !matches!(self, Opcode::VReadlaneB32 | Opcode::VWritelaneB32)
    }
}
