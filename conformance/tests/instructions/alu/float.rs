//! The vector instructions that read or write floats.

use std::f64::consts::TAU;

use gcnemu_isa_decode::Generation;
use gcnemu_isa_decode::Opcode::{self, *};
use rustc_apfloat::Round;

use super::lane::{Answer, Lane};
use super::real::Real;
use super::{extend, from_bits, low_bits};

/// The fraction of 2/π in hexadecimal, of which `v_trig_preop_f64` has 1201 bits.
const TWO_OVER_PI: &str = "\
    a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424dd2e006492eea\
    09d1921cfe1deb1cb129a73ee88235f52ebb4484e99c7026b45f7e413991d639835339f49c845f8bbdf9283b\
    1ff897ffde05980fef2f118b5a0a6d1f6d367ecf27cb09b74f463f669e5fea2d7527bac7ebe5f17b3d0739f7\
    8a5292ea6bfb5fb11f8d5d0856033046fc7b6bab";

/// The results that a transcendental may give for `exact`: f32 is within 1 ULP and has no denormals,
/// and f16 is within 0.51 ULP. The host's f64 is itself only within 1 ULP.
fn near(real: Real, exact: f64) -> Vec<u64> {
    let is_special = exact == 0.0 || !exact.is_finite();
    let toward = |round| real.rounding(round).result(exact);
    let spread = |error: f64| [1.0 - error, 1.0, 1.0 + error].map(|by| real.result(exact * by));
    match real.width {
        _ if is_special => vec![real.result(exact)],
        16 if real.round == Round::NearestTiesToEven => spread(0.01 / 2048.0).into(),
        64 => [exact.next_down(), exact, exact.next_up()]
            .map(|x| real.result(x))
            .into(),
        _ => vec![toward(Round::TowardNegative), toward(Round::TowardPositive)],
    }
}

/// sin(2π × (turns + quarters / 4)), with an exact reduction.
fn sine(turns: f64, quarters: f64) -> f64 {
    let nearest = (4.0 * (turns % 1.0)).round();
    let angle = TAU * (turns % 1.0 - nearest / 4.0);
    match (nearest + quarters).rem_euclid(4.0) {
        _ if turns == 0.0 && quarters == 0.0 => turns,
        0.0 => angle.sin() + 0.0,
        1.0 => angle.cos(),
        2.0 => 0.0 - angle.sin(),
        _ => -angle.cos(),
    }
}

/// A fraction from 0.5 up to 1, and a power of two.
fn frexp(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    if value.is_subnormal() {
        let (fraction, power) = frexp(value * 2f64.powi(64));
        return (fraction, power - 64);
    }
    let bits = value.to_bits();
    let fraction = f64::from_bits(bits & !(0x7ff << 52) | 1022 << 52);
    (fraction, (bits >> 52 & 0x7ff) as i32 - 1022)
}

fn median(real: Real, [a, b, c]: [u64; 3]) -> u64 {
    let largest = real.value(a).max(real.value(b)).max(real.value(c));
    let is_largest = |bits| real.value(bits) == largest;
    match () {
        () if [a, b, c].iter().any(|&bits| real.is_nan(bits)) => real.min(real.min(a, b), c),
        () if is_largest(a) => real.max(b, c),
        () if is_largest(b) => real.max(a, c),
        () => real.max(a, b),
    }
}

/// The face, the two coordinates on it, and the major axis.
fn cube([x, y, z]: [f64; 3]) -> [f64; 4] {
    let (face, major) = match () {
        () if z.abs() >= x.abs() && z.abs() >= y.abs() => (4, z),
        () if y.abs() >= x.abs() => (2, y),
        () => (0, x),
    };
    let face = face + usize::from(major < 0.0);
    let (s, t) = [(-z, -y), (z, -y), (x, z), (x, -z), (x, -y), (-x, -y)][face];
    [face as f64, s, t, major]
}

fn division_fixup(real: Real, [quotient, denominator, numerator]: [u64; 3]) -> u64 {
    let [d, n] = [denominator, numerator].map(|bits| real.value(bits));
    let q = real.denormals(true).value(quotient);
    let sign = d.signum() * n.signum();
    let gap = real.exponent(numerator) - real.exponent(denominator);
    match () {
        () if [d, n].iter().any(|x| *x == 0.0 || !x.is_finite()) => real.result(n / d),
        () if real.width > 16 && gap < -real.bias() - real.fraction as i32 => {
            real.ldexp(sign, -2000)
        }
        () if !q.is_finite() => real.ldexp(sign, 2000),
        () => real.result(q.copysign(sign)),
    }
}

fn two_over_pi(real: Real, [x, segment, _]: [u64; 3]) -> u64 {
    let shift = 53 * (segment % 32) as i32 + (real.exponent(x) - 1077).max(0);
    let bit = |at: usize| {
        let digit = || u8::from_str_radix(&TWO_OVER_PI[at / 4..][..1], 16).expect("a digit");
        at < 1201 && digit() >> (3 - at % 4) & 1 != 0
    };
    let whole = from_bits((shift as usize..shift as usize + 53).rev().map(bit));
    let scale = if real.exponent(x) >= 1968 { 128 } else { 0 };
    let real = real.rounding(Round::TowardZero);
    real.ldexp(whole as f64, scale - 53 - shift)
}

/// Each product is exact. The manuals do not say whether the first sum is rounded.
fn dot(lane: &Lane) -> Answer {
    let keep = lane.generation != Generation::Cdna2;
    let [half, single] = [16, 32].map(|width| Real::new(width, 0).denormals(keep));
    let [a, b, c] = lane.src;
    let [low, high] = [0, 16].map(|at| half.value(a >> at) * half.value(b >> at));
    let stepwise = single.add(single.value(single.add(single.value(c), low)), high);
    Answer::any_of([stepwise, single.result(low + high + single.value(c))])
}

/// The product is rounded, and there are no denormals.
pub fn multiply_add(real: Real, sources: [u64; 3], zero_wins: bool) -> u64 {
    let real = real.denormals(false);
    let [x, y, z] = sources.map(|bits| real.value(bits));
    let is_zero = zero_wins && (x == 0.0 || y == 0.0);
    real.add(
        if is_zero {
            0.0
        } else {
            real.value(real.mul(x, y))
        },
        z,
    )
}

#[rustfmt::skip]
pub fn answer(opcode: Opcode, lane: &Lane) -> Option<Answer> {
    let (row, [a, b, c]) = (opcode.row(), lane.src);
    let [half, single] = [16, 32].map(|width| Real::new(width, lane.mode));
    let source = Real::of(row.src[0], lane.mode).unwrap_or(single);
    let real = Real::of(row.dst, lane.mode).unwrap_or(single);
    let [x, y, z] = lane.src.map(|bits| source.value(bits));
    let first_chips = lane.generation == Generation::Gfx6;

    let coarse = if real.width == 32 { real.denormals(false) } else { real };
    let options = |function: fn(f64) -> f64| near(coarse, function(coarse.value(a)));
    let approximate = |function| Some(Answer::any_of(options(function)));
    let instead_of_infinity = |function, magnitude: u64| {
        let finite = |bits| if bits & !real.sign() == real.infinity() { bits & real.sign() | magnitude } else { bits };
        Some(Answer::any_of(options(function).into_iter().map(finite)))
    };
    // Before gfx9 a single-precision source must be within 256 turns.
    let turns = if lane.generation < Generation::Gfx9 && real.width == 32 && x.is_finite() && x.abs() > 256.0 { 0.0 } else { x };
    let legacy_product = || if x == 0.0 || y == 0.0 { 0 } else { real.mul(x, y) };
    let nan_by_sign = |value: f64| if value.is_nan() { f64::INFINITY.copysign(if a >> 31 == 0 { 1.0 } else { -1.0 }) } else { value };
    let snorm = |value: f64| u64::from((value.clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i16 as u16);
    let unorm = |value: f64| u64::from((value * 65535.0).round_ties_even() as u16);
    let with_byte = |old: u64| {
        let whole = [f64::round_ties_even, f64::ceil, f64::floor, f64::trunc][lane.mode as usize % 4](x);
        old & !(0xff << (b % 4 * 8)) | u64::from(whole as u8) << (b % 4 * 8)
    };
    // Before gfx8, f16 is only a storage format, which follows the single-precision rounding.
    let stored = if lane.generation < Generation::Gfx8 { half.denormals(true).rounding(single.round) } else { half };
    let truncated = |value| stored.rounding(Round::TowardZero).result(value);
    // Before gfx9, choosing one of the sources never flushes it.
    let chooser = if lane.generation < Generation::Gfx9 { real.denormals(true) } else { real };

    Some(Answer::from(match opcode {
        VAddF16 | VAddF32 | VAddF64 => real.add(x, y),
        VSubF16 | VSubF32 => real.add(x, -y),
        VSubrevF16 | VSubrevF32 => real.add(y, -x),
        VMulF16 | VMulF32 | VMulF64 => real.mul(x, y),
        VMulLegacyF32 => legacy_product(),
        VMullitF32 => if z > 0.0 && y > f32::MIN.into() { legacy_product() } else { f32::MIN.to_bits().into() },
        VFmaF16 | VFmaLegacyF16 | VFmaF32 | VFmacF32 | VFmamkF32 | VFmaakF32 | VFmaF64 | VFmacF64 => real.fused([x, y, z], 0),
        VMadF16 | VMadLegacyF16 | VMacF16 | VMadmkF16 | VMadakF16 => multiply_add(real, lane.src, false),
        VMadF32 | VMacF32 | VMadmkF32 | VMadakF32 => multiply_add(real, lane.src, false),
        VMadLegacyF32 | VMacLegacyF32 => multiply_add(real, lane.src, true),
        VDot2F32F16 | VDot2cF32F16 => return Some(dot(lane)),

        VMinF16 | VMinF32 | VMinF64 => chooser.min(a, b),
        VMaxF16 | VMaxF32 | VMaxF64 => chooser.max(a, b),
        VMin3F16 | VMin3F32 => chooser.min(chooser.min(a, b), c),
        VMax3F16 | VMax3F32 => chooser.max(chooser.max(a, b), c),
        VMed3F16 | VMed3F32 => median(chooser, lane.src),
        VMinLegacyF32 => if chooser.value(a) < chooser.value(b) { a } else { b },
        VMaxLegacyF32 => if chooser.value(a) >= chooser.value(b) { a } else { b },

        VTruncF16 | VTruncF32 | VTruncF64 => real.result(x.trunc()),
        VFloorF16 | VFloorF32 | VFloorF64 => real.result(x.floor()),
        VCeilF16 | VCeilF32 | VCeilF64 => real.result(x.ceil()),
        VRndneF16 | VRndneF32 | VRndneF64 => real.result(x.round_ties_even()),
        VFractF16 | VFractF32 | VFractF64 => match real.add(x, -x.floor()) {
            one if one == real.result(1.0) => one - 1,
            fraction => fraction,
        },
        VLdexpF16 => real.ldexp(x, extend(b, 16) as i32),
        VLdexpF32 | VLdexpF64 => real.ldexp(x, b as i32),
        VFrexpMantF32 | VFrexpMantF64 if first_chips && x.is_infinite() => real.result(f64::NAN),
        VFrexpExpI32F32 | VFrexpExpI32F64 if first_chips && !x.is_finite() => u64::MAX,
        VFrexpMantF16 | VFrexpMantF32 | VFrexpMantF64 => real.result(frexp(x).0),
        VFrexpExpI16F16 | VFrexpExpI32F32 | VFrexpExpI32F64 => frexp(x).1 as u64,

        VRcpF16 | VRcpF32 | VRcpIflagF32 | VRcpF64 => return approximate(f64::recip),
        VRsqF16 | VRsqF32 | VRsqF64 => return approximate(|x| x.sqrt().recip()),
        VSqrtF16 | VSqrtF32 | VSqrtF64 => return approximate(f64::sqrt),
        VExpF16 | VExpF32 | VExpLegacyF32 => return approximate(|x| if x.is_finite() { x.clamp(-999.0, 999.0) } else { x }.exp2()),
        VLogF16 | VLogF32 | VLogLegacyF32 => return approximate(f64::log2),
        VSinF16 | VSinF32 => return Some(Answer::any_of(near(real, sine(turns, 0.0)))),
        VCosF16 | VCosF32 => return Some(Answer::any_of(near(real, sine(turns, 1.0)))),
        VRcpClampF32 | VRcpClampF64 => return instead_of_infinity(f64::recip, real.infinity() - 1),
        VRsqClampF32 | VRsqClampF64 => return instead_of_infinity(|x| x.sqrt().recip(), real.infinity() - 1),
        VLogClampF32 => return instead_of_infinity(f64::log2, real.infinity() - u64::from(x.is_finite())),
        VRcpLegacyF32 => return instead_of_infinity(f64::recip, 0),
        VRsqLegacyF32 => return instead_of_infinity(|x| x.sqrt().recip(), 0),
        VTrigPreopF64 => two_over_pi(real, lane.src),

        VCubeidF32 => real.result(cube([x, y, z])[0]),
        VCubescF32 => real.result(cube([x, y, z])[1]),
        VCubetcF32 => real.result(cube([x, y, z])[2]),
        VCubemaF32 => real.mul(cube([x, y, z])[3], 2.0),
        VDivFixupF16 | VDivFixupLegacyF16 | VDivFixupF32 | VDivFixupF64 => division_fixup(real, lane.src),
        VDivFmasF32 | VDivFmasF64 => {
            let direction = if real.exponent(c) > real.bias() { 2 } else { -2 };
            let scale = if lane.vcc { direction * real.width as i32 } else { 0 };
            real.fused(lane.src.map(|bits| real.denormals(true).value(bits)), scale)
        }

        VCvtF16F32 => stored.result(x),
        VCvtF32F16 => real.result(stored.value(a)),
        VCvtF32F64 | VCvtF64F32 => real.result(x),
        VCvtPkrtzF16F32 => truncated(x) | truncated(y) << 16,
        VPackB32F16 => half.output(half.input(a)) | half.output(half.input(b)) << 16,
        VCvtF16U16 => real.result((a as u16).into()),
        VCvtF16I16 => real.result((a as i16).into()),
        VCvtF32U32 | VCvtF64U32 => real.result((a as u32).into()),
        VCvtF32I32 | VCvtF64I32 => real.result((a as i32).into()),
        VCvtF32Ubyte0 => real.result(low_bits(a, 8) as f64),
        VCvtF32Ubyte1 => real.result(low_bits(a >> 8, 8) as f64),
        VCvtF32Ubyte2 => real.result(low_bits(a >> 16, 8) as f64),
        VCvtF32Ubyte3 => real.result(low_bits(a >> 24, 8) as f64),
        VCvtOffF32I4 => real.result(extend(a, 4) as f64 / 16.0),
        VCvtU16F16 => (x as u16).into(),
        VCvtI16F16 => x as i16 as u64,
        VCvtU32F32 | VCvtU32F64 => (x as u32).into(),
        VCvtI32F32 | VCvtI32F64 => x as i32 as u64,
        VCvtFlrI32F32 => nan_by_sign(x.floor()) as i32 as u64,
        VCvtRpiI32F32 => nan_by_sign((x + 0.5).floor()) as i32 as u64,
        VCvtNormI16F16 => snorm(x),
        VCvtNormU16F16 => unorm(x),
        VCvtPknormI16F16 | VCvtPknormI16F32 => snorm(x) | snorm(y) << 16,
        VCvtPknormU16F16 | VCvtPknormU16F32 => unorm(x) | unorm(y) << 16,
        VCvtPkU8F32 => with_byte(c),
        VCvtPkaccumU8F32 => with_byte(lane.old),
        _ => return None,
    }))
}
