//! Images: their descriptors, where their texels lie, and the instructions that use them.
//!
//! Descriptors are in SGPRs, so they are decoded each time that an instruction runs. Texels are
//! reached through the same checked accessors as any other memory.

mod address;
mod instruction;
mod resource;
mod sampler;
mod sampling;
mod texture;

pub(crate) use address::AddressLayout;
pub(crate) use instruction::{ImageInstruction, SampleOperands};
pub use resource::{Surface, SurfaceKind};
pub use sampler::{Wrap, sampler_words};

/// A field of a descriptor, by its first bit and its width. None spans two dwords.
#[derive(Clone, Copy)]
struct Field(usize, u32);

impl Field {
    fn get(self, words: &[u32]) -> u32 {
        words[self.0 / 32] >> (self.0 % 32) & u32::MAX >> (32 - self.1)
    }

    fn is_set(self, words: &[u32]) -> bool {
        self.get(words) != 0
    }

    /// The field must still be zero, and `value` must fit.
    fn set(self, words: &mut [u32], value: u32) {
        words[self.0 / 32] |= value << (self.0 % 32);
    }

    /// A level of detail, which has eight bits after the point.
    fn lod(self, words: &[u32]) -> f32 {
        self.get(words) as f32 / 256.0
    }
}
