//! Version 2's 256-byte kernel header, and the fields of `.amd_kernel_code_t`.

use gcnemu_isa_decode::Processor;

use super::bits::{Bits, bits};
use super::identity::isa_version;

pub const SIZE: usize = 256;

const RSRC1: u16 = 48;
const RSRC2: u16 = 52;
const PROPERTIES: u16 = 56;

/// A name, an older name that is still read, and the place.
#[rustfmt::skip]
pub const FIELDS: &[(&str, &str, Bits)] = &[
    ("amd_code_version_major",              "kernel_code_version_major",        bits(0, 0, 32)),
    ("amd_code_version_minor",              "kernel_code_version_minor",        bits(4, 0, 32)),
    ("amd_machine_kind",                    "machine_kind",                     bits(8, 0, 16)),
    ("amd_machine_version_major",           "machine_version_major",            bits(10, 0, 16)),
    ("amd_machine_version_minor",           "machine_version_minor",            bits(12, 0, 16)),
    ("amd_machine_version_stepping",        "machine_version_stepping",         bits(14, 0, 16)),
    ("kernel_code_entry_byte_offset",       "",                                 bits(16, 0, 64)),
    ("kernel_code_prefetch_byte_size",      "",                                 bits(32, 0, 64)),
    ("granulated_workitem_vgpr_count",      "compute_pgm_rsrc1_vgprs",          bits(RSRC1, 0, 6)),
    ("granulated_wavefront_sgpr_count",     "compute_pgm_rsrc1_sgprs",          bits(RSRC1, 6, 4)),
    ("priority",                            "compute_pgm_rsrc1_priority",       bits(RSRC1, 10, 2)),
    ("float_mode",                          "compute_pgm_rsrc1_float_mode",     bits(RSRC1, 12, 8)),
    ("priv",                                "compute_pgm_rsrc1_priv",           bits(RSRC1, 20, 1)),
    ("enable_dx10_clamp",                   "compute_pgm_rsrc1_dx10_clamp",     bits(RSRC1, 21, 1)),
    ("debug_mode",                          "compute_pgm_rsrc1_debug_mode",     bits(RSRC1, 22, 1)),
    ("enable_ieee_mode",                    "compute_pgm_rsrc1_ieee_mode",      bits(RSRC1, 23, 1)),
    ("enable_wgp_mode",                     "compute_pgm_rsrc1_wgp_mode",       bits(RSRC1, 29, 1)),
    ("enable_mem_ordered",                  "compute_pgm_rsrc1_mem_ordered",    bits(RSRC1, 30, 1)),
    ("enable_fwd_progress",                 "compute_pgm_rsrc1_fwd_progress",   bits(RSRC1, 31, 1)),
    ("enable_sgpr_private_segment_wave_byte_offset", "compute_pgm_rsrc2_scratch_en", bits(RSRC2, 0, 1)),
    ("user_sgpr_count",                     "compute_pgm_rsrc2_user_sgpr",      bits(RSRC2, 1, 5)),
    ("enable_trap_handler",                 "compute_pgm_rsrc2_trap_handler",   bits(RSRC2, 6, 1)),
    ("enable_sgpr_workgroup_id_x",          "compute_pgm_rsrc2_tgid_x_en",      bits(RSRC2, 7, 1)),
    ("enable_sgpr_workgroup_id_y",          "compute_pgm_rsrc2_tgid_y_en",      bits(RSRC2, 8, 1)),
    ("enable_sgpr_workgroup_id_z",          "compute_pgm_rsrc2_tgid_z_en",      bits(RSRC2, 9, 1)),
    ("enable_sgpr_workgroup_info",          "compute_pgm_rsrc2_tg_size_en",     bits(RSRC2, 10, 1)),
    ("enable_vgpr_workitem_id",             "compute_pgm_rsrc2_tidig_comp_cnt", bits(RSRC2, 11, 2)),
    ("enable_exception_msb",                "compute_pgm_rsrc2_excp_en_msb",    bits(RSRC2, 13, 2)),
    ("granulated_lds_size",                 "compute_pgm_rsrc2_lds_size",       bits(RSRC2, 15, 9)),
    ("enable_exception",                    "compute_pgm_rsrc2_excp_en",        bits(RSRC2, 24, 7)),
    ("enable_sgpr_private_segment_buffer",  "",                                 bits(PROPERTIES, 0, 1)),
    ("enable_sgpr_dispatch_ptr",            "",                                 bits(PROPERTIES, 1, 1)),
    ("enable_sgpr_queue_ptr",               "",                                 bits(PROPERTIES, 2, 1)),
    ("enable_sgpr_kernarg_segment_ptr",     "",                                 bits(PROPERTIES, 3, 1)),
    ("enable_sgpr_dispatch_id",             "",                                 bits(PROPERTIES, 4, 1)),
    ("enable_sgpr_flat_scratch_init",       "",                                 bits(PROPERTIES, 5, 1)),
    ("enable_sgpr_private_segment_size",    "",                                 bits(PROPERTIES, 6, 1)),
    ("enable_sgpr_grid_workgroup_count_x",  "",                                 bits(PROPERTIES, 7, 1)),
    ("enable_sgpr_grid_workgroup_count_y",  "",                                 bits(PROPERTIES, 8, 1)),
    ("enable_sgpr_grid_workgroup_count_z",  "",                                 bits(PROPERTIES, 9, 1)),
    ("enable_wavefront_size32",             "",                                 bits(PROPERTIES, 10, 1)),
    ("enable_ordered_append_gds",           "",                                 bits(PROPERTIES, 16, 1)),
    ("private_element_size",                "",                                 bits(PROPERTIES, 17, 2)),
    ("is_ptr64",                            "",                                 bits(PROPERTIES, 19, 1)),
    ("is_dynamic_callstack",                "",                                 bits(PROPERTIES, 20, 1)),
    ("is_debug_enabled",                    "",                                 bits(PROPERTIES, 21, 1)),
    ("is_xnack_enabled",                    "",                                 bits(PROPERTIES, 22, 1)),
    ("workitem_private_segment_byte_size",  "",                                 bits(60, 0, 32)),
    ("workgroup_group_segment_byte_size",   "",                                 bits(64, 0, 32)),
    ("gds_segment_byte_size",               "",                                 bits(68, 0, 32)),
    ("kernarg_segment_byte_size",           "",                                 bits(72, 0, 64)),
    ("workgroup_fbarrier_count",            "",                                 bits(80, 0, 32)),
    ("wavefront_sgpr_count",                "",                                 bits(84, 0, 16)),
    ("workitem_vgpr_count",                 "",                                 bits(86, 0, 16)),
    ("reserved_vgpr_first",                 "",                                 bits(88, 0, 16)),
    ("reserved_vgpr_count",                 "",                                 bits(90, 0, 16)),
    ("reserved_sgpr_first",                 "",                                 bits(92, 0, 16)),
    ("reserved_sgpr_count",                 "",                                 bits(94, 0, 16)),
    ("debug_wavefront_private_segment_offset_sgpr", "",                         bits(96, 0, 16)),
    ("debug_private_segment_buffer_sgpr",   "",                                 bits(98, 0, 16)),
    ("kernarg_segment_alignment",           "",                                 bits(100, 0, 8)),
    ("group_segment_alignment",             "",                                 bits(101, 0, 8)),
    ("private_segment_alignment",           "",                                 bits(102, 0, 8)),
    ("wavefront_size",                      "",                                 bits(103, 0, 8)),
    ("call_convention",                     "",                                 bits(104, 0, 32)),
    ("runtime_loader_kernel_symbol",        "",                                 bits(120, 0, 64)),
];

/// A field that is read and has no effect.
pub const IGNORED: &str = "max_scratch_backing_memory_byte_size";

pub fn field(name: &str) -> Option<Bits> {
    let found = FIELDS
        .iter()
        .find(|(new, old, _)| [*new, *old].contains(&name));
    found.map(|&(_, _, bits)| bits)
}

/// Whether this setting makes sense only from gfx10 on. LLVM overlooks the older names.
pub fn needs_gfx10(name: &str, value: u64) -> bool {
    match name {
        "wavefront_size" => value == 5,
        "enable_wavefront_size32" | "enable_wgp_mode" => value != 0,
        "enable_mem_ordered" | "enable_fwd_progress" => value != 0,
        _ => false,
    }
}

/// The header that an empty block gives.
pub fn defaults(processor: Processor) -> [u8; SIZE] {
    let [major, minor, stepping] = isa_version(processor).map(u64::from);
    let mut header = [0; SIZE];
    for (name, _, bits) in FIELDS {
        let value = match *name {
            "amd_code_version_major" | "amd_machine_kind" => 1,
            "amd_code_version_minor" => 2,
            "amd_machine_version_major" => major,
            "amd_machine_version_minor" => minor,
            "amd_machine_version_stepping" => stepping,
            "kernel_code_entry_byte_offset" => SIZE as u64,
            "wavefront_size" => 6,
            "call_convention" => u64::MAX,
            name if name.ends_with("_segment_alignment") => 4,
            _ => 0,
        };
        bits.set(&mut header, value);
    }
    header
}

/// Whether a block of fields can give this header.
pub fn is_expressible(header: &[u8]) -> bool {
    let mut rebuilt = [0; SIZE];
    for (name, _, bits) in FIELDS {
        if !needs_gfx10(name, bits.get(header)) {
            bits.set(&mut rebuilt, bits.get(header));
        }
    }
    rebuilt == header
}
