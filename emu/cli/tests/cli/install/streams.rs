//! Each command with its output in a terminal, in a pipe, closed or full.

use gcnemu_conformance::{TOOLCHAIN, Trial};

use super::case;
use crate::scratch::{Ran, Scratch, subcommands};
use crate::terminal::Terminal;

/// Each writes to standard output, and needs no tool.
const LINES: [&str; 18] = [
    "--help",
    "--version",
    "asm dpp_reduce.s -o -",
    "check dpp_reduce.ron",
    "completions bash",
    "dap < request",
    "debug dpp_reduce.ron --batch -ex 'si 9' -ex 'p $v1'",
    "difftest builtin --count 10",
    "disasm dpp_reduce.s",
    "doctor",
    "examples",
    "exec --help",
    "info dpp_reduce.s",
    "info dpp_reduce.s --json",
    "profile dpp_reduce.ron --device vega64",
    "run dpp_reduce.ron",
    "run dpp_reduce.ron --json",
    "test dpp_reduce.ron",
];

/// These have clang, the runtime library and the debugger inside that say something.
const COMPILING: [&str; 4] = [
    "run wrong.cl",
    "run warns.cl --arg i32:1",
    "exec --check --profile -- true",
    "exec --debug --batch -ex run -ex 'p $v0' -ex detach -- ./stray",
];

/// Makes a program whose kernel faults.
const BUILD_STRAY: &str = "sed 's/y.i. +=/y[i + 9999] +=/' saxpy.c | cc -x c - -o stray -lOpenCL";

pub fn trials() -> [Trial; 4] {
    let tools = [TOOLCHAIN, &["cc", "/usr/include/CL/cl.h"]].concat();
    [
        case("streams::unwritable", &[], unwritable),
        case("streams::runtime_library", &tools, runtime_library),
        case("streams::no_color", &tools, no_color),
        case("streams::progress", &[], progress),
    ]
}

fn prepare(scratch: &Scratch) {
    scratch.gcnemu("examples .").exits(0);
    let body = r#"{"seq":1,"type":"request","command":"initialize"}"#;
    let request = format!("Content-Length: {}\r\n\r\n{body}", body.len());
    scratch.write("request", request);
}

fn with_closed_pipe(scratch: &Scratch, line: &str) -> Ran {
    let ((_, writer), mut command) = (std::io::pipe().unwrap(), scratch.shell_command(line));
    Ran::new(line, command.stdout(writer).output().unwrap())
}

fn unwritable(scratch: &Scratch) {
    prepare(scratch);
    for command in subcommands() {
        assert!(LINES.iter().any(|it| it.starts_with(&command)), "{command}");
    }
    for line in LINES.map(|line| format!("gcnemu {line}")) {
        with_closed_pipe(scratch, &format!("{line} 2>&1")).exits(0);
        scratch.shell(&format!("{line} >&- 2>&-")).exits(0);
        scratch.shell(&format!("{line} 2>/dev/full")).exits(0);
        let full = scratch.shell(&format!("{line} >/dev/full"));
        full.refuses("cannot write to standard output");
        // Nor does the report of a mistake get lost in a panic.
        scratch
            .shell(&format!("{line} --absent 2>/dev/full >&2"))
            .exits(2);
    }
}

/// The library's report of a fault has nowhere to go, and the program carries on.
fn runtime_library(scratch: &Scratch) {
    prepare(scratch);
    scratch.shell(BUILD_STRAY).exits(0);
    for closing in ["2>/dev/full", "<&- 2>&-"] {
        let program = format!("sh -c './stray {closing}; echo status $?'");
        let line = format!("gcnemu exec --profile -- {program} {closing}");
        scratch
            .shell(&line)
            .exits(1)
            .says("wrong on gfx900\nstatus 1\n");
    }
}

/// Whether the line, in a terminal, sets a colour or a style.
fn is_styled(scratch: &Scratch, line: &str) -> bool {
    let screen = Terminal::open(scratch.shell_command(line)).rest();
    assert_ne!(screen, "", "{line}");
    screen.split("\x1b[").skip(1).any(|sequence| {
        let parameters = |letter: char| letter.is_ascii_digit() || letter == ';';
        sequence.trim_start_matches(parameters).starts_with('m')
    })
}

fn no_color(scratch: &Scratch) {
    prepare(scratch);
    scratch.write("wrong.cl", "kernel void k() { absent; }");
    scratch.write("warns.cl", "#warning so\nkernel void k(global int *x) {}");
    scratch.shell(BUILD_STRAY).exits(0);
    for line in LINES.into_iter().chain(COMPILING).chain(["run --absent"]) {
        let line = format!("NO_COLOR=1 gcnemu {line}");
        assert!(!is_styled(scratch, &line), "{line}");
    }
    scratch.write("few.s", "s_mov_b64 exec, 15\ns_nop 0");
    let debugging = "debug few.s --batch -ex si -ex 'p $v0'";
    for line in ["--help", "run --absent", debugging] {
        assert!(
            is_styled(scratch, &format!("NO_COLOR= gcnemu {line}")),
            "{line}"
        );
        assert!(
            !is_styled(scratch, &format!("NO_COLOR=0 gcnemu {line}")),
            "{line}"
        );
        assert!(
            !is_styled(scratch, &format!("TERM=dumb gcnemu {line}")),
            "{line}"
        );
        scratch.gcnemu(line).never_says("\x1b");
    }
}

/// Two endless launches. When the later one has long shown a bar in its terminal, the other has said nothing.
fn progress(scratch: &Scratch) {
    scratch.write("spin.s", "again:\ns_add_u32 s9, s9, 1\ns_branch again");
    let line = "gcnemu run spin.s 2>log & NO_COLOR=1 gcnemu run spin.s";
    let mut terminal = Terminal::open(scratch.shell_command(line));
    let screen = String::from_iter([(); 3].map(|()| terminal.wait_for("0/1 workgroups")));
    assert!(!screen.contains("\x1b[0m"), "{screen:?}");
    assert_eq!(scratch.read("log"), b"");
}
