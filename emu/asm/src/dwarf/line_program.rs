//! Writing `.debug_line` (DWARF 5, section 6.2), with the choices of opcodes that LLVM makes.

use std::collections::HashMap;

use super::CODE_UNIT;
use super::lines::{File, Lines, Row};
use crate::assembler::Assembler;
use crate::leb128;
use crate::problem::Parsed;
use crate::sections::Location;

const LINE_BASE: i64 = -5;
const LINE_RANGE: u64 = 14;
const OPCODE_BASE: u64 = 13;
/// How many operands each standard opcode has.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
/// How far `DW_LNS_const_add_pc` advances.
const CONSTANT_ADVANCE: u64 = (255 - OPCODE_BASE) / LINE_RANGE;

const DW_LNS_COPY: u8 = 1;
const DW_LNS_ADVANCE_PC: u8 = 2;
const DW_LNS_ADVANCE_LINE: u8 = 3;
const DW_LNS_SET_FILE: u8 = 4;
const DW_LNS_SET_COLUMN: u8 = 5;
const DW_LNS_NEGATE_STMT: u8 = 6;
const DW_LNS_SET_BASIC_BLOCK: u8 = 7;
const DW_LNS_CONST_ADD_PC: u8 = 8;
const DW_LNS_SET_PROLOGUE_END: u8 = 10;
const DW_LNS_SET_EPILOGUE_BEGIN: u8 = 11;
const DW_LNS_SET_ISA: u8 = 12;
const DW_LNE_END_SEQUENCE: u8 = 1;
const DW_LNE_SET_ADDRESS: u8 = 2;
const DW_LNE_SET_DISCRIMINATOR: u8 = 4;

// The columns of DWARF 5's tables, each a `DW_LNCT_*` and a `DW_FORM_*`.
const PATH: &[u8] = &[1, 0x1f];
const FOLDER: &[u8] = &[2, 0x0f];
const MD5: &[u8] = &[5, 0x1e];
const SOURCE: &[u8] = &[0x81, 0x40, 0x1f];

impl Assembler<'_> {
    pub(super) fn write_lines(&mut self) -> Parsed<()> {
        let mut lines = std::mem::take(&mut self.lines);
        if lines.files.is_empty() {
            return Ok(());
        }
        // One sequence for each section, in the order of their first rows.
        let mut order = HashMap::new();
        for (index, (at, _)) in lines.rows.iter().enumerate() {
            order.entry(at.section).or_insert(index);
        }
        lines.rows.sort_by_key(|(at, _)| order[&at.section]);
        let section = self.conventional_section(".debug_line");
        self.in_section(section, |this| {
            this.emit_counted(|this| {
                this.header(&lines)?;
                let mut sequences = lines.rows.chunk_by(|a, b| a.0.section == b.0.section);
                sequences.try_for_each(|rows| this.sequence(rows))
            })
        })
    }

    fn header(&mut self, lines: &Lines) -> Parsed<()> {
        let is_fifth = lines.files.contains_key(&0);
        // The version, and in DWARF 5 the sizes of an address and of a segment selector.
        self.emit(if is_fifth { &[5, 0, 8, 0] } else { &[4, 0] })?;
        self.emit_counted(|this| {
            let (operations, is_statement) = (1, 1);
            this.emit(&[CODE_UNIT as u8, operations, is_statement])?;
            this.emit(&[LINE_BASE as u8, LINE_RANGE as u8, OPCODE_BASE as u8])?;
            this.emit(&OPERAND_COUNTS)?;
            let unnamed = File {
                name: "<unnamed>".to_owned(),
                ..File::default()
            };
            let last = lines.files.keys().next_back().copied().unwrap_or_default();
            let numbers = u32::from(!is_fifth)..=last;
            let files: Vec<_> =
                (numbers.map(|n| lines.files.get(&n).unwrap_or(&unnamed))).collect();
            match is_fifth {
                true => this.tables(lines, &files),
                false => this.old_tables(lines, &files),
            }
        })
    }

    fn old_tables(&mut self, lines: &Lines, files: &[&File]) -> Parsed<()> {
        for folder in &lines.folders {
            self.emit_string(folder)?;
        }
        self.emit(&[0])?;
        for file in files {
            self.emit_string(&file.name)?;
            self.emit(&leb128::unsigned(file.folder as u64))?;
            // Neither its time nor its size is known.
            self.emit(&[0, 0])?;
        }
        self.emit(&[0])
    }

    fn tables(&mut self, lines: &Lines, files: &[&File]) -> Parsed<()> {
        let section = self.conventional_section(".debug_line_str");
        let mut written = HashMap::new();
        let mut string = |this: &mut Self, text: &str| {
            let end = this.sections.end_of(section);
            let at = *written.entry(text.to_owned()).or_insert(end);
            if at == end {
                this.in_section(section, |this| this.emit_string(text))?;
            }
            this.emit_address(at, 4)
        };
        self.table_head(&[PATH], 1 + lines.folders.len())?;
        for folder in [&lines.home].into_iter().chain(&lines.folders) {
            string(self, folder)?;
        }
        let has_md5 = files.iter().all(|file| file.md5.is_some());
        let has_source = files.iter().any(|file| file.source.is_some());
        let mut columns = vec![PATH, FOLDER];
        columns.extend(has_md5.then_some(MD5));
        columns.extend(has_source.then_some(SOURCE));
        self.table_head(&columns, files.len())?;
        for file in files {
            string(self, &file.name)?;
            self.emit(&leb128::unsigned(file.folder as u64))?;
            if let Some(md5) = file.md5.filter(|_| has_md5) {
                self.emit(&md5.to_be_bytes())?;
            }
            if has_source {
                string(self, file.source.as_deref().unwrap_or_default())?;
            }
        }
        Ok(())
    }

    fn table_head(&mut self, columns: &[&[u8]], rows: usize) -> Parsed<()> {
        self.emit(&[columns.len() as u8])?;
        self.emit(&columns.concat())?;
        self.emit(&leb128::unsigned(rows as u64))
    }

    pub(super) fn emit_string(&mut self, text: &str) -> Parsed<()> {
        self.emit(text.as_bytes())?;
        self.emit(&[0])
    }

    fn sequence(&mut self, rows: &[(Location, Row)]) -> Parsed<()> {
        let start = rows[0].0;
        let mut state = Row {
            file: 1,
            line: 1,
            ..Row::default()
        };
        let (mut out, mut address) = (Vec::new(), 0);
        for (index, &(at, row)) in rows.iter().enumerate() {
            set_registers(&mut out, &state, &row);
            if index == 0 {
                out.extend([0, 9, DW_LNE_SET_ADDRESS]);
                self.emit(&std::mem::take(&mut out))?;
                self.emit_address(start, 8)?;
            }
            let next = self.between(start, at) / CODE_UNIT;
            add_row(
                &mut out,
                i64::from(row.line) - i64::from(state.line),
                next - address,
            );
            (state, address) = (row, next);
        }
        match self.between(start, self.sections.end_of(start.section)) / CODE_UNIT - address {
            0 => {}
            CONSTANT_ADVANCE => out.push(DW_LNS_CONST_ADD_PC),
            advance => with_operand(&mut out, DW_LNS_ADVANCE_PC, advance),
        }
        out.extend([0, 1, DW_LNE_END_SEQUENCE]);
        self.emit(&out)
    }
}

fn with_operand(out: &mut Vec<u8>, opcode: u8, operand: u64) {
    out.push(opcode);
    out.extend(leb128::unsigned(operand));
}

fn set_registers(out: &mut Vec<u8>, state: &Row, row: &Row) {
    if row.file != state.file {
        with_operand(out, DW_LNS_SET_FILE, row.file.into());
    }
    if row.column != state.column {
        with_operand(out, DW_LNS_SET_COLUMN, row.column.into());
    }
    if row.discriminator != 0 {
        out.extend([
            0,
            1 + leb128::unsigned(row.discriminator.into()).len() as u8,
        ]);
        with_operand(out, DW_LNE_SET_DISCRIMINATOR, row.discriminator.into());
    }
    if row.isa != state.isa {
        with_operand(out, DW_LNS_SET_ISA, row.isa.into());
    }
    out.extend((row.not_statement != state.not_statement).then_some(DW_LNS_NEGATE_STMT));
    out.extend(row.basic_block.then_some(DW_LNS_SET_BASIC_BLOCK));
    out.extend(row.prologue_end.then_some(DW_LNS_SET_PROLOGUE_END));
    out.extend(row.epilogue_begin.then_some(DW_LNS_SET_EPILOGUE_BEGIN));
}

/// Advances the line and the address, with one special opcode where that can be done.
fn add_row(out: &mut Vec<u8>, mut lines: i64, advance: u64) {
    let far = !(LINE_BASE..LINE_BASE + LINE_RANGE as i64).contains(&lines);
    if far {
        out.push(DW_LNS_ADVANCE_LINE);
        out.extend(leb128::signed(std::mem::take(&mut lines)));
    }
    let in_place = (lines - LINE_BASE) as u64 + OPCODE_BASE;
    let special = |advance: u64| u8::try_from(in_place + advance * LINE_RANGE).ok();
    if (lines, advance) == (0, 0) {
        out.push(DW_LNS_COPY);
    } else if let Some(opcode) = special(advance) {
        out.push(opcode);
    } else if let Some(opcode) = advance.checked_sub(CONSTANT_ADVANCE).and_then(special) {
        out.extend([DW_LNS_CONST_ADD_PC, opcode]);
    } else {
        with_operand(out, DW_LNS_ADVANCE_PC, advance);
        out.push(if far { DW_LNS_COPY } else { in_place as u8 });
    }
}
