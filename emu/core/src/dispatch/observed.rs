//! Runs a grid on one thread for an observer, in an order that only a seed changes; and proves hangs.
//!
//! A workgroup that comes back to the very state that it had, while nothing outside it changed, will
//! go round for ever unless another changes something. The launch hangs when that is so of all the
//! workgroups that the device holds, or of one that reads nothing from outside.

use std::collections::{HashSet, VecDeque};
use std::time::{Duration, Instant};

use gcnemu_diagnostic::Result;
use gcnemu_isa_decode::generate::Random;

use super::start::Starter;
use super::workgroup::{Allowance, Outcome, Workgroup};
use super::{Dispatch, report};
use crate::block::Block;
use crate::float::host::DefaultMode;
use crate::memory::Memory;
use crate::observe::{Contact, Observation, Observer};
use crate::program::Program;
use crate::stepper::Context;

/// The instructions of a wave's turn, and of a workgroup's, in which every wave gets some.
const WAVE_TURN: u64 = 1 << 11;
const WORKGROUP_TURN: u64 = 1 << 16;
/// A workgroup that runs this long gives way, in case it spins in a way that goes unnoticed.
const PATIENCE: u64 = 1 << 22;
/// How many workgroups take turns without a stall to force them.
const SUSPECTS: usize = 64;
const SHUFFLED_WORKGROUPS: usize = 8;
/// A shuffled schedule proves nothing, so it is left after this long without a change.
const SHUFFLED_QUIET: u64 = 1 << 20;
const REMEMBERED_STATES: usize = 1 << 10;

#[derive(Clone, Copy, Debug, Default)]
pub struct Order {
    pub seed: Option<u64>,
    pub proves_hangs: bool,
    /// How long a copy of the host's may take to release waves that wait on device memory.
    pub host_patience: Duration,
}

struct Resident {
    workgroup: Box<Workgroup>,
    /// Its instructions since it last gave way, and since it last changed anything outside.
    run: u64,
    quiet: u64,
    cycle: Cycle,
}

/// What is known of a workgroup since the last change outside it.
#[derive(Default)]
struct Cycle {
    changes: u64,
    states: HashSet<u64>,
    /// A state that has come twice, and what it has read since.
    anchor: Option<u64>,
    contact: Contact,
    is_proved: bool,
}

impl Cycle {
    fn see(&mut self, state: u64, contact: Contact) {
        self.contact.has_read |= contact.has_read;
        self.contact.has_read_host |= contact.has_read_host;
        let is_new = self.states.insert(state);
        if self.anchor == Some(state) {
            self.is_proved |= !self.contact.has_read_host;
        } else if !is_new && self.anchor.is_none() {
            (self.anchor, self.contact) = (Some(state), Contact::default());
        } else if is_new && self.states.len() > REMEMBERED_STATES {
            self.states.clear();
            self.anchor = None;
        }
    }
}

struct Turns {
    /// What the launch's limit still allows, and what this turn has used.
    allowed: u64,
    spent: u64,
    quota: u64,
    random: Option<Random>,
    is_shuffled: bool,
}

impl Turns {
    fn shuffler(&mut self) -> Option<&mut Random> {
        self.random.as_mut().filter(|_| self.is_shuffled)
    }

    /// As often short as long.
    fn length(&mut self, longest: u64) -> u64 {
        let shuffled = |random: &mut Random| 1 + ((random.bits() % longest) >> random.below(12));
        self.shuffler().map_or(longest, shuffled)
    }
}

impl Allowance for Turns {
    fn next_turn(&mut self) -> Option<(u64, bool)> {
        let left = self.allowed - self.spent;
        match left.checked_sub(Block::MAX_INSTRUCTIONS.into()) {
            _ if left == 0 || self.spent >= self.quota => None,
            Some(clear @ 1..) => Some((clear.min(self.length(WAVE_TURN)), false)),
            _ => Some((left, true)),
        }
    }

    fn spend(&mut self, instructions: u64) {
        self.spent += instructions;
    }

    fn passes_over(&mut self) -> bool {
        self.shuffler().is_some_and(|random| random.percent(60))
    }
}

struct Driver<'d, 'a> {
    cx: &'d mut Context<'a>,
    starter: Starter<'a>,
    order: Order,
    turns: Turns,
    workgroups: u64,
    next: u64,
    parked: VecDeque<Resident>,
    spare: Option<Box<Workgroup>>,
    /// Counts the turns that changed something outside their workgroup, and how many workgroups
    /// have been proved to go round since the last.
    changes: u64,
    going_round: usize,
    all_round_since: Option<Instant>,
}

/// Like [`dispatch`](super::dispatch), for a program that is observed.
pub fn dispatch_observed(
    program: &Program,
    memory: &mut Memory,
    launch: &Dispatch,
    order: Order,
    observer: &mut dyn Observer,
) -> Result<u64> {
    let (workgroups, _mode) = (launch.begin(memory)?, DefaultMode::enter());
    let mut cx = Context::new(program, memory, launch, launch.entry());
    cx.observation = Some(Observation::new(observer));
    let mut driver = Driver {
        starter: Starter::new(launch, cx.surroundings.generation),
        cx: &mut cx,
        order,
        turns: Turns {
            allowed: launch.max_instructions.unwrap_or(u64::MAX),
            spent: 0,
            quota: 0,
            random: order.seed.map(Random::new),
            is_shuffled: false,
        },
        workgroups,
        next: 0,
        parked: VecDeque::new(),
        spare: None,
        changes: 1,
        going_round: 0,
        all_round_since: None,
    };
    driver.drive().map(|()| launch.monitor.instructions())
}

impl<'a> Driver<'_, 'a> {
    fn observation(&mut self) -> &mut Observation<'a> {
        self.cx
            .observation
            .as_mut()
            .expect("it is taken only during an instruction")
    }

    fn drive(&mut self) -> Result<()> {
        let mut room = 0;
        while let Some(mut resident) = self.choose(room)? {
            let (outcome, contact) = self.run(&mut resident)?;
            if matches!(outcome, Outcome::Finished) {
                self.observation().observer.finish();
                (self.spare, room) = (Some(resident.workgroup), 0);
                continue;
            }
            let is_alone = self.study(&mut resident, contact);
            let is_waiting = matches!(outcome, Outcome::Stalled) || resident.cycle.is_proved;
            room = match is_waiting {
                true => usize::MAX,
                false if resident.run >= PATIENCE => SUSPECTS,
                false => 0,
            };
            if room == 0 {
                self.parked.push_front(resident);
            } else {
                resident.run = 0;
                self.parked.push_back(resident);
            }
            self.check_halt(is_alone)?;
        }
        Ok(())
    }

    fn can_admit(&self, room: usize) -> bool {
        self.next < self.workgroups
            && self.parked.len() < room.min(self.cx.dispatch.resident_workgroups)
    }

    /// A new workgroup if fewer than `room` are parked, and otherwise one of those.
    fn choose(&mut self, mut room: usize) -> Result<Option<Resident>> {
        if let Some(random) = &mut self.turns.random {
            let near = self.parked.len().clamp(1, SHUFFLED_WORKGROUPS);
            if !self.parked.is_empty() {
                self.parked.swap(0, random.below(near));
            }
            room = room.max(random.below(SHUFFLED_WORKGROUPS + 1));
        }
        if !self.can_admit(room.max(1)) {
            let resumed = self.parked.pop_front();
            if let Some(resident) = &resumed {
                self.observation()
                    .observer
                    .enter(resident.workgroup.number, 0);
            }
            return Ok(resumed);
        }
        let (launch, number) = (self.cx.dispatch, self.next);
        let workgroup = self
            .spare
            .take()
            .or_else(|| Workgroup::new(launch, self.cx.program.layout));
        let mut workgroup = workgroup.ok_or_else(report::no_private_memory)?;
        workgroup.start(number, launch.id_of(number), &mut self.starter);
        self.next += 1;
        self.observation()
            .observer
            .enter(number, workgroup.ready.count_ones() as usize);
        Ok(Some(Resident {
            workgroup,
            run: 0,
            quiet: 0,
            cycle: Cycle::default(),
        }))
    }

    fn run(&mut self, resident: &mut Resident) -> Result<(Outcome, Contact)> {
        let (launch, turns) = (self.cx.dispatch, &mut self.turns);
        turns.is_shuffled = resident.quiet < SHUFFLED_QUIET;
        turns.quota = turns.length(WORKGROUP_TURN);
        let workgroup = &mut resident.workgroup;
        let outcome = workgroup.run(self.cx, &self.starter, turns);
        let spent = std::mem::take(&mut turns.spent);
        turns.allowed -= spent;
        launch
            .monitor
            .advance(matches!(outcome, Outcome::Finished).into(), spent);
        if let Some(overread) = self.cx.overread.take() {
            let error = || report::overread(self.cx.program, self.cx.memory, workgroup, overread);
            launch.monitor.see_overread(error);
        }
        if let Outcome::Fault { wave, fault } = outcome {
            return Err(report::fault(
                self.cx.program,
                self.cx.memory,
                workgroup,
                wave,
                *fault,
            ));
        }
        let mut contact = std::mem::take(&mut self.observation().contact);
        contact.has_changed |= (launch.answer_calls)()?;
        resident.run += spent;
        resident.quiet = match outcome {
            _ if contact.has_changed => 0,
            Outcome::Stalled => SHUFFLED_QUIET,
            _ => resident.quiet + spent,
        };
        if contact.has_changed || matches!(outcome, Outcome::Finished) {
            self.see_change();
        }
        Ok((outcome, contact))
    }

    fn see_change(&mut self) {
        (self.changes, self.going_round, self.all_round_since) = (self.changes + 1, 0, None);
    }

    /// Gives whether the workgroup goes round whatever the others do.
    fn study(&mut self, resident: &mut Resident, contact: Contact) -> bool {
        let cycle = &mut resident.cycle;
        if cycle.changes != self.changes {
            *cycle = Cycle {
                changes: self.changes,
                ..Cycle::default()
            };
        } else if self.order.proves_hangs && self.turns.shuffler().is_none() {
            let (was_proved, state) = (cycle.is_proved, resident.workgroup.digest());
            if was_proved && !cycle.states.contains(&state) {
                // Only a copy of the host's, which goes unseen, can have done that.
                self.see_change();
                return false;
            }
            cycle.see(state, contact);
            self.going_round += usize::from(cycle.is_proved && !was_proved);
        }
        cycle.is_proved && !cycle.contact.has_read
    }

    fn check_halt(&mut self, is_alone: bool) -> Result<()> {
        let (program, memory, launch) = (self.cx.program, self.cx.memory, self.cx.dispatch);
        let all_go_round = self.going_round >= self.parked.len() && !self.can_admit(usize::MAX);
        let hangs = is_alone
            || all_go_round
                && self
                    .all_round_since
                    .get_or_insert_with(Instant::now)
                    .elapsed()
                    >= self.order.host_patience;
        if !hangs && self.turns.allowed != 0 && !launch.monitor.is_interrupted() {
            return Ok(());
        }
        let stuck = self
            .parked
            .drain(..)
            .filter(|resident| !is_alone || resident.cycle.is_proved);
        let mut stuck = Vec::from_iter(stuck.map(|resident| resident.workgroup));
        let limit = launch.max_instructions.filter(|_| self.turns.allowed == 0);
        Err(match hangs {
            true => report::endless(
                program,
                memory,
                launch,
                &mut stuck,
                is_alone,
                self.workgroups - self.next,
            ),
            false => report::unfinished(program, memory, launch, &mut stuck, limit),
        })
    }
}
