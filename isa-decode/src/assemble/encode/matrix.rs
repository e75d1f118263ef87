//! MFMA and SMFMAC.

use super::Encoder;
use super::operand::{AGPR, INLINE, SPECIAL, VGPR};
use crate::assemble::item::{File, Kind, Modifier, Register};
use crate::assemble::{Result, fail};
use crate::layout::{mai, vop3, vop3p};
use crate::*;

impl Encoder<'_> {
    pub fn matrix(&mut self, shape: MatrixShape) -> Result<()> {
        let (row, first_generation) = (self.row, self.generation == Generation::Cdna1);
        let dst = self.register(
            row.dst.dwords(),
            if first_generation { AGPR } else { AGPR | VGPR },
        )?;

        self.put(vop3::DST, dst.number);
        self.put(
            mai::ACC_CD,
            dst.file == File::Accumulator && !first_generation,
        );
        for n in 0..2 {
            let dwords = match self.given([Modifier::Cbsz, Modifier::Blgp][n]) {
                Some(2 | 3) if shape.a == Element::F8F6F4 => 6,
                Some(4) if shape.a == Element::F8F6F4 => 4,
                _ => row.src[n].dwords(),
            };
            let factor = self.register(dwords, VGPR | AGPR)?;
            self.put(vop3::SRC[n], factor.code());
            self.put(mai::ACC[n], factor.file == File::Accumulator);
        }
        let code = self.addend(shape, dst)?;
        self.put(vop3::SRC[2], code);
        if self.format == Format::Scaled {
            self.scales()?;
        }
        self.option(Modifier::Cbsz, mai::CBSZ);
        if shape.a != Element::F8F6F4 {
            self.option(Modifier::Abid, mai::ABID);
        }
        if shape.a == Element::F64 && self.generation >= Generation::Cdna3 {
            let signs = self.list(true, Modifier::Neg, 3);
            self.put(mai::BLGP, signs.unwrap_or(0));
        } else if !shape.sparse {
            self.option(Modifier::Blgp, mai::BLGP);
        }
        Ok(())
    }

    /// In a sparse product this operand holds the indices instead.
    fn addend(&mut self, shape: MatrixShape, dst: Register) -> Result<u16> {
        let kind = if shape.a == Element::F64 {
            Type::F64
        } else {
            Type::F32
        };
        let constants = self.generation > Generation::Cdna1;
        let class = match self.peek() {
            _ if shape.sparse => return Ok(self.register(1, VGPR)?.code()),
            Some(Kind::Register(register)) if register.file == File::Special => SPECIAL,
            // Here an integer is never the high half of a double.
            Some(Kind::Integer(65..=0xffff_ffff | -0x8000_0000..-16)) if kind == Type::F64 => 0,
            Some(Kind::Integer(_) | Kind::Float(_)) if constants => INLINE,
            _ => 0,
        };
        if class != 0 {
            return Ok(self.source(kind, class)?.0);
        }
        let file = if dst.file == File::Accumulator {
            AGPR
        } else {
            VGPR
        };
        let addend = self.register(dst.dwords, file)?;
        if dst.dwords > 4 && addend != dst && addend.overlaps(dst) {
            return fail(
                self.last(),
                "the addend must be the destination, or lie apart from it",
            );
        }
        Ok(addend.code())
    }

    /// The `v_mfma_ld_scale_b32` that goes before the product.
    fn scales(&mut self) -> Result<()> {
        self.put(mai::ABID, 1);
        let product = self.word;
        let load = Opcode::VMfmaLdScaleB32.spelling(self.processor);
        let load = load.expect("a chip with scaled products can load scales");
        self.start(load.format, load.number);
        for n in 0..2 {
            let scale = self.register(1, VGPR)?;
            self.put(vop3::SRC[n], scale.code());
        }
        let op_sel = self.list(true, Modifier::OpSel, 2);
        self.put(vop3p::OP_SEL, op_sel.unwrap_or(0));
        let op_sel_hi = self.list(true, Modifier::OpSelHi, 2);
        self.op_sel_hi(op_sel_hi.unwrap_or(0));
        self.prefix = Some(std::mem::replace(&mut self.word, product));
        Ok(())
    }
}
