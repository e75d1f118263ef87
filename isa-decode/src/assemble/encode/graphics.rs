//! Interpolation and export.

use super::Encoder;
use super::operand::{SIGNS, VGPR};
use crate::assemble::Result;
use crate::assemble::item::Modifier;
use crate::layout::{Field, exp, vintrp, vop3};
use crate::*;

impl Encoder<'_> {
    pub fn interpolate(&mut self) -> Result<()> {
        self.vgprs(vintrp::DST, 1)?;
        if self.opcode == Opcode::VInterpMovF32 {
            self.parameter(vintrp::SRC)?;
        } else {
            self.vgprs(vintrp::SRC, 1)?;
        }
        self.attribute(vintrp::ATTRIBUTE, vintrp::CHANNEL)
    }

    pub fn long_interpolate(&mut self) -> Result<()> {
        self.promote();

        self.vgprs(vop3::DST, 1)?;
        if self.opcode == Opcode::VInterpMovF32 {
            self.parameter(vop3::SRC[1])?;
        } else {
            self.interpolated(1)?;
        }
        self.attribute(vop3::ATTRIBUTE, vop3::CHANNEL)?;
        if self.row.src[2] != Type::None {
            self.interpolated(2)?;
        }
        if self.format == Format::Vop3 {
            self.option(Modifier::High, vop3::HIGH);
        }
        self.output_modifiers()?;
        self.op_sel(3);
        // The attribute has `high` instead.
        self.word &= !vop3::op_sel(self.generation).place(0b10);
        Ok(())
    }

    fn interpolated(&mut self, n: usize) -> Result<()> {
        let (code, item) = self.vector_source(n, VGPR | SIGNS)?;
        self.put(vop3::SRC[n], code);
        self.put(vop3::NEG, u8::from(item.neg) << n);
        self.put(vop3::ABS, u8::from(item.abs) << n);
        Ok(())
    }

    fn parameter(&mut self, field: Field) -> Result<()> {
        let parameter = self.integer("a parameter", 0..=2)?;
        self.put(field, parameter);
        Ok(())
    }

    fn attribute(&mut self, number: Field, channel: Field) -> Result<()> {
        let attribute = self.integer("an attribute", 0..=255)?;
        self.put(number, attribute);
        self.put(channel, attribute >> 6);
        Ok(())
    }

    pub fn export(&mut self) -> Result<()> {
        let target = self.integer("a target", 0..=63)?;
        self.put(exp::TARGET, target);
        let compressed = self.given(Modifier::Compr) == Some(1);
        for n in 0..4 {
            if self.off() {
                continue;
            }
            let register = self.register(1, VGPR)?;
            // A compressed export names each of its two registers twice.
            if !compressed {
                self.put(exp::SRC[n], register.number);
                self.put(exp::ENABLE, 1 << n);
            } else if n % 2 == 0 {
                self.put(exp::SRC[n / 2], register.number);
                self.put(exp::ENABLE, 3 << n);
            }
        }
        self.option(Modifier::Done, exp::DONE);
        self.option(Modifier::Compr, exp::COMPRESSED);
        self.option(Modifier::Vm, exp::VALID_MASK);
        Ok(())
    }
}
