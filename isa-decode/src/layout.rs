//! Where each encoding keeps its fields, counted in bits from the start of the instruction.

use std::ops::RangeInclusive;

use crate::{Format, Generation, Generation::*};

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    low: u8,
    width: u8,
}

impl Field {
    /// What a generation has in place of a field that it lacks. It reads as zero.
    const ABSENT: Field = bits("", 0, 0).narrowed(0);

    pub fn get(self, word: u64) -> u32 {
        (word >> self.low & ((1 << self.width) - 1)) as u32
    }

    pub fn get_signed(self, word: u64) -> i32 {
        let spare = 32 - self.width;
        (self.get(word) << spare) as i32 >> spare
    }

    /// The low bits of `value`, in their place.
    pub fn place(self, value: u64) -> u64 {
        (value & self.largest()) << self.low
    }

    /// Zero for a field that the generation lacks.
    pub fn largest(self) -> u64 {
        (1 << self.width) - 1
    }

    const fn narrowed(self, width: u8) -> Field {
        Field { width, ..self }
    }

    fn on(self, generations: RangeInclusive<Generation>, generation: Generation) -> Field {
        if generations.contains(&generation) {
            self
        } else {
            Field::ABSENT
        }
    }
}

const fn bits(name: &'static str, high: u8, low: u8) -> Field {
    Field {
        name,
        low,
        width: high - low + 1,
    }
}

const fn bit(name: &'static str, at: u8) -> Field {
    bits(name, at, at)
}

/// gfx8 moved many fields.
fn moved(generation: Generation, early: Field, late: Field) -> Field {
    if generation < Gfx8 { early } else { late }
}

/// How to recognise an encoding.
pub struct Header {
    pub format: Format,
    /// The top bits of the first dword, and how many they are.
    prefix: (u32, u8),
    pub opcode: Field,
    /// Without any literal or SDWA or DPP dword.
    pub dwords: u8,
    generations: RangeInclusive<Generation>,
}

const fn header(
    format: Format,
    prefix: (u32, u8),
    (high, low): (u8, u8),
    dwords: u8,
    generations: RangeInclusive<Generation>,
) -> Header {
    Header {
        format,
        prefix,
        opcode: bits("OP", high, low),
        dwords,
        generations,
    }
}

/// A prefix stands before any shorter one that it starts with.
#[rustfmt::skip]
static HEADERS: &[Header] = &[
    header(Format::Vop1,   (0b0111111, 7),   (16, 9),  1, Gfx6..=Cdna4),
    header(Format::Vopc,   (0b0111110, 7),   (24, 17), 1, Gfx6..=Cdna4),
    header(Format::Vop2,   (0b0, 1),         (30, 25), 1, Gfx6..=Cdna4),
    header(Format::Sop1,   (0b101111101, 9), (15, 8),  1, Gfx6..=Cdna4),
    header(Format::Sopc,   (0b101111110, 9), (22, 16), 1, Gfx6..=Cdna4),
    header(Format::Sopp,   (0b101111111, 9), (22, 16), 1, Gfx6..=Cdna4),
    header(Format::Sopk,   (0b1011, 4),      (27, 23), 1, Gfx6..=Cdna4),
    header(Format::Sop2,   (0b10, 2),        (29, 23), 1, Gfx6..=Cdna4),
    header(Format::Smem,   (0b11000, 5),     (26, 22), 1, Gfx6..=Gfx7),
    header(Format::Smem,   (0b110000, 6),    (25, 18), 2, Gfx8..=Cdna4),
    header(Format::Vop3p,  (0b110100111, 9), (22, 16), 2, Gfx9..=Cdna4),
    header(Format::Vop3,   (0b110100, 6),    (25, 17), 2, Gfx6..=Gfx7),
    header(Format::Vop3,   (0b110100, 6),    (25, 16), 2, Gfx8..=Cdna4),
    header(Format::Vintrp, (0b110010, 6),    (17, 16), 1, Gfx6..=Gfx7),
    header(Format::Vintrp, (0b110101, 6),    (17, 16), 1, Gfx8..=Cdna4),
    header(Format::Ds,     (0b110110, 6),    (25, 18), 2, Gfx6..=Gfx7),
    header(Format::Ds,     (0b110110, 6),    (24, 17), 2, Gfx8..=Cdna4),
    header(Format::Flat,   (0b110111, 6),    (24, 18), 2, Gfx7..=Cdna4),
    header(Format::Mubuf,  (0b111000, 6),    (24, 18), 2, Gfx6..=Cdna4),
    header(Format::Mtbuf,  (0b111010, 6),    (18, 16), 2, Gfx6..=Gfx7),
    header(Format::Mtbuf,  (0b111010, 6),    (18, 15), 2, Gfx8..=Cdna4),
    header(Format::Mimg,   (0b111100, 6),    (24, 18), 2, Gfx6..=Cdna4),
    // EXP has no opcode; bit 26 is a zero of its prefix on gfx6, and bit 27 on gfx8.
    header(Format::Exp,    (0b111110, 6),    (26, 26), 2, Gfx6..=Gfx7),
    header(Format::Exp,    (0b110001, 6),    (27, 27), 2, Gfx8..=Cdna4),
];

impl Header {
    pub fn of(generation: Generation, first: u32) -> Option<&'static Header> {
        HEADERS.iter().find(|header| {
            let (prefix, length) = header.prefix;
            first >> (32 - length) == prefix && header.generations.contains(&generation)
        })
    }

    /// GLOBAL and SCRATCH have FLAT's header, and a scaled product has VOP3P's.
    pub fn of_format(generation: Generation, format: Format) -> &'static Header {
        let format = match format {
            Format::Global | Format::Scratch => Format::Flat,
            Format::Scaled => Format::Vop3p,
            _ => format,
        };
        let mut headers = HEADERS.iter();
        headers
            .find(|header| header.format == format && header.generations.contains(&generation))
            .expect("the table gives a chip only the encodings that it has")
    }

    /// The instruction with this opcode and every other field zero.
    pub fn blank(&self, number: u16) -> u64 {
        let (prefix, length) = self.prefix;
        u64::from(prefix << (32 - length)) | self.opcode.place(number.into())
    }
}

/// The codes of source operands.
pub mod code {
    pub const ZERO: u16 = 128;
    pub const FIRST_FLOAT: u16 = 240;
    pub const SDWA: u16 = 249;
    pub const DPP: u16 = 250;
    pub const LDS_DIRECT: u16 = 254;
    pub const LITERAL: u16 = 255;
    pub const FIRST_VGPR: u16 = 256;
}

pub mod sop {
    use super::*;
    pub const SRC: [Field; 2] = [bits("SSRC0", 7, 0), bits("SSRC1", 15, 8)];
    pub const DST: Field = bits("SDST", 22, 16);
    pub const IMMEDIATE: Field = bits("SIMM16", 15, 0);
}

pub mod smrd {
    use super::*;
    pub const OFFSET: Field = bits("OFFSET", 7, 0);
    pub const IMM: Field = bit("IMM", 8);
    pub const BASE: Field = bits("SBASE", 14, 9);
    pub const DATA: Field = bits("SDST", 21, 15);
}

pub mod smem {
    use super::*;
    pub const BASE: Field = bits("SBASE", 5, 0);
    pub const DATA: Field = bits("SDATA", 12, 6);
    pub const GLC: Field = bit("GLC", 16);
    pub const IMM: Field = bit("IMM", 17);
    pub const UNSIGNED_OFFSET: Field = bits("OFFSET", 51, 32);
    pub const SIGNED_OFFSET: Field = bits("OFFSET", 52, 32);
    pub const OFFSET_REGISTER: Field = bits("OFFSET", 38, 32);
    pub const SOFFSET: Field = bits("SOFFSET", 63, 57);

    pub fn soe(generation: Generation) -> Field {
        bit("SOE", 14).on(Gfx9..=Cdna4, generation)
    }
}

/// VOP1, VOP2 and VOPC.
pub mod vop {
    use super::*;
    pub const SRC0: Field = bits("SRC0", 8, 0);
    pub const SRC1: Field = bits("VSRC1", 16, 9);
    pub const DST: Field = bits("VDST", 24, 17);
}

pub mod sdwa {
    use super::*;
    pub const SRC0: Field = bits("SRC0", 39, 32);
    pub const DST_SEL: Field = bits("DST_SEL", 42, 40);
    pub const DST_UNUSED: Field = bits("DST_UNUSED", 44, 43);
    pub const CLAMP: Field = bit("CLAMP", 45);
    pub const SDST: Field = bits("SDST", 46, 40);
    pub const SD: Field = bit("SD", 47);
    pub const SEL: [Field; 2] = [bits("SRC0_SEL", 50, 48), bits("SRC1_SEL", 58, 56)];
    pub const SEXT: [Field; 2] = [bit("SRC0_SEXT", 51), bit("SRC1_SEXT", 59)];
    pub const NEG: [Field; 2] = [bit("SRC0_NEG", 52), bit("SRC1_NEG", 60)];
    pub const ABS: [Field; 2] = [bit("SRC0_ABS", 53), bit("SRC1_ABS", 61)];

    pub fn omod(generation: Generation) -> Field {
        bits("OMOD", 47, 46).on(Gfx9..=Cdna4, generation)
    }

    pub fn scalar(generation: Generation) -> [Field; 2] {
        [bit("S0", 55), bit("S1", 63)].map(|field| field.on(Gfx9..=Cdna4, generation))
    }
}

pub mod dpp {
    use super::*;
    pub const SRC0: Field = bits("SRC0", 39, 32);
    pub const CONTROL: Field = bits("DPP_CTRL", 48, 40);
    pub const BOUND_CTRL: Field = bit("BOUND_CTRL", 51);
    pub const NEG: [Field; 2] = [bit("SRC0_NEG", 52), bit("SRC1_NEG", 54)];
    pub const ABS: [Field; 2] = [bit("SRC0_ABS", 53), bit("SRC1_ABS", 55)];
    pub const BANK_MASK: Field = bits("BANK_MASK", 59, 56);
    pub const ROW_MASK: Field = bits("ROW_MASK", 63, 60);
}

pub mod vop3 {
    use super::*;
    pub const DST: Field = bits("VDST", 7, 0);
    pub const ABS: Field = bits("ABS", 10, 8);
    pub const SDST: Field = bits("SDST", 14, 8);
    pub const SRC: [Field; 3] = [
        bits("SRC0", 40, 32),
        bits("SRC1", 49, 41),
        bits("SRC2", 58, 50),
    ];
    pub const OMOD: Field = bits("OMOD", 60, 59);
    pub const NEG: Field = bits("NEG", 63, 61);
    pub const ATTRIBUTE: Field = bits("ATTR", 37, 32);
    pub const CHANNEL: Field = bits("ATTRCHAN", 39, 38);
    pub const HIGH: Field = bit("HIGH", 40);

    pub fn op_sel(generation: Generation) -> Field {
        bits("OP_SEL", 14, 11).on(Gfx9..=Cdna4, generation)
    }

    /// Before gfx8, VOP3B has none.
    pub fn clamp(generation: Generation, has_sdst: bool) -> Field {
        let early = if has_sdst {
            Field::ABSENT
        } else {
            bit("CLAMP", 11)
        };
        moved(generation, early, bit("CLAMP", 15))
    }

    /// The VOP3 opcodes that stand for those of each short encoding.
    pub fn promoted(generation: Generation) -> &'static [(Format, std::ops::Range<u16>)] {
        use Format::*;
        if generation < Gfx8 {
            &[(Vopc, 0..256), (Vop2, 256..320), (Vop1, 384..512)]
        } else {
            &[
                (Vopc, 0..256),
                (Vop2, 256..320),
                (Vop1, 320..448),
                (Vintrp, 624..628),
            ]
        }
    }
}

/// The fields in which VOP3P differs from VOP3.
pub mod vop3p {
    use super::*;
    pub const NEG_HI: Field = bits("NEG_HI", 10, 8);
    pub const OP_SEL: Field = bits("OP_SEL", 13, 11);
    pub const OP_SEL_HI: [Field; 3] = [
        bit("OP_SEL_HI", 59),
        bit("OP_SEL_HI", 60),
        bit("OP_SEL_HI", 14),
    ];
    pub const CLAMP: Field = bit("CLAMP", 15);
}

pub mod mai {
    use super::*;
    pub const CBSZ: Field = bits("CBSZ", 10, 8);
    pub const ABID: Field = bits("ABID", 14, 11);
    pub const ACC_CD: Field = bit("ACC_CD", 15);
    pub const ACC: [Field; 2] = [bit("ACC", 59), bit("ACC", 60)];
    pub const BLGP: Field = bits("BLGP", 63, 61);
}

pub mod vintrp {
    use super::*;
    pub const SRC: Field = bits("VSRC", 7, 0);
    pub const CHANNEL: Field = bits("ATTRCHAN", 9, 8);
    pub const ATTRIBUTE: Field = bits("ATTR", 15, 10);
    pub const DST: Field = bits("VDST", 25, 18);
}

pub mod ds {
    use super::*;
    pub const OFFSET: Field = bits("OFFSET", 15, 0);
    pub const ADDRESS: Field = bits("ADDR", 39, 32);
    pub const DATA: [Field; 2] = [bits("DATA0", 47, 40), bits("DATA1", 55, 48)];
    pub const DST: Field = bits("VDST", 63, 56);

    pub fn gds(generation: Generation) -> Field {
        moved(generation, bit("GDS", 17), bit("GDS", 16))
    }

    pub fn acc(generation: Generation) -> Field {
        bit("ACC", 25).on(Gfx8..=Cdna4, generation)
    }
}

pub mod flat {
    use super::*;
    pub const OFFSET: Field = bits("OFFSET", 12, 0);
    /// From gfx940 on it is SVE, which says that a scratch access has a vector address.
    pub const LDS: Field = bit("LDS", 13);
    pub const SEGMENT: Field = bits("SEG", 15, 14);
    pub const GLC: Field = bit("GLC", 16);
    pub const SLC: Field = bit("SLC", 17);
    pub const ADDRESS: Field = bits("ADDR", 39, 32);
    pub const DATA: Field = bits("DATA", 47, 40);
    pub const SADDR: Field = bits("SADDR", 54, 48);
    pub const NO_SADDR: u16 = 0x7f;
    /// Before gfx90a it is TFE or NV, which LLVM does not know.
    pub const ACC: Field = bit("ACC", 55);
    pub const DST: Field = bits("VDST", 63, 56);

    pub fn scc(generation: Generation) -> Field {
        bit("SCC", 25).on(Cdna2..=Cdna4, generation)
    }
}

/// MUBUF and MTBUF.
pub mod buffer {
    use super::*;
    pub const OFFSET: Field = bits("OFFSET", 11, 0);
    pub const OFFEN: Field = bit("OFFEN", 12);
    pub const IDXEN: Field = bit("IDXEN", 13);
    pub const GLC: Field = bit("GLC", 14);
    pub const DATA_FORMAT: Field = bits("DFMT", 22, 19);
    pub const NUMBER_FORMAT: Field = bits("NFMT", 25, 23);
    pub const ADDRESS: Field = bits("VADDR", 39, 32);
    pub const DATA: Field = bits("VDATA", 47, 40);
    pub const RESOURCE: Field = bits("SRSRC", 52, 48);
    pub const SOFFSET: Field = bits("SOFFSET", 63, 56);

    pub fn addr64(generation: Generation) -> Field {
        bit("ADDR64", 15).on(Gfx6..=Gfx7, generation)
    }

    pub fn lds(typed: bool) -> Field {
        if typed { Field::ABSENT } else { bit("LDS", 16) }
    }

    pub fn slc(generation: Generation, typed: bool) -> Field {
        bit("SLC", if typed || generation < Gfx8 { 54 } else { 17 })
    }

    pub fn scc(generation: Generation, typed: bool) -> Field {
        bit("SCC", if typed { 53 } else { 15 }).on(Cdna2..=Cdna4, generation)
    }

    pub fn tfe(generation: Generation) -> Field {
        bit("TFE", 55).on(Gfx6..=Cdna1, generation)
    }

    pub fn acc(generation: Generation) -> Field {
        bit("ACC", 55).on(Cdna2..=Cdna4, generation)
    }
}

pub mod mimg {
    use super::*;
    /// Later generations keep an eighth bit of the opcode here.
    pub const OPM: Field = bit("OPM", 0);
    pub const DMASK: Field = bits("DMASK", 11, 8);
    pub const UNORM: Field = bit("UNRM", 12);
    pub const GLC: Field = bit("GLC", 13);
    pub const DA: Field = bit("DA", 14);
    pub const LWE: Field = bit("LWE", 17);
    pub const SLC: Field = bit("SLC", 25);
    pub const ADDRESS: Field = bits("VADDR", 39, 32);
    pub const DATA: Field = bits("VDATA", 47, 40);
    pub const RESOURCE: Field = bits("SRSRC", 52, 48);
    pub const SAMPLER: Field = bits("SSAMP", 57, 53);
    pub const D16: Field = bit("D16", 63);

    pub fn scc(generation: Generation) -> Field {
        bit("SCC", 7).on(Cdna2..=Cdna4, generation)
    }

    pub fn r128(generation: Generation) -> Field {
        bit("R128", 15).on(Gfx6..=Gfx8, generation)
    }

    pub fn a16(generation: Generation) -> Field {
        bit("A16", 15).on(Gfx9..=Cdna4, generation)
    }

    pub fn tfe(generation: Generation) -> Field {
        bit("TFE", 16).on(Gfx6..=Cdna1, generation)
    }

    pub fn acc(generation: Generation) -> Field {
        bit("ACC", 16).on(Cdna2..=Cdna4, generation)
    }
}

pub mod exp {
    use super::*;
    pub const ENABLE: Field = bits("EN", 3, 0);
    pub const TARGET: Field = bits("TARGET", 9, 4);
    pub const COMPRESSED: Field = bit("COMPR", 10);
    pub const DONE: Field = bit("DONE", 11);
    pub const VALID_MASK: Field = bit("VM", 12);
    pub const SRC: [Field; 4] = [
        bits("VSRC0", 39, 32),
        bits("VSRC1", 47, 40),
        bits("VSRC2", 55, 48),
        bits("VSRC3", 63, 56),
    ];
}
