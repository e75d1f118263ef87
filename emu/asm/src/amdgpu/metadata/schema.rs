//! Reading YAML that must have a certain shape.

use std::collections::BTreeMap;

use gcnemu_isa_decode::SyntaxError;

use super::value::{Value, loose_boolean, unsigned};
use super::yaml::{Entry, Kind, Node};
use crate::problem::closest;

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    OneOf(&'static [&'static str]),
    Bool,
    /// Of either sign.
    Integer,
    /// Of so many bits.
    Unsigned(u32),
    List(&'static Shape),
    /// So many integers.
    Integers(usize),
    Map(&'static [Member]),
}

pub struct Member(pub &'static str, pub Shape, pub Need);

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Required,
    Optional,
    /// Optional, and stands for this number when it is left out.
    Or(u64),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Version 2: the shape gives a scalar its type, and there are no other keys.
    Closed,
    /// Later versions: a scalar's spelling gives its type, and any key may be added.
    Open,
}

impl Dialect {
    pub fn read(self, node: &Node, shape: Shape) -> Result<Value, SyntaxError> {
        let list = |items: &[Node], shape| {
            let items = items.iter().map(|item| self.read(item, shape));
            items.collect::<Result<_, _>>().map(Value::List)
        };
        match (shape, &node.kind) {
            (Shape::Map(members), Kind::Map(entries)) => self.map(node, entries, members),
            (Shape::Map(members), Kind::Empty) if self == Dialect::Closed => {
                self.map(node, &[], members)
            }
            (Shape::List(shape), Kind::List(items)) => list(items, *shape),
            (Shape::List(shape), Kind::Empty) => list(&[], *shape),
            (Shape::Integers(count), Kind::List(items)) if items.len() == count => {
                list(items, Shape::Integer)
            }
            (_, Kind::Scalar { text, .. }) => self.scalar(node, text, shape),
            _ => Err(expected(node, shape)),
        }
    }

    fn scalar(self, node: &Node, text: &str, shape: Shape) -> Result<Value, SyntaxError> {
        let value = match (self, shape) {
            (Dialect::Open, _) => Some(Value::of(node)?),
            (Dialect::Closed, Shape::Bool) => loose_boolean(text).map(Value::Bool),
            (Dialect::Closed, Shape::Unsigned(bits)) => (unsigned(text)
                .filter(|number| *number <= u64::MAX >> (64 - bits)))
            .map(Value::Unsigned),
            (Dialect::Closed, _) => Some(Value::Text(text.to_owned())),
        };
        match (shape, value) {
            (Shape::OneOf(names), Some(value @ Value::Text(_))) if names.contains(&text) => {
                Ok(value)
            }
            (Shape::Text, Some(value @ Value::Text(_)))
            | (Shape::Bool, Some(value @ Value::Bool(_)))
            | (Shape::Integer, Some(value @ Value::Signed(_)))
            | (Shape::Integer | Shape::Unsigned(_), Some(value @ Value::Unsigned(_))) => Ok(value),
            _ => Err(expected(node, shape)),
        }
    }

    fn map(self, node: &Node, entries: &[Entry], members: &[Member]) -> Result<Value, SyntaxError> {
        let mut map = BTreeMap::new();
        let mut strangers = Vec::new();
        for entry in entries {
            let value = match members.iter().find(|member| member.0 == entry.key) {
                Some(member) => self.read(&entry.value, member.1)?,
                None => {
                    strangers.push(entry);
                    Value::of(&entry.value)?
                }
            };
            map.insert(entry.key.as_str().into(), value);
        }
        if let (Dialect::Closed, Some(stranger)) = (self, strangers.first()) {
            return Err(SyntaxError {
                suggestion: closest(&stranger.key, members.iter().map(|member| member.0))
                    .map(Into::into),
                ..SyntaxError::new(stranger.span.clone(), "unknown key")
            });
        }
        let required = members.iter().filter(|member| member.2 == Need::Required);
        let missing = required.filter(|member| node.get(member.0).is_none());
        let names = Vec::from_iter(missing.map(|member| format!("`{}`", member.0)));
        if names.is_empty() {
            return Ok(Value::Map(map));
        }
        let start = entries.first().map_or(&node.span, |entry| &entry.span);
        let message = format!("the map that starts here lacks {}", names.join(", "));
        Err(SyntaxError::new(start.clone(), message))
    }
}

fn expected(node: &Node, shape: Shape) -> SyntaxError {
    let wanted = match shape {
        Shape::Text => "text; put `!str` before a name that looks like a number or `true`".into(),
        Shape::OneOf(names) => match node.text().and_then(|text| closest(text, names.to_vec())) {
            Some(name) => {
                return SyntaxError {
                    suggestion: Some(name.into()),
                    ..node.error("unknown value")
                };
            }
            None => format!("one of {}", names.join(", ")),
        },
        Shape::Bool => "`true` or `false`".into(),
        Shape::Integer => "an integer".into(),
        Shape::Unsigned(bits) => format!("an unsigned integer of {bits} bits"),
        Shape::List(_) => "a list".into(),
        Shape::Integers(count) => format!("a list of {count} integers"),
        Shape::Map(_) => "keys with their values".into(),
    };
    node.error(format_args!("expected {wanted}"))
}
