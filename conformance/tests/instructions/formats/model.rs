//! Formats as their names and the graphics APIs define them, in double precision.

use gcnemu_conformance::Random;
use gcnemu_isa_decode::{Generation, Processor};
use rustc_apfloat::{Float, FloatConvert, Round, ieee};

use crate::harness::{LANES, Wave};

/// By code. A name lists the channels from the highest bits down.
#[rustfmt::skip]
pub const DATA: [&str; 20] = [
    "", "8", "16", "8_8", "32", "16_16", "10_11_11", "11_11_10", "10_10_10_2", "2_10_10_10", "8_8_8_8",
    "32_32", "16_16_16_16", "32_32_32", "32_32_32_32", "", "5_6_5", "1_5_5_5", "5_5_5_1", "4_4_4_4",
];
#[rustfmt::skip]
pub const NUMBERS: [&str; 10] = [
    "UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "SNORM_OGL", "FLOAT", "", "SRGB",
];

#[derive(Clone, Copy, Debug)]
pub struct Format(pub &'static str, pub &'static str);

impl Format {
    /// Every pair that the processor can read, among these codes of data formats.
    pub fn all(processor: Processor, codes: impl Iterator<Item = usize>) -> Vec<Format> {
        let pairs = codes.flat_map(|code| NUMBERS.map(|number| Format(DATA[code], number)));
        let exists = |format: &Format| match *format {
            Format("", _) | Format(_, "") => false,
            Format(_, "SNORM_OGL") if processor.name() >= "gfx8" => false,
            Format(_, "FLOAT") => format.widths().iter().all(|&width| width >= 10),
            Format(_, "SRGB") => format.widths().iter().all(|&width| width == 8),
            Format(_, "SNORM") => !format.widths().contains(&1),
            _ => true,
        };
        pairs.filter(exists).collect()
    }

    pub fn codes(self) -> (u32, u32) {
        let code =
            |names: &[&str], name| names.iter().position(|&known| known == name).unwrap() as u32;
        (code(&DATA, self.0), code(&NUMBERS, self.1))
    }

    pub fn widths(self) -> Vec<u32> {
        self.0
            .rsplit('_')
            .map(|bits| bits.parse().unwrap())
            .collect()
    }

    pub fn bytes(self) -> usize {
        self.widths().iter().sum::<u32>() as usize / 8
    }

    pub fn is_writable(self) -> bool {
        ["UNORM", "SNORM", "UINT", "SINT", "FLOAT"].contains(&self.1)
    }

    fn is_integer(self) -> bool {
        self.1.ends_with("INT")
    }

    fn one(self) -> u32 {
        if self.is_integer() { 1 } else { 0x3f80_0000 }
    }

    pub fn read(self, memory: &[u8]) -> [u32; 4] {
        let (mut channels, mut next) = ([0, 0, 0, self.one()], 0);
        for (index, width) in self.widths().into_iter().enumerate() {
            let bit =
                |n: u32| u32::from(memory[(next + n) as usize / 8] >> ((next + n) % 8) & 1) << n;
            let code: u32 = (0..width).map(bit).sum();
            let (unsigned, range) = (f64::from(code), 2f64.powi(width as i32));
            let signed = unsigned - if unsigned < range / 2.0 { 0.0 } else { range };
            let (unit, float) = (unsigned / (range - 1.0), |value: f64| {
                (value as f32).to_bits()
            });
            channels[index] = match self.1 {
                _ if width == 32 => code,
                "UINT" => code,
                "SINT" => signed as i32 as u32,
                "USCALED" => float(unsigned),
                "SSCALED" => float(signed),
                "SNORM" => float((signed / (range / 2.0 - 1.0)).max(-1.0)),
                "SNORM_OGL" => float((2.0 * signed + 1.0) / (range - 1.0)),
                "SRGB" if index < 3 && unit <= 0.04045 => float(unit / 12.92),
                "SRGB" if index < 3 => float(((unit + 0.055) / 1.055).powf(2.4)),
                "FLOAT" => small_float(code, if width == 16 { 10 } else { width - 5 }),
                _ => float(unit),
            };
            next += width;
        }
        channels
    }

    pub fn write(self, channels: [u32; 4], memory: &mut [u8]) {
        let (mut bits, mut next) = (0u128, 0);
        for (width, value) in self.widths().into_iter().zip(channels) {
            let (float, range) = (f64::from(f32::from_bits(value)), 2f64.powi(width as i32));
            let code = match self.1 {
                _ if width == 32 => value.into(),
                "UINT" => f64::from(value).min(range - 1.0),
                "SINT" => f64::from(value as i32).clamp(-range / 2.0, range / 2.0 - 1.0),
                "FLOAT" if width == 16 => half(value, Round::TowardZero).into(),
                "FLOAT" if float < 0.0 => 0.0,
                "FLOAT" => ((half(value, Round::TowardZero) & 0x7fff) >> (15 - width)).into(),
                _ if float.is_nan() => 0.0,
                "UNORM" => (float.clamp(0.0, 1.0) * (range - 1.0)).round_ties_even(),
                _ => (float.clamp(-1.0, 1.0) * (range / 2.0 - 1.0)).round_ties_even(),
            };
            bits |= (code.rem_euclid(range) as u128) << next;
            next += width;
        }
        memory[..self.bytes()].copy_from_slice(&bits.to_le_bytes()[..self.bytes()]);
    }

    /// `swizzle` reads like `"zyx1"`.
    pub fn select(self, swizzle: &str, channels: [u32; 4]) -> [u32; 4] {
        std::array::from_fn(|index| match &swizzle[index..=index] {
            "0" => 0,
            "1" => self.one(),
            letter => channels["xyzw".find(letter).unwrap()],
        })
    }

    fn narrow(self, value: u32) -> u32 {
        match self.1 {
            "UINT" => value.min(0xffff),
            "SINT" => (value as i32).clamp(-0x8000, 0x7fff) as u32 & 0xffff,
            _ if self.0.starts_with("32") => half(value, Round::TowardZero),
            _ => half(value, Round::NearestTiesToEven),
        }
    }

    fn widen(self, value: u32) -> u32 {
        match self.1 {
            "UINT" => value & 0xffff,
            "SINT" => value as i16 as u32,
            _ => small_float(value & 0xffff, 10),
        }
    }

    /// Fills v0 to v3 with values near the ends and the steps of a format's range.
    pub fn values_to_store(self, wave: &mut Wave) {
        let mut random = Random::new(7);
        let edges = [
            0.0,
            -0.0,
            0.5,
            1.0,
            -1.0,
            1e-6,
            65520.0,
            f32::INFINITY,
            f32::NEG_INFINITY,
            f32::NAN,
        ];
        for row in &mut wave.v[..4] {
            for (lane, value) in row.iter_mut().enumerate() {
                *value = match lane {
                    _ if self.is_integer() => (random.u32() as i32 >> (lane % 32)) as u32,
                    _ if lane < LANES / 2 => random.pick(&edges).to_bits(),
                    _ => (random.between(-1.25, 1.25) as f32).to_bits(),
                };
            }
        }
    }
}

/// The channels that a store through `swizzle` writes.
pub fn unselect(swizzle: &str, components: [u32; 4]) -> [u32; 4] {
    ['x', 'y', 'z', 'w'].map(|letter| swizzle.find(letter).map_or(0, |index| components[index]))
}

pub fn swizzle_bits(swizzle: &str) -> u32 {
    let code = |(index, letter)| ("01??xyzw".find::<char>(letter).unwrap() as u32) << (3 * index);
    swizzle.chars().enumerate().map(code).sum()
}

/// A float with five bits of exponent.
fn small_float(code: u32, fraction_bits: u32) -> u32 {
    let (fraction, exponent) = (code % (1 << fraction_bits), code >> fraction_bits & 31);
    let significand = f64::from(fraction) / f64::from(1 << fraction_bits);
    let magnitude = match exponent {
        0 => ((significand / 16384.0) as f32).to_bits(),
        31 => 0x7f80_0000 | fraction << (23 - fraction_bits),
        _ => (((1.0 + significand) * 2f64.powi(exponent as i32 - 15)) as f32).to_bits(),
    };
    magnitude | code >> 15 << 31
}

pub fn half(single: u32, round: Round) -> u32 {
    let converted = ieee::Single::from_bits(single.into()).convert_r(round, &mut false);
    ieee::Half::to_bits(converted.value) as u32
}

/// How components lie in the registers from v0 on.
#[derive(Clone, Copy, PartialEq)]
pub enum Registers {
    Dwords,
    Unpacked,
    /// With whether a load clears the half that it has no component for, as it does on CDNA cards.
    Packed(bool),
    High(bool),
}

impl Registers {
    pub fn of(processor: Processor, instruction: &str) -> Registers {
        let clears = processor.generation() >= Generation::Cdna1;
        match () {
            _ if !instruction.contains("d16") => Registers::Dwords,
            _ if instruction.contains("d16_hi") => Registers::High(clears),
            _ if processor.name().starts_with("gfx80") => Registers::Unpacked,
            _ => Registers::Packed(clears),
        }
    }

    pub fn count(self, components: usize) -> usize {
        self.place(components - 1).0 + 1
    }

    fn place(self, index: usize) -> (usize, usize) {
        match self {
            Registers::Dwords | Registers::Unpacked => (index, 0),
            Registers::Packed(_) => (index / 2, index % 2 * 16),
            Registers::High(_) => (index, 16),
        }
    }

    pub fn get(self, wave: &Wave, lane: usize, index: usize, format: Format) -> u32 {
        let (register, shift) = self.place(index);
        match self {
            Registers::Dwords => wave.v[register][lane],
            _ => format.widen(wave.v[register][lane] >> shift),
        }
    }

    pub fn put(self, wave: &mut Wave, lane: usize, values: &[u32], format: Format) {
        for (index, &value) in values.iter().enumerate() {
            let (register, shift) = self.place(index);
            let old = wave.v[register][lane];
            wave.v[register][lane] = match self {
                Registers::Dwords => value,
                Registers::Unpacked => format.narrow(value),
                Registers::Packed(true) | Registers::High(true) if index % 2 == 0 => {
                    format.narrow(value) << shift
                }
                _ => old & 0xffff_0000 >> shift | format.narrow(value) << shift,
            };
        }
    }
}
