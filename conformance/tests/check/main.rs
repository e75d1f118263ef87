//! The checker, against the manuals, LLVM and mutants of compiled code.

mod hazards;
mod mutation;
mod usage;

fn main() {
    let suites = [hazards::trials(), mutation::trials(), usage::trials()];
    gcnemu_conformance::run_trials(suites.into_iter().flatten().collect());
}
