//! Vector floating-point arithmetic.

use gcnemu_isa_decode::Generation;
use gcnemu_isa_decode::Opcode::{self, *};

use crate::float::elementary::{self, cos_of_turns, exp2, log2, reciprocal_sqrt, sin_of_turns};
use crate::float::{F16, Float, Mode, division};
use crate::lanewise::{Lanewise, Raw, Vcc, hot, warm};

pub(super) fn function(opcode: Opcode, generation: Generation) -> Option<Lanewise> {
    arithmetic(opcode, generation)
        .or_else(|| order(opcode, generation))
        .or_else(|| parts(opcode, generation))
        .or_else(|| approximation(opcode, generation))
        .or_else(|| cube(opcode))
}

/// Rounds twice, and knows no denormals whatever MODE says.
#[inline(always)]
fn mad<T: Float>(a: T, b: T, c: T, m: Mode) -> Raw<T> {
    let product = m.mul(a.flushed(), b.flushed()).flushed();
    let sum = m.add(product, c.flushed()).flushed();
    Raw(m.nan_from(sum, [a, b, c]))
}

/// Direct3D 9's rule: zero times anything is zero. Gives factors that make it so.
#[inline(always)]
fn legacy_factors(a: f32, b: f32) -> (f32, f32) {
    if (a == 0.0) | (b == 0.0) {
        (0.0, 0.0)
    } else {
        (a, b)
    }
}

#[inline(always)]
fn legacy_mul(a: f32, b: f32, m: Mode) -> f32 {
    let (a, b) = legacy_factors(a, b);
    m.mul(a, b)
}

/// Two products of halves and a single, summed in double precision. MODE has no say in it.
#[inline(always)]
fn dot2<const FLUSH: bool>(a: u32, b: u32, c: f32) -> f32 {
    let factor = |bits: u32| {
        let half = F16::from_raw(bits.into());
        if FLUSH { half.flushed() } else { half }.single()
    };
    let single = |value: f32| if FLUSH { value.flushed() } else { value };
    let products = [factor(a) * factor(b), factor(a >> 16) * factor(b >> 16)];
    let sum = products[0].widen() + products[1].widen() + single(c).widen();
    if sum.is_nan() {
        f32::default_nan()
    } else {
        single(sum as f32)
    }
}

fn arithmetic(opcode: Opcode, generation: Generation) -> Option<Lanewise> {
    Some(match opcode {
        VAddF32 => hot!(|a: f32, b: f32, m: Mode| m.add(a, b)),
        VSubF32 => hot!(|a: f32, b: f32, m: Mode| m.add(a, -b)),
        VSubrevF32 => hot!(|a: f32, b: f32, m: Mode| m.add(b, -a)),
        VMulF32 => hot!(|a: f32, b: f32, m: Mode| m.mul(a, b)),
        VFmaF32 | VFmacF32 | VFmamkF32 | VFmaakF32 => {
            hot!(|a: f32, b: f32, c: f32, m: Mode| m.fma(a, b, c))
        }
        VMadF32 | VMacF32 | VMadmkF32 | VMadakF32 => {
            hot!(|a: Raw<f32>, b: Raw<f32>, c: Raw<f32>, m: Mode| mad(a.0, b.0, c.0, m))
        }
        VAddF64 => hot!(|a: f64, b: f64, m: Mode| m.add(a, b)),
        VMulF64 => hot!(|a: f64, b: f64, m: Mode| m.mul(a, b)),
        VFmaF64 | VFmacF64 => hot!(|a: f64, b: f64, c: f64, m: Mode| m.fma(a, b, c)),
        VAddF16 => warm!(|a: F16, b: F16, m: Mode| m.add(a, b)),
        VSubF16 => warm!(|a: F16, b: F16, m: Mode| m.add(a, -b)),
        VSubrevF16 => warm!(|a: F16, b: F16, m: Mode| m.add(b, -a)),
        VMulF16 => warm!(|a: F16, b: F16, m: Mode| m.mul(a, b)),
        VFmaF16 | VFmaLegacyF16 => warm!(|a: F16, b: F16, c: F16, m: Mode| m.fma(a, b, c)),
        VMadF16 | VMadLegacyF16 | VMacF16 | VMadmkF16 | VMadakF16 => {
            warm!(|a: F16, b: F16, c: F16, m: Mode| mad(a, b, c, m))
        }

        VMulLegacyF32 => warm!(|a: f32, b: f32, m: Mode| legacy_mul(a, b, m)),
        VMadLegacyF32 | VMacLegacyF32 => warm!(|a: Raw<f32>, b: Raw<f32>, c: Raw<f32>, m: Mode| {
            let (a, b) = legacy_factors(a.0.flushed(), b.0.flushed());
            mad(a, b, c.0, m)
        }),
        VMullitF32 => Lanewise::cold(|a: f32, b: f32, c: f32, m: Mode| {
            if b > f32::MIN && c > 0.0 {
                legacy_mul(a, b, m)
            } else {
                f32::MIN
            }
        }),
        // LLVM found that only gfx90a flushes, although the later manuals say so too.
        VDot2F32F16 | VDot2cF32F16 if generation == Generation::Cdna2 => {
            warm!(|a: u32, b: u32, c: Raw<f32>| Raw(dot2::<true>(a, b, c.0)))
        }
        VDot2F32F16 | VDot2cF32F16 => {
            warm!(|a: u32, b: u32, c: Raw<f32>| Raw(dot2::<false>(a, b, c.0)))
        }

        VDivScaleF32 => warm!(|a: f32, d: f32, n: f32, m: Mode| scale(a, d, n, m)),
        VDivScaleF64 => warm!(|a: f64, d: f64, n: f64, m: Mode| scale(a, d, n, m)),
        VDivFmasF32 => warm!(|a: Raw<f32>, b: Raw<f32>, c: Raw<f32>, vcc: Vcc, m: Mode| {
            division::fmas(a.0, b.0, c.0, vcc.0, m)
        }),
        VDivFmasF64 => warm!(|a: Raw<f64>, b: Raw<f64>, c: Raw<f64>, vcc: Vcc, m: Mode| {
            division::fmas(a.0, b.0, c.0, vcc.0, m)
        }),
        VDivFixupF32 => {
            warm!(|q: Raw<f32>, d: f32, n: f32, m: Mode| Raw(division::fixup(q.0, d, n, m)))
        }
        VDivFixupF64 => {
            warm!(|q: Raw<f64>, d: f64, n: f64, m: Mode| Raw(division::fixup(q.0, d, n, m)))
        }
        VDivFixupF16 | VDivFixupLegacyF16 => {
            warm!(|q: Raw<F16>, d: F16, n: F16, m: Mode| Raw(division::fixup(q.0, d, n, m)))
        }
        VTrigPreopF64 => {
            Lanewise::cold(|a: f64, segment: u32| elementary::two_over_pi_segment(a, segment))
        }
        _ => return None,
    })
}

#[inline(always)]
fn scale<T: Float>(value: T, denominator: T, numerator: T, m: Mode) -> (Raw<T>, bool) {
    let (scaled, flag) = division::scale(value, denominator, numerator, m);
    (Raw(m.output(scaled)), flag)
}

/// The minimum or maximum, with -0 below +0. A NaN loses, unless it signals in IEEE mode.
#[inline(always)]
pub(super) fn extreme<T: Float>(a: T, b: T, largest: bool, m: Mode) -> T {
    if a.nan() | b.nan() {
        m.rare(
            || match [a, b].into_iter().find(|value| value.signalling()) {
                Some(signalling) if m.has(Mode::IEEE) => signalling.quieted(),
                _ if a.nan() => b,
                _ => a,
            },
        )
    } else if a == b {
        T::from_raw(if largest {
            a.raw() & b.raw()
        } else {
            a.raw() | b.raw()
        })
    } else if (a > b) == largest {
        a
    } else {
        b
    }
}

#[inline(always)]
fn extreme3<T: Float>(a: T, b: T, c: T, largest: bool, m: Mode) -> Raw<T> {
    Raw(m.output(extreme(extreme(a, b, largest, m), c, largest, m)))
}

#[inline(always)]
fn median<T: Float>(a: T, b: T, c: T, m: Mode) -> Raw<T> {
    if a.nan() | b.nan() | c.nan() {
        return extreme3(a, b, c, false, m);
    }
    // The first of the largest drops out, even if it is -0 and another is +0.
    let (x, y) = if (a >= b) & (a >= c) {
        (b, c)
    } else if b >= c {
        (a, c)
    } else {
        (a, b)
    };
    Raw(m.output(extreme(x, y, true, m)))
}

fn order(opcode: Opcode, generation: Generation) -> Option<Lanewise> {
    // Before gfx9, these pass denormals through whatever MODE says.
    macro_rules! extreme {
        ($type:ty, $largest:literal) => {
            if generation >= Generation::Gfx9 {
                warm!(|a: $type, b: $type, m: Mode| Raw(m.output(extreme(a, b, $largest, m))))
            } else {
                warm!(|a: Raw<$type>, b: Raw<$type>, m: Mode| Raw(extreme(a.0, b.0, $largest, m)))
            }
        };
    }
    Some(match opcode {
        VMinF32 => extreme!(f32, false),
        VMaxF32 => extreme!(f32, true),
        VMinF64 => extreme!(f64, false),
        VMaxF64 => extreme!(f64, true),
        VMinF16 => extreme!(F16, false),
        VMaxF16 => extreme!(F16, true),
        VMin3F32 if generation < Generation::Gfx9 => {
            warm!(|a: Raw<f32>, b: Raw<f32>, c: Raw<f32>, m: Mode| {
                extreme3(a.0, b.0, c.0, false, m.keeping_denormals())
            })
        }
        VMax3F32 if generation < Generation::Gfx9 => {
            warm!(|a: Raw<f32>, b: Raw<f32>, c: Raw<f32>, m: Mode| {
                extreme3(a.0, b.0, c.0, true, m.keeping_denormals())
            })
        }
        VMed3F32 if generation < Generation::Gfx9 => {
            warm!(|a: Raw<f32>, b: Raw<f32>, c: Raw<f32>, m: Mode| {
                median(a.0, b.0, c.0, m.keeping_denormals())
            })
        }
        VMin3F32 => warm!(|a: f32, b: f32, c: f32, m: Mode| extreme3(a, b, c, false, m)),
        VMax3F32 => warm!(|a: f32, b: f32, c: f32, m: Mode| extreme3(a, b, c, true, m)),
        VMed3F32 => warm!(|a: f32, b: f32, c: f32, m: Mode| median(a, b, c, m)),
        VMin3F16 => warm!(|a: F16, b: F16, c: F16, m: Mode| extreme3(a, b, c, false, m)),
        VMax3F16 => warm!(|a: F16, b: F16, c: F16, m: Mode| extreme3(a, b, c, true, m)),
        VMed3F16 => warm!(|a: F16, b: F16, c: F16, m: Mode| median(a, b, c, m)),
        VMinLegacyF32 => warm!(|a: Raw<f32>, b: Raw<f32>| if a.0 < b.0 { a } else { b }),
        VMaxLegacyF32 => warm!(|a: Raw<f32>, b: Raw<f32>| if a.0 >= b.0 { a } else { b }),
        _ => return None,
    })
}

/// Stays below one, even where `a - floor(a)` would round up to it.
#[inline(always)]
fn fract<T: Float>(a: T, m: Mode) -> T {
    let below_one = T::from_raw(T::power_of_two(0).raw() - 1);
    let fraction = m.add(a, -a.rounded_down());
    if fraction > below_one {
        below_one
    } else {
        fraction
    }
}

/// The mantissa in [0.5, 1) and the exponent. Zero, infinity and NaN have exponent 0.
#[inline(always)]
fn frexp<T: Float>(a: T) -> (T, i32) {
    let (bias, fraction_bits) = (T::FORMAT.bias(), T::FORMAT.fraction_bits);
    let lift = if a.exponent() == 0 {
        fraction_bits as i32
    } else {
        0
    };
    let normal = a.product(T::power_of_two(lift));
    let mantissa = normal.raw() & !T::FORMAT.infinity() | T::power_of_two(-1).raw();
    if a.finite() & (a != T::zero()) {
        (T::from_raw(mantissa), normal.exponent() - lift - (bias - 1))
    } else {
        (a, 0)
    }
}

fn parts(opcode: Opcode, generation: Generation) -> Option<Lanewise> {
    let gfx6 = generation == Generation::Gfx6;
    Some(match opcode {
        VTruncF32 => warm!(|a: f32| a.trunc()),
        VCeilF32 => warm!(|a: f32| a.ceil()),
        VFloorF32 => warm!(|a: f32| a.floor()),
        VRndneF32 => warm!(|a: f32| a.round_ties_even()),
        VTruncF64 => warm!(|a: f64| a.trunc()),
        VCeilF64 => warm!(|a: f64| a.ceil()),
        VFloorF64 => warm!(|a: f64| a.floor()),
        VRndneF64 => warm!(|a: f64| a.round_ties_even()),
        VTruncF16 => warm!(|a: F16| F16::from_single(a.single().trunc())),
        VCeilF16 => warm!(|a: F16| F16::from_single(a.single().ceil())),
        VFloorF16 => warm!(|a: F16| a.rounded_down()),
        VRndneF16 => warm!(|a: F16| F16::from_single(a.single().round_ties_even())),
        VFractF32 => warm!(|a: f32, m: Mode| fract(a, m)),
        VFractF64 => warm!(|a: f64, m: Mode| fract(a, m)),
        VFractF16 => warm!(|a: F16, m: Mode| fract(a, m)),

        VFrexpMantF32 if gfx6 => warm!(|a: f32| if a.finite() { frexp(a).0 } else { f32::NAN }),
        VFrexpMantF64 if gfx6 => warm!(|a: f64| if a.finite() { frexp(a).0 } else { f64::NAN }),
        VFrexpExpI32F32 if gfx6 => warm!(|a: f32| if a.finite() { frexp(a).1 } else { -1 }),
        VFrexpExpI32F64 if gfx6 => warm!(|a: f64| if a.finite() { frexp(a).1 } else { -1 }),
        VFrexpMantF32 => warm!(|a: f32| frexp(a).0),
        VFrexpMantF64 => warm!(|a: f64| frexp(a).0),
        VFrexpMantF16 => warm!(|a: F16| frexp(a).0),
        VFrexpExpI32F32 => warm!(|a: f32| frexp(a).1),
        VFrexpExpI32F64 => warm!(|a: f64| frexp(a).1),
        VFrexpExpI16F16 => warm!(|a: F16| frexp(a).1 as i16),
        VLdexpF32 => warm!(|a: f32, power: i32, m: Mode| m.ldexp(a, power)),
        VLdexpF64 => warm!(|a: f64, power: i32, m: Mode| m.ldexp(a, power)),
        VLdexpF16 => warm!(|a: F16, power: i16, m: Mode| m.ldexp(a, power.into())),
        _ => return None,
    })
}

/// A single-precision approximation that flushes denormals whatever MODE says.
macro_rules! flushing {
    (|$a:ident| $value:expr) => {
        warm!(|raw: Raw<f32>, m: Mode| {
            let $a = raw.0.flushed();
            Raw(m.nan_from::<f32, 1>($value, [$a]).flushed())
        })
    };
}

#[inline(always)]
fn unless_infinite<T: Float>(value: T, magnitude: T) -> T {
    if value.magnitude() == T::infinity() {
        magnitude.with_sign(value.is_negative())
    } else {
        value
    }
}

/// Before gfx9, an angle beyond 256 turns counts as zero.
#[inline(always)]
fn limited(turns: f32) -> f32 {
    if turns.finite() & (turns.abs() > 256.0) {
        0.0
    } else {
        turns
    }
}

fn approximation(opcode: Opcode, generation: Generation) -> Option<Lanewise> {
    Some(match opcode {
        VRcpF32 | VRcpIflagF32 => flushing!(|a| 1.0 / a),
        VRsqF32 => flushing!(|a| reciprocal_sqrt(a)),
        VSqrtF32 => flushing!(|a| a.sqrt()),
        VExpF32 | VExpLegacyF32 => flushing!(|a| exp2(a) as f32),
        VLogF32 | VLogLegacyF32 => flushing!(|a| log2(a) as f32),
        VRcpClampF32 => flushing!(|a| unless_infinite(1.0 / a, f32::MAX)),
        VRsqClampF32 => flushing!(|a| unless_infinite(reciprocal_sqrt(a), f32::MAX)),
        VLogClampF32 => flushing!(|a| if a == 0.0 { f32::MIN } else { log2(a) as f32 }),
        VRcpLegacyF32 => flushing!(|a| unless_infinite(1.0 / a, 0.0)),
        VRsqLegacyF32 => flushing!(|a| unless_infinite(reciprocal_sqrt(a), 0.0)),
        VSinF32 if generation < Generation::Gfx9 => warm!(|a: f32| sin_of_turns(limited(a)) as f32),
        VCosF32 if generation < Generation::Gfx9 => warm!(|a: f32| cos_of_turns(limited(a)) as f32),
        VSinF32 => warm!(|a: f32| sin_of_turns(a) as f32),
        VCosF32 => warm!(|a: f32| cos_of_turns(a) as f32),

        VRcpF64 => warm!(|a: f64| 1.0 / a),
        VRsqF64 => warm!(|a: f64| 1.0 / a.sqrt()),
        VSqrtF64 => warm!(|a: f64| a.sqrt()),
        VRcpClampF64 => warm!(|a: f64| unless_infinite(1.0 / a, f64::MAX)),
        VRsqClampF64 => warm!(|a: f64| unless_infinite(1.0 / a.sqrt(), f64::MAX)),

        VRcpF16 => warm!(|a: F16, m: Mode| m.half(1.0 / a.single())),
        VRsqF16 => warm!(|a: F16, m: Mode| m.half(reciprocal_sqrt(a.single()))),
        VSqrtF16 => warm!(|a: F16, m: Mode| m.half(a.single().sqrt())),
        VExpF16 => warm!(|a: F16, m: Mode| {
            // A finite power must overflow in the last rounding, which follows MODE.
            let limit = if a.finite() { 64.0 } else { f32::INFINITY };
            m.half(exp2(a.single().clamp(-limit, limit)) as f32)
        }),
        VLogF16 => warm!(|a: F16, m: Mode| m.half(log2(a.single()) as f32)),
        VSinF16 => warm!(|a: F16, m: Mode| m.half(sin_of_turns(a.single()) as f32)),
        VCosF16 => warm!(|a: F16, m: Mode| m.half(cos_of_turns(a.single()) as f32)),
        _ => return None,
    })
}

/// Where a direction meets a cube map.
struct CubeFace {
    id: f32,
    s: f32,
    t: f32,
    major_axis: f32,
}

fn cube_face(x: f32, y: f32, z: f32) -> CubeFace {
    let (id, s, t, major_axis) = if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 {
            (5.0, -x, -y, z)
        } else {
            (4.0, x, -y, z)
        }
    } else if y.abs() >= x.abs() {
        if y < 0.0 {
            (3.0, x, -z, y)
        } else {
            (2.0, x, z, y)
        }
    } else if x < 0.0 {
        (1.0, z, -y, x)
    } else {
        (0.0, -z, -y, x)
    };
    CubeFace {
        id,
        s,
        t,
        major_axis,
    }
}

fn cube(opcode: Opcode) -> Option<Lanewise> {
    Some(match opcode {
        VCubeidF32 => Lanewise::cold(|x: f32, y: f32, z: f32| cube_face(x, y, z).id),
        VCubescF32 => Lanewise::cold(|x: f32, y: f32, z: f32| cube_face(x, y, z).s),
        VCubetcF32 => Lanewise::cold(|x: f32, y: f32, z: f32| cube_face(x, y, z).t),
        VCubemaF32 => Lanewise::cold(|x: f32, y: f32, z: f32, m: Mode| {
            m.mul(2.0, cube_face(x, y, z).major_axis)
        }),
        _ => return None,
    })
}
