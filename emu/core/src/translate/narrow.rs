//! Lowers a [`Conversion`]: finds its elements among the operands, and places its result.

use gcnemu_isa_decode::{
    Opcode, Operand, OutputModifier, Select, Type, Unused, Vector, VectorEncoding,
};

use super::Builder;
use super::operand::{Scalar, Value};
use super::passes::word;
use super::vector::{Sources, bit};
use crate::fault::{Fault, Faulting};
use crate::float::{Float, Mode};
use crate::lanewise::Lanewise;
use crate::semantics::modifier;
use crate::semantics::narrow::Conversion;
use crate::simd::lanes_of;
use crate::wave::{RowId, Rows};

const BYTES: [Select; 4] = [Select::Byte0, Select::Byte1, Select::Byte2, Select::Byte3];

impl Builder<'_> {
    /// `None` for an instruction of another kind.
    pub(super) fn narrow_conversion(
        &mut self,
        opcode: Opcode,
        fields: &Vector,
    ) -> Option<Faulting> {
        let conversion = Conversion::of(opcode, self.target().processor)?;
        Some(self.convert(conversion, opcode, fields))
    }

    fn convert(&mut self, conversion: Conversion, opcode: Opcode, fields: &Vector) -> Faulting {
        let (row, op_sel) = (opcode.row(), fields.op_sel);
        // A result that fills a part of a register leaves the rest alone.
        let (part, selectors) = match conversion.count * conversion.to.bits() {
            8 => (Some(BYTES[usize::from(op_sel >> 2)]), 0b1100),
            16 => (Some(word(bit(op_sel, 3))), 0b1000),
            _ => (None, 0),
        };
        if op_sel & !selectors & 0b1000 != 0 {
            return Err(Fault::unsupported(
                "op_sel on this instruction's destination",
            ));
        }
        let for_sources = Vector {
            op_sel: op_sel & !selectors,
            ..*fields
        };
        let sources = self.conversion_sources(conversion, row.src, for_sources)?;
        let dst = self.rows(fields.dst, row.dst.dwords())?;
        let result = if part.is_some() {
            self.temporary(1)
        } else {
            dst
        };
        match conversion.lanewise() {
            Some(function) if conversion.from.is_small() => {
                self.widen_bytes(function, result, sources[0], fields)?;
            }
            Some(function) => self.narrow_pair(function, result, sources, fields)?,
            None => self.convert_by_lane(conversion, result, &sources, row.src, fields)?,
        }
        if let Some(select) = part {
            self.insert(dst, result.into(), select, Unused::Preserve);
        }
        Ok(())
    }

    /// The sources after their modifiers, with the chosen part of the first moved to bit 0.
    fn conversion_sources(
        &mut self,
        conversion: Conversion,
        types: [Type; 3],
        mut fields: Vector,
    ) -> Faulting<Sources> {
        let is_packed = matches!(
            types[0],
            Type::PackedF16 | Type::PackedBF16 | Type::PackedF32
        );
        if is_packed && bit(fields.abs | fields.neg, 0) {
            return Err(Fault::unsupported(
                "abs or neg outside VOP3P on packed data",
            ));
        }
        // LLVM means a constant for both elements, while other instructions give it only to the first.
        if is_packed && matches!(fields.src[0], Operand::Float(_)) {
            return Err(Fault::unsupported(
                "one constant as a pair of floats to convert",
            ));
        }
        let (parts, selectors): (&[Select], u8) = match conversion.count * conversion.from.bits() {
            8 => (&BYTES, 0b11),
            16 if conversion.from.is_small() => (&[Select::Word0, Select::Word1], 0b01),
            _ => return self.sources(types, &fields),
        };
        if let VectorEncoding::Sdwa(sdwa) = fields.encoding
            && sdwa.src_sel[0] != Select::Dword
            && !parts.contains(&sdwa.src_sel[0])
        {
            return Err(Fault::illegal(
                "src0_sel must select as many bytes as are converted",
            ));
        }
        let chosen = usize::from(fields.op_sel & selectors);
        fields.op_sel &= !selectors;
        let mut sources = self.sources(types, &fields)?;
        if chosen != 0 {
            sources[0] = self.selected(sources[0], parts[chosen], false);
        }
        Ok(sources)
    }

    fn widen_bytes(
        &mut self,
        function: Lanewise,
        dst: Rows,
        bytes: Value,
        fields: &Vector,
    ) -> Faulting {
        // Of the fields of SDWA, these instructions heed only the source's selector.
        let is_modified = fields.encoding == VectorEncoding::Long
            && (fields.clamp || fields.omod != OutputModifier::None);
        if dst.len() == 1 {
            self.lanewise(function, dst, &[bytes]);
            if is_modified {
                self.finish_float(dst, f32::FORMAT, fields.omod, fields.clamp);
            }
        } else if is_modified {
            return Err(Fault::unsupported(
                "clamp or omod on a conversion to two floats",
            ));
        } else {
            let second = self.selected(bytes, Select::Byte1, false);
            self.lanewise(function, dst.part(0, 1), &[bytes]);
            self.lanewise(function, dst.part(1, 1), &[second]);
        }
        Ok(())
    }

    fn narrow_pair(
        &mut self,
        function: Lanewise,
        dst: Rows,
        mut sources: Sources,
        fields: &Vector,
    ) -> Faulting {
        if fields.omod != OutputModifier::None && !self.mode().has(Mode::IEEE) {
            return Err(Fault::unsupported(
                "omod on an instruction that packs floats",
            ));
        }
        // Rounding keeps order and both limits, so clamping may come first.
        if fields.clamp {
            for source in &mut sources {
                let clamped = self.temporary(1);
                self.lanewise(modifier::clamp(f32::FORMAT), clamped, &[*source]);
                *source = clamped.into();
            }
        }
        let saturating_lanes = if self.mode().has(Mode::FP16_OVERFLOW) {
            u64::MAX
        } else {
            0
        };
        sources.push(Value::Scalar(Scalar::constant(saturating_lanes)));
        self.lanewise(function, dst, &sources);
        Ok(())
    }

    fn convert_by_lane(
        &mut self,
        conversion: Conversion,
        dst: Rows,
        sources: &[Value],
        types: [Type; 3],
        fields: &Vector,
    ) -> Faulting {
        let controls = usize::from(conversion.stochastic) + usize::from(conversion.scaled);
        let data_sources = sources.len() - controls;
        // The elements of two sources alternate.
        let mut data = Vec::new();
        for dword in 0..types[0].dwords() {
            for (index, source) in sources[..data_sources].iter().enumerate() {
                data.push(match types[index] {
                    Type::Dwords(count) => self.rows(fields.src[index], count)?.at(dword.into()),
                    _ => self.in_row(source.half(dword)),
                });
            }
        }
        let mut control = |present: bool, index: usize| match present {
            true => self.in_row(sources[index]),
            false => RowId::ZERO,
        };
        let random = control(conversion.stochastic, data_sources);
        let scale = control(conversion.scaled, sources.len() - 1);
        self.call(move |wave, lanes, _| {
            let (mut input, mode) = ([0; _], Mode::new(wave.mode));
            for lane in lanes_of(lanes) {
                for (dword, &row) in input.iter_mut().zip(&data) {
                    *dword = wave.row(row)[lane];
                }
                let (random, scale) = (wave.row(random)[lane], wave.row(scale)[lane]);
                let output = conversion.apply(&input, random, scale, mode);
                for (index, &dword) in output[..dst.len()].iter().enumerate() {
                    wave.row_mut(dst.at(index))[lane] = dword;
                }
            }
            Ok(())
        });
        Ok(())
    }
}
