//! One lane of a value, on one line.

use gcnemu_object::source::{Kind, Record, Space, Type};

use crate::cell::Data;
use crate::format::{Format, character};
use crate::number::{Number, bits_of};
use crate::types::{self, Scalar};
use crate::value::{Style, Value};

/// The most elements and members that one text shows.
const MAX_ITEMS: usize = 200;
const MAX_DEPTH: usize = 20;

impl Value {
    pub fn text(&self, lane: usize, format: Format) -> String {
        let format = match (format, self.style) {
            (Format::Natural, Style::Mask) => Format::Hex,
            _ => format,
        };
        let data = &self.cell(lane).data;
        // `$s[0:3]` holds two f64 values, although its own elements are narrower.
        if let (Some(8), Style::Untyped, Ok(bytes)) = (format.size(), self.style, data.bytes()) {
            return format.text(bytes);
        }
        Printer {
            format,
            items: MAX_ITEMS,
        }
        .text(&self.ty, data, 0)
    }
}

struct Printer {
    format: Format,
    /// How many more may be shown.
    items: usize,
}

impl Printer {
    fn text(&mut self, ty: &Type, data: &Data, depth: usize) -> String {
        match (&ty.kind, data) {
            (_, Data::Missing(fault)) => format!("<{}>", fault.cause),
            (_, Data::Unread) => "...".into(),
            (Kind::Array { .. } | Kind::Record(_), _) if depth == MAX_DEPTH => "{...}".into(),
            (Kind::Array { element, count, .. }, _) => {
                let offsets = (0..*count).map(|index| index.saturating_mul(element.size));
                self.list(
                    offsets.map(|at| (String::new(), at, Type::clone(element))),
                    data,
                    depth,
                )
            }
            (Kind::Record(record), _) => self.list(members(record), data, depth),
            _ => match (types::scalar_of(ty), data.bytes()) {
                (_, Err(fault)) => format!("<{}>", fault.cause),
                (Some(scalar), Ok(bytes)) => self.scalar(ty, scalar, bytes),
                (None, Ok(_)) => "<incomplete type>".into(),
            },
        }
    }

    fn list(
        &mut self,
        parts: impl Iterator<Item = (String, u64, Type)>,
        data: &Data,
        depth: usize,
    ) -> String {
        let mut texts = Vec::new();
        for (label, offset, ty) in parts {
            let part = data.part(offset, ty.size);
            if self.items == 0 || matches!(part, Data::Unread) {
                return format!("{{{}...}}", texts.join(", "));
            }
            self.items -= 1;
            texts.push(label + &self.text(&ty, &part, depth + 1));
        }
        format!("{{{}}}", texts.join(", "))
    }

    fn scalar(&self, ty: &Type, scalar: Scalar, bytes: &[u8]) -> String {
        let bits = bits_of(bytes);
        let number = scalar.decode(bits);
        match (self.format, &ty.kind, scalar) {
            (_, Kind::Bits { base, .. }, _) => {
                let widened = Value::of_numbers(Type::clone(base), [Ok(number)]);
                widened.text(0, self.format)
            }
            (Format::Natural | Format::Float, _, Scalar::Float(precision)) => {
                precision.text(bits as u64)
            }
            (Format::Natural, _, _) => natural(ty, number),
            (Format::Hex, ..) => format!("{bits:#x}"),
            (Format::Binary, ..) => format!("{bits:b}"),
            (Format::Char, ..) if (-128..256).contains(&number.integer()) => {
                character(number.integer())
            }
            (format, ..) => format.text(bytes),
        }
    }
}

fn members(record: &Record) -> impl Iterator<Item = (String, u64, Type)> {
    record.members().map(|member| {
        let label = match member.name {
            Some(name) => format!("{name} = "),
            None if member.is_base => format!("<{}> = ", member.ty.name),
            None => String::new(),
        };
        (label, member.offset, member.ty)
    })
}

fn natural(ty: &Type, number: Number) -> String {
    let number = number.integer();
    match &ty.kind {
        Kind::Bool if number <= 1 => (number == 1).to_string(),
        // `uint8_t` and its like hold numbers.
        Kind::Character { .. } if !ty.name.ends_with("8_t") => character(number),
        Kind::Enum { names, .. } => {
            let named = names
                .iter()
                .find(|(name, value)| *value == number && !name.is_empty());
            named.map_or_else(|| number.to_string(), |(name, _)| name.clone())
        }
        Kind::Pointer {
            is_reference: true, ..
        } => format!("@{number:#x}"),
        Kind::Pointer {
            space: Space::Global,
            ..
        } => format!("{number:#x}"),
        Kind::Pointer { .. } => format!("({}) {number:#x}", ty.name),
        _ => number.to_string(),
    }
}
