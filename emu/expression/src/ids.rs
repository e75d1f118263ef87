//! Where a wave and its work-items are in the grid.

use crate::cell::Cell;
use crate::{LANES, Value, types};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ids {
    /// Within its workgroup.
    pub wave: u32,
    pub group: [u32; 3],
    /// Of a whole workgroup. The last in each dimension may be smaller.
    pub group_size: [u32; 3],
    /// In work-items.
    pub grid_size: [u64; 3],
    /// OpenCL's global offset.
    pub offset: [u64; 3],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Id {
    Lane,
    Wave,
    Group,
    Local,
    Global,
}

pub const NAMES: [(&str, Id); 5] = [
    ("lane", Id::Lane),
    ("wave", Id::Wave),
    ("group", Id::Group),
    ("local", Id::Local),
    ("global", Id::Global),
];

type Triple = [u64; 3];

fn flat([x, y, z]: Triple, [width, height, _]: Triple) -> u64 {
    let row = z.wrapping_mul(height).wrapping_add(y);
    row.wrapping_mul(width).wrapping_add(x)
}

impl Ids {
    /// One dimension of an id, or without `axis` its flat number, in which x counts fastest.
    pub(crate) fn value(&self, id: Id, axis: Option<usize>) -> Value {
        let number = |lane: usize| match (id, axis) {
            (Id::Lane, _) => lane as u64,
            (Id::Wave, _) => self.wave.into(),
            (Id::Group, Some(axis)) => self.group[axis].into(),
            (Id::Group, None) => flat(self.group.map(u64::from), self.groups()),
            (Id::Local, Some(axis)) => self.local(lane)[axis],
            (Id::Local, None) => self.flat_local(lane),
            (Id::Global, Some(axis)) => self.in_grid(lane)[axis].wrapping_add(self.offset[axis]),
            (Id::Global, None) => flat(self.in_grid(lane), self.grid_size),
        };
        let lanes = if matches!(id, Id::Wave | Id::Group) {
            1
        } else {
            LANES
        };
        let ty = if matches!(id, Id::Group | Id::Global) {
            types::LONG
        } else {
            types::INT
        };
        let cells = (0..lanes)
            .map(|lane| Cell::of_bits(Ok(number(lane).into()), ty.size))
            .collect();
        Value::new(ty, cells)
    }

    /// HIP's built-in variables, which have no storage.
    pub(crate) fn built_in(&self, name: &str) -> Option<Value> {
        let triples = match name {
            "threadIdx" => Vec::from_iter((0..LANES).map(|lane| self.local(lane))),
            "blockIdx" => vec![self.group.map(u64::from)],
            "blockDim" => vec![self.group_size.map(u64::from)],
            "gridDim" => vec![self.groups()],
            _ => return None,
        };
        let cell = |triple: Triple| {
            Cell::of_bytes(triple.map(|n| (n as u32).to_le_bytes()).as_flattened())
        };
        Some(Value::new(
            types::UINT.array_of(3, true),
            triples.into_iter().map(cell).collect(),
        ))
    }

    fn groups(&self) -> Triple {
        [0, 1, 2].map(|axis| self.grid_size[axis].div_ceil(self.group_size[axis].max(1).into()))
    }

    fn first_item(&self, axis: usize) -> u64 {
        u64::from(self.group[axis]) * u64::from(self.group_size[axis])
    }

    fn flat_local(&self, lane: usize) -> u64 {
        u64::from(self.wave) * LANES as u64 + lane as u64
    }

    fn local(&self, lane: usize) -> Triple {
        let [width, height] = [0, 1].map(|axis| {
            let left = self.grid_size[axis].saturating_sub(self.first_item(axis));
            left.min(self.group_size[axis].into()).max(1)
        });
        let item = self.flat_local(lane);
        [item % width, item / width % height, item / width / height]
    }

    fn in_grid(&self, lane: usize) -> Triple {
        let local = self.local(lane);
        [0, 1, 2].map(|axis| self.first_item(axis).wrapping_add(local[axis]))
    }
}
