//! Takes items in turn. Modifiers are optional, but have a fixed order.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::Encoder;
use crate::Generation;
use crate::assemble::item::{Item, Kind, Modifier, Span};
use crate::assemble::parse::modifier_names;
use crate::assemble::spelling::closest;
use crate::assemble::{Result, fail, suggest};
use crate::layout::Field;
use crate::names::cache_bits;

impl<'a> Encoder<'a> {
    pub fn peek(&self) -> Option<Kind> {
        self.items.get(self.taken).map(|item| item.kind)
    }

    /// Where the last item that was taken stands.
    pub fn last(&self) -> Span {
        match self.taken {
            0 => self.end_of_text(),
            taken => self.items[taken - 1].span,
        }
    }

    fn end_of_text(&self) -> Span {
        let end = self.text.trim_end().len();
        Span { start: end, end }
    }

    /// Takes an operand, which `what` describes.
    pub fn take(&mut self, what: impl Display) -> Result<&'a Item> {
        let Some(item) = self.items.get(self.taken) else {
            return fail(
                self.end_of_text(),
                format_args!("too few operands: expected {what}"),
            );
        };
        self.taken += 1;
        Ok(item)
    }

    pub fn off(&mut self) -> bool {
        let found = self.peek() == Some(Kind::Off);
        self.taken += usize::from(found);
        found
    }

    /// A number for a field that has no inline constants.
    pub fn integer(&mut self, what: &str, range: RangeInclusive<i64>) -> Result<i64> {
        let item = self.take(what)?;
        match item.kind {
            _ if !item.is_plain() => fail(item.span, "this operand takes no modifier"),
            Kind::Integer(value) => self.check(what, value, range),
            Kind::Field(value) => Ok(value.into()),
            // Its bits are zero whatever it is taken for.
            Kind::Float(value) if value.to_bits() == 0 => self.check(what, 0, range),
            Kind::Float(_) => fail(item.span, format_args!("{what} must be an integer")),
            Kind::Deferred(_) => fail(item.span, "expected a value that is known here"),
            _ => fail(item.span, format_args!("expected {what}")),
        }
    }

    /// Checks the value of the last item.
    pub fn check(&self, what: &str, value: i64, range: RangeInclusive<i64>) -> Result<i64> {
        let (low, high) = (range.start(), range.end());
        match range.contains(&value) {
            true => Ok(value),
            false => fail(
                self.last(),
                format_args!("{what} must be from {low} to {high}, not {value}"),
            ),
        }
    }

    /// Takes the modifier if it comes next.
    pub fn modifier(&mut self, wanted: Modifier) -> Option<i64> {
        self.offered |= 1 << wanted as u8;
        match self.peek() {
            Some(Kind::Modifier(modifier, value)) if modifier == wanted => {
                self.taken += 1;
                Some(value)
            }
            _ => None,
        }
    }

    pub fn modifier_if(&mut self, allowed: bool, wanted: Modifier) -> Option<i64> {
        allowed.then(|| self.modifier(wanted))?
    }

    /// Puts a modifier in its field, if the generation has the field. Gives its value, or zero.
    pub fn option(&mut self, wanted: Modifier, field: Field) -> i64 {
        let value = self.modifier_if(field.largest() != 0, wanted).unwrap_or(0);
        self.put(field, value);
        value
    }

    /// Like [`Self::option`], for a number that has yet to be checked against its field.
    pub fn number(
        &mut self,
        wanted: Modifier,
        what: &str,
        field: Field,
        default: i64,
    ) -> Result<i64> {
        let value = self.modifier(wanted).unwrap_or(default);
        self.put(field, self.check(what, value, 0..=field.largest() as i64)?);
        Ok(value)
    }

    /// Looks ahead, for a modifier that decides what the operands are.
    pub fn given(&self, wanted: Modifier) -> Option<i64> {
        self.items.iter().find_map(|item| match item.kind {
            Kind::Modifier(modifier, value) if modifier == wanted => Some(value),
            _ => None,
        })
    }

    /// Fails if an item is left over.
    pub fn end(&self) -> Result<()> {
        match self.items.get(self.taken) {
            Some(item) => self.left_over(item),
            None => Ok(()),
        }
    }

    #[cold]
    fn left_over(&self, item: &Item) -> Result<()> {
        let name_of = |item: &Item| {
            self.text[item.span.range()]
                .split(':')
                .next()
                .unwrap_or("")
                .trim_end()
        };
        let offered = |modifier: Modifier| self.offered >> modifier as u8 & 1 != 0;
        let (word, name, processor) = (name_of(item), self.name(), self.processor);
        let earlier = &self.items[..self.taken];
        match item.kind {
            Kind::Modifier(modifier, _) if offered(modifier) => {
                let same = |other: &&Item| matches!(other.kind, Kind::Modifier(each, _) if each == modifier);
                let before = earlier.last().map_or("", name_of);
                match earlier.iter().find(same).map(name_of) {
                    Some(other) if other == word => {
                        fail(item.span, format_args!("`{word}` is given twice"))
                    }
                    Some(other) if modifier == Modifier::Cache => fail(
                        item.span,
                        format_args!("`{word}` must follow `{other}`, with no comma"),
                    ),
                    Some(other) => {
                        fail(item.span, format_args!("`{word}` cannot go with `{other}`"))
                    }
                    None => fail(
                        item.span,
                        format_args!("`{word}` must come before `{before}`"),
                    ),
                }
            }
            Kind::Modifier(..) => fail(
                item.span,
                format_args!("`{name}` does not take `{word}` here, on {processor}"),
            ),
            Kind::Deferred(_) => {
                let names = modifier_names(self.generation, &self.mnemonic);
                let known = names
                    .filter(|(_, modifier)| offered(*modifier))
                    .map(|(name, _)| name);
                let known: Vec<&str> = known.collect();
                if known.contains(&word) {
                    return fail(
                        item.span,
                        format_args!("`{word}` needs a value, after a colon"),
                    );
                }
                // gfx940 renamed the cache bits.
                let [old, new] = [Generation::Cdna2, Generation::Cdna3].map(cache_bits);
                let mut pairs = old.into_iter().zip(new).chain(new.into_iter().zip(old));
                let renamed = pairs.find(|(from, to)| *from == word && known.contains(to));
                let nearest = renamed.map(|(_, to)| to).or_else(|| closest(word, known));
                suggest(
                    item.span,
                    format_args!("`{name}` does not take `{word}` here, on {processor}"),
                    nearest,
                )
            }
            _ => fail(item.span, format_args!("too many operands for `{name}`")),
        }
    }
}
