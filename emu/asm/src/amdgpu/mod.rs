//! The directives that only AMDGPU has.

mod bits;
mod counters;
pub mod descriptor;
pub mod identity;
mod kernel;
pub mod kernel_code;
pub mod metadata;
mod target;

use gcnemu_device::Limits;

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::problem::{Parsed, Problem};
use crate::source::Text;
use crate::symbols::Definition;

pub use counters::instruction;

pub const SHN_AMDGPU_LDS: u16 = 0xff00;
pub const STT_AMDGPU_HSA_KERNEL: u8 = 10;

/// The owner and type of each kind of ELF note.
pub mod note {
    pub const CODE_OBJECT_VERSION: (&str, u32) = ("AMD", 1);
    pub const ISA_VERSION: (&str, u32) = ("AMD", 3);
    pub const METADATA_V2: (&str, u32) = ("AMD", 10);
    pub const ISA_NAME: (&str, u32) = ("AMD", 11);
    pub const METADATA: (&str, u32) = ("AMDGPU", 32);
}

#[derive(Default)]
pub struct State {
    choices: target::Choices,
    counters: counters::Counters,
    descriptors: Vec<kernel::Descriptor>,
    kernels: Vec<metadata::Described>,
}

/// For "did you mean".
pub const DIRECTIVES: &[&str] = &[
    ".amdgcn_target",
    ".amdhsa_code_object_version",
    ".amdhsa_kernel",
    ".amdgpu_metadata",
    ".amdgpu_lds",
    ".hsa_code_object_version",
    ".hsa_code_object_isa",
    ".amd_amdgpu_isa",
    ".amdgpu_hsa_kernel",
    ".amd_kernel_code_t",
    ".amd_amdgpu_hsa_metadata",
];

/// Before the first statement.
pub fn start(asm: &mut Assembler) -> Parsed<()> {
    target::start(asm)?;
    counters::start(asm)
}

/// Carries out `name`, in lower case, if it is one of these directives. `asm.statement` is its
/// span. The caller checks that `cursor` is left at the end of the line.
pub fn directive(asm: &mut Assembler, name: &str, cursor: &mut Cursor) -> Parsed<bool> {
    let carry_out = match name {
        ".amdgcn_target" => target::amdgcn_target,
        ".amdhsa_code_object_version" => target::code_object_version,
        ".amdhsa_kernel" => kernel::amdhsa_kernel,
        ".amdgpu_metadata" => metadata::amdgpu_metadata,
        ".amdgpu_lds" => lds,
        ".hsa_code_object_version" => target::version_note,
        ".hsa_code_object_isa" => target::isa_note,
        ".amd_amdgpu_isa" => target::isa_name_note,
        ".amdgpu_hsa_kernel" => kernel::amdgpu_hsa_kernel,
        ".amd_kernel_code_t" => kernel::amd_kernel_code_t,
        ".amd_amdgpu_hsa_metadata" => metadata::amd_amdgpu_hsa_metadata,
        ".amdgpu_pal_metadata" | ".amd_amdgpu_pal_metadata" => {
            let problem = Problem::new(asm.statement, "metadata for PAL; gcnemu assembles for HSA");
            return Err(problem.unsupported().fatal());
        }
        _ => return misplaced(asm, name),
    };
    carry_out(asm, cursor).map(|()| true)
}

fn misplaced(asm: &Assembler, name: &str) -> Parsed<bool> {
    let opener = match name.strip_prefix(".end_") {
        Some(rest) => DIRECTIVES.iter().find(|known| known[1..] == *rest),
        None => kernel::field(name).map(|_| &".amdhsa_kernel"),
    };
    opener.map_or(Ok(false), |opener| {
        let message = format!("`{name}` has no `{opener}` before it");
        Err(Problem::new(asm.statement, message))
    })
}

/// After the last statement, when `value_of` knows every symbol and `patch` can still write.
pub fn finish(asm: &mut Assembler) -> Parsed<()> {
    kernel::finish(asm);
    metadata::finish(asm);
    Ok(())
}

/// The lines up to `end`, which closes the directive that is being read.
fn block(asm: &mut Assembler, end: &str) -> Parsed<Vec<Text>> {
    let (opener, mut lines) = (asm.statement, Vec::new());
    while let Some(line) = asm.next_line() {
        let mut cursor = line.cursor();
        if (cursor.word()).is_some_and(|word| word.eq_ignore_ascii_case(end)) {
            return cursor.end().map(|()| lines);
        }
        lines.push(line);
    }
    Err(Problem::new(opener, format!("this block has no `{end}`")))
}

/// `.amdgpu_lds name, size[, alignment]`.
fn lds(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let span = cursor.here();
    let symbol = asm.symbols.named(cursor.name()?, span);
    cursor.expect(",")?;
    let (size, at) = asm.integer(cursor)?;
    let max = Limits::of(asm.target.processor).max_lds_bytes_per_workgroup;
    if size as u64 > max.into() {
        let message = format!("the size is {size}, outside 0 to {max}");
        return Err(Problem::new(at, message));
    }
    let (alignment, at) = match cursor.eat(",") {
        true => asm.integer(cursor)?,
        false => (4, at),
    };
    if !(alignment as u64).is_power_of_two() || alignment as u64 > 1 << 30 {
        let message = "the alignment must be a power of two, up to 2^30";
        return Err(Problem::new(at, message));
    }
    let definition = Definition::Common {
        size: size as u64,
        alignment: alignment as u64,
        index: SHN_AMDGPU_LDS,
    };
    asm.symbols.define(symbol, definition, span)?;
    let symbol = &mut asm.symbols[symbol];
    symbol.kind = object::elf::STT_OBJECT;
    symbol.binding.get_or_insert(object::elf::STB_GLOBAL);
    Ok(())
}
