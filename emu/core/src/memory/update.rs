//! The second half of a fast atomic instruction. Its `unsafe` rests on what [`super::transfer`] states,
//! and on the alignment that an atomic's site demands.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst, fence};

use gcnemu_isa_decode::{AtomicOperation, Number};

use super::pattern::Located;
use crate::semantics::atomic::Update;
use crate::simd::{LANES, Lanes, for_lanes};
use crate::stepper::Context;
use crate::wave::{Rows, Wave};

pub(super) fn atomic(
    update: Update,
    data: [Rows; 2],
    old: Option<Rows>,
    wave: &mut Wave,
    lanes: u64,
    cx: &mut Context,
) {
    let located = &cx.located;
    if located.shared {
        // An update that changes nothing is only a load, but must order the accesses around it.
        fence(SeqCst);
    }
    if let (AtomicOperation::Add, Number::U32, None) = (update.operation, update.number, old) {
        // The commonest by far, and quicker for keeping no old values.
        let (operation, number) = (AtomicOperation::Add, Number::U32);
        let (sum, addends) = (
            Update {
                operation,
                number,
                ..update
            },
            wave.row(data[0].at(0)),
        );
        dwords(sum, [addends; 2], &mut [0; LANES], lanes, located);
    } else if update.dwords() == 1 {
        let operands = [wave.row(data[0].at(0)), wave.row(data[1].at(0))];
        let mut olds = [0; LANES];
        // With the operation known to the compiler, a lane takes a few instructions.
        macro_rules! specialised {
            ($($operation:ident $number:ident,)*) => {
                match (update.operation, update.number) {
                    $((AtomicOperation::$operation, Number::$number) => {
                        let (operation, number) = (AtomicOperation::$operation, Number::$number);
                        dwords(Update { operation, number, ..update }, operands, &mut olds, lanes, located)
                    })*
                    _ => dwords(update, operands, &mut olds, lanes, located),
                }
            };
        }
        specialised! {
            Add U32, Sub U32, Min U32, Max U32, Min I32, Max I32, And U32, Or U32, Xor U32, CompareSwap U32,
        }
        if let Some(rows) = old {
            let row = wave.row_mut(rows.at(0));
            for_lanes(lanes, |lane| row[lane] = olds[lane]);
        }
    } else {
        for_lanes(lanes, |lane| {
            let value = qword(
                update,
                data.map(|rows| wave.lane(rows, lane)),
                lane,
                located,
            );
            old.into_iter()
                .for_each(|rows| wave.set_lane(rows, lane, value));
        });
    }
    if let Some(rows) = old.filter(|_| located.shared) {
        let last = (lanes | 1).ilog2() as usize;
        cx.polled(
            wave,
            located.host_of(last).addr() as u64,
            wave.lane(rows, last),
        );
    }
}

#[inline(always)]
fn dwords(
    update: Update,
    [data, second]: [&Lanes; 2],
    olds: &mut Lanes,
    lanes: u64,
    located: &Located,
) {
    let (base, offsets) = (located.hosts[0], &located.offsets.0);
    let at = |lane: usize| base.wrapping_add(offsets[lane] as usize).cast::<u32>();
    let is_sum = (update.operation, update.number) == (AtomicOperation::Add, Number::U32);
    if !located.shared {
        return for_lanes(
            lanes,
            #[inline(always)]
            |lane| {
                // SAFETY: see the top of the file; no other thread can reach it.
                unsafe {
                    olds[lane] = at(lane).read();
                    let operands = [data[lane].into(), second[lane].into()];
                    at(lane).write(update.apply(olds[lane].into(), operands) as u32);
                }
            },
        );
    }
    for_lanes(
        lanes,
        #[inline(always)]
        |lane| {
            // SAFETY: see the top of the file.
            let cell = unsafe { AtomicU32::from_ptr(at(lane)) };
            if is_sum {
                olds[lane] = cell.fetch_add(data[lane], SeqCst);
                return;
            }
            let mut old = cell.load(SeqCst);
            loop {
                let new = update.apply(old.into(), [data[lane].into(), second[lane].into()]) as u32;
                match (new != old).then(|| cell.compare_exchange_weak(old, new, SeqCst, SeqCst)) {
                    Some(Err(other)) => old = other,
                    _ => break olds[lane] = old,
                }
            }
        },
    );
}

/// Gives the old value.
fn qword(update: Update, data: [u64; 2], lane: usize, located: &Located) -> u64 {
    let at = located.host_of(lane).cast::<u64>();
    // SAFETY: see the top of the file; bytes that are not shared are this thread's alone.
    unsafe {
        if !located.shared {
            return at.replace(update.apply(at.read(), data));
        }
        let changed = |old| Some(update.apply(old, data)).filter(|&new| new != old);
        let outcome = AtomicU64::from_ptr(at).fetch_update(SeqCst, SeqCst, changed);
        outcome.unwrap_or_else(|old| old)
    }
}
