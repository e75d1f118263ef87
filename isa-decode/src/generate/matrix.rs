//! MFMA and SMFMAC.

use super::writer::Writer;
use crate::Generation::*;
use crate::*;

impl Writer {
    pub fn matrix(&mut self, shape: MatrixShape) {
        let row = self.row;
        let accumulation = self.generation == Cdna1 || self.random.percent(50);
        // The addend is the destination or lies apart from it.
        let (file, dwords) = (self.vector_file(accumulation), row.dst.dwords());
        let places = [(); 2].map(|()| self.random.within(0..=256 / i64::from(dwords) - 1));
        let [dst, addend] = places.map(|place| self.spell(file, place * i64::from(dwords), dwords));
        self.operand(dst.clone(), dwords);
        let formats = (shape.a == Element::F8F6F4).then(|| [(); 2].map(|()| self.random.below(5)));
        for n in 0..2 {
            let count = formats.map_or(row.src[n].dwords(), |formats| [8, 8, 6, 6, 4][formats[n]]);
            let accumulation = self.random.percent(30);
            self.vector_operand(count, accumulation);
        }
        let kind = if shape.a == Element::F64 {
            Type::F64
        } else {
            Type::F32
        };
        let addend = match self.random.below(5) {
            _ if shape.sparse => self.vector_registers(1, false),
            0 if self.generation > Cdna1 => self.inline_constant(kind),
            1 | 2 => dst,
            _ => addend,
        };
        self.operand(addend, row.src[2].dwords());
        if self.is(Format::Scaled) {
            self.scales();
        }
        if let Some([a, b]) = formats {
            self.modifiers
                .extend([format!("cbsz:{a}"), format!("blgp:{b}")]);
            return;
        }
        self.setting("cbsz", 0..=7);
        self.setting("abid", 0..=15);
        if shape.a == Element::F64 && self.generation >= Cdna3 {
            self.bit_list("neg", 3);
        } else if !shape.sparse {
            self.setting("blgp", 0..=7);
        }
    }

    fn scales(&mut self) {
        for _ in 0..2 {
            let scale = match self.random.percent(25) {
                true => self.inline_constant(Type::B32),
                false => self.vector_registers(1, false),
            };
            self.operand(scale, 1);
        }
        self.bit_list("op_sel", 2);
        self.bit_list("op_sel_hi", 2);
    }
}
