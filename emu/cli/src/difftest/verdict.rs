//! Judges what the two assemblers made of one line.

use std::collections::HashMap;
use std::sync::Mutex;

use gcnemu::Result;
use gcnemu_isa_decode::{Body, Processor, Target};
use serde::Serialize;

use super::assembler::{Failure, Outcome};
use super::behaviour::{Divergence, Observation, Runner};
use super::{equivalence, fields, messages};

/// Enough for two encodings that decode to the same operands.
const FEW_STATES: u32 = 12;
const VECTOR_STATES: u32 = 240;
/// A scalar instruction tries one set of values in each state, where a vector one tries 64.
const SCALAR_STATES: u32 = 2400;
/// Shrinking a file meets the same pairs again and again.
const REMEMBERED_PAIRS: usize = 50_000;

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A crash, a hang, or output that cannot be read.
    Failure,
    Behaviour,
    /// The bytes differ, and running them settled nothing.
    Bytes,
    /// Data, symbols or relocations differ.
    Data,
    Acceptance,
    Equivalent,
}

/// What the lines of one finding have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    pub kind: Kind,
    pub summary: String,
    /// The pattern of the message with which a line was rejected.
    pub message: String,
    pub encoding: Option<String>,
}

impl Cause {
    /// Whether a simpler line with this cause still shows what `whole` did: some of the same wrong
    /// fields, or the same refusal, in any encoding. It may show it more plainly.
    pub fn is_part_of(&self, whole: &Cause) -> bool {
        let is_shared = |part| whole.summary.split(", ").any(|it| it == part);
        (self.kind == whole.kind || (self.kind, whole.kind) == (Kind::Behaviour, Kind::Bytes))
            && self.summary.split(", ").all(is_shared)
    }
}

#[derive(Clone, Debug)]
pub struct Difference {
    pub cause: Cause,
    pub outcomes: [Outcome; 2],
    pub divergence: Option<Divergence>,
    /// Why it is, or is not, called equivalent.
    pub evidence: Option<String>,
}

impl Difference {
    pub fn new(kind: Kind, summary: String, outcomes: [Outcome; 2]) -> Difference {
        let cause = Cause {
            kind,
            summary,
            message: String::new(),
            encoding: None,
        };
        Difference {
            cause,
            outcomes,
            divergence: None,
            evidence: None,
        }
    }

    fn diverge(&mut self, divergence: Divergence) {
        (self.cause.kind, self.divergence) = (Kind::Behaviour, Some(divergence));
    }

    fn equate(&mut self, evidence: String) {
        (self.cause.kind, self.evidence) = (Kind::Equivalent, Some(evidence));
    }

    pub fn is_hang(&self) -> bool {
        let hangs = |outcome: &Outcome| matches!(outcome, Outcome::Failed(Failure::Hang, _));
        self.outcomes.iter().any(hangs)
    }

    /// For bytes that were judged as instructions, but come from a directive.
    pub fn take_for_data(&mut self) {
        if self.cause.kind != Kind::Data {
            *self = Difference::new(Kind::Data, "among the code".into(), self.outcomes.clone());
        }
    }
}

pub enum Verdict {
    Same,
    BothReject,
    Untried,
    Differs(Box<Difference>),
}

pub struct Judge<'a> {
    pub processor: Processor,
    pub names: &'a [String; 2],
    runner: Runner,
    remembered: Mutex<HashMap<[Vec<u8>; 2], Difference>>,
}

impl<'a> Judge<'a> {
    pub fn new(target: Target, names: &'a [String; 2], seed: u64) -> Judge<'a> {
        Judge {
            processor: target.processor,
            names,
            runner: Runner::new(target, seed),
            remembered: Mutex::default(),
        }
    }

    pub fn judge(&self, outcomes: [Outcome; 2]) -> Result<Verdict> {
        use Outcome::*;
        let blank = |kind, summary| Difference::new(kind, summary, outcomes.clone());
        let name = |of_first: bool| &self.names[usize::from(!of_first)];
        let mut difference = match &outcomes {
            [Failed(how, _), _] | [_, Failed(how, _)] => {
                let name = name(matches!(outcomes[0], Failed(..)));
                blank(Kind::Failure, format!("{name} {}", how.verb()))
            }
            [Untried, _] | [_, Untried] => return Ok(Verdict::Untried),
            [Rejected(_), Rejected(_)] => return Ok(Verdict::BothReject),
            [Accepted(_), Rejected(said)] | [Rejected(said), Accepted(_)] => {
                let name = name(matches!(outcomes[0], Accepted(_)));
                let mut difference = blank(Kind::Acceptance, format!("only {name} accepts"));
                difference.cause.message = messages::pattern(said);
                difference
            }
            [Accepted(one), Accepted(other)] if one == other => return Ok(Verdict::Same),
            [Accepted(one), Accepted(other)] => self.recall([one.clone(), other.clone()])?,
        };
        difference.cause.encoding = outcomes.iter().rev().find_map(|outcome| match outcome {
            Accepted(bytes) => fields::exactly_one(self.processor, bytes)
                .map(|instruction| fields::encoding(self.processor, &instruction))
                .ok(),
            _ => None,
        });
        Ok(Verdict::Differs(Box::new(difference)))
    }

    fn recall(&self, bytes: [Vec<u8>; 2]) -> Result<Difference> {
        let remembered = || self.remembered.lock().expect("no holder panics");
        if let Some(known) = remembered().get(&bytes) {
            return Ok(known.clone());
        }
        let difference = self.compare([&bytes[0], &bytes[1]])?;
        if remembered().len() < REMEMBERED_PAIRS {
            remembered().insert(bytes, difference.clone());
        }
        Ok(difference)
    }

    fn compare(&self, bytes: [&[u8]; 2]) -> Result<Difference> {
        let outcomes = bytes.map(|bytes| Outcome::Accepted(bytes.to_vec()));
        let pair = match bytes.map(|bytes| fields::exactly_one(self.processor, bytes)) {
            [Ok(one), Ok(other)] => [one, other],
            decoded => {
                let summary = match decoded.map(|it| it.is_ok()) {
                    [false, false] => "neither writes one valid instruction".into(),
                    [first, _] => format!(
                        "{} writes no single valid instruction",
                        self.names[usize::from(first)]
                    ),
                };
                return Ok(Difference::new(Kind::Bytes, summary, outcomes));
            }
        };
        let differing = fields::differing(self.processor, &pair);
        let summary = match &differing[..] {
            [] if pair[0].size == pair[1].size => "unused bits".into(),
            [] => "size".into(),
            ["opcode", ..] => "opcode".into(),
            names => names.join(", "),
        };
        let same_operands = equivalence::is_respelling(&pair, &differing);
        let states = match pair.map(|it| it.body) {
            _ if same_operands => FEW_STATES,
            [Body::Scalar(_), Body::Scalar(_)] => SCALAR_STATES,
            _ => VECTOR_STATES,
        };
        let doubt = equivalence::doubt(self.processor, bytes, &pair, &differing);
        let mut difference = Difference::new(Kind::Bytes, summary, outcomes);
        match self.runner.compare(bytes, &pair, states)? {
            Observation::Differs(divergence) => difference.diverge(divergence),
            Observation::Agrees { ran, obstacle, .. } if ran < states / 2 => {
                let why = format!("they could not be run: {}", obstacle.unwrap_or_default());
                match same_operands && doubt.is_none() {
                    true => {
                        difference.equate(format!("the same operation on the same operands; {why}"))
                    }
                    false => difference.evidence = Some(why),
                }
            }
            Observation::Agrees {
                ran,
                had_effect,
                other_nan,
                ..
            } => {
                let idle = (!had_effect && !same_operands).then(|| "neither had any effect".into());
                let agreed = format!("the same results from {ran} wave states");
                // Of two NaNs the first is passed on, and compilers swap sources all the same.
                let is_swap = differing.iter().filter(|it| it.starts_with("src")).count() > 1;
                match (doubt.or(idle), other_nan) {
                    (None, None) => difference.equate(agreed),
                    (None, Some(_)) if is_swap => {
                        difference.equate(format!("{agreed}, apart from which NaN is passed on"))
                    }
                    (_, Some(divergence)) => difference.diverge(divergence),
                    (Some(doubt), None) => {
                        difference.evidence = Some(format!("{agreed}, but {doubt}"))
                    }
                }
            }
        }
        Ok(difference)
    }
}
