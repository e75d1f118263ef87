//! Where to stop for a line or a function.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};

use super::entries::Id;
use super::{Position, Source};

/// What gets one stop for a line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Block(Id),
    /// The number of a function that only the symbol table knows.
    Symbol(usize),
}

impl Source {
    /// The first line at or after `line` that has code, and its lowest offset in each function,
    /// inlined instance and block. `file` may be any tail of the path.
    pub fn places_of_line(&self, file: &str, line: u64) -> Option<(Position, Vec<u64>)> {
        let parts = Path::new(file).components();
        let tail = PathBuf::from_iter(parts.filter(|part| *part != Component::CurDir));
        let is_wanted = |(name, path): &(_, std::sync::Arc<Path>)| {
            AsRef::<str>::as_ref(name) == file || (tail != Path::new("") && path.ends_with(&tail))
        };
        let wanted = Vec::from_iter(self.rows.files.iter().map(is_wanted));
        let stubs = self.calling_stubs();
        let is_in_stub =
            |offset| (self.scopes.innermost(offset)).is_some_and(|id| stubs.contains(&id));
        let rows = self.rows.statements.iter();
        let rows =
            rows.filter(|row| wanted[row.file] && row.line >= line && !is_in_stub(row.offset));
        let first = rows.clone().min_by_key(|row| row.line)?;
        let mut lowest = BTreeMap::new();
        for row in rows.filter(|row| row.line == first.line) {
            lowest.entry(self.owner(row.offset)).or_insert(row.offset);
        }
        let places = lowest
            .into_values()
            .map(|offset| self.past_prologue(offset));
        let places = Vec::from_iter(BTreeSet::from_iter(places));
        let asked = self.rows.in_file(first.file, first.line);
        let moved = Some(self.past_prologue(first.offset)).filter(|&to| to != first.offset);
        let moved = moved.and_then(|offset| self.position(offset));
        Some((
            moved
                .filter(|moved| moved.path == asked.path)
                .unwrap_or(asked),
            places,
        ))
    }

    /// The start of the body of each function of that name, and of each inlined instance.
    pub fn places_of_function(&self, name: &str) -> Vec<u64> {
        let (entries, stubs) = (&*self.entries, self.calling_stubs());
        let functions = entries.ids().filter(|&id| {
            !entries[id].ranges.is_empty()
                && entries.is_scope(id)
                && !stubs.contains(&id)
                && entries.is_named(id, name)
        });
        let places = functions.filter_map(|id| match entries[id].is(gimli::DW_TAG_subprogram) {
            true => self.body_start(id),
            false => entries[id].lowest_offset(),
        });
        Vec::from_iter(BTreeSet::from_iter(places))
    }

    /// Whether `offset` is in a kernel that only passes its arguments on to its body, a function
    /// of the same name.
    pub fn is_in_stub(&self, offset: u64) -> bool {
        (self.scopes.innermost(offset)).is_some_and(|id| self.calling_stubs().contains(&id))
    }

    fn calling_stubs(&self) -> HashSet<Id> {
        let entries = &*self.entries;
        let functions = entries.ids().filter(|&id| {
            entries[id].is(gimli::DW_TAG_subprogram) && !entries[id].ranges.is_empty()
        });
        let (bodies, others): (Vec<Id>, Vec<Id>) =
            functions.partition(|&id| entries.is_kernel_body(id));
        let names: HashSet<&str> = bodies.iter().filter_map(|&id| entries.name(id)).collect();
        let is_stub = |id: &Id| {
            !self.scopes.inlined_bodies.contains_key(id)
                && entries.name(*id).is_some_and(|name| names.contains(name))
        };
        others.into_iter().filter(is_stub).collect()
    }

    fn owner(&self, offset: u64) -> Owner {
        match self.scopes.innermost(offset) {
            Some(id) if self.entries.is_body_in_stub(id) => {
                Owner::Block(self.entries[id].parent.unwrap_or(id))
            }
            Some(id) => Owner::Block(id),
            None => Owner::Symbol(
                self.function_starts
                    .partition_point(|&start| start <= offset),
            ),
        }
    }

    fn past_prologue(&self, offset: u64) -> u64 {
        let body = match self.owner(offset) {
            Owner::Block(id) if self.entries[id].lowest_offset() != Some(offset) => None,
            Owner::Block(id) if self.entries[id].is(gimli::DW_TAG_subprogram) => {
                self.body_start(id)
            }
            Owner::Symbol(next) if next > 0 && self.function_starts[next - 1] == offset => {
                let end = self.function_starts.get(next).copied().unwrap_or(u64::MAX);
                self.prologue_end_from(offset).filter(|&body| body < end)
            }
            _ => None,
        };
        body.unwrap_or(offset)
    }

    /// Where a function has set up its frame and stored its arguments.
    pub(super) fn body_start(&self, function: Id) -> Option<u64> {
        let entry = &self.entries[function];
        let start = entry.lowest_offset()?;
        let prologue_end = self
            .prologue_end_from(start)
            .filter(|&end| entry.covers(end));
        let inlined = self.scopes.inlined_bodies.get(&function);
        let inlined = inlined.and_then(|&body| self.entries[body].lowest_offset());
        Some(prologue_end.max(inlined).unwrap_or(start))
    }

    fn prologue_end_from(&self, offset: u64) -> Option<u64> {
        let ends = &self.rows.prologue_ends;
        ends.get(ends.partition_point(|&end| end < offset)).copied()
    }
}
