//! Seeded machine code for every opcode of every encoding, assigned or not.
//!
//! The layouts come from AMD's manuals, and share nothing with the decoder's.

use gcnemu_conformance::Random;
use gcnemu_isa_decode::{DecodeError, Generation, Processor, decode};

#[derive(Clone, Copy)]
enum Kind {
    /// Mostly zero.
    Modifier,
    /// A register number, mostly aligned.
    Register,
    /// An operand code.
    Source,
    Immediate,
    /// SDWA's selects. LLVM's printer crashes on the reserved value, 7.
    Select,
    DppControl,
    /// Often all ones, for `off`.
    ScalarAddress,
    /// Something that a few instructions need set, such as GDS or DMASK.
    Switch,
}

use Kind::*;

/// The lowest bit, the width, and what to fill it with.
type Field = (u32, u32, Kind);

struct Encoding {
    fixed: u64,
    /// The opcode's lowest bit, and the number of opcodes.
    opcode: (u32, u64),
    dwords: usize,
    fields: Vec<Field>,
}

fn flags(bits: impl IntoIterator<Item = u32>) -> Vec<Field> {
    bits.into_iter().map(|bit| (bit, 1, Modifier)).collect()
}

#[rustfmt::skip]
fn encodings(generation: Generation) -> Vec<Encoding> {
    let mut all = Vec::new();
    let mut add = |fixed, opcode, dwords, fields: &[&[Field]]| {
        all.push(Encoding { fixed, opcode, dwords, fields: fields.concat() });
    };
    let (ssrc0, ssrc1, sdst, simm16) = ((0, 8, Source), (8, 8, Source), (16, 7, Source), (0, 16, Immediate));
    let (src0, vsrc1, vdst) = ((0, 9, Source), (9, 8, Register), (17, 8, Register));
    let vop3 = [(0, 8, Register), (32, 9, Source), (41, 9, Source), (50, 9, Source)];
    let vop3 = [&vop3[..], &flags(8..16), &flags(59..64)].concat();
    let vgprs = [32, 40, 48, 56].map(|low| (low, 8, Register));
    let buffer = [(0, 12, Immediate), vgprs[0], vgprs[1], (48, 5, Register), (56, 8, Source)];
    let buffer = [&buffer[..], &flags([12, 13, 14, 53, 54, 55])].concat();
    let interpolate = [(0, 8, Immediate), (8, 8, Immediate), (18, 8, Register)];
    let export = [&[(0, 4, Immediate), (4, 6, Immediate)][..], &flags(10..14), &vgprs].concat();
    let (offset, format) = ((0, 16, Immediate), (19, 7, Immediate));

    add(0x8000_0000, (23, 96), 1, &[&[ssrc0, ssrc1, sdst]]);
    add(0xb000_0000, (23, 29), 1, &[&[simm16, sdst]]);
    add(0xbe80_0000, (8, 256), 1, &[&[ssrc0, sdst]]);
    add(0xbf00_0000, (16, 128), 1, &[&[ssrc0, ssrc1]]);
    add(0xbf80_0000, (16, 128), 1, &[&[simm16]]);
    add(0x0000_0000, (25, 62), 1, &[&[src0, vsrc1, vdst]]);
    add(0x7e00_0000, (9, 256), 1, &[&[src0, vdst]]);
    add(0x7c00_0000, (17, 256), 1, &[&[src0, vsrc1]]);
    add(0xe000_0000, (18, 128), 2, &[&buffer, &[(16, 1, Switch)], &flags([15, 17, 25])]);
    add(0xf000_0000, (18, 128), 2, &[&[(8, 4, Switch), vgprs[0], vgprs[1], (48, 5, Register), (53, 5, Register)],
        &flags([0, 7, 12, 13, 14, 15, 16, 17, 25, 62, 63])]);
    for segment in 0..4 {
        add(0xdc00_0000 | segment << 14, (18, 128), 2,
            &[&[(0, 13, Immediate), vgprs[0], vgprs[1], (48, 7, ScalarAddress), vgprs[3]], &flags([13, 16, 17, 25, 55])]);
    }
    // Every prefix, so that those which no encoding has are tried too.
    add(0xc000_0000, (26, 16), 2, &[&[(0, 8, Register)]]);
    if generation < Generation::Gfx8 {
        add(0xc000_0000, (22, 32), 1, &[&[(0, 8, Source), (8, 1, Immediate), (9, 6, Register), (15, 7, Source)]]);
        add(0xd000_0000, (17, 512), 2, &[&vop3]);
        add(0xc800_0000, (16, 4), 1, &[&interpolate]);
        add(0xd800_0000, (18, 256), 2, &[&[offset, (17, 1, Switch)], &vgprs]);
        add(0xe800_0000, (16, 8), 2, &[&buffer, &[format], &flags([15])]);
        add(0xf800_0000, (0, 1), 2, &[&export]);
        return all;
    }
    add(0xc000_0000, (18, 256), 2, &[&[(0, 6, Register), (6, 7, Source), (14, 1, Immediate), (17, 1, Immediate),
        (32, 21, Immediate), (57, 7, Source)], &flags([13, 15, 16, 53])]);
    add(0xd000_0000, (16, 1024), 2, &[&vop3]);
    // VOP3P again, with OP_SEL_HI at its usual value.
    add(0x1800_0000_d380_4000, (16, 128), 2, &[&vop3]);
    add(0xd400_0000, (16, 4), 1, &[&interpolate]);
    add(0xd800_0000, (17, 256), 2, &[&[offset, (16, 1, Switch)], &flags([25]), &vgprs]);
    add(0xe800_0000, (15, 16), 2, &[&buffer, &[format]]);
    add(0xc400_0000, (0, 1), 2, &[&export]);
    let sdwa = [(32, 8, Source), (40, 3, Select), (43, 1, Modifier), (48, 3, Select), (56, 3, Select)];
    let sdwa = [&sdwa[..], &flags([45, 46, 47, 51, 52, 53, 55, 59, 60, 61, 63])].concat();
    let dpp = [&[vgprs[0], (40, 9, DppControl), (56, 8, Immediate)][..], &flags(49..56)].concat();
    for (code, extension) in [(249, &sdwa), (250, &dpp)] {
        add(code, (25, 62), 2, &[&[vsrc1, vdst], extension]);
        add(code | 0x7e00_0000, (9, 128), 2, &[&[vdst], extension]);
        add(code | 0x7c00_0000, (17, 256), 2, &[&[vsrc1], extension]);
    }
    // DST_UNUSED's third value, apart because its fourth crashes LLVM too.
    add(249 | 2 << 43, (25, 62), 2, &[&[vsrc1, vdst], &sdwa[..2], &sdwa[3..]]);
    all
}

/// LLVM crashes when a 64-bit encoding names a literal, so those are `long`, and never do.
fn fill(random: &mut Random, (low, width, kind): Field, long: bool) -> u64 {
    let any = random.u64();
    let value = match kind {
        Switch => *random.pick(&[0, 0, 0, 1, 2, 3, any, any]),
        Modifier => random.chance(10).into(),
        Register => *random.pick(&[0, 0, 0, any & !3, any & !3, any & !1, any, !(any & 7)]),
        Source => {
            let (sgpr, named) = ((any % 104) & !1, 100 + any % 28);
            let (integer, other) = (128 + any % 81, 232 + any % 24);
            let (vgpr, last) = (256 | any & !1, 511 - any % 8);
            let other = if matches!(other, 249 | 250) {
                255
            } else {
                other
            };
            let code = *random.pick(&[0, sgpr, sgpr & !3, named, integer, other, 255, any]);
            let code = if matches!(code & 511, 249 | 250) {
                0
            } else {
                code
            };
            if width == 9 && random.chance(60) {
                *random.pick(&[vgpr, vgpr, vgpr, vgpr | 1, last])
            } else {
                code
            }
        }
        Immediate => *random.pick(&[0, any, any, any & 0xf, any & 0x7f, any & 0x3ff, any | 0x1f]),
        Select => *random.pick(&[0, 6, any % 7]),
        DppControl => *random.pick(&[
            any & 0xff,
            0x100 + any % 0x44,
            0x130 + any % 0x14,
            0x150 + any % 16,
            any,
        ]),
        ScalarAddress => *random.pick(&[0, 0, 0x7f, any & !1, any]),
    };
    match (value & ((1 << width) - 1), kind) {
        (255, Register | Source) if long => 254 << low,
        (value, _) => value << low,
    }
}

const PLAIN_ROUNDS: usize = 3;

/// Every instruction is valid in at least one of the plain rounds.
fn plain(round: usize, (low, width, kind): Field) -> u64 {
    let value = match kind {
        Source if width == 9 => [256, 0, if low % 32 == 0 { 256 } else { 0 }][round],
        Switch => [0, 3, 1][round],
        _ => 0,
    };
    (value & ((1 << width) - 1)) << low
}

/// Ordinary values, and those at and beside the inline constants of each type.
fn literal(random: &mut Random) -> u32 {
    let any = random.u32();
    let near = [
        0,
        64,
        65,
        0xffef,
        0xfff0,
        !15,
        !16,
        0x3c00,
        0x3118,
        0x3f80,
        0x1_3c00,
        0x3f80_0000,
        0x3e22_f983,
        0x3ff0_0000,
    ];
    if random.chance(60) {
        any
    } else {
        *random.pick(&near)
    }
}

/// Plain cases for each opcode, and `rounds` random ones if it is assigned. Each ends in a dword
/// that may serve as its literal.
pub fn generate(processor: Processor, rounds: usize) -> Vec<Vec<u8>> {
    let mut random = Random::new(processor.elf_machine().into());
    let mut cases = Vec::new();
    for encoding in encodings(processor.generation()) {
        let (shift, count) = encoding.opcode;
        // An encoding with few opcodes has as many fields to try as any other.
        let rounds = rounds * (64 / count as usize).max(1);
        for opcode in 0..count {
            for round in 0..PLAIN_ROUNDS + rounds {
                let mut word = encoding.fixed | opcode << shift;
                // Some cases leave most fields zero, since many instructions require that.
                let percent = *random.pick(&[100, 100, 100, 50]);
                for &field in &encoding.fields {
                    if round < PLAIN_ROUNDS {
                        word |= plain(round, field);
                    } else if random.chance(percent) {
                        word |= fill(&mut random, field, encoding.dwords == 2);
                    }
                }
                // LLVM crashes if a factor of an F8F6F4 product is not a register.
                if matches!(word as u32 >> 16, 0xd3ad | 0xd3ae) {
                    word |= 1 << 40 | 1 << 49;
                }
                let mut bytes = word.to_le_bytes()[..4 * encoding.dwords].to_vec();
                bytes.extend(literal(&mut random).to_le_bytes());
                let unassigned = matches!(
                    decode(processor, &bytes),
                    Err(DecodeError::UnknownOpcode(..))
                );
                cases.push(bytes);
                if unassigned && round + 1 >= PLAIN_ROUNDS {
                    break;
                }
            }
        }
    }
    if processor.generation() == Generation::Cdna4 {
        cases.extend((0..100 * rounds).map(|_| scaled_matrix(&mut random)));
    }
    cases
}

/// `v_mfma_ld_scale_b32`, and one of the two instructions that it is a prefix of.
fn scaled_matrix(random: &mut Random) -> Vec<u8> {
    let scales = [
        (11, 2, Immediate),
        (32, 9, Source),
        (41, 9, Source),
        (59, 2, Immediate),
    ];
    let product = [
        (0, 8, Register),
        (8, 3, Select),
        (32, 8, Register),
        (41, 8, Register),
        (50, 9, Source),
        (61, 3, Select),
    ];
    let opcode = *random.pick(&[0xd3ad_0800, 0xd3ae_0800]);
    let halves = [
        (
            0xd3ac_0000,
            [&scales[..], &flags([8, 13, 14, 50, 61])].concat(),
        ),
        (
            opcode | 1 << 40 | 1 << 49,
            [&product[..], &flags([12, 15, 59, 60])].concat(),
        ),
    ];
    let mut word = |(fixed, fields): (u64, Vec<Field>)| {
        fields
            .into_iter()
            .fold(fixed, |word, field| word | fill(random, field, true))
    };
    halves
        .into_iter()
        .flat_map(|half| word(half).to_le_bytes())
        .collect()
}

/// Replaces the literal by one that is also a whole instruction, in case LLVM reads it as one.
pub fn defuse(case: &mut [u8]) {
    if let 8 | 12 = case.len() {
        *case.last_chunk_mut().expect("a case ends in a dword") = 0xbf80_1234_u32.to_le_bytes();
    }
}
