//! The first step of linking: sections of a kind become one, and common symbols get their space.

use std::collections::HashMap;

use object::elf::*;

use super::{Home, Object, Section, Symbol};
use crate::emit::too_large;
use crate::limits;
use crate::problem::{Parsed, Problem};
use crate::sections::is_within;
use crate::source::Span;

const STEMS: [&str; 7] = [
    ".text",
    ".rodata",
    ".data.rel.ro",
    ".data",
    ".bss",
    ".init_array",
    ".fini_array",
];

pub fn merge(object: &mut Object) -> Parsed<()> {
    allocate_commons(object);
    let mut inputs: Vec<(usize, Section)> = object.sections.drain(..).enumerate().collect();
    let mut places = vec![None; inputs.len()];
    inputs.retain(|(_, input)| !input.has(SHF_EXCLUDE) && input.name != ".note.GNU-stack");
    inputs.sort_by_key(|(_, input)| priority(input));
    let (mut indices, mut total) = (HashMap::new(), 0u64);
    for (old, input) in inputs {
        let tables = [
            SHT_SYMTAB,
            SHT_DYNSYM,
            SHT_STRTAB,
            SHT_DYNAMIC,
            SHT_RELA,
            SHT_HASH,
            SHT_GNU_HASH,
        ];
        if input.has(SHF_TLS) || tables.contains(&input.kind) {
            let message = format!("linking a section of the kind of `{}`", input.name);
            return Err(Problem::new(Span::default(), message).unsupported());
        }
        let stem = STEMS.into_iter().find(|stem| is_within(&input.name, stem));
        let name = stem.unwrap_or(&input.name);
        let flags = input.flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR);
        let index = *indices
            .entry((name.to_owned(), input.kind, flags))
            .or_insert_with(|| {
                object
                    .sections
                    .push(Section::new(name, input.kind, flags, 1, Vec::new()));
                object.sections.len() - 1
            });
        let output = &mut object.sections[index];
        let start = output.size.next_multiple_of(input.alignment);
        let size = start.saturating_add(input.size);
        if input.kind != SHT_NOBITS {
            total += size - output.size;
        }
        if total > limits::OUTPUT_BYTES || size > limits::ZERO_BYTES {
            return Err(too_large(Span::default()));
        }
        (output.size, output.alignment) = (size, output.alignment.max(input.alignment));
        if input.kind != SHT_NOBITS {
            output.bytes.resize(start as usize, 0);
            output.bytes.extend(input.bytes);
        }
        output
            .relocations
            .extend(input.relocations.into_iter().map(|mut relocation| {
                relocation.offset += start;
                relocation
            }));
        places[old] = Some((index, start));
    }
    for symbol in &mut object.symbols {
        if let Home::Section(old) = symbol.home {
            (symbol.home, symbol.value) = match places[old] {
                Some((index, start)) => (Home::Section(index), symbol.value.wrapping_add(start)),
                None => (Home::Undefined, 0),
            };
        }
        define_array_bound(symbol, &object.sections);
    }
    Ok(())
}

fn allocate_commons(object: &mut Object) {
    let mut zeros = Section::new(".bss", SHT_NOBITS, SHF_ALLOC | SHF_WRITE, 0, Vec::new());
    let commons = (object.symbols.iter_mut()).filter(|s| s.home == Home::Common(SHN_COMMON));
    for symbol in commons {
        zeros.alignment = zeros.alignment.max(symbol.value);
        symbol.value = zeros.size.next_multiple_of(symbol.value.max(1));
        symbol.home = Home::Section(object.sections.len());
        zeros.size = symbol.value + symbol.size.min(limits::ZERO_BYTES + 1);
    }
    if zeros.alignment > 0 {
        object.sections.push(zeros);
    }
}

/// Constructors run in the order of the numbers in their sections' names.
fn priority(section: &Section) -> u32 {
    let number = section.name.rsplit('.').next().and_then(|n| n.parse().ok());
    let is_array = matches!(section.kind, SHT_INIT_ARRAY | SHT_FINI_ARRAY);
    number.filter(|_| is_array).unwrap_or(u32::MAX)
}

/// `__init_array_start` and its like, which the kernels that run constructors look for.
fn define_array_bound(symbol: &mut Symbol, sections: &[Section]) {
    let (name, is_end) = match &*symbol.name {
        _ if symbol.home != Home::Undefined => return,
        "__init_array_start" => (".init_array", false),
        "__init_array_end" => (".init_array", true),
        "__fini_array_start" => (".fini_array", false),
        "__fini_array_end" => (".fini_array", true),
        _ => return,
    };
    let found = sections.iter().position(|section| section.name == name);
    symbol.value = found
        .filter(|_| is_end)
        .map_or(0, |index| sections[index].size);
    (symbol.home, symbol.visibility) = (Home::Section(found.unwrap_or(0)), STV_HIDDEN);
}
