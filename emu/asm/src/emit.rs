//! Adding to the current section.

use gcnemu_object::relocation;
use object::elf;

use crate::assembler::Assembler;
use crate::expression::Expr;
use crate::limits;
use crate::problem::{Parsed, Problem};
use crate::sections::{Filler, Gap, Location, Pattern, SectionId};
use crate::source::Span;
use crate::symbols::{Definition, SymbolId};

const S_NOP: u32 = 0xbf80_0000;

/// Bytes whose value is not known yet. They get it at the end, or become a relocation.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub at: Location,
    pub kind: FieldKind,
    pub value: Expr,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    /// So many bytes of data.
    Data(u8),
    /// An instruction's 32-bit literal.
    Literal,
    /// The 16 bits of a scalar branch.
    Branch,
    /// What `.reloc` asks for, whatever the value.
    Relocation(relocation::Kind),
}

impl Assembler<'_> {
    /// Makes room for `size` bytes, which the caller appends unless the section holds only zeros.
    fn grow(&mut self, size: u64, all_zero: bool) -> Parsed<Option<&mut Vec<u8>>> {
        let span = self.statement;
        let section = &mut self.sections.all[self.sections.current.0 as usize];
        if section.is_zeros() {
            let name = &section.identity.name;
            if !all_zero {
                return Err(Problem::new(span, format!("`{name}` can hold only zeros")));
            }
            section.size = (section.size.checked_add(size))
                .filter(|&size| size <= limits::ZERO_BYTES)
                .ok_or_else(|| Problem::new(span, format!("`{name}` would be over 1 TiB")))?;
            return Ok(None);
        }
        self.sections.stored = self.sections.stored.saturating_add(size);
        if self.sections.stored > limits::OUTPUT_BYTES {
            return Err(too_large(span));
        }
        section.size += size;
        Ok(Some(&mut section.bytes))
    }

    pub fn emit(&mut self, bytes: &[u8]) -> Parsed<()> {
        self.lines.reach(|| self.sections.here());
        let all_zero = bytes.iter().all(|&byte| byte == 0);
        if let Some(section) = self.grow(bytes.len() as u64, all_zero)? {
            section.extend_from_slice(bytes);
        }
        Ok(())
    }

    pub fn emit_repeated(&mut self, count: u64, pattern: Pattern) -> Parsed<()> {
        let bytes = &pattern.value.to_le_bytes()[..pattern.size.into()];
        let size = count.saturating_mul(pattern.size.into());
        let all_zero = size == 0 || bytes.iter().all(|&byte| byte == 0);
        if let Some(section) = self.grow(size, all_zero)?.filter(|_| size > 0) {
            let (start, end) = (section.len(), section.len() + size as usize);
            section.extend_from_slice(bytes);
            while section.len() < end {
                section.extend_from_within(start..section.len().min(start + end - section.len()));
            }
        }
        Ok(())
    }

    /// Emits `size` bytes, at most 8, that hold `value` now, at the end, or by a relocation.
    pub fn emit_value(&mut self, value: Expr, size: u8, span: Span) -> Parsed<()> {
        let known = match value {
            Expr::Integer(known) => fitting(known, size, span)?,
            Expr::Waiting(_) => {
                let (at, kind) = (self.sections.here(), FieldKind::Data(size));
                self.fields.push(Field {
                    at,
                    kind,
                    value,
                    span,
                });
                0
            }
        };
        self.emit(&known.to_le_bytes()[..size.into()])
    }

    pub fn emit_gap(&mut self, filler: Filler) -> Parsed<()> {
        let span = self.statement;
        let section = self.sections.current();
        section.gaps.push(Gap {
            offset: section.size,
            filler,
            span,
        });
        Ok(())
    }

    /// Pads to a multiple of `to`, a power of two: code with `s_nop`, and data with zeros.
    pub fn align(&mut self, to: u64) -> Parsed<()> {
        self.align_with(to, u64::MAX, None)
    }

    /// Pads unless that takes more than `most` bytes.
    pub fn align_with(&mut self, to: u64, most: u64, pattern: Option<Pattern>) -> Parsed<()> {
        let section = self.sections.current();
        section.alignment = section.alignment.max(to);
        let pattern = pattern.or((!section.has(elf::SHF_EXECINSTR)).then_some(Pattern::ZERO));
        if section.gaps.is_empty() {
            let size = padding(section.size, to, most);
            return self.emit_padding(size, pattern);
        }
        self.emit_gap(Filler::Align { to, most, pattern })
    }

    pub fn emit_padding(&mut self, size: u64, pattern: Option<Pattern>) -> Parsed<()> {
        let Some(pattern) = pattern else {
            self.emit_repeated(size % 4, Pattern::ZERO)?;
            let value = S_NOP.into();
            return self.emit_repeated(size / 4, Pattern { value, size: 4 });
        };
        let unit = u64::from(pattern.size).max(1);
        if !size.is_multiple_of(unit) {
            let message = format!("{size} bytes of padding cannot be made of {unit}-byte values");
            return Err(Problem::new(self.statement, message));
        }
        self.emit_repeated(size / unit, pattern)
    }

    /// Runs `emit` with another section as the current one.
    pub fn in_section<T>(&mut self, section: SectionId, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.sections.current, section);
        let result = emit(self);
        self.sections.current = outer;
        result
    }

    /// Adds an ELF note to `.note`.
    pub fn add_note(&mut self, owner: &str, kind: u32, contents: &[u8]) -> Parsed<()> {
        let notes = self.sections.named(".note", elf::SHT_NOTE, elf::SHF_ALLOC);
        self.in_section(notes, |this| {
            for word in [owner.len() as u32 + 1, contents.len() as u32, kind] {
                this.emit(&word.to_le_bytes())?;
            }
            for part in [&[owner.as_bytes(), &[0]].concat(), contents] {
                this.emit(part)?;
                this.align(4)?;
            }
            Ok(())
        })
    }

    pub fn define_label(&mut self, symbol: SymbolId, span: Span) -> Parsed<()> {
        let here = Definition::Label(self.sections.here());
        self.symbols.define(symbol, here, span)
    }

    /// A place as an expression, as `.` is for the current one.
    pub fn address_of(&mut self, at: Location) -> Expr {
        let symbol = self.symbols.unlisted("", self.statement);
        self.symbols[symbol].definition = Definition::Label(at);
        self.reference(symbol, None, self.statement)
    }
}

pub fn padding(offset: u64, to: u64, most: u64) -> u64 {
    let size = offset.wrapping_neg() % to;
    if size > most { 0 } else { size }
}

pub fn too_large(span: Span) -> Problem {
    let limit = limits::OUTPUT_BYTES >> 20;
    Problem::new(
        span,
        format!("the output would be over the limit of {limit} MiB"),
    )
    .fatal()
}

/// `value`, if `size` bytes hold it with or without a sign.
pub fn fitting(value: i64, size: u8, span: Span) -> Parsed<i64> {
    let bits = 8 * u32::from(size);
    if bits < 64 && !(-1 << (bits - 1)..1 << bits).contains(&value) {
        let problem = Problem::new(span, format!("{value} does not fit in {bits} bits"));
        return Err(problem.perhaps_float(value, "`.float` stores a single"));
    }
    Ok(value)
}
