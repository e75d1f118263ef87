//! The types of generated programs, and inputs rich in edge values.

use std::fmt;

use gcnemu_conformance::Random;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}
use Kind::{Float, Signed, Unsigned};

/// A scalar or vector type of OpenCL C, of at most 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub bits: usize,
    pub lanes: usize,
}

const fn of(kind: Kind, bits: usize, lanes: usize) -> Type {
    Type { kind, bits, lanes }
}

pub const UINT: Type = of(Unsigned, 32, 1);

#[rustfmt::skip]
pub const INTEGERS: &[Type] = &[
    of(Signed, 8, 1), of(Unsigned, 8, 1), of(Signed, 16, 1), of(Unsigned, 16, 1),
    of(Signed, 32, 1), UINT, of(Signed, 64, 1), of(Unsigned, 64, 1),
];
pub const FLOATS: &[Type] = &[of(Float, 16, 1), of(Float, 32, 1), of(Float, 64, 1)];
#[rustfmt::skip]
pub const VECTORS: &[Type] = &[
    of(Signed, 8, 4), of(Unsigned, 8, 4), of(Signed, 16, 2), of(Unsigned, 16, 2),
    of(Signed, 16, 4), of(Unsigned, 16, 4), of(Signed, 32, 2), of(Unsigned, 32, 4),
    of(Float, 16, 2), of(Float, 16, 4), of(Float, 32, 2), of(Float, 32, 4), of(Float, 64, 2),
];

/// The input holds one section of this many bytes for each scalar type.
const SECTION_BYTES: usize = 4096;

impl Type {
    pub fn named(name: &str) -> Option<Type> {
        let mut all = INTEGERS.iter().chain(FLOATS).chain(VECTORS);
        all.find(|ty| ty.to_string() == name).copied()
    }

    pub fn element(self) -> Type {
        Type { lanes: 1, ..self }
    }

    pub fn with_kind(self, kind: Kind) -> Type {
        Type { kind, ..self }
    }

    /// Where values of this type start in the input.
    pub fn section(self) -> usize {
        let mut scalars = INTEGERS.iter().chain(FLOATS);
        let index = scalars.position(|&ty| ty == self.element());
        index.expect("every element is a scalar type") * SECTION_BYTES
    }

    fn fraction_bits(self) -> usize {
        match self.bits {
            16 => 10,
            32 => 23,
            _ => 52,
        }
    }

    pub fn is_nan(self, bits: u64) -> bool {
        let magnitude = ones(self.bits - 1);
        self.kind == Float && bits & magnitude > magnitude ^ ones(self.fraction_bits())
    }

    /// The bits of a random element.
    pub fn draw(self, random: &mut Random) -> u64 {
        let bits = match self.kind {
            Float => self.draw_float(random),
            Signed | Unsigned => self.draw_integer(random),
        };
        bits & ones(self.bits)
    }

    fn draw_integer(self, random: &mut Random) -> u64 {
        let nudge = (random.below(3) as u64).wrapping_sub(1);
        match random.below(10) {
            0 => nudge,
            1 => (1u64 << (self.bits - 1)).wrapping_add(nudge),
            2 => (1u64 << random.below(self.bits)).wrapping_add(nudge),
            3 => (random.below(84) as u64).wrapping_sub(18),
            4 => random.u64() & ones(1 + random.below(self.bits)),
            5 => random.u64() | !ones(1 + random.below(self.bits)),
            _ => random.u64(),
        }
    }

    /// Never a signalling NaN, on which C and OpenCL C leave `fmin` and `fmax` open.
    fn draw_float(self, random: &mut Random) -> u64 {
        let width = self.fraction_bits();
        let top = ones(self.bits - 1 - width) as usize;
        let (bias, any) = (top / 2, random.u64() & ones(width));
        // Few digits make exact results, ties and equal operands likely.
        let short = any & !ones(width - random.below(5));
        let edge = *random.pick(&[0, 1, ones(width), any]);
        let (exponent, fraction) = match random.below(32) {
            0 => (0, 0),
            1 => (top, 0),
            2 => (top, any | 1 << (width - 1)),
            3 | 4 => (0, edge),
            5 => (*random.pick(&[1, 2, top - 1]), edge),
            6..=8 => (random.below(top), any),
            9..=11 => ((bias + random.below(66)).min(top - 1), edge),
            12..=18 => (bias - 2 + random.below(7), short),
            _ => (bias - 6 + random.below(14), any),
        };
        random.u64() << (self.bits - 1) | (exponent as u64) << width | fraction
    }
}

fn ones(count: usize) -> u64 {
    u64::MAX >> (64 - count)
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = (self.bits / 8).ilog2() as usize;
        let integer = ["char", "short", "int", "long"][size];
        match self.kind {
            Signed => write!(f, "{integer}")?,
            Unsigned => write!(f, "u{integer}")?,
            Float => write!(f, "{}", ["half", "float", "double"][size - 1])?,
        }
        match self.lanes {
            1 => Ok(()),
            lanes => write!(f, "{lanes}"),
        }
    }
}

/// The buffer from which a program loads its operands.
pub fn input(random: &mut Random) -> Vec<u8> {
    let mut bytes = Vec::new();
    for ty in INTEGERS.iter().chain(FLOATS) {
        for _ in 0..SECTION_BYTES * 8 / ty.bits {
            bytes.extend(&ty.draw(random).to_le_bytes()[..ty.bits / 8]);
        }
    }
    bytes
}
