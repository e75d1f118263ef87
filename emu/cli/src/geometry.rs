//! The size of a launch, with defaults for what was left out.

use std::fmt;

use gcnemu::{KernelInfo, Launch};
use serde::Deserialize;

/// One to three sizes, none of them zero.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Vec<u32>")]
pub struct Extent(Vec<u32>);

/// The sizes as the user gave them. At most one of `grid` and `global` is set.
#[derive(Clone, Debug)]
pub struct Sizes {
    pub grid: Option<Extent>,
    pub global: Option<Extent>,
    pub block: Option<Extent>,
    pub offset: Vec<u64>,
}

pub struct Geometry {
    size: Extent,
    in_work_items: bool,
    block: Extent,
}

impl TryFrom<Vec<u32>> for Extent {
    type Error = String;

    fn try_from(sizes: Vec<u32>) -> Result<Self, String> {
        if !(1..=3).contains(&sizes.len()) {
            Err(format!("a size has 1 to 3 dimensions, not {}", sizes.len()))
        } else if sizes.contains(&0) {
            Err("a size cannot be 0".into())
        } else {
            Ok(Extent(sizes))
        }
    }
}

impl Sizes {
    pub fn complete(&self, kernel: &KernelInfo) -> Geometry {
        let given = self.global.as_ref().or(self.grid.as_ref());
        let mut size = given.map_or(vec![1], |size| size.0.clone());
        let in_work_items = self.global.is_some();
        let mut block = match (&self.block, kernel.required_workgroup_size) {
            (Some(block), _) => block.0.clone(),
            (None, Some([x, 1, 1])) => vec![x],
            (None, Some([x, y, 1])) => vec![x, y],
            (None, Some(required)) => required.to_vec(),
            (None, None) => default_block(&size, in_work_items, kernel),
        };
        let dimensions = size.len().max(block.len());
        size.resize(dimensions, 1);
        block.resize(dimensions, 1);
        Geometry {
            size: Extent(size),
            in_work_items,
            block: Extent(block),
        }
    }
}

/// One wave; or, as in OpenCL, a size that divides the work-items, unless that would be tiny and the
/// kernel allows a partial workgroup.
fn default_block(size: &[u32], in_work_items: bool, kernel: &KernelInfo) -> Vec<u32> {
    let preferred: &[u32] = match (in_work_items, size.len()) {
        (false, 1) => &[64],
        (false, 2) => &[8, 8],
        (false, _) => &[4, 4, 4],
        (true, 1) => &[256],
        (true, 2) => &[16, 16],
        (true, _) => &[8, 8, 4],
    };
    let mut room = kernel.max_workgroup_size;
    let choose = |(&size, &preferred): (&u32, &u32)| {
        let fits = |side: &u32| !in_work_items || size.is_multiple_of(*side);
        let largest = preferred.min(room).max(1);
        let divisor = (1..=largest).rfind(fits).unwrap_or(1);
        let is_wasteful = size > largest && divisor < largest / 4;
        let side = if is_wasteful && !kernel.whole_workgroups_only {
            largest
        } else {
            divisor
        };
        room /= side;
        side
    };
    size.iter().zip(preferred).map(choose).collect()
}

impl Geometry {
    pub fn launch(&self) -> Launch {
        if self.in_work_items {
            Launch::work_items(&self.size.0, &self.block.0)
        } else {
            Launch::workgroups(&self.size.0, &self.block.0)
        }
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes: Vec<String> = self.0.iter().map(u32::to_string).collect();
        f.write_str(&sizes.join(","))
    }
}

impl fmt::Display for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = if self.in_work_items { "global" } else { "grid" };
        write!(f, "{unit} {}, block {}", self.size, self.block)
    }
}
