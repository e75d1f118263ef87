//! Labels, variables and their ELF attributes.
//!
//! A symbol is defined once. Setting a variable again makes a new symbol of the same name, so that
//! expressions that are still waiting for a value keep the old one.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::expression::Expr;
use crate::problem::{Parsed, Problem};
use crate::sections::Location;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(u32);

impl SymbolId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Definition {
    #[default]
    Undefined,
    Label(Location),
    Variable(Expr),
    /// Space that the linker allocates; `index` is its `st_shndx`, such as `SHN_COMMON`.
    Common {
        size: u64,
        alignment: u64,
        index: u16,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Symbol {
    /// Empty for a place that has no name, such as `.`.
    pub name: Rc<str>,
    pub definition: Definition,
    /// `STB_*`, if the source gives one.
    pub binding: Option<u8>,
    /// `STV_*`.
    pub visibility: u8,
    /// `STT_*`.
    pub kind: u8,
    /// Boxed, since few symbols have one.
    pub size: Option<Box<(Expr, Span)>>,
    /// Its definition, or else where it was first named.
    pub span: Span,
    /// Whether `.set` may give it another value.
    pub redefinable: bool,
    /// Whether it has a value, although `.ifdef` does not find it.
    pub unofficial: bool,
    /// Whether some expression waits for it.
    pub awaited: bool,
    /// Left out of the symbol table, unless a relocation needs it.
    pub temporary: bool,
}

impl Symbol {
    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::Undefined)
    }
}

/// An entry keeps its name's hash, so that a table of a million labels grows without visiting them.
struct Named {
    hash: u32,
    id: SymbolId,
}

/// The table reads both ends of a hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[derive(Default)]
pub struct Symbols {
    all: Vec<Symbol>,
    named: HashTable<Named>,
    hasher: DefaultHashBuilder,
    /// For each numeric label, what `1b` and `1f` stand for.
    numbered: HashMap<u64, [Option<SymbolId>; 2]>,
    /// Grows whenever a waiting expression may have got its value.
    pub epoch: u64,
    /// The same, for values that depend on no label.
    pub variables_epoch: u64,
    /// Those whose addresses matter to the program, and whether `.addrsig` asks for their list.
    pub significant: Vec<SymbolId>,
    pub lists_significant: bool,
}

impl Symbols {
    pub fn find(&self, name: &str) -> Option<SymbolId> {
        let hash = self.hash(name);
        let fits = |entry: &Named| entry.hash == hash && *self[entry.id].name == *name;
        self.named.find(widen(hash), fits).map(|entry| entry.id)
    }

    fn hash(&self, name: &str) -> u32 {
        self.hasher.hash_one(name) as u32
    }

    /// The symbol of this name, which is created undefined if it is new.
    pub fn named(&mut self, name: &str, span: Span) -> SymbolId {
        self.find(name).unwrap_or_else(|| {
            let id = self.unlisted(name, span);
            self[id].temporary = name.starts_with(".L");
            let hash = self.hash(name);
            (self.named).insert_unique(widen(hash), Named { hash, id }, |it| widen(it.hash));
            id
        })
    }

    /// A new temporary symbol that no name leads to.
    pub fn unlisted(&mut self, name: &str, span: Span) -> SymbolId {
        self.push(Symbol {
            name: name.into(),
            span,
            temporary: true,
            ..Symbol::default()
        })
    }

    fn push(&mut self, symbol: Symbol) -> SymbolId {
        self.all.push(symbol);
        SymbolId(self.all.len() as u32 - 1)
    }

    pub fn define(&mut self, id: SymbolId, definition: Definition, span: Span) -> Parsed<()> {
        let symbol = &mut self.all[id.index()];
        if symbol.is_defined() {
            let problem = Problem::new(span, format!("`{}` is already defined", symbol.name));
            return Err(problem.first_defined(symbol.span));
        }
        (symbol.definition, symbol.span) = (definition, span);
        self.epoch += u64::from(symbol.awaited);
        let is_variable = matches!(definition, Definition::Variable(_));
        self.variables_epoch += u64::from(symbol.awaited && is_variable);
        Ok(())
    }

    /// The symbol to define in place of `id`: if that is a variable, one without its value.
    pub fn renew(&mut self, mut id: SymbolId) -> SymbolId {
        if std::mem::take(&mut self[id].redefinable) {
            let is_number = matches!(self[id].definition, Definition::Variable(Expr::Integer(_)));
            if self[id].awaited || !is_number {
                let successor = self[id].clone();
                self[id].temporary = true;
                let (old, hash) = (id, widen(self.hash(&successor.name)));
                id = self.push(successor);
                if let Some(entry) = self.named.find_mut(hash, |entry| entry.id == old) {
                    entry.id = id;
                }
            }
            let symbol = &mut self[id];
            symbol.definition = Definition::Undefined;
            (symbol.awaited, symbol.unofficial) = (false, false);
        }
        id
    }

    /// What `.set` does.
    pub fn assign(&mut self, id: SymbolId, value: Expr, span: Span) -> Parsed<SymbolId> {
        let id = self.renew(id);
        self.define(id, Definition::Variable(value), span)?;
        self[id].redefinable = true;
        Ok(id)
    }

    /// The symbol that `1b` stands for.
    pub fn backward(&self, number: u64) -> Option<SymbolId> {
        self.numbered.get(&number)?[0]
    }

    /// The symbol that `1f` stands for.
    pub fn forward(&mut self, number: u64, span: Span) -> SymbolId {
        if let Some([_, Some(id)]) = self.numbered.get(&number) {
            return *id;
        }
        let id = self.unlisted(&format!("{number}f"), span);
        self.numbered.entry(number).or_default()[1] = Some(id);
        id
    }

    /// The symbol that `1:` defines.
    pub fn reach(&mut self, number: u64, span: Span) -> SymbolId {
        let id = self.forward(number, span);
        self.numbered.insert(number, [Some(id), None]);
        id
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = SymbolId> + use<> {
        (0..self.all.len() as u32).map(SymbolId)
    }

    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        let defined = self.all.iter().filter(|symbol| symbol.is_defined());
        defined.map(|symbol| &*symbol.name)
    }
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.all[id.index()]
    }
}

impl IndexMut<SymbolId> for Symbols {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.all[id.index()]
    }
}
