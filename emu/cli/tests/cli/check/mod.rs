//! `gcnemu check`: programs that fail with their messages, and their mended twins.
//!
//! In the `.txt` files, `== FILE OPTIONS` starts a case. A line after `-` is only in the failing
//! program and one after `+` only in its twin; those after `>` are the message. A case without a
//! message must pass. `GCNEMU_BLESS=1` writes the messages anew, to be read in the diff.

pub mod options;

use gcnemu_conformance::Trial;
use pretty_assertions::assert_eq;

use crate::compiling;
use crate::scratch::{Scratch, repository};

const KINDS: [&str; 6] = [
    "waitcnt",
    "hazard",
    "race",
    "uninitialized",
    "out-of-bounds",
    "hang",
];

pub fn trials() -> Vec<Trial> {
    let each = |kind| {
        compiling(format!("check::{kind}"), move |scratch| {
            cases(scratch, kind)
        })
    };
    KINDS.map(each).into()
}

fn cases(scratch: &Scratch, kind: &str) {
    let path = repository().join(format!("emu/cli/tests/cli/check/{kind}.txt"));
    let text = std::fs::read_to_string(&path).unwrap();
    let found = Vec::from_iter(text.split("\n\n").map(|case| run(scratch, kind, case))).join("\n");
    if std::env::var_os("GCNEMU_BLESS").is_some() {
        std::fs::write(path, &found).unwrap();
    }
    assert_eq!(text, found);
}

/// Gives the case with the message that it has now.
fn run(scratch: &Scratch, kind: &str, case: &str) -> String {
    let lines = Vec::from_iter(case.lines().filter(|line| !line.starts_with('>')));
    let command = lines[0].strip_prefix("== ").unwrap();
    let file = command.split(' ').next().unwrap();
    let check = |other: char| {
        let kept = lines[1..].iter().filter(|line| !line.starts_with(other));
        let text = kept.map(|line| line.trim_start_matches(['-', '+']));
        scratch.write(file, Vec::from_iter(text).join("\n"));
        scratch.gcnemu(&format!("check {command}"))
    };
    check('-').exits(0).says("nothing found");
    let mut case = lines.join("\n") + "\n";
    if lines.iter().any(|line| line.starts_with(['-', '+'])) {
        let ran = check('+').exits(1).says(&format!("{kind} in kernel"));
        assert_eq!(ran.stderr, check('+').stderr);
        for line in ran.stderr.lines() {
            case += &format!("> {}\n", without_code(line, file));
        }
    }
    case
}

/// A compiler's choice of instructions is no part of what is tested.
fn without_code(line: &str, file: &str) -> String {
    match line.split_once(", pc 0x").filter(|_| !file.ends_with(".s")) {
        Some((place, code)) => match code.split_once(" (") {
            Some((_, role)) => format!("{place} ({role}"),
            None => place.into(),
        },
        None => line.into(),
    }
}
