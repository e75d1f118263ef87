//! From an [`Instruction`] to the text that LLVM gives it.

mod graphics;
mod memory;
mod operand;
mod scalar;
mod swizzle;
mod vector;

use std::fmt::{self, Display, Formatter, Result};

use crate::*;

impl Instruction {
    /// `processor` is the one that the instruction was decoded for.
    pub fn display(&self, processor: Processor) -> impl Display + use<> {
        let instruction = *self;
        fmt::from_fn(move |out| {
            let Some(spelling) = instruction.opcode.spelling(processor) else {
                return write!(out, "<{:?}, which {processor} lacks>", instruction.opcode);
            };
            let mut printer = Printer {
                out,
                processor,
                generation: processor.generation(),
                opcode: instruction.opcode,
                row: instruction.opcode.row(),
                format: spelling.format,
                separator: " ",
            };
            printer.out.write_str(spelling.mnemonic)?;
            printer.body(&instruction.body)
        })
    }
}

struct Printer<'a, 'b> {
    out: &'a mut Formatter<'b>,
    processor: Processor,
    generation: Generation,
    opcode: Opcode,
    row: &'static Row,
    /// The instruction's shortest encoding.
    format: Format,
    /// What goes before the next operand.
    separator: &'static str,
}

impl Printer<'_, '_> {
    fn body(&mut self, body: &Body) -> Result {
        match body {
            Body::Scalar(scalar) => self.scalar(scalar),
            Body::ScalarMemory(access) => self.scalar_memory(access),
            Body::Vector(vector) => self.vector(vector),
            Body::DataShare(access) => self.data_share(access),
            Body::Flat(access) => self.flat(access),
            Body::Buffer(access) => self.buffer(access),
            Body::Image(image) => self.image(image),
            Body::Export(export) => self.export(export),
            Body::Interpolate(interpolate) => self.interpolate(interpolate),
        }
    }

    /// Writes the next of the operands, which commas separate.
    fn item(&mut self, item: impl Display) -> Result {
        let separator = std::mem::replace(&mut self.separator, ", ");
        write!(self.out, "{separator}{item}")
    }

    fn flag(&mut self, name: &str, set: bool) -> Result {
        if set {
            write!(self.out, " {name}")
        } else {
            Ok(())
        }
    }

    /// Writes `name:value`, unless the value is zero.
    fn number(&mut self, name: &str, value: impl Into<i32>) -> Result {
        match value.into() {
            0 => Ok(()),
            value => write!(self.out, " {name}:{value}"),
        }
    }
}
