//! Where the texels of a linear image lie.
//!
//! The descriptor states the pitch of level 0. The other levels lie where AMD's address library
//! puts them, which differs between gfx6 and gfx9.

use smallvec::SmallVec;

use super::resource::ImageResource;
use crate::fault::{Fault, Faulting};
use crate::format::{Swizzle, TexelFormat};

/// One mip level of a view.
#[derive(Clone, Copy)]
pub(super) struct Level {
    base: u64,
    /// The bytes from one texel to the next along each axis.
    steps: [u64; 3],
    /// Width, height, and depth or layers.
    pub size: [u32; 3],
}

impl Level {
    /// `None` outside the image.
    pub fn address(&self, position: [u32; 3]) -> Option<u64> {
        (0..3).try_fold(self.base, |address, axis| {
            let offset = u64::from(position[axis]) * self.steps[axis];
            (position[axis] < self.size[axis]).then_some(address + offset)
        })
    }
}

pub(super) struct Texture {
    pub resource: ImageResource,
    pub format: TexelFormat,
    pub swizzle: Swizzle,
    /// Those of the view. An unbound image has none.
    pub levels: SmallVec<[Level; 1]>,
}

/// Where a level starts, and the size of its rows and slices, all in texels.
struct Placement {
    start: u64,
    row: u32,
    slice: u64,
}

impl Texture {
    pub fn new(resource: ImageResource) -> Faulting<Texture> {
        let mut texture = Texture {
            resource,
            format: resource.format()?,
            swizzle: resource.swizzle()?,
            levels: SmallVec::new(),
        };
        let bytes = u32::from(texture.format.bytes);
        if bytes == 0 {
            return Ok(texture);
        } else if !bytes.is_power_of_two() {
            return Err(Fault::unsupported("images with 96-bit texels"));
        }
        resource.check_linear()?;
        for level in (resource.first_level()..).take(resource.levels() as usize) {
            let Placement { start, row, slice } = if resource.is_gfx9() {
                in_one_column(&resource, level, bytes)?
            } else {
                one_after_another(&resource, level, bytes)
            };
            let start = start + u64::from(resource.first_layer()) * slice;
            texture.levels.push(Level {
                base: resource.base() + start * u64::from(bytes),
                steps: [1, row.into(), slice].map(|texels| texels * u64::from(bytes)),
                size: resource.size(level),
            });
        }
        Ok(texture)
    }
}

/// From gfx9 on, each slice has all its levels, one below the other.
fn in_one_column(resource: &ImageResource, level: u32, bytes: u32) -> Faulting<Placement> {
    let ([width, height, _], stored) = (resource.size(0), resource.stored_levels());
    let rows_before = |level: u32| {
        (0..level)
            .map(|above| height.div_ceil(1 << above))
            .sum::<u32>()
    };
    // With several levels, the pitch field holds the column's height instead.
    let row = match resource.pitch() {
        _ if level >= stored => {
            return Err(Fault::unsupported(
                "a view whose LAST_LEVEL is beyond MAX_MIP",
            ));
        }
        Some(pitch) if stored == 1 => pitch,
        Some(rows) if rows == rows_before(stored) => width.next_multiple_of(256 / bytes),
        _ => {
            return Err(Fault::unsupported(
                "a linear image of several levels whose PITCH is not their total height",
            ));
        }
    };
    Ok(Placement {
        start: u64::from(rows_before(level)) * u64::from(row),
        row,
        slice: u64::from(rows_before(stored)) * u64::from(row),
    })
}

/// Before gfx9, each level has all its slices. Past level 0, every side is padded to a power of
/// two, and rows are widened until they, and the slices, are aligned.
fn one_after_another(resource: &ImageResource, level: u32, bytes: u32) -> Placement {
    let (row_granule, slice_granule) = ((64 / bytes).max(8), (256 / bytes).max(64));
    let padded = |level: u32, side: u32| match level > 0 || resource.pads_to_power_of_two() {
        true => side.next_power_of_two(),
        false => side,
    };
    let shape = |level: u32| {
        let height = padded(level, resource.size(level)[1]);
        let row = match resource.pitch() {
            Some(pitch) if level == 0 => pitch,
            pitch => {
                let width = (pitch.unwrap_or(resource.size(0)[0]) >> level).max(1);
                let granule = row_granule.max(slice_granule >> height.trailing_zeros());
                padded(level, width).next_multiple_of(granule)
            }
        };
        (row, u64::from(row) * u64::from(height))
    };
    let texels = |level: u32| {
        let slices = u64::from(padded(level, resource.stored_slices(level)));
        (shape(level).1 * slices).next_multiple_of((256 / bytes).into())
    };
    let (row, slice) = shape(level);
    Placement {
        start: (0..level).map(texels).sum(),
        row,
        slice,
    }
}
