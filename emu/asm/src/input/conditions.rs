//! `.if` and its family.

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::directives::Table;
use crate::problem::{Parsed, Problem};
use crate::source::Span;

pub const DIRECTIVES: Table = &[
    (".if", |a, c| a.open(c, |a, c| Ok(a.integer(c)?.0 != 0))),
    (".ifne", |a, c| a.open(c, |a, c| Ok(a.integer(c)?.0 != 0))),
    (".ifeq", |a, c| a.open(c, |a, c| Ok(a.integer(c)?.0 == 0))),
    (".ifge", |a, c| a.open(c, |a, c| Ok(a.integer(c)?.0 >= 0))),
    (".ifgt", |a, c| a.open(c, |a, c| Ok(a.integer(c)?.0 > 0))),
    (".ifle", |a, c| a.open(c, |a, c| Ok(a.integer(c)?.0 <= 0))),
    (".iflt", |a, c| a.open(c, |a, c| Ok(a.integer(c)?.0 < 0))),
    (".ifb", |a, c| a.open(c, |_, c| Ok(is_blank(c)))),
    (".ifnb", |a, c| a.open(c, |_, c| Ok(!is_blank(c)))),
    (".ifc", |a, c| a.open(c, |_, c| same_text(c))),
    (".ifnc", |a, c| a.open(c, |_, c| Ok(!same_text(c)?))),
    (".ifeqs", |a, c| a.open(c, |_, c| same_string(c))),
    (".ifnes", |a, c| a.open(c, |_, c| Ok(!same_string(c)?))),
    (".ifdef", |a, c| a.open(c, is_defined)),
    (".ifndef", |a, c| a.open(c, is_undefined)),
    (".ifnotdef", |a, c| a.open(c, is_undefined)),
    (".elseif", |a, c| a.turn(c, false)),
    (".else", |a, c| a.turn(c, true)),
    (".endif", |a, _| {
        let closed = a.input.conditions.pop();
        closed.map(drop).ok_or_else(|| unopened(a.statement))
    }),
];

pub struct Condition {
    span: Span,
    state: State,
    in_else: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// No branch has been taken yet.
    Seeking,
    Taken,
    /// No further branch will be: one was, or the whole is skipped, or its test was in error.
    Done,
}

type Test = fn(&mut Assembler, &mut Cursor) -> Parsed<bool>;

impl Assembler<'_> {
    /// Whether a statement that starts with `word` is left out.
    pub fn skips(&self, word: &str) -> bool {
        self.is_skipping() && !is_conditional(word)
    }

    fn is_skipping(&self) -> bool {
        (self.input.conditions.last()).is_some_and(|last| last.state != State::Taken)
    }

    pub fn check_conditions_closed(&self) -> Parsed<()> {
        match self.input.conditions.last() {
            Some(open) => Err(Problem::new(open.span, "no `.endif` closes this")),
            None => Ok(()),
        }
    }

    fn open(&mut self, cursor: &mut Cursor, test: Test) -> Parsed<()> {
        let live = !self.is_skipping();
        self.decide(self.statement, false, cursor, live.then_some(test))
    }

    fn turn(&mut self, cursor: &mut Cursor, in_else: bool) -> Parsed<()> {
        let Some(condition) = self.input.conditions.pop_if(|last| !last.in_else) else {
            return Err(match self.input.conditions.is_empty() {
                true => unopened(self.statement),
                false => Problem::new(self.statement, "this comes after the `.else`"),
            });
        };
        let test: Test = match in_else {
            true => |_, _| Ok(true),
            false => |asm, cursor| Ok(asm.integer(cursor)?.0 != 0),
        };
        let live = condition.state == State::Seeking;
        // `.else if` must not pass for a plain `.else`.
        let ends = if in_else { cursor.end() } else { Ok(()) };
        self.decide(condition.span, in_else, cursor, live.then_some(test))?;
        ends
    }

    fn decide(
        &mut self,
        span: Span,
        in_else: bool,
        c: &mut Cursor,
        test: Option<Test>,
    ) -> Parsed<()> {
        let holds = test.map(|test| test(self, c)).transpose();
        if test.is_none() {
            c.take_rest();
        }
        let state = match holds {
            Ok(Some(true)) => State::Taken,
            Ok(Some(false)) => State::Seeking,
            _ => State::Done,
        };
        self.input.conditions.push(Condition {
            span,
            state,
            in_else,
        });
        holds.map(drop)
    }
}

pub fn is_conditional(word: &str) -> bool {
    word.starts_with('.') && (DIRECTIVES.iter()).any(|(name, _)| name.eq_ignore_ascii_case(word))
}

fn unopened(span: Span) -> Problem {
    Problem::new(span, "no `.if` is open")
}

fn is_blank(cursor: &mut Cursor) -> bool {
    cursor.take_rest().is_empty()
}

fn same_text(cursor: &mut Cursor) -> Parsed<bool> {
    let start = *cursor;
    while !cursor.at_end() && cursor.peek() != Some(b',') {
        cursor.token();
    }
    let first = start.up_to(cursor);
    cursor.expect(",")?;
    Ok(first == cursor.take_rest())
}

fn same_string(cursor: &mut Cursor) -> Parsed<bool> {
    let first = cursor.quoted()?;
    cursor.expect(",")?;
    Ok(first == cursor.quoted()?)
}

fn is_defined(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<bool> {
    let symbol = (asm.symbols.find(cursor.name()?)).filter(|&id| !asm.symbols[id].unofficial);
    // Another name for something undefined is undefined too.
    let base = symbol.map(|id| asm.resolve(id).ok().and_then(|it| it.plus).unwrap_or(id));
    Ok(base.is_some_and(|id| asm.symbols[id].is_defined()))
}

fn is_undefined(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<bool> {
    Ok(!is_defined(asm, cursor)?)
}
