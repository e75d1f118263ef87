//! Noticing that a wave spins on memory, so that whoever it waits for gets to run.
//!
//! A wave polls when it reads with a coherent load or an atomic. Seeing the same value at the same
//! address again and again is a spin. A wrong guess costs time, never correctness.

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Polling {
    recent: [u32; 4],
    repeats: u32,
}

impl Polling {
    const REPEATS_OF_A_SPIN: u32 = 8;

    #[inline]
    pub fn saw(&mut self, address: u64, value: u64) {
        let mixed = (address ^ value.rotate_left(32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let signature = (mixed >> 32) as u32 | 1;
        if self.recent.contains(&signature) {
            self.repeats = self.repeats.saturating_add(1);
        } else {
            self.recent = [signature, self.recent[0], self.recent[1], self.recent[2]];
            self.repeats = 0;
        }
    }

    #[inline]
    pub fn is_spinning(&self) -> bool {
        self.repeats >= Polling::REPEATS_OF_A_SPIN
    }

    /// After giving way, one more unchanged poll is enough to give way again.
    pub fn gave_way(&mut self) {
        self.repeats = Polling::REPEATS_OF_A_SPIN - 1;
    }
}
