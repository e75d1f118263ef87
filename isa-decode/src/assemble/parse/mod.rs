//! From the text of a statement to its mnemonic and items.

mod buffer_format;
mod graphics;
mod immediate;
mod modifier;
mod number;
mod register;
mod scanner;
mod swizzle;

use super::item::{Item, Kind, Span};
use super::mnemonic::{self, Mnemonic};
use super::{Expressions, Result, fail};
use crate::{Format, Generation, Processor};
pub use modifier::modifier_names;

/// More than any instruction takes.
const MOST_ITEMS: usize = 16;

pub struct Parser<'a> {
    processor: Processor,
    generation: Generation,
    text: &'a str,
    expressions: &'a mut dyn Expressions,
    /// The start of the next token.
    at: usize,
    /// The end of the last token.
    end: usize,
    items: [Item; MOST_ITEMS],
    count: usize,
    /// For SGPRs, VGPRs and AGPRs.
    pub next_free: [u16; 3],
}

impl<'a> Parser<'a> {
    pub fn new(processor: Processor, text: &'a str, expressions: &'a mut dyn Expressions) -> Self {
        Parser {
            processor,
            generation: processor.generation(),
            text,
            expressions,
            at: 0,
            end: 0,
            items: [Item::default(); MOST_ITEMS],
            count: 0,
            next_free: [0; 3],
        }
    }

    pub fn items(&self) -> &[Item] {
        &self.items[..self.count]
    }

    pub fn statement(&mut self) -> Result<Mnemonic> {
        self.advance(0);
        let (word, span) = self.name("an instruction")?;
        let mnemonic = mnemonic::find(self.processor, word, span)?;
        while self.at < self.text.len() {
            let start = self.at;
            let mut item = self.item(&mnemonic)?;
            item.span = self.since(start);
            let Some(slot) = self.items.get_mut(self.count) else {
                return fail(item.span, "too many operands");
            };
            *slot = item;
            self.count += 1;
            // Commas are optional, as they are to LLVM.
            self.eat(b',');
        }
        Ok(mnemonic)
    }

    fn item(&mut self, mnemonic: &Mnemonic) -> Result<Item> {
        let word = self.word();
        let own = match mnemonic.spelling.format {
            Format::Sopp | Format::Sopk | Format::Sopc => self.immediate(mnemonic, word)?,
            Format::Exp | Format::Vintrp | Format::Vop3 => self.graphics(mnemonic, word)?,
            _ => None,
        };
        let kind = if let Some(value) = own {
            Kind::Field(value)
        } else if let Some(kind) = self.modifier(mnemonic, word)? {
            kind
        } else if let Some(register) = self.register(word)? {
            Kind::Register(register)
        } else {
            return self.source();
        };
        Ok(Item {
            kind,
            ..Item::default()
        })
    }

    /// A register or a number, inside any of `-`, `neg()`, `abs()`, `||`, `sext()` and `lit()`.
    fn source(&mut self) -> Result<Item> {
        let start = self.at;
        let sext = self.call("sext");
        let minus = !sext && self.minus();
        let neg = !sext && !minus && self.call("neg");
        let abs = !sext && self.call("abs");
        let lit = !sext && self.call("lit");
        let bars = !sext && !abs && self.eat(b'|');
        // LLVM reads this one and forgets it.
        let inner_lit = (bars || sext) && !lit && self.call("lit");
        let kind = match self.register(self.word())? {
            Some(_) if lit || inner_lit => return fail(self.since(start), "`lit` takes a number"),
            Some(register) => Kind::Register(register),
            None => self.number(bars)?,
        };
        for (open, closer) in [
            (inner_lit, b')'),
            (bars, b'|'),
            (lit, b')'),
            (abs, b')'),
            (neg || sext, b')'),
        ] {
            if open {
                self.expect(closer)?;
            }
        }
        let (neg, abs) = (neg || minus, abs || bars);
        if matches!(kind, Kind::Deferred(_)) && (neg || abs || sext || lit) {
            return fail(
                self.since(start),
                "a modifier needs a value that is known here",
            );
        }
        Ok(Item {
            kind,
            span: Span::default(),
            neg,
            abs,
            sext,
            lit,
        })
    }

    /// Takes a `-` that is a modifier, and leaves one that belongs to a number.
    fn minus(&mut self) -> bool {
        let (at, end) = (self.at, self.end);
        if !self.eat(b'-') {
            return false;
        }
        let modifies = self.peek() == b'|' || self.word() == "abs" || self.at_register();
        if !modifies {
            (self.at, self.end) = (at, end);
        }
        modifies
    }
}
