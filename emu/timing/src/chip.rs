//! The whole card: hands out workgroups, and times the compute units a short while each.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gcnemu::Result;
use gcnemu_core::Group;
use gcnemu_device::{Card, Figures, Occupancy, WAVE_SIZE};
use gcnemu_isa_decode::Generation;

use crate::feed::Feed;
use crate::memory::{Memory, Odds};
use crate::path::Cluster;
use crate::queue::Queue;
use crate::sample::{Progress, Sampler, Timed};
use crate::tally::Tally;
use crate::timeline::Timeline;
use crate::unit::{ComputeUnit, Ended, NEVER, Seat, WAVE_SLOTS};
use crate::{Coverage, Options};

/// How many cycles a compute unit may be ahead of the others.
pub const QUANTUM: u64 = 384;
/// The same once waves wait for one another, since they must not see what has yet to happen.
const CLOSE_QUANTUM: u64 = 32;
const CHECKPOINTS_IN_A_SAMPLE: u64 = 8;
/// Each thinning keeps one in so many compute units.
const THINNING: usize = 4;
/// So many polls for each timed wave, while no workgroup ends, are taken for waiting.
const PATIENCE: u64 = 256;
/// Atomics that keep a line this busy may set the pace, which fewer compute units would not show.
const CONTENDED: f64 = 0.5;
/// Contention can multiply a kernel's instructions without bound, so timing stops after so many samples.
const LONGEST_CONTENTION: u64 = 10;

/// What the compute units have in common.
pub struct Shared<'f, 'a> {
    pub figures: &'a Figures,
    pub feed: Feed<'f, 'a>,
    pub memory: Memory<'a>,
    pub clusters: Vec<Cluster>,
    /// By the steps' ids.
    pub tallies: Vec<Tally>,
    pub odds: Vec<Odds>,
    pub timeline: Option<Timeline>,
    pub ended: Vec<Ended>,
    pub issued: u64,
    /// Since a workgroup last ended.
    pub polls: u64,
    pub vm_capacity: usize,
    has_warm_code: bool,
}

impl Shared<'_, '_> {
    pub fn make_room(&mut self) {
        self.tallies.resize(self.feed.steps.len(), Tally::default());
        self.odds.resize(self.feed.steps.len(), Odds::default());
    }

    pub fn fetch(&mut self, seat: Seat, pc: u64, step: usize, now: u64) -> u64 {
        let (Seat { die, cluster }, tally) = (seat, &mut self.tallies[step]);
        let offset = pc.wrapping_sub(self.feed.stage.launch.initial.pc) as u32;
        self.clusters[cluster].fetch(
            offset,
            now,
            self.has_warm_code,
            &mut self.memory,
            die,
            tally,
        )
    }
}

/// Starts the workgroups of one die, a wave at a time.
#[derive(Default)]
struct Dispatcher {
    /// When a slot is free, which it is, and in which compute unit.
    vacancies: BinaryHeap<Reverse<(u64, usize, usize)>>,
    free: f64,
}

pub struct Chip<'f, 'a> {
    shared: Shared<'f, 'a>,
    options: Options,
    units: Vec<ComputeUnit>,
    /// Those that are timed, and the next turn of each compute unit.
    timed: Vec<usize>,
    next_turns: Vec<u64>,
    dispatchers: Vec<Dispatcher>,
    waves_per_workgroup: usize,
    cycles_per_wave: f64,
    queue: Queue,
    sampler: Sampler,
    set_aside: Vec<Group>,
    /// The tallies so far, and what each of the current ones stands for.
    totals: Vec<Tally<f64>>,
    weight: f64,
    now: u64,
    end: u64,
}

impl<'f, 'a> Chip<'f, 'a> {
    /// Here `options` are warm if the kernel has run before, on whatever data.
    pub fn new(
        card: &'a Card,
        occupancy: Occupancy,
        mut feed: Feed<'f, 'a>,
        options: Options,
    ) -> Self {
        let (figures, stage) = (&card.figures, feed.stage);
        let waves = stage
            .launch
            .block
            .iter()
            .product::<u32>()
            .div_ceil(WAVE_SIZE) as usize;
        let count = stage.workgroups.min(figures.compute_units.into()) as usize;
        let slots = u64::from(occupancy.workgroups_per_compute_unit).min(stage.workgroups);
        let (slots, dies) = (
            (slots as usize).clamp(1, WAVE_SLOTS / waves),
            figures.dies as usize,
        );
        let mut dispatchers = Vec::from_iter((0..dies).map(|_| Dispatcher::default()));
        for unit in 0..count {
            dispatchers[unit % dies]
                .vacancies
                .extend((0..slots).map(|slot| Reverse((0, slot, unit))));
        }
        feed.reserve_scratch(count * WAVE_SLOTS);
        Chip {
            shared: Shared {
                figures,
                feed,
                memory: Memory::new(figures, count),
                clusters: (0..count).map(|_| Cluster::new(figures)).collect(),
                tallies: Vec::new(),
                odds: Vec::new(),
                timeline: options.is_detailed.then(Timeline::default),
                ended: Vec::new(),
                issued: 0,
                polls: 0,
                vm_capacity: if card.processor.generation() >= Generation::Gfx9 {
                    63
                } else {
                    15
                },
                has_warm_code: options.is_warm,
            },
            options,
            units: (0..count)
                .map(|index| ComputeUnit::new(index, slots, waves, figures))
                .collect(),
            timed: (0..count).collect(),
            next_turns: vec![NEVER; count],
            dispatchers,
            waves_per_workgroup: waves,
            cycles_per_wave: dies as f64 / figures.waves_per_cycle,
            queue: Queue::new(stage.workgroups, dies),
            sampler: Sampler::new(options.sample, slots, count),
            set_aside: Vec::new(),
            totals: Vec::new(),
            weight: 1.0,
            now: 0,
            end: 0,
        }
    }

    pub fn run(mut self) -> Result<Timed> {
        let interval = self.options.sample / CHECKPOINTS_IN_A_SAMPLE;
        let (mut checkpoint, mut exact_totals) = (interval, Vec::new());
        let abandoned = loop {
            let until = self.now
                + if self.shared.feed.has_waited {
                    CLOSE_QUANTUM
                } else {
                    QUANTUM
                };
            let next = self.run_until(until)?;
            self.check_halt()?;
            if next == NEVER {
                // All may have ended before a dispatcher found that there is no more to start.
                self.now = self.end;
                self.sampler.see_last_start(self.progress());
                break None;
            }
            self.now = next.max(until);
            self.shared.memory.advance(self.now);
            if self.shared.issued >= checkpoint && self.options.coverage != Coverage::Everything {
                checkpoint = self.shared.issued + interval;
                let (was_exact, abandoned) = (self.sampler.is_exact(), self.reason_to_abandon());
                match abandoned {
                    Some(_) => self.abandon(),
                    None => self.reconsider(),
                }
                if was_exact && !self.sampler.is_exact() {
                    self.fold_tallies();
                    exact_totals.clone_from(&self.totals);
                }
                if abandoned.is_some() {
                    self.end = self.end.max(self.now);
                    break abandoned;
                }
            }
        };
        self.fold_tallies();
        let mut started = self.evict(0);
        started.append(&mut self.set_aside);
        started.sort_by_key(Group::number);
        Ok(Timed {
            sampler: self.sampler,
            workgroups: self.shared.feed.stage.workgroups,
            waves_per_workgroup: self.waves_per_workgroup,
            end: self.end,
            contention: self.shared.memory.atomics.hottest,
            tallies: if abandoned.is_some() {
                exact_totals
            } else {
                self.totals
            },
            timeline: self.shared.timeline,
            rest: (started, self.queue.rest()),
            may_poll: self.shared.feed.may_poll,
            has_waited: self.shared.feed.has_waited,
            steps: self.shared.feed.steps,
            abandoned,
        })
    }

    fn progress(&self) -> Progress {
        Progress {
            cycles: self.now,
            instructions: self.shared.issued,
            workgroups: self.sampler.ended(),
        }
    }

    /// Gives when anything next happens.
    fn run_until(&mut self, until: u64) -> Result<u64> {
        let (dies, mut next) = (self.dispatchers.len(), NEVER);
        for die in 0..dies {
            self.dispatch(die, until)?;
        }
        for &unit in &self.timed {
            if self.next_turns[unit] < until {
                self.next_turns[unit] = self.units[unit].run(until, &mut self.shared)?;
            }
            next = next.min(self.next_turns[unit]);
        }
        for ended in self.shared.ended.drain(..) {
            let free = ended.time + u64::from(self.shared.figures.turnaround_cycles);
            self.dispatchers[ended.unit % dies]
                .vacancies
                .push(Reverse((free, ended.slot, ended.unit)));
            self.sampler.see_end(&ended, self.weight);
            (self.end, self.shared.polls) = (self.end.max(ended.time), 0);
        }
        for (die, dispatcher) in self.dispatchers.iter().enumerate() {
            if let Some(Reverse((free, ..))) = dispatcher.vacancies.peek()
                && self.queue.has_work_for(die)
            {
                next = next.min((*free).max(dispatcher.free as u64));
            }
        }
        Ok(next)
    }

    fn dispatch(&mut self, die: usize, until: u64) -> Result<()> {
        while let Some(&Reverse((free, slot, unit))) = self.dispatchers[die].vacancies.peek() {
            let (progress, dispatcher) = (self.progress(), &mut self.dispatchers[die]);
            let at = dispatcher.free.max(free.max(self.now) as f64);
            if at >= until as f64 {
                break;
            }
            let Some(number) = self.queue.take(die) else {
                self.sampler.see_last_start(progress);
                break;
            };
            dispatcher.vacancies.pop();
            dispatcher.free = at + self.cycles_per_wave * self.waves_per_workgroup as f64;
            self.sampler.see_start(progress);
            self.units[unit].admit(slot, number, at, self.cycles_per_wave, &mut self.shared)?;
            self.next_turns[unit] = self.units[unit].next_turn();
        }
        Ok(())
    }

    fn check_halt(&mut self) -> Result<()> {
        let (stage, executed) = (self.shared.feed.stage, self.shared.feed.executed);
        let done = [self.sampler.ended(), executed];
        stage.launch.monitor.set_done(done);
        let limit = stage
            .launch
            .max_instructions
            .filter(|&limit| executed > limit);
        if limit.is_none() && !stage.launch.monitor.is_interrupted() {
            return Ok(());
        }
        Err(stage.unfinished(self.evict(0), done, limit))
    }

    fn resident(&self) -> usize {
        self.timed
            .iter()
            .map(|&unit| self.units[unit].workgroups())
            .sum()
    }

    fn waits_for_the_rest(&self) -> bool {
        let waves = (self.resident() * self.waves_per_workgroup) as u64;
        (self.sampler.is_thinned() || self.queue.has_passed_over_any())
            && self.shared.polls > PATIENCE * (waves + 64)
    }

    fn is_contended(&self) -> bool {
        self.shared.memory.atomics.hottest.timed > CONTENDED * self.now as f64
    }

    /// What a kernel reads from the clock is a result, and needs the whole model.
    fn must_time_all(&self) -> bool {
        self.shared.feed.reads_clock
            && self.options.coverage == Coverage::Sampled
            && self.sampler.is_exact()
    }

    fn reason_to_abandon(&self) -> Option<&'static str> {
        if self.waits_for_the_rest() {
            return Some("the sampled workgroups came to wait for others");
        }
        let is_endless = self.shared.issued > LONGEST_CONTENTION * self.options.sample;
        (is_endless && self.is_contended() && self.sampler.is_exact() && !self.must_time_all())
            .then_some("its contended atomics cannot be sampled")
    }

    fn abandon(&mut self) {
        // Waves do not wait for atomics that return nothing, so those may be far behind.
        let cycles = self
            .now
            .max(self.shared.memory.atomics.hottest.timed as u64);
        self.sampler.abandon(Progress {
            cycles,
            ..self.progress()
        });
    }

    fn reconsider(&mut self) {
        let (progress, resident, feed) = (self.progress(), self.resident(), &self.shared.feed);
        let busy = self
            .timed
            .iter()
            .filter(|&&unit| self.units[unit].workgroups() != 0)
            .count();
        if self.must_time_all() {
            return;
        }
        self.sampler
            .consider(progress, &mut self.queue, feed.may_poll);
        let can_thin = busy > 1 && !feed.has_waited && !self.is_contended();
        if can_thin && self.sampler.wants_thinning(progress, resident, &self.queue) {
            self.thin(busy.div_ceil(THINNING), resident);
        } else if !self.sampler.is_thinned() {
            self.shared.odds.iter_mut().for_each(Odds::fade);
        }
    }

    /// Keeps the busiest compute units.
    fn thin(&mut self, kept: usize, resident: usize) {
        let (progress, count) = (self.progress(), self.timed.len());
        self.fold_tallies();
        self.timed
            .sort_by_key(|&unit| Reverse(self.units[unit].workgroups()));
        let evicted = self.evict(kept);
        // These are needed even where the rest is skipped, in case the sample comes to wait for them.
        self.set_aside.extend(evicted);
        let weight = match self.queue.undealt() {
            0 => resident as f64 / self.resident() as f64,
            _ => count as f64 / kept as f64,
        };
        self.weight *= weight;
        self.shared.memory.thin(weight);
        self.cycles_per_wave *= weight / self.dispatchers.len() as f64;
        let vacancies = self.dispatchers.drain(..).flat_map(|it| it.vacancies);
        let vacancies = vacancies
            .filter(|Reverse((.., unit))| self.timed.contains(unit))
            .collect();
        self.dispatchers = vec![Dispatcher {
            vacancies,
            free: 0.0,
        }];
        self.sampler.thin(kept, progress, &mut self.queue);
    }

    fn evict(&mut self, kept: usize) -> Vec<Group> {
        let now = if kept == 0 {
            self.now.max(self.end)
        } else {
            self.now
        };
        let evict = |unit: usize| self.units[unit].evict(now, &mut self.shared);
        self.timed
            .split_off(kept)
            .into_iter()
            .flat_map(evict)
            .collect()
    }

    fn fold_tallies(&mut self) {
        self.totals
            .resize(self.shared.tallies.len(), Tally::default());
        for (total, tally) in self.totals.iter_mut().zip(&mut self.shared.tallies) {
            total.add(&std::mem::take(tally).real(), self.weight);
        }
    }
}
