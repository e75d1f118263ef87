//! A code object as an assembler would have had it: sections, symbols and relocations, with all
//! that a linker adds left out.

use std::collections::BTreeMap;
use std::ops::Range;

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::Instruction;
use gcnemu_object::relocation::Kind;
use gcnemu_object::{CodeObject, Elf};
use object::read::elf::{SectionHeader, Sym};
use object::{LittleEndian as Le, SymbolIndex, elf};

use super::records::Record;
use crate::amdgpu::SHN_AMDGPU_LDS;

pub struct Program<'a> {
    pub object: &'a CodeObject,
    /// Code comes first.
    pub sections: Vec<Section<'a>>,
    pub symbols: Vec<Symbol>,
    /// The sections of a linked file, by address.
    addresses: BTreeMap<u64, usize>,
}

pub struct Section<'a> {
    pub name: String,
    pub kind: u32,
    pub flags: u32,
    pub alignment: u64,
    /// Zero unless the file is linked.
    pub address: u64,
    pub size: u64,
    /// Empty if the section holds only zeros.
    pub bytes: &'a [u8],
    pub relocations: BTreeMap<u64, Relocation>,
    pub records: BTreeMap<u64, Record>,
    pub instructions: BTreeMap<u64, Instruction>,
    /// From the offset of each branch to that of its target.
    pub branches: BTreeMap<u64, u64>,
    /// The parts that are listed, in order.
    pub kept: Vec<Range<u64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub section: usize,
    pub offset: u64,
}

pub struct Symbol {
    pub name: String,
    pub binding: u8,
    pub visibility: u8,
    pub kind: u8,
    pub size: u64,
    pub home: Home,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    At(Place),
    Undefined,
    Absolute(u64),
    Common {
        alignment: u64,
    },
    Lds {
        alignment: u64,
    },
    /// It is not listed.
    Nowhere,
}

#[derive(Clone, Copy)]
pub struct Relocation {
    pub kind: Kind,
    pub base: Base,
    pub addend: i64,
    /// The part of the addend that only makes up for where the distance is measured from.
    pub bias: i64,
}

#[derive(Clone, Copy)]
pub enum Base {
    Symbol(usize),
    Section(usize),
    Zero,
}

fn corrupt(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("corrupt code object: {cause}"))
}

impl Section<'_> {
    pub fn is_code(&self) -> bool {
        self.flags & elf::SHF_EXECINSTR != 0 && !self.bytes.is_empty()
    }

    pub fn slice(&self, offset: u64, size: usize) -> Option<&[u8]> {
        self.bytes.get(offset as usize..)?.get(..size)
    }
}

impl Symbol {
    pub fn place(&self) -> Option<Place> {
        match self.home {
            Home::At(place) => Some(place),
            _ => None,
        }
    }
}

impl<'a> Program<'a> {
    pub fn read(object: &'a CodeObject, elf: &Elf<'a>) -> Result<Self> {
        let mut found = Vec::new();
        for (index, header) in elf.sections.enumerate() {
            found.extend(read_section(elf, header)?.map(|section| (index.0, section)));
        }
        found.sort_by_key(|(_, section)| !section.is_code());
        let mut numbers = vec![None; elf.sections.len()];
        let mut addresses = BTreeMap::new();
        for (number, (index, section)) in found.iter().enumerate() {
            numbers[*index] = Some(number);
            if elf.linked && section.size > 0 {
                addresses.insert(section.address, number);
            }
        }
        let mut program = Program {
            object,
            sections: found.into_iter().map(|(_, section)| section).collect(),
            symbols: Vec::new(),
            addresses,
        };
        program.read_symbols(elf, &numbers)?;
        program.read_relocations(elf, &numbers)?;
        Ok(program)
    }

    fn read_symbols(&mut self, elf: &Elf, numbers: &[Option<usize>]) -> Result<()> {
        let table = elf.symbols()?;
        for (index, symbol) in table.enumerate() {
            let name = table.symbol_name(Le, symbol).unwrap_or_default();
            let value = symbol.st_value(Le);
            let home = match symbol.st_shndx(Le) {
                _ if index.0 == 0 || symbol.st_type() == elf::STT_FILE => Home::Nowhere,
                elf::SHN_UNDEF => Home::Undefined,
                elf::SHN_ABS => Home::Absolute(value),
                elf::SHN_COMMON => Home::Common { alignment: value },
                SHN_AMDGPU_LDS => Home::Lds { alignment: value },
                _ => {
                    let section = table.symbol_section(Le, symbol, index).map_err(corrupt)?;
                    let section = section.and_then(|index| *numbers.get(index.0)?);
                    section.map_or(Home::Nowhere, |section| {
                        let offset = value.wrapping_sub(self.sections[section].address);
                        match offset <= self.sections[section].size {
                            true => Home::At(Place { section, offset }),
                            false => Home::Nowhere,
                        }
                    })
                }
            };
            self.symbols.push(Symbol {
                name: String::from_utf8_lossy(name).into_owned(),
                binding: symbol.st_bind(),
                visibility: symbol.st_visibility(),
                kind: symbol.st_type(),
                size: symbol.st_size(Le),
                home,
            });
        }
        Ok(())
    }

    fn read_relocations(&mut self, elf: &Elf, numbers: &[Option<usize>]) -> Result<()> {
        let dynamic = (elf.sections.symbols(Le, elf.bytes, elf::SHT_DYNSYM)).map_err(corrupt)?;
        let exported = (self.symbols.iter().enumerate()).filter(|(_, it)| it.binding != 0);
        let exported = BTreeMap::from_iter(exported.map(|(index, it)| (it.name.clone(), index)));
        // The relocations of a linked file count in its dynamic symbols.
        let symbol = |index: u32| match elf.linked {
            true => {
                let symbol = dynamic.symbol(SymbolIndex(index as usize)).ok()?;
                let name = String::from_utf8_lossy(dynamic.symbol_name(Le, symbol).ok()?);
                exported.get(&*name).copied()
            }
            false => Some(index as usize),
        };
        for header in elf.sections.iter() {
            let Some((entries, _)) = header.rela(Le, elf.bytes).map_err(corrupt)? else {
                continue;
            };
            let patched = numbers.get(header.sh_info(Le) as usize).copied().flatten();
            let is_dynamic = elf.linked && header.sh_flags(Le) as u32 & elf::SHF_ALLOC != 0;
            for entry in entries {
                let (kind, index) = (entry.r_type(Le, false), entry.r_sym(Le, false));
                let (offset, addend) = (entry.r_offset.get(Le), entry.r_addend.get(Le));
                let at = match patched {
                    _ if kind == 0 => None,
                    _ if is_dynamic => self.locate(offset),
                    Some(section) if !elf.linked => Some((section, offset as i64)),
                    _ => None,
                };
                let Some((section, offset)) = at else {
                    continue;
                };
                let unknown = || Error::unsupported(format!("relocations of type {kind}"));
                let kind = Kind::numbered(kind).ok_or_else(unknown)?;
                let relocation = match (kind, index) {
                    (Kind::Relative64, _) => self.relocation_to(Kind::Abs64, addend as u64, 0),
                    (_, 0) => Some(Relocation::new(kind, Base::Zero, addend)),
                    _ => symbol(index).and_then(|index| self.against(kind, index, addend)),
                };
                let lost = || Error::unsupported("a relocation leads outside the loaded sections");
                let section = &mut self.sections[section];
                if (offset as u64) < section.size {
                    (section.relocations).insert(offset as u64, relocation.ok_or_else(lost)?);
                }
            }
        }
        for symbol in &mut self.symbols {
            if symbol.kind == elf::STT_SECTION || symbol.name.is_empty() {
                symbol.home = Home::Nowhere;
            }
        }
        Ok(())
    }

    fn against(&self, kind: Kind, index: usize, addend: i64) -> Option<Relocation> {
        let symbol = self.symbols.get(index)?;
        let is_named = symbol.kind != elf::STT_SECTION && !symbol.name.is_empty();
        match symbol.home {
            Home::Nowhere => None,
            _ if is_named => Some(Relocation::new(kind, Base::Symbol(index), addend)),
            Home::At(Place { section, offset }) => {
                let addend = addend.wrapping_add_unsigned(offset);
                Some(Relocation::new(kind, Base::Section(section), addend))
            }
            _ => None,
        }
    }

    /// The section of a linked file that is nearest to an address, and the distance from its start.
    fn locate(&self, address: u64) -> Option<(usize, i64)> {
        let below = self.addresses.range(..=address).next_back();
        let above = self.addresses.range(address..).next();
        let distance = |&(&start, &section): &(&u64, &usize)| match start <= address {
            true => (address - start).saturating_sub(self.sections[section].size),
            false => start - address,
        };
        let (&start, &section) = below.into_iter().chain(above).min_by_key(distance)?;
        Some((section, address.wrapping_sub(start) as i64))
    }

    fn relocation_to(&self, kind: Kind, address: u64, bias: i64) -> Option<Relocation> {
        let (section, offset) = self.locate(address)?;
        Some(Relocation::biased(kind, section, offset, bias))
    }

    /// The relocation that would have stored `distance` as measured from `from`, in a field that
    /// lies `bias` bytes further on.
    pub fn undo(&self, kind: Kind, from: Place, distance: i64, bias: i64) -> Option<Relocation> {
        let section = &self.sections[from.section];
        let offset = from.offset.wrapping_add_signed(distance);
        match self.object.is_linked() {
            true => (Some(section.address.wrapping_add(offset)))
                .filter(|&address| address <= self.object.image_size())
                .and_then(|address| self.relocation_to(kind, address, bias)),
            false => (offset <= section.size)
                .then(|| Relocation::biased(kind, from.section, offset as i64, bias)),
        }
    }

    /// The place that a relocation refers to, as near as can be told.
    pub fn aim(&self, relocation: &Relocation) -> Option<Place> {
        match relocation.base {
            Base::Symbol(index) => self.symbols[index].place(),
            Base::Section(section) => {
                let offset = relocation.addend.saturating_sub(relocation.bias).max(0) as u64;
                let offset = offset.min(self.sections[section].size);
                Some(Place { section, offset })
            }
            Base::Zero => None,
        }
    }

    pub fn is_kept(&self, place: Place) -> bool {
        let section = &self.sections[place.section];
        let next = (section.kept).partition_point(|part| part.start <= place.offset);
        (section.kept[..next].last())
            .is_some_and(|part| place.offset < part.end || part.end == section.size)
    }
}

impl Relocation {
    /// Guesses the bias, which is 4 and 12 after `s_getpc_b64`, and 16 in a descriptor.
    fn new(kind: Kind, base: Base, addend: i64) -> Self {
        let bias = match kind {
            Kind::Rel32Lo => 4,
            Kind::Rel32Hi => 12,
            Kind::Rel64 => 16,
            _ => 0,
        };
        Relocation {
            kind,
            base,
            addend,
            bias,
        }
    }

    fn biased(kind: Kind, section: usize, offset: i64, bias: i64) -> Self {
        Relocation {
            kind,
            base: Base::Section(section),
            addend: offset.wrapping_add(bias),
            bias,
        }
    }
}

/// Leaves out notes, debug information and what the linker makes for the loader.
fn read_section<'a>(
    elf: &Elf<'a>,
    header: &elf::SectionHeader64<Le>,
) -> Result<Option<Section<'a>>> {
    use elf::{SHT_FINI_ARRAY, SHT_INIT_ARRAY, SHT_NOBITS, SHT_PROGBITS};
    let name = String::from_utf8_lossy(elf.sections.section_name(Le, header).unwrap_or_default());
    let (kind, flags) = (header.sh_type(Le), header.sh_flags(Le) as u32);
    let is_frames = name.starts_with(".eh_frame");
    if flags & elf::SHF_ALLOC == 0
        || ![SHT_PROGBITS, SHT_NOBITS, SHT_INIT_ARRAY, SHT_FINI_ARRAY].contains(&kind)
        || name == ".relro_padding"
        || (is_frames && !elf.linked)
    {
        return Ok(None);
    }
    let size = header.sh_size(Le);
    if size > gcnemu_object::MAX_IMAGE_BYTES {
        return Err(corrupt("a section is larger than the image"));
    }
    // Call frames leave their space, so that linking again gives the same distances.
    let (name, bytes) = match is_frames {
        true => (format!(".space_of{name}"), &[][..]),
        false => (
            name.into_owned(),
            header.data(Le, elf.bytes).map_err(corrupt)?,
        ),
    };
    Ok(Some(Section {
        name,
        kind,
        flags,
        alignment: header.sh_addralign(Le).max(1),
        address: if elf.linked { header.sh_addr(Le) } else { 0 },
        size,
        bytes,
        relocations: BTreeMap::new(),
        records: BTreeMap::new(),
        instructions: BTreeMap::new(),
        branches: BTreeMap::new(),
        kept: std::iter::once(0..size).collect(),
    }))
}
