//! Takes lines away from a file for as long as a difference remains.

use std::collections::BTreeSet;
use std::ops::Range;

use gcnemu::Result;
use gcnemu_isa_decode::decode;

use super::assembler::Outcome;
use super::contest::{Contest, Judged};
use super::source::{Line, Source};
use super::tally::Example;
use super::verdict::{Difference, Verdict};
use super::whole::{self, Whole};

/// How often the assemblers are run for one difference.
const MAX_TRIALS: usize = 300;

struct Reducer<'a, 'b> {
    contest: &'b Contest<'b>,
    kept: Vec<Line<'a>>,
    difference: Difference,
    trials: Range<usize>,
}

/// The fewest lines found that give this cause, and the one of them that is most likely to blame.
/// `suspect` is a line that an error names.
pub fn reduce<'a>(
    contest: &Contest,
    source: &Source,
    lines: &[Line<'a>],
    suspect: Option<Line<'a>>,
    difference: Difference,
) -> Result<(Example, Option<Line<'a>>)> {
    let path = source.path.display().to_string();
    if difference.is_hang() {
        // Each trial would take a whole timeout.
        return Ok((Example::new(String::new(), Some(path), difference), None));
    }
    let mut reducer = Reducer {
        contest,
        kept: lines.to_vec(),
        difference,
        trials: 0..MAX_TRIALS,
    };
    if let Some(line) = suspect {
        reducer.try_with(vec![line])?;
    }
    reducer.drop_kinds()?;
    reducer.drop_runs()?;
    let Reducer {
        kept,
        difference,
        trials,
        ..
    } = reducer;
    let named = suspect.filter(|line| kept.iter().any(|it| it.number == line.number));
    let likeliest = kept
        .iter()
        .rfind(|line| line.has_instruction())
        .or(kept.last());
    let culprit = named.or(likeliest.copied().filter(|_| !trials.is_empty()));
    // Metadata means nothing without its indentation.
    let has_yaml = kept.iter().any(|it| it.code().ends_with("_metadata"));
    let trim = if has_yaml { str::trim_end } else { str::trim };
    let text: Vec<&str> = kept.iter().map(|it| trim(it.text)).collect();
    let place = culprit.map_or(path, |line| source.place(line));
    let example = Example::new(text.join("\n"), Some(place), difference);
    Ok((as_one_line(contest, example, &kept)?, culprit))
}

impl<'a> Reducer<'a, '_> {
    /// Keeps `fewer` if they give the same cause, and says whether they do.
    fn try_with(&mut self, fewer: Vec<Line<'a>>) -> Result<bool> {
        if fewer.is_empty() || self.trials.next().is_none() {
            return Ok(false);
        }
        let differs = |judged: Judged| match judged.verdict {
            Verdict::Differs(difference) => Some(*difference),
            _ => None,
        };
        let differences = match whole::compare(self.contest, &fewer)? {
            Whole::Compared { judged, .. } => judged.into_iter().filter_map(differs).collect(),
            Whole::Stopped { difference, .. } => vec![*difference],
            Whole::BothReject { .. } => Vec::new(),
        };
        let found = differences
            .into_iter()
            .find(|it| it.cause == self.difference.cause);
        Ok(found
            .map(|found| (self.kept, self.difference) = (fewer, found))
            .is_some())
    }

    /// A compiler's output is mostly a few kinds of line, which refer to each other from afar.
    fn drop_kinds(&mut self) -> Result<()> {
        loop {
            let before = self.kept.len();
            let kinds: BTreeSet<&str> = self.kept.iter().map(|line| line.kind()).collect();
            for kind in kinds {
                self.try_with(
                    self.kept
                        .iter()
                        .filter(|it| it.kind() != kind)
                        .copied()
                        .collect(),
                )?;
            }
            if 2 * self.kept.len() > before {
                return Ok(());
            }
        }
    }

    fn drop_runs(&mut self) -> Result<()> {
        let mut length = self.kept.len().div_ceil(2);
        while length > 0 && !self.trials.is_empty() {
            let (mut end, before) = (self.kept.len(), self.kept.len());
            while end > 0 && !self.trials.is_empty() {
                let start = end.saturating_sub(length);
                let dropped = self.try_with([&self.kept[..start], &self.kept[end..]].concat())?;
                // Among a few lines every run is tried: `.if` and `.endif` can only go together.
                end = if !dropped && length <= 3 {
                    end - 1
                } else {
                    start
                };
            }
            length = match length {
                1 if self.kept.len() < before => 3,
                ..=3 => length - 1,
                _ => length.div_ceil(2).max(3),
            };
        }
        Ok(())
    }
}

/// Where a macro or a symbol only served to spell an instruction, that instruction alone will do.
fn as_one_line(contest: &Contest, mut example: Example, kept: &[Line]) -> Result<Example> {
    let processor = contest.judge.processor;
    let decoded = example
        .difference
        .outcomes
        .iter()
        .filter_map(|outcome| match outcome {
            Outcome::Accepted(bytes) => decode(processor, bytes).ok(),
            _ => None,
        });
    let printed: Vec<String> = decoded
        .map(|it| it.display(processor).to_string())
        .collect();
    let own = kept
        .iter()
        .filter(|it| it.is_instruction())
        .map(|it| it.code());
    let lines: Vec<&str> = own.chain(printed.iter().map(String::as_str)).collect();
    for (line, judged) in lines.iter().zip(contest.lines(&lines)?) {
        if let Verdict::Differs(difference) = judged.verdict
            && difference.cause.is_part_of(&example.difference.cause)
            && difference.cause.message == example.difference.cause.message
        {
            (example.source, example.difference) = (line.to_string(), *difference);
            break;
        }
    }
    Ok(example)
}
