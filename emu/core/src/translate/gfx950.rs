//! Lowers the instructions of gfx950 that give the modifier bits a meaning of their own.

use gcnemu_isa_decode::{Opcode, Type, Unused, Vector, VectorEncoding};

use super::Builder;
use super::operand::Value;
use super::passes::word;
use super::vector::bit;
use crate::fault::{Fault, Faulting};
use crate::op::{Cursor, Exit, Op};
use crate::semantics::gfx950::truth_table;
use crate::simd::{Routine, Simd, each_lane};
use crate::stepper::Context;
use crate::wave::Wave;

/// The table is in `Op::extra`, as a lane function has no room for a fourth source.
struct TruthTable;

impl Routine for TruthTable {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let (table, [a, b, c]) = (op.extra, op.rows);
        let (a, b, c) = (wave.row(a), wave.row(b), wave.row(c));
        let result = each_lane(
            #[inline(always)]
            |lane| truth_table(table, a[lane], b[lane], c[lane]),
        );
        simd.write(wave.row_mut(op.dst[0]), &result, lanes);
        op.next(wave, lanes, cx)
    }
}

impl Builder<'_> {
    /// `None` for an instruction of another kind.
    pub(super) fn with_own_modifiers(
        &mut self,
        opcode: Opcode,
        fields: &Vector,
    ) -> Option<Faulting> {
        match (opcode, fields.encoding) {
            (_, VectorEncoding::TruthTable(table)) => {
                Some(self.bit_operation(opcode, table, fields))
            }
            (Opcode::VDot2cF32Bf16, _) => Some(self.accumulating_dot(opcode, fields)),
            // The manual says that this has no effect, while LLVM relies on it.
            (Opcode::VDot2F32Bf16, VectorEncoding::Packed { neg_hi, .. })
                if bit(fields.neg | neg_hi, 2) =>
            {
                Some(Err(Fault::unsupported("neg on this instruction's addend")))
            }
            _ => None,
        }
    }

    fn bit_operation(&mut self, opcode: Opcode, table: u8, fields: &Vector) -> Faulting {
        let row = opcode.row();
        let (sources, dst) = (self.sources(row.src, fields)?, self.rows(fields.dst, 1)?);
        let is_half = row.dst == Type::B16;
        let result = if is_half { self.temporary(1) } else { dst };
        let op = Op {
            dst: [result.at(0); 2],
            rows: [0, 1, 2].map(|index| self.in_row(sources[index])),
            extra: table.into(),
            ..Op::new(self.level().handler::<TruthTable>())
        };
        self.push(op);
        if is_half {
            self.insert(
                dst,
                result.into(),
                word(bit(fields.op_sel, 3)),
                Unused::Preserve,
            );
        }
        Ok(())
    }

    /// `neg` negates the low half of a factor, and `abs` the high half.
    fn accumulating_dot(&mut self, opcode: Opcode, fields: &Vector) -> Faulting {
        let unsigned = Vector {
            neg: 0,
            abs: 0,
            ..*fields
        };
        let mut sources = self.sources(opcode.row().src, &unsigned)?;
        for (index, factor) in sources[..2].iter_mut().enumerate() {
            let signs =
                u32::from(bit(fields.neg, index)) << 15 | u32::from(bit(fields.abs, index)) << 31;
            if signs != 0 {
                *factor = self.computed(Opcode::VXorB32, &[Value::constant(signs), *factor]);
            }
        }
        self.compute(opcode, self.function(opcode), &sources, fields)
    }
}
