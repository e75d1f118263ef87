//! Fits the items of a statement to an encoding, from left to right.

mod constant;
mod data_share;
mod graphics;
mod image;
mod items;
mod matrix;
mod memory;
mod operand;
mod scalar;
mod vector;
mod vector_long;
mod vector_rules;

use std::fmt::Display;

use super::item::{Item, Kind, Span};
use super::mnemonic::{Form, Mnemonic};
use super::{Assembled, Error, Fixup, FixupKind, Result, Warning, error};
use crate::layout::{Field, Header};
use crate::*;

pub fn encode(
    processor: Processor,
    text: &str,
    mnemonic: Mnemonic,
    items: &[Item],
) -> Result<Assembled> {
    let mut failure: Option<(usize, Error)> = None;
    for form in vector::forms(&mnemonic, items).into_iter().flatten() {
        let mut encoder = Encoder::new(processor, text, mnemonic, items);
        match encoder.body(form).and_then(|()| encoder.end()) {
            Ok(()) => return encoder.finish(),
            Err(error) => {
                // The form that got furthest is the likeliest to have been meant, and then VOP3.
                let reach = error.span.start + usize::from(form == Form::Long);
                if failure.as_ref().is_none_or(|(best, _)| reach > *best) {
                    failure = Some((reach, error));
                }
            }
        }
    }
    Err(failure.expect("every instruction has a form").1)
}

/// The dword after the instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Literal {
    Bits(u32),
    Deferred(u32),
}

struct Encoder<'a> {
    processor: Processor,
    generation: Generation,
    text: &'a str,
    mnemonic: Mnemonic,
    opcode: Opcode,
    row: &'static Row,
    /// The instruction's shortest encoding.
    format: Format,
    items: &'a [Item],
    /// How many items have been taken.
    taken: usize,
    /// A bit for each modifier that had its chance.
    offered: u64,
    /// The scales of a matrix product, which go before `word`.
    prefix: Option<u64>,
    word: u64,
    dwords: u8,
    literal: Option<Literal>,
    branch: Option<u32>,
    /// What the constant bus carries.
    bus: Option<vector_rules::Read>,
    warning: Option<Warning>,
    /// The first rule that was broken. Unlike a misfit, it does not send us on to another form.
    violation: Option<Error>,
}

impl<'a> Encoder<'a> {
    fn new(processor: Processor, text: &'a str, mnemonic: Mnemonic, items: &'a [Item]) -> Self {
        let mut encoder = Encoder {
            processor,
            generation: processor.generation(),
            text,
            mnemonic,
            opcode: mnemonic.opcode,
            row: mnemonic.opcode.row(),
            format: mnemonic.spelling.format,
            items,
            taken: 0,
            offered: 0,
            prefix: None,
            word: 0,
            dwords: 0,
            literal: None,
            branch: None,
            bus: None,
            warning: None,
            violation: None,
        };
        encoder.start(encoder.format, mnemonic.spelling.number);
        encoder
    }

    fn start(&mut self, format: Format, number: u16) {
        let header = Header::of_format(self.generation, format);
        (self.word, self.dwords) = (header.blank(number), header.dwords);
    }

    fn body(&mut self, form: Form) -> Result<()> {
        use Format::*;
        match self.format {
            Sop2 | Sop1 | Sopc => self.scalar(),
            Sopk | Sopp => self.scalar_with_immediate(),
            Smem if self.generation < Generation::Gfx8 => self.smrd(),
            Smem => self.smem(),
            Vintrp if form == Form::Short => self.interpolate(),
            Vintrp | Vop3 if self.row.action == Action::Graphics => self.long_interpolate(),
            Vop2 | Vop1 | Vopc if form != Form::Long => self.short_vector(form),
            Vop2 | Vop1 | Vopc | Vop3 | Vintrp => self.long_vector(),
            Vop3p | Scaled => match self.row.action {
                Action::Matrix(shape) => self.matrix(shape),
                _ => self.packed(),
            },
            Ds => self.data_share(),
            Flat | Global | Scratch => self.flat(),
            Mubuf | Mtbuf => self.buffer(),
            Mimg => self.image(),
            Exp => self.export(),
        }
    }

    fn put(&mut self, field: Field, value: impl Into<i64>) {
        self.word |= field.place(value.into() as u64);
    }

    #[cold]
    fn violate(&mut self, span: Span, message: impl Display) {
        self.violation.get_or_insert_with(|| error(span, message));
    }

    fn warn(&mut self, Span { start, end }: Span, message: &'static str) {
        self.warning.get_or_insert(Warning {
            start,
            end,
            message,
        });
    }

    fn name(&self) -> &'static str {
        self.mnemonic.spelling.mnemonic
    }

    /// How many items are operands, not modifiers.
    fn operand_count(&self) -> usize {
        let items = self.items.iter();
        items
            .filter(|item| !matches!(item.kind, Kind::Modifier(..)))
            .count()
    }

    fn finish(self) -> Result<Assembled> {
        if let Some(violation) = self.violation {
            return Err(violation);
        }
        let mut size = 4 * self.dwords;
        let mut bits = u128::from(self.word);
        let fixup = |offset, kind, handle| Fixup {
            offset,
            kind,
            handle,
        };
        let mut fixup_found = self
            .branch
            .map(|handle| fixup(0, FixupKind::Branch, handle));
        match self.literal {
            Some(Literal::Bits(value)) => bits |= u128::from(value) << (8 * size),
            Some(Literal::Deferred(handle)) => {
                fixup_found = Some(fixup(size, FixupKind::Literal, handle))
            }
            None => {}
        }
        size += 4 * u8::from(self.literal.is_some());
        if let Some(prefix) = self.prefix {
            (bits, size) = (bits << 64 | u128::from(prefix), size + 8);
        }
        Ok(Assembled {
            bytes: bits.to_le_bytes(),
            size,
            fixup: fixup_found,
            warning: self.warning,
            ..Assembled::default()
        })
    }
}
