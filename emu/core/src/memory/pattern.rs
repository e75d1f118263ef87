//! Checks the addresses of all lanes at once, and names their pattern.
//!
//! Each function here returns whether it has filled in a [`Located`]. `lanes` is never empty.

use std::ptr;

use super::Span;
use super::locate::{Site, Use};
use crate::simd::{LANES, Lanes, Simd, each_lane, each_quarter, flag, groups, ungroup};
use crate::wave::Row;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pattern {
    /// Each quarter's elements are consecutive, from `hosts[quarter]`. Elements other than one
    /// dword have this pattern only when all lanes are active.
    Runs,
    /// Scratch at one offset: dword `n` of every lane is in the row at `hosts[0] + 256 n`. A
    /// narrower element starts at bit `shift` of it.
    Rows,
    /// All lanes of a quarter start at `hosts[quarter]`. Only for loads by all lanes.
    Splats,
    /// Each quarter starts within the 16 dwords at `hosts[quarter]`, at the byte that `offsets`
    /// picks, and all 16 may be read. Dwords start at one of them, and a narrower element also ends
    /// within them. Only for loads.
    Windows,
    /// A lane starts at `hosts[0] + offsets[lane]`, and its dwords are `step` bytes apart.
    Scattered,
}

pub(crate) struct Located {
    pub(super) offsets: Row,
    pub(super) hosts: [*mut u8; 4],
    pub(super) step: usize,
    pub(super) shift: u32,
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
            shift: 0,
            pattern: Pattern::Scattered,
            shared: true,
        }
    }
}

/// The values of an address register that are safe: `count` of them, from `low` on, wrapping.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub low: u32,
    /// At most 2³¹.
    pub count: u32,
    /// The host address for the value `low`.
    pub host: *mut u8,
    pub shared: bool,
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
    ungroup([
        [values[0]; 16],
        [values[1]; 16],
        [values[2]; 16],
        [values[3]; 16],
    ])
}

/// How far `offset` lies past `last`, or zero.
#[inline(always)]
fn excess(offset: u32, last: u32) -> u32 {
    offset.max(last) - last
}

impl Window {
    #[inline(always)]
    fn misalignment(self, offset: u32, site: Site) -> u32 {
        (self.host.addr() as u32).wrapping_add(offset) & u32::from(site.misalignment)
    }
}

#[inline(always)]
fn steps(site: Site) -> &'static Lanes {
    &STEPS[usize::from(site.element).min(16)].0
}

#[inline(always)]
fn may_run(site: Site, lanes: u64) -> bool {
    site.purpose != Use::Atomic && (site.element == 4 || lanes == u64::MAX)
}

/// One run of consecutive elements, which needs only its two ends checked.
#[inline(always)]
pub(super) fn one_run<S: Simd>(
    simd: S,
    values: &Lanes,
    lanes: u64,
    window: Window,
    site: Site,
    located: &mut Located,
) -> bool {
    let (first, last) = (
        lanes.trailing_zeros() as usize % LANES,
        (lanes | 1).ilog2() as usize,
    );
    let element = u32::from(site.element);
    let (start, length) = (
        values[first].wrapping_sub(window.low),
        (last - first) as u32 * element,
    );
    let (origin, steps) = (
        values[first].wrapping_sub(first as u32 * element),
        steps(site),
    );
    let found = values[last].wrapping_sub(values[first]) == length
        && may_run(site, lanes)
        && u64::from(start) + u64::from(length) < window.count.into()
        && window.misalignment(start, site) | element & u32::from(site.misalignment) == 0
        && !simd.any_active(
            &each_lane(|lane| values[lane].wrapping_sub(steps[lane]) ^ origin),
            lanes,
        );
    if found {
        let element = element as usize;
        let lane_zero = window
            .host
            .wrapping_add(start as usize)
            .wrapping_sub(first * element);
        located.hosts = each_quarter(|quarter| lane_zero.wrapping_add(16 * quarter * element));
        located.pattern = Pattern::Runs;
    }
    found
}

/// With all lanes active: whether their addresses, of which `highs` may be the high dwords, are consecutive.
#[inline(always)]
pub(super) fn is_stream<S: Simd>(
    simd: S,
    values: &Lanes,
    highs: Option<&Lanes>,
    site: Site,
) -> bool {
    let steps = steps(site);
    !simd.any(&each_lane(|lane| {
        values[lane].wrapping_sub(steps[lane]) ^ values[0]
            | highs.map_or(0, |highs| highs[lane] ^ highs[0])
    }))
}

/// False only if the first quarter's ends are further apart, as scattered lanes mostly are.
#[inline(always)]
fn first_quarter_spans(values: &Lanes, lanes: u64, bytes: u32) -> bool {
    lanes & 0x8001 != 0x8001 || values[15].abs_diff(values[0]) <= bytes
}

/// The first active lane of a quarter, or its first lane.
#[inline(always)]
fn leader(lanes: u64, quarter: usize) -> usize {
    16 * quarter + ((lanes >> (16 * quarter)) as u16).trailing_zeros() as usize % 16
}

#[inline(always)]
pub(super) fn windows<S: Simd>(
    simd: S,
    values: &Lanes,
    lanes: u64,
    window: Window,
    site: Site,
    located: &mut Located,
) -> bool {
    // The bytes that a lane takes from a window, and so the last place where it may start.
    let taken = u32::from(site.element).min(4);
    let last = 64 - taken;
    if site.purpose != Use::Load
        || window.count <= last
        || !first_quarter_spans(values, lanes, last)
    {
        return false;
    }
    let latest = (window.count - 1 - last) & !(taken - 1);
    let starts = each_quarter(|quarter| {
        let first = values[leader(lanes, quarter)];
        first.wrapping_sub(window.low).min(latest)
    });
    let origins = spread(each_quarter(|quarter| {
        starts[quarter].wrapping_add(window.low)
    }));
    let distances = each_lane(|lane| values[lane].wrapping_sub(origins[lane]));
    let [a, b, c, d] = each_quarter(|quarter| window.misalignment(starts[quarter], site));
    let misalignment = u32::from(site.misalignment) | if taken == 4 { 3 } else { 0 };
    let faults = each_lane(|lane| excess(distances[lane], last) | distances[lane] & misalignment);
    let found = a | b | c | d == 0 && !simd.any_active(&faults, lanes);
    if found {
        located.offsets.0 = distances;
        located.hosts = each_quarter(|quarter| window.host.wrapping_add(starts[quarter] as usize));
        located.pattern = Pattern::Windows;
    }
    found
}

/// With all lanes active: a run or one address for each quarter, as the rows of a tile also give.
#[inline(always)]
pub(super) fn quarters<S: Simd>(
    simd: S,
    values: &Lanes,
    window: Window,
    site: Site,
) -> Option<(Pattern, [*mut u8; 4])> {
    let (length, element) = (values[15].wrapping_sub(values[0]), u32::from(site.element));
    let (pattern, step) = match length {
        _ if length == 15 * element && may_run(site, u64::MAX) => (Pattern::Runs, element),
        0 if site.purpose == Use::Load => (Pattern::Splats, 0),
        _ => return None,
    };
    let firsts = each_quarter(|quarter| values[16 * quarter]);
    let starts = each_quarter(|quarter| firsts[quarter].wrapping_sub(window.low) as usize);
    let hosts = each_quarter(|quarter| window.host.wrapping_add(starts[quarter]));
    let ([a, b, c, d], steps) = (starts, groups(&STEPS[(step as usize).min(16)].0)[0]);
    let low_bits =
        hosts[0].addr() | hosts[1].addr() | hosts[2].addr() | hosts[3].addr() | step as usize;
    let (origins, steps) = (spread(firsts), ungroup([steps; 4]));
    let found = a.max(b).max(c.max(d)) as u64 + u64::from(length) < window.count.into()
        && low_bits & usize::from(site.misalignment) == 0
        && !simd.any(&each_lane(|lane| {
            values[lane].wrapping_sub(steps[lane]) ^ origins[lane]
        }));
    found.then_some((pattern, hosts))
}

#[inline(always)]
pub(super) fn irregular<S: Simd>(
    simd: S,
    values: &Lanes,
    lanes: u64,
    window: Window,
    site: Site,
    located: &mut Located,
) -> bool {
    let offsets = each_lane(|lane| values[lane].wrapping_sub(window.low));
    let last = window.count.wrapping_sub(1);
    let faults =
        each_lane(|lane| excess(offsets[lane], last) | window.misalignment(offsets[lane], site));
    if window.count == 0 || simd.any_active(&faults, lanes) {
        return false;
    }
    if may_run(site, lanes) && first_quarter_spans(values, lanes, 15 * u32::from(site.element)) {
        let (steps, element) = (steps(site), usize::from(site.element));
        let start = |quarter| values[leader(lanes, quarter)].wrapping_sub(window.low);
        let origins = spread(each_quarter(|quarter| {
            start(quarter).wrapping_sub(steps[leader(lanes, quarter)])
        }));
        if !simd.any_active(
            &each_lane(|lane| offsets[lane].wrapping_sub(steps[lane]) ^ origins[lane]),
            lanes,
        ) {
            located.hosts = each_quarter(|quarter| {
                let first = window.host.wrapping_add(start(quarter) as usize);
                first.wrapping_sub(leader(lanes, quarter) % 16 * element)
            });
            located.pattern = Pattern::Runs;
            return true;
        }
    }
    located.offsets.0 = offsets;
    (located.hosts[0], located.step) = (window.host, 4);
    located.pattern = Pattern::Scattered;
    true
}

#[inline(always)]
pub(super) fn is_uniform<S: Simd>(simd: S, values: &Lanes, lanes: u64) -> bool {
    let first = values[lanes.trailing_zeros() as usize % LANES];
    !simd.any_active(&each_lane(|lane| values[lane] ^ first), lanes)
}

#[inline(always)]
pub(super) fn private<S: Simd>(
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
    located.shared = false;
    if is_uniform(simd, values, lanes) {
        let at = first.wrapping_add(offset);
        located.hosts[0] = host.wrapping_add((at & !3) as usize * LANES);
        located.shift = at % 4 * 8;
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
    !simd.any_active(&bad, lanes)
}
