//! The commands that move, and what is said when they stop.

use std::sync::atomic::Ordering::Relaxed;

use gcnemu::{Error, Result};
use gcnemu_debug::{Change, Motion, Stop, Stride, Travel, Trigger, WaveId, WaveState};
use gcnemu_expression::{Place, Space};

use crate::Shell;
use crate::shell::{Leave, first_word, lanes_text};

/// How much of a stop's place to show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Line,
    Instruction,
}

/// Such as "v3[5]: 0 -> 7".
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
        self.fault_time = None;
        let stop = self.session.run()?;
        self.report(stop, Detail::Line, true)
    }

    pub(crate) fn start(&mut self, wants_line: bool) -> Result<()> {
        self.session.restart()?;
        (self.fault_time, self.has_stopped) = (None, true);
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
        if motion == Motion::Continue && self.session.is_finished() {
            self.leave = Some(Leave::With(self.session.complete()));
            return Ok(());
        }
        let functions =
            |shell: &Self| Vec::from_iter(shell.session.frames().into_iter().map(|it| it.function));
        let (before, mut stop) = (functions(self), Stop::Stepped);
        self.session.debugger.interrupt.store(false, Relaxed);
        for _ in 0..count {
            stop = match self.session.debugger.interrupt.swap(false, Relaxed) {
                true => Stop::Interrupted,
                false => self.session.resume(motion)?,
            };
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
                    && self.fault_time == Some(self.session.time()[0]) =>
            {
                self.leave = Some(Leave::With(Err(error)));
                Ok(())
            }
            stop => self.report(stop, detail, functions(self) != before),
        }
    }

    pub(crate) fn until(&mut self, place: &str) -> Result<()> {
        if place.is_empty() {
            return Err(Error::input(
                "until where? give a line, a label or *ADDRESS",
            ));
        }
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
                (Detail::Line, true)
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
        self.show_frame(detail, shows_frame, false)?;
        self.show_displays();
        Ok(())
    }

    fn numbers(&self, text: &str) -> Result<Vec<u64>> {
        let text = text
            .strip_prefix('(')
            .and_then(|it| it.strip_suffix(')'))
            .filter(|it| it.contains(','))
            .unwrap_or(text);
        text.split(',').map(|part| self.number(part)).collect()
    }

    fn turn_to(&mut self, id: WaveId) -> Result<()> {
        self.session.debugger.interrupt.store(false, Relaxed);
        match self.session.focus_on(id)? {
            Travel::Nothing => {}
            Travel::Back => self.say("Going back to the start of that workgroup."),
            Travel::Forward => self.say("Going on to the start of that workgroup."),
            Travel::Started => self.say("Starting that workgroup before its turn."),
        }
        (self.announced, self.has_stopped) = (None, true);
        self.show_place(Detail::Instruction, true)
    }

    pub(crate) fn workgroup(&mut self, id: &str) -> Result<()> {
        if id.is_empty() {
            return self.turn_to(self.session.focus.wave);
        }
        let group = self.session.workgroup_at(&self.numbers(id)?)?;
        self.turn_to(WaveId { group, wave: 0 })
    }

    pub(crate) fn wave(&mut self, number: &str) -> Result<()> {
        let own = self.session.focus.wave;
        let wave = if number.is_empty() {
            own.wave
        } else {
            self.number(number)? as usize
        };
        self.turn_to(WaveId { wave, ..own })
    }

    pub(crate) fn work_item(&mut self, id: &str) -> Result<()> {
        let (wave, lane) = self.session.work_item_at(&self.numbers(id)?)?;
        self.session.focus.lane = lane;
        self.turn_to(wave)?;
        self.lane("")
    }

    pub(crate) fn lane(&mut self, number: &str) -> Result<()> {
        if !number.is_empty() {
            let lane = Some(self.number(number)?).filter(|&lane| lane < 64);
            self.session.focus.lane =
                lane.ok_or_else(|| Error::input("a wave has lanes 0 to 63"))? as usize;
        }
        let [x, y, z] = ["x", "y", "z"].map(|axis| self.number(&format!("$global.{axis}")));
        let lane = self.session.focus.lane;
        let state = if self.session.view()?.exec() >> lane & 1 == 0 {
            ", inactive"
        } else {
            ""
        };
        self.say(format!(
            "[lane {lane}, work-item ({}, {}, {}){state}]",
            x?, y?, z?
        ));
        Ok(())
    }
}
