//! Host programs on the OpenCL platform.

mod clients;
mod exec;
mod piglit;

use std::path::PathBuf;

use gcnemu_conformance::{Trial, tool_output, trial};

use crate::scratch::{Ran, Scratch, repository};

const TOOLS: &[&str] = &["clang-22", "ld.lld-22", "gcc", "/usr/include/CL/cl.h"];

fn source(name: &str) -> PathBuf {
    repository().join("emu/cli/tests/cli/opencl").join(name)
}

fn case(name: String, more_tools: &[&str], test: impl FnOnce(&Scratch) + Send + 'static) -> Trial {
    trial(
        format!("opencl::{name}"),
        &[TOOLS, more_tools].concat(),
        || {
            test(&Scratch::new());
            Ok(())
        },
    )
}

impl Scratch {
    /// Builds one of the programs in host/ as `./host`.
    fn build_host(&self, program: &str) {
        let (source, output) = (source(&format!("host/{program}.c")), self.path("host"));
        let (source, output) = (source.to_str().unwrap(), output.to_str().unwrap());
        let arguments = [
            "-Wall", "-Werror", source, "-o", output, "-pthread", "-lOpenCL", "-lm",
        ];
        tool_output("gcc", arguments, "").unwrap();
    }

    /// Runs a case of host/reported.c.
    fn exec(&self, options: &str, case: &str) -> Ran {
        if !self.path("host").exists() {
            self.build_host("reported");
        }
        self.gcnemu(&format!("exec {options} -- ./host {case}"))
    }
}

/// Each case of the programs that check themselves, on the targets in turn.
fn self_checking() -> Vec<Trial> {
    let mut targets = ["gfx900", "gfx701", "gfx90a", "gfx803"].into_iter().cycle();
    let mut trials = Vec::new();
    for program in ["memory", "events", "programs", "built_ins"] {
        let text = std::fs::read_to_string(source(&format!("host/{program}.c"))).unwrap();
        for line in text.lines().filter_map(|line| line.strip_prefix("CASE(")) {
            let (name, target) = (line.split(')').next().unwrap(), targets.next().unwrap());
            let has_halves = target != "gfx701";
            let target = if has_halves || program != "built_ins" {
                target
            } else {
                "gfx906"
            };
            let command = format!("exec --target {target} -- ./host {name}");
            trials.push(case(format!("{program}::{name}"), &[], move |scratch| {
                scratch.build_host(program);
                scratch.gcnemu(&command).exits(0).says("reached the end");
            }));
        }
    }
    trials
}

pub fn trials() -> Vec<Trial> {
    let groups = [
        self_checking(),
        exec::trials(),
        clients::trials(),
        piglit::trials(),
    ];
    groups.into_iter().flatten().collect()
}
