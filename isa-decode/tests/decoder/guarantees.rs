//! Whatever the bytes, decoding does not panic and gives only what the interpreter can trust.

use std::collections::HashSet;

use gcnemu_isa_decode::*;

/// Marsaglia's xorshift.
fn next(state: &mut u64) -> u64 {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    *state
}

/// Few uniformly random words are valid, so the bits below the opcode are often thinned out.
fn random_bytes(state: &mut u64) -> Vec<u8> {
    let mut word = next(state) | (next(state) & 3) << 30;
    for _ in 0..next(state) % 4 {
        word &= next(state) | 0xffff_0000;
    }
    [word, next(state)]
        .into_iter()
        .flat_map(u64::to_le_bytes)
        .collect()
}

#[test]
fn random_bytes_give_a_sound_instruction_or_an_error() {
    let mut state = 0x6763_6e65_6d75;
    let mut seen = HashSet::new();
    for processor in Processor::all() {
        for _ in 0..20_000 {
            let bytes = random_bytes(&mut state);
            let Ok(instruction) = decode(processor, &bytes) else {
                continue;
            };
            let text = instruction.display(processor).to_string();
            assert!(text.starts_with(instruction.opcode.mnemonic(processor).expect("a spelling")));
            let size = usize::from(instruction.size);
            assert_eq!(decode(processor, &bytes[..size]), Ok(instruction), "{text}");
            assert_eq!(
                decode(processor, &bytes[..size - 1]),
                Err(DecodeError::Truncated),
                "{text}"
            );
            for (operand, dwords, place) in operands(processor, &instruction) {
                assert!(
                    is_sound(processor, operand, dwords, place),
                    "{operand:?} in {text} on {processor}"
                );
            }
            if let Body::Vector(vector) = instruction.body {
                assert!(
                    has_sound_modifiers(&vector, instruction.opcode.row()),
                    "{text}"
                );
            }
            seen.insert(instruction.opcode);
        }
    }
    assert!(
        seen.len() > Opcode::ALL.len() * 3 / 4,
        "only {} opcodes came up",
        seen.len()
    );
}

/// ABS, OP_SEL, CLAMP, OMOD and NEG of VOP3, or what VOP3P keeps in their place.
#[test]
fn no_modifier_of_a_long_encoding_is_dropped() {
    let mut tried = 0;
    for processor in Processor::all().filter(|it| it.generation() >= Generation::Gfx9) {
        for number in 0..1024 {
            let packed = number >= 0x380;
            let op_sel_hi = if packed { 0x1800_0000_0000_4000 } else { 0 };
            let word: u64 = 0x0400_0100_d000_0000 | 1 << 49 | op_sel_hi | number << 16;
            let Ok(plain) = decode(processor, &word.to_le_bytes()) else {
                continue;
            };
            let row = plain.opcode.row();
            if row.action == Action::Graphics {
                continue;
            }
            // OP_SEL_HI means nothing to an absent source, or to a move of an AGPR.
            let moves = row.has(Trait::AgprDst) || row.has(Trait::AgprSource);
            let means_nothing = |bit| match bit {
                14 => packed && row.src[2] == Type::None,
                59 | 60 => packed && moves,
                // gfx908's products have no ACC_CD.
                15 => {
                    processor.generation() == Generation::Cdna1
                        && matches!(row.action, Action::Matrix(_))
                }
                _ => false,
            };
            for bit in (8..16).chain(59..64).filter(|&bit| !means_nothing(bit)) {
                let flipped = decode(processor, &(word ^ 1 << bit).to_le_bytes());
                assert_ne!(flipped, Ok(plain), "bit {bit} on {processor}");
                tried += 1;
            }
        }
    }
    assert!(tried > 10_000);
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    ScalarRegister,
    ScalarValue,
    VectorRegister,
    Anything,
}

fn is_sound(processor: Processor, operand: Operand, dwords: u8, place: Place) -> bool {
    let fits = |first: u8, limit| dwords > 0 && u32::from(first) + u32::from(dwords) <= limit;
    match operand {
        Operand::None => dwords == 0,
        Operand::Sgpr(first) => {
            place != Place::VectorRegister && fits(first, 128) && (dwords == 1 || first % 2 == 0)
        }
        Operand::Agpr(_) if processor.generation() < Generation::Cdna1 => false,
        Operand::Vgpr(first) | Operand::Agpr(first) => {
            matches!(place, Place::VectorRegister | Place::Anything) && fits(first, 256)
        }
        Operand::Integer(value) if !(-16..=64).contains(&value) => false,
        _ => dwords > 0 && matches!(place, Place::ScalarValue | Place::Anything),
    }
}

fn has_sound_modifiers(vector: &Vector, row: &Row) -> bool {
    let absent = |n: usize| matches!(row.src[n], Type::None | Type::Mask);
    let signs = vector.neg | vector.abs;
    let sdwa = matches!(vector.encoding, VectorEncoding::Sdwa(_));
    (signs == 0 || row.has(Trait::Signs))
        && (0..3).all(|n| !absent(n) || signs >> n & 1 == 0)
        && (vector.op_sel == 0 || row.has(Trait::OpSel))
        && (!vector.clamp || sdwa || row.has(Trait::Clamp))
        && (vector.omod == OutputModifier::None || row.has(Trait::Omod))
}

/// Each operand, its size, and what may stand there.
fn operands(processor: Processor, instruction: &Instruction) -> Vec<(Operand, u8, Place)> {
    use Place::*;
    let row = instruction.opcode.row();
    let (dst, src) = (row.dst.dwords(), row.src.map(Type::dwords));
    let optional =
        |operand, dwords: u8, place| (operand, dwords * u8::from(operand != Operand::None), place);
    match instruction.body {
        Body::Scalar(it) => vec![
            (it.dst, dst, ScalarRegister),
            (it.src[0], src[0], ScalarValue),
            (it.src[1], src[1], ScalarValue),
        ],
        Body::ScalarMemory(it) => vec![
            (it.data, row.data_dwords(), ScalarRegister),
            optional(it.base, row.base_dwords(), ScalarRegister),
            optional(it.soffset, 1, ScalarValue),
        ],
        Body::Vector(it) | Body::Interpolate(Interpolate { vector: it, .. }) => {
            let masks = row.has(Trait::CarryOut) || matches!(row.action, Action::Compare(_));
            let source = |n| {
                let kind = it.source_type(row, n);
                (
                    it.src[n],
                    kind.dwords(),
                    if kind == Type::Mask {
                        ScalarValue
                    } else {
                        Anything
                    },
                )
            };
            vec![
                (
                    it.dst,
                    dst,
                    if row.has(Trait::ScalarDst) {
                        ScalarRegister
                    } else {
                        VectorRegister
                    },
                ),
                (it.mask_dst, 2 * u8::from(masks), ScalarRegister),
                source(0),
                source(1),
                source(2),
            ]
        }
        Body::DataShare(it) => vec![
            (it.dst, dst, VectorRegister),
            optional(it.address, 1, VectorRegister),
            (it.data[0], src[0], VectorRegister),
            (it.data[1], src[1], VectorRegister),
        ],
        Body::Flat(it) => vec![
            optional(it.dst, dst, VectorRegister),
            optional(it.address, it.address_dwords(), VectorRegister),
            optional(it.saddr, it.saddr_dwords(), ScalarRegister),
            (it.data, src[0], VectorRegister),
        ],
        Body::Buffer(it) => vec![
            (
                it.data,
                it.data_dwords(row, processor) * u8::from(!it.lds),
                VectorRegister,
            ),
            (it.address, it.address_dwords(), VectorRegister),
            optional(it.resource, 4, ScalarRegister),
            optional(it.soffset, 1, ScalarValue),
        ],
        Body::Image(it) => vec![
            (it.data, it.data_dwords(row, processor), VectorRegister),
            (it.address, src[1], VectorRegister),
            (it.resource, 8, ScalarRegister),
            optional(it.sampler, 4, ScalarRegister),
        ],
        Body::Export(_) => vec![],
    }
}
