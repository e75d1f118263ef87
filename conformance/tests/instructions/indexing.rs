//! Registers that M0 chooses: relative moves, and the VGPR indexing mode.

use gcnemu::FindingKind;
use gcnemu_isa_decode::{Processor, sgpr};

use crate::harness::{Case, Wave, has};
use crate::memory::SOME_LANES;

const INDEXING: u32 = 1 << 27;

fn with_m0(code: &str, m0: u32) -> Case {
    Case::new(code).given(move |wave| (wave.m0, wave.exec) = (m0, SOME_LANES))
}

fn copy(dst: usize, source: usize) -> impl Fn(&mut Wave) {
    move |wave| wave.write(dst, |wave, lane| wave.v[source][lane])
}

/// Beyond the allocation, a source is register 0 and a destination is a finding.
fn scalar_moves() -> Vec<Case> {
    vec![
        with_m0("s_movrels_b32 s1, s4", 7).expect(|wave| wave.s[1] = wave.s[11]),
        with_m0("s_movrels_b64 s[2:3], s[4:5]", 6).expect(|wave| wave.set_pair(2, wave.pair(10))),
        with_m0("s_movreld_b32 s4, s1", 7).expect(|wave| wave.s[11] = wave.s[1]),
        with_m0("s_movreld_b64 s[4:5], -2", 6).expect(|wave| wave.set_pair(10, !1)),
        with_m0("s_movrels_b32 s1, s4", 500).expect(|wave| wave.s[1] = wave.s[0]),
        with_m0("s_movreld_b32 s0, 0", sgpr::EXEC.into()).finds(FindingKind::RegisterLimit),
    ]
}

fn vector_moves() -> Vec<Case> {
    vec![
        with_m0("v_movrels_b32 v1, v2", 7).expect(copy(1, 9)),
        with_m0("v_movreld_b32 v1, v2", 7).expect(copy(8, 2)),
        with_m0("v_movrelsd_b32 v1, v2", 7).expect(copy(8, 9)),
        with_m0("v_movreld_b32_e64 v1, 9", 7).expect(|wave| wave.write(8, |_, _| 9)),
        with_m0("v_movrels_b32 v1, v2", 254).expect(copy(1, 0)),
        with_m0("v_movreld_b32 v1, v2", 255).finds(FindingKind::RegisterLimit),
    ]
}

/// Runs `code` with an index of 5, for the operands that `enables` names.
fn indexed(enables: u32, code: &str) -> Case {
    let code = format!("s_set_gpr_idx_on s0, {enables}; {code}; s_set_gpr_idx_off");
    with_m0(&code, 0xffff_0fff)
        .given(|wave| wave.s[0] = 0xabcd_ef05)
        .expect(move |wave| wave.m0 = 0xffff_0f05 | enables << 12)
}

/// Small whole numbers, so that sums of products are exact.
fn floats(wave: &mut Wave) {
    for (index, row) in wave.v.iter_mut().enumerate() {
        row.fill((index as f32).to_bits());
    }
}

fn float(dst: usize, value: f32) -> impl Fn(&mut Wave) {
    move |wave| wave.write(dst, |_, _| value.to_bits())
}

fn indexing_mode(processor: Processor) -> Vec<Case> {
    let every_operand = (0..16).map(|enables| {
        let [a, b, c, dst] = [0, 1, 2, 3].map(|n| 1 + n + 5 * (enables as usize >> n & 1));
        indexed(enables, "v_bfi_b32 v4, v1, v2, v3").expect(move |wave| {
            wave.write(dst, |Wave { v, .. }, lane| {
                v[a][lane] & v[b][lane] | !v[a][lane] & v[c][lane]
            });
        })
    });
    let (accumulate, with_factor) = if has(processor, "v_mac_f32") {
        ("v_mac_f32 v4, v1, v2", "v_madmk_f32 v4, v1, 10.0, v2")
    } else {
        ("v_fmac_f32 v4, v1, v2", "v_fmamk_f32 v4, v1, 10.0, v2")
    };
    let mut cases = vec![
        indexed(8, accumulate).given(floats).expect(float(9, 11.0)),
        indexed(4, accumulate).given(floats).expect(float(4, 6.0)),
        indexed(4, with_factor).given(floats).expect(float(4, 17.0)),
        indexed(2, with_factor).given(floats).expect(float(4, 12.0)),
        indexed(15, "v_mov_b32 v1, s2").expect(|wave| wave.write(6, |wave, _| wave.s[2])),
        indexed(15, "v_readlane_b32 s1, v1, 3").expect(|wave| wave.s[1] = wave.v[6][3]),
        indexed(15, "v_writelane_b32 v1, s1, 3").expect(|wave| wave.v[6][3] = wave.s[1]),
        indexed(15, "ds_swizzle_b32 v1, v2 offset:31")
            .named("only the vector ALU is indexed")
            .expect(copy(1, 2)),
        indexed(1, "v_mov_b32 v1, v251").expect(copy(1, 0)),
        indexed(8, "v_mov_b32 v251, v1").finds(FindingKind::RegisterLimit),
        indexed(1, "s_set_gpr_idx_idx 0x109; v_mov_b32 v1, v2")
            .expect(copy(1, 11))
            .expect(|wave| wave.m0 += 4),
        indexed(1, "s_set_gpr_idx_mode 8; v_mov_b32 v1, v2")
            .expect(copy(6, 2))
            .expect(|wave| wave.m0 += 7 << 12),
        indexed(1, "s_add_u32 m0, m0, 1; v_mov_b32 v1, v2")
            .named("any write to M0 moves the index")
            .expect(copy(1, 8))
            .expect(|wave| wave.m0 += 1),
        with_m0(
            "s_set_gpr_idx_on 2, 1; s_set_gpr_idx_off; v_mov_b32 v1, v2",
            0,
        )
        .expect(copy(1, 2))
        .expect(|wave| wave.m0 = 0x1002),
        with_m0("s_set_gpr_idx_on 2, 0", 0)
            .expect(|wave| (wave.m0, wave.mode) = (2, wave.mode | INDEXING)),
    ];
    cases.extend(every_operand);
    if has(processor, "v_dot4c_i32_i8") {
        let case = indexed(8, "v_dot4c_i32_i8 v4, 2, v2").given(|wave| wave.v[2].fill(3));
        cases.push(case.expect(|wave| wave.write(9, |wave, lane| wave.v[9][lane].wrapping_add(6))));
    }
    cases
}

pub fn cases(processor: Processor) -> Vec<Case> {
    let mut cases = scalar_moves();
    if has(processor, "v_movrels_b32") {
        cases.extend(vector_moves());
    }
    if has(processor, "s_set_gpr_idx_on") {
        cases.extend(indexing_mode(processor));
    }
    cases
}
