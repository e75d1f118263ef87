//! Every compute instruction of every processor is in a case on a processor of its generation.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use gcnemu_conformance::Trial;
use gcnemu_isa_decode::{Action, Opcode, Processor};

use crate::harness::Suite;

/// Instructions that never complete, so that a case which expects an error covers them.
pub const REFUSED: &[&str] = &[
    "ds_ordered_count",
    "image_gather4h",
    "s_rfe_b64",
    "s_rfe_restore_b64",
    "s_sendmsg",
    "s_sendmsghalt",
];

pub fn trial(suites: &[Suite]) -> Trial {
    let mut covered = HashSet::new();
    for suite in suites {
        let mut mnemonics = HashSet::new();
        for case in &suite.cases {
            let counts = |name: &&str| case.has_answer() || REFUSED.contains(name);
            mnemonics.extend(case.mnemonics().filter(counts));
        }
        let is_there = |opcode: &&Opcode| {
            let name = opcode.mnemonic(suite.processor);
            name.is_some_and(|name| mnemonics.contains(name))
        };
        let generation = suite.processor.generation();
        let opcodes = Opcode::ALL.iter().filter(is_there);
        covered.extend(opcodes.map(|&opcode| (generation, opcode)));
    }
    Trial::test("coverage", move || {
        let mut missing = BTreeMap::<_, BTreeSet<_>>::new();
        for processor in Processor::all() {
            let generation = processor.generation();
            for &opcode in Opcode::ALL {
                if let Some(name) = opcode.mnemonic(processor)
                    && opcode.row().action != Action::Graphics
                    && !covered.contains(&(generation, opcode))
                {
                    missing.entry(name).or_default().insert(generation);
                }
            }
        }
        let line = |(name, generations)| format!("\n{name} {generations:?}");
        let list: String = missing.iter().map(line).collect();
        match missing.len() {
            0 => Ok(()),
            count => Err(format!("{count} instructions lack a case:{list}").into()),
        }
    })
}
