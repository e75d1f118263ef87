//! The vectorised handlers: one loop over all 64 lanes, then a masked write.

use std::marker::PhantomData;

use gcnemu_isa_decode::sgpr;

use super::halves::Halves;
use super::nans::sifter;
use super::signature::{Lane, LaneFunction, Width};
use super::unfilled::Unfilled;
use super::{FLUSH_SINGLES, KEEP_DENORMALS, SATURATING, Variant, effort, exact, paired};
use crate::float::Mode;
use crate::op::{Cursor, Exit, Handler, conjure};
use crate::simd::{LANES, Level, Routine, Simd, flag};
use crate::stepper::Context;
use crate::wave::Wave;

/// The conditions are constants, so only the handlers that can be chosen are compiled.
pub(super) fn choose<F: LaneFunction<P>, P, const EFFORT: u8>(
    level: Level,
    variant: Variant,
    scalars: u8,
) -> Option<Handler> {
    if const { F::SIGNATURE.flushes_singles() } {
        if variant == FLUSH_SINGLES {
            return choose_form::<F, P, EFFORT, FLUSH_SINGLES>(level, scalars);
        }
    } else if const { EFFORT & effort::SATURATES != 0 } {
        return match variant {
            SATURATING => choose_form::<F, P, 0, SATURATING>(level, scalars),
            _ => choose_form::<F, P, EFFORT, KEEP_DENORMALS>(level, scalars),
        };
    }
    let keeps_denormals = variant == KEEP_DENORMALS;
    choose_form::<F, P, EFFORT, KEEP_DENORMALS>(level, scalars).filter(|_| keeps_denormals)
}

fn choose_form<F: LaneFunction<P>, P, const EFFORT: u8, const VARIANT: Variant>(
    level: Level,
    scalars: u8,
) -> Option<Handler> {
    const fn is_compiled(effort: u8, registers: u8, scalars: u8) -> bool {
        let some_vector = scalars != registers || registers == 1;
        effort & effort::HOT != 0 && scalars & !registers == 0 && some_vector
    }
    macro_rules! forms {
        ($($form:literal)*) => {
            match scalars {
                0 => Some(level.handler::<Vectorised<F, P, VARIANT, 0>>()),
                $($form => if const { is_compiled(EFFORT, F::SIGNATURE.register_sources(), $form) } {
                    level.accelerated::<Vectorised<F, P, VARIANT, $form>>()
                } else {
                    None
                },)*
                _ => None,
            }
        };
    }
    if const { F::SIGNATURE.is_all_short() && !F::READS_LANE } {
        Some(level.handler::<Halves<F, P, VARIANT>>())
    } else {
        forms!(1 2 3 4 5 6)
    }
}

/// With the closure first, so that its handlers are compiled with the module that it stands in.
type Vectorised<F, P, const VARIANT: Variant, const SCALARS: u8> = (F, Form<P, VARIANT, SCALARS>);

struct Form<P, const VARIANT: Variant, const SCALARS: u8>(PhantomData<P>);

/// What is known of a handler when it is compiled.
trait Shaped {
    /// Whether 64-bit lanes meet others, and so must keep their order.
    const MIXES_WIDTHS: bool;
}

impl<F: LaneFunction<P>, P, const VARIANT: Variant, const SCALARS: u8> Shaped
    for Vectorised<F, P, VARIANT, SCALARS>
{
    const MIXES_WIDTHS: bool = F::READS_LANE || !F::SIGNATURE.is_all_wide(SCALARS);
}

impl<F: LaneFunction<P>, P, const VARIANT: Variant, const SCALARS: u8> Routine
    for Vectorised<F, P, VARIANT, SCALARS>
{
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let singles = if VARIANT == FLUSH_SINGLES {
            0
        } else {
            Mode::SINGLE_DENORMALS
        };
        let mode = Mode {
            register: wave.mode & (Mode::IEEE | Mode::DX10_CLAMP) | Mode::OTHER_DENORMALS | singles,
            saturate: VARIANT == SATURATING,
            vectorised: true,
        };

        let rows = |index: usize| [wave.row(op.rows[index]), wave.row(op.high_rows[index])];
        let mut rows = [rows(0), rows(1), rows(2)];
        // Inactive lanes often hold small integers, and as denormals those make some hosts a
        // hundred times slower. So there they are replaced by an ordinary number.
        if const { F::SIGNATURE.result.format.is_some() } && lanes != u64::MAX && cx.fears_denormals
        {
            let [calm_a, calm_b, calm_c] = &mut cx.calm_sources;
            macro_rules! calm {
                ($calm:ident, $index:literal) => {
                    if const { SCALARS >> $index & 1 == 0 && F::SIGNATURE.may_stall_on($index) } {
                        let top = &mut rows[$index]
                            [const { F::SIGNATURE.sources[$index].width.is_wide() as usize }];
                        simd.write(
                            &mut $calm.0,
                            &simd.chosen(top, lanes, 1f32.to_bits()),
                            u64::MAX,
                        );
                        *top = &$calm.0;
                    }
                };
            }
            calm!(calm_a, 0);
            calm!(calm_b, 1);
            calm!(calm_c, 2);
        }

        // Defines `$source!(lane)`, and gives its rows. Every condition is a constant, so one way of reading remains.
        macro_rules! source {
            ($source:ident, $for_pairs:ident, $index:literal) => {
                let width = const { F::SIGNATURE.sources[$index].width };
                let scalar = op.scalar(wave, $index, width);
                let ([mut row, high], mut wide) = (rows[$index], &[0; LANES]);
                let (bits, joined);
                if const { matches!(F::SIGNATURE.sources[$index].width, Width::Bit) } {
                    bits = simd.flags(scalar);
                    row = &bits;
                } else if const { F::SIGNATURE.sources[$index].width.is_wide() } {
                    joined = match const { Self::MIXES_WIDTHS } {
                        true => simd.join::<true>(row, high),
                        false => simd.join::<false>(row, high),
                    };
                    wide = &joined;
                }
                let $for_pairs = paired::Source { low: row, high, scalar };
                macro_rules! $source {
                    ($lane:expr) => {
                        if const { SCALARS >> $index & 1 != 0 } {
                            scalar
                        } else if const { F::SIGNATURE.sources[$index].width.is_wide() } {
                            wide[$lane]
                        } else if const { matches!(F::SIGNATURE.sources[$index].width, Width::None) } {
                            0
                        } else {
                            u64::from(row[$lane])
                        }
                    };
                }
            };
        }
        source!(a, first, 0);
        source!(b, second, 1);
        source!(c, third, 2);
        let mut vcc = &[0; LANES];
        let vcc_flags;
        if const { F::READS_VCC } {
            vcc_flags = simd.flags(wave.pair(sgpr::VCC));
            vcc = &vcc_flags;
        }

        let halves = const { F::SIGNATURE.result.width.is_wide() };
        let (mut narrow, mut flags, mut wide) = (Unfilled::new(), Unfilled::new(), Unfilled::new());
        let (mut nans, mut pairs) = (
            Unfilled::new(),
            [Unfilled::new(), Unfilled::new(), Unfilled::new()],
        );
        let split;
        let ([low, high, flags], has_nan) = if const {
            let makes_wide_integer = matches!(F::SIGNATURE.result.width, Width::Qword);
            S::PAIRS_LANES
                && Self::MIXES_WIDTHS
                && (F::SIGNATURE.has_wide_vector(SCALARS) || makes_wide_integer)
        } {
            paired::compute::<F, P, SCALARS>([first, second, third], vcc, mode, &mut pairs)
        } else {
            let (mut lane, count, mut has_wide_nan) = (0, simd.lane_count(), false);
            while lane < count {
                let outcome = conjure::<F>().apply(&Lane {
                    sources: [a!(lane), b!(lane), c!(lane)],
                    index: lane as u32,
                    vcc: vcc[lane] != 0,
                    mode,
                });
                if const { F::SIGNATURE.result.width.is_wide() } {
                    wide.set(lane, outcome.bits);
                    has_wide_nan |= outcome.is_nan;
                } else {
                    narrow.set(lane, outcome.bits as u32);
                    nans.set(lane, flag(outcome.is_nan));
                }
                flags.set(lane, flag(outcome.flag));
                lane += 1;
            }
            // SAFETY: the count is always `LANES`, so the loop has set all of the arrays for this width.
            unsafe {
                if const { F::SIGNATURE.result.width.is_wide() } {
                    split = match const { Self::MIXES_WIDTHS } {
                        true => simd.split::<true>(wide.filled()),
                        false => simd.split::<false>(wide.filled()),
                    };
                    ([&split[0], &split[1], flags.filled()], has_wide_nan)
                } else {
                    let has_nan =
                        const { F::SIGNATURE.result.format.is_some() } && simd.any(nans.filled());
                    ([narrow.filled(), &[0; LANES], flags.filled()], has_nan)
                }
            }
        };
        let flags = if const { F::SIGNATURE.writes_mask } {
            simd.mask(flags) & lanes
        } else {
            0
        };
        if const { F::SIGNATURE.result.format.is_some() } && has_nan {
            simd.write(&mut cx.redo.results[0].0, low, u64::MAX);
            if halves {
                simd.write(&mut cx.redo.results[1].0, high, u64::MAX);
            }
            (cx.redo.flags, cx.redo.handler) = (flags, Handler::new(exact::redo::<F, P>));
            let sift = const { sifter(&F::SIGNATURE) };
            return op.run_as(cx.sifters[sift], wave, lanes, cx);
        }
        if const { !matches!(F::SIGNATURE.result.width, Width::None) } {
            simd.write(wave.row_mut(op.dst[0]), low, lanes);
        }
        if halves {
            simd.write(wave.row_mut(op.dst[1]), high, lanes);
        }
        if const { F::SIGNATURE.writes_mask } {
            wave.set_pair(op.dst_slot, flags);
        }
        op.next(wave, lanes, cx)
    }
}
