//! Assembles a source file to a code object, as `llvm-mc` and `ld.lld` do.
//!
//! Internal to gcnemu: this interface may change in any release.
#![allow(dead_code, unused_imports)]

mod amdgpu;
mod assembler;
mod comments;
mod cursor;
mod emit;
mod expression;
mod limits;
mod problem;
mod sections;
mod source;
mod symbols;

use std::path::{Path, PathBuf};

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::Target;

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
}

#[derive(Clone, Debug)]
pub struct Output {
    pub bytes: Vec<u8>,
    /// Whole lines: the warnings, and what `.print` printed.
    pub warnings: String,
}

/// `name` stands for the source in messages, and `.include` looks beside it.
pub fn assemble(_name: &str, _source: &str, _options: &Options) -> Result<Output> {
    Err(Error::unsupported("assembling"))
}

pub fn assemble_file(_path: &Path, _options: &Options) -> Result<Output> {
    Err(Error::unsupported("assembling"))
}

/// Each line alone, in no section: its bytes or its error.
pub fn assemble_lines(
    _target: Target,
    lines: &[&str],
) -> Vec<std::result::Result<Vec<u8>, String>> {
    vec![Err("unsupported".into()); lines.len()]
}
