//! The first half of a fast memory instruction: check all lanes at once, and name their pattern.
//!
//! On success [`Located`] describes host bytes that every active lane may use for the site's
//! `extent`, and the transfers that follow rely on that. Otherwise the whole instruction is done
//! lane by lane and those transfers are skipped.

use std::marker::PhantomData;
use std::ptr;

use super::address::Address;
use super::resource::Resource;
use super::{PRIVATE_APERTURE, SHARED_APERTURE, Span};
use crate::op::{Cursor, Exit, Op};
use crate::simd::{LANES, Lanes, Level, Routine, Simd, each_lane, flag};
use crate::stepper::Context;
use crate::wave::{Row, Wave};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pattern {
    /// Each quarter's elements are consecutive, from `hosts[quarter]`. Elements other than one
    /// dword have this pattern only when all lanes are active.
    Runs,
    /// Scratch at one offset: dword `n` of every lane is in the row at `hosts[0] + 256 n`.
    Rows,
    /// Each quarter starts within the 16 dwords at `hosts[quarter]`, at the one that `offsets`
    /// picks. All 16 may be read. Only for loads of whole dwords.
    Windows,
    /// A lane starts at `hosts[0] + offsets[lane]`, and its dwords are `step` bytes apart.
    Scattered,
}

pub(crate) struct Located {
    pub(super) offsets: Row,
    pub(super) hosts: [*mut u8; 4],
    pub(super) step: usize,
    pub(super) pattern: Pattern,
    /// Whether other threads can reach these bytes.
    pub(super) shared: bool,
}

impl Default for Located {
    fn default() -> Located {
        Located {
            offsets: Row([0; LANES]),
            hosts: [ptr::null_mut(); 4],
            step: 0,
            pattern: Pattern::Scattered,
            shared: true,
        }
    }
}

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

/// The locating operation for an address, if it has a fast path. `fallback` is the block's call
/// that does the instruction lane by lane, and `hint` its entry in the cache of spans.
pub(super) fn operation(
    address: Address,
    site: Site,
    level: Level,
    fallback: u32,
    hint: u8,
) -> Option<Op> {
    let make = |handler, low, high, slots: [u8; 2]| Op {
        rows: [low; 3],
        high_rows: [high; 3],
        slots: [slots[0], slots[1], 0],
        dst_slot: hint,
        constants: site.pack(),
        extra: fallback,
        ..Op::new(handler)
    };
    Some(match address {
        Address::Pointer {
            rows: [low, high],
            flat: false,
        } => make(level.handler::<Locate<Pointer>>(), low, high, [0; 2]),
        Address::Pointer {
            rows: [low, high],
            flat: true,
        } => make(level.handler::<Locate<Flat>>(), low, high, [0; 2]),
        Address::Based { base, row } => make(level.handler::<Locate<Based>>(), row, row, [base, 0]),
        Address::Private { base, row } => {
            make(level.handler::<Locate<Private>>(), row, row, [base, 0])
        }
        Address::Lds(row) => make(level.handler::<Locate<Lds>>(), row, row, [0; 2]),
        Address::Buffer(buffer) if buffer.index.is_none() => {
            let slots = [buffer.resource, buffer.soffset];
            match buffer.offset_high {
                Some(high) => make(
                    level.handler::<Locate<Buffer64>>(),
                    buffer.offset,
                    high,
                    slots,
                ),
                None => make(
                    level.handler::<Locate<Buffer>>(),
                    buffer.offset,
                    buffer.offset,
                    slots,
                ),
            }
        }
        Address::Buffer(_) | Address::Gds(_) => return None,
    })
}

/// The values of an address register that are safe: `count` of them, from `low` on, wrapping.
#[derive(Clone, Copy)]
struct Window {
    low: u32,
    /// At most 2³¹.
    count: u32,
    /// The host address for the value `low`.
    host: *mut u8,
    shared: bool,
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

    fn region(
        low: u32,
        high: u32,
        wave: &Wave,
        op: &Op,
        site: Site,
        cx: &mut Context,
    ) -> Option<Region>;
}

/// Global memory at `origin` plus a register, which must stay below `limit`.
#[inline(always)]
fn global(
    origin: u64,
    first: u32,
    limit: u64,
    op: &Op,
    site: Site,
    cx: &mut Context,
) -> Option<Region> {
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
    fn region(
        low: u32,
        high: u32,
        _: &Wave,
        op: &Op,
        site: Site,
        cx: &mut Context,
    ) -> Option<Region> {
        global(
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
    fn region(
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
            _ => Pointer::region(low, high, wave, op, site, cx),
        }
    }
}

impl Form for Based {
    #[inline(always)]
    fn region(
        low: u32,
        _: u32,
        wave: &Wave,
        op: &Op,
        site: Site,
        cx: &mut Context,
    ) -> Option<Region> {
        global(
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
    fn region(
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
    fn region(_: u32, _: u32, wave: &Wave, _: &Op, site: Site, cx: &mut Context) -> Option<Region> {
        lds(cx.lds(), cx.surroundings.ds_limit(wave), site)
    }
}

impl Form for Buffer {
    #[inline(always)]
    fn region(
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
            global(resource.base() + skipped, low, limit, op, site, cx)
        } else {
            None
        }
    }
}

impl Form for Buffer64 {
    const WIDE: bool = true;

    #[inline(always)]
    fn region(
        low: u32,
        high: u32,
        wave: &Wave,
        op: &Op,
        site: Site,
        cx: &mut Context,
    ) -> Option<Region> {
        let resource = Resource::read(wave, op.slots[0], cx.surroundings.generation);
        let base = resource.base() + u64::from(wave.scalar(op.slots[1])) + site.offset as u64;
        global(
            base.wrapping_add(u64::from(high) << 32),
            low,
            1 << 32,
            op,
            site,
            cx,
        )
        .filter(|_| resource.is_bound())
    }
}

struct Locate<F>(PhantomData<F>);

impl<F: Form> Routine for Locate<F> {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let site = Site::of(&op);
        let first = lanes.trailing_zeros() as usize % LANES;
        let (values, highs) = (wave.row(op.rows[0]), wave.row(op.high_rows[0]));
        let high = highs[first];
        if lanes == 0
            || F::WIDE && simd.mask(&each_lane(|lane| flag(highs[lane] != high))) & lanes != 0
        {
            return fall_back(wave, op, lanes, cx);
        }
        let found = match F::region(values[first], high, wave, &op, site, cx) {
            Some(Region::Linear(window)) => {
                linear(simd, values, lanes, window, site, &mut cx.located)
            }
            Some(Region::Private(base, offset)) => private(
                simd,
                values,
                offset,
                lanes,
                (wave.scratch.used(), base),
                site,
                &mut cx.located,
            ),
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
        && let Err(fault) = cx.block().calls[op.extra as usize](wave, lanes, cx)
    {
        return cx.fail(op, fault);
    }
    op.skip(Site::of(&op).transfers.into(), wave, lanes, cx)
}

/// `lane × element`, for each size of element.
static STEPS: [Row; 17] = {
    let (mut steps, mut index) = ([Row([0; LANES]); 17], 0);
    while index < 17 * LANES {
        steps[index / LANES].0[index % LANES] = (index / LANES * (index % LANES)) as u32;
        index += 1;
    }
    steps
};

/// A value for each quarter, spread over its lanes.
#[inline(always)]
fn spread(values: [u32; 4]) -> Lanes {
    crate::simd::ungroup([
        [values[0]; 16],
        [values[1]; 16],
        [values[2]; 16],
        [values[3]; 16],
    ])
}

#[inline(always)]
fn linear<S: Simd>(
    simd: S,
    values: &Lanes,
    lanes: u64,
    window: Window,
    site: Site,
    located: &mut Located,
) -> bool {
    let Window {
        low,
        count,
        host,
        shared,
    } = window;
    let element = usize::from(site.element).min(16);
    let steps = &STEPS[element].0;
    let may_run = site.purpose != Use::Atomic && (element == 4 || lanes == u64::MAX);
    let misalignment = u32::from(site.misalignment);
    let is_misaligned = |offset: u32| (host.addr() as u32).wrapping_add(offset) & misalignment != 0;
    let none = |flags: Lanes| simd.mask(&flags) & lanes == 0;

    // The commonest case needs only its two ends checked.
    let (first, last) = (
        lanes.trailing_zeros() as usize % LANES,
        lanes.ilog2() as usize,
    );
    let origin = values[first].wrapping_sub(steps[first]);
    if may_run
        && none(each_lane(|lane| {
            flag(values[lane].wrapping_sub(steps[lane]) != origin)
        }))
    {
        let start = values[first].wrapping_sub(low);
        let lane_zero = host
            .wrapping_add(start as usize)
            .wrapping_sub(steps[first] as usize);
        located.hosts = [0, 16, 32, 48].map(|lane| lane_zero.wrapping_add(lane * element));
        located.pattern = Pattern::Runs;
        let end = u64::from(start) + u64::from(steps[last] - steps[first]);
        return end < count.into() && (misalignment == 0 || element != 12) && !is_misaligned(start);
    }

    let offsets = each_lane(|lane| values[lane].wrapping_sub(low));
    if !none(each_lane(|lane| {
        flag((offsets[lane] >= count) | is_misaligned(offsets[lane]))
    })) {
        return false;
    }
    let leaders = [0, 16, 32, 48].map(|lane| lane + (lanes >> lane).trailing_zeros() as usize % 16);
    let starts = leaders.map(|lane| values[lane].wrapping_sub(low));

    if site.purpose == Use::Load && element >= 4 && count > 60 {
        let starts = starts.map(|start| start.min((count - 61) & !3));
        let (bases, mut indices) = (spread(starts), [0; LANES]);
        let outside = each_lane(|lane| {
            let distance = offsets[lane].wrapping_sub(bases[lane]);
            indices[lane] = distance / 4;
            flag(distance & !60 != 0)
        });
        if none(outside) {
            located.offsets.0 = indices;
            located.hosts = starts.map(|start| host.wrapping_add(start as usize));
            located.pattern = Pattern::Windows;
            return true;
        }
    }

    if may_run {
        let origins = spread(
            [0, 1, 2, 3].map(|quarter| starts[quarter].wrapping_sub(steps[leaders[quarter]])),
        );
        if none(each_lane(|lane| {
            flag(offsets[lane].wrapping_sub(steps[lane]) != origins[lane])
        })) {
            located.hosts = [0, 1, 2, 3].map(|quarter| {
                host.wrapping_add(starts[quarter] as usize)
                    .wrapping_sub(leaders[quarter] % 16 * element)
            });
            located.pattern = Pattern::Runs;
            return true;
        }
    }

    located.offsets.0 = offsets;
    (located.hosts[0], located.step, located.shared) = (host, 4, shared);
    located.pattern = Pattern::Scattered;
    true
}

#[inline(always)]
fn private<S: Simd>(
    simd: S,
    values: &Lanes,
    offset: u32,
    lanes: u64,
    (scratch, base): (Span, u64),
    site: Site,
    located: &mut Located,
) -> bool {
    if !scratch.contains(base) || site.purpose == Use::Atomic {
        return false;
    }
    let bytes_per_lane = ((scratch.end() - base) / 256 * 4).min(1 << 25) as u32;
    let count = (bytes_per_lane + 1).saturating_sub(site.extent);
    let misalignment = u32::from(site.element).min(4) - 1;
    let is_bad = |at: u32| (at >= count) | (at & misalignment != 0);
    let host = scratch.unchecked_host(base);
    let first = values[lanes.trailing_zeros() as usize % LANES];
    if site.element >= 4 && simd.mask(&each_lane(|lane| flag(values[lane] != first))) & lanes == 0 {
        let at = first.wrapping_add(offset);
        located.hosts[0] = host.wrapping_add(at as usize * LANES);
        located.pattern = Pattern::Rows;
        return !is_bad(at);
    }
    let bad = each_lane(|lane| {
        let at = values[lane].wrapping_add(offset);
        located.offsets.0[lane] = (at & !3) << 6 | STEPS[4].0[lane] | at & 3;
        flag(is_bad(at))
    });
    (located.hosts[0], located.step) = (host, 256);
    located.pattern = Pattern::Scattered;
    simd.mask(&bad) & lanes == 0
}
