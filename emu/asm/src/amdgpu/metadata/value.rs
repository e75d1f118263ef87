//! A metadata document, and the types that LLVM gives to YAML's scalars.

use std::collections::BTreeMap;

use gcnemu_isa_decode::SyntaxError;
use serde::{Deserialize, Serialize};

use super::yaml::{Kind, Node};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Nil,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    Float(#[serde(serialize_with = "narrowed")] f64),
    Text(String),
    List(Vec<Value>),
    Map(BTreeMap<Key, Value>),
}

/// Ordered as LLVM writes the keys of a map.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Key {
    Signed(i64),
    Unsigned(u64),
    Bool(bool),
    Text(String),
}

/// LLVM writes a single whenever the magnitude is that of a normal one.
fn narrowed<S: serde::Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    match (f64::from(f32::MIN_POSITIVE)..=f32::MAX.into()).contains(&value.abs()) {
        true => serializer.serialize_f32(*value as f32),
        false => serializer.serialize_f64(*value),
    }
}

impl From<&str> for Key {
    fn from(text: &str) -> Key {
        match Value::untagged(text) {
            Value::Unsigned(number) => Key::Unsigned(number),
            Value::Signed(number) => Key::Signed(number),
            Value::Bool(truth) => Key::Bool(truth),
            _ => Key::Text(text.to_owned()),
        }
    }
}

impl Value {
    pub fn get(&self, key: &str) -> Option<&Value> {
        match self {
            Value::Map(map) => map.get(&key.into()),
            _ => None,
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        match self {
            Value::Map(map) => map.get_mut(&key.into()),
            _ => None,
        }
    }

    /// Reads a node about which nothing is known.
    pub fn of(node: &Node) -> Result<Value, SyntaxError> {
        Ok(match &node.kind {
            Kind::Empty => Value::List(Vec::new()),
            Kind::List(items) => {
                Value::List(items.iter().map(Value::of).collect::<Result<_, _>>()?)
            }
            Kind::Map(entries) => {
                let mut map = BTreeMap::new();
                for entry in entries {
                    map.insert(entry.key.as_str().into(), Value::of(&entry.value)?);
                }
                Value::Map(map)
            }
            Kind::Scalar { text, tag: None } => Value::untagged(text),
            Kind::Scalar {
                text,
                tag: Some(tag),
            } => Value::tagged(text, tag)
                .ok_or_else(|| node.error(format!("this is no value for the tag `!{tag}`")))?,
        })
    }

    fn tagged(text: &str, tag: &str) -> Option<Value> {
        match tag {
            "nil" => Some(Value::Nil),
            "int" => integer(text),
            "bool" => loose_boolean(text).map(Value::Bool),
            "float" => float(text).map(Value::Float),
            _ => Some(Value::Text(text.to_owned())),
        }
    }

    /// Quotes make no difference. `y` and `n`, which are common names of arguments, stay text.
    pub fn untagged(text: &str) -> Value {
        (integer(text))
            .or_else(|| text.parse().ok().map(Value::Bool))
            .or_else(|| float(text).map(Value::Float))
            .unwrap_or_else(|| Value::Text(text.to_owned()))
    }
}

pub fn unsigned(text: &str) -> Option<u64> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', b'o', ..] => (8, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    (u64::from_str_radix(digits, radix).ok()).filter(|_| !digits.starts_with('+'))
}

fn integer(text: &str) -> Option<Value> {
    match text.strip_prefix('-') {
        Some(magnitude) => (0_i64.checked_sub_unsigned(unsigned(magnitude)?)).map(Value::Signed),
        None => unsigned(text).map(Value::Unsigned),
    }
}

/// As C's `strtod`, which reads an empty text as zero.
fn float(text: &str) -> Option<f64> {
    (text.trim_start().parse().ok()).or(text.is_empty().then_some(0.0))
}

/// The spellings of YAML 1.1.
pub fn loose_boolean(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Some(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Some(false)
        }
        _ => None,
    }
}
