//! The loop over lanes where 64-bit values meet narrower ones, two lanes to a turn.
//! Read as 64-bit words, a row has an even lane in each low half and an odd one in each high half,
//! so shifts and masks join and split the rows.

use bytemuck::{cast, cast_ref};

use super::signature::{Lane, LaneFunction, Width};
use super::unfilled::Unfilled;
use crate::float::Mode;
use crate::op::conjure;
use crate::simd::{LANES, Lanes};

const PAIRS: usize = LANES / 2;
const LOW: u64 = 0xffff_ffff;

pub(super) struct Source<'a> {
    pub low: &'a Lanes,
    pub high: &'a Lanes,
    pub scalar: u64,
}

#[inline(always)]
fn word(row: &Lanes, pair: usize) -> u64 {
    cast(cast_ref::<_, [[u32; 2]; PAIRS]>(row)[pair])
}

/// Turns the rows' words into the lanes' values, and back.
#[inline(always)]
fn transposed(first: u64, second: u64) -> [u64; 2] {
    [first & LOW | second << 32, first >> 32 | second & !LOW]
}

/// Gives the low halves, the high halves and the flags, and whether any lane is NaN.
#[inline(always)]
pub(super) fn compute<'a, F: LaneFunction<P>, P, const SCALARS: u8>(
    sources: [Source; 3],
    vcc: &Lanes,
    mode: Mode,
    [low, high, flags]: &'a mut [Unfilled<u64, PAIRS>; 3],
) -> ([&'a Lanes; 3], bool) {
    let mut has_nan = false;
    for pair in 0..PAIRS {
        macro_rules! values {
            ($index:literal) => {{
                let source = &sources[$index];
                if const { SCALARS >> $index & 1 != 0 } {
                    [source.scalar; 2]
                } else if const { F::SIGNATURE.sources[$index].width.is_wide() } {
                    transposed(word(source.low, pair), word(source.high, pair))
                } else if const { matches!(F::SIGNATURE.sources[$index].width, Width::None) } {
                    [0; 2]
                } else {
                    transposed(word(source.low, pair), 0)
                }
            }};
        }
        let (a, b, c, vcc) = (
            values!(0),
            values!(1),
            values!(2),
            transposed(word(vcc, pair), 0),
        );
        macro_rules! outcome {
            ($odd:literal) => {
                conjure::<F>().apply(&Lane {
                    sources: [a[$odd], b[$odd], c[$odd]],
                    index: 2 * pair as u32 + $odd,
                    vcc: vcc[$odd] != 0,
                    mode,
                })
            };
        }
        let (even, odd) = (outcome!(0), outcome!(1));
        let [lows, highs] = transposed(even.bits, odd.bits);
        let flag = |set: bool| u64::from(set).wrapping_neg();
        low.set(pair, lows);
        high.set(pair, highs);
        flags.set(pair, flag(even.flag) & LOW | flag(odd.flag) & !LOW);
        has_nan |= even.is_nan | odd.is_nan;
    }
    // SAFETY: the loop has set all of each.
    let [low, high, flags] = unsafe { [low.filled(), high.filled(), flags.filled()] };
    ([cast_ref(low), cast_ref(high), cast_ref(flags)], has_nan)
}
