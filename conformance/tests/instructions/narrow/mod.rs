//! Conversions of 8-, 6- and 4-bit floats, and those that pack or round stochastically.

mod formats;
mod sweep;

use gcnemu::FindingKind;
use gcnemu_isa_decode::{Generation, Processor};

use crate::harness::{Case, lanes};
use formats::*;
use sweep::Conversion;

const KEEP_SINGLE_DENORMALS: u32 = 0x30;
const KEEP_HALF_DENORMALS: u32 = 0xc0;
const IEEE: u32 = 1 << 9;
const FP16_OVFL: u32 = 1 << 23;

pub fn cases(processor: Processor) -> Vec<Case> {
    let is_gfx950 = processor.generation() == Generation::Cdna4;
    let mut cases = Vec::new();
    let mut sweep = |kinds: &[&'static str], tos: &[&'static Format], froms: &[&'static Format]| {
        for &kind in kinds {
            for &to in tos {
                cases.extend(
                    froms
                        .iter()
                        .flat_map(|from| Conversion { kind, to, from }.cases()),
                );
            }
        }
    };
    let bytes = if is_gfx950 {
        [&FP8, &BF8]
    } else {
        [&FP8_FNUZ, &BF8_FNUZ]
    };
    sweep(&["", "pk_"], &[&F32], &bytes);
    sweep(&["pk_", "sr_"], &bytes, &[&F32]);
    if is_gfx950 {
        let (wide, halves, sixes) = ([&F32, &F16, &BF16], [&F16, &BF16], [&FP6, &BF6]);
        sweep(&["pk_", "sr_"], &halves, &[&F32]);
        sweep(&["scalef32_pk_", "scalef32_sr_"], &bytes, &wide);
        sweep(&["scalef32_pk_"], &wide, &[&FP8, &BF8, &FP4]);
        sweep(&["scalef32_"], &[&F32, &F16], &bytes);
        sweep(&["scalef32_pk_", "scalef32_sr_pk_"], &[&FP4], &wide);
        sweep(&["scalef32_2xpk16_"], &sixes, &[&F32]);
        sweep(&["scalef32_pk32_"], &sixes, &halves);
        sweep(&["scalef32_sr_pk32_"], &sixes, &wide);
        sweep(&["scalef32_pk32_"], &wide, &sixes);
        cases.extend(scaled());
        cases.extend(packed_halves());
    }
    cases.extend(plain(is_gfx950));
    cases
}

/// v1 and v2 hold two floats and v0 0xdeadbeef, which must become `result`.
fn known(code: &str, sources: [f32; 2], result: u32) -> Case {
    let [a, b] = sources.map(f32::to_bits);
    Case::new(code)
        .given(move |wave| {
            (wave.v[0], wave.v[1], wave.v[2]) = ([0xdead_beef; 64], [a; 64], [b; 64])
        })
        .expect(move |wave| wave.v[0].fill(result))
}

fn saturating(case: Case) -> Case {
    case.given(|wave| wave.mode |= FP16_OVFL)
}

fn plain(is_gfx950: bool) -> Vec<Case> {
    let either = |fnuz: u32, ocp: u32| if is_gfx950 { ocp } else { fnuz };
    let (fp8, bf8) = ("v_cvt_pk_fp8_f32 v0, v1, v2", "v_cvt_pk_bf8_f32 v0, v1, v2");
    let too_large = [1e6, f32::NEG_INFINITY];
    let one_and_two = either(0x4840, 0x4038);
    vec![
        known(fp8, [1.0, 2.0], 0xdead_0000 | one_and_two)
            .named("fp8 has a bias of 8 before gfx950 and of 7 on it, and the other half is kept"),
        known(fp8, too_large, either(0xdead_8080, 0xdead_ff7f)),
        known(bf8, too_large, either(0xdead_8080, 0xdead_fc7c)),
        saturating(known(fp8, too_large, either(0xdead_ff7f, 0xdead_fe7e))),
        saturating(known(bf8, too_large, either(0xdead_ff7f, 0xdead_fb7b))),
        known(fp8, [-0.0, -1e-9], either(0xdead_0000, 0xdead_8080)),
        known(
            "v_cvt_pk_fp8_f32 v0, -v1, |v2|",
            [-1.0, -2.0],
            0xdead_0000 | one_and_two,
        ),
        known(
            "v_cvt_sr_fp8_f32 v0, -v1, v2",
            [-1.0, 0.0],
            either(0xdead_be40, 0xdead_be38),
        ),
        Case::new("v_cvt_pk_f32_fp8 v[0:1], v0")
            .named("the source may be a part of the destination")
            .given(move |wave| wave.v[0].fill(one_and_two))
            .expect(|wave| (wave.v[0], wave.v[1]) = ([0x3f80_0000; 64], [0x4000_0000; 64])),
        Case::new("v_cvt_f32_fp8_sdwa v0, s0 src0_sel:BYTE_1; v_cvt_f32_fp8_e64 v1, v1 clamp")
            .given(move |wave| (wave.s[0], wave.v[1]) = (one_and_two, [one_and_two >> 8; 64]))
            .expect(|wave| (wave.v[0], wave.v[1]) = ([0x4000_0000; 64], [0x3f80_0000; 64])),
        Case::new("v_cvt_f32_fp8_dpp v0, v1 quad_perm:[1,0,3,2] row_mask:1")
            .given(move |wave| wave.v[1] = lanes(|lane| one_and_two >> (lane % 2 * 8)))
            .expect(|wave| wave.v[0][..16].copy_from_slice(&[0x4000_0000, 0x3f80_0000].repeat(8))),
        Case::new("v_cvt_f32_fp8_sdwa v0, v1 src0_sel:WORD_1")
            .finds(FindingKind::IllegalInstruction),
    ]
}

fn scaled() -> Vec<Case> {
    let fp8 = "v_cvt_scalef32_pk_fp8_f32 v0, v1, v2";
    vec![
        // Composable Kernel's tests expect these two of a gfx950.
        known(&format!("{fp8}, 2.0"), [-8.0, 4.0], 0xdead_40c8),
        known(&format!("{fp8}, 0.5"), [256.0, -256.0], 0xdead_ff7f),
        known(
            "v_cvt_scalef32_pk_fp4_f32 v0, -v1, |v2|, s0",
            [3.0, -100.0],
            0xdead_be7b,
        )
        .named("only the exponent of a scale counts")
        .given(|wave| wave.s[0] = (-3.9f32).to_bits()),
        Case::new("v_cvt_scalef32_pk_fp8_f16 v0, 1.0, 2.0").unsupported(),
        Case::new("v_cvt_scalef32_pk32_f32_fp6 v[0:31], v[0:5], v6")
            .named("all sources are read before the result is written")
            .vgprs(32)
            .given(|wave| {
                wave.v[..6].fill([u32::MAX; 64]);
                wave.v[6].fill(2f32.to_bits());
            })
            .expect(|wave| wave.v.fill([(-15f32).to_bits(); 64])),
    ]
}

fn packed_halves() -> Vec<Case> {
    let f16 = "v_cvt_pk_f16_f32 v0, v1, v2";
    vec![
        known(&format!("{f16} clamp"), [1.5, -0.5], 0x3c00),
        known(&format!("{f16} clamp"), [f32::NAN, 0.5], 0x3800_0000),
        known(
            "v_cvt_pk_bf16_f32 v0, -v1, 1.0 mul:2",
            [2.0, 0.0],
            0x3f80_c000,
        ),
        Case::new(format!("{f16} mul:2"))
            .given(|wave| wave.mode &= !IEEE)
            .unsupported(),
        saturating(known(f16, [1e9, f32::INFINITY], 0x7c00_7bff)),
        known(f16, [1e-6, -1e-6], 0x8000_0000).given(|wave| wave.mode &= !KEEP_HALF_DENORMALS),
        known(
            "v_cvt_pk_bf16_f32 v0, v1, v2",
            [f32::from_bits(0x7f80_0001), 0.0],
            0x7fc0,
        )
        .named("a NaN whose payload is cut off stays a NaN"),
    ]
}
