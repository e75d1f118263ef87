//! The code-object version and the target, from the ELF header and the version 2 notes.

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::{Processor, Target, TargetError};
use object::LittleEndian as Le;
use object::read::elf::FileHeader;

use crate::elf::Elf;
use crate::{corrupt, number_at};

const NT_AMD_HSA_CODE_OBJECT_VERSION: u32 = 1;
const NT_AMD_HSA_HSAIL: u32 = 2;
const NT_AMD_HSA_ISA_VERSION: u32 = 3;

/// `EF_AMDGPU_MACH` of the processors that are refused by name.
#[rustfmt::skip]
const WAVE32: &[(u8, &str)] = &[
    (0x52, "gfx10-1-generic"), (0x53, "gfx10-3-generic"), (0x33, "gfx1010"), (0x34, "gfx1011"),
    (0x35, "gfx1012"), (0x42, "gfx1013"), (0x36, "gfx1030"), (0x37, "gfx1031"),
    (0x38, "gfx1032"), (0x39, "gfx1033"), (0x3e, "gfx1034"), (0x3d, "gfx1035"),
    (0x45, "gfx1036"), (0x54, "gfx11-generic"), (0x41, "gfx1100"), (0x46, "gfx1101"),
    (0x47, "gfx1102"), (0x44, "gfx1103"), (0x43, "gfx1150"), (0x4a, "gfx1151"),
    (0x55, "gfx1152"), (0x58, "gfx1153"), (0x59, "gfx12-generic"), (0x48, "gfx1200"),
    (0x4e, "gfx1201"), (0x49, "gfx1250"), (0x5a, "gfx1251"),
];

pub fn identify(elf: &Elf) -> Result<(u32, Target)> {
    let version = version(elf)?;
    let flags = elf.header.e_flags(Le);
    if version == 2 {
        return Ok((version, target_v2(elf, flags)?));
    }
    let processor = processor(flags)?;
    let (xnack, sramecc) = if version == 3 {
        (Some(flags & 0x100 != 0), Some(flags & 0x200 != 0))
    } else {
        // 0 is unsupported, 1 any, 2 off and 3 on.
        let mode = |field: u32| (field & 2 != 0).then_some(field & 1 != 0);
        (mode(flags >> 8), mode(flags >> 10))
    };
    Ok((version, with_modes(processor, xnack, sramecc)))
}

fn version(elf: &Elf) -> Result<u32> {
    let ident = elf.header.e_ident();
    let system = match (ident.os_abi, ident.abi_version) {
        (64, 0) => {
            let note = elf.notes("AMD", NT_AMD_HSA_CODE_OBJECT_VERSION).next();
            return match note.and_then(|note| number_at(note, 0, 4)) {
                Some(old @ 0..2) => Err(unknown_version(old as u32)),
                _ => Ok(2),
            };
        }
        (64, abi @ 1..=4) => return Ok(u32::from(abi) + 2),
        (64, abi) => return Err(unknown_version(u32::from(abi) + 2)),
        (65, _) => "PAL",
        (66, _) => "Mesa",
        _ => "no known runtime",
    };
    Err(
        Error::unsupported(format!("this code object is built for {system}, not HSA"))
            .note("build it with the triple amdgcn-amd-amdhsa"),
    )
}

fn unknown_version(version: u32) -> Error {
    Error::unsupported(format!(
        "code-object version {version}; gcnemu reads versions 2 to 6"
    ))
}

fn processor(flags: u32) -> Result<Processor> {
    let machine = flags as u8;
    Processor::with_elf_machine(machine).ok_or_else(|| {
        match WAVE32.iter().find(|(known, _)| *known == machine) {
            Some((_, name)) => Error::unsupported(TargetError::Wave32((*name).into()).to_string()),
            None if machine == 0 => {
                Error::input("the code object names no processor").note("build it with -mcpu")
            }
            None => Error::unsupported(format!(
                "unknown processor (EF_AMDGPU_MACH {machine:#x}); gcnemu models gfx6 to gfx9"
            )),
        }
    })
}

fn with_modes(processor: Processor, xnack: Option<bool>, sramecc: Option<bool>) -> Target {
    Target {
        processor,
        xnack: xnack.filter(|_| processor.has_xnack()),
        sramecc: sramecc.filter(|_| processor.has_sramecc()),
    }
}

fn target_v2(elf: &Elf, flags: u32) -> Result<Target> {
    let Some(note) = elf.notes("AMD", NT_AMD_HSA_ISA_VERSION).next() else {
        let xnack = flags & 0x101 != 0;
        return Ok(with_modes(processor(flags)?, Some(xnack), Some(false)));
    };
    let field = |offset| number_at(note, offset, 4).ok_or_else(|| corrupt("short ISA note"));
    let (processor, mut xnack) = processor_of_isa_version([field(4)?, field(8)?, field(12)?])?;
    // The HSAIL finalizer used a flag instead.
    if elf.notes("AMD", NT_AMD_HSA_HSAIL).next().is_some() {
        xnack = flags & 1 != 0;
    }
    Ok(with_modes(processor, Some(xnack), Some(false)))
}

/// Version 2 has no modes of its own, so some steppings stand for a chip with xnack on.
pub fn processor_of_isa_version([major, minor, stepping]: [u64; 3]) -> Result<(Processor, bool)> {
    let (stepping, xnack) = match (major, minor, stepping) {
        (8, 0, 0) => (2, false),
        (8, 0, 4) => (3, false),
        (8, 0, 1) | (8, 1, 0) => (stepping, true),
        (9, 0, 0..8) => (stepping & !1, stepping & 1 != 0),
        _ => (stepping, false),
    };
    let named: Target = format!("gfx{major}{minor}{stepping:x}")
        .parse()
        .map_err(|error: TargetError| Error::unsupported(error.to_string()))?;
    Ok((named.processor, xnack))
}
