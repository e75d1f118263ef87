//! From a value to its members, its elements and what it points at.

use gcnemu_diagnostic::Result;
use gcnemu_object::source::{Kind, Space, Type};

use crate::cell::{Cause, Cell, Data, Fault, Home};
use crate::number::Number;
use crate::value::{Style, Value, in_lane, paired};
use crate::{Column, LANES, State, error_at, suggestion, types};

const MAX_CHILDREN: usize = 1024;

impl Value {
    pub fn has_children(&self) -> bool {
        let is_there = self
            .cells
            .iter()
            .any(|cell| !matches!(cell.data, Data::Missing(_)));
        is_there
            && match &self.ty.kind {
                Kind::Array { count, .. } => *count > 0,
                Kind::Record(record) => record.members().next().is_some(),
                Kind::Pointer { target, .. } => !matches!(target.get().kind, Kind::Opaque),
                _ => false,
            }
    }

    /// One lane's members, its first 1024 elements, or what it points at.
    pub fn children(&self, state: &dyn State, lane: usize) -> Vec<(String, Value)> {
        let whole = Value {
            owner: self.owner.or(Some((lane % LANES) as u8)),
            ..self.in_lane(lane)
        };
        let children = match &self.ty.kind {
            Kind::Array { element, count, .. } => {
                let child = |index: u64| {
                    (
                        format!("[{index}]"),
                        whole.part(index.wrapping_mul(element.size), Type::clone(element)),
                    )
                };
                (0..*count).take(MAX_CHILDREN).map(child).collect()
            }
            Kind::Record(record) => {
                Vec::from_iter(record.members().take(MAX_CHILDREN).map(|member| {
                    let name = member
                        .name
                        .unwrap_or_else(|| format!("<{}>", member.ty.name));
                    (name, whole.part(member.offset, member.ty))
                }))
            }
            _ => Vec::from_iter(whole.target(state).map(|target| ("*".into(), target))),
        };
        let read = |(name, child): (_, Value)| (name, child.followed(state).read(state, None));
        children.into_iter().map(read).collect()
    }

    /// What a pointer that has been read points at, unless that is `void`.
    pub(crate) fn target(&self, state: &dyn State) -> Option<Value> {
        let Kind::Pointer { space, target, .. } = &self.ty.kind else {
            return None;
        };
        let ty = Some(target.get()).filter(|ty| !matches!(ty.kind, Kind::Opaque))?;
        let is_private = |bits| state.apertures().resolve(*space, bits as u64).0 == Space::Scratch;
        let spreads = self.is_per_lane()
            || (self.owner.is_none() && self.cell(0).bits().is_ok_and(is_private));
        let only = self.owner.map_or(state.frame().lane % LANES, usize::from);
        let cells = (if spreads { 0..LANES } else { only..only + 1 }).map(|lane| {
            let owner = self.owner.map_or(lane, usize::from);
            match self.cell(lane).bits() {
                Ok(address) => Cell::in_memory(*space, address as u64, owner),
                Err(fault) => Cell::missing(fault),
            }
        });
        Some(Value {
            owner: self.owner,
            ..Value::new(ty, cells.collect())
        })
    }

    /// A reference stands for its target.
    pub(crate) fn followed(self, state: &dyn State) -> Value {
        if !matches!(
            self.ty.kind,
            Kind::Pointer {
                is_reference: true,
                ..
            }
        ) {
            return self;
        }
        let reference = self.read(state, None);
        reference.target(state).unwrap_or(reference)
    }

    /// A pointer to `ty` at the start of this, if this is in memory.
    pub(crate) fn address_as(&self, ty: &Type, column: Column) -> Option<Value> {
        let space = self.cells.iter().find_map(|cell| match cell.home {
            Home::Memory { space, .. } => Some(space),
            _ => None,
        })?;
        let address = |cell: &Cell| match (cell.home, cell.bits()) {
            (Home::Memory { address, .. }, _) => Ok(Number::Integer(address.into())),
            (_, Err(fault)) => Err(fault.needed_at(column)),
            _ => Err(Cause::Unavailable("not in memory").at(column)),
        };
        let pointer =
            Value::of_numbers(ty.clone().pointer_to(space), self.cells.iter().map(address));
        Some(Value {
            owner: self.owner,
            ..pointer
        })
    }

    /// The reason that no lane has a value, if none has.
    pub(crate) fn total_fault(&self) -> Option<Fault> {
        let fault = |cell: &Cell| match cell.data {
            Data::Missing(fault) => Some(fault),
            _ => None,
        };
        self.cells
            .iter()
            .map(fault)
            .reduce(|first, next| next.and(first))?
    }

    /// An element of a vector, or of an array that is not in memory.
    pub(crate) fn element_at(
        &self,
        element: &Type,
        count: u64,
        index: &Value,
        column: Column,
    ) -> Result<Value> {
        let indices = index.integers(column)?;
        let cells =
            paired(&self.cells, &indices).map(|(cell, index)| match index.map(Number::integer) {
                Ok(index) if (0..count.into()).contains(&index) => {
                    cell.part((index as u64).wrapping_mul(element.size), element.size)
                }
                Ok(index) => Cell::missing(
                    Cause::Index {
                        index: index as i64,
                        count,
                    }
                    .at(column),
                ),
                Err(fault) => Cell::missing(fault),
            });
        Ok(Value {
            owner: self.owner,
            ..Value::new(element.clone(), cells.collect())
        })
    }

    /// In each lane, this value as it is in the lane that `lanes` names there.
    pub(crate) fn in_lanes(&self, lanes: &Value, column: Column) -> Result<Value> {
        let lane_of = |number: Number| match number.integer() {
            lane @ 0..64 => Ok(lane as usize),
            lane => Err(Cause::Lane(lane as i64).at(column)),
        };
        let lanes = Vec::from_iter(
            lanes
                .integers(column)?
                .into_iter()
                .map(|lane| lane.and_then(lane_of)),
        );
        if let [Ok(lane)] = lanes[..] {
            return Ok(self.in_lane(lane));
        }
        let cell = |lane: std::result::Result<_, _>| {
            lane.map_or_else(Cell::missing, |lane| in_lane(&self.cells, lane).clone())
        };
        Ok(self.with_cells(lanes.into_iter().map(cell).collect()))
    }

    /// What `.name` means: a member, a swizzle, or a type to see the bits as.
    pub(crate) fn member(self, name: &str, state: &dyn State, column: Column) -> Result<Value> {
        let members = members_of(&self.ty);
        if let Some((_, offset, ty)) = members.iter().find(|member| member.0 == name) {
            return Ok(self.part(*offset, ty.clone()).followed(state));
        }
        if let Some(ty) = types::short_named(&name.to_ascii_lowercase()) {
            return self.seen_as(ty, column);
        }
        if let Kind::Array {
            element,
            count,
            is_vector: true,
        } = &self.ty.kind
            && let Some(indices) = swizzle(name, *count)
        {
            let element = Type::clone(element);
            return Ok(self.read(state, column).swizzled(element, &indices));
        }
        let hint = match self.style {
            Style::Typed => suggestion(name, members.into_iter().map(|member| member.0)),
            _ => "; a register takes a type, such as .f32 or .i32".into(),
        };
        Err(error_at(
            column,
            format!("`{}` has no member `{name}`{hint}", self.ty.name),
        ))
    }

    pub(crate) fn seen_as(&self, ty: Type, column: Column) -> Result<Value> {
        let (size, name) = (self.ty.size, &self.ty.name);
        if size == 0 || !size.is_multiple_of(ty.size) || matches!(self.ty.kind, Kind::Bits { .. }) {
            let cause = format!(
                "the {size} bytes of `{name}` cannot be seen as `{}`",
                ty.name
            );
            return Err(error_at(column, cause));
        }
        let count = size / ty.size;
        Ok(self.part(
            0,
            if count == 1 {
                ty
            } else {
                ty.array_of(count, true)
            },
        ))
    }

    fn swizzled(&self, element: Type, indices: &[u64]) -> Value {
        let size = element.size;
        if let [index] = indices {
            return self.part(index.wrapping_mul(size), element);
        }
        let cells = self.cells.iter().map(|cell| {
            Cell::joined(
                indices
                    .iter()
                    .map(|index| cell.data.part(index.wrapping_mul(size), size)),
            )
        });
        Value::new(
            element.array_of(indices.len() as u64, true),
            cells.collect(),
        )
    }
}

/// A record's named members, then those of its bases and anonymous parts, each with its offset.
pub fn members_of(ty: &Type) -> Vec<(String, u64, Type)> {
    let (mut members, mut parts) = (Vec::new(), vec![(0_u64, ty.clone())]);
    let mut next = 0;
    while let Some((start, part)) = parts
        .get(next)
        .cloned()
        .filter(|_| members.len() < 16 * MAX_CHILDREN)
    {
        next += 1;
        let Kind::Record(record) = &part.kind else {
            continue;
        };
        // An offset that overflows is a virtual base's, which is not known.
        for member in record.members().filter(|member| member.offset != u64::MAX) {
            let offset = start.wrapping_add(member.offset);
            match member.name {
                Some(name) => members.push((name, offset, member.ty)),
                None if parts.len() < MAX_CHILDREN => parts.push((offset, member.ty)),
                None => {}
            }
        }
    }
    members
}

/// The elements that OpenCL's `.xy`, `.s03`, `.hi` and their like pick from `count`.
fn swizzle(name: &str, count: u64) -> Option<Vec<u64>> {
    let room = Some(count)
        .filter(|count| (2..=128).contains(count))?
        .next_power_of_two();
    let of_letters = |letters: &str| -> Option<Vec<u64>> {
        name.chars()
            .map(|letter| Some(letters.find(letter)? as u64))
            .collect()
    };
    let indices = match (name, name.strip_prefix(['s', 'S'])) {
        ("lo", _) => (0..room / 2).collect(),
        ("hi", _) => (room / 2..count).collect(),
        ("even", _) => (0..count).step_by(2).collect(),
        ("odd", _) => (1..count).step_by(2).collect(),
        (_, Some(digits)) => digits
            .chars()
            .map(|digit| digit.to_digit(16).map(u64::from))
            .collect::<Option<_>>()?,
        _ => of_letters("xyzw").or_else(|| of_letters("rgba"))?,
    };
    Some(indices)
        .filter(|indices| !indices.is_empty() && indices.iter().all(|&index| index < count))
}
