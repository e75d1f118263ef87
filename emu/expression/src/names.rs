//! The values of names: registers, source variables, and what the debugger defines.

use gcnemu_diagnostic::Result;
use gcnemu_object::source::{Location, NO_FRAME, OPTIMIZED_OUT, Piece, Space, Storage, Variable};

use smallvec::smallvec;

use crate::cell::{Cause, Cell, Data, Fault, Home};
use crate::parts::members_of;
use crate::register::{self, Register, Run};
use crate::value::{MAX_READ_BYTES, PerLane, Style, Value};
use crate::{Column, LANES, State, error_at, ids, suggestion, types};

const NOT_SAVED: &str = "not saved";

#[derive(Clone, Debug)]
pub struct Local {
    pub name: String,
    pub is_parameter: bool,
    pub value: Value,
}

/// The variables in scope in the frame, innermost block first.
pub fn locals(state: &dyn State) -> Vec<Local> {
    let frame = state.frame();
    let local = |variable: &Variable| Local {
        name: variable.name.clone(),
        is_parameter: variable.is_parameter,
        value: value_of(variable, state).read(state, None),
    };
    state
        .source()
        .locals(frame.offset, frame.scope)
        .iter()
        .map(local)
        .collect()
}

/// The names after a dollar that are neither numbered nor the debugger's own.
pub fn dollar_names() -> impl Iterator<Item = &'static str> {
    register::special_names()
        .chain(ids::NAMES.map(|id| id.0))
        .chain(["pc"])
}

pub fn dollar(name: &str, state: &dyn State, column: Column) -> Result<Value> {
    state.named(name).ok_or_else(|| {
        let known = dollar_names().map(|name| format!("${name}"));
        let hint = suggestion(&name.to_ascii_lowercase(), known);
        error_at(column, format!("unknown name `{name}`{hint}"))
    })
}

/// Registers in all lanes, or in just one.
pub fn registers(
    run: Run,
    name: &str,
    lane: Option<u8>,
    state: &dyn State,
    column: Column,
) -> Result<Value> {
    let (Run { count, is_mask, .. }, processor) = (run, state.processor());
    let first = run
        .first_on(processor)
        .ok_or_else(|| error_at(column, format!("{processor} has no register `{name}`")))?;
    let lanes = match lane {
        Some(lane) => lane..lane + 1,
        None => 0..if first.is_per_lane() { LANES as u8 } else { 1 },
    };
    let empty = |lane| Cell {
        home: Home::Registers {
            first,
            lane,
            start: 0,
        },
        ..Cell::of_bytes(&[])
    };
    let mut cells = PerLane::from_iter(lanes.clone().map(empty));
    for register in (0..count).map(|index| first.plus(index)) {
        let dwords = dwords(register, state).ok_or_else(|| {
            error_at(column, format!("this kernel has no register `${register}`"))
        })?;
        for (cell, dword) in cells.iter_mut().zip(&dwords[lanes.start.into()..]) {
            if let Data::Bytes(bytes) = &mut cell.data {
                bytes.extend_from_slice(&dword.to_le_bytes());
            }
        }
    }
    let ty = match count {
        1 => types::U32,
        2 => types::U64,
        _ => types::U32.array_of(count.into(), true),
    };
    let style = if is_mask { Style::Mask } else { Style::Untyped };
    Ok(Value {
        style,
        owner: lane,
        ..Value::new(ty, cells)
    })
}

fn dwords(register: Register, state: &dyn State) -> Option<[u32; LANES]> {
    match register.is_per_lane() {
        true => state.vector(register),
        false => state.scalar(register).map(|dword| [dword; LANES]),
    }
}

pub fn bare(name: &str, state: &dyn State, column: Column) -> Result<Value> {
    let (source, frame) = (state.source(), state.frame());
    let locals = source.locals(frame.offset, frame.scope);
    let local = |name| locals.iter().find(|local| local.name == name);
    if let Some(variable) = local(name) {
        let is_lost = variable.is_parameter && matches!(variable.location, Location::Missing(_));
        let given = is_lost.then(|| state.as_given(name)).flatten();
        return Ok(given.unwrap_or_else(|| value_of(variable, state)));
    }
    let this = local("this").and_then(|this| value_of(this, state).read(state, None).target(state));
    let members = this
        .as_ref()
        .map(|this| members_of(&this.ty))
        .unwrap_or_default();
    if let Some(this) = this.filter(|_| members.iter().any(|member| member.0 == name)) {
        return this.member(name, state, column);
    }
    let global = source
        .global(frame.offset, frame.scope, name)
        .map(|global| value_of(&global, state));
    let found = match global {
        Some(global)
            if global.total_fault().is_none() && !global.ty.name.contains("__HIP_Coordinates") =>
        {
            Some(global)
        }
        // HIP's `threadIdx` is a variable without contents, and a symbol may have a place.
        global => state
            .ids()
            .built_in(name)
            .or_else(|| state.named(name))
            .or(global),
    };
    found.or_else(|| constant(name)).ok_or_else(|| {
        let locals = locals.iter().map(|local| local.name.clone());
        let members = members.into_iter().map(|member| member.0);
        let known = locals
            .chain(members)
            .chain(source.global_names().map(String::from));
        let is_register =
            register::named(&name.to_ascii_lowercase()).is_some_and(|run| run.is_ok());
        let hint = match is_register || dollar_names().any(|known| known == name) {
            true => format!("; did you mean `${name}`?"),
            false => suggestion(name, known),
        };
        error_at(column, format!("unknown name `{name}`{hint}"))
    })
}

/// The words that values are shown as.
fn constant(name: &str) -> Option<Value> {
    Some(match name {
        "true" | "false" => Value::constant(types::BOOL, (name == "true").into()),
        "inf" => Value::constant(types::DOUBLE, f64::INFINITY.to_bits().into()),
        "nan" | "NaN" => Value::constant(types::DOUBLE, f64::NAN.to_bits().into()),
        _ => return None,
    })
}

fn missing(reason: &'static str) -> PerLane<Cell> {
    smallvec![Cell::missing(Fault {
        cause: Cause::Unavailable(reason),
        column: None
    })]
}

fn value_of(variable: &Variable, state: &dyn State) -> Value {
    let frame = state.frame();
    let shared = |space, address| smallvec![Cell::in_memory(space, address, frame.lane % LANES)];
    let cells = match &variable.location {
        Location::Missing(reason) => missing(reason),
        Location::Image(offset) => shared(Space::Global, frame.base.wrapping_add(*offset)),
        Location::Lds(address) => shared(Space::Lds, *address),
        Location::Frame {
            register: Some(..32 | 35..),
            ..
        } if !frame.is_innermost_call => missing(NOT_SAVED),
        &Location::Frame {
            register,
            scale,
            offset,
        } => {
            let pointer = register.map_or(Some(0), |number| state.scalar(Register::Scalar(number)));
            // Frames are made of dwords, so any other pointer is not what it is taken for.
            match pointer.filter(|pointer| pointer.is_multiple_of(4 * scale)) {
                None => missing(NO_FRAME),
                Some(pointer) => {
                    let address = u64::from(pointer / scale).wrapping_add_signed(offset);
                    (0..LANES)
                        .map(|lane| Cell::in_memory(Space::Scratch, address, lane))
                        .collect()
                }
            }
        }
        Location::Pieces(pieces) => in_pieces(pieces, variable.ty.size, state),
    };
    Value::new(variable.ty.clone(), cells).followed(state)
}

fn register_of(piece: &Piece) -> Option<Register> {
    match piece.storage {
        Storage::Scalar(number) => Some(Register::Scalar(number)),
        Storage::Vector(number) => Some(Register::Vector(number)),
        Storage::Accumulator(number) => Some(Register::Accumulator(number)),
        Storage::Missing | Storage::Constant(_) => None,
    }
}

fn in_pieces(pieces: &[Piece], size: u64, state: &dyn State) -> PerLane<Cell> {
    let registers = || pieces.iter().filter_map(register_of);
    if registers().next().is_some() && !state.frame().is_innermost_call {
        return missing(NOT_SAVED);
    }
    if size > MAX_READ_BYTES {
        return missing(OPTIMIZED_OUT);
    }
    let size = size as usize;
    let mut lanes = vec![
        Vec::new();
        if registers().any(Register::is_per_lane) {
            LANES
        } else {
            1
        }
    ];
    for piece in pieces {
        let dwords = register_of(piece).and_then(|register| dwords(register, state));
        for (lane, bytes) in lanes.iter_mut().enumerate() {
            let end = size.min(bytes.len() + piece.size as usize);
            match (&piece.storage, dwords) {
                (Storage::Constant(constant), _) => {
                    bytes.extend(constant.iter().copied().map(Some))
                }
                (_, Some(dwords)) => bytes.extend(dwords[lane].to_le_bytes().map(Some)),
                _ => {}
            }
            bytes.resize(end, None);
        }
    }
    // It can be assigned to if it fills consecutive registers.
    let first = pieces.first().and_then(register_of).filter(|&first| {
        let fits = |(piece, index): (&Piece, usize)| {
            register_of(piece) == Some(first.plus(index as u8))
                && piece.size as usize == (size - 4 * index).min(4)
        };
        pieces.len() == size.div_ceil(4) && pieces.iter().zip(0..).all(fits)
    });
    let cell = |(mut bytes, lane): (Vec<_>, u8)| {
        bytes.resize(size, None);
        let home = first.map_or(Home::Nowhere, |first| Home::Registers {
            first,
            lane,
            start: 0,
        });
        Cell {
            home,
            data: Data::from_partial(bytes),
        }
    };
    lanes.into_iter().zip(0..).map(cell).collect()
}
