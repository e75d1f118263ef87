//! The types of variables. Members and the targets of pointers are read only when asked for.

use std::borrow::Cow;
use std::sync::Arc;

use super::entries::{Entries, Entry, Id, MAX_CHAIN};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Global and constant memory, and generic addresses.
    Global,
    Lds,
    /// Addresses are offsets into each work-item's own private memory.
    Scratch,
}

#[derive(Clone)]
pub struct Type {
    pub name: Cow<'static, str>,
    pub size: u64,
    pub kind: Kind,
}

#[derive(Clone)]
pub enum Kind {
    /// `void`, or a type whose contents are not described.
    Opaque,
    Bool,
    Integer {
        is_signed: bool,
    },
    Character {
        is_signed: bool,
    },
    /// IEEE's, of 2, 4 or 8 bytes.
    Float,
    Bfloat,
    Enum {
        is_signed: bool,
        names: Arc<[(String, i128)]>,
    },
    /// A bit field. The size is that of the bytes that it touches.
    Bits {
        base: Arc<Type>,
        shift: u32,
        width: u32,
    },
    Pointer {
        space: Space,
        target: Link,
        is_reference: bool,
    },
    Array {
        element: Arc<Type>,
        count: u64,
        is_vector: bool,
    },
    Record(Record),
}

/// What a pointer points at.
#[derive(Clone)]
pub struct Link(Target);

#[derive(Clone)]
enum Target {
    Known(Arc<Type>),
    Described(Arc<Entries>, Option<Id>),
}

/// A struct, a class or a union.
#[derive(Clone)]
pub struct Record(Arc<Entries>, Id);

pub struct Member {
    /// None for a base class, and for an anonymous struct or union.
    pub name: Option<String>,
    pub is_base: bool,
    pub offset: u64,
    pub ty: Type,
}

impl Link {
    pub fn get(&self) -> Type {
        match &self.0 {
            Target::Known(ty) => Type::clone(ty),
            Target::Described(entries, id) => Type::described(entries, *id),
        }
    }
}

impl Type {
    pub const VOID: Type = Type::new("void", 0, Kind::Opaque);
    const UNKNOWN: Type = Type::new("<unknown type>", 0, Kind::Opaque);

    pub const fn new(name: &'static str, size: u64, kind: Kind) -> Type {
        Type {
            name: Cow::Borrowed(name),
            size,
            kind,
        }
    }

    pub fn pointer_to(self, space: Space) -> Type {
        let name = self.name.clone();
        pointer(&name, Link(Target::Known(Arc::new(self))), space, false)
    }

    pub fn array_of(self, count: u64, is_vector: bool) -> Type {
        let inner = self.name.find('[').filter(|_| self.name.ends_with(']'));
        let (element, inner) = self.name.split_at(inner.unwrap_or(self.name.len()));
        Type {
            name: format!("{element}[{count}]{inner}").into(),
            size: self.size.saturating_mul(count),
            kind: Kind::Array {
                element: Arc::new(self),
                count,
                is_vector,
            },
        }
    }

    pub(super) fn described(entries: &Arc<Entries>, id: Option<Id>) -> Type {
        read(entries, id, &mut { 2 * MAX_CHAIN }).unwrap_or(Type::UNKNOWN)
    }

    /// What C aligns it to, if its members can be visited with `fuel`.
    pub(super) fn alignment(&self, fuel: &mut usize) -> Option<u64> {
        *fuel = fuel.checked_sub(1)?;
        match &self.kind {
            Kind::Opaque => None,
            Kind::Array {
                element,
                is_vector: false,
                ..
            } => element.alignment(fuel),
            Kind::Bits { base, .. } => base.alignment(fuel),
            Kind::Record(record) => {
                let stated = record.0[record.1].alignment.unwrap_or(1);
                (record.members()).try_fold(stated, |most, member| {
                    Some(most.max(member.ty.alignment(fuel)?))
                })
            }
            // HIP packs its vectors of three.
            Kind::Array { element, .. } if !self.size.is_power_of_two() => element.alignment(fuel),
            _ => Some(self.size),
        }
    }
}

fn pointer(target_name: &str, target: Link, space: Space, is_reference: bool) -> Type {
    let (qualifier, size) = match space {
        Space::Global => ("", 8),
        Space::Lds => ("local ", 4),
        Space::Scratch => ("private ", 4),
    };
    let sign = if is_reference { '&' } else { '*' };
    let name = match target_name.ends_with('*') {
        true if space == Space::Global => format!("{target_name}{sign}"),
        true => format!("{target_name} {qualifier}{sign}"),
        false => format!("{qualifier}{target_name} {sign}"),
    };
    let kind = Kind::Pointer {
        space,
        target,
        is_reference,
    };
    Type {
        name: name.into(),
        size,
        kind,
    }
}

fn read(entries: &Arc<Entries>, id: Option<Id>, fuel: &mut usize) -> Option<Type> {
    let Some(id) = id else {
        return Some(Type::VOID);
    };
    *fuel = fuel.checked_sub(1)?;
    let entry = &entries[id];
    let named = |size, kind, fallback: &'static str| {
        let name = entries
            .qualified_name(id)
            .map_or(fallback.into(), Cow::Owned);
        Type { name, size, kind }
    };
    let mut inner = || read(entries, entry.type_id, fuel);
    Some(match entry.tag? {
        gimli::DW_TAG_base_type => named(entry.byte_size?, base_kind(entry), "?"),
        gimli::DW_TAG_typedef => inner().map(|ty| named(ty.size, ty.kind, "?"))?,
        gimli::DW_TAG_const_type => inner().map(|ty| qualified(ty, "const"))?,
        gimli::DW_TAG_volatile_type => inner().map(|ty| qualified(ty, "volatile"))?,
        gimli::DW_TAG_restrict_type | gimli::DW_TAG_atomic_type => inner()?,
        tag @ (gimli::DW_TAG_pointer_type
        | gimli::DW_TAG_reference_type
        | gimli::DW_TAG_rvalue_reference_type) => {
            let space = match (
                entry.address_class,
                entries.units[entry.unit].has_new_spaces,
            ) {
                (None | Some(0), _) | (Some(1), true) => Space::Global,
                (Some(2), false) | (Some(3), true) => Space::Lds,
                (Some(1), false) | (Some(5), true) => Space::Scratch,
                _ => return None,
            };
            let name = inner().unwrap_or(Type::UNKNOWN).name;
            let target = Link(Target::Described(entries.clone(), entry.type_id));
            pointer(&name, target, space, tag != gimli::DW_TAG_pointer_type)
        }
        gimli::DW_TAG_array_type => {
            let mut ty = inner()?;
            let ranges = entries.children(id).take(MAX_CHAIN);
            for count in Vec::from_iter(ranges.map(|id| entries[id].count))
                .into_iter()
                .rev()
            {
                *fuel = fuel.checked_sub(1)?;
                ty = ty.array_of(count.unwrap_or(0), entry.is_vector);
            }
            // A vector of three takes the room of four.
            if matches!(ty.kind, Kind::Array { .. }) {
                ty.size = entry.byte_size.unwrap_or(ty.size);
            }
            ty
        }
        gimli::DW_TAG_enumeration_type => {
            let names = entries.children(id).filter_map(|id| {
                Some((entries.qualified_name(id)?, entries[id].constant_value()?))
            });
            let names: Arc<[_]> = names.collect();
            let is_signed = match inner()?.kind {
                Kind::Integer { is_signed } | Kind::Character { is_signed } => is_signed,
                _ => names.iter().any(|(_, value)| *value < 0),
            };
            let size = entry.byte_size.filter(|size| matches!(size, 1..=8))?;
            named(size, Kind::Enum { is_signed, names }, "enum {...}")
        }
        gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
            let kind = match entry.is_declaration {
                true => Kind::Opaque,
                false => wrapped_by_hip(entries, id, fuel)
                    .unwrap_or_else(|| Kind::Record(Record(entries.clone(), id))),
            };
            let is_union = entry.is(gimli::DW_TAG_union_type);
            let fallback = if is_union {
                "union {...}"
            } else {
                "struct {...}"
            };
            named(entry.byte_size.unwrap_or(0), kind, fallback)
        }
        _ => return None,
    })
}

/// HIP's vectors and short floats are structs, but read best as the numbers that they hold.
fn wrapped_by_hip(entries: &Arc<Entries>, id: Id, fuel: &mut usize) -> Option<Kind> {
    let (name, size) = (entries[id].name.as_deref()?, entries[id].byte_size?);
    match (name, size) {
        ("__half", 2) => return Some(Kind::Float),
        ("hip_bfloat16" | "__hip_bfloat16", 2) => return Some(Kind::Bfloat),
        _ => {}
    }
    let arguments = name.strip_prefix("HIP_vector_type<")?.strip_suffix('>')?;
    let count: u64 = arguments
        .rsplit(' ')
        .next()?
        .trim_end_matches('U')
        .parse()
        .ok()?;
    let mut children = entries.children(id).take(MAX_CHAIN).map(|id| &entries[id]);
    let parameter = children.find(|child| child.is(gimli::DW_TAG_template_type_parameter))?;
    let element = Arc::new(read(entries, parameter.type_id, fuel)?);
    (element.size.checked_mul(count)? <= size).then_some(Kind::Array {
        element,
        count,
        is_vector: true,
    })
}

fn qualified(ty: Type, qualifier: &str) -> Type {
    let name = match ty.name.ends_with('*') {
        true => format!("{} {qualifier}", ty.name),
        false => format!("{qualifier} {}", ty.name),
    };
    Type {
        name: name.into(),
        ..ty
    }
}

fn base_kind(entry: &Entry) -> Kind {
    match (entry.encoding, entry.byte_size) {
        (Some(gimli::DW_ATE_boolean), Some(1..=8)) => Kind::Bool,
        (Some(gimli::DW_ATE_signed), Some(1..=8)) => Kind::Integer { is_signed: true },
        (Some(gimli::DW_ATE_unsigned | gimli::DW_ATE_UTF), Some(1..=8)) => {
            Kind::Integer { is_signed: false }
        }
        (Some(gimli::DW_ATE_signed_char), Some(1)) => Kind::Character { is_signed: true },
        (Some(gimli::DW_ATE_unsigned_char), Some(1)) => Kind::Character { is_signed: false },
        (Some(gimli::DW_ATE_float), Some(2)) if entry.name.as_deref() == Some("__bf16") => {
            Kind::Bfloat
        }
        (Some(gimli::DW_ATE_float), Some(2 | 4 | 8)) => Kind::Float,
        _ => Kind::Opaque,
    }
}

impl Record {
    /// The data members and base classes, in the order of their declaration.
    pub fn members(&self) -> impl Iterator<Item = Member> {
        self.0
            .children(self.1)
            .filter_map(|id| self.member(&self.0[id]))
    }

    fn member(&self, entry: &Entry) -> Option<Member> {
        let is_base = entry.is(gimli::DW_TAG_inheritance);
        if !(is_base || entry.is(gimli::DW_TAG_member)) || entry.is_declaration {
            return None;
        }
        let mut ty = Type::described(&self.0, entry.type_id);
        let mut offset = entry.member_offset.unwrap_or(0);
        if let Some(width) = entry.bit_size {
            (offset, ty) = bit_field(entry, ty, width).unwrap_or((0, Type::UNKNOWN));
        }
        let name = entry.name.as_deref().map(String::from);
        Some(Member {
            name,
            is_base,
            offset,
            ty,
        })
    }
}

fn bit_field(entry: &Entry, base: Type, width: u64) -> Option<(u64, Type)> {
    let first_bit = match entry.data_bit_offset {
        Some(bit) => bit,
        None => {
            let end = entry
                .member_offset?
                .checked_add(entry.byte_size.unwrap_or(base.size))?;
            end.checked_mul(8)?
                .checked_sub(entry.high_bit_offset?)?
                .checked_sub(width)?
        }
    };
    let is_integer = matches!(
        base.kind,
        Kind::Bool | Kind::Integer { .. } | Kind::Character { .. } | Kind::Enum { .. }
    );
    if !is_integer || !(1..=8 * base.size).contains(&width) {
        return None;
    }
    let (shift, name) = (first_bit % 8, base.name.clone());
    let kind = Kind::Bits {
        base: Arc::new(base),
        shift: shift as u32,
        width: width as u32,
    };
    Some((
        first_bit / 8,
        Type {
            name,
            size: (shift + width).div_ceil(8),
            kind,
        },
    ))
}
