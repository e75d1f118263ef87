//! The options of `gcnemu difftest`.

use std::path::PathBuf;

use clap::{Args, value_parser};

pub const EXAMPLES: &str = "\
An assembler is `builtin`, the name of an llvm-mc, or a command with these placeholders:
  {input}     the source file; without it, the source comes on standard input
  {output}    the ELF file or raw bytes to write; without it, standard output is read
  {target}    the processor, such as gfx900
  {features}  the target's modes, such as +xnack,-sramecc
  {folder}    the folder of the FILE that is being compared
For example, 'my-as --cpu {target} {input} -o {output}'. No shell runs it.
It must exit with an error if it rejects a line. Runs are fastest if it reports
every error, with a line number.

Examples:
  gcnemu difftest llvm-mc-22 --only 'v_add*,v_mul*' --invalid 0 --count 500
  gcnemu difftest llvm-mc-15 --against llvm-mc-14 --only 's_and*' --target gfx803,gfx906

Exit status:
  0    everything is the same, or equivalent
  1    there is a difference
  2    bad usage, an assembler that does not work at all, or a file that was not fully compared";

#[derive(Args)]
pub struct Options {
    /// The assembler to test, such as 'my-as {input} -o {output}'
    pub assembler: String,
    /// Source files to compare them on [default: generated instructions]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The assembler to compare it with
    #[arg(long, value_name = "ASSEMBLER", default_value = "builtin")]
    pub against: String,
    /// Processors, such as gfx803,gfx90a [default: a file's own, or gfx900]
    #[arg(long = "target", value_name = "TARGET", value_delimiter = ',')]
    pub targets: Vec<String>,
    /// The seed of the instructions and of the wave states
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Seconds after which an assembler is taken to hang
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    #[arg(value_parser = value_parser!(u64).range(1..=86_400))]
    pub timeout: u64,
    /// Report as one JSON object on standard output
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub generated: Generated,
}

#[derive(Args)]
#[command(next_help_heading = "Generated instructions")]
pub struct Generated {
    /// Lines for each target [default: 10000, or 100 for each form if that is fewer]
    #[arg(long, value_name = "N", conflicts_with = "files")]
    #[arg(value_parser = value_parser!(u32).range(1..=100_000_000))]
    pub count: Option<u32>,
    /// Only these mnemonics, in which * stands for anything
    #[arg(
        long,
        value_name = "PATTERN",
        value_delimiter = ',',
        conflicts_with = "files"
    )]
    pub only: Vec<String>,
    /// The share of lines that are deliberately broken
    #[arg(
        long,
        value_name = "PERCENT",
        default_value_t = 10,
        conflicts_with = "files"
    )]
    #[arg(value_parser = value_parser!(u32).range(0..=100))]
    pub invalid: u32,
}
