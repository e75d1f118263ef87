//! Filtering and gathering for one lane.
//!
//! Hardware makes a coordinate fixed-point, with 8 bits after the point. That decides which texels
//! are nearest, and ROCm's library relies on it, so it is done here too. The weights of a linear
//! filter keep their full precision.

use gcnemu_isa_decode::Generation;

use super::address::SampleAddress;
use super::sampler::{Reduction, Sampler, Wrap};
use super::texture::{Level, Texture};
use crate::fault::{Fault, Faulting};
use crate::float::Float;
use crate::format::{NumberFormat, Texel};

const SUBTEXELS: f64 = 256.0;

/// A texel's place along one axis, or `None` for the border; and its weight.
type Tap = (Option<u32>, f64);

pub(super) struct Lookup<'a, Read> {
    pub texture: &'a Texture,
    pub sampler: &'a Sampler,
    pub address: SampleAddress,
    /// Gives the bits of the texel at an address.
    pub read: Read,
}

impl<Read: FnMut(u64) -> Faulting<u128>> Lookup<'_, Read> {
    /// The filtered channels, before the swizzle.
    pub fn sample(&mut self) -> Faulting<Texel> {
        let filter = self.sampler.filter(self.address.lod, self.texture)?;
        let levels = self.texture.levels.iter().skip(filter.level);
        let mut mixture = Mixture::new(self.sampler.reduction);
        for (level, share) in levels.zip([1.0 - filter.next_weight, filter.next_weight]) {
            if share == 0.0 {
                continue;
            }
            let [xs, ys, zs] = [0, 1, 2].map(|axis| self.taps(level, axis, filter.is_linear[axis]));
            let used = |taps: [Tap; 2]| taps.into_iter().filter(|tap| tap.1 != 0.0);
            for z in used(zs) {
                for y in used(ys) {
                    for x in used(xs) {
                        mixture.add(self.texel(level, [x.0, y.0, z.0])?, share * x.1 * y.1 * z.1);
                    }
                }
            }
        }
        Ok(mixture.result())
    }

    /// One component of each of the four texels that a linear filter covers, anticlockwise from
    /// the lower left.
    pub fn gather(&mut self, component: usize) -> Faulting<Texel> {
        let Texture {
            resource,
            format,
            swizzle,
            levels,
        } = self.texture;
        let filter = self.sampler.filter(self.address.lod, self.texture)?;
        let Some(level) = levels.get(filter.level) else {
            return Ok([swizzle.apply([0; 4], *format)[component]; 4]);
        };
        if resource.kind.dimensions() != 2 {
            return Err(Fault::unsupported("gathering from a 1D or 3D image"));
        } else if filter.next_weight != 0.0 {
            return Err(Fault::unsupported("gathering between two mip levels"));
        }
        // Before gfx9, integers force the nearest filter here too, which moves the four texels.
        let is_shifted = format.number.is_integer() && resource.generation < Generation::Gfx9;
        let [[left, right], [top, bottom]] = [0, 1].map(|axis| {
            let position = self.snapped(self.position(level, axis));
            let first = (position - if is_shifted { 0.0 } else { 0.5 }).floor() as i64;
            [first, first + 1].map(|index| self.sampler.wraps[axis].texel(index, level.size[axis]))
        });
        let corners = [(left, bottom), (right, bottom), (right, top), (left, top)];
        let mut gathered = [0; 4];
        for (value, (x, y)) in gathered.iter_mut().zip(corners) {
            let texel = self.texel(level, [x, y, Some(self.layer(level))])?;
            *value = swizzle.apply(texel, *format)[component];
        }
        Ok(gathered)
    }

    /// The coordinate along an axis, in texels.
    fn position(&self, level: &Level, axis: usize) -> f64 {
        /// Far beyond any image, and far from overflowing an index.
        const LIMIT: f64 = (1u64 << 40) as f64;
        let (size, mut coordinate) = (level.size[axis], self.address.coordinates[axis]);
        if coordinate.is_nan() {
            coordinate = 0.0;
        } else if self.sampler.is_normalised {
            coordinate *= size as f32;
        }
        let (least, greatest) = match self.sampler.wraps[axis] {
            Wrap::HalfBorder => (0.0, size.into()),
            Wrap::MirrorOnceHalfBorder => (-f64::from(size), size.into()),
            _ => (-LIMIT, LIMIT),
        };
        (f64::from(coordinate) + f64::from(self.address.offsets[axis])).clamp(least, greatest)
    }

    fn snapped(&self, position: f64) -> f64 {
        let rounding = if self.sampler.truncates { 0.0 } else { 0.5 };
        (position * SUBTEXELS + rounding).floor() / SUBTEXELS
    }

    fn layer(&self, level: &Level) -> u32 {
        let layer = match self.sampler.truncates {
            true => self.address.layer,
            false => self.address.layer.round_ties_even(),
        };
        (layer as u32).min(level.size[2] - 1)
    }

    fn taps(&self, level: &Level, axis: usize, is_linear: bool) -> [Tap; 2] {
        let only = |index: Option<u32>| [(index, 1.0), (None, 0.0)];
        if axis >= self.texture.resource.kind.dimensions() {
            return only(Some(if axis == 2 { self.layer(level) } else { 0 }));
        }
        let (position, size) = (self.position(level, axis), level.size[axis]);
        let wrap = self.sampler.wraps[axis];
        if !is_linear {
            let wrap = match wrap {
                Wrap::HalfBorder => Wrap::Edge,
                Wrap::MirrorOnceHalfBorder => Wrap::MirrorOnceEdge,
                wrap => wrap,
            };
            return only(wrap.texel(self.snapped(position).floor() as i64, size));
        }
        let first = (position - 0.5).floor();
        let weight = position - 0.5 - first;
        let texel = |step: i64| wrap.texel(first as i64 + step, size);
        [(texel(0), 1.0 - weight), (texel(1), weight)]
    }

    /// A texel's channels or the border's, after any comparison of depth.
    fn texel(&mut self, level: &Level, [x, y, z]: [Option<u32>; 3]) -> Faulting<Texel> {
        let format = self.texture.format;
        let mut texel = match (|| level.address([x?, y?, z?]))() {
            Some(address) => format.unpack((self.read)(address)?),
            None => self.sampler.border(self.texture)?,
        };
        if let Some(reference) = self.address.reference {
            let reference = match format.number {
                NumberFormat::Unorm => reference.clamp(0.0, 1.0),
                NumberFormat::Float => reference,
                number => {
                    return Err(Fault::unsupported(format!(
                        "comparing depths in the number format {number:?}"
                    )));
                }
            };
            let passes = self.sampler.passes(reference, f32::from_bits(texel[0]));
            texel[0] = f32::from(passes).to_bits();
        }
        Ok(texel)
    }
}

/// The texels that a filter has covered so far.
struct Mixture {
    reduction: Reduction,
    count: u32,
    /// A lone texel keeps its bits, since it may hold integers.
    last: Texel,
    values: [f64; 4],
}

impl Mixture {
    fn new(reduction: Reduction) -> Mixture {
        let start = match reduction {
            Reduction::Blend => -0.0,
            Reduction::Least => f64::INFINITY,
            Reduction::Greatest => f64::NEG_INFINITY,
        };
        Mixture {
            reduction,
            count: 0,
            last: [0; 4],
            values: [start; 4],
        }
    }

    fn add(&mut self, texel: Texel, weight: f64) {
        (self.count, self.last) = (self.count + 1, texel);
        for (so_far, bits) in self.values.iter_mut().zip(texel) {
            let value = f64::from(f32::from_bits(bits));
            *so_far = match self.reduction {
                Reduction::Blend => *so_far + weight * value,
                Reduction::Least if value < *so_far => value,
                Reduction::Greatest if value > *so_far => value,
                _ => *so_far,
            };
        }
    }

    fn result(self) -> Texel {
        let bits = |value: f64| match value.is_nan() {
            true => f32::default_nan().to_bits(),
            false => (value as f32).to_bits(),
        };
        match self.count {
            0 | 1 => self.last,
            _ => self.values.map(bits),
        }
    }
}
