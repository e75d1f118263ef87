//! Assembly as an input: a whole source file, or a bare list of instructions.

use gcnemu_asm::Options;
use gcnemu_device::Limits;
use gcnemu_isa_decode::{Generation, Target};
use gcnemu_object::{CodeObject, Symbol};

use crate::{Error, Result};

/// The kernel that a bare list of instructions becomes.
const BARE_KERNEL: &str = "instructions";
/// The size of the `s_endpgm` that ends it.
const ENDING_BYTES: u64 = 4;

/// The code object, and the assembler's warnings. `options` are spelt as for clang.
pub(crate) fn assemble(
    name: &str,
    source: &str,
    target: Option<Target>,
    options: &[String],
) -> Result<(CodeObject, String)> {
    let mut options = assembler_options(target, options)?;
    let build = |options: &Options| -> Result<_> {
        let output = gcnemu_asm::assemble(name, source, options)?;
        let object = CodeObject::parse(&output.bytes).map_err(|error| error.at(name))?;
        Ok((object, output.warnings))
    };
    let (object, warnings) = build(&options)?;
    if !object.kernels().is_empty() {
        return Ok((object, warnings));
    }
    if object.version() == 2 {
        return Err(
            Error::input("this file of code-object version 2 has no kernel")
                .note("`.amdgpu_hsa_kernel NAME` marks one")
                .at(name),
        );
    }
    options.ending = Some(("<after the last line>", bare_ending(object.target())));
    let (object, _) = build(&options)?;
    let only_ends = |symbol: &Symbol| symbol.name == BARE_KERNEL && symbol.size == ENDING_BYTES;
    if object.symbols().iter().any(only_ends) {
        return Err(Error::input("there is no kernel, and no instruction in `.text`").at(name));
    }
    Ok((object, warnings))
}

/// Ends the instructions, and gives them all the registers and LDS that a wave can have.
fn bare_ending(target: Target) -> String {
    let generation = target.processor.generation();
    let lds_bytes = Limits::of(target.processor).max_lds_bytes_per_workgroup;
    let vgprs = if generation >= Generation::Cdna2 {
        ".amdhsa_next_free_vgpr 512\n.amdhsa_accum_offset 256"
    } else {
        ".amdhsa_next_free_vgpr 256"
    };
    // Those two chips have a fault that fixes a wave's share at 96, special registers included.
    let sgprs = match target.processor.name() {
        "gfx802" | "gfx805" => 90,
        _ if generation < Generation::Gfx8 => 100,
        _ => 102,
    };
    format!(
        ".text
        s_endpgm
        .set {BARE_KERNEL}, .text
        .type {BARE_KERNEL}, @function
        .size {BARE_KERNEL}, . - {BARE_KERNEL}
        .rodata
        .p2align 6
        .amdhsa_kernel {BARE_KERNEL}
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_system_sgpr_workgroup_id_y 1
        .amdhsa_system_sgpr_workgroup_id_z 1
        .amdhsa_system_vgpr_workitem_id 2
        .amdhsa_group_segment_fixed_size {lds_bytes}
        .amdhsa_float_denorm_mode_32 3
        .amdhsa_next_free_sgpr {sgprs}
        {vgprs}
        .end_amdhsa_kernel\n"
    )
}

fn assembler_options(target: Option<Target>, words: &[String]) -> Result<Options> {
    let mut options = Options {
        target,
        source_lines: true,
        alone: true,
        ..Options::default()
    };
    for word in words {
        let malformed = || Error::input(format!("`{word}`: the value must be an integer"));
        if let Some(folder) = word.strip_prefix("-I") {
            options.include_folders.push(folder.into());
        } else if let Some(definition) = word.strip_prefix("-D") {
            let value = if definition.contains('=') { "" } else { "=1" };
            let symbol = gcnemu_asm::parse_definition(&format!("{definition}{value}"));
            (options.symbols).push(symbol.map_err(|error| error.at(format!("`{word}`")))?);
        } else if let Some(version) = word.strip_prefix("-mcode-object-version=") {
            options.code_object_version = Some(version.parse().map_err(|_| malformed())?);
        } else if !word.starts_with("-O") && !word.starts_with("-g") {
            return Err(Error::input(format!("`{word}` is no option for assembly"))
                .note("it takes -I, -D and -mcode-object-version"));
        }
    }
    Ok(options)
}
