//! Random operands that often lie on an edge.

use gcnemu_conformance::Random;
use gcnemu_isa_decode::Type;

use super::low_bits;
use super::real::Real;

pub fn integer(random: &mut Random, width: u32) -> u64 {
    let sizes = [8, 16, 24, 32, width, width].map(|size| size.min(width));
    let small = random.below(5) as u64;
    let value = match random.below(10) {
        0 => small,
        1 => random.below(70) as u64,
        2 | 3 => (1u64 << (random.pick(&sizes) - 1))
            .wrapping_add(small)
            .wrapping_sub(2),
        4 => 1 << random.below(width as usize),
        5 => random.u64() >> (64 - width) >> random.below(width as usize),
        6 => u64::from_le_bytes(std::array::from_fn(|_| match random.below(3) {
            0 => *random.pick(&[0, 0x7f, 0x80, 0xff]),
            _ => random.below(16) as u8,
        })),
        _ => random.u64(),
    };
    low_bits(if random.chance(25) { !value } else { value }, width)
}

pub fn float(random: &mut Random, width: u32) -> u64 {
    let real = Real::new(width, 0);
    let (bias, top) = (real.bias() as usize, 2 * real.bias() as usize + 1);
    let exponent = match random.below(16) {
        0 | 1 => 0,
        2 => top,
        3 => 1 + random.below(3),
        4 => top - 1 - random.below(3),
        // Products of these are near the ends of the range.
        5 => bias / 2 + bias * random.below(2) + random.below(3),
        // These are near the ends of the integer types, or of the next smaller format.
        6 => bias + random.pick(&[7, 8, 14, 15, 16, 23, 24, 30, 31, 32, 52, 127]),
        7 => bias.saturating_sub(*random.pick(&[14, 15, 20, 24, 25, 126, 127, 140, 150])),
        8 | 9 => random.below(top),
        _ => bias - 3 + random.below(8),
    };
    let dropped = random.below(real.fraction as usize);
    let fraction = match random.below(8) {
        0 | 1 => 0,
        2 => *random.pick(&[1, u64::MAX]),
        3 | 4 => random.u64() << dropped,
        5 => random.u64() << (real.fraction - 3),
        _ => random.u64(),
    };
    let exponent = exponent.min(top) as u64;
    random.u64() & real.sign() | exponent << real.fraction | low_bits(fraction, real.fraction)
}

/// One or two dwords. Both halves of a register that holds 16-bit values are such values.
pub fn operand(random: &mut Random, ty: Type) -> u64 {
    let mut two = |draw: fn(&mut Random, u32) -> u64, width| {
        draw(random, width) | draw(random, width) << width
    };
    match ty {
        Type::B16 | Type::PackedB16 => two(integer, 16),
        Type::F16 | Type::PackedF16 => two(float, 16),
        Type::PackedF32 => two(float, 32),
        Type::Dwords(_) => two(integer, 32),
        Type::F32 => float(random, 32),
        Type::F64 => float(random, 64),
        _ => integer(random, 32 * u32::from(ty.dwords().max(1))),
    }
}

/// Sources that are sometimes equal, next to each other, or cancel.
pub fn operands(random: &mut Random, types: [Type; 3]) -> [u64; 3] {
    let mut values = types.map(|ty| operand(random, ty));
    let real = Real::of(types[0], 0x3f0);
    for index in 1..3 {
        if types[index] == types[0] && random.chance(20) {
            let sign = real.map_or(0, Real::sign);
            values[index] = values[random.below(index)] ^ random.pick(&[0, 0, 1, sign, sign | 1]);
        }
    }
    if let Some(real) = real.filter(|_| types[2] == types[0] && random.chance(15)) {
        values[2] = real.result(-real.value(values[0]) * real.value(values[1]));
    }
    values
}

/// An inline constant or a literal: its spelling, and the bits that an operand of this type sees.
#[derive(Clone)]
pub struct Constant {
    pub text: String,
    pub bits: u64,
}

impl Constant {
    pub fn inline(random: &mut Random, ty: Type) -> Constant {
        let width = match ty {
            Type::F16 | Type::PackedF16 => 16,
            Type::PackedF32 | Type::PackedB32 => 32,
            _ => 32 * u32::from(ty.dwords()),
        };
        if ty == Type::B16 || random.chance(40) {
            let value = random.below(81) as i64 - 16;
            let (text, bits) = (value.to_string(), low_bits(value as u64, width.max(32)));
            return Constant { text, bits };
        }
        let value = *random.pick(&[0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0]);
        let (text, bits) = (format!("{value:?}"), Real::new(width, 0).result(value));
        Constant { text, bits }
    }

    pub fn literal(random: &mut Random, ty: Type) -> Constant {
        let drawn = operand(random, ty) >> if ty == Type::F64 { 32 } else { 0 };
        let width = if matches!(ty, Type::B16 | Type::F16) {
            16
        } else {
            32
        };
        // No inline constant has these two bits, so the assembler cannot prefer one.
        let dword = low_bits(drawn, width) & !0x100 | 0x200;
        let bits = match ty {
            Type::F64 => dword << 32,
            Type::I64 => dword as i32 as u64,
            _ => dword,
        };
        let text = format!("{dword:#x}");
        Constant { text, bits }
    }
}
