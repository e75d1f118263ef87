//! The types of number that arguments hold. An element travels as its bits in a `u64`.

use std::fmt;
use std::num::IntErrorKind;

use gcnemu::{Error, Result};
use rustc_apfloat::{Float, Round, ieee};
use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float { fraction_bits: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub name: &'static str,
    /// In bytes.
    pub size: usize,
    pub class: Class,
}

/// An element's exact value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    /// Also holds f16 and bf16.
    Single(f32),
    Double(f64),
}

impl Element {
    pub const I8: Self = Self::new("i8", 1, Class::Signed);
    pub const I16: Self = Self::new("i16", 2, Class::Signed);
    pub const I32: Self = Self::new("i32", 4, Class::Signed);
    pub const I64: Self = Self::new("i64", 8, Class::Signed);
    pub const U8: Self = Self::new("u8", 1, Class::Unsigned);
    pub const U16: Self = Self::new("u16", 2, Class::Unsigned);
    pub const U32: Self = Self::new("u32", 4, Class::Unsigned);
    pub const U64: Self = Self::new("u64", 8, Class::Unsigned);
    pub const F16: Self = Self::new("f16", 2, Class::Float { fraction_bits: 10 });
    pub const BF16: Self = Self::new("bf16", 2, Class::Float { fraction_bits: 7 });
    pub const F32: Self = Self::new("f32", 4, Class::Float { fraction_bits: 23 });
    pub const F64: Self = Self::new("f64", 8, Class::Float { fraction_bits: 52 });

    #[rustfmt::skip]
    pub const ALL: [Self; 12] = [
        Self::I8, Self::I16, Self::I32, Self::I64, Self::U8, Self::U16, Self::U32, Self::U64,
        Self::F16, Self::BF16, Self::F32, Self::F64,
    ];

    const fn new(name: &'static str, size: usize, class: Class) -> Self {
        Element { name, size, class }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|element| element.name.eq_ignore_ascii_case(name))
    }

    pub fn is_float(self) -> bool {
        matches!(self.class, Class::Float { .. })
    }

    pub fn bits(self) -> u32 {
        self.size as u32 * 8
    }

    /// The bits of element `index` of little-endian `bytes`.
    pub fn load(self, bytes: &[u8], index: usize) -> u64 {
        let mut bits = [0; 8];
        bits[..self.size].copy_from_slice(&bytes[index * self.size..][..self.size]);
        u64::from_le_bytes(bits)
    }

    /// Appends an element to little-endian `bytes`, dropping the bits that it has no room for.
    pub fn push(self, bytes: &mut Vec<u8>, bits: u64) {
        bytes.extend_from_slice(&bits.to_le_bytes());
        bytes.truncate(bytes.len() - (8 - self.size));
    }

    pub fn number(self, bits: u64) -> Number {
        let unused = 64 - self.bits();
        match (self.class, self.size) {
            (Class::Signed, _) => Number::Integer(((bits << unused) as i64 >> unused).into()),
            (Class::Unsigned, _) => Number::Integer((bits << unused >> unused).into()),
            (_, 8) => Number::Double(f64::from_bits(bits)),
            (_, 4) => Number::Single(f32::from_bits(bits as u32)),
            (Class::Float { fraction_bits }, _) => {
                Number::Single(widen(bits as u16, fraction_bits) as f32)
            }
        }
    }

    pub fn numbers(self, bytes: &[u8]) -> impl Iterator<Item = Number> {
        (0..bytes.len() / self.size).map(move |index| self.number(self.load(bytes, index)))
    }

    /// The bits of the float of this type that is nearest to `value`.
    pub fn round(self, value: f64) -> u64 {
        match (self.class, self.size) {
            (Class::Float { fraction_bits }, 2) => narrow(value, fraction_bits).into(),
            (_, 4) => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// The bits of the number that `text` spells.
    pub fn parse(self, text: &str) -> Result<u64> {
        let text = text.trim();
        if text.is_empty() {
            return Err(Error::input("a number is missing"));
        }
        let plain = text.to_ascii_lowercase().replace('_', "");
        match self {
            Self::F16 => self.parse_float::<ieee::Half>(text, &plain),
            Self::BF16 => self.parse_float::<ieee::BFloat>(text, &plain),
            Self::F32 => self.parse_float::<ieee::Single>(text, &plain),
            Self::F64 => self.parse_float::<ieee::Double>(text, &plain),
            _ => self.parse_integer(text, &plain),
        }
    }

    fn parse_integer(self, text: &str, plain: &str) -> Result<u64> {
        let (low, high) = match self.class {
            Class::Signed => (-1 << (self.bits() - 1), (1 << (self.bits() - 1)) - 1),
            _ => (0, (1i128 << self.bits()) - 1),
        };
        let unsigned = plain.strip_prefix(['-', '+']).unwrap_or(plain);
        let (digits, radix) = match unsigned.split_at_checked(2) {
            Some(("0x", digits)) => (digits, 16),
            Some(("0b", digits)) => (digits, 2),
            _ => (unsigned, 10),
        };
        let not_whole = || Error::input(format!("`{text}` is not a whole number, as {self} needs"));
        let magnitude = match i128::from_str_radix(digits, radix) {
            _ if digits.starts_with(['-', '+']) => return Err(not_whole()),
            Ok(magnitude) => magnitude,
            Err(error) if *error.kind() == IntErrorKind::PosOverflow => i128::MAX,
            Err(_) => return Err(not_whole()),
        };
        let value = magnitude * if plain.starts_with('-') { -1 } else { 1 };
        if !(low..=high).contains(&value) {
            return Err(Error::input(format!(
                "{text} is out of range for {self}, which holds {low} to {high}"
            )));
        }
        Ok(value as u64 & (u64::MAX >> (64 - self.bits())))
    }

    /// Rounds once, from the digits: going through f64 would round twice.
    fn parse_float<F: Float>(self, text: &str, plain: &str) -> Result<u64> {
        let not_a_number = || Error::input(format!("`{text}` is not a decimal number"));
        let wide: f64 = plain.parse().map_err(|_| not_a_number())?;
        let digits = plain.split('e').next().unwrap_or_default();
        if !digits.contains(|digit| ('1'..='9').contains(&digit)) {
            return Ok(self.round(wide)); // Zero, infinity or NaN.
        }
        if wide.is_finite() && wide != 0.0 {
            let parsed = F::from_str_r(plain, Round::NearestTiesToEven);
            let value = parsed.map_err(|_| not_a_number())?.value;
            if value.is_finite_non_zero() {
                return Ok(value.to_bits() as u64);
            }
        }
        let smallest = self.number(1);
        let largest = self.number(F::largest().to_bits() as u64);
        Err(Error::input(format!(
            "{text} is out of range for {self}, whose magnitudes run from {smallest} to {largest}"
        )))
    }
}

/// The exponent bias and the bits of infinity of a 16-bit float.
fn half_format(fraction_bits: u32) -> (i32, u16) {
    let infinity = 0x7fff >> fraction_bits << fraction_bits;
    ((1 << (14 - fraction_bits)) - 1, infinity)
}

fn narrow(value: f64, fraction_bits: u32) -> u16 {
    let (bias, infinity) = half_format(fraction_bits);
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(1 - bias);
    let magnitude = if value.is_nan() {
        infinity | 1 << (fraction_bits - 1)
    } else if exponent > bias {
        infinity
    } else {
        let steps = (value.abs() * 2f64.powi(fraction_bits as i32 - exponent)).round_ties_even();
        // The leading one of `steps`, and any carry out of it, add to the exponent.
        (((exponent + bias - 1) as u16) << fraction_bits) + steps as u16
    };
    u16::from(value.is_sign_negative()) << 15 | magnitude
}

fn widen(bits: u16, fraction_bits: u32) -> f64 {
    let (bias, infinity) = half_format(fraction_bits);
    let magnitude = bits & 0x7fff;
    let value = if magnitude > infinity {
        f64::NAN
    } else if magnitude == infinity {
        f64::INFINITY
    } else {
        let exponent = (magnitude >> fraction_bits).max(1);
        let steps = magnitude - ((exponent - 1) << fraction_bits);
        f64::from(steps) * 2f64.powi(i32::from(exponent) - bias - fraction_bits as i32)
    };
    if bits == magnitude { value } else { -value }
}

impl Number {
    pub fn to_f64(self) -> f64 {
        match self {
            Number::Integer(value) => value as f64,
            Number::Single(value) => value.into(),
            Number::Double(value) => value,
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let magnitude = self.to_f64().abs();
        let plain = magnitude == 0.0 || (1e-5..1e16).contains(&magnitude);
        match self {
            _ if magnitude.is_nan() => f.write_str("nan"),
            Number::Integer(value) => write!(f, "{value}"),
            Number::Single(value) if plain => write!(f, "{value}"),
            Number::Double(value) if plain => write!(f, "{value}"),
            Number::Single(value) => write!(f, "{value:e}"),
            Number::Double(value) => write!(f, "{value:e}"),
        }
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match *self {
            // JSON has no number for these.
            _ if !self.to_f64().is_finite() => serializer.collect_str(self),
            Number::Integer(value) => serializer.serialize_i128(value),
            Number::Single(value) => serializer.serialize_f32(value),
            Number::Double(value) => serializer.serialize_f64(value),
        }
    }
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::FloatConvert;

    use super::*;

    /// Every value, and the tie above it with both its neighbours, against LLVM's APFloat.
    fn agrees_with_apfloat<F>(element: Element)
    where
        F: Float + FloatConvert<ieee::Double>,
        ieee::Double: FloatConvert<F>,
    {
        for bits in 0..=0xffff {
            let value = element.number(bits).to_f64();
            let exact: ieee::Double = F::from_bits(bits.into()).convert(&mut false).value;
            if exact.is_nan() {
                assert!(element.number(element.round(value)).to_f64().is_nan());
                continue;
            }
            assert_eq!(u128::from(value.to_bits()), exact.to_bits());
            let tie = (value + element.number(bits + 1).to_f64()) / 2.0;
            for probe in [value, value * 1.999, tie.next_down(), tie, tie.next_up()] {
                let double = ieee::Double::from_bits(probe.to_bits().into());
                let wanted: F = double.convert(&mut false).value;
                assert!(probe.is_nan() || u128::from(element.round(probe)) == wanted.to_bits());
            }
        }
    }

    #[test]
    fn sixteen_bit_floats_convert_as_apfloat_does() {
        agrees_with_apfloat::<ieee::Half>(Element::F16);
        agrees_with_apfloat::<ieee::BFloat>(Element::BF16);
    }

    #[test]
    fn what_is_printed_parses_back() {
        let mut bits = 1u64;
        for _ in 0..500 {
            bits = bits.wrapping_mul(6364136223846793005).wrapping_add(1);
            for element in Element::ALL {
                let bits = bits >> (64 - element.bits());
                let text = element.number(bits).to_string();
                assert!(text == "nan" || element.parse(&text).unwrap() == bits);
            }
        }
    }
}
