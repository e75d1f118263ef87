//! The words that stand for the values of fields, in the order of those values.

use crate::Generation::{self, *};

pub const SELECTS: [&str; 7] = [
    "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD",
];
pub const UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
pub const INDEX_MODES: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];

pub const DATA_FORMATS: [&str; 16] = [
    "INVALID",
    "8",
    "16",
    "8_8",
    "32",
    "16_16",
    "10_11_11",
    "11_11_10",
    "10_10_10_2",
    "2_10_10_10",
    "8_8_8_8",
    "32_32",
    "16_16_16_16",
    "32_32_32",
    "32_32_32_32",
    "RESERVED_15",
];

pub fn number_formats(generation: Generation) -> [&'static str; 8] {
    let sixth = if generation < Gfx8 {
        "SNORM_OGL"
    } else {
        "RESERVED_6"
    };
    [
        "UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", sixth, "FLOAT",
    ]
}

/// GLC, SLC and SCC of a vector access.
pub fn cache_bits(generation: Generation) -> [&'static str; 3] {
    if generation >= Cdna3 {
        ["sc0", "nt", "sc1"]
    } else {
        ["glc", "slc", "scc"]
    }
}

pub fn hardware_register_name(generation: Generation, id: u16) -> Option<&'static str> {
    let (name, since) = match id {
        1 => ("MODE", Gfx6),
        2 => ("STATUS", Gfx6),
        3 => ("TRAPSTS", Gfx6),
        4 => ("HW_ID", Gfx6),
        5 => ("GPR_ALLOC", Gfx6),
        6 => ("LDS_ALLOC", Gfx6),
        7 => ("IB_STS", Gfx6),
        15 => ("SH_MEM_BASES", Gfx9),
        16 => ("TBA_LO", Gfx9),
        17 => ("TBA_HI", Gfx9),
        18 => ("TMA_LO", Gfx9),
        19 => ("TMA_HI", Gfx9),
        20 => ("XCC_ID", Cdna3),
        21 => ("SQ_PERF_SNAPSHOT_DATA", Cdna3),
        22 => ("SQ_PERF_SNAPSHOT_DATA1", Cdna3),
        23 => ("SQ_PERF_SNAPSHOT_PC_LO", Cdna3),
        24 => ("SQ_PERF_SNAPSHOT_PC_HI", Cdna3),
        _ => return None,
    };
    (generation >= since).then_some(name)
}

pub fn message_name(generation: Generation, id: u16) -> Option<&'static str> {
    let (name, since) = match id {
        1 => ("INTERRUPT", Gfx6),
        2 => ("GS", Gfx6),
        3 => ("GS_DONE", Gfx6),
        4 => ("SAVEWAVE", Gfx8),
        5 => ("STALL_WAVE_GEN", Gfx9),
        6 => ("HALT_WAVES", Gfx9),
        7 => ("ORDERED_PS_DONE", Gfx9),
        8 => ("EARLY_PRIM_DEALLOC", Gfx9),
        9 => ("GS_ALLOC_REQ", Gfx9),
        10 => ("GET_DOORBELL", Gfx9),
        15 => ("SYSMSG", Gfx6),
        _ => return None,
    };
    (generation >= since).then_some(name)
}

pub fn operation_name(generation: Generation, id: u16, operation: u16) -> Option<&'static str> {
    Some(match (id, operation) {
        (3, 0) => "GS_OP_NOP",
        (2 | 3, 1) => "GS_OP_CUT",
        (2 | 3, 2) => "GS_OP_EMIT",
        (2 | 3, 3) => "GS_OP_EMIT_CUT",
        (15, 1) => "SYSMSG_OP_ECC_ERR_INTERRUPT",
        (15, 2) => "SYSMSG_OP_REG_RD",
        (15, 3) if generation < Gfx9 => "SYSMSG_OP_HOST_TRAP_ACK",
        (15, 4) => "SYSMSG_OP_TTRACE_PC",
        _ => return None,
    })
}
