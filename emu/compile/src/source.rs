//! What can be compiled, and reading and checking it before any tool runs.

use std::path::{Component, Path};

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::Target;

use crate::module::Module;
use crate::spirv;

/// The largest source file that is accepted.
pub const MAX_SOURCE_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// `.clcpp`, `.hip`, `.ll`, `.bc` or `.spv`, in any letter case; any other file is OpenCL C.
    File(&'a Path),
    /// OpenCL C, or C++ for OpenCL with `-cl-std=CLC++`. `#include "…"` starts from the current folder.
    Text(&'a str),
    /// With headers, each a name as in `#include` and a text. Of two with one name the first counts.
    TextWithHeaders(&'a str, &'a [(String, String)]),
    /// A module, and values for its specialisation constants by id.
    Spirv(&'a [u8], &'a [(u32, Vec<u8>)]),
    /// Results of [`crate::compile_module`], which are linked together.
    Modules(&'a [&'a [u8]]),
}

pub enum Input<'a> {
    OpenCl(OpenCl<'a>),
    Hip {
        text: Vec<u8>,
        path: &'a Path,
    },
    /// LLVM IR, as text or bitcode.
    Ir(Vec<u8>),
    /// Checked against the target, and with its specialisation constants set.
    Spirv(Vec<u8>),
    Modules(Vec<Module<'a>>),
}

pub struct OpenCl<'a> {
    pub text: Vec<u8>,
    pub path: Option<&'a Path>,
    pub headers: &'a [(String, String)],
}

impl Source<'_> {
    pub(crate) fn is_hip(self) -> bool {
        matches!(self, Source::File(path) if has_extension(path, "hip"))
    }

    pub(crate) fn name(self) -> String {
        match self {
            Source::File(path) => path.display().to_string(),
            Source::Text(_) | Source::TextWithHeaders(..) => "the source".into(),
            Source::Spirv(..) => "the SPIR-V module".into(),
            Source::Modules(_) => "the program".into(),
        }
    }
}

impl<'a> Input<'a> {
    pub fn read(source: Source<'a>, target: Target) -> Result<Input<'a>> {
        let opencl = |text, path, headers| {
            Input::OpenCl(OpenCl {
                text,
                path,
                headers,
            })
        };
        Ok(match source {
            Source::Text(text) => opencl(text.into(), None, &[]),
            Source::TextWithHeaders(text, headers) => {
                headers.iter().try_for_each(|header| check(&header.0))?;
                opencl(text.into(), None, headers)
            }
            Source::Spirv(module, constants) => {
                Input::Spirv(spirv::prepare(module, constants, target.processor)?)
            }
            Source::Modules([]) => return Err(Error::input("there is nothing to link")),
            Source::Modules(modules) => {
                let modules = modules.iter().map(|bytes| Module::read_for(bytes, target));
                Input::Modules(modules.collect::<Result<_>>()?)
            }
            Source::File(path) => {
                let bytes = read_file(path)?;
                if has_extension(path, "spv") {
                    let prepared = spirv::prepare(&bytes, &[], target.processor);
                    Input::Spirv(prepared.map_err(|error| error.at(path.display()))?)
                } else if has_extension(path, "ll") || has_extension(path, "bc") {
                    Input::Ir(bytes)
                } else if source.is_hip() {
                    Input::Hip { text: bytes, path }
                } else {
                    opencl(bytes, Some(path), &[])
                }
            }
        })
    }

    /// The file that clang reads again, and what it held.
    pub fn file(&self) -> Option<(&Path, &[u8])> {
        match self {
            Input::OpenCl(source) => Some((source.path?, &source.text)),
            Input::Hip { text, path } => Some((path, text)),
            _ => None,
        }
    }

    /// All that it consists of.
    pub fn parts(&self) -> Vec<&[u8]> {
        match self {
            Input::OpenCl(source) => {
                let path = source.path.unwrap_or("".as_ref()).as_os_str();
                let mut parts = vec![b"OpenCL", path.as_encoded_bytes(), &source.text];
                for (name, text) in source.headers {
                    parts.extend([name.as_bytes(), text.as_bytes()]);
                }
                parts
            }
            Input::Hip { text, path } => vec![b"HIP", path.as_os_str().as_encoded_bytes(), text],
            Input::Ir(bytes) => vec![b"IR", bytes],
            Input::Spirv(bytes) => vec![b"SPIR-V", bytes],
            Input::Modules(modules) => modules.iter().map(|module| module.bytes).collect(),
        }
    }
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    (path.extension()).is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// Refuses a header's name that would lead out of the folder for headers.
fn check(name: &str) -> Result<()> {
    let path = Path::new(name);
    let stays = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    match path.components().all(stays) && path.file_name().is_some() {
        true => Ok(()),
        false => Err(Error::input(format!(
            "the header name `{name}` must be a relative path without `..`"
        ))),
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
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
