//! Every opcode with varied fields, through our decoder and printer and through LLVM.

use std::collections::BTreeSet;

use gcnemu_conformance::Failed;
use gcnemu_isa_decode::{DecodeError, Feature, Generation, Opcode, Processor, decode};

use crate::differences::*;
use crate::report::{Report, note};
use crate::{cases, llvm};

/// Tries `rounds` random cases of each opcode, beside the plain ones.
pub fn check(processor: Processor, rounds: usize) -> Result<(), Failed> {
    if processor.generation() < Generation::Gfx8 {
        return against_assembler(processor, rounds);
    }
    let cases = cases::generate(processor, rounds);
    let count = cases.len();
    let (agreed, mut report) = against_disassembler(processor, processor, cases)?;
    if processor.has(Feature::EarlyCdna3) {
        // Where LLVM has changed since version 19, we follow what version 22 does for gfx942.
        let successor = Processor::named("gfx942").expect("a known processor");
        report = against_disassembler(processor, successor, report.cases())?.1;
    }
    finish(processor, &agreed, count, report)
}

/// Whatever we decode, LLVM prints alike. Whatever else LLVM prints, LLVM itself finds fault with.
/// Returns the opcode of each case that both print alike, and the differences.
fn against_disassembler(
    processor: Processor,
    oracle: Processor,
    mut cases: Vec<Vec<u8>>,
) -> Result<(Vec<Opcode>, Report), Failed> {
    let ours: Vec<_> = cases.iter().map(|bytes| decode(processor, bytes)).collect();
    for (bytes, instruction) in cases.iter_mut().zip(&ours) {
        match instruction {
            Ok(instruction) => bytes.truncate(instruction.size.into()),
            Err(_) => cases::defuse(bytes),
        }
    }
    let theirs = llvm::disassemble(oracle, &cases)?;
    let mut report = Report::default();
    let (mut agreed, mut refused) = (Vec::new(), Vec::new());
    for ((bytes, ours), theirs) in cases.iter().zip(ours).zip(theirs) {
        match (ours, theirs) {
            (Ok(instruction), theirs) => {
                let text = instruction.display(processor).to_string();
                match theirs {
                    _ if is_missing_from_llvm(&instruction) => {}
                    None => report.add("only we decode", bytes, text),
                    Some(theirs) if without_complaints(&theirs.text) != text => {
                        let both = format!("{text} | LLVM: {}", theirs.text);
                        report.add("texts differ", bytes, both);
                    }
                    Some(theirs) if !theirs.whole => report.add("sizes differ", bytes, text),
                    Some(_) => agreed.push(instruction.opcode),
                }
            }
            (Err(error), Some(theirs)) => {
                let flagged = theirs.text.contains("/*") || !theirs.comment.is_empty();
                if !flagged && !is_deliberate(processor, error, &theirs.text) {
                    refused.push((bytes, error, theirs.text));
                }
            }
            (Err(_), None) => {}
        }
    }
    let texts: Vec<&String> = refused.iter().map(|(.., text)| text).collect();
    for ((bytes, error, text), assembly) in refused.iter().zip(llvm::assemble(oracle, &texts)?) {
        let Ok(theirs) = assembly else { continue };
        // The text may stand for other bytes than it came from.
        let accounted_for = decode(processor, &theirs.bytes)
            .err()
            .is_none_or(|error| is_deliberate(processor, error, text));
        if !(is_lost_in_print(*error) && accounted_for) {
            report.add(refusal(*error), bytes, format!("{text} | {error}"));
        }
    }
    Ok((agreed, report))
}

/// LLVM cannot disassemble gfx6 and gfx7. What we print must assemble to the same instruction, and
/// whatever LLVM assembles, of our text and of its own for gfx8, we must print as it does.
fn against_assembler(processor: Processor, rounds: usize) -> Result<(), Failed> {
    let cases = cases::generate(processor, rounds);
    let ours: Vec<_> = cases
        .iter()
        .filter_map(|bytes| Some((bytes, decode(processor, bytes).ok()?)))
        .collect();
    let mut texts: Vec<String> = ours
        .iter()
        .map(|(_, instruction)| instruction.display(processor).to_string())
        .collect();
    let gfx8 = Processor::named("gfx803").expect("a known processor");
    let mut gfx8_cases = cases::generate(gfx8, rounds / 2);
    gfx8_cases.iter_mut().for_each(|bytes| cases::defuse(bytes));
    let borrowed = llvm::disassemble(gfx8, &gfx8_cases)?.into_iter().flatten();
    // The assembler echoes the clamp of v_div_scale, but has no bit to put it in.
    let usable = |text: &String| {
        !(text.contains("/*") || text.starts_with("v_div_scale") && text.contains("clamp"))
    };
    texts.extend(borrowed.map(|theirs| theirs.text).filter(usable));

    let mut report = Report::default();
    let mut agreed = Vec::new();
    for (n, (text, assembly)) in texts
        .iter()
        .zip(llvm::assemble(processor, &texts)?)
        .enumerate()
    {
        let theirs = match (assembly, ours.get(n)) {
            (Ok(theirs), _) => theirs,
            (Err(error), Some((bytes, _))) if !is_programming_rule(&error, text) => {
                report.add(error, bytes, text.clone());
                continue;
            }
            (Err(_), _) => continue,
        };
        let bytes = &theirs.bytes;
        match decode(processor, bytes) {
            Err(error) if is_deliberate(processor, error, text) => {}
            Err(error) => report.add(refusal(error), bytes, format!("{text} | {error}")),
            Ok(instruction) => {
                let again = instruction.display(processor).to_string();
                if usize::from(instruction.size) != bytes.len() {
                    report.add("sizes differ", bytes, again);
                } else if again != theirs.text {
                    report.add(
                        "texts differ",
                        bytes,
                        format!("{again} | LLVM: {}", theirs.text),
                    );
                } else if ours.get(n).is_some_and(|(_, first)| {
                    first.opcode != instruction.opcode || *text != again && !is_normalised(text)
                }) {
                    report.add(
                        "assembles to something else",
                        bytes,
                        format!("{text} | {again}"),
                    );
                } else {
                    agreed.push(instruction.opcode);
                }
            }
        }
    }
    finish(processor, &agreed, texts.len(), report)
}

fn refusal(error: DecodeError) -> String {
    let error = format!("{error:?}");
    format!(
        "only LLVM decodes: {}",
        error.trim_end_matches(|c: char| !c.is_alphabetic())
    )
}

/// A sweep passes only if each of the processor's opcodes was printed alike at least once.
fn finish(
    processor: Processor,
    agreed: &[Opcode],
    cases: usize,
    mut report: Report,
) -> Result<(), Failed> {
    note(format_args!(
        "{processor}: {cases} cases, {} printed alike",
        agreed.len()
    ));
    let agreed: BTreeSet<_> = agreed.iter().collect();
    let missing = Opcode::ALL.iter().filter(|opcode| !agreed.contains(opcode));
    for mnemonic in missing.filter_map(|opcode| opcode.mnemonic(processor)) {
        report.add("never compared", &[], mnemonic.to_owned());
    }
    report.finish()
}
