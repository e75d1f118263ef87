//! Extrapolates from what was timed to the whole launch, and says how far that can be trusted.

use std::ops::Range;

use gcnemu_core::{Executed, Group, LongestWave};

use super::{Progress, Sampler};
use crate::atomics::Contention;
use crate::step::{Step, TURN};
use crate::tally::{Count, Stall, Tally};
use crate::timeline::Timeline;

/// Workgroups that were not timed count as they are in the sample, unless they differ by more.
const LIKENESS: f64 = 0.05;
/// Workgroups are uneven if one has this many times the mean of their instructions.
const UNEVEN: f64 = 1.5;

/// What has been timed of a launch.
pub struct Timed {
    pub sampler: Sampler,
    pub workgroups: u64,
    pub waves_per_workgroup: usize,
    pub end: u64,
    /// Of the line with the most.
    pub contention: Contention,
    pub steps: Vec<Step>,
    /// For each step. Thinned stretches count for as many compute units as they stand for.
    pub tallies: Vec<Tally<f64>>,
    pub timeline: Option<Timeline>,
    /// The workgroups that were started but not finished, and those that were not started.
    pub rest: (Vec<Group>, Vec<Range<u64>>),
    pub may_poll: bool,
    pub has_waited: bool,
    /// Why timing was given up. Only the time before anything was left out then counts.
    pub abandoned: Option<&'static str>,
}

/// For the whole launch, without its fixed cost.
pub struct Estimate {
    pub cycles: f64,
    pub instructions: f64,
    /// Takes the tallies to the whole launch.
    pub scale: f64,
    pub timed_workgroups: u64,
    /// Whether there is a sign that the sample is unlike the rest.
    pub is_rough: bool,
    pub notes: Vec<String>,
}

impl Estimate {
    fn doubt(&mut self, why: &str) {
        self.is_rough = true;
        let note = format!("A rough figure: {why}. `--time-all` times every workgroup.");
        self.notes.push(note);
    }
}

impl Timed {
    /// `rest` is what executing the other workgroups gave, unless they were skipped.
    pub fn estimate(&self, rest: Option<Executed>) -> Estimate {
        let executed = rest.map(|rest| rest.instructions);
        let tallied: f64 = self.tallies.iter().map(|it| it[Count::Executions]).sum();
        let mut estimate = Estimate {
            cycles: self.end as f64,
            instructions: tallied,
            scale: 1.0,
            timed_workgroups: self.sampler.ended(),
            is_rough: false,
            notes: Vec::new(),
        };
        match (self.sampler.exact, self.abandoned) {
            (None, _) => return estimate,
            (Some(exact), Some(why)) => {
                self.extend_start(&mut estimate, exact, executed);
                estimate.doubt(&format!(
                    "it is from the start of the launch alone, since {why}"
                ));
            }
            (Some(exact), None) => self.extend_sample(&mut estimate, exact, executed),
        }
        // Where waves poll, their length depends on the host's threads.
        if let Some(rest) = rest.filter(|_| !self.may_poll) {
            self.wait_for_straggler(&mut estimate, rest.longest, tallied);
        }
        estimate.scale = estimate.instructions / tallied.max(1.0);
        estimate
    }

    /// A wave that was not timed may outlast all the others, even if it never waits for memory.
    fn wait_for_straggler(&self, estimate: &mut Estimate, wave: LongestWave, tallied: f64) {
        let own_stalls = |it: &Tally<f64>| {
            it.stalls[Stall::Fetch as usize] + it.stalls[Stall::Dependency as usize]
        };
        let stalls: f64 = self.tallies.iter().map(own_stalls).sum();
        let timed_wave = self.sampler.longest_wave as f64;
        let pace = TURN as f64 + stalls / tallied.max(1.0);
        let excess = (wave.instructions as f64 - timed_wave) * pace;
        let share = (wave.workgroup + 1) as f64 / self.workgroups as f64;
        let end = (estimate.cycles * share + excess).max(wave.instructions as f64 * TURN as f64);
        let is_long = wave.instructions as f64 > UNEVEN * timed_wave && timed_wave > 0.0;
        if is_long && end > (1.0 + LIKENESS) * estimate.cycles {
            estimate.cycles = end;
            estimate.doubt(&format!(
                "workgroup {} was not timed, and has a wave of {} instructions that ends last",
                wave.workgroup, wave.instructions
            ));
        }
    }

    /// Whether there is no estimate unless the rest is executed.
    pub fn needs_the_rest(&self) -> bool {
        let round = self.sampler.slots * self.sampler.units;
        let least = if self.may_poll { 1 } else { round };
        self.abandoned.is_some() && self.sampler.exact.is_some_and(|it| it.workgroups < least)
    }

    fn extend_start(&self, estimate: &mut Estimate, exact: Progress, executed: Option<u64>) {
        let factor = match executed.filter(|_| self.needs_the_rest()) {
            Some(executed) => executed as f64 / exact.instructions as f64,
            None => self.workgroups as f64 / exact.workgroups as f64,
        };
        estimate.cycles = exact.cycles as f64 * factor;
        estimate.instructions *= factor;
        estimate.timed_workgroups = exact.workgroups;
    }

    fn extend_sample(&self, estimate: &mut Estimate, exact: Progress, executed: Option<u64>) {
        let Sampler {
            ended,
            sampled,
            omitted,
            mirrored,
            ..
        } = self.sampler;
        let untimed = (self.workgroups - ended.workgroups) as f64;
        let expected = (mirrored[1] + (untimed - mirrored[0]) * sampled.mean()).max(untimed);
        // Where waves poll, the count depends on the host's threads.
        let counted = executed
            .filter(|_| !self.may_poll)
            .map(|it| it.saturating_sub(ended.instructions) as f64);
        estimate.instructions = ended.instructions as f64 + counted.unwrap_or(expected);

        // Shorter workgroups on other compute units do not make the timed ones end sooner.
        let matters =
            |ratio: &f64| *ratio > 1.0 + LIKENESS || *ratio < 1.0 - LIKENESS && omitted > 0.0;
        let ratio = counted
            .map(|counted| counted / expected)
            .filter(|it| it.is_finite())
            .filter(matters);
        let factor = ratio.unwrap_or(1.0);
        // A long workgroup from before the sample runs beside the omitted ones.
        let last = sampled.end as f64 + omitted * self.cycles_for_each() * factor;
        estimate.cycles = estimate.cycles.max(last);
        if self.sampler.is_thinned() {
            estimate.cycles +=
                self.end.saturating_sub(exact.cycles) as f64 * (factor - 1.0).max(0.0);
        }

        estimate.notes.push(self.extent(executed.is_some()));
        estimate.notes.extend(ratio.map(|ratio| {
            format!(
                "The rest ran {ratio:.2} times as many instructions each, and are scaled by that."
            )
        }));
        if self.may_poll {
            estimate.notes.push("The rest is taken to be like the sample, unchecked, since the kernel has coherent loads or returning atomics.".into());
        }
        // These cannot be in workgroups like the timed ones, and could all be in one.
        let excess = counted.map_or(0.0, |counted| counted - untimed * ended.longest as f64);
        let excess_cycles = excess * TURN as f64 / self.waves_per_workgroup as f64;
        if ratio.is_some()
            || ended.longest as f64 > UNEVEN * ended.mean()
            || excess_cycles > LIKENESS * estimate.cycles
        {
            estimate.doubt("the workgroups differ in length, and a few long ones outside the sample could add much");
        }
        if self.contention.at_most > (1.0 + LIKENESS) * self.end as f64 {
            estimate.doubt("atomics take longer if the other compute units update the same lines");
        }
    }

    /// The pace at which the sampled workgroups ended.
    fn cycles_for_each(&self) -> f64 {
        let Sampler {
            opened,
            closed,
            sampled,
            ..
        } = self.sampler;
        opened.zip(closed).map_or(0.0, |(from, to)| {
            // Workgroups tend to end in bursts, so instructions are the better count, unless waves spin.
            let done = match self.has_waited {
                true => (to.workgroups - from.workgroups) as f64,
                false => (to.instructions - from.instructions) as f64 / sampled.mean(),
            };
            to.cycles.saturating_sub(from.cycles) as f64 / done.max(1.0)
        })
    }

    fn extent(&self, is_rest_executed: bool) -> String {
        let (timed, all) = (self.sampler.ended(), self.workgroups);
        let units = match self.sampler.is_thinned() {
            true => format!(
                ", in the end on {} of the compute units",
                self.sampler.units
            ),
            false => String::new(),
        };
        let rest = if is_rest_executed { "only" } else { "not" };
        format!(
            "Sampled: {timed} of {all} workgroups were timed{units}, and the rest {rest} executed."
        )
    }
}
