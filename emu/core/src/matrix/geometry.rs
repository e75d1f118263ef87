//! Which lane holds which element of a matrix, for every shape.
//!
//! The values that one lane holds of an operand are its *items*, numbered from the lowest bits of
//! the first register. A *place* is `64 × item + lane`.

use gcnemu_isa_decode::{Element, MatrixShape};

use crate::simd::{LANES, Lanes, each_lane};

pub(super) const TILE_ROWS: usize = 4;
pub(super) const TILE_LANES: usize = 16;

/// Four rows of D by 16 lanes: 16 columns of one block, or all of four 4×4 blocks.
pub(crate) struct Tile {
    /// The places of its first row in A and of its first column in B, for k = 0.
    pub a: u16,
    pub b: u16,
    /// The place in C and D where each row starts.
    pub rows: [u16; TILE_ROWS],
}

/// What one step along k adds to a tile's places in A and B.
#[derive(Clone, Copy)]
pub(crate) struct Term {
    pub a: u16,
    /// If A is sparse, the first of the four items among which its index chooses.
    pub b: u16,
}

#[derive(Clone, Copy)]
pub(crate) struct Geometry {
    /// Both M and N, since every block of D is square.
    pub size: usize,
    pub blocks: usize,
    pub sparse: bool,
    depth: usize,
    /// How many consecutive rows of D are in consecutive items of a lane.
    height: usize,
}

impl Geometry {
    pub fn new(shape: MatrixShape) -> Geometry {
        Geometry {
            size: shape.m.into(),
            blocks: shape.blocks.into(),
            sparse: shape.sparse,
            depth: shape.k.into(),
            height: if shape.a == Element::F64 { 1 } else { 4 },
        }
    }

    /// The lanes that hold one column of A, or one row of B, of all blocks.
    fn width(self) -> usize {
        self.size * self.blocks
    }

    /// The columns of A that are stored.
    fn stored_depth(self) -> usize {
        self.depth >> u8::from(self.sparse)
    }

    /// The items of A and of B.
    pub fn items(self) -> [usize; 2] {
        [self.stored_depth(), self.depth].map(|depth| depth * self.width() / LANES)
    }

    /// Where column `k` of A or row `k` of B starts. Runs of consecutive k are dealt out to the
    /// groups of lanes: all of a lane's items are one run, unless they fill eight registers.
    fn input_place(self, k: usize, items: usize, bits: usize) -> u16 {
        let run = if items * bits == 256 {
            items / 2
        } else {
            items
        };
        let (groups, number) = (LANES / self.width(), k / run);
        let item = number / groups * run + k % run;
        (LANES * item + number % groups * self.width()) as u16
    }

    /// Strips of `height` rows lie side by side until the lanes run out.
    fn output_place(self, block: usize, row: usize, column: usize) -> u16 {
        let strip = if self.size < TILE_LANES {
            row / self.height * self.blocks + block
        } else {
            (block * self.size + row) / self.height
        };
        let along = strip * self.size + column;
        let item = along / LANES * self.height + row % self.height;
        (LANES * item + along % LANES) as u16
    }

    /// For elements of A and B that have this many bits.
    pub fn terms(self, bits: [usize; 2]) -> Vec<Term> {
        let items = self.items();
        let term = |k: usize| Term {
            a: self.input_place(k, items[0], bits[0]),
            b: self.input_place(if self.sparse { k / 2 * 4 } else { k }, items[1], bits[1]),
        };
        (0..self.stored_depth()).map(term).collect()
    }

    pub fn tiles(self) -> Vec<Tile> {
        let mut tiles = Vec::new();
        for block in (0..self.blocks).step_by(TILE_LANES.div_ceil(self.size)) {
            for row in (0..self.size).step_by(TILE_ROWS) {
                tiles.extend((0..self.size).step_by(TILE_LANES).map(|column| Tile {
                    a: (block * self.size + row) as u16,
                    b: (block * self.size + column) as u16,
                    rows: std::array::from_fn(|n| self.output_place(block, row + n, column)),
                }));
            }
        }
        tiles
    }

    /// The lanes that A is read from when each 2^`cbsz` blocks share their block number `abid`.
    pub fn a_lanes(self, cbsz: u8, abid: u8) -> Lanes {
        let (size, abid) = (self.size as u32, u32::from(abid));
        let block_bits = (size << cbsz) - size;
        each_lane(|lane| lane as u32 & !block_bits | (abid * size))
    }

    /// The lanes that B is read from under a lane-group pattern.
    pub fn b_lanes(blgp: u8) -> Lanes {
        let pattern = u32::from(blgp);
        each_lane(|lane| match (pattern, lane as u32) {
            (0, lane) => lane,
            (1 | 2, lane) => lane % 32 + 32 * (pattern - 1),
            (3, lane) => (lane + 16) % 64,
            (_, lane) => lane % 16 + 16 * (pattern - 4),
        })
    }
}
