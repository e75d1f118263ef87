//! One lane's number, and C's conversions.

use crate::float::Precision;
use crate::types::Scalar;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

/// The little-endian number in the first 16 bytes.
pub fn bits_of(bytes: &[u8]) -> u128 {
    bytes
        .iter()
        .take(16)
        .rev()
        .fold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

impl Number {
    pub fn is_true(self) -> bool {
        match self {
            Number::Integer(value) => value != 0,
            Number::Float(value) => value != 0.0,
        }
    }

    pub fn integer(self) -> i128 {
        match self {
            Number::Integer(value) => value,
            Number::Float(value) => value as i128,
        }
    }
}

impl Scalar {
    pub fn decode(self, bits: u128) -> Number {
        match self {
            Scalar::Bool => Number::Integer(bits as i128),
            Scalar::Float(precision) => Number::Float(precision.decode(bits as u64)),
            Scalar::Integer {
                is_signed,
                shift,
                width,
            } => {
                let top = bits >> shift << (128 - width);
                Number::Integer(match is_signed {
                    true => top as i128 >> (128 - width),
                    false => (top >> (128 - width)) as i128,
                })
            }
        }
    }

    /// Integers wrap, and a float that is too large for an integer saturates.
    pub fn encode(self, number: Number) -> u128 {
        match (self, number) {
            (Scalar::Bool, _) => number.is_true().into(),
            (Scalar::Float(precision), Number::Float(value)) => precision.encode(value).into(),
            (Scalar::Float(Precision::Double), Number::Integer(value)) => {
                (value as f64).to_bits().into()
            }
            (Scalar::Float(precision), Number::Integer(value)) => {
                precision.encode(rounded_to_odd(value)).into()
            }
            (Scalar::Integer { shift, .. }, Number::Integer(value)) => {
                (value as u128) << shift & self.mask()
            }
            (
                Scalar::Integer {
                    is_signed, width, ..
                },
                Number::Float(value),
            ) => {
                let least = if is_signed { -1 << (width - 1) } else { 0 };
                self.encode(Number::Integer(
                    (value as i128).clamp(least, least + (1 << width) - 1),
                ))
            }
        }
    }

    pub fn convert(self, number: Number) -> Number {
        self.decode(self.encode(number))
    }

    /// The bits that belong to it, among those of the bytes that it touches.
    pub fn mask(self) -> u128 {
        match self {
            Scalar::Integer { shift, width, .. } => ((1 << width) - 1) << shift,
            _ => u128::MAX,
        }
    }
}

/// Keeps a trace of the bits that it drops, so that a second rounding is still right.
fn rounded_to_odd(value: i128) -> f64 {
    let magnitude = value.unsigned_abs();
    let dropped = (128 - magnitude.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    let kept = magnitude >> dropped | u128::from(magnitude.trailing_zeros() < dropped);
    ((kept << dropped) as f64).copysign(value as f64)
}
