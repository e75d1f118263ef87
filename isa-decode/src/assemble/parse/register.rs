//! Registers: `v0`, `s[0:3]`, `[v0, v1]`, and those with names.

use super::Parser;
use crate::Generation::*;
use crate::assemble::item::{File, Register};
use crate::assemble::{Result, fail};
use crate::sgpr;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bank {
    Sgpr,
    Vgpr,
    Agpr,
    Ttmp,
}

/// The bank that a word names, and the digits after its prefix.
fn numbered(word: &str) -> Option<(Bank, &str)> {
    let (bank, digits) = match word.as_bytes() {
        [b'v', ..] => (Bank::Vgpr, &word[1..]),
        [b's', ..] => (Bank::Sgpr, &word[1..]),
        [b'a', b'c', b'c', ..] => (Bank::Agpr, &word[3..]),
        [b'a', ..] => (Bank::Agpr, &word[1..]),
        [b't', b't', b'm', b'p', ..] => (Bank::Ttmp, &word[4..]),
        _ => return None,
    };
    let whole = match digits.as_bytes() {
        [_, .., b'.', b'l' | b'h'] => &digits[..digits.len() - 2],
        _ => digits,
    };
    whole
        .bytes()
        .all(|byte| byte.is_ascii_digit())
        .then_some((bank, digits))
}

impl Parser<'_> {
    pub(super) fn at_register(&self) -> bool {
        let word = self.word();
        match numbered(word) {
            Some((_, digits)) => !digits.is_empty() || self.after(word.len()) == b'[',
            None => self.peek() == b'[' || self.named(word).is_some(),
        }
    }

    /// `word` is the next one.
    pub(super) fn register(&mut self, word: &str) -> Result<Option<Register>> {
        if self.peek() == b'[' {
            return self.list().map(Some);
        }
        let start = self.at;
        if let Some((bank, first, count)) = self.range(word)? {
            return self.group(bank, first, count, start).map(Some);
        }
        let Some((register, present)) = self.named(word) else {
            return Ok(None);
        };
        self.advance(word.len());
        if !present {
            return fail(
                self.since(start),
                format_args!("{} has no `{word}`", self.processor),
            );
        }
        Ok(Some(register))
    }

    /// The first register and the count, which are not checked yet.
    fn range(&mut self, word: &str) -> Result<Option<(Bank, i64, i64)>> {
        let start = self.at;
        let Some((bank, digits)) = numbered(word) else {
            return Ok(None);
        };
        if !digits.is_empty() {
            self.advance(word.len());
            return match digits.parse::<u32>() {
                Ok(number) => Ok(Some((bank, number.into(), 1))),
                Err(_) => fail(
                    self.since(start),
                    format_args!("{} has no `{word}`", self.processor),
                ),
            };
        }
        if self.after(word.len()) != b'[' {
            return Ok(None);
        }
        self.advance(word.len());
        self.advance(1);
        let first = self.integer()?;
        let last = if self.eat(b':') {
            self.integer()?
        } else {
            first
        };
        self.expect(b']')?;
        if first < 0 || last < first {
            return fail(
                self.since(start),
                "a range of registers runs upwards, from 0 or more",
            );
        }
        Ok(Some((bank, first, (last - first).saturating_add(1))))
    }

    /// Its file and prefix, the number of its first register, and its size.
    fn bank(&self, bank: Bank) -> (File, &'static str, u8, i64) {
        match bank {
            Bank::Vgpr => (File::Vector, "v", 0, 256),
            Bank::Agpr => (File::Accumulator, "a", 0, 256),
            Bank::Sgpr if self.generation < Gfx8 => (File::Scalar, "s", 0, 104),
            Bank::Sgpr => (File::Scalar, "s", 0, 102),
            Bank::Ttmp if self.generation < Gfx9 => (File::Scalar, "ttmp", 112, 12),
            Bank::Ttmp => (File::Scalar, "ttmp", 108, 16),
        }
    }

    fn group(&mut self, bank: Bank, first: i64, count: i64, start: usize) -> Result<Register> {
        let (file, prefix, base, size) = self.bank(bank);
        let span = self.since(start);
        if bank == Bank::Agpr && self.generation < Cdna1 {
            return fail(span, format_args!("{} has no AGPRs", self.processor));
        }
        if first.saturating_add(count) > size {
            let (processor, last) = (self.processor, size - 1);
            return fail(
                span,
                format_args!("the last such register of {processor} is {prefix}{last}"),
            );
        }
        if !matches!(count, 1..=12 | 16 | 32) {
            return fail(
                span,
                format_args!("no operand is a group of {count} registers"),
            );
        }
        let (first, dwords) = (first as u8, count as u8);
        let alignment = dwords.next_power_of_two().min(4);
        if file == File::Scalar && first & (alignment - 1) != 0 {
            return fail(
                span,
                format_args!(
                    "a group of {count} scalar registers must start at a multiple of {alignment}"
                ),
            );
        }
        if let Some(next) = self.next_free.get_mut(bank as usize) {
            *next = (*next).max(u16::from(first) + u16::from(dwords));
        }
        Ok(Register {
            file,
            number: base + first,
            dwords,
        })
    }

    /// Such as `[s0, s1]` or `[vcc_lo, vcc_hi]`.
    fn list(&mut self) -> Result<Register> {
        let start = self.at;
        self.advance(1);
        let (bank, first) = self.element()?;
        let mut list = first;
        while self.eat(b',') {
            let (next_bank, next) = self.element()?;
            let follows = list.code() + u16::from(list.dwords) == next.code();
            let is_pair = first.file == File::Scalar && first.number & 1 == 0 && list.dwords == 1;
            if next_bank != bank
                || next.dwords != 1
                || !follows
                || bank.is_none() && !is_pair
                || list.dwords == 32
            {
                return fail(
                    self.since(start),
                    "a list holds single registers of one kind, each after the last",
                );
            }
            list.dwords += 1;
        }
        self.expect(b']')?;
        match bank {
            Some(bank) => self.group(
                bank,
                (list.number - self.bank(bank).2).into(),
                list.dwords.into(),
                start,
            ),
            None => Ok(list),
        }
    }

    /// It may have brackets of its own. A register with a name is in no bank.
    fn element(&mut self) -> Result<(Option<Bank>, Register)> {
        let mut depth = 0usize;
        while self.eat(b'[') {
            depth += 1;
        }
        let (word, start) = (self.word(), self.at);
        let bank = numbered(word).map(|(bank, _)| bank);
        let register = self.register(word)?;
        let Some(register) = register.filter(|register| register.dwords == 1 || bank.is_none())
        else {
            return fail(
                register.map_or(self.here(), |_| self.since(start)),
                "expected a single register",
            );
        };
        for _ in 0..depth {
            self.expect(b']')?;
        }
        Ok((bank, register))
    }

    /// The register, and whether this chip has it.
    fn named(&self, word: &str) -> Option<(Register, bool)> {
        let generation = self.generation;
        let (pair, half, dwords) = match (word.strip_suffix("_lo"), word.strip_suffix("_hi")) {
            (Some(pair), _) => (pair, 0, 1),
            (_, Some(pair)) => (pair, 1, 1),
            _ => (word, 0, 2),
        };
        let (number, present) = match pair {
            "vcc" => (sgpr::VCC, true),
            "exec" => (sgpr::EXEC, true),
            "flat_scratch" if generation < Gfx8 => (sgpr::FLAT_SCRATCH + 2, generation == Gfx7),
            "flat_scratch" => (sgpr::FLAT_SCRATCH, true),
            "xnack_mask" => (sgpr::XNACK_MASK, self.processor.has_xnack()),
            "tba" => (108, generation < Gfx9),
            "tma" => (110, generation < Gfx9),
            _ => return self.named_single(word),
        };
        Some((
            Register {
                file: File::Scalar,
                number: number + half,
                dwords,
            },
            present,
        ))
    }

    fn named_single(&self, word: &str) -> Option<(Register, bool)> {
        let since_gfx9 = self.generation >= Gfx9;
        let (file, number, present) = match word.strip_prefix("src_").unwrap_or(word) {
            _ if word == "m0" => (File::Scalar, sgpr::M0, true),
            _ if matches!(word, "null" | "pc") => (File::Scalar, 0, false),
            "shared_base" => (File::Special, 235, since_gfx9),
            "shared_limit" => (File::Special, 236, since_gfx9),
            "private_base" => (File::Special, 237, since_gfx9),
            "private_limit" => (File::Special, 238, since_gfx9),
            "pops_exiting_wave_id" => (File::Special, 239, since_gfx9),
            "vccz" => (File::Special, 251, true),
            "execz" => (File::Special, 252, true),
            "scc" => (File::Special, 253, true),
            "lds_direct" => (
                File::LdsDirect,
                crate::layout::code::LDS_DIRECT as u8,
                self.generation < Cdna2,
            ),
            _ => return None,
        };
        Some((
            Register {
                file,
                number,
                dwords: 1,
            },
            present,
        ))
    }
}
