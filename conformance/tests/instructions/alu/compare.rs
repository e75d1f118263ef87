//! Comparisons, whose meaning is read from their mnemonics.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::lane::Lane;
use super::real::Real;
use super::{extend, low_bits};

/// For a mnemonic that ends like `_nge_f32`, `_lg_u64` or `_class_f16`.
pub fn holds(mnemonic: &str, lane: &Lane) -> bool {
    let (rest, number) = mnemonic.split_at(mnemonic.len() - 3);
    let condition = rest.rsplit('_').nth(1).expect("a condition");
    let width = number[1..].parse().expect("a width");
    let ([a, b, _], real) = (lane.src, Real::new(width, lane.mode));
    let order = match &number[..1] {
        _ if condition == "class" => return b >> class(real, a) & 1 != 0,
        "f" => real.value(a).partial_cmp(&real.value(b)),
        "i" => Some(extend(a, width).cmp(&extend(b, width))),
        _ => Some(low_bits(a, width).cmp(&low_bits(b, width))),
    };
    satisfies(condition, order)
}

fn satisfies(condition: &str, order: Option<Ordering>) -> bool {
    let accepted: &[Ordering] = match condition {
        "f" => &[],
        "lt" => &[Less],
        "eq" => &[Equal],
        "le" => &[Less, Equal],
        "gt" => &[Greater],
        "lg" | "ne" => &[Less, Greater],
        "ge" => &[Equal, Greater],
        "o" => &[Less, Equal, Greater],
        "u" => return order.is_none(),
        "t" | "tru" => return true,
        _ => return !satisfies(condition.strip_prefix('n').expect("a negation"), order),
    };
    order.is_some_and(|order| accepted.contains(&order))
}

/// The bit of the mask that stands for a value. Denormals count in every mode.
fn class(real: Real, bits: u64) -> u32 {
    let size = match real.denormals(true).value(bits) {
        value if value.is_nan() => return u32::from(!real.is_signalling(bits)),
        0.0 => 0,
        _ if real.exponent(bits) == 0 => 1,
        value if value.is_finite() => 2,
        _ => 3,
    };
    if bits & real.sign() == 0 {
        6 + size
    } else {
        5 - size
    }
}
