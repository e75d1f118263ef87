//! One of the two assemblers, and what it makes of a source.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use gcnemu::{Error, Result};
use gcnemu_isa_decode::Target;
use indicatif::ProgressBar;
use tempfile::TempDir;

use super::messages;
use super::output::Output;
use super::process::{self, Ending, MAX_FILE_BYTES};
use super::template::{Template, Values};
use crate::interrupt;

const INPUT_NAME: &str = "input.s";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Outcome<T = Vec<u8>> {
    Accepted(T),
    /// With what it said.
    Rejected(String),
    Failed(Failure, String),
    /// It has hung too often to be asked again.
    Untried,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Failure {
    Crash,
    Hang,
    BadOutput,
}

impl Failure {
    pub fn verb(self) -> &'static str {
        match self {
            Failure::Crash => "crashes",
            Failure::Hang => "hangs",
            Failure::BadOutput => "writes unreadable output",
        }
    }
}

impl<T> Outcome<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Outcome<U> {
        match self {
            Outcome::Accepted(made) => Outcome::Accepted(convert(made)),
            Outcome::Rejected(said) => Outcome::Rejected(said),
            Outcome::Failed(how, why) => Outcome::Failed(how, why),
            Outcome::Untried => Outcome::Untried,
        }
    }
}

pub enum Assembler {
    BuiltIn,
    Command(Template),
}

/// What a source is assembled for, and where the files that it includes are.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub target: Target,
    pub folder: &'a Path,
    pub timeout: Duration,
    /// Counts each line once for each assembler.
    pub progress: &'a ProgressBar,
}

impl Assembler {
    pub fn parse(text: &str) -> Result<Assembler> {
        if text.trim().eq_ignore_ascii_case("builtin") {
            return Ok(Assembler::BuiltIn);
        }
        Template::parse(text).map(Assembler::Command)
    }

    pub fn name(&self) -> &str {
        match self {
            Assembler::BuiltIn => "builtin",
            Assembler::Command(template) => template.name(),
        }
    }

    /// Gives an error only if the assembler cannot be run at all.
    pub fn assemble(&self, source: &str, setting: Setting) -> Result<Outcome<Output>> {
        let Assembler::Command(template) = self else {
            return Ok(built_in(source, setting));
        };
        run(template, source, setting).map_err(|error| {
            let failure = Error::input(format!("cannot run `{}`: {error}", template.program()));
            match error.kind() {
                io::ErrorKind::NotFound => failure.note("give its path, or put it on PATH"),
                _ => failure,
            }
        })
    }
}

fn built_in(source: &str, setting: Setting) -> Outcome<Output> {
    let options = gcnemu_asm::Options {
        target: Some(setting.target),
        include_folders: vec![setting.folder.into()],
        ..Default::default()
    };
    match gcnemu_asm::assemble(INPUT_NAME, source, &options) {
        Ok(output) => read(output.bytes),
        Err(error) => Outcome::Rejected(error.to_string()),
    }
}

fn read(bytes: Vec<u8>) -> Outcome<Output> {
    let damaged = |error| Outcome::Failed(Failure::BadOutput, format!("bad ELF file: {error}"));
    Output::read(bytes).map_or_else(damaged, Outcome::Accepted)
}

fn run(template: &Template, source: &str, setting: Setting) -> io::Result<Outcome<Output>> {
    let folder = Folder::new()?;
    let [input, output, log] = [INPUT_NAME, "output.o", "log"].map(|name| folder.path(name));
    fs::write(&input, source)?;
    let mut command = template.command(&Values {
        input: &input,
        output: &output,
        target: setting.target,
        folder: setting.folder,
    });
    let messages = File::create(&log)?;
    command.stdin(match template.has("{input}") {
        true => Stdio::null(),
        false => File::open(&input)?.into(),
    });
    command.stdout(match template.has("{output}") {
        true => messages.try_clone()?,
        false => File::create(&output)?,
    });
    // LLVM would spend seconds on the stack trace of each crash.
    command
        .stderr(messages)
        .env("LLVM_DISABLE_SYMBOLIZATION", "1");

    let failed = |how, why| Ok(Outcome::Failed(how, why));
    let status = match process::run(&mut command, &[&output, &log], setting.timeout)? {
        Ending::Exited(status) => status,
        Ending::TimedOut => {
            return failed(
                Failure::Hang,
                format!("stopped after {:?}", setting.timeout),
            );
        }
        Ending::Flooded => {
            return failed(
                Failure::Hang,
                format!("stopped after {} MiB", MAX_FILE_BYTES >> 20),
            );
        }
    };
    let said =
        String::from_utf8_lossy(&fs::read(&log)?).replace(&*folder.path("").to_string_lossy(), "");
    if process::is_crash(status) {
        return failed(Failure::Crash, format!("{status}\n{said}"));
    }
    match fs::read(&output) {
        // llvm-mc only warns of this, and goes on for some other processor.
        _ if said.contains("is not a recognized processor") => Ok(Outcome::Rejected(said)),
        _ if messages::names_an_error(&said) => Ok(Outcome::Rejected(said)),
        Ok(bytes) if status.success() => Ok(read(bytes)),
        Err(_) if status.success() && said.is_empty() => failed(
            Failure::BadOutput,
            "it exits with 0, but writes no file".into(),
        ),
        _ => Ok(Outcome::Rejected(said)),
    }
}

/// A temporary folder that Ctrl-C removes too.
struct Folder(TempDir);

impl Folder {
    fn new() -> io::Result<Folder> {
        let mut state = interrupt::hold();
        let folder = TempDir::with_prefix("gcnemu-")?;
        state.folders.push(folder.path().into());
        Ok(Folder(folder))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        interrupt::hold()
            .folders
            .retain(|path| path != self.0.path());
    }
}
