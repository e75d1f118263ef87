//! Tests that need no outside tool. The sweep against LLVM is in `conformance/`.

mod fields;
mod generator;
mod guarantees;

use gcnemu_isa_decode::*;

fn processor(name: &str) -> Processor {
    Processor::named(name).expect("a known processor")
}

fn bytes(hex: &str) -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).expect("hexadecimal digits");
    (0..hex.len()).step_by(2).map(byte).collect()
}

#[test]
fn lines_of_bytes_and_text() {
    let lines = include_str!("lines.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let [name, hex, expected] = line.splitn(3, "  ").collect::<Vec<_>>()[..] else {
            panic!("not three columns: {line}");
        };
        let (processor, bytes) = (processor(name), bytes(hex));
        let text = match decode(processor, &bytes) {
            Ok(instruction) => {
                assert_eq!(usize::from(instruction.size), bytes.len(), "{line}");
                instruction.display(processor).to_string()
            }
            Err(error) => format!("error: {error}"),
        };
        assert_eq!(text, expected.trim(), "{line}");
    }
}

#[test]
fn an_instruction_stays_small() {
    assert_eq!(size_of::<Instruction>(), 88);
}

#[test]
fn inline_floats_have_the_manuals_bits() {
    let bits = |float: InlineFloat| {
        (
            float.f16_bits(),
            float.bf16_bits(),
            float.f32_bits(),
            float.f64_bits(),
        )
    };
    assert_eq!(
        bits(InlineFloat::MinusFour),
        (0xc400, 0xc080, 0xc080_0000, 0xc010 << 48)
    );
    assert_eq!(
        bits(InlineFloat::InverseTwoPi),
        (0x3118, 0x3e22, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882)
    );
}

#[test]
fn gfx9_has_two_more_bits_of_vmcnt() {
    let counts = |name| WaitCounts::decode(processor(name), 0x8a53);
    assert_eq!(
        counts("gfx803"),
        WaitCounts {
            vm: 3,
            exp: 5,
            lgkm: 10
        }
    );
    assert_eq!(
        counts("gfx900"),
        WaitCounts {
            vm: 35,
            exp: 5,
            lgkm: 10
        }
    );
}

#[test]
fn one_meaning_has_several_spellings() {
    let spellings = |opcode: Opcode| {
        ["gfx600", "gfx803", "gfx900"].map(|name| opcode.mnemonic(processor(name)))
    };
    assert_eq!(
        spellings(Opcode::VAddCoU32),
        ["v_add_i32", "v_add_u32", "v_add_co_u32"].map(Some)
    );
    assert_eq!(spellings(Opcode::VAddU32), [None, None, Some("v_add_u32")]);
    assert_eq!(
        spellings(Opcode::VMadLegacyF16),
        [None, Some("v_mad_f16"), Some("v_mad_legacy_f16")]
    );
}

/// The shape and the operands of a product are separate columns, which must agree.
#[test]
fn matrix_operands_hold_their_matrices() {
    let bits = |element| match element {
        Element::F64 => 64,
        Element::F32 | Element::XF32 => 32,
        Element::F16 | Element::BF16 => 16,
        Element::I8 | Element::FP8 | Element::BF8 | Element::F8F6F4 => 8,
    };
    let held = |operand: Type| u32::from(operand.dwords()) * 32 * 64;
    for opcode in Opcode::ALL {
        let row = opcode.row();
        let Action::Matrix(shape) = row.action else {
            continue;
        };
        let [m, n, k, blocks] = [shape.m, shape.n, shape.k, shape.blocks].map(u32::from);
        let stored = if shape.sparse { k / 2 } else { k };
        assert_eq!(
            held(row.src[0]),
            blocks * m * stored * bits(shape.a),
            "{opcode:?}"
        );
        assert_eq!(
            held(row.src[1]),
            blocks * k * n * bits(shape.b),
            "{opcode:?}"
        );
        assert_eq!(
            held(row.dst),
            blocks * m * n * bits(shape.a).max(32),
            "{opcode:?}"
        );
    }
}
