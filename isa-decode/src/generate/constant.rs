//! Inline constants and literals, with the values at which an assembler must change its mind.

use std::ops::RangeInclusive;

use super::writer::Writer;
use crate::*;

const INTEGERS_16: &[i64] = &[-17, 65, -32768, 32767, 32768, 65535, 0xffef, 0xfff0, 0x3118];
const INTEGERS_32: &[i64] = &[
    -17,
    65,
    -32769,
    65535,
    65536,
    -0x8000_0000,
    0x7fff_ffff,
    0x8000_0000,
    0xffff_ffef,
    0xffff_fff0,
    0xffff_ffff,
    0x3c00,
    0x3c00_3c00,
    0x0001_0001,
    0x3e22_f983,
    0x3f80_0000,
    0x3ff0_0000,
];
const FLOATS_16: &[&str] = &[
    "-0.0",
    "0.1",
    "65504.0",
    "-65504.0",
    "6.103515625e-5",
    "0.1592",
];
const FLOATS_32: &[&str] = &[
    "-0.0",
    "0.1",
    "65536.0",
    "16777217.0",
    "3.4028234e38",
    "-1.17549436e-38",
    "-0.15915494",
    "1e10",
];
/// Only the upper half of a double is encoded; the last two lose bits.
const FLOATS_64: &[&str] = &["-0.0", "0x1p1023", "0x1p-1022", "65536.0", "0.1", "1e300"];

fn is_16_bit(kind: Type) -> bool {
    matches!(kind, Type::B16 | Type::F16 | Type::BF16)
}

impl Writer {
    pub fn number(&mut self, value: i64) -> String {
        let (sign, size) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
        match self.random.below(40) {
            0 => format!("{sign}0b{size:b}"),
            1 => format!("{sign}0{size:o}"),
            2 => format!("{sign}0X{size:X}"),
            3..12 => format!("{sign}{size:#x}"),
            12..28 if size > 0xffff => format!("{sign}{size:#x}"),
            _ => format!("{value}"),
        }
    }

    pub fn number_within(&mut self, range: RangeInclusive<i64>) -> String {
        let value = self.random.within(range);
        self.number(value)
    }

    pub fn inline_constant(&mut self, kind: Type) -> String {
        let known = 8 + usize::from(self.generation >= Generation::Gfx8);
        let float = self.random.pick(&InlineFloat::ALL[..known]);
        let wide = matches!(kind, Type::B64 | Type::I64 | Type::F64);
        match (self.random.below(10), kind) {
            (0..5, _) | (..9, Type::B16 | Type::PackedB16) => self.number_within(-16..=64),
            // The same constants as bit patterns.
            (5, _) if wide => format!("{:#x}", float.f64_bits()),
            (5, Type::F16 | Type::PackedF16) => format!("{:#x}", float.f16_bits()),
            (5, Type::BF16 | Type::PackedBF16) => format!("{:#x}", float.bf16_bits()),
            (5, _) => format!("{:#x}", float.f32_bits()),
            (6, _) => {
                let negative = self.random.within(-16..=-1);
                match kind {
                    _ if wide => format!("{negative:#x}"),
                    _ if is_16_bit(kind) => format!("{:#x}", negative as u16),
                    _ => format!("{:#x}", negative as u32),
                }
            }
            _ if float == InlineFloat::InverseTwoPi && wide => "0.15915494309189532".to_owned(),
            _ if float == InlineFloat::InverseTwoPi => "0.15915494".to_owned(),
            _ => {
                let value = f64::from_bits(float.f64_bits());
                self.float(value)
            }
        }
    }

    fn float(&mut self, value: f64) -> String {
        match self.random.below(12) {
            0 => format!("{value:e}"),
            1 => format!("{value:.6}"),
            _ => format!("{value:?}"),
        }
    }

    /// A constant that needs a dword of its own, or nearly does.
    pub fn literal(&mut self, kind: Type) -> String {
        let halves =
            is_16_bit(kind) || matches!(kind, Type::PackedB16 | Type::PackedF16 | Type::PackedBF16);
        let takes_floats = !matches!(kind, Type::B64 | Type::I64);
        let floats = takes_floats && self.random.percent(if kind.is_float() { 50 } else { 10 });
        let edge = self.random.percent(40);
        match (floats, edge) {
            (true, true) if halves => self.random.pick(FLOATS_16).to_owned(),
            (true, true) if kind == Type::F64 => self.random.pick(FLOATS_64).to_owned(),
            (true, true) => self.random.pick(FLOATS_32).to_owned(),
            (true, false) => {
                let sixteenths = self.random.within(-4000..=4000);
                self.float(sixteenths as f64 / 16.0)
            }
            (false, true) => {
                let edges = if is_16_bit(kind) {
                    INTEGERS_16
                } else {
                    INTEGERS_32
                };
                let value = self.random.pick(edges);
                self.number(value)
            }
            (false, false) if is_16_bit(kind) => self.number_within(-0x8000..=0xffff),
            (false, false) => self.number_within(-0x8000_0000..=0xffff_ffff),
        }
    }

    /// A literal in a source field, where `lit()` can force one.
    pub fn source_literal(&mut self, kind: Type) -> String {
        match self.random.below(20) {
            0 => format!("lit({})", self.number_within(0..=64)),
            1 => format!("lit({})", self.literal(kind)),
            _ => self.literal(kind),
        }
    }
}
