//! Compares the assemblers on seeded lines from the instruction table.

use gcnemu::{Error, Result};
use gcnemu_isa_decode::Target;
use gcnemu_isa_decode::generate::{self, Line};

use super::batch::Batcher;
use super::contest::Contest;
use super::options::Generated;
use super::tally::Tally;
use crate::console::excerpt;

const DEFAULT_LINES: usize = 10_000;
const DEFAULT_LINES_PER_FORM: usize = 100;
/// Bounds the memory that a long run takes.
const LINES_AT_ONCE: usize = 50_000;

/// Refuses a pattern that selects nothing on any of the targets.
pub fn check_patterns(options: &Generated, targets: &[Target]) -> Result<()> {
    for pattern in &options.only {
        let mut forms = targets.iter().flat_map(|it| generate::forms(it.processor));
        if !forms.any(|(mnemonic, _)| fits(pattern, mnemonic)) {
            let names: Vec<String> = targets.iter().map(Target::to_string).collect();
            let (names, pattern) = (names.join(" or "), excerpt(pattern));
            return Err(
                Error::input(format!("no mnemonic of {names} fits `{pattern}`")).note(
                    "a pattern is a whole mnemonic without _e32 or _e64; * stands for anything",
                ),
            );
        }
    }
    Ok(())
}

pub fn compare(contest: &Contest, options: &Generated, seed: u64, tally: &mut Tally) -> Result<()> {
    let processor = contest.setting.target.processor;
    let mut forms = generate::forms(processor);
    forms.retain(|form| is_chosen(&options.only, form.0));
    let usual = DEFAULT_LINES.min(DEFAULT_LINES_PER_FORM * forms.len());
    let count = options.count.map_or(usual, |count| count as usize);
    let wanted = |mnemonic: &str| is_chosen(&options.only, mnemonic);
    let mut lines = generate::lines_of(processor, seed, options.invalid, wanted)
        .take(count)
        .peekable();
    contest.setting.progress.set_length(2 * count as u64);
    while lines.peek().is_some() && !contest.sides.iter().any(Batcher::has_given_up) {
        let lines: Vec<Line> = lines.by_ref().take(LINES_AT_ONCE).collect();
        let texts: Vec<&str> = lines.iter().map(|line| &*line.text).collect();
        for (line, judged) in lines.iter().zip(contest.lines(&texts)?) {
            tally.cover(&judged.code.unwrap_or_default());
            tally.record(judged.verdict, &line.text, None);
        }
    }
    Ok(())
}

fn is_chosen(patterns: &[String], mnemonic: &str) -> bool {
    patterns.is_empty() || patterns.iter().any(|pattern| fits(pattern, mnemonic))
}

fn fits(pattern: &str, mnemonic: &str) -> bool {
    let pattern = pattern.trim().to_lowercase();
    let mut pieces = pattern.split('*');
    let rest = mnemonic.strip_prefix(pieces.next().unwrap_or_default());
    match pieces.next_back() {
        None => rest == Some(""),
        Some(last) => (rest.and_then(|rest| rest.strip_suffix(last)))
            .and_then(|rest| pieces.try_fold(rest, |rest, it| Some(rest.split_once(it)?.1)))
            .is_some(),
    }
}
