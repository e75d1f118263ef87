//! The finished program as plain data, and the two kinds of ELF file that are made of it.

mod dynamic;
mod elf;
mod fields;
mod gather;
mod link;
mod merge;
mod relocatable;
mod segments;

use std::rc::Rc;

use gcnemu_isa_decode::Target;
use gcnemu_object::relocation::Kind;
use object::elf::STB_LOCAL;

use crate::source::Span;

pub use link::link;
pub use relocatable::relocatable;

pub struct Object {
    target: Target,
    version: u32,
    sections: Vec<Section>,
    symbols: Vec<Symbol>,
    /// The symbols whose addresses matter, if the source lists them.
    significant: Option<Vec<usize>>,
}

#[derive(Default)]
struct Section {
    name: String,
    kind: u32,
    flags: u32,
    entry_size: u64,
    alignment: u64,
    size: u64,
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
    /// Its group's symbol, and whether the group is a COMDAT.
    group: Option<(usize, bool)>,
    linked_to: Option<usize>,
    // These are filled in as a file is made.
    address: u64,
    offset: Option<u64>,
    link: u32,
    info: u32,
}

#[derive(Clone, Default)]
struct Symbol {
    name: Rc<str>,
    home: Home,
    value: u64,
    size: u64,
    binding: u8,
    kind: u8,
    visibility: u8,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Home {
    #[default]
    Undefined,
    Absolute,
    Section(usize),
    /// With its `st_shndx`. The symbol's value is its alignment.
    Common(u16),
}

#[derive(Clone, Copy)]
struct Relocation {
    offset: u64,
    kind: Kind,
    symbol: Option<usize>,
    addend: i64,
    span: Span,
}

impl Object {
    /// The bytes of `.text`, unless they need a relocation.
    pub fn into_text(mut self) -> Option<Vec<u8>> {
        let text = self.sections.swap_remove(0);
        text.relocations.is_empty().then_some(text.bytes)
    }
}

impl Section {
    fn new(name: &str, kind: u32, flags: u32, alignment: u64, bytes: Vec<u8>) -> Self {
        Section {
            name: name.to_owned(),
            kind,
            flags,
            alignment,
            size: bytes.len() as u64,
            bytes,
            ..Section::default()
        }
    }

    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

impl Symbol {
    fn is_local(&self) -> bool {
        self.binding == STB_LOCAL
    }
}
