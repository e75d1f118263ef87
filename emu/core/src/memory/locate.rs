//! The first half of a fast memory instruction: find the host bytes behind its addresses.
//!
//! On success `Context::located` describes host bytes that every active lane may use for the site's
//! `extent`, and the transfers that follow rely on that. Otherwise the whole instruction is done
//! lane by lane and those transfers are skipped.

use std::marker::PhantomData;

use super::address::Address;
use super::pattern::{
    Pattern, Window, irregular, is_stream, is_uniform, one_run, private, quarters, windows,
};
use super::region::{Based, Buffer, Buffer64, Flat, Form, Lds, Pointer, Private, Region};
use super::transfer::load_dwords;
use crate::op::{Cursor, Exit, Handler, Op};
use crate::simd::{LANES, Lanes, Level, Routine, Simd, each_quarter};
use crate::stepper::Context;
use crate::wave::{RowId, Wave};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Load,
    Store,
    Atomic,
}

/// What a locating operation knows of its instruction.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub offset: i32,
    /// The bytes from a lane's address to the end of the last part that it moves.
    pub extent: u32,
    /// The bytes of one part.
    pub element: u8,
    /// Low address bits that must be zero.
    pub misalignment: u8,
    pub transfers: u8,
    pub purpose: Use,
}

impl Site {
    fn pack(self) -> [u32; 3] {
        let bytes = [
            self.element,
            self.misalignment,
            self.transfers,
            self.purpose as u8,
        ];
        [self.offset as u32, self.extent, u32::from_le_bytes(bytes)]
    }

    #[inline(always)]
    fn of(op: &Op) -> Site {
        let [element, misalignment, transfers, purpose] = op.constants[2].to_le_bytes();
        let purpose = match purpose {
            0 => Use::Load,
            1 => Use::Store,
            _ => Use::Atomic,
        };
        Site {
            offset: op.constants[0] as i32,
            extent: op.constants[1],
            element,
            misalignment,
            transfers,
            purpose,
        }
    }
}

/// The locating operations for an address, if it has a fast path. `fallback` is the block's call
/// that does the instruction lane by lane, and `hint` its entry in the cache of spans.
pub(super) fn operations(
    address: Address,
    site: Site,
    is_poll: bool,
    level: Level,
    fallback: u32,
    hint: u8,
) -> Option<impl Iterator<Item = Op>> {
    fn handlers<F: Form>(
        (level, site, is_dword_load): (Level, Site, bool),
    ) -> [Option<Handler>; 3] {
        let special = level
            .accelerated::<Guess<F, true>>()
            .filter(|_| is_dword_load);
        let stream = match is_dword_load {
            _ if !F::STREAMS || site.purpose == Use::Atomic => None,
            true => level.accelerated::<Stream<F, true>>(),
            false => level.accelerated::<Stream<F, false>>(),
        };
        [
            stream,
            Some(special.unwrap_or(level.handler::<Guess<F, false>>())),
            Some(level.handler::<Locate<F>>()),
        ]
    }
    // What follows a poll needs to know where it was.
    let kind = (
        level,
        site,
        site.element == 4 && site.purpose == Use::Load && !is_poll,
    );
    let narrow = |row| [row, RowId::ZERO];
    let (handlers, [low, high], [first, second]) = match address {
        Address::Pointer { rows, flat: false } => (handlers::<Pointer>(kind), rows, [0; 2]),
        Address::Pointer { rows, flat: true } => (handlers::<Flat>(kind), rows, [0; 2]),
        Address::Based { base, row } => (handlers::<Based>(kind), narrow(row), [base, 0]),
        Address::Private { base, row } => (handlers::<Private>(kind), narrow(row), [base, 0]),
        Address::Lds(row) => (handlers::<Lds>(kind), narrow(row), [0; 2]),
        Address::Buffer(buffer) if buffer.index.is_none() => {
            let slots = [buffer.resource, buffer.soffset];
            match buffer.offset_high {
                Some(high) => (handlers::<Buffer64>(kind), [buffer.offset, high], slots),
                None => (handlers::<Buffer>(kind), narrow(buffer.offset), slots),
            }
        }
        Address::Buffer(_) | Address::Gds(_) => return None,
    };
    // Without an address register, all lanes have one address.
    let handlers = handlers.into_iter().skip((low == RowId::ZERO).into());
    Some(handlers.flatten().map(move |handler| Op {
        rows: [low; 3],
        high_rows: [high; 3],
        slots: [first, second, 0],
        dst_slot: hint,
        constants: site.pack(),
        extra: fallback,
        ..Op::new(handler)
    }))
}

/// The region of an instruction whose active lanes agree in their high dwords.
#[inline(always)]
fn region<F: Form, S: Simd, const QUICK: bool>(
    simd: S,
    wave: &Wave,
    op: &Op,
    site: Site,
    lanes: u64,
    cx: &mut Context,
) -> Option<Region> {
    let first = lanes.trailing_zeros() as usize % LANES;
    let (values, highs) = (wave.row(op.rows[0]), wave.row(op.high_rows[0]));
    if lanes == 0 || F::WIDE && !is_uniform(simd, highs, lanes) {
        return None;
    }
    F::region::<QUICK>(values[first], highs[first], wave, op, site, cx)
}

/// Tries one run of all 64 lanes, and if that fits skips [`Guess`] and [`Locate`].
struct Stream<F, const DWORD_LOAD: bool>(PhantomData<F>);

impl<F: Form, const DWORD_LOAD: bool> Routine for Stream<F, DWORD_LOAD> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let (values, highs, mut site) = (
            wave.row(op.rows[0]),
            wave.row(op.high_rows[0]),
            Site::of(&op),
        );
        if DWORD_LOAD {
            (site.element, site.purpose) = (4, Use::Load);
        }
        let element = usize::from(site.element);
        let length = (LANES - 1) * element;
        if lanes == u64::MAX
            && values[LANES - 1].wrapping_sub(values[0]) as usize == length
            && is_stream(simd, values, F::WIDE.then_some(highs), site)
            && let Some(Region::Linear(window)) =
                F::region::<true>(values[0], highs[0], wave, &op, site, cx)
            && window.shared
            && length < window.count as usize
        {
            // A shared window that is quick starts at the first lane, and only atomics need aligning there.
            let hosts = each_quarter(|quarter| window.host.wrapping_add(16 * quarter * element));
            // Waves are too short for the host to see a stream in time. This is for the next but one.
            simd.prefetch(window.host.wrapping_add(2 * LANES * element), element);
            // SAFETY: `operations` puts those two next, and they are never the last.
            let mut last = unsafe { op.ahead(2) };
            if DWORD_LOAD {
                // SAFETY: `emit` puts the load next, and the window has its bytes.
                last = unsafe { load_dwords(simd, wave, last, false, (Pattern::Runs, hosts)) };
            } else {
                (cx.located.pattern, cx.located.hosts) = (Pattern::Runs, hosts);
                cx.located.shared = true;
            }
            return last.next(wave, u64::MAX, cx);
        }
        op.next(wave, lanes, cx)
    }
}

/// Tries the commonest cases, in which all lanes are active, and if one fits skips [`Locate`].
/// Apart from the others they need few enough registers to be twice as quick. The commonest of all, a
/// load of dwords, is then done here too.
struct Guess<F, const DWORD_LOAD: bool>(PhantomData<F>);

impl<F: Form, const DWORD_LOAD: bool> Routine for Guess<F, DWORD_LOAD> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        const ALL: u64 = u64::MAX;
        let (values, mut site) = (wave.row(op.rows[0]), Site::of(&op));
        if DWORD_LOAD {
            (site.element, site.purpose) = (4, Use::Load);
        }
        let region = if lanes == ALL {
            region::<F, S, true>(simd, wave, &op, site, ALL, cx)
        } else {
            None
        };
        // SAFETY: `operations` puts a `Locate` next, and that is never the last.
        let locate = unsafe { op.ahead(1) };
        match region {
            Some(Region::Linear(window)) => match quarters(simd, values, window, site) {
                Some(found) if DWORD_LOAD => {
                    // SAFETY: `emit` puts the one or two loads next, and `quarters` has checked their bytes.
                    let last =
                        unsafe { load_dwords(simd, wave, locate, site.transfers == 2, found) };
                    return last.next(wave, ALL, cx);
                }
                Some(found) => {
                    (cx.located.pattern, cx.located.hosts) = found;
                    cx.located.shared = window.shared;
                }
                None => return op.next(wave, lanes, cx),
            },
            Some(Region::Private(base, offset))
                if private(
                    simd,
                    values,
                    offset,
                    ALL,
                    (wave.scratch.used(), base),
                    site,
                    &mut cx.located,
                ) => {}
            _ => return op.next(wave, lanes, cx),
        }
        locate.next(wave, ALL, cx)
    }
}

struct Locate<F>(PhantomData<F>);

impl<F: Form> Routine for Locate<F> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let (values, site) = (wave.row(op.rows[0]), Site::of(&op));
        let found = match region::<F, S, false>(simd, wave, &op, site, lanes, cx) {
            Some(Region::Linear(window)) => {
                cx.located.shared = window.shared;
                if F::STREAMS && window.shared && site.purpose == Use::Load {
                    prefetch_strided(simd, values, window);
                }
                one_run(simd, values, lanes, window, site, &mut cx.located)
                    || windows(simd, values, lanes, window, site, &mut cx.located)
                    || irregular(simd, values, lanes, window, site, &mut cx.located)
            }
            Some(Region::Private(base, offset)) => {
                let scratch = (wave.scratch.used(), base);
                private(simd, values, offset, lanes, scratch, site, &mut cx.located)
            }
            None => false,
        };
        if found {
            op.next(wave, lanes, cx)
        } else {
            fall_back(wave, op, lanes, cx)
        }
    }
}

/// Lanes with a short stride mostly read an array of structures, in which later waves will go on.
#[inline(always)]
fn prefetch_strided<S: Simd>(simd: S, values: &Lanes, window: Window) {
    const WAVES_AHEAD: usize = 4;
    const LONGEST_STRIDE: usize = 32;
    let bytes = values[LANES - 1].wrapping_sub(values[0]) as usize;
    if bytes < LONGEST_STRIDE * LANES {
        let start = values[0].wrapping_sub(window.low) as usize + WAVES_AHEAD * bytes;
        simd.prefetch(window.host.wrapping_add(start), bytes / 64 + 1);
    }
}

#[cold]
#[inline(never)]
fn fall_back(wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
    if lanes != 0
        && let Err(fault) = cx.call(op, wave, lanes)
    {
        return cx.fail(op, fault);
    }
    op.skip(Site::of(&op).transfers.into(), wave, lanes, cx)
}
