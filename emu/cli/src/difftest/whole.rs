//! What the two assemblers make of a whole source, with its labels, macros and data.

use std::collections::BTreeSet;

use gcnemu::Result;
use rayon::prelude::*;

use super::align::{self, Alignment, align};
use super::assembler::{Failure, Outcome};
use super::behaviour::mismatch;
use super::contest::{Contest, Judged};
use super::messages;
use super::output::{Contents, Output};
use super::source::{self, Line};
use super::verdict::{Difference, Kind, Verdict};

pub enum Whole {
    Compared {
        /// A verdict for each instruction, and for each other part that differs.
        judged: Vec<Judged>,
        /// What there was no means to compare.
        left_out: Option<&'static str>,
    },
    /// One of them rejects it, or fails. `blamed` are the indices of the lines that errors name.
    Stopped {
        difference: Box<Difference>,
        blamed: BTreeSet<usize>,
    },
    BothReject {
        reason: String,
        blamed: BTreeSet<usize>,
    },
}

pub fn compare(contest: &Contest, lines: &[Line]) -> Result<Whole> {
    let text = source::join(lines);
    let assemble = |side: usize| {
        contest.sides[side]
            .assembler
            .assemble(&text, contest.setting)
    };
    let (first, second) = rayon::join(|| assemble(0), || assemble(1));
    let blamed = |side: usize, said: &str| -> BTreeSet<usize> {
        let named = contest.sides[side].blamed_lines(said);
        named
            .map(|(index, _)| index)
            .filter(|&index| index < lines.len())
            .collect()
    };
    match [first?, second?] {
        [Outcome::Accepted(one), Outcome::Accepted(other)] => {
            let alignments: Vec<usize> = lines.iter().filter_map(|it| it.alignment()).collect();
            compare_outputs(contest, &[one, other], &alignments)
        }
        [Outcome::Rejected(one), Outcome::Rejected(other)] => Ok(Whole::BothReject {
            blamed: &blamed(0, &one) & &blamed(1, &other),
            reason: messages::gist(&other),
        }),
        outcomes => {
            let of_side = |side: usize| match &outcomes[side] {
                Outcome::Rejected(said) => blamed(side, said),
                _ => BTreeSet::new(),
            };
            let blamed = &of_side(0) | &of_side(1);
            let outcomes = outcomes.map(|outcome| match outcome {
                Outcome::Rejected(said) => Outcome::Rejected(messages::gist(&said)),
                _ => outcome.map(|_| Vec::new()),
            });
            stopped(contest, outcomes, blamed)
        }
    }
}

fn stopped(contest: &Contest, outcomes: [Outcome; 2], blamed: BTreeSet<usize>) -> Result<Whole> {
    match contest.judge.judge(outcomes)? {
        Verdict::Differs(difference) => Ok(Whole::Stopped { difference, blamed }),
        _ => unreachable!("one failed, or just one rejected it"),
    }
}

fn compare_outputs(
    contest: &Contest,
    outputs: &[Output; 2],
    alignments: &[usize],
) -> Result<Whole> {
    let (processor, code) = (
        contest.judge.processor,
        outputs.each_ref().map(|it| &*it.code),
    );
    let Alignment { pairs, parting } = align(processor, code, alignments);
    let is_in_step = parting.is_none()
        && pairs
            .iter()
            .all(|it| it.bytes[0].len() == it.bytes[1].len());
    let judged = pairs.into_par_iter().map(|pair| {
        let code = Some(pair.bytes[1].clone());
        let verdict = contest.judge.judge(pair.bytes.map(Outcome::Accepted))?;
        Ok(Judged { verdict, code })
    });
    let mut judged: Vec<Judged> = judged.collect::<Result<_>>()?;
    let contents = outputs.each_ref().map(|output| {
        let starts = align::starts(processor, &output.code);
        output.contents(|offset| match is_in_step {
            true => format!("offset {offset:#x} of the code"),
            false => format!("instruction {}", starts.partition_point(|&it| it < offset)),
        })
    });
    let (mut others, mut left_out) = (Vec::new(), None);
    match (parting, contents) {
        (Some(pair), _) => {
            let summary = "an instruction that only one of them has".into();
            others.push(Difference::new(
                Kind::Bytes,
                summary,
                pair.bytes.map(Outcome::Accepted),
            ));
            left_out = Some("what follows the first instruction that only one of them has");
        }
        (_, [Ok(Some(one)), Ok(Some(other))]) => {
            others = data_differences([&one, &other]);
            let names = contest.judge.names;
            others.extend(odd_one_out(
                "symbols",
                [&one.symbols, &other.symbols],
                names,
            ));
            others.extend(odd_one_out(
                "relocations",
                [&one.relocations, &other.relocations],
                names,
            ));
        }
        (_, [Ok(_), Ok(_)]) => {
            left_out = Some("data and symbols, for which both must write relocatable ELF")
        }
        (_, contents) => {
            let damaged =
                |error| Outcome::Failed(Failure::BadOutput, format!("bad ELF file: {error}"));
            let outcomes =
                contents.map(|it| it.map_or_else(damaged, |_| Outcome::Accepted(Vec::new())));
            return stopped(contest, outcomes, BTreeSet::new());
        }
    }
    judged.extend(others.into_iter().map(|difference| Judged {
        verdict: Verdict::Differs(Box::new(difference)),
        code: None,
    }));
    Ok(Whole::Compared { judged, left_out })
}

fn data_differences(sides: [&Contents; 2]) -> Vec<Difference> {
    let names: BTreeSet<&String> = sides.iter().flat_map(|side| side.data.keys()).collect();
    let difference = |name: &String| {
        let [a, b] = sides.map(|side| side.data.get(name).map_or(&[][..], Vec::as_slice));
        let offset = mismatch(a, b).map_or(a.len().min(b.len()), |(offset, _)| offset) & !3;
        let dword = |it: &[u8]| Outcome::Accepted(it[offset..].iter().take(4).copied().collect());
        let mut difference = Difference::new(Kind::Data, name.clone(), [a, b].map(dword));
        difference.evidence = Some(format!("at offset {offset:#x} of {name}"));
        (a != b).then_some(difference)
    };
    names.into_iter().filter_map(difference).collect()
}

fn odd_one_out(
    what: &str,
    sides: [&BTreeSet<String>; 2],
    names: &[String; 2],
) -> Option<Difference> {
    let own = |side: usize| {
        let first = sides[side].difference(sides[1 - side]).next()?;
        Some(format!("only {} has {first}", names[side]))
    };
    let evidence: Vec<String> = (0..2).filter_map(own).collect();
    let outcomes = [(); 2].map(|()| Outcome::Accepted(Vec::new()));
    let mut difference = Difference::new(Kind::Data, what.into(), outcomes);
    difference.evidence = Some(evidence.join("; "));
    (!evidence.is_empty()).then_some(difference)
}
