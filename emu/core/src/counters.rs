//! vmcnt, lgkmcnt and expcnt.
//!
//! A memory operation takes effect when it is issued, but counts as outstanding until an
//! `s_waitcnt` demands otherwise, which is the latest that hardware could finish it. Issuing and
//! waiting compose into one [`Change`] for a whole block, so neither costs anything by itself.

use gcnemu_isa_decode::{Generation, WaitCounts};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Counter {
    Vm,
    Lgkm,
    Exp,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(4))]
pub(crate) struct Counters([u8; 4]);

impl Counters {
    pub fn get(self, counter: Counter) -> u32 {
        self.0[counter as usize].into()
    }
}

/// Takes each count to `min(count + issued, ceiling)`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Change {
    issued: [u8; 4],
    ceiling: [u8; 4],
    capacity: [u8; 4],
}

impl Change {
    pub fn none(generation: Generation) -> Change {
        let capacity = [
            if generation >= Generation::Gfx9 {
                63
            } else {
                15
            },
            15,
            7,
            0,
        ];
        Change {
            issued: [0; 4],
            ceiling: capacity,
            capacity,
        }
    }

    /// A full counter stalls the wave until an operation finishes.
    pub fn issue(&mut self, counter: Counter) {
        let index = counter as usize;
        self.issued[index] = (self.issued[index] + 1).min(self.capacity[index]);
        self.ceiling[index] = (self.ceiling[index] + 1).min(self.capacity[index]);
    }

    #[inline(always)]
    pub fn issues(&self) -> bool {
        self.issued != [0; 4]
    }

    pub fn wait(&mut self, counts: WaitCounts) {
        for (ceiling, count) in self
            .ceiling
            .iter_mut()
            .zip([counts.vm, counts.lgkm, counts.exp])
        {
            *ceiling = count.min(*ceiling);
        }
    }

    /// All four bytes at once: no count reaches 128, so nothing carries from one to the next.
    #[inline(always)]
    pub fn apply(&self, counters: Counters) -> Counters {
        const TOP: u32 = 0x8080_8080;
        let raised = u32::from_le_bytes(counters.0) + u32::from_le_bytes(self.issued);
        let ceiling = u32::from_le_bytes(self.ceiling);
        let excess = (raised | TOP) - ceiling;
        let over = excess & TOP;
        Counters((raised - (excess & (over - (over >> 7)))).to_le_bytes())
    }
}
