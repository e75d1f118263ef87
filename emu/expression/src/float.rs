//! Floats of each size, held as `f64`.

use rustc_apfloat::ieee::{BFloat, Double, Half};
use rustc_apfloat::{Float, FloatConvert};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Half,
    Brain,
    Single,
    Double,
}

impl Precision {
    pub fn of_size(bytes: u64) -> Option<Precision> {
        match bytes {
            2 => Some(Precision::Half),
            4 => Some(Precision::Single),
            8 => Some(Precision::Double),
            _ => None,
        }
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Precision::Double => f64::from_bits(bits),
            Precision::Single => f32::from_bits(bits as u32).into(),
            Precision::Brain => f64::from_bits(converted::<BFloat, Double>(bits)),
            Precision::Half => f64::from_bits(converted::<Half, Double>(bits)),
        }
    }

    /// Rounds once, to nearest.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Precision::Double => value.to_bits(),
            Precision::Single => (value as f32).to_bits().into(),
            Precision::Brain => converted::<Double, BFloat>(value.to_bits()),
            Precision::Half => converted::<Double, Half>(value.to_bits()),
        }
    }

    /// The shortest text that reads back as the same bits.
    pub fn text(self, bits: u64) -> String {
        let value = self.decode(bits);
        match self {
            Precision::Single => format!("{:?}", value as f32),
            Precision::Double => format!("{value:?}"),
            Precision::Half | Precision::Brain => {
                let rounded = (0..5).filter_map(|digits| format!("{value:.digits$e}").parse().ok());
                let mut same = rounded.filter(|&short| self.encode(short) == bits);
                format!("{:?}", same.next().unwrap_or(value))
            }
        }
    }
}

fn converted<From: FloatConvert<To>, To: Float>(bits: u64) -> u64 {
    From::from_bits(bits.into())
        .convert(&mut false)
        .value
        .to_bits() as u64
}
