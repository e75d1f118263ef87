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
mod symbols;
mod text;
mod types;
mod variables;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use gcnemu_isa_decode::Processor;

pub use location::{Location, NO_FRAME, OPTIMIZED_OUT, Piece, Storage};
pub use scopes::Scope;
pub use text::read_lines;
pub use types::{Kind, Link, Member, Record, Space, Type};
pub use variables::Variable;

use crate::CodeObject;
use entries::Entries;

/// The debug information of one code object. The default has none.
#[derive(Default)]
pub struct Source {
    rows: rows::Rows,
    entries: Arc<Entries>,
    scopes: scopes::Scopes,
    names: variables::Names,
    symbols: symbols::Symbols,
    /// The starts of the kernels that only call their bodies, in order.
    stubs: Vec<u64>,
    /// Each kernel's entry, and the bytes of LDS that it declares.
    kernels: Vec<(u64, u32)>,
    processor: Option<Processor>,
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

/// What a code object keeps of its debug information. A fault needs only the lines.
#[derive(Default)]
pub(crate) struct Parsed {
    rows: OnceLock<rows::Rows>,
    source: OnceLock<Source>,
}

impl Parsed {
    pub fn position(&self, object: &CodeObject, offset: u64) -> Option<Position> {
        let rows = || rows::Rows::read(&object.image, &[]);
        self.rows.get_or_init(rows).position(offset)
    }

    pub fn source(&self, object: &CodeObject) -> &Source {
        self.source.get_or_init(|| Source::new(object))
    }
}

impl std::fmt::Debug for Parsed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Parsed").finish_non_exhaustive()
    }
}

impl Source {
    pub fn new(object: &CodeObject) -> Source {
        let entries = reader::read(object);
        let kernels = object.kernels().iter();
        let kernels = Vec::from_iter(kernels.map(|k| (k.entry_offset, k.descriptor.lds_bytes)));
        let code_end = object.executable().last().map_or(0, |code| code.end);
        let code = object.contents().get(..code_end as usize);
        let code = code.filter(|_| !entries.all.is_empty());
        let mut source = Source {
            rows: rows::Rows::read(&object.image, &entries.units),
            scopes: scopes::Scopes::new(&entries),
            names: variables::Names::new(&entries),
            entries: Arc::new(entries),
            symbols: symbols::Symbols::new(object),
            stubs: Vec::new(),
            kernels,
            processor: Some(object.target().processor),
            code: code.unwrap_or_default().to_vec(),
        };
        source.stubs = source.calling_stubs();
        source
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
