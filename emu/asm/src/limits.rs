//! What is refused as runaway input. docs/limits.md lists the same figures.

use gcnemu_input::Limit;

pub const SOURCE: Limit = Limit {
    what: "an assembly file",
    mib: 512,
};
/// Macros, repeats and includes inside each other.
pub const NESTING: usize = 256;
/// Lines that macros, repeats and includes produce in all.
pub const EXPANDED_LINES: u64 = 8_000_000;
/// Bytes of those lines.
pub const EXPANDED_BYTES: u64 = 256 << 20;
/// Brackets and signs inside each other in one expression.
pub const BRACKETS: u32 = 200;
/// Operations and symbols that wait on each other for a value.
pub const DEPENDENCIES: u32 = 1000;
/// Bytes of all sections together, apart from those that hold only zeros.
pub const OUTPUT_BYTES: u64 = 256 << 20;
/// Bytes of a section that holds only zeros.
pub const ZERO_BYTES: u64 = 1 << 40;
/// The largest alignment, which is also the loader's.
pub const ALIGNMENT: u64 = 2 << 20;
/// With their relocation tables, this many stay within ELF's ordinary section numbers.
pub const SECTIONS: usize = 20_000;
/// The parameters of one macro.
pub const PARAMETERS: usize = 256;
/// The highest number in `.file`.
pub const FILE_NUMBER: u32 = 20_000;
/// Errors, and warnings, that one run reports.
pub const PROBLEMS: usize = 20;
