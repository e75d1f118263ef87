//! Kernel descriptors and version 2's kernel headers: finding them, and printing their fields.

use std::collections::{HashMap, HashSet};

use gcnemu_object::relocation::Kind;

use super::program::{Base, Place, Program};
use super::{data, put};
use crate::amdgpu::descriptor::{self, ENTRY_OFFSET};
use crate::amdgpu::{STT_AMDGPU_HSA_KERNEL, kernel_code};

/// Only an assembler that knows the version 2 directives defines this.
pub const IF_VERSION_2: &str = "\t.ifdef .kernel.sgpr_count";

#[derive(Clone, Copy, PartialEq)]
pub enum Record {
    /// `entry` is the symbol for `.amdhsa_kernel`, if that gives the same bytes and symbols.
    Descriptor {
        symbol: usize,
        entry: Option<usize>,
    },
    Header {
        symbol: usize,
    },
    /// Where the descriptor of a kernel that is not listed was.
    Blank,
}

impl Record {
    pub fn size(self) -> usize {
        match self {
            Record::Header { .. } => kernel_code::SIZE,
            _ => descriptor::SIZE,
        }
    }

    pub fn symbol(self) -> Option<usize> {
        match self {
            Record::Descriptor { symbol, .. } | Record::Header { symbol } => Some(symbol),
            Record::Blank => None,
        }
    }
}

/// The name of the symbol that marks a kernel's record.
pub fn symbol_name(kernel: &gcnemu_object::Kernel, version: u32) -> String {
    match &kernel.metadata.symbol {
        _ if version == 2 => kernel.name.clone(),
        Some(symbol) => symbol.clone(),
        None => format!("{}.kd", kernel.name),
    }
}

pub fn find(program: &mut Program) {
    let (object, version) = (program.object, program.object.version());
    let wanted: HashSet<_> = (object.kernels().iter())
        .map(|kernel| symbol_name(kernel, version))
        .collect();
    let placed = (program.symbols.iter().enumerate())
        .filter_map(|(index, symbol)| Some(((symbol.place()?, symbol.name.clone()), index)));
    let placed: HashMap<_, _> = placed.collect();
    for symbol in 0..program.symbols.len() {
        let (found, entry) = (&program.symbols[symbol], None);
        let Some(place) = found.place().filter(|_| wanted.contains(&found.name)) else {
            continue;
        };
        let mut record = match version {
            2 if found.kind == STT_AMDGPU_HSA_KERNEL => Record::Header { symbol },
            2 => continue,
            _ => Record::Descriptor { symbol, entry },
        };
        let section = &program.sections[place.section];
        let end = place.offset + record.size() as u64;
        let before = section.records.range(..end).next_back();
        let overlaps = before.is_some_and(|(at, it)| at + it.size() as u64 > place.offset);
        if overlaps || section.slice(place.offset, record.size()).is_none() {
            continue;
        }
        if let Record::Descriptor { entry, .. } = &mut record {
            relocate_entry(program, place);
            *entry = entry_symbol(program, symbol, &placed);
        }
        (program.sections[place.section].records).insert(place.offset, record);
    }
}

fn relocate_entry(program: &mut Program, descriptor: Place) -> Option<()> {
    let field = descriptor.offset + ENTRY_OFFSET as u64;
    let bytes = program.sections[descriptor.section].slice(field, 8)?;
    let distance = i64::from_le_bytes(*bytes.first_chunk()?);
    let relocation = program.undo(Kind::Rel64, descriptor, distance, ENTRY_OFFSET as i64)?;
    let relocations = &mut program.sections[descriptor.section].relocations;
    relocations.entry(field).or_insert(relocation);
    Some(())
}

fn entry_symbol(
    program: &Program,
    descriptor: usize,
    placed: &HashMap<(Place, String), usize>,
) -> Option<usize> {
    let own = &program.symbols[descriptor];
    let (place, target) = (own.place()?, program.object.target());
    let section = &program.sections[place.section];
    let mut inside = (section.relocations).range(place.offset..place.offset + 64);
    let (_, relocation) = inside.next().filter(|_| inside.next().is_none())?;
    let start = program.aim(relocation)?;
    let entry = *placed.get(&(start, own.name.strip_suffix(".kd")?.to_owned()))?;
    let beyond = match relocation.base {
        Base::Section(_) => relocation.addend.wrapping_sub_unsigned(start.offset),
        _ => relocation.addend,
    };
    let mut bytes = *section.bytes[place.offset as usize..].first_chunk()?;
    bytes[ENTRY_OFFSET..][..8].fill(0);
    let again = descriptor::encode(target, &descriptor::decode(target, &bytes)).ok()?;
    let is_plain = relocation.kind == Kind::Rel64 && beyond == ENTRY_OFFSET as i64;
    (is_plain && again == bytes && program.symbols[entry].binding == own.binding).then_some(entry)
}

/// The lines inside `.amdhsa_kernel`, each after `indent`.
pub fn descriptor_fields(program: &Program, bytes: &[u8], indent: &str) -> String {
    let mut out = String::new();
    if let Some(bytes) = bytes.first_chunk() {
        for (field, value) in descriptor::decode(program.object.target(), bytes) {
            put!(out, "{indent}.amdhsa_{} {value}", field.name);
        }
    }
    out
}

/// Newer versions of LLVM, which lack the directive, get the same bytes as numbers.
pub fn header(bytes: &[u8]) -> String {
    let mut out = String::new();
    let is_expressible = kernel_code::is_expressible(bytes);
    let indent = if is_expressible { "\t\t" } else { "\t; " };
    if is_expressible {
        put!(out, "{IF_VERSION_2}\n\t.amd_kernel_code_t");
    }
    for (name, _, bits) in kernel_code::FIELDS {
        put!(out, "{indent}{name} = {}", bits.get(bytes));
    }
    match is_expressible {
        true => out + "\t.end_amd_kernel_code_t\n\t.else\n" + &data::print(bytes) + "\t.endif\n",
        false => out + &data::print(bytes),
    }
}
