//! Registers, in each of their spellings.

use super::writer::Writer;
use crate::Generation::*;

impl Writer {
    /// `count` registers of a file, such as `v`, from `first` on.
    pub fn spell(&mut self, file: &str, first: i64, count: u8) -> String {
        let last = first + i64::from(count) - 1;
        match (self.random.below(24), count) {
            (0, ..=8) => {
                let names: Vec<String> = (first..=last).map(|n| format!("{file}{n}")).collect();
                format!("[{}]", self.list(&names))
            }
            (1, 1) => format!("{file}[{first}]"),
            (2, _) => format!("{file}[{first}:{last}]"),
            (3, 2..) => format!("{file}[{first:#x} : {last:#x}]"),
            (_, 1) => format!("{file}{first}"),
            _ => format!("{file}[{first}:{last}]"),
        }
    }

    fn group(&mut self, file: &str, size: i64, count: u8, alignment: u8) -> String {
        let alignment = i64::from(alignment);
        let last = (size - i64::from(count)) / alignment;
        // Low numbers often, so that operands sometimes overlap.
        let last = self.random.pick(&[last, last.min(7)]);
        let first = self.random.within(0..=last) * alignment;
        self.spell(file, first, count)
    }

    pub fn vector_file(&mut self, accumulation: bool) -> &'static str {
        match accumulation {
            false => "v",
            true => self.random.pick(&["a", "a", "a", "acc"]),
        }
    }

    pub fn vector_registers(&mut self, count: u8, accumulation: bool) -> String {
        let paired = self.generation >= Cdna2 && count > 1;
        let file = self.vector_file(accumulation);
        self.group(file, 256, count, 1 + u8::from(paired))
    }

    /// Writes nothing for a count of zero.
    pub fn vector_operand(&mut self, count: u8, accumulation: bool) {
        if count > 0 {
            let text = self.vector_registers(count, accumulation);
            self.operand(text, count);
        }
    }

    pub fn sgpr_count(&self) -> i64 {
        if self.generation < Gfx8 { 104 } else { 102 }
    }

    pub fn ttmp_count(&self) -> i64 {
        if self.generation < Gfx9 { 12 } else { 16 }
    }

    /// Scalar registers other than M0 and EXEC.
    pub fn plain_scalars(&mut self, count: u8) -> String {
        let alignment = count.next_power_of_two().min(4);
        match self.random.below(10) {
            0 if i64::from(count) <= self.ttmp_count() => {
                self.group("ttmp", self.ttmp_count(), count, alignment)
            }
            1 | 2 if count <= 2 => {
                let pair = match self.random.below(8) {
                    0 | 1 if self.generation >= Gfx7 => "flat_scratch",
                    2 if self.form.processor.has_xnack() => "xnack_mask",
                    3 if self.generation < Gfx9 => "tba",
                    4 if self.generation < Gfx9 => "tma",
                    _ => "vcc",
                };
                self.named_pair(pair, count)
            }
            _ => self.group("s", self.sgpr_count(), count, alignment),
        }
    }

    pub fn scalars(&mut self, count: u8) -> String {
        match (self.random.below(14), count) {
            (0, 1) => "m0".to_owned(),
            (1, 1 | 2) => self.named_pair("exec", count),
            _ => self.plain_scalars(count),
        }
    }

    /// Writes nothing for a count of zero.
    pub fn scalar_operand(&mut self, count: u8, choose: fn(&mut Self, u8) -> String) {
        if count > 0 {
            let text = choose(self, count);
            self.operand(text, count);
        }
    }

    pub fn named_pair(&mut self, name: &str, count: u8) -> String {
        match count {
            1 => format!("{name}_{}", self.random.pick(&["lo", "hi"])),
            _ if self.random.percent(5) => format!("[{name}_lo,{name}_hi]"),
            _ => name.to_owned(),
        }
    }

    /// Scalar registers, or a value that can only be read, such as `scc`.
    pub fn readable_scalars(&mut self, count: u8) -> String {
        const NAMES: [&str; 8] = [
            "vccz",
            "execz",
            "scc",
            "shared_base",
            "shared_limit",
            "private_base",
            "private_limit",
            "pops_exiting_wave_id",
        ];
        if count > 2 || self.random.percent(90) {
            return self.scalars(count);
        }
        let known = if self.generation < Gfx9 { 3 } else { 8 };
        let prefix = self.random.pick(&["", "src_"]);
        format!("{prefix}{}", self.random.pick(&NAMES[..known]))
    }
}
