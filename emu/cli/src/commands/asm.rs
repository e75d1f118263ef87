//! `gcnemu asm`.

use std::io;
use std::path::{Path, PathBuf};

use gcnemu::{Result, inspect};

use crate::{Status, console, output};

pub const EXAMPLES: &str = "\
Examples:
  gcnemu examples programs    # writes the files used here
  gcnemu asm programs/dpp_reduce.s -o reduce.hsaco
  gcnemu asm -c -g programs/dpp_reduce.s --target gfx900:xnack- -o reduce.o";

#[derive(clap::Args)]
pub struct Options {
    /// Assembly source, or - for standard input
    input: PathBuf,
    /// The code object to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Write a relocatable object, and do not link it
    #[arg(short = 'c')]
    relocatable: bool,
    /// Add a line table, so that faults name lines of the source
    #[arg(short = 'g')]
    source_lines: bool,
    /// The processor, such as gfx803 [default: the file's own, or gfx900]
    #[arg(long)]
    target: Option<String>,
    /// Search a folder for the files of .include and .incbin
    #[arg(short = 'I', value_name = "FOLDER")]
    include_folders: Vec<PathBuf>,
    /// Set a symbol before the first line
    #[arg(long = "defsym", value_name = "NAME=INTEGER", value_parser = definition)]
    symbols: Vec<(String, i64)>,
}

fn definition(text: &str) -> std::result::Result<(String, i64), String> {
    gcnemu_asm::parse_definition(text).map_err(|error| error.message().to_owned())
}

pub fn asm(options: &Options) -> Result<Status> {
    let target = options.target.as_deref().map(inspect::parse_target);
    let settings = gcnemu_asm::Options {
        target: target.transpose()?,
        include_folders: options.include_folders.clone(),
        symbols: options.symbols.clone(),
        link: !options.relocatable,
        source_lines: options.source_lines,
        ..gcnemu_asm::Options::default()
    };
    let assembled = match options.input == Path::new("-") {
        true => gcnemu_asm::assemble_reader("<stdin>", io::stdin(), &settings),
        false => gcnemu_asm::assemble_file(&options.input, &settings),
    }?;
    assembled.warnings.lines().for_each(console::remark);
    output::deliver(&assembled.bytes, &options.input, &options.output)?;
    Ok(Status::Fine)
}
