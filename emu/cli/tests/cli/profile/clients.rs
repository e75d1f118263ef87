//! `exec --profile`, with a HIP program and an OpenCL one that time a kernel by their events.

use gcnemu_conformance::{Trial, tool_output, trial};
use serde_json::Value;

use super::number;
use crate::scratch::{Ran, Scratch, repository};

fn source(name: &str) -> String {
    repository()
        .join("emu/cli/tests/cli/profile")
        .join(name)
        .display()
        .to_string()
}

/// The program prints the seconds that its three launches took.
fn compare(scratch: &Scratch, device: &str, program: &str) -> Ran {
    let line = format!("exec --profile --device {device} --report sums.json -- {program}");
    let ran = scratch
        .gcnemu(&line)
        .exits(0)
        .says(&format!("All launches on {device}: "));
    let sums: Value = serde_json::from_slice(&scratch.read("sums.json")).unwrap();
    let timed: f64 = ran.stdout.lines().last().unwrap().parse().unwrap();
    assert!((timed / number(&sums, "/seconds") - 1.0).abs() < 1e-3);
    assert_eq!(
        (
            &sums["kernels"][0]["kernel"],
            &sums["kernels"][0]["launches"]
        ),
        (&"count".into(), &3.into())
    );
    assert_eq!(scratch.gcnemu(&line).stderr, ran.stderr);
    ran
}

pub fn trials() -> Vec<Trial> {
    let python = ["clang-22", "/usr/lib/python3/dist-packages/pyopencl"];
    vec![
        trial("profile::hip", &["hipcc"], || {
            let scratch = Scratch::new();
            let app = scratch.path("app").display().to_string();
            tool_output(
                "hipcc",
                [
                    "--offload-arch=gfx90a",
                    "-O2",
                    &source("timed.hip"),
                    "-o",
                    &app,
                ],
                "",
            )?;
            compare(&scratch, "mi210", "./app")
                .says("104 compute units at 1700000 kHz")
                .says("the first has 3");
            scratch
                .gcnemu("exec --profile --kernel other -- ./app")
                .exits(0)
                .says("no launch was profiled");
            Ok(())
        }),
        trial("profile::opencl", &python, || {
            let program = format!(
                "env PYOPENCL_NO_CACHE=1 /usr/bin/python3 {}",
                source("timed.py")
            );
            compare(&Scratch::new(), "mi50", &program).says("60 compute units at 1725 MHz");
            Ok(())
        }),
    ]
}
