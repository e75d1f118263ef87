//! The vector arithmetic that gfx950 added, apart from its conversions of narrow floats.

use gcnemu_isa_decode::Processor;

use crate::harness::{Case, Wave, lanes};

pub fn cases(_: Processor) -> Vec<Case> {
    let groups = [truth_tables(), integers(), extremes(), bf16()];
    groups.into_iter().flatten().collect()
}

fn sources(wave: &Wave, lane: usize) -> [u32; 3] {
    [1, 2, 3].map(|vgpr| wave.v[vgpr][lane])
}

/// v0 becomes a function of v1, v2 and v3, in some of the lanes.
fn computes(code: impl AsRef<str>, result: impl Fn([u32; 3], u32) -> u32 + Send + 'static) -> Case {
    Case::new(code)
        .given(|wave| wave.exec = !0x0100_0000_0000_0400)
        .expect(move |wave| {
            wave.write(0, |wave, lane| result(sources(wave, lane), wave.v[0][lane]))
        })
}

fn looked_up(table: u32, [a, b, c]: [u32; 3]) -> u32 {
    let entry = |n: u32| (a >> n & 1) * 4 + (b >> n & 1) * 2 + (c >> n & 1);
    (0..32).map(|n| (table >> entry(n) & 1) << n).sum()
}

fn truth_tables() -> Vec<Case> {
    let with_table = |table| {
        let code = format!("v_bitop3_b32 v0, v1, v2, v3 bitop3:{table}");
        computes(code, move |sources, _| looked_up(table, sources))
    };
    let mut cases = Vec::from([0, 1, 2, 4, 8, 16, 32, 64, 128, 0x96, 0xff].map(with_table));
    cases.extend([
        computes("v_bitop3_b32 v0, v1, 63, v0 bitop3:0xea", |[a, ..], old| {
            a & 63 | old
        }),
        computes(
            "v_bitop3_b16 v0, v1, v2, v3 bitop3:0x96",
            |[a, b, c], old| old & 0xffff_0000 | (a ^ b ^ c) & 0xffff,
        ),
        computes(
            "v_bitop3_b16 v0, v1, v2, v3 bitop3:0xea op_sel:[1,0,1,1]",
            |[a, b, c], old| (a & b << 16 | c) & 0xffff_0000 | old & 0xffff,
        ),
    ]);
    cases
}

fn integers() -> Vec<Case> {
    fn bytes([a, b, shift]: [u32; 3], low: i32, high: i32) -> u32 {
        let byte = |value: u32| (value as i32 >> (shift % 32)).clamp(low, high) as u32 & 0xff;
        byte(a) | byte(b) << 8
    }
    vec![
        computes("v_prng_b32 v0, v1", |[a, ..], _| {
            a << 1 ^ if a >> 31 == 1 { 197 } else { 0 }
        }),
        computes("v_ashr_pk_i8_i32 v0, v1, v2, v3", |sources, old| {
            old & 0xffff_0000 | bytes(sources, -128, 127)
        }),
        computes(
            "v_ashr_pk_u8_i32 v0, v1, v2, v3 op_sel:[0,0,0,1]",
            |sources, old| bytes(sources, 0, 255) << 16 | old & 0xffff,
        ),
    ]
}

/// In ascending order, and then a quiet and a signalling NaN. Each is a single and a half.
const ORDERED: [[u32; 2]; 8] = [
    [0xff80_0000, 0xfc00],
    [0xbf80_0000, 0xbc00],
    [0x8000_0000, 0x8000],
    [0x0000_0000, 0x0000],
    [0x0000_0001, 0x0001],
    [0x4000_0000, 0x4000],
    [0x7fc0_0001, 0x7e01],
    [0xff80_0002, 0xfc02],
];

/// The three places in `ORDERED` that a number below 512 stands for.
fn triple(number: usize) -> [usize; 3] {
    [number % 8, number / 8 % 8, number / 64]
}

/// The manual's rule, applied twice. A NaN is quiet once it has passed through the first.
fn extreme([a, b, c]: [usize; 3], largest: bool, is_half: bool) -> u32 {
    let (quiet, signalling) = (6, 7);
    let first = if largest || a.max(b) >= quiet {
        a.max(b)
    } else {
        a.min(b)
    };
    let place = match first {
        _ if c == signalling => c,
        _ if first >= quiet => first,
        _ if largest || c == quiet => first.max(c),
        _ => first.min(c),
    };
    let quiet_bit = if is_half { 0x200 } else { 0x40_0000 };
    ORDERED[place][usize::from(is_half)] | if place == signalling { quiet_bit } else { 0 }
}

fn extremes() -> Vec<Case> {
    let mut cases = Vec::new();
    for (name, largest) in [("minimum3", false), ("maximum3", true)] {
        for (first, is_half) in (0..512).step_by(64).flat_map(|n| [(n, false), (n, true)]) {
            // The high halves go through the triples backwards.
            let joined = move |lane: usize, part: &dyn Fn([usize; 3]) -> u32| {
                let high = if is_half {
                    part(triple(511 - first - lane))
                } else {
                    0
                };
                part(triple(first + lane)) | high << 16
            };
            let mnemonic = if is_half {
                format!("v_pk_{name}_f16")
            } else {
                format!("v_{name}_f32")
            };
            let case = Case::new(format!("{mnemonic} v0, v1, v2, v3")).given(move |wave| {
                for source in 0..3 {
                    let part = |places: [usize; 3]| ORDERED[places[source]][usize::from(is_half)];
                    wave.v[1 + source] = lanes(|lane| joined(lane, &part));
                }
            });
            cases.push(case.expect(move |wave| {
                wave.v[0] = lanes(|lane| joined(lane, &|places| extreme(places, largest, is_half)));
            }));
        }
    }
    cases.extend([
        known(
            "v_maximum3_f32 v0, v1, v2, v3",
            [0x7f80_0001, 0, 0],
            0x7fc0_0001,
        )
        .named("the IEEE bit has no say")
        .given(|wave| wave.mode &= !(1 << 9)),
        known(
            "v_maximum3_f32 v0, v1, v2, v3 clamp",
            [0x7fc0_0000, 0, 0],
            0,
        ),
        known("v_minimum3_f32 v0, -v1, v2, 1.0", [1, 0, 0], 0x8000_0000)
            .given(|wave| wave.mode &= !0x30),
        known(
            "v_pk_minimum3_f16 v0, v1, v2, v3 op_sel:[1,0,0] neg_hi:[0,1,0]",
            [0x3c00_4400, 0x4000_4000, 0x4400_4400],
            0xc000_3c00,
        ),
    ]);
    cases
}

/// With these in v1 to v3 and 0.5 in v0.
fn known(code: &str, sources: [u32; 3], result: u32) -> Case {
    computes(code, move |_, _| result).given(move |wave| {
        wave.v[0].fill(0.5f32.to_bits());
        wave.v[1..4].copy_from_slice(&sources.map(|source| [source; 64]));
    })
}

fn bf16() -> Vec<Case> {
    // (2, 3) · (5, 7), and 100.
    let factors = [0x4040_4000, 0x40e0_40a0, 100f32.to_bits()];
    let dot = |code, sum: f32| known(code, factors, sum.to_bits());
    let plain = "v_dot2_f32_bf16 v0, v1, v2, v3";
    vec![
        computes("v_cvt_f32_bf16 v0, v1", |[a, ..], _| a << 16),
        computes("v_cvt_f32_bf16_e64 v0, -v1", |[a, ..], _| a << 16 ^ 1 << 31),
        computes(
            "v_cvt_f32_bf16_sdwa v0, v1 src0_sel:WORD_1",
            |[a, ..], _| a & 0xffff_0000,
        ),
        dot(plain, 131.0),
        dot("v_dot2_f32_bf16 v0, v1, v2, v3 neg_lo:[1,0,0]", 111.0),
        dot("v_dot2_f32_bf16 v0, v1, v2, v3 neg_hi:[0,1,0]", 89.0),
        dot("v_dot2c_f32_bf16 v0, v1, v2", 31.5),
        dot("v_dot2c_f32_bf16 v0, 2.0, v2", 10.5),
        dot("v_dot2c_f32_bf16_e64 v0, -v1, v2", 11.5),
        dot("v_dot2c_f32_bf16_e64 v0, v1, |v2|", -10.5),
        known(plain, [0x7f80, 0, 0], 0xffc0_0000),
        known(plain, [0x0001, 0x3f80, 1], 0x0001_0001).named("denormals are kept"),
        Case::new(format!("{plain} neg_lo:[0,0,1]")).unsupported(),
    ]
}
