//! One lane of a value: its bytes, and where they live.

use std::fmt;
use std::ops::Range;

use gcnemu_diagnostic::Error;
use gcnemu_object::source::{OPTIMIZED_OUT, Space};
use smallvec::SmallVec;

use crate::number::bits_of;
use crate::{Column, Register, error_at};

#[derive(Clone)]
pub struct Cell {
    pub home: Home,
    pub data: Data,
}

#[derive(Clone, Copy)]
pub enum Home {
    Nowhere,
    Memory {
        space: Space,
        address: u64,
        lane: u8,
    },
    /// From byte `start` of consecutive registers.
    Registers {
        first: Register,
        lane: u8,
        start: u8,
    },
}

#[derive(Clone)]
pub enum Data {
    /// Memory is read only when its contents are needed, so `array[i]` reads one element.
    Unread,
    /// Of a very large value, only the first.
    Bytes(SmallVec<[u8; 16]>),
    /// Of a variable that is partly optimised out.
    Partial(Vec<Option<u8>>),
    Missing(Fault),
}

/// Why a lane has no value.
#[derive(Clone, Copy)]
pub struct Fault {
    pub cause: Cause,
    /// Where the value was needed. Without one, it is merely shown as missing.
    pub column: Option<Column>,
}

#[derive(Clone, Copy)]
pub enum Cause {
    Unavailable(&'static str),
    Unreadable(Space, u64),
    DivisionByZero,
    Shift { count: i64, width: u8 },
    Lane(i64),
    Index { index: i64, count: u64 },
}

impl Cause {
    pub fn at(self, column: Column) -> Fault {
        Fault {
            cause: self,
            column: Some(column),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Cause::Unavailable(reason) => f.write_str(reason),
            Cause::Unreadable(space, address) => {
                let memory = match space {
                    Space::Global => "memory",
                    Space::Lds => "LDS",
                    Space::Scratch => "private memory",
                };
                write!(f, "cannot read {memory} at {address:#x}")
            }
            Cause::DivisionByZero => f.write_str("division by zero"),
            Cause::Shift { count, width } => {
                write!(f, "a shift by {count} of a {width}-bit number")
            }
            Cause::Lane(lane) => write!(f, "there is no lane {lane}: lanes are 0 to 63"),
            Cause::Index { index, count } => write!(f, "there is no element {index} among {count}"),
        }
    }
}

impl Fault {
    pub fn needed_at(self, column: Column) -> Fault {
        self.cause.at(self.column.unwrap_or(column))
    }

    pub fn error(self, lane: Option<usize>) -> Error {
        let lane = lane
            .map(|lane| format!("lane {lane}: "))
            .unwrap_or_default();
        let message = match self.cause {
            Cause::Unavailable(reason) => format!("{lane}the value is {reason}"),
            cause => format!("{lane}{cause}"),
        };
        match self.column {
            Some(column) => error_at(column, message),
            None => Error::input(message),
        }
    }
}

const HOLE: Fault = Fault {
    cause: Cause::Unavailable(OPTIMIZED_OUT),
    column: None,
};

impl Data {
    pub fn from_partial(bytes: Vec<Option<u8>>) -> Data {
        match bytes.iter().copied().collect() {
            Some(whole) => Data::Bytes(whole),
            None if bytes.iter().all(Option::is_none) => Data::Missing(HOLE),
            None => Data::Partial(bytes),
        }
    }

    pub fn bytes(&self) -> Result<&[u8], Fault> {
        match self {
            Data::Bytes(bytes) => Ok(bytes),
            Data::Missing(fault) => Err(*fault),
            Data::Unread | Data::Partial(_) => Err(HOLE),
        }
    }

    pub fn part(&self, offset: u64, size: u64) -> Data {
        // A large part may be there only in its beginning, as a large whole is.
        let within = |length: usize| -> Option<Range<usize>> {
            let end = offset.checked_add(size)?.min(length as u64);
            (end.checked_sub(offset)? >= size.min(16)).then_some(offset as usize..end as usize)
        };
        match self {
            Data::Bytes(bytes) => within(bytes.len()).map_or(Data::Unread, |range| {
                Data::Bytes(SmallVec::from_slice(&bytes[range]))
            }),
            Data::Partial(bytes) => within(bytes.len()).map_or(Data::Unread, |range| {
                Data::from_partial(bytes[range].to_vec())
            }),
            Data::Unread | Data::Missing(_) => self.clone(),
        }
    }
}

impl Cell {
    pub fn of_bytes(bytes: &[u8]) -> Cell {
        Cell {
            home: Home::Nowhere,
            data: Data::Bytes(SmallVec::from_slice(bytes)),
        }
    }

    pub fn of_bits(bits: Result<u128, Fault>, size: u64) -> Cell {
        match bits {
            Ok(bits) => Cell::of_bytes(&bits.to_le_bytes()[..size as usize]),
            Err(fault) => Cell::missing(fault),
        }
    }

    pub fn joined(parts: impl Iterator<Item = Data>) -> Cell {
        let mut bytes = Vec::new();
        for part in parts {
            match part.bytes() {
                Ok(part) => bytes.extend(part),
                Err(fault) => return Cell::missing(fault),
            }
        }
        Cell::of_bytes(&bytes)
    }

    pub fn missing(fault: Fault) -> Cell {
        Cell {
            home: Home::Nowhere,
            data: Data::Missing(fault),
        }
    }

    pub fn in_memory(space: Space, address: u64, lane: usize) -> Cell {
        let address = if space == Space::Global {
            address
        } else {
            address & u64::from(u32::MAX)
        };
        Cell {
            home: Home::Memory {
                space,
                address,
                lane: lane as u8,
            },
            data: Data::Unread,
        }
    }

    pub fn bits(&self) -> Result<u128, Fault> {
        self.data.bytes().map(bits_of)
    }

    /// The fault that makes this lane an error, and not just a value that is missing.
    pub fn failure(&self) -> Option<Fault> {
        self.bits().err().filter(|fault| fault.column.is_some())
    }

    pub fn part(&self, offset: u64, size: u64) -> Cell {
        let home = match self.home {
            Home::Nowhere => Home::Nowhere,
            Home::Memory {
                space,
                address,
                lane,
            } => Cell::in_memory(space, address.wrapping_add(offset), lane.into()).home,
            Home::Registers { first, lane, start } => {
                let start = u8::try_from(offset)
                    .ok()
                    .and_then(|offset| start.checked_add(offset));
                start.map_or(Home::Nowhere, |start| Home::Registers {
                    first,
                    lane,
                    start,
                })
            }
        };
        Cell {
            home,
            data: self.data.part(offset, size),
        }
    }
}
