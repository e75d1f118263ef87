//! Tests of the real executable.

mod arguments;
mod commands;
mod documentation;
mod faults;
mod files;
mod images;
mod info;
mod launch_files;
mod requirements;
mod scratch;

use gcnemu_conformance::{Trial, full, run_trials, trial};

use scratch::{Scratch, repository};

type Case = (&'static str, fn(&Scratch));

fn compiling(name: String, test: impl FnOnce(&Scratch) + Send + 'static) -> Trial {
    let tools = ["clang-22", "ld.lld-22", "llvm-mc-15", "llvm-objdump-22"];
    trial(name, &tools, || {
        test(&Scratch::new());
        Ok(())
    })
}

fn main() {
    let topics = [
        ("arguments", arguments::CASES),
        ("commands", commands::CASES),
        ("documentation", documentation::CASES),
        ("faults", faults::CASES),
        ("files", files::CASES),
        ("info", info::CASES),
        ("images", images::CASES),
        ("launch_files", launch_files::CASES),
        ("requirements", requirements::CASES),
    ];
    let mut trials = Vec::new();
    for (topic, cases) in topics {
        for (name, test) in cases {
            trials.push(compiling(format!("{topic}::{name}"), test));
        }
    }
    let levels = if full() {
        &["-O0", "-O2", "-O3"][..]
    } else {
        &["-O2"]
    };
    for target in ["gfx803", "gfx900", "gfx906"] {
        for level in levels {
            let options = format!("--target {target} {level}");
            let name = format!("programs::{target}{level}");
            trials.push(compiling(name, move |scratch| programs(scratch, &options)));
        }
    }
    run_trials(trials)
}

/// Every kernel in programs/ has a launch file that passes, and a row in the table.
fn programs(scratch: &Scratch, options: &str) {
    let folder = repository().join("programs");
    let table = std::fs::read_to_string(folder.join("README.md")).unwrap();
    let sources: Vec<String> = (folder.read_dir().unwrap())
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| name.ends_with(".cl"))
        .collect();
    assert!(sources.iter().all(|name| table.contains(name)));
    scratch
        .gcnemu(&format!("test programs {options}"))
        .exits(0)
        .says(&format!("\n{} passed, 0 failed\n", sources.len()));
}
