//! What DWARF says about a code object: lines, functions, variables and types.
//!
//! Damaged DWARF gives less information, and is no error.

mod entries;
mod frame;
mod lds;
mod location;
mod names;
mod places;
mod reader;
mod rows;
mod scopes;
mod types;
mod variables;

use std::path::Path;
use std::sync::Arc;

use gcnemu_isa_decode::Processor;

pub use location::{Location, NO_FRAME, OPTIMIZED_OUT, Piece, Storage};
pub use scopes::Scope;
pub use types::{Kind, Link, Member, Record, Space, Type};
pub use variables::Variable;

use crate::{CodeObject, SymbolKind};
use entries::Entries;

/// The debug information of one code object.
pub struct Source {
    rows: rows::Rows,
    entries: Arc<Entries>,
    scopes: scopes::Scopes,
    names: variables::Names,
    /// Where the symbol table's functions and the kernels start, in order.
    function_starts: Vec<u64>,
    /// Each kernel's entry, and the bytes of LDS that it declares.
    kernels: Vec<(u64, u32)>,
    processor: Processor,
    /// The image, if there are functions whose frames may need a look at their code.
    code: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    /// As [`CodeObject::line_at`] names it.
    pub file: Arc<str>,
    /// `file`, joined with the folder that it was built in.
    pub path: Arc<Path>,
    pub line: u64,
}

impl Source {
    pub fn new(object: &CodeObject) -> Source {
        let entries = reader::read(object);
        let kernels = object.kernels().iter();
        let kernels = Vec::from_iter(kernels.map(|k| (k.entry_offset, k.descriptor.lds_bytes)));
        let symbols = object.symbols().iter();
        let functions = symbols.filter(|symbol| symbol.kind == SymbolKind::Function);
        let mut function_starts = Vec::from_iter(functions.map(|symbol| symbol.offset));
        function_starts.extend(kernels.iter().map(|&(entry, _)| entry));
        function_starts.sort_unstable();
        let code_end = object.executable().last().map_or(0, |code| code.end);
        let code = object.contents().get(..code_end as usize);
        let code = code.filter(|_| !entries.all.is_empty());
        Source {
            rows: rows::Rows::read(&object.image, &entries.units),
            scopes: scopes::Scopes::new(&entries),
            names: variables::Names::new(&entries),
            entries: Arc::new(entries),
            function_starts,
            kernels,
            processor: object.target().processor,
            code: code.unwrap_or_default().to_vec(),
        }
    }

    /// The source line of the instruction at an offset.
    pub fn position(&self, offset: u64) -> Option<Position> {
        self.rows.position(offset)
    }

    /// Whether a statement starts exactly here, so that stepping by lines may stop.
    pub fn starts_line(&self, offset: u64) -> bool {
        let statements = &self.rows.statements;
        statements
            .binary_search_by_key(&offset, |row| row.offset)
            .is_ok()
    }

    /// Each file that has code, with the first line that has some.
    pub fn files(&self) -> Vec<Position> {
        self.rows.first_lines()
    }
}
