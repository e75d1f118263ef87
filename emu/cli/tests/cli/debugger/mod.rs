//! `gcnemu debug` and `gcnemu dap`.
//!
//! A `.txt` file has sessions as a terminal shows them: `$ gcnemu …`, and commands after `(gcnemu)`.
//! `GCNEMU_BLESS=1` writes the answers anew, to be read in the diff.

mod scripts;
mod terminal;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gcnemu_conformance::{TOOLCHAIN, Trial, trial};
use pretty_assertions::assert_eq;

use crate::compiling;
use crate::scratch::{Ran, Scratch, repository};

const PROMPT: &str = "(gcnemu) ";
const SESSIONS: [&str; 8] = [
    "assembly", "waves", "source", "hip", "bugs", "mistakes", "stops", "habits",
];

fn folder() -> PathBuf {
    repository().join("emu/cli/tests/cli/debugger")
}

pub fn trials() -> Vec<Trial> {
    let sessions = SESSIONS.map(|name| {
        compiling(format!("debugger::{name}"), move |scratch| {
            compare(scratch, &folder().join(format!("{name}.txt")), sessions)
        })
    });
    let mut trials = Vec::from(sessions);
    trials.push(compiling("debugger::manual".into(), |scratch| {
        compare(scratch, &repository().join("docs/debugger.md"), manual)
    }));
    trials.push(compiling("debugger::scripts".into(), scripts::scripts));
    trials.push(trial("debugger::terminal", &["tmux"], || {
        terminal::terminal(&with_kernels(Scratch::new()));
        Ok(())
    }));
    let modules = Path::new(env!("CARGO_TARGET_TMPDIR")).join("../node/node_modules");
    let client = modules
        .join("@vscode/debugadapter-testsupport")
        .display()
        .to_string();
    trials.push(trial(
        "debugger::adapter",
        &[TOOLCHAIN, &["node", &client]].concat(),
        move || {
            let (scratch, mut node) = (with_kernels(Scratch::new()), Command::new("node"));
            node.arg(folder().join("adapter.js"))
                .arg(env!("CARGO_BIN_EXE_gcnemu"));
            node.current_dir(scratch.path("")).env("NODE_PATH", modules);
            node.env(
                "GCNEMU_CACHE",
                Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled"),
            );
            Ran::new("dap", node.output()?)
                .exits(0)
                .says("all scenarios pass");
            Ok(())
        },
    ));
    trials
}

fn add_kernels(scratch: &Scratch) {
    for entry in folder().join("kernels").read_dir().unwrap() {
        let path = entry.unwrap().path();
        std::fs::copy(
            &path,
            scratch.path(path.file_name().unwrap().to_str().unwrap()),
        )
        .unwrap();
    }
}

fn with_kernels(scratch: Scratch) -> Scratch {
    add_kernels(&scratch);
    scratch
}

fn compare(scratch: &Scratch, path: &Path, rerun: fn(&Scratch, &str) -> String) {
    add_kernels(scratch);
    let text = std::fs::read_to_string(path).unwrap();
    let found = rerun(scratch, &text);
    if std::env::var_os("GCNEMU_BLESS").is_some() {
        std::fs::write(path, &found).unwrap();
    }
    assert_eq!(text, found);
}

fn sessions(scratch: &Scratch, text: &str) -> String {
    let each = text.split("$ gcnemu ").skip(1).map(|session| {
        let (shown, status) = rerun(scratch, session);
        format!("{shown}[status {status}]\n")
    });
    Vec::from_iter(each).join("\n")
}

/// A `c` block is the file that its first line names, and a `console` block a session.
fn manual(scratch: &Scratch, text: &str) -> String {
    let blocks = text.split("```").map(|block| {
        if let Some(source) = block.strip_prefix("c\n// ") {
            scratch.write(source.split(':').next().unwrap(), &block[2..]);
        }
        match block.strip_prefix("console\n$ gcnemu ") {
            Some(session) => format!("console\n{}", rerun(scratch, session).0),
            None => block.into(),
        }
    });
    Vec::from_iter(blocks).join("```")
}

fn rerun(scratch: &Scratch, session: &str) -> (String, i32) {
    let line = session.lines().next().unwrap();
    let typed = session
        .lines()
        .filter_map(|line| line.strip_prefix(PROMPT).or(line.strip_prefix("> ")));
    let ((mut reader, writer), mut command) = (std::io::pipe().unwrap(), scratch.command(line));
    command
        .stdin(Stdio::piped())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer);
    let mut child = command.spawn().unwrap();
    drop(command);
    let _ = writeln!(
        child.stdin.take().unwrap(),
        "{}",
        Vec::from_iter(typed).join("\n")
    );
    let mut output = String::new();
    reader.read_to_string(&mut output).unwrap();
    let is_compiled = !line.contains(".s ");
    let lines = output.lines().filter_map(|line| steady(line, is_compiled));
    let shown = String::from_iter(lines.map(|line| line + "\n"));
    (
        format!("$ gcnemu {line}\n{shown}"),
        child.wait().unwrap().code().unwrap(),
    )
}

/// Leaves out times, and the instructions that a compiler chose.
fn steady(line: &str, is_compiled: bool) -> Option<String> {
    if line.ends_with(" ms") || is_compiled && line.starts_with("=> ") {
        return None;
    }
    let cut = |line: &str, from: &str, to: &str| {
        let (start, rest) = line.split_once(from).filter(|_| is_compiled)?;
        let end = rest
            .find(to)
            .filter(|_| !to.is_empty())
            .unwrap_or(rest.len());
        Some(format!(
            "{start}{}…{}",
            from.trim_end_matches("0x"),
            &rest[end..]
        ))
    };
    let cuts = [
        ("The launch", ", after ", " instructions"),
        ("Breakpoint", " at 0x", ", "),
        (" by ", " at 0x", ""),
        ("ready ", "ffff  0x", ", "),
        ("barrier ()", " at 0x", ""),
        ("", ", pc 0x", ""),
    ];
    let mut fitting = cuts.iter().filter(|(sign, ..)| line.contains(sign));
    Some((fitting.find_map(|(_, from, to)| cut(line, from, to))).unwrap_or(line.into()))
}
