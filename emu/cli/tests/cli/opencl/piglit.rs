//! piglit's `cl` profile: a fixed sample, or in the full run all of it.

use std::collections::BTreeSet;

use gcnemu_conformance::{Trial, full};
use pretty_assertions::assert_eq;

use super::{case, source};
use crate::scratch::{Ran, Scratch};

/// Each target, with patterns for the names of its sample.
const SAMPLES: [(&str, &str); 4] = [
    (
        "gfx701",
        "custom image sampler builtin-float-fma builtin-long-mad_sat atomic_int64_max",
    ),
    (
        "gfx803",
        "execute@amdgcn program@build builtin-float-sin- builtin-short-clz vstore_half-double-local",
    ),
    (
        "gfx906",
        "api@ mad-mix hi16 builtin-float-pow- builtin-uchar-rotate constant-load",
    ),
    (
        "gfx90a",
        "execute@call atomic_add builtin-float-frexp builtin-int-upsample store-double3",
    ),
];

/// The names in the first column of the tables in a section of the manual.
fn documented(section: &str) -> BTreeSet<String> {
    let page = std::fs::read_to_string(source("../../../../../docs/opencl-results.md")).unwrap();
    let text = page
        .split("\n#")
        .find(|part| part.trim_start_matches(['#', ' ']).starts_with(section));
    let cells = text
        .unwrap()
        .lines()
        .filter_map(|line| line.split('|').nth(1));
    cells
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .map(String::from)
        .collect()
}

/// Every test must pass, apart from those that the manual explains, which must not.
fn check(scratch: &Scratch, target: &str, patterns: &str) {
    // Debian leaves this out.
    scratch.write("include_test.h", "#define BUILD_OPT 1");
    let line = format!("exec --target {target} -- piglit run cl -1 -l dummy --timeout 900 results");
    let mut command = scratch.command(&line);
    command.args(
        patterns
            .split_whitespace()
            .flat_map(|pattern| ["-t", pattern]),
    );
    let ran = Ran::new(
        &line,
        command.env("PIGLIT_COMPRESSION", "none").output().unwrap(),
    );
    ran.says("Results have been written");
    let results: serde_json::Value =
        serde_json::from_slice(&scratch.read("results/results.json")).unwrap();

    let (fail, skip) = (documented("Failures"), documented("Skips"));
    let tests = results["tests"].as_object().unwrap();
    for pattern in patterns.split_whitespace() {
        assert!(
            tests.keys().any(|name| name.contains(pattern)),
            "no test is {pattern}"
        );
    }
    let (mut got, mut wanted) = (Vec::new(), Vec::new());
    for (name, test) in tests {
        let short = name.rsplit('@').next().unwrap();
        let expected = match () {
            () if fail.contains(short) => "fail",
            () if skip.contains(short) => "skip",
            () => "pass",
        };
        got.push(format!("{name}: {}", test["result"].as_str().unwrap()));
        wanted.push(format!("{name}: {expected}"));
    }
    assert_eq!(got, wanted);
}

pub fn trials() -> Vec<Trial> {
    let trial = |(target, sample): (&'static str, &'static str)| {
        let patterns = if full() { "@" } else { sample };
        case(format!("piglit::{target}"), &["piglit"], move |scratch| {
            check(scratch, target, patterns)
        })
    };
    SAMPLES.map(trial).into()
}
