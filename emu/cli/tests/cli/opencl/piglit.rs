//! piglit's `cl` profile: a fixed sample, or in the full run all of it.

use std::collections::BTreeSet;

use gcnemu_conformance::{Trial, full};
use pretty_assertions::assert_eq;
use serde_json::Value;

use super::case;
use crate::scratch::{Ran, Scratch, repository};

/// Each target, with patterns for the names of its sample.
const SAMPLES: [(&str, &str); 4] = [
    (
        "gfx701",
        "custom image sampler mad-mix builtin-float-fma builtin-long-mad_sat atomic_int64_max",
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
        "execute@call atomic_add atomic_int64_cmpxchg builtin-float-frexp builtin-int-upsample store-double4",
    ),
];

/// The tests that a section of the manual names in its first column, if its second has `target`.
fn documented(section: &str, target: &str) -> BTreeSet<String> {
    let page = std::fs::read_to_string(repository().join("docs/opencl-results.md")).unwrap();
    let mut parts = page.split("\n#");
    let text = parts.find(|part| part.trim_start_matches(['#', ' ']).starts_with(section));
    let names = |line: &'_ str| match Vec::from_iter(line.split('|').map(str::trim))[..] {
        [_, names, targets, ..] if targets == "all" || targets.contains(target) => {
            Vec::from_iter(names.split('`').skip(1).step_by(2).map(String::from))
        }
        _ => Vec::new(),
    };
    text.unwrap().lines().flat_map(names).collect()
}

/// What only the checker says.
const FINDINGS: [&str; 7] = [
    "waitcnt in",
    "hazard in",
    "race in",
    "uninitialized in",
    "hang in",
    "is outside the",
    "was not checked for",
];

/// Each test's result, by the last part of its name. A pass with a finding is `found`.
fn run(scratch: &Scratch, options: &str, patterns: &[&str]) -> Vec<(String, String)> {
    let line = format!("exec {options} -- piglit run cl -1 -o -l dummy --timeout 900 results");
    let mut command = scratch.command(&line);
    command.args(patterns.iter().flat_map(|pattern| ["-t", pattern]));
    command.env("PIGLIT_COMPRESSION", "none");
    Ran::new(&line, command.output().unwrap()).says("Results have been written");
    let results: Value = serde_json::from_slice(&scratch.read("results/results.json")).unwrap();
    let tests = results["tests"].as_object().unwrap();
    for pattern in patterns {
        let is_found = tests.keys().any(|name| name.contains(pattern));
        assert!(is_found, "no test is {pattern}");
    }
    let short = |(name, test): (&String, &Value)| {
        let name = name.rsplit('@').next().unwrap();
        let (result, said) = (test["result"].as_str().unwrap(), test["err"].to_string());
        let is_found = options.contains("--check") && FINDINGS.iter().any(|it| said.contains(it));
        (
            name.into(),
            if is_found && result == "pass" {
                "found"
            } else {
                result
            }
            .into(),
        )
    };
    tests.iter().map(short).collect()
}

/// Every test must pass, apart from those that the manual explains, which must not.
fn check(scratch: &Scratch, target: &str, patterns: &str, mode: &str) {
    let [fail, overrun, skip, found] =
        ["Failures", "Overruns", "Skips", "Findings"].map(|section| documented(section, target));
    let patterns = Vec::from_iter(patterns.split_whitespace());
    let mut results = run(scratch, &format!("--target {target} {mode}"), &patterns);
    let expected = |name: &String| match () {
        () if fail.contains(name) || overrun.contains(name) => "fail",
        () if skip.contains(name) => "skip",
        () if found.contains(name) && !mode.is_empty() => "found",
        () => "pass",
    };
    let names = results.iter().map(|result| result.0.as_str());
    let overran = Vec::from_iter(names.filter(|&name| overrun.contains(name)));
    if !overran.is_empty() {
        let options = format!("--target {target} --padding 256");
        let mut padded = run(scratch, &options, &overran);
        padded.retain(|(_, result)| result != "pass");
        assert_eq!(padded, []);
    }
    results.retain(|(name, result)| result != expected(name));
    assert_eq!(results, []);
}

/// An ordinary run has half of the samples checked, and the full run has everything both ways.
pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (index, (target, sample)) in SAMPLES.into_iter().enumerate() {
        let (patterns, modes) = (if full() { "@" } else { sample }, ["", "--check"]);
        for mode in modes
            .into_iter()
            .filter(|&mode| full() || mode == modes[index % 2])
        {
            trials.push(case(
                format!("piglit::{target}{mode}"),
                &["piglit"],
                move |scratch| check(scratch, target, patterns, mode),
            ));
        }
    }
    trials
}
