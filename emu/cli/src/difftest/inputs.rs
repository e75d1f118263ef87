//! What an ALU instruction reads, with each constant as the value that it stands for.

use gcnemu_isa_decode::{Action, Body, Instruction, Number, Operand, Trait, Type};

use super::fields;

#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    /// A register, or a constant whose value differs from chip to chip.
    Named(Operand),
    Number(u64),
}

pub fn inputs(instruction: &Instruction) -> Vec<Input> {
    let row = instruction.opcode.row();
    let (abs, neg) = match instruction.body {
        Body::Vector(vector) => (vector.abs, vector.neg),
        _ => (0, 0),
    };
    let input = |(n, source): (usize, Operand)| {
        let Some(value) = value(source, row.src[n]) else {
            return Input::Named(source);
        };
        let sign: u64 = match row.src[n] {
            _ if row.has(Trait::Mixed) => 0,
            Type::F16 | Type::BF16 => 1 << 15,
            Type::F32 | Type::B32 => 1 << 31,
            Type::F64 => 1 << 63,
            _ => 0,
        };
        let sign_if = |bits: u8| sign * u64::from(bits >> n & 1);
        Input::Number(value & !sign_if(abs) ^ sign_if(neg))
    };
    let sources = fields::sources(instruction).into_iter().enumerate();
    let mut inputs: Vec<Input> = sources.map(input).collect();
    if let (Body::Scalar(scalar), true) = (instruction.body, row.has(Trait::Constant)) {
        let value = match row.action {
            Action::Compare(it) if it.number == Number::U32 => scalar.immediate.into(),
            _ => scalar.immediate as i16 as u32,
        };
        inputs.push(Input::Number(value.into()));
        if row.has(Trait::Merges) {
            inputs.push(Input::Named(scalar.dst));
        }
    }
    inputs
}

fn value(source: Operand, kind: Type) -> Option<u64> {
    use Type::*;
    let value = match (source, kind) {
        (Operand::Integer(value), _) => value as u64,
        (Operand::Literal(value), F64) => u64::from(value) << 32,
        (Operand::Literal(value), I64) => value as i32 as u64,
        (Operand::Literal(value), _) => value.into(),
        (Operand::Float(float), F16 | PackedF16) => float.f16_bits().into(),
        (Operand::Float(float), BF16 | PackedBF16) => float.bf16_bits().into(),
        (Operand::Float(float), B32 | F32 | PackedB32 | PackedF32) => float.f32_bits().into(),
        (Operand::Float(float), B64 | I64 | F64) => float.f64_bits(),
        _ => return Option::None,
    };
    Some(match kind {
        B16 | F16 | BF16 => value & 0xffff,
        B64 | I64 | F64 => value,
        _ => value & 0xffff_ffff,
    })
}
