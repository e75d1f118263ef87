//! Undoing a linked file's global offset table, so that a linker makes it again in the same place.

use std::collections::HashMap;

use gcnemu_object::relocation::Kind;

use super::program::{Base, Program, Relocation};

/// Leaves the table as plain data unless every use of it can name its slot's symbol.
pub fn undo(program: &mut Program) -> Option<()> {
    let table = (program.sections.iter()).position(|it| it.name == ".got")?;
    let symbols = program.symbols.iter().enumerate();
    let placed: HashMap<_, _> = (symbols.filter_map(|(at, it)| Some((it.place()?, at)))).collect();
    let mut uses = Vec::new();
    for (index, section) in program.sections.iter().enumerate() {
        for (&offset, relocation) in &section.relocations {
            let Some(slot) = program.aim(relocation).filter(|it| it.section == table) else {
                continue;
            };
            let pointer = program.sections[table].relocations.get(&slot.offset)?;
            let symbol = match pointer.base {
                Base::Symbol(symbol) if pointer.addend == 0 => symbol,
                Base::Section(_) => *placed.get(&program.aim(pointer)?)?,
                _ => return None,
            };
            let kind = match relocation.kind {
                Kind::Rel32Lo => Kind::GotPcRel32Lo,
                Kind::Rel32Hi => Kind::GotPcRel32Hi,
                _ => return None,
            };
            let through_slot = Relocation {
                kind,
                base: Base::Symbol(symbol),
                addend: relocation.bias,
                ..*relocation
            };
            uses.push((index, offset, through_slot));
        }
    }
    // Code that the scan did not understand may use a table that seems unused.
    uses.first()?;
    for (section, offset, relocation) in uses {
        (program.sections[section].relocations).insert(offset, relocation);
    }
    program.sections[table].kept.clear();
    Some(())
}
