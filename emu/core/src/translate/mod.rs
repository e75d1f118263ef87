//! Decodes a run of instructions once, and lowers each to operations with its operands resolved.
//!
//! A block goes on past conditional branches. An instruction that cannot run becomes an operation
//! that faults, so that nothing is reported for bytes which no wave reaches.

mod builder;
mod control;
mod cross_lane;
mod data_share;
mod fusion;
mod gfx950;
mod image;
mod matrix;
mod memory;
mod narrow;
mod operand;
mod packed;
mod passes;
mod scalar;
mod vector;

use gcnemu_isa_decode::{Action, Body, Instruction};

pub(crate) use builder::{Builder, run_call};

use crate::block::{Block, EdgeKind, Key};
use crate::fault::{Fault, Faulting};
use crate::float::Mode;
use crate::memory::Memory;
use crate::program::Program;

/// Where a wave goes after an instruction.
#[derive(Clone, Copy)]
enum Flow {
    Next,
    Leave(EdgeKind, u64),
}

pub(crate) fn translate(program: &Program, memory: &Memory, key: Key) -> Block {
    let mut builder = Builder::new(program, memory, key);
    // Any instruction might change M0, and with it the index.
    let indexing = Mode::new(key.mode).has(Mode::GPR_INDEXING);
    let longest = if key.single || indexing {
        1
    } else {
        program.longest_block
    };
    loop {
        let lowered = program
            .instruction(builder.next_pc(), memory)
            .and_then(|instruction| {
                let pc = builder.next_pc();
                let is_marked = (program.marks.as_ref()).is_some_and(|it| it(pc, &instruction));
                if builder.executed() > 0
                    && (is_marked || control::starts_block(instruction.opcode))
                {
                    return Ok(Flow::Leave(EdgeKind::Jump, pc));
                }
                builder.is_marked |= is_marked;
                builder.begin(instruction.size);
                lower(&mut builder, &instruction)
            });
        match lowered {
            Ok(Flow::Next) if builder.executed() < longest => builder.end(),
            Ok(Flow::Next) => {
                let next = builder.next_pc();
                return builder.finish(
                    if indexing {
                        EdgeKind::Rekey
                    } else {
                        EdgeKind::Jump
                    },
                    next,
                );
            }
            Ok(Flow::Leave(kind, target)) => return builder.finish(kind, target),
            Err(fault) => return builder.finish_with(*fault),
        }
    }
}

fn lower(builder: &mut Builder, instruction: &Instruction) -> Faulting<Flow> {
    let opcode = instruction.opcode;
    let is_scalar = matches!(instruction.body, Body::Scalar(_) | Body::ScalarMemory(_));
    if builder.mode().has(Mode::VSKIP) && !is_scalar {
        return Ok(Flow::Next);
    }
    if let Some(observed) = &builder.program.observed {
        builder.push(observed.announcement(builder.pc(), instruction));
    }
    if opcode.row().action == Action::Graphics {
        return Err(Fault::unsupported("graphics instructions"));
    }
    match instruction.body {
        Body::Scalar(fields) => return builder.scalar_instruction(opcode, fields),
        Body::DataShare(fields) => return builder.data_share(opcode, fields),
        Body::ScalarMemory(fields) => builder.scalar_memory(opcode, fields)?,
        Body::Vector(fields) => builder.vector_instruction(opcode, fields)?,
        Body::Flat(fields) => builder.flat(opcode, fields)?,
        Body::Buffer(fields) => builder.buffer(opcode, fields)?,
        Body::Image(fields) => builder.image(opcode, fields)?,
        Body::Export(_) | Body::Interpolate(_) => {
            return Err(Fault::unsupported("graphics instructions"));
        }
    }
    Ok(Flow::Next)
}

fn no_semantics() -> Box<Fault> {
    Fault::unsupported("this instruction")
}
