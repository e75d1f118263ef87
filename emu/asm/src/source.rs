//! Every text that is read, whether file or expansion, and the way back from a place in one to the
//! user's line. The texts lie end to end in one range of positions, so that a span is two numbers.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use crate::comments;

/// A stretch of some text. The default is no place in particular.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// A shared piece of text without comments, which knows its position.
#[derive(Clone, Debug)]
pub struct Text {
    whole: Rc<str>,
    base: u32,
    span: Span,
}

impl Text {
    pub fn as_str(&self) -> &str {
        &self.whole[(self.span.start - self.base) as usize..(self.span.end - self.base) as usize]
    }

    pub fn span(&self) -> Span {
        self.span
    }

    pub fn slice(&self, range: Range<usize>) -> Text {
        let start = self.span.start + range.start as u32;
        let end = self.span.start + range.end as u32;
        Text {
            span: Span { start, end },
            ..self.clone()
        }
    }
}

pub enum Origin {
    File {
        name: Rc<str>,
        /// With its comments.
        written: Rc<str>,
        included_at: Option<Span>,
    },
    /// Copies of `body`, line for line.
    Expansion { of: Rc<str>, body: Span, at: Span },
}

struct Buffer {
    text: Text,
    origin: Origin,
    line_starts: OnceCell<Vec<u32>>,
}

impl Buffer {
    fn shown(&self) -> &str {
        match &self.origin {
            Origin::File { written, .. } => written,
            Origin::Expansion { .. } => &self.text.whole,
        }
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let ends = self.shown().match_indices('\n').map(|(at, _)| at + 1);
            let offsets = [0].into_iter().chain(ends);
            offsets.map(|at| self.text.base + at as u32).collect()
        })
    }

    fn line_index(&self, position: u32) -> usize {
        self.line_starts().partition_point(|&at| at <= position) - 1
    }
}

#[derive(Default)]
pub struct Sources {
    buffers: Vec<Buffer>,
}

impl Sources {
    /// Also gives the start of a `/*` comment that never ends.
    pub fn add_file(&mut self, name: &str, text: &str, at: Option<Span>) -> (Text, Option<Span>) {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let text = &*gcnemu_input::with_newlines(text.into());
        let origin = Origin::File {
            name: name.into(),
            written: text.into(),
            included_at: at,
        };
        self.add(text, origin)
    }

    pub fn add(&mut self, text: &str, origin: Origin) -> (Text, Option<Span>) {
        let base = self.end() + 1;
        let (blanked, unclosed) = comments::blank(text);
        let end = base + text.len() as u32;
        let text = Text {
            whole: match (&blanked, &origin) {
                (Cow::Borrowed(_), Origin::File { written, .. }) => written.clone(),
                _ => blanked.as_ref().into(),
            },
            base,
            span: Span { start: base, end },
        };
        self.buffers.push(Buffer {
            text: text.clone(),
            origin,
            line_starts: OnceCell::new(),
        });
        let unclosed = unclosed.map(|at| text.slice(at..at + 2).span);
        (text, unclosed)
    }

    /// The last position in use.
    pub fn end(&self) -> u32 {
        self.buffers.last().map_or(0, |last| last.text.span.end)
    }

    fn buffer(&self, position: u32) -> &Buffer {
        let after = (self.buffers).partition_point(|buffer| buffer.text.base <= position);
        &self.buffers[after.saturating_sub(1)]
    }

    /// The file that the text at `span` was written in, and its line there, from 1.
    pub fn file_and_line(&self, span: Span) -> (&Rc<str>, usize) {
        let mut position = span.start.max(1);
        let mut lines_below = 0;
        loop {
            let buffer = self.buffer(position);
            let line = buffer.line_index(position) + lines_below;
            match &buffer.origin {
                Origin::File { name, .. } => return (name, line + 1),
                Origin::Expansion { body, .. } => {
                    let home = self.buffer(body.start);
                    let height = home.line_index(body.end) - home.line_index(body.start);
                    (position, lines_below) = (body.start, line % height.max(1));
                }
            }
        }
    }

    /// The line that `span` starts in, cut at the span's start.
    fn halves(&self, span: Span) -> (&str, &str) {
        let buffer = self.buffer(span.start);
        let start = buffer.line_starts()[buffer.line_index(span.start)];
        let line = &buffer.shown()[(start - buffer.text.base) as usize..];
        let (before, after) =
            line.split_at(line.floor_char_boundary((span.start - start) as usize));
        (before, after.split('\n').next().unwrap_or_default())
    }

    /// The text at `span`, with its comments.
    pub fn written(&self, span: Span) -> &str {
        let buffer = self.buffer(span.start);
        let offset = |position| (position - buffer.text.base) as usize;
        &buffer.shown()[offset(span.start)..offset(span.end)]
    }

    /// `file:line:column`.
    pub fn describe(&self, span: Span) -> String {
        let (file, line) = self.file_and_line(span);
        if span == Span::default() {
            return file.to_string();
        }
        format!("{file}:{line}:{}", self.halves(span).0.chars().count() + 1)
    }

    /// The line, cut short if need be, and carets to go below it.
    pub fn excerpt(&self, span: Span) -> Option<[String; 2]> {
        const SIDE: usize = 100;
        if span == Span::default() {
            return None;
        }
        let printable = |text: &str| text.replace(char::is_control, " ");
        let (before, after) = self.halves(span);
        let before = &before[before.floor_char_boundary(before.len().saturating_sub(SIDE))..];
        let after = &after[..after.floor_char_boundary(SIDE)];
        let marked = &after[..after.floor_char_boundary((span.end - span.start) as usize)];
        let before = printable(before.trim_start());
        let indent = " ".repeat(before.chars().count());
        Some([
            format!("| {before}{}", printable(after.trim_end())),
            format!("| {indent}{}", "^".repeat(marked.chars().count().max(1))),
        ])
    }

    /// The expansions and includes that led to `span`, innermost first.
    pub fn chain(&self, mut span: Span) -> Vec<String> {
        const SHOWN: usize = 4;
        let mut steps = Vec::new();
        loop {
            let (what, at) = match &self.buffer(span.start).origin {
                Origin::Expansion { of, at, .. } => (format!("in `{of}`, expanded at"), Some(*at)),
                Origin::File { included_at, .. } => ("included at".to_owned(), *included_at),
            };
            let Some(at) = at else { break };
            steps.push(format!("{what} {}", self.describe(at)));
            span = at;
        }
        if steps.len() > 2 * SHOWN + 1 {
            let hidden = SHOWN..steps.len() - SHOWN;
            let summary = format!("… {} more …", hidden.len());
            steps.splice(hidden, [summary]);
        }
        steps
    }
}
