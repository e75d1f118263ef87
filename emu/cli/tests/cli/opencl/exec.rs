//! What `gcnemu exec` passes on, reports and captures.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, Stdio};

use gcnemu_conformance::{Trial, tool_output};

use super::case;
use crate::scratch::{Ran, Scratch};

pub fn trials() -> Vec<Trial> {
    let plain: [crate::Case; 12] = [
        ("debugging", debugging),
        ("statuses", statuses),
        ("signals", signals),
        ("bad_usage", bad_usage),
        ("printing", printing),
        ("processes", processes),
        ("faults", faults),
        ("icd_file", icd_file),
        ("without_a_cache", without_a_cache),
        ("capture", capture),
        ("capture_by_name", capture_by_name),
        ("capture_of_a_fault", capture_of_a_fault),
    ];
    let mut trials = Vec::from(plain.map(|(name, test)| case(format!("exec::{name}"), &[], test)));
    trials.push(case(
        "exec::spirv".into(),
        &["clang-15", "llvm-spirv-15"],
        spirv,
    ));
    trials
}

fn debugging(scratch: &Scratch) {
    let commands =
        "-ex 'b program.cl:3 if i == 9' -ex run -ex 'p i[9] + by' -ex 'set by = 0' -ex detach";
    let ran = scratch.exec(&format!("--debug -O0 {commands}"), "overread");
    let ran = ran
        .says("Breakpoint 1, lane 9")
        .says("3\tx[i] = 100 + x[i + by];");
    // The program notices that its first launch has added other elements.
    ran.says("$1 = 10").says("208");
    let ran = scratch.exec("--debug -ex run -ex 'p out[0]' -ex quit", "overrun");
    let ran = ran.exits(1).says("4 bytes past the end").says("$1 = 0");
    ran.never_says("waiting gave");
}

fn statuses(scratch: &Scratch) {
    let ran = scratch
        .gcnemu("exec sh -c 'echo \"$1\"; echo err >&2; exit 7' - --help")
        .exits(7);
    assert_eq!([ran.stdout, ran.stderr], ["--help\n", "err\n"]);
    let died = scratch
        .command("exec -- sh -c 'kill -ABRT $$'")
        .status()
        .unwrap();
    assert_eq!(died.signal(), Some(libc::SIGABRT));
}

fn waiting_shell(scratch: &Scratch) -> (Child, BufReader<ChildStdout>) {
    let script = "trap 'exit 42' TERM; echo ready; while :; do sleep 0.05; done";
    let mut command = scratch.command("exec -- sh -c");
    let mut child = command.arg(script).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();
    (child, output)
}

fn signals(scratch: &Scratch) {
    let (mut child, _output) = waiting_shell(scratch);
    tool_output("sh", ["-c", &format!("kill {}", child.id())], "").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(42));

    // The output ends only when the shell has died too.
    let (mut child, mut output) = waiting_shell(scratch);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(output.read(&mut [0]).unwrap(), 0);
}

fn bad_usage(scratch: &Scratch) {
    scratch
        .gcnemu("exec -- ./absent")
        .refuses("cannot run ./absent");
    scratch
        .gcnemu("exec --target gfx90 -- echo ran")
        .refuses("gfx90")
        .never_says("ran\n");
    scratch.gcnemu("exec --target gfx1030 -- true").exits(3);
    scratch
        .gcnemu("exec --capture kernels.cl/x -- true")
        .refuses("kernels.cl/x");
    scratch
        .gcnemu("exec --capture x --launches 0 -- true")
        .refuses("counting from 1");
}

fn printing(scratch: &Scratch) {
    scratch
        .exec("", "printing")
        .exits(0)
        .says("first\nsecond 2,3\nthird\n");
    let cut = format!("{}...", "x".repeat(124));
    let lines = format!("<pass>yes four %s   b 7 C:\\new\\72 \\n\n{cut}|\n");
    scratch.exec("", "strings").exits(0).says(&lines.repeat(2));
}

fn processes(scratch: &Scratch) {
    let ran = scratch.exec("", "forking").exits(3);
    ran.says("was forked").says("reached the end");
    let ran = scratch.exec("", "leaving_early").exits(0);
    ran.says("without waiting for 1 of its launches");
}

fn faults(scratch: &Scratch) {
    let ran = scratch.exec("", "overrun").exits(1).says("reached the end");
    let ran = ran
        .says("4 bytes past the end of argument 0 (`out`)")
        .says(":2: ");
    ran.says("lane 10").says("waiting gave -14");
    scratch
        .exec("--padding 4", "overrun")
        .exits(0)
        .says("waiting gave 0");
    scratch
        .exec("", "host_address")
        .exits(1)
        .says("out-of-bounds")
        .says("reached the end");
    scratch
        .exec("--max-instructions 9999", "endless")
        .exits(1)
        .says("hang in kernel `k`");
    let ran = scratch
        .exec("", "overread")
        .exits(1)
        .says("reached the end")
        .says(":3: ");
    let ran = ran
        .says("ends 4 bytes past")
        .says("lane 9")
        .says("ends 220 bytes past");
    assert_eq!(ran.stderr.matches("read zeros").count(), 1);
    // A fault in any descendant counts.
    scratch
        .gcnemu("exec -- sh -c './host overrun; true'")
        .exits(1);
}

fn icd_file(scratch: &Scratch) {
    scratch.build_host("reported");
    let survey = scratch.gcnemu("doctor").stdout;
    let file = survey
        .lines()
        .find_map(|line| line.strip_prefix("OpenCL platform"));
    let with_target = |target: &str| {
        let mut command = Command::new(scratch.path("host"));
        command
            .arg("printing")
            .env("OCL_ICD_VENDORS", file.unwrap().trim());
        command
            .env("GCNEMU_CACHE", scratch.path("cache"))
            .env("GCNEMU_TARGET", target);
        Ran::new(target, command.output().unwrap())
    };
    with_target("GFX803").exits(0).says("second 2,3");
    with_target("gfx80").exits(99).says("GCNEMU_TARGET");
}

fn without_a_cache(scratch: &Scratch) {
    scratch.build_host("reported");
    let mut command = scratch.command("exec -- ./host printing");
    command.env("GCNEMU_CACHE", "kernels.cl/cache");
    Ran::new("exec", command.output().unwrap())
        .exits(0)
        .says("second 2,3");
}

fn spirv(scratch: &Scratch) {
    let options = [
        "-x",
        "cl",
        "-target",
        "spir64",
        "-c",
        "-emit-llvm",
        "-o",
        "-",
        "-",
    ];
    let options = [&options[..], &["-Xclang", "-no-opaque-pointers"]].concat();
    let bitcode = tool_output(
        "clang-15",
        options,
        "kernel void k(global int *x) { *x = 6 * 7; }",
    );
    let module = tool_output("llvm-spirv-15", ["-", "-o", "-"], bitcode.unwrap());
    scratch.write("k.spv", module.unwrap());
    scratch.exec("", "spirv").exits(0);
}

fn capture(scratch: &Scratch) {
    let ran = scratch.exec(
        "--target gfx803 --capture 'my \"launches\"'",
        "many_launches",
    );
    ran.exits(0)
        .says("captured 11 launches")
        .says("only launches 1-10 of `scale`");
    std::fs::rename(scratch.path("my \"launches\""), scratch.path("moved")).unwrap();
    scratch.gcnemu("test moved").exits(0).says("11 passed");
    // Twice x → 2x - 1, from the third element on.
    let second = scratch
        .gcnemu("run moved/0002-scale.ron --print x")
        .exits(0);
    second.says("[0] 0 1 5 9 13 17").says("gfx803");
    scratch
        .gcnemu("run moved/0011-sample.ron --print 0")
        .exits(0)
        .says("[0] -12 ");
    scratch.write("moved/0002-scale/x.before.bin", [0; 24]);
    scratch.gcnemu("test moved/0002-scale.ron").exits(1);
}

fn capture_by_name(scratch: &Scratch) {
    scratch
        .exec(
            "--capture out --kernel 's?al*' --launches 12-",
            "many_launches",
        )
        .exits(0);
    scratch.exec(
        "--capture out --kernel scale --kernel sample --launches 1",
        "many_launches",
    );
    let names = ["0001-scale.ron", "0002-scale.ron", "0003-sample.ron"];
    assert_eq!(scratch.list("out", ".ron"), names);
    scratch
        .exec("--capture out --kernel other", "many_launches")
        .says("captured 0 launches");
}

fn capture_of_a_fault(scratch: &Scratch) {
    scratch.exec("--capture out", "overrun").exits(1);
    scratch
        .gcnemu("run out/0001-k.ron")
        .exits(1)
        .says("4 bytes past the end")
        .says(":2: ");
}
