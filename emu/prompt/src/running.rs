//! The commands that move, and what is said when they stop.

use std::sync::atomic::Ordering::Relaxed;

use gcnemu::{Error, Result};
use gcnemu_debug::{Change, Motion, Stop, Stride, Trigger, WaveState};
use gcnemu_expression::{Place, Space};

use crate::Shell;
use crate::shell::{Leave, first_word, lanes_text};

/// How much of a stop's place to show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Line,
    Instruction,
}

/// Such as `v3[5]: 0 -> 7`.
pub fn describe_change(change: &Change) -> String {
    let place = match change.place {
        Place::Bits {
            register,
            lane: Some(lane),
            ..
        } => format!("{register}[{lane}]"),
        Place::Bits { register, .. } => register.to_string(),
        Place::Memory {
            space: Space::Scratch,
            address,
            lane,
            ..
        } => {
            format!("private_lane#{address:#x} of lane {lane}")
        }
        Place::Memory {
            space: Space::Lds,
            address,
            ..
        } => format!("local#{address:#x}"),
        Place::Memory { address, .. } => format!("{address:#x}"),
    };
    match &change.values {
        [old, _] if !change.is_write => format!("{place} is {old}"),
        [old, new] if old == new => format!("{place} stays {old}"),
        [old, new] => format!("{place} goes from {old} to {new}"),
    }
}

impl Shell<'_, '_, '_> {
    /// Only the first launch waits for a command, unless the user catches them all.
    pub(crate) fn begin(&mut self, is_first: bool) -> Result<()> {
        (self.announced, self.memory.examined) = (None, None);
        if is_first || self.memory.catches[0] {
            self.describe_launch();
            self.has_stopped = !is_first;
            return self.show_place(Detail::Instruction, true);
        }
        let stop = self.session.run()?;
        self.report(stop, Detail::Line, true)
    }

    pub(crate) fn describe_launch(&mut self) {
        let (([x, y, z], [a, b, c]), code) = (self.session.shape(), self.session.code());
        let (name, processor) = (code.info.demangled(), code.processor);
        self.say(format!(
            "kernel `{name}` on {processor}: grid {x},{y},{z}, block {a},{b},{c}"
        ));
    }

    pub(crate) fn run(&mut self) -> Result<()> {
        self.session.debugger.interrupt.store(false, Relaxed);
        self.restart()?;
        let stop = self.session.go(Motion::Continue)?;
        self.report(stop, Detail::Line, true)
    }

    fn restart(&mut self) -> Result<()> {
        let had_edits = self.session.has_edits();
        self.session.restart()?;
        self.fault_time = None;
        self.due.clear();
        if self.session.has_edits() {
            self.say("The values that you set will be set again, since the kernel has printed.");
        } else if had_edits {
            self.say("The values that you set are forgotten; `continue` would have kept them.");
        }
        Ok(())
    }

    pub(crate) fn start(&mut self, wants_line: bool) -> Result<()> {
        self.restart()?;
        self.has_stopped = true;
        let code = self.session.code();
        let (source, entry) = (code.source(), code.entry());
        if wants_line && (source.is_in_stub(entry) || source.is_in_prologue(entry)) {
            let stop = self.session.resume(Motion::Step(Stride::Line))?;
            return self.report(stop, Detail::Line, true);
        }
        self.show_place(Detail::Instruction, true)
    }

    pub(crate) fn go(&mut self, motion: Motion, count: &str) -> Result<()> {
        let count = self.count(count)?;
        self.go_while(motion, |_, done| done < count)
    }

    /// `goes_on` gets the number of motions made.
    fn go_while(&mut self, motion: Motion, goes_on: impl Fn(&Self, u64) -> bool) -> Result<()> {
        self.due.clear();
        let is_at_fault = self.fault_time == Some(self.session.time()[0]);
        if motion == Motion::Continue && self.session.is_finished() {
            self.leave = Some(Leave::With(self.session.complete()));
            return Ok(());
        }
        let functions =
            |shell: &Self| Vec::from_iter(shell.session.frames().into_iter().map(|it| it.function));
        let (before, mut stop) = (functions(self), Stop::Stepped);
        self.session.debugger.interrupt.store(false, Relaxed);
        for done in 0.. {
            if !goes_on(self, done) {
                break;
            }
            stop = match self.session.debugger.interrupt.swap(false, Relaxed) {
                true => Stop::Interrupted,
                false => self.session.resume(motion)?,
            };
            if let Stop::Stepped = stop {
                let is_forward = !matches!(motion, Motion::StepBack(_));
                stop = self.session.breakpoint_here(is_forward)?.unwrap_or(stop);
            }
            let is_run = matches!(motion, Motion::Continue | Motion::Back);
            match stop {
                Stop::Stepped => {}
                Stop::Breakpoint { .. } | Stop::Watchpoint(_) if is_run => {}
                _ => break,
            }
        }
        let detail = match motion {
            Motion::Step(stride) | Motion::StepBack(stride) | Motion::StepWorkgroup(stride)
                if matches!(stride, Stride::Instruction | Stride::InstructionOverCalls) =>
            {
                Detail::Instruction
            }
            _ => Detail::Line,
        };
        match stop {
            Stop::Fault(error)
                if motion == Motion::Continue
                    && is_at_fault
                    && self.fault_time == Some(self.session.time()[0]) =>
            {
                self.leave = Some(Leave::With(Err(error)));
                Ok(())
            }
            stop => self.report(stop, detail, functions(self) != before),
        }
    }

    /// Steps over calls until the frame is on a later line, or is left.
    fn leave_loop(&mut self) -> Result<()> {
        let place = |shell: &Self| {
            let frames = shell.session.frames();
            let frame = frames.get(shell.session.focus.frame)?;
            let line = frame.position.as_ref().map_or(frame.offset, |it| it.line);
            Some((frames.len() - shell.session.focus.frame, line))
        };
        let start = place(self);
        self.go_while(Motion::Step(Stride::LineOverCalls), |shell, done| {
            let is_behind =
                |((depth, line), (own_depth, own_line))| depth == own_depth && line <= own_line;
            done == 0 || place(shell).zip(start).is_some_and(is_behind)
        })
    }

    pub(crate) fn until(&mut self, place: &str) -> Result<()> {
        if place.is_empty() {
            return self.leave_loop();
        }
        self.due.clear();
        self.session.debugger.interrupt.store(false, Relaxed);
        let (location, wave) = (self.existing_location(place)?, self.session.focus.wave);
        let point = self
            .session
            .debugger
            .points
            .add(Trigger::Reaching(location));
        point.wave = Some(wave);
        let own = point.id;
        let stop = self.session.resume(Motion::Continue);
        self.session.debugger.points.take_back();
        match stop? {
            Stop::Breakpoint { id, .. } if id == own => {
                self.report(Stop::Stepped, Detail::Line, true)
            }
            stop => self.report(stop, Detail::Line, true),
        }
    }

    pub(crate) fn record(&mut self, text: &str) -> Result<()> {
        let time = match first_word(text) {
            ("" | "full", "") => {
                self.say("every launch is recorded");
                return Ok(());
            }
            ("delete", "") => return self.session.forget_future(),
            ("goto", "begin" | "start") => 0,
            ("goto", "end") => self.session.time()[1],
            ("goto", time) => self.number(time)?,
            _ => {
                return Err(Error::input(
                    "give `goto begin`, `goto end`, `goto N` or `delete`",
                ));
            }
        };
        let [_, horizon] = self.session.time();
        if time > horizon {
            return Err(Error::input(format!(
                "only {horizon} instructions have run"
            )));
        }
        self.session.go_to(time)?;
        self.show_place(Detail::Instruction, true)
    }

    fn report(&mut self, stop: Stop, detail: Detail, shows_frame: bool) -> Result<()> {
        let was_seen = std::mem::replace(&mut self.has_stopped, true);
        if let Stop::Breakpoint { id, .. } | Stop::Watchpoint(Change { id, .. }) = &stop {
            self.due = self
                .memory
                .actions
                .get(id)
                .cloned()
                .unwrap_or_default()
                .into();
            if self.due.pop_front_if(|it| it == "silent").is_some() {
                return Ok(());
            }
        }
        let (detail, shows_frame) = match stop {
            Stop::Stepped => (detail, shows_frame),
            Stop::Finished if !was_seen && !self.is_last && !self.memory.catches[1] => {
                self.leave = Some(Leave::With(self.session.complete()));
                return Ok(());
            }
            Stop::Finished => {
                let [time, _] = self.session.time();
                self.announced = Some(self.session.focus.wave);
                self.say(format!("The launch has finished, after {time} instructions. Look around, go back, or `continue`."));
                return Ok(());
            }
            Stop::WaveEnded => {
                self.say("The wave has ended.");
                return Ok(());
            }
            Stop::Breakpoint {
                id,
                lanes,
                is_temporary,
            } => {
                let noun = if is_temporary {
                    "Temporary breakpoint"
                } else {
                    "Breakpoint"
                };
                self.say(format!("{noun} {id}, {}", lanes_text(lanes)));
                (detail, true)
            }
            Stop::Watchpoint(change) => {
                self.say(format!(
                    "Watchpoint {}, {}: {}",
                    change.id,
                    change.text,
                    describe_change(&change)
                ));
                let verb = if change.is_write { "written" } else { "read" };
                let lanes = Some(change.lanes).filter(|&lanes| lanes != 0);
                let lanes = lanes.map_or("the wave".into(), lanes_text);
                let line = self.instruction_text(change.offset);
                self.say(format!("  {verb} by {lanes} at {line}"));
                (Detail::Line, true)
            }
            Stop::BadCondition { id, error } => {
                self.say(format!(
                    "Breakpoint {id}, whose condition failed: {}",
                    error.message()
                ));
                (Detail::Line, true)
            }
            Stop::Findings(findings) => {
                self.memory.has_seen_bug = true;
                findings.iter().for_each(|finding| self.say(finding));
                (Detail::Instruction, true)
            }
            Stop::Fault(error) => {
                (self.memory.has_seen_bug, self.fault_time) = (true, Some(self.session.time()[0]));
                self.say(error);
                (Detail::Instruction, true)
            }
            Stop::Interrupted => {
                self.say("Interrupted.");
                (Detail::Instruction, true)
            }
            Stop::Start => {
                self.say("There is nothing earlier.");
                (Detail::Instruction, true)
            }
        };
        self.show_place(detail, shows_frame)
    }

    pub(crate) fn show_place(&mut self, detail: Detail, shows_frame: bool) -> Result<()> {
        let (focus, info) = (self.session.focus, self.session.view()?.info());
        let state = match info.state {
            WaveState::Ready => "",
            WaveState::AtBarrier => ", at a barrier",
            WaveState::Ended => ", ended",
        };
        if self.announced.replace(focus.wave) != Some(focus.wave) || !state.is_empty() {
            self.say(format!("[{}{state}]", self.wave_text(focus.wave)));
        }
        let chosen = self.session.chosen_lane();
        if std::mem::replace(&mut self.announced_lane, focus.lane) != focus.lane {
            self.say(match chosen == focus.lane {
                true => format!("[lane {chosen}]"),
                false => format!("[lane {}, while lane {chosen} is inactive]", focus.lane),
            });
        }
        self.show_frame(detail, shows_frame, false)?;
        if shows_frame {
            self.show_own_caller()?;
        }
        self.show_displays();
        Ok(())
    }
}
