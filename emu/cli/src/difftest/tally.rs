//! The verdicts for one target, counted.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use gcnemu_isa_decode::{Target, decode, generate};
use serde::Serialize;

use super::fields;
use super::verdict::{Cause, Difference, Kind, Verdict};
use super::words::{self, Features};

#[derive(Default, Serialize)]
pub struct Counts {
    pub same: u64,
    pub rejected: u64,
    pub equivalent: u64,
    pub different: u64,
    pub untried: u64,
}

pub struct Example {
    /// One line, unless it needs others of its file.
    pub source: String,
    /// Such as `file.s:12`.
    pub place: Option<String>,
    pub difference: Difference,
    /// It was seen in a batch, and not when it was tried alone.
    pub needs_company: bool,
}

impl Example {
    pub fn new(source: String, place: Option<String>, difference: Difference) -> Example {
        Example {
            source,
            place,
            difference,
            needs_company: false,
        }
    }

    pub fn size(&self) -> (usize, usize) {
        (self.source.lines().count(), self.source.len())
    }
}

/// Differences that are alike, and one of them.
pub struct Finding {
    pub count: u64,
    pub mnemonics: BTreeSet<String>,
    pub encodings: BTreeSet<String>,
    pub example: Example,
}

impl Finding {
    /// `statement` is the line of the example that is to blame.
    pub fn new(example: Example, statement: &str) -> Finding {
        Finding {
            count: 1,
            mnemonics: words::mnemonic(statement).into_iter().collect(),
            encodings: example.difference.cause.encoding.iter().cloned().collect(),
            example,
        }
    }

    pub fn cause(&self) -> &Cause {
        &self.example.difference.cause
    }

    /// Keeps its own example.
    pub fn count_in(&mut self, other: Finding) {
        self.count += other.count;
        self.mnemonics.extend(other.mnemonics);
        self.encodings.extend(other.encodings);
    }

    /// Joins the finding that has the same key. The shorter example is kept.
    pub fn add_to<K: Ord>(mut self, map: &mut BTreeMap<K, Finding>, key: impl Fn(&Finding) -> K) {
        match map.entry(key(&self)) {
            Entry::Vacant(entry) => drop(entry.insert(self)),
            Entry::Occupied(entry) => {
                let known = entry.into_mut();
                if self.example.size() < known.example.size() {
                    std::mem::swap(known, &mut self);
                }
                known.count_in(self);
            }
        }
    }
}

pub struct Tally {
    pub target: Target,
    pub counts: Counts,
    pub differences: BTreeMap<(Cause, Features), Finding>,
    /// Each mnemonic of the target with each of its encodings, and whether an assembler wrote it.
    pub forms: BTreeMap<(&'static str, &'static str), bool>,
    pub notes: BTreeSet<String>,
}

impl Tally {
    pub fn new(target: Target) -> Tally {
        let forms = generate::forms(target.processor).into_iter();
        Tally {
            target,
            counts: Counts::default(),
            differences: BTreeMap::new(),
            forms: forms.map(|form| (form, false)).collect(),
            notes: BTreeSet::new(),
        }
    }

    pub fn record(&mut self, verdict: Verdict, line: &str, place: Option<String>) {
        match verdict {
            Verdict::Same => self.counts.same += 1,
            Verdict::BothReject => self.counts.rejected += 1,
            Verdict::Untried => self.counts.untried += 1,
            Verdict::Differs(difference) => {
                self.add(Finding::new(
                    Example::new(line.into(), place, *difference),
                    line,
                ));
            }
        }
    }

    pub fn add(&mut self, finding: Finding) {
        match finding.cause().kind {
            Kind::Equivalent => self.counts.equivalent += finding.count,
            _ => self.counts.different += finding.count,
        }
        finding.add_to(&mut self.differences, |it| {
            (it.cause().clone(), words::features(&it.example.source))
        });
    }

    /// Counts the instruction that `code` starts with as tried.
    pub fn cover(&mut self, code: &[u8]) {
        let processor = self.target.processor;
        if let Ok(instruction) = decode(processor, code)
            && let Some(mnemonic) = instruction.opcode.mnemonic(processor)
        {
            let encoding = fields::encoding(processor, &instruction);
            let from_here = self.forms.range_mut((mnemonic, "")..);
            let mut own = from_here.take_while(|(form, _)| form.0 == mnemonic);
            if let Some((_, tried)) = own.find(|(form, _)| form.1 == encoding) {
                *tried = true;
            }
        }
    }
}
