//! Tests of the real executable.

mod arguments;
mod assembler;
mod assembly;
mod check;
mod commands;
mod debugger;
mod difftest;
mod documentation;
mod faults;
mod files;
mod growth;
mod hip;
mod hip_clients;
mod hip_source;
mod images;
mod info;
mod install;
mod launch_files;
mod limits;
mod opencl;
mod outputs;
mod profile;
mod programs;
mod requirements;
mod scratch;
mod terminal;
mod trace;
mod untidy;

use gcnemu_conformance::{Trial, run_trials, trial};

use scratch::Scratch;

type Case = (&'static str, fn(&Scratch));

fn compiling(name: String, test: impl FnOnce(&Scratch) + Send + 'static) -> Trial {
    let tools = [
        "clang-22",
        "ld.lld-22",
        "llvm-mc-14",
        "llvm-mc-15",
        "llvm-mc-22",
        "llvm-objdump-22",
        hip_source::HEADER,
    ];
    trial(name, &tools, || {
        test(&Scratch::new());
        Ok(())
    })
}

fn main() {
    let topics = [
        ("arguments", arguments::CASES),
        ("assembler", assembler::CASES),
        ("assembly", assembly::CASES),
        ("check", check::options::CASES),
        ("commands", commands::CASES),
        ("difftest_assemblers", difftest::assemblers::CASES),
        ("difftest_files", difftest::files::CASES),
        ("difftest_findings", difftest::findings::CASES),
        ("difftest_verdicts", difftest::verdicts::CASES),
        ("faults", faults::CASES),
        ("files", files::CASES),
        ("info", info::CASES),
        ("images", images::CASES),
        ("launch_files", launch_files::CASES),
        ("limits", limits::CASES),
        ("outputs", outputs::CASES),
        ("profile", profile::CASES),
        ("profile_devices", profile::devices::CASES),
        ("requirements", requirements::CASES),
        ("trace", trace::CASES),
        ("untidy", untidy::CASES),
    ];
    let mut trials = Vec::new();
    for (topic, cases) in topics {
        for (name, test) in cases {
            trials.push(compiling(format!("{topic}::{name}"), test));
        }
    }
    trials.extend(check::trials());
    trials.extend(debugger::trials());
    trials.extend(documentation::trials());
    trials.extend(install::trials());
    trials.extend(growth::trials());
    trials.extend(hip_clients::trials());
    trials.extend(hip_source::trials());
    trials.extend(opencl::trials());
    trials.extend(hip::trials());
    trials.extend(profile::clients::trials());
    trials.extend(programs::trials());
    run_trials(trials)
}
