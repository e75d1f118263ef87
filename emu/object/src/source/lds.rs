//! The addresses of a kernel's `local` and `__shared__` variables.
//!
//! clang gives address 0 for all of them, or none. But LLVM packs them by a fixed rule, which is
//! followed here. The result counts only if it fills exactly the LDS that the kernel declares.

use std::cmp::Reverse;

use super::Source;
use super::entries::{Entries, Id};
use super::location::{self, Said};
use super::types::{Kind, Type};

/// The optimiser may split an array of up to this many elements into separate variables.
const MAX_SPLIT_ELEMENTS: u64 = 16;
const MAX_VARIABLES: usize = 256;

struct Field {
    id: Id,
    size: u64,
    alignment: u64,
    /// Sorts as its symbol does.
    key: String,
}

impl Entries {
    pub fn is_lds_variable(&self, id: Id) -> bool {
        let entry = &self[id];
        if !entry.is(gimli::DW_TAG_variable) || entry.constant.is_some() {
            return false;
        }
        if let Some(first) = entry.locations.first() {
            let said = location::interpret(first, &self.units[entry.unit], &Type::VOID, None);
            return matches!(said, Some(Said::InLds));
        }
        // With no location, it stands out by coming before the parameters.
        let parent = entry
            .parent
            .filter(|&id| self[id].is(gimli::DW_TAG_subprogram));
        parent
            .filter(|_| entry.origin.is_none())
            .is_some_and(|function| match self.parameters(function).next() {
                Some(first) => id < first,
                None => self.is_unoptimized(function),
            })
    }

    fn first_children(&self, function: Id) -> impl Iterator<Item = Id> {
        self.children(function).take(MAX_VARIABLES)
    }

    fn parameters(&self, function: Id) -> impl Iterator<Item = Id> {
        let children = self.first_children(function);
        children.filter(|&id| self[id].is(gimli::DW_TAG_formal_parameter))
    }

    fn is_unoptimized(&self, function: Id) -> bool {
        let is_in_frame = |id: Id| match &self[id].locations[..] {
            [only] => only.expression.first() == Some(&gimli::DW_OP_fbreg.0),
            _ => false,
        };
        self.parameters(function).all(is_in_frame) && self.first_children(function).any(is_in_frame)
    }
}

impl Source {
    /// The address of each LDS variable for which that is certain.
    pub(super) fn lds_addresses(&self) -> Vec<(Id, u64)> {
        let entries = &*self.entries;
        let variables = entries.ids().filter(|&id| entries.is_lds_variable(id));
        let variables = Vec::from_iter(variables.map(|id| (entries.function_of(id), id)));
        let mut addresses = Vec::new();
        for together in variables.chunk_by(|a, b| a.0 == b.0) {
            let kernel = together[0]
                .0
                .and_then(|function| Some((function, self.lds_bytes_of(function)?)));
            // A variable outside kernels may be packed among those of any of them.
            let Some((function, lds_bytes)) = kernel else {
                return Vec::new();
            };
            let ids = Vec::from_iter(together.iter().map(|&(_, id)| id));
            addresses.extend(self.pack(function, &ids, lds_bytes).unwrap_or_default());
        }
        addresses
    }

    fn lds_bytes_of(&self, function: Id) -> Option<u64> {
        let entries = &*self.entries;
        let is_body = entries.is_kernel_body(function);
        self.kernels.iter().find_map(|&(entry, lds_bytes)| {
            let kernel = entries.subprogram_of(self.scopes.innermost(entry)?)?;
            let is_same = entries.declaration(kernel) == entries.declaration(function)
                || (is_body && entries.name(kernel) == entries.name(function));
            is_same.then_some(lds_bytes.into())
        })
    }

    fn pack(&self, function: Id, variables: &[Id], lds_bytes: u64) -> Option<Vec<(Id, u64)>> {
        let entries = &self.entries;
        let unit = &entries.units[entries[function].unit];
        let is_rule_known = matches!(unit.clang_version, Some(15 | 19..=22));
        if variables.len() > if is_rule_known { MAX_VARIABLES } else { 1 } {
            return None;
        }
        let (mut fields, mut padding) = (Vec::new(), 1);
        for &id in variables {
            let ty = Type::described(entries, entries.type_of(id));
            let is_described = !entries[id].locations.is_empty();
            if ty.size > lds_bytes
                || (!is_described && may_be_split(&ty) && !entries.is_unoptimized(function))
            {
                return None;
            }
            let natural = ty.alignment(&mut 1024)?;
            let stated = entries[id].alignment.unwrap_or(natural);
            let name = entries.name(id)?;
            padding = padding.max(natural);
            fields.push(Field {
                id,
                size: ty.size,
                // Raised, so that wide instructions may be used.
                alignment: stated.max(ty.size.next_power_of_two().min(16)),
                key: match (unit.clang_version, unit.is_opencl) {
                    (Some(15), _) => String::new(),
                    (_, true) => name.into(),
                    (_, false) => format!("{}{name}", name.len()),
                },
            });
        }
        fields.sort_by_key(|f| (Reverse(f.alignment), Reverse(f.size), f.key.clone()));
        let (mut addresses, mut end) = (Vec::new(), 0_u64);
        while !fields.is_empty() {
            let starts = fields
                .iter()
                .map(|field| end.checked_next_multiple_of(field.alignment));
            let (start, next) = starts.zip(0..).min()?;
            let field = fields.remove(next);
            addresses.push((field.id, start?));
            end = start?.checked_add(field.size)?;
        }
        let is_full = end == lds_bytes || end.checked_next_multiple_of(padding) == Some(lds_bytes);
        is_full.then_some(addresses)
    }
}

fn may_be_split(ty: &Type) -> bool {
    let (mut inner, mut elements) = (ty, 1_u64);
    while let Kind::Array {
        element,
        count,
        is_vector: false,
    } = &inner.kind
    {
        (inner, elements) = (element, elements.saturating_mul(*count));
    }
    elements <= MAX_SPLIT_ELEMENTS && (elements > 1 || matches!(inner.kind, Kind::Record(_)))
}
