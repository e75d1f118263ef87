//! The timing model: against published figures, and that it leaves results alone.

mod costs;
mod published;
mod results;
mod sampling;

use gcnemu_conformance::run_trials;

fn main() {
    let trials = [
        costs::trials(),
        published::trials(),
        results::trials(),
        sampling::trials(),
    ];
    run_trials(trials.into_iter().flatten().collect())
}
