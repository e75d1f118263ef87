//! The directives that choose the target and the code-object version.

use gcnemu_isa_decode::Target;

use super::identity::{self, isa_version, parse_target_id, with_modes, with_xnack_stepping};
use super::{counters, note};
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::problem::{Parsed, Problem};
use crate::source::Span;

/// What can no longer change, because an option or an earlier line has named or used it.
#[derive(Default)]
pub struct Choices {
    processor: bool,
    version: bool,
    /// Whether the version must be 3 or later.
    not_version_2: bool,
}

impl Choices {
    pub fn settle_processor(&mut self) {
        self.processor = true;
    }
}

pub fn start(asm: &mut Assembler) -> Parsed<()> {
    asm.amdgpu.choices.processor = asm.options.target.is_some();
    let version = asm.options.code_object_version;
    version.map_or(Ok(()), |version| {
        choose_version(asm, version.into(), Span::default())
    })
}

fn choose_version(asm: &mut Assembler, version: i64, span: Span) -> Parsed<()> {
    let (choices, current) = (&mut asm.amdgpu.choices, asm.code_object_version);
    if !(2..=6).contains(&version) {
        let message = format!("code-object version {version} is not one of 2 to 6");
        return Err(Problem::new(span, message));
    }
    if version == 2 && current != 2 && (choices.version || choices.not_version_2) {
        let message =
            format!("this belongs to code-object version 2, but the file is of {current}");
        return Err(Problem::new(span, message));
    }
    if version != 2 && current == 2 {
        let message = "this belongs to code-object version 3 and later, but the file is of 2";
        return Err(Problem::new(span, message));
    }
    (choices.version, asm.code_object_version) = (true, version as u32);
    match version == 2 && current != 2 {
        true => counters::set_versions(asm),
        false => Ok(()),
    }
}

pub fn require_version_2(asm: &mut Assembler, span: Span) -> Parsed<()> {
    choose_version(asm, 2, span)
}

pub fn require_later_version(asm: &mut Assembler, span: Span) -> Parsed<()> {
    asm.amdgpu.choices.not_version_2 = true;
    match asm.code_object_version {
        2 => choose_version(asm, 3, span),
        _ => Ok(()),
    }
}

/// Takes the modes that are still open from `named`, and the processor too if it is.
fn choose_target(asm: &mut Assembler, named: Target, span: Span) -> Parsed<()> {
    let current = match asm.amdgpu.choices.processor {
        true => asm.target,
        false => named,
    };
    let clash = |a: Option<bool>, b| a.zip(b).is_some_and(|(a, b)| a != b);
    if current.processor != named.processor
        || clash(current.xnack, named.xnack)
        || clash(current.sramecc, named.sramecc)
    {
        let message = format!("this names {named}, but the file is being assembled for {current}");
        let hint = match asm.options.target {
            Some(_) => "leave out --target to assemble it for its own",
            None => "name the target once, before any instruction",
        };
        return Err(Problem::new(span, message).note(hint).fatal());
    }
    asm.target = Target {
        xnack: current.xnack.or(named.xnack),
        sramecc: current.sramecc.or(named.sramecc),
        ..current
    };
    asm.amdgpu.choices.settle_processor();
    counters::set_versions(asm)
}

pub fn amdgcn_target(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let span = cursor.here();
    let (mut target, version) = parse_target_id(&cursor.text()?, span)?;
    if let Some(version) = version.filter(|_| !asm.amdgpu.choices.version) {
        choose_version(asm, version.into(), span)?;
    }
    // The old spellings show a mode only if it is on.
    match (asm.code_object_version, version) {
        (2, None) => {
            target.xnack =
                identity::from_isa_version(isa_version(target.processor)).and_then(|old| old.xnack)
        }
        (3, None) if target == target.processor.into() => {
            target = with_modes(target.processor, false, false);
        }
        _ => {}
    }
    choose_target(asm, target, span)
}

pub fn code_object_version(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let (version, span) = asm.integer(cursor)?;
    choose_version(asm, version, span)
}

/// So many numbers of 32 bits, with commas between them.
fn numbers<const N: usize>(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<[u32; N]> {
    let mut numbers = [0; N];
    for (index, number) in numbers.iter_mut().enumerate() {
        if index > 0 {
            cursor.expect(",")?;
        }
        let (value, span) = asm.integer(cursor)?;
        *number = (value.try_into())
            .map_err(|_| Problem::new(span, format!("{value} is no version number")))?;
    }
    Ok(numbers)
}

pub fn add_note(asm: &mut Assembler, (owner, kind): (&str, u32), contents: &[u8]) -> Parsed<()> {
    asm.add_note(owner, kind, contents)
}

/// `.hsa_code_object_version major, minor`.
pub fn version_note(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let version = numbers::<2>(asm, cursor)?.map(u32::to_le_bytes);
    require_version_2(asm, asm.statement)?;
    add_note(asm, note::CODE_OBJECT_VERSION, version.as_flattened())
}

/// `.hsa_code_object_isa [major, minor, stepping, "vendor", "architecture"]`.
pub fn isa_note(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let (mut version, mut names) = (isa_version(asm.target.processor), ["AMD", "AMDGPU"]);
    if !cursor.at_end() {
        let start = cursor.position();
        version = numbers(asm, cursor)?;
        let span = cursor.since(start);
        for name in &mut names {
            cursor.expect(",")?;
            *name = cursor.quoted()?;
        }
        follow_isa_version(asm, version, span)?;
    }
    require_version_2(asm, asm.statement)?;
    asm.amdgpu.choices.settle_processor();
    let mut contents = Vec::new();
    for name in names {
        let size = u16::try_from(name.len() + 1)
            .map_err(|_| Problem::new(asm.statement, "a name is over 65534 bytes long"))?;
        contents.extend(size.to_le_bytes());
    }
    let version = with_xnack_stepping(version, asm.target).map(u32::to_le_bytes);
    contents.extend(version.as_flattened());
    contents.extend(names.iter().flat_map(|name| name.bytes().chain([0])));
    add_note(asm, note::ISA_VERSION, &contents)
}

/// LLVM lets the note name any processor, and a loader believes the note.
fn follow_isa_version(asm: &mut Assembler, version: [u32; 3], span: Span) -> Parsed<()> {
    let processor = asm.target.processor;
    match identity::from_isa_version(version) {
        Some(named) if !asm.amdgpu.choices.processor => return choose_target(asm, named, span),
        Some(named) if named.processor == processor => {}
        _ => {
            let message = format!("this is not {processor}, for which the file is being assembled");
            asm.warn(Problem::new(span, message));
        }
    }
    Ok(())
}

/// `.amd_amdgpu_isa "target id"`.
pub fn isa_name_note(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    require_version_2(asm, asm.statement)?;
    amdgcn_target(asm, cursor)?;
    let name = identity::target_id(asm.target, 2);
    add_note(asm, note::ISA_NAME, name.as_bytes())
}
