//! The commands of the manual that the tests of its pages cannot run, and what covers each.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::LazyLock;

use gcnemu_conformance::{Trial, full, trial};
use serde_json::Value;

use super::page::{Page, without_variables};
use crate::scratch::{Ran, Scratch, repository};

#[derive(Clone, Copy)]
pub enum Cover {
    /// This test takes the command from the page, and runs it.
    Test(&'static str),
    /// This script has the very same words.
    Script(&'static str),
    Check(fn(&Scratch, &str)),
}

use Cover::{Check, Script, Test};

/// The page, or any if that is empty; how the command starts; and what covers it.
#[rustfmt::skip]
const ENTRIES: &[(&str, &str, Cover)] = &[
    ("docs/debugger.md", "gcnemu debug blur.cl", Test("debugger::manual")),
    ("docs/difftest.md", "gcnemu difftest llvm-mc-14", Test("difftest_findings::manual")),
    ("docs/compiling.md", "clang++-22 -x hip", Test("hip_clients::features::gfx942")),
    ("docs/triton.md", "gcnemu exec --target gfx942 -- python3", Test("hip_clients::triton::manual")),
    ("", "cargo install", Script("conformance/install/run")),
    ("", ".ci/release", Script("conformance/install/run")),
    ("docs/install.md", "sha256sum ", Script("conformance/install/run")),
    ("docs/install.md", "tar ", Script("conformance/install/run")),
    ("docs/install.md", "install ", Script("conformance/install/run")),
    ("", "cargo run --release -- ", Check(runs_the_command)),
    ("", "cargo ", Check(names_a_target)),
    ("", "conformance/run", Check(is_a_mode)),
    ("", ".ci/run", Check(is_a_mode)),
    ("", "sudo apt install ", Check(is_installed_for_the_tests)),
    ("", "pip install ", Check(is_installed_for_the_tests)),
];

static PACKAGES: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let ran = cargo(&["metadata", "--no-deps", "--format-version", "1"]);
    ran.json()["packages"].as_array().unwrap().clone()
});

fn cargo(words: &[&str]) -> Ran {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg("--offline").args(words).current_dir(repository());
    Ran::new(&words.join(" "), cargo.output().unwrap()).exits(0)
}

fn source(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

fn fits(page: &Page, line: &str, (path, start, _): &(&str, &str, Cover)) -> bool {
    (path.is_empty() || *path == page.path) && without_variables(line).starts_with(start)
}

pub fn entry(page: &Page, line: &str) -> Option<Cover> {
    let entry = ENTRIES.iter().find(|entry| fits(page, line, entry));
    entry.map(|entry| entry.2)
}

impl Cover {
    pub fn check(self, scratch: &Scratch, line: &str) {
        match self {
            Test(_) => {}
            Script(path) => assert!(source(path).contains(line), "{path} lacks `{line}`"),
            Check(check) => check(scratch, without_variables(line)),
        }
    }
}

/// No entry is stale, and the tests that are named exist. Each of those runs just one command.
pub fn trial_of_entries() -> Trial {
    trial("documentation::elsewhere", &[], || {
        let mut this = Command::new(std::env::current_exe()?);
        let tests = this.arg("--list").env("GCNEMU_FULL", "1").output()?;
        let (tests, pages) = (String::from_utf8(tests.stdout)?, Page::all());
        for entry @ (_, start, cover) in ENTRIES {
            let mut uses = 0;
            for page in &pages {
                let commands = page.commands();
                let lines = commands.iter().map(|it| &*it.line).chain(page.spans());
                uses += lines.filter(|line| fits(page, line, entry)).count();
            }
            assert_ne!(uses, 0, "no page shows `{start}`");
            if let Test(name) = cover {
                assert_eq!(uses, 1, "{name} runs only one `{start}`");
                assert!(tests.contains(&format!("{name}: test")), "no test {name}");
            }
        }
        Ok(())
    })
}

/// The names of the targets of one kind, in one package or in all.
fn targets(kind: &str, package: Option<&str>) -> Vec<&'static str> {
    let chosen = PACKAGES
        .iter()
        .filter(|it| package.is_none_or(|name| it["name"] == name));
    let all = chosen.flat_map(|it| it["targets"].as_array().unwrap());
    let of_kind = all.filter(|it| it["kind"][0] == kind);
    Vec::from_iter(of_kind.map(|it| it["name"].as_str().unwrap()))
}

/// `cargo run` has only gcnemu to choose, and that finds no other tool.
fn runs_the_command(scratch: &Scratch, line: &str) {
    assert_eq!(targets("bin", None), ["gcnemu"]);
    let line = line.split_once(" -- ").unwrap().1;
    let mut command = scratch.command(line);
    command.env("PATH", "").env("GCNEMU_CLANG", "absent");
    Ran::new(line, command.output().unwrap()).exits(0);
}

/// The package and the target exist. A full run also asks the target whether the filter selects a test.
fn names_a_target(_: &Scratch, line: &str) {
    let (own, rest) = line.split_once(" -- ").unwrap_or((line, ""));
    let (mut words, mut package, mut test) = (own.split(' ').skip(1), None, None);
    let mut filters = Vec::from_iter(rest.split(' '));
    let verb = words.next().unwrap();
    assert!(
        ["bench", "build", "doc", "test"].contains(&verb),
        "nothing checks `{line}`"
    );
    while let Some(word) = words.next() {
        match word {
            "--workspace" | "--release" | "--no-deps" | "--locked" | "--lib" | "--doc" => {}
            "-p" => {
                package = words.next();
                assert!(
                    PACKAGES.iter().any(|it| it["name"] == package.unwrap()),
                    "{line}"
                );
            }
            "--test" | "--bench" => {
                let name = words.next().unwrap();
                assert!(targets(&word[2..], package).contains(&name), "{line}");
                test = Some(name).filter(|_| word == "--test");
            }
            _ if word.starts_with('-') => panic!("nothing checks {word} in `{line}`"),
            _ => filters.push(word),
        }
    }
    filters.retain(|word| word.starts_with(char::is_lowercase));
    if let Some(test) = test.filter(|_| full() && !filters.is_empty()) {
        let list = ["test", "--workspace", "--test", test, "--", "--list"];
        cargo(&[&list, &filters[..]].concat()).says(": test\n");
    }
}

/// The script can be started, and its usage has the mode.
fn is_a_mode(_: &Scratch, line: &str) {
    let mut words = line.split(' ');
    let script = repository().join(words.next().unwrap());
    assert_ne!(script.metadata().unwrap().permissions().mode() & 0o100, 0);
    let usage = Command::new(script).arg("--help").output().unwrap();
    let usage = Ran::new(line, usage).exits(0).stdout;
    let mut modes = usage.split([' ', '[', ']']);
    let is_known = |mode| modes.any(|known| known == mode);
    assert!(words.next().is_none_or(is_known), "{line}");
}

/// `conformance/run` installs the same packages, and so finds a name that is wrong.
fn is_installed_for_the_tests(_: &Scratch, line: &str) {
    let script = source("conformance/run");
    let words = Vec::from_iter(script.split([' ', '\n', '(', ')']));
    for package in line.split_once("install ").unwrap().1.split(' ') {
        assert!(words.contains(&package), "conformance/run lacks {package}");
    }
}
