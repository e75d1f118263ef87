//! Memory accesses lane by lane: the definition, which the fast paths must match.

use std::ops::Range;

use gcnemu_diagnostic::FindingKind;
use gcnemu_isa_decode::Data;

use super::address::{Address, Place, Reach};
use super::table::Neighbour;
use super::{SCRATCH_BASE, Span};
use crate::doubt::Doubt;
use crate::fault::{Fault, Faulting};
use crate::semantics::atomic::Update;
use crate::simd::{LANES, lanes_of};
use crate::stepper::Context;
use crate::wave::{Rows, Wave};

/// What one lane moves between its registers and memory.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Movement {
    Load(Element, Rows),
    Store(Element, Rows),
    Atomic {
        update: Update,
        data: [Rows; 2],
        old: Option<Rows>,
    },
}

/// Up to four dwords, or a narrower integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Element {
    pub bytes: u8,
    pub signed: bool,
}

impl Element {
    /// `None` for data that has a format.
    pub fn of(data: Data) -> Option<Element> {
        let bytes = match data {
            Data::U8 | Data::I8 => 1,
            Data::U16 | Data::I16 => 2,
            Data::Dwords(count) => 4 * count,
            Data::Format(_) => return None,
        };
        Some(Element {
            bytes,
            signed: matches!(data, Data::I8 | Data::I16),
        })
    }

    pub fn dwords(self) -> u8 {
        self.bytes.div_ceil(4)
    }

    /// Extends a narrow integer whose upper bits are zero.
    #[inline(always)]
    pub fn extend(self, value: u32) -> u32 {
        let spare = if self.signed {
            32 - 8 * u32::from(self.bytes)
        } else {
            0
        };
        ((value << spare) as i32 >> spare) as u32
    }
}

impl Movement {
    pub fn bytes(self) -> u32 {
        match self {
            Movement::Load(element, _) | Movement::Store(element, _) => element.bytes.into(),
            Movement::Atomic { update, .. } => 4 * u32::from(update.dwords()),
        }
    }
}

/// The places that one instruction touches, found before it changes any register.
pub(crate) struct Access {
    pub lanes: u64,
    pub bytes: usize,
    pub reaches: [Reach; LANES],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Load,
    Store,
    Atomic,
}

impl Access {
    pub fn new(
        address: Address,
        offset: i32,
        bytes: u32,
        wave: &Wave,
        lanes: u64,
        cx: &Context,
    ) -> Access {
        let mut reaches = [Reach {
            place: Place::Lds(0),
            in_range: 0,
        }; LANES];
        for lane in lanes_of(lanes) {
            reaches[lane] = address.reach(wave, lane, offset, bytes, cx.surroundings);
        }
        Access {
            lanes,
            bytes: bytes as usize,
            reaches,
        }
    }

    /// The lane's bytes that are in range, which is decided dword by dword.
    pub fn checked_bytes(&self, lane: usize) -> usize {
        let in_range = self.reaches[lane].in_range as usize;
        if in_range < self.bytes {
            in_range & !3
        } else {
            self.bytes
        }
    }

    pub fn perform(&self, movement: Movement, wave: &mut Wave, cx: &mut Context) -> Faulting {
        for lane in lanes_of(self.lanes) {
            self.perform_lane(movement, lane, wave, cx)
                .map_err(|fault| fault.in_lane(lane))?;
        }
        Ok(())
    }

    fn perform_lane(
        &self,
        movement: Movement,
        lane: usize,
        wave: &mut Wave,
        cx: &mut Context,
    ) -> Faulting {
        let (place, checked) = (self.reaches[lane].place, self.checked_bytes(lane));
        if checked < self.bytes && matches!(place, Place::Lds(_)) && cx.observation.is_none() {
            cx.dispatch.monitor.doubt(Doubt::LdsOutOfRange);
        }
        let mut dwords = [[0; 4]; 4];
        match movement {
            Movement::Load(element, rows) => {
                let bytes = &mut dwords.as_flattened_mut()[..checked];
                if cx
                    .directly(place, false, |span, at| span.read(at, bytes))
                    .is_none()
                {
                    cx.load_or_excuse(wave, place, Some(lane), bytes)?;
                }
                for (index, dword) in dwords[..rows.len()].iter().enumerate() {
                    wave.row_mut(rows.at(index))[lane] = element.extend(u32::from_le_bytes(*dword));
                }
            }
            Movement::Store(_, rows) => {
                for (index, dword) in dwords[..rows.len()].iter_mut().enumerate() {
                    *dword = wave.row(rows.at(index))[lane].to_le_bytes();
                }
                let bytes = &dwords.as_flattened()[..checked];
                if cx
                    .directly(place, true, |span, at| span.write(at, bytes))
                    .is_none()
                {
                    cx.store(wave, place, bytes)?;
                }
            }
            Movement::Atomic { update, data, old } => {
                let data = data.map(|rows| wave.lane(rows, lane));
                let value = if checked == self.bytes {
                    cx.update(wave, place, update, data)?
                } else {
                    0
                };
                if let Some(rows) = old {
                    wave.set_lane(rows, lane, value);
                }
            }
        }
        Ok(())
    }

    /// Tells the wave's spin detector what its first lane has just read.
    pub fn record_poll(&self, result: Rows, wave: &mut Wave, cx: &mut Context) {
        if let Some(lane) = lanes_of(self.lanes).next()
            && let Place::Global(address) = self.reaches[lane].place
        {
            let value = wave.lane(result.part(0, result.len().min(2)), lane);
            cx.polled(wave, address, value);
        }
    }
}

impl Context<'_> {
    /// Spares a lane the search for its allocation, which is most often that of the lane before.
    fn directly(
        &mut self,
        place: Place,
        writing: bool,
        access: impl FnOnce(Span, u64) -> Option<()>,
    ) -> Option<()> {
        match place {
            _ if writing && self.journal.is_some() => None,
            Place::Global(address) => access(self.hinted_span(0, address, writing), address),
            _ => None,
        }
    }

    pub fn load(&self, wave: &mut Wave, place: Place, into: &mut [u8]) -> Faulting {
        let len = into.len();
        self.in_pieces(wave, place, len, Purpose::Load, |span, at, part| {
            span.read(at, &mut into[part])
        })
    }

    pub fn store(&self, wave: &mut Wave, place: Place, bytes: &[u8]) -> Faulting {
        self.in_pieces(
            wave,
            place,
            bytes.len(),
            Purpose::Store,
            |span, at, part| span.write(at, &bytes[part]),
        )
    }

    /// Returns the old value.
    pub fn update(
        &self,
        wave: &mut Wave,
        place: Place,
        update: Update,
        data: [u64; 2],
    ) -> Faulting<u64> {
        let bytes = 4 * usize::from(update.dwords());
        let misaligned = |address: u64| {
            let message =
                format!("{bytes}-byte atomic at {address:#x}, which is not a multiple of {bytes}");
            Err(Fault::new(FindingKind::OutOfBounds, message))
        };
        let mut old = [0; 8];
        match place {
            Place::Global(address) if address % bytes as u64 != 0 => misaligned(address),
            Place::Lds(at) | Place::Gds(at) if !(at as usize).is_multiple_of(bytes) => {
                misaligned(at.into())
            }
            Place::Interleaved(interleaved) if interleaved.piece(0).0 < SCRATCH_BASE => {
                match interleaved.piece(0) {
                    (address, room) if room >= bytes => {
                        self.update(wave, Place::Global(address), update, data)
                    }
                    _ => Err(Fault::unsupported(
                        "an atomic across two elements of a swizzled buffer",
                    )),
                }
            }
            // No other wave can reach scratch, and it may be in two pieces.
            Place::Interleaved(_) => {
                self.load(wave, place, &mut old[..bytes])?;
                let new = update.apply(u64::from_le_bytes(old), data);
                self.store(wave, place, &new.to_le_bytes()[..bytes])?;
                Ok(u64::from_le_bytes(old))
            }
            _ => {
                let mut old = 0;
                self.in_pieces(wave, place, bytes, Purpose::Atomic, |span, at, _| {
                    old = span.update(at, update.dwords(), |old| update.apply(old, data))?;
                    Some(())
                })?;
                Ok(old)
            }
        }
    }

    /// Calls `each` with every contiguous piece of `len` bytes at `place`.
    fn in_pieces(
        &self,
        wave: &mut Wave,
        place: Place,
        len: usize,
        purpose: Purpose,
        mut each: impl FnMut(Span, u64, Range<usize>) -> Option<()>,
    ) -> Faulting {
        let mut done = 0;
        while done < len {
            let (address, room) = match place {
                Place::Global(address) => (address, len),
                Place::Interleaved(interleaved) => interleaved.piece(done),
                Place::Lds(at) | Place::Gds(at) => (at.into(), len),
            };
            let span = match place {
                Place::Lds(_) => self.lds(),
                Place::Gds(_) => self.memory.gds(),
                _ if address >= SCRATCH_BASE => wave.scratch.reach(address),
                _ if purpose == Purpose::Load => self.memory.span(address, false),
                _ => {
                    let span = self.memory.span(address, true);
                    if let Some(journal) = self.journal {
                        journal.borrow_mut().save(span, address, len as u64);
                    }
                    span
                }
            };
            let part = done..len.min(done + room);
            done = part.end;
            if each(span, address, part.clone()).is_none() {
                return Err(self.out_of_bounds(wave, address, part.len() as u64, purpose));
            }
        }
        Ok(())
    }

    #[cold]
    pub fn out_of_bounds(
        &self,
        wave: &Wave,
        address: u64,
        bytes: u64,
        purpose: Purpose,
    ) -> Box<Fault> {
        let count = |bytes: u64| format!("{bytes} byte{}", if bytes == 1 { "" } else { "s" });
        let scratch_offset = address.wrapping_sub(wave.scratch.base());
        let place = match self.memory.nearest(address) {
            _ if scratch_offset < 1 << 38 => format!(
                "is at offset {} of the work-item's private memory, which has {}: a wrong index, or a stack overflow",
                scratch_offset / 256 * 4,
                count(wave.scratch.size() as u64 / 64)
            ),
            _ if address >> 40 == SCRATCH_BASE >> 40 => {
                "is outside the wave's private memory".to_owned()
            }
            Some(Neighbour::Freed { range, name }) => format!(
                "is at offset {} of what was {name}, which had {} and has been freed",
                address - range.start,
                count(range.end - range.start)
            ),
            Some(Neighbour::Absent(feature)) => return Fault::unsupported(feature),
            Some(Neighbour::Allocation { range, name }) => {
                let name = (self.dispatch.name_of)(range.start).unwrap_or_else(|| name.to_owned());
                let (end, size) = (
                    address.saturating_add(bytes),
                    count(range.end - range.start),
                );
                if address < range.start {
                    format!(
                        "starts {} before {name}, which has {size}",
                        count(range.start - address)
                    )
                } else if end > range.end {
                    let is_last_dword =
                        bytes == 4 && address.is_multiple_of(4) && address < range.end;
                    let advice = match is_last_dword && purpose != Purpose::Store {
                        true => "; for 8-bit or 16-bit atomics, pad it to a multiple of 4",
                        false => "",
                    };
                    format!(
                        "ends {} past the end of {name}, which has {size}{advice}",
                        count(end - range.end)
                    )
                } else {
                    format!("is in a read-only part of {name}")
                }
            }
            None if address < 1 << 32 => {
                "is through a null pointer, or one cut to 32 bits".to_owned()
            }
            None => "is near no buffer".to_owned(),
        };
        let action = match purpose {
            Purpose::Load => "load",
            Purpose::Store => "store",
            Purpose::Atomic => "atomic",
        };
        Fault::new(
            FindingKind::OutOfBounds,
            format!("{bytes}-byte {action} at {address:#x} {place}"),
        )
    }
}
