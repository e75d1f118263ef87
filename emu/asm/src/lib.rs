//! Assembles a source file to a code object, as `llvm-mc` and `ld.lld` do.
//!
//! Internal to gcnemu: this interface may change in any release.

#![forbid(unsafe_code)]

mod amdgpu;
mod assembler;
mod comments;
mod cursor;
mod directives;
mod disasm;
mod dwarf;
mod emit;
mod expression;
mod hints;
mod input;
mod instruction;
mod layout;
mod leb128;
mod limits;
mod output;
mod problem;
mod sections;
mod source;
mod symbols;

use std::io::Read;
use std::path::{Path, PathBuf};

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::Target;

use assembler::Assembler;
use cursor::Cursor;
pub use disasm::disassemble;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// With none, the file's `.amdgcn_target`, or else gfx900.
    pub target: Option<Target>,
    pub include_folders: Vec<PathBuf>,
    /// Variables that are set before the first line.
    pub symbols: Vec<(String, i64)>,
    /// Whether to make a shared object rather than a relocatable one.
    pub link: bool,
    pub code_object_version: Option<u32>,
    /// Whether to add a DWARF line table of the source, unless it has its own `.loc`.
    pub source_lines: bool,
    /// Whether no other object will be there to define a symbol.
    pub alone: bool,
    /// A name for messages, and text that is assembled after the source, even after its `.end`.
    pub ending: Option<(&'static str, String)>,
}

/// Reads `NAME=INTEGER`, for [`Options::symbols`].
pub fn parse_definition(text: &str) -> Result<(String, i64)> {
    let read = || {
        let mut cursor = Cursor::new(text, 0);
        let name = cursor.word().filter(|&name| name != ".")?;
        cursor.expect("=").ok()?;
        let sign = if cursor.eat("-") { -1 } else { 1 };
        let value = expression::integer(&mut cursor).ok()?.wrapping_mul(sign);
        cursor.at_end().then(|| (name.to_owned(), value))
    };
    read().ok_or_else(|| Error::input("give a name and an integer, as in SIZE=64"))
}

#[derive(Clone, Debug)]
pub struct Output {
    pub bytes: Vec<u8>,
    /// Whole lines: the warnings, and what `.print` printed.
    pub warnings: String,
}

/// `name` stands for the source in messages, and `.include` looks beside it.
pub fn assemble(name: &str, source: &str, options: &Options) -> Result<Output> {
    let fits = limits::SOURCE.check(source.len() as u64);
    fits.map_err(|error| unreadable(name, error))?;
    let mut asm = Assembler::new(options);
    let file = asm.assemble(name, source).map(|object| match options.link {
        true => output::link(object),
        false => Ok(output::relocatable(object)),
    });
    let mut bytes = Vec::new();
    if let Some(file) = file {
        asm.check(file.map(|file| bytes = file));
    }
    let warnings = asm.report.finish(&asm.sources)?;
    Ok(Output { bytes, warnings })
}

pub fn assemble_file(path: &Path, options: &Options) -> Result<Output> {
    let name = path.to_string_lossy();
    assemble(&name, &read_source_file(path)?, options)
}

pub fn read_source_file(path: &Path) -> Result<String> {
    let text = limits::SOURCE.read(path).and_then(input::decode);
    text.map_err(|error| unreadable(&path.to_string_lossy(), error))
}

pub fn assemble_reader(name: &str, source: impl Read, options: &Options) -> Result<Output> {
    assemble(name, &read_source(name, source)?, options)
}

pub fn read_source(name: &str, source: impl Read) -> Result<String> {
    let text = limits::SOURCE.read_from(source).and_then(input::decode);
    text.map_err(|error| unreadable(name, error))
}

fn unreadable(name: &str, error: std::io::Error) -> Error {
    Error::input(format!("cannot read {name}: {error}"))
}

/// Each line alone: its bytes or its error.
pub fn assemble_lines(target: Target, lines: &[&str]) -> Vec<std::result::Result<Vec<u8>, String>> {
    let options = Options {
        target: Some(target),
        ..Options::default()
    };
    let assemble = |line: &&str| {
        let mut asm = Assembler::new(&options);
        asm.tries_other_targets = false;
        let object = asm.assemble("", line);
        let object = object.ok_or_else(|| asm.report.first_error().unwrap_or_default())?;
        (object.into_text()).ok_or_else(|| "it uses a symbol that has no value".to_owned())
    };
    lines.iter().map(assemble).collect()
}
