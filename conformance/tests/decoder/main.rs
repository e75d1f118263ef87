//! Targets, the table, the decoder and the printer against LLVM. See docs/decoder.md.

mod cases;
mod differences;
mod llvm;
mod mnemonics;
mod report;
mod rocrand;
mod sweep;
mod targets;

use gcnemu_conformance::{full, run_trials, trial};
use gcnemu_isa_decode::Processor;

/// One processor of each generation.
const TYPICAL: &[&str] = &[
    "gfx600", "gfx700", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950",
];

/// The processors whose instructions are not those of a typical one.
const VARIANTS: &[&str] = &[
    "gfx810",
    "gfx904",
    "gfx906",
    "gfx9-generic",
    "gfx940",
    "gfx9-4-generic",
];

/// How many random cases each opcode gets, if the processor is swept.
fn rounds(processor: Processor) -> Option<usize> {
    match processor.name() {
        _ if full() => Some(40),
        name if TYPICAL.contains(&name) => Some(6),
        name if VARIANTS.contains(&name) => Some(2),
        _ => None,
    }
}

fn main() {
    let mut trials = vec![
        trial("targets", &["llc-22", "llc-19"], targets::check),
        rocrand::test(),
    ];
    for processor in Processor::all() {
        let tools = [llvm::tool(processor), "llvm-mc-22"];
        let name = format!("mnemonics::{processor}");
        trials.push(trial(name, &tools, move || mnemonics::check(processor)));
        if let Some(rounds) = rounds(processor) {
            let name = format!("sweep::{processor}");
            trials.push(trial(name, &tools, move || sweep::check(processor, rounds)));
        }
    }
    run_trials(trials)
}
