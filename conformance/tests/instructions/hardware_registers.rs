//! `s_getreg` and `s_setreg`, and through IB_STS the counters of outstanding operations.

use gcnemu_isa_decode::{Generation, Generation::*, Processor};

use crate::harness::{Case, LANES};
use crate::memory::{LDS_BYTES, PRIVATE_BASE, SHARED_BASE};

fn read(field: &str, value: u32) -> Case {
    Case::new(format!("s_getreg_b32 s0, hwreg({field})")).expect(move |wave| wave.s[0] = value)
}

fn mode() -> Vec<Case> {
    vec![
        read("HW_REG_MODE", 0x3f0),
        read("HW_REG_MODE, 2, 3", 0b110).given(|wave| wave.mode = 0x3d9),
        Case::new("s_setreg_b32 hwreg(HW_REG_MODE, 2, 4), s0")
            .given(|wave| wave.s[0] = 0xffff_fff6)
            .expect(|wave| wave.mode = 0x3d8),
        Case::new("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1; v_add_f32 v0, 1.0, v1")
            .named("the next instruction rounds upwards")
            .given(|wave| wave.v[1] = [1e-20f32.to_bits(); LANES])
            .expect(|wave| (wave.mode, wave.v[0]) = (0x3f1, [1f32.next_up().to_bits(); LANES])),
        Case::new("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 14, 1), 1; v_rcp_f32 v0, 0")
            .named("an enabled exception would need a trap handler")
            .unsupported(),
    ]
}

fn status(processor: Processor) -> Vec<Case> {
    let mut cases = vec![
        read("HW_REG_STATUS, 0, 1", 0),
        read("HW_REG_STATUS, 0, 1", 1).given(|wave| wave.scc = true),
        read("HW_REG_STATUS, 9, 3", 0b001).given(|wave| wave.exec = 0),
        read("HW_REG_STATUS, 9, 3", 0b010).given(|wave| wave.vcc = 0),
        read("HW_REG_STATUS, 16, 1", 1),
        Case::new("s_setprio 2; s_getreg_b32 s0, hwreg(HW_REG_STATUS, 3, 2)").expect(|wave| wave.s[0] = 2),
        Case::new("s_setreg_imm32_b32 hwreg(HW_REG_STATUS), -1").named("STATUS is read-only"),
        read("HW_REG_LDS_ALLOC, 12, 9", LDS_BYTES as u32 / 256).lds(LDS_BYTES),
        Case::new("s_setreg_imm32_b32 hwreg(HW_REG_TRAPSTS, 8, 1), 0; s_getreg_b32 s0, hwreg(HW_REG_TRAPSTS, 8, 1)")
            .named("LLVM asks whether a GWS instruction raised a memory violation")
            .expect(|wave| wave.s[0] = 0),
        Case::new("s_getreg_b32 s0, hwreg(HW_REG_TRAPSTS)").unsupported(),
        Case::new("s_setreg_imm32_b32 hwreg(HW_REG_TRAPSTS, 10, 1), 1").unsupported(),
        Case::new("s_getreg_b32 s0, hwreg(63)").unsupported(),
    ];
    let generation = processor.generation();
    if generation < Cdna2 {
        cases.push(read("HW_REG_GPR_ALLOC, 8, 6", 256 / 4 - 1));
    }
    if generation >= Gfx9 {
        let aperture =
            |field, base: u64| read(field, (base >> 48) as u32).named("the upper half is for LDS");
        cases.push(aperture("HW_REG_SH_MEM_BASES, 16, 16", SHARED_BASE));
        cases.push(aperture("HW_REG_SH_MEM_BASES, 0, 16", PRIVATE_BASE));
    }
    if generation >= Cdna3 {
        cases.push(read("HW_REG_XCC_ID, 0, 4", 0));
    }
    cases
}

/// With EXEC clear, these count but reach nothing.
const LOAD: &str = "buffer_load_dword v0, off, s[4:7], 0;";
const SHARE: &str = "ds_read_b32 v0, v1;";

/// Code, the chips that it is for, and vmcnt, lgkmcnt and expcnt after it. An operation is
/// outstanding until a wait says otherwise.
fn counts() -> Vec<(String, [Generation; 2], [u32; 3])> {
    let all = [Gfx6, Cdna4];
    let mixed = LOAD.repeat(5) + &SHARE.repeat(3);
    let looping = format!(
        "s_mov_b32 s92, 0; 1: {LOAD} s_add_u32 s92, s92, 1; s_cmp_lt_u32 s92, 9; s_cbranch_scc1 1b"
    );
    #[rustfmt::skip]
    let rows: &[(&str, _, _)] = &[
        (&mixed,                                                 all,            [5, 3, 0]),
        (&format!("{mixed} s_waitcnt vmcnt(2)"),                 all,            [2, 3, 0]),
        (&format!("{mixed} s_waitcnt vmcnt(7) lgkmcnt(1)"),      all,            [5, 1, 0]),
        (&format!("{mixed} s_waitcnt 0; {LOAD}"),                all,            [1, 0, 0]),
        (&format!("{LOAD} s_cbranch_execz 1f; {LOAD} 1:"),       all,            [1, 0, 0]),
        (&format!("{LOAD} s_barrier"),                           all,            [1, 0, 0]),
        (&looping,                                               all,            [9, 0, 0]),
        // A full counter makes the wave wait.
        (&SHARE.repeat(20),                                      all,            [0, 15, 0]),
        (&LOAD.repeat(200),                                      [Gfx6, Gfx8],   [15, 0, 0]),
        (&LOAD.repeat(200),                                      [Gfx9, Cdna4],  [63, 0, 0]),
        (&(LOAD.repeat(50) + "s_waitcnt vmcnt(37)"),             [Gfx9, Cdna4],  [37, 0, 0]),
        ("buffer_store_dword v0, off, s[4:7], 0",                [Gfx6, Gfx6],   [1, 0, 1]),
        ("buffer_store_dword v0, off, s[4:7], 0",                [Gfx7, Cdna4],  [1, 0, 0]),
        ("flat_load_dword v0, v[2:3]",                           [Gfx7, Cdna4],  [1, 1, 0]),
        ("global_load_dword v0, v[2:3], off",                    [Gfx9, Cdna4],  [1, 0, 0]),
        ("scratch_load_dword v0, v2, off",                       [Gfx9, Cdna4],  [1, 0, 0]),
        ("buffer_load_dword off, s[4:7], 0 lds",                 all,            [1, 0, 0]),
        ("ds_swizzle_b32 v0, v1",                                all,            [0, 1, 0]),
        ("ds_write_b32 v0, v1 gds",                              [Gfx6, Cdna1],  [0, 1, 1]),
        ("ds_write_b32 v0, v1 gds; s_waitcnt expcnt(0)",         [Gfx6, Cdna1],  [0, 1, 0]),
        ("s_buffer_load_dword s92, s[4:7], 0",                   all,            [0, 1, 0]),
        ("s_buffer_load_dwordx4 s[92:95], s[4:7], 0",            all,            [0, 2, 0]),
        ("s_memtime s[92:93]",                                   all,            [0, 2, 0]),
    ];
    rows.iter()
        .map(|&(code, chips, counts)| (code.to_owned(), chips, counts))
        .collect()
}

pub fn cases(processor: Processor) -> Vec<Case> {
    let mut cases = mode();
    cases.extend(status(processor));
    for (code, [first, last], [vm, lgkm, exp]) in counts() {
        if (first..=last).contains(&processor.generation()) {
            let case = Case::new(format!("{code}; s_getreg_b32 s0, hwreg(HW_REG_IB_STS)"));
            let case = case.given(|wave| (wave.exec, wave.s) = (0, [0; _]));
            cases.push(case.expect(move |wave| {
                wave.s[0] = (vm / 16) << 22 | lgkm << 8 | exp << 4 | (vm % 16)
            }));
        }
    }
    cases.push(
        Case::new(format!("{SHARE} 1: s_getreg_b32 s0, hwreg(HW_REG_IB_STS); s_cmp_lg_u32 s0, 0; s_cbranch_scc1 1b"))
            .named("a loop that watches a counter ends")
            .given(|wave| wave.exec = 0)
            .expect(|wave| wave.s[0] = 0),
    );
    cases
}
