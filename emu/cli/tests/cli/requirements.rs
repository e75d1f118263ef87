//! What `info` says that a kernel needs, and the launches that are refused for it.

use gcnemu_conformance::{tool_output, tool_text};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("capabilities", capabilities),
    ("reachable_code", reachable_code),
    ("compiled_calls", compiled_calls),
    ("resources", resources),
    ("images_on_gfx942", images_on_gfx942),
    ("wrong_target", wrong_target),
];

/// Writes k.o, whose kernel `k` is `code`. Lines end with `;`.
fn assemble(scratch: &Scratch, target: &str, code: &str, vgprs: u32, directives: &str) {
    let mut directives = format!(".amdhsa_next_free_vgpr {vgprs}; {directives}");
    if ["gfx90a", "gfx942", "gfx950"].contains(&target) {
        directives += "; .amdhsa_accum_offset 16";
    }
    let source = format!(
        ".text; .globl k; .p2align 8; .type k, @function; k: {code}; s_endpgm
         .rodata; .p2align 6; .amdhsa_kernel k; .amdhsa_next_free_sgpr 32; {directives}
         .end_amdhsa_kernel"
    );
    let flags = format!("-x assembler -target amdgcn-amd-amdhsa -mcpu={target} -c - -o -");
    let object = tool_output("clang-22", flags.split(' '), source.replace(';', "\n"));
    scratch.write("k.o", object.unwrap());
}

fn requirements(scratch: &Scratch, input: &str) -> Value {
    let mut report = scratch
        .gcnemu(&format!("info {input} --json"))
        .exits(0)
        .json();
    report["kernels"][0]["requirements"].take()
}

fn names(requirements: &Value) -> Vec<&str> {
    let needs = requirements["needs"].as_array().unwrap();
    needs
        .iter()
        .map(|need| need["name"].as_str().unwrap())
        .collect()
}

/// The targets that are said to have an instruction are those for which LLVM assembles it.
fn capabilities(scratch: &Scratch) {
    #[rustfmt::skip]
    let samples: &[(&str, &str, &[&str])] = &[
        ("gfx900", "v_cvt_f16_f32 v0, v1", &[]),
        ("gfx700", "flat_load_dword v0, v[2:3]", &["flat"]),
        ("gfx900", "global_load_dword v0, v[2:3], off", &["global and scratch"]),
        ("gfx600", "buffer_load_dword v0, v[2:3], s[0:3], 0 addr64", &["addr64"]),
        ("gfx803", "s_store_dword s0, s[2:3], 0", &["scalar stores"]),
        ("gfx908", "buffer_atomic_add_f32 v0, off, s[0:3], 0", &["float atomic add"]),
        ("gfx900", "ds_read_b32 v0, v1 gds", &["GDS"]),
        ("gfx900", "image_load v0, v[2:3], s[0:7] dmask:1", &["images"]),
        ("gfx900", "v_mov_b32 v0, v1 row_shr:1", &["DPP"]),
        ("gfx803", "v_mov_b32_sdwa v0, v1 src0_sel:BYTE_1", &["SDWA"]),
        ("gfx900", "v_add_u16 v0, v1, v2", &["int16"]),
        ("gfx900", "v_add_f16 v0, v1, v2", &["fp16"]),
        ("gfx900", "v_pk_add_f16 v0, v1, v2", &["fp16", "packed math"]),
        ("gfx90a", "v_pk_add_f32 v[0:1], v[2:3], v[4:5]", &["packed math", "v_pk_add_f32"]),
        ("gfx900", "v_mad_mix_f32 v0, v1, v2, v3", &["fp16", "mixed precision", "v_mad_mix_f32"]),
        ("gfx906", "v_dot4_u32_u8 v0, v1, v2, v3", &["dot"]),
        ("gfx908", "v_accvgpr_read_b32 v0, a0", &["AGPRs"]),
        ("gfx908", "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]", &["MFMA"]),
        ("gfx942", "v_smfmac_f32_16x16x32_bf16 v[0:3], v[4:5], v[6:9], v10", &["MFMA", "sparse MFMA", "bf16"]),
        ("gfx942", "v_cvt_f32_fp8 v0, v1", &["fp8"]),
        ("gfx950", "v_cvt_scalef32_pk_f32_fp4 v[0:1], v2, v3", &["fp6 and fp4"]),
        ("gfx803", "v_movrels_b32 v0, v1", &["v_movrels_b32"]),
    ];
    let lines = Vec::from_iter(samples.iter().map(|&(_, line, _)| line)).join("\n");
    let compared = "gfx600 gfx700 gfx803 gfx900 gfx904 gfx906 gfx908 gfx90a gfx942 gfx950";
    let complaints = compared.split(' ').map(|target| {
        let flags = format!("-x assembler -target amdgcn-amd-amdhsa -mcpu={target} -c - -o -");
        let output = gcnemu_conformance::run_tool("clang-22", flags.split(' '), &lines).unwrap();
        (target, String::from_utf8(output.stderr).unwrap())
    });
    let complaints: Vec<_> = complaints.collect();
    for (index, &(target, line, needs)) in samples.iter().enumerate() {
        assemble(scratch, target, line, 32, "");
        let found = requirements(scratch, "k.o");
        assert_eq!(names(&found), needs, "{line}");
        for (other, errors) in &complaints {
            let assembles = !errors.contains(&format!("<stdin>:{}:", index + 1));
            let is_listed = found["targets"].as_array().unwrap().contains(&json!(other));
            assert_eq!(is_listed, assembles, "`{line}` on {other}");
        }
    }
}

fn reachable_code(scratch: &Scratch) {
    let code = "
        s_branch 1f; v_dot4_u32_u8 v0, v1, v2, v3; .long -1
        1: s_cbranch_scc1 2f; s_call_b64 s[30:31], 3f; s_cbranch_vccz 1b
        s_getpc_b64 s[0:1]; 4: s_add_u32 s0, s0, 5f - 4b; s_addc_u32 s1, s1, 0; s_setpc_b64 s[0:1]
        v_pk_add_u16 v0, v1, v2
        2: v_mov_b32 v0, v1 row_shr:1; s_endpgm; v_pk_add_u16 v0, v1, v2
        3: flat_load_dword v0, v[2:3]; s_setpc_b64 s[30:31]; v_pk_add_u16 v0, v1, v2
        5: v_add_f16 v0, v1, v2";
    assemble(scratch, "gfx906", code, 8, "");
    let found = requirements(scratch, "k.o");
    let mut needs = names(&found);
    needs.sort();
    assert_eq!(needs, ["DPP", "flat", "fp16", "s_call_b64"]);
    assert_eq!(found["complete"], true);

    let code = "s_getpc_b64 s[0:1]; s_mov_b32 s0, s4; s_swappc_b64 s[30:31], s[0:1]";
    assemble(scratch, "gfx906", code, 8, "");
    assert_eq!(requirements(scratch, "k.o")["complete"], false);
    scratch.gcnemu("info k.o").says("calls through pointers");
}

/// A function with default visibility is called through the global offset table.
fn compiled_calls(scratch: &Scratch) {
    let source = "
        __attribute__((noinline, visibility(VISIBILITY)))
        uint dot4(uint a) { return __builtin_amdgcn_udot4(a, a, a, false); }
        uint unused(uint a) { return __builtin_amdgcn_mov_dpp(a, 0x111, 15, 15, false); }
        kernel void k(global uint *data) { *data = dot4(*data); }";
    for visibility in ["\"hidden\"", "\"default\""] {
        let path = scratch.path("k.so").display().to_string();
        let flags = "-x cl -target amdgcn-amd-amdhsa -mcpu=gfx906 -O2 -nogpulib - -o";
        let source = source.replace("VISIBILITY", visibility);
        tool_output("clang-22", flags.split(' ').chain([path.as_str()]), source).unwrap();
        let found = requirements(scratch, "k.so");
        assert_eq!(found["complete"], true);
        assert!(!names(&found).contains(&"DPP"));

        let dot = &found["needs"][names(&found)
            .iter()
            .position(|&name| name == "dot")
            .unwrap()];
        let listing = tool_text("llvm-objdump-22", ["-d", &path], "").unwrap();
        let address = format!("// {:012X}:", dot["address"].as_u64().unwrap());
        let line = listing
            .lines()
            .find(|line| line.contains(&address))
            .unwrap();
        assert!(
            line.contains(dot["instruction"].as_str().unwrap()),
            "{line}"
        );
    }
}

fn resources(scratch: &Scratch) {
    let lds = ".amdhsa_group_segment_fixed_size 40000";
    assemble(scratch, "gfx90a", "ds_read_b32 v0, v1", 300, lds);
    let found = requirements(scratch, "k.o");
    assert_eq!(names(&found), ["LDS", "VGPRs"]);
    assert_eq!(found["needs"][0]["amount"], 40000);
    assert_eq!(found["needs"][0]["instruction"], "ds_read_b32 v0, v1");
    assert_eq!(found["needs"][0]["targets"][0], "gfx700");
    assert_eq!(found["targets"][0], "gfx90a");

    scratch
        .gcnemu("run k.o --block 256 --shared 25536")
        .exits(0);
    let ran = scratch.gcnemu("run k.o --block 257");
    ran.refuses("304 VGPRs in workgroups of 257, but gfx90a has 256")
        .never_says("LDS");

    let directives = format!("{lds}; .amdhsa_private_segment_fixed_size 200000");
    assemble(scratch, "gfx900", "s_nop 0", 100, &directives);
    scratch
        .gcnemu("run k.o --block 64,32 --shared 25537")
        .refuses("65537 bytes of LDS, but gfx900 has 65536")
        .says("200000 bytes of scratch")
        .says("a workgroup size of 2048, but gfx900 has 1024")
        .says("100 VGPRs");
}

fn images_on_gfx942(scratch: &Scratch) {
    let source = "
        define amdgpu_kernel void @k(<8 x i32> %image, ptr addrspace(1) %out) {
          %texel = call float @llvm.amdgcn.image.load.1d.f32.i32(i32 1, i32 0, <8 x i32> %image, i32 0, i32 0)
          store float %texel, ptr addrspace(1) %out
          ret void
        }";
    let flags = "-x ir -target amdgcn-amd-amdhsa -mcpu=gfx942 -O2 -nogpulib -c - -o -";
    scratch.write(
        "k.o",
        tool_output("clang-22", flags.split(' '), source).unwrap(),
    );
    scratch
        .gcnemu("run k.o --arg u32x8=0 --arg f32:1 --shared 70000")
        .refuses("gfx942 lacks images, needed by `image_load ")
        .says("70000 bytes of LDS");
    let found = requirements(scratch, "k.o");
    assert!(names(&found).contains(&"images"));
    assert!(
        !found["targets"]
            .as_array()
            .unwrap()
            .contains(&json!("gfx942"))
    );
}

fn wrong_target(scratch: &Scratch) {
    let code = "v_dot4_u32_u8 v0, v1, v2, v3; v_mov_b32 v0, v1 row_shr:1";
    assemble(
        scratch,
        "gfx906",
        code,
        8,
        ".amdhsa_group_segment_fixed_size 40000",
    );
    scratch
        .gcnemu("run k.o --target gfx600")
        .refuses("is for gfx906, not gfx600")
        .says("gfx600 lacks dot, needed by `v_dot4_u32_u8 v0, v1, v2, v3` at 0x")
        .says("gfx600 lacks DPP")
        .says("40000 bytes of LDS, but gfx600 has 32768");
    let ran = scratch.gcnemu("run k.o --target gfx900");
    ran.refuses("gfx900 lacks dot").never_says("DPP");
    let ran = scratch.gcnemu("run k.o --target gfx908");
    ran.refuses("build it again for gfx908");
}
