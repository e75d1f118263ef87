//! What running two encodings shows, and what it cannot.

use serde_json::Value;

use super::{WRAPPED, findings, report, text, wrap};
use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("different", different),
    ("equivalent", equivalent),
    ("undecided", undecided),
];

/// The finding for an assembler that takes `line` for `other`.
fn mistaken(scratch: &Scratch, target: &str, [line, other]: [&str; 2], status: i32) -> Value {
    wrap(
        scratch,
        &format!("s/^{}$/{other}/", line.replace('[', r"\[")),
        "",
    );
    scratch.write("line.s", line);
    let report = report(
        scratch,
        &format!("{WRAPPED} line.s --target {target}"),
        status,
    );
    assert_eq!(findings(&report).len(), 1, "{report:#}");
    findings(&report)[0].clone()
}

fn different(scratch: &Scratch) {
    #[rustfmt::skip]
    let cases = [
        ("gfx900", "v_cmp_eq_u32 vcc, 0x12345, v1", "v_cmp_eq_u32 vcc, 0x12346, v1", "vcc_"),
        ("gfx900", "v_cmp_eq_f64 vcc, 4.0, v[2:3]", "v_cmp_eq_f64 vcc, -4.0, v[2:3]", "vcc_"),
        ("gfx900", "v_cmp_eq_u32_sdwa vcc, 55, v1 src1_sel:WORD_0", "v_cmp_eq_u32 vcc, 55, v1", "vcc_"),
        ("gfx900", "v_max_f32 v0, v1, v2", "v_max3_f32 v0, v1, v2, -v2", "v0"),
        ("gfx900", "s_cmp_lt_i32 s2, 0x12345", "s_cmp_le_i32 s2, 0x12345", "scc"),
        ("gfx900", "s_cmp_eq_u64 s[2:3], -5", "s_cmp_eq_u64 s[2:3], -6", "scc"),
        ("gfx900", "s_cbranch_execz 4", "s_cbranch_execz 5", "the wave"),
        ("gfx900", "s_setreg_imm32_b32 0x801, 1", "s_setreg_imm32_b32 0x801, 2", "MODE"),
        ("gfx900", "s_load_dword s0, s[2:3], 0xffff0", "s_load_dword s0, s[2:3], 0xffff4", "s0"),
        ("gfx900", "s_buffer_load_dword s0, s[4:7], 8", "s_buffer_load_dword s0, s[4:7], 4", "s0"),
        ("gfx900", "global_store_dword v0, v1, s[2:3]", "global_store_dword v0, v2, s[2:3]", "memory"),
        ("gfx900", "scratch_load_dword v0, v1, off offset:-8", "scratch_load_dword v0, v1, off", "v0"),
        ("gfx900", "image_load v0, v[1:2], s[0:7] dmask:1", "image_load v0, v[1:2], s[0:7] dmask:2", "v0"),
        ("gfx700", "ds_write_b32 v0, v1 offset:4", "ds_write_b32 v0, v1", "LDS"),
        ("gfx700", "ds_add_u32 v0, v1 offset:3 gds", "ds_add_u32 v0, v2 offset:3 gds", "GDS"),
        ("gfx700", "flat_load_dword v0, v[2:3]", "flat_load_ubyte v0, v[2:3]", "v0"),
        ("gfx700", "buffer_load_dword v0, v1, s[4:7], s1 offen", "buffer_load_dword v0, off, s[4:7], s1", "v0"),
        ("gfx90a", "v_accvgpr_write_b32 a0, v1", "v_accvgpr_write_b32 a0, v2", "a0"),
    ];
    for (target, line, other, place) in cases {
        let finding = mistaken(scratch, target, [line, other], 1);
        assert!(
            text(&finding["divergence"]["place"]).starts_with(place),
            "{finding:#}"
        );
        assert!(
            !finding["divergence"].to_string().contains("faults"),
            "{finding:#}"
        );
    }
}

fn equivalent(scratch: &Scratch) {
    #[rustfmt::skip]
    let cases = [
        ("v_add_f32 v0, v1, v2", "v_add_f32_e64 v0, v1, v2", "the same results"),
        ("v_and_b32 v0, v1, v2", "v_and_b32 v0, v2, v1", "the same results"),
        ("v_add_f32 v0, v1, v2", "v_add_f32 v0, v2, v1", "apart from which NaN"),
        ("v_sub_u32 v0, v1, v2", "v_subrev_u32 v0, v2, v1", "the same results"),
        ("v_mul_f32 v0, -2.0, v1", "v_mul_f32_e64 v0, neg(2.0), v1", "the same results"),
        ("s_mov_b32 s0, 0x1234", "s_movk_i32 s0, 0x1234", "the same results"),
        ("v_mov_b32 v0, 1.0", ".long 0x7e0002ff, 0x3f800000", "the same results"),
        ("s_getpc_b64 s[0:1]", ".long 0xbe801c01", "the same results"),
        ("v_mov_b32 v0, ttmp1", "v_mov_b32_e64 v0, ttmp1", "the same operation on the same operands"),
    ];
    for (line, other, evidence) in cases {
        let finding = mistaken(scratch, "gfx900", [line, other], 0);
        assert_eq!(finding["kind"], "equivalent");
        assert!(text(&finding["evidence"]).contains(evidence), "{finding:#}");
    }
}

fn undecided(scratch: &Scratch) {
    #[rustfmt::skip]
    let cases = [
        ("global_load_dword v0, v[2:3], off glc", "global_load_dword v0, v[2:3], off", "`cache`"),
        ("s_waitcnt 0", "s_waitcnt 1", "`immediate`"),
        ("v_rcp_f32 v0, v1", "v_rcp_iflag_f32 v0, v1", "exceptions"),
        ("s_lshl_b32 s0, s1, 0x101", "s_lshl_b32 s0, s1, 0x201", "different registers or constants"),
        ("s_sub_u32 s0, -1, private_limit", "s_sub_u32 s0, private_limit, -1", "not on every chip"),
        ("s_getreg_b32 s0, 0x3f", "s_getreg_b32 s0, 0x3e", "could not be run: gcnemu does not"),
        ("s_rfe_b64 s[0:1]", "s_rfe_b64 s[2:3]", "could not be run: both fault"),
        ("s_load_dword s0, s[2:3], 0", ".long 0xc0028001, 0", "bits whose effect gcnemu does not model"),
        ("v_nop", "", ""),
    ];
    for (line, other, evidence) in cases {
        let finding = mistaken(scratch, "gfx900", [line, other], 1);
        assert_eq!(finding["kind"], "bytes", "{finding:#}");
        assert!(text(&finding["evidence"]).contains(evidence), "{finding:#}");
    }
}
