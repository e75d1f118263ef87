//! What [`assemble`](super::assemble) asks of its caller, and what it gives back.

use std::fmt;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Integer(i64),
    /// Not known yet. The number is the caller's own, and comes back in a [`Fixup`].
    Deferred(u32),
}

/// The caller's expression language, with its symbols.
pub trait Expressions {
    /// Reads the longest expression at the start of `text`; gives its value and its length in bytes.
    /// With `stop_at_bar` it stops before a `|` that is outside parentheses.
    ///
    /// Registers, floats and lone integers are read without it, and no place is read twice.
    fn evaluate(&mut self, text: &str, stop_at_bar: bool) -> Result<(Value, usize), SyntaxError>;
}

/// Expressions that are only an integer, with a sign.
pub struct Numbers;

impl Expressions for Numbers {
    fn evaluate(&mut self, text: &str, _: bool) -> Result<(Value, usize), SyntaxError> {
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text).trim_start();
        let length = digits.bytes().take_while(u8::is_ascii_alphanumeric).count();
        let end = text.len() - digits.len() + length;
        let value = integer(&digits.as_bytes()[..length])
            .ok_or_else(|| SyntaxError::new(0..end, "expected an integer"))?;
        let sign = if text.starts_with('-') { -1 } else { 1 };
        Ok((Value::Integer(value.wrapping_mul(sign)), end))
    }
}

/// A decimal, hexadecimal, binary or octal number of up to 64 bits.
pub(super) fn integer(word: &[u8]) -> Option<i64> {
    let (radix, digits) = match word {
        [b'0', b'x' | b'X', digits @ ..] => (16, digits),
        [b'0', b'b' | b'B', digits @ ..] => (2, digits),
        [b'0', ..] => (8, word),
        _ => (10, word),
    };
    let step = |sum: u64, &digit: &u8| {
        let digit = char::from(digit).to_digit(radix)?;
        sum.checked_mul(radix.into())?.checked_add(digit.into())
    };
    digits.first()?;
    Some(digits.iter().try_fold(0, step)? as i64)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// Bytes of the text that was given. It is empty where something is missing.
    pub span: Range<usize>,
    pub message: String,
    /// What may have been meant in place of the span.
    pub suggestion: Option<String>,
}

impl SyntaxError {
    #[cold]
    pub fn new(span: Range<usize>, message: impl fmt::Display) -> SyntaxError {
        SyntaxError {
            span,
            message: message.to_string(),
            suggestion: None,
        }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        match &self.suggestion {
            Some(suggestion) => write!(f, "; did you mean `{suggestion}`?"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for SyntaxError {}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Assembled {
    pub bytes: [u8; 16],
    pub size: u8,
    pub fixup: Option<Fixup>,
    pub warning: Option<Warning>,
    /// One more than the highest `sN` that the text names, or zero.
    pub next_free_sgpr: u16,
    pub next_free_vgpr: u16,
    pub next_free_agpr: u16,
}

impl Assembled {
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.size.into()]
    }
}

/// Something in the text that the bytes do not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Warning {
    /// Bytes of the text that was given.
    pub start: usize,
    pub end: usize,
    pub message: &'static str,
}

/// A field that is left zero, for a [`Value::Deferred`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    /// Where the field starts, in bytes from the start of the instruction.
    pub offset: u8,
    pub kind: FixupKind,
    pub handle: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupKind {
    /// 16 signed bits: the distance in dwords from the end of the 4-byte instruction to the value.
    Branch,
    /// 32 bits.
    Literal,
}
