//! Decides, while a launch runs, how much of it to time.
//!
//! Many workgroups: only some stretches of the grid are timed, and the rest go at their rate. Long
//! workgroups: only some compute units go on, each with its share of the bandwidth ("thinning").

mod estimate;

pub use estimate::{Estimate, Timed};

use crate::queue::Queue;
use crate::unit::Ended;

/// In samples: a launch of this size is timed whole. Thinning is the rougher of the two ways, so it
/// begins only to save more.
const AFFORDABLE: f64 = 3.0;
const WORTH_THINNING: f64 = 10.0;
/// The caches settle before the first thinning, and the waves before each later one.
const FIRST_THINNING: f64 = 3.0;
const LATER_THINNINGS: f64 = 0.5;
const STRETCHES: u64 = 8;

#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub cycles: u64,
    pub instructions: u64,
    pub workgroups: u64,
}

#[derive(Clone, Copy, Default)]
struct Work {
    workgroups: u64,
    instructions: u64,
    /// The instructions of the longest, and when the last ended.
    longest: u64,
    end: u64,
}

impl Work {
    fn mean(self) -> f64 {
        self.instructions as f64 / self.workgroups.max(1) as f64
    }
}

#[derive(Default)]
pub struct Sampler {
    /// The instructions that a sample should have.
    size: f64,
    /// The workgroups that one compute unit holds, and the units that are timed.
    slots: u64,
    units: u64,
    /// After thinning: how many more workgroups each of those would start in the real launch.
    owed: Option<f64>,
    is_planned: bool,
    /// The workgroups that the timed units would run besides the planned ones.
    omitted: f64,
    /// Before anything was left out; at the last thinning; from the first planned start to the last.
    exact: Option<Progress>,
    thinned: Progress,
    opened: Option<Progress>,
    closed: Option<Progress>,
    /// What has been timed to its end: all, and the workgroups from `first_sampled` on.
    ended: Work,
    sampled: Work,
    first_sampled: u64,
    /// The instructions of the longest wave that has been timed.
    longest_wave: u64,
    /// The workgroups on compute units no longer timed that those stand for, and their instructions.
    mirrored: [f64; 2],
}

impl Sampler {
    pub fn new(size: u64, slots: usize, units: usize) -> Sampler {
        Sampler {
            size: size as f64,
            slots: slots as u64,
            units: units as u64,
            ..Sampler::default()
        }
    }

    pub fn ended(&self) -> u64 {
        self.ended.workgroups
    }

    pub fn is_thinned(&self) -> bool {
        self.owed.is_some()
    }

    pub fn is_exact(&self) -> bool {
        self.exact.is_none()
    }

    pub fn abandon(&mut self, now: Progress) {
        self.exact.get_or_insert(now);
    }

    pub fn see_start(&mut self, now: Progress) {
        self.owed
            .iter_mut()
            .for_each(|owed| *owed -= (self.units as f64).recip());
        if self.is_planned {
            self.opened.get_or_insert(now);
        }
    }

    /// A die has no more to start, so the load falls from here on.
    pub fn see_last_start(&mut self, now: Progress) {
        if self.omitted > 0.0 {
            self.closed.get_or_insert(now);
        }
    }

    /// Its compute unit stands for `weight` of them.
    pub fn see_end(&mut self, ended: &Ended, weight: f64) {
        self.longest_wave = self.longest_wave.max(ended.longest_wave);
        self.mirrored[0] += weight - 1.0;
        self.mirrored[1] += (weight - 1.0) * ended.instructions as f64;
        let is_sampled = ended.number >= self.first_sampled;
        for work in [&mut self.ended]
            .into_iter()
            .chain(is_sampled.then_some(&mut self.sampled))
        {
            work.workgroups += 1;
            work.instructions += ended.instructions;
            work.longest = work.longest.max(ended.instructions);
            work.end = work.end.max(ended.time);
        }
    }

    /// The instructions of a workgroup, taking those that run to be half done. Until one has ended,
    /// there is no telling.
    fn length(&self, now: Progress) -> f64 {
        let instructions = (now.instructions - self.thinned.instructions) as f64;
        let begun = now.workgroups - self.thinned.workgroups + self.slots * self.units / 2;
        match self.ended.workgroups {
            0 => f64::INFINITY,
            _ => (instructions / begun.max(1) as f64).max(self.ended.mean()),
        }
    }

    fn left(&self, queue: &Queue) -> f64 {
        let owed = self
            .owed
            .map(|owed| (owed * self.units as f64).round().max(0.0));
        owed.unwrap_or(queue.undealt() as f64)
    }

    /// Whether the compute units would take too long, with `resident` workgroups to finish.
    pub fn wants_thinning(&self, now: Progress, resident: usize, queue: &Queue) -> bool {
        let (wait, worthwhile) = match self.is_thinned() {
            true => (LATER_THINNINGS, AFFORDABLE),
            false => (FIRST_THINNING, WORTH_THINNING),
        };
        let least = (self.left(queue) - self.omitted).min((2 * self.slots * self.units) as f64);
        now.instructions >= self.thinned.instructions + (wait * self.size) as u64
            && self.closed.is_none()
            && (least.max(0.0) + resident as f64 / 2.0) * self.length(now) > worthwhile * self.size
    }

    pub fn thin(&mut self, units: usize, now: Progress, queue: &mut Queue) {
        let (dealt, all) = (queue.merge_dies(), self.units as f64);
        // The busiest compute unit decides when a launch ends.
        let first = || ((dealt + queue.undealt()) as f64 / all).ceil();
        self.owed.get_or_insert_with(first);
        let length = self.length(now);
        (self.units, self.thinned) = (units as u64, now);
        self.plan(length, now, queue, STRETCHES);
    }

    /// Workgroups that may wait for earlier ones are timed without gaps.
    pub fn consider(&mut self, now: Progress, queue: &mut Queue, may_wait: bool) {
        let (round, length, left) = (self.slots * self.units, self.length(now), self.left(queue));
        let is_large = left * length > AFFORDABLE * self.size && left >= 4.0 * round as f64;
        if !self.is_planned && now.workgroups >= round && is_large {
            let stretches = ((self.size / length) as u64 / round).clamp(STRETCHES / 2, STRETCHES);
            self.plan(length, now, queue, if may_wait { 0 } else { stretches });
        }
    }

    fn plan(&mut self, length: f64, now: Progress, queue: &mut Queue, stretches: u64) {
        let (round, left) = ((self.slots * self.units) as f64, self.left(queue));
        // Whole rounds are left out, so that the last is as full as it would be.
        let wanted = (self.size / length).max(2.0 * round);
        self.omitted = ((left - wanted) / round).floor().max(0.0) * round;
        let count = (left - self.omitted) as u64;
        // A fast die may have dealt the whole grid, to dies that were then made one.
        let first = queue.take_back(count.saturating_sub(queue.undealt()));
        queue.plan(count, stretches);
        self.first_sampled = if self.omitted > 0.0 {
            first.unwrap_or(queue.next())
        } else {
            0
        };
        self.exact.get_or_insert(now);
        (self.is_planned, self.opened, self.sampled) = (true, None, Work::default());
    }
}
