//! The buffer resource (V#): four SGPRs that describe a buffer.

use gcnemu_isa_decode::{BufferFormat, Generation};

use crate::fault::Faulting;
use crate::format::{Swizzle, TexelFormat};
use crate::wave::{Slot, Wave};

#[derive(Clone, Copy)]
pub(crate) struct Resource {
    words: [u32; 4],
    generation: Generation,
}

impl Resource {
    const SWIZZLE: u32 = 1 << 31;
    const ADD_LANE: u32 = 1 << 23;
    const INDEX_STRIDE_64: u32 = 3 << 21;
    const ELEMENT_SIZE_4: u32 = 1 << 19;

    #[inline(always)]
    pub fn read(wave: &Wave, first: Slot, generation: Generation) -> Resource {
        let words = std::array::from_fn(|index| wave.scalars[usize::from(first) + index]);
        Resource { words, generation }
    }

    /// The resource through which a kernel reaches its scratch: dwords interleaved by lane.
    pub fn scratch_words(base: u64, generation: Generation) -> [u32; 4] {
        let identity_selects = 0xfac;
        let uint = 4 << 12;
        // From gfx8 on, the data format of such a resource is the top of its stride.
        let dwords = if generation < Generation::Gfx8 {
            4 << 15
        } else {
            0
        };
        let element = if generation < Generation::Gfx9 {
            Resource::ELEMENT_SIZE_4
        } else {
            0
        };
        let layout = Resource::ADD_LANE | Resource::INDEX_STRIDE_64 | element;
        let high = (base >> 32) as u32 | Resource::SWIZZLE;
        [
            base as u32,
            high,
            u32::MAX,
            identity_selects | uint | dwords | layout,
        ]
    }

    /// The resource of `count` elements in a row, if buffers have this data and number format.
    pub fn formatted_words(
        base: u64,
        count: u32,
        [data, number]: [u32; 2],
        swizzle: Swizzle,
        generation: Generation,
    ) -> Option<[u32; 4]> {
        let stride = u32::from(TexelFormat::new(data, number, generation).ok()?.bytes);
        let unit = if generation == Generation::Gfx8 {
            stride
        } else {
            1
        };
        let high = (base >> 32) as u32 | stride << 16;
        let format = swizzle.bits() | number << 12 | data << 15;
        (data < 16 && number < 8).then_some([base as u32, high, count * unit, format])
    }

    pub fn swizzle(self) -> Faulting<Swizzle> {
        Swizzle::read(self.words[3])
    }

    #[inline(always)]
    pub fn base(self) -> u64 {
        u64::from(self.words[0]) | u64::from(self.words[1] & 0xffff) << 32
    }

    #[inline(always)]
    pub fn stride(self) -> u32 {
        self.words[1] >> 16 & 0x3fff
    }

    #[inline(always)]
    pub fn records(self) -> u32 {
        self.words[2]
    }

    #[inline(always)]
    pub fn format(self) -> BufferFormat {
        BufferFormat {
            data: (self.words[3] >> 15 & 15) as u8,
            number: (self.words[3] >> 12 & 7) as u8,
        }
    }

    #[inline(always)]
    pub fn is_swizzled(self) -> bool {
        self.words[1] & Resource::SWIZZLE != 0
    }

    #[inline(always)]
    pub fn adds_lane(self) -> bool {
        self.words[3] & Resource::ADD_LANE != 0
    }

    #[inline(always)]
    pub fn index_stride(self) -> u32 {
        8 << (self.words[3] >> 21 & 3)
    }

    #[inline(always)]
    pub fn element_size(self) -> u32 {
        if self.generation >= Generation::Gfx9 {
            4
        } else {
            2 << (self.words[3] >> 19 & 3)
        }
    }

    #[inline(always)]
    fn format_extends_stride(self) -> bool {
        self.adds_lane() && self.generation >= Generation::Gfx8
    }

    /// The stride for an instruction that converts no format.
    pub fn untyped_stride(self) -> u32 {
        let top = if self.format_extends_stride() {
            self.format().data.into()
        } else {
            0
        };
        self.stride() | top << 14
    }

    /// An unbound buffer reads as zeros and ignores writes.
    #[inline(always)]
    pub fn is_bound(self) -> bool {
        self.format().data != 0 || self.format_extends_stride()
    }

    /// Whether it is laid out like scratch, so that the stride plays no part without an index.
    #[inline(always)]
    pub fn is_private(self) -> bool {
        let interleaved = self.index_stride() == 64 && self.element_size() == 4;
        self.is_swizzled() && self.adds_lane() && interleaved && self.is_bound()
    }

    /// Whether it is just `records` bytes at `base`, to an instruction without an index.
    #[inline(always)]
    pub fn is_raw(self) -> bool {
        // Triton sets a stride only to swizzle the cache. From gfx8 on, `records` is still in bytes.
        let counts_bytes = self.stride() == 0 || self.generation >= Generation::Gfx8;
        !self.is_swizzled() && !self.adds_lane() && counts_bytes && self.is_bound()
    }
}
