//! The addresses of a kernel's `local` and `__shared__` variables.
//!
//! clang gives address 0 for all of them, or none. But LLVM packs them by a fixed rule, which is
//! followed here. It leaves out the variables that the kernel does not use, and DWARF does not say
//! which those are. So an address counts only if it is the same for each choice of variables that
//! fills exactly the LDS that the kernel declares.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::Source;
use super::entries::{Entries, Id};
use super::location::{self, Said};
use super::types::{Kind, Type};

/// The optimiser may split an array of up to this many elements into separate variables.
const MAX_SPLIT_ELEMENTS: u64 = 16;
const MAX_VARIABLES: usize = 256;
const MAX_PACKED: usize = 32;
/// Among more variables than this, only one at a time is supposed to be unused.
const MAX_FREELY_CHOSEN: usize = 8;

struct Field {
    id: Id,
    size: u64,
    alignment: u64,
    /// The alignment of its type, to which the whole may be padded.
    natural: u64,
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
        let groups = variables.chunk_by(|a, b| a.0 == b.0).map(|together| {
            let kernel = together[0]
                .0
                .and_then(|function| Some((function, self.lds_bytes_of(function)?)));
            (kernel, Vec::from_iter(together.iter().map(|&(_, id)| id)))
        });
        let (in_kernels, outside): (Vec<_>, Vec<_>) = groups.partition(|group| group.0.is_some());
        let size = |&id: &Id| Type::described(&self.entries, entries.type_of(id)).size;
        let foreign_sizes = HashSet::from_iter(outside.iter().flat_map(|group| &group.1).map(size));
        let of_kernel = |(kernel, ids): &(Option<(Id, u64)>, Vec<Id>)| {
            let (function, lds_bytes) = (*kernel)?;
            self.certain_addresses(function, ids, lds_bytes, &foreign_sizes)
        };
        // One that fills the LDS of each kernel that has any can only be at its start.
        let is_alone = |id: &&Id| {
            let is_whole = !entries[**id].locations.is_empty()
                || entries
                    .function_of(**id)
                    .is_some_and(|function| entries.is_unoptimized(function));
            let filled = [0, size(id)];
            is_whole
                && self
                    .kernels
                    .iter()
                    .all(|kernel| filled.contains(&kernel.1.into()))
        };
        let alone = outside.iter().flat_map(|group| &group.1).filter(is_alone);
        let packed = in_kernels.iter().filter_map(of_kernel).flatten();
        packed.chain(alone.map(|&id| (id, 0))).collect()
    }

    /// `foreign_sizes` are of the variables outside kernels, which any kernel may have too.
    fn certain_addresses(
        &self,
        function: Id,
        variables: &[Id],
        lds_bytes: u64,
        foreign_sizes: &HashSet<u64>,
    ) -> Option<Vec<(Id, u64)>> {
        let fields = self.fields(function, variables, lds_bytes)?;
        let leaves_no_room = fields.iter().map(|field| field.size).sum::<u64>() == lds_bytes
            && (fields.len() == 1
                || fields
                    .iter()
                    .all(|field| !foreign_sizes.contains(&field.size)));
        if !foreign_sizes.is_empty() && !leaves_no_room {
            return None;
        }
        let all = (1_u64 << fields.len()) - 1;
        let layout = |choice: u64| {
            let chosen = fields
                .iter()
                .zip(0..)
                .filter(|(_, index)| choice >> index & 1 == 1);
            pack(chosen.map(|(field, _)| field).collect(), lds_bytes)
        };
        let is_free = fields.len() <= MAX_FREELY_CHOSEN;
        // The optimiser also shrinks variables, which would pass for leaving some out.
        if !(is_free && self.entries.is_unoptimized(function)) {
            layout(all)?;
        }
        let choices = match is_free {
            true => Vec::from_iter(1..=all),
            false => Vec::from_iter((0..=fields.len()).map(|left_out| all & !(1 << left_out))),
        };
        let mut addresses = Vec::from_iter(choices.into_iter().filter_map(layout).flatten());
        addresses.sort_unstable();
        addresses.dedup();
        let agreed = addresses
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|all| all.len() == 1);
        Some(agreed.map(|only| only[0]).collect())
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

    /// The variables in the order that LLVM prefers them in.
    fn fields(&self, function: Id, variables: &[Id], lds_bytes: u64) -> Option<Vec<Field>> {
        let entries = &self.entries;
        let unit = &entries.units[entries[function].unit];
        let is_rule_known = matches!(unit.clang_version, Some(15 | 19..=22));
        if variables.len() > if is_rule_known { MAX_PACKED } else { 1 } {
            return None;
        }
        let mut fields = Vec::new();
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
            fields.push(Field {
                id,
                size: ty.size,
                natural,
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
        Some(fields)
    }
}

/// The fields' addresses, if they fill `lds_bytes`. Each time, the first that needs least padding goes next.
fn pack(mut fields: Vec<&Field>, lds_bytes: u64) -> Option<Vec<(Id, u64)>> {
    let padding = fields.iter().map(|field| field.natural).max()?;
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
