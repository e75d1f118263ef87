//! The binary operators, with LLVM's precedence, which is not C's.

use crate::problem::{Parsed, Problem};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Either,
    Both,
    Equal,
    Unequal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Or,
    OrNot,
    Xor,
    And,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
}

use Operator::*;

impl Operator {
    /// The operator at the start of `text`, and its length.
    pub fn starting(text: &str) -> Option<(Operator, usize)> {
        Some(match text.as_bytes() {
            [b'|', b'|', ..] => (Either, 2),
            [b'&', b'&', ..] => (Both, 2),
            [b'=', b'=', ..] => (Equal, 2),
            [b'!', b'=', ..] | [b'<', b'>', ..] => (Unequal, 2),
            [b'<', b'=', ..] => (LessOrEqual, 2),
            [b'>', b'=', ..] => (GreaterOrEqual, 2),
            [b'<', b'<', ..] => (ShiftLeft, 2),
            [b'>', b'>', ..] => (ShiftRight, 2),
            [b'<', ..] => (Less, 1),
            [b'>', ..] => (Greater, 1),
            [b'+', ..] => (Add, 1),
            [b'-', ..] => (Subtract, 1),
            [b'|', ..] => (Or, 1),
            [b'!', ..] => (OrNot, 1),
            [b'^', ..] => (Xor, 1),
            [b'&', ..] => (And, 1),
            [b'*', ..] => (Multiply, 1),
            [b'/', ..] => (Divide, 1),
            [b'%', ..] => (Remainder, 1),
            _ => return None,
        })
    }

    pub fn precedence(self) -> u8 {
        match self {
            Either => 1,
            Both => 2,
            Equal | Unequal | Less | LessOrEqual | Greater | GreaterOrEqual => 3,
            Add | Subtract => 4,
            Or | OrNot | Xor | And => 5,
            Multiply | Divide | Remainder | ShiftLeft | ShiftRight => 6,
        }
    }

    /// A comparison that holds gives −1, but `&&` and `||` give 1.
    pub fn apply(self, a: i64, b: i64, span: Span) -> Parsed<i64> {
        let all_ones = |holds: bool| -i64::from(holds);
        Ok(match self {
            Either => i64::from(a != 0 || b != 0),
            Both => i64::from(a != 0 && b != 0),
            Equal => all_ones(a == b),
            Unequal => all_ones(a != b),
            Less => all_ones(a < b),
            LessOrEqual => all_ones(a <= b),
            Greater => all_ones(a > b),
            GreaterOrEqual => all_ones(a >= b),
            Add => a.wrapping_add(b),
            Subtract => a.wrapping_sub(b),
            Or => a | b,
            OrNot => a | !b,
            Xor => a ^ b,
            And => a & b,
            Multiply => a.wrapping_mul(b),
            Divide | Remainder if b == 0 => return Err(Problem::new(span, "division by zero")),
            Divide => a.wrapping_div(b),
            Remainder => a.wrapping_rem(b),
            ShiftLeft => a.wrapping_shl(b as u32),
            ShiftRight => (a as u64).wrapping_shr(b as u32) as i64,
        })
    }
}
