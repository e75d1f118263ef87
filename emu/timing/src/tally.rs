//! What is counted for each instruction.

use std::ops::{Index, IndexMut};

/// Why a wave cannot issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stall {
    VectorMemory,
    ScalarMemory,
    Lds,
    Barrier,
    /// Other waves have the unit.
    Busy,
    /// After a jump, or a miss in the instruction cache.
    Fetch,
    /// Wait states, sleep, or a scalar instruction behind a vector one.
    Dependency,
}

impl Stall {
    pub const ALL: [Stall; 7] = {
        use Stall::*;
        [
            VectorMemory,
            ScalarMemory,
            Lds,
            Barrier,
            Busy,
            Fetch,
            Dependency,
        ]
    };

    /// In JSON.
    pub fn key(self) -> &'static str {
        [
            "vector_memory",
            "scalar_memory",
            "lds",
            "barrier",
            "busy_unit",
            "fetch",
            "dependency",
        ][self as usize]
    }

    /// Completes "waiting for …".
    pub fn cause(self) -> &'static str {
        [
            "vector memory",
            "scalar memory",
            "LDS",
            "barriers",
            "a busy unit",
            "instruction fetch",
            "dependencies",
        ][self as usize]
    }
}

#[derive(Clone, Copy)]
pub enum Count {
    Executions,
    ActiveLanes,
    VectorCycles,
    MatrixCycles,
    ScalarCycles,
    LdsCycles,
    ConflictCycles,
    L1Cycles,
    /// What L1 would take if the lanes' data were contiguous.
    CoalescedCycles,
    L1Lookups,
    L1Misses,
    ScalarLookups,
    ScalarMisses,
    FetchLookups,
    FetchMisses,
    L2Reads,
    L2Misses,
    LastLevelMisses,
    L2Bytes,
    /// To the last-level cache if there is one.
    BytesBeyondL2,
    MemoryBytes,
}

const COUNTS: usize = Count::MemoryBytes as usize + 1;

/// Whole numbers while a launch is timed, and scaled to the whole grid afterwards.
#[derive(Clone, Copy, Default)]
pub struct Tally<T = u64> {
    pub stalls: [T; Stall::ALL.len()],
    counts: [T; COUNTS],
}

impl<T> Index<Count> for Tally<T> {
    type Output = T;

    fn index(&self, count: Count) -> &T {
        &self.counts[count as usize]
    }
}

impl<T> IndexMut<Count> for Tally<T> {
    fn index_mut(&mut self, count: Count) -> &mut T {
        &mut self.counts[count as usize]
    }
}

impl Tally {
    pub fn real(&self) -> Tally<f64> {
        Tally {
            stalls: self.stalls.map(|it| it as f64),
            counts: self.counts.map(|it| it as f64),
        }
    }
}

impl Tally<f64> {
    pub fn add(&mut self, other: &Tally<f64>, weight: f64) {
        let own = self.stalls.iter_mut().chain(&mut self.counts);
        for (own, other) in own.zip(other.stalls.iter().chain(&other.counts)) {
            *own += other * weight;
        }
    }
}
