//! A shared object, laid out as `ld.lld -shared` lays it out.

use std::collections::HashMap;

use gcnemu_isa_decode::Target;
use gcnemu_object::relocation::{Kind, Measure};
use object::elf::*;

use super::dynamic::Exports;
use super::elf::{self, RELOCATION_SIZE, SYMBOL_SIZE, number, put};
use super::merge::merge;
use super::segments::{class, place};
use super::{Home, Object, Relocation, Section, Symbol};
use crate::hints;
use crate::problem::{Parsed, Problem};

const DYNAMIC_ENTRY_SIZE: u64 = 16;

/// A pointer that the loader fills in.
struct Pointer {
    section: usize,
    relocation: Relocation,
    /// Whether it is looked up by name, since another object may define the symbol.
    by_name: bool,
}

pub fn link(mut object: Object) -> Parsed<Vec<u8>> {
    merge(&mut object)?;
    for symbol in &mut object.symbols {
        let is_hidden = matches!(symbol.visibility, STV_HIDDEN | STV_INTERNAL);
        if is_hidden && symbol.home == Home::Undefined && symbol.binding == STB_WEAK {
            symbol.home = Home::Absolute;
        }
        if is_hidden {
            symbol.binding = STB_LOCAL;
        }
    }
    let slots = add_got(&mut object);
    let mut pointers = take_pointers(&mut object)?;
    let exports = Exports::of(&object.symbols);
    add_tables(&mut object, &exports, &pointers);
    sort_sections(&mut object, &mut pointers);
    let segments = place(&mut object.sections)?;
    for symbol in &mut object.symbols {
        if let Home::Section(index) = symbol.home {
            symbol.value = symbol.value.wrapping_add(object.sections[index].address);
        }
    }
    apply_relocations(&mut object, &slots)?;
    fill_tables(&mut object, &exports, &pointers);
    let is_listed = |symbol: &Symbol| {
        symbol.kind != STT_SECTION && !(symbol.is_local() && symbol.home == Home::Undefined)
    };
    object.symbols.retain(is_listed);
    elf::add_symbols(&mut object.sections, &object.symbols);
    Ok(elf::file(
        object.target,
        object.version,
        object.sections,
        &segments,
    ))
}

/// Adds `.got`, and gives the offset there of each symbol that has a slot.
fn add_got(object: &mut Object) -> HashMap<Option<usize>, u64> {
    let mut got = Section::new(".got", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 8, Vec::new());
    let mut slots = HashMap::new();
    for relocation in object
        .sections
        .iter()
        .flat_map(|section| &section.relocations)
    {
        if let Some((_, Measure::RelativeToGotSlot)) = relocation.kind.meaning() {
            slots.entry(relocation.symbol).or_insert_with(|| {
                got.relocations.push(Relocation {
                    offset: got.size,
                    kind: Kind::Abs64,
                    addend: 0,
                    ..*relocation
                });
                got.size += 8;
                got.size - 8
            });
        }
    }
    if !slots.is_empty() {
        got.bytes = vec![0; got.size as usize];
        object.sections.push(got);
    }
    slots
}

/// Takes out the relocations that depend on the load address, and refuses those that cannot work.
fn take_pointers(object: &mut Object) -> Parsed<Vec<Pointer>> {
    let mut pointers = Vec::new();
    for (index, section) in object.sections.iter_mut().enumerate() {
        if !section.has(SHF_ALLOC) {
            continue;
        }
        for relocation in std::mem::take(&mut section.relocations) {
            let symbol = relocation.symbol.map(|symbol| &object.symbols[symbol]);
            match left_to_loader(&relocation, symbol, &object.symbols, object.target)? {
                Some(by_name) => pointers.push(Pointer {
                    section: index,
                    relocation,
                    by_name,
                }),
                None => section.relocations.push(relocation),
            }
        }
    }
    pointers.sort_by_key(|pointer| pointer.by_name);
    Ok(pointers)
}

/// If the loader must apply the relocation, whether it does so by the symbol's name.
fn left_to_loader(
    relocation: &Relocation,
    symbol: Option<&Symbol>,
    all: &[Symbol],
    target: Target,
) -> Parsed<Option<bool>> {
    let refuse = |message: &str| Problem::new(relocation.span, message);
    let (Some(symbol), Some((_, measure))) = (symbol, relocation.kind.meaning()) else {
        return Ok(None);
    };
    let by_name = !symbol.is_local() && symbol.visibility == STV_DEFAULT;
    match (symbol.home, measure) {
        (_, Measure::RelativeToGotSlot) => Ok(None),
        (Home::Common(_), _) => Err(refuse("an LDS symbol has no address in a linked file")
            .note("HSA loaders do not allocate these: use a fixed offset into the group segment")),
        (_, _) if by_name && relocation.kind == Kind::Abs64 => Ok(Some(true)),
        (Home::Undefined, _) => {
            let defined = all.iter().filter(|symbol| symbol.home != Home::Undefined);
            let known = defined.map(|symbol| &*symbol.name);
            Err(hints::undefined(
                relocation.span,
                &symbol.name,
                target,
                known,
            ))
        }
        (Home::Section(_), Measure::Absolute) if relocation.kind == Kind::Abs64 => Ok(Some(false)),
        (Home::Section(_), Measure::Absolute) => Err(refuse(
            "a loadable code object cannot hold an address in 32 bits",
        )
        .note("add `@rel32@lo` and `@rel32@hi` to `s_getpc_b64`, or use `.quad`")),
        (Home::Absolute, Measure::Relative) if symbol.value != 0 => Err(refuse(
            "the distance to a fixed number depends on where the code is loaded",
        )),
        _ => Ok(None),
    }
}

/// The contents of `.dynamic`.
fn dynamic_entries(sections: &[Section], pointers: &[Pointer]) -> Vec<u8> {
    let (mut out, none) = (Vec::new(), Section::default());
    let find = |kind| sections.iter().find(|s| s.kind == kind && s.has(SHF_ALLOC));
    let table = |kind| find(kind).unwrap_or(&none);
    let mut entry = |tag: u32, value: u64| put!(out, u64::from(tag), value);
    if pointers
        .iter()
        .any(|pointer| !sections[pointer.section].has(SHF_WRITE))
    {
        entry(DT_TEXTREL, 0);
    }
    if !pointers.is_empty() {
        entry(DT_RELA, table(SHT_RELA).address);
        entry(DT_RELASZ, table(SHT_RELA).size);
        entry(DT_RELAENT, RELOCATION_SIZE);
    }
    if let count @ 1.. = pointers.iter().filter(|pointer| !pointer.by_name).count() {
        entry(DT_RELACOUNT, count as u64);
    }
    entry(DT_SYMTAB, table(SHT_DYNSYM).address);
    entry(DT_SYMENT, SYMBOL_SIZE);
    entry(DT_STRTAB, table(SHT_STRTAB).address);
    entry(DT_STRSZ, table(SHT_STRTAB).size);
    entry(DT_GNU_HASH, table(SHT_GNU_HASH).address);
    entry(DT_HASH, table(SHT_HASH).address);
    for (kind, start, size) in [
        (SHT_INIT_ARRAY, DT_INIT_ARRAY, DT_INIT_ARRAYSZ),
        (SHT_FINI_ARRAY, DT_FINI_ARRAY, DT_FINI_ARRAYSZ),
    ] {
        if let Some(array) = find(kind) {
            entry(start, array.address);
            entry(size, array.size);
        }
    }
    entry(DT_NULL, 0);
    out
}

/// Adds the loader's tables. Those that hold addresses only have their final size so far.
fn add_tables(object: &mut Object, exports: &Exports, pointers: &[Pointer]) {
    let symbols = &object.symbols;
    let (entries, names) = elf::symbol_table(exports.order.iter().map(|&index| &symbols[index]));
    let relocations = vec![0; pointers.len() * RELOCATION_SIZE as usize];
    let dynamic = dynamic_entries(&object.sections, pointers);
    for (name, kind, alignment, entry_size, bytes) in [
        (".dynsym", SHT_DYNSYM, 8, SYMBOL_SIZE, entries),
        (".gnu.hash", SHT_GNU_HASH, 8, 0, exports.gnu_table(symbols)),
        (".hash", SHT_HASH, 4, 4, exports.table(symbols)),
        (".dynstr", SHT_STRTAB, 1, 0, names),
        (".rela.dyn", SHT_RELA, 8, RELOCATION_SIZE, relocations),
        (".dynamic", SHT_DYNAMIC, 8, DYNAMIC_ENTRY_SIZE, dynamic),
    ] {
        let flags = SHF_ALLOC | if kind == SHT_DYNAMIC { SHF_WRITE } else { 0 };
        if !bytes.is_empty() {
            object.sections.push(Section {
                entry_size,
                ..Section::new(name, kind, flags, alignment, bytes)
            });
        }
    }
}

/// Puts the sections in the order of their addresses.
fn sort_sections(object: &mut Object, pointers: &mut [Pointer]) {
    let mut sections: Vec<(usize, Section)> = object.sections.drain(..).enumerate().collect();
    sections.sort_by_key(|(_, section)| {
        let rank = match section.kind {
            _ if !section.has(SHF_ALLOC) => 0,
            SHT_NOTE => 0,
            SHT_DYNSYM | SHT_GNU_HASH | SHT_HASH | SHT_STRTAB | SHT_RELA => 1,
            SHT_DYNAMIC => 3,
            _ if section.name == ".got" => 4,
            SHT_NOBITS => 5,
            _ => 2,
        };
        (class(section), rank)
    });
    let mut moved = vec![0; sections.len()];
    for (old, section) in sections {
        moved[old] = object.sections.len();
        object.sections.push(section);
    }
    for symbol in &mut object.symbols {
        if let Home::Section(index) = &mut symbol.home {
            *index = moved[*index];
        }
    }
    for pointer in pointers {
        pointer.section = moved[pointer.section];
    }
}

fn value(relocation: &Relocation, symbols: &[Symbol]) -> u64 {
    let start = relocation.symbol.map_or(0, |symbol| symbols[symbol].value);
    start.wrapping_add_signed(relocation.addend)
}

fn apply_relocations(object: &mut Object, slots: &HashMap<Option<usize>, u64>) -> Parsed<()> {
    let got = object
        .sections
        .iter()
        .rfind(|section| section.name == ".got");
    let got = got.map_or(0, |got| got.address);
    for section in &mut object.sections {
        for relocation in &section.relocations {
            let Some((field, measure)) = relocation.kind.meaning() else {
                continue;
            };
            let here = section.address + relocation.offset;
            let value = match measure {
                Measure::Absolute => value(relocation, &object.symbols),
                Measure::Relative => value(relocation, &object.symbols).wrapping_sub(here),
                Measure::RelativeToGotSlot => (got + slots[&relocation.symbol])
                    .wrapping_add_signed(relocation.addend)
                    .wrapping_sub(here),
            };
            let stored = field.encode(value).ok_or_else(|| {
                let message = format!("{} cannot hold {}", relocation.kind.name(), value as i64);
                Problem::new(relocation.span, message)
            })?;
            section.bytes[relocation.offset as usize..][..field.size()]
                .copy_from_slice(&stored.to_le_bytes()[..field.size()]);
        }
    }
    Ok(())
}

fn fill_tables(object: &mut Object, exports: &Exports, pointers: &[Pointer]) {
    let Object {
        sections, symbols, ..
    } = object;
    let numbers: HashMap<usize, u32> = exports.order.iter().copied().zip(1..).collect();
    let mut relocations = Vec::new();
    for pointer in pointers {
        let entry = &pointer.relocation;
        let (kind, symbol, addend) = match entry.symbol.filter(|_| pointer.by_name) {
            Some(symbol) => (Kind::Abs64, numbers[&symbol], entry.addend),
            None => (Kind::Relative64, 0, value(entry, symbols) as i64),
        };
        let address = sections[pointer.section].address + entry.offset;
        elf::put_relocation(&mut relocations, address, kind, symbol, addend);
    }
    let (entries, _) = elf::symbol_table(exports.order.iter().map(|&index| &symbols[index]));
    let dynamic = dynamic_entries(sections, pointers);
    let find = |sections: &[Section], kind| sections.iter().position(|s| s.kind == kind);
    for (kind, linked, bytes) in [
        (SHT_DYNSYM, SHT_STRTAB, Some(entries)),
        (SHT_DYNAMIC, SHT_STRTAB, Some(dynamic)),
        (SHT_RELA, SHT_DYNSYM, Some(relocations)),
        (SHT_GNU_HASH, SHT_DYNSYM, None),
        (SHT_HASH, SHT_DYNSYM, None),
    ] {
        if let Some((index, linked)) = find(sections, kind).zip(find(sections, linked)) {
            let table = &mut sections[index];
            // Only the null symbol is local.
            (table.link, table.info) = (number(linked), u32::from(kind == SHT_DYNSYM));
            if let Some(bytes) = bytes {
                table.bytes = bytes;
            }
        }
    }
}
