//! The symbolic immediates of scalar instructions: counters, `hwreg`, `sendmsg` and `gpr_idx`.

use super::Parser;
use crate::assemble::mnemonic::Mnemonic;
use crate::assemble::spelling::closest;
use crate::assemble::{Result, fail, suggest};
use crate::names::{INDEX_MODES, hardware_register_name, message_name, operation_name};
use crate::{Generation, Trait, WaitCounts};

const COUNTERS: [&str; 6] = [
    "vmcnt",
    "expcnt",
    "lgkmcnt",
    "vmcnt_sat",
    "expcnt_sat",
    "lgkmcnt_sat",
];

impl Parser<'_> {
    /// `word` is the next one. A plain number is left to the caller.
    pub(super) fn immediate(&mut self, mnemonic: &Mnemonic, word: &str) -> Result<Option<u16>> {
        let row = mnemonic.opcode.row();
        let value =
            if row.has(Trait::Counters) && !word.is_empty() && self.after(word.len()) == b'(' {
                return self.counters().map(Some);
            } else if row.has(Trait::HardwareRegister) && self.eat(b'{') {
                return self.hardware_register_fields().map(Some);
            } else if row.has(Trait::HardwareRegister) && self.call("hwreg") {
                self.hardware_register()?
            } else if row.has(Trait::Message) && self.call("sendmsg") {
                self.message()?
            } else if row.has(Trait::IndexMode) && self.call("gpr_idx") {
                self.index_mode()?
            } else {
                return Ok(None);
            };
        self.expect(b')')?;
        Ok(Some(value))
    }

    fn counters(&mut self) -> Result<u16> {
        let most = WaitCounts::most(self.processor);
        let most = [most.vm, most.exp, most.lgkm].map(i64::from);
        let mut counts = most;
        loop {
            let choice = self.choice("a counter", &COUNTERS)?;
            let (n, saturates) = (choice % 3, choice >= 3);
            self.expect(b'(')?;
            counts[n] = if saturates {
                (self.integer()? as u64).min(most[n] as u64) as i64
            } else {
                self.within(COUNTERS[n], 0..=most[n])?
            };
            self.expect(b')')?;
            if !(self.eat(b'&') || self.eat(b',')) && self.at == self.text.len() {
                let [vm, exp, lgkm] = counts.map(|count| count as u16);
                return Ok(vm & 15 | exp << 4 | lgkm << 8 | vm >> 4 << 14);
            }
        }
    }

    /// A number up to `most`, or its name. Also says whether it was named.
    fn named_number(
        &mut self,
        what: &str,
        prefix: &str,
        most: u16,
        name: impl Fn(Generation, u16) -> Option<&'static str>,
    ) -> Result<(u16, bool)> {
        let (word, span, generation) = (self.word(), self.here(), self.generation);
        let find = |generation| {
            let wanted = word.strip_prefix(prefix)?;
            (0..=most).find(|&number| name(generation, number) == Some(wanted))
        };
        if let Some(number) = find(generation) {
            self.advance(word.len());
            return Ok((number, true));
        }
        if find(Generation::Gfx8).or(find(Generation::Cdna4)).is_some() {
            return fail(span, format_args!("{} has no `{word}`", self.processor));
        }
        let number = self.within(what, 0..=most.into()).or_else(|error| {
            let known = (0..=most).filter_map(|number| name(generation, number));
            match closest(word, known.map(|name| format!("{prefix}{name}"))) {
                None => Err(error),
                nearest => suggest(
                    span,
                    format_args!("`{word}` is not the name of {what}"),
                    nearest,
                ),
            }
        })?;
        Ok((number as u16, false))
    }

    fn hardware_register(&mut self) -> Result<u16> {
        let (id, _) =
            self.named_number("a hardware register", "HW_REG_", 63, hardware_register_name)?;
        let (mut offset, mut size) = (0, 32);
        if self.eat(b',') {
            offset = self.within("the first bit", 0..=31)?;
            self.expect(b',')?;
            size = self.within("the count of bits", 1..=32)?;
        }
        Ok(bit_field(id.into(), offset, size))
    }

    /// What follows the brace of `{id: 1, offset: 0, size: 32}`.
    fn hardware_register_fields(&mut self) -> Result<u16> {
        const FIELDS: [&str; 3] = ["id", "offset", "size"];
        let mut values = [None; 3];
        while !self.eat(b'}') {
            if values != [None; 3] {
                self.expect(b',')?;
            }
            let span = self.here();
            let n = self.choice("a field", &FIELDS)?;
            self.expect(b':')?;
            let value = self.within(FIELDS[n], [0..=63, 0..=31, 1..=32][n].clone())?;
            if values[n].replace(value).is_some() {
                return fail(span, format_args!("`{}` is given twice", FIELDS[n]));
            }
        }
        let [id, offset, size] = values;
        Ok(bit_field(
            id.unwrap_or(0),
            offset.unwrap_or(0),
            size.unwrap_or(32),
        ))
    }

    /// A message that is given by name must have the operation and stream that suit it.
    fn message(&mut self) -> Result<u16> {
        let start = self.at;
        let (id, named) = self.named_number("a message", "MSG_", 15, message_name)?;
        let has_operations = matches!(id, 2 | 3 | 15);
        if !self.eat(b',') {
            if named && has_operations {
                return fail(self.since(start), "this message needs an operation");
            }
            return Ok(id);
        }
        let start = self.at;
        // Any message but SYSMSG may be written with the operations of GS_DONE.
        let family = if id == 15 { id } else { 3 };
        let name = |generation, operation| operation_name(generation, family, operation);
        let (operation, _) = self.named_number("an operation", "", 7, name)?;
        if named && operation_name(self.generation, id, operation).is_none() {
            return fail(self.since(start), "this message has no such operation");
        }
        if !self.eat(b',') {
            return Ok(id | operation << 4);
        }
        let start = self.at;
        let stream = self.within("the stream", 0..=3)? as u16;
        if named && (id == 15 || operation == 0) {
            return fail(self.since(start), "this operation takes no stream");
        }
        Ok(id | operation << 4 | stream << 8)
    }

    fn index_mode(&mut self) -> Result<u16> {
        let mut mode = 0;
        while self.peek() != b')' {
            if mode != 0 {
                self.expect(b',')?;
            }
            let span = self.here();
            let n = self.choice("an operand to index", &INDEX_MODES)?;
            if mode >> n & 1 != 0 {
                return fail(span, format_args!("`{}` is given twice", INDEX_MODES[n]));
            }
            mode |= 1 << n;
        }
        Ok(mode)
    }
}

fn bit_field(id: i64, offset: i64, size: i64) -> u16 {
    (id | offset << 6 | (size - 1) << 11) as u16
}
