//! The predefined symbols: the processor's version, and the registers named so far.

use gcnemu_isa_decode::Assembled;

use super::identity::isa_version;
use crate::assembler::Assembler;
use crate::expression::Expr;
use crate::problem::{Parsed, Problem};
use crate::symbols::{Definition, SymbolId};

/// Each has a name for version 3 on, and one for version 2.
const VERSIONS: [[&str; 2]; 3] = [
    [
        ".amdgcn.gfx_generation_number",
        ".option.machine_version_major",
    ],
    [
        ".amdgcn.gfx_generation_minor",
        ".option.machine_version_minor",
    ],
    [
        ".amdgcn.gfx_generation_stepping",
        ".option.machine_version_stepping",
    ],
];
const COUNTERS: [&str; 4] = [
    ".amdgcn.next_free_sgpr",
    ".amdgcn.next_free_vgpr",
    ".kernel.sgpr_count",
    ".kernel.vgpr_count",
];

/// The symbol that each of [`COUNTERS`] last named, which saves looking it up.
#[derive(Default)]
pub struct Counters([Option<SymbolId>; 4]);

pub fn start(asm: &mut Assembler) -> Parsed<()> {
    set_versions(asm)?;
    (COUNTERS.iter()).try_for_each(|name| set(asm, name, 0).map(drop))
}

/// Version 2's names may be read before any directive shows the version. Sources of later versions
/// make sure that those are not defined, and then set them themselves.
pub fn set_versions(asm: &mut Assembler) -> Parsed<()> {
    for ([new, old], number) in VERSIONS.iter().zip(isa_version(asm.target.processor)) {
        set(asm, new, number.into())?;
        let old = set(asm, old, number.into())?;
        asm.symbols[old].unofficial = asm.code_object_version != 2;
    }
    Ok(())
}

/// At the start of a version 2 kernel.
pub fn restart(asm: &mut Assembler) -> Parsed<()> {
    (COUNTERS[2..].iter()).try_for_each(|name| set(asm, name, 0).map(drop))
}

fn set(asm: &mut Assembler, name: &str, value: i64) -> Parsed<SymbolId> {
    let id = asm.symbols.named(name, asm.statement);
    asm.symbols[id].temporary = true;
    asm.symbols.assign(id, Expr::Integer(value), asm.statement)
}

/// After each instruction.
pub fn instruction(asm: &mut Assembler, assembled: &Assembled) -> Parsed<()> {
    asm.amdgpu.choices.settle_processor();
    let used = [assembled.next_free_sgpr, assembled.next_free_vgpr].map(i64::from);
    for (index, name) in COUNTERS.into_iter().enumerate() {
        let used = used[index % 2];
        // A symbol that is a number and that nothing awaits is set in place, so it keeps its name.
        if let Some(symbol) = asm.amdgpu.counters.0[index].map(|id| &mut asm.symbols[id])
            && let (Definition::Variable(Expr::Integer(count)), false) =
                (&mut symbol.definition, symbol.awaited)
        {
            *count = used.max(*count);
            continue;
        }
        let count = (asm.symbols.find(name).and_then(|id| asm.constant(id)))
            .ok_or_else(|| Problem::new(asm.statement, format!("`{name}` must be a number")))?;
        asm.amdgpu.counters.0[index] = Some(set(asm, name, used.max(count))?);
    }
    Ok(())
}
