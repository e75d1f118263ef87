//! Narrow floats as tables of their values, and rounding as a search in those.

use std::sync::LazyLock;

use rustc_apfloat::ieee::{BFloat, Float8E4M3FN, Float8E5M2, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

pub struct Format {
    pub name: &'static str,
    pub bits: usize,
    fraction_bits: usize,
    beyond: Beyond,
    /// The finite values from +0 up, by their codes. Single precision needs none.
    pub values: LazyLock<Vec<f64>>,
}

/// What becomes of a number that is too large.
#[derive(Clone, Copy, PartialEq)]
enum Beyond {
    Infinity,
    Nan,
    /// The only NaN, which stands in the place of -0.
    UnsignedNan,
    Largest,
}

macro_rules! formats {
    ($($constant:ident $name:literal $bits:literal $fraction_bits:literal $beyond:ident $values:expr;)*) => {$(
        pub static $constant: Format = Format {
            name: $name,
            bits: $bits,
            fraction_bits: $fraction_bits,
            beyond: Beyond::$beyond,
            values: LazyLock::new(|| $values),
        };
    )*};
}

formats! {
    F32      "f32"  32 23 Infinity    Vec::new();
    F16      "f16"  16 10 Infinity    of_llvm::<Half>();
    BF16     "bf16" 16  7 Infinity    of_llvm::<BFloat>();
    FP8      "fp8"   8  3 Nan         of_llvm::<Float8E4M3FN>();
    BF8      "bf8"   8  2 Infinity    of_llvm::<Float8E5M2>();
    FP8_FNUZ "fp8"   8  3 UnsignedNan between(2f64.powi(-10), 240.0, 8);
    BF8_FNUZ "bf8"   8  2 UnsignedNan between(2f64.powi(-17), 57344.0, 4);
    FP6      "fp6"   6  3 Largest     between(0.125, 7.5, 8);
    BF6      "bf6"   6  2 Largest     between(0.0625, 28.0, 4);
    FP4      "fp4"   4  1 Largest     vec![0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0];
}

fn of_llvm<T: Float + FloatConvert<Single>>() -> Vec<f64> {
    let finite = (0..).map(T::from_bits).take_while(|x| x.is_finite());
    let single = |x: T| f32::from_bits(x.convert(&mut false).value.to_bits() as u32);
    finite.map(single).map(f64::from).collect()
}

/// From the least and greatest values that the manuals list, and the number of values in a binade.
fn between(least: f64, greatest: f64, per_binade: usize) -> Vec<f64> {
    let (mut values, mut step) = (vec![0.0], least);
    while values[values.len() - 1] < greatest {
        values.push(values[values.len() - 1] + step);
        if values.len() > 2 * per_binade && values.len() % per_binade == 1 {
            step *= 2.0;
        }
    }
    assert!(values.len().is_power_of_two() && values.ends_with(&[greatest]));
    values
}

impl Format {
    pub fn is_small(&self) -> bool {
        self.bits <= 8
    }

    fn sign(&self) -> u32 {
        1 << (self.bits - 1)
    }

    pub fn decode(&self, code: u32) -> f64 {
        if self.bits == 32 {
            return f32::from_bits(code).into();
        }
        let index = (code & !self.sign()) as usize;
        let magnitude = match self.values.get(index) {
            _ if code == self.sign() && self.beyond == Beyond::UnsignedNan => f64::NAN,
            Some(&value) => value,
            None if index == self.values.len() && self.beyond == Beyond::Infinity => f64::INFINITY,
            None => f64::NAN,
        };
        if code & self.sign() == 0 {
            magnitude
        } else {
            -magnitude
        }
    }

    /// The value of a positive code, or the one that would follow the largest.
    pub fn step(&self, index: usize) -> f64 {
        let beyond = || 2.0 * self.values[index - 1] - self.values[index - 2];
        self.values.get(index).copied().unwrap_or_else(beyond)
    }

    /// To nearest even; or with `random`, up with a chance equal to the distance from below.
    pub fn encode(&self, value: f64, random: Option<u32>, saturate: bool) -> u32 {
        if self.bits == 32 {
            return (value as f32).to_bits();
        }
        let (magnitude, count) = (value.abs(), self.values.len());
        let sign = if value.is_sign_negative() {
            self.sign()
        } else {
            0
        };
        if value.is_nan() {
            let unsigned = self.beyond == Beyond::UnsignedNan;
            return if unsigned {
                self.sign()
            } else {
                sign | (self.sign() - 1)
            };
        }
        let below = self.values.partition_point(|&x| x <= magnitude) - 1;
        let distance = (magnitude - self.step(below)) / (self.step(below + 1) - self.step(below));
        let up = match random {
            None => distance > 0.5 || distance == 0.5 && below % 2 == 1,
            // There are as many random bits as a single has below the format's last place.
            Some(random) => {
                let unused = 9 + self.fraction_bits;
                distance >= 1.0 - f64::from(random >> unused << unused) / 2f64.powi(32)
            }
        };
        let index = below + usize::from(up);
        match self.beyond {
            Beyond::UnsignedNan if index == 0 => 0,
            _ if index < count => sign | index as u32,
            _ if saturate => sign | (count as u32 - 1),
            Beyond::Largest => sign | (count as u32 - 1),
            Beyond::UnsignedNan => self.sign(),
            Beyond::Infinity | Beyond::Nan => sign | count as u32,
        }
    }
}
