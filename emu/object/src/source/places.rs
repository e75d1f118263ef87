//! Where to stop for a line or a function.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};

use super::entries::Id;
use super::rows::Row;
use super::{Position, Source};

/// What gets one stop for a line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Block(Id),
    /// The start of a function that only the symbol table knows.
    Symbol(Option<u64>),
}

impl Source {
    /// The first line at or after `line` that has code, and its lowest offset in each function,
    /// inlined instance and block. `file` may be any tail of the path. A line counts if all
    /// that it has is a call that was inlined.
    pub fn places_of_line(&self, file: &str, line: u64) -> Option<(Position, Vec<u64>)> {
        let parts = Path::new(file).components();
        let tail = PathBuf::from_iter(parts.filter(|part| *part != Component::CurDir));
        let is_wanted = |(name, path): &(_, std::sync::Arc<Path>)| {
            AsRef::<str>::as_ref(name) == file || (tail != Path::new("") && path.ends_with(&tail))
        };
        let wanted = Vec::from_iter(self.rows.files.iter().map(is_wanted));
        let fits = |row: &Row| wanted[row.file] && row.line >= line && !self.is_in_stub(row.offset);
        let rows = self.rows.statements.iter().filter(|row| fits(row));
        let first = rows.clone().min_by_key(|row| row.line);
        // A line that only calls an inlined function has no row of its own.
        let calls = self
            .inlined_calls()
            .filter(|(row, _)| fits(row) && first.is_none_or(|it| row.line < it.line));
        let mut calls = Vec::from_iter(calls);
        calls.sort_by_key(|(row, _)| (row.line, row.offset));
        if let Some(&(call, _)) = calls.first() {
            let mut blocks = HashSet::new();
            calls.retain(|&(row, block)| row.line == call.line && blocks.insert(block));
            let places = calls.iter().map(|(row, _)| row.offset).collect();
            return Some((self.rows.in_file(call.file, call.line), places));
        }
        let first = first?;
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

    /// Where each inlined function starts, with the line and the block of its call.
    fn inlined_calls(&self) -> impl Iterator<Item = (Row, Option<Id>)> {
        let entries = &*self.entries;
        let calls = entries
            .ids()
            .filter(|&id| entries[id].call_line != 0 && entries.is_scope(id));
        calls.filter_map(|id| {
            let entry = &entries[id];
            let table = entries.units[entry.unit].line_table?;
            let row = Row {
                offset: entry.lowest_offset()?,
                file: self.rows.numbered_file(table, entry.call_file)?,
                line: entry.call_line,
            };
            Some((row, entry.parent))
        })
    }

    /// The start of the body of each function of that name, and of each inlined instance.
    pub fn places_of_function(&self, name: &str) -> Vec<u64> {
        let entries = &*self.entries;
        let functions = entries.ids().filter(|&id| {
            !entries[id].ranges.is_empty() && entries.is_scope(id) && entries.is_named(id, name)
        });
        let places = functions.filter_map(|id| match entries[id].is(gimli::DW_TAG_subprogram) {
            true => self.body_start(id),
            false => entries[id].lowest_offset(),
        });
        let symbols = self.symbols.0.iter().filter(|symbol| symbol.is_named(name));
        let places = places.chain(symbols.map(|symbol| self.past_prologue(symbol.code.start)));
        Vec::from_iter(BTreeSet::from_iter(
            places.filter(|&place| !self.is_in_stub(place)),
        ))
    }

    /// Whether `offset` is in a kernel that only passes its arguments on to its body, a function
    /// of the same name.
    pub fn is_in_stub(&self, offset: u64) -> bool {
        let function = self.symbols.around(offset);
        function.is_some_and(|function| self.stubs.binary_search(&function.code.start).is_ok())
    }

    /// Whether the function at `offset` has yet to set up its frame and store its arguments.
    pub fn is_in_prologue(&self, offset: u64) -> bool {
        let function = self.symbols.around(offset);
        function.is_some_and(|function| offset < self.past_prologue(function.code.start))
    }

    pub(super) fn calling_stubs(&self) -> Vec<u64> {
        let (bodies, others): (Vec<_>, Vec<_>) = self
            .symbols
            .0
            .iter()
            .partition(|symbol| symbol.is_kernel_body());
        let names: HashSet<String> = bodies.iter().map(|body| body.name()).collect();
        // Only debug information can tell that the body was not inlined.
        let calls_body = |start: u64| {
            let function = self
                .scopes
                .innermost(start)
                .and_then(|id| self.entries.subprogram_of(id));
            self.position(start).is_some()
                && function.is_none_or(|id| {
                    self.entries
                        .children(id)
                        .all(|child| !self.entries[child].is_function())
                })
        };
        let stubs = others
            .iter()
            .filter(|symbol| !names.is_empty() && names.contains(&symbol.name()));
        stubs
            .map(|symbol| symbol.code.start)
            .filter(|&start| calls_body(start))
            .collect()
    }

    fn owner(&self, offset: u64) -> Owner {
        match self.scopes.innermost(offset) {
            Some(id) if self.entries.is_body_in_stub(id) => {
                Owner::Block(self.entries[id].parent.unwrap_or(id))
            }
            Some(id) => Owner::Block(id),
            None => Owner::Symbol(self.symbols.around(offset).map(|symbol| symbol.code.start)),
        }
    }

    fn past_prologue(&self, offset: u64) -> u64 {
        let body = match self.scopes.innermost(offset) {
            Some(id) => {
                let function = self.entries.subprogram_of(id);
                let function =
                    function.filter(|&id| self.entries[id].lowest_offset() == Some(offset));
                function.and_then(|id| self.body_start(id))
            }
            None => {
                let symbol = self
                    .symbols
                    .around(offset)
                    .filter(|symbol| symbol.code.start == offset);
                let body = self.prologue_end_from(offset);
                body.filter(|body| symbol.is_some_and(|symbol| symbol.code.contains(body)))
            }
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
