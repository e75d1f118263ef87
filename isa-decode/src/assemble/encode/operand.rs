//! Checks an operand against what its place allows, and gives its code.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use super::{Encoder, Literal};
use crate::assemble::item::{File, Item, Kind, Register};
use crate::assemble::{Result, fail, suggest};
use crate::layout::{Field, code};
use crate::{Generation, Type, sgpr};

/// A set of kinds of operand, and of what may be written around them.
pub type Class = u16;

pub const SGPR: Class = 1;
pub const SPECIAL: Class = 2;
pub const INLINE: Class = 4;
pub const LITERAL: Class = 8;
pub const VGPR: Class = 16;
pub const AGPR: Class = 32;
pub const LDS_DIRECT: Class = 64;
/// The encoding has bits for `abs` and `neg`.
pub const SIGNS: Class = 128;
/// It has none, but they can be worked into a number.
pub const FOLDED_SIGNS: Class = 256;
/// The encoding has a bit for `sext`.
pub const SEXT: Class = 512;
/// It has none, but on a number that changes nothing.
pub const IDLE_SEXT: Class = 1024;
pub const MODIFIERS: Class = SIGNS | FOLDED_SIGNS | SEXT | IDLE_SEXT;
pub const SCALAR: Class = SGPR | SPECIAL | INLINE;

/// The codes from `shared_base` to `private_limit`.
const APERTURES: RangeInclusive<u8> = 235..=238;

fn describe(class: Class, dwords: u8) -> impl Display {
    fmt::from_fn(move |f| {
        let files = [
            (VGPR, "a", "VGPR"),
            (AGPR, "an", "AGPR"),
            (SGPR, "an", "SGPR"),
        ];
        let files = files.into_iter().filter(|(bit, ..)| class & bit != 0);
        let mut choices: Vec<String> = files
            .map(|(_, article, file)| match dwords {
                1 => format!("{article} {file}"),
                _ => format!("{dwords} {file}s"),
            })
            .collect();
        if class & LITERAL != 0 {
            choices.push("a number".to_owned());
        } else if class & INLINE != 0 {
            choices.push("an inline constant".to_owned());
        }
        match choices.split_last() {
            Some((last, others @ [_, ..])) => write!(f, "{} or {last}", others.join(", ")),
            _ => f.write_str(&choices.concat()),
        }
    })
}

impl<'a> Encoder<'a> {
    /// Takes a source. Gives its code, and the item for the sake of its modifiers.
    pub fn source(&mut self, kind: Type, class: Class) -> Result<(u16, &'a Item)> {
        let item = self.take(describe(class, kind.dwords()))?;
        let is_number = matches!(item.kind, Kind::Integer(_) | Kind::Float(_));
        let allows = |always, on_number| class & always != 0 || is_number && class & on_number != 0;
        if (item.neg || item.abs) && !allows(SIGNS, FOLDED_SIGNS) {
            return fail(item.span, "this operand cannot take `abs` or `neg`");
        }
        if item.sext && !allows(SEXT, IDLE_SEXT) {
            return fail(item.span, "this operand cannot take `sext`");
        }
        let code = match item.kind {
            Kind::Register(register) => self
                .check_register(item, register, kind.dwords(), class)?
                .code(),
            Kind::Integer(_) | Kind::Float(_) if class & INLINE != 0 => {
                let constant = self.constant(item, kind, class & SIGNS == 0)?;
                match constant.inline {
                    Some(code) => code,
                    None if class & LITERAL != 0 => {
                        self.set_literal(Literal::Bits(constant.literal))
                    }
                    None => {
                        return fail(
                            item.span,
                            "this is not an inline constant, and the operand cannot be a literal",
                        );
                    }
                }
            }
            Kind::Deferred(handle)
                if class & LITERAL != 0
                    && matches!(kind, Type::B32 | Type::F32 | Type::PackedB16) =>
            {
                self.set_literal(Literal::Deferred(handle))
            }
            _ => return self.misfit(item, kind.dwords(), class),
        };
        Ok((code, item))
    }

    /// Gives the code that names the literal.
    pub fn set_literal(&mut self, literal: Literal) -> u16 {
        if *self.literal.get_or_insert(literal) != literal {
            self.violate(self.last(), "an instruction has room for only one literal");
        }
        code::LITERAL
    }

    /// Takes a group of registers.
    pub fn register(&mut self, dwords: u8, class: Class) -> Result<Register> {
        let item = self.take(describe(class, dwords))?;
        match item.kind {
            _ if !item.is_plain() => fail(item.span, "this operand takes no modifier"),
            Kind::Register(register) => self.check_register(item, register, dwords, class),
            _ => self.misfit(item, dwords, class),
        }
    }

    /// Puts a group of VGPRs in its field. An empty group is no operand.
    pub fn vgprs(&mut self, field: Field, dwords: u8) -> Result<()> {
        if dwords > 0 {
            let register = self.register(dwords, VGPR)?;
            self.put(field, register.number);
        }
        Ok(())
    }

    /// Puts a group of scalar registers in its field, which may count in twos or fours.
    pub fn sgprs(&mut self, field: Field, dwords: u8, step: u8) -> Result<u8> {
        // A field of eight bits can name the special sources too.
        let special = if field.largest() >= 255 { SPECIAL } else { 0 };
        let number = self.register(dwords, SGPR | special)?.number;
        self.put(field, number / step);
        Ok(number)
    }

    /// Takes `vcc`, which a short encoding implies.
    pub fn vcc(&mut self) -> Result<()> {
        let item = self.take("`vcc`")?;
        if !is_vcc(item) {
            return fail(item.span, "this encoding can only use `vcc` here");
        }
        Ok(())
    }

    fn check_register(
        &mut self,
        item: &Item,
        register: Register,
        dwords: u8,
        class: Class,
    ) -> Result<Register> {
        let (bit, fits) = match register.file {
            File::Scalar => (SGPR, register.dwords == dwords),
            File::Vector => (VGPR, register.dwords == dwords),
            File::Accumulator => (AGPR, register.dwords == dwords),
            // An aperture has 64 bits, and does not pass for 32 where only a register can stand.
            File::Special
                if APERTURES.contains(&register.number) && class & (SGPR | INLINE) == SGPR =>
            {
                (SPECIAL, dwords == 2)
            }
            File::Special => (SPECIAL, dwords <= 2),
            File::LdsDirect => (LDS_DIRECT, dwords == 1),
        };
        if class & bit == 0 || !fits {
            return self.misfit(item, dwords, class);
        }
        if bit & (VGPR | AGPR) != 0 && dwords > 1 && self.opcode.aligns_vgprs() {
            self.require_even(register)?;
        }
        Ok(register)
    }

    /// For the last item.
    pub fn require_even(&self, register: Register) -> Result<()> {
        if self.generation >= Generation::Cdna2 && register.number & 1 != 0 {
            return fail(
                self.last(),
                format_args!(
                    "on {} this operand must start at an even register",
                    self.processor
                ),
            );
        }
        Ok(())
    }

    #[cold]
    fn misfit<T>(&self, item: &Item, dwords: u8, class: Class) -> Result<T> {
        let (expected, text) = (describe(class, dwords), &self.text[item.span.range()]);
        match item.kind {
            Kind::Register(Register {
                file: File::Special,
                ..
            }) if class & SGPR != 0 => fail(
                item.span,
                format_args!("expected {expected}; `{text}` is only a source of the ALUs"),
            ),
            Kind::Register(register) => {
                let prefix = match register.file {
                    File::Vector if class & VGPR != 0 => Some('v'),
                    File::Accumulator if class & AGPR != 0 => Some('a'),
                    File::Scalar if class & SGPR != 0 && register.number < sgpr::FLAT_SCRATCH => {
                        Some('s')
                    }
                    _ => None,
                };
                let (first, plain) = (u16::from(register.number), item.is_plain());
                let resized = prefix.filter(|_| plain).map(|prefix| match dwords {
                    1 => format!("{prefix}{first}"),
                    _ => format!("{prefix}[{first}:{}]", first + u16::from(dwords) - 1),
                });
                suggest(item.span, format_args!("expected {expected}"), resized)
            }
            Kind::Deferred(_) => {
                let lowered = text.to_ascii_lowercase();
                let stem = lowered.trim_end_matches(|letter: char| letter.is_ascii_digit());
                let is_register = matches!(stem, "v" | "s" | "a" | "m" | "ttmp" | "vcc" | "exec");
                let message = format_args!("expected {expected}, and `{text}` has no value here");
                suggest(
                    item.span,
                    message,
                    (is_register && lowered != text).then_some(&lowered),
                )
            }
            _ => fail(item.span, format_args!("expected {expected}")),
        }
    }
}

pub fn is_vcc(item: &Item) -> bool {
    item.kind == Kind::Register(VCC) && item.is_plain()
}

pub const VCC: Register = Register {
    file: File::Scalar,
    number: sgpr::VCC,
    dwords: 2,
};
pub const M0: Register = Register {
    file: File::Scalar,
    number: sgpr::M0,
    dwords: 1,
};
