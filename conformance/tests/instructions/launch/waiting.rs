//! Waves that wait for one another: at a workgroup's barrier, or through global wave sync.

use gcnemu::{FindingKind, Launch};
use gcnemu_conformance::Failed;
use gcnemu_isa_decode::{Generation, Processor};
use pretty_assertions::assert_eq;

use super::{Bench, one_wave};
use crate::harness::{Case, has};

/// Leaves one lane, and the wave's index in s1. `note` adds that index to the output's list.
const LOG: &str = "v_readfirstlane_b32 s1, v0; s_lshr_b32 s1, s1, 6; s_mov_b64 exec, 1; output
    .macro note value
        v_mov_b32 v2, 4; returning buffer_atomic_add v2, off, s[32:35], 0
        v_mov_b32 v3, \\value; buffer_store_dword v3, v2, s[32:35], 0 offen offset:4; s_waitcnt 0
    .endm";

/// What the waves noted, in order.
fn log(bench: &mut Bench, code: &str, workgroups: u32, waves: u32) -> Result<Vec<u32>, Failed> {
    let launch = Launch::workgroups(&[workgroups], &[64 * waves]);
    let output = bench.run_once("", &format!("{LOG}; {code}"), launch)?;
    Ok(output[1..][..output[0] as usize / 4].into())
}

/// `counts[n]` waves must note `n`, before any notes more.
fn in_phases(counts: &[usize]) -> Vec<u32> {
    let phases = (0..).zip(counts);
    phases
        .flat_map(|(phase, &count)| vec![phase; count])
        .collect()
}

pub fn barriers(bench: &mut Bench) -> Result<(), Failed> {
    // A wave that is released first must not get through the next barrier too.
    let back_to_back = "note 0; s_barrier; s_barrier; note 1; s_barrier; note 2";
    for waves in [2, 16] {
        assert_eq!(
            log(bench, back_to_back, 1, waves)?,
            in_phases(&[waves as usize; 3])
        );
    }
    // A wave that has ended no longer counts, even if it ends while the others wait.
    let leaving = "s_cmp_eq_u32 s1, 2; s_cbranch_scc0 1f; s_sleep 1; s_sleep 1; note 0; s_endpgm
        1: s_barrier; note 1; s_barrier; note 2";
    assert_eq!(log(bench, leaving, 1, 4)?, in_phases(&[1, 3, 3]));
    // Waves need not wait at the same instruction, nor have a lane left.
    let apart =
        "s_cmp_eq_u32 s1, 0; s_cbranch_scc1 1f; note 0; s_mov_b64 exec, 0; s_barrier; s_endpgm
        1: s_barrier; note 1";
    assert_eq!(log(bench, apart, 1, 3)?, in_phases(&[2, 1]));
    Ok(())
}

pub fn global_wave_sync(bench: &mut Bench) -> Result<(), Failed> {
    // One wait too many hangs, and leaves nothing behind for the launches that follow.
    let code = "v_mov_b32 v4, 2; ds_gws_init v4 gds; .rept 3; ds_gws_sema_p gds; .endr";
    let module = bench.load(&bench.kernel("only", "", code), &[])?;
    let error = bench.run(&module, "only", one_wave()).unwrap_err();
    assert_eq!(error.findings()[0].kind, FindingKind::Hang);

    for threads in [1, 3] {
        bench.gpu.set_threads(threads);
        // The resource is M0[21:16] plus the offset, and a barrier's value is one less than its waves.
        log(
            bench,
            "s_mov_b32 m0, 5 << 16; v_mov_b32 v4, 9; ds_gws_init v4 offset:2 gds",
            1,
            1,
        )?;
        let barrier = "ds_gws_barrier v4 offset:7 gds; s_waitcnt 0";
        let code = format!(
            "s_mov_b32 m0, 0; v_mov_b32 v4, 9; note 0; {barrier}; note 1; {barrier}; note 2"
        );
        assert_eq!(log(bench, &code, 5, 2)?, in_phases(&[10; 3]));

        // The last of five workgroups lets the others go, which have asked before it.
        let mut releases = vec![
            ".rept 4; ds_gws_sema_v gds; .endr",
            "v_mov_b32 v4, 4; ds_gws_sema_br v4 gds",
        ];
        if bench.since(Generation::Gfx7) && threads == 1 {
            releases.push("ds_gws_sema_release_all gds");
        }
        for release in releases {
            let code = format!(
                "s_mov_b32 m0, 0; s_cmp_eq_u32 s0, 4; s_cbranch_scc1 1f
                ds_gws_sema_p gds; s_waitcnt 0; note 1; s_endpgm; 1: note 0; {release}"
            );
            assert_eq!(log(bench, &code, 5, 1)?, in_phases(&[1, 4]), "{release}");
        }
    }
    Ok(())
}

/// A single wave gets through a semaphore as often as it was raised, by the first active lane's value.
pub fn cases(processor: Processor) -> Vec<Case> {
    let mut passing = vec![
        ("ds_gws_init v0 gds", 3),
        ("ds_gws_init v2 gds; ds_gws_sema_v gds", 1),
        ("ds_gws_init v2 gds; ds_gws_sema_br v0 gds", 3),
        // With a count of 0, a barrier lets this wave go and takes the next count from it.
        (
            "ds_gws_init v2 gds; ds_gws_barrier v2 gds; ds_gws_barrier v2 gds",
            0,
        ),
    ];
    if has(processor, "ds_gws_sema_release_all") {
        passing.push(("ds_gws_init v2 gds; ds_gws_sema_release_all gds", 0));
    }
    let case = |(code, waits): (&str, usize)| {
        let code = format!("{code}; {}", "ds_gws_sema_p gds;".repeat(waits));
        Case::new(code)
            .given(|wave| (wave.exec, wave.m0, wave.v[0][4], wave.v[2][4]) = (0xf0, 0, 3, 0))
    };
    passing.into_iter().map(case).collect()
}
