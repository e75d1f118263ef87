//! gfx950's transposing LDS reads and its swaps of rows of lanes.

use crate::fault::Fault;
use crate::op::{Cursor, Exit};
use crate::simd::{LANES, Routine, Simd, each_lane, groups};
use crate::stepper::Context;
use crate::wave::Wave;

/// `value >> distance` for a distance of any sign and size.
#[inline(always)]
fn shifted(value: u32, distance: i32) -> u32 {
    value.unbounded_shr(distance as u32) | value.unbounded_shl(distance.wrapping_neg() as u32)
}

/// Transposes what was loaded into `op.rows`, into `op.high_rows`.
///
/// The `ITEMS` elements of `BITS` bits that each of 16 lanes loaded make, end to end, a matrix
/// with 16 columns. Each of those lanes receives one column.
pub(crate) struct Transpose<const BITS: u32, const ITEMS: u32>;

impl<const BITS: u32, const ITEMS: u32> Routine for Transpose<BITS, ITEMS> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        if lanes == 0 {
            return op.next(wave, lanes, cx);
        }
        if lanes != u64::MAX {
            let what = "a transposing LDS read with inactive lanes, which the manual forbids";
            return cx.fail(op, Fault::unsupported(what));
        }
        let dwords = (BITS * ITEMS / 32) as usize;
        let mut columns = [[0; LANES]; 3];
        for item in 0..ITEMS {
            let sources = each_lane(|lane| (16 * item + lane as u32 % 16) / ITEMS);
            let sources = &groups(&sources)[0];
            let mut elements = [0; LANES];
            for (dword, &row) in op.rows[..dwords].iter().enumerate() {
                let mut loaded = *wave.row(row);
                for group in loaded.as_chunks_mut().0 {
                    *group = simd.permute_group(group, sources);
                }
                elements = each_lane(|lane| {
                    let start = (lane as u32 % ITEMS * BITS) as i32 - 32 * dword as i32;
                    elements[lane] | shifted(loaded[lane], start) & ((1 << BITS) - 1)
                });
            }
            for (dword, column) in columns[..dwords].iter_mut().enumerate() {
                let distance = 32 * dword as i32 - (item * BITS) as i32;
                *column = each_lane(|lane| column[lane] | shifted(elements[lane], distance));
            }
        }
        for (dword, column) in columns[..dwords].iter().enumerate() {
            *wave.row_mut(op.high_rows[dword]) = *column;
        }
        op.next(wave, lanes, cx)
    }
}

/// Swaps the odd rows of `WIDTH` lanes in `op.dst[0]` with the even ones in `op.dst[1]`.
///
/// `op.extra` holds the `fi` and `bound_ctrl` bits, which mean what they do in DPP.
pub(crate) struct SwapRows<const WIDTH: usize>;

impl<const WIDTH: usize> Routine for SwapRows<WIDTH> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let (fetches_inactive, zero_fill) = (op.extra & 1 != 0, op.extra & 2 != 0);
        let even = u64::MAX / ((1 << WIDTH) + 1);
        let readable = if fetches_inactive { u64::MAX } else { lanes };
        let fed = (readable & even) << WIDTH | readable >> WIDTH & even;
        let (written, flags) = (if zero_fill { lanes } else { lanes & fed }, simd.flags(fed));
        let (first, second) = (wave.row(op.dst[0]), wave.row(op.dst[1]));
        let mut received = [0; LANES];
        for (index, row) in received.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
            *row = [first, second][index % 2].as_chunks().0[index ^ 1];
        }
        let received = each_lane(|lane| received[lane] & flags[lane]);
        simd.merge(wave.row_mut(op.dst[0]), &received, written & !even);
        simd.merge(wave.row_mut(op.dst[1]), &received, written & even);
        op.next(wave, lanes, cx)
    }
}
