//! The second half of a fast load or store of bytes or words. Its `unsafe` rests on what
//! [`super::transfer`] states.

use std::marker::PhantomData;

use super::pattern::Pattern;
use super::transfer::{dwords_around, read_runs, write_runs};
use crate::op::{Cursor, Exit};
use crate::semantics::integer::funnel;
use crate::simd::{Lanes, Routine, Simd, each_lane, each_quarter, for_lanes, ungroup};
use crate::stepper::Context;
use crate::wave::Wave;

pub(super) trait Narrow: Copy + Default + Into<i32> {
    const SPARE_BITS: u32 = 32 - 8 * size_of::<Self>() as u32;
    const IS_SIGNED: bool;

    fn truncate(dword: u32) -> Self;

    /// The element that starts at bit `shift`, extended.
    #[inline(always)]
    fn within(dword: u32, shift: u32) -> u32 {
        let on_top = dword.wrapping_shl(Self::SPARE_BITS - shift);
        match Self::IS_SIGNED {
            true => (on_top as i32 >> Self::SPARE_BITS) as u32,
            false => on_top >> Self::SPARE_BITS,
        }
    }
}

macro_rules! narrow {
    ($($type:ty)*) => {$(
        impl Narrow for $type {
            const IS_SIGNED: bool = <$type>::MIN != 0;

            #[inline(always)]
            fn truncate(dword: u32) -> $type {
                dword as $type
            }
        }
    )*};
}

narrow!(u8 i8 u16 i16);

pub(super) struct LoadNarrow<T>(PhantomData<T>);

impl<T: Narrow> Routine for LoadNarrow<T> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let (located, row) = (&cx.located, wave.row_mut(op.dst[0]));
        match located.pattern {
            Pattern::Runs => {
                // SAFETY: see the top of the file; with this pattern all lanes are active.
                let runs = unsafe { read_runs::<T>(located.quarters(&op)) };
                *row = each_lane(|lane| runs.as_flattened()[lane].into() as u32);
            }
            Pattern::Splats => {
                let quarters = located.quarters(&op);
                // SAFETY: as above.
                let read =
                    |quarter: usize| unsafe { quarters[quarter].cast::<T>().read_unaligned() };
                *row = ungroup(each_quarter(|quarter| [read(quarter).into() as u32; 16]));
            }
            Pattern::Rows => {
                // SAFETY: see the top of the file; the whole row is the wave's own.
                let dwords = unsafe { located.hosts[0].cast::<Lanes>().read_unaligned() };
                let values = each_lane(|lane| T::within(dwords[lane], located.shift));
                simd.write(row, &values, lanes);
            }
            Pattern::Windows => {
                // SAFETY: see the top of the file; each window's 16 dwords may be read.
                let windows = unsafe { read_runs(located.quarters(&op)) };
                let offsets = &located.offsets.0;
                // A word's last byte may lie in the next dword.
                let ends = each_lane(|lane| offsets[lane].wrapping_add(size_of::<T>() as u32 - 1));
                let (low, high) = (
                    dwords_around(simd, &windows, offsets),
                    dwords_around(simd, &windows, &ends),
                );
                let values = each_lane(|lane| match size_of::<T>() {
                    1 => T::within(low[lane], offsets[lane] % 4 * 8),
                    _ => T::within(funnel(high[lane], low[lane], offsets[lane] << 3), 0),
                });
                simd.write(row, &values, lanes);
            }
            Pattern::Scattered => {
                let start = located.scattered::<T>(&op);
                for_lanes(lanes, |lane| {
                    // SAFETY: see the top of the file.
                    row[lane] = unsafe { start(lane).read_unaligned() }.into() as u32
                });
            }
        }
        op.next(wave, lanes, cx)
    }
}

pub(super) struct StoreNarrow<T>(PhantomData<T>);

impl<T: Narrow> Routine for StoreNarrow<T> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let (located, row) = (&cx.located, wave.row(op.dst[0]));
        match located.pattern {
            Pattern::Runs => {
                let values = each_lane(|lane| T::truncate(row[lane]));
                // SAFETY: see the top of the file; with this pattern all lanes are active.
                unsafe { write_runs(located.quarters(&op), &values) };
            }
            Pattern::Rows => {
                let (to, shift) = (located.hosts[0].cast::<Lanes>(), located.shift % 32);
                let field = u32::MAX >> T::SPARE_BITS << shift;
                // SAFETY: see the top of the file; the whole row is the wave's own.
                let mut dwords = unsafe { to.read_unaligned() };
                let values = each_lane(|lane| row[lane] << shift & field | dwords[lane] & !field);
                simd.write(&mut dwords, &values, lanes);
                // SAFETY: as above.
                unsafe { to.write_unaligned(dwords) };
            }
            _ => {
                let start = located.scattered::<T>(&op);
                // SAFETY: see the top of the file.
                for_lanes(lanes, |lane| unsafe {
                    start(lane).write_unaligned(T::truncate(row[lane]))
                });
            }
        }
        op.next(wave, lanes, cx)
    }
}
