//! Where each segment or section goes in the image.

use std::ops::Range;

use gcnemu_diagnostic::{Error, Result};
use object::LittleEndian as Le;
use object::elf::{self, Sym64};
use object::read::elf::{ProgramHeader, SectionHeader, Sym};
use object::{SectionIndex, SymbolIndex};

use crate::corrupt;
use crate::elf::{Elf, SymbolTable};
use crate::image::MAX_IMAGE_BYTES;

/// The largest alignment that a segment or section may ask for: a huge page.
const MAX_ALIGNMENT: u64 = 2 << 20;
const SHN_AMDGPU_LDS: u16 = 0xff00;

#[derive(Default)]
pub struct Layout<'a> {
    /// The initialised parts, each with its offset.
    pub pieces: Vec<(u64, &'a [u8])>,
    pub size: u64,
    pub alignment: u64,
    pub executable: Vec<Range<u64>>,
    pub writable: Option<Range<u64>>,
    /// The offset of the global offset table of an unlinked file.
    pub got: u64,
    linked: bool,
    /// The offset of each section that is loaded.
    sections: Vec<Option<u64>>,
    /// The offsets of common symbols, in the order of their indices.
    commons: Vec<(usize, u64)>,
}

/// What a symbol stands for.
#[derive(Clone, Copy)]
pub enum Place {
    Image(u64),
    Absolute(u64),
    Undefined,
    Lds,
    /// In a section that is not loaded, such as debug information.
    Elsewhere,
}

/// The kinds of section, in the order in which they are laid out. Code comes first so that offsets
/// in `.text` are those that llvm-objdump shows.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Text,
    OtherCode,
    Constants,
    Data,
    Zeros,
}

impl<'a> Layout<'a> {
    pub fn of(elf: &Elf<'a>, symbols: &SymbolTable, got_slots: usize) -> Result<Self> {
        match elf.linked {
            true => Layout::of_segments(elf),
            false => Layout::of_sections(elf, symbols, got_slots),
        }
    }

    fn of_segments(elf: &Elf<'a>) -> Result<Self> {
        let mut layout = Layout {
            linked: true,
            ..Layout::default()
        };
        for segment in elf.segments.iter().filter(|s| s.p_type(Le) == elf::PT_LOAD) {
            let bytes = (segment.data(Le, elf.bytes))
                .map_err(|()| corrupt("a segment lies past the end of the file"))?;
            let (start, size) = (segment.p_vaddr(Le), segment.p_memsz(Le));
            if start < layout.size {
                return Err(corrupt("segments overlap or are out of order"));
            }
            if bytes.len() as u64 > size {
                return Err(corrupt("a segment is larger in the file than in memory"));
            }
            layout.require_alignment(segment.p_align(Le))?;
            let flags = segment.p_flags(Le);
            let class = match (flags & elf::PF_X, flags & elf::PF_W) {
                (0, 0) => Class::Constants,
                (0, _) => Class::Data,
                _ => Class::Text,
            };
            layout.put(start, size, bytes, class)?;
        }
        layout.sections = (elf.sections.iter())
            .map(|s| (s.sh_flags(Le) & u64::from(elf::SHF_ALLOC) != 0).then(|| s.sh_addr(Le)))
            .collect();
        Ok(layout)
    }

    fn of_sections(elf: &Elf<'a>, symbols: &SymbolTable, got_slots: usize) -> Result<Self> {
        use Class::*;
        let mut layout = Layout {
            sections: vec![None; elf.sections.len()],
            ..Layout::default()
        };
        // Kernel entries are aligned to this within their section.
        layout.require_alignment(256)?;
        for class in [Text, OtherCode, Constants, Data, Zeros] {
            if class == Data {
                layout.got = layout.append(8 * got_slots as u64, 8, &[], Constants)?;
            }
            for (index, section) in elf.sections.enumerate() {
                if classify(elf, section) == Some(class) {
                    let bytes = section.data(Le, elf.bytes).map_err(corrupt)?;
                    let (size, alignment) = (section.sh_size(Le), section.sh_addralign(Le));
                    layout.sections[index.0] = Some(layout.append(size, alignment, bytes, class)?);
                }
            }
        }
        for (index, symbol) in symbols.enumerate() {
            if symbol.st_shndx(Le) == elf::SHN_COMMON {
                let offset = layout.append(symbol.st_size(Le), symbol.st_value(Le), &[], Zeros)?;
                layout.commons.push((index.0, offset));
            }
        }
        Ok(layout)
    }

    fn require_alignment(&mut self, alignment: u64) -> Result<u64> {
        let alignment = alignment.max(1);
        if !alignment.is_power_of_two() || alignment > MAX_ALIGNMENT {
            return Err(corrupt(format!(
                "alignment {alignment} is not a power of two up to {MAX_ALIGNMENT}"
            )));
        }
        self.alignment = self.alignment.max(alignment);
        Ok(alignment)
    }

    fn append(&mut self, size: u64, alignment: u64, bytes: &'a [u8], class: Class) -> Result<u64> {
        let alignment = self.require_alignment(alignment)?;
        let start = self.size.next_multiple_of(alignment);
        self.put(start, size, bytes, class)?;
        Ok(start)
    }

    fn put(&mut self, start: u64, size: u64, bytes: &'a [u8], class: Class) -> Result<()> {
        let end = start.saturating_add(size);
        if end > MAX_IMAGE_BYTES {
            return Err(Error::input(format!(
                "the code object needs {end} bytes of memory; the limit is {} GiB",
                MAX_IMAGE_BYTES >> 30
            )));
        }
        self.size = end;
        if !bytes.is_empty() {
            self.pieces.push((start, bytes));
        }
        match class {
            Class::Text | Class::OtherCode if !bytes.is_empty() => {
                self.executable.push(start..start + bytes.len() as u64);
            }
            Class::Data | Class::Zeros if size > 0 => {
                self.writable.get_or_insert(start..end).end = end;
            }
            _ => {}
        }
        Ok(())
    }

    pub fn section(&self, index: SectionIndex) -> Option<u64> {
        *self.sections.get(index.0)?
    }

    pub fn place(
        &self,
        table: &SymbolTable,
        index: SymbolIndex,
        symbol: &Sym64<Le>,
    ) -> Result<Place> {
        let value = symbol.st_value(Le);
        Ok(match symbol.st_shndx(Le) {
            elf::SHN_UNDEF if symbol.is_weak() => Place::Absolute(0),
            elf::SHN_UNDEF => Place::Undefined,
            elf::SHN_ABS => Place::Absolute(value),
            SHN_AMDGPU_LDS => Place::Lds,
            elf::SHN_COMMON => match self.commons.binary_search_by_key(&index.0, |c| c.0) {
                Ok(found) => Place::Image(self.commons[found].1),
                Err(_) => Place::Undefined,
            },
            _ => {
                let section = table.symbol_section(Le, symbol, index).map_err(corrupt)?;
                match section.and_then(|section| self.section(section)) {
                    Some(_) if self.linked => Place::Image(value),
                    Some(start) => Place::Image(start.wrapping_add(value)),
                    None => Place::Elsewhere,
                }
            }
        })
    }
}

fn classify(elf: &Elf, section: &elf::SectionHeader64<Le>) -> Option<Class> {
    let has = |flag: u32| section.sh_flags(Le) & u64::from(flag) != 0;
    if !has(elf::SHF_ALLOC) {
        None
    } else if section.sh_type(Le) == elf::SHT_NOBITS {
        Some(Class::Zeros)
    } else if has(elf::SHF_EXECINSTR) {
        Some(match elf.sections.section_name(Le, section) {
            Ok(b".text") => Class::Text,
            _ => Class::OtherCode,
        })
    } else if has(elf::SHF_WRITE) {
        Some(Class::Data)
    } else {
        Some(Class::Constants)
    }
}
