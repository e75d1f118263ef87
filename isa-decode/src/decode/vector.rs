//! VOP1, VOP2 and VOPC, with SDWA and DPP, and what they share with the long encodings.

use super::operand::{Class, LDS_DIRECT, LITERAL, SCALAR, SGPR, SPECIAL, VGPR};
use super::{Decoder, Result, require};
use crate::layout::{Field, code, dpp, sdwa, vop};
use crate::*;

const VCC: Operand = Operand::Sgpr(sgpr::VCC);

impl Decoder<'_> {
    pub fn short_vector(&mut self) -> Result<Vector> {
        let row = self.row;
        let mut vector = Vector {
            dst: self.vector_dst(vop::DST)?,
            ..Vector::default()
        };
        if self.format == Format::Vopc || row.has(Trait::CarryOut) {
            vector.mask_dst = VCC;
        }
        let src0 = self.get(vop::SRC0);
        let extensible = self.generation >= Generation::Gfx8;
        let mut src1 = code::FIRST_VGPR + self.get(vop::SRC1);
        if row.has(Trait::ScalarDst) || row.has(Trait::ScalarSources) {
            src1 -= code::FIRST_VGPR;
        }
        let (codes, literal) = match src0 {
            code::SDWA if extensible && row.has(Trait::Sdwa) => (self.sdwa(&mut vector)?, 0),
            code::DPP if extensible && row.has(Trait::Dpp) => ([self.dpp(&mut vector)?, src1], 0),
            _ => ([src0, src1], LITERAL | LDS_DIRECT),
        };
        if row.dst == Type::None && self.format == Format::Vop1 {
            self.zero(vop::DST)?;
        }
        vector.src[0] = self.vector_operand(0, codes[0], literal)?;
        if row.has(Trait::ConstantFactor) {
            vector.src[2] = self.vector_operand(2, codes[1], 0)?;
            vector.src[1] = Operand::Literal(self.literal()?);
            return Ok(vector);
        }
        vector.src[1] = self.vector_operand(1, codes[1], 0)?;
        vector.src[2] = match row.src[2] {
            Type::None => Operand::None,
            Type::Mask => VCC,
            _ if row.has(Trait::ConstantAddend) => Operand::Literal(self.literal()?),
            _ => vector.dst,
        };
        Ok(vector)
    }

    pub fn vector_dst(&self, field: Field) -> Result<Operand> {
        if self.row.has(Trait::ScalarDst) {
            return self.sgprs(self.get(field), 1);
        }
        self.vgprs(
            self.get(field),
            self.row.dst.dwords(),
            self.row.has(Trait::AgprDst),
        )
    }

    /// Source `n`, to which the encoding may allow `extra` kinds of operand.
    pub fn vector_operand(&mut self, n: usize, code: u16, extra: Class) -> Result<Operand> {
        let row = self.row;
        let class = match row.src[n] {
            Type::None => return Ok(Operand::None),
            Type::Mask => SGPR | SPECIAL,
            Type::Dwords(_) => VGPR,
            Type::PackedF32 if self.format == Format::Vop3 => VGPR,
            _ if n == 0 && row.has(Trait::AgprSource) => VGPR,
            _ if n == 0 && row.has(Trait::RegisterSource) && row.has(Trait::ScalarDst) => {
                VGPR | extra & LDS_DIRECT
            }
            _ if n == 0 && row.has(Trait::RegisterSource) => VGPR,
            _ if row.has(Trait::ScalarDst) || row.has(Trait::ScalarSources) => {
                SCALAR | extra & LITERAL
            }
            _ => SCALAR | VGPR | extra,
        };
        Ok(match self.source(code, row.src[n].dwords(), class)? {
            Operand::Vgpr(number) if row.has(Trait::AgprSource) => Operand::Agpr(number),
            operand => operand,
        })
    }

    /// Checks `abs` or `neg`, which an integer source may not have.
    pub fn signs(&self, bits: u8, field: Field) -> Result<u8> {
        require(bits & !self.opcode.signed_sources() == 0, field)?;
        Ok(bits)
    }

    pub fn omod(&self, field: Field, allowed: bool) -> Result<OutputModifier> {
        use OutputModifier::*;
        require(allowed || !self.flag(field), field)?;
        self.choice(field, &[None, Times2, Times4, Halved])
    }

    fn extend(&mut self) -> Result<()> {
        self.word |= u64::from(self.next_dword()?) << 32;
        Ok(())
    }

    /// Returns the codes of the sources.
    fn sdwa(&mut self, vector: &mut Vector) -> Result<[u16; 2]> {
        use Select::*;
        const SELECTS: &[Select] = &[Byte0, Byte1, Byte2, Byte3, Word0, Word1, Dword];
        let (row, generation) = (self.row, self.generation);
        // gfx9 took SDWA away from v_mac.
        if generation >= Generation::Gfx9
            && matches!(self.opcode, Opcode::VMacF32 | Opcode::VMacF16)
        {
            return Err(DecodeError::WrongOperand(code::SDWA));
        }
        self.extend()?;
        let mut controls = Sdwa {
            dst_sel: Dword,
            dst_unused: Unused::Pad,
            src_sel: [Dword; 2],
            sign_extend: 0,
        };
        let mut codes = [self.get(sdwa::SRC0), self.get(vop::SRC1)];
        for (n, scalar) in sdwa::scalar(generation).into_iter().enumerate() {
            let (present, signed) = (
                row.src[n] != Type::None,
                self.opcode.signed_sources() >> n & 1,
            );
            if !self.flag_if(scalar, present)? {
                codes[n] += code::FIRST_VGPR;
            }
            if present {
                controls.src_sel[n] = self.choice(sdwa::SEL[n], SELECTS)?;
            } else {
                self.zero(sdwa::SEL[n])?;
            }
            controls.sign_extend |= self.masked(sdwa::SEXT[n], u8::from(present) & !signed)? << n;
            let signed = if row.dst == Type::PackedF16 {
                0
            } else {
                signed
            };
            vector.neg |= self.masked(sdwa::NEG[n], signed)? << n;
            vector.abs |= self.masked(sdwa::ABS[n], signed)? << n;
        }
        if self.format == Format::Vopc && generation >= Generation::Gfx9 {
            if self.flag(sdwa::SD) {
                vector.mask_dst = self.sgprs(self.get(sdwa::SDST), 2)?;
            }
        } else {
            vector.clamp = self.flag_if(sdwa::CLAMP, self.opcode != Opcode::VNop)?;
            vector.omod = self.omod(sdwa::omod(generation), row.dst.is_float())?;
        }
        if self.opcode.selects_dst() {
            controls.dst_sel = self.choice(sdwa::DST_SEL, SELECTS)?;
            controls.dst_unused = self.choice(
                sdwa::DST_UNUSED,
                &[Unused::Pad, Unused::SignExtend, Unused::Preserve],
            )?;
        } else if row.dst != Type::None {
            require(self.choice(sdwa::DST_SEL, SELECTS)? == Dword, sdwa::DST_SEL)?;
        } else if self.format != Format::Vopc {
            self.zero(sdwa::DST_SEL)?;
            self.zero(sdwa::DST_UNUSED)?;
        }
        vector.encoding = VectorEncoding::Sdwa(controls);
        Ok(codes)
    }

    /// Returns the code of the first source.
    fn dpp(&mut self, vector: &mut Vector) -> Result<u16> {
        use DppControl::*;
        self.extend()?;
        let value = self.get(dpp::CONTROL);
        let count = value as u8 & 15;
        let control = match value {
            0..=0xff => QuadPerm(value as u8),
            0x101..=0x10f => RowShl(count),
            0x111..=0x11f => RowShr(count),
            0x121..=0x12f => RowRor(count),
            0x130 => WaveShl,
            0x134 => WaveRol,
            0x138 => WaveShr,
            0x13c => WaveRor,
            0x140 => RowMirror,
            0x141 => RowHalfMirror,
            0x142 => RowBcast15,
            0x143 => RowBcast31,
            0x150..=0x15f if self.generation >= Generation::Cdna2 => RowNewBcast(count),
            _ => return Err(DecodeError::ReservedValue(dpp::CONTROL.name, value)),
        };
        let wide = self.row.dst.dwords() > 1 || self.row.src[0].dwords() > 1;
        require(!wide || matches!(control, RowNewBcast(_)), dpp::CONTROL)?;
        vector.neg = self.signs(self.flags(dpp::NEG), dpp::NEG[0])?;
        vector.abs = self.signs(self.flags(dpp::ABS), dpp::ABS[0])?;
        vector.encoding = VectorEncoding::Dpp(Dpp {
            control,
            row_mask: self.byte(dpp::ROW_MASK),
            bank_mask: self.byte(dpp::BANK_MASK),
            bound_ctrl: self.flag(dpp::BOUND_CTRL),
        });
        Ok(code::FIRST_VGPR + self.get(dpp::SRC0))
    }
}
