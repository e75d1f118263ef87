//! Cuts an expression into tokens, and reads its literals.

use gcnemu_diagnostic::Result;

use crate::number::Number;
use crate::{Column, Value, error_at, types};

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Number,
    Character,
    Word,
    Dollar,
    Sign,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub column: Column,
}

/// The longer of two that start alike comes first.
const LONG_SIGNS: [&str; 19] = [
    "<<=", ">>=", "->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=",
    "%=", "&=", "|=", "^=",
];
const SHORT_SIGNS: &str = "+-*/%&|^~!<>=?:@#.,()[]{}";

/// The last token is [`Class::End`].
pub fn tokens(text: &str) -> Result<Vec<Token<'_>>> {
    let (mut tokens, mut rest, mut column) = (Vec::new(), text, 1);
    while let Some(first) = rest.chars().next() {
        let is_number = rest
            .strip_prefix('.')
            .unwrap_or(rest)
            .starts_with(|c: char| c.is_ascii_digit());
        let (class, length) = match first {
            _ if first.is_whitespace() => (None, first.len_utf8()),
            _ if is_number => (Some(Class::Number), number_length(rest)),
            _ if is_in_word(first) => (Some(Class::Word), word_length(rest)),
            '$' => (Some(Class::Dollar), dollar_length(rest)),
            '\'' => {
                let length = character_length(rest);
                (
                    Some(Class::Character),
                    length.ok_or_else(|| error_at(column, "this quote is not closed"))?,
                )
            }
            _ if SHORT_SIGNS.contains(first) => {
                let long = LONG_SIGNS.iter().find(|&sign| rest.starts_with(sign));
                (Some(Class::Sign), long.map_or(1, |sign| sign.len()))
            }
            _ => {
                return Err(error_at(
                    column,
                    format!("unexpected `{}`", first.escape_debug()),
                ));
            }
        };
        let text;
        (text, rest) = rest.split_at(length);
        tokens.extend(class.map(|class| Token {
            class,
            text,
            column,
        }));
        column += text.chars().count() as Column;
    }
    tokens.push(Token {
        class: Class::End,
        text: "",
        column,
    });
    Ok(tokens)
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn word_length(text: &str) -> usize {
    let mut rest = text.trim_start_matches(is_in_word);
    while let Some(next) = rest
        .strip_prefix("::")
        .filter(|next| next.starts_with(is_in_word))
    {
        rest = next.trim_start_matches(is_in_word);
    }
    text.len() - rest.len()
}

/// A range of registers, such as `$s[4:5]`, is one token.
fn dollar_length(text: &str) -> usize {
    let dollars = if text.starts_with("$$") { 2 } else { 1 };
    let length = dollars + word_length(&text[dollars..]);
    let is_file = ["$s", "$v", "$a", "$ttmp"]
        .iter()
        .any(|file| file.eq_ignore_ascii_case(&text[..length]));
    let range = text[length..]
        .strip_prefix('[')
        .and_then(|rest| rest.find(']'));
    length + range.filter(|_| is_file).map_or(0, |inside| inside + 2)
}

fn number_length(text: &str) -> usize {
    let exponents: &[u8] = if text.starts_with("0x") || text.starts_with("0X") {
        b"pP"
    } else {
        b"eE"
    };
    let bytes = text.as_bytes();
    let is_part = |at: usize| match bytes[at] {
        b'+' | b'-' => exponents.contains(&bytes[at - 1]),
        // In `1.f32` the dot starts a suffix.
        b'.' => types::short_named(&text[at + 1..][..word_length(&text[at + 1..])]).is_none(),
        byte => byte.is_ascii_alphanumeric(),
    };
    (1..bytes.len())
        .find(|&at| !is_part(at))
        .unwrap_or(bytes.len())
}

fn character_length(text: &str) -> Option<usize> {
    let skipped = if text.starts_with("'\\'") { 3 } else { 1 };
    Some(skipped + text[skipped..].find('\'')? + 1)
}

pub fn number(token: Token) -> Result<Value> {
    let text = token.text.to_ascii_lowercase();
    let wrong = || error_at(token.column, format!("`{}` is not a number", token.text));
    let is_hex = text.starts_with("0x");
    if text.contains(['.', if is_hex { 'p' } else { 'e' }]) {
        return float(&text).ok_or_else(wrong);
    }
    let digits = text.trim_end_matches(['u', 'l']);
    let suffix = &text[digits.len()..];
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', _, ..] => (8, digits),
        _ => (10, digits),
    };
    if !["", "u", "l", "ul", "lu", "ll", "ull", "llu"].contains(&suffix) {
        return Err(wrong());
    }
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => error_at(
            token.column,
            format!("`{}` does not fit in 64 bits", token.text),
        ),
        _ => wrong(),
    })?;
    let (is_unsigned, is_long) = (suffix.contains('u'), suffix.contains('l'));
    let ty = match value {
        ..0x8000_0000 if !is_unsigned && !is_long => types::INT,
        ..0x1_0000_0000 if !is_long && (is_unsigned || radix != 10) => types::UINT,
        ..0x8000_0000_0000_0000 if !is_unsigned => types::LONG,
        _ => types::ULONG,
    };
    Ok(Value::constant(ty, value.into()))
}

fn float(text: &str) -> Option<Value> {
    let (digits, ty) = match (text.strip_suffix('f'), text.strip_suffix('h')) {
        (Some(digits), _) => (digits, types::FLOAT),
        (_, Some(digits)) => (digits, types::HALF),
        _ => (text, types::DOUBLE),
    };
    let value = match digits.strip_prefix("0x") {
        Some(digits) => hex_float(digits)?,
        None if ty.size == 4 => digits.parse::<f32>().ok()?.into(),
        None => digits.parse().ok()?,
    };
    Some(Value::of_numbers(ty, [Ok(Number::Float(value))]))
}

fn hex_float(text: &str) -> Option<f64> {
    let (significand, exponent) = text.split_once('p')?;
    let (whole, fraction) = significand.split_once('.').unwrap_or((significand, ""));
    let significand = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i32;
    // In two steps, because a power of two that is in range may not reach a denormal result.
    let (half, exponent) = (exponent.clamp(-2000, 2000) / 2, exponent.clamp(-2000, 2000));
    Some(significand as f64 * 2_f64.powi(half) * 2_f64.powi(exponent - half))
}

pub fn character(token: Token) -> Result<Value> {
    let inside = &token.text[1..token.text.len() - 1];
    let byte = match inside.as_bytes() {
        [b'\\', b'n'] => Some(b'\n'),
        [b'\\', b't'] => Some(b'\t'),
        [b'\\', b'r'] => Some(b'\r'),
        [b'\\', b'x', ..] => u8::from_str_radix(&inside[2..], 16).ok(),
        [b'\\', byte @ (b'\\' | b'\'' | b'"')] | [byte] => Some(*byte),
        [b'\\', ..] => u8::from_str_radix(&inside[1..], 8).ok(),
        _ => None,
    };
    let wrong = || {
        error_at(
            token.column,
            format!("{} is not one ASCII character", token.text),
        )
    };
    Ok(Value::constant(types::CHAR, byte.ok_or_else(wrong)?.into()))
}
