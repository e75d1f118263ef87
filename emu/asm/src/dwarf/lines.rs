//! `.file` and `.loc`.

use std::collections::BTreeMap;

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::directives::Table;
use crate::expression::wide_integer;
use crate::problem::{Parsed, Problem};
use crate::sections::Location;
use crate::source::Span;

pub const DIRECTIVES: Table = &[
    (".file", file),
    (".loc", position),
    (".line", |asm, cursor| asm.integer(cursor).map(drop)),
];

#[derive(Default)]
pub struct Lines {
    /// A file 0 makes the table one of DWARF 5.
    pub(super) files: BTreeMap<u32, File>,
    /// Folder 1 and those after it.
    pub(super) folders: Vec<String>,
    /// Folder 0, where the compiler ran.
    pub(super) home: String,
    pub(super) rows: Vec<(Location, Row)>,
    /// The last `.loc`, and whether it still waits for the bytes that it describes.
    last: Row,
    pending: bool,
    /// Where each instruction was written, if that is wanted.
    pub instructions: Vec<(Location, Span)>,
}

#[derive(Default, PartialEq)]
pub(super) struct File {
    pub name: String,
    pub folder: usize,
    pub md5: Option<u128>,
    pub source: Option<String>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    pub isa: u32,
    pub discriminator: u32,
    pub not_statement: bool,
    pub basic_block: bool,
    pub prologue_end: bool,
    pub epilogue_begin: bool,
}

impl Lines {
    /// Gives a waiting `.loc` its address.
    pub fn reach(&mut self, here: impl FnOnce() -> Location) {
        if std::mem::take(&mut self.pending) {
            self.rows.push((here(), self.last));
        }
    }

    pub fn forget_pending(&mut self) {
        self.pending = false;
    }

    fn folder(&mut self, name: &str) -> usize {
        if name.is_empty() {
            return 0;
        }
        let known = self.folders.iter().position(|known| known == name);
        1 + known.unwrap_or_else(|| {
            self.folders.push(name.to_owned());
            self.folders.len() - 1
        })
    }
}

fn number(cursor: &mut Cursor) -> Parsed<u32> {
    let span = cursor.here();
    u32::try_from(wide_integer(cursor)?).map_err(|_| Problem::new(span, "this number is too large"))
}

fn is_number(cursor: &Cursor) -> bool {
    matches!(cursor.peek(), Some(b'0'..=b'9'))
}

/// `"name"`, which has no effect; or `N ["folder"] "name" [md5 N] [source "text"]`.
fn file(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    if !is_number(cursor) {
        return cursor.text().map(drop);
    }
    let span = cursor.here();
    let index = number(cursor)?;
    if index > crate::limits::FILE_NUMBER {
        let message = format!(
            "a file's number can be up to {}",
            crate::limits::FILE_NUMBER
        );
        return Err(Problem::new(span, message));
    }
    let (mut folder, mut file) = (String::new(), File::default());
    file.name = cursor.text()?;
    if cursor.peek() == Some(b'"') {
        folder = std::mem::replace(&mut file.name, cursor.text()?);
    }
    while !cursor.at_end() {
        if cursor.eat_word("md5") {
            file.md5 = Some(wide_integer(cursor)?);
        } else if cursor.eat_word("source") {
            file.source = Some(cursor.text()?);
        } else {
            return Err(cursor.expected("`md5` or `source`"));
        }
    }
    let lines = &mut asm.lines;
    if file.name.is_empty() {
        file.name = "<stdin>".to_owned();
    }
    if index == 0 {
        lines.home = folder;
    } else {
        if folder == lines.home {
            folder.clear();
        }
        if let (true, Some((parent, name))) = (folder.is_empty(), file.name.rsplit_once('/')) {
            folder = if parent.is_empty() { "/" } else { parent }.to_owned();
            file.name = name.to_owned();
        }
        file.folder = lines.folder(&folder);
        if lines.files.get(&index).is_some_and(|old| *old != file) {
            return Err(Problem::new(span, format!("file {index} is already named")));
        }
    }
    lines.files.insert(index, file);
    Ok(())
}

/// `file [line [column]]`, and then flags.
fn position(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let span = cursor.here();
    let mut row = Row {
        file: number(cursor)?,
        not_statement: asm.lines.last.not_statement,
        ..Row::default()
    };
    if !asm.lines.files.contains_key(&row.file) {
        return Err(Problem::new(
            span,
            format!("no `.file {}` comes before", row.file),
        ));
    }
    for field in [&mut row.line, &mut row.column] {
        if is_number(cursor) {
            *field = number(cursor)?;
        }
    }
    while !cursor.at_end() {
        let span = cursor.here();
        match cursor.name()? {
            "basic_block" => row.basic_block = true,
            "prologue_end" => row.prologue_end = true,
            "epilogue_begin" => row.epilogue_begin = true,
            "is_stmt" => row.not_statement = asm.natural(cursor)? == 0,
            "isa" => row.isa = asm.natural(cursor)? as u32,
            "discriminator" => row.discriminator = asm.natural(cursor)? as u32,
            other => return Err(Problem::new(span, format!("unknown flag `{other}`"))),
        }
    }
    asm.lines.reach(|| asm.sections.here());
    (asm.lines.last, asm.lines.pending) = (row, true);
    Ok(())
}
