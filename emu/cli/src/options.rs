//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, value_parser};
use gcnemu::Check;

use crate::commands::exec::{self, ExecOptions};
use crate::commands::{asm, completions, debug, disasm, examples, profile};
use crate::geometry::Extent;
use crate::plan::MAX_THREADS;
use crate::trace::Tracing;

const EXAMPLES: &str = "\
Examples:
  gcnemu examples programs    # writes the files used here
  gcnemu run programs/dpp_reduce.ron
  gcnemu run programs/vector_add.cl --global 8 --arg f32:8=iota --arg f32:8=10 --arg f32:8 --arg u32=8
  gcnemu run programs/mandelbrot.ron --save picture=mandelbrot.png
  gcnemu test programs/matmul.ron --target gfx803
  gcnemu info programs/matmul.cl

Exit status:
  0    fine
  1    the kernel is at fault, or an expectation failed
  2    bad input or usage
  3    gcnemu does not support it
  130  interrupted";

const RUN_EXAMPLES: &str = "\
Forms of --arg (the types are i8 to i64, u8 to u64, f16, bf16, f32 and f64):
  i32=7  f32=1.5           a scalar
  f32x4=1,2,3,4            a vector
  '{i32=1; u8[2]=2,3}'     a struct, laid out as C does
  f32:256  u8:480x640x3    a buffer of zeros, flat or with a shape (rows first)
  f32:256=1,2,3            a list, repeated to fill the buffer
  f32:256=iota             0, 1, 2, ...
  f32:256=random[:SEED]    seeded values: floats in [0, 1), integers over their whole range
  in.npy  in.bin           a NumPy array; raw bytes (with a type: f32:16x16=in.bin)
  lds:1024                 bytes of LDS for a local pointer
  image2d:rgba:unorm_int8:480x640=random     an image: type, channel order and type, shape
  sampler:linear,repeat,normalized           a sampler

Examples:
  gcnemu examples programs    # writes the files used here
  gcnemu run programs/vector_add.cl --global 8 --arg f32:8=iota --arg f32:8=10 --arg f32:8 --arg u32=8 --print sum
  gcnemu run programs/transpose.cl --grid 2,1 --arg f32:16x32=random --arg f32:32x16 --arg u32=16 --arg u32=32 --save 1=out.npy
  gcnemu run programs/histogram.ron --target gfx906 -O3 --json";

const CHECK_EXAMPLES: &str = "\
`gcnemu run --help` lists the forms of --arg.

Examples:
  gcnemu examples programs    # writes the files used here
  gcnemu check programs/matmul.ron
  gcnemu check programs/histogram.ron --target gfx942 --seed 7 --suppress uninitialized";

const TEST_EXAMPLES: &str = "\
Examples:
  gcnemu examples programs    # writes the files used here
  gcnemu test programs
  gcnemu test programs/matmul.ron programs/sha256.ron --target gfx803 -O0";

const INFO_EXAMPLES: &str = "\
Examples:
  gcnemu examples programs    # writes the files used here
  gcnemu info programs/matmul.cl --target gfx906
  gcnemu info programs/bitonic_sort.ron --json";

const DAP_EXAMPLES: &str = r#"An editor starts this command. Its `launch` request takes `program`, `args` with the options of
`gcnemu debug`, and `stopOnEntry`.

Examples:
  printf 'Content-Length: 49\r\n\r\n{"seq":1,"type":"request","command":"initialize"}' | gcnemu dap"#;

const DOCTOR_EXAMPLES: &str = "\
Examples:
  gcnemu doctor
  GCNEMU_SIMD=portable gcnemu doctor";

/// Runs AMD GPU kernels on the CPU
#[derive(Parser)]
#[command(name = "gcnemu", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a kernel, or the launches of a launch file
    #[command(after_help = RUN_EXAMPLES)]
    Run(Box<TracedOptions>),
    /// Run a kernel, and find the bugs that hardware hides: missing waits, races, uninitialized values
    #[command(after_help = CHECK_EXAMPLES)]
    Check(Box<CheckOptions>),
    /// Predict how long a kernel would take on a card, and show why
    #[command(after_help = profile::EXAMPLES)]
    Profile(Box<profile::ProfileOptions>),
    /// Step through a kernel, forward and backward, with gdb's commands
    #[command(after_help = debug::EXAMPLES)]
    Debug(Box<debug::DebugOptions>),
    /// Serve an editor by the Debug Adapter Protocol, on standard input and output
    #[command(after_help = DAP_EXAMPLES)]
    Dap,
    /// Run launch files and check what they expect
    #[command(after_help = TEST_EXAMPLES)]
    Test(TestOptions),
    /// Assemble a source file to a code object
    #[command(after_help = asm::EXAMPLES)]
    Asm(asm::Options),
    /// Print a listing that assembles back to the same bytes
    #[command(after_help = disasm::EXAMPLES)]
    Disasm(disasm::Options),
    /// Run an unmodified OpenCL or HIP program, with gcnemu as its GPU
    #[command(after_help = exec::EXAMPLES)]
    Exec(ExecOptions),
    /// Show a program's kernels, with their arguments and resources
    #[command(after_help = INFO_EXAMPLES)]
    Info(InfoOptions),
    /// Compare an assembler with the built-in one, or with another
    #[command(after_help = crate::difftest::EXAMPLES)]
    Difftest(crate::difftest::Options),
    /// Show what this machine offers, and how to get missing tools
    #[command(after_help = DOCTOR_EXAMPLES)]
    Doctor,
    /// List the example programs, or write them into a folder
    #[command(after_help = examples::EXAMPLES)]
    Examples(examples::Options),
    /// Print the script that lets a shell complete gcnemu's commands
    #[command(after_help = completions::EXAMPLES)]
    Completions(completions::Options),
}

#[derive(Args)]
pub struct RunOptions {
    /// A code object, source (.cl, .clcpp, .hip, .ll, .bc, .spv), assembly (.s, or - for standard input) or a launch file (.ron)
    pub input: PathBuf,
    /// Print an argument afterwards, by index from 0 or by name; or registers, as in v1:f32 [default: preview what changed]
    #[arg(long, value_name = "N")]
    pub print: Vec<String>,
    /// Save an argument afterwards: as .npy, as .png, or else as raw bytes; - is standard output
    #[arg(long, value_name = "N=PATH")]
    pub save: Vec<String>,
    /// Report as one JSON object on standard output
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub launch: LaunchOptions,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    pub build: Build,
}

#[derive(Args)]
pub struct TracedOptions {
    #[command(flatten)]
    pub run: RunOptions,
    #[command(flatten)]
    pub tracing: Tracing,
}

#[derive(Args)]
pub struct CheckOptions {
    #[command(flatten)]
    pub run: RunOptions,
    #[command(flatten)]
    pub checking: Checking,
}

#[derive(Args, Clone, Default, PartialEq, serde::Deserialize)]
#[command(next_help_heading = "Checking")]
#[serde(default, deny_unknown_fields)]
pub struct Checking {
    /// Shuffle the order of waves and workgroups
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Hide findings: KIND, or KIND@PLACE with FILE:LINE, a pc or a name as the place; * is any
    #[arg(long, value_name = "RULE")]
    pub suppress: Vec<String>,
    /// Also report races whose write leaves the value as it was
    #[arg(long)]
    pub equal_writes: bool,
}

impl Checking {
    pub fn check(&self) -> gcnemu::Result<Check> {
        let check = self.seed.into_iter().fold(Check::new(), Check::seed);
        let check = if self.equal_writes {
            check.equal_writes()
        } else {
            check
        };
        self.suppress
            .iter()
            .try_fold(check, |check, rule| check.suppress(rule))
    }

    /// Whether to check, for a command where that takes `--check`.
    pub fn asked(&self, check: bool) -> gcnemu::Result<Option<&Checking>> {
        if !check && *self != Checking::default() {
            return Err(gcnemu::Error::input(
                "--seed, --suppress and --equal-writes go with --check",
            ));
        }
        Ok(check.then_some(self))
    }
}

#[derive(Args)]
pub struct TestOptions {
    /// Launch files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Check every launch, as `gcnemu check` does
    #[arg(long)]
    pub check: bool,
    #[command(flatten)]
    pub checking: Checking,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    pub build: Build,
}

#[derive(Args)]
pub struct InfoOptions {
    /// A code object, source (.cl, .clcpp, .hip, .ll, .bc, .spv), assembly (.s, or - for standard input) or a launch file (.ron)
    pub input: PathBuf,
    /// Show only this kernel
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// Report as one JSON object on standard output
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub build: Build,
}

/// What a launch file says for itself.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Launch")]
pub struct LaunchOptions {
    /// The kernel to run, if there are several
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// The size of the launch in workgroups [default: 1]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent, conflicts_with = "global")]
    pub grid: Option<Extent>,
    /// The size of the launch in work-items
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent)]
    pub global: Option<Extent>,
    /// The size of a workgroup [default: what the kernel requires, a divisor of --global, or 64]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent)]
    pub block: Option<Extent>,
    /// OpenCL's global offset: the id of the first work-item
    #[arg(long, value_name = "X[,Y[,Z]]", value_delimiter = ',')]
    pub offset: Vec<u64>,
    /// The kernel's next argument; the forms are listed below
    #[arg(long = "arg", value_name = "ARG", allow_negative_numbers = true)]
    pub args: Vec<String>,
    /// Bytes of dynamic LDS for each workgroup
    #[arg(long, value_name = "BYTES")]
    pub shared: Option<u32>,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// Report a hang once a launch has run this many wave-instructions [default: no limit]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub max_instructions: Option<u64>,
    /// Host threads to use [default: all cores]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MAX_THREADS as i64))]
    pub threads: Option<u32>,
}

#[derive(Args)]
#[command(next_help_heading = "Building source")]
pub struct Build {
    /// The processor, such as gfx803 [default: the file's own, or gfx900]
    #[arg(long)]
    pub target: Option<String>,
    #[arg(long, help = device_help())]
    pub device: Option<String>,
    /// The optimisation level
    #[arg(short = 'O', value_name = "LEVEL", overrides_with = "level")]
    #[arg(value_parser = ["0", "1", "2", "3", "s", "z"])]
    level: Option<String>,
    /// Define a macro, or in assembly a symbol
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Search a folder for included files
    #[arg(short = 'I', value_name = "FOLDER")]
    includes: Vec<String>,
    /// Pass any other option to clang, such as -cl-fast-relaxed-math
    #[arg(long = "clang", value_name = "OPTION", allow_hyphen_values = true)]
    others: Vec<String>,
}

impl Build {
    pub fn clang_options(&self) -> Vec<String> {
        let level = self.level.iter().map(|level| format!("-O{level}"));
        let defines = self.defines.iter().map(|name| format!("-D{name}"));
        let includes = self.includes.iter().map(|folder| format!("-I{folder}"));
        let others = self.others.iter().cloned();
        level.chain(defines).chain(includes).chain(others).collect()
    }
}

pub fn device_help() -> String {
    let names = Vec::from_iter(gcnemu_device::Card::names()).join(", ");
    format!("A card, which implies its target: {names}, or a device file")
}

fn extent(text: &str) -> Result<Extent, String> {
    let sizes = text.split(',').map(|size| {
        (size.trim().parse())
            .map_err(|_| format!("give X[,Y[,Z]], each a whole number from 1 to {}", u32::MAX))
    });
    Extent::try_from(sizes.collect::<Result<Vec<u32>, _>>()?)
}
