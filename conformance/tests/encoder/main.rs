//! The assembler of single instructions against llvm-mc: both accept the same lines, with the same bytes.

mod exceptions;
mod llvm;

use std::collections::BTreeMap;

use gcnemu_conformance::{full, run_trials, trial};
use gcnemu_isa_decode::{
    Expressions, Feature, Numbers, Processor, SyntaxError, Value, assemble, generate,
};
use libtest_mimic::Failed;
use llvm::{Llvm, Verdict};

const LLVM: &str = "llvm-mc-22";
/// The last to know gfx940 and gfx941.
const OLD_LLVM: &str = "llvm-mc-19";

const GENERATIONS: [&str; 8] = [
    "gfx600", "gfx701", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950",
];
const EARLY_CDNA3_ONLY: [&str; 3] = [
    "buffer_store_lds_dword",
    "buffer_wbinvl1",
    "buffer_wbinvl1_vol",
];
const BROKEN_PERCENT: u32 = 40;
const BATCH: usize = 5000;

fn main() {
    let mut trials = Vec::new();
    for (seed, processor) in (0..).zip(Processor::all()) {
        let name = processor.name();
        let early = processor.has(Feature::EarlyCdna3);
        let llvm = Llvm {
            tool: LLVM,
            processor: if early { "gfx942" } else { name },
        };
        let count = match (GENERATIONS.contains(&name), full()) {
            (true, true) => 1_000_000,
            (false, true) => 50_000,
            (true, false) => 15_000,
            (false, false) => 3_000,
        };
        trials.push(trial(format!("generated::{name}"), &[LLVM], move || {
            let lines = generate::lines(processor, seed, BROKEN_PERCENT).map(|line| line.text);
            let known = |line: &String| {
                !early
                    || !EARLY_CDNA3_ONLY
                        .iter()
                        .any(|name| line.to_lowercase().contains(name))
            };
            compare(processor, llvm, lines.filter(known).take(count))
        }));
        if early {
            trials.push(trial(format!("early::{name}"), &[OLD_LLVM], move || {
                let lines =
                    generate::lines_of(processor, seed, 0, |name| EARLY_CDNA3_ONLY.contains(&name));
                let llvm = Llvm {
                    tool: OLD_LLVM,
                    processor: name,
                };
                compare(processor, llvm, lines.map(|line| line.text).take(200))
            }));
        }
        if GENERATIONS.contains(&name) {
            trials.push(trial(format!("written::{name}"), &[LLVM], move || {
                compare(
                    processor,
                    llvm,
                    include_str!("lines.s").lines().map(str::to_owned),
                )
            }));
        }
    }
    trials.push(trial("exceptions", &[LLVM], exceptions::check_examples));
    run_trials(trials)
}

/// Numbers and undefined symbols, under minus signs and brackets.
struct Symbols;

impl Expressions for Symbols {
    fn evaluate(&mut self, text: &str, stop_at_bar: bool) -> Result<(Value, usize), SyntaxError> {
        if let Some(rest) = text.strip_prefix(['-', '(', '[']) {
            let (value, length) = self.evaluate(rest, stop_at_bar)?;
            return Ok(match value {
                _ if text.starts_with(['(', '[']) => (value, text.len().min(length + 2)),
                Value::Integer(value) => (Value::Integer(value.wrapping_neg()), length + 1),
                Value::Deferred(_) => (value, length + 1),
            });
        }
        let length = text
            .find(|letter| " ,:|[]()".contains(letter))
            .unwrap_or(text.len());
        if text.starts_with(|first: char| first.is_ascii_alphabetic()) {
            // No two symbols of a line have as much text after them.
            return Ok((Value::Deferred(text.len() as u32), length));
        }
        match text[..length].parse::<f64>() {
            // Inside an expression a float stands for its bits.
            Ok(float) if text[..length].contains(['.', 'e', 'E']) && !text.starts_with("0e") => {
                Ok((Value::Integer(float.to_bits() as i64), length))
            }
            _ => Numbers.evaluate(text, stop_at_bar),
        }
    }
}

fn ours(processor: Processor, line: &str) -> Verdict {
    match assemble(processor.into(), line, &mut Symbols) {
        Ok(assembled) => Verdict::Bytes(assembled.as_bytes().to_vec()),
        Err(error) => Verdict::Refused(error.message),
    }
}

fn agree(ours: &Verdict, theirs: &Verdict) -> bool {
    ours == theirs || matches!((ours, theirs), (Verdict::Refused(_), Verdict::Refused(_)))
}

fn compare(
    processor: Processor,
    llvm: Llvm,
    mut lines: impl Iterator<Item = String>,
) -> Result<(), Failed> {
    let (mut accepted, mut refused) = (0, 0);
    let mut excepted: BTreeMap<&str, usize> = BTreeMap::new();
    let mut differences = Vec::new();
    loop {
        let batch: Vec<String> = lines.by_ref().take(BATCH).collect();
        if batch.is_empty() {
            break;
        }
        for (line, theirs) in batch.iter().zip(llvm.assemble(&batch)?) {
            let ours = ours(processor, line);
            if agree(&ours, &theirs) {
                match ours {
                    Verdict::Bytes(_) => accepted += 1,
                    _ => refused += 1,
                }
            } else if let Some(name) = exceptions::find(line, &ours, &theirs) {
                *excepted.entry(name).or_default() += 1;
            } else {
                differences.push(format!(
                    "{line}\n    ours: {ours:02x?}\n    LLVM: {theirs:02x?}"
                ));
            }
        }
    }
    let exceptions: usize = excepted.values().sum();
    println!(
        "{processor}: {accepted} same bytes, {refused} refused by both, {exceptions} exceptions {excepted:?}"
    );
    if !differences.is_empty() {
        let count = differences.len();
        differences.truncate(40);
        return Err(format!("{count} differences:\n{}", differences.join("\n")).into());
    }
    if accepted == 0 {
        return Err("no line was accepted".into());
    }
    Ok(())
}
