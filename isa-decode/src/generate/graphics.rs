//! Interpolation and export.

use super::writer::Writer;
use crate::*;

impl Writer {
    pub fn interpolate(&mut self) {
        use Opcode::*;
        self.vector_operand(1, false);
        if self.form.opcode == VInterpMovF32 {
            let parameter = self.random.pick(&["p10", "p20", "p0"]);
            self.operand(parameter, 0);
        } else {
            self.interpolation_source(1);
        }
        let channel = self.random.pick(&['x', 'y', 'z', 'w']);
        let attribute = self.random.within(0..=32);
        self.operand(format!("attr{attribute}.{channel}"), 0);
        if self.row.src[2] != Type::None {
            self.interpolation_source(2);
        }
        if self.is(Format::Vop3) {
            self.flag("high", self.form.shortest == Format::Vop3);
            self.output_modifiers(self.has(Trait::Clamp), self.has(Trait::Omod));
        }
        if self.generation >= Generation::Gfx8 {
            self.choose_suffix();
        }
    }

    fn interpolation_source(&mut self, n: usize) {
        let source = self.vector_registers(1, false);
        let source = self.with_input_modifiers(source, n);
        self.operand(source, 1);
    }

    pub fn export(&mut self) {
        let target = match self.random.below(8) {
            0 => "mrtz".to_owned(),
            1 => "null".to_owned(),
            2 | 3 => format!("mrt{}", self.random.within(0..=7)),
            4 | 5 => format!("pos{}", self.random.within(0..=3)),
            _ => format!("param{}", self.random.within(0..=31)),
        };
        self.operand(target, 0);
        self.flag("done", true);
        let compressed = self.flag("compr", true);
        self.flag("vm", true);
        let repeats = 1 + usize::from(compressed);
        for _ in 0..4 / repeats {
            let source = match self.random.percent(25) {
                true => "off".to_owned(),
                false => self.vector_registers(1, false),
            };
            (0..repeats).for_each(|_| self.operand(source.clone(), 1));
        }
    }
}
