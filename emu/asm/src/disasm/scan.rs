//! Finding the instructions in code, and the places that they refer to.

use std::collections::{BTreeMap, BTreeSet};

use gcnemu_isa_decode::{Body, Instruction, Opcode, Operand, Scalar, Trait, decode};
use gcnemu_object::relocation::Kind;
use object::elf;

use super::program::{Place, Program, Relocation};

/// How many instructions may stand between `s_getpc_b64` and the additions to its result.
const REACH: usize = 16;

pub fn scan(program: &mut Program) {
    let mut symbols = vec![Vec::new(); program.sections.len()];
    for symbol in &program.symbols {
        if let Some(place) = symbol.place() {
            symbols[place.section].push((place.offset, symbol.kind, symbol.size));
        }
    }
    for (index, symbols) in symbols.into_iter().enumerate() {
        if program.sections[index].is_code() {
            sweep(program, index, &symbols);
            for (offset, relocation) in references(program, index) {
                let relocations = &mut program.sections[index].relocations;
                relocations.entry(offset).or_insert(relocation);
            }
        }
    }
}

fn scalar(instruction: &Instruction) -> Option<&Scalar> {
    match &instruction.body {
        Body::Scalar(scalar) => Some(scalar),
        _ => None,
    }
}

/// Decodes from start to end. `symbols` has each one's offset, type and size.
fn sweep(program: &mut Program, index: usize, symbols: &[(u64, u8, u64)]) {
    let processor = program.object.target().processor;
    let section = &mut program.sections[index];
    // No instruction runs across these; each has the number of bytes of data that start there.
    let mut fences = BTreeMap::new();
    for &(offset, kind, size) in symbols.iter().filter(|it| it.1 != elf::STT_NOTYPE) {
        let data = fences.entry(offset).or_insert(0);
        *data = if kind == elf::STT_OBJECT { size } else { 0 }.max(*data);
    }
    fences.extend((section.records.iter()).map(|(&at, record)| (at, record.size() as u64)));
    // What follows a jump may be data, which must not swallow the start of the next of these.
    let mut entries = BTreeSet::from_iter(symbols.iter().map(|it| it.0));
    let (mut at, mut reached) = (0, true);
    while at < section.size {
        let fence = fences.range(at + 1..).next().map(|(&next, _)| next);
        let entry = entries.range(at + 1..).next().copied();
        let data = fences.get(&at).copied().unwrap_or(0);
        reached |= entries.contains(&at);
        let end =
            (fence.into_iter().chain(entry.filter(|_| !reached))).fold(section.size, u64::min);
        let bytes = &section.bytes[at as usize..end as usize];
        let decoded = (data == 0 && at.is_multiple_of(4)).then(|| decode(processor, bytes));
        let Some(Ok(instruction)) = decoded else {
            at = match data {
                0 => (at + 1).next_multiple_of(4).min(end),
                _ => at.saturating_add(data),
            };
            continue;
        };
        if let Some(target) = branch_target(&instruction, at)
            && target <= section.size
            && !section.relocations.contains_key(&at)
        {
            section.branches.insert(at, target);
            entries.insert(target);
        }
        reached &= !matches!(
            instruction.opcode,
            Opcode::SEndpgm | Opcode::SBranch | Opcode::SSetpcB64
        );
        section.instructions.insert(at, instruction);
        at += u64::from(instruction.size);
    }
}

fn branch_target(instruction: &Instruction, at: u64) -> Option<u64> {
    let branches = instruction.opcode.row().has(Trait::Branches);
    let words = scalar(instruction).filter(|_| branches)?.immediate as i16;
    (at + 4).checked_add_signed(4 * i64::from(words))
}

/// The relocations that a linker has used up, for the literals that are added to the pc.
fn references(program: &Program, section: usize) -> Vec<(u64, Relocation)> {
    let instructions = &program.sections[section].instructions;
    let mut found = Vec::new();
    for (&at, instruction) in instructions {
        let (Opcode::SGetpcB64, Some(Operand::Sgpr(pc))) =
            (instruction.opcode, scalar(instruction).map(|it| it.dst))
        else {
            continue;
        };
        let from = Place {
            section,
            offset: at + 4,
        };
        let mut following = instructions.range(from.offset..).take(REACH);
        // The offset of the next `opcode` that reads `register`, and its other operand.
        let mut next = |opcode, register| {
            following.find_map(|(&at, instruction)| {
                let sources = scalar(instruction)
                    .filter(|_| instruction.opcode == opcode)?
                    .src;
                let index = sources
                    .iter()
                    .position(|&it| it == Operand::Sgpr(register))?;
                Some((at, sources[1 - index]))
            })
        };
        let Some((low_at, Operand::Literal(low))) = next(Opcode::SAddU32, pc) else {
            continue;
        };
        let relocations = &program.sections[section].relocations;
        if relocations.contains_key(&(low_at + 4)) {
            continue;
        }
        let mut fields = vec![(low_at + 4, Kind::Rel32Lo)];
        let distance = i64::from(low as i32);
        match next(Opcode::SAddcU32, pc + 1) {
            Some((at, Operand::Literal(high))) if high == (distance >> 32) as u32 => {
                fields.push((at + 4, Kind::Rel32Hi));
            }
            Some((_, Operand::Literal(_))) => continue,
            _ => {}
        }
        found.extend(fields.into_iter().filter_map(|(field, kind)| {
            let bias = (field - from.offset) as i64;
            Some((field, program.undo(kind, from, distance, bias)?))
        }));
    }
    found
}
