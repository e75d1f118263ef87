//! The workgroups that have yet to start: those to be timed, and those to be passed over.

use std::collections::VecDeque;
use std::ops::Range;

pub struct Queue {
    total: u64,
    /// Each workgroup before this one has been dealt to a die, or passed over.
    next: u64,
    planned: VecDeque<Range<u64>>,
    /// Dies take turns at workgroups, however fast each gets through its own.
    dealt: Vec<VecDeque<u64>>,
    passed: Vec<Range<u64>>,
}

impl Queue {
    pub fn new(total: u64, dies: usize) -> Queue {
        Queue {
            total,
            next: 0,
            planned: std::iter::once(0..total).collect(),
            dealt: vec![VecDeque::new(); dies],
            passed: Vec::new(),
        }
    }

    pub fn next(&self) -> u64 {
        self.next
    }

    pub fn undealt(&self) -> u64 {
        self.total - self.next
    }

    pub fn has_work_for(&mut self, die: usize) -> bool {
        while self.dealt[die].is_empty() {
            let Some(run) = self.planned.front_mut() else {
                return false;
            };
            let Some(number) = run.next() else {
                self.planned.pop_front();
                continue;
            };
            if number > self.next {
                self.passed.push(self.next..number);
            }
            let dies = self.dealt.len() as u64;
            self.dealt[(number % dies) as usize].push_back(number);
            self.next = number + 1;
        }
        true
    }

    pub fn take(&mut self, die: usize) -> Option<u64> {
        self.has_work_for(die)
            .then(|| self.dealt[die].pop_front())?
    }

    /// Times only `count` of the undealt ones: the middles of equal stretches, or with none the first.
    pub fn plan(&mut self, count: u64, stretches: u64) {
        let (next, left) = (self.next, self.undealt());
        let count = count.min(left);
        let part = |whole: u64, index: u64| {
            (u128::from(whole) * u128::from(index) / u128::from(stretches)) as u64
        };
        let run = |index: u64| {
            let skipped = (part(left - count, index) + part(left - count, index + 1)) / 2;
            next + skipped + part(count, index)..next + skipped + part(count, index + 1)
        };
        self.planned = match stretches {
            0 => std::iter::once(next..next + count).collect(),
            _ => (0..stretches).map(run).collect(),
        };
    }

    /// Deals up to `count` of those that were passed over to the first die, and gives the earliest.
    pub fn take_back(&mut self, count: u64) -> Option<u64> {
        let runs = self.passed.iter_mut().rev();
        let mut numbers = Vec::from_iter(runs.flat_map(|run| run.rev()).take(count as usize));
        numbers.sort();
        self.passed.retain(|run| !run.is_empty());
        self.dealt[0].extend(&numbers);
        numbers.first().copied()
    }

    /// Makes the dies one, and passes over what they had been dealt. Gives how many that is.
    pub fn merge_dies(&mut self) -> u64 {
        let before = self.passed.len();
        let dealt = std::mem::replace(&mut self.dealt, vec![VecDeque::new()]);
        self.passed
            .extend(dealt.into_iter().flatten().map(|number| number..number + 1));
        (self.passed.len() - before) as u64
    }

    pub fn has_passed_over_any(&self) -> bool {
        !self.passed.is_empty()
    }

    /// All that were not taken, in order.
    pub fn rest(mut self) -> Vec<Range<u64>> {
        self.merge_dies();
        self.passed.push(self.next..self.total);
        self.passed.sort_by_key(|run| run.start);
        self.passed.dedup_by(|later, earlier| {
            let follows = earlier.end == later.start;
            earlier.end = if follows { later.end } else { earlier.end };
            follows
        });
        self.passed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cache::hash;

    #[test]
    fn each_workgroup_is_taken_or_left_exactly_once() {
        for seed in 0..500 {
            let mut draws = (0..).map(|index| u64::from(hash(seed * 1000 + index)));
            let mut below = |limit: u64| draws.next().unwrap() % limit;
            let (total, mut dies) = (1 + below(300), 1 + below(6));
            let (mut queue, mut numbers) = (Queue::new(total, dies as usize), Vec::new());
            for _ in 0..100 {
                match below(40) {
                    0 => queue.plan(below(100), below(9)),
                    1 => (_, dies) = (queue.merge_dies(), 1),
                    2 => _ = queue.take_back(below(20)),
                    _ => numbers.extend(queue.take(below(dies) as usize)),
                }
            }
            numbers.extend(queue.rest().into_iter().flatten());
            numbers.sort();
            assert_eq!(numbers, Vec::from_iter(0..total));
        }
    }
}
