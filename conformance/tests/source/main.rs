//! Debug information: against LLVM's tools, and against what kernels really have in memory.

mod builds;
mod damage;
mod lds;
mod libraries;
mod lines;
mod places;
mod registers;
mod snapshot;
mod variables;

use gcnemu_conformance::{run_trials, trial};

use builds::{BUILDS, Build, Outcome};

type Check = fn(&Build) -> Outcome;

fn main() {
    let topics: [(&str, Check); 6] = [
        ("frames", lines::frames_match_symbolizer),
        ("statements", lines::statements_match_dwarfdump),
        ("functions", places::functions),
        ("lines", places::lines),
        ("variables", variables::check),
        ("damage", damage::mutations),
    ];
    let mut trials = Vec::from_iter(lds::trials().chain(registers::trials()));
    trials.extend(libraries::trials());
    for (topic, check) in topics {
        for build in &BUILDS {
            let name = format!("{topic}::{}", build.name());
            trials.push(trial(name, &build.tools(), move || check(build)));
        }
    }
    run_trials(trials)
}
