//! VOP3A, VOP3B and VOP3P.

use super::operand::LDS_DIRECT;
use super::{Decoder, Result, require};
use crate::layout::{vop3, vop3p};
use crate::*;

impl Decoder<'_> {
    pub fn long_vector(&mut self) -> Result<Vector> {
        let mut vector = self.long_modifiers()?;
        if let Action::Compare(_) = self.row.action {
            vector.mask_dst = self.sgprs(self.get(vop3::DST), 2)?;
        } else {
            vector.dst = self.long_dst()?;
        }
        if self.row.has(Trait::CarryOut) {
            vector.mask_dst = self.sgprs(self.get(vop3::SDST), 2)?;
        }
        vector.src = self.long_sources()?;
        if self.row.has(Trait::Accumulates) {
            vector.src[2] = vector.dst;
        }
        Ok(vector)
    }

    pub fn long_modifiers(&self) -> Result<Vector> {
        let (row, generation) = (self.row, self.generation);
        let mut vector = Vector {
            encoding: VectorEncoding::Long,
            ..Vector::default()
        };
        let has_sdst = row.has(Trait::CarryOut);
        if row.has(Trait::TruthTable) {
            let table =
                self.byte(vop3::OMOD) << 6 | self.byte(vop3::ABS) << 3 | self.byte(vop3::NEG);
            vector.encoding = VectorEncoding::TruthTable(table);
        } else {
            vector.neg = self.signs(self.byte(vop3::NEG), vop3::NEG)?;
            vector.omod = self.omod(vop3::OMOD, row.has(Trait::Omod))?;
            if !has_sdst {
                vector.abs = self.signs(self.byte(vop3::ABS), vop3::ABS)?;
            }
        }
        let op_sel = vop3::op_sel(generation);
        if row.has(Trait::Swaps) {
            vector.op_sel = self.masked(op_sel, 0b11)?;
        } else if row.has(Trait::OpSel) {
            let third = u8::from(row.has(Trait::ByteSelect)) << 2;
            vector.op_sel = self.masked(op_sel, 0b1011 | third | self.opcode.encoded_sources())?;
        } else if !has_sdst {
            self.zero(op_sel)?;
        }
        let clamps = match generation {
            // Clamping came to integers with gfx8, and to v_alignbit with its op_sel on gfx9.
            Generation::Gfx6 | Generation::Gfx7 => row.dst.is_float(),
            Generation::Gfx8 => !row.has(Trait::OpSel),
            _ => true,
        };
        vector.clamp = self.flag_if(
            vop3::clamp(generation, has_sdst),
            clamps && row.has(Trait::Clamp),
        )?;
        Ok(vector)
    }

    pub fn packed(&mut self) -> Result<Vector> {
        let (row, present) = (self.row, self.opcode.encoded_sources());
        let only_if = |wanted| if row.has(wanted) { present } else { 0 };
        let mut neg_hi = self.masked(vop3p::NEG_HI, only_if(Trait::Signs))?;
        let abs = if row.has(Trait::Mixed) {
            std::mem::take(&mut neg_hi)
        } else {
            0
        };
        let op_sel_hi = self.flags(vop3p::OP_SEL_HI) & present;
        let moves = row.has(Trait::AgprDst) || row.has(Trait::AgprSource);
        require(
            moves || row.has(Trait::OpSel) || op_sel_hi == present,
            vop3p::OP_SEL_HI[0],
        )?;
        Ok(Vector {
            dst: self.long_dst()?,
            src: self.long_sources()?,
            neg: self.masked(vop3::NEG, only_if(Trait::Signs))?,
            abs,
            op_sel: self.masked(vop3p::OP_SEL, only_if(Trait::OpSel))?,
            clamp: self.flag_if(vop3p::CLAMP, row.has(Trait::Clamp))?,
            encoding: if moves {
                VectorEncoding::Long
            } else {
                VectorEncoding::Packed { op_sel_hi, neg_hi }
            },
            ..Vector::default()
        })
    }

    fn long_dst(&self) -> Result<Operand> {
        if self.row.dst == Type::None {
            self.zero(vop3::DST)?;
        }
        self.vector_dst(vop3::DST)
    }

    fn long_sources(&mut self) -> Result<[Operand; 3]> {
        let mut sources = [Operand::None; 3];
        let count = if self.row.has(Trait::Accumulates) {
            2
        } else {
            3
        };
        for (n, source) in sources.iter_mut().enumerate().take(count) {
            let extra = if n == 0 { LDS_DIRECT } else { 0 };
            *source = self.vector_operand(n, self.get(vop3::SRC[n]), extra)?;
        }
        Ok(sources)
    }
}
