//! Bugs are found among generated lines, grouped by cause and shrunk.

use std::fs;

use serde_json::json;

use super::{WRAPPED, column, finding, findings, report, text, wrap};
use crate::scratch::repository;
use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("planted_bugs", planted_bugs),
    ("one_message_with_two_causes", one_message_with_two_causes),
    (
        "bug_that_needs_an_earlier_line",
        bug_that_needs_an_earlier_line,
    ),
    ("llvm_14_against_22", llvm_14_against_22),
    ("llvm_takes_the_valid_lines", llvm_takes_the_valid_lines),
    ("manual", manual),
];

const BUGS: &str = r"
s/^(s_sub_u32 [^,]+), ([^,]+), ([^,]+)$/\1, \3, \2/
/^v_fma_f32/s/ clamp//
/^v_xor_b32/s/ 0x[0-9a-f]{8},/ 0x12345678,/
";

fn planted_bugs(scratch: &Scratch) {
    wrap(scratch, BUGS, "");
    let only = "--only s_sub_u32,v_fma_f32,v_xor_b32,s_and_b64 --count 400";
    let report = report(scratch, &format!("{WRAPPED} {only}"), 1);
    let [swapped, dropped, wrong] =
        ["s_sub_u32", "v_fma_f32", "v_xor_b32"].map(|it| finding(&report, "mnemonics", [it]));
    assert_eq!(swapped["cause"], "src0, src1");
    assert_eq!(swapped["source"], "s_sub_u32 s0, s1, s2");
    assert_eq!(swapped["divergence"]["place"], "s0");
    assert_eq!(dropped["cause"], "clamp");
    assert_eq!(dropped["source"], "v_fma_f32 v0, v1, v2, v3 clamp");
    assert_eq!(dropped["divergence"]["place"], "v0");
    assert!(dropped["divergence"]["lane"].is_u64());
    assert_eq!([&wrong["kind"], &wrong["cause"]], ["behaviour", "src0"]);
    assert!(text(&wrong["results"][0]["text"]).contains("0x12345678"));
    assert!(!report["findings"].to_string().contains("s_and_b64"));
    assert_eq!(report["coverage"]["mnemonics"]["tried"], 4);
}

fn one_message_with_two_causes(scratch: &Scratch) {
    wrap(scratch, "/ m0| vcc_hi/s/.*/s_nonsense/", "");
    let only = "--only s_not_b32,s_or_b32,s_cmp_eq_u32 --count 600 --invalid 0";
    let report = report(scratch, &format!("{WRAPPED} {only}"), 1);
    assert_eq!(
        column(&report, "cause"),
        ["only builtin accepts"; 2],
        "{report:#}"
    );
    for name in ["m0", "vcc_hi"] {
        let found = findings(&report)
            .iter()
            .find(|it| text(&it["source"]).contains(name));
        assert_eq!(found.unwrap()["encodings"], json!(["SOP1", "SOP2", "SOPC"]));
    }
}

fn bug_that_needs_an_earlier_line(scratch: &Scratch) {
    wrap(scratch, "/^s_not_b32/,$s/^s_or_b32/s_and_b32/", "");
    scratch.write("lines.s", "s_not_b32 s0, s1\ns_or_b32 s0, s1, s2\n");
    let ran = scratch.gcnemu(&format!("{WRAPPED} lines.s")).exits(1);
    ran.says("lines.s:2").says("it depends on other lines");
}

fn llvm_14_against_22(scratch: &Scratch) {
    let only = "--only v_writelane_b32,v_readfirstlane_b32,v_add_u16 --count 1500 --invalid 0";
    let report = report(
        scratch,
        &format!("difftest llvm-mc-14 --against llvm-mc-22 {only}"),
        1,
    );
    let cause = |source| &finding(&report, "source", source)["cause"];
    assert_eq!(
        cause("v_writelane_b32 v0, s1, m0"),
        "only llvm-mc-22 accepts"
    );
    assert_eq!(
        cause("v_readfirstlane_b32 m0, v1"),
        "only llvm-mc-14 accepts"
    );
    let float = finding(&report, "kind", "behaviour");
    assert_eq!(float["mnemonics"], json!(["v_add_u16"]));
    assert!(text(&float["source"]).contains('.'), "{float:#}");
}

fn llvm_takes_the_valid_lines(scratch: &Scratch) {
    for target in ["gfx600", "gfx803", "gfx950"] {
        let line = format!("difftest llvm-mc-22 --against llvm-mc-22 --target {target}");
        let valid = report(scratch, &format!("{line} --count 3000 --invalid 0"), 0);
        assert!(valid["counts"]["same"].as_u64() > Some(2970), "{valid:#}");
        let encodings = &valid["coverage"]["encodings"];
        assert_eq!(encodings["tried"], encodings["total"]);
        let broken = report(scratch, &format!("{line} --count 500 --invalid 100"), 0);
        assert!(
            broken["counts"]["rejected"].as_u64() > Some(350),
            "{broken:#}"
        );
    }
}

/// The example has the findings that it shows. Counts and operands change with the generator.
fn manual(scratch: &Scratch) {
    let page = fs::read_to_string(repository().join("docs/difftest.md")).unwrap();
    let example = page
        .split("```")
        .find_map(|it| it.strip_prefix("console\n$ gcnemu "));
    let (line, shown) = example.unwrap().split_once('\n').unwrap();
    let headings = |text: &str| -> Vec<String> {
        let headings = text.lines().filter(|line| line.contains(" times: "));
        headings
            .map(|it| it.replace(char::is_numeric, ""))
            .collect()
    };
    let (shown, found) = (
        headings(shown),
        headings(&scratch.gcnemu(line).exits(1).stdout),
    );
    assert_eq!(shown.len(), 4);
    assert!(shown.iter().all(|it| found.contains(it)), "{found:#?}");
}
