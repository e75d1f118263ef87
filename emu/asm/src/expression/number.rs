//! Numbers and characters as they are written.

use crate::comments::quoted_length;
use crate::cursor::Cursor;
use crate::problem::{Parsed, Problem};

/// The length of the floating-point number at the start of `text`, if it is one and no integer.
pub fn float_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let (start, radix, exponent) = match bytes {
        [b'0', b'x' | b'X', ..] => (2, 16, b'p'),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (0, 10, b'e'),
        _ => return None,
    };
    let past_digits = |from: usize, radix: u32| {
        let is_digit = |byte: &&u8| char::from(**byte).is_digit(radix);
        from + bytes[from..].iter().take_while(is_digit).count()
    };
    let whole = past_digits(start, radix);
    let mut end = whole;
    if bytes.get(end) == Some(&b'.') {
        end = past_digits(end + 1, radix);
    }
    if bytes.get(end).map(u8::to_ascii_lowercase) == Some(exponent) {
        let sign = matches!(bytes.get(end + 1), Some(b'+' | b'-'));
        end = past_digits(end + 1 + usize::from(sign), 10);
    }
    // `.1st` is a name.
    let is_name = whole == 0 && Cursor::new(text, 0).run() > end;
    (end > whole && !is_name).then_some(end)
}

/// An integer of up to 128 bits: decimal, `0x`, `0b` or octal, with C's suffixes ignored.
pub fn wide_integer(cursor: &mut Cursor) -> Parsed<u128> {
    let start = cursor.position();
    let written = cursor.take(cursor.run());
    let digits = written.trim_end_matches(['l', 'L']);
    let digits = digits.strip_suffix(['u', 'U']).unwrap_or(digits);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    u128::from_str_radix(digits, radix).map_err(|error| {
        let message = match (error.kind(), radix) {
            (std::num::IntErrorKind::PosOverflow, _) => "this number is too large",
            (_, 8) => "invalid number; one that starts with 0 is octal",
            _ => "invalid number",
        };
        Problem::new(cursor.since(start), message)
    })
}

pub fn integer(cursor: &mut Cursor) -> Parsed<i64> {
    let start = cursor.position();
    let value = u64::try_from(wide_integer(cursor)?);
    let too_large = |_| Problem::new(cursor.since(start), "this number does not fit in 64 bits");
    Ok(value.map_err(too_large)? as i64)
}

/// `'a'` or `'\n'`.
pub fn character(cursor: &mut Cursor) -> Parsed<i64> {
    let length = quoted_length(cursor.rest().as_bytes());
    let length = length.ok_or_else(|| cursor.expected("one character between single quotes"))?;
    Ok(i64::from(match cursor.take(length).as_bytes()[1..] {
        [b'\\', b't', _] => b'\t',
        [b'\\', b'n', _] => b'\n',
        [b'\\', b'r', _] => b'\r',
        [b'\\', b'b', _] => 8,
        [b'\\', b'f', _] => 12,
        [.., byte, _] => byte,
        _ => 0,
    }))
}
