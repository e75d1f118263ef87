//! Why two instructions that behaved alike may still not be called equivalent.
//!
//! Random states can miss a difference, and the emulator shows only part of what a chip does. So
//! the two may differ only in how they spell one computation.

use gcnemu_isa_decode::{
    Body, Instruction, Operand, Processor, Special, Timing, Trait, VectorEncoding,
};

use super::fields;
use super::inputs::{Input, inputs};

/// The fields that say what an ALU instruction reads. Running shows all of their effect.
const SOURCE_FIELDS: &[&str] = &[
    "encoding",
    "opcode",
    "src0",
    "src1",
    "src2",
    "neg",
    "neg_hi",
    "abs",
    "op_sel",
    "op_sel_hi",
    "src_sel",
    "sign_extend",
];

/// Whether the two decode to one operation on the same operands, such as VOP2 and its VOP3 form,
/// or an inline constant and a literal of the same value.
pub fn is_respelling(pair: &[Instruction; 2], differing: &[&str]) -> bool {
    let is_plain = |instruction: &Instruction| match instruction.body {
        Body::Vector(it) => matches!(it.encoding, VectorEncoding::Short | VectorEncoding::Long),
        _ => true,
    };
    let is_spelling = |name: &&str| match *name {
        "encoding" => pair.iter().all(is_plain),
        "src0" | "src1" | "src2" => pair.iter().all(|it| is_plain(it) && is_arithmetic(it)),
        _ => false,
    };
    differing.iter().all(is_spelling) && inputs(&pair[0]) == inputs(&pair[1])
}

pub fn doubt(
    processor: Processor,
    bytes: [&[u8]; 2],
    pair: &[Instruction; 2],
    differing: &[&str],
) -> Option<String> {
    let is_arithmetic = pair.iter().all(is_arithmetic);
    let other_opcode = pair[0].opcode != pair[1].opcode;
    let is_shown = |name: &&str| match *name {
        "encoding" => true,
        "immediate" => is_arithmetic && other_opcode,
        _ => is_arithmetic && SOURCE_FIELDS.contains(name),
    };
    let [unknown, other_unknown] = [0, 1].map(|side| {
        let mut bits = fields::ignored_bits(processor, bytes[side]);
        bits.retain(|&bit| !is_in_operand_field(&pair[side], bytes[side], bit));
        bits
    });
    let [read, other_read] = pair.each_ref().map(inputs);
    if let Some(hidden) = differing.iter().find(|name| !is_shown(name)) {
        Some(format!("running does not show all that `{hidden}` does"))
    } else if unknown != other_unknown {
        Some("they differ in bits whose effect gcnemu does not model".into())
    } else if other_opcode && pair.iter().any(|it| has_hidden_traits(processor, it)) {
        Some("gcnemu shows neither exceptions nor a chip's own approximations".into())
    } else if read.iter().any(is_never_varied) && !is_respelling(pair, differing) {
        Some("they read a value that is the same in every state, but not on every chip".into())
    } else if read
        .iter()
        .chain(&other_read)
        .any(|it| !read.contains(it) || !other_read.contains(it))
    {
        Some("they read different registers or constants".into())
    } else {
        None
    }
}

/// A field for an operand that the instruction lacks means nothing. Another ignored bit may.
fn is_in_operand_field(instruction: &Instruction, bytes: &[u8], bit: usize) -> bool {
    match instruction.body {
        // A source field that asks for a literal may make the instruction longer.
        Body::Scalar(_) => bytes[bit / 8] != 0xff,
        Body::Vector(vector) => match vector.encoding {
            VectorEncoding::Long => matches!(bit, 32..59),
            VectorEncoding::Packed { .. } => matches!(bit, 14 | 32..61),
            _ => false,
        },
        Body::Flat(_) => matches!(bit, 32..48 | 56..64),
        Body::Buffer(_) => matches!(bit, 32..48),
        _ => false,
    }
}

fn is_never_varied(input: &Input) -> bool {
    use Special::{Execz, Scc, Vccz};
    matches!(input, Input::Named(Operand::Special(it)) if ![Vccz, Execz, Scc].contains(it))
}

fn is_arithmetic(instruction: &Instruction) -> bool {
    let row = instruction.opcode.row();
    match instruction.body {
        Body::Scalar(_) => row.timing == Timing::Scalar && !row.has(Trait::HardwareRegister),
        Body::Vector(_) => true,
        _ => false,
    }
}

fn has_hidden_traits(processor: Processor, instruction: &Instruction) -> bool {
    use Timing::*;
    let (opcode, timing) = (instruction.opcode, instruction.opcode.row().timing);
    let signals = (opcode.mnemonic(processor)).is_some_and(|it| it.starts_with("v_cmps"));
    signals || matches!(timing, Transcendental | DoubleTranscendental | Matrix)
}
