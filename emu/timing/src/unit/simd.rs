//! A SIMD's arbiter: which of its waves issue in a turn.

use gcnemu_core::lanes_of;

use super::NEVER;
use crate::step::{TURN, UNITS, Unit};

pub const SIMD_SLOTS: usize = 10;

pub struct Simd {
    pub next_turn: u64,
    /// When each unit can take an instruction.
    pub free: [u64; UNITS],
    /// For each slot: when its wave's next instruction is ready, and for which unit.
    pub ready: [u64; SIMD_SLOTS],
    pub needs: [Unit; SIMD_SLOTS],
    /// When the wave started, and when it last had the vector or the matrix ALU.
    pub started: [u64; SIMD_SLOTS],
    computed: [u64; SIMD_SLOTS],
    slots: usize,
}

impl Simd {
    pub fn new(slots: usize) -> Simd {
        Simd {
            next_turn: NEVER,
            free: [0; UNITS],
            ready: [NEVER; SIMD_SLOTS],
            needs: [Unit::Scalar; SIMD_SLOTS],
            started: [0; SIMD_SLOTS],
            computed: [0; SIMD_SLOTS],
            slots,
        }
    }

    #[inline]
    fn earliest(&self, slot: usize) -> u64 {
        self.ready[slot].max(self.free[self.needs[slot] as usize])
    }

    /// Gives masks of the slots that could issue now, and of those that do. The waves take turns at
    /// arithmetic, and each other unit goes to the oldest.
    #[inline]
    pub fn begin_turn(&mut self, now: u64) -> (u64, u64) {
        let (mut able, mut next) = (0u64, NEVER);
        for slot in 0..self.slots.min(SIMD_SLOTS) {
            let earliest = self.earliest(slot);
            able |= u64::from(earliest <= now) << slot;
            next = next.min(if earliest <= now { NEVER } else { earliest });
        }
        self.next_turn = next.next_multiple_of(TURN);
        // Each claim is a rank above the slot's number.
        let mut claims = [u64::MAX; UNITS];
        for slot in lanes_of(able) {
            let (unit, rank) = match self.needs[slot] {
                Unit::Vector | Unit::Matrix => (Unit::Vector, self.computed[slot]),
                unit => (unit, self.started[slot]),
            };
            claims[unit as usize] = claims[unit as usize].min(rank << 4 | slot as u64);
        }
        if let Some(computed) = self
            .computed
            .get_mut(claims[Unit::Vector as usize] as usize & 15)
        {
            *computed = now;
        }
        (
            able,
            claims
                .iter()
                .fold(0, |chosen, claim| chosen | 1 << (claim & 15))
                & able,
        )
    }

    /// Makes sure that these slots get a turn when they can use one.
    #[inline]
    pub fn wake(&mut self, slots: u64) {
        let next = lanes_of(slots).fold(NEVER, |next, slot| next.min(self.earliest(slot)));
        self.next_turn = self.next_turn.min(next.next_multiple_of(TURN));
    }
}
