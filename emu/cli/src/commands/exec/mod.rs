//! `gcnemu exec`.

mod child;
mod profile;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Args;
use gcnemu::{Error, Gpu, Result};
use gcnemu_device::Card;
use gcnemu_runtime::settings::{self, Incident, Launches};

use super::debug::Script;
use crate::interrupt::memory;
use crate::options::{Checking, Limits};
use crate::{Status, console, library};

pub const EXAMPLES: &str = "\
Examples:
  gcnemu exec -- clinfo
  gcnemu examples programs    # writes the files used here
  cc programs/saxpy.c -o saxpy -lOpenCL
  gcnemu exec --target gfx803 -- ./saxpy
  gcnemu exec --check --suppress race@saxpy -- ./saxpy
  gcnemu exec --profile --device mi300x -- ./saxpy
  gcnemu exec --debug -O0 --kernel saxpy -ex 'break 3' -ex run -- ./saxpy
  gcnemu exec --capture launches --kernel 'sax*' --launches 1-2 -- ./saxpy
  hipcc --offload-arch=gfx90a programs/dot.hip -o dot
  gcnemu exec -- ./dot

The exit status is the program's. If that is 0 but a kernel faulted, it is 1; and it is 3 if a
kernel did something that gcnemu does not support.";

#[derive(Args)]
pub struct ExecOptions {
    /// The processor that the program finds [default: one that a HIP program was built for, or gfx900]
    #[arg(long)]
    target: Option<String>,
    #[arg(long, help = crate::options::device_help())]
    device: Option<String>,
    /// Let kernels overrun a buffer by this much, as the rounding of a real driver does [default: 0]
    #[arg(long, value_name = "BYTES")]
    padding: Option<u32>,
    /// Save launches in this folder, as launch files with their code and buffers
    #[arg(long, value_name = "FOLDER")]
    capture: Option<PathBuf>,
    /// Find the bugs that hardware hides, as `gcnemu check` does
    #[arg(long)]
    check: bool,
    /// Stop in the debugger at the first launch, and then at breakpoints and faults
    #[arg(long)]
    debug: bool,
    /// Time each launch as `gcnemu profile` does, and sum up by kernel; events give modelled time
    #[arg(long, conflicts_with_all = ["check", "debug"])]
    profile: bool,
    /// Time every workgroup [default: a sample of a large grid]
    #[arg(long, requires = "profile")]
    time_all: bool,
    /// Also write the sums as JSON; - is standard output
    #[arg(long, value_name = "FILE", requires = "profile")]
    report: Option<PathBuf>,
    /// Build an OpenCL program's kernels at this level, whatever it asks for
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["0", "1", "2", "3", "s", "z"])]
    level: Option<String>,
    /// Capture, check, profile or debug only kernels with this name, in which * and ? are wildcards [default: all]
    #[arg(long, value_name = "NAME")]
    kernel: Vec<String>,
    /// Which launches of each kernel to capture: N, FIRST-LAST or FIRST- [default: 1-10]
    #[arg(long, value_name = "RANGE", requires = "capture")]
    launches: Option<Launches>,
    /// The program, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    #[arg(value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    checking: Checking,
    #[command(flatten)]
    script: Script,
}

fn unwritable(path: &Path, error: std::io::Error) -> Error {
    Error::input(format!("cannot write to {}: {error}", path.display()))
}

fn prepend(command: &mut Command, variable: &str, folder: PathBuf) -> Result<()> {
    let inherited = std::env::var_os(variable).filter(|list| !list.is_empty());
    let folders = [folder]
        .into_iter()
        .chain(inherited.iter().flat_map(std::env::split_paths));
    let list = std::env::join_paths(folders).map_err(|error| {
        Error::input(format!(
            "cannot put gcnemu's cache folder in {variable}: {error}"
        ))
    })?;
    command.env(variable, list);
    Ok(())
}

impl ExecOptions {
    /// Refuses now what the library would refuse only inside the program.
    fn configure(&self, command: &mut Command) -> Result<()> {
        let mut set = |name: &str, value: Option<OsString>| {
            command.envs(value.map(|value| (name, value)));
        };
        let text = |value: &dyn ToString| OsString::from(value.to_string());
        let inherited = std::env::var(settings::TARGET)
            .ok()
            .filter(|name| !name.is_empty());
        let card = self.device.as_deref().map(Card::open).transpose()?;
        let own = card
            .map(|card| card.target(self.target.as_deref()))
            .transpose()?;
        let given = own.as_ref().or(self.target.as_ref()).or(inherited.as_ref());
        // The program may change its folder.
        let device = |device: &String| match std::path::absolute(device) {
            Ok(path) if Card::is_path(device) => path.into(),
            _ => text(device),
        };
        set(settings::DEVICE, self.device.as_ref().map(device));
        set(settings::TIME_ALL, self.time_all.then(|| text(&1)));
        let target = given.map(|name| settings::target(Some(name.trim())));
        set(
            settings::TARGET,
            target.transpose()?.map(|target| text(&target)),
        );
        Gpu::new()?;
        set(
            memory::HEAPS_VARIABLE,
            memory::heaps().map(|count| text(&count)),
        );
        set(
            settings::THREADS,
            self.limits.threads.map(|count| text(&count)),
        );
        set(
            settings::MAX_INSTRUCTIONS,
            self.limits.max_instructions.map(|limit| text(&limit)),
        );
        set(
            settings::LAUNCHES,
            self.launches.as_ref().map(|range| text(range)),
        );
        set(
            settings::KERNELS,
            (!self.kernel.is_empty()).then(|| self.kernel.join(",").into()),
        );
        set(settings::PADDING, self.padding.map(|bytes| text(&bytes)));
        if let Some(checking) = self.checking.asked(self.check)? {
            checking.check()?;
            set(settings::CHECK, Some(text(&1)));
            set(settings::SEED, checking.seed.map(|seed| text(&seed)));
            set(settings::SUPPRESS, Some(checking.suppress.join(";").into()));
            set(
                settings::EQUAL_WRITES,
                Some(text(&u8::from(checking.equal_writes))),
            );
        }
        set(
            settings::LEVEL,
            self.level.as_ref().map(|level| text(level)),
        );
        if self.debug {
            // The program may change its folder before the first launch.
            let absolute =
                |line: String| match line.strip_prefix("source ").map(std::path::absolute) {
                    Some(Ok(path)) => format!("source {}", path.display()),
                    _ => line,
                };
            let commands = Vec::from_iter(self.script.commands().into_iter().map(absolute));
            set(settings::DEBUG, Some(text(&1)));
            set(settings::COMMANDS, Some(commands.join("\n").into()));
            set(settings::BATCH, Some(text(&u8::from(self.script.batch))));
        } else if self.script != Script::default() {
            return Err(Error::input("-x, -ex and --batch go with --debug"));
        }
        if let Some(folder) = &self.capture {
            let ready = std::fs::create_dir_all(folder)
                .and_then(|()| tempfile::tempfile_in(folder))
                .and_then(|_| std::path::absolute(folder));
            set(
                settings::CAPTURE,
                Some(ready.map_err(|error| unwritable(folder, error))?.into()),
            );
        }
        Ok(())
    }
}

/// Gives the exit status, unless the program died of a signal, as this process then does too.
pub fn exec(options: &ExecOptions) -> Result<u8> {
    let mut command = Command::new(&options.command[0]);
    options.configure(command.args(&options.command[1..]))?;

    let scratch = tempfile::Builder::new().prefix("gcnemu-").tempdir();
    let scratch = scratch.map_err(|error| unwritable(&std::env::temp_dir(), error))?;
    let cached = gcnemu_compile::cache_folder().and_then(|cache| library::unpack(&cache).ok());
    if cached.is_none() {
        // The debugger keeps a program's source there.
        command.env("GCNEMU_CACHE", scratch.path());
    }
    let vendors = cached.map_or_else(|| library::unpack(scratch.path()), Ok)?;
    let log = scratch.path().join("incidents");
    std::fs::write(&log, "").map_err(|error| unwritable(&log, error))?;
    // The program finds no other platform, and so needs no telling which to take.
    command
        .env("OCL_ICD_VENDORS", &vendors)
        .env_remove("OCL_ICD_FILENAMES");
    let hip = vendors.join(library::HIP_FOLDER);
    command.env("TRITON_LIBHIP_PATH", hip.join(library::HIP_NAMES[0]));
    prepend(&mut command, "LD_LIBRARY_PATH", hip)?;
    prepend(
        &mut command,
        "PYTHONPATH",
        vendors.join(library::PYTHON_FOLDER),
    )?;
    command.env(settings::INCIDENTS, &log);

    let profile = || profile::Log::new(scratch.path(), options, &mut command);
    let profile = options.profile.then(profile).transpose()?;

    let ended = child::run(command).map_err(|error| {
        Error::input(format!(
            "cannot run {}: {error}",
            options.command[0].display()
        ))
    })?;
    let log = std::fs::read(&log).unwrap_or_default();
    let count = |incident: Incident| log.iter().filter(|&&byte| byte == incident as u8).count();
    if let Some(folder) = &options.capture {
        let (count, folder) = (count(Incident::Captured), folder.display());
        let noun = if count == 1 { "launch" } else { "launches" };
        console::remark(format_args!("gcnemu: captured {count} {noun} in {folder}"));
    }
    let statuses = [
        (Incident::Fault, Status::Failed),
        (Incident::Unsupported, Status::Unsupported),
        (Incident::BadInput, Status::BadInput),
    ];
    let worst = statuses
        .into_iter()
        .find(|&(incident, _)| count(incident) != 0);
    if let Some(profile) = profile {
        profile.sum_up(ended.success() && worst.is_none())?;
    }
    drop(scratch);
    Ok(match child::status_or_die(ended) {
        0 => worst.map_or(Status::Fine, |(_, status)| status) as u8,
        own => own,
    })
}
