//! The functions of the symbol table, which stand in where DWARF describes none.

use std::ops::Range;

use super::names::{KERNEL_BODY, is_spelt};
use crate::demangle::{demangled, parameter_types};
use crate::{CodeObject, SymbolKind};

pub struct Function {
    pub code: Range<u64>,
    symbol: String,
}

/// In the order of their code.
#[derive(Default)]
pub struct Symbols(pub Vec<Function>);

impl Symbols {
    pub fn new(object: &CodeObject) -> Symbols {
        let symbols = object.symbols().iter();
        let symbols = symbols.filter(|symbol| symbol.kind == SymbolKind::Function);
        let symbols = symbols.map(|symbol| (symbol.offset, symbol.size, &symbol.name));
        let kernels = object.kernels().iter();
        let kernels = kernels.map(|kernel| (kernel.entry_offset, 0, &kernel.name));
        let mut starts = Vec::from_iter(symbols.chain(kernels));
        starts.sort_by_key(|start| start.0);
        starts.dedup_by_key(|start| start.0);
        let code_end = object.executable().last().map_or(0, |code| code.end);
        let functions = starts
            .iter()
            .enumerate()
            .map(|(index, &(start, size, name))| {
                // Hand-written functions often have no size.
                let next = starts.get(index + 1).map_or(code_end, |next| next.0);
                let end = if size == 0 {
                    next
                } else {
                    start.saturating_add(size)
                };
                Function {
                    code: start..end,
                    symbol: name.clone(),
                }
            });
        Symbols(functions.collect())
    }

    pub fn around(&self, offset: u64) -> Option<&Function> {
        let after = self
            .0
            .partition_point(|function| function.code.start <= offset);
        self.0[..after]
            .last()
            .filter(|function| function.code.contains(&offset))
    }
}

impl Function {
    /// Qualified, and without parameters.
    pub fn name(&self) -> String {
        demangled(&self.symbol).replace(KERNEL_BODY, "")
    }

    pub fn is_kernel_body(&self) -> bool {
        self.symbol.contains(KERNEL_BODY)
    }

    /// Whether `wanted` is its symbol, its name, or its name with the types of its parameters.
    pub fn is_named(&self, wanted: &str) -> bool {
        let with_parameters = |(name, list): (&str, &str)| {
            is_spelt(&self.name(), name)
                && parameter_types(&self.symbol)
                    .is_some_and(|types| types.join(",").replace(' ', "") == list.replace(' ', ""))
        };
        self.symbol == wanted
            || is_spelt(&self.name(), wanted)
            || wanted
                .strip_suffix(')')
                .and_then(|rest| rest.split_once('('))
                .is_some_and(with_parameters)
    }
}
