//! How each kind of vector memory instruction finds one lane's place in memory.

use gcnemu_isa_decode::{Generation, sgpr};

use super::resource::Resource;
use super::{PRIVATE_APERTURE, SCRATCH_BASE, SHARED_APERTURE};
use crate::wave::{RowId, Slot, Wave};

/// The operands of an address. One that the instruction lacks is the zero row or the zero slot.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Address {
    /// 64 bits in VGPRs. A flat one may also point into LDS or scratch.
    Pointer {
        rows: [RowId; 2],
        flat: bool,
    },
    /// 64 bits in SGPRs, and an unsigned offset in a VGPR.
    Based {
        base: Slot,
        row: RowId,
    },
    /// An offset into the lane's scratch.
    Private {
        base: Slot,
        row: RowId,
    },
    Lds(RowId),
    Gds(RowId),
    Buffer(BufferAddress),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BufferAddress {
    pub resource: Slot,
    pub soffset: Slot,
    pub index: Option<RowId>,
    pub offset: RowId,
    /// With ADDR64, the high half of the offset.
    pub offset_high: Option<RowId>,
    /// Whether the instruction converts a format.
    pub typed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Global(u64),
    Interleaved(Interleaved),
    Lds(u32),
    Gds(u32),
}

/// An offset into a record whose elements lie `step` bytes apart, among those of other lanes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interleaved {
    record: u64,
    offset: u32,
    element: u16,
    step: u16,
}

impl Interleaved {
    fn private(wave_base: u64, lane: usize, offset: u32) -> Place {
        let record = wave_base.wrapping_add(4 * lane as u64);
        Place::Interleaved(Interleaved {
            record,
            offset,
            element: 4,
            step: 256,
        })
    }

    /// The address of the byte `skipped` further on, and how many bytes its element has left.
    pub fn piece(self, skipped: usize) -> (u64, usize) {
        let (offset, element) = (
            u64::from(self.offset.wrapping_add(skipped as u32)),
            u64::from(self.element),
        );
        let within = offset % element;
        let address = self
            .record
            .wrapping_add(offset / element * u64::from(self.step) + within);
        (address, (element - within) as usize)
    }
}

/// Where one lane's access starts, and how many of its bytes pass the hardware's range check.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    pub place: Place,
    pub in_range: u32,
}

/// What addresses depend on besides the wave.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings {
    pub generation: Generation,
    pub lds_bytes: u32,
}

impl Surroundings {
    /// The start of the wave's scratch, as the kernel's prologue has set FLAT_SCRATCH.
    #[inline(always)]
    pub fn flat_scratch(self, wave: &Wave) -> u64 {
        if self.generation >= Generation::Gfx9 {
            wave.pair(sgpr::FLAT_SCRATCH)
        } else {
            SCRATCH_BASE + (u64::from(wave.scalar(sgpr::FLAT_SCRATCH + 1)) << 8)
        }
    }

    /// The LDS that DS instructions reach: before gfx9, M0 limits it too.
    #[inline(always)]
    pub fn ds_limit(self, wave: &Wave) -> u32 {
        if self.generation >= Generation::Gfx9 {
            self.lds_bytes
        } else {
            self.lds_bytes.min(wave.m0())
        }
    }

    /// The bits of M0 that can hold an address in LDS.
    pub fn lds_address_bits(self) -> u32 {
        if self.generation >= Generation::Cdna4 {
            0x3_ffff
        } else {
            0xffff
        }
    }

    /// The low bits that DS instructions ignore in the address of `bytes` bytes.
    pub fn ds_ignored_bits(self, bytes: u32) -> u32 {
        if self.generation >= Generation::Gfx9 {
            0
        } else {
            bytes.next_power_of_two() - 1
        }
    }
}

impl Address {
    /// For an access of `bytes` bytes, with the instruction's own `offset`.
    pub fn reach(
        self,
        wave: &Wave,
        lane: usize,
        offset: i32,
        bytes: u32,
        around: Surroundings,
    ) -> Reach {
        let value = |row: RowId| wave.row(row)[lane];
        let unchecked = |place| Reach {
            place,
            in_range: bytes,
        };
        let limited = |place, at: u32, limit: u32| Reach {
            place,
            in_range: limit.saturating_sub(at).min(bytes),
        };
        let in_data_share =
            |row| value(row).wrapping_add_signed(offset) & !around.ds_ignored_bits(bytes);
        match self {
            Address::Pointer {
                rows: [low, high],
                flat,
            } => {
                let (page, at) = (
                    u64::from(value(high)) << 32,
                    value(low).wrapping_add_signed(offset),
                );
                match page {
                    SHARED_APERTURE if flat => limited(Place::Lds(at), at, around.lds_bytes),
                    PRIVATE_APERTURE if flat => {
                        unchecked(Interleaved::private(around.flat_scratch(wave), lane, at))
                    }
                    _ => unchecked(Place::Global(
                        (page | u64::from(value(low))).wrapping_add_signed(offset.into()),
                    )),
                }
            }
            Address::Based { base, row } => {
                let address = wave
                    .pair(base)
                    .wrapping_add_signed(i64::from(value(row)) + i64::from(offset));
                unchecked(Place::Global(address))
            }
            Address::Private { base, row } => {
                let at = wave
                    .scalar(base)
                    .wrapping_add(value(row))
                    .wrapping_add_signed(offset);
                unchecked(Interleaved::private(around.flat_scratch(wave), lane, at))
            }
            Address::Lds(row) => {
                let at = in_data_share(row);
                limited(Place::Lds(at), at, around.ds_limit(wave))
            }
            Address::Gds(row) => {
                let (at, base, size) = (in_data_share(row), wave.m0() >> 16, wave.m0() & 0xffff);
                limited(
                    Place::Gds(base.wrapping_add(at)),
                    at,
                    size.min(0x1_0000 - base),
                )
            }
            Address::Buffer(buffer) => {
                buffer.reach(wave, lane, offset as u32, bytes, around.generation)
            }
        }
    }
}

/// A resource's base has 48 bits, and compilers put a negative offset there for ADDR64 to wrap round.
#[inline(always)]
pub(crate) fn wrapped(address: u64) -> u64 {
    address & ((1 << 48) - 1)
}

impl BufferAddress {
    fn reach(
        self,
        wave: &Wave,
        lane: usize,
        offset: u32,
        bytes: u32,
        generation: Generation,
    ) -> Reach {
        let resource = Resource::read(wave, self.resource, generation);
        let value = |row: RowId| wave.row(row)[lane];
        let soffset = u64::from(wave.scalar(self.soffset));
        let base = resource.base() + soffset;
        let bound_bytes = if resource.is_bound() { bytes } else { 0 };
        if let Some(high) = self.offset_high {
            let pointer = u64::from(value(self.offset)) | u64::from(value(high)) << 32;
            let place = Place::Global(wrapped(pointer.wrapping_add(base + u64::from(offset))));
            return Reach {
                place,
                in_range: bound_bytes,
            };
        }

        let offset = value(self.offset).wrapping_add(offset);
        let added_lane = if resource.adds_lane() { lane as u32 } else { 0 };
        let index = self.index.map_or(0, value).wrapping_add(added_lane);
        let stride = if self.typed {
            resource.stride()
        } else {
            resource.untyped_stride()
        };
        let linear = u64::from(index.wrapping_mul(stride)) + u64::from(offset);
        let place = if resource.is_swizzled() {
            let (element, indices) = (resource.element_size(), resource.index_stride());
            let record = (index / indices).wrapping_mul(stride).wrapping_mul(indices);
            Place::Interleaved(Interleaved {
                record: base + u64::from(record) + u64::from(index % indices * element),
                offset,
                element: element as u16,
                step: (element * indices) as u16,
            })
        } else {
            Place::Global(base + linear)
        };

        let records = u64::from(resource.records());
        let whole_if = |inside: bool| if inside { u64::MAX } else { 0 };
        let room = if resource.adds_lane() && self.index.is_none() {
            u64::MAX
        } else if stride == 0 && generation < Generation::Gfx8 {
            // These chips take the scalar offset from the size, so one beyond it defeats the check.
            u64::from(records.wrapping_sub(soffset) as u32).saturating_sub(linear)
        } else if stride == 0 || generation == Generation::Gfx8 && !resource.is_swizzled() {
            records.saturating_sub(linear + soffset)
        } else if generation < Generation::Gfx9 {
            whole_if(u64::from(index) < records && (self.index.is_none() || offset < stride))
        } else if self.index.is_some() {
            whole_if(u64::from(index) < records)
        } else {
            records.saturating_sub(linear + soffset)
        };
        Reach {
            place,
            in_range: room.min(bound_bytes.into()) as u32,
        }
    }
}
