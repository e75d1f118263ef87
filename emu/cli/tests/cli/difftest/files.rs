//! The user's own sources.

use super::{WRAPPED, column, finding, report, text, wrap};
use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("list_as_an_editor_saves_it", list_as_an_editor_saves_it),
    ("longer_code_is_no_difference", longer_code_is_no_difference),
    ("macros_labels_and_data", macros_labels_and_data),
    ("symbols_and_relocations", symbols_and_relocations),
    ("metadata_keeps_its_shape", metadata_keeps_its_shape),
    ("one_rejects", one_rejects),
    ("both_reject", both_reject),
];

const PROGRAM: &str = r#".amdgcn_target "amdgcn-amd-amdhsa--gfx803"
.set STEP, 7
.macro advance counter
  s_sub_u32 \counter, \counter, STEP
.endm
.globl done
top:
  v_add_f32 v0, v1, v2
  advance s4
  s_cbranch_scc0 done
  s_nop 0
  s_branch top
.p2align 6
done:
  s_mov_b32 s0, table@abs32@lo
  s_endpgm
.rodata
  .long 1, 2, 3
"#;

fn edited(scratch: &Scratch, edits: &str, status: i32) -> serde_json::Value {
    scratch.write("program.s", PROGRAM);
    wrap(scratch, edits, "");
    report(scratch, &format!("{WRAPPED} program.s"), status)
}

fn list_as_an_editor_saves_it(scratch: &Scratch) {
    wrap(scratch, "s/^s_not_b32/s_brev_b32/", "");
    let lines = "\u{feff}S_ENDPGM\r\n\r\ts_not_b32 s0, s1 ; why\r\ns_nonsense\r\ns_mov_b32 s0, far";
    scratch.write("lines.s", lines);
    let report = report(scratch, &format!("{WRAPPED} lines.s"), 1);
    assert_eq!(column(&report, "place"), ["lines.s:3"]);
    assert_eq!(
        [&report["counts"]["same"], &report["counts"]["rejected"]],
        [2, 1]
    );
}

/// It moves the labels and shortens the padding.
fn longer_code_is_no_difference(scratch: &Scratch) {
    let longer = "s/v_add_f32 /v_add_f32_e64 /\n";
    let report = edited(scratch, longer, 0);
    assert_eq!(report["target"], "gfx803");
    assert_eq!(column(&report, "kind"), ["equivalent"]);

    let report = edited(scratch, &format!("{longer}/s_nop/d"), 1);
    assert_eq!(finding(&report, "kind", "bytes")["source"], "s_nop 0");
}

fn macros_labels_and_data(scratch: &Scratch) {
    let wrong = edited(scratch, "s/s_sub_u32/s_add_u32/\ns/1, 2, 3/1, 2, 4/", 1);
    let sources = ["s_sub_u32 s0, s1, s2", ".rodata\n.long 1, 2, 3"];
    assert_eq!(column(&wrong, "source"), sources);
    assert_eq!(column(&wrong, "place"), ["program.s:9", "program.s:18"]);

    let astray = edited(scratch, "s/s_branch top/s_branch top+4/", 1);
    assert_eq!(column(&astray, "source"), ["top:\ns_branch top"]);

    // As instructions, these two would be equivalent.
    scratch.write("data.s", ".text\n.long 0x26000501\n");
    wrap(scratch, "s/0x26000501/0x26000302/", "");
    let data = report(scratch, &format!("{WRAPPED} data.s"), 1);
    assert_eq!(column(&data, "kind"), ["data"]);
}

fn symbols_and_relocations(scratch: &Scratch) {
    let report = edited(scratch, "s/@lo/@hi/\n/globl/d", 1);
    let evidence = |cause| text(&finding(&report, "cause", cause)["evidence"]);
    assert!(
        evidence("symbols").contains("only builtin has `done`"),
        "{report:#}"
    );
    assert!(
        evidence("relocations").contains("to `table`+0"),
        "{report:#}"
    );
}

fn metadata_keeps_its_shape(scratch: &Scratch) {
    let yaml = "amdhsa.kernels: []\namdhsa.version:\n  - 1\n  - 2";
    let source = format!(".amdgpu_metadata\n{yaml}\n.end_amdgpu_metadata");
    scratch.write("a.s", &source);
    wrap(scratch, "s/- 2/- 1/", "");
    let report = report(scratch, &format!("{WRAPPED} a.s"), 1);
    assert_eq!(column(&report, "source"), [source]);
}

fn one_rejects(scratch: &Scratch) {
    let found = edited(scratch, "s/p2align/no_such/\ns/v1, v2/v1, v3/", 1);
    assert_eq!(column(&found, "kind"), ["behaviour", "acceptance"]);
    assert_eq!(
        column(&found, "source"),
        ["v_add_f32 v0, v1, v2", ".p2align 6"]
    );
}

fn both_reject(scratch: &Scratch) {
    wrap(scratch, "", "");
    scratch.write("bad.s", "start:\n\n  s_nonsense\n  s_branch start\n");
    let ran = scratch.gcnemu(&format!("{WRAPPED} bad.s")).exits(0);
    ran.says("1 the same, 1 rejected by both")
        .says("both reject is bad.s:3");

    scratch.write("bad.s", ".include \"missing.s\"\n  s_endpgm\n");
    let ran = scratch.gcnemu(&format!("{WRAPPED} bad.s")).exits(2);
    ran.says("1 not tried").says("missing.s");
}
