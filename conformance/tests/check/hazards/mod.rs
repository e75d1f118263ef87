//! The check of wait states, against the manuals' tables and LLVM's hazard pass.

mod compiled;
mod departures;
mod machine_ir;
mod manuals;
mod walk;

use gcnemu_conformance::{TARGETS, Trial};

pub use compiled::{build_kernels, without_xnack};
pub use walk::{Padding, padding};

pub fn trials() -> Vec<Trial> {
    let suites = [manuals::trials, machine_ir::trials, compiled::trials];
    suites.iter().flat_map(|suite| suite()).collect()
}

/// Whether `name` is one of the suites' processors from `first` to `last`.
fn is_between(name: &str, first: &str, last: &str) -> bool {
    let place = |name| TARGETS.iter().position(|it| it.name == name).expect(name);
    (place(first)..=place(last)).contains(&place(name))
}
