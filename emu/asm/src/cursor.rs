//! Reading the words, strings and punctuation of one statement.

use crate::comments::quoted_length;
use crate::problem::{Parsed, Problem};
use crate::source::{Span, Text};

/// A place in a statement. It never rests on a space.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    rest: &'a str,
    position: u32,
    /// Where what was last read ends.
    behind: u32,
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'?')
}

impl Text {
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor::new(self.as_str(), self.span().start)
    }
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, position: u32) -> Self {
        let mut cursor = Cursor {
            rest: text,
            position,
            behind: position,
        };
        cursor.take(0);
        cursor
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest.bytes().next()
    }

    pub fn at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn position(&self) -> u32 {
        self.position
    }

    /// Whether a space stands between what was last read and what is next.
    pub fn after_space(&self) -> bool {
        self.behind != self.position
    }

    /// The next word, string or character.
    pub fn here(&self) -> Span {
        let character = self.rest.chars().next().map_or(0, char::len_utf8);
        let length = quoted_length(self.rest.as_bytes()).unwrap_or(self.run().max(character));
        Span {
            start: self.position,
            end: self.position + length as u32,
        }
    }

    /// All that was read since [`position`](Self::position) was `start`.
    pub fn since(&self, start: u32) -> Span {
        let end = self.behind.max(start);
        Span { start, end }
    }

    pub fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_ascii_start();
        self.behind = self.position + length as u32;
        self.position = self.behind + (rest.len() - self.rest.len()) as u32;
        taken
    }

    /// Takes what [`here`](Self::here) covers.
    pub fn token(&mut self) -> &'a str {
        let span = self.here();
        self.take((span.end - span.start) as usize)
    }

    /// The text that `later`, a copy of this cursor, has read.
    pub fn up_to(&self, later: &Cursor) -> &'a str {
        &self.rest[..later.behind.saturating_sub(self.position) as usize]
    }

    pub fn take_rest(&mut self) -> &'a str {
        self.take(self.rest.trim_ascii_end().len())
    }

    pub fn eat(&mut self, punctuation: &str) -> bool {
        let found = self.rest.starts_with(punctuation);
        if found {
            self.take(punctuation.len());
        }
        found
    }

    pub fn expect(&mut self, punctuation: &str) -> Parsed<()> {
        match self.eat(punctuation) {
            true => Ok(()),
            false => Err(self.expected(&format!("`{punctuation}`"))),
        }
    }

    pub fn expected(&self, what: &str) -> Problem {
        let found = match self.rest.chars().next() {
            Some(odd) if !odd.is_ascii_graphic() => format!(", not U+{:04X}", u32::from(odd)),
            _ => String::new(),
        };
        Problem::new(self.here(), format!("expected {what}{found}"))
    }

    pub fn end(&self) -> Parsed<()> {
        match self.at_end() {
            true => Ok(()),
            false => Err(self.expected("the end of the line")),
        }
    }

    /// How many of the next bytes could be part of a word.
    pub fn run(&self) -> usize {
        self.rest.bytes().take_while(|&b| is_word_byte(b)).count()
    }

    /// An identifier, if one is next.
    pub fn word(&mut self) -> Option<&'a str> {
        let length = self.run();
        let starts_well = length > 0 && !matches!(self.peek(), Some(b'0'..=b'9' | b'?'));
        starts_well.then(|| self.take(length))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.run() == word.len() && self.eat(word)
    }

    /// An identifier, or any text in quotes.
    pub fn name(&mut self) -> Parsed<&'a str> {
        match self.peek() {
            Some(b'"') => self.quoted(),
            _ => self.word().ok_or_else(|| self.expected("a name")),
        }
    }

    /// The meaning of one of the `choices` of names.
    pub fn one_of<T: Copy>(&mut self, what: &str, choices: &[(&str, T)]) -> Parsed<T> {
        let span = self.here();
        let name = self.name()?;
        let found = (choices.iter()).find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, meaning)| *meaning).ok_or_else(|| {
            let problem = Problem::new(span, format!("unknown {what} `{name}`"));
            problem.suggest(name, choices.iter().map(|(known, _)| *known))
        })
    }

    /// What stands between quotes, as it is written.
    pub fn quoted(&mut self) -> Parsed<&'a str> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a string in quotes"));
        }
        let span = self.here();
        let written = self.token();
        let escapes = |inner: &str| inner.len() - inner.trim_end_matches('\\').len();
        (written[1..].strip_suffix('"'))
            .filter(|inner| escapes(inner) % 2 == 0)
            .ok_or_else(|| Problem::new(span, "this string has no closing quote"))
    }

    /// The bytes of a string, with its escapes replaced.
    pub fn string(&mut self) -> Parsed<Vec<u8>> {
        let span = self.here();
        let written = self.quoted()?;
        if written.contains(char::REPLACEMENT_CHARACTER) {
            return Err(Problem::new(span, "this string is not UTF-8")
                .note("write other bytes as escapes, such as \\xe9"));
        }
        let (mut rest, mut bytes) = (written, Vec::new());
        while let Some((plain, escaped)) = rest.split_once('\\') {
            let (byte, length) = escape(escaped).ok_or_else(|| {
                let start = span.end - escaped.len() as u32 - 2;
                let end = start + 2;
                Problem::new(Span { start, end }, "invalid escape sequence")
            })?;
            bytes.extend(plain.bytes().chain([byte]));
            rest = &escaped[length..];
        }
        bytes.extend(rest.bytes());
        Ok(bytes)
    }

    /// A string that is text, such as a file's name.
    pub fn text(&mut self) -> Parsed<String> {
        Ok(String::from_utf8_lossy(&self.string()?).into_owned())
    }
}

/// The byte that the text after a backslash stands for, and how much of the text that takes.
fn escape(text: &str) -> Option<(u8, usize)> {
    let digits = |text: &str, radix: u32, most: usize| {
        let digits = text.chars().take(most).map_while(|c| c.to_digit(radix));
        digits.fold((0u32, 0), |(value, count), digit| {
            (value.wrapping_mul(radix).wrapping_add(digit), count + 1)
        })
    };
    let byte = match text.bytes().next()? {
        b'x' | b'X' => {
            let (value, count) = digits(&text[1..], 16, usize::MAX);
            return (count > 0).then_some((value as u8, count + 1));
        }
        b'0'..=b'7' => {
            let (value, count) = digits(text, 8, 3);
            return Some((u8::try_from(value).ok()?, count));
        }
        b'b' => 8,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        same @ (b'"' | b'\\') => same,
        _ => return None,
    };
    Some((byte, 1))
}
