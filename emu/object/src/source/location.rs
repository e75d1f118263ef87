//! Location expressions, as clang writes them for AMDGPU.
//!
//! They cannot be run as DWARF defines them. A variable's expression ends in `N swap xderef`,
//! which only names the address space that it was declared in, and which stays after the variable
//! has moved to a register: `bregx v3+0, 5, swap, xderef` means "in v3". So the few forms that
//! clang uses are recognised, and any other counts as unavailable.

use gimli::{LittleEndian, Operation};

use super::entries::{Described, EVERYWHERE, Unit};
use super::types::{Kind, Type};
use crate::debug_section::Reader;

pub const OPTIMIZED_OUT: &str = "optimized out";
pub const NO_FRAME: &str = "unavailable: the frame is not set up here";
pub const UNKNOWN_LDS: &str = "unavailable: the compiler does not give its LDS address";

const MAX_PIECE_BYTES: u64 = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// With the reason, in a few words.
    Missing(&'static str),
    /// An offset in the image.
    Image(u64),
    Lds(u64),
    /// In private memory, at `offset` from an SGPR's value divided by `scale`, or from 0.
    Frame {
        register: Option<u8>,
        scale: u32,
        offset: i64,
    },
    /// In registers and constants, lowest bytes first. Any bytes after them are missing.
    Pieces(Vec<Piece>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub size: u64,
    pub storage: Storage,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    Missing,
    Scalar(u8),
    Vector(u8),
    Accumulator(u8),
    /// As many bytes as the piece has.
    Constant(Vec<u8>),
}

/// What an expression says, before its function's frame is taken into account.
pub enum Said {
    Here(Location),
    InFrame(i64),
    InLds,
}

type Step<'a> = Operation<Reader<'a>>;

fn steps<'a>(described: &'a Described, unit: &Unit) -> Option<Vec<Step<'a>>> {
    let expression = gimli::Expression(Reader::new(&described.expression, LittleEndian));
    let (mut operations, mut steps) = (expression.operations(unit.encoding), Vec::new());
    while let Some(step) = operations.next().ok()? {
        steps.push(step);
    }
    Some(steps)
}

/// Takes out each `N swap xderef`, and gives the last N.
fn remove_spaces(steps: &mut Vec<Step>) -> Option<u64> {
    let mut space = None;
    for step in std::mem::take(steps) {
        match (&steps[..], &step) {
            (
                [.., Step::UnsignedConstant { value }, Step::Swap],
                Step::Deref { space: true, .. },
            ) => {
                space = Some(*value);
                steps.truncate(steps.len() - 2);
            }
            _ => steps.push(step),
        }
    }
    space
}

/// The SGPR that a function's `DW_AT_frame_base` names.
pub fn frame_register(described: &Described, unit: &Unit) -> Option<u8> {
    match steps(described, unit)?[..] {
        [Step::Register { register }] => match storage_of(register) {
            Storage::Scalar(number) => Some(number),
            _ => None,
        },
        _ => None,
    }
}

pub fn interpret(described: &Described, unit: &Unit, ty: &Type, frame: Option<u8>) -> Option<Said> {
    let mut steps = steps(described, unit)?;
    let space = remove_spaces(&mut steps);
    // Conversions between integers of 32 bits or more keep a register's bits.
    if !described.narrows && matches!(ty.kind, Kind::Integer { .. }) && ty.size <= 4 {
        steps.retain(|step| !matches!(step, Step::Convert { .. }));
    }
    let lds = if unit.has_new_spaces { 3 } else { 2 };
    Some(match steps[..] {
        [Step::Address { .. } | Step::AddressIndex { .. }] if space == Some(lds) => Said::InLds,
        [Step::Address { .. } | Step::AddressIndex { .. }] => {
            // Address 0 stands for a symbol that was dropped.
            Said::Here(Location::Image(described.address.filter(|&at| at != 0)?))
        }
        [Step::FrameOffset { offset }] => Said::InFrame(offset),
        [
            Step::RegisterOffset {
                register, offset, ..
            },
        ] if frame.is_some_and(|frame| storage_of(register) == Storage::Scalar(frame)) => {
            // For a pointer, this may also be the value: an address in the frame.
            let is_pointer = matches!(ty.kind, Kind::Pointer { .. });
            let is_certain = space.is_none() || !is_pointer || described.range == EVERYWHERE;
            is_certain.then_some(Said::InFrame(offset))?
        }
        [.., Step::Piece { .. }] => {
            let parts = steps.split_inclusive(|step| matches!(step, Step::Piece { .. }));
            let pieces = parts.map(|part| match part {
                [
                    rest @ ..,
                    Step::Piece {
                        size_in_bits,
                        bit_offset: None,
                    },
                ] => piece(rest, size_in_bits / 8, space.is_some(), frame),
                _ => None,
            });
            Said::Here(Location::Pieces(pieces.collect::<Option<_>>()?))
        }
        _ => {
            // A register may hold the address of an aggregate that is passed by reference.
            let is_aggregate = matches!(ty.kind, Kind::Record(_) | Kind::Array { .. });
            let whole = piece(&steps, ty.size, space.is_some() && !is_aggregate, frame)?;
            Said::Here(Location::Pieces(vec![whole]))
        }
    })
}

fn piece(steps: &[Step], size: u64, has_space: bool, frame: Option<u8>) -> Option<Piece> {
    let number = |value: u64| Storage::constant(&value.to_le_bytes(), size);
    let storage = match *steps {
        _ if size > MAX_PIECE_BYTES => return None,
        [Step::UnsignedConstant { value }, Step::StackValue] => number(value),
        [
            Step::UnsignedConstant { value },
            Step::Not,
            Step::StackValue,
        ] => number(!value),
        [Step::SignedConstant { value }, Step::StackValue] => number(value as u64),
        [Step::ImplicitValue { data }] => Storage::constant(data.slice(), size),
        _ if size > 4 => Storage::Missing,
        [Step::Register { register }] => storage_of(register),
        [
            Step::RegisterOffset {
                register,
                offset: 0,
                ..
            },
        ] if has_space => storage_of(register),
        [
            Step::RegisterOffset {
                register,
                offset: 0,
                ..
            },
            Step::StackValue,
        ] => storage_of(register),
        _ => Storage::Missing,
    };
    let is_frame = frame.is_some_and(|frame| storage == Storage::Scalar(frame));
    let storage = if is_frame { Storage::Missing } else { storage };
    Some(Piece { size, storage })
}

impl Storage {
    pub(super) fn constant(bytes: &[u8], size: u64) -> Storage {
        let bytes = bytes.get(..size as usize);
        bytes.map_or(Storage::Missing, |bytes| Storage::Constant(bytes.to_vec()))
    }
}

/// By the numbering of LLVM's AMDGPUUsage, for waves of 64 lanes.
fn storage_of(register: gimli::Register) -> Storage {
    match register.0 {
        number @ 32..96 => Storage::Scalar((number - 32) as u8),
        number @ 1088..1126 => Storage::Scalar((number - 1024) as u8),
        number @ 2560..2816 => Storage::Vector((number - 2560) as u8),
        number @ 3072..3328 => Storage::Accumulator((number - 3072) as u8),
        _ => Storage::Missing,
    }
}
