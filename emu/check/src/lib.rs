//! Finds the bugs of a running kernel that hardware hides.
//!
//! Internal to gcnemu: this interface may change in any release.
//!
//! A [`Checker`] watches a launch through the interpreter's observer. Each check is a module with
//! state of its own, and `watcher` hands them the instructions and the accesses.

#![forbid(unsafe_code)]

mod bounds;
pub mod hazard;
mod poll;
mod race;
mod report;
mod step;
mod suppress;
mod undefined;
mod waits;
mod watcher;

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use gcnemu_core::{Dispatch, Memory, Order, Program, dispatch_observed};
use gcnemu_diagnostic::{Finding, FindingKind, Result};

pub use bounds::Bounds;
pub use suppress::Suppression;
pub use undefined::Unwritten;
pub use watcher::Watcher;

use step::Steps;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub seed: Option<u64>,
    pub reports_equal_writes: bool,
    pub suppressions: Vec<Suppression>,
}

/// What lasts from one launch to the next.
#[derive(Default)]
pub struct Checker {
    pub unwritten: Unwritten,
    /// How long a copy of the host's may take to release waves that wait on device memory.
    pub host_patience: Duration,
    /// By the program's address, which the weak reference keeps from being used again.
    steps: HashMap<usize, (Weak<Program>, Steps)>,
}

/// A launch, which went on after each of the findings.
pub struct Checked {
    pub outcome: Result<u64>,
    pub findings: Vec<Finding>,
    /// Where a check fell short, each completing "the kernel …".
    pub warnings: Vec<&'static str>,
}

impl Options {
    fn wants(&self, kind: FindingKind) -> bool {
        !self
            .suppressions
            .iter()
            .any(|suppression| suppression.hides_all(kind))
    }
}

impl Checker {
    /// An observer for one launch from its start. The program must be an observed one.
    pub fn watch<'a>(
        &'a mut self,
        program: &'a Arc<Program>,
        launch: &'a Dispatch,
        bounds: Bounds,
        options: &'a Options,
    ) -> Watcher<'a> {
        self.steps
            .retain(|_, (program, _)| program.strong_count() != 0);
        let new = || (Arc::downgrade(program), Steps::new(program.target()));
        let (_, steps) = self
            .steps
            .entry(Arc::as_ptr(program).addr())
            .or_insert_with(new);
        Watcher::new(program, launch, bounds, options, steps, &mut self.unwritten)
    }

    pub fn launch(
        &mut self,
        program: &Arc<Program>,
        memory: &mut Memory,
        launch: &Dispatch,
        bounds: Bounds,
        options: &Options,
    ) -> Checked {
        let order = Order {
            seed: options.seed,
            proves_hangs: options.wants(FindingKind::Hang),
            host_patience: self.host_patience,
        };
        let mut watcher = self.watch(program, launch, bounds, options);
        let outcome = dispatch_observed(program, memory, launch, order, &mut watcher);
        let (findings, warnings) = watcher.conclude();
        Checked {
            outcome,
            findings,
            warnings,
        }
    }
}
