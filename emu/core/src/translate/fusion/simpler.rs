//! Instructions that their constant or scalar operands make simpler.

use gcnemu_isa_decode::{Opcode, Operand, Type, Vector};

use crate::fault::Faulting;
use crate::lanewise::Width;
use crate::op::{Cursor, Exit, Op};
use crate::semantics::integer::{wide_product, wide_sum_of_product};
use crate::simd::{Routine, Simd};
use crate::stepper::Context;
use crate::translate::Builder;
use crate::translate::operand::Value;
use crate::wave::Wave;

/// `v_perm_b32` whose selectors are a scalar. If they take no sign, it skips the general operation.
struct PickBytes;

impl Routine for PickBytes {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let selectors = (op.scalar(wave, 2, Width::Dword) as u32).to_le_bytes();
        if selectors.iter().any(|&it| it >= 8 && it != 12) {
            return op.next(wave, lanes, cx);
        }
        let picked = simd.pick_bytes(wave.row(op.rows[1]), wave.row(op.rows[0]), selectors);
        simd.write(wave.row_mut(op.dst[0]), &picked, lanes);
        // SAFETY: `pick_bytes` puts the general operation next, and that is never the last.
        unsafe { op.ahead(1) }.next(wave, lanes, cx)
    }
}

impl Builder<'_> {
    pub(super) fn pick_bytes(&mut self, fields: &Vector) -> Faulting<bool> {
        let (Some(handler), Operand::Sgpr(_) | Operand::Literal(_)) =
            (self.level().accelerated::<PickBytes>(), fields.src[2])
        else {
            return Ok(false);
        };
        let (high, low) = (
            self.value(fields.src[0], Type::B32)?,
            self.value(fields.src[1], Type::B32)?,
        );
        let (selectors, dst) = (
            self.scalar(fields.src[2], Type::B32)?,
            self.rows(fields.dst, 1)?,
        );
        let [high, low] = [high, low].map(|value| self.in_row(value));
        let mut op = Op {
            dst: [dst.at(0); 2],
            rows: [high, low, low],
            ..Op::new(handler)
        };
        self.bind_scalar(&mut op, 2, selectors, Width::Dword);
        self.push(op);
        let before = self.operations();
        self.apply(
            Opcode::VPermB32,
            dst,
            &[high.into(), low.into(), Value::Scalar(selectors)],
        );
        assert_eq!(
            self.operations(),
            before + 1,
            "a hot function reads a scalar itself"
        );
        Ok(true)
    }

    /// `v_mad_u64_u32` that adds zero, or whose carry nothing reads.
    pub(super) fn multiply_wide(&mut self, opcode: Opcode, fields: &Vector) -> Faulting<bool> {
        let (function, addend) = match fields.src[2] {
            Operand::Integer(0) => (wide_product(), Type::None),
            _ if self.is_carry_dead(fields) => (wide_sum_of_product(), Type::B64),
            _ => return Ok(false),
        };
        let sources = self.sources([Type::B32, Type::B32, addend], fields)?;
        self.compute(opcode, function, &sources, fields)?;
        Ok(true)
    }

    /// A right shift of a pair by a constant, which needs no joining of its halves.
    pub(super) fn shift_right(&mut self, half_shift: Opcode, fields: &Vector) -> Faulting<bool> {
        let ([Operand::Integer(count @ 0..64), Operand::Vgpr(pair), _], Operand::Vgpr(first)) =
            (fields.src, fields.dst)
        else {
            return Ok(false);
        };
        // The low half of the result would replace the high half of the source too soon.
        if first == pair.wrapping_add(1) {
            return Ok(false);
        }
        let (source, dst) = (self.rows(fields.src[1], 2)?, self.rows(fields.dst, 2)?);
        let (low, high, by) = (
            source.at(0).into(),
            source.at(1).into(),
            Value::constant(count as u32),
        );
        let (dst_low, dst_high) = (dst.part(0, 1), dst.part(1, 1));
        match count < 32 {
            true => self.apply(Opcode::VAlignbitB32, dst_low, &[high, low, by]),
            false => self.apply(half_shift, dst_low, &[by, high]),
        }
        match half_shift {
            _ if count < 32 => self.apply(half_shift, dst_high, &[by, high]),
            Opcode::VAshrrevI32 => self.apply(half_shift, dst_high, &[Value::constant(31), high]),
            _ => self.apply(Opcode::VMovB32, dst_high, &[Value::constant(0)]),
        }
        Ok(true)
    }
}
