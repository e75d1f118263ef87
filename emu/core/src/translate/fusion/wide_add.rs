//! The operation that adds an index, perhaps extended and shifted, to a 64-bit base.

use gcnemu_isa_decode::Operand;

use crate::fault::Faulting;
use crate::float::Mode;
use crate::lanewise::Width;
use crate::op::{Cursor, Exit, Handler, Op};
use crate::semantics::integer::add;
use crate::simd::{LANES, Level, Routine, Simd, each_lane, flag};
use crate::stepper::Context;
use crate::translate::Builder;
use crate::translate::operand::Value;
use crate::wave::{RowId, Slot, Wave, slot};

/// The pair of VGPRs from `low` on, or the first of them with its sign, shifted left by less than 32.
#[derive(Clone, Copy)]
pub struct Index {
    pub low: u8,
    pub is_signed: bool,
    pub shift: u32,
}

/// Each pair is a low half and a high one.
pub struct Sum {
    pub base: [Value; 2],
    pub offset: [Value; 2],
    /// What makes the offset.
    pub index: Option<Index>,
    pub dst: [RowId; 2],
    pub carry: Option<Slot>,
}

const AS_IT_IS: u8 = 0;
const SHIFTED: u8 = 1;
const EXTENDED: u8 = 2;

/// Each half of the base is a row XORed with a scalar, one of which is zero. `extra` is the shift.
struct WideAdd<const OFFSET: u8, const CARRY: bool>;

impl<const OFFSET: u8, const CARRY: bool> Routine for WideAdd<OFFSET, CARRY> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let scalar = |index| op.scalar(wave, index, Width::Dword) as u32;
        let (scalar_low, scalar_high, mode, shift) =
            (scalar(0), scalar(1), Mode::new(0), op.extra % 32);
        let (base_low, base_high) = (wave.row(op.rows[0]), wave.row(op.high_rows[0]));
        let (offset_low, offset_high) = (wave.row(op.rows[1]), wave.row(op.high_rows[1]));
        let (mut low, mut high, mut carries) = ([0; LANES], [0; LANES], [0; LANES]);
        for lane in 0..simd.lane_count() {
            let (lower, upper) = (offset_low[lane], offset_high[lane]);
            let (lower, upper) = match OFFSET {
                AS_IT_IS => (lower, upper),
                SHIFTED => (lower << shift, upper << shift | lower >> 1 >> (31 - shift)),
                _ => (lower << shift, (lower as i32 >> 1 >> (31 - shift)) as u32),
            };
            let (sum, carry) = add(base_low[lane] ^ scalar_low, lower, false, mode);
            let (above, carry) = add(base_high[lane] ^ scalar_high, upper, carry, mode);
            (low[lane], high[lane], carries[lane]) = (sum, above, flag(carry));
        }
        simd.write(wave.row_mut(op.dst[0]), &low, lanes);
        simd.write(wave.row_mut(op.dst[1]), &high, lanes);
        if CARRY {
            wave.set_pair(op.dst_slot, simd.mask(&carries) & lanes);
        }
        op.next(wave, lanes, cx)
    }
}

/// The same, for a base whose low half is a scalar. Offsets are mostly too small to reach the high
/// half, and then this skips the [`WideAdd`] that follows.
struct NearAdd<const IS_SIGNED: bool>;

impl<const IS_SIGNED: bool> Routine for NearAdd<IS_SIGNED> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let scalar = |index| op.scalar(wave, index, Width::Dword) as u32;
        let (scalar_low, scalar_high, shift) = (scalar(0), scalar(1), op.extra % 32);
        let (offset_low, offset_high) = (wave.row(op.rows[1]), wave.row(op.high_rows[1]));
        // Without these bits an offset is positive, and once shifted it is at most `!scalar_low`.
        let far = u32::MAX << (!scalar_low >> shift | 1).ilog2();
        let excess = each_lane(|lane| {
            offset_low[lane] & far | if IS_SIGNED { 0 } else { offset_high[lane] }
        });
        if simd.any_active(&excess, lanes) {
            return op.next(wave, lanes, cx);
        }
        let low = each_lane(|lane| (offset_low[lane] << shift).wrapping_add(scalar_low));
        let base_high = wave.row(op.high_rows[0]);
        let high = each_lane(|lane| base_high[lane] ^ scalar_high);
        simd.write(wave.row_mut(op.dst[0]), &low, lanes);
        simd.write(wave.row_mut(op.dst[1]), &high, lanes);
        wave.set_pair(op.dst_slot, 0);
        // SAFETY: `wide_add` puts a `WideAdd` next, and that is never the last.
        unsafe { op.ahead(1) }.next(wave, lanes, cx)
    }
}

fn handler<const CARRY: bool>(level: Level, index: Option<Index>) -> Handler {
    match index.map(|index| index.is_signed) {
        None => level.handler::<WideAdd<AS_IT_IS, CARRY>>(),
        Some(false) => level.handler::<WideAdd<SHIFTED, CARRY>>(),
        Some(true) => level.handler::<WideAdd<EXTENDED, CARRY>>(),
    }
}

impl Builder<'_> {
    pub(super) fn index_values(&self, index: Index) -> Faulting<[Value; 2]> {
        let rows = self.rows(Operand::Vgpr(index.low), 2)?;
        Ok([rows.at(0).into(), rows.at(1).into()])
    }

    pub(super) fn wide_add(&mut self, sum: Sum) {
        let mut op = Op {
            dst: sum.dst,
            dst_slot: sum.carry.unwrap_or(slot::DISCARD),
            slots: [slot::ZERO; 3],
            extra: sum.index.map_or(0, |index| index.shift),
            ..Op::new(match sum.carry {
                Some(_) => handler::<true>(self.level(), sum.index),
                None => handler::<false>(self.level(), sum.index),
            })
        };
        // What a constant is added to is a pointer, which is no small offset.
        let is_displacement = matches!(sum.base[0], Value::Scalar(it) if it.constant != 0);
        let mut base = [RowId::ZERO; 2];
        for (half, value) in sum.base.into_iter().enumerate() {
            match value {
                Value::Scalar(scalar) => self.bind_scalar(&mut op, half, scalar, Width::Dword),
                Value::Vector([row, _]) => base[half] = row,
            }
        }
        let offset = sum.offset.map(|value| self.in_row(value));
        ([op.rows[0], op.high_rows[0]], [op.rows[1], op.high_rows[1]]) = (base, offset);
        let near = match sum.index.is_some_and(|index| index.is_signed) {
            true => self.level().accelerated::<NearAdd<true>>(),
            false => self.level().accelerated::<NearAdd<false>>(),
        };
        if let Some(handler) = near.filter(|_| base[0] == RowId::ZERO && !is_displacement) {
            self.push(Op { handler, ..op });
        }
        self.push(op);
    }
}
