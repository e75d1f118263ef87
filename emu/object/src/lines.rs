//! Source lines, from DWARF's line tables. Damaged tables give no lines, and are no error.

use gimli::{AttributeValue, DebugLine, DebugLineOffset, LittleEndian};

use crate::debug_section::{self, Reader};
use crate::elf::{Elf, SymbolTable};
use crate::layout::Layout;

/// The longest name that is read. Many entries may share one string, so this bounds the work.
const MAX_NAME_BYTES: usize = 4096;

pub type Header<'a> = gimli::LineProgramHeader<Reader<'a>>;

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
        let section = |name| debug_section::read(elf, symbols, layout, name);
        let Some(tables) = section(".debug_line") else {
            return Lines::default();
        };
        let strings = section(".debug_line_str").unwrap_or_default();
        Lines { tables, strings }
    }

    pub fn size(&self) -> usize {
        self.tables.len() + self.strings.len()
    }

    /// The tables, up to the first whose header is damaged.
    pub fn programs(&self) -> impl Iterator<Item = gimli::IncompleteLineProgram<Reader<'_>>> {
        let (tables, mut start) = (DebugLine::new(&self.tables, LittleEndian), 0);
        std::iter::from_fn(move || {
            let program = tables.program(DebugLineOffset(start), 8, None, None).ok()?;
            let length_field = program.header().format().initial_length_size();
            start += usize::from(length_field) + program.header().unit_length();
            Some(program)
        })
    }

    /// Relative to the folder that it was built in, if it is inside that.
    pub fn file_name(&self, header: &Header, index: u64) -> Option<String> {
        let file = header.file(index)?;
        let name = self.text(file.path_name())?;
        if file.directory_index() == 0 || name.starts_with('/') {
            return Some(name);
        }
        Some(format!("{}/{name}", self.text(file.directory(header)?)?))
    }

    /// The folder that it was built in, which only tables of version 5 give.
    pub fn folder(&self, header: &Header) -> Option<String> {
        self.text(header.directory(0)?)
    }

    fn text(&self, value: AttributeValue<Reader>) -> Option<String> {
        Some(name_from(match value {
            AttributeValue::String(bytes) => bytes.slice(),
            AttributeValue::DebugLineStrRef(offset) => self.strings.get(offset.0..)?,
            _ => return None,
        }))
    }
}

/// The string that `bytes` starts with.
pub fn name_from(bytes: &[u8]) -> String {
    let bytes = &bytes[..bytes.len().min(MAX_NAME_BYTES)];
    let name = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(name).into_owned()
}
