//! Line tables and call frames. Both are written after layout, when distances are known.

mod frames;
mod line_program;
mod lines;
mod source_unit;

use crate::assembler::Assembler;
use crate::directives::Table;
use crate::problem::Parsed;
use crate::sections::Location;

pub use frames::Frames;
pub use lines::Lines;

pub const TABLES: [Table; 2] = [frames::DIRECTIVES, lines::DIRECTIVES];

/// Addresses advance in units of this many bytes.
const CODE_UNIT: u64 = 4;

impl Assembler<'_> {
    pub fn write_dwarf(&mut self) -> Parsed<()> {
        self.write_frames()?;
        if self.lines.files.is_empty() && !self.lines.instructions.is_empty() {
            self.describe_source()?;
        }
        self.write_lines()
    }

    /// The bytes from one place to a later one in its section.
    fn between(&self, from: Location, to: Location) -> u64 {
        self.sections.laid_out(to) - self.sections.laid_out(from)
    }

    fn emit_address(&mut self, of: Location, size: u8) -> Parsed<()> {
        let address = self.address_of(of);
        self.emit_value(address, size, self.statement)
    }

    /// Emits what `contents` does, after its length in four bytes.
    fn emit_counted(&mut self, contents: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let start = self.sections.here();
        self.emit(&[0; 4])?;
        contents(self)?;
        let length = self.between(start, self.sections.here()) as u32 - 4;
        self.sections.patch(start, &length.to_le_bytes());
        Ok(())
    }
}
