//! The result of a comparison, as JSON and as text.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use gcnemu_isa_decode::Processor;
use serde::Serialize;

use super::assembler::Outcome;
use super::behaviour::Divergence;
use super::fields;
use super::tally::{self, Counts, Tally};
use super::verdict::Kind;
use crate::Status;
use crate::console::{excerpt, plural};

const SHOWN_MNEMONICS: usize = 4;
const SHOWN_FINDINGS: usize = 60;
const SHOWN_LINES: usize = 20;

#[derive(Serialize)]
pub struct Report<'a> {
    pub assemblers: &'a [String; 2],
    pub seed: u64,
    pub targets: Vec<TargetReport>,
}

#[derive(Serialize)]
pub struct TargetReport {
    target: String,
    counts: Counts,
    coverage: Coverage,
    findings: Vec<Finding>,
    notes: BTreeSet<String>,
}

#[derive(Serialize)]
struct Coverage {
    mnemonics: Share,
    encodings: Share,
    forms: Share,
}

#[derive(Serialize)]
struct Share {
    tried: usize,
    total: usize,
}

#[derive(Serialize)]
struct Finding {
    kind: Kind,
    cause: String,
    encodings: Vec<String>,
    count: u64,
    mnemonics: Vec<String>,
    source: String,
    place: Option<String>,
    results: [Side; 2],
    divergence: Option<Divergence>,
    evidence: Option<String>,
}

#[derive(Serialize)]
struct Side {
    status: &'static str,
    bytes: Option<String>,
    /// What the bytes are, or what the assembler said.
    text: String,
}

impl Share {
    fn of<K: Ord>(tally: &Tally, key: impl Fn((&'static str, &'static str)) -> K) -> Share {
        let mut tried = BTreeMap::new();
        for (&form, &was_tried) in &tally.forms {
            *tried.entry(key(form)).or_insert(false) |= was_tried;
        }
        Share {
            tried: tried.values().filter(|&&it| it).count(),
            total: tried.len(),
        }
    }
}

impl Side {
    fn new(outcome: Outcome, kind: Kind, processor: Processor) -> Side {
        let (status, bytes, text) = match outcome {
            Outcome::Accepted(bytes) => {
                let text = match fields::exactly_one(processor, &bytes) {
                    _ if kind == Kind::Data => String::new(),
                    Ok(instruction) => instruction.display(processor).to_string(),
                    Err(_) if bytes.is_empty() && kind != Kind::Bytes => String::new(),
                    Err(why) => format!("({why})"),
                };
                let hex: Vec<String> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                ("accepts", Some(hex.join(" ")), text)
            }
            Outcome::Rejected(said) => ("rejects", None, said),
            Outcome::Failed(how, why) => {
                let first_lines: Vec<&str> = why.lines().take(2).collect();
                (how.verb(), None, excerpt(&first_lines.join("; ")))
            }
            Outcome::Untried => ("was not tried", None, String::new()),
        };
        Side {
            status,
            bytes,
            text,
        }
    }
}

impl Finding {
    fn new(finding: tally::Finding, processor: Processor) -> Finding {
        let difference = finding.example.difference;
        let kind = difference.cause.kind;
        let mut results = difference.outcomes.map(|it| Side::new(it, kind, processor));
        // LLVM's syntax prints some inline constants just as it does literals.
        let sizes = results
            .each_ref()
            .map(|it| it.bytes.as_ref().map(String::len));
        if let [Some(one), Some(other)] = sizes
            && one != other
            && kind != Kind::Data
            && results[0].text == results[1].text
        {
            results[usize::from(one > other)].text += " (inline)";
        }
        Finding {
            kind,
            cause: difference.cause.summary,
            encodings: finding.encodings.into_iter().collect(),
            count: finding.count,
            mnemonics: finding.mnemonics.into_iter().collect(),
            source: finding.example.source,
            place: finding.example.place,
            results,
            divergence: difference.divergence,
            evidence: difference.evidence,
        }
    }

    fn write(&self, out: &mut dyn Write, names: &[String; 2]) -> io::Result<()> {
        let title = match self.kind {
            Kind::Failure | Kind::Acceptance => "",
            Kind::Behaviour => "different behaviour: ",
            Kind::Bytes => "different bytes: ",
            Kind::Data => "different data: ",
            Kind::Equivalent => "equivalent: ",
        };
        write!(out, "\n{title}{}", self.cause)?;
        if !self.encodings.is_empty() {
            write!(out, " ({})", self.encodings.join(", "))?;
        }
        write!(out, ", {}", plural(self.count, "time"))?;
        let (shown, more) = self
            .mnemonics
            .split_at(self.mnemonics.len().min(SHOWN_MNEMONICS));
        match (shown.join(", "), more.len()) {
            (shown, _) if shown.is_empty() => writeln!(out)?,
            (shown, 0) => writeln!(out, ": {shown}")?,
            (shown, more) => writeln!(out, ": {shown} and {more} more")?,
        }
        if let Some(place) = &self.place {
            writeln!(out, "  {place}")?;
        }
        for line in self.source.lines().take(SHOWN_LINES) {
            writeln!(out, "  > {line}")?;
        }
        if self.source.lines().nth(SHOWN_LINES).is_some() {
            writeln!(out, "  > …")?;
        }
        let width = names[0].len().max(names[1].len());
        for (name, side) in names.iter().zip(&self.results) {
            let result = match side.bytes.as_deref() {
                Some(bytes) if !bytes.is_empty() => format!("{bytes}  {}", side.text),
                _ if side.text.is_empty() => side.status.into(),
                _ => format!("{}: {}", side.status, side.text),
            };
            writeln!(out, "  {name:width$}  {}", result.trim_end())?;
        }
        if let Some(Divergence {
            place,
            lane,
            values: [one, other],
        }) = &self.divergence
        {
            let lane = lane.map(|it| format!(", lane {it}")).unwrap_or_default();
            writeln!(out, "  {place}{lane}: {one} against {other}")?;
        }
        (self.evidence.iter()).try_for_each(|evidence| writeln!(out, "  {evidence}"))
    }
}

impl TargetReport {
    pub fn new(tally: Tally, findings: Vec<tally::Finding>) -> TargetReport {
        let coverage = Coverage {
            mnemonics: Share::of(&tally, |form| form.0),
            encodings: Share::of(&tally, |form| form.1),
            forms: Share::of(&tally, |form| form),
        };
        let findings = findings.into_iter();
        TargetReport {
            target: tally.target.to_string(),
            counts: tally.counts,
            coverage,
            findings: findings
                .map(|it| Finding::new(it, tally.target.processor))
                .collect(),
            notes: tally.notes,
        }
    }

    /// Agreement counts only if everything was compared.
    pub fn status(&self) -> Status {
        match self.counts {
            Counts { different: 1.., .. } => Status::Failed,
            Counts { untried: 1.., .. } => Status::BadInput,
            _ => Status::Fine,
        }
    }

    fn write_summary(&self, out: &mut dyn Write) -> io::Result<()> {
        let Counts {
            same,
            rejected,
            equivalent,
            different,
            untried,
        } = self.counts;
        write!(
            out,
            "\n{}: {same} the same, {rejected} rejected by both, ",
            self.target
        )?;
        write!(out, "{equivalent} equivalent, {different} different")?;
        match untried {
            0 => writeln!(out)?,
            _ => writeln!(out, ", {untried} not tried")?,
        }
        let Coverage {
            mnemonics,
            encodings,
            forms,
        } = &self.coverage;
        let [mnemonics, encodings, forms] =
            [mnemonics, encodings, forms].map(|it| format!("{} of {}", it.tried, it.total));
        writeln!(
            out,
            "  tried {mnemonics} mnemonics, {encodings} encodings, {forms} forms"
        )?;
        (self.notes.iter()).try_for_each(|note| writeln!(out, "  note: {note}"))
    }
}

impl Report<'_> {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let [first, second] = self.assemblers;
        for (index, report) in self.targets.iter().enumerate() {
            let gap = if index == 0 { "" } else { "\n" };
            writeln!(
                out,
                "{gap}{first} against {second} on {}, seed {}",
                report.target, self.seed
            )?;
            for finding in report.findings.iter().take(SHOWN_FINDINGS) {
                finding.write(out, self.assemblers)?;
            }
            if let more @ 1.. = report.findings.len().saturating_sub(SHOWN_FINDINGS) {
                writeln!(
                    out,
                    "\n… and {}, which --json shows",
                    plural(more, "more finding")
                )?;
            }
            report.write_summary(out)?;
        }
        Ok(())
    }
}
