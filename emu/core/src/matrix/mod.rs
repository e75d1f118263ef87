//! MFMA and SMFMAC, and the instructions that bring matrices into their layouts.
//!
//! A product takes two operations. [`Stage`] unpacks every operand into rows of whole numbers, so
//! that the destination may overlap any of them. The second multiplies those, a tile at a time.
//! All that depends on the shape is in the tables of a [`Product`], which [`Geometry`] fills.

mod geometry;
mod multiply;
mod shuffle;
mod stage;

pub(crate) use geometry::Geometry;
pub(crate) use multiply::{Summation, clamp_overflows};
pub(crate) use shuffle::{SwapRows, Transpose};
pub(crate) use stage::{Area, Encoding, Source, Stage, Staging};

use crate::wave::Rows;
use geometry::{Term, Tile};

/// One matrix instruction, with its operands resolved.
pub(crate) struct Product {
    pub sources: Vec<Source>,
    pub dst: Rows,
    pub tiles: Vec<Tile>,
    /// In the order in which they are summed.
    pub terms: Vec<Term>,
    pub geometry: Geometry,
    pub flushes_result: bool,
    /// Whether a result that overflows becomes the largest number of its sign.
    pub saturates: bool,
}
