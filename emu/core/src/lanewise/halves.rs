//! The vectorised handler of a function of 16-bit integers. It computes both halves of each register,
//! which is quicker than picking out the low ones, and is all that a packed instruction needs.

use std::marker::PhantomData;

use bytemuck::cast_ref;

use super::signature::{Lane, LaneFunction, Width};
use super::{BOTH_HALVES, SATURATING, Variant};
use crate::float::Mode;
use crate::op::{Cursor, Exit, conjure};
use crate::simd::{LANES, Lanes, Routine, Simd, each_lane};
use crate::stepper::Context;
use crate::wave::Wave;

type Shorts = [u16; 2 * LANES];

/// The closure comes first for the same reason as in `vectorised`.
pub(super) type Halves<F, P, const VARIANT: Variant> = (F, Form<P, VARIANT>);

pub(super) struct Form<P, const VARIANT: Variant>(PhantomData<P>);

impl<F: LaneFunction<P>, P, const VARIANT: Variant> Routine for Halves<F, P, VARIANT> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let mode = Mode {
            saturate: VARIANT == SATURATING,
            vectorised: true,
            ..Mode::new(0)
        };
        // A scalar source has the zero row, so one handler serves every mix of sources.
        macro_rules! source {
            ($index:literal) => {{
                let is_scalar = (op.extra >> $index & 1).wrapping_neg();
                let scalar = op.scalar(wave, $index, Width::Dword) as u32 & is_scalar;
                let row = wave.row(op.rows[$index]);
                each_lane(|lane| row[lane] ^ scalar)
            }};
        }
        let sources: [Lanes; 3] = [source!(0), source!(1), source!(2)];
        let [a, b, c]: &[Shorts; 3] = cast_ref(&sources);
        let mut results: Shorts = [0; _];
        for half in 0..2 * LANES {
            let lane = Lane {
                sources: [a[half].into(), b[half].into(), c[half].into()],
                index: 0,
                vcc: false,
                mode,
            };
            results[half] = conjure::<F>().apply(&lane).bits as u16;
        }
        let kept = if op.extra & BOTH_HALVES != 0 {
            u32::MAX
        } else {
            0xffff
        };
        let results: Lanes = bytemuck::cast(results);
        let results = each_lane(|lane| results[lane] & kept);
        simd.write(wave.row_mut(op.dst[0]), &results, lanes);
        op.next(wave, lanes, cx)
    }
}
