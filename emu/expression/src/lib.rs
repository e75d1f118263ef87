//! The debugger's expression language, its values and their formatting.
//!
//! Internal to gcnemu: this interface may change in any release.
//!
//! A value has one cell, or one for each lane. What goes wrong in a lane, such as a division by
//! zero, is kept in its cell, and is an error only if that lane's result is wanted. That is also
//! how `&&`, `||` and `?:` skip an operand.

#![forbid(unsafe_code)]

mod arithmetic;
mod cell;
mod evaluate;
mod float;
mod format;
mod ids;
mod lexer;
mod names;
mod number;
mod parser;
mod parts;
mod place;
mod register;
mod state;
mod text;
mod tree;
mod types;
mod value;

use std::fmt;
use std::sync::Arc;

use gcnemu_diagnostic::{Error, Result};

pub use format::Format;
pub use gcnemu_object::source::Space;
pub use ids::Ids;
pub use names::{Local, dollar_names, locals};
pub use place::{Place, Write};
pub use register::Register;
pub use state::{Apertures, Frame, State};
pub use value::Value;

use tree::{Form, Node};

const LANES: usize = 64;

/// A parsed expression. `Display` gives the text as it was typed.
#[derive(Clone)]
pub struct Expression {
    text: Arc<str>,
    root: Arc<Node>,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Expression> {
        Ok(Expression {
            root: Arc::new(parser::parse(text)?),
            text: text.into(),
        })
    }

    /// Refuses an assignment, which here is a slip for `==`.
    pub fn condition(text: &str) -> Result<Expression> {
        match Expression::parse(text.trim())? {
            it if it.is_assignment() => Err(Error::input(
                "a condition cannot assign; did you mean `==`?",
            )),
            condition => Ok(condition),
        }
    }

    /// Fails if the lane in focus is active and fails, or if every active lane does. Any other
    /// lane that fails says so in its text. Of an assignment, this gives the left side.
    pub fn evaluate(&self, state: &dyn State) -> Result<Value> {
        let node = match &self.root.form {
            Form::Assign(left, _) => left,
            _ => &*self.root,
        };
        let value = evaluate::evaluate(node, state)?.read(state, node.column);
        let active = Some(state::active_lanes(state))
            .filter(|&mask| mask != 0)
            .unwrap_or(u64::MAX);
        let failure = |lane| value.cell(lane).failure();
        let focus = Some(state.frame().lane % LANES).filter(|lane| active >> lane & 1 == 1);
        let failed = focus.filter(|&lane| failure(lane).is_some()).or_else(|| {
            let all_fail = lanes_in(active).all(|lane| failure(lane).is_some());
            lanes_in(active).next().filter(|_| all_fail)
        });
        match failed.and_then(|lane| Some((lane, failure(lane)?))) {
            Some((lane, fault)) => Err(fault.error(value.is_per_lane().then_some(lane))),
            None => Ok(value),
        }
    }

    /// The mask of lanes where it is not zero, whether active or not. Only a failure in an active
    /// lane is an error.
    pub fn lanes_where(&self, state: &dyn State) -> Result<u64> {
        let value = evaluate::operand(&self.root, state)?;
        let active = state::active_lanes(state);
        let mut mask = 0;
        for (lane, truth) in arithmetic::truths(&value, self.root.column)?
            .into_iter()
            .enumerate()
        {
            let lanes = if value.is_per_lane() {
                1 << lane
            } else {
                u64::MAX
            };
            match truth {
                Ok(true) => mask |= lanes,
                Err(fault) if active & lanes != 0 || !value.is_per_lane() => {
                    return Err(fault.error(value.is_per_lane().then_some(lane)));
                }
                _ => {}
            }
        }
        Ok(mask)
    }

    pub fn is_assignment(&self) -> bool {
        matches!(self.root.form, Form::Assign(..))
    }

    /// The name that it assigns to, if that has a dollar and is no register or id.
    pub fn dollar_target(&self) -> Option<&str> {
        match &self.root.form {
            Form::Assign(left, _) => match &left.form {
                Form::Dollar(name) => Some(name),
                _ => None,
            },
            _ => None,
        }
    }

    /// A copy of what it assigns, which is in no register or memory.
    pub fn right_side(&self, state: &dyn State) -> Result<Value> {
        let Form::Assign(_, right) = &self.root.form else {
            return self.evaluate(state);
        };
        let root = Arc::new(Node::clone(right));
        let mut value = Expression {
            root,
            ..self.clone()
        }
        .evaluate(state)?;
        (value.cells.iter_mut()).for_each(|it| it.home = cell::Home::Nowhere);
        Ok(value)
    }

    /// What an assignment writes, as [`Value::assigned`] gives it. Anything else writes nothing.
    pub fn writes(&self, state: &dyn State, lanes: u64) -> Result<Vec<Write>> {
        let Form::Assign(left, right) = &self.root.form else {
            return Ok(Vec::new());
        };
        let read = |node: &Node| {
            evaluate::evaluate(node, state).map(|value| value.read(state, node.column))
        };
        read(left)?.assigned(&read(right)?, state, lanes)
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

/// A place in an expression's text, counted in characters from 1.
type Column = u16;

fn error_at(column: Column, cause: impl fmt::Display) -> Error {
    Error::input(format!("{cause} (column {column})"))
}

fn lanes_in(mask: u64) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |lane| mask >> lane & 1 == 1)
}

/// Ends a message with the candidate that is closest to `name`, if any is close.
fn suggestion(name: &str, candidates: impl Iterator<Item = String>) -> String {
    let limit = name.len().div_ceil(3).min(name.len().saturating_sub(1));
    let close = candidates.map(|candidate| (strsim::osa_distance(name, &candidate), candidate));
    let best = close
        .filter(|&(distance, _)| (1..=limit).contains(&distance))
        .min();
    best.map(|(_, best)| format!("; did you mean `{best}`?"))
        .unwrap_or_default()
}
