//! Lowers vector ALU instructions: source passes, the lane function, result passes.

use gcnemu_isa_decode::{
    Action, Generation, Opcode, Operand, OutputModifier, Select, Trait, Type, Unused, Vector,
    VectorEncoding, sgpr,
};
use smallvec::SmallVec;

use super::operand::{Scalar, Value};
use super::passes::{Destination, word};
use super::{Builder, no_semantics};
use crate::doubt::Doubt;
use crate::fault::{Fault, Faulting};
use crate::float::Mode;
use crate::lanewise::Lanewise;
use crate::op::{Handler, Op};
use crate::semantics::{self, compare, routing::Routing};
use crate::wave::{RowId, Rows};

pub(super) type Sources = SmallVec<[Value; 3]>;

pub(super) fn bit(field: u8, index: usize) -> bool {
    field >> index & 1 != 0
}

impl Builder<'_> {
    pub(super) fn vector_instruction(&mut self, opcode: Opcode, fields: Vector) -> Faulting {
        if self.mode().has(Mode::EXCEPTIONS) {
            return Err(Fault::unsupported(
                "floating-point exceptions, which this kernel enables",
            ));
        }
        let Some(fields) = self.indexed(opcode, fields) else {
            self.call(|_, lanes, _| {
                if lanes == 0 {
                    Ok(())
                } else {
                    Err(Fault::indexed_destination())
                }
            });
            return Ok(());
        };
        if !self.lower_fused(opcode, fields)? {
            self.lower_vector(opcode, fields)?;
        }
        // DPP has narrowed the lanes to write, or the instruction may have changed EXEC.
        let writes_exec = |operand| matches!(operand, Operand::Sgpr(sgpr::EXEC..));
        if matches!(fields.encoding, VectorEncoding::Dpp(_))
            || writes_exec(fields.mask_dst)
            || writes_exec(fields.dst)
        {
            self.push(Op::new(Handler::new(|wave, op, _, cx| {
                op.next(wave, wave.exec(), cx)
            })));
        }
        Ok(())
    }

    /// Adds the VGPR index to the operands that M0 names. As on hardware, a source that it moves out
    /// of the allocation reads v0. `None` if it moves the destination out.
    fn indexed(&mut self, opcode: Opcode, mut fields: Vector) -> Option<Vector> {
        let [index, enables] = self.key.indexing.to_le_bytes();
        let (row, layout) = (opcode.row(), self.program.layout);
        let moved = |operand: Operand, ty: Type, enable: usize| match operand {
            Operand::Vgpr(first) if bit(enables >> 4, enable) => {
                let first = first.checked_add(index)?;
                layout
                    .vgprs(first.into(), ty.dwords())
                    .map(|_| Operand::Vgpr(first))
            }
            _ => Some(operand),
        };
        // An addend that is the destination follows the destination's index.
        let accumulates = row.has(Trait::Accumulates);
        for (source, enable) in [0, 1, if accumulates { 3 } else { 2 }]
            .into_iter()
            .enumerate()
        {
            let operand = moved(fields.src[source], row.src[source], enable);
            fields.src[source] = operand.unwrap_or(Operand::Vgpr(0));
            if operand.is_none() {
                self.call(|_, _, cx| {
                    cx.dispatch.monitor.doubt(Doubt::IndexedSource);
                    Ok(())
                });
            }
        }
        fields.dst = moved(fields.dst, row.dst, 3)?;
        Some(fields)
    }

    pub(super) fn lower_vector(&mut self, opcode: Opcode, mut fields: Vector) -> Faulting {
        let row = opcode.row();
        if let Action::Compare(comparison) = row.action {
            let (function, swap) = compare::vector(comparison.condition, comparison.number)
                .ok_or_else(no_semantics)?;
            let mut sources = self.sources(row.src, &fields)?;
            if swap {
                sources.swap(0, 1);
            }
            let mask = self.slots(fields.mask_dst, 2)?;
            self.lanewise(
                function,
                Destination {
                    mask,
                    ..Rows::from(RowId::ZERO).into()
                },
                &sources,
            );
            if comparison.writes_exec {
                self.copy_pair(sgpr::EXEC, Scalar::register(mask));
            }
            return Ok(());
        }
        if let Some(lowered) = self
            .lane_move(opcode, &fields)
            .or_else(|| self.matrix(opcode, &fields))
            .or_else(|| self.packed(opcode, &fields))
            .or_else(|| self.narrow_conversion(opcode, &fields))
            .or_else(|| self.with_own_modifiers(opcode, &fields))
        {
            return lowered;
        }

        let mut types = row.src;
        match opcode {
            Opcode::VNop | Opcode::VClrexcp => return Ok(()),
            Opcode::VMqsadU32U8 => return self.quad_sad(&fields),
            Opcode::VCvtPkaccumU8F32 => (fields.src[2], types[2]) = (fields.dst, Type::B32),
            // An inline float is a half here, although its bits are then taken as an integer.
            Opcode::VLdexpF16 => types[1] = Type::F16,
            Opcode::VAlignbitB32 | Opcode::VAlignbyteB32
                if self.generation() >= Generation::Cdna2 =>
            {
                types[2] = Type::B16;
            }
            _ => {}
        }
        let function = semantics::vector(opcode, self.generation()).ok_or_else(no_semantics)?;
        let sources = self.sources(types, &fields)?;
        self.compute(opcode, function, &sources, &fields)
    }

    /// The sources after DPP, SDWA, op_sel, abs and neg.
    pub(super) fn sources(&mut self, types: [Type; 3], fields: &Vector) -> Faulting<Sources> {
        let mut sources = Sources::new();
        for (index, ty) in types
            .into_iter()
            .take_while(|&ty| ty != Type::None)
            .enumerate()
        {
            let mut value = self.value(fields.src[index], ty)?;
            if ty == Type::Mask && matches!(value, Value::Vector(_)) {
                return Err(Fault::illegal("a lane mask cannot be in a vector register"));
            }
            value = match fields.encoding {
                VectorEncoding::Dpp(dpp) if index == 0 => {
                    self.routed(value, ty.dwords(), Routing::dpp(dpp))
                }
                VectorEncoding::Sdwa(sdwa) if index < 2 => {
                    self.selected(value, sdwa.src_sel[index], bit(sdwa.sign_extend, index))
                }
                VectorEncoding::Packed { .. } => {
                    sources.push(self.repacked(value, ty, index, fields)?);
                    continue;
                }
                _ if !bit(fields.op_sel, index) => value,
                _ if matches!(ty, Type::B16 | Type::F16 | Type::BF16) => {
                    self.selected(value, Select::Word1, false)
                }
                _ => return Err(Fault::unsupported("op_sel on a 32-bit operand")),
            };
            sources.push(self.signed(value, ty, bit(fields.abs, index), bit(fields.neg, index)));
        }
        Ok(sources)
    }

    /// Runs the lane function, and then omod, clamp and the choice of a part of the destination.
    pub(super) fn compute(
        &mut self,
        opcode: Opcode,
        function: Lanewise,
        sources: &[Value],
        fields: &Vector,
    ) -> Faulting {
        let ty = opcode.row().dst;
        let dst = self.rows(fields.dst, ty.dwords())?;
        let high = bit(fields.op_sel, 3);
        let part = match fields.encoding {
            VectorEncoding::Sdwa(sdwa) => {
                Some((sdwa.dst_sel, sdwa.dst_unused)).filter(|_| sdwa.dst_sel != Select::Dword)
            }
            _ if semantics::keeps_other_half(opcode, self.generation()) => {
                Some((word(high), Unused::Preserve))
            }
            _ if high => {
                return Err(Fault::unsupported(
                    "op_sel on this instruction's destination",
                ));
            }
            _ => None,
        };
        let rows = if part.is_some() {
            self.temporary(1)
        } else {
            dst
        };
        let mask = self.scalar_destination(fields.mask_dst, 2)?;
        let saturate = fields.clamp && function.saturates && self.generation() >= Generation::Gfx8;
        self.lanewise(
            function,
            Destination {
                mask,
                saturate,
                ..rows.into()
            },
            sources,
        );

        // On a conversion to integers, clamp only enables an exception and omod is ignored.
        let is_modified = fields.clamp || fields.omod != OutputModifier::None;
        if let Some(format) = function.signature.result.format {
            self.finish_float(rows, format, fields.omod, fields.clamp);
        } else if is_modified && (ty == Type::PackedF16 || opcode == Opcode::VPackB32F16) {
            self.finish_halves(rows, fields.omod, fields.clamp);
        } else if is_modified && matches!(ty, Type::PackedBF16 | Type::PackedF32) {
            return Err(Fault::unsupported(
                "clamp or omod on an instruction that packs floats",
            ));
        }
        if let Some((select, unused)) = part {
            self.insert(dst, rows.into(), select, unused);
        }
        Ok(())
    }

    /// `v_mqsad_u32_u8`: four masked sums, each of a window one byte further on.
    fn quad_sad(&mut self, fields: &Vector) -> Faulting {
        let (bytes, reference) = (
            self.value(fields.src[0], Type::B64)?,
            self.value(fields.src[1], Type::B32)?,
        );
        let (sums, dst, results) = (
            self.rows(fields.src[2], 4)?,
            self.rows(fields.dst, 4)?,
            self.temporary(4),
        );
        let saturate = fields.clamp && self.generation() >= Generation::Gfx8;
        for step in 0..4 {
            let window = self.computed(
                Opcode::VAlignbyteB32,
                &[bytes.half(1), bytes.half(0), Value::constant(step as u32)],
            );
            let result = Destination {
                saturate,
                ..results.part(step, 1).into()
            };
            self.lanewise(
                self.function(Opcode::VMsadU8),
                result,
                &[window, reference, sums.at(step).into()],
            );
        }
        self.copy_rows(dst, results);
        Ok(())
    }

    pub(super) fn copy_rows(&mut self, dst: Rows, src: Rows) {
        for index in 0..dst.len() {
            self.apply(Opcode::VMovB32, dst.part(index, 1), &[src.at(index).into()]);
        }
    }
}
