//! Describing the assembly source itself: its lines, and the compilation unit that leads to them.

use std::collections::{BTreeSet, HashMap};

use super::lines::{File, Row};
use crate::assembler::Assembler;
use crate::problem::Parsed;
use crate::sections::Location;
use crate::source::Span;

#[rustfmt::skip]
const ABBREVIATIONS: &[u8] = &[
    1, 0x11, 0, // 1 is a DW_TAG_compile_unit without children
    0x10, 0x17, // DW_AT_stmt_list, DW_FORM_sec_offset
    0x55, 0x17, // DW_AT_ranges, DW_FORM_sec_offset
    0x11, 0x01, // DW_AT_low_pc, DW_FORM_addr
    0x03, 0x08, // DW_AT_name, DW_FORM_string
    0x13, 0x05, // DW_AT_language, DW_FORM_data2
    0, 0, 0,
];
const DW_LANG_MIPS_ASSEMBLER: u16 = 0x8001;

impl Assembler<'_> {
    pub(super) fn describe_source(&mut self) -> Parsed<()> {
        let (mut numbers, mut code) = (HashMap::new(), BTreeSet::new());
        for (at, span) in std::mem::take(&mut self.lines.instructions) {
            let (name, line) = self.sources.file_and_line(span);
            let next = numbers.len() as u32 + 1;
            let file = *numbers.entry(name).or_insert(next);
            self.lines.files.entry(file).or_insert_with(|| File {
                name: name.to_string(),
                ..File::default()
            });
            let row = Row {
                file,
                line: line as u32,
                ..Row::default()
            };
            self.lines.rows.push((at, row));
            code.insert(at.section);
        }
        let names = [
            ".debug_abbrev",
            ".debug_line",
            ".debug_ranges",
            ".debug_info",
        ];
        let [abbreviations, lines, ranges, unit] = names.map(|name| {
            let section = self.conventional_section(name);
            self.sections.end_of(section)
        });
        self.in_section(abbreviations.section, |this| this.emit(ABBREVIATIONS))?;
        self.in_section(ranges.section, |this| {
            for section in code {
                this.emit_address(Location::start_of(section), 8)?;
                this.emit_address(this.sections.end_of(section), 8)?;
            }
            this.emit(&[0; 16])
        })?;
        let name = self.sources.describe(Span::default());
        self.in_section(unit.section, |this| {
            this.emit_counted(|this| {
                let (version, address_size, abbreviation) = (4u16, 8, 1);
                this.emit(&version.to_le_bytes())?;
                this.emit_address(abbreviations, 4)?;
                this.emit(&[address_size, abbreviation])?;
                this.emit_address(lines, 4)?;
                this.emit_address(ranges, 4)?;
                this.emit(&[0; 8])?;
                this.emit_string(&name)?;
                this.emit(&DW_LANG_MIPS_ASSEMBLER.to_le_bytes())
            })
        })
    }
}
