//! Turns a number into an inline constant or a literal, by the type of its operand.

use super::Encoder;
use crate::assemble::item::{Item, Kind};
use crate::assemble::{Result, fail};
use crate::layout::code;
use crate::{Generation, InlineFloat, Type};

/// A number as an operand of some type holds it.
pub struct Constant {
    /// The code of the inline constant with this value.
    pub inline: Option<u16>,
    pub literal: u32,
}

/// The bits of the exponent and of the fraction.
type Layout = (u32, u32);

const SINGLE: Layout = (8, 23);
const HALF: Layout = (5, 10);
const BRAIN: Layout = (8, 7);

/// Rounds to nearest. Gives nothing for a result that overflows, or is subnormal and inexact.
fn narrow(value: f64, (exponent_bits, fraction_bits): Layout) -> Option<u32> {
    let sign = u32::from(value.is_sign_negative()) << (exponent_bits + fraction_bits);
    let infinity = ((1 << exponent_bits) - 1) << fraction_bits;
    if value.is_infinite() {
        return Some(sign | infinity as u32);
    }
    let bias = (1 << (exponent_bits - 1)) - 1;
    let exponent = ((value.abs().to_bits() >> 52) as i64 - 1023).max(1 - bias);
    let scale = f64::from_bits(((1023 + i64::from(fraction_bits) - exponent).max(1) as u64) << 52);
    let exact = value.abs() * scale;
    let rounded = exact.round_ties_even();
    // The leading one, or a carry out of the fraction, adds to the exponent.
    let bits = ((exponent + bias - 1) << fraction_bits) + rounded as i64;
    let underflows = bits >> fraction_bits == 0 && rounded != exact;
    (bits < infinity && !underflows).then_some(sign | bits as u32)
}

fn fits(value: i64, bits: u32) -> bool {
    (-1 << (bits - 1)..1 << bits).contains(&value)
}

impl Encoder<'_> {
    /// With `fold`, `abs` and `neg` act on the number itself.
    pub fn constant(&mut self, item: &Item, kind: Type, fold: bool) -> Result<Constant> {
        let signed = |bits: u64, width: u32| {
            let sign = u64::from(fold) << (width - 1);
            bits & !(sign * u64::from(item.abs)) ^ (sign * u64::from(item.neg))
        };
        let wide = matches!(kind, Type::B64 | Type::I64 | Type::F64);
        let bits = match item.kind {
            Kind::Float(value) if wide => signed(value.to_bits(), 64),
            Kind::Float(value) => self
                .float(item, f64::from_bits(signed(value.to_bits(), 64)), kind)?
                .into(),
            Kind::Integer(value)
                if wide
                    && (item.abs || item.neg)
                    && (fold || self.inline(value as u64, kind).is_none()) =>
            {
                return fail(
                    item.span,
                    "on a double, `abs` and `neg` cannot act on an integer literal",
                );
            }
            Kind::Integer(value) if wide => value as u64,
            Kind::Integer(value) => {
                let width = if matches!(kind, Type::B16 | Type::F16 | Type::BF16) {
                    16
                } else {
                    32
                };
                if !fits(value, width) {
                    return fail(
                        item.span,
                        format_args!("{value} does not fit a {width}-bit operand"),
                    );
                }
                let halves = matches!(kind, Type::PackedB16 | Type::PackedF16 | Type::PackedBF16);
                signed(value as u64, if halves { 16 } else { width })
            }
            _ => return fail(item.span, "expected a number"),
        };
        let inline = self.inline(bits, kind).filter(|_| !item.lit);
        if wide && inline.is_none() {
            return self.wide_literal(item, bits, kind);
        }
        let literal = match kind {
            Type::F16 | Type::BF16 => u32::from(bits as u16),
            _ => bits as u32,
        };
        Ok(Constant { inline, literal })
    }

    fn wide_literal(&mut self, item: &Item, bits: u64, kind: Type) -> Result<Constant> {
        let literal = match item.kind {
            Kind::Float(_) if kind == Type::F64 => {
                if bits as u32 != 0 {
                    self.warn(item.span, "a literal holds only the high 32 bits of a double, so this one is cut short");
                }
                (bits >> 32) as u32
            }
            Kind::Float(_) => {
                return fail(
                    item.span,
                    "a 64-bit integer operand takes only the floats that are inline constants",
                );
            }
            _ if fits(bits as i64, 32) => bits as u32,
            _ => return fail(item.span, "a literal has 32 bits, even in a 64-bit operand"),
        };
        let inline = self.inline(u64::from(literal) << 32, kind);
        Ok(Constant {
            inline: inline.filter(|_| kind == Type::F64 && !item.lit),
            literal,
        })
    }

    fn float(&self, item: &Item, value: f64, kind: Type) -> Result<u32> {
        // The format that must hold the value, and the one in which it is written.
        let (range, layout) = match kind {
            Type::F16 | Type::PackedF16 => (HALF, HALF),
            Type::B16 => (HALF, SINGLE),
            Type::BF16 => (HALF, BRAIN),
            Type::PackedBF16 => (SINGLE, BRAIN),
            _ => (SINGLE, SINGLE),
        };
        if layout == BRAIN && value == 0.15915494 {
            return Ok(InlineFloat::InverseTwoPi.bf16_bits().into());
        }
        narrow(value, range).and(narrow(value, layout)).map_or_else(
            || {
                let size = if value.abs() > 1.0 { "large" } else { "small" };
                let bits = 1 + range.0 + range.1;
                fail(
                    item.span,
                    format_args!("this number is too {size} for a {bits}-bit float"),
                )
            },
            Ok,
        )
    }

    fn inline(&self, bits: u64, kind: Type) -> Option<u16> {
        let (integer, float): (i64, fn(InlineFloat) -> i64) = match kind {
            Type::B64 | Type::I64 | Type::F64 => (bits as i64, |float| float.f64_bits() as i64),
            Type::F16 => ((bits as i16).into(), |float| {
                (float.f16_bits() as i16).into()
            }),
            Type::BF16 => ((bits as i16).into(), |float| {
                (float.bf16_bits() as i16).into()
            }),
            Type::PackedF16 => ((bits as i32).into(), |float| float.f16_bits().into()),
            Type::PackedBF16 => ((bits as i32).into(), |float| float.bf16_bits().into()),
            _ => ((bits as i32).into(), |float| {
                (float.f32_bits() as i32).into()
            }),
        };
        // gfx8 added 1/2π.
        let floats = &InlineFloat::ALL[..8 + usize::from(self.generation >= Generation::Gfx8)];
        match integer {
            0..=64 => Some(code::ZERO + integer as u16),
            -16..0 => Some(code::ZERO + 64 + -integer as u16),
            _ => Some(
                code::FIRST_FLOAT + floats.iter().position(|&each| float(each) == integer)? as u16,
            ),
        }
    }
}
