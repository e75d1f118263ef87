//! Words and punctuation. The parser always rests at the start of a token.

use super::Parser;
use crate::assemble::item::Span;
use crate::assemble::spelling::closest;
use crate::assemble::{Result, fail, suggest};

pub fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'?' | b'@')
}

impl<'a> Parser<'a> {
    /// Zero past the end.
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    pub(super) fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    /// Where the run of bytes that pass `test` ends.
    pub(super) fn skip(&self, mut at: usize, test: impl Fn(u8) -> bool) -> usize {
        while test(self.byte(at)) {
            at += 1;
        }
        at
    }

    /// The first byte of the token after one of `length` bytes.
    pub(super) fn after(&self, length: usize) -> u8 {
        self.byte(self.skip(self.at + length, |byte| byte.is_ascii_whitespace()))
    }

    pub(super) fn advance(&mut self, length: usize) {
        self.end = self.at + length;
        self.at = self.skip(self.end, |byte| byte.is_ascii_whitespace());
    }

    pub(super) fn since(&self, start: usize) -> Span {
        Span {
            start,
            end: self.end.max(start),
        }
    }

    /// The next token, for an error.
    pub(super) fn here(&self) -> Span {
        let first = self.text[self.at..]
            .chars()
            .next()
            .map_or(0, char::len_utf8);
        Span {
            start: self.at,
            end: self.skip(self.at, in_word).max(self.at + first),
        }
    }

    /// The name that comes next, or nothing. It is not taken.
    pub(super) fn word(&self) -> &'a str {
        if self.peek().is_ascii_digit() {
            return "";
        }
        &self.text[self.at..self.skip(self.at, in_word)]
    }

    pub(super) fn name(&mut self, what: &str) -> Result<(&'a str, Span)> {
        let (word, start) = (self.word(), self.at);
        if word.is_empty() {
            return fail(self.here(), format_args!("expected {what}"));
        }
        self.advance(word.len());
        Ok((word, self.since(start)))
    }

    /// Takes one of `names`, and gives its place among them.
    pub(super) fn choice(&mut self, what: &str, names: &[&str]) -> Result<usize> {
        let word = self.word();
        let Some(place) = names.iter().position(|name| *name == word) else {
            let message = format!("expected {what}: {}", names.join(", "));
            return suggest(self.here(), message, closest(word, names));
        };
        self.advance(word.len());
        Ok(place)
    }

    pub(super) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    pub(super) fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) {
            return Ok(());
        }
        fail(self.here(), format_args!("expected `{}`", char::from(byte)))
    }

    /// Takes `name(`.
    pub(super) fn call(&mut self, name: &str) -> bool {
        let found = self.text[self.at..].starts_with(name) && self.after(name.len()) == b'(';
        if found {
            self.advance(name.len());
            self.advance(1);
        }
        found
    }
}
