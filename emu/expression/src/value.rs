//! Typed values, uniform or per lane.

use std::fmt;

use gcnemu_diagnostic::{Error, Result};
use gcnemu_object::source::{Kind, Space, Type};
use smallvec::{SmallVec, smallvec};

use crate::cell::{Cause, Cell, Data, Fault, Home};
use crate::number::Number;
use crate::types::{self, Scalar};
use crate::{Column, Format, LANES, State, error_at};

/// The most of one value that is read for each lane. Its parts can be read one by one.
pub const MAX_READ_BYTES: u64 = 16 << 10;

/// One item for all lanes, which needs no allocation, or one for each.
pub type PerLane<T> = SmallVec<[T; 1]>;

pub type Numbers = PerLane<std::result::Result<Number, Fault>>;

#[derive(Clone)]
pub struct Value {
    pub(crate) ty: Type,
    pub(crate) cells: PerLane<Cell>,
    pub(crate) style: Style,
    /// The lane that it was taken from, whose private memory it points into.
    pub(crate) owner: Option<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Typed,
    /// A register without a suffix: bits that may stand for anything.
    Untyped,
    /// The same, shown in hexadecimal.
    Mask,
}

impl Value {
    /// An unsigned 64-bit number.
    pub fn uniform(number: u64) -> Value {
        Value::constant(types::U64, number.into())
    }

    /// `element` is a type's name, such as `f32`. With none that is known, it points at `void`.
    pub fn pointer(space: Space, address: u64, element: Option<&str>) -> Value {
        let element = element.and_then(types::named).unwrap_or(Type::VOID);
        Value::constant(element.pointer_to(space), address.into())
    }

    pub fn address_of_code(address: u64) -> Value {
        let ty = Type {
            name: "void (*)()".into(),
            ..Type::VOID.pointer_to(Space::Global)
        };
        Value::constant(ty, address.into())
    }

    /// Whether its lanes may differ.
    pub fn is_per_lane(&self) -> bool {
        self.cells.len() > 1
    }

    pub fn is_float(&self) -> bool {
        types::is_float(&self.ty)
    }

    pub fn in_lane(&self, lane: usize) -> Value {
        let owner = if self.is_per_lane() {
            Some((lane % LANES) as u8)
        } else {
            self.owner
        };
        Value {
            owner,
            ..self.with_cells(smallvec![self.cell(lane).clone()])
        }
    }

    /// A number as C would convert it, or the address of an array.
    pub fn as_u64(&self, lane: usize) -> Result<u64> {
        let cell = self.cell(lane);
        match (types::scalar_of(&self.ty), self.pointee(lane)) {
            (Some(scalar), _) => {
                let bits = cell.bits().map_err(|fault| fault.error(None))?;
                Ok(scalar.decode(bits).integer() as u64)
            }
            (None, Some((_, address))) => Ok(address),
            (None, None) => Err(Error::input(format!("`{}` is not a number", self.ty.name))),
        }
    }

    /// Where a dump of memory starts: at a pointer's target, at an array, or at an address.
    pub fn address(&self, state: &dyn State, lane: usize) -> Result<(Space, u64)> {
        let (space, address) = match self.pointee(lane) {
            Some(pointee) => pointee,
            None if types::is_float(&self.ty) => {
                return Err(Error::input(format!(
                    "`{}` is not an address",
                    self.ty.name
                )));
            }
            None => (Space::Global, self.as_u64(lane)?),
        };
        Ok(state.apertures().resolve(space, address))
    }

    pub(crate) fn pointee(&self, lane: usize) -> Option<(Space, u64)> {
        let cell = self.cell(lane);
        match (&self.ty.kind, cell.home) {
            (Kind::Pointer { space, .. }, _) => Some((*space, cell.bits().ok()? as u64)),
            (Kind::Array { .. }, Home::Memory { space, address, .. }) => Some((space, address)),
            _ => None,
        }
    }

    /// The same bits as the numbers that `format` shows, so that what is typed over that text can
    /// be stored. It stays as it is if the format names no type that divides it.
    pub fn seen_in(&self, format: Format) -> Value {
        let seen = format
            .ty(self.ty.size)
            .and_then(|ty| self.seen_as(ty, 1).ok());
        seen.unwrap_or_else(|| self.clone())
    }

    /// A pointer into LDS or private memory as a generic one. Anything else stays as it is.
    pub(crate) fn as_generic(&self, state: &dyn State) -> Value {
        let Kind::Pointer {
            space: space @ (Space::Lds | Space::Scratch),
            target,
            ..
        } = &self.ty.kind
        else {
            return self.clone();
        };
        let generic = |bits| Number::Integer(state.apertures().generic(*space, bits as u64).into());
        let addresses = self.cells.iter().map(|cell| cell.bits().map(generic));
        Value {
            owner: self.owner,
            ..Value::of_numbers(target.get().pointer_to(Space::Global), addresses)
        }
    }

    pub fn type_name(&self) -> String {
        self.ty.name.to_string()
    }

    /// The format of the numbers that a pointer points at, or that an array holds.
    pub fn element(&self) -> Option<Format> {
        let mut ty = match &self.ty.kind {
            Kind::Pointer { target, .. } => target.get(),
            Kind::Array { .. } => self.ty.clone(),
            _ => return None,
        };
        while let Kind::Array { element, .. } = &ty.kind {
            ty = Type::clone(element);
        }
        Format::of_scalar(types::scalar_of(&ty)?)
    }

    pub(crate) fn new(ty: Type, cells: PerLane<Cell>) -> Value {
        Value {
            ty,
            cells,
            style: Style::Typed,
            owner: None,
        }
    }

    pub(crate) fn constant(ty: Type, bits: u128) -> Value {
        let cell = Cell::of_bits(Ok(bits), ty.size);
        Value::new(ty, smallvec![cell])
    }

    /// Converts numbers to a scalar type.
    pub(crate) fn of_numbers(
        ty: Type,
        numbers: impl IntoIterator<Item = std::result::Result<Number, Fault>>,
    ) -> Value {
        let scalar = types::scalar_of(&ty).unwrap_or(Scalar::Bool);
        let bits = numbers
            .into_iter()
            .map(|number| number.map(|number| scalar.encode(number)));
        let cells = bits.map(|bits| Cell::of_bits(bits, ty.size)).collect();
        Value::new(ty, cells)
    }

    pub(crate) fn with_cells(&self, cells: PerLane<Cell>) -> Value {
        Value {
            ty: self.ty.clone(),
            cells,
            ..*self
        }
    }

    pub(crate) fn cell(&self, lane: usize) -> &Cell {
        in_lane(&self.cells, lane)
    }

    /// The bytes at `offset`, as another type.
    pub(crate) fn part(&self, offset: u64, ty: Type) -> Value {
        let cells = self
            .cells
            .iter()
            .map(|cell| cell.part(offset, ty.size))
            .collect();
        Value {
            owner: self.owner,
            ..Value::new(ty, cells)
        }
    }

    /// Fetches what is still in memory. With a column, a failure may become an error.
    pub(crate) fn read(mut self, state: &dyn State, column: impl Into<Option<Column>>) -> Value {
        let (size, column) = (self.ty.size.min(MAX_READ_BYTES) as usize, column.into());
        for cell in &mut self.cells {
            if let Home::Memory {
                space,
                address,
                lane,
            } = cell.home
                && cell
                    .data
                    .bytes()
                    .map_or(matches!(cell.data, Data::Unread), |b| b.len() < size)
            {
                let mut bytes = smallvec![0; size];
                let cause = Cause::Unreadable(space, address);
                let (space, address) = state.apertures().resolve(space, address);
                cell.data = match size == 0
                    || state
                        .read(space, address, lane.into(), &mut bytes)
                        .is_some()
                {
                    true => Data::Bytes(bytes),
                    false => Data::Missing(Fault { cause, column }),
                };
            }
        }
        self
    }

    /// The numbers of a scalar that has been read.
    pub(crate) fn numbers(&self, column: Column) -> Result<Numbers> {
        let scalar = types::scalar_of(&self.ty).ok_or_else(|| {
            let hint = match self.ty.kind {
                Kind::Array { .. } => "; pick one of its elements",
                Kind::Record(_) => "; pick one of its members",
                _ => "",
            };
            error_at(column, format!("`{}` is not a number{hint}", self.ty.name))
        })?;
        let number = |cell: &Cell| match cell.bits() {
            Ok(bits) => Ok(scalar.decode(bits)),
            Err(fault) => Err(fault.needed_at(column)),
        };
        Ok(self.cells.iter().map(number).collect())
    }

    pub(crate) fn integers(&self, column: Column) -> Result<Numbers> {
        if types::is_float(&self.ty) {
            return Err(error_at(
                column,
                format!("an integer is needed, not `{}`", self.ty.name),
            ));
        }
        self.numbers(column)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}) {}", self.ty.name, self.text(0, Format::Natural))
    }
}

/// One lane's item, from a list that has one for each or one for all.
pub fn in_lane<T>(items: &[T], lane: usize) -> &T {
    &items[if items.len() == 1 { 0 } else { lane % LANES }]
}

/// The items of two such lists, lane by lane.
pub fn paired<'a, A, B>(left: &'a [A], right: &'a [B]) -> impl Iterator<Item = (&'a A, &'a B)> {
    (0..left.len().max(right.len())).map(|lane| (in_lane(left, lane), in_lane(right, lane)))
}
