//! Conversions that pack, scale or round stochastically, and those of 8-, 6- and 4-bit floats.
//!
//! Each is a [`Conversion`]: its elements are widened to single precision, which holds every
//! source exactly, scaled by a power of two, and rounded once.

use gcnemu_isa_decode::{Opcode, Processor};

use super::gfx950::next_random;
use crate::float::{Dither, F16, Float, Mode, Small, Specials};
use crate::lanewise::{Lanewise, Raw, warm};

/// The dwords of one lane's elements, which follow one another without gaps from bit 0.
type Elements = [u32; 32];

/// The format of an element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Number {
    F32,
    F16,
    BF16,
    Small(Small),
}

impl Number {
    fn named(name: &str, processor: Processor) -> Option<Number> {
        let [fp8, bf8] = Small::bytes_of(processor.generation());
        Some(match name {
            "f32" => Number::F32,
            "f16" => Number::F16,
            "bf16" => Number::BF16,
            "fp8" => Number::Small(fp8),
            "bf8" => Number::Small(bf8),
            "fp6" => Number::Small(Small::FP6),
            "bf6" => Number::Small(Small::BF6),
            "fp4" => Number::Small(Small::FP4),
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn is_small(self) -> bool {
        matches!(self, Number::Small(_))
    }

    #[inline(always)]
    pub fn bits(self) -> u32 {
        match self {
            Number::F32 => 32,
            Number::F16 | Number::BF16 => 16,
            Number::Small(small) => small.bits(),
        }
    }

    /// The value of the low bits of `code`.
    #[inline(always)]
    pub fn value(self, code: u32) -> f32 {
        match self {
            Number::F32 => f32::from_bits(code),
            Number::F16 => F16::from_raw(code.into()).single(),
            Number::BF16 => f32::from_bits(code << 16),
            Number::Small(small) => small.value(code),
        }
    }

    /// `saturate` is MODE's FP16_OVFL, which leaves an infinite half alone but not an 8-bit float.
    #[inline(always)]
    fn code(self, value: f32, dither: Dither, saturate: bool, m: Mode) -> u32 {
        match self {
            Number::F32 => value.to_bits(),
            Number::F16 => {
                let saturate = saturate & value.finite();
                let code = Small::new(5, 10, Specials::Ieee).code(value, dither, saturate);
                m.output(F16::from_raw(code.into())).raw() as u32
            }
            Number::BF16 => Small::new(8, 7, Specials::Ieee).code(value, dither, false),
            Number::Small(small) => small.code(value, dither, saturate),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Conversion {
    pub from: Number,
    pub to: Number,
    pub count: u32,
    /// The source after the data holds random bits.
    pub stochastic: bool,
    /// The last source holds a scale.
    pub scaled: bool,
}

impl Conversion {
    /// Reads a mnemonic of the form `v_cvt_[scalef32_][sr_][PACKING_]TO_FROM`.
    pub fn of(opcode: Opcode, processor: Processor) -> Option<Conversion> {
        let name = opcode.mnemonic(processor)?.strip_prefix("v_cvt_")?;
        let mut words = name.rsplit('_');
        let mut conversion = Conversion {
            from: Number::named(words.next()?, processor)?,
            to: Number::named(words.next()?, processor)?,
            count: 1,
            stochastic: false,
            scaled: false,
        };
        let mut is_ordinary = !conversion.from.is_small();
        for word in words {
            is_ordinary = false;
            match word {
                "pk" => conversion.count = 2,
                "pk32" | "2xpk16" => conversion.count = 32,
                "sr" => conversion.stochastic = true,
                "scalef32" => conversion.scaled = true,
                _ => return None,
            }
        }
        (!is_ordinary).then_some(conversion)
    }

    pub fn apply(self, input: &Elements, mut random: u32, scale: u32, m: Mode) -> Elements {
        let mut output = [0; _];
        for index in 0..self.count {
            let mut value = self.from.value(bits_at(input, index * self.from.bits()));
            if self.from == Number::F32 {
                value = m.input(value);
            }
            if self.scaled {
                value = self.scale(value, f32::from_bits(scale).exponent());
            }
            let dither = self.stochastic.then_some(random);
            let code = self.to.code(value, dither, m.has(Mode::FP16_OVERFLOW), m);
            put_bits(&mut output, index * self.to.bits(), code);
            random = next_random(random);
        }
        output
    }

    /// The scale is an exponent alone, of which 255 is NaN. Narrowing divides by it. The result is
    /// exact, unless it lies far outside the range of the destination.
    #[inline(always)]
    fn scale(self, value: f32, exponent: i32) -> f32 {
        let power = exponent - f32::FORMAT.bias();
        let power = if self.to.is_small() { -power } else { power };
        let scaled = (value.widen() * f64::power_of_two(power)) as f32;
        match exponent {
            _ if value.is_nan() => value,
            255 => f32::default_nan().with_sign(value.is_negative()),
            // FP16_OVFL tells a half that overflows from a true infinity.
            _ if self.to == Number::F16 && value.finite() => scaled.clamp(f32::MIN, f32::MAX),
            _ => scaled,
        }
    }

    /// The vectorised form of a conversion that inner loops use. One that widens takes one element;
    /// one that narrows takes two, and then FP16_OVFL.
    pub fn lanewise(self) -> Option<Lanewise> {
        macro_rules! narrowing {
            ($to:expr) => {
                warm!(|a: f32, b: f32, saturate: bool, m: Mode| {
                    $to.code(a, None, saturate, m) | $to.code(b, None, saturate, m) << $to.bits()
                })
            };
        }
        macro_rules! by_format {
            ($($byte:ident)*) => {
                match (self.from, self.to) {
                    _ if self.scaled || self.stochastic => return None,
                    (Number::F32, Number::F16) => narrowing!(Number::F16),
                    (Number::F32, Number::BF16) => narrowing!(Number::BF16),
                    $(
                        (Number::F32, Number::Small(Small::$byte)) => {
                            narrowing!(Number::Small(Small::$byte))
                        }
                        (Number::Small(Small::$byte), Number::F32) => {
                            warm!(|a: u32| Raw(Small::$byte.value(a)))
                        }
                    )*
                    _ => return None,
                }
            };
        }
        Some(by_format!(FP8 BF8 FP8_FNUZ BF8_FNUZ))
    }
}

/// The 32 bits from bit `at` on.
#[inline(always)]
fn bits_at(elements: &Elements, at: u32) -> u32 {
    let dword = |index: u32| u64::from(elements.get(index as usize).copied().unwrap_or(0));
    ((dword(at / 32) | dword(at / 32 + 1) << 32) >> (at % 32)) as u32
}

#[inline(always)]
fn put_bits(elements: &mut Elements, at: u32, code: u32) {
    let (index, placed) = (at as usize / 32, u64::from(code) << (at % 32));
    elements[index] |= placed as u32;
    if let Some(next) = elements.get_mut(index + 1) {
        *next |= (placed >> 32) as u32;
    }
}
