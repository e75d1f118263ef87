//! Compiles OpenCL C to AMDGPU code objects with whichever clang is installed.
//!
//! Internal to gcnemu: this interface may change in any release.

mod cache;
mod includes;
mod ir;
mod options;
mod pipeline;
mod survey;
mod tools;

use std::path::Path;

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::Target;

pub use ir::source_name;
pub use survey::{Component, Found, survey};

use options::Options;
use pipeline::Job;
use tools::Toolchain;

/// The largest source file that is accepted.
pub const MAX_SOURCE_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    File(&'a Path),
    /// Its `#include "…"` lines start from the current folder.
    Text(&'a str),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiled {
    /// A linked code object; with `-c` an unlinked one; with `-S` assembly text.
    pub bytes: Vec<u8>,
    /// What the tools printed. Empty if they had nothing to say.
    pub warnings: String,
}

/// Compiles OpenCL C. The options are clang's, with `-O2` as the default.
pub fn compile(source: Source, target: Target, options: &[String]) -> Result<Compiled> {
    let options = Options::parse(options)?;
    let text = source.read()?;
    let toolchain = Toolchain::choose(target.processor, options.code_object_version)?;
    let job = Job {
        source,
        text: &text,
        target,
        options: &options,
        toolchain: &toolchain,
    };
    let entry = cache::Entry::of(&job);
    if let Some(compiled) = entry.as_ref().and_then(cache::Entry::load) {
        return Ok(compiled);
    }
    let started = std::time::SystemTime::now();
    let (compiled, dependencies) = job.run()?;
    if let Some(entry) = entry
        && let Some(watched) = includes::watched(&job, &dependencies, started)
    {
        entry.store(&watched, &compiled);
    }
    Ok(compiled)
}

impl Source<'_> {
    fn read(self) -> Result<Vec<u8>> {
        let path = match self {
            Source::Text(text) => return Ok(text.into()),
            Source::File(path) => path,
        };
        let unreadable = |error| Error::input(format!("cannot read {}: {error}", path.display()));
        let about = std::fs::metadata(path).map_err(unreadable)?;
        // clang reads the file again, which a pipe does not allow.
        if !about.is_file() {
            return Err(Error::input("not an ordinary file").at(path.display()));
        }
        if about.len() > MAX_SOURCE_BYTES {
            let limit = format!("a source file may have {} MiB", MAX_SOURCE_BYTES >> 20);
            return Err(Error::input(limit).at(path.display()));
        }
        std::fs::read(path).map_err(unreadable)
    }

    fn name(self) -> String {
        match self {
            Source::File(path) => path.display().to_string(),
            Source::Text(_) => "the source".into(),
        }
    }
}
