//! Kernels that go wrong, and runs that are cut short.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use pretty_assertions::assert_eq;

use crate::scratch::Ran;
use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("out_of_bounds", out_of_bounds),
    ("doubtful_accesses", doubtful_accesses),
    ("warnings_are_shown", warnings_are_shown),
    ("illegal_instruction", illegal_instruction),
    ("instruction_limit", instruction_limit),
    ("interrupt", interrupt),
    ("closed_pipe", closed_pipe),
];

fn out_of_bounds(scratch: &Scratch) {
    let ran = scratch.kernel("twice --arg f32:63 --json").exits(1);
    let report = ran.json();
    assert_eq!(report["findings"][0]["kind"], "out-of-bounds");
    assert!(report["instructions"].is_u64() && report["host_seconds"].is_f64());
    let ran = ran.says("out-of-bounds in kernel `twice`").says("lane 63");
    ran.says("past the end of argument 0")
        .says("global_load_dword");
    for linking in ["", "--clang -c"] {
        let ran = scratch.kernel(&format!("twice --arg f32:63 --json {linking}"));
        let site = &ran.json()["findings"][0]["sites"][0];
        let source = String::from_utf8(scratch.read("kernels.cl")).unwrap();
        let line = source
            .lines()
            .nth(site["line"].as_u64().unwrap() as usize - 1);
        assert_eq!(site["file"], "kernels.cl");
        assert!(line.unwrap().contains("*= 2"), "{line:?}");
    }
}

fn warnings_are_shown(scratch: &Scratch) {
    scratch.write(
        "k.cl",
        "#warning mind this\nkernel void k(global int *x) { *x = get_local_size(0); }",
    );
    let line = "run k.cl --global 3 --block 2 --arg i32:1 --clang -cl-uniform-work-group-size";
    scratch
        .gcnemu(line)
        .exits(0)
        .says("mind this")
        .says("whole workgroups only");
}

fn doubtful_accesses(scratch: &Scratch) {
    scratch.write(
        "k.cl",
        "kernel void sum(global float *out, constant float16 *in) { *out = dot(in->lo.lo, in->hi.hi) + dot(in->lo.hi, in->hi.lo); }
         kernel void stash(global int *out, local int *lds, int at) { lds[at] = 1; *out = lds[0]; }",
    );
    let run = |line: &str| scratch.gcnemu(&format!("run k.cl --kernel {line}"));
    run("sum --arg f32:1 --arg f32:16")
        .exits(0)
        .never_says("warning");
    run("sum --arg f32:1 --arg f32:9")
        .exits(0)
        .says("past its buffer");
    run("stash --arg i32:1 --arg lds:8 --arg i32=1")
        .exits(0)
        .never_says("warning");
    run("stash --arg i32:1 --arg lds:8 --arg i32=999")
        .exits(0)
        .says("beyond its LDS");
    run("stash --arg i32:1 --arg lds:0 --arg i32=0").refuses("at least one byte");
}

fn illegal_instruction(scratch: &Scratch) {
    let ran = scratch.kernel("illegal --arg i32:1").exits(1);
    ran.says("illegal-instruction in kernel `illegal`");
}

fn instruction_limit(scratch: &Scratch) {
    let ran = scratch
        .kernel("spin --arg i32:1 --max-instructions 10000 --json")
        .exits(1);
    let report = ran.json();
    assert_eq!(report["findings"][0]["kind"], "hang");
    assert!(report["instructions"].as_u64().unwrap() >= 10000);
    ran.says("workgroup (0, 0, 0), wave 0");
    scratch
        .kernel("spin --arg i32:1=1 --max-instructions 10000")
        .exits(0);
}

fn interrupt(scratch: &Scratch) {
    scratch.write("out.bin", "old");
    let line = "run kernels.cl --kernel spin --arg f32:1 --save 0=out.bin --json";
    // The warning about f32 comes just before the launch. On a busy machine the signal may still
    // come too early to find any wave, so it is tried again later.
    for delay in [100, 1000, 10_000] {
        let mut command = scratch.command(line);
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stderr = BufReader::new(child.stderr.as_mut().unwrap());
        stderr.read_line(&mut String::new()).unwrap();
        std::thread::sleep(Duration::from_millis(delay));
        let kill = format!("kill -INT {}", child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );

        let ran = Ran::new(line, child.wait_with_output().unwrap()).exits(130);
        assert_eq!(scratch.read("out.bin"), b"old");
        if ran.stderr.contains("workgroup (0, 0, 0), wave 0") {
            assert!(
                ran.json()["error"]
                    .as_str()
                    .unwrap()
                    .starts_with("interrupted")
            );
            return;
        }
    }
    panic!("the report never showed where the wave stood");
}

fn closed_pipe(scratch: &Scratch) {
    for (line, status) in [
        ("run kernels.cl --kernel keep --arg u8:100000 --print 0", 0),
        (
            "run kernels.cl --kernel keep --arg u8:100000 --print 0 --json",
            0,
        ),
        ("run kernels.cl --kernel twice --arg f32:1", 1),
        ("test programs/life.ron", 0),
        ("info kernels.cl", 0),
        ("doctor", 0),
        ("--help", 0),
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let mut command = scratch.command(line);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(status), "{line}");
    }
}
