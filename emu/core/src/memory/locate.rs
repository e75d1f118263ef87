//! The first half of a fast memory instruction: find the host bytes behind its addresses.
//!
//! On success `Context::located` describes host bytes that every active lane may use for the site's
//! `extent`, and the transfers that follow rely on that. Otherwise the whole instruction is done
//! lane by lane and those transfers are skipped.

use std::marker::PhantomData;

use super::address::{Address, wrapped};
use super::pattern::{Window, irregular, is_uniform, one_run, private, quarters, windows};
use super::resource::Resource;
use super::transfer::load_dwords;
use super::{PRIVATE_APERTURE, SHARED_APERTURE, Span};
use crate::op::{Cursor, Exit, Handler, Op};
use crate::simd::{LANES, Level, Routine, Simd};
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

/// The two locating operations for an address, if it has a fast path. `fallback` is the block's call
/// that does the instruction lane by lane, and `hint` its entry in the cache of spans.
pub(super) fn operations(
    address: Address,
    site: Site,
    level: Level,
    fallback: u32,
    hint: u8,
) -> Option<[Op; 2]> {
    fn handlers<F: Form>(level: Level, site: Site) -> [Handler; 2] {
        let is_dword_load = site.element == 4 && site.purpose == Use::Load;
        let special = level
            .accelerated::<Guess<F, true>>()
            .filter(|_| is_dword_load);
        [
            special.unwrap_or(level.handler::<Guess<F, false>>()),
            level.handler::<Locate<F>>(),
        ]
    }
    let narrow = |row| [row, RowId::ZERO];
    let (handlers, [low, high], [first, second]) = match address {
        Address::Pointer { rows, flat: false } => (handlers::<Pointer>(level, site), rows, [0; 2]),
        Address::Pointer { rows, flat: true } => (handlers::<Flat>(level, site), rows, [0; 2]),
        Address::Based { base, row } => (handlers::<Based>(level, site), narrow(row), [base, 0]),
        Address::Private { base, row } => {
            (handlers::<Private>(level, site), narrow(row), [base, 0])
        }
        Address::Lds(row) => (handlers::<Lds>(level, site), narrow(row), [0; 2]),
        Address::Buffer(buffer) if buffer.index.is_none() => {
            let slots = [buffer.resource, buffer.soffset];
            match buffer.offset_high {
                Some(high) => (
                    handlers::<Buffer64>(level, site),
                    [buffer.offset, high],
                    slots,
                ),
                None => (
                    handlers::<Buffer>(level, site),
                    narrow(buffer.offset),
                    slots,
                ),
            }
        }
        Address::Buffer(_) | Address::Gds(_) => return None,
    };
    Some(handlers.map(|handler| Op {
        rows: [low; 3],
        high_rows: [high; 3],
        slots: [first, second, 0],
        dst_slot: hint,
        constants: site.pack(),
        extra: fallback,
        ..Op::new(handler)
    }))
}

/// Where the address register of an instruction points.
enum Region {
    Linear(Window),
    /// The wave's scratch from this address on; the register plus this is the private address.
    Private(u64, u32),
}

/// One way of forming an address, given the first active lane's registers.
trait Form {
    /// Whether there is a high dword, which must then be the same in all lanes.
    const WIDE: bool = false;

    fn region<const QUICK: bool>(
        low: u32,
        high: u32,
        wave: &Wave,
        op: &Op,
        site: Site,
        cx: &mut Context,
    ) -> Option<Region>;
}

/// Global memory at `origin` plus a register, which must stay below `limit`. A `QUICK` window starts
/// at the first lane, and is only found in the allocation that the instruction used last.
#[inline(always)]
fn global<const QUICK: bool>(
    origin: u64,
    first: u32,
    limit: u64,
    op: &Op,
    site: Site,
    cx: &mut Context,
) -> Option<Region> {
    if QUICK {
        let span = cx.hint(op.dst_slot, site.purpose != Use::Load);
        let address = origin.wrapping_add(first.into());
        let room = span
            .end()
            .wrapping_sub(address)
            .saturating_sub(u64::from(site.extent) - 1);
        return span.contains(address).then(|| {
            Region::Linear(Window {
                low: first,
                count: room.min(limit.saturating_sub(first.into())).min(1 << 31) as u32,
                host: span.unchecked_host(address),
                shared: true,
            })
        });
    }
    let span = cx.hinted_span(
        op.dst_slot,
        origin.wrapping_add(first.into()),
        site.purpose != Use::Load,
    );
    let distance = |address: u64| address.wrapping_sub(origin) as i64;
    let low = distance(span.base())
        .max(i64::from(first) - (1 << 30))
        .max(0);
    let end = distance(span.end())
        .saturating_sub(i64::from(site.extent) - 1)
        .min(limit as i64);
    (low < end).then(|| {
        Region::Linear(Window {
            low: low as u32,
            count: (end - low).min(1 << 31) as u32,
            host: span.unchecked_host(origin.wrapping_add(low as u64)),
            shared: true,
        })
    })
}

#[inline(always)]
fn lds(span: Span, limit: u32, site: Site) -> Option<Region> {
    Some(Region::Linear(Window {
        low: site.offset.wrapping_neg() as u32,
        count: (limit.min(span.end() as u32) + 1).saturating_sub(site.extent),
        host: span.unchecked_host(0),
        shared: false,
    }))
}

struct Pointer;
struct Flat;
struct Based;
struct Private;
struct Lds;
struct Buffer;
struct Buffer64;

impl Form for Pointer {
    const WIDE: bool = true;

    #[inline(always)]
    fn region<const QUICK: bool>(
        low: u32,
        high: u32,
        _: &Wave,
        op: &Op,
        site: Site,
        cx: &mut Context,
    ) -> Option<Region> {
        global::<QUICK>(
            (u64::from(high) << 32).wrapping_add_signed(site.offset.into()),
            low,
            1 << 32,
            op,
            site,
            cx,
        )
    }
}

impl Form for Flat {
    const WIDE: bool = true;

    #[inline(always)]
    fn region<const QUICK: bool>(
        low: u32,
        high: u32,
        wave: &Wave,
        op: &Op,
        site: Site,
        cx: &mut Context,
    ) -> Option<Region> {
        match u64::from(high) << 32 {
            SHARED_APERTURE => lds(cx.lds(), u32::MAX, site),
            PRIVATE_APERTURE => Some(Region::Private(
                cx.surroundings.flat_scratch(wave),
                site.offset as u32,
            )),
            _ => Pointer::region::<QUICK>(low, high, wave, op, site, cx),
        }
    }
}

impl Form for Based {
    #[inline(always)]
    fn region<const QUICK: bool>(
        low: u32,
        _: u32,
        wave: &Wave,
        op: &Op,
        site: Site,
        cx: &mut Context,
    ) -> Option<Region> {
        global::<QUICK>(
            wave.pair(op.slots[0])
                .wrapping_add_signed(site.offset.into()),
            low,
            1 << 32,
            op,
            site,
            cx,
        )
    }
}

impl Form for Private {
    #[inline(always)]
    fn region<const QUICK: bool>(
        _: u32,
        _: u32,
        wave: &Wave,
        op: &Op,
        site: Site,
        cx: &mut Context,
    ) -> Option<Region> {
        let offset = wave.scalar(op.slots[0]).wrapping_add_signed(site.offset);
        Some(Region::Private(cx.surroundings.flat_scratch(wave), offset))
    }
}

impl Form for Lds {
    #[inline(always)]
    fn region<const QUICK: bool>(
        _: u32,
        _: u32,
        wave: &Wave,
        _: &Op,
        site: Site,
        cx: &mut Context,
    ) -> Option<Region> {
        lds(cx.lds(), cx.surroundings.ds_limit(wave), site)
    }
}

impl Form for Buffer {
    #[inline(always)]
    fn region<const QUICK: bool>(
        low: u32,
        _: u32,
        wave: &Wave,
        op: &Op,
        site: Site,
        cx: &mut Context,
    ) -> Option<Region> {
        let resource = Resource::read(wave, op.slots[0], cx.surroundings.generation);
        let soffset = u64::from(wave.scalar(op.slots[1]));
        if resource.is_private() {
            Some(Region::Private(
                resource.base() + soffset,
                site.offset as u32,
            ))
        } else if resource.is_raw() {
            let skipped = soffset + site.offset as u64;
            let limit = (u64::from(resource.records()) + 1)
                .saturating_sub(skipped + u64::from(site.extent));
            global::<QUICK>(resource.base() + skipped, low, limit, op, site, cx)
        } else {
            None
        }
    }
}

impl Form for Buffer64 {
    const WIDE: bool = true;

    #[inline(always)]
    fn region<const QUICK: bool>(
        low: u32,
        high: u32,
        wave: &Wave,
        op: &Op,
        site: Site,
        cx: &mut Context,
    ) -> Option<Region> {
        let resource = Resource::read(wave, op.slots[0], cx.surroundings.generation);
        let base = resource.base() + u64::from(wave.scalar(op.slots[1])) + site.offset as u64;
        global::<QUICK>(
            wrapped(base.wrapping_add(u64::from(high) << 32)),
            low,
            1 << 32,
            op,
            site,
            cx,
        )
        .filter(|_| resource.is_bound())
    }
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
                    // Waves that stream through memory are too short for the host to see it in time.
                    let [first, .., last] = found.1;
                    if window.shared && last == first.wrapping_add(3 * 64) {
                        simd.prefetch_row(first.wrapping_add(2 * 256));
                    }
                    // SAFETY: `emit` puts the one or two loads next, and `quarters` has checked their bytes.
                    let last =
                        unsafe { load_dwords(simd, wave, locate, site.transfers == 2, found) };
                    return last.next(wave, ALL, cx);
                }
                Some(found) => (cx.located.pattern, cx.located.hosts) = found,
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
