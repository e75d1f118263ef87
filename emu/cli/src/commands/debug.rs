//! `gcnemu debug`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use gcnemu::Result;
use gcnemu_prompt::Prompt;

use super::run::Outcome;
use crate::options::{Checking, RunOptions};
use crate::plan::Plan;
use crate::{Status, interrupt};

pub const EXAMPLES: &str = "\
`gcnemu run --help` lists the forms of --arg, and `help` at the prompt lists the commands.

Examples:
  gcnemu examples programs    # writes the files used here
  gcnemu debug programs/matmul.ron -O0
  gcnemu debug programs/dpp_reduce.ron --batch -ex 'si 8' -ex 'p $v1' -ex 'info counters'";

#[derive(Args)]
pub struct DebugOptions {
    #[command(flatten)]
    pub run: RunOptions,
    /// Stop at the bugs that `gcnemu check` finds
    #[arg(long, help_heading = "Checking")]
    check: bool,
    #[command(flatten)]
    checking: Checking,
    #[command(flatten)]
    pub script: Script,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Debugging")]
pub struct Script {
    /// Run a command first; gdb's spelling -ex works too
    #[arg(long = "ex", value_name = "COMMAND", allow_hyphen_values = true)]
    commands: Vec<String>,
    /// Run a file's commands first
    #[arg(short = 'x', value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Quit after those
    #[arg(long)]
    pub batch: bool,
}

impl Script {
    pub fn commands(&self) -> Vec<String> {
        let files = self
            .files
            .iter()
            .map(|it| format!("source {}", it.display()));
        files.chain(self.commands.iter().cloned()).collect()
    }
}

/// Respells gdb's options, which have one dash, and keeps `-x` and `-ex` in their order.
pub fn respelt(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut words = Vec::from_iter(arguments);
    let is_own = |words: &[OsString]| {
        words[1] == "debug" || words[1] == "exec" && words.contains(&"--".into())
    };
    let mut at = 2;
    while at < words.len() && is_own(&words) && words[at] != "--" {
        match words[at].to_str() {
            Some("-batch") => words[at] = "--batch".into(),
            Some("-ex" | "--ex") => (words[at], at) = ("--ex".into(), at + 1),
            Some("-x") if at + 1 < words.len() => {
                (words[at], at) = ("--ex".into(), at + 1);
                words[at] = format!("source {}", words[at].display()).into();
            }
            _ => {}
        }
        at += 1;
    }
    words
}

impl DebugOptions {
    pub fn plan(&self) -> Result<Plan> {
        let mut plan = Plan::for_run(&self.run)?;
        plan.ask_for(self.checking.asked(self.check)?);
        plan.claims.reserve_stdout("the debugger");
        plan.wants_variables = true;
        Ok(plan)
    }
}

pub fn debug(options: &DebugOptions) -> Result<Status> {
    if options.run.json {
        return Err(gcnemu::Error::input(
            "`debug` has no --json; programs can use `gcnemu dap`",
        ));
    }
    let mut prompt = Prompt::new(options.script.commands(), options.script.batch);
    interrupt::install();
    let (mut outcome, plan) = (Outcome::default(), options.plan()?);
    let result = outcome.reach(plan, |session| {
        let _debugging = interrupt::divert(prompt.interrupt());
        session.run_by(&mut |ready, is_last, findings| prompt.launch(ready, is_last, findings))
    });
    let status = match prompt.has_quit {
        true if prompt.has_seen_bug() => Status::Failed,
        true => Status::Fine,
        false => outcome.report(result, false)?,
    };
    Ok(match prompt.has_failed {
        true => status.max(Status::BadInput),
        false => status,
    })
}
