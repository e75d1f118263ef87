//! A field of a little-endian structure.

#[derive(Clone, Copy, Debug)]
pub struct Bits {
    /// Counted from the start of the structure.
    first: u16,
    pub width: u8,
}

/// `width` bits, from bit `shift` of the number that starts at `byte`.
pub const fn bits(byte: u16, shift: u16, width: u8) -> Bits {
    Bits {
        first: 8 * byte + shift,
        width,
    }
}

impl Bits {
    pub fn max(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    pub fn get(self, structure: &[u8]) -> u64 {
        let places = self.places().enumerate();
        (places.map(|(n, (byte, bit))| u64::from(structure[byte] >> bit & 1) << n)).sum()
    }

    /// Stores as many of the value's low bits as fit.
    pub fn set(self, structure: &mut [u8], value: u64) {
        for (n, (byte, bit)) in self.places().enumerate() {
            structure[byte] = structure[byte] & !(1 << bit) | ((value >> n) as u8 & 1) << bit;
        }
    }

    fn places(self) -> impl Iterator<Item = (usize, usize)> {
        let first = usize::from(self.first);
        (first..first + usize::from(self.width)).map(|bit| (bit / 8, bit % 8))
    }
}
