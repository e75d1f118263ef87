//! The vectorised handlers: one loop over all 64 lanes, then a masked write.

use std::marker::PhantomData;

use gcnemu_isa_decode::sgpr;

use super::signature::{Lane, LaneFunction, Width};
use super::{FLUSH_SINGLES, KEEP_DENORMALS, SATURATING, Variant, effort, exact};
use crate::float::Mode;
use crate::op::{Cursor, Exit, Handler, conjure};
use crate::simd::{LANES, Level, Routine, Simd, flag};
use crate::stepper::{Context, Redo};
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
    forms!(1 2 3 4 5 6)
}

/// With the closure first, so that its handlers are compiled with the module that it stands in.
type Vectorised<F, P, const VARIANT: Variant, const SCALARS: u8> = (F, Form<P, VARIANT, SCALARS>);

struct Form<P, const VARIANT: Variant, const SCALARS: u8>(PhantomData<P>);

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

        // Defines `$source!(lane)`. Every condition is a constant, so one way of reading remains.
        macro_rules! source {
            ($source:ident, $calm:ident, $index:literal) => {
                let width = const { F::SIGNATURE.sources[$index].width };
                let scalar = op.scalar(wave, $index, width);
                let (mut row, mut wide) = (wave.row(op.rows[$index]), &[0; LANES]);
                let (bits, joined);
                let mut high = wave.row(op.high_rows[$index]);
                if const { SCALARS >> $index & 1 == 0 && F::SIGNATURE.may_stall_on($index) }
                    && lanes != u64::MAX
                {
                    let top = if width.is_wide() { &mut high } else { &mut row };
                    let calm = &mut $calm.0;
                    *calm = [1f32.to_bits(); LANES];
                    simd.merge(calm, top, lanes);
                    *top = calm;
                }
                if const { matches!(F::SIGNATURE.sources[$index].width, Width::Bit) } {
                    bits = simd.flags(scalar);
                    row = &bits;
                } else if const { F::SIGNATURE.sources[$index].width.is_wide() } {
                    joined = simd.join(row, high);
                    wide = &joined;
                }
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
        // Inactive lanes often hold small integers, and as denormals those make some hosts a
        // hundred times slower. So they are replaced by an ordinary number.
        let [calm_a, calm_b, calm_c] = &mut cx.calm_sources;
        source!(a, calm_a, 0);
        source!(b, calm_b, 1);
        source!(c, calm_c, 2);
        let mut vcc = &[0; LANES];
        let vcc_flags;
        if const { F::READS_VCC } {
            vcc_flags = simd.flags(wave.pair(sgpr::VCC));
            vcc = &vcc_flags;
        }

        let (mut low, mut wide) = ([0; LANES], [0; LANES]);
        let (mut flags, mut nans) = ([0; LANES], [0; LANES]);
        let (mut lane, count) = (0, simd.lane_count());
        while lane < count {
            let outcome = conjure::<F>().apply(&Lane {
                sources: [a!(lane), b!(lane), c!(lane)],
                index: lane as u32,
                vcc: vcc[lane] != 0,
                mode,
            });
            if const { F::SIGNATURE.result.width.is_wide() } {
                wide[lane] = outcome.bits;
            } else {
                low[lane] = outcome.bits as u32;
            }
            (flags[lane], nans[lane]) = (flag(outcome.flag), flag(outcome.is_nan));
            lane += 1;
        }

        macro_rules! write_result {
            ($method:ident, $lanes:expr) => {
                if const { F::SIGNATURE.result.width.is_wide() } {
                    let [low, high] = simd.split(&wide);
                    simd.$method(wave.row_mut(op.dst[0]), &low, $lanes);
                    simd.$method(wave.row_mut(op.dst[1]), &high, $lanes);
                } else if const { matches!(F::SIGNATURE.result.width, Width::Dword) } {
                    simd.$method(wave.row_mut(op.dst[0]), &low, $lanes);
                }
            };
        }
        let flags = if const { F::SIGNATURE.writes_mask } {
            simd.mask(&flags) & lanes
        } else {
            0
        };
        if const { F::SIGNATURE.result.format.is_some() } && simd.any(&nans) {
            let nans = simd.mask(&nans) & lanes;
            if nans != 0 {
                write_result!(merge, lanes & !nans);
                cx.redo = Redo { lanes: nans, flags };
                return exact::redo::<F, P>(wave, op, lanes, cx);
            }
        }
        write_result!(write, lanes);
        if const { F::SIGNATURE.writes_mask } {
            wave.set_pair(op.dst_slot, flags);
        }
        op.next(wave, lanes, cx)
    }
}
