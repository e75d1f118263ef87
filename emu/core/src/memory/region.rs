//! For each way of forming an address: which values of the address register are safe, and where they lead.

use super::address::wrapped;
use super::locate::{Site, Use};
use super::pattern::Window;
use super::resource::Resource;
use super::{PRIVATE_APERTURE, SHARED_APERTURE, Span};
use crate::op::Op;
use crate::stepper::Context;
use crate::wave::Wave;

/// Where the address register of an instruction points.
pub(super) enum Region {
    Linear(Window),
    /// The wave's scratch from this address on; the register plus this is the private address.
    Private(u64, u32),
}

/// One way of forming an address, given the first active lane's registers.
pub(super) trait Form {
    /// Whether there is a high dword, which must then be the same in all lanes.
    const WIDE: bool = false;
    /// Whether it mostly means global memory. An instruction of such a form has one transfer.
    const STREAMS: bool = true;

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

pub(super) struct Pointer;
pub(super) struct Flat;
pub(super) struct Based;
pub(super) struct Private;
pub(super) struct Lds;
pub(super) struct Buffer;
pub(super) struct Buffer64;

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
    const STREAMS: bool = false;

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
    const STREAMS: bool = false;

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
