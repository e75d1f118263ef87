//! Where statements come from: files, and the expansions of macros and repeats.

mod arguments;
mod conditions;
mod files;
mod forecast;
mod macros;

use std::rc::Rc;

use hashbrown::HashMap;

use crate::assembler::Assembler;
use crate::directives::Table;
use crate::limits;
use crate::problem::{Parsed, Problem};
use crate::source::{Span, Text};

pub use conditions::is_conditional;
pub use files::decode;

pub const TABLES: [Table; 3] = [
    conditions::DIRECTIVES,
    files::DIRECTIVES,
    macros::DIRECTIVES,
];

#[derive(Default)]
pub struct Input {
    frames: Vec<Frame>,
    conditions: Vec<conditions::Condition>,
    macros: HashMap<Rc<str>, Rc<macros::Macro>>,
    /// What `\@` stands for.
    macro_calls: u64,
    /// Whether `.altmacro` is in force.
    alternate: bool,
    expanded_lines: u64,
    expanded_bytes: u64,
}

/// A text that is being read.
struct Frame {
    text: Text,
    read: usize,
    /// For an expansion, how many conditions were open at its start.
    conditions: Option<usize>,
}

impl Frame {
    fn next_line(&mut self) -> Option<Text> {
        let rest = (self.text.as_str().get(self.read..)).filter(|rest| !rest.is_empty())?;
        let line = self.read..self.read + rest.find('\n').unwrap_or(rest.len());
        self.read = line.end + 1;
        Some(self.text.slice(line))
    }
}

impl Assembler<'_> {
    /// The next line, with its indentation, and spaces for its comments. It may be blank.
    pub fn next_line(&mut self) -> Option<Text> {
        loop {
            match self.input.frames.last_mut()?.next_line() {
                None => self.input.frames.pop(),
                line => return line,
            };
        }
    }

    /// Reads `text` next. `unclosed` is the start of a comment in it that never ends.
    fn enter(&mut self, (text, unclosed): (Text, Option<Span>), expansion: bool) -> Parsed<()> {
        if self.input.frames.len() > limits::NESTING {
            let limit = limits::NESTING;
            let message = format!("macros, repeats and includes are nested over {limit} deep");
            return Err(Problem::new(self.statement, message).fatal());
        }
        self.input.frames.push(Frame {
            text,
            read: 0,
            conditions: expansion.then_some(self.input.conditions.len()),
        });
        match unclosed {
            Some(span) => Err(Problem::new(span, "this comment has no `*/`").fatal()),
            None => Ok(()),
        }
    }

    /// Counts text that is about to be produced against the limits.
    fn spend(&mut self, lines: u64, bytes: u64) -> Parsed<()> {
        let input = &mut self.input;
        input.expanded_lines = input.expanded_lines.saturating_add(lines);
        input.expanded_bytes = input.expanded_bytes.saturating_add(bytes);
        let limit = if input.expanded_lines > limits::EXPANDED_LINES {
            format!("{} lines", limits::EXPANDED_LINES)
        } else if input.expanded_bytes > limits::EXPANDED_BYTES {
            format!("{} MiB", limits::EXPANDED_BYTES >> 20)
        } else {
            return Ok(());
        };
        let message = format!("macros, repeats and includes expand to over {limit}");
        Err(Problem::new(self.statement, message).fatal())
    }

    /// Takes the lines up to the directive that closes the current one, the first of `closers`.
    fn body(&mut self, openers: &[&str], closers: &[&str]) -> Parsed<Text> {
        let mut depth = 0;
        if let Some(frame) = self.input.frames.last_mut() {
            let start = frame.read;
            while let Some(line) = frame.next_line() {
                let mut cursor = line.cursor();
                let word = cursor.word().unwrap_or_default();
                let among = |names: &[&str]| names.iter().any(|n| n.eq_ignore_ascii_case(word));
                if among(closers) && depth == 0 {
                    cursor.end()?;
                    let end = (line.span().start - frame.text.span().start) as usize;
                    return Ok(frame.text.slice(start..end));
                }
                depth += i64::from(among(openers)) - i64::from(among(closers));
            }
        }
        Err(Problem::new(
            self.statement,
            format!("no `{}` closes this", closers[0]),
        ))
    }
}

fn count_lines(text: &str) -> u64 {
    text.bytes().filter(|&byte| byte == b'\n').count() as u64
}
