//! From an operand's code to an [`Operand`] that is known to be valid.

use super::{Decoder, Result};
use crate::DecodeError::*;
use crate::Generation::*;
use crate::layout::{Field, code};
use crate::*;

/// A set of kinds of operand.
pub type Class = u8;

pub const SGPR: Class = 1;
pub const SPECIAL: Class = 2;
pub const CONSTANT: Class = 4;
pub const LITERAL: Class = 8;
pub const VGPR: Class = 16;
pub const LDS_DIRECT: Class = 32;
pub const SCALAR: Class = SGPR | SPECIAL | CONSTANT;

impl Decoder<'_> {
    pub fn source(&mut self, code: u16, dwords: u8, allowed: Class) -> Result<Operand> {
        let since = |first| self.generation >= first;
        let special = |special| (SPECIAL, Operand::Special(special));
        let (class, operand) = match code {
            0..code::ZERO if allowed & SGPR != 0 => return self.sgprs(code, dwords),
            code::FIRST_VGPR.. if allowed & VGPR != 0 => {
                return self.vgprs(code - code::FIRST_VGPR, dwords, false);
            }
            code::LITERAL if allowed & LITERAL != 0 => return self.literal().map(Operand::Literal),
            0..code::ZERO | code::LITERAL.. => return Err(WrongOperand(code)),
            code::ZERO..=192 => (CONSTANT, Operand::Integer((code - code::ZERO) as i8)),
            193..=208 => (CONSTANT, Operand::Integer((192 - code as i16) as i8)),
            235 if since(Gfx9) => special(Special::SharedBase),
            236 if since(Gfx9) => special(Special::SharedLimit),
            237 if since(Gfx9) => special(Special::PrivateBase),
            238 if since(Gfx9) => special(Special::PrivateLimit),
            239 if since(Gfx9) => special(Special::PopsExitingWaveId),
            code::FIRST_FLOAT..=248 if code < 248 || since(Gfx8) => {
                let float = InlineFloat::ALL[usize::from(code - code::FIRST_FLOAT)];
                (CONSTANT, Operand::Float(float))
            }
            251 => special(Special::Vccz),
            252 => special(Special::Execz),
            253 => special(Special::Scc),
            254 if !since(Cdna2) => (LDS_DIRECT, Operand::Special(Special::LdsDirect)),
            _ => return Err(ReservedOperand(code)),
        };
        let widest = match class {
            LDS_DIRECT => 1,
            SPECIAL => 2,
            _ => u8::MAX,
        };
        if allowed & class == 0 || dwords > widest {
            return Err(WrongOperand(code));
        }
        Ok(operand)
    }

    /// A group of scalar registers, which must lie in one bank. An empty group is no operand.
    pub fn sgprs(&self, code: u16, dwords: u8) -> Result<Operand> {
        if dwords == 0 {
            return Ok(Operand::None);
        }
        let (early, first) = (self.generation < Gfx8, code as u8);
        let (number, bank_end) = match code {
            0..102 => (first, 102),
            102..104 if early => (first + 2, 104),
            104..106 if self.generation == Gfx7 => (first - 2, 106),
            104..106 if early => return Err(ReservedOperand(code)),
            108..124 if code >= 112 || self.generation >= Gfx9 => (first, 124),
            124 => (first, 125),
            125 => return Err(ReservedOperand(code)),
            102..128 => (first, (code | 1) + 1),
            _ => return Err(WrongOperand(code)),
        };
        if !first.is_multiple_of(dwords.next_power_of_two().min(4)) {
            return Err(MisalignedRegisters(code, dwords));
        }
        if early && code < 102 && code + u16::from(dwords) == 104 {
            return Err(SplitRegisters);
        }
        if code + u16::from(dwords) > bank_end {
            return Err(PastLastRegister(code, dwords));
        }
        Ok(Operand::Sgpr(number))
    }

    /// Like [`Self::sgprs`], for a place that cannot reach some of M0 and EXEC.
    pub fn sgprs_except(&self, code: u16, dwords: u8, excluded: &[u8]) -> Result<Operand> {
        match self.sgprs(code, dwords)? {
            Operand::Sgpr(number) if excluded.contains(&number) => Err(WrongOperand(code)),
            operand => Ok(operand),
        }
    }

    /// A group of VGPRs, or of AGPRs. An empty group is no operand.
    pub fn vgprs(&self, first: u16, dwords: u8, accumulation: bool) -> Result<Operand> {
        let code = code::FIRST_VGPR + first;
        if first + u16::from(dwords) > 256 {
            return Err(PastLastRegister(code, dwords));
        }
        if self.generation >= Cdna2 && dwords > 1 && first & 1 != 0 && self.opcode.aligns_vgprs() {
            return Err(MisalignedRegisters(code, dwords));
        }
        Ok(match (dwords, accumulation) {
            (0, _) => Operand::None,
            (_, false) => Operand::Vgpr(first as u8),
            (_, true) => Operand::Agpr(first as u8),
        })
    }

    /// A source field that must name vector registers.
    pub fn vector_source(&self, field: Field, dwords: u8, accumulation: bool) -> Result<Operand> {
        let code = self.get(field);
        let first = code
            .checked_sub(code::FIRST_VGPR)
            .ok_or(WrongOperand(code))?;
        self.vgprs(first, dwords, accumulation)
    }
}
