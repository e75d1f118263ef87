//! The second half of a fast memory instruction: move the data of an access that was located.
//!
//! Every `unsafe` block here rests on the same fact. [`emit`] alone makes these operations, and puts
//! them right after a locating one whose extent covers their bytes; that one runs them only with
//! the lanes that it has just checked, under the [`Pattern`] that it states.

use std::sync::atomic::{Ordering::SeqCst, fence};

use super::access::{Access, Element, Movement};
use super::address::Address;
use super::locate::{self, Site, Use};
use super::narrow::{LoadNarrow, StoreNarrow};
use super::pattern::{Located, Pattern};
use super::update::atomic;
use crate::observe::observe_vector;
use crate::op::{Cursor, Exit, Handler, Op};
use crate::simd::{
    Group, LANES, Lanes, Level, Routine, Simd, each_lane, each_quarter, for_lanes, groups, ungroup,
};
use crate::stepper::Context;
use crate::translate::Builder;
use crate::wave::{RowId, Rows, Wave};

/// One of the one or two things that an instruction moves, at this offset from the address.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub offset: i32,
    pub movement: Movement,
}

/// Translates a vector memory instruction. A `coherent` load is one that may be a poll.
pub(crate) fn emit(
    builder: &mut Builder,
    address: Address,
    first: Part,
    second: Option<Part>,
    coherent: bool,
) {
    let parts = move || [Some(first), second].into_iter().flatten();
    for (index, part) in parts()
        .enumerate()
        .filter(|_| builder.is_observed())
        .collect::<Vec<_>>()
    {
        builder.call(move |wave, lanes, cx| {
            observe_vector(address, index as u8, part, wave, lanes, cx);
            Ok(())
        });
    }
    let lane_by_lane = builder.add_call(move |wave, lanes, cx| {
        if coherent {
            fence(SeqCst);
        }
        let access =
            |part: Part| Access::new(address, part.offset, part.movement.bytes(), wave, lanes, cx);
        let (first_access, second_access) = (access(first), second.map(access));
        first_access.perform(first.movement, wave, cx)?;
        if let (Some(access), Some(part)) = (second_access, second) {
            access.perform(part.movement, wave, cx)?;
        }
        match first.movement {
            Movement::Load(_, result) if coherent => first_access.record_poll(result, wave, cx),
            Movement::Atomic {
                old: Some(result), ..
            } => first_access.record_poll(result, wave, cx),
            _ => {}
        }
        Ok(())
    });

    let element = first.movement.bytes();
    let offset = parts().map(|part| part.offset).min().unwrap_or(0);
    let distance = |part: Part| part.offset.abs_diff(offset);
    let purpose = match first.movement {
        Movement::Load(..) => Use::Load,
        Movement::Store(..) => Use::Store,
        Movement::Atomic { .. } => Use::Atomic,
    };
    let misalignment = match address {
        _ if purpose == Use::Atomic => element - 1,
        Address::Lds(_) => builder.surroundings().ds_ignored_bits(element),
        _ => 0,
    };
    let is_journaled =
        builder.is_steered() && purpose != Use::Load && !matches!(address, Address::Lds(_));
    // A wider one must not tear, which the fast paths' vectors could.
    let is_poll = coherent && purpose == Use::Load;
    let polls_quickly = is_poll && element <= 4 && !builder.is_observed() && !builder.is_steered();
    let site = Site {
        offset,
        extent: parts()
            .map(|part| distance(part) + part.movement.bytes())
            .max()
            .unwrap_or(0),
        element: element as u8,
        misalignment: misalignment as u8,
        transfers: parts().count() as u8 + u8::from(is_journaled || polls_quickly),
        purpose,
    };
    let level = builder.level();
    let has_fast_path = level != Level::REFERENCE
        && (!is_poll || polls_quickly)
        && second.is_none_or(|_| matches!(address, Address::Lds(_)) && purpose != Use::Atomic);
    let hint = builder.next_hint();
    let locating = locate::operations(address, site, is_poll, level, lane_by_lane, hint);
    let Some(locating) = locating.filter(|_| has_fast_path) else {
        return builder.push_call(lane_by_lane);
    };
    if is_poll {
        builder.fence(SeqCst);
    }
    locating.for_each(|op| builder.push(op));
    if is_journaled {
        builder.call(move |_, lanes, cx| {
            cx.journal_located(hint, lanes, element);
            Ok(())
        });
    }
    for part in parts() {
        match part.movement {
            Movement::Load(element, rows) => {
                builder.push(operation(load(element, level), rows, distance(part)))
            }
            Movement::Store(element, rows) => {
                builder.push(operation(store(element, level), rows, distance(part)))
            }
            Movement::Atomic { update, data, old } => builder.call(move |wave, lanes, cx| {
                atomic(update, data, old, wave, lanes, cx);
                Ok(())
            }),
        }
    }
    if let (Movement::Load(_, result), true) = (first.movement, is_poll) {
        builder.call(move |wave, lanes, cx| {
            let lane = lanes.trailing_zeros() as usize % LANES;
            if cx.located.shared {
                cx.polled(
                    wave,
                    cx.located.host_of(lane).addr() as u64,
                    wave.lane(result, lane),
                );
            }
            Ok(())
        });
    }
}

fn operation(handler: Handler, rows: Rows, displacement: u32) -> Op {
    let row = |index: usize| rows.at(index.min(rows.len() - 1));
    Op {
        dst: [row(0), row(1)],
        rows: [row(2), row(3), RowId::ZERO],
        constants: [displacement, 0, 0],
        ..Op::new(handler)
    }
}

#[inline(always)]
fn data_row(op: &Op, index: usize) -> RowId {
    [op.dst[0], op.dst[1], op.rows[0], op.rows[1]][index]
}

fn load(element: Element, level: Level) -> Handler {
    match (element.bytes, element.signed) {
        (1, false) => level.handler::<LoadNarrow<u8>>(),
        (1, true) => level.handler::<LoadNarrow<i8>>(),
        (2, false) => level.handler::<LoadNarrow<u16>>(),
        (2, true) => level.handler::<LoadNarrow<i16>>(),
        (4, _) => level.handler::<Load<1>>(),
        (8, _) => level.handler::<Load<2>>(),
        (12, _) => level.handler::<Load<3>>(),
        (16, _) => level.handler::<Load<4>>(),
        (bytes, _) => unreachable!("no instruction loads {bytes} bytes for a lane"),
    }
}

fn store(element: Element, level: Level) -> Handler {
    match element.bytes {
        1 => level.handler::<StoreNarrow<u8>>(),
        2 => level.handler::<StoreNarrow<u16>>(),
        4 => level.handler::<Store<1>>(),
        8 => level.handler::<Store<2>>(),
        12 => level.handler::<Store<3>>(),
        16 => level.handler::<Store<4>>(),
        bytes => unreachable!("no instruction stores {bytes} bytes for a lane"),
    }
}

impl Located {
    /// Where a lane starts, or for other patterns than `Scattered` where its quarter does.
    pub(super) fn host_of(&self, lane: usize) -> *mut u8 {
        match self.pattern {
            Pattern::Scattered => self.hosts[0].wrapping_add(self.offsets.0[lane] as usize),
            _ => self.hosts[lane / 16],
        }
    }

    /// Where each quarter starts, for the part that `op` moves.
    #[inline(always)]
    pub(super) fn quarters(&self, op: &Op) -> [*mut u8; 4] {
        each_quarter(|quarter| self.hosts[quarter].wrapping_add(op.constants[0] as usize))
    }

    /// The same for one dword of a wave whose data is already laid out as rows.
    #[inline(always)]
    fn row_quarters(&self, op: &Op, dword: usize) -> [*mut u8; 4] {
        match self.pattern {
            Pattern::Rows => {
                each_quarter(|quarter| self.hosts[0].wrapping_add(256 * dword + 64 * quarter))
            }
            _ => self.quarters(op),
        }
    }

    /// Gives where a lane starts. The base is read once, since for all the compiler knows a store changes it.
    #[inline(always)]
    pub(super) fn scattered<T>(&self, op: &Op) -> impl Fn(usize) -> *mut T + Copy + use<'_, T> {
        let base = self.quarters(op)[0];
        move |lane| base.wrapping_add(self.offsets.0[lane] as usize).cast()
    }
}

/// # Safety
/// 16 elements must be readable at each pointer.
#[inline(always)]
pub(super) unsafe fn read_runs<T: Copy>(quarters: [*mut u8; 4]) -> [[T; 16]; 4] {
    // SAFETY: the caller's promise.
    let read = |quarter: usize| unsafe { quarters[quarter].cast::<[T; 16]>().read_unaligned() };
    [read(0), read(1), read(2), read(3)]
}

/// # Safety
/// 16 elements must be writable at each pointer.
#[inline(always)]
pub(super) unsafe fn write_runs<T: Copy>(quarters: [*mut u8; 4], elements: &[T; LANES]) {
    for (to, run) in quarters.into_iter().zip(elements.as_chunks::<16>().0) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<[T; 16]>().write_unaligned(*run) };
    }
}

/// # Safety
/// That dword must be readable from each pointer.
#[inline(always)]
unsafe fn read_splats(quarters: [*mut u8; 4], dword: usize) -> Lanes {
    // SAFETY: the caller's promise.
    let read =
        |quarter: usize| unsafe { quarters[quarter].cast::<u32>().add(dword).read_unaligned() };
    ungroup(each_quarter(|quarter| [read(quarter); 16]))
}

/// For each lane, the dword of its quarter's window that holds the byte at its offset.
#[inline(always)]
pub(super) fn dwords_around<S: Simd>(simd: S, windows: &[Group; 4], offsets: &Lanes) -> Lanes {
    let indices = each_lane(|lane| offsets[lane] / 4);
    ungroup(each_quarter(
        #[inline(always)]
        |quarter| simd.permute_group(&windows[quarter], &groups(&indices)[quarter]),
    ))
}

/// Does the work of the one or two loads of a dword after `before`, for all lanes. Gives the last.
///
/// # Safety
/// Those operations must follow, and the runs or splats must have been checked for them.
#[inline(always)]
pub(super) unsafe fn load_dwords<'a, S: Simd>(
    simd: S,
    wave: &mut Wave,
    before: Cursor<'a>,
    are_two: bool,
    (pattern, hosts): (Pattern, [*mut u8; 4]),
) -> Cursor<'a> {
    let mut op = before;
    for _ in 0..1 + u8::from(are_two) {
        // SAFETY: the caller's promises.
        unsafe {
            op = op.ahead(1);
            let quarters =
                each_quarter(|quarter| hosts[quarter].wrapping_add(op.constants[0] as usize));
            let row = wave.row_mut(op.dst[0]);
            match pattern {
                Pattern::Splats => simd.write(row, &read_splats(quarters, 0), u64::MAX),
                _ => simd.write(row, &ungroup(read_runs(quarters)), u64::MAX),
            }
        }
    }
    op
}

/// Spreads each lane's dwords over the rows that a load fills.
#[inline(always)]
fn write_elements<S: Simd, const DWORDS: usize>(
    simd: S,
    wave: &mut Wave,
    op: &Op,
    elements: &[[u32; DWORDS]],
    lanes: u64,
) {
    let mut rows = [[0; LANES]; DWORDS];
    for lane in 0..LANES {
        for dword in 0..DWORDS {
            rows[dword][lane] = elements[lane][dword];
        }
    }
    for (dword, row) in rows.iter().enumerate() {
        simd.write(wave.row_mut(data_row(op, dword)), row, lanes);
    }
}

struct Load<const DWORDS: usize>;

impl<const DWORDS: usize> Routine for Load<DWORDS> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let located = &cx.located;
        match located.pattern {
            Pattern::Runs if DWORDS > 1 => {
                // SAFETY: see the top of the file; with this pattern all lanes are active.
                let runs = unsafe { read_runs::<[u32; DWORDS]>(located.quarters(&op)) };
                write_elements(simd, wave, &op, runs.as_flattened(), u64::MAX);
            }
            // One host load for each lane is quicker than several gathers.
            Pattern::Scattered if DWORDS > 1 && located.step == 4 => {
                let (start, mut elements) = (located.scattered(&op), [[0; DWORDS]; LANES]);
                for_lanes(lanes, |lane| {
                    // SAFETY: see the top of the file.
                    elements[lane] = unsafe { std::ptr::read_unaligned(start(lane)) }
                });
                write_elements(simd, wave, &op, &elements, lanes);
            }
            Pattern::Runs | Pattern::Rows => {
                for dword in 0..DWORDS {
                    let quarters = located.row_quarters(&op, dword);
                    let row = wave.row_mut(data_row(&op, dword));
                    if lanes == u64::MAX {
                        // SAFETY: see the top of the file.
                        simd.write(row, &ungroup(unsafe { read_runs(quarters) }), lanes);
                        continue;
                    }
                    let mut values = [[0; 16]; 4];
                    for (quarter, from) in quarters.into_iter().enumerate() {
                        // SAFETY: see the top of the file.
                        values[quarter] = unsafe {
                            simd.load_group(from.cast(), (lanes >> (16 * quarter)) as u16)
                        };
                    }
                    simd.merge(row, &ungroup(values), lanes);
                }
            }
            Pattern::Splats => {
                for dword in 0..DWORDS {
                    // SAFETY: see the top of the file.
                    let values = unsafe { read_splats(located.quarters(&op), dword) };
                    simd.write(wave.row_mut(data_row(&op, dword)), &values, u64::MAX);
                }
            }
            Pattern::Windows => {
                for dword in 0..DWORDS {
                    let quarters = located.quarters(&op);
                    let quarters = each_quarter(|index| quarters[index].wrapping_add(4 * dword));
                    // SAFETY: see the top of the file; each window's 16 dwords could start a lane.
                    let windows = unsafe { read_runs(quarters) };
                    let values = dwords_around(simd, &windows, &located.offsets.0);
                    simd.write(wave.row_mut(data_row(&op, dword)), &values, lanes);
                }
            }
            Pattern::Scattered => {
                for dword in 0..DWORDS {
                    let base = located.quarters(&op)[0].wrapping_add(dword * located.step);
                    // SAFETY: see the top of the file.
                    let values = unsafe { simd.gather(base, &located.offsets.0, lanes) };
                    simd.write(wave.row_mut(data_row(&op, dword)), &values, lanes);
                }
            }
        }
        op.next(wave, lanes, cx)
    }
}

struct Store<const DWORDS: usize>;

impl<const DWORDS: usize> Routine for Store<DWORDS> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let located = &cx.located;
        let rows: [&Lanes; DWORDS] = std::array::from_fn(|dword| wave.row(data_row(&op, dword)));
        let (start, step) = (located.scattered::<u32>(&op), located.step);
        match located.pattern {
            Pattern::Runs if DWORDS > 1 => {
                let mut elements = [[0; DWORDS]; LANES];
                for (lane, element) in elements.iter_mut().enumerate() {
                    for dword in 0..DWORDS {
                        element[dword] = rows[dword][lane];
                    }
                }
                // SAFETY: see the top of the file; with this pattern all lanes are active.
                unsafe { write_runs(located.quarters(&op), &elements) };
            }
            Pattern::Runs | Pattern::Rows => {
                for (dword, row) in rows.into_iter().enumerate() {
                    let quarters = located.row_quarters(&op, dword);
                    if lanes == u64::MAX {
                        // SAFETY: see the top of the file.
                        unsafe { write_runs(quarters, row) };
                        continue;
                    }
                    for (quarter, values) in groups(row).iter().enumerate() {
                        let mask = (lanes >> (16 * quarter)) as u16;
                        if mask != 0 {
                            // SAFETY: see the top of the file.
                            unsafe { simd.store_group(quarters[quarter].cast(), values, mask) };
                        }
                    }
                }
            }
            // One host store for each lane, since a plain 64-bit store is atomic on the GPU.
            _ if DWORDS == 1 || step == 4 => for_lanes(lanes, |lane| {
                let to = start(lane);
                for pair in 0..DWORDS / 2 {
                    let value =
                        u64::from(rows[2 * pair][lane]) | u64::from(rows[2 * pair + 1][lane]) << 32;
                    // SAFETY: see the top of the file.
                    unsafe { to.add(2 * pair).cast::<u64>().write_unaligned(value) };
                }
                if DWORDS % 2 == 1 {
                    // SAFETY: see the top of the file.
                    unsafe { to.add(DWORDS - 1).write_unaligned(rows[DWORDS - 1][lane]) };
                }
            }),
            _ => for_lanes(lanes, |lane| {
                for (dword, row) in rows.iter().enumerate() {
                    // SAFETY: see the top of the file.
                    unsafe {
                        start(lane)
                            .byte_add(dword * step)
                            .write_unaligned(row[lane])
                    };
                }
            }),
        }
        op.next(wave, lanes, cx)
    }
}
