//! `gcnemu completions`.

use clap::builder::PossibleValuesParser;
use clap::{Arg, CommandFactory};
use clap_complete::Shell;
use gcnemu::Result;
use gcnemu_device::Card;
use gcnemu_isa_decode::Processor;

use crate::options::Cli;
use crate::{Status, console};

pub const EXAMPLES: &str = "\
Examples:
  source <(gcnemu completions bash)
  mkdir -p ~/.zfunc && gcnemu completions zsh > ~/.zfunc/_gcnemu
  mkdir -p ~/.config/fish/completions && gcnemu completions fish > ~/.config/fish/completions/gcnemu.fish";

#[derive(clap::Args)]
pub struct Options {
    /// The shell to write it for
    shell: Shell,
}

/// The parser has no such lists, since it also takes a target's modes and a device's file.
fn with_suggestions(option: Arg) -> Arg {
    let names = match option.get_long() {
        Some("target") => Vec::from_iter(Processor::all().map(Processor::name)),
        Some("device") => Vec::from_iter(Card::names()),
        _ => return option,
    };
    option.value_parser(PossibleValuesParser::new(names))
}

pub fn completions(options: &Options) -> Result<Status> {
    let mut command = Cli::command().mut_subcommands(|each| each.mut_args(with_suggestions));
    // The generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut command, "gcnemu", &mut script);
    console::out(|out| out.write_all(&script))?;
    Ok(Status::Fine)
}
