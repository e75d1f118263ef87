//! Offload bundles, which hold a code object for each of several targets.
//!
//! A file is one bundle, or a host program whose `.hip_fatbin` section has one for each translation
//! unit. Everything borrows from the file, and only headers are read until a code object is wanted,
//! so a mapped file of gigabytes costs little.

mod compressed;
mod matching;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::Target;
use object::LittleEndian as Le;
use object::read::elf::{FileHeader, SectionHeader};

use crate::{bytes_at, elf, number_at};
use compressed::Compressed;

pub use compressed::MAX_DECOMPRESSED_BYTES;
pub use matching::suits;

const PLAIN_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// The bundles of one file.
pub struct Bundles<'a>(Vec<Bundle<'a>>);

/// The code of one translation unit.
pub struct Bundle<'a>(Storage<'a>);

enum Storage<'a> {
    Plain(&'a [u8]),
    Compressed(Compressed<'a>),
}

/// A code object in a plain bundle.
struct Entry<'a> {
    /// The target id, which may be one that gcnemu does not model.
    target: &'a str,
    bytes: Range<usize>,
}

fn corrupt(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("corrupt offload bundle: {cause}"))
}

/// Whether a file that starts so could be a code object, a bundle or a host program.
pub fn may_hold_code(start: &[u8]) -> bool {
    let marks = [&object::elf::ELFMAG, PLAIN_MAGIC, compressed::MAGIC];
    marks.iter().any(|mark| start.starts_with(mark))
}

impl<'a> Bundles<'a> {
    /// Gives `None` for anything that is neither a bundle nor a host's ELF file, such as a code object.
    pub fn find(file: &'a [u8]) -> Result<Option<Self>> {
        let mut rest = match elf::machine(file) {
            Some(object::elf::EM_AMDGPU) => return Ok(None),
            Some(_) => fat_binary(file)?,
            None if file.starts_with(PLAIN_MAGIC) || file.starts_with(compressed::MAGIC) => file,
            None => return Ok(None),
        };
        let mut bundles = Vec::new();
        // Zeros pad each bundle to a page.
        while let Some(start) = rest.iter().position(|&byte| byte != 0) {
            let (bundle, size) = Bundle::parse(&rest[start..])?;
            bundles.push(bundle);
            rest = &rest[start + size..];
        }
        Ok(Some(Bundles(bundles)))
    }

    pub fn bundles(&self) -> &[Bundle<'a>] {
        &self.0
    }

    /// The target ids of all the code objects, sorted. Compressed bundles are unpacked one by one.
    pub fn targets(&self) -> Result<Vec<String>> {
        let mut targets = BTreeSet::new();
        for bundle in &self.0 {
            targets.extend(bundle.targets()?);
        }
        Ok(targets.into_iter().collect())
    }

    /// The best code object for `wanted` from each bundle that has one. It is an error if none has.
    pub fn code_objects(&self, wanted: Target) -> Result<Vec<Cow<'a, [u8]>>> {
        let mut found = Vec::new();
        for bundle in &self.0 {
            found.extend(bundle.code_object(wanted)?);
        }
        if found.is_empty() {
            let error = Error::input(format!("there is no code for {wanted}"));
            return Err(match self.targets()?.join(", ").as_str() {
                "" => error.note("there is none for any AMD GPU"),
                targets => error.note(format!("there is code for {targets}")),
            });
        }
        Ok(found)
    }
}

impl<'a> Bundle<'a> {
    /// Reads the bundle at the start of `bytes`, and gives its size with it.
    pub fn parse(bytes: &'a [u8]) -> Result<(Self, usize)> {
        if bytes.starts_with(compressed::MAGIC) {
            let (compressed, size) = Compressed::parse(bytes)?;
            return Ok((Bundle(Storage::Compressed(compressed)), size));
        }
        let (_, size) = entries(bytes)?;
        Ok((Bundle(Storage::Plain(&bytes[..size])), size))
    }

    pub fn targets(&self) -> Result<Vec<String>> {
        let plain = self.plain()?;
        let (entries, _) = entries(&plain)?;
        Ok(entries.iter().map(|entry| entry.target.into()).collect())
    }

    /// The code object that suits `wanted` best, if any does.
    pub fn code_object(&self, wanted: Target) -> Result<Option<Cow<'a, [u8]>>> {
        let plain = self.plain()?;
        let ranked = entries(&plain)?.0.into_iter().filter_map(|entry| {
            let rank = matching::rank(entry.target.parse().ok()?, wanted)?;
            Some((rank, entry.bytes))
        });
        let best = ranked.min_by_key(|(rank, _)| *rank);
        Ok(best.map(|(_, range)| match plain {
            Cow::Borrowed(bytes) => Cow::Borrowed(&bytes[range]),
            Cow::Owned(bytes) => Cow::Owned(bytes[range].to_vec()),
        }))
    }

    fn plain(&self) -> Result<Cow<'a, [u8]>> {
        match &self.0 {
            Storage::Plain(bytes) => Ok(Cow::Borrowed(bytes)),
            Storage::Compressed(compressed) => compressed.unpack().map(Cow::Owned),
        }
    }
}

/// The AMDGPU entries of a plain bundle, and where the bundle ends.
fn entries(bytes: &[u8]) -> Result<(Vec<Entry<'_>>, usize)> {
    if !bytes.starts_with(PLAIN_MAGIC) {
        return Err(corrupt("found other data where a bundle should start"));
    }
    let short = || corrupt("it is cut short");
    let number = |at: usize| number_at(bytes, at, 8).ok_or_else(short);
    let mut at = PLAIN_MAGIC.len() + 8;
    let (mut entries, mut end) = (Vec::new(), 0);
    for _ in 0..number(PLAIN_MAGIC.len())? {
        let (offset, size, id_size) = (number(at)?, number(at + 8)?, number(at + 16)?);
        let id = bytes_at(bytes, at as u64 + 24, id_size).ok_or_else(short)?;
        at += 24 + id.len();
        if size == 0 {
            continue;
        }
        let size = bytes_at(bytes, offset, size).ok_or_else(short)?.len();
        let range = offset as usize..offset as usize + size;
        end = end.max(range.end);
        // An id reads `hipv4-amdgcn-amd-amdhsa--gfx906:xnack-`; old ones have one dash fewer.
        let id = str::from_utf8(id).map_err(|_| corrupt("an entry's id is not text"))?;
        if let Some(dash) = id.find("-gfx").filter(|_| id.contains("-amdgcn-")) {
            entries.push(Entry {
                target: &id[dash + 1..],
                bytes: range,
            });
        }
    }
    Ok((entries, end.max(at)))
}

fn fat_binary(file: &[u8]) -> Result<&[u8]> {
    let section = || -> object::Result<Option<&[u8]>> {
        let header = elf::Header::parse(file)?;
        let sections = header.sections(header.endian()?, file)?;
        let found = sections.section_by_name(Le, b".hip_fatbin");
        found.map(|(_, section)| section.data(Le, file)).transpose()
    };
    let what = elf::describe(file);
    match section() {
        Ok(Some(section)) => Ok(section),
        Ok(None) => Err(Error::input(format!(
            "no AMDGPU code: {what}, and it has no .hip_fatbin section"
        ))),
        Err(error) => Err(Error::input(format!(
            "no AMDGPU code: {what}, and its sections cannot be read ({error})"
        ))),
    }
}
