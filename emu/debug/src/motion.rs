//! Running and stepping, in both directions.

use gcnemu::{Error, Finding, Result};
use gcnemu_core::lanes_of;
use gcnemu_expression::{Format, Place, Register};
use rustc_hash::FxHashSet;

use crate::machine::{Machine, Outcome, Until};
use crate::stride::{Backward, Forward, Goal};
use crate::traps::{Armed, Cause, Hit, Traps};
use crate::view::{frames, read_place};
use crate::watch::Contact;
use crate::{Location, Session, Stride, Trigger, WaveId};

/// A search starts with this many instructions, and looks ever further back.
const FIRST_WINDOW: u64 = 1 << 12;
const GROWTH: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Continue,
    Step(Stride),
    /// Each wave of the workgroup that is not at a barrier.
    StepWorkgroup(Stride),
    Back,
    StepBack(Stride),
}

#[derive(Debug)]
pub enum Stop {
    Stepped,
    WaveEnded,
    /// `lanes` are the active ones that meet the condition.
    Breakpoint {
        id: u32,
        lanes: u64,
        is_temporary: bool,
    },
    Watchpoint(Change),
    BadCondition {
        id: u32,
        error: Error,
    },
    Findings(Vec<Finding>),
    Fault(Error),
    Interrupted,
    Finished,
    /// There is nothing earlier, for the launch or for the wave that was stepped.
    Start,
}

#[derive(Debug)]
pub struct Change {
    pub id: u32,
    pub text: String,
    pub is_write: bool,
    /// The instruction, and those of its lanes that did it.
    pub offset: u64,
    pub lanes: u64,
    /// The first of the places, with what it held before and after.
    pub place: Place,
    pub values: [String; 2],
}

impl Session<'_, '_> {
    pub fn resume(&mut self, motion: Motion) -> Result<Stop> {
        let id = self.focus.wave;
        self.previous = self.machine.world.resident(id.group).cloned();
        self.pass(id);
        self.go(motion)
    }

    /// A wave at a barrier has yet to reach its next instruction.
    fn pass(&mut self, id: WaveId) {
        let resident = self.machine.world.resident(id.group);
        let ready = resident.filter(|it| it.is_ready(id.wave));
        self.passed
            .extend(ready.map(|it| (id, it.group.executed(id.wave))));
    }

    /// Hits the breakpoint that a step has ended on, if there is one.
    pub fn breakpoint_here(&mut self, is_forward: bool) -> Result<Option<Stop>> {
        let (id, hidden) = (self.focus.wave, self.focus.hidden);
        let (_, hit) = self.with_traps(None, !is_forward, |machine, traps| {
            let resident = machine.world.resident(id.group);
            let ready = resident.filter(|it| it.is_ready(id.wave));
            Ok(ready.map(|it| traps.breaks(machine.scene(), it, id)))
        })?;
        let stop = hit.map(|hit| self.stop_at(hit, is_forward)).transpose()?;
        self.focus.hidden = hidden;
        Ok(stop)
    }

    /// From the start again, where breakpoints count too.
    pub fn run(&mut self) -> Result<Stop> {
        self.restart()?;
        self.go(Motion::Continue)
    }

    /// Whether values have been changed, before this moment or after it.
    pub fn has_edits(&self) -> bool {
        self.machine.has_edits()
    }

    pub fn restart(&mut self) -> Result<()> {
        self.machine.restart()?;
        (self.previous, self.passed) = (None, FxHashSet::default());
        self.look_at_current();
        Ok(())
    }

    /// Unlike [`resume`](Self::resume), this stops at a breakpoint where the wave stands.
    pub fn go(&mut self, motion: Motion) -> Result<Stop> {
        if self.armed.version != Some(self.debugger.points.version) {
            let (armed, marks) = Armed::new(&self.debugger.points, self.machine.code);
            self.machine.set_marks(marks);
            self.armed = armed;
        }
        match motion {
            Motion::Continue => self.forward(Vec::new(), false),
            Motion::Step(Stride::Line) if self.can_enter_inlined() => {
                self.focus.hidden -= 1;
                Ok(Stop::Stepped)
            }
            Motion::Step(stride) => {
                if self.resident()?.has_ended(self.focus.wave.wave) {
                    self.look_at_current();
                }
                let goal = self.goal(stride)?;
                self.forward(vec![goal], true)
            }
            Motion::StepWorkgroup(stride) => {
                self.machine.forget_future()?;
                let (resident, own) = (self.resident()?, self.focus.wave.wave);
                let goal = |wave| match wave == own {
                    true => self.goal(stride),
                    false => Ok(Goal::new(self.code(), resident, wave, stride, None)),
                };
                let goals = lanes_of(resident.group.ready().into()).map(goal);
                match goals.collect::<Result<Vec<_>>>()? {
                    goals if goals.is_empty() => Err(Error::input("the workgroup has finished")),
                    goals => self.forward(goals, false),
                }
            }
            Motion::Back => self.backward(None),
            Motion::StepBack(_) if self.resident()?.group.executed(self.focus.wave.wave) == 0 => {
                Ok(Stop::Start)
            }
            Motion::StepBack(stride) => {
                let has_ended = self.resident()?.has_ended(self.focus.wave.wave);
                self.backward(Some(self.goal(if has_ended {
                    Stride::Instruction
                } else {
                    stride
                })?))
            }
        }
    }

    fn can_enter_inlined(&self) -> bool {
        let Ok(resident) = self.resident() else {
            return false;
        };
        let (code, pc) = (self.code(), resident.group.pc(self.focus.wave.wave));
        let library = code.fact(pc).map_or(0, |it| code.lines(&it, pc).library);
        self.focus.hidden > library && self.focus.frame == 0
    }

    fn goal(&self, stride: Stride) -> Result<Goal> {
        let needs_frame = !matches!(stride, Stride::Instruction | Stride::InstructionOverCalls);
        let frames = if needs_frame {
            self.frames()
        } else {
            Vec::new()
        };
        if stride == Stride::Out && self.focus.frame + 1 >= frames.len() {
            return Err(Error::input("this is the outermost frame"));
        }
        let (wave, frame) = (self.focus.wave.wave, frames.get(self.focus.frame));
        Ok(Goal::new(
            self.code(),
            self.resident()?,
            wave,
            stride,
            frame,
        ))
    }

    fn with_traps<T>(
        &mut self,
        stepped: Option<u32>,
        is_search: bool,
        then: impl FnOnce(&mut Machine, &mut Traps) -> Result<T>,
    ) -> Result<(T, Option<Hit>)> {
        let mut traps = Traps {
            points: self.debugger.points.all_mut(),
            armed: &self.armed,
            values: &self.debugger.values,
            passed: &self.passed,
            stepped: stepped.map(|waves| (self.focus.wave.group, waves)),
            is_search,
            start: self.machine.world.time,
            hit: None,
            watching: Vec::new(),
        };
        Ok((then(&mut self.machine, &mut traps)?, traps.hit))
    }

    fn forward(&mut self, goals: Vec<Goal>, catches_up: bool) -> Result<Stop> {
        let WaveId { group, wave } = self.focus.wave;
        let stepped = goals.iter().map(|goal| 1 << goal.wave).reduce(|a, b| a | b);
        let ((outcome, hidden), hit) = self.with_traps(stepped, false, |machine, traps| {
            if goals.is_empty() {
                return Ok((machine.advance(u64::MAX, traps)?, None));
            }
            let mut guide = Forward {
                traps,
                group,
                goals,
                catches_up,
            };
            let outcome = machine.advance(u64::MAX, &mut guide)?;
            let own = guide.goals.iter().find(|goal| goal.wave == wave);
            Ok((outcome, own.and_then(|goal| goal.hidden)))
        })?;
        if let Some(hit) = hit {
            return self.stop_at(hit, true);
        }
        let stop = match outcome {
            Outcome::Found(time) => {
                self.machine.go_to(time)?;
                return Ok(self.findings_here());
            }
            Outcome::Fault(error) => {
                self.look_at_current();
                let sites = error.findings().iter().flat_map(|it| it.sites.first());
                self.prefer_lanes(
                    sites
                        .flat_map(|site| site.lane)
                        .fold(0, |_, lane| 1 << lane),
                );
                return Ok(Stop::Fault(error));
            }
            Outcome::Finished => Stop::Finished,
            Outcome::Interrupted => Stop::Interrupted,
            Outcome::Reached | Outcome::Stopped => {
                self.look_at(WaveId { group, wave });
                self.focus.hidden = hidden.unwrap_or(0);
                let has_ended = self.resident()?.has_ended(wave);
                return Ok(if has_ended && catches_up {
                    Stop::WaveEnded
                } else {
                    Stop::Stepped
                });
            }
        };
        self.look_at_current();
        Ok(stop)
    }

    fn backward(&mut self, goal: Option<Goal>) -> Result<Stop> {
        let (now, id) = (self.machine.world.time, self.focus.wave);
        let stepped = goal.as_ref().map(|goal| 1 << goal.wave);
        let (mut window, mut end) = (FIRST_WINDOW, now);
        self.passed.clear();
        loop {
            // Round starts let one step back reuse the checkpoint of the last.
            let start = now.saturating_sub(window) / FIRST_WINDOW * FIRST_WINDOW;
            let ((outcome, last), hit) = self.with_traps(stepped, true, |machine, traps| {
                machine.rewind(|world| world.time <= start);
                if let Outcome::Interrupted = machine.advance(start, &mut Until(|_: &_| false))? {
                    return Ok((Outcome::Interrupted, None));
                }
                machine.save();
                let step = goal.as_ref().map(|goal| (id.group, goal));
                let mut guide = Backward {
                    traps,
                    step,
                    last: None,
                    line: None,
                };
                Ok((machine.advance(end, &mut guide)?, guide.last))
            })?;
            let is_nearer = |hit: &Hit| {
                last.is_none_or(|(time, _)| match hit.cause {
                    Cause::Watchpoint { .. } => hit.time >= time,
                    _ => hit.time > time,
                })
            };
            match (outcome, hit.filter(is_nearer), last) {
                (Outcome::Interrupted, ..) => {
                    self.look_at_current();
                    return Ok(Stop::Interrupted);
                }
                (_, Some(hit), _) => return self.stop_at(hit, false),
                (_, _, Some((time, hidden))) => {
                    self.machine.go_to(time)?;
                    self.look_at(id);
                    self.focus.hidden = hidden;
                    return Ok(Stop::Stepped);
                }
                _ if start == 0 => {
                    self.machine.go_to(0)?;
                    self.look_at_current();
                    return Ok(Stop::Start);
                }
                // Where a line starts depends on the one before, so those windows overlap.
                _ if goal.as_ref().is_some_and(Goal::is_by_lines) => {
                    window = window.saturating_mul(GROWTH)
                }
                _ => (window, end) = (window.saturating_mul(GROWTH), start),
            }
        }
    }

    fn findings_here(&mut self) -> Stop {
        let time = self.machine.world.time;
        let here = self.machine.found.iter_mut().filter(|it| it.time == time);
        let findings = Vec::from_iter(here.map(|found| {
            found.is_reported = true;
            found.finding.clone()
        }));
        self.look_at_current();
        let lanes = findings.iter().take(1).flat_map(|it| &it.sites[0].lanes);
        self.prefer_lanes(lanes.fold(0, |mask, lane| mask | 1 << lane));
        Stop::Findings(findings)
    }

    /// A watchpoint stops after its instruction going forward, and before it going back.
    fn stop_at(&mut self, hit: Hit, is_forward: bool) -> Result<Stop> {
        self.machine.go_to(hit.time)?;
        let (index, lanes) = match &hit.cause {
            Cause::Finding => return Ok(self.findings_here()),
            Cause::Breakpoint { index, lanes } => (*index, *lanes),
            Cause::Watchpoint { index, contact, .. } => (*index, contact.lanes),
            Cause::BadCondition { index, .. } => (*index, 0),
        };
        self.look_at(hit.wave);
        self.prefer_lanes(lanes);
        if !matches!(hit.cause, Cause::Watchpoint { .. }) {
            self.pass(hit.wave);
            self.focus.hidden = self.frames_within_line(index).unwrap_or(0);
        }
        let point = &mut self.debugger.points.all_mut()[index];
        point.hits += 1;
        let (id, is_temporary) = (point.id, point.is_temporary);
        let is_watch = matches!(point.trigger, Trigger::Touching(_));
        let stop = match hit.cause {
            Cause::Watchpoint { contact, new, .. } => {
                Stop::Watchpoint(self.change(index, contact, &new)?)
            }
            Cause::BadCondition { error, .. } => Stop::BadCondition { id, error },
            _ => Stop::Breakpoint {
                id,
                lanes,
                is_temporary,
            },
        };
        self.machine
            .go_to(hit.time + u64::from(is_forward && is_watch))?;
        self.debugger
            .points
            .remove(|it| it.id == id && is_temporary);
        Ok(stop)
    }

    /// How many inlined functions stand between the wave and the line of a breakpoint.
    fn frames_within_line(&self, index: usize) -> Option<usize> {
        let trigger = &self.debugger.points.all()[index].trigger;
        let Trigger::Reaching(Location::Line { file, line }) = trigger else {
            return None;
        };
        let (wanted, _) = self.code().places_of_line(file, *line)?;
        let all = frames(self.code(), self.resident().ok()?, self.focus.wave.wave);
        let mut inlined = all.iter().take_while(|it| it.calls == all[0].calls);
        inlined.position(|it| it.position.as_ref() == Some(&wanted))
    }

    /// What the instruction that is next will do.
    fn change(&self, index: usize, contact: Contact, new: &[u8]) -> Result<Change> {
        let point = &self.debugger.points.all()[index];
        let Trigger::Touching(watch) = &point.trigger else {
            unreachable!("only a watchpoint makes contact");
        };
        let (id, text, wave) = (point.id, watch.text.clone(), self.focus.wave);
        let format = match (watch.format, &contact.place) {
            (
                Format::Natural,
                Place::Bits {
                    register: Register::Scalar(102..) | Register::Mode,
                    ..
                },
            ) => Format::Hex,
            (Format::Natural, _) => Format::Unsigned,
            (format, _) => format,
        };
        let group = &self.resident()?.group;
        let old = read_place(self.code().stage, group, wave.wave, &contact.place);
        let offset = self.code().offset_of(group.pc(wave.wave));
        Ok(Change {
            id,
            text,
            is_write: contact.is_write,
            offset,
            lanes: contact.lanes,
            values: [format.text(&old.unwrap_or_default()), format.text(new)],
            place: contact.place,
        })
    }

    /// Runs to the end with no stops but faults. Gives the number of instructions.
    pub fn complete(&mut self) -> Result<u64> {
        loop {
            match self.machine.advance(u64::MAX, &mut Until(|_: &_| false))? {
                Outcome::Finished => return Ok(self.machine.world.time),
                Outcome::Fault(error) => return Err(error),
                Outcome::Interrupted => return Err(self.machine.unfinished(None)),
                _ => {}
            }
        }
    }
}
