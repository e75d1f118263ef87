//! How long the matrix unit takes.

use gcnemu_isa_decode::Generation::{self, *};
use gcnemu_isa_decode::{Action, Body, Element, Instruction, Vector, VectorEncoding};

/// The passes, of four cycles each, that a matrix product takes; zero for other instructions.
pub fn passes(generation: Generation, instruction: &Instruction) -> u8 {
    let (
        Action::Matrix(shape),
        Body::Vector(Vector {
            encoding: VectorEncoding::Matrix(controls),
            ..
        }),
    ) = (instruction.opcode.row().action, instruction.body)
    else {
        return 0;
    };
    let is_slow = match shape.a {
        Element::F64 if shape.m == 4 || generation == Cdna4 => return shape.m,
        Element::F64 | Element::F32 => true,
        // Formats 0 and 1 have eight bits.
        Element::F8F6F4 => controls.cbsz < 2 || controls.blgp < 2,
        _ => generation < Cdna3 || shape.blocks > 1,
    };
    shape.m / if is_slow { 2 } else { 4 }
}
