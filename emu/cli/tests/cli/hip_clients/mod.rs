//! HIP programs, ROCm's libraries and Triton on the HIP runtime. Each checks itself against the host.

use std::path::{Path, PathBuf};
use std::process::Command;

use gcnemu_conformance::{Trial, full, trial};

use crate::hip_source::HEADER;
use crate::scratch::{Ran, Scratch, repository};

const TARGETS: [&str; 5] = ["gfx803", "gfx906", "gfx90a", "gfx942", "gfx950"];
const HOST_COMPILER: &str = "g++ -O2 -D__HIP_PLATFORM_AMD__ app.cpp -o app -lamdhip64";

fn source(name: &str) -> PathBuf {
    repository()
        .join("emu/cli/tests/cli/hip_clients")
        .join(name)
}

fn case(name: String, tools: &[&str], test: impl FnOnce(&Scratch) + Send + 'static) -> Trial {
    trial(format!("hip_clients::{name}"), tools, || {
        test(&Scratch::new());
        Ok(())
    })
}

/// The tool and the command that make `app` of `app.hip`. Debian's hipcc stops at gfx90a, and for
/// the later targets this is the manual's command.
fn hip_compiler(target: &str) -> (&'static str, String) {
    if !matches!(target, "gfx942" | "gfx950") {
        let command = format!("hipcc -std=c++14 --offload-arch={target} app.hip -o app");
        return ("hipcc", command);
    }
    let page = std::fs::read_to_string(repository().join("docs/compiling.md")).unwrap();
    let block = page
        .split("```")
        .find(|block| block.starts_with("sh\nclang++-22"));
    (
        "clang++-22",
        block.unwrap()["sh".len()..].replace("gfx942", target),
    )
}

impl Scratch {
    fn build_client(&self, file: &str, command: &str) {
        let copy = |from, to| std::fs::copy(source(from), self.path(to)).unwrap();
        copy("check.h", "check.h");
        copy(
            file,
            if file.ends_with("hip") {
                "app.hip"
            } else {
                "app.cpp"
            },
        );
        let mut shell = Command::new("bash");
        let output = shell
            .args(["-c", command])
            .current_dir(self.path(""))
            .output();
        Ran::new(command, output.unwrap()).exits(0);
    }

    /// The loader must have nothing to say either.
    fn run_client(&self, line: &str) -> Ran {
        let ran = self
            .gcnemu(&format!("exec {line}"))
            .exits(0)
            .says("all agree");
        assert_eq!(ran.stderr, "");
        ran
    }

    /// Plainly, and then with nothing for the checker to find.
    fn check_client(&self, line: &str) -> Ran {
        self.run_client(line);
        self.run_client(&format!("--check {line}"))
    }
}

fn programs(target: &'static str) -> Vec<Trial> {
    let (compiler, command) = hip_compiler(target);
    let features = command.clone();
    let name = format!("features::{target}");
    let mut trials = vec![case(name, &[compiler, HEADER], move |scratch| {
        scratch.build_client("features.hip", &features);
        match target >= "gfx90a" {
            true => scratch
                .check_client("-- ./app matrices")
                .says("MFMA agrees"),
            false => scratch.check_client("-- ./app"),
        };
    })];
    if full() || target == "gfx906" {
        let tools = [compiler, "/usr/include/rocprim"];
        trials.push(case(format!("rocprim::{target}"), &tools, move |scratch| {
            scratch.build_client("rocprim.hip", &command);
            for threads in [1, 2, 16] {
                scratch.run_client(&format!("--threads {threads} -- ./app"));
            }
            // docs/check.md shows this bug of rocPRIM's.
            scratch.run_client(
                "--check --suppress uninitialized@*::fill_digit_counts_kernel* -- ./app",
            );
        }));
    }
    trials
}

/// A library as Debian ships it, on each of `targets`.
fn library(name: &'static str, targets: &'static [&str]) -> Trial {
    let tools = ["g++", HEADER, &format!("/usr/include/{name}")];
    case(name.into(), &tools, move |scratch| {
        scratch.build_client(&format!("{name}.cpp"), &format!("{HOST_COMPILER} -l{name}"));
        for target in targets {
            let line = format!("--target {target} -- ./app");
            match full() {
                true => scratch.check_client(&line),
                false => scratch.run_client(&line),
            };
        }
    })
}

/// Where `conformance/run --full` installs Triton and NumPy.
fn python_packages() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("../triton")
}

/// Other options may follow the target.
fn python(scratch: &Scratch, target: &str, script: &Path, cases: &str) -> Ran {
    let line = format!("exec --target {target} -- python3 {script:?} {cases}");
    let mut command = scratch.command(&line);
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("triton");
    command
        .env("PYTHONPATH", python_packages())
        .env("TRITON_CACHE_DIR", cache);
    Ran::new(&line, command.output().unwrap())
}

fn triton() -> Vec<Trial> {
    let package = python_packages().join("triton");
    let tools = ["python3", "gcc", package.to_str().unwrap()];
    let kernels = |scratch: &Scratch, target, name| {
        python(scratch, target, &source("triton_kernels.py"), name)
    };
    let mut trials = Vec::new();
    for target in ["gfx90a", "gfx942", "gfx950"] {
        for name in [
            "add",
            "softmax",
            "matmul",
            "attention",
            "number_formats",
            "scaled",
            "across_lanes",
            "views",
            "precompiled",
            "autotune",
        ] {
            trials.push(case(
                format!("triton::{target}::{name}"),
                &tools,
                move |scratch| {
                    for options in [target.into(), format!("{target} --check")] {
                        let ran = python(scratch, &options, &source("triton_kernels.py"), name);
                        let ran = ran.exits(0).says(&format!("{name} agrees"));
                        ran.never_says("warning:");
                    }
                },
            ));
        }
    }
    trials.push(case("triton::reports".into(), &tools, move |scratch| {
        let ran = |name| {
            kernels(scratch, "gfx942", name)
                .exits(1)
                .says(&format!("{name} agrees"))
        };
        ran("overrun")
            .says("out-of-bounds in kernel `add_kernel`")
            .says("triton_kernels.py:");
        ran("stray").says("out-of-bounds in kernel `add_kernel`");
        ran("printing").says("x is: 7").says("x is too large");
    }));
    trials.push(case("triton::manual".into(), &tools, |scratch| {
        let page = std::fs::read_to_string(repository().join("docs/triton.md")).unwrap();
        let script = page
            .split("```")
            .find_map(|block| block.strip_prefix("python\n"));
        scratch.write("scale.py", script.unwrap());
        let run = |target| python(scratch, target, "scale.py".as_ref(), "");
        run("gfx942").exits(0).says("[ 0.  3.  6.  9. 12.]");
        run("gfx900").exits(1).says("--target gfx942");
    }));
    trials
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::from_iter(TARGETS.into_iter().flat_map(programs));
    let shipped = &["gfx90a", "gfx803", "gfx900", "gfx906", "gfx908"];
    trials.push(library(
        "rocrand",
        if full() { shipped } else { &shipped[..1] },
    ));
    if full() {
        trials.push(library("rocsparse", shipped));
        trials.extend(triton());
    }
    trials
}
