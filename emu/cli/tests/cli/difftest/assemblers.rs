//! Assemblers that are not as well behaved as llvm-mc, and bad usage.

use serde_json::json;

use super::{LLVM, WRAPPED, column, finding, findings, report, wrap};
use crate::scratch::Ran;
use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("any_way_of_reporting_errors", any_way_of_reporting_errors),
    ("valid_lines_share_processes", valid_lines_share_processes),
    ("raw_output_and_no_directives", raw_output_and_no_directives),
    ("crashes_and_hangs", crashes_and_hangs),
    ("given_up_after_hangs", given_up_after_hangs),
    ("does_not_work_at_all", does_not_work_at_all),
    ("bad_usage", bad_usage),
];

fn any_way_of_reporting_errors(scratch: &Scratch) {
    let line = format!("{WRAPPED} --only s_and_b32,s_or_b32,s_not_b32 --count 18 --invalid 25");
    let first_only = "2>$2.log || { head -1 $2.log; exit 1; }";
    let wrong_line = "2>/dev/null || { echo 'x.s:3: error'; exit 1; }";
    let succeeds_anyway = "; touch $2";
    let reports = ["", "2>/dev/null", first_only, wrong_line, succeeds_anyway].map(|tail| {
        wrap(scratch, "s/^s_not_b32/s_knot_b32/", tail);
        report(scratch, &line, 1)
    });
    for report in &reports {
        assert_eq!(report["counts"], reports[0]["counts"]);
        assert!(report["counts"]["same"].as_u64() > Some(0));
        assert!(report["counts"]["rejected"].as_u64() > Some(0));
        assert_eq!(column(report, "cause"), ["only builtin accepts"]);
        assert_eq!(findings(report)[0]["mnemonics"], json!(["s_not_b32"]));
    }
}

fn valid_lines_share_processes(scratch: &Scratch) {
    wrap(
        scratch,
        "",
        "2>/dev/null; status=$?; echo >>runs; exit $status",
    );
    report(
        scratch,
        &format!("{WRAPPED} --only 's_*_b32' --count 900 --invalid 0"),
        0,
    );
    assert!(scratch.read("runs").len() < 20);
}

fn raw_output_and_no_directives(scratch: &Scratch) {
    let to_raw = "llvm-objcopy-22 -O binary -j .text - -";
    let script = format!("sed 's/^[.]/?/' | {LLVM} -o raw.$$ && {to_raw} <raw.$$");
    // The odd name shows that no shell reads the command.
    scratch.write("$(raw) as;.sh", script);
    let line =
        r#"difftest "sh '$(raw) as;.sh' a b {target}" --only 's_a*' --count 200 --invalid 0"#;
    assert_eq!(report(scratch, line, 0)["counts"]["same"], 200);
}

fn crashes_and_hangs(scratch: &Scratch) {
    let script = format!(
        "grep -q s_not_b32 $1 && kill -SEGV $$\n\
         grep -q s_brev_b32 $1 && sleep 1000\n\
         grep -q s_wqm_b32 $1 && {{ printf '\\177ELF' >$2; exit; }}\n\
         {LLVM} $1 -o $2"
    );
    scratch.write("wrapper.sh", script);
    let lines = ["s_mov_b32", "s_not_b32", "s_brev_b32", "s_wqm_b32"];
    scratch.write("lines.s", lines.map(|it| format!("{it} s0, s1\n")).concat());
    let found = report(scratch, &format!("{WRAPPED} lines.s --timeout 3"), 1);
    for (number, verb) in (2..).zip(["crashes", "hangs", "writes unreadable output"]) {
        let finding = finding(&found, "place", format!("lines.s:{number}"));
        assert_eq!(finding["cause"], format!("wrapper.sh {verb}"));
    }
    assert_eq!(found["counts"]["same"], 1);
}

fn given_up_after_hangs(scratch: &Scratch) {
    scratch.write(
        "wrapper.sh",
        format!("grep -q ds_ $1 && exec sleep 1000\n{LLVM} $1 -o $2"),
    );
    let line = format!("{WRAPPED} --only 'ds_read*' --count 8 --invalid 0 --timeout 3");
    // One thread, so that the lines hang one after another.
    let mut command = scratch.command(&line);
    let ran = Ran::new(
        &line,
        command.env("RAYON_NUM_THREADS", "1").output().unwrap(),
    );
    ran.exits(1)
        .says("3 different, 5 not tried")
        .says("encodings, 3 of ")
        .says("given up");
}

fn does_not_work_at_all(scratch: &Scratch) {
    for (command, message) in [
        (
            "no-such-assembler {input}",
            "cannot run `no-such-assembler`",
        ),
        ("sleep 1000", "`sleep` hangs when given `s_endpgm`"),
        ("sh -c \"kill -ABRT $$\"", "`sh` crashes"),
        ("false", "`false` fails"),
        ("true {output}", "writes no file"),
        ("cat {input}", "neither ELF nor raw code"),
    ] {
        let timeout = if command.starts_with("sleep") { 1 } else { 60 };
        scratch
            .gcnemu(&format!("difftest '{command}' --timeout {timeout}"))
            .refuses(message);
    }
}

fn bad_usage(scratch: &Scratch) {
    scratch.write("empty.s", "; nothing\n");
    for (arguments, message) in [
        ("''", "is empty"),
        ("'as \"x'", "quote that is not closed"),
        ("'as {input} > {output}'", "no shell runs it"),
        ("'as {in}'", "unknown placeholder `{in}`"),
        ("llvm-mc-14 llvm-mc-22", "put --against before it"),
        ("llvm-mc-22 empty.s", "nothing to assemble"),
        (
            "builtin --only v_nothing",
            "no mnemonic of gfx900 fits `v_nothing`",
        ),
        ("builtin --target gfx5", "unknown target"),
        ("builtin --count 0", "--count"),
        ("llvm-mc-14 --target gfx950", "for gfx950"),
    ] {
        scratch
            .gcnemu(&format!("difftest {arguments}"))
            .refuses(message);
    }
}
