//! `.cfi_*`, to `.debug_frame` (DWARF 5, section 6.4) and `.eh_frame`.

use super::CODE_UNIT;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::directives::Table;
use crate::expression::Operator;
use crate::leb128::{self, signed, unsigned};
use crate::problem::{Parsed, Problem};
use crate::sections::{Location, Pattern};
use crate::source::Span;

pub const DIRECTIVES: Table = &[
    (".cfi_sections", choose_sections),
    (".cfi_startproc", start),
    (".cfi_endproc", end),
    (".cfi_def_cfa", |a, c| define(a, c, false)),
    (".cfi_llvm_def_aspace_cfa", |a, c| define(a, c, true)),
    (".cfi_def_cfa_offset", |a, c| move_base(a, c, false)),
    (".cfi_adjust_cfa_offset", |a, c| move_base(a, c, true)),
    (
        ".cfi_def_cfa_register",
        registers::<DW_CFA_DEF_CFA_REGISTER, 1>,
    ),
    (".cfi_undefined", registers::<DW_CFA_UNDEFINED, 1>),
    (".cfi_same_value", registers::<DW_CFA_SAME_VALUE, 1>),
    (".cfi_register", registers::<DW_CFA_REGISTER, 2>),
    (".cfi_remember_state", registers::<DW_CFA_REMEMBER_STATE, 0>),
    (".cfi_restore_state", registers::<DW_CFA_RESTORE_STATE, 0>),
    (".cfi_offset", |a, c| saved(a, c, false)),
    (".cfi_rel_offset", |a, c| saved(a, c, true)),
    (".cfi_val_offset", value_offset),
    (".cfi_restore", restore),
    (".cfi_escape", escape),
    (".cfi_return_column", |asm, cursor| {
        open(asm)?.common.return_column = register(asm, cursor)?;
        Ok(())
    }),
    (".cfi_signal_frame", |asm, _| {
        open(asm)?.common.signal = true;
        Ok(())
    }),
];

const DW_CFA_ADVANCE_LOC1: u8 = 0x02;
const DW_CFA_OFFSET_EXTENDED: u8 = 0x05;
const DW_CFA_RESTORE_EXTENDED: u8 = 0x06;
const DW_CFA_UNDEFINED: u8 = 0x07;
const DW_CFA_SAME_VALUE: u8 = 0x08;
const DW_CFA_REGISTER: u8 = 0x09;
const DW_CFA_REMEMBER_STATE: u8 = 0x0a;
const DW_CFA_RESTORE_STATE: u8 = 0x0b;
const DW_CFA_DEF_CFA: u8 = 0x0c;
const DW_CFA_DEF_CFA_REGISTER: u8 = 0x0d;
const DW_CFA_DEF_CFA_OFFSET: u8 = 0x0e;
const DW_CFA_OFFSET_EXTENDED_SF: u8 = 0x11;
const DW_CFA_VAL_OFFSET: u8 = 0x14;
const DW_CFA_VAL_OFFSET_SF: u8 = 0x15;
const DW_CFA_LLVM_DEF_ASPACE_CFA: u8 = 0x30;
const DW_CFA_ADVANCE_LOC: u8 = 0x40;
const DW_CFA_OFFSET: u8 = 0x80;
const DW_CFA_RESTORE: u8 = 0xc0;
const DW_EH_PE_PCREL_SDATA4: u8 = 0x1b;

/// The stack grows upwards, in units of this many bytes.
const DATA_UNIT: i64 = 4;
const PC: u64 = 16;

#[derive(Default)]
pub struct Frames {
    closed: Vec<(Frame, Location)>,
    open: Option<Frame>,
    in_debug_frame: bool,
    not_in_eh_frame: bool,
}

struct Frame {
    span: Span,
    start: Location,
    common: Common,
    /// The offset of the canonical frame address from its register.
    base: i64,
    steps: Vec<(Location, Vec<u8>)>,
}

/// What frames with the same common information entry share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Common {
    signal: bool,
    simple: bool,
    return_column: u64,
}

fn open<'a>(asm: &'a mut Assembler) -> Parsed<&'a mut Frame> {
    let here = asm.sections.current;
    (asm.frames
        .open
        .as_mut()
        .filter(|frame| frame.start.section == here))
    .ok_or_else(|| Problem::new(asm.statement, "no `.cfi_startproc` is open in this section"))
}

fn step(asm: &mut Assembler, opcode: u8, operands: &[leb128::Bytes]) -> Parsed<()> {
    let bytes = [opcode]
        .into_iter()
        .chain(operands.iter().flatten().copied());
    let here = asm.sections.here();
    open(asm)?.steps.push((here, bytes.collect()));
    Ok(())
}

/// A number, or a register's name, numbered as in LLVM's "User Guide for AMDGPU Backend".
fn register(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<u64> {
    let unknown = cursor.expected("a register or its DWARF number");
    let Some(name) = cursor.word() else {
        return asm.natural(cursor);
    };
    Ok(match (name, name.split_at(1).0, name[1..].parse::<u64>()) {
        ("pc", ..) => PC,
        ("exec", ..) => 17,
        (_, "s", Ok(index @ 0..64)) => 32 + index,
        (_, "s", Ok(index @ 64..106)) => 1024 + index,
        (_, "v", Ok(index @ 0..256)) => 2560 + index,
        (_, "a", Ok(index @ 0..256)) => 3072 + index,
        _ => return Err(unknown),
    })
}

fn register_and_offset(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<(u64, i64)> {
    let register = register(asm, cursor)?;
    cursor.expect(",")?;
    Ok((register, asm.integer(cursor)?.0))
}

fn choose_sections(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    (asm.frames.in_debug_frame, asm.frames.not_in_eh_frame) = (false, true);
    asm.each(cursor, |asm, cursor| {
        match cursor.one_of(
            "frame section",
            &[(".debug_frame", true), (".eh_frame", false)],
        )? {
            true => asm.frames.in_debug_frame = true,
            false => asm.frames.not_in_eh_frame = false,
        }
        Ok(())
    })
}

fn start(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let frame = Frame {
        span: asm.statement,
        start: asm.sections.here(),
        common: Common {
            signal: false,
            simple: cursor.eat_word("simple"),
            return_column: PC,
        },
        base: 0,
        steps: Vec::new(),
    };
    asm.frames.open.replace(frame).map_or(Ok(()), unclosed)
}

fn unclosed(frame: Frame) -> Parsed<()> {
    Err(Problem::new(frame.span, "no `.cfi_endproc` closes this"))
}

fn end(asm: &mut Assembler, _: &mut Cursor) -> Parsed<()> {
    open(asm)?;
    let frame = asm.frames.open.take();
    asm.frames
        .closed
        .extend(frame.zip(Some(asm.sections.here())));
    Ok(())
}

fn define(asm: &mut Assembler, cursor: &mut Cursor, in_space: bool) -> Parsed<()> {
    let (register, offset) = register_and_offset(asm, cursor)?;
    open(asm)?.base = offset;
    let (register, offset) = (unsigned(register), unsigned(offset as u64));
    if !in_space {
        return step(asm, DW_CFA_DEF_CFA, &[register, offset]);
    }
    cursor.expect(",")?;
    let space = unsigned(asm.natural(cursor)?);
    step(asm, DW_CFA_LLVM_DEF_ASPACE_CFA, &[register, offset, space])
}

fn move_base(asm: &mut Assembler, cursor: &mut Cursor, relative: bool) -> Parsed<()> {
    let (offset, _) = asm.integer(cursor)?;
    let frame = open(asm)?;
    frame.base = offset.wrapping_add(if relative { frame.base } else { 0 });
    let base = unsigned(frame.base as u64);
    step(asm, DW_CFA_DEF_CFA_OFFSET, &[base])
}

fn registers<const OPCODE: u8, const COUNT: usize>(
    asm: &mut Assembler,
    cursor: &mut Cursor,
) -> Parsed<()> {
    let mut operands = Vec::new();
    for index in 0..COUNT {
        if index > 0 {
            cursor.expect(",")?;
        }
        operands.push(unsigned(register(asm, cursor)?));
    }
    step(asm, OPCODE, &operands)
}

fn saved(asm: &mut Assembler, cursor: &mut Cursor, relative: bool) -> Parsed<()> {
    let (register, offset) = register_and_offset(asm, cursor)?;
    let units = offset.wrapping_sub(if relative { open(asm)?.base } else { 0 }) / DATA_UNIT;
    match (register, u64::try_from(units)) {
        (_, Err(_)) => step(
            asm,
            DW_CFA_OFFSET_EXTENDED_SF,
            &[unsigned(register), signed(units)],
        ),
        (..64, Ok(units)) => step(asm, DW_CFA_OFFSET | register as u8, &[unsigned(units)]),
        (_, Ok(units)) => step(
            asm,
            DW_CFA_OFFSET_EXTENDED,
            &[register, units].map(unsigned),
        ),
    }
}

fn value_offset(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    let (register, offset) = register_and_offset(asm, cursor)?;
    let units = offset / DATA_UNIT;
    let opcode = if units < 0 {
        DW_CFA_VAL_OFFSET_SF
    } else {
        DW_CFA_VAL_OFFSET
    };
    step(
        asm,
        opcode,
        &[unsigned(register), leb128::encode(units, units < 0, 0)],
    )
}

fn restore(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    match register(asm, cursor)? {
        register @ ..64 => step(asm, DW_CFA_RESTORE | register as u8, &[]),
        register => step(asm, DW_CFA_RESTORE_EXTENDED, &[unsigned(register)]),
    }
}

fn escape(asm: &mut Assembler, cursor: &mut Cursor) -> Parsed<()> {
    asm.each(cursor, |asm, cursor| {
        let (byte, _) = asm.integer(cursor)?;
        step(asm, byte as u8, &[])
    })
}

impl Assembler<'_> {
    pub(super) fn write_frames(&mut self) -> Parsed<()> {
        let mut frames = std::mem::take(&mut self.frames);
        frames.open.map_or(Ok(()), unclosed)?;
        frames.closed.sort_by_key(|(frame, _)| frame.common);
        for (name, wanted) in [
            (".eh_frame", !frames.not_in_eh_frame),
            (".debug_frame", frames.in_debug_frame),
        ] {
            if wanted && !frames.closed.is_empty() {
                let section = self.conventional_section(name);
                self.sections[section].alignment = self.sections[section].alignment.max(8);
                self.in_section(section, |this| {
                    this.frames(&frames.closed, name == ".eh_frame")
                })?;
            }
        }
        Ok(())
    }

    fn frames(&mut self, frames: &[(Frame, Location)], eh: bool) -> Parsed<()> {
        let alignment = if eh { 4 } else { 8 };
        let mut shared: Option<(Common, Location)> = None;
        for (index, (frame, end)) in frames.iter().enumerate() {
            let mut common = frame.common;
            if !eh {
                (common.signal, common.simple) = (false, false);
            }
            let entry = match shared.filter(|(known, _)| *known == common) {
                Some((_, entry)) => entry,
                None => {
                    let (_, entry) = *shared.insert((common, self.sections.here()));
                    self.entry(alignment, |this| this.emit(&common_entry(common, eh)))?;
                    entry
                }
            };
            let alignment = if index + 1 == frames.len() {
                8
            } else {
                alignment
            };
            self.entry(alignment, |this| this.description(frame, *end, entry, eh))?;
        }
        Ok(())
    }

    fn entry(&mut self, alignment: u64, contents: impl Fn(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.emit_counted(|this| {
            contents(this)?;
            let offset = this.sections.laid_out(this.sections.here());
            this.emit_repeated(offset.wrapping_neg() % alignment, Pattern::ZERO)
        })
    }

    fn description(
        &mut self,
        frame: &Frame,
        end: Location,
        entry: Location,
        eh: bool,
    ) -> Parsed<()> {
        let size = self.between(frame.start, end).to_le_bytes();
        if eh {
            self.emit(&self.between(entry, self.sections.here()).to_le_bytes()[..4])?;
            let [start, here] = [frame.start, self.sections.here()].map(|at| self.address_of(at));
            let distance = self.binary(start, Operator::Subtract, here, frame.span)?;
            self.emit_value(distance, 4, frame.span)?;
            // No augmentation data follows the size.
            self.emit(&[&size[..4], &[0]].concat())?;
        } else {
            self.emit_address(entry, 4)?;
            self.emit_address(frame.start, 8)?;
            self.emit(&size)?;
        }
        let mut reached = 0;
        for (at, bytes) in &frame.steps {
            let next = self.between(frame.start, *at) / CODE_UNIT;
            self.emit(&advance(next - reached))?;
            self.emit(bytes)?;
            reached = next;
        }
        Ok(())
    }
}

fn common_entry(common: Common, eh: bool) -> Vec<u8> {
    let units = [CODE_UNIT as u8, DATA_UNIT as u8];
    if eh {
        // Its mark, version 1, and letters that announce how addresses are encoded.
        let head = b"\0\0\0\0\x01zR";
        let signal: &[u8] = if common.signal { b"S\0" } else { b"\0" };
        let tail = [common.return_column as u8, 1, DW_EH_PE_PCREL_SDATA4];
        [head, signal, &units, &tail].concat()
    } else {
        // Its mark, version 4, no letters, and the sizes of an address and a segment selector.
        let head = [0xff, 0xff, 0xff, 0xff, 4, 0, 8, 0];
        [&head, &units[..], &unsigned(common.return_column)].concat()
    }
}

fn advance(units: u64) -> Vec<u8> {
    let width = match units {
        0 => return Vec::new(),
        1..0x40 => return vec![DW_CFA_ADVANCE_LOC | units as u8],
        0x40..0x100 => 0,
        0x100..0x1_0000 => 1,
        _ => 2,
    };
    [
        &[DW_CFA_ADVANCE_LOC1 + width],
        &units.to_le_bytes()[..1 << width],
    ]
    .concat()
}
