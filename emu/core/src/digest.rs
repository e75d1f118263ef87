//! A quick hash of a workgroup's state.

#[derive(Default)]
pub(crate) struct Digest(u64);

impl Digest {
    pub fn add(&mut self, value: u64) {
        let product = u128::from(self.0 ^ value ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        self.0 = product as u64 ^ (product >> 64) as u64;
    }

    /// An even number of them.
    pub fn words(&mut self, words: &[u32]) {
        for &[low, high] in words.as_chunks().0 {
            self.add(u64::from(low) | u64::from(high) << 32);
        }
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        let (eights, rest) = bytes.as_chunks();
        eights
            .iter()
            .for_each(|&eight| self.add(u64::from_le_bytes(eight)));
        rest.iter().for_each(|&byte| self.add(byte.into()));
    }

    pub fn finish(self) -> u64 {
        self.0
    }
}
