//! The memory image of a code object, and its symbols.

use std::collections::BTreeSet;
use std::ops::Range;

use gcnemu_diagnostic::{Error, Result};
use object::LittleEndian as Le;
use object::elf;
use object::read::elf::Sym;

use crate::corrupt;
use crate::elf::{Elf, SymbolTable};
use crate::layout::{Layout, Place};
use crate::lines::Lines;
use crate::relocation::{Relocation, Tables};

/// The most memory that a code object may occupy, zero-initialised variables included.
pub const MAX_IMAGE_BYTES: u64 = 4 << 30;

/// The most by which the initialised part of an image, or the names of its symbols, may exceed the
/// file. It keeps the memory that parsing takes in proportion to the input.
const MAX_GROWTH_BYTES: u64 = 64 << 20;

const STT_AMDGPU_HSA_KERNEL: u8 = 10;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Symbol {
    pub offset: u64,
    pub name: String,
    pub size: u64,
    pub kind: SymbolKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SymbolKind {
    Function,
    Data,
    /// A symbol without a type, as in hand-written assembly.
    Label,
}

#[derive(Clone, Debug)]
pub struct Image {
    pub contents: Vec<u8>,
    pub size: u64,
    alignment: u64,
    pub executable: Vec<Range<u64>>,
    pub writable: Range<u64>,
    pub symbols: Vec<Symbol>,
    /// The names and offsets of the symbols that mark a version 2 kernel's header.
    pub kernel_headers: Vec<(String, u64)>,
    pub undefined: BTreeSet<String>,
    pub lines: Lines,
    /// The relocations that depend on the load address. The others are applied to `contents`.
    pending: Vec<Relocation>,
}

impl Image {
    pub fn build(elf: &Elf) -> Result<Image> {
        let symbols = elf.symbols()?;
        let tables = Tables::read(elf)?;
        let layout = Layout::of(elf, &symbols, tables.got_slots())?;
        let budget = elf.bytes.len() as u64 + MAX_GROWTH_BYTES;
        let writable = layout.writable.clone().unwrap_or(layout.size..layout.size);
        let overlaps = |code: &Range<u64>| code.start < writable.end && writable.start < code.end;
        if layout.executable.iter().any(overlaps) {
            return Err(Error::unsupported("code between two writable segments"));
        }
        let resolved = tables.resolve(elf, &layout)?;
        let got_end = layout.got + 8 * tables.got_slots() as u64;
        let mut image = Image {
            contents: contents(&layout, got_end, budget)?,
            size: layout.size,
            alignment: layout.alignment.max(1),
            executable: layout.executable.clone(),
            writable,
            symbols: Vec::new(),
            kernel_headers: Vec::new(),
            undefined: resolved.undefined,
            lines: Lines::read(elf, &symbols, &layout),
            pending: Vec::new(),
        };
        for relocation in resolved.relocations {
            match relocation.depends_on_base() {
                true => image.pending.push(relocation),
                false => relocation.apply(0, &mut image.contents)?,
            }
        }
        image.pending.sort_by_key(|relocation| relocation.offset);
        image.read_symbols(&symbols, &layout, budget)?;
        Ok(image)
    }

    fn read_symbols(&mut self, table: &SymbolTable, layout: &Layout, budget: u64) -> Result<()> {
        let mut name_bytes = 0;
        for (index, symbol) in table.enumerate() {
            let kind = match symbol.st_type() {
                elf::STT_FUNC | STT_AMDGPU_HSA_KERNEL => SymbolKind::Function,
                elf::STT_OBJECT | elf::STT_COMMON => SymbolKind::Data,
                elf::STT_NOTYPE => SymbolKind::Label,
                _ => continue,
            };
            let Place::Image(offset) = layout.place(table, index, symbol)? else {
                continue;
            };
            let name = table.symbol_name(Le, symbol).map_err(corrupt)?;
            name_bytes += name.len() as u64;
            if name_bytes > budget {
                return Err(corrupt("the symbols' names are far longer than the file"));
            }
            let (name, size) = (String::from_utf8_lossy(name), symbol.st_size(Le));
            if offset.saturating_add(size) > self.size {
                // An assembler lets a label stand for any address.
                if kind == SymbolKind::Label {
                    continue;
                }
                return Err(corrupt(format!("`{name}` lies outside the image")));
            }
            if symbol.st_type() == STT_AMDGPU_HSA_KERNEL {
                self.kernel_headers.push((name.to_string(), offset));
            }
            if !name.is_empty() {
                self.symbols.push(Symbol {
                    offset,
                    name: name.into_owned(),
                    size,
                    kind,
                });
            }
        }
        self.symbols.sort_unstable();
        self.kernel_headers.sort_by_key(|(_, offset)| *offset);
        Ok(())
    }

    pub fn is_code(&self, offset: u64) -> bool {
        let next = self.executable.partition_point(|code| code.end <= offset);
        (self.executable.get(next)).is_some_and(|code| code.contains(&offset))
    }

    pub fn pointer_at(&self, offset: u64) -> Option<u64> {
        let found = (self.pending).binary_search_by_key(&offset, |relocation| relocation.offset);
        self.pending[found.ok()?].pointee()
    }

    pub fn link(&self, base: u64, into: &mut [u8]) -> Result<()> {
        if let Some(error) = self.undefined_symbols() {
            return Err(error);
        }
        let (size, alignment) = (self.size, self.alignment);
        if !base.is_multiple_of(alignment) {
            return Err(Error::input(format!(
                "the code object needs an address aligned to {alignment}, not {base:#x}"
            )));
        }
        let available = into.len();
        let image = (usize::try_from(size).ok())
            .and_then(|size| into.get_mut(..size))
            .ok_or_else(|| {
                Error::input(format!(
                    "the code object needs {size} bytes, not {available}"
                ))
            })?;
        // Large variables that start as zeros cost no memory until they are written.
        image[..self.contents.len()].copy_from_slice(&self.contents);
        (self.pending.iter()).try_for_each(|relocation| relocation.apply(base, image))
    }

    pub fn undefined_symbols(&self) -> Option<Error> {
        const SHOWN: usize = 10;
        let names = self.undefined.iter().take(SHOWN);
        let names = Vec::from_iter(names.map(|name| format!("`{name}`"))).join(", ");
        let message = match self.undefined.len() {
            0 => return None,
            1 => format!("undefined symbol {names}"),
            2..=SHOWN => format!("undefined symbols {names}"),
            count => format!("undefined symbols {names} and {} more", count - SHOWN),
        };
        Some(Error::input(message).note("link in the objects or device libraries that it needs"))
    }
}

fn contents(layout: &Layout, at_least: u64, budget: u64) -> Result<Vec<u8>> {
    let last = layout.pieces.last();
    let end = last.map_or(0, |(start, bytes)| start + bytes.len() as u64);
    if end.max(at_least) > budget {
        return Err(Error::input(format!(
            "the code object has more than {} MiB of gaps between its initialised parts",
            MAX_GROWTH_BYTES >> 20
        )));
    }
    let mut contents = vec![0; end.max(at_least) as usize];
    for &(start, bytes) in &layout.pieces {
        contents[start as usize..][..bytes.len()].copy_from_slice(bytes);
    }
    Ok(contents)
}
