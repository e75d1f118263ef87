//! Where values live, and what storing in them writes.

use std::ops::Range;

use gcnemu_diagnostic::{Error, Result};
use gcnemu_object::source::{Kind, Space, Type};

use crate::cell::{Cell, Fault, Home};
use crate::float::Precision;
use crate::number::{Number, bits_of};
use crate::state::Apertures;
use crate::types::Scalar;
use crate::value::{MAX_READ_BYTES, Style, Value};
use crate::{Register, State, lanes_in, types};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// Some of the four bytes of one register. A scalar register has no lane.
    Bits {
        register: Register,
        lane: Option<u8>,
        bytes: Range<u8>,
    },
    /// `lane` is 0 except in [`Space::Scratch`]. The address is never a generic one.
    Memory {
        space: Space,
        address: u64,
        lane: u8,
        len: u32,
    },
}

/// Bytes to put in a place, as many as it has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    pub place: Place,
    pub bytes: Vec<u8>,
}

impl Place {
    fn size(&self) -> usize {
        match self {
            Place::Bits { bytes, .. } => bytes.len(),
            Place::Memory { len, .. } => *len as usize,
        }
    }
}

fn places_of(cell: &Cell, size: u64, apertures: Apertures) -> Vec<Place> {
    match (cell.home, u32::try_from(size)) {
        (
            Home::Memory {
                space,
                address,
                lane,
            },
            Ok(len @ 1..),
        ) => {
            let (space, address) = apertures.resolve(space, address);
            let lane = if space == Space::Scratch { lane } else { 0 };
            vec![Place::Memory {
                space,
                address,
                lane,
                len,
            }]
        }
        (Home::Registers { first, lane, start }, Ok(size @ 1..=128)) => {
            let (start, end) = (u32::from(start), u32::from(start) + size);
            let place = |index: u32| Place::Bits {
                register: first.plus(index as u8),
                lane: first.is_per_lane().then_some(lane),
                bytes: start.saturating_sub(4 * index) as u8..(end - 4 * index).min(4) as u8,
            };
            (start / 4..end.div_ceil(4)).map(place).collect()
        }
        _ => Vec::new(),
    }
}

impl Value {
    /// Where an lvalue lives, in all its lanes but those where it could not be read.
    pub fn places(&self, state: &dyn State) -> Vec<Place> {
        let cells = self.cells.iter().filter(|cell| cell.failure().is_none());
        cells
            .flat_map(|cell| places_of(cell, self.ty.size, state.apertures()))
            .collect()
    }

    /// The writes that store `new` here. If this is per lane, they cover only `lanes`. If it is
    /// not, `new` must be the same in all of `lanes`.
    pub fn assigned(&self, new: &Value, state: &dyn State, lanes: u64) -> Result<Vec<Write>> {
        let mut stores = Vec::new();
        for lane in lanes_in(if self.is_per_lane() || new.is_per_lane() {
            lanes
        } else {
            1
        }) {
            let places = places_of(self.cell(lane), self.ty.size, state.apertures());
            if let [Place::Bits { register, .. }] = places[..]
                && register.is_counter()
            {
                return Err(Error::input(format!("`${register}` cannot be assigned to")));
            }
            if let Some(fault) = self.cell(lane).failure() {
                return Err(fault.error(self.is_per_lane().then_some(lane)));
            }
            if places.is_empty() {
                return Err(match self.cell(lane).bits() {
                    Ok(_) => {
                        Error::input("only a register, a variable or memory can be assigned to")
                    }
                    Err(fault) => fault.error(None),
                });
            }
            stores.push((places, self.stored(new, state, lane)?));
        }
        if !self.is_per_lane() {
            stores.dedup();
            if stores.len() > 1 {
                return Err(
                    Error::input("the lanes have different values, but share this place")
                        .note("pick one with lane(VALUE, N)"),
                );
            }
        }
        let mut writes = Vec::new();
        for (places, bytes) in stores {
            let mut bytes = bytes.into_iter();
            for place in places {
                let share = bytes.by_ref().take(place.size()).collect();
                writes.push(Write {
                    place,
                    bytes: share,
                });
            }
        }
        Ok(writes)
    }

    /// The bytes that one lane of this holds once `new` is stored in it.
    fn stored(&self, new: &Value, state: &dyn State, lane: usize) -> Result<Vec<u8>> {
        let failed = |fault: Fault| fault.error(new.is_per_lane().then_some(lane));
        let is_untyped = self.style != Style::Typed;
        let bytes = new.cell(lane).data.bytes().map_err(failed)?;
        let pointee = new.pointee(lane).filter(|_| {
            !matches!(
                new.ty.kind,
                Kind::Array {
                    is_vector: true,
                    ..
                }
            )
        });
        let number = match (
            types::scalar_of(&new.ty),
            pointee,
            types::space_of(&self.ty),
        ) {
            (_, Some((from, address)), Some(Space::Global)) => Some(Number::Integer(
                state.apertures().generic(from, address).into(),
            )),
            (_, Some((from, _)), Some(to)) if from != to => return Err(self.refusal(new)),
            (_, _, Some(_)) if types::is_float(&new.ty) => return Err(self.refusal(new)),
            (Some(scalar), ..) => Some(scalar.decode(bits_of(bytes))),
            (None, ..) => pointee.map(|(_, address)| Number::Integer(address.into())),
        };
        let (Some(number), Some(mut scalar)) = (number, types::scalar_of(&self.ty)) else {
            return self.stored_whole(new, state, lane, bytes);
        };
        if is_untyped && types::is_float(&new.ty) {
            scalar =
                Scalar::Float(Precision::of_size(self.ty.size).ok_or_else(|| self.refusal(new))?);
        }
        let kept = match self.ty.kind {
            Kind::Bits { .. } => self.cell(lane).bits().map_err(failed)? & !scalar.mask(),
            _ => 0,
        };
        Ok((kept | scalar.encode(number)).to_le_bytes()[..self.ty.size as usize].to_vec())
    }

    /// The same where either side is an array or a record. `bytes` are those of `new`.
    fn stored_whole(
        &self,
        new: &Value,
        state: &dyn State,
        lane: usize,
        bytes: &[u8],
    ) -> Result<Vec<u8>> {
        if self.ty.size > MAX_READ_BYTES || bytes.len() as u64 != new.ty.size {
            return Err(Error::input(format!(
                "at most {MAX_READ_BYTES} bytes can be assigned at once"
            )));
        }
        let plain = |ty: &Type| ty.name.trim_start_matches("const ").to_owned();
        match (&self.ty.kind, &new.ty.kind) {
            (
                Kind::Array {
                    element: to, count, ..
                },
                Kind::Array {
                    element: from,
                    count: given,
                    ..
                },
            ) if count == given && (1..=self.ty.size).contains(&to.size.saturating_mul(*count)) => {
                let (whole, new, mut bytes) = (self.in_lane(lane), new.in_lane(lane), Vec::new());
                for index in 0..*count {
                    let element = Value {
                        style: self.style,
                        ..whole.part(index * to.size, Type::clone(to))
                    };
                    let given = new.part(index.wrapping_mul(from.size), Type::clone(from));
                    bytes.extend(element.stored(&given, state, lane)?);
                }
                // A vector of three has the room of four.
                bytes.resize(self.ty.size as usize, 0);
                Ok(bytes)
            }
            _ if new.ty.size == self.ty.size
                && (self.style != Style::Typed || plain(&self.ty) == plain(&new.ty)) =>
            {
                Ok(bytes.to_vec())
            }
            _ => Err(self.refusal(new)),
        }
    }

    fn refusal(&self, new: &Value) -> Error {
        let error = Error::input(format!(
            "cannot assign `{}` to `{}`",
            new.ty.name, self.ty.name
        ));
        match self.ty.kind {
            Kind::Array { count, .. } => error.note(format!("give {count} values in braces")),
            _ => error,
        }
    }
}
