//! The shape of a grid.

use crate::{Error, Launch, Result};

#[derive(Clone, Copy)]
pub(crate) struct Geometry {
    pub dimensions: u32,
    /// In work-items.
    pub size: [u32; 3],
    pub block: [u32; 3],
    pub offset: [u64; 3],
}

pub(crate) fn spelt(sizes: &[u32]) -> String {
    sizes
        .iter()
        .map(u32::to_string)
        .collect::<Vec<_>>()
        .join(" × ")
}

fn three_dimensions(sizes: &[u32], what: &str) -> Result<[u32; 3]> {
    if !(1..=3).contains(&sizes.len()) {
        return Err(Error::input(format!(
            "the {what} has {} dimensions; it may have 1 to 3",
            sizes.len()
        )));
    }
    if sizes.contains(&0) {
        return Err(Error::input(format!(
            "the {what} of {} is empty",
            spelt(sizes)
        )));
    }
    Ok([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1)))
}

impl Geometry {
    pub fn new(launch: &Launch) -> Result<Geometry> {
        let (mut size, block) = (
            three_dimensions(&launch.extent, "grid")?,
            three_dimensions(&launch.block, "workgroup")?,
        );
        if launch.extent_is_workgroups {
            for (size, block) in size.iter_mut().zip(block) {
                let too_large = || {
                    Error::input(format!(
                        "a grid may have {} work-items in each dimension, not {size} × {block}",
                        u32::MAX
                    ))
                };
                *size = size.checked_mul(block).ok_or_else(too_large)?;
            }
        }
        let dimensions = launch.extent.len().max(launch.block.len());
        if launch.offset.len() > dimensions {
            return Err(Error::input("the offset has more dimensions than the grid"));
        }
        Ok(Geometry {
            dimensions: dimensions as u32,
            offset: [0, 1, 2].map(|axis| launch.offset.get(axis).copied().unwrap_or(0)),
            size,
            block,
        })
    }

    pub fn workgroup_size(self) -> u32 {
        self.block.into_iter().fold(1, u32::saturating_mul)
    }

    pub fn workgroups(self) -> u64 {
        let along = |axis: usize| u64::from(self.size[axis].div_ceil(self.block[axis]));
        (0..3).map(along).fold(1, u64::saturating_mul)
    }

    pub fn whole_workgroups(self, axis: usize) -> u32 {
        self.size[axis] / self.block[axis]
    }

    pub fn remainder(self, axis: usize) -> u32 {
        self.size[axis] % self.block[axis]
    }

    pub fn has_partial_workgroups(self) -> bool {
        (0..3).any(|axis| self.remainder(axis) != 0)
    }
}
