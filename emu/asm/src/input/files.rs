//! Source files, `.include` and `.incbin`.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::count_lines;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::directives::Table;
use crate::problem::{Parsed, Problem};
use crate::source::Span;
use crate::{hints, limits};

pub const DIRECTIVES: Table = &[
    (".include", include),
    (".incbin", include_bytes),
    (".end", |asm, _| {
        asm.input.frames.clear();
        asm.input.conditions.clear();
        Ok(())
    }),
];

/// Opening a file takes about as long as reading so many lines.
const LINES_PER_FILE: u64 = 200;

pub fn decode(bytes: Vec<u8>) -> io::Result<String> {
    // A large binary file is not worth converting.
    match gcnemu_input::text(&bytes[..bytes.len().min(1024)]).contains('\0') {
        true => Err(io::Error::other("it is a binary file, not assembly source")),
        false => Ok(gcnemu_input::text(&bytes)),
    }
}

impl Assembler<'_> {
    pub fn enter_file(&mut self, name: &str, text: &str, at: Option<Span>) -> Parsed<()> {
        let added = self.sources.add_file(name, text, at);
        if let Some(range) = hints::preprocessor_line(self.sources.written(added.0.span())) {
            let message = "this is a comment, since no C preprocessor runs";
            let problem = Problem::new(added.0.slice(range).span(), message);
            self.warn(problem.note("use `.set`, `.if` and `.include`, or run `cpp -P` first"));
        }
        self.enter(added, false)
    }

    /// Looks where LLVM does, and then beside the file that names it.
    fn find_file(&mut self, cursor: &mut Cursor) -> Parsed<(PathBuf, Span)> {
        let span = cursor.here();
        let name = cursor.text()?;
        self.spend(LINES_PER_FILE, 0)?;
        let beside = Path::new(&**self.sources.file_and_line(span).0).parent();
        let given = self.options.include_folders.iter().map(PathBuf::as_path);
        let folders = [Path::new("")].into_iter().chain(given).chain(beside);
        let mut paths = folders.map(|folder| folder.join(&name));
        let path = paths.find(|path| path.is_file()).ok_or_else(|| {
            if Path::new(&name).exists() {
                return Problem::new(span, format!("`{name}` is not an ordinary file")).fatal();
            }
            Problem::new(span, format!("cannot find the file `{name}`"))
                .note("-I adds a folder to look in")
                .fatal()
        })?;
        Ok((path, span))
    }
}

fn unreadable(path: &Path, span: Span) -> impl Fn(io::Error) -> Problem {
    move |error| Problem::new(span, format!("cannot read {}: {error}", path.display())).fatal()
}

fn include(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let (path, span) = asm.find_file(cursor)?;
    cursor.end()?;
    let text = limits::SOURCE.read(&path).and_then(decode);
    let text = text.map_err(unreadable(&path, span))?;
    asm.spend(count_lines(&text), text.len() as u64)?;
    asm.enter_file(&path.to_string_lossy(), &text, Some(asm.statement))
}

fn include_bytes(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let (path, span) = asm.find_file(cursor)?;
    let (mut skip, mut count) = (0, u64::MAX);
    if cursor.eat(",") {
        if cursor.peek() != Some(b',') {
            skip = asm.natural(cursor)?;
        }
        if cursor.eat(",") {
            count = asm.natural(cursor)?;
        }
    }
    let mut bytes = Vec::new();
    let read = File::open(&path).and_then(|mut file| {
        file.seek(SeekFrom::Start(skip))?;
        (file.take(count.min(limits::OUTPUT_BYTES + 1))).read_to_end(&mut bytes)
    });
    read.map_err(unreadable(&path, span))?;
    asm.emit(&bytes)
}
