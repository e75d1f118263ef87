//! Why bytes are not an instruction.

use std::fmt;

use crate::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The bytes end inside the instruction.
    Truncated,
    UnknownEncoding,
    UnknownOpcode(Format, u16),
    /// The code of an operand means nothing on this processor.
    ReservedOperand(u16),
    /// The code of an operand is valid, but not in this place.
    WrongOperand(u16),
    /// The first register's code, and how many are needed.
    PastLastRegister(u16, u8),
    MisalignedRegisters(u16, u8),
    /// A group that holds both s101 and s102: valid on gfx6 and gfx7, but [`crate::sgpr`] parts them.
    SplitRegisters,
    /// The name of a field that the instruction lacks, but is not zero.
    UnsupportedField(&'static str),
    /// The name of a field, and its value.
    ReservedValue(&'static str, u16),
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Truncated => f.write_str("the code ends inside an instruction"),
            Self::UnknownEncoding => {
                f.write_str("no encoding of this processor starts with these bits")
            }
            Self::UnknownOpcode(format, number) => {
                let format = format!("{format:?}").to_uppercase();
                write!(f, "this processor has no {format} opcode {number}")
            }
            Self::ReservedOperand(code) => write!(f, "operand code {code} is reserved"),
            Self::WrongOperand(code) => {
                write!(f, "the instruction cannot take {} there", Code(code))
            }
            Self::PastLastRegister(code, count) => {
                write!(
                    f,
                    "{count} registers from {} run past the last one",
                    Code(code)
                )
            }
            Self::MisalignedRegisters(code, count) => {
                write!(
                    f,
                    "a group of {count} registers cannot start at {}",
                    Code(code)
                )
            }
            Self::SplitRegisters => f.write_str(
                "gcnemu does not support a group of registers that holds both s101 and s102",
            ),
            Self::UnsupportedField(name) => {
                write!(f, "the instruction does not allow this {name} field")
            }
            Self::ReservedValue(name, value) => write!(f, "{name} value {value} is reserved"),
        }
    }
}

impl std::error::Error for DecodeError {}

/// An operand's code, named as far as that is the same on every processor.
struct Code(u16);

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            code @ 0..=101 => write!(f, "s{code}"),
            code @ 102..=127 => write!(f, "scalar register {code}"),
            128..=208 | 240..=248 => f.write_str("a constant"),
            255 => f.write_str("a literal"),
            code @ 256.. => write!(f, "vector register {}", code - 256),
            code => write!(f, "operand code {code}"),
        }
    }
}
