//! What follows when a vectorised handler has a NaN among its results, perhaps in an inactive lane.

use super::Signature;
use crate::float::{F16, Float};
use crate::op::{Cursor, Exit, Handler};
use crate::simd::{LANES, Level, Routine, Simd, each_lane, flag};
use crate::stepper::Context;
use crate::wave::{Row, Wave};

/// What that handler leaves behind.
pub(crate) struct Redo {
    pub results: [Row; 2],
    pub flags: u64,
    /// Finishes the operation exactly, for the `lanes` that gave NaN.
    pub handler: Handler,
    pub lanes: u64,
}

impl Redo {
    pub fn new() -> Redo {
        Redo {
            results: [Row([0; LANES]); 2],
            flags: 0,
            handler: Handler::new(|wave, op, lanes, cx| op.next(wave, lanes, cx)),
            lanes: 0,
        }
    }
}

/// One for each width of float, shared by all operations.
pub(crate) fn sifters(level: Level) -> [Handler; 3] {
    [
        level.handler::<Sift<16>>(),
        level.handler::<Sift<32>>(),
        level.handler::<Sift<64>>(),
    ]
}

/// Which of those an operation needs.
pub(super) const fn sifter(signature: &Signature) -> usize {
    match signature.result.format {
        Some(format) => (format.fraction_bits > 10) as usize + (format.fraction_bits > 23) as usize,
        None => 0,
    }
}

/// Writes the results that are numbers, and has the others done again.
struct Sift<const BITS: u32>;

impl<const BITS: u32> Routine for Sift<BITS> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let [Row(low), Row(high)] = &cx.redo.results;
        let is_nan = |lane: usize| match BITS {
            16 => F16::from_raw(low[lane].into()).nan(),
            32 => f32::from_bits(low[lane]).is_nan(),
            _ => high[lane] & 0x7fff_ffff | u32::from(low[lane] != 0) > 0x7ff0_0000,
        };
        let nans = simd.mask(&each_lane(|lane| flag(is_nan(lane)))) & lanes;
        simd.merge(wave.row_mut(op.dst[0]), low, lanes & !nans);
        if BITS == 64 {
            simd.merge(wave.row_mut(op.dst[1]), high, lanes & !nans);
        }
        if nans != 0 {
            cx.redo.lanes = nans;
            return op.run_as(cx.redo.handler, wave, lanes, cx);
        }
        // An operation without a mask has the slot that is never read.
        wave.set_pair(op.dst_slot, cx.redo.flags);
        op.next(wave, lanes, cx)
    }
}
