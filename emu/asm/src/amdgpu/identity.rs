//! How each code-object version names its target, in directives and in the ELF header.

use gcnemu_isa_decode::{Processor, Target, TargetError};

use crate::problem::{Parsed, Problem};
use crate::source::Span;

const TRIPLE: &str = "amdgcn-amd-amdhsa--";

pub fn xnack_possible(target: Target) -> bool {
    target.processor.has_xnack() && target.xnack != Some(false)
}

fn sramecc_possible(target: Target) -> bool {
    target.processor.has_sramecc() && target.sramecc != Some(false)
}

/// Major, minor and stepping.
pub fn isa_version(processor: Processor) -> [u32; 3] {
    let number = processor.name().trim_start_matches("gfx");
    let mut digits = (number.trim_end_matches("generic").chars()).filter_map(|c| c.to_digit(16));
    [(); 3].map(|()| digits.next().unwrap_or(0))
}

/// Version 2 has no modes: it gives four chips the next stepping when xnack may be on.
pub fn with_xnack_stepping(version: [u32; 3], target: Target) -> [u32; 3] {
    match version {
        [9, 0, stepping @ (0 | 2 | 4 | 6)] if xnack_possible(target) => [9, 0, stepping + 1],
        _ => version,
    }
}

/// The operand of `.amdgcn_target` and `.amd_amdgpu_isa`.
pub fn target_id(target: Target, version: u32) -> String {
    let processor = target.processor;
    match version {
        2 => {
            let [major, minor, stepping] = with_xnack_stepping(isa_version(processor), target);
            format!("{TRIPLE}gfx{major}{minor}{stepping:x}")
        }
        3 => {
            let mode = |on, name| if on { name } else { "" };
            let xnack = mode(xnack_possible(target), "+xnack");
            let sramecc = mode(sramecc_possible(target), "+sram-ecc");
            format!("{TRIPLE}{processor}{xnack}{sramecc}")
        }
        _ => format!("{TRIPLE}{target}"),
    }
}

/// Reads a target id of any version, and says which version spells it so, if only one does.
pub fn parse_target_id(text: &str, span: Span) -> Parsed<(Target, Option<u32>)> {
    let Some(id) = text.strip_prefix(TRIPLE) else {
        let message = format!("expected a target id such as \"{TRIPLE}gfx900\"");
        return Err(Problem::new(span, message).fatal());
    };
    if let Some(target) = odd_stepping(id) {
        return Ok((target, Some(2)));
    }
    let (rest, sramecc) = (id.strip_suffix("+sram-ecc")).map_or((id, false), |rest| (rest, true));
    let (name, xnack) = (rest.strip_suffix("+xnack")).map_or((rest, false), |name| (name, true));
    let target = name.parse::<Target>().map_err(|error| {
        let problem = Problem::new(span, error.to_string()).fatal();
        match error {
            TargetError::Wave32(_) => problem.unsupported(),
            _ => problem,
        }
    })?;
    if !xnack && !sramecc {
        return Ok((target, None));
    }
    Ok((with_modes(target.processor, xnack, sramecc), Some(3)))
}

/// The target of an old code object, in which a mode is on or off and never open.
pub fn with_modes(processor: Processor, xnack: bool, sramecc: bool) -> Target {
    Target {
        processor,
        xnack: processor.has_xnack().then_some(xnack),
        sramecc: processor.has_sramecc().then_some(sramecc),
    }
}

fn odd_stepping(name: &str) -> Option<Target> {
    let stepping: u32 = name.strip_prefix("gfx90")?.parse().ok()?;
    matches!(stepping, 1 | 3 | 5 | 7).then(|| from_isa_version([9, 0, stepping]))?
}

/// The target that `.hsa_code_object_isa` names.
pub fn from_isa_version(version: [u32; 3]) -> Option<Target> {
    let (processor, xnack) =
        gcnemu_object::processor_of_isa_version(version.map(u64::from)).ok()?;
    Some(Target {
        sramecc: None,
        ..with_modes(processor, xnack, false)
    })
}

/// The ELF header's `e_flags`.
pub fn elf_flags(target: Target, version: u32) -> u32 {
    let processor = target.processor;
    let machine = u32::from(processor.elf_machine());
    if version < 4 {
        let (xnack, sramecc) = (xnack_possible(target), sramecc_possible(target));
        return machine | u32::from(xnack) << 8 | u32::from(sramecc) << 9;
    }
    // 0 is unsupported, 1 any, 2 off and 3 on.
    let mode = |has, mode: Option<bool>| mode.map_or(u32::from(has), |on| 2 + u32::from(on));
    let generic_version = u32::from(version >= 6 && processor.name().ends_with("-generic"));
    machine
        | mode(processor.has_xnack(), target.xnack) << 8
        | mode(processor.has_sramecc(), target.sramecc) << 10
        | generic_version << 24
}
