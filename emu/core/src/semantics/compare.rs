//! Comparisons. Every condition is one of a few relations, with sources swapped or result inverted.

use gcnemu_isa_decode::{Condition, Number};

use crate::float::{F16, Float};
use crate::lanewise::{Lanewise, Raw, hot, warm};

/// A comparison, and whether it wants the sources in reverse order.
pub(crate) fn vector(condition: Condition, number: Number) -> Option<(Lanewise, bool)> {
    use Condition::*;
    let (condition, swap) = match condition {
        Gt => (Lt, true),
        Ge => (Le, true),
        Ngt => (Nlt, true),
        Nge => (Nle, true),
        other => (other, false),
    };
    macro_rules! integer {
        ($effort:ident, $type:ty, $bits:ty) => {
            match condition {
                Lt => $effort!(|a: $type, b: $type| a < b),
                Le => $effort!(|a: $type, b: $type| a <= b),
                Eq | Lg => equality::<$bits>(condition == Eq),
                _ => return None,
            }
        };
    }
    macro_rules! float {
        ($effort:ident, $type:ty) => {
            match condition {
                Lt => $effort!(|a: $type, b: $type| a < b),
                Le => $effort!(|a: $type, b: $type| a <= b),
                Nlt => $effort!(|a: $type, b: $type| !a.lt(&b)),
                Nle => $effort!(|a: $type, b: $type| !a.le(&b)),
                Eq => warm!(|a: $type, b: $type| a == b),
                Neq => warm!(|a: $type, b: $type| a != b),
                Lg => warm!(|a: $type, b: $type| a.lt(&b) | a.gt(&b)),
                Nlg => warm!(|a: $type, b: $type| !(a.lt(&b) | a.gt(&b))),
                O => warm!(|a: Raw<$type>, b: Raw<$type>| !(a.0.nan() | b.0.nan())),
                U => warm!(|a: Raw<$type>, b: Raw<$type>| a.0.nan() | b.0.nan()),
                Class => warm!(|a: Raw<$type>, classes: u32| classes >> class(a.0) & 1 != 0),
                _ => return None,
            }
        };
    }
    let function = match (condition, number) {
        (F, _) => Lanewise::cold(|_: u32| false),
        (Tru, _) => Lanewise::cold(|_: u32| true),
        (_, Number::I16) => integer!(warm, i16, u16),
        (_, Number::U16) => integer!(warm, u16, u16),
        (_, Number::I32) => integer!(hot, i32, u32),
        (_, Number::U32) => integer!(hot, u32, u32),
        (_, Number::I64) => integer!(warm, i64, u64),
        (_, Number::U64) => integer!(warm, u64, u64),
        (_, Number::F16) => float!(warm, F16),
        (_, Number::F32) => float!(hot, f32),
        (_, Number::F64) => float!(warm, f64),
        (_, Number::PackedF16 | Number::PackedBF16) => return None,
    };
    Some((function, swap))
}

fn equality<T: crate::lanewise::Parameter + PartialEq>(equal: bool) -> Lanewise {
    if equal {
        hot!(|a: T, b: T| a == b)
    } else {
        hot!(|a: T, b: T| a != b)
    }
}

/// From 0 to 9: signalling and quiet NaN, then the kinds of number from -∞ up to +∞.
#[inline(always)]
fn class<T: Float>(value: T) -> u32 {
    let size = u32::from(value.magnitude().raw() != 0)
        + u32::from(value.exponent() != 0)
        + u32::from(!value.finite());
    if value.nan() {
        u32::from(!value.signalling())
    } else if value.is_negative() {
        5 - size
    } else {
        6 + size
    }
}
