//! `gcnemu disasm`.

use std::path::PathBuf;

use gcnemu::{Result, inspect};

use crate::options::Build;
use crate::plan::Plan;
use crate::{Status, console, output};

pub const EXAMPLES: &str = "\
Examples:
  gcnemu examples programs    # writes the files used here
  gcnemu disasm programs/vector_add.cl --target gfx600
  gcnemu disasm programs/matmul.cl -o matmul.s";

#[derive(clap::Args)]
pub struct Options {
    /// A code object, a bundle, a host program or library, source, or a launch file (.ron)
    input: PathBuf,
    /// List only this kernel and what it can reach
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    build: Build,
}

pub fn disasm(options: &Options) -> Result<Status> {
    let code = Plan::open(&options.input, &options.build)?.build()?;
    code.warnings().lines().for_each(console::remark);
    let kernel = (options.kernel.as_deref())
        .map(|name| code.kernel(Some(name)))
        .transpose()?;
    let listing = gcnemu_asm::disassemble(inspect::units(&code), kernel.map(|it| &*it.name))
        .map_err(|error| error.at(options.input.display()))?;
    output::deliver(listing.as_bytes(), &options.input, &options.output)?;
    Ok(Status::Fine)
}
