//! `.macro`, `.rept`, `.irp` and `.irpc`, which all copy lines and substitute text in them.

use std::borrow::Cow;
use std::cell::Cell;
use std::rc::Rc;

use super::arguments::{self, Parameter};
use super::count_lines;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::directives::Table;
use crate::limits;
use crate::problem::{Parsed, Problem};
use crate::source::{Origin, Span, Text};

pub const DIRECTIVES: Table = &[
    (".macro", define),
    (".purgem", purge),
    (".exitm", exit),
    (".rept", repeat),
    (".rep", repeat),
    (".irp", |asm, cursor| iterate(asm, cursor, false)),
    (".irpc", |asm, cursor| iterate(asm, cursor, true)),
    (".altmacro", |asm, _| set_alternate(asm, true)),
    (".noaltmacro", |asm, _| set_alternate(asm, false)),
    (".endm", |asm, _| unopened(asm, "`.macro`")),
    (".endmacro", |asm, _| unopened(asm, "`.macro`")),
    (".endr", |asm, _| unopened(asm, "`.rept` or `.irp`")),
];

/// Starting an expansion takes about as long as reading so many lines.
const LINES_PER_EXPANSION: u64 = 2;

pub struct Macro {
    name: Rc<str>,
    span: Span,
    parameters: Vec<Parameter>,
    body: Text,
    lines: u64,
    /// What `\+` stands for.
    copies: Cell<u64>,
    /// Whether `\@` stands for anything.
    numbered: bool,
}

impl Macro {
    fn new(name: &str, span: Span, parameters: Vec<Parameter>, body: Text) -> Self {
        Macro {
            name: name.into(),
            span,
            parameters,
            lines: count_lines(body.as_str()),
            body,
            copies: Cell::new(0),
            numbered: true,
        }
    }
}

impl Assembler<'_> {
    pub fn macro_named(&self, name: &str) -> Option<Rc<Macro>> {
        self.input.macros.get(name).cloned()
    }

    pub fn macro_names(&self) -> impl Iterator<Item = &str> {
        self.input.macros.keys().map(|name| &**name)
    }

    pub fn call_macro<'a>(&mut self, called: &'a Macro, mut cursor: Cursor<'a>) -> Parsed<()> {
        let values = self.arguments(&called.parameters, &mut cursor)?;
        self.expand(called, 1, |_| &values)?;
        self.input.macro_calls += 1;
        Ok(())
    }

    /// Reads `count` copies of the body next, each with its own arguments.
    fn expand<'a>(
        &mut self,
        source: &Macro,
        count: u64,
        values: impl Fn(usize) -> &'a [Cow<'a, str>],
    ) -> Parsed<()> {
        let body = source.body.as_str();
        if body.is_empty() {
            return Ok(());
        }
        self.spend(LINES_PER_EXPANSION, 0)?;
        self.spend(
            count.saturating_mul(source.lines),
            count.saturating_mul(body.len() as u64),
        )?;
        let mut text = String::with_capacity(body.len() * count as usize);
        for copy in 0..count as usize {
            let before = text.len();
            self.substitute(source, values(copy), &mut text);
            self.spend(0, (text.len() - before).saturating_sub(body.len()) as u64)?;
            source.copies.update(|copies| copies + 1);
        }
        let origin = Origin::Expansion {
            of: source.name.clone(),
            body: source.body.span(),
            at: self.statement,
        };
        let added = self.sources.add(&text, origin);
        self.enter(added, true)
    }

    /// Appends one copy. It stops early once that is sure to be over the limit.
    fn substitute(&self, source: &Macro, values: &[Cow<str>], out: &mut String) {
        let alternate = self.input.alternate;
        let in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte);
        let starts = |byte: u8| byte == b'\\' || (alternate && in_name(byte));
        let mut rest = source.body.as_str();
        while let Some(start) = rest.bytes().position(starts) {
            if out.len() as u64 > 2 * limits::EXPANDED_BYTES {
                return;
            }
            out.push_str(&rest[..start]);
            rest = &rest[start..];
            let (value, length): (Cow<str>, _) = match rest.as_bytes() {
                [b'\\', b'@', ..] if source.numbered => {
                    (self.input.macro_calls.to_string().into(), 2)
                }
                [b'\\', b'+', ..] => (source.copies.get().to_string().into(), 2),
                [b'\\', b'(', b')', ..] => ("".into(), 3),
                _ => {
                    let escape = usize::from(rest.starts_with('\\'));
                    let end = escape + rest[escape..].bytes().take_while(|&b| in_name(b)).count();
                    let name = &rest[escape..end];
                    let index = source
                        .parameters
                        .iter()
                        .position(|known| known.name == name);
                    let joins = alternate && rest[end..].starts_with('&');
                    match index {
                        Some(index) => (Cow::from(&*values[index]), end + usize::from(joins)),
                        None => (rest[..end].into(), end),
                    }
                }
            };
            out.push_str(&value);
            rest = &rest[length..];
        }
        out.push_str(rest);
    }

    fn repeated_body(&mut self) -> Parsed<Text> {
        self.body(&[".rept", ".rep", ".irp", ".irpc"], &[".endr"])
    }
}

// Each of these takes its body before it reports a mistake in its own line, so that the body is
// not read as statements.

fn define(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let body = asm.body(&[".macro"], &[".endm", ".endmacro"])?;
    let span = cursor.here();
    let name = cursor.name()?;
    cursor.eat(",");
    let new = Macro::new(name, span, arguments::parameters(cursor)?, body);
    if let Some(old) = asm.macro_named(name) {
        let message = format!("the macro `{name}` is already defined");
        return Err(Problem::new(span, message).first_defined(old.span));
    }
    asm.input.macros.insert(new.name.clone(), Rc::new(new));
    Ok(())
}

fn repeat(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let mut source = Macro::new(".rept", asm.statement, Vec::new(), asm.repeated_body()?);
    source.numbered = false;
    let count = asm.natural(cursor)?;
    cursor.end()?;
    let least = asm.least_lines(&source.body, count);
    if let Some(lines) = least.filter(|&lines| lines > limits::EXPANDED_LINES) {
        return asm.spend(lines, 0);
    }
    asm.expand(&source, count, |_| &[])
}

fn iterate(asm: &mut Assembler, cursor: &mut Cursor, by_character: bool) -> Parsed<()> {
    let body = asm.repeated_body()?;
    let parameters = vec![Parameter::named(cursor.name()?)];
    cursor.expect(",")?;
    let mut values = asm.list(cursor)?;
    if by_character {
        let [text] = &values[..] else {
            return Err(Problem::new(asm.statement, "expected one word or string"));
        };
        values = text.chars().map(|c| c.to_string().into()).collect();
    }
    let name = if by_character { ".irpc" } else { ".irp" };
    let source = Macro::new(name, asm.statement, parameters, body);
    asm.expand(&source, values.len() as u64, |copy| &values[copy..=copy])
}

fn purge(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let span = cursor.here();
    let name = cursor.name()?;
    let missing = || Problem::new(span, format!("there is no macro `{name}`"));
    asm.input.macros.remove(name).map(drop).ok_or_else(missing)
}

fn exit(asm: &mut Assembler, _: &mut Cursor) -> Parsed<()> {
    let mut frames = asm.input.frames.iter().enumerate().rev();
    let Some((frame, open)) = frames.find_map(|(index, frame)| Some((index, frame.conditions?)))
    else {
        return unopened(asm, "macro");
    };
    asm.input.frames.truncate(frame);
    asm.input.conditions.truncate(open);
    Ok(())
}

fn set_alternate(asm: &mut Assembler, alternate: bool) -> Parsed<()> {
    asm.input.alternate = alternate;
    Ok(())
}

fn unopened(asm: &Assembler, what: &str) -> Parsed<()> {
    Err(Problem::new(asm.statement, format!("no {what} is open")))
}
