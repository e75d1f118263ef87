//! Describes the bytes that a memory instruction is about to move.

use std::ops::Range;

use super::{Observation, Watched};
use crate::memory::access::{Access, Movement, Purpose};
use crate::memory::address::{Address, BufferAddress, Place, wrapped};
use crate::memory::resource::Resource;
use crate::memory::transfer::Part;
use crate::memory::{PRIVATE_APERTURE, SCRATCH_BASE, SHARED_APERTURE};
use crate::simd::{LANES, Lanes, lanes_of, widely};
use crate::stepper::Context;
use crate::wave::{RowId, Wave};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Lds,
    /// Each lane has its own.
    Scratch,
}

/// Neighbouring lanes whose bytes are the same, or follow on from each other.
#[derive(Clone, Copy, Default)]
pub struct Run {
    pub offset: u32,
    pub bytes: u32,
    pub lanes: u64,
}

/// Some lanes of one instruction, all in one space and one allocation.
pub struct Touch {
    pub space: Space,
    pub purpose: Purpose,
    /// 1 for the second of a DS instruction's two addresses.
    pub part: u8,
    /// For each lane.
    pub bytes: u32,
    /// A scalar instruction has just lane 0.
    pub lanes: u64,
    /// The lanes that LDS's range check turns away. They are not among `lanes`.
    pub outside: u64,
    pub offsets: Lanes,
    /// The offset past the highest byte, except in scratch.
    pub end: u64,
    /// The address that offsets count from, as the kernel has it and in the host. Two allocations
    /// may share the host's bytes. Both are 0 outside global memory.
    pub origin: u64,
    pub host_origin: u64,
    pub allocation: Range<u64>,
    /// Whether a kernel could write these bytes.
    pub is_writable: bool,
    runs: [Run; LANES],
    run_count: usize,
    /// What the offsets have besides their register.
    added: u32,
    movement: Option<Movement>,
}

impl Default for Touch {
    fn default() -> Touch {
        Touch {
            space: Space::Global,
            purpose: Purpose::Load,
            part: 0,
            bytes: 0,
            lanes: 0,
            outside: 0,
            offsets: [0; LANES],
            end: 0,
            origin: 0,
            host_origin: 0,
            allocation: 0..0,
            is_writable: true,
            runs: [Run::default(); LANES],
            run_count: 0,
            added: 0,
            movement: None,
        }
    }
}

/// A bit for each lane.
#[inline(always)]
pub fn mask_of(holds: impl Fn(usize) -> bool) -> u64 {
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let flags: [u8; LANES] = std::array::from_fn(|lane| holds(lane).into());
    let eights = flags.as_chunks().0.iter().rev();
    eights.fold(0, |mask, &eight| {
        mask << 8 | u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56
    })
}

impl Touch {
    /// Empty for scratch.
    #[inline]
    pub fn runs(&self) -> &[Run] {
        &self.runs[..self.run_count]
    }

    #[inline]
    pub fn address(&self, lane: usize) -> u64 {
        self.origin.wrapping_add(self.offsets[lane].into())
    }

    /// What a lane leaves in memory that holds `old`.
    pub(super) fn result(&self, wave: &Wave, lane: usize, old: [u8; 16]) -> Option<[u8; 16]> {
        let old = u128::from_le_bytes(old);
        let new = match self.movement? {
            Movement::Load(..) => old,
            Movement::Store(_, rows) => {
                let dword = |index| u128::from(wave.row(rows.at(index))[lane]) << (32 * index);
                (0..rows.len()).map(dword).sum()
            }
            Movement::Atomic { update, data, .. } => update
                .apply(old as u64, data.map(|rows| wave.lane(rows, lane)))
                .into(),
        };
        Some(new.to_le_bytes())
    }

    /// Takes those of `lanes` whose bytes all have offsets in `window`.
    fn select(&mut self, lanes: u64, window: Range<i128>) {
        widely(
            #[inline(always)]
            || self.select_here(lanes, window),
        );
    }

    #[inline(always)]
    fn select_here(&mut self, lanes: u64, window: Range<i128>) {
        let clamp = |bound: i128| bound.clamp(0, 1 << 32) as u64;
        let (low, end) = (
            clamp(window.start),
            clamp(window.end - i128::from(self.bytes) + 1),
        );
        let (offsets, bytes) = (&self.offsets, self.bytes);
        let follows = match lanes.is_power_of_two() {
            true => 0,
            false => pairs_where(offsets, |a, b| (a == b) | (a.wrapping_add(bytes) == b)),
        };
        self.lanes = lanes;
        if !self.find_runs(follows, low..end) {
            let offsets = &self.offsets;
            self.lanes &= mask_of(|lane| (low..end).contains(&offsets[lane].into()));
            self.find_runs(follows & pairs_where(offsets, |a, b| a <= b), low..end);
        }
    }

    /// Gives whether every lane starts within `starts`.
    #[inline(always)]
    fn find_runs(&mut self, follows: u64, starts: Range<u64>) -> bool {
        let continues = follows & self.lanes & self.lanes << 1;
        let (firsts, lasts) = (self.lanes & !continues, self.lanes & !(continues >> 1));
        let (mut lowest, mut highest, mut wraps, mut count) = (u32::MAX, 0, false, 0);
        for (first, last) in lanes_of(firsts).zip(lanes_of(lasts)) {
            let (offset, last_offset) = (self.offsets[first % LANES], self.offsets[last % LANES]);
            (lowest, highest) = (lowest.min(offset), highest.max(last_offset));
            wraps |= last_offset < offset;
            self.runs[count % LANES] = Run {
                offset,
                bytes: last_offset.wrapping_sub(offset).wrapping_add(self.bytes),
                lanes: u64::MAX << first & u64::MAX >> (63 - last),
            };
            count += 1;
        }
        self.run_count = count;
        self.end = if count == 0 {
            0
        } else {
            u64::from(highest) + u64::from(self.bytes)
        };
        count == 0 || !wraps && u64::from(lowest) >= starts.start && u64::from(highest) < starts.end
    }
}

/// The lanes for which `holds` is true of the lane before and themselves. Lane 0's bit means nothing.
#[inline(always)]
fn pairs_where(offsets: &Lanes, holds: impl Fn(u32, u32) -> bool) -> u64 {
    let mut next = [0; LANES];
    next[..LANES - 1].copy_from_slice(&offsets[1..]);
    mask_of(|lane| holds(offsets[lane], next[lane])) << 1
}

struct Teller<'t, 'a> {
    observation: &'t mut Observation<'a>,
    wave: &'t Wave,
    cx: &'t mut Context<'a>,
}

fn telling(wave: &Wave, cx: &mut Context, tell: impl FnOnce(&mut Teller)) {
    if let Some(mut observation) = cx.observation.take() {
        tell(&mut Teller {
            observation: &mut observation,
            wave,
            cx,
        });
        cx.observation = Some(observation);
    }
}

pub(crate) fn observe_vector(
    address: Address,
    index: u8,
    part: Part,
    wave: &Wave,
    lanes: u64,
    cx: &mut Context,
) {
    telling(wave, cx, |teller| {
        let touch = &mut teller.observation.touch;
        (touch.part, touch.bytes, touch.movement) =
            (index, part.movement.bytes(), Some(part.movement));
        touch.purpose = match part.movement {
            Movement::Load(..) => Purpose::Load,
            Movement::Store(..) => Purpose::Store,
            Movement::Atomic { .. } => Purpose::Atomic,
        };
        teller.vector(address, part.offset, lanes);
    });
}

pub(crate) fn observe_scalar(
    purpose: Purpose,
    address: u64,
    dwords: usize,
    wave: &Wave,
    cx: &mut Context,
) {
    // A load that the compiler widened may overhang its buffer.
    let present = cx.memory.span(address, false).end().saturating_sub(address);
    let bytes = present.min(4 * dwords as u64) as u32;
    telling(wave, cx, |teller| {
        let touch = &mut teller.observation.touch;
        (touch.part, touch.bytes, touch.movement, touch.purpose) = (0, bytes, None, purpose);
        touch.offsets[0] = 0;
        teller.global(address, (bytes != 0).into(), u64::MAX);
    });
}

impl Teller<'_, '_> {
    fn tell(&mut self, space: Space) {
        let Observation {
            observer,
            contact,
            touch,
        } = self.observation;
        touch.space = space;
        let watched = Watched {
            wave: self.wave,
            cx: self.cx,
        };
        if space == Space::Global {
            contact.has_read |= touch.purpose != Purpose::Store && touch.is_writable;
            contact.has_read_host |=
                touch.purpose != Purpose::Store && touch.origin == touch.host_origin;
            if touch.purpose != Purpose::Load && !contact.has_changed {
                contact.has_changed =
                    lanes_of(touch.lanes).any(|lane| watched.would_change(touch, lane, u16::MAX));
            }
        } else {
            (touch.origin, touch.host_origin, touch.is_writable) = (0, 0, true);
        }
        if touch.lanes | touch.outside != 0 {
            observer.touch(touch, &watched);
        }
    }

    #[inline]
    fn set_offsets(&mut self, row: RowId, added: u32, ignored: u32) {
        let (values, touch) = (self.wave.row(row), &mut self.observation.touch);
        touch.added = added;
        widely(
            #[inline(always)]
            || {
                for (offset, value) in touch.offsets.iter_mut().zip(values) {
                    *offset = value.wrapping_add(added) & !ignored;
                }
            },
        );
    }

    fn lds(&mut self, lanes: u64, limit: u32) {
        let touch = &mut self.observation.touch;
        touch.select(lanes, 0..limit.into());
        touch.outside = lanes & !touch.lanes;
        self.tell(Space::Lds);
    }

    /// `base` is where the lanes' private memory starts, as the instruction has it.
    fn scratch(&mut self, row: RowId, base: u64, offset: u32, lanes: u64) {
        let skipped = base.wrapping_sub(self.wave.scratch.base()) / LANES as u64;
        self.set_offsets(row, offset.wrapping_add(skipped as u32), 0);
        let touch = &mut self.observation.touch;
        (touch.lanes, touch.outside, touch.run_count) = (lanes, 0, 0);
        self.tell(Space::Scratch);
    }

    /// Leaves out the lanes that will fault, and gives those whose bytes end past `limit`.
    fn global(&mut self, origin: u64, mut lanes: u64, limit: u64) -> u64 {
        let mut beyond = 0;
        while lanes != 0 {
            let (touch, first) = (&mut self.observation.touch, lanes.trailing_zeros() as usize);
            let (offset, bit) = (u64::from(touch.offsets[first]), 1 << first);
            if offset + u64::from(touch.bytes) > limit {
                (beyond, lanes) = (beyond | bit, lanes & !bit);
                continue;
            }
            let address = origin.wrapping_add(offset);
            let (span, is_writable) = self.cx.memory.span_and_writability(address);
            let distance = |to: u64| i128::from(to.wrapping_sub(origin) as i64);
            touch.select(
                lanes,
                distance(span.base())..distance(span.end()).min(limit.into()),
            );
            (touch.origin, touch.host_origin) = (origin, span.unchecked_host(origin).addr() as u64);
            (touch.allocation, touch.is_writable, touch.outside) =
                (span.base()..span.end(), is_writable, 0);
            lanes &= !(touch.lanes | bit);
            self.tell(Space::Global);
        }
        beyond
    }

    /// Calls `each` with every value of a row, and the lanes that have it.
    fn by_value(&mut self, row: RowId, mut lanes: u64, mut each: impl FnMut(&mut Self, u64, u64)) {
        let values = self.wave.row(row);
        while lanes != 0 {
            let value = values[lanes.trailing_zeros() as usize];
            let same = lanes & mask_of(|lane| values[lane] == value);
            each(self, u64::from(value) << 32, same);
            lanes &= !same;
        }
    }

    fn vector(&mut self, address: Address, offset: i32, lanes: u64) {
        let (wave, around) = (self.wave, self.cx.surroundings);
        match address {
            Address::Pointer {
                rows: [low, high],
                flat,
            } => self.by_value(high, lanes, |this, page, lanes| match page {
                SHARED_APERTURE if flat => {
                    this.set_offsets(low, offset as u32, 0);
                    this.lds(lanes, around.lds_bytes);
                }
                PRIVATE_APERTURE if flat => {
                    this.scratch(low, around.flat_scratch(wave), offset as u32, lanes)
                }
                _ => {
                    this.set_offsets(low, 0, 0);
                    this.global(page.wrapping_add_signed(offset.into()), lanes, u64::MAX);
                }
            }),
            Address::Based { base, row } => {
                self.set_offsets(row, 0, 0);
                self.global(
                    wave.pair(base).wrapping_add_signed(offset.into()),
                    lanes,
                    u64::MAX,
                );
            }
            Address::Private { base, row } => {
                let offset = wave.scalar(base).wrapping_add_signed(offset);
                self.scratch(row, around.flat_scratch(wave), offset, lanes);
            }
            Address::Lds(row) => {
                let (touch, limit) = (&mut self.observation.touch, around.ds_limit(wave));
                let ignored = around.ds_ignored_bits(touch.bytes);
                let shift = (offset as u32).wrapping_sub(touch.added);
                let end = touch.end + u64::from(shift);
                // The second address of a pair has the first one's pattern.
                let is_alike = touch.part == 1
                    && touch.outside == 0
                    && shift & ignored == 0
                    && end <= limit.into();
                if is_alike {
                    touch.end = end;
                    touch.runs[..touch.run_count]
                        .iter_mut()
                        .for_each(|run| run.offset += shift);
                }
                self.set_offsets(row, offset as u32, ignored);
                match is_alike {
                    true => self.tell(Space::Lds),
                    false => self.lds(lanes, limit),
                }
            }
            Address::Buffer(buffer) => self.buffer(buffer, offset, lanes),
            Address::Gds(_) => {}
        }
    }

    fn buffer(&mut self, buffer: BufferAddress, offset: i32, mut lanes: u64) {
        let resource = Resource::read(self.wave, buffer.resource, self.cx.surroundings.generation);
        let soffset = u64::from(self.wave.scalar(buffer.soffset));
        let base = resource.base() + soffset;
        if let Some(high) = buffer.offset_high.filter(|_| resource.is_bound()) {
            self.set_offsets(buffer.offset, 0, 0);
            return self.by_value(high, lanes, |this, page, lanes| {
                this.global(
                    wrapped(page.wrapping_add(base + offset as u64)),
                    lanes,
                    u64::MAX,
                );
            });
        }
        if buffer.index.is_none() && resource.is_private() && base >= SCRATCH_BASE {
            return self.scratch(buffer.offset, base, offset as u32, lanes);
        }
        if buffer.index.is_none() && resource.is_raw() && soffset <= resource.records().into() {
            let limit = u64::from(resource.records()) - soffset;
            self.set_offsets(buffer.offset, offset as u32, 0);
            lanes = self.global(base, lanes, limit);
            // Some of a lane's dwords may still be in range.
            lanes &= mask_of(|lane| u64::from(self.observation.touch.offsets[lane]) < limit);
        }
        if lanes != 0 {
            self.lane_by_lane(Address::Buffer(buffer), offset, lanes);
        }
    }

    fn lane_by_lane(&mut self, address: Address, offset: i32, lanes: u64) {
        let access = Access::new(
            address,
            offset,
            self.observation.touch.bytes,
            self.wave,
            lanes,
            self.cx,
        );
        for lane in lanes_of(lanes) {
            let (place, bytes) = (access.reaches[lane].place, access.checked_bytes(lane));
            let address = match place {
                Place::Global(address) => address,
                Place::Interleaved(interleaved) if interleaved.piece(0).1 >= bytes => {
                    interleaved.piece(0).0
                }
                _ => continue,
            };
            let touch = &mut self.observation.touch;
            (touch.offsets[lane], touch.bytes) = (0, bytes as u32);
            self.global(address, u64::from(bytes != 0) << lane, u64::MAX);
        }
    }
}
