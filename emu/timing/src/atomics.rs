//! Atomics on one line take turns, whichever compute units they come from.

use crate::cache::hash;
use crate::record::Sector;

const QUEUES: usize = 4096;

/// The cycles that atomics have taken on one line.
#[derive(Clone, Copy, Default)]
pub struct Contention {
    pub timed: f64,
    /// If the compute units that are no longer timed all use the same line.
    pub at_most: f64,
}

#[derive(Clone, Copy, Default)]
struct Queue {
    free: u64,
    busy: Contention,
}

pub struct Atomics {
    queues: Vec<Queue>,
    pub hottest: Contention,
    /// How many compute units a timed one stands for.
    pub weight: f64,
}

impl Atomics {
    pub fn new() -> Atomics {
        Atomics {
            queues: Vec::new(),
            hottest: Contention::default(),
            weight: 1.0,
        }
    }

    /// Gives when they are done.
    pub fn pass(&mut self, sector: Sector, cycles: u64, now: u64) -> u64 {
        self.queues.resize(QUEUES, Queue::default());
        let Queue { free, busy } = &mut self.queues[hash(sector.number()) as usize % QUEUES];
        *free = now.max(*free) + cycles;
        busy.timed += cycles as f64;
        busy.at_most += cycles as f64 * self.weight;
        self.hottest = Contention {
            timed: self.hottest.timed.max(busy.timed),
            at_most: self.hottest.at_most.max(busy.at_most),
        };
        *free
    }
}
