//! Deletes or weakens each executed `s_waitcnt`, `s_nop` and `s_barrier` of compiled kernels.
//!
//! The checker must report the mutant, or something that owes it nothing must show that it is harmless.

mod late;
mod subjects;

use std::collections::BTreeMap;

use gcnemu::{BuildOptions, Check, CodeObject, FindingKind};
use gcnemu_conformance::{Failed, TARGETS, TOOLCHAIN, Trial, at, full, trial};

use crate::hazards::{self, Padding};
use late::Manner;
use subjects::Subject;

/// An ordinary run takes one subject in so many, and one of so many of its mutants.
const SAMPLE: usize = 5;

pub fn trials() -> Vec<Trial> {
    let each = TARGETS.iter().map(|target| {
        let name = format!("mutation::{}", target.name);
        trial(name.clone(), TOOLCHAIN, move || {
            let (mut counts, step) = (Counts::default(), if full() { 1 } else { SAMPLE });
            let subjects = subjects::all(target.name)?;
            for subject in subjects.iter().skip(target.index() % step).step_by(step) {
                mutate(subject, step, &mut counts).map_err(at(&subject.name))?;
            }
            counts.finish(&name)
        })
    });
    each.collect()
}

#[derive(Default)]
struct Counts {
    /// By mnemonic and verdict.
    verdicts: BTreeMap<(String, String), usize>,
    missed: Vec<String>,
}

impl Counts {
    /// Prints the counts, if the tests run with `--nocapture`.
    fn finish(self, name: &str) -> Result<(), Failed> {
        if std::env::args().any(|argument| argument == "--nocapture") {
            for ((mnemonic, verdict), count) in &self.verdicts {
                println!("{name}\t{mnemonic}\t{verdict}\t{count}");
            }
        }
        assert!(self.verdicts.keys().any(|it| it.1 == "reported"));
        match self.missed.is_empty() {
            true => Ok(()),
            false => Err(format!("not reported:\n{}", self.missed.join("\n")).into()),
        }
    }
}

/// What may stand in a line's place. An `s_nop 0` keeps the wait state that a wait or a barrier is.
fn mutants(line: &str) -> Vec<String> {
    let (mnemonic, operands) = line.split_once(' ').unwrap_or((line, ""));
    match (mnemonic, operands.parse::<u8>()) {
        ("s_nop", Ok(0)) => vec![String::new()],
        ("s_nop", Ok(count)) => vec![String::new(), format!("s_nop {}", count - 1)],
        _ => {
            let weakened = operands.split(' ').filter_map(|counter| {
                let (name, count) = counter.strip_suffix(')')?.split_once('(')?;
                let weaker = format!("{name}_sat({})", count.parse::<u8>().ok()? + 1);
                Some(line.replace(counter, &weaker))
            });
            weakened.chain(["s_nop 0".into()]).collect()
        }
    }
}

fn assemble(listing: &str) -> gcnemu::Result<CodeObject> {
    CodeObject::assemble(listing, &BuildOptions::new())
}

fn mutate(subject: &Subject, step: usize, counts: &mut Counts) -> Result<(), Failed> {
    let original = assemble(&subject.listing)?;
    let mut own_findings = Vec::new();
    let (expected, statistics) = subject.run(&original, |gpu, kernel, launch| {
        gpu.launch_and_go_on(kernel, &launch.check(&Check::new()), &mut own_findings)
    })?;
    // LLVM's gaps, which the tests of hazards account for.
    let mut check = Check::new();
    for finding in own_findings {
        assert_eq!(finding.kind, FindingKind::Hazard, "{finding}");
        check = check.suppress(&format!("hazard@*:{}", finding.sites[1].line.unwrap()))?;
    }
    let limit = 20 * statistics.instructions + 1_000_000;
    let agrees = |code: &CodeObject, executed: &mut BTreeMap<usize, u64>| {
        Manner::ALL.iter().all(|&manner| {
            let ran = subject.run(code, |gpu, kernel, launch| {
                gpu.launch_by(kernel, &launch, &mut |ready| {
                    late::run(ready, manner, limit, executed)
                })
            });
            ran.is_ok_and(|(result, _)| result == expected)
        })
    };
    let mut places = BTreeMap::new();
    if !agrees(&original, &mut places) {
        return Err("late loads change the result of the compiler's own code".into());
    }
    let padding = hazards::padding(&gcnemu::inspect::units(&original)[0])?;
    let lines = Vec::from_iter(subject.listing.lines());
    let all = places.iter().flat_map(|(&line, &offset)| {
        let text = lines[line - 1].split(';').next().unwrap_or_default().trim();
        (mutants(text).into_iter()).map(move |mutant| (line, offset, text, mutant))
    });
    for (line, offset, text, mutant) in all.step_by(step) {
        let mut changed = lines.clone();
        changed[line - 1] = &mutant;
        let (code, mnemonic) = (
            assemble(&changed.join("\n"))?,
            text.split(' ').next().unwrap(),
        );
        let kinds: &[FindingKind] = match mnemonic {
            "s_nop" => &[FindingKind::Hazard],
            _ => &[FindingKind::Waitcnt, FindingKind::Race],
        };
        let checked = subject.run(&code, |gpu, kernel, launch| {
            gpu.launch(kernel, &launch.check(&check).max_instructions(limit))
        });
        let is_reported =
            |error: gcnemu::Error| error.findings().iter().any(|it| kinds.contains(&it.kind));
        let verdict = match padding
            .range(offset..)
            .next()
            .filter(|_| mnemonic == "s_nop")
        {
            _ if checked.is_err_and(is_reported) => "reported".to_owned(),
            Some((_, Padding::Needed)) => "needed on a path that did not run".into(),
            Some((_, Padding::Explained(reason))) => format!("beyond the manual: {reason}"),
            None if agrees(&code, &mut BTreeMap::new()) => "harmless".into(),
            None if subject.name == "grid_barrier" && mnemonic == "s_barrier" => {
                "missed: the data is atomic".into()
            }
            _ => {
                let near = lines[line.saturating_sub(8)..line + 4].join("\n");
                (counts.missed).push(format!(
                    "{}: `{mutant}` for `{text}` in\n{near}",
                    subject.name
                ));
                "unexplained".into()
            }
        };
        *counts
            .verdicts
            .entry((mnemonic.into(), verdict))
            .or_default() += 1;
    }
    Ok(())
}
