//! Which functions and blocks an instruction lies in.

use std::collections::{BTreeMap, HashMap};

use super::entries::{Entries, Id};
use super::{Position, Source};

/// A function that is running, whether inlined or called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    pub function: String,
    pub position: Option<Position>,
}

#[derive(Default)]
pub struct Scopes {
    /// Each lasts until the next starts.
    regions: Vec<Region>,
    /// For each kernel that is a stub, its body where that is inlined into it.
    pub inlined_bodies: HashMap<Id, Id>,
}

struct Region {
    start: u64,
    innermost: Option<Id>,
    inline_depth: usize,
}

impl Scopes {
    pub fn new(entries: &Entries) -> Scopes {
        let (mut edges, mut inlined_bodies) = (Vec::new(), HashMap::new());
        for (id, entry) in entries.all.iter().enumerate() {
            if entry.is_function() || entry.is(gimli::DW_TAG_lexical_block) {
                for range in &entry.ranges {
                    edges.extend([(range.start, true, id), (range.end, false, id)]);
                }
            }
            if let Some(stub) = entry.parent.filter(|_| entries.is_body_in_stub(id)) {
                inlined_bodies.insert(stub, id);
            }
        }
        edges.sort_unstable();
        // An entry comes after those around it, so the last one open is the innermost.
        let (mut open, mut regions) = (BTreeMap::<Id, usize>::new(), Vec::new());
        for together in edges.chunk_by(|a, b| a.0 == b.0) {
            for &(_, opens, id) in together {
                let count = open.entry(id).or_default();
                *count = if opens { *count + 1 } else { *count - 1 };
                if *count == 0 {
                    open.remove(&id);
                }
            }
            let innermost = open.keys().next_back().copied();
            regions.push(Region {
                start: together[0].0,
                innermost,
                inline_depth: innermost.map_or(0, |id| entries.functions_around(id).count()),
            });
        }
        Scopes {
            regions,
            inlined_bodies,
        }
    }

    fn region(&self, offset: u64) -> Option<&Region> {
        let after = self
            .regions
            .partition_point(|region| region.start <= offset);
        self.regions.get(after.checked_sub(1)?)
    }

    pub fn innermost(&self, offset: u64) -> Option<Id> {
        self.region(offset)?.innermost
    }
}

impl Entries {
    /// Whether this is a kernel's body, inlined into its own stub. The two count as one function.
    pub fn is_body_in_stub(&self, id: Id) -> bool {
        self[id].is(gimli::DW_TAG_inlined_subroutine)
            && (self.is_kernel_body(id) || self.is_bare_in_opencl(id))
            && self[id].parent.is_some_and(|stub| {
                self[stub].is(gimli::DW_TAG_subprogram) && self.name(stub) == self.name(id)
            })
    }

    /// With line tables alone, a kernel's body has no linkage name to be known by.
    fn is_bare_in_opencl(&self, id: Id) -> bool {
        let unit = &self.units[self[id].unit];
        unit.is_opencl
            && unit.clang_version >= Some(21)
            && self.children(self.declaration(id)).next().is_none()
    }

    /// A block or function, then those around it up to the one that is not inlined.
    pub fn blocks_around(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| {
            self[id]
                .parent
                .filter(|_| !self[id].is(gimli::DW_TAG_subprogram))
        })
    }

    /// Whether the programmer sees this entry as a function.
    pub fn is_scope(&self, id: Id) -> bool {
        self[id].is_function() && !self.is_body_in_stub(id)
    }

    fn functions_around(&self, id: Id) -> impl Iterator<Item = Id> {
        self.blocks_around(id).filter(|&id| self.is_scope(id))
    }
}

impl Source {
    /// The innermost inlined function first, and the one that was really called last.
    /// Where DWARF has none, the symbol table may give one.
    pub fn scopes(&self, offset: u64) -> Vec<Scope> {
        let (entries, innermost) = (&*self.entries, self.scopes.innermost(offset));
        let mut position = self.position(offset);
        if innermost.is_none() {
            let function = self.symbols.around(offset).map(|symbol| symbol.name());
            return Vec::from_iter(function.map(|function| Scope { function, position }));
        }
        let functions = innermost
            .into_iter()
            .flat_map(|id| entries.functions_around(id));
        let scope = |id| {
            let name = entries.qualified_name(id);
            let name = name.or_else(|| entries.linkage_name(id).map(String::from));
            Scope {
                function: name.unwrap_or_else(|| "??".into()),
                position: std::mem::replace(&mut position, self.call_position(id)),
            }
        };
        functions.map(scope).collect()
    }

    /// The length of [`scopes`](Self::scopes).
    pub fn inline_depth(&self, offset: u64) -> usize {
        match self
            .scopes
            .region(offset)
            .filter(|region| region.innermost.is_some())
        {
            Some(region) => region.inline_depth,
            None => self.symbols.around(offset).is_some().into(),
        }
    }

    fn call_position(&self, id: Id) -> Option<Position> {
        let entry = Some(&self.entries[id]).filter(|entry| entry.call_line != 0)?;
        let table = self.entries.units[entry.unit].line_table?;
        self.rows
            .in_numbered_file(table, entry.call_file, entry.call_line)
    }
}
