//! Sorts the differences into findings, one for each cause.
//!
//! One message or one wrong field can have many causes. So a line is shrunk, and what it cannot do
//! without, such as `m0` or `clamp`, is taken to explain every line like it that has the same
//! features. Then a line that is still unexplained is shrunk, and so on.

use std::collections::{BTreeMap, BTreeSet};

use gcnemu::Result;

use super::contest::Contest;
use super::simplify::simplify;
use super::tally::Finding;
use super::verdict::Cause;
use super::words::{self, Features};

const MAX_ROUNDS: usize = 10;
/// Past this many, the shortest line that was seen has to do.
const MAX_SHRUNK: usize = 120;
/// A plain line explains all the others only once so many have shrunk to plain ones.
const PLAIN_WITNESSES: usize = 3;

struct Explanation {
    /// As it was before the line was shrunk.
    cause: Cause,
    features: Features,
    finding: usize,
}

pub fn group(contest: &Contest, differences: Vec<Finding>) -> Result<Vec<Finding>> {
    let mut pending = differences;
    pending.sort_by_cached_key(|it| (it.cause().kind, features(it).len(), it.example.size()));
    let (mut findings, mut explanations) = (Vec::new(), Vec::<Explanation>::new());
    for _ in 0..MAX_ROUNDS {
        let mut seen = BTreeSet::new();
        let room = MAX_SHRUNK - explanations.len();
        let is_first = |it: &mut Finding| seen.len() < room && seen.insert(it.cause().clone());
        let mut chosen: Vec<Finding> = pending.extract_if(.., is_first).collect();
        let causes: Vec<Cause> = chosen.iter().map(|it| it.cause().clone()).collect();
        simplify(
            contest,
            chosen.iter_mut().map(|it| &mut it.example).collect(),
        )?;
        for (shrunk, cause) in chosen.into_iter().zip(causes) {
            explanations.push(Explanation {
                cause,
                features: features(&shrunk),
                finding: file(&mut findings, shrunk),
            });
        }
        for other in std::mem::take(&mut pending) {
            match explain(&explanations, &other) {
                Some(index) => findings[index].count_in(other),
                None => pending.push(other),
            }
        }
    }
    let mut rest = BTreeMap::new();
    for other in pending {
        other.add_to(&mut rest, |it| it.cause().clone());
    }
    findings.extend(rest.into_values());
    findings.sort_by_key(|it| (it.cause().kind, std::cmp::Reverse(it.count)));
    Ok(findings)
}

fn features(finding: &Finding) -> Features {
    match finding.example.needs_company || finding.example.difference.is_hang() {
        true => Features::new(),
        false => words::features(&finding.example.source),
    }
}

fn is_common(feature: &str) -> bool {
    words::COMMON.contains(&feature)
}

/// The rare features, if there are any.
fn telling_features(finding: &Finding) -> Features {
    let (common, rare): (Features, Features) =
        features(finding).into_iter().partition(|it| is_common(it));
    if rare.is_empty() { common } else { rare }
}

/// Adds a shrunk difference to the finding that has its cause, or as a new one, and says where.
fn file(findings: &mut Vec<Finding>, shrunk: Finding) -> usize {
    let (cause, wanted) = (shrunk.cause(), telling_features(&shrunk));
    let is_alike = |other: &Finding| {
        let known = other.cause();
        let shared = [
            known.message == cause.message,
            known.encoding == cause.encoding,
        ];
        let is_rare = wanted.iter().any(|it| !is_common(it));
        (known.kind, &known.summary) == (cause.kind, &cause.summary)
            && telling_features(other) == wanted
            && (shared == [true; 2] || shared.contains(&true) && is_rare)
    };
    let place = findings.iter().position(is_alike);
    match place {
        Some(index) => findings[index].count_in(shrunk),
        None => findings.push(shrunk),
    }
    place.unwrap_or(findings.len() - 1)
}

fn explain(explanations: &[Explanation], other: &Finding) -> Option<usize> {
    let present = features(other);
    let fits = |it: &&Explanation| it.cause == *other.cause() && it.features.is_subset(&present);
    let fitting: Vec<&Explanation> = explanations.iter().filter(fits).collect();
    let best = fitting.iter().max_by_key(|it| it.features.len())?;
    let is_sure = !best.features.is_empty() || fitting.len() >= PLAIN_WITNESSES;
    is_sure.then_some(best.finding)
}
