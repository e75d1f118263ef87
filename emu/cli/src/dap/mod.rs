//! `gcnemu dap`: the Debug Adapter Protocol, from `initialize` to `terminated`.

mod breakpoints;
mod memory;
mod stopped;
mod threads;
mod variables;
mod wire;

use std::io::{self, BufRead, BufReader, Write};
use std::time::Duration;

use clap::Parser;
use gcnemu::{Error, Result};
use gcnemu_debug::{Code, Debugger, Points};
use serde_json::{Value, json};

use crate::Status;
use crate::commands::debug::{DebugOptions, Script};
use crate::commands::run::Outcome;
use breakpoints::Breakpoints;
use stopped::Stopped;
use wire::{Request, Wire};

/// Breakpoints are best asked for once there is code, but some clients wait to be asked first.
const PATIENCE: Duration = Duration::from_millis(500);

const CAPABILITIES: [&str; 19] = [
    "ConfigurationDoneRequest",
    "FunctionBreakpoints",
    "ConditionalBreakpoints",
    "HitConditionalBreakpoints",
    "InstructionBreakpoints",
    "DataBreakpoints",
    "EvaluateForHovers",
    "StepBack",
    "SteppingGranularity",
    "SetVariable",
    "SetExpression",
    "ValueFormattingOptions",
    "DisassembleRequest",
    "ReadMemoryRequest",
    "WriteMemoryRequest",
    "ExceptionInfoRequest",
    "TerminateRequest",
    "DelayedStackTraceLoading",
    "ClipboardContext",
];

#[derive(Parser)]
#[command(name = "gcnemu debug", no_binary_name = true)]
struct Launch {
    #[command(flatten)]
    options: DebugOptions,
}

struct Adapter {
    wire: Wire,
    breakpoints: Breakpoints,
    console: gcnemu_prompt::Memory,
    /// The number that the client gives the first line.
    first_line: u64,
    is_initialized: bool,
    is_configured: bool,
    /// Until the first launch is set up.
    launch: Option<Request>,
    stops_on_entry: bool,
    stops_on_exit: bool,
    ignores_breakpoints: bool,
    has_ended: bool,
    has_disconnected: bool,
}

pub fn dap() -> Result<Status> {
    serve(BufReader::new(io::stdin()), Box::new(io::stdout()))
}

pub fn serve(input: impl BufRead + Send + 'static, output: Box<dyn Write>) -> Result<Status> {
    let mut debugger = Debugger::default();
    let mut adapter = Adapter {
        wire: Wire::open(input, output, debugger.interrupt.clone()),
        breakpoints: Breakpoints::default(),
        console: gcnemu_prompt::Memory::new(false),
        first_line: 1,
        is_initialized: false,
        is_configured: false,
        launch: None,
        stops_on_entry: false,
        stops_on_exit: false,
        ignores_breakpoints: false,
        has_ended: false,
        has_disconnected: false,
    };
    while !adapter.has_disconnected
        && let Some(request) = adapter.wire.next()
    {
        let is_first = request.command == "initialize";
        adapter.idle(request, &mut debugger);
        if is_first {
            match adapter.wire.next_within(PATIENCE) {
                Some(request) if request.command == "launch" => {
                    adapter.idle(request, &mut debugger)
                }
                other => {
                    adapter.ask_for_configuration();
                    other
                        .into_iter()
                        .for_each(|it| adapter.idle(it, &mut debugger));
                }
            }
        }
    }
    adapter.wire.failure.map_or(Ok(Status::Fine), Err)
}

fn options_of(request: &Request) -> Result<DebugOptions> {
    if let Some(folder) = request.get::<Option<String>>("cwd")? {
        std::env::set_current_dir(&folder)
            .map_err(|error| Error::input(format!("cannot go to {folder}: {error}")))?;
    }
    let mut words = match request.get::<String>("args") {
        Ok(line) => {
            shlex::split(&line).ok_or_else(|| Error::input("`args` has an unclosed quote"))?
        }
        Err(_) => request.or_default("args")?,
    };
    words.extend(["--".into(), request.get("program")?]);
    let options = Launch::try_parse_from(words).map_err(|error| {
        let text = error.to_string();
        let first = text.lines().next().unwrap_or_default();
        Error::input(first.trim_start_matches("error: ")).at("args")
    })?;
    match options.options {
        options
            if options.script != Script::default()
                || options.run.json
                || options.run.input.as_os_str() == "-" =>
        {
            Err(Error::input(
                "-x, -ex, --batch, --json and standard input do not go with an editor",
            ))
        }
        options => Ok(options),
    }
}

impl Adapter {
    fn ask_for_configuration(&mut self) {
        if !std::mem::replace(&mut self.is_initialized, true) {
            self.wire.event("initialized", json!({}));
        }
    }

    /// While no launch is under way.
    fn idle(&mut self, request: Request, debugger: &mut Debugger) {
        if request.command != "launch" || self.has_ended {
            let outcome = self.common(&request, &mut debugger.points, None);
            self.wire.answer(&request, outcome);
            if request.command == "terminate" && !std::mem::replace(&mut self.has_ended, true) {
                self.wire.event("terminated", json!({}));
            }
            return;
        }
        let options = options_of(&request).and_then(|options| {
            self.stops_on_entry = request.or_default("stopOnEntry")?;
            self.stops_on_exit = request.or_default("stopOnExit")?;
            self.ignores_breakpoints = request.or_default("noDebug")?;
            self.stops_on_entry &= !self.ignores_breakpoints;
            self.stops_on_exit &= !self.ignores_breakpoints;
            Ok(options)
        });
        self.launch = Some(request);
        let mut outcome = Outcome::default();
        let result = options.and_then(|options| options.plan()).and_then(|plan| {
            outcome.reach(plan, |session| {
                session.run_by(&mut |ready, is_last, findings| {
                    debugger.debug(ready, |session| {
                        let result = Stopped::new(self, session, is_last).serve();
                        findings.extend(session.findings().cloned());
                        result
                    })
                })
            })
        });
        match self.launch.take() {
            Some(request) => self.wire.answer(&request, result.map(|()| json!({}))),
            None if self.has_disconnected => {}
            None => self.conclude(&outcome, result),
        }
    }

    fn conclude(&mut self, outcome: &Outcome, result: Result<()>) {
        let mut text = Vec::new();
        let shown = outcome.write_results(result.is_ok(), &mut text);
        self.wire.output("stdout", &String::from_utf8_lossy(&text));
        self.wire.output("stderr", &outcome.warnings().join("\n"));
        self.wire.output("stderr", &outcome.failures.join("\n"));
        let status = match result.and(shown) {
            Ok(_) if outcome.failures.is_empty() => Status::Fine,
            Ok(_) => Status::Failed,
            Err(error) => {
                self.wire.output("stderr", &error.to_string());
                Status::of(&error)
            }
        };
        self.has_ended = true;
        self.wire.event("exited", json!({"exitCode": status as u8}));
        self.wire.event("terminated", json!({}));
    }

    /// The requests that need no waves.
    fn common(
        &mut self,
        request: &Request,
        points: &mut Points,
        code: Option<(&Code, bool)>,
    ) -> Result<Value> {
        match &*request.command {
            "initialize" => {
                self.first_line = request
                    .get::<Option<bool>>("linesStartAt1")?
                    .unwrap_or(true)
                    .into();
                Ok(CAPABILITIES
                    .iter()
                    .map(|name| (format!("supports{name}"), true))
                    .collect())
            }
            "setBreakpoints"
            | "setFunctionBreakpoints"
            | "setInstructionBreakpoints"
            | "setDataBreakpoints" => self.breakpoints.set(request, points, code, self.first_line),
            "threads" => Ok(json!({"threads": []})),
            "configurationDone" | "disconnect" | "terminate" | "setExceptionBreakpoints" => {
                self.is_configured |= request.command == "configurationDone";
                self.has_disconnected |= request.command == "disconnect";
                Ok(json!({}))
            }
            "attach" => Err(Error::input("there is nothing to attach to; use `launch`")),
            "launch" => Err(Error::input("this adapter has had its launch")),
            other if code.is_some() => Err(Error::input(format!("there is no request `{other}`"))),
            other => Err(Error::input(format!(
                "`{other}` needs a kernel that is running"
            ))),
        }
    }
}
