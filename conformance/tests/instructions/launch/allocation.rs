//! What a kernel's descriptor and target give its waves: registers, scratch and LDS.

use gcnemu::{FindingKind, Launch};
use gcnemu_conformance::Failed;
use gcnemu_isa_decode::Generation::{self, *};
use pretty_assertions::assert_eq;

use super::{Bench, one_wave};

/// An instruction, its first chips, and the register that it needs beyond 16 SGPRs, 8 VGPRs and
/// 8 AGPRs. With EXEC clear none of them reaches memory.
const USES: &[(&str, Generation, Option<&str>)] = &[
    ("v_mov_b32 v7, s15", Gfx6, None),
    ("s_mov_b64 vcc, exec", Gfx6, None),
    ("s_branch 1f; v_mov_b32 v200, 0; 1:", Gfx6, None),
    ("v_mov_b32 v8, 0", Gfx6, Some("v8")),
    ("v_mov_b32 v0, v255", Gfx6, Some("v255")),
    ("v_readlane_b32 s16, v0, 0", Gfx6, Some("s16")),
    ("s_mov_b64 s[0:1], s[16:17]", Gfx6, Some("s17")),
    ("v_cmp_eq_u32_e64 s[16:17], v0, v1", Gfx6, Some("s17")),
    (
        "s_buffer_load_dwordx8 s[12:19], s[0:3], 0",
        Gfx6,
        Some("s19"),
    ),
    (
        "buffer_load_dwordx4 v[6:9], off, s[0:3], 0",
        Gfx6,
        Some("v9"),
    ),
    ("buffer_store_dword v0, off, s[16:19], 0", Gfx6, Some("s19")),
    ("ds_read2_b64 v[6:9], v0", Gfx6, Some("v9")),
    ("flat_store_dword v[8:9], v0", Gfx7, Some("v9")),
    ("v_accvgpr_write_b32 a7, v7", Cdna1, None),
    ("v_accvgpr_read_b32 v0, a8", Cdna1, Some("a8")),
    ("global_load_dwordx4 a[6:9], v[0:1], off", Cdna2, Some("a9")),
];

pub fn register_limits(bench: &mut Bench) -> Result<(), Failed> {
    // The SGPRs that LLVM reserves for VCC and the like round these 10 up to 16.
    let directives = if bench.since(Cdna2) {
        "next_free_sgpr 10; next_free_vgpr 16; accum_offset 8"
    } else {
        "next_free_sgpr 10; next_free_vgpr 8"
    };
    let uses: Vec<_> = USES
        .iter()
        .filter(|row| bench.since(row.1))
        .enumerate()
        .collect();
    let kernels = uses.iter().map(|(number, (code, ..))| {
        bench.kernel(
            &format!("k{number}"),
            directives,
            &format!("s_mov_b64 exec, 0; {code}"),
        )
    });
    let module = bench.load(&kernels.collect::<String>(), &[])?;
    for (number, &(code, _, register)) in uses {
        let error = bench.run(&module, &format!("k{number}"), one_wave()).err();
        let finding = error.as_ref().map(|error| &error.findings()[0]);
        let found = finding.map(|finding| (finding.kind, finding.message.split(' ').next()));
        assert_eq!(
            found,
            register.map(|_| (FindingKind::RegisterLimit, register)),
            "{code}"
        );
    }
    Ok(())
}

/// With SRAMECC a 16-bit load clears the other half of its register.
pub fn error_correction(bench: &mut Bench) -> Result<(), Failed> {
    if !bench.since(Gfx9) {
        return Ok(());
    }
    if !bench.processor.has_sramecc() {
        *bench = Bench::new("gfx906")?;
    }
    let code = "output; v_mov_b32 v0, -1; buffer_load_short_d16_hi v0, off, s[32:35], 0
        s_waitcnt 0; buffer_store_dword v0, off, s[32:35], 0";
    for (option, value) in [("-mattr=+sramecc", 0), ("-mattr=-sramecc", 0xffff)] {
        let module = bench.load(&bench.kernel("only", "", code), &[option])?;
        assert_eq!(
            bench.run(&module, "only", one_wave())?[0],
            value,
            "{option}"
        );
    }
    Ok(())
}

/// Every work-item has its own scratch, and every workgroup its own LDS.
pub fn private_memories(bench: &mut Bench) -> Result<(), Failed> {
    let (directives, group, store, load) = if bench.since(Cdna3) {
        let (store, load) = (
            "scratch_store_dword off, v1, off",
            "scratch_load_dword v2, off, off",
        );
        ("enable_private_segment 1", "s0", store, load)
    } else {
        (
            "user_sgpr_private_segment_buffer 1; system_sgpr_private_segment_wavefront_offset 1",
            "s4",
            "buffer_store_dword v1, off, s[0:3], s5",
            "buffer_load_dword v2, off, s[0:3], s5",
        )
    };
    let directives =
        format!("{directives}; private_segment_fixed_size 20; group_segment_fixed_size 1024");
    let code = format!(
        "s_lshl_b32 s8, {group}, 8; v_or_b32 v1, s8, v0; v_lshlrev_b32 v0, 2, v0; s_mov_b32 m0, -1
        {store} offset:16; ds_write_b32 v0, v1; s_waitcnt 0; s_sleep 1; s_barrier
        {load} offset:16; v_xor_b32 v0, 1020, v0; ds_read_b32 v3, v0; s_waitcnt 0
        output; v_lshlrev_b32 v1, 3, v1; buffer_store_dwordx2 v[2:3], v1, s[32:35], 0 offen"
    );
    let output = bench.run_once(&directives, &code, Launch::workgroups(&[6], &[256]))?;
    let wanted: Vec<u32> = (0..6 * 256).flat_map(|item| [item, item ^ 255]).collect();
    assert!(output[..wanted.len()] == wanted);
    Ok(())
}
