//! Each field of a descriptor, against the assembler directive that sets it.

use gcnemu_conformance::{Trial, tool_output, trial};
use gcnemu_object::{CodeObject, Descriptor};
use pretty_assertions::assert_eq;

use crate::support::*;

pub fn trials() -> Vec<Trial> {
    vec![
        trial("descriptors::fields", LLVM, fields),
        trial("descriptors::registers", LLVM, registers),
        trial("descriptors::version_2", &["clang-15"], version_2),
    ]
}

fn descriptor(processor: &str, directives: &str) -> Outcome<Descriptor> {
    let lines = directives
        .split(", ")
        .map(|line| format!(".amdhsa_{line}\n"));
    let bytes = assemble(&bare_kernel(&String::from_iter(lines)), processor)?;
    let code = CodeObject::parse(&bytes)?;
    let kernel = &code.kernels()[0];
    assert_eq!((kernel.entry_offset, &kernel.arguments), (0, &None));
    Ok(kernel.descriptor)
}

type Change = fn(&mut Descriptor);

#[rustfmt::skip]
const CHANGES: &[(&str, Change)] = &[
    ("group_segment_fixed_size 1234", |d| d.lds_bytes = 1234),
    ("private_segment_fixed_size 48", |d| d.scratch_bytes = 48),
    ("kernarg_size 72", |d| d.kernarg_bytes = 72),
    ("tg_split 1", |d| d.tg_split = true),
    ("uses_dynamic_stack 1", |d| d.dynamic_stack = true),
    ("float_round_mode_32 1", |d| d.float_mode.round_32 = 1),
    ("float_round_mode_16_64 2", |d| d.float_mode.round_16_64 = 2),
    ("float_denorm_mode_32 2", |d| d.float_mode.denormal_32 = 2),
    ("float_denorm_mode_16_64 1", |d| d.float_mode.denormal_16_64 = 1),
    ("dx10_clamp 0", |d| d.float_mode.dx10_clamp = false),
    ("ieee_mode 0", |d| d.float_mode.ieee = false),
    ("fp16_overflow 1", |d| d.float_mode.fp16_overflow = true),
    ("exception_fp_ieee_invalid_op 1, exception_int_div_zero 1", |d| d.exceptions = 0x41),
    ("user_sgpr_private_segment_buffer 1", |d| (d.user_sgprs.private_segment_buffer, d.user_sgpr_count) = (true, 4)),
    ("user_sgpr_dispatch_ptr 1", |d| (d.user_sgprs.dispatch_ptr, d.user_sgpr_count) = (true, 2)),
    ("user_sgpr_queue_ptr 1", |d| (d.user_sgprs.queue_ptr, d.user_sgpr_count) = (true, 2)),
    ("user_sgpr_kernarg_segment_ptr 1", |d| (d.user_sgprs.kernarg_segment_ptr, d.user_sgpr_count) = (true, 2)),
    ("user_sgpr_dispatch_id 1", |d| (d.user_sgprs.dispatch_id, d.user_sgpr_count) = (true, 2)),
    ("user_sgpr_flat_scratch_init 1", |d| (d.user_sgprs.flat_scratch_init, d.user_sgpr_count) = (true, 2)),
    ("user_sgpr_private_segment_size 1", |d| (d.user_sgprs.private_segment_size, d.user_sgpr_count) = (true, 1)),
    ("user_sgpr_kernarg_preload_length 5", |d| (d.kernarg_preload_dwords, d.user_sgpr_count) = (5, 5)),
    ("user_sgpr_kernarg_preload_offset 3", |d| d.kernarg_preload_offset_dwords = 3),
    ("system_sgpr_workgroup_id_x 0", |d| d.system_sgprs.workgroup_id[0] = false),
    ("system_sgpr_workgroup_id_y 1", |d| d.system_sgprs.workgroup_id[1] = true),
    ("system_sgpr_workgroup_id_z 1", |d| d.system_sgprs.workgroup_id[2] = true),
    ("system_sgpr_workgroup_info 1", |d| d.system_sgprs.workgroup_info = true),
    ("system_sgpr_private_segment_wavefront_offset 1", |d| d.system_sgprs.private_segment = true),
    ("system_vgpr_workitem_id 2", |d| d.workitem_id_dimensions = 3),
];

fn fields() -> Outcome {
    let required = "next_free_vgpr 8, next_free_sgpr 8, accum_offset 4";
    let plain = descriptor("gfx90a", required)?;
    for (directives, change) in CHANGES {
        let mut expected = plain;
        change(&mut expected);
        assert_ne!(expected, plain, "{directives}");
        let found = descriptor("gfx90a", &format!("{required}, {directives}"))?;
        assert_eq!(found, expected, "{directives}");
        let filled = found.user_sgprs.count() + found.kernarg_preload_dwords;
        assert_eq!(filled, found.user_sgpr_count);
    }
    Ok(())
}

/// 33 VGPRs, and 18 SGPRs with up to 6 special ones, in the granules of LLVM's manual.
fn registers() -> Outcome {
    for (processor, more, expected) in [
        ("gfx700", "", (36, 24, None)),
        ("gfx803", "", (36, 24, None)),
        ("gfx908", "", (36, 32, None)),
        ("gfx942", ", accum_offset 20", (40, 32, Some(20))),
    ] {
        let found = descriptor(
            processor,
            &format!("next_free_vgpr 33, next_free_sgpr 18{more}"),
        )?;
        assert_eq!((found.vgprs, found.sgprs, found.accum_offset), expected);
    }
    Ok(())
}

fn version_2() -> Outcome {
    let source = r#"
        .hsa_code_object_version 2, 1
        .hsa_code_object_isa 8, 0, 4, "AMD", "AMDGPU"
        .p2align 8
        .amdgpu_hsa_kernel k
        k: .amd_kernel_code_t
            enable_sgpr_grid_workgroup_count_y = 1
            user_sgpr_count = 1
            private_element_size = 3
            is_dynamic_callstack = 1
            kernarg_segment_byte_size = 24
            workgroup_group_segment_byte_size = 512
            workitem_private_segment_byte_size = 32
        .end_amd_kernel_code_t
        s_endpgm
        .amd_amdgpu_hsa_metadata
        Version: [1, 0]
        Kernels:
          - Name: k
            SymbolName: k@kd
            DebugProps: { DebuggerABIVersion: [1, 0], ReservedNumVGPRs: 4, ReservedFirstVGPR: 7 }
        .end_amd_amdgpu_hsa_metadata
    "#;
    let options =
        "-target amdgcn-amd-amdhsa -mcpu=gfx803 -mcode-object-version=2 -x assembler -c - -o -";
    let code = CodeObject::parse(&tool_output("clang-15", options.split(' '), source)?)?;
    assert_eq!(code.target().to_string(), "gfx803");
    let (kernel, found) = (&code.kernels()[0], code.kernels()[0].descriptor);
    assert_eq!(
        (found.kernarg_bytes, found.lds_bytes, found.scratch_bytes),
        (24, 512, 32)
    );
    assert_eq!(found.user_sgprs.grid_workgroup_count, [false, true, false]);
    assert_eq!(
        (found.private_element_bytes, found.dynamic_stack),
        (16, true)
    );
    let debug = kernel.metadata.debug.as_ref().ok_or("no DebugProps")?;
    assert_eq!(
        (debug.reserved_vgprs, debug.first_reserved_vgpr),
        (4, Some(7))
    );
    Ok(())
}
