//! AMDGPU code objects, the offload bundles that carry them, and their printf buffers.
//!
//! Internal to gcnemu: this interface may change in any release.
//!
//! A code object is loaded as one block of memory, its *image*. Every offset in this crate counts
//! from the start of that block.

#![forbid(unsafe_code)]

pub mod bundle;
mod debug_section;
pub mod demangle;
mod descriptor;
mod elf;
mod header;
mod image;
mod kernel;
mod layout;
mod lines;
mod metadata;
mod metadata_v2;
pub mod printf;
pub mod relocation;
mod search;
pub mod source;

use std::ops::Range;
use std::sync::Arc;

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::Target;

pub use descriptor::{Descriptor, FloatMode, SystemSgprs, UserSgprs};
pub use elf::{Elf, Note};
pub use header::processor_of_isa_version;
pub use image::{MAX_IMAGE_BYTES, Symbol, SymbolKind};
pub use kernel::*;
pub use lines::Line;

use image::Image;

/// A validated code object of version 2 to 6, linked or not.
#[derive(Clone, Debug)]
pub struct CodeObject {
    version: u32,
    target: Target,
    linked: bool,
    kernels: Vec<Kernel>,
    printf_formats: Vec<String>,
    image: Image,
    file: Vec<u8>,
    debug: Arc<source::Parsed>,
}

impl CodeObject {
    pub fn parse(bytes: &[u8]) -> Result<CodeObject> {
        let elf = Elf::parse(bytes)?;
        let (version, target) = header::identify(&elf)?;
        let image = Image::build(&elf)?;
        let metadata = match version {
            2 => metadata_v2::read(&elf)?,
            _ => metadata::read(&elf)?,
        };
        let kernels = search::kernels(&image, metadata.kernels, version, target.processor)?;
        Ok(CodeObject {
            version,
            target,
            linked: elf.linked,
            kernels,
            printf_formats: metadata.printf_formats,
            image,
            file: bytes.to_vec(),
            debug: Arc::default(),
        })
    }

    /// The ELF file that it was read from.
    pub fn file(&self) -> &[u8] {
        &self.file
    }

    /// The code-object version, 2 to 6.
    pub fn version(&self) -> u32 {
        self.version
    }

    pub fn target(&self) -> Target {
        self.target
    }

    /// Whether the file is a shared object rather than a relocatable one.
    pub fn is_linked(&self) -> bool {
        self.linked
    }

    /// The kernels in the order of the metadata, then those that it leaves out, by address.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The source line of the instruction at an offset, if the object has line tables.
    pub fn line_at(&self, offset: u64) -> Option<Line> {
        let position = self.debug.position(self, offset)?;
        Some(Line {
            file: position.file.to_string(),
            number: position.line,
        })
    }

    /// Its debug information, which is read when it is first wanted.
    pub fn source(&self) -> &source::Source {
        self.debug.source(self)
    }

    /// The printf calls, as the metadata spells them: `id:count:sizes…:format`.
    pub fn printf_formats(&self) -> &[String] {
        &self.printf_formats
    }

    /// Formats what kernels have written to a printf buffer.
    pub fn printf(&self, buffer: &[u8]) -> printf::Printed {
        printf::format(&self.printf_formats, buffer)
    }

    /// The bytes that [`link`](Self::link) needs. At most [`MAX_IMAGE_BYTES`].
    pub fn image_size(&self) -> u64 {
        self.image.size
    }

    /// Writes the image, as it must be at address `base`, over the zeros at the start of `into`.
    ///
    /// Undefined symbols are reported here, so that a file that has them can still be inspected.
    pub fn link(&self, base: u64, into: &mut [u8]) -> Result<()> {
        self.image.link(base, into)
    }

    /// The image up to its last initialised byte, with only position-independent relocations
    /// applied. It covers all the code.
    pub fn contents(&self) -> &[u8] {
        &self.image.contents
    }

    /// If linking puts a pointer into the image at `offset`, the offset that it points to.
    pub fn pointer_at(&self, offset: u64) -> Option<u64> {
        self.image.pointer_at(offset)
    }

    /// Where the code lies, in ascending order.
    pub fn executable(&self) -> &[Range<u64>] {
        &self.image.executable
    }

    /// The part of the image that kernels may write. It holds no code, and may be empty.
    pub fn writable(&self) -> Range<u64> {
        self.image.writable.clone()
    }

    /// The named symbols that lie in the image, by offset.
    pub fn symbols(&self) -> &[Symbol] {
        &self.image.symbols
    }
}

fn corrupt(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("corrupt code object: {cause}"))
}

/// The little-endian number of `size` bytes, at most 8, at `offset`.
fn number_at(bytes: &[u8], offset: usize, size: usize) -> Option<u64> {
    let mut padded = [0; 8];
    padded
        .get_mut(..size)?
        .copy_from_slice(bytes.get(offset..)?.get(..size)?);
    Some(u64::from_le_bytes(padded))
}

/// The `size` bytes at `offset`, if all of them are there.
fn bytes_at(bytes: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    let rest = bytes.get(usize::try_from(offset).ok()?..)?;
    rest.get(..usize::try_from(size).ok()?)
}
