//! The directives that only AMDGPU has.

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::problem::Parsed;
use crate::symbols::SymbolId;

#[derive(Default)]
pub struct State {}

/// For "did you mean".
pub const DIRECTIVES: &[&str] = &[];

/// Before the first statement.
pub fn start(_asm: &mut Assembler) -> Parsed<()> {
    Ok(())
}

/// Carries out `name`, in lower case, if it is one of these directives. `asm.statement` is its
/// span. The caller checks that `cursor` is left at the end of the line.
pub fn directive(_asm: &mut Assembler, _name: &str, _cursor: &mut Cursor) -> Parsed<bool> {
    Ok(false)
}

/// After a label is defined.
pub fn label(_asm: &mut Assembler, _symbol: SymbolId) -> Parsed<()> {
    Ok(())
}

/// After the last statement, when `value_of` knows every symbol and `patch` can still write.
pub fn finish(_asm: &mut Assembler) -> Parsed<()> {
    Ok(())
}
