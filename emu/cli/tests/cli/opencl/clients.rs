//! Programs that others wrote, and that check their own results.

use gcnemu_conformance::{Trial, full};

use super::{case, source};

/// The routines that an ordinary run tests, and then those that the full run adds.
const CLBLAST: [&[&str]; 2] = [&["axpy", "dot"], &["gemv", "gemm", "trsm"]];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (target, images) in [("gfx600", "Yes"), ("gfx906", "Yes"), ("gfx942", "No")] {
        trials.push(case(
            format!("clinfo::{target}"),
            &["clinfo"],
            move |scratch| {
                let ran = scratch
                    .gcnemu(&format!("exec --target {target} -- clinfo"))
                    .exits(0);
                let value = |label: &str| {
                    let mut lines = ran.stdout.lines();
                    lines
                        .find_map(|line| line.trim().strip_prefix(label))
                        .map(str::trim)
                };
                let labels = ["Platform Name", "Device Name", "Image support"];
                assert_eq!(labels.map(value), ["gcnemu", target, images].map(Some));
                ran.never_says(": error").never_says("size mismatch");
            },
        ));
    }
    let pyopencl = [
        "/usr/bin/python3",
        "/usr/lib/python3/dist-packages/pyopencl",
    ];
    trials.push(case("pyopencl".into(), &pyopencl, |scratch| {
        let mut command = scratch.command("exec -- /usr/bin/python3");
        command
            .arg(source("arrays.py"))
            .env("XDG_CACHE_HOME", scratch.path("cache"));
        let ran = crate::scratch::Ran::new("exec arrays.py", command.output().unwrap());
        ran.exits(0).says("gcnemu agrees with NumPy");
    }));
    for routine in CLBLAST[..1 + usize::from(full())].concat() {
        let program = format!("clblast_test_x{routine}");
        let command = format!("exec --check --target gfx906 -- {program}");
        trials.push(case(
            format!("clblast::{routine}"),
            &[&program],
            move |scratch| {
                let ran = scratch.gcnemu(&command).exits(0);
                let ran = ran.says("Running on OpenCL device 'gfx906'");
                ran.says(" 0 test(s) failed")
                    .never_says(" 0 test(s) passed");
            },
        ));
    }
    trials
}
