//! The lane-by-lane handler, which is right in every mode and defines every NaN.

use gcnemu_isa_decode::sgpr;

use super::SATURATE;
use super::signature::{Lane, LaneFunction, Outcome, Signature, Width};
use crate::float::Mode;
use crate::op::{Cursor, Exit, Op, conjure};
use crate::simd::lanes_of;
use crate::stepper::Context;
use crate::wave::Wave;

pub(super) fn handler<F: LaneFunction<P>, P>(
    wave: &mut Wave,
    op: Cursor,
    lanes: u64,
    cx: &mut Context,
) -> Exit {
    let flags = compute(wave, &op, lanes, const { &F::SIGNATURE }, apply::<F, P>);
    if F::SIGNATURE.writes_mask {
        wave.set_pair(op.dst_slot, flags);
    }
    op.next(wave, lanes, cx)
}

/// Finishes an operation whose vectorised handler wrote all but the lanes of `cx.redo`.
#[cold]
#[inline(never)]
pub(super) fn redo<F: LaneFunction<P>, P>(
    wave: &mut Wave,
    op: Cursor,
    lanes: u64,
    cx: &mut Context,
) -> Exit {
    let flags = compute(
        wave,
        &op,
        cx.redo.lanes,
        const { &F::SIGNATURE },
        apply::<F, P>,
    );
    if F::SIGNATURE.writes_mask {
        wave.set_pair(op.dst_slot, cx.redo.flags & !cx.redo.lanes | flags);
    }
    op.next(wave, lanes, cx)
}

fn apply<F: LaneFunction<P>, P>(lane: &Lane) -> Outcome {
    conjure::<F>().apply(lane)
}

/// Writes the results of `lanes`, and returns their flags.
#[inline(never)]
fn compute(
    wave: &mut Wave,
    op: &Op,
    lanes: u64,
    signature: &Signature,
    function: fn(&Lane) -> Outcome,
) -> u64 {
    let mode = Mode {
        saturate: op.extra & SATURATE != 0,
        ..Mode::new(wave.mode)
    };
    let scalars = [0, 1, 2].map(|index| op.scalar(wave, index, signature.sources[index].width));
    let mut flags = 0;
    for lane in lanes_of(lanes) {
        let dword = |row| u64::from(wave.row(row)[lane]);
        let sources = [0, 1, 2].map(|index| match signature.sources[index].width {
            Width::Bit => scalars[index] >> lane & 1,
            _ if op.extra >> index & 1 != 0 => scalars[index],
            _ => dword(op.rows[index]) | dword(op.high_rows[index]) << 32,
        });
        let outcome = function(&Lane {
            sources,
            index: lane as u32,
            vcc: wave.pair(sgpr::VCC) >> lane & 1 != 0,
            mode,
        });
        let bits = if outcome.is_nan {
            nan(signature, sources)
        } else {
            None
        }
        .unwrap_or(outcome.bits);
        if signature.result.width != Width::None {
            wave.row_mut(op.dst[0])[lane] = bits as u32;
        }
        if signature.result.width.is_wide() {
            wave.row_mut(op.dst[1])[lane] = (bits >> 32) as u32;
        }
        flags |= u64::from(outcome.flag) << lane;
    }
    flags
}

/// The first NaN among the sources, quieted, or else the default one. Hosts differ in this.
fn nan(signature: &Signature, sources: [u64; 3]) -> Option<u64> {
    let result = signature
        .result
        .format
        .filter(|_| signature.result.managed)?;
    let inherited = signature
        .sources
        .iter()
        .zip(sources)
        .find_map(|(shape, bits)| {
            let format = shape.format.filter(|format| format.is_nan(bits))?;
            Some(result.convert_nan(format, bits))
        });
    Some(inherited.unwrap_or(result.default_nan()))
}
