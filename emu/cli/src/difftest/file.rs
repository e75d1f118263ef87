//! Compares the assemblers on a user's file.
//!
//! A plain list of instructions is compared line by line. Any other file is assembled whole.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gcnemu::Result;
use gcnemu_isa_decode::decode;

use super::contest::{Contest, Judged};
use super::reduce::reduce;
use super::source::{Line, Source};
use super::tally::{Example, Finding, Tally};
use super::verdict::Verdict;
use super::whole::{self, Whole};

/// How often lines that stop an assembler are taken out of a file, to compare the rest.
const MAX_OBSTACLES: usize = 10;

pub fn compare(contest: &Contest, source: &Source, tally: &mut Tally) -> Result<()> {
    let (mut lines, path) = (source.lines(), source.path.display());
    if lines
        .iter()
        .all(|it| it.code().is_empty() || it.is_instruction())
    {
        lines.retain(|line| line.is_instruction());
        return line_by_line(contest, source, &lines, tally);
    }
    let mut reason = None;
    for _ in 0..MAX_OBSTACLES {
        let obstacles: Vec<Line> = match whole::compare(contest, &lines)? {
            Whole::Compared { judged, left_out } => {
                tally
                    .notes
                    .extend(left_out.map(|what| format!("not compared in {path}: {what}")));
                return record(contest, source, &lines, judged, tally);
            }
            Whole::Stopped { difference, blamed } => {
                let suspect = blamed.first().map(|&index| lines[index]);
                let (example, culprit) = reduce(contest, source, &lines, suspect, *difference)?;
                // An assembler that lacks a directive or a mnemonic stops at each use of it.
                let is_alike = |line: &Line| {
                    culprit.is_some_and(|it| {
                        it.number != line.number && it.first_word() == line.first_word()
                    })
                };
                let others = blamed.iter().map(|&index| lines[index]).filter(is_alike);
                let obstacles: Vec<Line> = others.chain(culprit).collect();
                let mut finding = Finding::new(example, culprit.map_or("", Line::code));
                finding.count = obstacles.len().max(1) as u64;
                tally.add(finding);
                reason.get_or_insert_with(|| "one of them stops at it".to_owned());
                obstacles
            }
            Whole::BothReject {
                reason: said,
                blamed,
            } => {
                let blamed = blamed.into_iter().map(|index| lines[index]);
                let blamed: Vec<Line> = blamed.filter(|line| line.is_instruction()).collect();
                blamed
                    .iter()
                    .for_each(|&line| count_rejected(source, line, tally));
                reason.get_or_insert_with(|| format!("both reject it ({said})"));
                blamed
            }
        };
        if obstacles.is_empty() {
            break;
        }
        let numbers: BTreeSet<usize> = obstacles.iter().map(|line| line.number).collect();
        lines.retain(|line| !numbers.contains(&line.number));
    }
    let (plain, reason) = (
        plain_instructions(contest, &lines),
        reason.unwrap_or_default(),
    );
    let with_code = lines.iter().filter(|line| !line.code().is_empty()).count();
    tally.counts.untried += (with_code - plain.len()).max(1) as u64;
    tally.notes.insert(format!(
        "only the plain instructions of {path} were compared, since {reason}"
    ));
    line_by_line(contest, source, &plain, tally)
}

/// Those that need no symbol and no macro.
fn plain_instructions<'a>(contest: &Contest, lines: &[Line<'a>]) -> Vec<Line<'a>> {
    let lines: Vec<Line> = lines
        .iter()
        .copied()
        .filter(|it| it.is_instruction())
        .collect();
    let texts: Vec<&str> = lines.iter().map(|line| line.code()).collect();
    let alone = gcnemu_asm::assemble_lines(contest.setting.target, &texts);
    let plain = lines
        .into_iter()
        .zip(alone)
        .filter(|(_, bytes)| bytes.is_ok());
    plain.map(|(line, _)| line).collect()
}

/// It is no difference, but the user may well have meant another target.
fn count_rejected(source: &Source, line: Line, tally: &mut Tally) {
    if tally.counts.rejected == 0 {
        tally.notes.insert(format!(
            "the first line that both reject is {}",
            source.place(line)
        ));
    }
    tally.counts.rejected += 1;
}

fn line_by_line(
    contest: &Contest,
    source: &Source,
    lines: &[Line],
    tally: &mut Tally,
) -> Result<()> {
    let texts: Vec<&str> = lines.iter().map(|line| line.code()).collect();
    for (&line, judged) in lines.iter().zip(contest.lines(&texts)?) {
        tally.cover(&judged.code.unwrap_or_default());
        match judged.verdict {
            Verdict::BothReject => count_rejected(source, line, tally),
            verdict => tally.record(verdict, line.code(), Some(source.place(line))),
        }
    }
    Ok(())
}

fn record(
    contest: &Contest,
    source: &Source,
    lines: &[Line],
    judged: Vec<Judged>,
    tally: &mut Tally,
) -> Result<()> {
    let (processor, mut findings) = (contest.judge.processor, BTreeMap::new());
    // Most differences show in a line alone too, which tells their place at little cost.
    let mut origins = HashMap::new();
    if judged
        .iter()
        .any(|it| matches!(it.verdict, Verdict::Differs(_)))
    {
        let plain = plain_instructions(contest, lines);
        let texts: Vec<&str> = plain.iter().map(|line| line.code()).collect();
        for (&line, alone) in plain.iter().zip(contest.lines(&texts)?) {
            if let Verdict::Differs(difference) = alone.verdict {
                origins.entry(difference.outcomes).or_insert(line);
            }
        }
    }
    for Judged { verdict, code } in judged {
        let code = code.unwrap_or_default();
        tally.cover(&code);
        let Verdict::Differs(difference) = verdict else {
            tally.record(verdict, "", None);
            continue;
        };
        if let Some(&line) = origins.get(&difference.outcomes) {
            tally.record(
                Verdict::Differs(difference),
                line.code(),
                Some(source.place(line)),
            );
            continue;
        }
        let mnemonic = decode(processor, &code)
            .ok()
            .and_then(|it| it.opcode.mnemonic(processor));
        let example = Example::new(String::new(), None, *difference);
        let finding = Finding::new(example, mnemonic.unwrap_or_default());
        finding.add_to(&mut findings, |it| it.cause().clone());
    }
    for mut finding in findings.into_values() {
        let (example, culprit) = reduce(contest, source, lines, None, finding.example.difference)?;
        finding.example = example;
        if culprit.is_some_and(|line| line.is_directive()) {
            // Data among the code only looks like instructions, so running it proves nothing.
            finding.example.difference.take_for_data();
            finding.mnemonics.clear();
            finding.encodings.clear();
        }
        tally.add(finding);
    }
    Ok(())
}
