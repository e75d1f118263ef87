//! What the sources of a vector instruction may be when taken together.

use super::operand::{M0, VCC};
use super::{Encoder, Literal};
use crate::Opcode::*;
use crate::assemble::item::{File, Item, Kind, Register};
use crate::layout::code;
use crate::{Generation, Type};

/// A value on the constant bus, which carries one for each instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Read {
    Register(Register),
    /// As it was written, if that was as an integer; otherwise its bits.
    Literal(Option<i64>),
}

impl Encoder<'_> {
    /// Notes the scalar register that the instruction reads without a field for it.
    pub fn implicit_read(&mut self, reads_vcc: bool) {
        self.bus = match self.opcode {
            VDivFmasF32 | VDivFmasF64 => Some(VCC),
            VMovreldB32 | VMovrelsB32 | VMovrelsdB32 => Some(M0),

            _ => reads_vcc.then_some(VCC),
        }
        .map(Read::Register);
    }

    pub fn check_read(&mut self, n: usize, code: u16, item: &Item) {
        let read = match item.kind {
            // The lane select has a path of its own from M0.
            Kind::Register(M0) if self.opcode == VWritelaneB32 && n == 1 => return,
            Kind::Register(register) => match register.file {
                File::Scalar | File::Special => Read::Register(register),
                File::LdsDirect => return self.check_lds_direct(n, item),
                File::Vector | File::Accumulator => return,
            },
            Kind::Integer(value) if code == code::LITERAL => Read::Literal(Some(value)),
            _ if code == code::LITERAL => Read::Literal(match self.literal {
                Some(Literal::Bits(bits)) => Some(bits.into()),
                _ => None,
            }),
            _ if self.generation < Generation::Gfx8
                && self.row.src[n] == Type::F16
                && self.dwords == 2 =>
            {
                return self.violate(
                    item.span,
                    "before gfx8 there are no 16-bit inline constants",
                );
            }
            _ => return,
        };
        let first = *self.bus.get_or_insert(read);
        if first != read {
            let other = match first {
                Read::Register(VCC) => "`vcc`",
                Read::Register(M0) => "`m0`",
                Read::Register(_) => "another scalar register",
                Read::Literal(_) => "a literal",
            };
            self.violate(item.span, format_args!("the constant bus carries one scalar value, and this instruction already reads {other}"));
        }
    }

    fn check_lds_direct(&mut self, n: usize, item: &Item) {
        if n > 0 {
            self.violate(item.span, "`lds_direct` can only be the first source");
        } else if self.name().contains("rev_") && self.opcode != VBfrevB32 {
            self.violate(
                item.span,
                "an instruction with reversed sources cannot read `lds_direct`",
            );
        }
    }
}
