//! Buffers in a GPU's memory, and the numbers that go in them.

use crate::Argument;

/// An allocation in the global memory of the [`Gpu`](crate::Gpu) that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Buffer {
    pub(crate) gpu: u64,
    pub(crate) address: u64,
    pub(crate) size: usize,
}

impl Buffer {
    /// Its size in bytes.
    pub fn size(self) -> usize {
        self.size
    }

    /// The address at which kernels see it.
    pub fn address(self) -> u64 {
        self.address
    }
}

mod sealed {
    pub trait Bytes: Copy {
        fn read(bytes: &[u8]) -> Self;
        fn write(self, bytes: &mut [u8]);
    }
}

/// A number that can be an argument, or an element of a buffer.
pub trait Scalar: sealed::Bytes {}

macro_rules! scalars {
    ($($type:ty)*) => {$(
        impl Scalar for $type {}

        impl sealed::Bytes for $type {
            #[inline]
            fn read(bytes: &[u8]) -> Self {
                Self::from_le_bytes(std::array::from_fn(|index| bytes[index]))
            }

            #[inline]
            fn write(self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&self.to_le_bytes());
            }
        }

        impl From<$type> for Argument {
            fn from(value: $type) -> Argument {
                Argument::Value(value.to_le_bytes().into())
            }
        }
    )*};
}

scalars!(i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);
