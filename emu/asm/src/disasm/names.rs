//! The names of symbols and labels in a listing. No two are the same, whatever the files call them.

use std::collections::{BTreeMap, HashMap, HashSet};

use object::elf;

use super::program::{Base, Home, Place, Program, Relocation};
use super::records::Record;
use crate::cursor::is_word_byte;
use crate::input::is_conditional;

/// Each name that is taken, with the number of times that it was asked for again.
#[derive(Default)]
pub struct Names(HashMap<String, u32>);

/// The names in one program, not yet quoted.
#[derive(Default)]
pub struct Labels {
    /// By their index in the program. One that is not listed has none.
    pub symbols: BTreeMap<usize, String>,
    /// For places that need a name of their own.
    pub added: BTreeMap<Place, String>,
    /// The symbols that a linker binds to their place in this file.
    fixed: BTreeMap<Place, usize>,
}

/// A name as it is written in a directive.
pub fn quoted(name: &str) -> String {
    let is_word = name.bytes().all(|it| is_word_byte(it) && it != b'?')
        && matches!(
            name.strip_prefix('.').unwrap_or(name).bytes().next(),
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'_')
        );
    match is_word {
        true => name.to_owned(),
        false => always_quoted(name),
    }
}

pub fn always_quoted(name: &str) -> String {
    format!("\"{name}\"")
}

/// Assemblers do not agree on escapes in a name, so what would need one is spelt out instead.
pub fn printable(name: &str) -> String {
    let spell = |it: char| match it.is_control() || matches!(it, '"' | '\\') {
        true => format!("%{:02x}", it as u32),
        false => it.to_string(),
    };
    name.chars().map(spell).collect()
}

impl Names {
    pub fn claim(&mut self, wanted: &str) -> String {
        let wanted = printable(wanted);
        let mut name = wanted.clone();
        // LLVM reads a conditional even in quotes.
        while self.0.contains_key(&name) || name == "." || is_conditional(&name) {
            let count = self.0.entry(wanted.clone()).or_default();
            *count += 1;
            name = format!("{wanted}.{count}");
        }
        self.0.insert(name.clone(), 0);
        name
    }

    pub fn label(&mut self, program: &Program) -> Labels {
        for section in &program.sections {
            self.0.entry(printable(&section.name)).or_default();
        }
        let mut labels = self.name_symbols(program);
        for (&index, symbol) in labels.symbols.keys().map(|it| (it, &program.symbols[*it])) {
            let is_fixed = symbol.binding == elf::STB_LOCAL
                || symbol.binding == elf::STB_GLOBAL && symbol.visibility != elf::STV_DEFAULT;
            if let Some(place) = symbol.place().filter(|_| is_fixed) {
                labels.fixed.entry(place).or_insert(index);
            }
        }
        for (index, section) in program.sections.iter().enumerate() {
            let place = |offset| Place {
                section: index,
                offset,
            };
            for part in &section.kept {
                let branches = section.branches.range(part.clone());
                let branches = branches.map(|(_, &target)| place(target));
                let branches = branches.filter(|&it| labels.local(program, it).is_none());
                let relocations = section.relocations.range(part.clone());
                let aims = relocations.filter(|(_, it)| matches!(it.base, Base::Section(_)));
                let aims = aims.filter_map(|(_, it)| program.aim(it));
                let aims = aims.filter(|&it| labels.around(program, it).is_none());
                for place in Vec::from_iter(branches.chain(aims)) {
                    let address = program.sections[place.section].address;
                    let name = format!(".L{:x}", address.wrapping_add(place.offset));
                    (labels.added.entry(place)).or_insert_with(|| self.claim(&name));
                }
            }
        }
        labels
    }

    /// Exported symbols choose first, and a descriptor follows its kernel.
    fn name_symbols(&mut self, program: &Program) -> Labels {
        let mut labels = Labels::default();
        let (mut used, mut entries) = (HashSet::new(), BTreeMap::new());
        for section in &program.sections {
            let relocations =
                (section.kept.iter()).flat_map(|it| section.relocations.range(it.clone()));
            used.extend(relocations.filter_map(|(_, it)| match it.base {
                Base::Symbol(index) => Some(index),
                _ => None,
            }));
            entries.extend(section.records.values().filter_map(|record| match *record {
                Record::Descriptor { symbol, entry } => Some((symbol, entry?)),
                _ => None,
            }));
        }
        let mut order = Vec::from_iter(program.symbols.iter().enumerate());
        order
            .sort_by_key(|(index, it)| (entries.contains_key(index), it.binding == elf::STB_LOCAL));
        for (index, symbol) in order {
            let entry = entries.get(&index).and_then(|it| labels.symbols.get(it));
            let name = match (symbol.home, entry) {
                (Home::Nowhere, _) => continue,
                (Home::At(place), _) if !program.is_kept(place) => continue,
                (Home::Absolute(_), _) if symbol.binding == 0 && !used.contains(&index) => continue,
                (Home::Undefined, _) => {
                    self.0.entry(printable(&symbol.name)).or_default();
                    printable(&symbol.name)
                }
                (_, Some(entry)) => self.claim(&format!("{entry}.kd")),
                _ => self.claim(&symbol.name),
            };
            labels.symbols.insert(index, name);
        }
        labels
    }
}

impl Labels {
    /// A branch to any other symbol would be left to the linker.
    fn local(&self, program: &Program, place: Place) -> Option<&String> {
        let index = self.fixed.get(&place)?;
        (program.symbols[*index].binding == elf::STB_LOCAL).then(|| &self.symbols[index])
    }

    /// The symbol that covers a place, and where it starts.
    fn around(&self, program: &Program, place: Place) -> Option<(&String, Place)> {
        let (&start, index) = self.fixed.range(..=place).next_back()?;
        let size = program.symbols[*index].size.max(1);
        (start.section == place.section && place.offset - start.offset < size)
            .then(|| (&self.symbols[index], start))
    }

    pub fn branch(&self, program: &Program, place: Place) -> &str {
        (self.local(program, place)).unwrap_or_else(|| &self.added[&place])
    }

    /// A relocation's symbol, if it has one, and what is added to that.
    pub fn operand(&self, program: &Program, relocation: &Relocation) -> (Option<&str>, i64) {
        match (relocation.base, program.aim(relocation)) {
            (Base::Symbol(index), _) => {
                let name = self.symbols.get(&index).map(String::as_str);
                (name, relocation.addend)
            }
            (_, Some(aim)) => {
                let around = self.around(program, aim);
                let (name, start) = around.unwrap_or_else(|| (&self.added[&aim], aim));
                let addend = relocation.addend.wrapping_sub_unsigned(start.offset);
                (Some(name), addend)
            }
            (_, None) => (None, relocation.addend),
        }
    }
}
