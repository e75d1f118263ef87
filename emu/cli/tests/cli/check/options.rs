//! What goes with checking: suppressions, seeds, JSON, launch files, and what the manual shows.

use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("suppressions", suppressions),
    ("json", json),
    ("seeds", seeds),
    ("launch_files", launch_files),
];

/// One finding at line 2 and one at line 4, in each of two waves.
const TWO_BUGS: &str =
    "ds_swizzle_b32 v3, v0\nv_mov_b32 v4, v3\nv_mov_b32 v5, v0\nv_mov_b32 v6, v5 row_shr:1\n";

fn suppressions(scratch: &Scratch) {
    scratch.write("two.s", TWO_BUGS);
    let check = |rules: &str| scratch.gcnemu(&format!("check two.s {rules}"));
    check("").exits(1).says("waitcnt in").says("hazard in");
    for rule in [
        "waitcnt",
        "WaitCnt@two.s:2",
        "*@two.s:1",
        "waitcnt@instr*",
        "waitcnt@*.s",
    ] {
        let ran = check(&format!("--suppress '{rule}'")).exits(1);
        ran.never_says("waitcnt in").says("hazard in");
    }
    check("--suppress waitcnt@two.s:4 --suppress hazard@other.s")
        .says("waitcnt in")
        .says("hazard in");
    check("--suppress waitcnt --suppress hazard").exits(0);
    check("--suppress waitcount").refuses("no such kind of finding");
    check("--suppress trap").refuses("cannot go on after `trap`");
    check("--suppress race@").refuses("after the @");
    (scratch.gcnemu("test programs --seed 1")).refuses("go with --check");
}

fn json(scratch: &Scratch) {
    scratch.write("two.s", TWO_BUGS);
    let report = scratch
        .gcnemu("check two.s --block 70 --json")
        .exits(1)
        .json();
    let (first, second) = (&report["findings"][0], &report["findings"][1]);
    assert_eq!([&first["kind"], &second["kind"]], ["waitcnt", "hazard"]);
    assert_eq!([&first["count"], &first["sites"][0]["line"]], [2, 2]);
    assert_eq!(first["sites"][0]["lanes"].as_array().unwrap().len(), 64);
    assert_eq!(first["sites"][1]["role"], "still outstanding");
}

fn seeds(scratch: &Scratch) {
    let source = "kernel void k(global int *order, global int *next) {
        if (get_local_id(0) % 64 == 0) order[atomic_inc(next)] = get_global_id(0) / 64; }";
    scratch.write("order.cl", source);
    let order = |seed: &str| {
        let line = format!(
            "check order.cl --grid 4 --block 256 --arg i32:16 --arg i32:1 --print 0 {seed}"
        );
        scratch.gcnemu(&line).exits(0).stdout
    };
    assert!(order("").contains("0 1 2 3 4 5 6 7"));
    assert_eq!(order("--seed 1"), order("--seed 1"));
    assert_ne!(order("--seed 1"), order("--seed 2"));
}

fn launch_files(scratch: &Scratch) {
    scratch.write("two.s", TWO_BUGS);
    let test = |fields: &str| {
        scratch.write(
            "two.ron",
            format!("(version: 1, program: \"two.s\", launches: [(), ()], {fields})"),
        );
        scratch.gcnemu("test two.ron")
    };
    test(r#"check: (), expect: [Finding("waitcnt"), Finding("hazard")]"#).exits(0);
    test(r#"check: (), expect: [Finding("waitcnt")]"#)
        .exits(1)
        .says("it happened 2 times");
    test(r#"check: (seed: 4, suppress: ["hazard"]), expect: [Finding("waitcnt")]"#).exits(0);
    test(r#"expect: [Finding("waitcnt")]"#).exits(1);
    test(r#"check: (sead: 4), expect: [Finding("waitcnt")]"#).refuses("sead");
}
