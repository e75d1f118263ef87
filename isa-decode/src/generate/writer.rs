//! A line in parts, while it is written and damaged.

use std::ops::RangeInclusive;

use super::{Encoding, Form, Random};
use crate::*;

pub struct Operand {
    pub text: String,
    /// How many registers could stand here; zero if the operand is of another kind.
    pub dwords: u8,
}

pub struct Writer {
    pub random: Random,
    pub form: Form,
    pub generation: Generation,
    pub row: &'static Row,
    pub mnemonic: String,
    pub suffix: &'static str,
    pub operands: Vec<Operand>,
    pub modifiers: Vec<String>,
    /// The scalar value that a vector instruction already reads, with its width. It has room for one.
    pub bus: Option<(String, u8)>,
}

impl Writer {
    pub fn write(form: Form, random: Random) -> Writer {
        use Format::*;
        let mut writer = Writer {
            random,
            form,
            generation: form.processor.generation(),
            row: form.opcode.row(),
            mnemonic: form.mnemonic.to_owned(),
            suffix: "",
            operands: Vec::new(),
            modifiers: Vec::new(),
            bus: None,
        };
        match (form.shortest, writer.row.action) {
            (Sop2 | Sopk | Sop1 | Sopc | Sopp, _) => writer.scalar(),
            (Smem, _) => writer.scalar_memory(),
            (Ds, _) => writer.data_share(),
            (Flat | Global | Scratch, _) => writer.flat(),
            (Mubuf | Mtbuf, _) => writer.buffer(),
            (Mimg, _) => writer.image(),
            (Exp, _) => writer.export(),
            (_, Action::Graphics) => writer.interpolate(),
            (_, Action::Matrix(shape)) => writer.matrix(shape),
            _ => writer.vector(),
        }
        writer
    }

    pub fn text(mut self) -> String {
        let mut text = self.mnemonic + self.suffix;
        if self.random.percent(1) {
            text.make_ascii_uppercase();
        }
        let comma = match self.random.below(40) {
            0 => ",",
            1 => " , ",
            _ => ", ",
        };
        for (n, operand) in self.operands.iter().enumerate() {
            // An export's target has no comma after it.
            let first = n == 0 || n == 1 && self.form.shortest == Format::Exp;
            text += if first { " " } else { comma };
            text += &operand.text;
        }
        for modifier in &self.modifiers {
            text += " ";
            text += modifier;
        }
        text
    }

    pub fn is(&self, format: Format) -> bool {
        self.form.encoding == Encoding::Plain(format)
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.row.has(wanted)
    }

    pub fn operand(&mut self, text: impl Into<String>, dwords: u8) {
        let text = text.into();
        self.operands.push(Operand { text, dwords });
    }

    pub fn modifier(&mut self, text: impl Into<String>) {
        self.modifiers.push(text.into());
    }

    /// Sometimes writes a flag that is allowed, and says whether it did.
    pub fn flag(&mut self, name: &str, allowed: bool) -> bool {
        let set = allowed && self.random.percent(30);
        if set {
            self.modifier(name);
        }
        set
    }

    /// Sometimes writes `name:value`.
    pub fn setting(&mut self, name: &str, range: RangeInclusive<i64>) {
        if self.random.percent(60) {
            let value = self.number_within(range);
            self.modifier(format!("{name}:{value}"));
        }
    }

    /// Sometimes writes `name:[0,1,…]`.
    pub fn bit_list(&mut self, name: &str, count: usize) {
        if self.random.percent(50) {
            let bits: Vec<&str> = (0..count).map(|_| self.random.pick(&["0", "1"])).collect();
            let list = self.list(&bits);
            self.modifier(format!("{name}:[{list}]"));
        }
    }

    pub fn list<T: std::borrow::Borrow<str>>(&mut self, items: &[T]) -> String {
        items.join(self.random.pick(&[",", ",", ", "]))
    }
}
