//! Rules that manuals get wrong or that are easily missed, each with fixed expected values.

use std::ops::RangeInclusive;

use gcnemu_isa_decode::Generation::{self, *};
use gcnemu_isa_decode::Processor;

use crate::harness::{Case, DEFAULT_MODE as KEEP, LANES, has};

const ALL: RangeInclusive<Generation> = Gfx6..=Cdna4;
/// Modes that flush all denormals, with and without IEEE and DX10_CLAMP.
const FLUSH: u32 = 0x300;
const BARE: u32 = 0;
const FP16_OVFL: u32 = KEEP | super::real::FP16_OVFL;

const ONE: u32 = 0x3f80_0000;
const TWO: u32 = 0x4000_0000;
const FOUR: u32 = 0x4080_0000;
const INFINITY: u32 = 0x7f80_0000;
const DEFAULT_NAN: u32 = 0xffc0_0000;
const SIGNALLING: u32 = 0x7f80_0123;
const QUIET: u32 = 0x7fc0_0123;

/// The rule, where and in which mode it holds, the code, v1 to v3, and the result in v0.
///
/// Every lane is alike. v0 starts as 0xdeadbeef and VCC as all ones, which it must stay. The code may
/// use s[92:99], and v[4:7], which it leaves unchecked.
type Rule = (
    &'static str,
    RangeInclusive<Generation>,
    u32,
    &'static str,
    [u32; 3],
    u32,
);

#[rustfmt::skip]
const RULES: &[Rule] = &[
    ("a small addend makes v_div_fmas scale by 2^-64", ALL, KEEP, "v_div_fmas_f32 v0, v1, v2, v3", [0, 0, ONE], 0x1f80_0000),
    ("a large addend makes v_div_fmas scale by 2^64", ALL, KEEP, "v_div_fmas_f32 v0, v1, v2, v3", [0, 0, TWO], 0x6000_0000),
    ("in f64 v_div_fmas scales by 2^128", ALL, KEEP, "v_div_fmas_f64 v[4:5], 0, 0, 2.0; v_mov_b32 v0, v5", [0; 3], 0x4800_0000),
    ("a huge quotient scales the denominator, and sets the flag", ALL, KEEP, "s_mov_b64 vcc, 0; v_div_scale_f32 v0, vcc, v1, v1, v2", [ONE, 0x7180_0000, 0], 0x5f80_0000),
    ("a huge quotient leaves the numerator alone", ALL, KEEP, "v_div_scale_f32 v0, vcc, v2, v1, v2", [ONE, 0x7180_0000, 0], 0x7180_0000),
    ("in f64 a huge quotient scales by 2^128", ALL, KEEP, "v_div_scale_f64 v[4:5], vcc, 1.0, 1.0, v[2:3]; v_mov_b32 v0, v5", [0, 0, 0x7000_0000], 0x47f0_0000),
    ("an ordinary quotient clears the flag", ALL, KEEP, "v_div_scale_f32 v4, s[92:93], v1, v1, v2; v_mov_b32 v0, s92", [ONE, TWO, 0], 0),
    ("v_div_scale gives NaN for a zero numerator", ALL, KEEP, "v_div_scale_f32 v0, s[92:93], v1, v1, v2", [ONE, 0, 0], DEFAULT_NAN),
    ("v_div_scale gives NaN for a zero denominator", ALL, KEEP, "v_div_scale_f32 v0, s[92:93], v2, v1, v2", [0, ONE, 0], DEFAULT_NAN),
    ("a NaN quotient of finite numbers is an overflow", ALL, KEEP, "v_div_fixup_f32 v0, v1, v2, v3", [0x7fc0_0000, ONE, ONE], INFINITY),
    ("the numerator's NaN comes first", ALL, KEEP, "v_div_fixup_f32 v0, v1, v2, v3", [ONE, DEFAULT_NAN, SIGNALLING], QUIET),

    ("a signed field is sign-extended", ALL, KEEP, "v_bfe_i32 v0, v1, 4, 4", [0xf0, 0, 0], !0),
    ("a signed scalar field is sign-extended", ALL, KEEP, "s_movk_i32 s92, 0xf0; s_bfe_i32 s92, s92, 0x40004; v_mov_b32 v0, s92", [0; 3], !0),
    ("a signed 64-bit field is sign-extended", ALL, KEEP, "s_bfe_i64 s[92:93], 48, 0x20004; v_mov_b32 v0, s93", [0; 3], !0),
    ("s_bfe sets SCC", ALL, KEEP, "s_bfe_u32 s92, 48, 0x40004; s_cselect_b32 s92, s92, 9; v_mov_b32 v0, s92", [0; 3], 3),
    ("v_alignbyte reads two bits of its count", ALL, KEEP, "v_alignbyte_b32 v0, v1, v2, 5", [0x1122_3344, 0x5566_7788, 0], 0x4455_6677),
    ("v_sad_u32 is unsigned", ALL, KEEP, "v_sad_u32 v0, -5, 0, 0", [0; 3], 4_294_967_291),
    ("v_bcnt adds its second source", ALL, KEEP, "v_bcnt_u32_b32 v0, 7, v1", [10, 0, 0], 13),
    ("a carry in survives two full addends", Gfx9..=Cdna4, KEEP, "v_addc_co_u32 v0, vcc, v1, v2, vcc", [!0, !0, 0], !0),
    ("a carry in survives two full addends", Gfx6..=Gfx8, KEEP, "v_addc_u32 v0, vcc, v1, v2, vcc", [!0, !0, 0], !0),
    ("an unsigned 24-bit factor has no sign", ALL, KEEP, "v_mul_u32_u24 v0, 2, v1", [0x80_0000, 0, 0], 0x100_0000),
    ("a signed 24-bit factor has one", ALL, KEEP, "v_mad_i32_i24 v0, v1, 2, 0", [0xff_ffff, 0, 0], 0xffff_fffe),
    ("v_mad_u64_u32 keeps the whole product", ALL, KEEP, "v_mad_u64_u32 v[4:5], s[92:93], v1, v1, 0; v_mov_b32 v0, v5", [0x1_0000, 0, 0], 1),
    ("a shift count wraps", ALL, KEEP, "s_lshr_b32 s92, 8, 33; v_mov_b32 v0, s92", [0; 3], 4),
    ("v_perm selects bytes", ALL, KEEP, "v_perm_b32 v0, v1, v2, v3", [0x1122_3344, 0x5566_7788, 0x0706_0100], 0x1122_7788),
    ("v_lshl_add_u64 takes a shift above 4 as none", ALL, KEEP, "v_lshl_add_u64 v[4:5], 1, 5, 2; v_mov_b32 v0, v4", [0; 3], 3),
    ("an integer clamp saturates", Gfx9..=Cdna4, KEEP, "v_sub_u32_e64 v0, v1, v2 clamp", [120, 126, 0], 0),
    ("compares clear the bits of inactive lanes", ALL, KEEP, "s_mov_b64 exec, 1; v_cmp_eq_u32 vcc, v0, v0; s_bcnt1_i32_b64 s92, vcc; s_mov_b64 exec, -1; s_mov_b64 vcc, -1; v_mov_b32 v0, s92", [0; 3], 1),
    ("scalar instructions ignore EXEC", ALL, KEEP, "s_mov_b64 exec, 0; s_add_u32 s92, 2, 3; s_mov_b64 exec, -1; v_mov_b32 v0, s92", [0; 3], 5),
    ("each half of EXEC can be written alone", ALL, KEEP, "s_mov_b32 exec_lo, 0; s_xor_b32 exec_hi, exec_hi, -1; v_mov_b32 v0, 1; s_mov_b64 exec, -1", [0; 3], 0xdead_beef),
    ("a carry into EXEC does not stop its own sum", Gfx9..=Cdna4, KEEP, "v_add_co_u32_e64 v0, exec, v1, v2; v_mov_b32 v0, 1; s_mov_b64 exec, -1", [1, 2, 0], 3),
    ("a compare into EXEC holds for the next instruction", ALL, KEEP, "v_cmp_eq_u32_e64 exec, v1, v2; v_mov_b32 v0, 1; s_mov_b64 exec, -1", [1, 2, 0], 0xdead_beef),

    ("a literal is the high dword of a double", ALL, KEEP, "v_cvt_f32_f64 v0, 0x40080000", [0; 3], 0x4040_0000),
    ("a literal is zero-extended to 64 bits", ALL, KEEP, "s_mov_b64 s[92:93], 0x80000000; v_mov_b32 v0, s93", [0; 3], 0),
    ("a signed literal is sign-extended", ALL, KEEP, "s_ashr_i64 s[92:93], 0x80000000, 4; v_mov_b32 v0, s92", [0; 3], 0xf800_0000),
    ("a signed immediate is sign-extended", ALL, KEEP, "s_mov_b32 s92, -1; s_cmpk_eq_i32 s92, 0xffff; v_mov_b32 v0, scc", [0; 3], 1),
    ("an unsigned immediate is not", ALL, KEEP, "s_mov_b32 s92, -1; s_cmpk_eq_u32 s92, 0xffff; v_mov_b32 v0, scc", [0; 3], 0),
    ("VCCZ and EXECZ are sources", ALL, KEEP, "s_mov_b64 vcc, 0; s_sub_u32 s92, execz, vccz; s_mov_b64 vcc, -1; v_mov_b32 v0, s92", [0; 3], !0),
    ("1/2π in f16", ALL, KEEP, "v_mul_f16 v0, 0.15915494, v1", [0x3c00, 0, 0], 0x3118),
    ("1/2π in f32", Gfx8..=Cdna4, KEEP, "v_mul_f32_e64 v0, 0.15915494, v1", [ONE, 0, 0], 0x3e22_f983),
    ("1/2π in f64", Gfx8..=Cdna4, KEEP, "v_mul_f64 v[4:5], 0.15915494309189532, 1.0; v_mov_b32 v0, v4", [0; 3], 0x6dc9_c882),
    ("an inline half fills only the low half", ALL, KEEP, "v_pk_add_f16 v0, v1, 1.0", [0x3c00_3c00, 0, 0], 0x3c00_4000),
    ("op_sel_hi repeats an inline half", ALL, KEEP, "v_pk_add_f16 v0, v1, 1.0 op_sel_hi:[1,0]", [0x3c00_3c00, 0, 0], 0x4000_4000),
    ("packed integers see an inline float as f32", ALL, KEEP, "v_pk_add_u16 v0, v1, 1.0", [0; 3], ONE),
    ("the exponent of v_ldexp_f16 sees an inline float as f16", ALL, KEEP, "v_ldexp_f16_e64 v0, v1, 1.0", [0x3c00, 0, 0], 0x7c00),

    ("a 16-bit shift clears the upper half", ALL, KEEP, "v_ashrrev_i16 v0, 8, v1", [0x8000, 0, 0], 0xff80),
    ("gfx8's v_fma_f16 clears the upper half", Gfx8..=Gfx8, KEEP, "v_fma_f16 v0, 1.0, 1.0, 1.0", [0; 3], 0x4000),
    ("gfx9's v_fma_f16 keeps it", Gfx9..=Cdna4, KEEP, "v_fma_f16 v0, 1.0, 1.0, 1.0", [0; 3], 0xdead_4000),
    ("SDWA moves the result's lowest byte", Gfx8..=Cdna4, KEEP, "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE src0_sel:DWORD", [0xaabb_ccdd, 0, 0], 0xdedd_beef),
    ("SDWA's first source can be an SGPR", Gfx9..=Cdna4, KEEP, "s_mov_b32 s92, 6; v_sub_u32_sdwa v0, s92, v2", [0, 1, 0], 5),
    ("SDWA's second source can be an SGPR", Gfx9..=Cdna4, KEEP, "s_mov_b32 s92, 6; v_sub_u32_sdwa v0, v1, s92", [9, 0, 0], 3),
    ("op_sel chooses v_pk_mov's high result", ALL, KEEP, "v_pk_mov_b32 v[4:5], v[0:1], v[2:3] op_sel:[0,1]; v_mov_b32 v0, v5", [1, 2, 3], 3),
    ("op_sel_hi does not", ALL, KEEP, "v_pk_mov_b32 v[4:5], v[0:1], v[2:3]; v_mov_b32 v0, v5", [1, 2, 3], 2),
    ("packed singles are negated", ALL, KEEP, "v_pk_add_f32 v[4:5], v[0:1], v[2:3] neg_lo:[0,1] neg_hi:[0,1]; v_mov_b32 v0, v5", [FOUR, 0, TWO], TWO),

    ("v_mad_mixlo flushes a half result in every mode", ALL, KEEP, "v_mad_mixlo_f16 v0, v1, v2, v3 op_sel_hi:[1,1,1]", [0x400, 0x3800, 0], 0xdead_0000),
    ("v_fma_mixlo keeps it", ALL, KEEP, "v_fma_mixlo_f16 v0, v1, v2, v3 op_sel_hi:[1,1,1]", [0x400, 0x3800, 0], 0xdead_0200),
    ("gfx90a's dot product flushes in every mode", Cdna2..=Cdna2, KEEP, "v_dot2_f32_f16 v0, v1, v2, 0", [0x8001, 0x400, 0], 0),
    ("gfx950's dot product never flushes", Cdna4..=Cdna4, FLUSH, "v_dot2_f32_f16 v0, v1, v2, 0", [0x8001, 0x400, 0], 0xac80_0000),
    ("v_fma_mix keeps a denormal half", ALL, KEEP, "v_fma_mix_f32 v0, v1, v2, 0 op_sel_hi:[1,1,0]", [0x8001, 0x400, 0], 0xac80_0000),
    ("v_fma_mix flushes it on request", ALL, FLUSH, "v_fma_mix_f32 v0, v1, v2, 0 op_sel_hi:[1,1,0]", [0x8001, 0x400, 0], 0),
    ("clamp limits a float to 1", ALL, KEEP, "v_add_f32_e64 v0, 2.0, 2.0 clamp", [0; 3], ONE),
    ("nothing else does", ALL, KEEP, "v_add_f32_e64 v0, 2.0, 2.0", [0; 3], FOUR),
    ("DX10_CLAMP turns NaN into 0", ALL, KEEP, "v_add_f32_e64 v0, v1, 0 clamp", [QUIET, 0, 0], 0),
    ("without it NaN passes the clamp", ALL, BARE, "v_add_f32_e64 v0, v1, 0 clamp", [QUIET, 0, 0], QUIET),
    ("omod scales", ALL, BARE, "v_add_f32_e64 v0, 1.0, 1.0 mul:2", [0; 3], FOUR),
    ("IEEE mode disables omod", ALL, FLUSH, "v_add_f32_e64 v0, 1.0, 1.0 mul:2", [0; 3], TWO),
    ("denormal results disable omod", ALL, 0x20, "v_add_f32_e64 v0, 1.0, 1.0 mul:2", [0; 3], TWO),
    ("clamp applies to both packed halves", ALL, KEEP, "v_cvt_pkrtz_f16_f32 v0, -2.0, 2.0 clamp", [0; 3], 0x3c00_0000),
    ("v_rndne rounds to the nearest integer", ALL, KEEP, "v_rndne_f32 v0, v1", [0x3f99_999a, 0, 0], ONE),
    ("v_rndne rounds a tie to even", ALL, KEEP, "v_rndne_f32 v0, v1", [0x4020_0000, 0, 0], TWO),
    ("v_rndne leaves an odd integer alone", ALL, KEEP, "v_rndne_f32 v0, v1", [0x4040_0000, 0, 0], 0x4040_0000),
    ("v_fract stays below 1", ALL, KEEP, "v_fract_f32 v0, v1", [0x8080_0000, 0, 0], ONE - 1),
    ("FP16_OVFL saturates an overflow", Gfx9..=Cdna4, FP16_OVFL, "v_add_f16 v0, v1, v1", [0x7bff, 0, 0], 0x7bff),
    ("FP16_OVFL keeps a true infinity", Gfx9..=Cdna4, FP16_OVFL, "v_add_f16 v0, v1, v1", [0x7c00, 0, 0], 0x7c00),

    ("an invalid operation gives a negative NaN", ALL, KEEP, "v_mul_f32 v0, 0, v1", [INFINITY, 0, 0], DEFAULT_NAN),
    ("so does the root of a negative number", ALL, KEEP, "v_sqrt_f32 v0, -1.0", [0; 3], DEFAULT_NAN),
    ("so does the sine of infinity", ALL, KEEP, "v_sin_f32 v0, v1", [INFINITY, 0, 0], DEFAULT_NAN),
    ("so does a negative number's logarithm in f16", ALL, KEEP, "v_log_f16 v0, -1.0", [0; 3], 0xfe00),
    ("arithmetic quiets a NaN and keeps its payload", ALL, KEEP, "v_fma_f32 v0, 1.0, v1, 2.0", [SIGNALLING, 0, 0], QUIET),
    ("v_med3 drops the first zero, whatever its sign", ALL, KEEP, "v_med3_f32 v0, v1, 0, -1.0", [0x8000_0000, 0, 0], 0),
    ("a quiet NaN loses to a number", ALL, KEEP, "v_max_f32 v0, v1, v2", [QUIET, ONE, 0], ONE),
    ("in IEEE mode a signalling NaN wins", ALL, KEEP, "v_max_f32 v0, v1, v2", [ONE, SIGNALLING, 0], QUIET),
    ("otherwise it loses", ALL, BARE, "v_max_f32 v0, v1, v2", [ONE, SIGNALLING, 0], ONE),
    ("neg only flips a NaN's sign", ALL, FLUSH, "v_cndmask_b32_e64 v0, 0, -v1, vcc", [SIGNALLING, 0, 0], 0xff80_0123),

    ("nothing happens", ALL, KEEP, "v_nop; v_clrexcp", [0; 3], 0xdead_beef),
];

fn case(&(name, _, mode, code, sources, result): &Rule) -> Case {
    Case::new(code)
        .named(name)
        .given(move |wave| {
            (wave.mode, wave.vcc, wave.v[0]) = (mode, u64::MAX, [0xdead_beef; LANES]);
            wave.v[1..4].copy_from_slice(&sources.map(|value| [value; LANES]));
        })
        .check(move |wave, actual| {
            (wave.v[0], wave.scc) = ([result; LANES], actual.scc);
            wave.v[4..8].copy_from_slice(&actual.v[4..8]);
            Ok(())
        })
}

/// The moves that have two results, or that reach the accumulation registers.
fn moves() -> [Case; 3] {
    let swap = Case::new("v_swap_b32 v0, v1").expect(|wave| {
        let old = wave.v[0];
        wave.write(0, |wave, lane| wave.v[1][lane]);
        wave.write(1, |_, lane| old[lane]);
    });
    let write =
        Case::new("v_accvgpr_write_b32 a1, -2.0; v_accvgpr_read_b32 v2, a0").expect(|wave| {
            wave.active().for_each(|lane| wave.a[1][lane] = 0xc000_0000);
            wave.write(2, |wave, lane| wave.a[0][lane]);
        });
    let copy = Case::new("v_accvgpr_mov_b32 a1, a0").expect(|wave| {
        wave.active()
            .for_each(|lane| wave.a[1][lane] = wave.a[0][lane])
    });
    [swap, write.agprs(2), copy.agprs(2)].map(|case| case.given(|wave| wave.exec = wave.pair(0)))
}

pub fn cases(processor: Processor) -> Vec<Case> {
    let applies = |rule: &&Rule| rule.1.contains(&processor.generation());
    let all = RULES.iter().filter(applies).map(case).chain(moves());
    all.filter(|case| case.mnemonics().all(|name| has(processor, name)))
        .collect()
}
