//! The scalar and vector ALUs against a model that follows AMD's manuals.
//!
//! `integer`, `float` and `compare` give one lane's answer, a line for each instruction. `form`
//! draws an encoding, operands, modifiers and a mode, and `vector` applies them around that answer.

mod compare;
mod float;
mod form;
mod inputs;
mod integer;
mod lane;
mod real;
pub mod rules;
pub mod scalar;
pub mod sequences;
pub mod vector;

use gcnemu_conformance::{Random, full};
use gcnemu_isa_decode::{Opcode, Processor};

/// One of each generation, and those with instructions of their own.
pub const PROCESSORS: &[&str] = &[
    "gfx600", "gfx700", "gfx803", "gfx900", "gfx904", "gfx906", "gfx908", "gfx90a", "gfx942",
    "gfx950",
];

/// Whether each instruction is tested in every encoding, rather than in one. These three processors
/// have nearly all instructions between them.
fn is_thorough(processor: Processor) -> bool {
    full() || matches!(processor.name(), "gfx700" | "gfx900" | "gfx950")
}

/// How many times each kind of case is drawn.
fn rounds() -> usize {
    if full() { 4 } else { 1 }
}

/// A processor's instructions, each with random numbers that no other instruction disturbs.
fn instructions(processor: Processor) -> impl Iterator<Item = (Opcode, &'static str, Random)> {
    Opcode::ALL.iter().filter_map(move |&opcode| {
        let mnemonic = opcode.mnemonic(processor)?;
        let name = mnemonic.bytes().chain(processor.name().bytes());
        let seed = name.fold(0, |seed, byte| Random::new(seed ^ u64::from(byte)).u64());
        Some((opcode, mnemonic, Random::new(seed)))
    })
}

fn low_bits(value: u64, count: u32) -> u64 {
    value & !u64::MAX.unbounded_shl(count)
}

/// The low `count` bits as a signed number.
fn extend(value: u64, count: u32) -> i64 {
    (value.unbounded_shl(64 - count) as i64).unbounded_shr(64 - count)
}

/// How many of `bits` come before the first that is set, or -1.
fn first_set(mut bits: impl Iterator<Item = bool>) -> u64 {
    bits.position(|set| set).map_or(u64::MAX, |at| at as u64)
}

/// The low `count` bits, lowest first.
fn bits(value: u64, count: u32) -> impl DoubleEndedIterator<Item = bool> {
    (0..count).map(move |at| value >> at & 1 != 0)
}

/// A number made of `bits`, lowest first.
fn from_bits(bits: impl DoubleEndedIterator<Item = bool>) -> u64 {
    bits.rfold(0, |value, bit| value << 1 | u64::from(bit))
}
