//! The parameters of a macro, and how the rest of a line divides into arguments.

use std::borrow::Cow;

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::problem::{Parsed, Problem};

#[derive(Default)]
pub struct Parameter {
    pub name: String,
    default: String,
    required: bool,
    /// `:vararg`.
    takes_rest: bool,
}

impl Parameter {
    pub fn named(name: &str) -> Self {
        Parameter {
            name: name.to_owned(),
            ..Parameter::default()
        }
    }
}

pub fn parameters(cursor: &mut Cursor) -> Parsed<Vec<Parameter>> {
    let mut all: Vec<Parameter> = Vec::new();
    while !cursor.at_end() {
        let span = cursor.here();
        let mut parameter = Parameter::named(cursor.name()?);
        let refused = if all.iter().any(|other| other.name == parameter.name) {
            Some("this parameter is named twice".to_owned())
        } else if all.last().is_some_and(|last| last.takes_rest) {
            Some("no parameter can follow a `:vararg` one".to_owned())
        } else {
            let limit = crate::limits::PARAMETERS;
            (all.len() == limit).then(|| format!("a macro can have {limit} parameters"))
        };
        if let Some(message) = refused {
            return Err(Problem::new(span, message));
        }
        if cursor.eat(":") {
            parameter.required = cursor.eat_word("req");
            parameter.takes_rest = !parameter.required;
            if parameter.takes_rest && !cursor.eat_word("vararg") {
                return Err(cursor.expected("`req` or `vararg`"));
            }
        }
        if cursor.eat("=") {
            parameter.default = plain(cursor)?.unwrap_or_default().into_owned();
        }
        cursor.eat(",");
        all.push(parameter);
    }
    Ok(all)
}

/// An argument ends at a comma or a space, but not inside parentheses nor at a space beside an
/// operator. Such spaces, and the quotes of strings, are dropped.
fn plain<'a>(cursor: &mut Cursor<'a>) -> Parsed<Option<Cow<'a, str>>> {
    let start = *cursor;
    let mut text = Cow::Borrowed("");
    let (mut depth, mut joined) = (0u32, true);
    while let Some(next) = cursor.peek() {
        let is_operator = b"+-~/*=|^&!<>".contains(&next) || (next == b'.' && cursor.run() == 1);
        let spaced = cursor.after_space();
        if depth == 0 && (next == b',' || (spaced && !joined && !is_operator)) {
            break;
        }
        if depth > 0 && spaced {
            text.to_mut().push(' ');
        }
        match next {
            b'"' => text.to_mut().push_str(cursor.quoted()?),
            _ if text.len() == (cursor.position() - start.position()) as usize
                && matches!(text, Cow::Borrowed(_)) =>
            {
                cursor.token();
                text = Cow::Borrowed(start.up_to(cursor));
            }
            _ => text.to_mut().push_str(cursor.token()),
        }
        depth = (depth + u32::from(next == b'(')).saturating_sub(u32::from(next == b')'));
        joined = is_operator;
    }
    if depth > 0 {
        return Err(cursor.expected("`)`"));
    }
    Ok((cursor.position() != start.position()).then_some(text))
}

/// `<text>`, in which `!` protects the next character.
fn bracketed(cursor: &mut Cursor) -> Option<String> {
    let mut characters = cursor.rest().strip_prefix('<')?.chars();
    let mut text = String::new();
    loop {
        match characters.next()? {
            '>' => break,
            '!' => text.push(characters.next()?),
            other => text.push(other),
        }
    }
    cursor.take(cursor.rest().len() - characters.as_str().len());
    Some(text)
}

impl Assembler<'_> {
    /// `None` if it is left out, which differs from `""`.
    fn argument<'a>(
        &mut self,
        cursor: &mut Cursor<'a>,
        rest: bool,
    ) -> Parsed<Option<Cow<'a, str>>> {
        if self.input.alternate {
            if cursor.eat("%") {
                return Ok(Some(self.integer(cursor)?.0.to_string().into()));
            }
            if let Some(text) = bracketed(cursor) {
                return Ok(Some(text.into()));
            }
        }
        match rest {
            true => Ok((!cursor.at_end()).then(|| cursor.take_rest().into())),
            false => plain(cursor),
        }
    }

    /// Any number of arguments.
    pub(super) fn list<'a>(&mut self, cursor: &mut Cursor<'a>) -> Parsed<Vec<Cow<'a, str>>> {
        let mut values = Vec::new();
        while !cursor.at_end() {
            values.push(self.argument(cursor, false)?);
            cursor.eat(",");
        }
        while values.pop_if(|last| last.is_none()).is_some() {}
        Ok(values.into_iter().map(Option::unwrap_or_default).collect())
    }

    /// A value for each parameter.
    pub(super) fn arguments<'a>(
        &mut self,
        parameters: &'a [Parameter],
        cursor: &mut Cursor<'a>,
    ) -> Parsed<Vec<Cow<'a, str>>> {
        let mut values = vec![None; parameters.len()];
        let (mut position, mut by_name, mut after_comma) = (0, false, false);
        while !cursor.at_end() {
            let span = cursor.here();
            let index = match keyword(cursor) {
                Some(name) => {
                    by_name = true;
                    let names = || parameters.iter().map(|parameter| &*parameter.name);
                    names().position(|known| known == name).ok_or_else(|| {
                        let message = format!("the macro has no parameter `{name}`");
                        Problem::new(span, message).suggest(name, names())
                    })?
                }
                None if by_name => return Err(cursor.expected("`name=value`, as before it")),
                None if position < parameters.len() => position,
                None => {
                    let message = format!("too many arguments: the macro takes {position}");
                    let problem = Problem::new(span, message);
                    return Err(match position > 0 && !after_comma {
                        true => problem.note("outside parentheses and quotes, a space ends one"),
                        false => problem,
                    });
                }
            };
            let value = self.argument(cursor, parameters[index].takes_rest)?;
            values[index] = value.or(values[index].take());
            position += 1;
            after_comma = cursor.eat(",");
        }
        let complete = |(value, parameter): (_, &'a Parameter)| match value {
            Some(value) => Ok(value),
            None if parameter.required => {
                let message = format!("the macro needs a value for `{}`", parameter.name);
                Err(Problem::new(self.statement, message))
            }
            None => Ok(Cow::from(&parameter.default)),
        };
        values.into_iter().zip(parameters).map(complete).collect()
    }
}

/// The `name=` before an argument.
fn keyword<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    let mut ahead = *cursor;
    let name = ahead.word()?;
    if ahead.rest().starts_with("==") || !ahead.eat("=") {
        return None;
    }
    *cursor = ahead;
    Some(name)
}
