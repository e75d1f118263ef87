//! Each waiting field gets its value, or becomes the relocation that LLVM would make of it.

use gcnemu_object::relocation::{Kind, Measure};
use object::elf::{SHF_MERGE, STB_LOCAL, STB_WEAK};

use super::Relocation;
use super::gather::Gatherer;
use crate::emit::{Field, FieldKind, fitting};
use crate::expression::{Address, Variant};
use crate::hints;
use crate::problem::{Parsed, Problem};
use crate::sections::Location;
use crate::symbols::{Definition, SymbolId};

impl Gatherer<'_, '_> {
    pub fn resolve(&mut self, field: &Field) -> Parsed<()> {
        let mut address = self.target_of(field)?;
        let mut relative = match field.kind {
            FieldKind::Branch => true,
            FieldKind::Literal => self.asm.counts_from_here(field.value),
            FieldKind::Data(_) | FieldKind::Relocation(_) => false,
        };
        let automatic = !matches!(field.kind, FieldKind::Relocation(_));
        if let Some(number) = address.as_number().filter(|_| automatic) {
            return self.store_number(field, number, address.variant, relative);
        }
        // `x − y`, with `y` in the field's own section, is `x` measured from the field.
        if let Some(minus) = address.minus.take() {
            let Some(distance) = self.distance_to(minus, field.at).filter(|_| !relative) else {
                let problem = Problem::new(field.span, "no relocation can express this difference");
                let undefined = self.asm.value_of(field.value, field.span).err();
                return Err(undefined
                    .filter(|_| !self.asm.symbols[minus].is_defined())
                    .unwrap_or(problem));
            };
            (address.offset, relative) = (address.offset.wrapping_sub(distance), true);
        } else if let Some(plus) = address.plus.filter(|&plus| !self.is_exported(plus))
            && let Some(distance) = self.distance_to(plus, field.at)
            && relative
            && address.variant.is_none()
        {
            return self.store(field, distance.wrapping_add(address.offset));
        }
        let kind = kind(field, address.variant, relative)?;
        if field.kind == FieldKind::Branch {
            // As LLVM leaves it: a branch to itself.
            self.store(field, 0)?;
        }
        self.relocate(field, kind, address)
    }

    /// The field's value, in terms of an exported variable where it names one.
    fn target_of(&self, field: &Field) -> Parsed<Address> {
        let mut address = self.asm.address(field.value)?;
        match (address.plus, address.variant) {
            (Some(plus), Some(_)) if !self.is_exported(plus) => {
                let inner = self.asm.resolve(plus)?;
                (address.plus, address.minus) = (inner.plus, address.minus.or(inner.minus));
                address.offset = address.offset.wrapping_add(inner.offset);
            }
            (Some(plus), None) if self.asm.symbols[plus].is_defined() => {
                if let Some(alias) = self.asm.leading_symbol(field.value)
                    && self.is_exported(alias)
                    && let inner = self.asm.resolve(alias)?
                    && (inner.plus, inner.minus) == (Some(plus), None)
                {
                    address.plus = Some(alias);
                    address.offset = address.offset.wrapping_sub(inner.offset);
                }
            }
            _ => {}
        }
        Ok(address)
    }

    fn is_exported(&self, symbol: SymbolId) -> bool {
        (self.asm.symbols[symbol].binding).is_some_and(|binding| binding != STB_LOCAL)
    }

    fn distance_to(&self, label: SymbolId, from: Location) -> Option<i64> {
        let sections = &self.asm.sections;
        match self.asm.symbols[label].definition {
            Definition::Label(to) if to.section == from.section => {
                Some(sections.laid_out(to).wrapping_sub(sections.laid_out(from)) as i64)
            }
            _ => None,
        }
    }

    fn store_number(
        &mut self,
        field: &Field,
        number: i64,
        variant: Option<Variant>,
        relative: bool,
    ) -> Parsed<()> {
        let number = match (variant, field.kind) {
            (Some(Variant::Abs32Lo), _) => i64::from(number as u32),
            (Some(Variant::Abs32Hi), _) => number >> 32,
            (None | Some(Variant::Abs64), FieldKind::Data(_) | FieldKind::Literal) => number,
            _ => {
                return Err(Problem::new(
                    field.span,
                    "expected a label, but this is a number",
                ));
            }
        };
        if relative {
            let message =
                "llvm-mc would take this number for an address, as it gets its value later";
            self.asm
                .warn(Problem::new(field.span, message).note("set it before this line"));
        }
        self.store(field, number)
    }

    fn store(&mut self, field: &Field, value: i64) -> Parsed<()> {
        let (value, size) = match field.kind {
            FieldKind::Data(size) => (fitting(value, size, field.span)?, size),
            FieldKind::Branch => (i64::from(branch(value, field)?), 2),
            _ => (fitting(value, 4, field.span)?, 4),
        };
        let start = self.asm.sections.laid_out(field.at) as usize;
        let section = &mut self.object.sections[field.at.section.index()];
        match section.bytes.get_mut(start..start + usize::from(size)) {
            Some(bytes) => bytes.copy_from_slice(&value.to_le_bytes()[..size.into()]),
            None if value == 0 => {}
            None => return Err(outside(field)),
        }
        Ok(())
    }

    fn relocate(&mut self, field: &Field, kind: Kind, address: Address) -> Parsed<()> {
        let mut relocation = Relocation {
            offset: self.asm.sections.laid_out(field.at),
            kind,
            symbol: None,
            addend: address.offset,
            span: field.span,
        };
        if let Some(id) = address.plus {
            let symbol = &self.asm.symbols[id];
            // A linker may move the pieces of a merged section apart, and a GOT slot has no addend.
            let needs_name = |at: Location| {
                (self.asm.sections[at.section].has(SHF_MERGE) && address.offset != 0)
                    || matches!(kind.meaning(), Some((_, Measure::RelativeToGotSlot)))
            };
            relocation.symbol = Some(match symbol.definition {
                Definition::Label(at) if !self.is_exported(id) && !needs_name(at) => {
                    let start = self.asm.sections.laid_out(at);
                    relocation.addend = address.offset.wrapping_add_unsigned(start);
                    self.section_symbol(at.section)
                }
                Definition::Undefined => {
                    let (name, target) = (&symbol.name, self.asm.target);
                    let symbols = &self.asm.symbols;
                    let undefined =
                        || hints::undefined(field.span, name, target, symbols.defined_names());
                    let is_needed = self.asm.options.alone && symbol.binding != Some(STB_WEAK);
                    if is_needed || symbol.temporary || field.kind == FieldKind::Branch {
                        return Err(undefined());
                    }
                    // Linking refuses it later.
                    if !self.asm.options.link
                        && symbol.binding.is_none()
                        && field.kind == FieldKind::Literal
                        && address.variant.is_none()
                        && hints::is_register(target, name)
                    {
                        let doubt = undefined().note("it is left for a linker to fill in");
                        self.asm.warn(doubt);
                    }
                    self.list(id)?
                }
                _ => self.list(id)?,
            });
        }
        let section = &mut self.object.sections[field.at.section.index()];
        let size = kind.meaning().map_or(0, |(stored, _)| stored.size());
        if relocation.offset.saturating_add(size as u64) > section.bytes.len() as u64 {
            return Err(outside(field));
        }
        section.relocations.push(relocation);
        Ok(())
    }
}

fn outside(field: &Field) -> Problem {
    Problem::new(field.span, "its section has no bytes to hold this value")
}

fn branch(distance: i64, field: &Field) -> Parsed<i16> {
    if distance % 4 != 0 {
        return Err(Problem::new(
            field.span,
            "the label is not a whole number of words away",
        ));
    }
    let words = distance / 4 - 1;
    i16::try_from(words).map_err(|_| {
        let message = format!("the label is {words} words away; a branch reaches -32768 to 32767");
        Problem::new(field.span, message)
    })
}

fn kind(field: &Field, variant: Option<Variant>, relative: bool) -> Parsed<Kind> {
    Ok(match (field.kind, variant) {
        (FieldKind::Relocation(kind), _) => kind,
        (FieldKind::Data(size @ ..4), _) => {
            let message = format!("an address does not fit in {} bits", 8 * size);
            return Err(Problem::new(field.span, message));
        }
        (FieldKind::Branch, None) => Kind::Rel16,
        (FieldKind::Branch, Some(_)) => {
            return Err(Problem::new(field.span, "a branch takes a plain label"));
        }
        (_, Some(Variant::GotPcRel)) => Kind::GotPcRel,
        (_, Some(Variant::GotPcRel32Lo)) => Kind::GotPcRel32Lo,
        (_, Some(Variant::GotPcRel32Hi)) => Kind::GotPcRel32Hi,
        (_, Some(Variant::Rel32Lo)) => Kind::Rel32Lo,
        (_, Some(Variant::Rel32Hi)) => Kind::Rel32Hi,
        (_, Some(Variant::Rel64)) => Kind::Rel64,
        (_, Some(Variant::Abs32Lo)) => Kind::Abs32Lo,
        (_, Some(Variant::Abs32Hi)) => Kind::Abs32Hi,
        (_, Some(Variant::Abs64)) => Kind::Abs64,
        (FieldKind::Data(8), None) if relative => Kind::Rel64,
        (FieldKind::Data(8), None) => Kind::Abs64,
        (_, None) if relative => Kind::Rel32,
        (_, None) => Kind::Abs32,
    })
}
