//! What single instructions cost, as a kernel reads it from the clock.

use gcnemu::{BuildOptions, CodeObject, Launch};
use gcnemu_conformance::timing::Bench;
use gcnemu_conformance::{Failed, Trial, trial};
use gcnemu_device::Card;
use gcnemu_isa_decode::Generation;
use gcnemu_timing::Options;

/// A card, an instruction, and the cycles that each takes with one wave on a SIMD and with two.
/// From CLRX's timings, AMD's matrix instruction calculator and rocprofiler-compute's issue rates.
#[rustfmt::skip]
const COSTS: &[(&str, &str, [u32; 2])] = &[
    ("mi210", "v_mov_b32 v1, v2", [4, 8]),
    ("mi210", "s_mov_b32 s20, s21", [4, 8]),
    ("mi210", "s_nop 0", [4, 4]),
    ("mi210", "s_nop 3", [16, 16]),
    ("mi210", "v_mov_b32 v1, v2\n s_mov_b32 s20, s21", [8, 8]),
    ("hd7970", "v_fma_f32 v1, v2, v2, v2", [4, 8]),
    ("r9-nano", "v_fma_f32 v1, v2, v2, v2", [16, 32]),
    ("r9-nano", "v_rcp_f32 v1, v2", [16, 32]),
    ("r9-nano", "v_mul_lo_u32 v1, v2, v2", [16, 32]),
    ("hd7970", "v_add_f64 v[2:3], v[4:5], v[4:5]", [8, 16]),
    ("hd7970", "v_mul_f64 v[2:3], v[4:5], v[4:5]", [16, 32]),
    ("r9-290x", "v_mul_f64 v[2:3], v[4:5], v[4:5]", [32, 64]),
    ("rx580", "v_mul_f64 v[2:3], v[4:5], v[4:5]", [64, 128]),
    ("r9-nano", "s_branch 1\n s_nop 0", [20, 20]),
    ("mi100", "v_mfma_f32_16x16x16f16 a[0:3], v[2:3], v[2:3], a[0:3]", [32, 64]),
    ("mi210", "v_mfma_f32_32x32x8bf16_1k a[0:15], v[2:3], v[2:3], a[0:15]", [64, 128]),
    ("mi210", "v_mfma_f64_4x4x4f64 a[0:1], v[2:3], v[2:3], a[0:1]", [16, 32]),
    ("mi300x", "v_mfma_f32_32x32x16_fp8_fp8 a[0:15], v[2:3], v[2:3], a[0:15]", [32, 64]),
    ("mi300x", "v_smfmac_f32_16x16x32_f16 a[0:3], v[2:3], v[4:7], v1", [16, 32]),
    // Vector instructions run beside a product of halves, but not beside one of floats.
    ("mi300x", "v_mfma_f32_32x32x8_f16 a[0:15], v[2:3], v[2:3], a[0:15]\n v_mov_b32 v1, v2", [32, 64]),
    ("mi300x", "v_mfma_f32_16x16x4_f32 a[0:3], v2, v2, a[0:3]\n v_mov_b32 v1, v2", [36, 72]),
];

const REPEATS: u32 = 400;

/// The longest that any wave of a workgroup takes, for each repeat.
fn cycles(device: &str, instruction: &str, waves_per_simd: u32) -> Result<u32, Failed> {
    let card = Card::open(device)?;
    let has_one_file = card.processor.generation() >= Generation::Cdna2;
    let agprs = if has_one_file {
        ".amdhsa_accum_offset 16"
    } else {
        ""
    };
    let source = format!(
        ".globl timed\n .p2align 8\n .type timed,@function\n timed:
        s_load_dwordx2 s[8:9], s[0:1], 0\n s_memtime s[12:13]\n s_waitcnt lgkmcnt(0)
        .rept {REPEATS}\n {instruction}\n .endr
        s_memtime s[14:15]\n s_waitcnt lgkmcnt(0)\n s_sub_u32 s14, s14, s12
        s_mov_b32 s10, 4\n s_mov_b32 s11, 0x20000\n v_mov_b32 v1, s14
        buffer_atomic_umax v1, off, s[8:11], 0\n s_endpgm
        .rodata\n .p2align 6\n .amdhsa_kernel timed\n .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_next_free_vgpr 32\n .amdhsa_next_free_sgpr 24\n {agprs}\n .end_amdhsa_kernel"
    );
    let code = CodeObject::assemble(&source, &BuildOptions::new().target(card.processor.name()))?;
    let mut bench = Bench::new(card, &code)?;
    let longest = bench.gpu.upload(&[0u32])?;
    let launch = Launch::workgroups(&[1], &[256 * waves_per_simd]).arg(longest);
    let options = Options {
        is_warm: true,
        ..Options::default()
    };
    bench.profile("timed", &launch, options)?;
    Ok(bench.gpu.download::<u32>(longest)?[0] / REPEATS)
}

pub fn trials() -> Vec<Trial> {
    vec![trial("costs", &[], || {
        for &(device, instruction, expected) in COSTS {
            let found = [
                cycles(device, instruction, 1)?,
                cycles(device, instruction, 2)?,
            ];
            assert_eq!(found, expected, "{instruction} on {device}");
        }
        Ok(())
    })]
}
