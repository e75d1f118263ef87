//! The number formats of matrices, and random values in them.

use gcnemu_conformance::Random;

use crate::harness::Row;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Number {
    F64,
    F32,
    Xf32,
    F16,
    Bf16,
    Fp8,
    Bf8,
    Fp8Fnuz,
    Bf8Fnuz,
    Fp6,
    Bf6,
    Fp4,
    I8,
    I32,
}

use Number::*;

impl Number {
    /// The bits of the exponent and of the fraction, and the bias.
    fn fields(self) -> (usize, usize, i32) {
        match self {
            F64 => (11, 52, 1023),
            F32 | Xf32 => (8, 23, 127),
            F16 => (5, 10, 15),
            Bf16 => (8, 7, 127),
            Fp8 => (4, 3, 7),
            Bf8 => (5, 2, 15),
            Fp8Fnuz => (4, 3, 8),
            Bf8Fnuz => (5, 2, 16),
            Fp6 => (2, 3, 1),
            Bf6 => (3, 2, 3),
            Fp4 => (2, 1, 1),
            I8 => (0, 7, 0),
            I32 => (0, 31, 0),
        }
    }

    pub fn bits(self) -> usize {
        let (exponent, fraction, _) = self.fields();
        1 + exponent + fraction
    }

    pub fn value(self, code: u64) -> f64 {
        let (exponent_bits, fraction_bits, bias) = self.fields();
        let exponent = (code >> fraction_bits) as i32 & ((1 << exponent_bits) - 1);
        let fraction = code & ((1 << fraction_bits) - 1);
        let magnitude = match (self, exponent, fraction) {
            (F64, ..) => return f64::from_bits(code),
            (F32, ..) => return f32::from_bits(code as u32).into(),
            (Xf32, ..) => return F32.value(code >> 13 << 13),
            (Bf16, ..) => return F32.value(code << 16),
            (I8, ..) => return (code as i8).into(),
            (I32, ..) => return (code as i32).into(),
            (Fp8Fnuz | Bf8Fnuz, ..) if code == 0x80 => f64::NAN,
            (F16 | Bf8, 31, 0) => f64::INFINITY,
            (F16 | Bf8, 31, _) | (Fp8, 15, 7) => f64::NAN,
            (_, 0, _) => fraction as f64 * 2f64.powi(1 - bias - fraction_bits as i32),
            _ => {
                (1.0 + fraction as f64 / f64::from(1 << fraction_bits)) * 2f64.powi(exponent - bias)
            }
        };
        if code >> (self.bits() - 1) == 0 {
            magnitude
        } else {
            -magnitude
        }
    }

    pub fn flushed(self, value: f64) -> f64 {
        let smallest_normal = self.value(1 << self.fields().1);
        if value.abs() < smallest_normal {
            0f64.copysign(value)
        } else {
            value
        }
    }

    /// A result as it is stored. Every NaN is the default one.
    pub fn code(self, value: f64) -> u64 {
        match self {
            I32 => (value as i64 as u32).into(),
            F64 if value.is_nan() => 0xfff8 << 48,
            F64 => value.to_bits(),
            _ if value.is_nan() => 0xffc0_0000,
            _ => (value as f32).to_bits().into(),
        }
    }

    /// A multiple of 1/16 below 4, so that no sum of products is rounded, or else any integer.
    pub fn exact(self, random: &mut Random) -> u64 {
        let (exponent_bits, fraction_bits, bias) = self.fields();
        let code = random.u64() >> (64 - self.bits());
        if exponent_bits == 0 {
            return code;
        }
        let dropped = fraction_bits.saturating_sub(3);
        let exponent = (bias - 1) as u64 + random.below(3) as u64;
        self.with_exponent(code >> dropped << dropped, exponent)
    }

    /// Mostly near one, with all its bits in use, but also tiny, huge or special.
    pub fn rough(self, random: &mut Random) -> u64 {
        let (exponent_bits, fraction_bits, bias) = self.fields();
        let code = random.u64() >> (64 - self.bits());
        match random.below(400) {
            _ if exponent_bits < 4 => code,
            0 => self.with_exponent(code, u64::MAX),
            1 => self.with_exponent(code >> fraction_bits << fraction_bits, u64::MAX),
            2..10 => code,
            10..40 => self.with_exponent(code, 0),
            _ => self.with_exponent(code, (bias - 4) as u64 + random.below(9) as u64),
        }
    }

    /// A denormal, or a number just above those.
    pub fn tiny(self, random: &mut Random) -> u64 {
        self.with_exponent(random.u64() >> (64 - self.bits()), random.below(2) as u64)
    }

    fn with_exponent(self, code: u64, exponent: u64) -> u64 {
        let (exponent_bits, fraction_bits, _) = self.fields();
        let field = ((1 << exponent_bits) - 1) << fraction_bits;
        code & !field | exponent << fraction_bits & field
    }
}

/// Registers hold a lane's items end to end, lowest bit first.
pub fn item(rows: &[Row], bits: usize, (item, lane): (usize, usize)) -> u64 {
    let dword = |n: usize| {
        rows.get(item * bits / 32 + n)
            .map_or(0, |row| u64::from(row[lane]))
    };
    (dword(0) | dword(1) << 32) >> (item * bits % 32) & u64::MAX >> (64 - bits)
}

pub fn set_item(rows: &mut [Row], bits: usize, place: (usize, usize), code: u64) {
    let start = place.0 * bits;
    let change = (item(rows, bits, place) ^ code) << (start % 32);
    for (n, row) in rows[start / 32..].iter_mut().take(2).enumerate() {
        row[place.1] ^= (change >> (32 * n)) as u32;
    }
}
