//! MFMA and SMFMAC, which share VOP3P's opcodes.

use super::operand::CONSTANT;
use super::{Decoder, Result, require};
use crate::layout::{code, mai, vop3};
use crate::*;

impl<'a> Decoder<'a> {
    pub fn packed_or_matrix(&mut self) -> Result<Vector> {
        if let Action::Matrix(shape) = self.row.action {
            return self.matrix(shape, None);
        }
        let packed = self.packed()?;
        let (Some(mut product), VectorEncoding::Packed { op_sel_hi, .. }) =
            (self.scaled_product(), packed.encoding)
        else {
            return Ok(packed);
        };
        let Action::Matrix(shape) = product.row.action else {
            return Ok(packed);
        };
        let scale = MatrixScale {
            src: [packed.src[0], packed.src[1]],
            op_sel: packed.op_sel,
            op_sel_hi,
        };
        let vector = product.matrix(shape, Some(scale))?;
        self.opcode = product.opcode;
        self.size += product.size;
        Ok(vector)
    }

    /// The instruction after this one, if the two make a `v_mfma_scale`.
    fn scaled_product(&self) -> Option<Decoder<'a>> {
        if self.opcode != Opcode::VMfmaLdScaleB32 {
            return None;
        }
        let mut next = Decoder::start(self.processor, &self.bytes[self.size.into()..]).ok()?;
        let number = next.opcode.spelling(self.processor)?.number;
        next.opcode = Opcode::find(self.processor, Format::Scaled, number)?;
        (next.format == Format::Vop3p && next.get(mai::ABID) == 1).then_some(next)
    }

    fn matrix(&mut self, shape: MatrixShape, scale: Option<MatrixScale>) -> Result<Vector> {
        let (cbsz, blgp) = (self.byte(mai::CBSZ), self.byte(mai::BLGP));
        let mut abid = self.byte(mai::ABID);
        if shape.a == Element::F8F6F4 {
            // ABID only says whether there are scales, and the other two are number formats.
            require(scale.is_some() || abid == 0, mai::ABID)?;
            abid = 0;
            for field in [mai::CBSZ, mai::BLGP] {
                self.choice(field, &[(); 5])?;
            }
        }
        require(!shape.sparse || blgp == 0, mai::BLGP)?;
        let accumulation = self.generation == Generation::Cdna1 || self.flag(mai::ACC_CD);
        let mut vector = Vector {
            dst: self.vgprs(self.get(vop3::DST), self.row.dst.dwords(), accumulation)?,
            encoding: VectorEncoding::Matrix(MatrixControls {
                cbsz,
                abid,
                blgp,
                scale,
            }),
            ..Vector::default()
        };
        for n in 0..2 {
            let dwords = vector.source_type(self.row, n).dwords();
            vector.src[n] = self.vector_source(vop3::SRC[n], dwords, self.flag(mai::ACC[n]))?;
        }
        let (addend, dwords) = (self.get(vop3::SRC[2]), self.row.src[2].dwords());
        vector.src[2] = if shape.sparse || addend >= code::FIRST_VGPR {
            self.vector_source(vop3::SRC[2], dwords, accumulation && !shape.sparse)?
        } else {
            self.source(addend, dwords, CONSTANT)?
        };
        Ok(vector)
    }
}
