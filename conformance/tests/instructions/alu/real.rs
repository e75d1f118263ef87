//! IEEE arithmetic under the MODE register, with all rounding done by `rustc_apfloat`.

use gcnemu_isa_decode::Type;
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use super::low_bits;

pub const DX10_CLAMP: u32 = 1 << 8;
pub const IEEE: u32 = 1 << 9;
pub const FP16_OVFL: u32 = 1 << 23;

/// One format, and what MODE says of it. Values are bit patterns, or `f64`, which holds them all.
#[derive(Clone, Copy)]
pub struct Real {
    pub width: u32,
    pub fraction: u32,
    pub round: Round,
    pub keeps_inputs: bool,
    pub keeps_outputs: bool,
    pub mode: u32,
}

fn quad(value: f64) -> Quad {
    let double = Double::from_bits(value.to_bits().into());
    double.convert(&mut false).value
}

impl Real {
    pub fn new(width: u32, mode: u32) -> Real {
        use Round::*;
        let fields = mode >> if width == 32 { 0 } else { 2 };
        let rounds = [
            NearestTiesToEven,
            TowardPositive,
            TowardNegative,
            TowardZero,
        ];
        Real {
            width,
            fraction: [10, 23, 52][width as usize / 32],
            round: rounds[fields as usize & 3],
            keeps_inputs: fields & 0x10 != 0,
            keeps_outputs: fields & 0x20 != 0,
            mode,
        }
    }

    pub fn of(ty: Type, mode: u32) -> Option<Real> {
        match ty {
            Type::F16 => Some(Real::new(16, mode)),
            Type::F32 => Some(Real::new(32, mode)),
            Type::F64 => Some(Real::new(64, mode)),
            _ => None,
        }
    }

    pub fn rounding(self, round: Round) -> Real {
        Real { round, ..self }
    }

    /// The same, but keeping or flushing all denormals whatever MODE says.
    pub fn denormals(mut self, keep: bool) -> Real {
        (self.keeps_inputs, self.keeps_outputs) = (keep, keep);
        self
    }

    pub fn sign(self) -> u64 {
        1 << (self.width - 1)
    }

    pub fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction)
    }

    pub fn quiet_bit(self) -> u64 {
        1 << (self.fraction - 1)
    }

    pub fn bias(self) -> i32 {
        self.exponent(self.infinity()) / 2
    }

    /// The exponent field.
    pub fn exponent(self, bits: u64) -> i32 {
        ((bits & self.infinity()) >> self.fraction) as i32
    }

    pub fn is_nan(self, bits: u64) -> bool {
        bits & (self.sign() - 1) > self.infinity()
    }

    pub fn is_signalling(self, bits: u64) -> bool {
        self.is_nan(bits) && bits & self.quiet_bit() == 0
    }

    fn flush(self, bits: u64, keep: bool) -> u64 {
        if keep || self.exponent(bits) != 0 {
            low_bits(bits, self.width)
        } else {
            bits & self.sign()
        }
    }

    pub fn input(self, bits: u64) -> u64 {
        self.flush(bits, self.keeps_inputs)
    }

    pub fn output(self, bits: u64) -> u64 {
        self.flush(bits, self.keeps_outputs)
    }

    /// The value of a source.
    pub fn value(self, bits: u64) -> f64 {
        let bits = self.input(bits);
        match self.width {
            16 => {
                let double: Double = Half::from_bits(bits.into()).convert(&mut false).value;
                f64::from_bits(double.to_bits() as u64)
            }
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The result nearest to `value` in the direction of rounding.
    pub fn result(self, value: f64) -> u64 {
        self.narrow(quad(value))
    }

    /// `(a × b + c) × 2^scale`, rounded once.
    pub fn fused(self, [a, b, c]: [f64; 3], scale: i32) -> u64 {
        let [a, b, c] = [a, b, c].map(quad);
        let StatusAnd { status, mut value } = a.mul_add_r(b, c, self.round);
        // Every rounding of the wide result is in one direction, except that to nearest.
        if status.contains(Status::INEXACT) && self.round == Round::NearestTiesToEven {
            value = Quad::from_bits(a.mul_add_r(b, c, Round::TowardZero).value.to_bits() | 1);
        }
        self.narrow(value.scalbn(scale.clamp(-5000, 5000)))
    }

    pub fn add(self, a: f64, b: f64) -> u64 {
        self.fused([a, 1.0, b], 0)
    }

    pub fn mul(self, a: f64, b: f64) -> u64 {
        self.fused([a, b, 0f64.copysign(a * b)], 0)
    }

    pub fn ldexp(self, a: f64, scale: i32) -> u64 {
        self.fused([a, 1.0, 0f64.copysign(a)], scale)
    }

    fn narrow(self, value: Quad) -> u64 {
        fn to<F: Float>(value: Quad, round: Round) -> u64
        where
            Quad: FloatConvert<F>,
        {
            value.convert_r(round, &mut false).value.to_bits() as u64
        }
        let bits = match self.width {
            _ if value.is_nan() => self.sign() | self.infinity() | self.quiet_bit(),
            16 => to::<Half>(value, self.round),
            32 => to::<Single>(value, self.round),
            _ => to::<Double>(value, self.round),
        };
        let overflows = value.is_finite() && bits & !self.sign() == self.infinity();
        let saturates = self.width == 16 && self.mode & FP16_OVFL != 0;
        self.output(bits - u64::from(overflows && saturates))
    }

    pub fn min(self, a: u64, b: u64) -> u64 {
        self.choose(a, b, std::cmp::Ordering::Less)
    }

    pub fn max(self, a: u64, b: u64) -> u64 {
        self.choose(a, b, std::cmp::Ordering::Greater)
    }

    fn choose(self, a: u64, b: u64, order: std::cmp::Ordering) -> u64 {
        let (a, b) = (self.input(a), self.input(b));
        let signals = |bits| self.mode & IEEE != 0 && self.is_signalling(bits);
        self.output(match () {
            () if signals(a) => a | self.quiet_bit(),
            () if signals(b) => b | self.quiet_bit(),
            () if self.is_nan(a) => b,
            () if self.is_nan(b) || self.value(a).total_cmp(&self.value(b)) == order => a,
            () => b,
        })
    }

    /// The output modifiers: a power of two, and then the clamp to [0, 1].
    pub fn modified(self, mut bits: u64, power: i32, clamp: bool) -> u64 {
        let exact = self.denormals(true);
        if power != 0 && self.mode & IEEE == 0 && !self.keeps_outputs {
            bits = self.ldexp(exact.value(bits), power);
            bits = if bits == self.sign() { 0 } else { bits };
        }
        match exact.value(bits) {
            _ if !clamp => bits,
            value if value.is_nan() && self.mode & DX10_CLAMP == 0 => bits,
            value if value.is_nan() || value <= 0.0 => 0,
            value => exact.result(value.min(1.0)),
        }
    }
}
