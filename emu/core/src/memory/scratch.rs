//! One wave's private memory.

use super::{Span, Storage};

/// Only the part that waves have used so far is cleared between them, or costs memory.
pub(crate) struct Scratch {
    storage: Storage,
    base: u64,
    used: usize,
}

impl Clone for Scratch {
    fn clone(&self) -> Scratch {
        let storage = self.storage.copy_of(self.used);
        Scratch { storage, ..*self }
    }
}

impl Scratch {
    pub fn new(base: u64, bytes: usize) -> Option<Scratch> {
        let storage = Storage::try_new(bytes)?;
        Some(Scratch {
            storage,
            base,
            used: 0,
        })
    }

    pub fn base(&self) -> u64 {
        self.base
    }

    pub fn size(&self) -> usize {
        self.storage.len()
    }

    pub fn used_bytes(&self) -> usize {
        self.used
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        if self.used != 0 {
            self.used_mut().fill(0);
        }
    }

    #[inline(always)]
    pub fn used_mut(&mut self) -> &mut [u8] {
        &mut self.storage.bytes_mut()[..self.used]
    }

    #[inline(always)]
    pub fn used(&self) -> Span<'_> {
        self.storage.span(self.base, 0..self.used)
    }

    /// The used part, extended over `address` if that is in this scratch.
    pub fn reach(&mut self, address: u64) -> Span<'_> {
        let offset = address.wrapping_sub(self.base);
        if offset < self.size() as u64 {
            let needed = (offset as usize + 64).next_multiple_of(1024);
            self.used = self.used.max(needed).min(self.size());
        }
        self.used()
    }
}
