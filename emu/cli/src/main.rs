//! The `gcnemu` command.
//!
//! Options or a launch file make a `Plan`. A `Session` checks it against the code object and runs
//! it, and each command reports on the session in its own way.

mod commands;
mod console;
mod dap;
mod data;
mod difftest;
mod expect;
mod geometry;
mod interrupt;
mod launch_file;
mod library;
mod options;
mod output;
mod plan;
mod progress;
mod registers;
mod save;
mod session;
mod show;
mod signature;
mod trace;

use std::process::ExitCode;

use clap::Parser;
use gcnemu::{Error, ErrorKind, Result};

use options::{Cli, Command};

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Fine = 0,
    /// The kernel is at fault, or an expectation failed.
    Failed = 1,
    BadInput = 2,
    Unsupported = 3,
    Interrupted = 130,
}

impl Status {
    fn of(error: &Error) -> Self {
        match error.kind() {
            ErrorKind::Kernel => Status::Failed,
            ErrorKind::Unsupported => Status::Unsupported,
            ErrorKind::Interrupted => Status::Interrupted,
            _ => Status::BadInput,
        }
    }
}

fn carry_out(command: Command) -> Result<Status> {
    match command {
        Command::Run(options) => commands::run::run(&options),
        Command::Check(options) => commands::run::check(&options),
        Command::Profile(options) => commands::profile::profile(&options),
        Command::Debug(options) => commands::debug::debug(&options),
        Command::Dap => dap::dap(),
        Command::Asm(options) => commands::asm::asm(&options),
        Command::Disasm(options) => commands::disasm::disasm(&options),
        Command::Test(options) => commands::test::test(&options),
        Command::Exec(options) => {
            commands::exec::exec(&options).map(|status| std::process::exit(status.into()))
        }
        Command::Info(options) => commands::info::info(&options),
        Command::Difftest(options) => difftest::difftest(&options),
        Command::Doctor => commands::doctor::doctor(),
        Command::Examples(options) => commands::examples::examples(&options),
        Command::Completions(options) => commands::completions::completions(&options),
    }
}

fn main() -> ExitCode {
    let result = match Cli::try_parse_from(commands::debug::respelt(std::env::args_os())) {
        Ok(cli) => carry_out(cli.command),
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        // clap itself would say nothing if the help could not be written.
        Err(help) => console::written(help.print()).map(|()| Status::Fine),
    };
    let status = result.unwrap_or_else(|error| {
        console::remark(&error);
        Status::of(&error)
    });
    ExitCode::from(status as u8)
}
