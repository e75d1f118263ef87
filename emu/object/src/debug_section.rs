//! DWARF's sections, with their relocations applied.

use gimli::{EndianSlice, LittleEndian};
use object::LittleEndian as Le;
use object::elf::SHF_COMPRESSED;
use object::read::elf::{Rela, SectionHeader};
use object::{SectionIndex, SymbolIndex};

use crate::elf::{Elf, SymbolTable};
use crate::layout::{Layout, Place};

const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_ABS32: u32 = 6;

pub type Reader<'a> = EndianSlice<'a, LittleEndian>;

/// The section of that name, unless it is absent, compressed or damaged.
pub fn read(elf: &Elf, symbols: &SymbolTable, layout: &Layout, name: &str) -> Option<Vec<u8>> {
    let (index, header) = elf.sections.section_by_name(Le, name.as_bytes())?;
    let is_plain = header.sh_flags(Le) & u64::from(SHF_COMPRESSED) == 0;
    let bytes = header.data(Le, elf.bytes).ok().filter(|_| is_plain)?;
    let mut bytes = bytes.to_vec();
    if !elf.linked {
        relocate(elf, symbols, layout, index, &mut bytes)?;
    }
    Some(bytes)
}

fn relocate(
    elf: &Elf,
    symbols: &SymbolTable,
    layout: &Layout,
    section: SectionIndex,
    bytes: &mut [u8],
) -> Option<()> {
    let headers = elf.sections.iter();
    let tables = headers.filter(|header| header.sh_info(Le) as usize == section.0);
    for (relocations, _) in tables.filter_map(|table| table.rela(Le, elf.bytes).ok()?) {
        for relocation in relocations {
            let index = SymbolIndex(relocation.r_sym(Le, false) as usize);
            let symbol = symbols.symbol(index).ok()?;
            let value = match layout.place(symbols, index, symbol).ok()? {
                Place::Image(offset) => offset,
                _ => symbol.st_value.get(Le),
            };
            let value = value.wrapping_add_signed(relocation.r_addend(Le));
            let size = match relocation.r_type(Le, false) {
                R_AMDGPU_ABS64 => 8,
                R_AMDGPU_ABS32 => 4,
                _ => return None,
            };
            let place = bytes.get_mut(usize::try_from(relocation.r_offset(Le)).ok()?..)?;
            let place = place.get_mut(..size)?;
            place.copy_from_slice(&value.to_le_bytes()[..size]);
        }
    }
    Some(())
}
