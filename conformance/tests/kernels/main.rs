//! Whole kernels, compiled by clang and run through the `gcnemu` crate, against the host.

mod atomics;
mod everyday;
mod faults;
mod grids;
mod images;
mod languages;
mod math;
mod pointers;
mod printing;
mod progress;
mod random;
mod resources;
mod suite;

fn main() {
    let suites = [
        everyday::trials(),
        grids::trials(),
        pointers::trials(),
        resources::trials(),
        atomics::trials(),
        images::trials(),
        languages::trials(),
        math::trials(),
        printing::trials(),
        progress::trials(),
        faults::trials(),
        random::trials(),
    ];
    gcnemu_conformance::run_trials(suites.into_iter().flatten().collect());
}
