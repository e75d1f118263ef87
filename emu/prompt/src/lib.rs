//! The debugger's command line, which follows gdb's.
//!
//! Internal to gcnemu: this interface may change in any release.

#![forbid(unsafe_code)]

mod breakpoints;
mod commands;
mod complete;
mod data;
mod focus;
mod grid;
mod info;
mod input;
mod listing;
mod output;
mod printf;
mod running;
mod shell;

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gcnemu::inspect::Ready;
use gcnemu::{Error, ErrorKind, Finding, Result};
use gcnemu_debug::{Debugger, Session};

pub use commands::is_command;
pub use running::describe_change;
pub use shell::{Memory, Shell};

use input::{Input, PROMPT};
use output::Output;
use shell::{Leave, split_name};

/// Lasts from one launch to the next.
pub struct Prompt {
    debugger: Debugger,
    memory: Memory,
    input: Input,
    out: Output,
    has_launched: bool,
    pub is_detached: bool,
    pub has_quit: bool,
    /// Whether a command from a script has failed, or its answer could not be written.
    pub has_failed: bool,
}

impl Prompt {
    /// After `commands` it reads standard input, unless this is a batch.
    pub fn new(commands: Vec<String>, is_batch: bool) -> Prompt {
        Prompt {
            debugger: Debugger::default(),
            memory: Memory::new(output::has_colour()),
            out: Output::default(),
            input: Input::new(commands, is_batch),
            has_launched: false,
            is_detached: false,
            has_quit: false,
            has_failed: false,
        }
    }

    /// Setting it stops the waves.
    pub fn interrupt(&self) -> Arc<AtomicBool> {
        self.debugger.interrupt.clone()
    }

    /// Whether a wave has been stopped at a fault or a finding.
    pub fn has_seen_bug(&self) -> bool {
        self.memory.has_seen_bug
    }

    /// Gives the launch's instructions. What the checker has found goes to `findings`.
    pub fn launch(
        &mut self,
        ready: Ready,
        is_last: bool,
        findings: &mut Vec<Finding>,
    ) -> Result<u64> {
        let mut debugger = std::mem::take(&mut self.debugger);
        let outcome = debugger.debug(ready, |session| {
            let outcome = self.serve(session, is_last);
            findings.extend(session.findings().cloned());
            outcome
        });
        self.debugger = debugger;
        self.has_failed |= self.out.has_failed;
        outcome
    }

    fn serve(&mut self, session: &mut Session, is_last: bool) -> Result<u64> {
        if self.is_detached {
            return session.complete();
        }
        let is_first = !std::mem::replace(&mut self.has_launched, true);
        let mut shell = Shell::new(session, &mut self.memory, &mut self.out, is_last);
        shell.begin(is_first)?;
        let leave = loop {
            let _ = shell.out.flush();
            if let Some(leave) = shell.leave.take() {
                break leave;
            }
            if let Some(action) = shell.due.pop_front() {
                if let Err(error) = shell.act(&action) {
                    let _ = writeln!(std::io::stderr(), "{}", error.at(action));
                    shell.due.clear();
                }
                continue;
            }
            let Some(line) = self.input.next(PROMPT, || complete::words(&shell)) else {
                if let Some(error) = &self.input.failure {
                    let _ = writeln!(std::io::stderr(), "{error}");
                    self.has_failed = true;
                }
                break Leave::Quit;
            };
            let (name, rest) = split_name(&line.text);
            let outcome = match commands::find(name).map(|it| it.names[0]) {
                _ if line.text.is_empty() => shell.repeat(),
                Ok("source") if !rest.is_empty() => self.input.source(rest, &line),
                Ok("commands") => (self.input.block(|| complete::words(&shell)))
                    .and_then(|block| shell.set_actions(rest, block)),
                _ => shell.execute(&line.text),
            };
            if let Err(error) = outcome {
                let error = line.place.iter().fold(error, Error::at);
                let _ = writeln!(std::io::stderr(), "{error}");
                self.has_failed |= line.is_scripted;
                self.input.abandon_file();
            }
        };
        match leave {
            Leave::With(outcome) => outcome,
            Leave::Detach => {
                self.is_detached = true;
                session.complete()
            }
            Leave::Quit if is_last && session.is_finished() => session.complete(),
            Leave::Quit => {
                self.has_quit = true;
                Err(Error::new(ErrorKind::Interrupted, "the debugger was left"))
            }
        }
    }
}
