//! The sections, while they are being filled.
//!
//! Instructions never change size, so a section is mostly plain bytes. What cannot be sized yet,
//! such as the LEB128 of a later label, is a *gap* between them, which layout fills in at the end.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use object::elf;

use crate::expression::Expr;
use crate::source::Span;
use crate::symbols::SymbolId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SectionId(pub u32);

/// A place in a section: after so many gaps, and so many bytes that are in no gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub section: SectionId,
    pub gaps: u32,
    pub offset: u64,
}

impl SectionId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Location {
    pub fn start_of(section: SectionId) -> Self {
        Location {
            section,
            gaps: 0,
            offset: 0,
        }
    }
}

/// Whether `name` is `stem`, or `stem` with a dot and more.
pub fn is_within(name: &str, stem: &str) -> bool {
    (name.strip_prefix(stem)).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// What tells one section from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Identity {
    pub name: String,
    pub group: Option<SymbolId>,
    pub linked_to: Option<SymbolId>,
    pub unique: Option<i64>,
}

#[derive(Clone, Debug, Default)]
pub struct Section {
    pub identity: Identity,
    /// `SHT_*`.
    pub kind: u32,
    /// `SHF_*`.
    pub flags: u32,
    pub entry_size: u64,
    pub comdat: bool,
    pub alignment: u64,
    /// Empty if the section holds only zeros.
    pub bytes: Vec<u8>,
    /// Without the gaps.
    pub size: u64,
    pub gaps: Vec<Gap>,
    /// Once laid out, the size of the first gap, of the first two, and so on.
    pub shifts: Vec<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Gap {
    pub offset: u64,
    pub filler: Filler,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Filler {
    Leb128 {
        value: Expr,
        signed: bool,
    },
    Repeat {
        count: Expr,
        pattern: Pattern,
    },
    /// With no pattern, `s_nop`.
    Align {
        to: u64,
        most: u64,
        pattern: Option<Pattern>,
    },
    Origin {
        offset: Expr,
        byte: u8,
    },
}

/// The low `size` bytes of `value`.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    pub value: u64,
    pub size: u8,
}

impl Pattern {
    pub const ZERO: Pattern = Pattern::byte(0);

    pub const fn byte(value: u8) -> Self {
        Pattern {
            value: value as u64,
            size: 1,
        }
    }
}

impl Section {
    pub fn is_zeros(&self) -> bool {
        self.kind == elf::SHT_NOBITS
    }

    pub fn gap_size(&self, index: usize) -> u64 {
        self.shifts[index] - index.checked_sub(1).map_or(0, |before| self.shifts[before])
    }

    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

#[derive(Default)]
pub struct Sections {
    pub all: Vec<Section>,
    by_identity: HashMap<Identity, SectionId>,
    pub current: SectionId,
    pub previous: Option<SectionId>,
    pub stack: Vec<(SectionId, Option<SectionId>)>,
    /// The bytes that all of them hold.
    pub stored: u64,
}

impl Sections {
    pub fn find(&self, identity: &Identity) -> Option<SectionId> {
        self.by_identity.get(identity).copied()
    }

    pub fn add(&mut self, section: Section) -> SectionId {
        let id = SectionId(self.all.len() as u32);
        self.by_identity.insert(section.identity.clone(), id);
        self.all.push(section);
        id
    }

    /// The ordinary section of this name. The `SHT_*` and `SHF_*` count only if it is new.
    pub fn named(&mut self, name: &str, kind: u32, flags: u32) -> SectionId {
        let identity = Identity {
            name: name.to_owned(),
            ..Identity::default()
        };
        self.find(&identity).unwrap_or_else(|| {
            self.add(Section {
                identity,
                kind,
                flags,
                alignment: 1,
                ..Section::default()
            })
        })
    }

    pub fn ids(&self) -> impl Iterator<Item = SectionId> + use<> {
        (0..self.all.len() as u32).map(SectionId)
    }

    pub fn switch(&mut self, to: SectionId) {
        self.previous = Some(std::mem::replace(&mut self.current, to));
    }

    pub fn current(&mut self) -> &mut Section {
        &mut self.all[self.current.0 as usize]
    }

    pub fn here(&self) -> Location {
        self.end_of(self.current)
    }

    pub fn end_of(&self, section: SectionId) -> Location {
        Location {
            section,
            gaps: self[section].gaps.len() as u32,
            offset: self[section].size,
        }
    }

    /// The offset of a place in its section, once the gaps before it are sized.
    pub fn offset(&self, at: Location) -> Option<u64> {
        match at.gaps.checked_sub(1) {
            None => Some(at.offset),
            Some(last) => Some(
                at.offset
                    .saturating_add(*self[at.section].shifts.get(last as usize)?),
            ),
        }
    }

    pub fn laid_out(&self, at: Location) -> u64 {
        self.offset(at).expect("no gap is added after layout")
    }

    /// Overwrites bytes that were emitted at `at`, before layout.
    pub fn patch(&mut self, at: Location, bytes: &[u8]) {
        let range = at.offset as usize..at.offset as usize + bytes.len();
        if let Some(old) = self[at.section].bytes.get_mut(range) {
            old.copy_from_slice(bytes);
        }
    }
}

impl Index<SectionId> for Sections {
    type Output = Section;

    fn index(&self, id: SectionId) -> &Section {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<SectionId> for Sections {
    fn index_mut(&mut self, id: SectionId) -> &mut Section {
        &mut self.all[id.0 as usize]
    }
}
