//! Where a breakpoint is wanted.

use std::fmt;

use gcnemu::{Error, Result};
use gcnemu_object::SymbolKind;

use crate::Code;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// In the image of this kernel.
    Offset {
        kernel: String,
        offset: u64,
    },
    Line {
        file: String,
        line: u64,
    },
    /// A kernel, a function or a label.
    Name(String),
}

impl Location {
    /// Refuses a place that is not the start of an instruction.
    pub fn at_address(code: &Code, address: u64) -> Result<Location> {
        let offset = code.offset_of(address);
        match code.starts_before(offset).last() {
            None => Err(Error::input(format!("there is no code at {address:#x}"))),
            Some(start) if start != offset => Err(Error::input(format!(
                "{address:#x} is inside the instruction at {start:#x}"
            ))),
            Some(_) => Ok(Location::Offset {
                kernel: code.info.name.clone(),
                offset,
            }),
        }
    }

    /// The offsets that it means in this code, which may be none.
    pub fn resolve(&self, code: &Code) -> Vec<u64> {
        match self {
            Location::Offset { kernel, offset } => {
                let is_there = code.unit.kernels().iter().any(|it| it.name == *kernel);
                Vec::from_iter(is_there.then_some(*offset))
            }
            Location::Line { file, line } => {
                let places = code.places_of_line(file, *line);
                places.map(|(_, offsets)| offsets).unwrap_or_default()
            }
            Location::Name(name) => {
                let labels = code.unit.symbols().iter();
                let labels = labels.filter(|it| it.kind == SymbolKind::Label && it.name == *name);
                let mut offsets = code.source().places_of_function(name);
                offsets.extend(labels.map(|it| it.offset).filter(|&it| code.is_code(it)));
                offsets
            }
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Location::Offset { offset, .. } => write!(f, "*{offset:#x}"),
            Location::Line { file, line } => write!(f, "{file}:{line}"),
            Location::Name(name) => f.write_str(name),
        }
    }
}
