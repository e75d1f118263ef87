//! The variables that can be named at an instruction.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::Source;
use super::entries::{Entries, Id};
use super::location::{self, Location, OPTIMIZED_OUT, Piece, Said, Storage, UNKNOWN_LDS};
use super::types::Type;

const MAX_REMEMBERED_SCOPES: usize = 64;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub is_parameter: bool,
    pub ty: Type,
    pub location: Location,
}

type Locals = Arc<[Variable]>;

#[derive(Default)]
pub struct Names {
    /// Variables and enumerators outside functions, by qualified name.
    globals: HashMap<String, Vec<Id>>,
    /// Structs, enums and typedefs, likewise.
    types: HashMap<String, Id>,
    /// Variables that all instances of a function share, by its declaration.
    statics: HashMap<Id, Vec<Id>>,
    lds_addresses: OnceLock<HashMap<Id, u64>>,
    /// By offset and scope, since a condition asks again at each hit of its breakpoint.
    recent_locals: Mutex<HashMap<(u64, usize), Locals>>,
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
    pub fn locals(&self, offset: u64, scope: usize) -> Arc<[Variable]> {
        let mut recent = (self.names.recent_locals.lock()).unwrap_or_else(PoisonError::into_inner);
        if recent.len() > MAX_REMEMBERED_SCOPES {
            recent.clear();
        }
        let read = || {
            let ids = self.local_ids(offset, scope).into_iter();
            let mut variables = Vec::from_iter(ids.map(|id| self.variable(id, offset)));
            drop_stale_parameters(&mut variables);
            variables.into()
        };
        recent.entry((offset, scope)).or_insert_with(read).clone()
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

/// LLVM may place a parameter in its first register after that has been reused.
fn drop_stale_parameters(variables: &mut [Variable]) {
    let mut users = HashMap::<Storage, usize>::new();
    for register in variables
        .iter()
        .flat_map(|variable| registers(&variable.location))
    {
        *users.entry(register).or_default() += 1;
    }
    for parameter in variables
        .iter_mut()
        .filter(|variable| variable.is_parameter)
    {
        if registers(&parameter.location)
            .iter()
            .any(|register| users[register] > 1)
        {
            parameter.location = Location::Missing(OPTIMIZED_OUT);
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
