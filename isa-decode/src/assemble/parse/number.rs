//! Integers, floats, and the caller's expressions.

use std::ops::RangeInclusive;

use super::Parser;
use super::scanner::in_word;
use crate::assemble::interface::integer;
use crate::assemble::item::Kind;
use crate::assemble::{Result, Value, fail};

impl Parser<'_> {
    pub(super) fn number(&mut self, stop_at_bar: bool) -> Result<Kind> {
        if let Some(value) = self.float()? {
            return Ok(Kind::Float(value));
        }
        Ok(match self.expression(stop_at_bar)? {
            Value::Integer(value) => Kind::Integer(value),
            Value::Deferred(handle) => Kind::Deferred(handle),
        })
    }

    /// An expression whose value is known.
    pub(super) fn integer(&mut self) -> Result<i64> {
        let start = self.at;
        match self.expression(false)? {
            Value::Integer(value) => Ok(value),
            Value::Deferred(_) => fail(self.since(start), "expected a value that is known here"),
        }
    }

    pub(super) fn within(&mut self, what: &str, range: RangeInclusive<i64>) -> Result<i64> {
        let start = self.at;
        let value = self.integer()?;
        let (low, high) = (range.start(), range.end());
        match range.contains(&value) {
            true => Ok(value),
            false if low == high => fail(
                self.since(start),
                format_args!("{what} must be {low}, not {value}"),
            ),
            false => fail(
                self.since(start),
                format_args!("{what} must be from {low} to {high}, not {value}"),
            ),
        }
    }

    fn expression(&mut self, stop_at_bar: bool) -> Result<Value> {
        let negative = self.peek() == b'-';
        let first = self.at + usize::from(negative);
        let end = self.skip(first, in_word);
        let alone = match self.after(end - self.at) {
            0 | b',' | b')' | b']' | b':' | b'}' => true,
            b'|' => stop_at_bar,
            next => next.is_ascii_alphabetic(),
        };
        if alone && let Some(value) = integer(&self.text.as_bytes()[first..end]) {
            self.advance(end - self.at);
            return Ok(Value::Integer(if negative {
                value.wrapping_neg()
            } else {
                value
            }));
        }
        if matches!(self.peek(), 0 | b',' | b')' | b']') {
            return fail(self.here(), "expected a value");
        }
        let (value, length) = self
            .expressions
            .evaluate(&self.text[self.at..], stop_at_bar)
            .map_err(|mut error| {
                error.span = self.at + error.span.start..self.at + error.span.end;
                Box::new(error)
            })?;
        self.advance(length);
        Ok(value)
    }

    fn float(&mut self) -> Result<Option<f64>> {
        let (start, negative) = (self.at, self.peek() == b'-');
        let first = self.skip(start + usize::from(negative), |byte| {
            byte.is_ascii_whitespace()
        });
        let hex = self.byte(first) == b'0' && self.byte(first + 1) | 0x20 == b'x';
        let digit = |byte: u8| byte.is_ascii_digit() || hex && byte.is_ascii_hexdigit();
        let marker = if hex { b'p' } else { b'e' };
        let digits = first + 2 * usize::from(hex);
        let point = self.skip(digits, digit);
        let has_point = self.byte(point) == b'.';
        let mut end = if has_point {
            self.skip(point + 1, digit)
        } else {
            point
        };
        let has_exponent = self.byte(end) | 0x20 == marker;
        let is_float = match self.byte(first) {
            b'.' => end > point + 1 && (has_exponent || !in_word(self.byte(end))),
            b'0' if !hex => has_point && point == first + 1,
            b'0'..=b'9' => has_point || has_exponent,
            _ => false,
        };
        if !is_float {
            return Ok(None);
        }
        let mantissa = &self.text[digits..end];
        let mut exponent = "";
        if has_exponent {
            let signed = matches!(self.byte(end + 1), b'+' | b'-');
            let last = self.skip(end + 1 + usize::from(signed), |byte| byte.is_ascii_digit());
            (exponent, end) = (&self.text[end + 1..last], last);
        }
        let value = if hex {
            hexadecimal(mantissa, exponent)
        } else {
            // LLVM takes an exponent with no digits for zero.
            self.text[first..end]
                .parse()
                .or_else(|_| mantissa.parse())
                .ok()
        };
        self.advance(end - start);
        match value {
            _ if matches!(self.byte(end), b'+' | b'-') => {
                fail(self.since(start), "a float cannot be part of an expression")
            }
            Some(value) => Ok(Some(if negative { -value } else { value })),
            None => fail(
                self.since(start),
                "a hexadecimal float needs digits and an exponent, as in `0x1.8p3`",
            ),
        }
    }
}

fn hexadecimal(mantissa: &str, exponent: &str) -> Option<f64> {
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut scale = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut bits = None;
    for digit in whole.chars().chain(fraction.chars()) {
        let (digit, sum) = (u64::from(digit.to_digit(16)?), bits.unwrap_or(0u64));
        bits = Some(if sum >> 60 == 0 {
            sum << 4 | digit
        } else {
            // Digits past the 16th only break ties.
            scale += 4;
            sum | u64::from(digit != 0)
        });
    }
    // In two steps, since the power alone may be out of range.
    let scale = scale.clamp(-2000, 2000) as i32;
    Some(bits? as f64 * 2f64.powi(scale / 2) * 2f64.powi(scale - scale / 2))
}
