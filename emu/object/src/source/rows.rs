//! All the line tables, as one that is sorted by offset.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::Position;
use super::entries::Unit;
use crate::image::Image;
use crate::lines::{Header, Lines};

#[derive(Clone, Copy)]
pub struct Row {
    pub offset: u64,
    /// An index into [`Rows::files`].
    pub file: usize,
    pub line: u64,
}

#[derive(Default)]
pub struct Rows {
    /// Each row that covers code, and where it ends.
    spans: Vec<(Row, u64)>,
    /// The rows that start a statement.
    pub statements: Vec<Row>,
    pub prologue_ends: Vec<u64>,
    pub files: Vec<(Arc<str>, Arc<Path>)>,
    /// The index in `files` for the offset of a table and a file's number in it.
    numbered_files: HashMap<(usize, u64), usize>,
}

impl Rows {
    pub fn read(image: &Image, units: &[Unit]) -> Rows {
        let folders = units
            .iter()
            .filter_map(|unit| unit.line_table.zip(unit.folder.as_deref()));
        let folders: HashMap<usize, &str> = folders.collect();
        let (mut rows, mut known) = (Rows::default(), HashMap::new());
        // Many files may share one long string.
        let mut budget = 64 * image.lines.size() + (1 << 20);
        for program in image.lines.programs() {
            let table = program.header().offset().0;
            let folder = folders.get(&table).copied();
            for (number, file) in files(&image.lines, program.header(), folder) {
                let Some(left) = budget.checked_sub(file.1.as_os_str().len()) else {
                    break;
                };
                budget = left;
                let index = *known.entry(file.clone()).or_insert_with(|| {
                    rows.files.push(file);
                    rows.files.len() - 1
                });
                rows.numbered_files.insert((table, number), index);
            }
            let (mut raw_rows, mut previous, mut is_code) = (program.rows(), None::<Row>, None);
            while let Ok(Some((_, raw))) = raw_rows.next_row() {
                let offset = raw.address();
                if let Some(previous) = previous.filter(|row| row.offset < offset) {
                    rows.spans.push((previous, offset));
                }
                if raw.end_sequence() {
                    (previous, is_code) = (None, None);
                } else if *is_code.get_or_insert_with(|| image.is_code(offset)) {
                    previous = rows.add(table, raw, previous);
                }
            }
        }
        rows.spans.sort_by_key(|(row, _)| row.offset);
        rows.statements.sort_by_key(|row| row.offset);
        rows.prologue_ends.sort_unstable();
        rows
    }

    fn add(&mut self, table: usize, raw: &gimli::LineRow, previous: Option<Row>) -> Option<Row> {
        let offset = raw.address();
        if raw.prologue_end() {
            self.prologue_ends.push(offset);
        }
        // Line 0 marks what the compiler made up, and that serves the line before it.
        let Some(line) = raw.line().map(u64::from) else {
            return previous.map(|row| Row { offset, ..row });
        };
        let file = *self.numbered_files.get(&(table, raw.file_index()))?;
        let row = Row { offset, file, line };
        if raw.is_stmt() {
            self.statements.push(row);
        }
        Some(row)
    }

    pub fn position(&self, offset: u64) -> Option<Position> {
        let after = self.spans.partition_point(|(row, _)| row.offset <= offset);
        let (row, end) = self.spans[after.checked_sub(1)?];
        (offset < end).then(|| self.in_file(row.file, row.line))
    }

    pub fn in_file(&self, file: usize, line: u64) -> Position {
        let (file, path) = self.files[file].clone();
        Position { file, path, line }
    }

    pub fn in_numbered_file(&self, table: usize, number: u64, line: u64) -> Option<Position> {
        Some(self.in_file(self.numbered_file(table, number)?, line))
    }

    pub fn numbered_file(&self, table: usize, number: u64) -> Option<usize> {
        self.numbered_files.get(&(table, number)).copied()
    }

    pub fn first_lines(&self) -> Vec<Position> {
        let mut firsts = BTreeMap::new();
        for (row, _) in &self.spans {
            let first = firsts.entry(row.file).or_insert(row.line);
            *first = row.line.min(*first);
        }
        firsts
            .into_iter()
            .map(|(file, line)| self.in_file(file, line))
            .collect()
    }
}

/// The files of one table, with their numbers, names and paths.
fn files(
    lines: &Lines,
    header: &Header,
    folder: Option<&str>,
) -> impl Iterator<Item = (u64, (Arc<str>, Arc<Path>))> {
    let folder = lines
        .folder(header)
        .or(folder.map(String::from))
        .unwrap_or_default();
    // Version 4 counts files from 1, and version 5 from 0.
    (0..=header.file_names().len() as u64).filter_map(move |number| {
        let name = lines.file_name(header, number)?;
        let path = std::path::PathBuf::from_iter(Path::new(&folder).join(&name).components());
        Some((number, (name.into(), path.into())))
    })
}
