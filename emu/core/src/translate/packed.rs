//! Lowers packed and mixed-precision instructions to the ordinary ones that they are made of.

use gcnemu_isa_decode::{
    Opcode, Operand, OutputModifier, Select, Type, Unused, Vector, VectorEncoding,
};

use super::operand::Value;
use super::passes::{Destination, word};
use super::vector::{Sources, bit};
use super::{Builder, no_semantics};
use crate::fault::{Fault, Faulting};
use crate::float::{F16, Float};
use crate::semantics::{self, modifier};
use crate::simd::Level;
use crate::wave::Rows;

/// For the low and then the high result: which half of each source it takes, and which it negates.
fn controls(fields: &Vector) -> [(u8, u8); 2] {
    match fields.encoding {
        VectorEncoding::Packed { op_sel_hi, neg_hi } => {
            [(fields.op_sel, fields.neg), (op_sel_hi, neg_hi)]
        }
        _ => [(0, 0), (7, 0)],
    }
}

impl Builder<'_> {
    /// `None` for an instruction of another kind.
    pub(super) fn packed(&mut self, opcode: Opcode, fields: &Vector) -> Option<Faulting> {
        use Opcode::*;
        Some(match opcode {
            VMadMixF32 => self.mixed(VMadF32, None, fields),
            VMadMixloF16 => self.mixed(VMadF32, Some(Select::Word0), fields),
            VMadMixhiF16 => self.mixed(VMadF32, Some(Select::Word1), fields),
            VFmaMixF32 => self.mixed(VFmaF32, None, fields),
            VFmaMixloF16 => self.mixed(VFmaF32, Some(Select::Word0), fields),
            VFmaMixhiF16 => self.mixed(VFmaF32, Some(Select::Word1), fields),
            VPkMovB32 => self.packed_move(fields),
            _ => self.by_halves(opcode, semantics::half_of(opcode)?, fields),
        })
    }

    fn half_source(&mut self, value: Value, ty: Type, high: bool, neg: bool) -> Value {
        if ty.dwords() == 2 {
            return self.signed(value.half(high.into()), Type::F32, false, neg);
        }
        let half = if high {
            self.selected(value, Select::Word1, false)
        } else {
            value
        };
        self.signed(half, Type::F16, false, neg)
    }

    fn by_halves(&mut self, opcode: Opcode, half: Opcode, fields: &Vector) -> Faulting {
        let row = opcode.row();
        let function = semantics::vector(half, self.generation()).ok_or_else(no_semantics)?;
        let dst = self.rows(fields.dst, row.dst.dwords())?;
        let is_packed = matches!(fields.encoding, VectorEncoding::Packed { .. });
        if is_packed && function.signature.is_all_short() && self.level() != Level::REFERENCE {
            let sources = self.sources(row.src, fields)?;
            let dst = Destination {
                saturate: fields.clamp && function.saturates,
                both_halves: true,
                ..dst.into()
            };
            self.lanewise(function, dst, &sources);
            return Ok(());
        }
        let values = match fields.encoding {
            VectorEncoding::Packed { .. } => {
                let typed = fields
                    .src
                    .into_iter()
                    .zip(row.src)
                    .take_while(|&(_, ty)| ty != Type::None);
                typed
                    .map(|(operand, ty)| self.value(operand, ty))
                    .collect::<Faulting<Sources>>()?
            }
            VectorEncoding::Sdwa(_) => return Err(Fault::unsupported("SDWA on packed data")),
            _ if fields.neg | fields.abs != 0 => {
                return Err(Fault::unsupported(
                    "abs or neg outside VOP3P on packed data",
                ));
            }
            _ => self.sources(row.src, fields)?,
        };
        let controls = controls(fields);
        // The low dword can go straight to its place unless the high one still needs what is there.
        let is_overwritten = |(index, &value): (usize, &Value)| matches!(value.half(bit(controls[1].0, index).into()), Value::Vector([row, _]) if row == dst.at(0));
        let in_place = dst.len() == 2 && !values.iter().enumerate().any(is_overwritten);
        let results = if in_place { dst } else { self.temporary(2) };
        for (half, (selects, negates)) in controls.into_iter().enumerate() {
            self.scoped(|builder| {
                let source = |(index, &value)| {
                    builder.half_source(value, row.dst, bit(selects, index), bit(negates, index))
                };
                let sources: Sources = values.iter().enumerate().map(source).collect();
                let result = results.part(half, 1);
                let saturate = fields.clamp && function.saturates;
                builder.lanewise(
                    function,
                    Destination {
                        saturate,
                        ..result.into()
                    },
                    &sources,
                );
                if let Some(format) = function.signature.result.format {
                    builder.finish_float(result, format, fields.omod, fields.clamp);
                }
            });
        }
        if dst.len() == 1 {
            self.lanewise(
                modifier::pack(),
                dst,
                &[results.at(0).into(), results.at(1).into()],
            );
        } else if !in_place {
            self.copy_rows(dst, results);
        }
        Ok(())
    }

    /// Applies omod and then clamp to each of the two halves in a register, in place.
    pub(super) fn finish_halves(&mut self, rows: Rows, omod: OutputModifier, clamp: bool) {
        let high = self.temporary(1);
        self.apply(
            Opcode::VLshrrevB32,
            high,
            &[Value::constant(16), rows.into()],
        );
        self.finish_float(rows, F16::FORMAT, omod, clamp);
        self.finish_float(high, F16::FORMAT, omod, clamp);
        self.lanewise(modifier::pack(), rows, &[rows.into(), high.into()]);
    }

    /// Each half of the result is a half of its own source, and op_sel alone chooses both.
    fn packed_move(&mut self, fields: &Vector) -> Faulting {
        let (dst, results) = (self.rows(fields.dst, 2)?, self.temporary(2));
        if fields.clamp || controls(fields).iter().any(|&(_, negates)| negates != 0) {
            return Err(Fault::unsupported("neg or clamp on v_pk_mov_b32"));
        }
        for half in 0..2 {
            let source = self
                .value(fields.src[half], Type::PackedB32)?
                .half(bit(fields.op_sel, half).into());
            self.apply(Opcode::VMovB32, results.part(half, 1), &[source]);
        }
        self.copy_rows(dst, results);
        Ok(())
    }

    /// A source of a VOP3P instruction that has one result, such as a dot product.
    pub(super) fn repacked(
        &mut self,
        value: Value,
        ty: Type,
        index: usize,
        fields: &Vector,
    ) -> Faulting<Value> {
        let [low, high] =
            controls(fields).map(|(selects, negates)| (bit(selects, index), bit(negates, index)));
        match ty {
            Type::PackedB16 | Type::PackedF16 | Type::PackedBF16
                if (low, high) != ((false, false), (true, false)) =>
            {
                let halves =
                    [low, high].map(|(select, neg)| self.half_source(value, ty, select, neg));
                if let [Some(low), Some(high)] = halves.map(Value::as_constant) {
                    return Ok(Value::constant(low & 0xffff | high << 16));
                }
                let packed = self.temporary(1);
                self.lanewise(modifier::pack(), packed, &halves);
                Ok(packed.into())
            }
            Type::F32 if !high.1 => Ok(self.signed(value, ty, false, low.1)),
            _ if low.1 || high.1 => Err(Fault::unsupported(
                "this negation of a dot product's operand",
            )),
            _ => Ok(value),
        }
    }

    /// A single-precision multiply-add of which any source, and the result, may be a half.
    fn mixed(&mut self, opcode: Opcode, half_result: Option<Select>, fields: &Vector) -> Faulting {
        let is_half = controls(fields)[1].0;
        let mut sources = Sources::new();
        for (index, &operand) in fields.src.iter().enumerate() {
            let single = self.mixed_source(
                operand,
                bit(is_half, index).then(|| word(bit(fields.op_sel, index))),
            )?;
            sources.push(self.signed(
                single,
                Type::F32,
                bit(fields.abs, index),
                bit(fields.neg, index),
            ));
        }
        let dst = self.rows(fields.dst, 1)?;
        let Some(select) = half_result else {
            self.apply(opcode, dst, &sources);
            self.finish_float(dst, f32::FORMAT, OutputModifier::None, fields.clamp);
            return Ok(());
        };
        let result: Rows = self.temporary(1);
        self.apply(opcode, result, &sources);
        self.apply(Opcode::VCvtF16F32, result, &[result.into()]);
        if opcode == Opcode::VMadF32 {
            self.lanewise(modifier::flush_half(), result, &[result.into()]);
        }
        self.finish_float(result, F16::FORMAT, OutputModifier::None, fields.clamp);
        self.insert(dst, result.into(), select, Unused::Preserve);
        Ok(())
    }

    fn mixed_source(&mut self, operand: Operand, half: Option<Select>) -> Faulting<Value> {
        let Some(select) = half else {
            return self.value(operand, Type::F32);
        };
        let value = self.value(operand, Type::F16)?;
        let half = if select == Select::Word1 {
            self.selected(value, select, false)
        } else {
            value
        };
        Ok(self.computed(Opcode::VCvtF32F16, &[half]))
    }
}
