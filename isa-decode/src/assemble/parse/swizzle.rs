//! The offset of `ds_swizzle_b32`.

use super::Parser;
use crate::Generation;
use crate::assemble::item::Span;
use crate::assemble::{Result, fail};

const MODES: [&str; 7] = [
    "QUAD_PERM",
    "BITMASK_PERM",
    "BROADCAST",
    "SWAP",
    "REVERSE",
    "FFT",
    "ROTATE",
];

/// Each lane reads lane `(own & and | or) ^ xor`.
fn masks(and: i64, or: i64, xor: i64) -> i64 {
    and | or << 5 | xor << 10
}

impl Parser<'_> {
    /// What follows `swizzle(`.
    pub(super) fn swizzle(&mut self) -> Result<i64> {
        let known = if self.generation < Generation::Gfx9 {
            5
        } else {
            7
        };
        let mode = MODES[self.choice("a swizzle mode", &MODES[..known])?];
        self.expect(b',')?;
        let offset = match mode {
            "QUAD_PERM" => 0x8000 | self.quad()?,
            "BITMASK_PERM" => self.bit_pattern()?,
            "BROADCAST" => {
                let size = self.group_size(2, 32)?;
                self.expect(b',')?;
                masks(32 - size, self.within("the lane", 0..=size - 1)?, 0)
            }
            "SWAP" => masks(31, 0, self.group_size(1, 16)?),
            "REVERSE" => masks(31, 0, self.group_size(2, 32)? - 1),
            "FFT" => 0xe000 | self.within("the FFT swizzle", 0..=31)?,
            _ => {
                let direction = self.within("the direction", 0..=1)?;
                self.expect(b',')?;
                0xc000 | direction << 10 | self.within("the count of lanes", 0..=31)? << 5
            }
        };
        self.expect(b')')?;
        Ok(offset)
    }

    fn group_size(&mut self, least: i64, most: i64) -> Result<i64> {
        let start = self.at;
        let size = self.within("the group size", least..=most)?;
        if size.count_ones() != 1 {
            return fail(self.since(start), "the group size must be a power of two");
        }
        Ok(size)
    }

    fn bit_pattern(&mut self) -> Result<i64> {
        let start = self.at;
        let end = self.skip(start + 1, |byte| matches!(byte, b'0' | b'1' | b'p' | b'i'));
        if self.peek() != b'"' || end != start + 6 || self.byte(end) != b'"' {
            let rest = &self.text[start..];
            let end = start + rest.find(')').unwrap_or(rest.len());
            return fail(
                Span { start, end },
                "expected five of 0, 1, p and i in quotes, such as \"01pip\"",
            );
        }
        let letters = self.text[start + 1..end].bytes();
        let offset = letters.fold(0, |sum, letter| {
            let bit = |set: &[u8]| i64::from(set.contains(&letter));
            sum << 1 | masks(bit(b"pi"), bit(b"1"), bit(b"i"))
        });
        self.advance(7);
        Ok(offset)
    }
}
