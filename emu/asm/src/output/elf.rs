//! The records of an ELF file, as bytes.

use gcnemu_isa_decode::Target;
use gcnemu_object::relocation::Kind;
use object::elf::*;

use super::{Home, Section, Symbol};
use crate::amdgpu::identity::elf_flags;

pub const HEADER_SIZE: u64 = 64;
pub const SEGMENT_SIZE: u64 = 56;
pub const SYMBOL_SIZE: u64 = 24;
pub const RELOCATION_SIZE: u64 = 24;
const SECTION_SIZE: u16 = 64;

/// Appends numbers, each as wide as its type.
macro_rules! put {
    ($out:expr, $($number:expr),+) => {{ $($out.extend_from_slice(&$number.to_le_bytes());)+ }};
}
pub(super) use put;

#[derive(Clone, Copy, Default)]
pub struct Segment {
    pub kind: u32,
    pub flags: u32,
    pub offset: u64,
    pub address: u64,
    pub file_size: u64,
    pub size: u64,
    pub alignment: u64,
}

/// The `st_shndx` or `sh_link` of the section with this index; the null section comes first.
pub fn number(index: usize) -> u32 {
    index as u32 + 1
}

fn add_string(table: &mut Vec<u8>, text: &str) -> u32 {
    if text.is_empty() {
        return 0;
    }
    let offset = table.len() as u32;
    table.extend(text.bytes().chain([0]));
    offset
}

/// The entries and the names of a symbol table, which starts with the null symbol.
pub fn symbol_table<'a>(symbols: impl Iterator<Item = &'a Symbol>) -> (Vec<u8>, Vec<u8>) {
    let (mut entries, mut names) = (vec![0; SYMBOL_SIZE as usize], vec![0]);
    for symbol in symbols {
        let home = match symbol.home {
            Home::Undefined => SHN_UNDEF,
            Home::Absolute => SHN_ABS,
            Home::Section(index) => number(index) as u16,
            Home::Common(index) => index,
        };
        put!(entries, add_string(&mut names, &symbol.name));
        put!(
            entries,
            symbol.binding << 4 | symbol.kind,
            symbol.visibility
        );
        put!(entries, home, symbol.value, symbol.size);
    }
    (entries, names)
}

/// Adds `.symtab` and `.strtab`, and gives the number that each symbol has there.
pub fn add_symbols(sections: &mut Vec<Section>, symbols: &[Symbol]) -> Vec<u32> {
    let mut order: Vec<usize> = (0..symbols.len()).collect();
    order.sort_by_key(|&index| !symbols[index].is_local());
    let (entries, names) = symbol_table(order.iter().map(|&index| &symbols[index]));
    sections.push(Section {
        entry_size: SYMBOL_SIZE,
        link: number(sections.len() + 1),
        info: number(symbols.iter().filter(|symbol| symbol.is_local()).count()),
        ..Section::new(".symtab", SHT_SYMTAB, 0, 8, entries)
    });
    sections.push(Section::new(".strtab", SHT_STRTAB, 0, 1, names));
    let mut numbers = vec![0; symbols.len()];
    for (position, index) in order.into_iter().enumerate() {
        numbers[index] = number(position);
    }
    numbers
}

pub fn put_relocation(out: &mut Vec<u8>, offset: u64, kind: Kind, symbol: u32, addend: i64) {
    put!(out, offset, kind as u32, symbol, addend);
}

/// A whole file. Sections that have their offset come first, in the order of their offsets.
pub fn file(
    target: Target,
    version: u32,
    mut sections: Vec<Section>,
    segments: &[Segment],
) -> Vec<u8> {
    let mut names = vec![0];
    let all_names = sections.iter().map(|s| &*s.name).chain([".shstrtab"]);
    let name_offsets: Vec<u32> = all_names.map(|name| add_string(&mut names, name)).collect();
    sections.push(Section::new(".shstrtab", SHT_STRTAB, 0, 1, names));

    let mut out = vec![0; (HEADER_SIZE + SEGMENT_SIZE * segments.len() as u64) as usize];
    let mut table = vec![0; SECTION_SIZE.into()];
    for (section, name) in sections.iter().zip(name_offsets) {
        let next = (out.len() as u64).next_multiple_of(section.alignment.clamp(1, 256));
        let offset = section.offset.unwrap_or(next);
        out.resize(out.len().max(offset as usize), 0);
        out.extend_from_slice(&section.bytes);
        put!(
            table,
            name,
            section.kind,
            u64::from(section.flags),
            section.address
        );
        put!(table, offset, section.size, section.link, section.info);
        put!(table, section.alignment, section.entry_size);
    }
    let table_offset = out.len().next_multiple_of(8);
    out.resize(table_offset, 0);
    out.extend(table);

    let (kind, segment_offset, segment_size) = match segments {
        [] => (ET_REL, 0, 0),
        _ => (ET_DYN, HEADER_SIZE, SEGMENT_SIZE as u16),
    };
    let abi_version = version.saturating_sub(2) as u8;
    let (entry, count) = (0u64, sections.len() as u16);
    let mut head = ELFMAG.to_vec();
    put!(
        head,
        ELFCLASS64,
        ELFDATA2LSB,
        EV_CURRENT,
        ELFOSABI_AMDGPU_HSA,
        u64::from(abi_version)
    );
    put!(
        head,
        kind,
        EM_AMDGPU,
        u32::from(EV_CURRENT),
        entry,
        segment_offset
    );
    put!(
        head,
        table_offset as u64,
        elf_flags(target, version),
        HEADER_SIZE as u16
    );
    put!(
        head,
        segment_size,
        segments.len() as u16,
        SECTION_SIZE,
        count + 1,
        count
    );
    for segment in segments {
        put!(
            head,
            segment.kind,
            segment.flags,
            segment.offset,
            segment.address,
            segment.address
        );
        put!(head, segment.file_size, segment.size, segment.alignment);
    }
    out[..head.len()].copy_from_slice(&head);
    out
}

const ELFOSABI_AMDGPU_HSA: u8 = 64;
