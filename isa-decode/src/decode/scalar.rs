//! The scalar ALU and scalar memory encodings.

use super::operand::{LITERAL, SCALAR, SGPR, SPECIAL};
use super::{Decoder, Result};
use crate::layout::{Field, code, smem, smrd, sop};
use crate::*;

impl Decoder<'_> {
    pub fn scalar(&mut self) -> Result<Scalar> {
        let row = self.row;
        let dst = self.sgprs(self.get(sop::DST), row.dst.dwords())?;
        let mut scalar = Scalar {
            dst,
            ..Scalar::default()
        };
        match self.format {
            Format::Sopp => {
                use Trait::*;
                let kinds = [Count, ExitCode, Branches, Counters, Message, IndexMode];
                if !kinds.into_iter().any(|kind| row.has(kind)) {
                    self.zero(sop::IMMEDIATE)?;
                }
                scalar.immediate = self.get(sop::IMMEDIATE);
            }
            Format::Sopk => {
                scalar.immediate = self.get(sop::IMMEDIATE);
                scalar.src[0] = if row.has(Trait::LiteralSource) {
                    Operand::Literal(self.literal()?)
                } else {
                    self.sgprs(self.get(sop::DST), row.src[0].dwords())?
                };
            }
            _ => {
                let class = match self.opcode {
                    _ if row.has(Trait::RegisterSource) => SGPR,
                    Opcode::SCbranchGFork => SCALAR,
                    _ => SCALAR | LITERAL,
                };
                for n in (0..2).filter(|&n| row.src[n] != Type::None) {
                    scalar.src[n] =
                        self.source(self.get(sop::SRC[n]), row.src[n].dwords(), class)?;
                }
                if row.has(Trait::IndexMode) {
                    scalar.immediate = self.get(sop::SRC[1]);
                }
            }
        }
        Ok(scalar)
    }

    pub fn smrd(&mut self) -> Result<ScalarMemory> {
        let data = self.scalar_data(smrd::DATA)?;
        let mut access = ScalarMemory {
            data,
            ..ScalarMemory::default()
        };
        if self.row.has(Trait::NoAddress) {
            self.zero(smrd::IMM)?;
            return Ok(access);
        }
        access.base = self.sgprs(2 * self.get(smrd::BASE), self.row.base_dwords())?;
        let offset = self.get(smrd::OFFSET);
        if self.flag(smrd::IMM) {
            access.offset = Some(4 * i64::from(offset));
        } else if offset == code::LITERAL && self.generation == Generation::Gfx7 {
            access.offset = Some(4 * i64::from(self.literal()?));
        } else {
            access.soffset = self.source(offset, 1, SGPR | SPECIAL)?;
        }
        Ok(access)
    }

    pub fn smem(&self) -> Result<ScalarMemory> {
        let data = self.scalar_data(smem::DATA)?;
        let mut access = ScalarMemory {
            data,
            ..ScalarMemory::default()
        };
        if self.row.has(Trait::NoAddress) {
            self.zero(smem::IMM)?;
            return Ok(access);
        }
        access.base = self.sgprs(2 * self.get(smem::BASE), self.row.base_dwords())?;
        access.cache.glc = self.flag(smem::GLC) && data != Operand::None;
        if self.row.has(Trait::Probe) {
            access.probe = self.byte(smem::DATA);
        }
        if self.flag(smem::IMM) {
            access.offset = Some(match self.generation {
                Generation::Gfx8 => smem::UNSIGNED_OFFSET.get(self.word).into(),
                _ => smem::SIGNED_OFFSET.get_signed(self.word).into(),
            });
        }
        if self.flag(smem::soe(self.generation)) {
            access.soffset = self.sgprs(self.get(smem::SOFFSET), 1)?;
        } else if access.offset.is_none() {
            access.soffset = self.sgprs(self.get(smem::OFFSET_REGISTER), 1)?;
        }
        Ok(access)
    }

    /// Scalar memory cannot reach M0 or EXEC.
    fn scalar_data(&self, field: Field) -> Result<Operand> {
        let excluded = [sgpr::M0, sgpr::EXEC, sgpr::EXEC + 1];
        self.sgprs_except(self.get(field), self.row.data_dwords(), &excluded)
    }
}
