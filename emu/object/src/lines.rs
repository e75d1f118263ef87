//! Source lines, from DWARF's line tables. Damaged tables give no lines, and are no error.

use gimli::{AttributeValue, DebugLine, DebugLineOffset, EndianSlice, LittleEndian};
use object::LittleEndian as Le;
use object::elf::SHF_COMPRESSED;
use object::read::elf::{Rela, SectionHeader};
use object::{SectionIndex, SymbolIndex};

use crate::elf::{Elf, SymbolTable};
use crate::layout::{Layout, Place};

const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_ABS32: u32 = 6;

type Reader<'a> = EndianSlice<'a, LittleEndian>;

/// The sections, relocated. They are parsed only when a line is wanted.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    tables: Vec<u8>,
    strings: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub file: String,
    pub number: u64,
}

impl Lines {
    pub fn read(elf: &Elf, symbols: &SymbolTable, layout: &Layout) -> Lines {
        let section = |name: &[u8]| {
            let (index, header) = elf.sections.section_by_name(Le, name)?;
            let is_plain = header.sh_flags(Le) & u64::from(SHF_COMPRESSED) == 0;
            let bytes = header.data(Le, elf.bytes).ok().filter(|_| is_plain)?;
            Some((index, bytes.to_vec()))
        };
        let Some((index, mut tables)) = section(b".debug_line") else {
            return Lines::default();
        };
        if !elf.linked && relocate(elf, symbols, layout, index, &mut tables).is_none() {
            return Lines::default();
        }
        let strings = section(b".debug_line_str").map(|(_, bytes)| bytes);
        Lines {
            tables,
            strings: strings.unwrap_or_default(),
        }
    }

    pub fn at(&self, offset: u64) -> Option<Line> {
        let (tables, mut start) = (DebugLine::new(&self.tables, LittleEndian), 0);
        while start < self.tables.len() {
            let program = tables.program(DebugLineOffset(start), 8, None, None).ok()?;
            let length_field = program.header().format().initial_length_size();
            start += usize::from(length_field) + program.header().unit_length();
            let (mut rows, mut previous) = (program.rows(), None);
            while let Some((header, row)) = rows.next_row().ok()? {
                if let Some((from, file, number)) = previous
                    && (from..row.address()).contains(&offset)
                {
                    let file = self.file_name(header, file)?;
                    return Some(Line { file, number });
                }
                // Line 0 marks what the compiler made up, and that serves the line before it.
                let number = row
                    .line()
                    .map(u64::from)
                    .or(previous.map(|(_, _, line)| line));
                let file = previous.filter(|_| row.line().is_none());
                let file = file.map_or(row.file_index(), |(_, file, _)| file);
                previous = number
                    .filter(|_| !row.end_sequence())
                    .map(|number| (row.address(), file, number));
            }
        }
        None
    }

    /// Relative to the folder that it was built in, if it is inside that.
    fn file_name(&self, header: &gimli::LineProgramHeader<Reader>, index: u64) -> Option<String> {
        let text = |value| {
            let bytes = match value {
                AttributeValue::String(bytes) => Reader::slice(&bytes),
                AttributeValue::DebugLineStrRef(offset) => {
                    let rest = self.strings.get(offset.0..)?;
                    rest.split(|&byte| byte == 0).next()?
                }
                _ => return None,
            };
            Some(String::from_utf8_lossy(bytes).into_owned())
        };
        let file = header.file(index)?;
        let name = text(file.path_name())?;
        if file.directory_index() == 0 || name.starts_with('/') {
            return Some(name);
        }
        Some(format!("{}/{name}", text(file.directory(header)?)?))
    }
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
