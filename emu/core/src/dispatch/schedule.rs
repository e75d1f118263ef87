//! Shares workgroups among threads, with the forward progress that hardware gives.
//!
//! Workers take workgroups in order from a counter, because kernels spin on earlier workgroups. A
//! workgroup that stalls is parked where any worker can resume it, and more are admitted, up to
//! what the device holds: so even one thread can get a whole grid through a barrier.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use gcnemu_diagnostic::{Error, Result};

use super::start::Starter;
use super::workgroup::{Allowance, Outcome, Workgroup};
use super::{Dispatch, Workers, report, workgroup_id};
use crate::block::Block;
use crate::float::host::DefaultMode;
use crate::memory::Memory;
use crate::program::Program;
use crate::stepper::Context;

/// The longest turn of a wave, and how often a worker looks at shared state, in instructions.
const TURN: u64 = 1 << 15;
/// Waking other threads takes about as long as this many instructions, so a launch starts alone.
const HEAD_START: u64 = 1 << 10;
/// A workgroup that runs this long is parked too, in case it spins in a way that goes unnoticed.
const PATIENCE: u64 = 1 << 24;
/// The memory that workgroups parked on that suspicion alone may take.
const SUSPECTS_BYTES: usize = 16 << 20;
/// Short workgroups are taken several at a time, to keep the counter cold and memory sequential.
const LARGEST_BATCH: u64 = 64;

/// As a local, this aligns its function's stack frame, so the handlers' frames lie within the page below.
/// A vector that they spill across two pages would cost up to a third of their speed.
#[repr(align(4096))]
struct OnPage<T>(T);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A launch, or what is left of one.
pub(super) struct Work<'a> {
    pub started: VecDeque<Box<Workgroup>>,
    /// Places in the order of dispatch, ascending.
    pub unstarted: &'a [Range<u64>],
    /// The instructions so far.
    pub executed: u64,
}

/// What running a launch, or the rest of one, came to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Executed {
    /// Of the whole launch.
    pub instructions: u64,
    pub longest: LongestWave,
}

/// Of equally long ones, the last to be dispatched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LongestWave {
    pub instructions: u64,
    pub workgroup: u64,
}

pub(super) struct Schedule<'a> {
    program: &'a Program,
    memory: &'a Memory,
    launch: &'a Dispatch<'a>,
    unstarted: &'a [Range<u64>],
    /// How many those are. `next` counts them.
    workgroups: u64,
    grid: [u64; 3],
    threads: u64,
    next: AtomicU64,
    executed: AtomicU64,
    longest: Mutex<LongestWave>,
    parked: Mutex<VecDeque<Box<Workgroup>>>,
    parked_count: AtomicUsize,
    /// Earlier workgroups run on after a fault, so that the one reported does not depend on timing.
    failure: Mutex<Option<Error>>,
    failed_at: AtomicU64,
}

impl<'a> Schedule<'a> {
    pub fn new(
        program: &'a Program,
        memory: &'a Memory,
        launch: &'a Dispatch<'a>,
        work: Work<'a>,
        workers: &Workers,
    ) -> Self {
        let workgroups = work.unstarted.iter().map(|run| run.end - run.start).sum();
        Schedule {
            program,
            memory,
            launch,
            unstarted: work.unstarted,
            workgroups,
            grid: launch.workgroups(),
            threads: (workgroups + work.started.len() as u64).clamp(1, workers.threads as u64),
            next: AtomicU64::new(0),
            executed: AtomicU64::new(work.executed),
            longest: Mutex::default(),
            parked_count: AtomicUsize::new(work.started.len()),
            parked: Mutex::new(work.started),
            failure: Mutex::default(),
            failed_at: AtomicU64::new(u64::MAX),
        }
    }

    pub fn run(self, workers: &Workers) -> Result<Executed> {
        if self.threads > 1 {
            workers.helpers()?.in_place_scope(|scope| {
                let recruit = || (1..self.threads).for_each(|_| scope.spawn(|_| self.work(None)));
                self.work(Some(&recruit));
            });
        } else {
            self.work(None);
        }
        self.outcome()
    }

    #[inline]
    fn number_of(&self, mut index: u64) -> Option<u64> {
        for run in self.unstarted {
            match index.checked_sub(run.end - run.start) {
                Some(beyond) => index = beyond,
                None => return Some(run.start + index),
            }
        }
        None
    }

    /// `recruit` is called once, when the launch has turned out to be worth more threads.
    fn work(&self, recruit: Option<&dyn Fn()>) {
        let _mode = DefaultMode::enter();
        let mut cx = OnPage(Context::new(
            self.program,
            self.memory,
            self.launch,
            self.launch.entry(),
        ));
        let cx = &mut cx.0;
        let mut worker = Worker {
            starter: Starter::new(self.launch, cx.surroundings.generation),
            meter: Meter::new(self, recruit),
            batch: 0..0,
            batch_size: 1,
            spare: None,
            longest: LongestWave::default(),
        };
        worker.work(self, cx);
        worker.meter.publish();
        let mut longest = lock(&self.longest);
        *longest = worker.longest.max(*longest);
    }

    fn outcome(self) -> Result<Executed> {
        if let Some(error) = lock(&self.failure).take() {
            return Err(error);
        }
        let (executed, mut unfinished) = (self.executed.into_inner(), lock(&self.parked));
        // A worker that is halted parks what it was running, so that is never empty with work left.
        let complete = unfinished.is_empty();
        let limit = self
            .launch
            .max_instructions
            .filter(|&limit| executed > limit || executed == limit && !complete);
        if complete && limit.is_none() {
            return Ok(Executed {
                instructions: executed,
                longest: *lock(&self.longest),
            });
        }
        Err(report::unfinished(
            self.program,
            self.memory,
            self.launch,
            unfinished.make_contiguous(),
            limit,
        ))
    }

    fn fail(&self, number: u64, error: Error) {
        let mut failure = lock(&self.failure);
        if self.failed_at.fetch_min(number, Relaxed) > number {
            *failure = Some(error);
        }
    }

    fn park(&self, workgroup: Box<Workgroup>) {
        let mut parked = lock(&self.parked);
        parked.push_back(workgroup);
        self.parked_count.store(parked.len(), Relaxed);
    }

    #[inline]
    fn unpark(&self) -> Option<Box<Workgroup>> {
        if self.parked_count.load(Relaxed) == 0 {
            return None;
        }
        let mut parked = lock(&self.parked);
        let workgroup = parked.pop_front();
        self.parked_count.store(parked.len(), Relaxed);
        workgroup
    }
}

/// A worker's own count of instructions, published now and then.
struct Meter<'a> {
    schedule: &'a Schedule<'a>,
    unpublished: u64,
    finished_workgroups: u64,
    /// What the limit allowed when the count was last published.
    allowed: u64,
    /// The workgroup that is running, and its instructions since it was started or resumed.
    number: u64,
    run: u64,
    halted: bool,
    recruit: Option<&'a dyn Fn()>,
    turn: u64,
}

impl<'a> Meter<'a> {
    fn new(schedule: &'a Schedule<'a>, recruit: Option<&'a dyn Fn()>) -> Meter<'a> {
        Meter {
            schedule,
            unpublished: 0,
            finished_workgroups: 0,
            allowed: 0,
            number: 0,
            run: 0,
            halted: false,
            recruit,
            turn: if recruit.is_some() { HEAD_START } else { TURN },
        }
    }

    fn publish(&mut self) {
        let (launch, count) = (self.schedule.launch, std::mem::take(&mut self.unpublished));
        launch
            .monitor
            .advance(std::mem::take(&mut self.finished_workgroups), count);
        let total = self.schedule.executed.fetch_add(count, Relaxed) + count;
        self.allowed = launch
            .max_instructions
            .unwrap_or(u64::MAX)
            .saturating_sub(total);
        self.halted = self.allowed == 0
            || launch.monitor.is_interrupted()
            || self.number > self.schedule.failed_at.load(Relaxed);
    }
}

impl Allowance for Meter<'_> {
    #[inline]
    fn next_turn(&mut self) -> Option<(u64, bool)> {
        if self.unpublished >= self.allowed.min(self.turn) {
            if self.unpublished >= self.turn
                && let Some(recruit) = self.recruit.take()
            {
                self.turn = TURN;
                recruit();
            }
            self.publish();
        }
        let left = self.allowed - self.unpublished;
        match left.checked_sub(Block::MAX_INSTRUCTIONS.into()) {
            _ if self.halted || self.run >= PATIENCE => None,
            Some(clear @ 1..) => Some((clear.min(self.turn), false)),
            _ => Some((left, true)),
        }
    }

    #[inline]
    fn spend(&mut self, instructions: u64) {
        self.unpublished += instructions;
        self.run += instructions;
    }
}

struct Worker<'a> {
    starter: Starter<'a>,
    meter: Meter<'a>,
    batch: Range<u64>,
    batch_size: u64,
    spare: Option<Box<Workgroup>>,
    longest: LongestWave,
}

impl Worker<'_> {
    fn work(&mut self, schedule: &Schedule, cx: &mut Context) {
        let (mut prefers_new, mut has_stalled) = (false, false);
        loop {
            // After a stall, a new workgroup and a parked one take turns.
            let new = if prefers_new {
                self.admit(schedule)
            } else {
                None
            };
            let resumed = if new.is_none() {
                schedule.unpark()
            } else {
                None
            };
            let was_parked = resumed.is_some();
            let Some(mut workgroup) = new.or(resumed).or_else(|| self.admit(schedule)) else {
                return;
            };
            (self.meter.number, self.meter.run) = (workgroup.number, 0);
            let outcome = loop {
                let outcome = workgroup.run(cx, &self.starter, &mut self.meter);
                if !matches!(outcome, Outcome::Stalled | Outcome::Paused) {
                    break outcome;
                }
                match ((schedule.launch.answer_calls)(), outcome) {
                    (Ok(true), Outcome::Stalled) => {}
                    (Ok(_), outcome) => break outcome,
                    (Err(error), _) => return schedule.fail(workgroup.number, error),
                }
            };
            if let Some(overread) = cx.overread.take() {
                let error =
                    || report::overread(schedule.program, schedule.memory, &workgroup, overread);
                schedule.launch.monitor.see_overread(error);
            }
            let room = match outcome {
                Outcome::Finished => {
                    self.meter.finished_workgroups += 1;
                    self.longest = self.longest.max(LongestWave {
                        instructions: workgroup.longest_wave(),
                        workgroup: workgroup.number,
                    });
                    self.batch_size = if has_stalled {
                        1
                    } else {
                        TURN / 4 / self.meter.run.max(1)
                    };
                    (self.spare, prefers_new) = (Some(workgroup), false);
                    continue;
                }
                Outcome::Fault { wave, fault } => {
                    let error =
                        report::fault(schedule.program, schedule.memory, &workgroup, wave, *fault);
                    return schedule.fail(workgroup.number, error);
                }
                Outcome::Stalled => {
                    (has_stalled, self.batch_size) = (true, 1);
                    if schedule.threads > 1 {
                        std::thread::yield_now();
                    }
                    schedule.launch.resident_workgroups
                }
                Outcome::Paused => SUSPECTS_BYTES / workgroup.footprint(schedule.program.layout),
            };
            schedule.park(workgroup);
            if self.meter.halted || schedule.failed_at.load(Relaxed) != u64::MAX {
                return;
            }
            let has_room =
                schedule.parked_count.load(Relaxed) < room.min(schedule.launch.resident_workgroups);
            prefers_new = (was_parked || !prefers_new) && (has_room || !self.batch.is_empty());
        }
    }

    #[inline]
    fn admit(&mut self, schedule: &Schedule) -> Option<Box<Workgroup>> {
        if self.batch.is_empty() {
            let share = schedule.workgroups / (8 * schedule.threads);
            let size = self.batch_size.min(share).clamp(1, LARGEST_BATCH);
            let first = schedule.next.fetch_add(size, Relaxed);
            self.batch = first..(first + size).min(schedule.workgroups);
        }
        let number = schedule
            .number_of(self.batch.next()?)
            .filter(|&number| number < schedule.failed_at.load(Relaxed))?;
        let Some(mut workgroup) = self
            .spare
            .take()
            .or_else(|| Workgroup::new(schedule.launch, schedule.program.layout))
        else {
            schedule.fail(number, report::no_private_memory());
            return None;
        };
        workgroup.start(
            number,
            workgroup_id(number, schedule.grid),
            &mut self.starter,
        );
        Some(workgroup)
    }
}
