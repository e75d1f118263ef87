//! The `R_AMDGPU_*` relocations: reading them, and what each one stores.

use std::collections::{BTreeSet, HashMap};

use gcnemu_diagnostic::{Error, Result};
use object::LittleEndian as Le;
use object::elf::{self, Rela64};
use object::read::elf::{Rela, SectionHeader};
use object::{SectionIndex, SymbolIndex};

use crate::corrupt;
use crate::elf::Elf;
use crate::layout::{Layout, Place};

/// A type of relocation. Its number is the one in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    None,
    Abs32Lo,
    Abs32Hi,
    Abs64,
    Rel32,
    Rel64,
    Abs32,
    GotPcRel,
    GotPcRel32Lo,
    GotPcRel32Hi,
    Rel32Lo,
    Rel32Hi,
    Relative64 = 13,
    Rel16,
}

/// How a value is stored.
#[derive(Clone, Copy, Debug)]
pub enum Field {
    Low32,
    High32,
    /// 32 bits that must hold the whole value.
    Whole32,
    Whole64,
    /// The distance of a scalar branch, in words from the next instruction.
    Branch16,
}

/// What a value is measured from and to.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Absolute,
    Relative,
    RelativeToGotSlot,
}

impl Kind {
    pub fn all() -> impl Iterator<Item = Kind> {
        use Kind::*;
        let absolute = [None, Abs32Lo, Abs32Hi, Abs32, Abs64, Relative64];
        let relative = [Rel16, Rel32Lo, Rel32Hi, Rel32, Rel64];
        let got = [GotPcRel, GotPcRel32Lo, GotPcRel32Hi];
        absolute.into_iter().chain(relative).chain(got)
    }

    pub fn numbered(number: u32) -> Option<Kind> {
        Kind::all().find(|&kind| kind as u32 == number)
    }

    pub fn name(self) -> &'static str {
        self.row().0
    }

    /// What it stores, if anything.
    pub fn meaning(self) -> Option<(Field, Measure)> {
        self.row().1
    }

    #[rustfmt::skip]
    fn row(self) -> (&'static str, Option<(Field, Measure)>) {
        use {Field::*, Measure::*};
        match self {
            Kind::None =>         ("R_AMDGPU_NONE",          None),
            Kind::Abs32Lo =>      ("R_AMDGPU_ABS32_LO",      Some((Low32, Absolute))),
            Kind::Abs32Hi =>      ("R_AMDGPU_ABS32_HI",      Some((High32, Absolute))),
            Kind::Abs64 =>        ("R_AMDGPU_ABS64",         Some((Whole64, Absolute))),
            Kind::Rel32 =>        ("R_AMDGPU_REL32",         Some((Whole32, Relative))),
            Kind::Rel64 =>        ("R_AMDGPU_REL64",         Some((Whole64, Relative))),
            Kind::Abs32 =>        ("R_AMDGPU_ABS32",         Some((Whole32, Absolute))),
            Kind::GotPcRel =>     ("R_AMDGPU_GOTPCREL",      Some((Whole32, RelativeToGotSlot))),
            Kind::GotPcRel32Lo => ("R_AMDGPU_GOTPCREL32_LO", Some((Low32, RelativeToGotSlot))),
            Kind::GotPcRel32Hi => ("R_AMDGPU_GOTPCREL32_HI", Some((High32, RelativeToGotSlot))),
            Kind::Rel32Lo =>      ("R_AMDGPU_REL32_LO",      Some((Low32, Relative))),
            Kind::Rel32Hi =>      ("R_AMDGPU_REL32_HI",      Some((High32, Relative))),
            Kind::Relative64 =>   ("R_AMDGPU_RELATIVE64",    Some((Whole64, Absolute))),
            Kind::Rel16 =>        ("R_AMDGPU_REL16",         Some((Branch16, Relative))),
        }
    }
}

impl Field {
    /// In bytes.
    pub fn size(self) -> usize {
        match self {
            Field::Low32 | Field::High32 | Field::Whole32 => 4,
            Field::Whole64 => 8,
            Field::Branch16 => 2,
        }
    }

    /// The number whose low bytes are stored for `value`, if it fits.
    pub fn encode(self, value: u64) -> Option<u64> {
        match self {
            Field::Low32 | Field::Whole64 => Some(value),
            Field::High32 => Some(value >> 32),
            Field::Whole32 => (-1 << 31..1 << 32)
                .contains(&(value as i64))
                .then_some(value),
            Field::Branch16 => {
                let words = (value as i64).wrapping_sub(4) / 4;
                i16::try_from(words).is_ok().then_some(words as u64)
            }
        }
    }
}

fn meaning(number: u32) -> Option<(Field, Measure)> {
    Kind::numbered(number)?.meaning()
}

/// A relocation whose symbol has been looked up. It stores `value + bases × load address`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Relocation {
    pub offset: u64,
    field: Field,
    value: u64,
    bases: i8,
}

impl Relocation {
    fn new(offset: u64, field: Field, relative: bool, value: u64, in_image: bool) -> Self {
        Relocation {
            offset,
            field,
            value: value.wrapping_sub(if relative { offset } else { 0 }),
            bases: i8::from(in_image) - i8::from(relative),
        }
    }

    pub fn depends_on_base(&self) -> bool {
        self.bases != 0
    }

    /// The offset that it points to, if it stores a whole pointer into the image.
    pub fn pointee(&self) -> Option<u64> {
        (matches!(self.field, Field::Whole64) && self.bases == 1).then_some(self.value)
    }

    pub fn apply(&self, base: u64, image: &mut [u8]) -> Result<()> {
        let offset = self.offset;
        let value = (self.value).wrapping_add(base.wrapping_mul(i64::from(self.bases) as u64));
        let size = self.field.size();
        let Some(stored) = self.field.encode(value) else {
            return Err(Error::input(format!(
                "the relocation at {offset:#x} cannot hold {value:#x} in {} bits",
                8 * size
            )));
        };
        usize::try_from(offset)
            .ok()
            .and_then(|offset| image.get_mut(offset..)?.get_mut(..size))
            .ok_or_else(|| {
                corrupt(format!(
                    "the relocation at {offset:#x} is outside the image"
                ))
            })?
            .copy_from_slice(&stored.to_le_bytes()[..size]);
        Ok(())
    }
}

/// The relocation tables of a file that apply to its image.
pub(crate) struct Tables<'a> {
    tables: Vec<Table<'a>>,
    /// The slot in the global offset table of each symbol that needs one.
    got: HashMap<u32, u64>,
}

struct Table<'a> {
    entries: &'a [Rela64<Le>],
    symbols: SectionIndex,
    /// In an unlinked file, the section that the entries patch, and its size.
    section: Option<(SectionIndex, u64)>,
}

#[derive(Default)]
pub(crate) struct Resolved {
    pub relocations: Vec<Relocation>,
    pub undefined: BTreeSet<String>,
}

impl<'a> Tables<'a> {
    pub fn read(elf: &Elf<'a>) -> Result<Self> {
        let loaded =
            |section: &elf::SectionHeader64<Le>| section.sh_flags(Le) as u32 & elf::SHF_ALLOC != 0;
        let (mut tables, mut got) = (Vec::new(), HashMap::new());
        for header in elf.sections.iter() {
            const SHT_ANDROID_RELA: u32 = 0x6000_0002;
            let format = match header.sh_type(Le) {
                elf::SHT_RELA => None,
                elf::SHT_REL => Some("REL"),
                elf::SHT_RELR => Some("RELR"),
                elf::SHT_CREL => Some("CREL"),
                SHT_ANDROID_RELA => Some("Android"),
                _ => continue,
            };
            // The linker has applied all but the dynamic relocations, which are themselves loaded.
            let patched = match elf.linked {
                true => header,
                false => (elf.sections.section(header.info_link(Le))).map_err(corrupt)?,
            };
            if !loaded(patched) {
                continue;
            }
            if let Some(format) = format {
                return Err(Error::unsupported(format!(
                    "relocations in the {format} format; HSA code objects use RELA"
                )));
            }
            let entries: &[Rela64<Le>] = header.data_as_array(Le, elf.bytes).map_err(corrupt)?;
            for entry in entries {
                if let Some((_, Measure::RelativeToGotSlot)) = meaning(entry.r_type(Le, false)) {
                    if elf.linked {
                        return Err(corrupt("a GOT relocation is left in a linked file"));
                    }
                    let next = got.len() as u64;
                    got.entry(entry.r_sym(Le, false)).or_insert(next);
                }
            }
            tables.push(Table {
                entries,
                symbols: header.link(Le),
                section: (!elf.linked).then(|| (header.info_link(Le), patched.sh_size(Le))),
            });
        }
        Ok(Tables { tables, got })
    }

    pub fn got_slots(&self) -> usize {
        self.got.len()
    }

    pub fn resolve(&self, elf: &Elf, layout: &Layout) -> Result<Resolved> {
        let mut resolved = Resolved::default();
        // Opening a symbol table scans the sections, and a file may have thousands of each kind.
        let mut opened = HashMap::new();
        for table in &self.tables {
            let symbols = opened.entry(table.symbols.0).or_insert_with(|| {
                (elf.sections).symbol_table_by_index(Le, elf.bytes, table.symbols)
            });
            let (start, size) = match table.section {
                Some((index, size)) => (layout.section(index).unwrap_or_default(), size),
                None => (0, layout.size),
            };
            for entry in table.entries {
                let (kind, index) = (entry.r_type(Le, false), entry.r_sym(Le, false));
                if kind == Kind::None as u32 {
                    continue;
                }
                let Some((field, measure)) = meaning(kind) else {
                    return Err(Error::unsupported(format!("relocation type {kind}")));
                };
                let within = Rela::r_offset(entry, Le);
                if within.saturating_add(field.size() as u64) > size {
                    return Err(corrupt(format!(
                        "the relocation at {within:#x} is outside its section"
                    )));
                }
                let from_base = kind == Kind::Relative64 as u32;
                let (value, in_image) = if from_base || index == 0 {
                    (0, from_base)
                } else {
                    let symbols = symbols.as_ref().map_err(corrupt)?;
                    let index = SymbolIndex(index as usize);
                    let symbol = symbols.symbol(index).map_err(corrupt)?;
                    let name = || {
                        let name = symbols.symbol_name(Le, symbol).unwrap_or_default();
                        String::from_utf8_lossy(name).into_owned()
                    };
                    match layout.place(symbols, index, symbol)? {
                        Place::Image(offset) => (offset, true),
                        Place::Absolute(value) => (value, false),
                        Place::Undefined => {
                            resolved.undefined.insert(name());
                            continue;
                        }
                        Place::Lds => return Err(lds_symbol(&name())),
                        Place::Elsewhere => {
                            return Err(corrupt(format!("`{}` is used but not loaded", name())));
                        }
                    }
                };
                let (value, in_image) = if measure == Measure::RelativeToGotSlot {
                    let slot = layout.got + 8 * self.got[&index];
                    let fill = Relocation::new(slot, Field::Whole64, false, value, in_image);
                    resolved.relocations.push(fill);
                    (slot, true)
                } else {
                    (value, in_image)
                };
                let value = value.wrapping_add(Rela::r_addend(entry, Le) as u64);
                let relative = measure != Measure::Absolute;
                let relocation = Relocation::new(start + within, field, relative, value, in_image);
                resolved.relocations.push(relocation);
            }
        }
        Ok(resolved)
    }
}

/// For HSA, LLVM gives LDS variables their addresses itself; only `.amdgpu_lds` makes such a symbol.
fn lds_symbol(name: &str) -> Error {
    Error::unsupported(format!("`{name}` is an LDS symbol that has no address yet"))
        .note("HSA loaders do not allocate these: use a fixed offset into the group segment")
}
