//! The sampler resource (S#): four SGPRs that say how an image is filtered.

use super::Field;
use super::texture::Texture;
use crate::fault::{Fault, Faulting};
use crate::format::{NumberFormat, Texel};

const WRAPS: [Field; 3] = [Field(0, 3), Field(3, 3), Field(6, 3)];
const ANISOTROPY: Field = Field(9, 3);
const COMPARISON: Field = Field(12, 3);
const UNNORMALISED: Field = Field(15, 1);
const HALF_TEXEL_TRUNCATION: Field = Field(19, 1);
const FORCE_DEGAMMA: Field = Field(20, 1);
const TRUNCATION: Field = Field(27, 1);
const REDUCTION: Field = Field(29, 2);
const MIN_LOD: Field = Field(32, 12);
const MAX_LOD: Field = Field(44, 12);
const LOD_BIAS: Field = Field(64, 14);
/// Bit 0 of these two means linear, and bit 1 anisotropic.
const MAG_FILTER: Field = Field(84, 2);
const MIN_FILTER: Field = Field(86, 2);
const Z_FILTER: Field = Field(88, 2);
const MIP_FILTER: Field = Field(90, 2);
/// From gfx9 on.
const SKIP_DEGAMMA: Field = Field(108, 1);
const BORDER: Field = Field(126, 2);

/// What lies beyond the edge of an image. The discriminants are the hardware's codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Repeat = 0,
    Mirror = 1,
    Edge = 2,
    MirrorOnceEdge = 3,
    /// The coordinate stops at the edge, where a linear filter sees half of the border.
    HalfBorder = 4,
    MirrorOnceHalfBorder = 5,
    Border = 6,
    MirrorOnceBorder = 7,
}

impl Wrap {
    /// The texel that stands for `index`, or `None` for the border.
    pub(super) fn texel(self, index: i64, size: u32) -> Option<u32> {
        use Wrap::*;
        let size = i64::from(size);
        let mirrored = index.max(-1 - index);
        let inside = match self {
            _ if (0..size).contains(&index) => index,
            Repeat => index.rem_euclid(size),
            Mirror => (mirrored % (2 * size)).min(2 * size - 1 - mirrored % (2 * size)),
            Edge => index.clamp(0, size - 1),
            MirrorOnceEdge => mirrored.min(size - 1),
            MirrorOnceHalfBorder | MirrorOnceBorder if mirrored < size => mirrored,
            HalfBorder | MirrorOnceHalfBorder | Border | MirrorOnceBorder => return None,
        };
        Some(inside as u32)
    }
}

/// How the texels that a filter covers are combined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reduction {
    Blend,
    Least,
    Greatest,
}

/// The levels to read, and how.
pub(super) struct Filter {
    pub level: usize,
    /// The share of the level after it.
    pub next_weight: f64,
    pub is_linear: [bool; 3],
}

pub(super) struct Sampler {
    words: [u32; 4],
    pub wraps: [Wrap; 3],
    pub reduction: Reduction,
    pub is_normalised: bool,
    /// Whether a coordinate is rounded down, rather than to nearest, when it is made fixed-point.
    pub truncates: bool,
}

impl Sampler {
    pub fn new(words: [u32; 4], unnormalised: bool, texture: &Texture) -> Faulting<Sampler> {
        use Wrap::*;
        let is_set = |field: Field| field.is_set(&words);
        let changes_gamma = match texture.format.number {
            NumberFormat::Srgb => texture.resource.is_gfx9() && is_set(SKIP_DEGAMMA),
            _ => is_set(FORCE_DEGAMMA),
        };
        if changes_gamma {
            return Err(Fault::unsupported(
                "samplers that force or skip sRGB decoding",
            ));
        } else if is_set(HALF_TEXEL_TRUNCATION) {
            return Err(Fault::unsupported("samplers with MC_COORD_TRUNC"));
        }
        let reduction = match REDUCTION.get(&words) {
            0 => Reduction::Blend,
            1 => Reduction::Least,
            2 => Reduction::Greatest,
            _ => return Err(Fault::unsupported("the reserved filter mode 3")),
        };
        let by_code = [
            Repeat,
            Mirror,
            Edge,
            MirrorOnceEdge,
            HalfBorder,
            MirrorOnceHalfBorder,
            Border,
            MirrorOnceBorder,
        ];
        Ok(Sampler {
            words,
            wraps: WRAPS.map(|field| by_code[field.get(&words) as usize]),
            reduction,
            is_normalised: !unnormalised && !is_set(UNNORMALISED),
            truncates: is_set(TRUNCATION),
        })
    }

    fn get(&self, field: Field) -> u32 {
        field.get(&self.words)
    }

    /// `lod` is `None` if it would come from derivatives, which must then change nothing.
    pub fn filter(&self, lod: Option<f32>, texture: &Texture) -> Faulting<Filter> {
        const POINT: u32 = 1;
        const LINEAR: u32 = 2;
        let (magnify, minify) = (self.get(MAG_FILTER), self.get(MIN_FILTER));
        let last_level = match self.get(MIP_FILTER) {
            0 => 0,
            _ => texture.levels.len().saturating_sub(1),
        };
        let is_anisotropic = self.get(ANISOTROPY) != 0 && (magnify | minify) & 2 != 0;
        if lod.is_none() && last_level > 0 {
            return Err(Fault::unsupported("choosing a mip level from derivatives"));
        } else if lod.is_none() && ((magnify ^ minify) & 1 != 0 || is_anisotropic) {
            return Err(Fault::unsupported(
                "choosing a filter from derivatives: the sampler is anisotropic, \
                 or minifies unlike it magnifies",
            ));
        }

        let bias = ((self.get(LOD_BIAS) << 18) as i32 >> 18) as f32 / 256.0;
        let lod = (lod.unwrap_or(0.0) + bias)
            .max(MIN_LOD.lod(&self.words))
            .min(MAX_LOD.lod(&self.words))
            .max(texture.resource.min_lod());
        let level = f64::from(lod).min(last_level as f64);
        if level > 0.0 && !self.is_normalised {
            return Err(Fault::unsupported(
                "mip levels with unnormalised coordinates",
            ));
        }
        // Integers are never blended.
        let blends = !texture.format.number.is_integer();
        let across = blends && (if lod > 0.0 { minify } else { magnify }) & 1 != 0;
        let deep = match self.get(Z_FILTER) {
            POINT => false,
            LINEAR => blends,
            _ => across,
        };
        let level = match self.get(MIP_FILTER) {
            LINEAR if blends => level,
            _ => level.round(),
        };
        Ok(Filter {
            level: level as usize,
            next_weight: level.fract(),
            is_linear: [across, across, deep],
        })
    }

    /// The function's three bits accept less, equal and greater.
    pub fn passes(&self, reference: f32, depth: f32) -> bool {
        let function = self.get(COMPARISON);
        match reference.partial_cmp(&depth) {
            Some(order) => function >> (order as i32 + 1) & 1 != 0,
            None => function & 0b101 == 0b101,
        }
    }

    /// As channels, before the swizzle.
    pub fn border(&self, texture: &Texture) -> Faulting<Texel> {
        let (one, mut colour) = (texture.format.one(), [0; 4]);
        match self.get(BORDER) {
            0 => {}
            1 => colour[texture.resource.border_alpha(texture.swizzle)] = one,
            2 => colour = [one; 4],
            _ => return Err(Fault::unsupported("the driver's table of border colours")),
        }
        Ok(colour)
    }
}

/// A sampler that treats all axes alike, has a transparent black border, and reads one level.
pub fn sampler_words(wrap: Wrap, is_linear: bool, is_normalised: bool) -> [u32; 4] {
    let mut words = [0; 4];
    let mut set = |field: Field, value: u32| field.set(&mut words, value);
    WRAPS.into_iter().for_each(|field| set(field, wrap as u32));
    set(UNNORMALISED, (!is_normalised).into());
    set(MAX_LOD, 0xfff);
    set(MAG_FILTER, is_linear.into());
    set(MIN_FILTER, is_linear.into());
    words
}
