//! The metadata and occupancy that `info` shows.

use gcnemu_conformance::{tool_output, tool_text};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("version_2", version_2),
    ("later_versions", later_versions),
    ("occupancy", occupancy),
];

const VERSION_2: &str = r#"
.hsa_code_object_version 2,1
.hsa_code_object_isa 8,0,3,"AMD","AMDGPU"
.amd_amdgpu_hsa_metadata
Version: [1, 0]
Printf: ['1:1:4:%d\n']
Kernels:
  - Name: k
    SymbolName: 'k@kd'
    Language: OpenCL C
    LanguageVersion: [2, 0]
    Attrs: {ReqdWorkGroupSize: [8, 4, 2], WorkGroupSizeHint: [1, 2, 3], VecTypeHint: int4, RuntimeHandle: handle}
    Args:
      - {Name: n, TypeName: char, Size: 1, Align: 1, ValueKind: ByValue, ValueType: I8}
      - {Name: p, TypeName: 'float*', Size: 8, Align: 8, ValueKind: GlobalBuffer, AddrSpaceQual: Global,
         AccQual: ReadWrite, ActualAccQual: ReadOnly, IsConst: true, IsRestrict: true, IsVolatile: true}
      - {Size: 4, Align: 4, ValueKind: DynamicSharedPointer, PointeeAlign: 16, AddrSpaceQual: Local}
      - {Size: 8, Align: 8, ValueKind: HiddenPrintfBuffer}
    CodeProps: {KernargSegmentSize: 32, GroupSegmentFixedSize: 0, PrivateSegmentFixedSize: 0,
                KernargSegmentAlign: 8, WavefrontSize: 64, NumSGPRs: 9, NumVGPRs: 65,
                MaxFlatWorkGroupSize: 64, NumSpilledSGPRs: 3, NumSpilledVGPRs: 1}
    DebugProps: {DebuggerABIVersion: [1, 0], ReservedNumVGPRs: 4, ReservedFirstVGPR: 11,
                 PrivateSegmentBufferSGPR: 0, WavefrontPrivateSegmentOffsetSGPR: 7}
.end_amd_amdgpu_hsa_metadata
.text
.p2align 8
.amdgpu_hsa_kernel k
k:
.amd_kernel_code_t
    kernarg_segment_byte_size = 32
.end_amd_kernel_code_t
    s_endpgm
"#;

#[track_caller]
fn assert_includes(found: &Value, wanted: Value) {
    for (name, value) in wanted.as_object().unwrap() {
        assert_eq!(&found[name], value, "{name}");
    }
}

fn version_2(scratch: &Scratch) {
    let flags =
        "-triple=amdgcn-amd-amdhsa -mcpu=gfx803 --amdhsa-code-object-version=2 -filetype=obj";
    scratch.write(
        "k.o",
        tool_output("llvm-mc-15", flags.split(' '), VERSION_2).unwrap(),
    );
    let report = scratch.gcnemu("info k.o --json").exits(0).json();
    assert_includes(&report, json!({"version": 2, "printf": ["1:1:4:%d\\n"]}));
    let kernel = &report["kernels"][0];
    let facts = json!({
        "symbol": "k@kd", "language": "OpenCL C", "language_version": [2, 0],
        "required_workgroup_size": [8, 4, 2], "workgroup_size_hint": [1, 2, 3],
        "vector_type_hint": "int4", "runtime_handle": "handle", "kernarg_alignment": 8,
        "sgprs": 9, "vgprs": 65, "sgpr_spills": 3, "vgpr_spills": 1,
        "occupancy": {"waves_per_simd": 3, "limited_by": "VGPRs", "workgroup_size": 64},
        "debug": {
            "abi_version": [1, 0], "reserved_vgprs": 4, "first_reserved_vgpr": 11,
            "private_segment_buffer_sgpr": 0, "private_segment_offset_sgpr": 7,
        },
    });
    assert_includes(kernel, facts);
    let pointer = json!({
        "name": "p", "type": "float*", "kind": "buffer", "size": 8, "offset": 8, "alignment": 8,
        "value_kind": "global_buffer", "value_type": null, "address_space": "global",
        "pointee_alignment": null, "access": "read_write", "actual_access": "read_only",
        "const": true, "restrict": true, "volatile": true, "pipe": false,
    });
    assert_eq!(kernel["arguments"][1], pointer);
    assert_eq!(kernel["arguments"][2]["pointee_alignment"], 16);
    let hidden = json!({"value_kind": "hidden_printf_buffer", "offset": 24});
    assert_includes(&kernel["hidden_arguments"][0], hidden);

    scratch
        .gcnemu("info k.o")
        .says("1:1:4:%d")
        .says("symbol k@kd, language OpenCL C, language version [2,0]")
        .says("actual access read_only, const, restrict, volatile\n")
        .says("hidden_printf_buffer (8 bytes): offset 24")
        .says("first reserved vgpr 11")
        .says("3 SGPRs, 1 VGPR\n")
        .says("3 waves a SIMD, limited by VGPRs");
}

fn later_versions(scratch: &Scratch) {
    let source = r#"
        __attribute__((work_group_size_hint(4, 2, 1), vec_type_hint(float4)))
        kernel void k(char n, global const int *restrict p) { printf("%d", p[n]); }"#;
    scratch.write("k.cl", source);
    let report = scratch.gcnemu("info k.cl --json").exits(0).json();
    assert_eq!(report["printf"], json!(["1:1:4:%d"]));
    let kernel = &report["kernels"][0];
    let facts = json!({
        "symbol": "k.kd", "language": "OpenCL C", "workgroup_size_hint": [4, 2, 1],
        "vector_type_hint": "float4", "debug": null,
    });
    assert_includes(kernel, facts);
    let pointer =
        json!({"name": "p", "offset": 8, "const": true, "restrict": true, "volatile": false});
    assert_includes(&kernel["arguments"][1], pointer);
}

/// The compiler states the same figure in its listing.
fn occupancy(scratch: &Scratch) {
    for (body, limiter) in [
        ("", "wave slots"),
        (r#"__asm volatile("" ::: "v70");"#, "VGPRs"),
        (r#"local int a[5000]; __asm volatile("" :: "v"(a));"#, "LDS"),
    ] {
        let source = format!("kernel void k() {{ {body} }}");
        let flags = "-x cl -target amdgcn-amd-amdhsa -mcpu=gfx900 -O2 -nogpulib -S - -o -";
        let listing = tool_text("clang-22", flags.split(' '), &source).unwrap();
        let (_, rest) = listing.split_once("; Occupancy: ").unwrap();
        let waves = rest.lines().next().unwrap();
        scratch.write("k.cl", source);
        let ran = scratch.gcnemu("info k.cl");
        ran.says(&format!(
            " {waves} waves a SIMD, limited by {limiter}, in workgroups of 256"
        ));
    }
}
