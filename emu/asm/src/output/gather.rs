//! From the assembler's state to an [`Object`]: which symbols are listed, and with what values.

use std::collections::HashMap;

use object::elf::*;

use super::{Home, Object, Section, Symbol};
use crate::assembler::Assembler;
use crate::problem::{Parsed, Problem};
use crate::sections::{Location, SectionId};
use crate::symbols::{Definition, SymbolId};

pub(super) struct Gatherer<'a, 'b> {
    pub asm: &'a mut Assembler<'b>,
    pub object: Object,
    listed: Vec<Option<usize>>,
    section_symbols: Vec<Option<usize>>,
}

impl Assembler<'_> {
    /// A section's name stands for its start, unless the source defines it otherwise.
    pub fn name_sections(&mut self) {
        for section in self.sections.ids() {
            if let Some(id) = self.symbols.find(&self.sections[section].identity.name)
                && let symbol = &mut self.symbols[id]
                && !symbol.is_defined()
            {
                symbol.definition = Definition::Label(Location::start_of(section));
                (symbol.temporary, symbol.kind) = (true, STT_SECTION);
            }
        }
        self.symbols.epoch += 1;
    }

    /// Takes the laid-out sections. Errors go to the report.
    pub fn gather(&mut self) -> Object {
        let take = |section: &mut crate::sections::Section| Section {
            entry_size: section.entry_size,
            size: section.size,
            ..Section::new(
                &section.identity.name,
                section.kind,
                section.flags,
                section.alignment,
                std::mem::take(&mut section.bytes),
            )
        };
        let object = Object {
            target: self.target,
            version: self.code_object_version,
            sections: self.sections.all.iter_mut().map(take).collect(),
            symbols: Vec::new(),
            significant: None,
        };
        let mut gatherer = Gatherer {
            listed: vec![None; self.symbols.ids().len()],
            section_symbols: vec![None; object.sections.len()],
            object,
            asm: self,
        };
        gatherer.run();
        gatherer.object
    }
}

impl Gatherer<'_, '_> {
    fn run(&mut self) {
        let mut signatures = HashMap::new();
        for id in self.asm.sections.ids() {
            if let Some(symbol) = self.asm.sections[id].identity.group {
                signatures.entry(symbol).or_insert(id);
            }
        }
        // In order, so that a long chain of variables is worked out from its start.
        for id in self.asm.symbols.ids() {
            let result = self.list_if_wanted(id, signatures.contains_key(&id));
            self.asm.check(result);
        }
        for field in std::mem::take(&mut self.asm.fields) {
            if self.asm.report.is_over() {
                return;
            }
            let result = self.resolve(&field);
            self.asm.check(result);
        }
        for id in self.asm.sections.ids() {
            let result = self.tie(id);
            self.asm.check(result);
        }
        let symbols = &self.asm.symbols;
        let significant = (symbols.significant.iter()).filter_map(|id| self.listed[id.index()]);
        self.object.significant = symbols.lists_significant.then(|| significant.collect());
    }

    fn list_if_wanted(&mut self, id: SymbolId, is_signature: bool) -> Parsed<()> {
        let symbol = &self.asm.symbols[id];
        let described = symbol.binding.is_some()
            || symbol.size.is_some()
            || (symbol.kind, symbol.visibility) != (STT_NOTYPE, STV_DEFAULT);
        let wanted = match symbol.definition {
            Definition::Variable(_) if symbol.temporary => {
                // Its errors are reported where it is used.
                let _ = self.asm.resolve(id);
                false
            }
            Definition::Variable(_) => {
                let base = self.asm.resolve(id)?.plus;
                base.is_none_or(|base| self.asm.symbols[base].is_defined())
            }
            Definition::Undefined => !symbol.temporary && (symbol.awaited || described),
            _ => !symbol.temporary,
        };
        if wanted {
            self.list(id)?;
        } else if is_signature && symbol.kind != STT_SECTION {
            // A name that only a group has is local.
            let index = self.list(id)?;
            self.object.symbols[index].binding = STB_LOCAL;
        }
        Ok(())
    }

    /// Joins a section to its group and to the section that it is ordered by.
    fn tie(&mut self, id: SectionId) -> Parsed<()> {
        let section = &self.asm.sections[id];
        let (group, comdat) = (section.identity.group, section.comdat);
        if let Some(symbol) = section.identity.linked_to {
            let symbol = &self.asm.symbols[symbol];
            let Definition::Label(at) = symbol.definition else {
                return Err(Problem::new(
                    symbol.span,
                    format!("`{}` is no label", symbol.name),
                ));
            };
            self.object.sections[id.index()].linked_to = Some(at.section.index());
        }
        if let Some(symbol) = group {
            self.object.sections[id.index()].group = Some((self.list(symbol)?, comdat));
        }
        Ok(())
    }

    pub fn section_symbol(&mut self, section: SectionId) -> usize {
        *self.section_symbols[section.index()].get_or_insert_with(|| {
            self.object.symbols.push(Symbol {
                home: Home::Section(section.index()),
                kind: STT_SECTION,
                ..Symbol::default()
            });
            self.object.symbols.len() - 1
        })
    }

    /// The symbol's index in the object, where it is put if it is not there yet.
    pub fn list(&mut self, id: SymbolId) -> Parsed<usize> {
        let symbol = &self.asm.symbols[id];
        if let (STT_SECTION, Definition::Label(at)) = (symbol.kind, symbol.definition) {
            return Ok(self.section_symbol(at.section));
        }
        if let Some(index) = self.listed[id.index()] {
            return Ok(index);
        }
        let described = self.describe(id)?;
        self.object.symbols.push(described);
        Ok(*self.listed[id.index()].insert(self.object.symbols.len() - 1))
    }

    fn describe(&self, id: SymbolId) -> Parsed<Symbol> {
        let asm = &*self.asm;
        let (symbol, address) = (&asm.symbols[id], asm.resolve(id)?);
        let base = address.plus.map(|base| &asm.symbols[base]);
        let (home, start) = match base.map(|base| base.definition) {
            _ if address.minus.is_some() || address.variant.is_some() => {
                let message = format!("`{}` is neither a number nor a place", symbol.name);
                return Err(Problem::new(symbol.span, message));
            }
            None => (Home::Absolute, 0),
            Some(Definition::Label(at)) => {
                (Home::Section(at.section.index()), asm.sections.laid_out(at))
            }
            Some(Definition::Common {
                alignment, index, ..
            }) => (Home::Common(index), alignment),
            Some(_) => (Home::Undefined, 0),
        };
        // Another name for a place has that place's type and size, unless it has its own.
        let base = base
            .filter(|base| base.kind != STT_SECTION)
            .unwrap_or(symbol);
        let size = match (
            symbol.size.as_deref().or(base.size.as_deref()),
            symbol.definition,
        ) {
            (Some(&(size, span)), _) => asm.value_of(size, span)? as u64,
            (None, Definition::Common { size, .. }) => size,
            (None, _) => 0,
        };
        let is_thread_local =
            matches!(home, Home::Section(index) if self.object.sections[index].has(SHF_TLS));
        let is_here = matches!(home, Home::Section(_) | Home::Absolute);
        Ok(Symbol {
            name: symbol.name.clone(),
            home,
            value: start.wrapping_add_signed(address.offset),
            size,
            binding: (symbol.binding).unwrap_or(if is_here { STB_LOCAL } else { STB_GLOBAL }),
            kind: if is_thread_local {
                STT_TLS
            } else {
                symbol.kind.max(base.kind)
            },
            visibility: symbol.visibility,
        })
    }
}
