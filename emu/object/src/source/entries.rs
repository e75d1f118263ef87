//! DWARF's tree of entries, as one list in the order of the file.

use std::ops::Range;

use gimli::{DwAte, DwTag, Encoding};

/// An index into [`Entries::all`].
pub type Id = usize;

/// The most references that are followed in a row, since damaged ones may form a ring.
pub const MAX_CHAIN: usize = 32;

#[derive(Default)]
pub struct Entries {
    pub all: Vec<Entry>,
    pub units: Vec<Unit>,
}

pub struct Unit {
    pub encoding: Encoding,
    pub folder: Option<String>,
    /// The offset of its table in `.debug_line`.
    pub line_table: Option<usize>,
    pub is_opencl: bool,
    pub clang_version: Option<u32>,
    /// Whether address spaces are numbered as from clang 22 on: 3 for LDS and 5 for private
    /// memory, where they had been 2 and 1.
    pub has_new_spaces: bool,
}

#[derive(Default)]
pub struct Entry {
    pub tag: Option<DwTag>,
    pub unit: usize,
    pub parent: Option<Id>,
    /// The entry after its last descendant.
    pub end: Id,
    pub name: Option<Box<str>>,
    pub linkage_name: Option<Box<str>>,
    pub type_id: Option<Id>,
    /// The abstract origin or the declaration, which has the attributes that this one lacks.
    pub origin: Option<Id>,
    pub ranges: Vec<Range<u64>>,
    /// A variable's locations, or a function's frame base.
    pub locations: Vec<Described>,
    pub constant: Option<Box<[u8]>>,
    pub byte_size: Option<u64>,
    pub alignment: Option<u64>,
    pub encoding: Option<DwAte>,
    pub address_class: Option<u64>,
    pub count: Option<u64>,
    pub member_offset: Option<u64>,
    pub bit_size: Option<u64>,
    pub data_bit_offset: Option<u64>,
    /// Of DWARF 4's bit fields: counted from the top of their storage.
    pub high_bit_offset: Option<u64>,
    pub call_file: u64,
    pub call_line: u64,
    pub is_vector: bool,
    pub is_declaration: bool,
    pub is_enum_class: bool,
}

/// A location expression, and the code that it holds for.
pub struct Described {
    pub range: Range<u64>,
    pub expression: Box<[u8]>,
    /// The address that the expression starts by pushing, if it does.
    pub address: Option<u64>,
    /// Whether it converts to a type that is narrower than a register.
    pub narrows: bool,
}

pub const EVERYWHERE: Range<u64> = 0..u64::MAX;

impl Entry {
    pub fn is(&self, tag: DwTag) -> bool {
        self.tag == Some(tag)
    }

    pub fn is_function(&self) -> bool {
        self.is(gimli::DW_TAG_subprogram) || self.is(gimli::DW_TAG_inlined_subroutine)
    }

    pub fn is_variable(&self) -> bool {
        self.is(gimli::DW_TAG_variable) || self.is(gimli::DW_TAG_formal_parameter)
    }

    pub fn lowest_offset(&self) -> Option<u64> {
        self.ranges.iter().map(|range| range.start).min()
    }

    pub fn covers(&self, offset: u64) -> bool {
        self.ranges.iter().any(|range| range.contains(&offset))
    }

    pub fn constant_value(&self) -> Option<i128> {
        Some(i128::from_le_bytes(
            self.constant.as_deref()?.try_into().ok()?,
        ))
    }
}

impl std::ops::Index<Id> for Entries {
    type Output = Entry;

    fn index(&self, id: Id) -> &Entry {
        &self.all[id]
    }
}

impl Entries {
    pub fn ids(&self) -> Range<Id> {
        0..self.all.len()
    }

    pub fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        let inside = move |child: &Id| *child < self[id].end;
        let first = Some(id + 1).filter(inside);
        std::iter::successors(first, move |&child| Some(self[child].end).filter(inside))
    }

    /// The entry, then those around it.
    pub fn outwards(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// The entry, then those that it takes attributes from.
    pub fn origins(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| self[id].origin).take(MAX_CHAIN)
    }

    /// What all the instances of a function or a variable have in common.
    pub fn declaration(&self, id: Id) -> Id {
        self.origins(id).last().unwrap_or(id)
    }

    pub fn type_of(&self, id: Id) -> Option<Id> {
        self.origins(id).find_map(|id| self[id].type_id)
    }

    /// The function, inlined or not, that an entry is or lies in.
    pub fn function_of(&self, id: Id) -> Option<Id> {
        self.outwards(id).find(|&id| self[id].is_function())
    }

    /// The function with a symbol of its own that an entry is or lies in.
    pub fn subprogram_of(&self, id: Id) -> Option<Id> {
        self.outwards(id)
            .find(|&id| self[id].is(gimli::DW_TAG_subprogram))
    }
}
