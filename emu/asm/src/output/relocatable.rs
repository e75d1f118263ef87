//! A relocatable file, as `llvm-mc -filetype=obj` writes.

use std::collections::HashMap;

use object::elf::*;

use super::elf::{self, RELOCATION_SIZE, number, put};
use super::{Home, Object, Section};
use crate::leb128;

const SHT_LLVM_ADDRSIG: u32 = 0x6fff_4c03;

pub fn relocatable(mut object: Object) -> Vec<u8> {
    // A group's section must come before its members.
    let (mut sections, mut groups) = (Vec::new(), HashMap::new());
    for (symbol, comdat) in object.sections.iter().filter_map(|section| section.group) {
        groups.entry(symbol).or_insert_with(|| {
            let flags = if comdat { GRP_COMDAT } else { 0 };
            sections.push(Section::new(
                ".group",
                SHT_GROUP,
                0,
                4,
                flags.to_le_bytes().into(),
            ));
            sections.len() - 1
        });
    }
    let first = sections.len();
    sections.append(&mut object.sections);
    let last = sections.len();
    for (index, symbol) in object.symbols.iter_mut().enumerate() {
        match &mut symbol.home {
            Home::Section(section) => *section += first,
            // A name that only a group has lies in the group's section.
            Home::Undefined if symbol.binding == STB_LOCAL && groups.contains_key(&index) => {
                symbol.home = Home::Section(groups[&index]);
            }
            _ => {}
        }
    }
    let symbol_table = number(sections.len());
    let numbers = elf::add_symbols(&mut sections, &object.symbols);
    for index in first..last {
        let section = &mut sections[index];
        section.link = section.linked_to.map_or(0, |to| number(first + to));
        let group = section.group;
        let mut members = vec![number(index)];
        if !section.relocations.is_empty() {
            let table = Section {
                link: symbol_table,
                info: number(index),
                ..relocations(section, &numbers)
            };
            members.push(number(sections.len()));
            sections.push(table);
        }
        if let Some((symbol, _)) = group {
            let group = &mut sections[groups[&symbol]];
            members.iter().for_each(|member| put!(group.bytes, member));
            (group.size, group.entry_size) = (group.bytes.len() as u64, 4);
            (group.link, group.info) = (symbol_table, numbers[symbol]);
        }
    }
    if let Some(significant) = object.significant {
        let bytes = (significant.iter()).flat_map(|&index| leb128::unsigned(numbers[index].into()));
        sections.push(Section {
            link: symbol_table,
            ..Section::new(
                ".llvm_addrsig",
                SHT_LLVM_ADDRSIG,
                SHF_EXCLUDE,
                1,
                bytes.collect(),
            )
        });
    }
    elf::file(object.target, object.version, sections, &[])
}

fn relocations(section: &Section, numbers: &[u32]) -> Section {
    let mut bytes = Vec::new();
    for entry in &section.relocations {
        let symbol = entry.symbol.map_or(0, |symbol| numbers[symbol]);
        elf::put_relocation(&mut bytes, entry.offset, entry.kind, symbol, entry.addend);
    }
    let flags = SHF_INFO_LINK | (section.flags & SHF_GROUP);
    Section {
        entry_size: RELOCATION_SIZE,
        ..Section::new(&format!(".rela{}", section.name), SHT_RELA, flags, 8, bytes)
    }
}
