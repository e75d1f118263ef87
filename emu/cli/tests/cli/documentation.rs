//! Every command that the manual and `--help` show is run.

use std::fs;

use crate::scratch::repository;
use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("command_line", |scratch| {
        page(scratch, "docs/command-line.md")
    }),
    ("launch_files", |scratch| {
        page(scratch, "docs/launch-files.md")
    }),
    ("running_assembly", |scratch| {
        page(scratch, "docs/running-assembly.md")
    }),
    ("programs", |scratch| page(scratch, "programs/README.md")),
    ("readme", |scratch| page(scratch, "README.md")),
    ("assembler", |scratch| page(scratch, "docs/assembler.md")),
    ("check", |scratch| page(scratch, "docs/check.md")),
    ("profile", |scratch| page(scratch, "docs/profile.md")),
    ("traces", |scratch| page(scratch, "docs/traces.md")),
    ("help", help),
];

/// In a `console` block, each command must succeed and say the lines that follow it. A `ron` block
/// is a launch file that must pass.
fn page(scratch: &Scratch, path: &str) {
    let text = fs::read_to_string(repository().join(path)).unwrap();
    let mut commands = 0;
    for block in text.split("```").skip(1).step_by(2) {
        if let Some(file) = block.strip_prefix("ron\n") {
            scratch.write("example.ron", file);
            scratch.gcnemu("test example.ron").exits(0);
        } else if let Some(session) = block.strip_prefix("console\n") {
            for example in session.replace("\\\n", "").split("$ gcnemu ").skip(1) {
                let (line, shown) = example.split_once('\n').unwrap();
                let ran = scratch.gcnemu(line).exits(0);
                shown.lines().fold(ran, |ran, line| ran.says(line));
                commands += 1;
            }
        }
    }
    assert!(commands > 0);
}

fn help(scratch: &Scratch) {
    for command in [
        "", "run", "check", "profile", "debug", "test", "asm", "disasm", "info", "difftest",
    ] {
        let help = scratch
            .gcnemu(&format!("{command} --help"))
            .exits(0)
            .says("\n  gcnemu ");
        for line in help
            .stdout
            .lines()
            .filter_map(|line| line.strip_prefix("  gcnemu "))
        {
            scratch.gcnemu(line).exits(0);
        }
    }
}
