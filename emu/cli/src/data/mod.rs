//! The data that goes into and comes out of a launch, and how it is spelt and stored.

pub mod array;
pub mod element;
pub mod image;
pub mod npy;
pub mod spelling;
pub mod texture;
