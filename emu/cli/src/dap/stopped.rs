//! Serves one launch: runs it as asked, and says where it stops.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use gcnemu::{Error, ErrorKind, Result};
use gcnemu_debug::{Motion, Session, Stop, Stride, WaveId};
use gcnemu_prompt::{Shell, describe_change};
use serde_json::{Value, json};

use super::Adapter;
use super::breakpoints::describe;
use super::variables::Handle;
use super::wire::Request;

pub struct Stopped<'s, 'd, 'a> {
    pub adapter: &'s mut Adapter,
    pub session: &'s mut Session<'d, 'a>,
    /// What frame ids and variable references stand for until the waves move. Both count from 1.
    pub frames: Vec<(WaveId, usize)>,
    pub handles: Vec<Handle>,
    is_last: bool,
    /// The kind and the report of the fault or finding that the waves stand at.
    exception: Option<(String, String)>,
    fault_time: Option<u64>,
    outcome: Option<Result<u64>>,
}

fn motion_of(request: &Request) -> Option<Motion> {
    let is_fine = request.arguments["granularity"] == "instruction";
    let [into, over] = match is_fine {
        true => [Stride::Instruction, Stride::InstructionOverCalls],
        false => [Stride::Line, Stride::LineOverCalls],
    };
    Some(match &*request.command {
        "continue" => Motion::Continue,
        "reverseContinue" => Motion::Back,
        "next" => Motion::Step(over),
        "stepIn" => Motion::Step(into),
        "stepOut" => Motion::Step(Stride::Out),
        "stepBack" => Motion::StepBack(if is_fine { into } else { over }),
        _ => return None,
    })
}

impl<'s, 'd, 'a> Stopped<'s, 'd, 'a> {
    pub fn new(adapter: &'s mut Adapter, session: &'s mut Session<'d, 'a>, is_last: bool) -> Self {
        Stopped {
            adapter,
            session,
            frames: Vec::new(),
            handles: Vec::new(),
            is_last,
            exception: None,
            fault_time: None,
            outcome: None,
        }
    }

    pub fn serve(mut self) -> Result<u64> {
        let launch = self.adapter.launch.take();
        if let Some(request) = &launch {
            self.adapter.wire.answer(request, Ok(json!({})));
        }
        let code = Some((self.session.code(), self.is_last));
        for point in self.session.debugger.points.all() {
            let breakpoint = describe(point.id, &point.trigger, code, self.adapter.first_line);
            self.adapter.wire.event(
                "breakpoint",
                json!({"reason": "changed", "breakpoint": breakpoint}),
            );
        }
        self.adapter.ask_for_configuration();
        while !self.adapter.is_configured && self.outcome.is_none() {
            self.serve_next();
        }
        if self.adapter.ignores_breakpoints {
            self.session.debugger.points.remove(|_| true);
        }
        match launch.is_some() && self.adapter.stops_on_entry {
            _ if self.outcome.is_some() => {}
            true => self.announce("entry", json!({})),
            false => self.travel(Motion::Continue, false),
        }
        loop {
            match self.outcome.take() {
                Some(outcome) => return outcome,
                None => self.serve_next(),
            }
        }
    }

    fn end(&mut self) {
        self.outcome = Some(Err(Error::new(
            ErrorKind::Interrupted,
            "the debugger was left",
        )));
    }

    fn serve_next(&mut self) {
        let Some(request) = self.adapter.wire.next() else {
            self.adapter.has_disconnected = true;
            return self.end();
        };
        let Some(mut motion) = motion_of(&request) else {
            return self.answer(&request);
        };
        if let Motion::Step(_) | Motion::StepBack(_) = motion {
            if let Err(error) = request.get("threadId").and_then(|id| self.turn_to(id)) {
                return self.adapter.wire.answer(&request, Err(error));
            }
            if motion == Motion::Step(Stride::Out) && self.session.frames().len() == 1 {
                motion = Motion::Continue;
            }
        }
        self.adapter
            .wire
            .answer(&request, Ok(json!({"allThreadsContinued": true})));
        self.travel(motion, true);
    }

    fn answer(&mut self, request: &Request) {
        let before = (self.session.time(), self.session.focus);
        let outcome = match &*request.command {
            "threads" => Ok(self.threads()),
            "stackTrace" => self.stack_trace(request),
            "scopes" => self.scopes(request),
            "variables" => self.variables(request),
            "evaluate" => self
                .evaluate(request)
                .or_else(|error| self.console(request, error)),
            "setVariable" => self.set_variable(request),
            "setExpression" => self.set_expression(request),
            "dataBreakpointInfo" => self.offer_watch(request),
            "readMemory" => self.read_memory(request),
            "writeMemory" => self.write_memory(request),
            "disassemble" => self.disassemble(request),
            "pause" => Ok(json!({})),
            "exceptionInfo" => match &self.exception {
                Some((kind, text)) => {
                    Ok(json!({"exceptionId": kind, "description": text, "breakMode": "always"}))
                }
                None => Err(Error::input("the waves stand at no fault")),
            },
            _ => {
                let code = Some((self.session.code(), self.is_last));
                self.adapter
                    .common(request, &mut self.session.debugger.points, code)
            }
        };
        let caveat = self.session.code().take_caveat();
        self.adapter
            .wire
            .output("console", &caveat.unwrap_or_default());
        self.adapter.wire.answer(request, outcome);
        match &*request.command {
            "disconnect" | "terminate" => self.end(),
            "pause" => self.announce("pause", json!({})),
            "evaluate"
                if (self.session.time()[0], self.session.focus) != (before.0[0], before.1) =>
            {
                self.announce("goto", json!({}))
            }
            _ => {}
        }
    }

    /// The debug console takes the prompt's commands too.
    fn console(&mut self, request: &Request, error: Error) -> Result<Value> {
        let line: String = request.get("expression")?;
        if request.arguments["context"] != "repl" || !gcnemu_prompt::is_command(&line) {
            return Err(error);
        }
        let mut text = Vec::new();
        let mut shell = Shell::new(
            self.session,
            &mut self.adapter.console,
            &mut text,
            self.is_last,
        );
        shell.execute(line.trim())?;
        if shell.wants_to_leave() {
            return Err(Error::input(
                "use the editor's own commands to end the launch",
            ));
        }
        // It may have set a value.
        self.adapter
            .wire
            .event("invalidated", json!({"areas": ["variables"]}));
        Ok(json!({"result": String::from_utf8_lossy(&text).trim_end(), "variablesReference": 0}))
    }

    /// Plain running is broken off for any request, and then goes on.
    fn run(&mut self, motion: Motion, mut passes_here: bool) -> Option<Result<Stop>> {
        let is_attentive = self.adapter.wire.is_attentive.clone();
        loop {
            is_attentive.store(motion == Motion::Continue, SeqCst);
            self.session.debugger.interrupt.store(false, SeqCst);
            if self.adapter.wire.wants_stop() {
                return None;
            }
            if !passes_here && let Some(request) = self.adapter.wire.next_within(Duration::ZERO) {
                match motion_of(&request) {
                    Some(_) => self
                        .adapter
                        .wire
                        .answer(&request, Err(Error::input("the waves are running"))),
                    None => self.answer(&request),
                }
                match request.wants_stop() {
                    true => return None,
                    false => continue,
                }
            }
            if self.adapter.wire.has_waiting() && motion == Motion::Continue {
                self.session.debugger.interrupt.store(true, SeqCst);
            }
            let stop = match std::mem::take(&mut passes_here) {
                true => self.session.resume(motion),
                false => self.session.go(motion),
            };
            if !matches!(stop, Ok(Stop::Interrupted)) || motion != Motion::Continue {
                return Some(stop);
            }
        }
    }

    fn travel(&mut self, motion: Motion, passes_here: bool) {
        let is_forward = !matches!(motion, Motion::Back | Motion::StepBack(_));
        if is_forward && self.session.is_finished() {
            self.outcome = Some(self.session.complete());
            return;
        }
        let start = self.exception.take().map(|_| self.session.time()[0]);
        let stop = self.run(motion, passes_here);
        self.adapter.wire.is_attentive.store(false, SeqCst);
        let hit = |id: u32| json!({"hitBreakpointIds": [id]});
        match stop {
            // The request that asked for it is next.
            None | Some(Ok(Stop::Interrupted)) => {}
            Some(Ok(Stop::Stepped)) => self.announce("step", json!({})),
            Some(Ok(Stop::WaveEnded)) => {
                self.session.look_at_current();
                self.announce("step", json!({"text": "the wave has ended"}))
            }
            Some(Ok(Stop::Breakpoint { id, .. })) => {
                self.announce(self.adapter.breakpoints.reason(id), hit(id))
            }
            Some(Ok(Stop::Watchpoint(change))) => {
                self.adapter.wire.output(
                    "console",
                    &format!("{}: {}", change.text, describe_change(&change)),
                );
                self.announce("data breakpoint", hit(change.id))
            }
            Some(Ok(Stop::BadCondition { id, error })) => {
                self.adapter.wire.output(
                    "important",
                    &format!("a breakpoint's condition failed: {}", error.message()),
                );
                self.announce("breakpoint", hit(id))
            }
            Some(Ok(Stop::Start)) => {
                self.announce("entry", json!({"text": "there is nothing earlier"}))
            }
            Some(Ok(Stop::Finished)) if self.adapter.stops_on_exit => self.announce(
                "pause",
                json!({"description": "Paused at the end of the launch"}),
            ),
            Some(Ok(Stop::Finished)) => self.outcome = Some(self.session.complete()),
            Some(Ok(Stop::Findings(_))) if self.adapter.ignores_breakpoints => {
                self.outcome = Some(self.session.complete())
            }
            Some(Ok(Stop::Findings(findings))) => {
                let reports = Vec::from_iter(findings.iter().map(ToString::to_string));
                self.raise(
                    findings.first().map_or("finding", |it| it.kind.name()),
                    reports.join("\n"),
                )
            }
            Some(Ok(Stop::Fault(error))) => {
                let time = Some(self.session.time()[0]);
                if std::mem::replace(&mut self.fault_time, time) == time
                    && start == time
                    && motion == Motion::Continue
                    || self.adapter.ignores_breakpoints
                {
                    self.outcome = Some(Err(error));
                } else {
                    self.raise(
                        error
                            .findings()
                            .first()
                            .map_or("unsupported", |it| it.kind.name()),
                        error.to_string(),
                    );
                }
            }
            Some(Err(error)) => {
                self.adapter.wire.output("important", &error.to_string());
                self.announce("step", json!({}))
            }
        }
    }

    fn raise(&mut self, kind: &str, report: String) {
        self.adapter.wire.output("stderr", &report);
        let details =
            json!({"description": format!("Paused on {kind}"), "text": report.lines().next()});
        self.exception = Some((kind.into(), report));
        self.announce("exception", details);
    }

    fn announce(&mut self, reason: &str, mut body: Value) {
        self.frames.clear();
        self.handles.clear();
        body["reason"] = reason.into();
        body["threadId"] = self.thread_id(self.session.focus.wave).into();
        body["allThreadsStopped"] = true.into();
        self.adapter.wire.event("stopped", body);
    }
}
