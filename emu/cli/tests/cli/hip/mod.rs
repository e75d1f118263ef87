//! The HIP runtime's calls, and what `exec` reports of a HIP program.

mod reported;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gcnemu_conformance::{Trial, tool_output, trial};

use crate::scratch::{Ran, Scratch, repository};

const TOOLS: &[&str] = &[
    "hipcc",
    "gcc",
    "clang-22",
    "ld.lld-22",
    "/usr/lib/llvm-22/bin/clang-offload-bundler",
];

fn source(name: &str) -> PathBuf {
    repository().join("emu/cli/tests/cli/hip/host").join(name)
}

fn case(name: &str, test: impl FnOnce(&Scratch) + Send + 'static) -> Trial {
    trial(format!("hip::{name}"), TOOLS, || {
        test(&Scratch::new());
        Ok(())
    })
}

/// One of the programs in host/, which is built once for all its cases.
struct Program {
    name: &'static str,
    targets: &'static str,
    built: OnceLock<PathBuf>,
}

impl Program {
    const fn new(name: &'static str, targets: &'static str) -> Program {
        let built = OnceLock::new();
        Program {
            name,
            targets,
            built,
        }
    }

    fn run(&self, scratch: &Scratch, options: &str, case: &str) -> Ran {
        let built = self.built.get_or_init(|| {
            let output = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("hip-{}", self.name));
            let mut arguments = Vec::from_iter(
                self.targets
                    .split(' ')
                    .map(|target| format!("--offload-arch={target}")),
            );
            arguments.extend(["-O1", "-pthread", "-o"].map(String::from));
            let paths = [output.clone(), source(&format!("{}.hip", self.name))];
            arguments.extend(paths.map(|path| path.display().to_string()));
            tool_output("hipcc", arguments, "").unwrap();
            output
        });
        let line = format!("exec {options} --");
        Ran::new(
            &line,
            scratch
                .command(&line)
                .arg(built)
                .arg(case)
                .output()
                .unwrap(),
        )
    }
}

static CALLS: Program = Program::new("calls", "gfx906");

fn modules(scratch: &Scratch) {
    let kernel = "global int bias;
        kernel void add(short amount, global int *values) { values[get_global_id(0)] += amount + bias; }";
    let options = gcnemu::BuildOptions::new()
        .target("gfx942")
        .option("-cl-std=CL2.0");
    let code = gcnemu::CodeObject::compile(kernel, &options).unwrap();
    scratch.write("add.hsaco", gcnemu::inspect::units(&code)[0].file());
    let path = |name: &str| scratch.path(name).display().to_string();
    let host = source("modules.c").display().to_string();
    tool_output("gcc", [&host, "-o", &path("host"), "-ldl"], "").unwrap();
    let bundling = format!(
        "-type=o -targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx942 \
         -input=/dev/null -input={} -output=-",
        path("add.hsaco")
    );
    for (name, option) in [("plain.co", ""), ("packed.co", "-compress")] {
        let arguments = bundling.split(' ').chain(option.split_whitespace());
        scratch.write(name, tool_output(TOOLS[4], arguments, "").unwrap());
    }
    for file in ["add.hsaco", "plain.co", "packed.co"] {
        let ran = scratch.gcnemu(&format!("exec --target gfx942 -- ./host {file}"));
        ran.exits(0).says("reached the end");
    }
}

fn module_of_hip(scratch: &Scratch) {
    let path = |name: &str| scratch.path(name).display().to_string();
    let [kernel, host] = ["loaded.hip", "loader.c"].map(|name| source(name).display().to_string());
    let arguments = [
        &host,
        "-D__HIP_PLATFORM_AMD__",
        "-lamdhip64",
        "-o",
        &path("host"),
    ];
    tool_output("gcc", arguments, "").unwrap();
    let run = |target: &str| {
        let target = format!("--offload-arch={target}");
        tool_output(
            "hipcc",
            ["--genco", &target, &kernel, "-o", &path("loaded.co")],
            "",
        )
        .unwrap();
        scratch.gcnemu("exec -- ./host loaded.co")
    };
    run("gfx90a").exits(0).says("gfx90a: 42");
    run("gfx1030").exits(99).says("only wave64");
}

pub fn trials() -> Vec<Trial> {
    let text = std::fs::read_to_string(source("calls.hip")).unwrap();
    let names = text
        .lines()
        .filter_map(|line| line.strip_prefix("CASE(")?.split(')').next());
    let self_checking = names.map(String::from).map(|name| {
        case(&format!("calls::{name}"), move |scratch| {
            let ran = CALLS.run(scratch, "", &name).exits(0);
            ran.says("reached the end")
                .never_says("version information");
        })
    });
    let others = reported::trials().into_iter().chain([
        case("modules", modules),
        case("module_of_hip", module_of_hip),
    ]);
    self_checking.chain(others).collect()
}
