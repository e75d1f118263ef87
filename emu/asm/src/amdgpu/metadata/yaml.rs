//! YAML inside an assembly file, as a tree that remembers where each part stands.

use std::collections::HashSet;
use std::ops::Range;

use gcnemu_isa_decode::SyntaxError;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StrInput};

use super::loose::Mended;

/// Real metadata is five levels deep.
const MAX_DEPTH: usize = 24;

pub struct Node {
    /// In bytes. That of a list or a map covers only its start.
    pub span: Range<usize>,
    pub kind: Kind,
}

pub enum Kind {
    /// `tag` is a local one, such as `str` for `!str`.
    Scalar {
        text: String,
        tag: Option<String>,
    },
    /// Nothing follows the key or the dash.
    Empty,
    List(Vec<Node>),
    Map(Vec<Entry>),
}

pub struct Entry {
    pub key: String,
    pub span: Range<usize>,
    pub value: Node,
}

impl Node {
    pub fn error(&self, message: impl std::fmt::Display) -> SyntaxError {
        SyntaxError::new(self.span.clone(), message)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let Kind::Map(entries) = &self.kind else {
            return None;
        };
        let found = entries.iter().find(|entry| entry.key == key);
        found.map(|entry| &entry.value)
    }

    /// The items of the list under `key`, if there is one.
    pub fn items(&self, key: &str) -> &[Node] {
        match self.get(key).map(|node| &node.kind) {
            Some(Kind::List(items)) => items,
            _ => &[],
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }
}

pub fn parse(source: &str) -> Result<Node, SyntaxError> {
    let plain: String = source.split_inclusive('\n').map(plain_line).collect();
    let mended = Mended::new(&plain);
    let mut reader = Reader(Parser::new_from_str(&mended.text), &mended);
    let root = reader.node(0)?;
    root.ok_or_else(|| SyntaxError::new(0..0, "the metadata is empty"))
}

/// Blanks out what is assembly rather than YAML, and moves no byte: comments, tabs that indent,
/// and the marks around the document, which may be indented with the rest.
fn plain_line(line: &str) -> String {
    let start = line.len() - line.trim_start_matches([' ', '\t']).len();
    let end = line.trim_end_matches(['\r', '\n']).len().max(start);
    let content = &line[start..end];
    let content = match content[..comment_start(content)].trim_end() {
        "---" | "..." => "#",
        content => content,
    };
    let after = end - start - content.len();
    format!("{:start$}{content}{:after$}{}", "", "", &line[end..])
}

/// Where a `;` or `//` outside quotes is.
fn comment_start(line: &str) -> usize {
    let bytes = line.as_bytes();
    let (mut at, mut quote, mut may_open) = (0, None, true);
    while let Some(&byte) = bytes.get(at) {
        match (quote, byte) {
            (Some(b'"'), b'\\') => at += 1,
            (Some(open), _) if byte == open => quote = None,
            (Some(_), _) => {}
            (None, b'"' | b'\'') if may_open => quote = Some(byte),
            (None, b';') => return at,
            (None, b'/') if bytes.get(at + 1) == Some(&b'/') => return at,
            (None, _) => may_open = matches!(byte, b' ' | b'\t' | b'[' | b'{' | b',' | b':'),
        }
        at += 1;
    }
    line.len()
}

struct Reader<'a>(Parser<'a, StrInput<'a>>, &'a Mended);

impl Reader<'_> {
    /// The next node, or `None` at the end of what holds it.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, SyntaxError> {
        while let Some(next) = self.0.next_event() {
            let (event, span) = next.map_err(|error| {
                let at = self.1.original(error.marker().byte_offset().unwrap_or(0));
                SyntaxError::new(at..at, format!("bad YAML: {}", error.info()))
            })?;
            let span = span.byte_range().unwrap_or(0..0);
            let span = self.1.original(span.start)..self.1.original(span.end);
            let refuse = |message| Err(SyntaxError::new(span.clone(), message));
            let kind = match event {
                _ if depth > MAX_DEPTH => return refuse("the metadata is nested too deeply"),
                Event::Alias { .. } => return refuse("metadata cannot use YAML aliases"),
                Event::Scalar {
                    style: ScalarStyle::Plain { implicit: true, .. },
                    tag: None,
                    ..
                } => Kind::Empty,
                Event::Scalar { value, tag, .. } => Kind::Scalar {
                    text: value.into_owned(),
                    tag: (tag.filter(|tag| tag.is_custom())).map(|tag| tag.suffix().to_owned()),
                },
                Event::SequenceStart { .. } => Kind::List(self.list(depth + 1)?),
                Event::MappingStart { .. } => Kind::Map(self.map(depth + 1)?),
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                _ => continue,
            };
            return Ok(Some(Node { span, kind }));
        }
        Ok(None)
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Node>, SyntaxError> {
        std::iter::from_fn(|| self.node(depth).transpose()).collect()
    }

    fn map(&mut self, depth: usize) -> Result<Vec<Entry>, SyntaxError> {
        let (mut entries, mut seen) = (Vec::new(), HashSet::new());
        while let Some(node) = self.node(depth)? {
            let key = node.text().ok_or_else(|| node.error("expected a key"))?;
            if !seen.insert(key.to_owned()) {
                return Err(node.error(format!("the key `{key}` is repeated")));
            }
            entries.push(Entry {
                key: key.to_owned(),
                value: (self.node(depth)?).ok_or_else(|| node.error("expected a value"))?,
                span: node.span,
            });
        }
        Ok(entries)
    }
}

/// A double-quoted scalar, which no assembler mistakes for a comment or a line's end.
pub fn double_quoted(text: &str) -> String {
    const NAMED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{a0}\u{2028}\u{2029}";
    const LETTERS: &[u8] = b"0abtnvfre\"\\N_LP";
    let mut quoted = String::from('"');
    for character in text.chars() {
        match NAMED.chars().position(|named| named == character) {
            Some(index) => quoted.extend(['\\', LETTERS[index].into()]),
            None if character.is_control() => quoted += &format!("\\x{:02X}", character as u32),
            None if matches!(character, '\u{feff}' | '\u{fffe}' | '\u{ffff}') => {
                quoted += &format!("\\u{:04X}", character as u32);
            }
            None => quoted.push(character),
        }
    }
    quoted + "\""
}
