//! Interpolation and export.

use super::{Decoder, Result};
use crate::layout::{Field, exp, vintrp, vop3};
use crate::*;

impl Decoder<'_> {
    pub fn interpolate(&self) -> Result<Interpolate> {
        let source = match self.opcode {
            Opcode::VInterpMovF32 => self.parameter(vintrp::SRC)?,
            _ => Operand::Vgpr(self.byte(vintrp::SRC)),
        };
        Ok(Interpolate {
            vector: Vector {
                dst: Operand::Vgpr(self.byte(vintrp::DST)),
                src: [Operand::None, source, Operand::None],
                ..Vector::default()
            },
            attribute: self.attribute(vintrp::ATTRIBUTE)?,
            channel: self.byte(vintrp::CHANNEL),
            high: false,
        })
    }

    pub fn long_interpolate(&self) -> Result<Interpolate> {
        use Opcode::*;
        let mut vector = self.long_modifiers()?;
        vector.op_sel &= !0b10;
        vector.dst = Operand::Vgpr(self.byte(vop3::DST));
        vector.src[1] = match self.opcode {
            VInterpMovF32 => self.parameter(vop3::SRC[1])?,
            _ => self.vector_source(vop3::SRC[1], 1, false)?,
        };
        if self.row.src[2] != Type::None {
            vector.src[2] = self.vector_source(vop3::SRC[2], 1, false)?;
        }
        let has_halves = !matches!(self.opcode, VInterpP1F32 | VInterpP2F32 | VInterpMovF32);
        Ok(Interpolate {
            vector,
            attribute: self.attribute(vop3::ATTRIBUTE)?,
            channel: self.byte(vop3::CHANNEL),
            high: self.flag_if(vop3::HIGH, has_halves)?,
        })
    }

    fn attribute(&self, field: Field) -> Result<u8> {
        match self.byte(field) {
            attribute @ 0..=32 => Ok(attribute),
            other => Err(DecodeError::ReservedValue(field.name, other.into())),
        }
    }

    fn parameter(&self, field: Field) -> Result<Operand> {
        self.choice(field, &[0, 1, 2]).map(Operand::Integer)
    }

    pub fn export(&self) -> Result<Export> {
        let target = self.byte(exp::TARGET);
        if !matches!(target, 0..=9 | 12..=15 | 32..) {
            return Err(DecodeError::ReservedValue(exp::TARGET.name, target.into()));
        }
        Ok(Export {
            target,
            enable: self.byte(exp::ENABLE),
            src: exp::SRC.map(|field| self.byte(field)),
            compressed: self.flag(exp::COMPRESSED),
            done: self.flag(exp::DONE),
            valid_mask: self.flag(exp::VALID_MASK),
        })
    }
}
