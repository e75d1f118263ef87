//! One instruction: decoding, printing and assembling agree.
//!
//! The first byte names the processor. The rest is machine code, or with its top bit set, text.

#![no_main]

use gcnemu_fuzz::{processor, tagged, target};
use gcnemu_isa_decode::usage::REGISTERS;
use gcnemu_isa_decode::{
    Body, DecodeError, Instruction, Numbers, Opcode, Operand, Processor, Type, assemble, decode,
    generate,
};

target!(seeds, test, gcnemu_fuzz::guard::Bounded);

const TEXT: u8 = 0x80;

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (tag, processor) in Processor::all().enumerate() {
        for line in generate::lines(processor, tag as u64, 10).take(200) {
            let assembled = assemble(processor.into(), &line.text, &mut Numbers);
            seeds.extend(assembled.map(|it| tagged(tag, it.as_bytes())));
            seeds.push(tagged(tag + usize::from(TEXT), line.text));
        }
    }
    seeds
}

fn test(input: &[u8]) {
    match *input {
        [tag @ ..TEXT, ref bytes @ ..] => from_bytes(processor(tag), bytes),
        [tag, ref text @ ..] => from_text(processor(tag - TEXT), &String::from_utf8_lossy(text)),
        [] => {}
    }
}

fn from_text(processor: Processor, text: &str) {
    match assemble(processor.into(), text, &mut Numbers) {
        Ok(assembled) => {
            let warned = assembled.warning.map_or(0..0, |it| it.start..it.end);
            assert!(text.get(warned).is_some(), "{text}");
            decoded(processor, assembled.as_bytes(), text);
            from_bytes(processor, assembled.as_bytes());
        }
        Err(error) => assert!(text.get(error.span).is_some(), "{text}"),
    }
}

/// Whatever is assembled decodes, apart from some operands that gcnemu cannot run.
fn decoded(processor: Processor, bytes: &[u8], text: &str) -> Option<Instruction> {
    match decode(processor, bytes) {
        Ok(instruction) if usize::from(instruction.size) == bytes.len() => Some(instruction),
        Err(DecodeError::SplitRegisters) => None,
        // Like llvm-mc, the assembler takes `vccz` and its like for a destination that has 8 bits.
        Err(DecodeError::WrongOperand(235..=239 | 251..=253)) => None,
        // It also takes the reserved formats of a matrix product's sources.
        Err(DecodeError::ReservedValue("BLGP" | "CBSZ", 5..)) => None,
        other => panic!("{processor}: `{text}` gives {bytes:02x?}: {other:?}"),
    }
}

fn from_bytes(processor: Processor, bytes: &[u8]) {
    let first = match decode(processor, bytes) {
        Ok(first) => first,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    let (size, text) = (first.size.into(), first.display(processor).to_string());
    assert_eq!(decode(processor, &bytes[..size]), Ok(first));
    let short = decode(processor, &bytes[..size - 1]);
    assert_eq!(short, Err(DecodeError::Truncated));
    let usage = first.usage(processor);
    for used in usage.reads.iter().chain(usage.writes.iter()) {
        assert!(usize::from(used.registers().end) <= REGISTERS, "{text}");
    }

    // The assembler has rules that the decoder does not, so it may refuse the text.
    let Ok(again) = assemble(processor.into(), &text, &mut Numbers) else {
        return;
    };
    if let Some(second) = decoded(processor, again.as_bytes(), &text) {
        assert!(
            is_alike(first, second) || has_idle_bits(first) && first.opcode == second.opcode,
            "{processor}: `{text}` from {bytes:02x?}\n{first:?}\n{second:?}"
        );
    }
}

/// Whether LLVM's syntax has one text for several immediates that mean the same.
fn has_idle_bits(instruction: Instruction) -> bool {
    use Opcode::*;
    [SWaitcnt, SSendmsg, SSendmsghalt, DsSwizzleB32].contains(&instruction.opcode)
}

/// As in LLVM, a literal is printed without the bits that its operand does not read, and a double
/// without `lit()`. An inline float in a 16-bit integer is printed as a literal.
fn is_alike(mut first: Instruction, second: Instruction) -> bool {
    let (own, others) = match (&mut first.body, &second.body) {
        (Body::Scalar(own), Body::Scalar(other)) => (&mut own.src[..], &other.src[..]),
        (Body::Vector(own), Body::Vector(other)) => (&mut own.src[..], &other.src[..]),
        // The text leaves out registers that are not enabled, and compression enables them in pairs.
        (Body::Export(own), Body::Export(other)) => return own.target == other.target,
        // On gfx7 a small offset may have been a literal, so the size may differ.
        _ => return (first.opcode, first.body) == (second.opcode, second.body),
    };
    // With no operand, nothing may show which encoding it is.
    if first.opcode.row().src[0] == Type::None && matches!(second.body, Body::Vector(_)) {
        return first.opcode == second.opcode;
    }
    for ((own, &other), ty) in own.iter_mut().zip(others).zip(first.opcode.row().src) {
        let is_half = matches!(ty, Type::B16 | Type::F16 | Type::BF16);
        let is_excused = match (*own, other) {
            (Operand::Literal(a), Operand::Literal(b)) => is_half && a as u16 == b as u16,
            (Operand::Literal(a), Operand::Integer(b)) if is_half => a as i16 == b.into(),
            (Operand::Literal(_), Operand::Float(_) | Operand::Integer(_)) => ty == Type::F64,
            (Operand::Float(_), Operand::Literal(_)) => ty == Type::B16,
            _ => false,
        };
        if is_excused {
            (*own, first.size) = (other, second.size);
        }
    }
    first == second
}
