//! The image resource (T#): eight SGPRs that describe an image.

use gcnemu_isa_decode::Generation;

use super::Field;
use crate::fault::{Fault, Faulting};
use crate::format::{self, NumberFormat, Source, Swizzle, Texel, TexelFormat};
use crate::memory::resource::Resource;

const BASE_LOW: Field = Field(0, 32);
const BASE_HIGH: Field = Field(32, 8);
const MIN_LOD: Field = Field(40, 12);
const DATA_FORMAT: Field = Field(52, 6);
const NUMBER_FORMAT: Field = Field(58, 4);
const WIDTH: Field = Field(64, 14);
const HEIGHT: Field = Field(78, 14);
const SWIZZLE: Field = Field(96, 12);
const BASE_LEVEL: Field = Field(108, 4);
const LAST_LEVEL: Field = Field(112, 4);
const TILING: Field = Field(116, 5);
const TYPE: Field = Field(124, 4);
/// From gfx9 on, an array has its last layer here.
const DEPTH: Field = Field(128, 13);
const BASE_LAYER: Field = Field(160, 13);
/// From gfx8 on.
const COMPRESSED: Field = Field(213, 1);

mod gfx6 {
    use super::Field;

    pub const INTERLACED: Field = Field(95, 1);
    pub const POWER_OF_TWO_PADDING: Field = Field(121, 1);
    pub const PITCH: Field = Field(141, 14);
    pub const LAST_LAYER: Field = Field(173, 13);
    /// The entry of the tiling table that drivers make linear.
    pub const LINEAR: u32 = 8;
}

mod gfx9 {
    use super::Field;

    pub const PITCH: Field = Field(141, 16);
    pub const BORDER_SWIZZLE: Field = Field(157, 3);
    pub const QUILT_PITCH: Field = Field(173, 4);
    pub const MAX_MIP: Field = Field(188, 4);
    pub const LINEAR: u32 = 0;
    /// The channel that gets the border colour's alpha, for each `BORDER_SWIZZLE`.
    pub const BORDER_ALPHA: [usize; 6] = [3, 1, 0, 0, 3, 2];
}

/// The discriminants are the hardware's codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SurfaceKind {
    /// Has a buffer resource, and is used through formatted buffer instructions.
    Buffer = 0,
    D1 = 8,
    D2 = 9,
    D3 = 10,
    D1Array = 12,
    D2Array = 13,
}

impl SurfaceKind {
    /// The coordinates of a texel, apart from its layer.
    pub(super) fn dimensions(self) -> usize {
        match self {
            SurfaceKind::Buffer | SurfaceKind::D1 | SurfaceKind::D1Array => 1,
            SurfaceKind::D2 | SurfaceKind::D2Array => 2,
            SurfaceKind::D3 => 3,
        }
    }

    pub(super) fn is_array(self) -> bool {
        matches!(self, SurfaceKind::D1Array | SurfaceKind::D2Array)
    }
}

#[derive(Clone, Copy)]
pub(super) struct ImageResource {
    words: [u32; 8],
    /// Whether the instruction gave only four dwords, so that there is no pitch.
    is_short: bool,
    pub generation: Generation,
    /// `Buffer` only if the resource is all zeros.
    pub kind: SurfaceKind,
}

impl ImageResource {
    pub fn new(given: &[u32], generation: Generation) -> Faulting<ImageResource> {
        use SurfaceKind::*;
        let mut words = [0; 8];
        words[..given.len()].copy_from_slice(given);
        let code = TYPE.get(&words);
        let known = [D1, D2, D3, D1Array, D2Array];
        let kind = match (known.into_iter().find(|&kind| kind as u32 == code), code) {
            (Some(kind), _) => kind,
            _ if words[..4] == [0; 4] => Buffer,
            (_, 11) => return Err(Fault::unsupported("cube maps")),
            (_, 14..) => return Err(Fault::unsupported("multisampled images")),
            _ => {
                return Err(Fault::unsupported(format!(
                    "image instructions on a resource of type {code}, which is no image"
                )));
            }
        };
        Ok(ImageResource {
            words,
            is_short: given.len() < words.len(),
            generation,
            kind,
        })
    }

    fn get(&self, field: Field) -> u32 {
        field.get(&self.words)
    }

    pub fn is_gfx9(&self) -> bool {
        self.generation >= Generation::Gfx9
    }

    pub fn base(&self) -> u64 {
        u64::from(self.get(BASE_LOW)) << 8 | u64::from(self.get(BASE_HIGH)) << 40
    }

    pub fn format(&self) -> Faulting<TexelFormat> {
        let (data, number) = (self.get(DATA_FORMAT), self.get(NUMBER_FORMAT));
        TexelFormat::new(data, number, self.generation)
    }

    pub fn swizzle(&self) -> Faulting<Swizzle> {
        Swizzle::read(self.get(SWIZZLE))
    }

    /// The channel that gets the border colour's alpha. Before gfx9 the swizzle implies it.
    pub fn border_alpha(&self, swizzle: Swizzle) -> usize {
        let channel = if self.is_gfx9() {
            (gfx9::BORDER_ALPHA.get(self.get(gfx9::BORDER_SWIZZLE) as usize)).copied()
        } else {
            swizzle.channel_of(3)
        };
        channel.unwrap_or(3)
    }

    /// Counted from the first level of the view.
    pub fn min_lod(&self) -> f32 {
        MIN_LOD.lod(&self.words) - self.first_level() as f32
    }

    pub fn first_level(&self) -> u32 {
        self.get(BASE_LEVEL)
    }

    pub fn levels(&self) -> u32 {
        self.get(LAST_LEVEL).saturating_sub(self.first_level()) + 1
    }

    pub fn first_layer(&self) -> u32 {
        match self.kind {
            SurfaceKind::D3 => 0,
            _ => self.get(BASE_LAYER),
        }
    }

    /// Width, height, and the depth or the layers of the view, at a level of the whole image.
    pub fn size(&self, level: u32) -> [u32; 3] {
        let side = |field: Field, axis: usize| match axis < self.kind.dimensions() {
            true => ((self.get(field) + 1) >> level).max(1),
            false => 1,
        };
        let last_layer = self.get(if self.is_gfx9() {
            DEPTH
        } else {
            gfx6::LAST_LAYER
        });
        let slices = if self.kind.is_array() {
            last_layer.saturating_sub(self.first_layer()) + 1
        } else {
            side(DEPTH, 2)
        };
        [side(WIDTH, 0), side(HEIGHT, 1), slices]
    }

    /// What `image_get_resinfo` returns for a level of the view.
    pub fn info(&self, level: u32) -> Texel {
        if self.kind == SurfaceKind::Buffer {
            return [0; 4];
        } else if level >= self.levels() {
            return [0, 0, 0, self.levels()];
        }
        match (self.kind, self.size(self.first_level() + level)) {
            (SurfaceKind::D1Array, [width, _, layers]) => [width, layers, 1, self.levels()],
            (_, [width, height, slices]) => [width, height, slices, self.levels()],
        }
    }

    pub fn pitch(&self) -> Option<u32> {
        let field = if self.is_gfx9() {
            gfx9::PITCH
        } else {
            gfx6::PITCH
        };
        (!self.is_short).then(|| self.get(field) + 1)
    }

    /// Before gfx9: the slices that a level of the whole image has in memory, before padding.
    pub fn stored_slices(&self, level: u32) -> u32 {
        match self.kind {
            SurfaceKind::D3 => self.size(level)[2],
            _ => self.get(DEPTH) + 1,
        }
    }

    /// Before gfx9: whether level 0 is padded like the others.
    pub fn pads_to_power_of_two(&self) -> bool {
        gfx6::POWER_OF_TWO_PADDING.is_set(&self.words)
    }

    /// From gfx9 on: the levels in memory, of which the view may have fewer.
    pub fn stored_levels(&self) -> u32 {
        self.get(gfx9::MAX_MIP) + 1
    }

    /// Refuses any arrangement of texels but plain rows.
    pub fn check_linear(&self) -> Faulting {
        let (tiling, linear) = (self.get(TILING), linear_tiling(self.generation));
        let is_set = |field: Field| field.is_set(&self.words);
        let refused = if tiling != linear {
            format!("tiled images: the tiling field is {tiling}, and linear is {linear}")
        } else if self.generation >= Generation::Gfx8 && is_set(COMPRESSED) {
            "images with delta colour compression".to_owned()
        } else if self.is_gfx9() && is_set(gfx9::QUILT_PITCH) {
            "quilted images".to_owned()
        } else if !self.is_gfx9() && is_set(gfx6::INTERLACED) {
            "interlaced images".to_owned()
        } else {
            return Ok(());
        };
        Err(Fault::unsupported(refused))
    }
}

fn linear_tiling(generation: Generation) -> u32 {
    if generation >= Generation::Gfx9 {
        gfx9::LINEAR
    } else {
        gfx6::LINEAR
    }
}

/// An image of one level, with no gaps between its rows or slices.
#[derive(Clone, Copy, Debug)]
pub struct Surface<'a> {
    /// A multiple of 256.
    pub base: u64,
    pub kind: SurfaceKind,
    /// Width, height, and depth or layers: each at least 1, and within [`Surface::limits`].
    pub size: [u32; 3],
    /// The bits of each channel, from the lowest up.
    pub widths: &'a [u8],
    pub number: NumberFormat,
    pub swizzle: [Source; 4],
}

impl Surface<'_> {
    /// The largest size that a descriptor can state.
    pub fn limits(kind: SurfaceKind) -> [u32; 3] {
        match kind {
            // Offsets into a buffer have 32 bits, and a texel has up to 16 bytes.
            SurfaceKind::Buffer => [u32::MAX / 16, 1, 1],
            _ => [WIDTH, HEIGHT, DEPTH].map(|field| 1 << field.1),
        }
    }

    /// `None` if the hardware has no such format for this kind of surface.
    pub fn words(&self, generation: Generation) -> Option<[u32; 8]> {
        let (data, number) = (format::data_format(self.widths)?, self.number as u32);
        let (swizzle, [width, height, slices]) = (Swizzle(self.swizzle), self.size);
        let mut words = [0; 8];
        if self.kind == SurfaceKind::Buffer {
            let codes = [data, number];
            let resource = Resource::formatted_words(self.base, width, codes, swizzle, generation)?;
            words[..4].copy_from_slice(&resource);
            return Some(words);
        }
        let mut set = |field: Field, value: u32| field.set(&mut words, value);
        set(BASE_LOW, (self.base >> 8) as u32);
        set(BASE_HIGH, (self.base >> 40) as u32);
        set(DATA_FORMAT, data);
        set(NUMBER_FORMAT, number);
        set(WIDTH, width - 1);
        set(HEIGHT, height - 1);
        set(SWIZZLE, swizzle.bits());
        set(TILING, linear_tiling(generation));
        set(TYPE, self.kind as u32);
        set(DEPTH, slices - 1);
        if generation >= Generation::Gfx9 {
            let alpha = swizzle.channel_of(3).unwrap_or(3);
            let order = gfx9::BORDER_ALPHA.iter().position(|&at| at == alpha)?;
            set(gfx9::PITCH, width - 1);
            set(gfx9::BORDER_SWIZZLE, order as u32);
        } else {
            set(gfx6::PITCH, width - 1);
            if self.kind.is_array() {
                set(gfx6::LAST_LAYER, slices - 1);
            }
        }
        Some(words)
    }
}
