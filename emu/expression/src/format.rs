//! Ways to show bytes as numbers.

use std::str::FromStr;

use gcnemu_diagnostic::{Error, Result};

use gcnemu_object::source::Type;

use crate::float::Precision;
use crate::number::bits_of;
use crate::types::{self, Scalar};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Format {
    /// By the value's type.
    #[default]
    Natural,
    Hex,
    /// With its leading zeros.
    PaddedHex,
    Octal,
    Binary,
    Signed,
    Unsigned,
    Char,
    /// By the value's size.
    Float,
    F16,
    Bf16,
    F32,
    F64,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
}

use Format::*;

#[rustfmt::skip]
const NAMES: [(&str, Format); 22] = [
    ("x", Hex), ("t", Binary), ("d", Signed), ("u", Unsigned), ("c", Char), ("f", Float),
    ("o", Octal), ("z", PaddedHex), ("a", Hex),
    ("hex", Hex), ("f16", F16), ("bf16", Bf16), ("f32", F32), ("f64", F64),
    ("i8", I8), ("u8", U8), ("i16", I16), ("u16", U16), ("i32", I32), ("u32", U32),
    ("i64", I64), ("u64", U64),
];

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Format> {
        let found = NAMES
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(text));
        found.map(|&(_, format)| format).ok_or_else(|| {
            let names = NAMES.map(|(name, _)| name).join(", ");
            Error::input(format!("unknown format `{text}`"))
                .note(format!("the formats are {names}"))
        })
    }
}

impl Format {
    /// The bytes of one number, if the format fixes that.
    pub fn size(self) -> Option<usize> {
        match self {
            Natural | Hex | PaddedHex | Octal | Binary | Signed | Unsigned | Float => None,
            Char | I8 | U8 => Some(1),
            F16 | Bf16 | I16 | U16 => Some(2),
            F32 | I32 | U32 => Some(4),
            F64 | I64 | U64 => Some(8),
        }
    }

    /// One number, or in braces all those that the bytes hold. Too few bytes are padded with zeros.
    /// Hexadecimal and binary keep their leading zeros.
    pub fn text(self, bytes: &[u8]) -> String {
        let size = self.size().unwrap_or(if bytes.len() <= 8 {
            bytes.len().max(1)
        } else {
            4
        });
        let parts = Vec::from_iter(
            bytes
                .chunks(size)
                .map(|part| self.one(bits_of(part) as u64, size)),
        );
        match &parts[..] {
            [only] => only.clone(),
            _ => format!("{{{}}}", parts.join(", ")),
        }
    }

    fn one(self, bits: u64, size: usize) -> String {
        let unused = 64 - 8 * size;
        let signed = (bits << unused) as i64 >> unused;
        match (self, Precision::of_size(size as u64)) {
            (Octal, _) if bits != 0 => format!("0{bits:o}"),
            (Hex | PaddedHex, _) => format!("0x{bits:0digits$x}", digits = 2 * size),
            (Binary, _) => format!("{bits:0digits$b}", digits = 8 * size),
            (Char, _) => character(signed.into()),
            (Bf16, _) => Precision::Brain.text(bits),
            (Float | F16 | F32 | F64, Some(precision)) => precision.text(bits),
            (Signed | I8 | I16 | I32 | I64, _) => signed.to_string(),
            _ => bits.to_string(),
        }
    }

    /// The type of one number, in a value of `size` bytes.
    pub(crate) fn ty(self, size: u64) -> Option<Type> {
        match self {
            Float => types::short_named(&format!("f{}", size.checked_mul(8)?)),
            _ => types::short_named(NAMES.iter().find(|name| name.1 == self)?.0),
        }
    }

    pub(crate) fn of_scalar(scalar: Scalar) -> Option<Format> {
        Some(match scalar {
            Scalar::Bool => U8,
            Scalar::Float(Precision::Half) => F16,
            Scalar::Float(Precision::Brain) => Bf16,
            Scalar::Float(Precision::Single) => F32,
            Scalar::Float(Precision::Double) => F64,
            Scalar::Integer {
                is_signed, width, ..
            } => {
                let sizes = if is_signed {
                    [I8, I16, I32, I64]
                } else {
                    [U8, U16, U32, U64]
                };
                sizes
                    .into_iter()
                    .find(|format| format.size() == Some(width as usize / 8))?
            }
        })
    }
}

/// A number, and the character of its low byte.
pub fn character(number: i128) -> String {
    format!("{number} '{}'", (number as u8).escape_ascii())
}
