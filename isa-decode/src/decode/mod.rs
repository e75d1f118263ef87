//! From bytes to an [`Instruction`].

mod data_share;
mod graphics;
mod matrix;
mod memory;
mod operand;
mod scalar;
mod vector;
mod vector_long;

use crate::layout::{Field, Header, flat, vop3};
use crate::*;

type Result<T> = std::result::Result<T, DecodeError>;

/// Decodes the instruction that `bytes` starts with.
///
/// Every operand of the result is of a class that the instruction allows, and every group of
/// registers lies inside its file. A modifier that the instruction lacks is zero.
pub fn decode(processor: Processor, bytes: &[u8]) -> Result<Instruction> {
    let mut decoder = Decoder::start(processor, bytes)?;
    let body = decoder.body()?;
    Ok(Instruction {
        opcode: decoder.opcode,
        size: decoder.size,
        body,
    })
}

struct Decoder<'a> {
    processor: Processor,
    generation: Generation,
    bytes: &'a [u8],
    /// The encoding in which the instruction stands, which need not be its shortest.
    format: Format,
    opcode: Opcode,
    row: &'static Row,
    /// The dwords that hold fields.
    word: u64,
    /// The bytes taken so far.
    size: u8,
    literal: Option<u32>,
}

fn dword(bytes: &[u8], at: u8) -> Result<u32> {
    let chunk = bytes.get(at.into()..).and_then(<[u8]>::first_chunk);
    chunk
        .map(|&chunk| u32::from_le_bytes(chunk))
        .ok_or(DecodeError::Truncated)
}

impl<'a> Decoder<'a> {
    fn start(processor: Processor, bytes: &'a [u8]) -> Result<Self> {
        let generation = processor.generation();
        let first = dword(bytes, 0)?;
        let header = Header::of(generation, first).ok_or(DecodeError::UnknownEncoding)?;
        let mut word = u64::from(first);
        let format = match (header.format, flat::SEGMENT.get(word)) {
            (Format::Flat, 1) => Format::Scratch,
            (Format::Flat, 2) => Format::Global,
            (Format::Flat, 3) => return Err(DecodeError::ReservedValue(flat::SEGMENT.name, 3)),
            (format, _) => format,
        };
        let number = header.opcode.get(word) as u16;
        let opcode =
            find(processor, format, number).ok_or(DecodeError::UnknownOpcode(format, number))?;
        if header.dwords == 2 {
            word |= u64::from(dword(bytes, 4)?) << 32;
        }
        let (row, size) = (opcode.row(), 4 * header.dwords);
        Ok(Decoder {
            processor,
            generation,
            bytes,
            format,
            opcode,
            row,
            word,
            size,
            literal: None,
        })
    }

    fn body(&mut self) -> Result<Body> {
        use Format::*;
        Ok(match self.format {
            Sop2 | Sopk | Sop1 | Sopc | Sopp => Body::Scalar(self.scalar()?),
            Smem if self.generation < Generation::Gfx8 => Body::ScalarMemory(self.smrd()?),
            Smem => Body::ScalarMemory(self.smem()?),
            Vop2 | Vop1 | Vopc => Body::Vector(self.short_vector()?),
            Vop3 if self.row.action == Action::Graphics => {
                Body::Interpolate(self.long_interpolate()?)
            }
            Vop3 => Body::Vector(self.long_vector()?),
            Vop3p | Scaled => Body::Vector(self.packed_or_matrix()?),
            Vintrp => Body::Interpolate(self.interpolate()?),
            Ds => Body::DataShare(self.data_share()?),
            Flat => Body::Flat(self.flat(Segment::Flat)?),
            Global => Body::Flat(self.flat(Segment::Global)?),
            Scratch => Body::Flat(self.flat(Segment::Scratch)?),
            Mubuf | Mtbuf => Body::Buffer(self.buffer()?),
            Mimg => Body::Image(self.image()?),
            Exp => Body::Export(self.export()?),
        })
    }

    fn next_dword(&mut self) -> Result<u32> {
        let value = dword(self.bytes, self.size)?;
        self.size += 4;
        Ok(value)
    }

    /// An instruction has one literal, however many operands name it.
    fn literal(&mut self) -> Result<u32> {
        let value = match self.literal {
            Some(value) => value,
            None => self.next_dword()?,
        };
        Ok(*self.literal.insert(value))
    }

    fn get(&self, field: Field) -> u16 {
        field.get(self.word) as u16
    }

    fn byte(&self, field: Field) -> u8 {
        field.get(self.word) as u8
    }

    fn flag(&self, field: Field) -> bool {
        field.get(self.word) != 0
    }

    /// Gathers one-bit fields, the first in bit 0.
    fn flags<const N: usize>(&self, fields: [Field; N]) -> u8 {
        (0..N).map(|n| self.byte(fields[n]) << n).sum()
    }

    fn zero(&self, field: Field) -> Result<()> {
        self.masked(field, 0).map(drop)
    }

    /// A flag that must be clear unless it is allowed.
    fn flag_if(&self, field: Field, allowed: bool) -> Result<bool> {
        Ok(self.masked(field, allowed.into())? != 0)
    }

    /// A field in which only the `allowed` bits may be set.
    fn masked(&self, field: Field, allowed: u8) -> Result<u8> {
        require(field.get(self.word) & !u32::from(allowed) == 0, field)?;
        Ok(self.byte(field))
    }

    /// The choice that a field's value indexes.
    fn choice<T: Copy>(&self, field: Field, choices: &[T]) -> Result<T> {
        let value = self.get(field);
        let choice = choices.get(usize::from(value)).copied();
        choice.ok_or(DecodeError::ReservedValue(field.name, value))
    }
}

fn require(holds: bool, field: Field) -> Result<()> {
    holds
        .then_some(())
        .ok_or(DecodeError::UnsupportedField(field.name))
}

fn find(processor: Processor, format: Format, number: u16) -> Option<Opcode> {
    let mut promoted = vop3::promoted(processor.generation()).iter();
    match promoted.find(|(_, numbers)| format == Format::Vop3 && numbers.contains(&number)) {
        Some((short, numbers)) => Opcode::find(processor, *short, number - numbers.start)
            .filter(|opcode| opcode.has_both_lengths(*short)),
        None => Opcode::find(processor, format, number),
    }
}
