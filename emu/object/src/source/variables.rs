//! The variables that can be named at an instruction.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use super::Source;
use super::entries::{Entries, Id};
use super::location::{self, Location, OPTIMIZED_OUT, Piece, Said, Storage, UNKNOWN_LDS};
use super::types::Type;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub is_parameter: bool,
    pub ty: Type,
    pub location: Location,
}

#[derive(Default)]
pub struct Names {
    /// Variables and enumerators outside functions, by qualified name.
    globals: HashMap<String, Vec<Id>>,
    /// Structs, enums and typedefs, likewise.
    types: HashMap<String, Id>,
    /// Variables that all instances of a function share, by its declaration.
    statics: HashMap<Id, Vec<Id>>,
    lds_addresses: OnceLock<HashMap<Id, u64>>,
}

impl Names {
    pub fn new(entries: &Entries) -> Names {
        let mut names = Names::default();
        for (id, entry) in entries.all.iter().enumerate() {
            let function = entries.function_of(id);
            let name = || entries.qualified_name(id).filter(|_| function.is_none());
            match (entry.tag.unwrap_or(gimli::DW_TAG_null), function) {
                (gimli::DW_TAG_variable, Some(function)) => {
                    let has_address = entry.locations.iter().any(|at| at.address.is_some());
                    if entry.parent == Some(function) && has_address {
                        names
                            .statics
                            .entry(entries.declaration(function))
                            .or_default()
                            .push(id);
                    }
                }
                (gimli::DW_TAG_variable | gimli::DW_TAG_enumerator, None) => {
                    let is_defined = !entry.is_declaration || entry.constant.is_some();
                    if let Some(name) = name().filter(|_| is_defined) {
                        names.globals.entry(name).or_default().push(id);
                    }
                }
                (
                    gimli::DW_TAG_typedef
                    | gimli::DW_TAG_structure_type
                    | gimli::DW_TAG_class_type
                    | gimli::DW_TAG_union_type
                    | gimli::DW_TAG_enumeration_type,
                    None,
                ) if !entry.is_declaration => names.types.extend(name().map(|name| (name, id))),
                _ => {}
            }
        }
        names
    }
}

impl Source {
    /// The variables of `scopes(offset)[scope]`, innermost block first.
    pub fn locals(&self, offset: u64, scope: usize) -> Vec<Variable> {
        let ids = self.local_ids(offset, scope);
        ids.iter()
            .map(|&id| self.local_among(id, &ids, offset))
            .collect()
    }

    /// The first of [`locals`](Self::locals) that has this name.
    pub fn local(&self, offset: u64, scope: usize, name: &str) -> Option<Variable> {
        let ids = self.local_ids(offset, scope);
        let id = ids
            .iter()
            .find(|&&id| self.entries.name(id) == Some(name))?;
        Some(self.local_among(*id, &ids, offset))
    }

    /// A variable or an enumerator outside functions, as `scopes(offset)[scope]` would find it.
    pub fn global(&self, offset: u64, scope: usize, name: &str) -> Option<Variable> {
        let entries = &*self.entries;
        let function = self.blocks(offset, scope).last().copied();
        let mut qualifier = function.map(|id| entries.qualifier(id)).unwrap_or_default();
        let ids = loop {
            if let Some(ids) = self.names.globals.get(&format!("{qualifier}{name}")) {
                break ids;
            }
            let outer = qualifier.strip_suffix("::")?.rfind("::");
            qualifier.truncate(outer.map_or(0, |end| end + 2));
        };
        let unit = function.map(|id| entries[id].unit);
        let id = ids
            .iter()
            .min_by_key(|&&id| Some(entries[id].unit) != unit)?;
        Some(self.variable(*id, offset))
    }

    pub fn global_names(&self) -> impl Iterator<Item = &str> {
        self.names.globals.keys().map(String::as_str)
    }

    pub fn type_named(&self, name: &str) -> Option<Type> {
        Some(Type::described(
            &self.entries,
            Some(*self.names.types.get(name)?),
        ))
    }

    /// The blocks of one scope, innermost first, and last its function.
    fn blocks(&self, offset: u64, scope: usize) -> Vec<Id> {
        let innermost = self.scopes.innermost(offset);
        let all = Vec::from_iter(
            innermost
                .into_iter()
                .flat_map(|id| self.entries.blocks_around(id)),
        );
        let mut scopes = all.split_inclusive(|&id| self.entries.is_scope(id));
        scopes.nth(scope).unwrap_or_default().to_vec()
    }

    fn local_ids(&self, offset: u64, scope: usize) -> Vec<Id> {
        let entries = &*self.entries;
        let (mut ids, mut seen) = (Vec::new(), HashSet::new());
        for block in self.blocks(offset, scope) {
            // An instance leaves out what the optimiser removed, but its origin has that.
            let own = entries.origins(block).flat_map(|id| entries.children(id));
            let statics = self.names.statics.get(&entries.declaration(block));
            let variables = own
                .chain(statics.into_iter().flatten().copied())
                .filter(|&id| {
                    entries[id].is_variable()
                        && entries.name(id).is_some()
                        && seen.insert(entries.declaration(id))
                });
            let first = ids.len();
            ids.extend(variables);
            ids[first..].sort_by_key(|&id| entries.declaration(id));
            // A stub's parameters are stale copies of its body's.
            if entries.is_body_in_stub(block) {
                break;
            }
        }
        ids
    }

    fn local_among(&self, id: Id, others: &[Id], offset: u64) -> Variable {
        let mut variable = self.variable(id, offset);
        // LLVM may place a parameter in its first register after that has been reused.
        if variable.is_parameter && matches!(variable.location, Location::Pieces(_)) {
            let own = registers(&variable.location);
            let others = others.iter().filter(|&&other| other != id);
            let mut taken = others.flat_map(|&id| registers(&self.variable(id, offset).location));
            if taken.any(|register| own.contains(&register)) {
                variable.location = Location::Missing(OPTIMIZED_OUT);
            }
        }
        variable
    }

    fn variable(&self, id: Id, offset: u64) -> Variable {
        let entries = &self.entries;
        let is_enumerator = entries[id].is(gimli::DW_TAG_enumerator);
        let ty = if is_enumerator {
            entries[id].parent
        } else {
            entries.type_of(id)
        };
        let ty = Type::described(entries, ty);
        Variable {
            name: entries.name(id).unwrap_or_default().into(),
            is_parameter: entries[id].is(gimli::DW_TAG_formal_parameter),
            location: self
                .location(id, &ty, offset)
                .unwrap_or(Location::Missing(OPTIMIZED_OUT)),
            ty,
        }
    }

    fn location(&self, id: Id, ty: &Type, offset: u64) -> Option<Location> {
        let (entries, entry) = (&*self.entries, &self.entries[id]);
        if entries.is_lds_variable(id) {
            let addresses =
                (self.names.lds_addresses).get_or_init(|| HashMap::from_iter(self.lds_addresses()));
            let address = addresses.get(&id);
            return Some(address.map_or(Location::Missing(UNKNOWN_LDS), |&at| Location::Lds(at)));
        }
        if entry.locations.is_empty() {
            let bytes = entries
                .origins(id)
                .find_map(|id| entries[id].constant.as_deref())?;
            let (size, storage) = (ty.size, Storage::constant(bytes, ty.size));
            return Some(Location::Pieces(vec![Piece { size, storage }]));
        }
        let described = entry
            .locations
            .iter()
            .find(|at| at.range.contains(&offset))?;
        let function = entries
            .subprogram_of(id)
            .filter(|&id| entries[id].covers(offset));
        let frame = function.and_then(|function| self.frame_register(function));
        match location::interpret(described, &entries.units[entry.unit], ty, frame)? {
            Said::Here(location) => Some(location),
            Said::InFrame(in_frame) => Some(self.in_frame(function?, offset, in_frame)),
            Said::InLds => None,
        }
    }
}

fn registers(location: &Location) -> Vec<Storage> {
    let Location::Pieces(pieces) = location else {
        return Vec::new();
    };
    let storage = pieces.iter().map(|piece| piece.storage.clone());
    storage
        .filter(|storage| !matches!(storage, Storage::Missing | Storage::Constant(_)))
        .collect()
}
