//! Moves a launch through time.
//!
//! Up to the horizon, the furthest that it has been, it repeats what happened. Beyond that is the
//! present, where events are recorded, the host is answered and the checker watches.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gcnemu::inspect::Ready;
use gcnemu::{Error, Finding, Result};
use gcnemu_core::{Halt, Marks, Program, Runner, Stage};
use gcnemu_expression::Write;

use crate::code::{Code, is_call_or_return};
use crate::history::History;
use crate::spy::{Notes, Spy, Touched};
use crate::view::put;
use crate::world::{Resident, TURN, WaveId, World};

/// Something that the schedule would not do by itself.
pub enum Event {
    Turn(WaveId),
    Start(u64),
    Edit(WaveId, Vec<Write>),
    /// The host's answer: 64-bit words by their addresses.
    Reply(Vec<(u64, u64)>),
}

pub struct Found {
    pub time: u64,
    pub finding: Finding,
    pub is_reported: bool,
}

/// What a guide sees.
#[derive(Clone, Copy)]
pub struct Scene<'s> {
    pub code: &'s Code<'s>,
    pub world: &'s World,
    pub found: &'s [Found],
    pub is_present: bool,
}

/// What a guide wants of the wave whose turn it is.
#[derive(Clone, Copy)]
pub enum Pace {
    Stop,
    /// Only in the present.
    Turn(WaveId),
    Run {
        most: u64,
        wants_touches: bool,
    },
}

/// Instructions that one wave has just run. Only the first can be a marked one.
pub struct Slice<'s> {
    pub wave: WaveId,
    pub touches: &'s [Touched],
}

pub trait Guide {
    /// Comes before each slice, and so before each marked instruction.
    fn before(&mut self, scene: Scene) -> Pace;

    /// Gives whether to stop.
    fn after(&mut self, _scene: Scene, _slice: &Slice) -> bool {
        false
    }

    fn can_be_interrupted(&self) -> bool {
        true
    }
}

pub enum Outcome {
    Reached,
    Stopped,
    Finished,
    Interrupted,
    /// The checker has found something, a little while ago.
    Found(u64),
    /// The current wave's next instruction faults, or the launch is at its limit.
    Fault(Error),
}

pub struct Machine<'a> {
    pub code: &'a Code<'a>,
    pub world: World,
    pub history: History,
    pub horizon: u64,
    pub found: Vec<Found>,
    /// Findings that have been shown, and that the checker will make again.
    shown: Vec<Found>,
    events: Vec<(u64, Event)>,
    /// Plain and observed: as they were given, and with the marks.
    originals: [&'a Program; 2],
    programs: Arc<[Program; 2]>,
    notes: &'a RefCell<Notes<'a>>,
    /// Whether the checker is being brought up to date, and so must see the past.
    is_rechecking: bool,
    answer_calls: &'a dyn Fn() -> Result<Vec<(u64, u64)>>,
    interrupt: Arc<AtomicBool>,
}

impl Pace {
    pub const FREE: Pace = Pace::run(u64::MAX);

    pub const fn run(most: u64) -> Pace {
        let wants_touches = false;
        Pace::Run {
            most,
            wants_touches,
        }
    }
}

impl<'s> Scene<'s> {
    /// The workgroup whose turn it is.
    pub fn own(self) -> &'s Resident {
        &self.world.residents[0]
    }
}

/// Runs on until the world is as it should be.
pub struct Until<F>(pub F);

impl<F: Fn(&World) -> bool> Guide for Until<F> {
    fn before(&mut self, scene: Scene) -> Pace {
        match self.0(scene.world) {
            true => Pace::Stop,
            false => Pace::FREE,
        }
    }
}

struct Replay;

impl Guide for Replay {
    fn before(&mut self, _: Scene) -> Pace {
        Pace::FREE
    }

    fn can_be_interrupted(&self) -> bool {
        false
    }
}

fn steered(originals: [&Program; 2], marks: Arc<Marks>) -> Arc<[Program; 2]> {
    let marks: Arc<Marks> = Arc::new(move |pc, it| is_call_or_return(it) || marks(pc, it));
    Arc::new(originals.map(|program| program.steered(marks.clone())))
}

pub fn with<T>(
    ready: Ready,
    interrupt: Arc<AtomicBool>,
    then: impl FnOnce(Machine) -> Result<T>,
) -> Result<T> {
    let (image, observed) = (ready.image(), Arc::new(ready.program.observed()));
    let stage = Stage::new(&ready.program, ready.memory, ready.dispatch)?;
    let arguments = ready.bounds.arguments.start;
    let code = Code::new(
        &stage,
        &ready.program,
        ready.kernel.info(),
        image,
        arguments,
        ready.offset,
    );
    let watch = |options| (ready.checker).watch(&observed, ready.dispatch, ready.bounds, options);
    let notes = RefCell::new(Notes {
        watcher: ready.options.map(watch),
        is_new: true,
        ..Notes::default()
    });
    let originals = [&*ready.program, &*observed];
    let programs = steered(originals, Arc::new(|_, _| false));
    let world = World::new(&mut stage.runner(&programs[1], Some(&mut Spy(&notes))))?;
    then(Machine {
        code: &code,
        history: History::new(&world),
        world,
        horizon: 0,
        found: Vec::new(),
        shown: Vec::new(),
        events: Vec::new(),
        originals,
        programs,
        notes: &notes,
        is_rechecking: false,
        answer_calls: ready.answer_calls,
        interrupt,
    })
}

impl<'a> Machine<'a> {
    pub fn scene(&self) -> Scene<'_> {
        Scene {
            code: self.code,
            world: &self.world,
            found: &self.found,
            is_present: self.world.time >= self.horizon,
        }
    }

    /// Calls and returns are always marked.
    pub fn set_marks(&mut self, marks: Arc<Marks>) {
        self.programs = steered(self.originals, marks);
    }

    pub fn advance(&mut self, until: u64, guide: &mut dyn Guide) -> Result<Outcome> {
        let outcome = self.run(until, guide)?;
        // The instruction may have done a part of its work.
        if let Outcome::Fault(_) = outcome {
            let time = self.world.time;
            self.rewind(|world| world.time <= time);
            self.go_to(time)?;
        }
        Ok(outcome)
    }

    pub fn rewind(&mut self, suits: impl Fn(&World) -> bool) {
        self.world = self.history.rewind(self.code.stage, suits);
    }

    /// To any time up to the horizon.
    pub fn go_to(&mut self, time: u64) -> Result<()> {
        if time < self.world.time {
            self.rewind(|world| world.time <= time);
        }
        loop {
            match self.run(time, &mut Replay)? {
                Outcome::Found(_) => {}
                _ if self.world.time == time => return Ok(()),
                _ => {
                    return Err(Error::unsupported(
                        "the launch cannot be replayed, since the host has changed memory that it read",
                    ));
                }
            }
        }
    }

    /// Makes the way back to here short.
    pub fn save(&mut self) {
        self.history.save(&self.world, self.code.stage);
    }

    /// Makes this moment the present.
    pub fn forget_future(&mut self) -> Result<()> {
        let (time, applied) = (self.world.time, self.world.events_applied);
        if (self.events[applied..].iter()).any(|(_, event)| matches!(event, Event::Reply(_))) {
            let error = Error::input(
                "the past cannot be changed from here, since the kernel has printed later on",
            );
            return Err(error.note("what the host has been told cannot be taken back"));
        }
        self.events.truncate(applied);
        let has_future = std::mem::replace(&mut self.horizon, time) > time;
        match has_future {
            true => self.recheck(),
            false => Ok(()),
        }
    }

    /// The checker cannot go back, so it starts again.
    fn recheck(&mut self) -> Result<()> {
        if self.notes.borrow().watcher.is_none() {
            return Ok(());
        }
        let time = self.world.time;
        let known = self.found.drain(..).chain(self.shown.drain(..));
        self.shown = known
            .filter(|it| it.is_reported && it.time <= time)
            .collect();
        self.rewind(|_| false);
        {
            let notes = &mut *self.notes.borrow_mut();
            notes.watcher.iter_mut().for_each(|it| it.restart());
            (notes.is_new, notes.entered) = (true, None);
        }
        let mut spy = Spy(self.notes);
        self.world = World::new(&mut self.code.stage.runner(&self.programs[1], Some(&mut spy)))?;
        self.is_rechecking = true;
        let outcome = self.go_to(time);
        self.is_rechecking = false;
        outcome
    }

    /// Back to the start, without the changes that were made on the way unless it has printed.
    pub fn restart(&mut self) -> Result<()> {
        let has_printed = (self.events.iter()).any(|(_, event)| matches!(event, Event::Reply(_)));
        self.rewind(|_| false);
        self.found.iter_mut().for_each(|it| it.is_reported = false);
        self.shown.clear();
        if has_printed {
            return self.go_to(0);
        }
        (self.horizon, self.events) = (0, Vec::new());
        self.recheck()
    }

    pub fn has_edits(&self) -> bool {
        (self.events.iter()).any(|(_, event)| matches!(event, Event::Edit(..)))
    }

    /// Anything but a reply needs the future to be forgotten first.
    pub fn record(&mut self, event: Event) -> Result<()> {
        self.events.push((self.world.time, event));
        self.notes.borrow_mut().is_new = true;
        let (programs, mut spy) = (self.programs.clone(), Spy(self.notes));
        self.apply_events(&mut self.code.stage.runner(&programs[1], Some(&mut spy)))
    }

    #[inline]
    fn apply_events(&mut self, runner: &mut Runner) -> Result<()> {
        let (stage, world) = (self.code.stage, &mut self.world);
        while let Some((time, event)) = self.events.get(world.events_applied)
            && *time == world.time
        {
            world.events_applied += 1;
            match event {
                Event::Turn(id) => world.give_turn(*id),
                Event::Start(number) => world.start(*number, runner)?,
                Event::Edit(id, writes) => {
                    if let Some(resident) = world.resident_mut(id.group) {
                        (writes.iter()).for_each(|it| put(stage, &mut resident.group, id.wave, it));
                    }
                }
                Event::Reply(words) => {
                    for (address, word) in words {
                        stage.write(*address, &word.to_le_bytes());
                    }
                }
            }
        }
        Ok(())
    }

    /// Leaves a fault as it happened.
    pub fn run(&mut self, until: u64, guide: &mut dyn Guide) -> Result<Outcome> {
        let (stage, programs, mut spy) = (self.code.stage, self.programs.clone(), Spy(self.notes));
        let mut plain = stage.runner(&programs[0], None);
        let mut observed = stage.runner(&programs[1], Some(&mut spy));
        let limit = stage.launch.max_instructions.unwrap_or(u64::MAX);
        let mut next_look = self.world.time + TURN / 4;
        self.history.wake();
        self.notes.borrow_mut().is_new = self.is_rechecking;
        self.apply_events(&mut observed)?;
        loop {
            let time = self.world.time;
            let Some(id) = self.world.current() else {
                return Ok(Outcome::Finished);
            };
            if time >= until {
                return Ok(Outcome::Reached);
            }
            if time >= next_look {
                next_look = time + TURN / 4;
                self.history.save_if_due(&self.world, stage);
                if guide.can_be_interrupted() && self.interrupt.swap(false, Relaxed) {
                    return Ok(Outcome::Interrupted);
                }
            }
            let (most, wants_touches) = match guide.before(self.scene()) {
                Pace::Stop => return Ok(Outcome::Stopped),
                Pace::Run {
                    most,
                    wants_touches,
                } => (most, wants_touches),
                Pace::Turn(id) => {
                    self.events.push((time, Event::Turn(id)));
                    self.apply_events(&mut observed)?;
                    continue;
                }
            };
            if time >= limit {
                return Ok(Outcome::Fault(self.unfinished(Some(limit))));
            }
            let is_present = time >= self.horizon;
            let next_event = self.events.get(self.world.events_applied);
            let edge = match next_event {
                Some(&(time, _)) => time,
                None if is_present => limit,
                None => self.horizon,
            };
            let is_checking = {
                let notes = &mut *self.notes.borrow_mut();
                notes.touches.clear();
                (notes.takes_touches, notes.running) = (wants_touches, id.group);
                notes.is_new = is_present || self.is_rechecking;
                notes.is_checking()
            };
            let runner = match is_checking || wants_touches {
                true => &mut observed,
                false => &mut plain,
            };
            let most = most.min(edge.min(until) - time);
            if let Some(outcome) = self.run_slice(id, most, runner, is_checking)? {
                return Ok(outcome);
            }
            // Events come later, or a watchpoint would blame the instruction for an edit.
            let stops = {
                let touches = &self.notes.borrow().touches;
                guide.after(self.scene(), &Slice { wave: id, touches })
            };
            self.apply_events(runner)?;
            if stops {
                return Ok(Outcome::Stopped);
            }
        }
    }

    #[inline]
    fn run_slice(
        &mut self,
        id: WaveId,
        most: u64,
        runner: &mut Runner,
        is_checking: bool,
    ) -> Result<Option<Outcome>> {
        let (own, start) = (&mut self.world.residents[0], self.world.time);
        self.code.follow_calls(own, id.wave);
        let before = own.group.executed(id.wave);
        let halt = runner.run(
            &mut own.group,
            id.wave,
            most.min(TURN - before % TURN),
            true,
        );
        let (ran, is_present) = (own.group.executed(id.wave) - before, start >= self.horizon);
        self.horizon = self.horizon.max(start + ran);
        let last = start + ran - u64::from(!matches!(halt, Halt::Fault(_)));
        let found = is_checking.then(|| self.collect_findings(last)).flatten();
        if let Halt::Fault(error) = halt {
            self.world.time += ran;
            let Some(time) = found else {
                return Ok(Some(Outcome::Fault(error)));
            };
            self.rewind(|world| world.time <= time);
            return Ok(Some(Outcome::Found(time)));
        }
        self.world.settle(&halt, ran, self.code.stage, runner)?;
        if is_present && matches!(halt, Halt::Sleep) {
            let words = (self.answer_calls)()?;
            let reply = (!words.is_empty()).then_some((start + ran, Event::Reply(words)));
            self.events.extend(reply);
        }
        if found.is_some() {
            self.apply_events(runner)?;
        }
        Ok(found.map(Outcome::Found))
    }

    /// Gives the time of the first that is new. `last` is that of the last instruction seen.
    fn collect_findings(&mut self, last: u64) -> Option<u64> {
        let (known, notes) = (self.found.len(), self.notes.borrow());
        let new = notes.watcher.as_ref()?.findings_after(known);
        for (since, finding) in new {
            let time = last - since;
            let is_reported =
                (self.shown.iter()).any(|it| it.time == time && it.finding.has_place_of(&finding));
            self.found.push(Found {
                time,
                finding,
                is_reported,
            });
        }
        self.found[known..]
            .iter()
            .find(|it| !it.is_reported)
            .map(|found| found.time)
    }

    /// For a launch that reached `limit`, or else was left.
    pub fn unfinished(&self, limit: Option<u64>) -> Error {
        let groups = self.world.residents.iter().map(|it| it.group.clone());
        let done = [self.world.finished, self.world.time];
        self.code.stage.unfinished(groups.collect(), done, limit)
    }
}
