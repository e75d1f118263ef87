//! Sizing the gaps, and then filling them in.

use crate::assembler::Assembler;
use crate::emit::padding;
use crate::expression::Expr;
use crate::problem::{Parsed, Problem};
use crate::sections::{Filler, Gap, Pattern, SectionId};
use crate::source::Span;
use crate::symbols::Definition;
use crate::{leb128, limits};

/// A gap's size may depend on others. Real sources settle in two or three rounds.
const ROUNDS: usize = 30;

impl Assembler<'_> {
    /// What `.org` does.
    pub fn advance_to(&mut self, offset: Expr, byte: u8) -> Parsed<()> {
        let here = self.sections.here();
        match self.origin(offset, here.section, self.statement) {
            Ok(target) if here.gaps == 0 => {
                let count = distance(here.offset, target, self.statement)?;
                self.emit_repeated(count, Pattern::byte(byte))
            }
            _ => self.emit_gap(Filler::Origin { offset, byte }),
        }
    }

    fn origin(&self, offset: Expr, section: SectionId, span: Span) -> Parsed<i64> {
        let address = self.address(offset)?;
        let label = address.plus.map(|symbol| self.symbols[symbol].definition);
        if let (Some(Definition::Label(at)), None) = (label, address.minus)
            && let Some(start) = self.sections.offset(at).filter(|_| at.section == section)
        {
            return Ok(address.offset.wrapping_add_unsigned(start));
        }
        self.value_of(offset, span)
    }

    /// Gives every place its offset.
    pub fn lay_out(&mut self) -> Parsed<()> {
        for section in &mut self.sections.all {
            section.shifts = vec![0; section.gaps.len()];
        }
        let mut unsettled = None;
        for _ in 0..ROUNDS {
            self.symbols.epoch += 1;
            let mut problem = None;
            unsettled = None;
            for section in self.sections.ids() {
                // A round reads the last one's shifts, so that a distance never mixes old and new.
                let mut shifts = Vec::with_capacity(self.sections[section].gaps.len());
                let mut shift = 0;
                for (index, gap) in self.sections[section].gaps.iter().enumerate() {
                    let old = self.sections[section].gap_size(index);
                    let size = self.measure(section, gap, gap.offset + shift, old);
                    let size = size.unwrap_or_else(|found| {
                        problem.get_or_insert(found);
                        0
                    });
                    unsettled = unsettled.or((size != old).then_some(gap.span));
                    shift = shift.saturating_add(size);
                    if shift > limits::ZERO_BYTES {
                        return Err(crate::emit::too_large(gap.span));
                    }
                    shifts.push(shift);
                }
                self.sections[section].shifts = shifts;
            }
            if unsettled.is_none() {
                return problem.map_or(Ok(()), Err);
            }
        }
        Err(Problem::new(
            unsettled.unwrap_or_default(),
            "the size of this depends on itself",
        ))
    }

    fn measure(&self, section: SectionId, gap: &Gap, at: u64, old: u64) -> Parsed<u64> {
        match gap.filler {
            // It never shrinks, or two of them could take turns for ever.
            Filler::Leb128 { value, signed } => {
                let value = self.value_of(value, gap.span)?;
                Ok(leb128::encode(value, signed, old as usize).len() as u64)
            }
            Filler::Repeat { count, pattern } => u64::try_from(self.value_of(count, gap.span)?)
                .map(|count| count.saturating_mul(pattern.size.into()))
                .map_err(|_| Problem::new(gap.span, "the count is negative")),
            Filler::Align { to, most, .. } => Ok(padding(at, to, most)),
            Filler::Origin { offset, .. } => {
                distance(at, self.origin(offset, section, gap.span)?, gap.span)
            }
        }
    }

    /// Emits a laid-out section again, this time with its gaps. After this, nothing can be added.
    pub fn fill_gaps(&mut self, id: SectionId) -> Parsed<()> {
        let section = &mut self.sections[id];
        if section.gaps.is_empty() {
            return Ok(());
        }
        let plain = std::mem::take(&mut section.bytes);
        let end = std::mem::take(&mut section.size);
        self.sections.stored -= plain.len() as u64;
        self.sections.current = id;
        let copy = |this: &mut Self, from: u64, to: u64| match plain.is_empty() {
            true => this.emit_repeated(to - from, Pattern::ZERO),
            false => this.emit(&plain[from as usize..to as usize]),
        };
        let mut copied = 0;
        for index in 0..self.sections[id].gaps.len() {
            let (gap, size) = (
                self.sections[id].gaps[index],
                self.sections[id].gap_size(index),
            );
            self.statement = gap.span;
            copy(self, copied, gap.offset)?;
            copied = gap.offset;
            match gap.filler {
                Filler::Leb128 { value, signed } => {
                    let value = self.value_of(value, gap.span)?;
                    self.emit(&leb128::encode(value, signed, size as usize))
                }
                Filler::Repeat { pattern, .. } => self.emit_padding(size, Some(pattern)),
                Filler::Align { pattern, .. } => self.emit_padding(size, pattern),
                Filler::Origin { byte, .. } => self.emit_repeated(size, Pattern::byte(byte)),
            }?;
        }
        copy(self, copied, end)
    }
}

fn distance(here: u64, target: i64, span: Span) -> Parsed<u64> {
    let ahead = u64::try_from(target)
        .ok()
        .and_then(|to| to.checked_sub(here));
    ahead.ok_or_else(|| {
        Problem::new(
            span,
            format!("cannot go back from offset {here} to {target}"),
        )
    })
}
