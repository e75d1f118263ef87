//! Makes the line of each example as plain as it can be with the same cause.
//!
//! Each round tries one edit on every line, so that they share a batch.

use gcnemu::Result;
use gcnemu_isa_decode::Target;
use rayon::prelude::*;

use super::contest::Contest;
use super::source;
use super::tally::Example;
use super::verdict::{Kind, Verdict};
use super::words::{self, Word, Wrapped};

/// More than any instruction has.
const MAX_WORDS: usize = 20;

#[derive(Clone, Copy)]
enum Edit {
    Tidy,
    LowerCase,
    DropSuffix,
    DropModifier,
    PlainestDpp,
    Unwrap,
    UnwrapOuter,
    UnwrapInner,
    /// Registers of this file. The count is for an operand that does not show its own.
    Registers(&'static str, usize),
    Renumber,
    One,
    Respell,
}

/// Each edit with the position of its word: the last word first, and the mnemonic last.
fn steps() -> impl Iterator<Item = (Edit, usize)> {
    use Edit::*;
    #[rustfmt::skip]
    let of_word = [
        DropModifier, PlainestDpp, Unwrap, UnwrapOuter, UnwrapInner, Registers("v", 1),
        Registers("v", 2), Registers("s", 1), Registers("s", 2), Renumber, One, Respell,
    ];
    let words = (1..MAX_WORDS)
        .rev()
        .flat_map(move |at| of_word.map(|edit| (edit, at)));
    let mnemonic = [(DropSuffix, 0)];
    // A suffix can stand in the way of dropping a modifier, and the reverse.
    let pass = words.chain(mnemonic);
    let again = pass.clone().filter(|step| matches!(step.0, DropModifier));
    [(Tidy, 0), (LowerCase, 0)]
        .into_iter()
        .chain(pass)
        .chain(again)
}

pub fn simplify(contest: &Contest, examples: Vec<&mut Example>) -> Result<()> {
    let confirmed = examples
        .into_par_iter()
        .map(|it| Ok(stands_alone(contest, it)?.then_some(it)));
    let confirmed: Vec<Option<&mut Example>> = confirmed.collect::<Result<_>>()?;
    let mut work: Vec<_> = confirmed
        .into_iter()
        .flatten()
        .map(|it| (it, steps()))
        .collect();
    while !work.is_empty() {
        let mut lines = Vec::new();
        work.retain_mut(|(example, steps)| {
            let line = steps.find_map(|step| apply(step, &example.source, contest.setting.target));
            line.map(|line| lines.push(line)).is_some()
        });
        let judged = contest.lines(&lines.iter().map(String::as_str).collect::<Vec<_>>())?;
        for (((example, _), line), judged) in work.iter_mut().zip(lines).zip(judged) {
            if let Verdict::Differs(difference) = judged.verdict
                && difference.cause.is_part_of(&example.difference.cause)
                // Of an invalid line, the message says what is wrong with it.
                && (difference.cause.message == example.difference.cause.message
 || is_valid(&line, contest.setting.target))
            {
                (example.source, example.difference) = (line, *difference);
            }
        }
    }
    Ok(())
}

/// Whether the example is one instruction that shows its cause with no other line in the source.
fn stands_alone(contest: &Contest, example: &mut Example) -> Result<bool> {
    let line = &*example.source;
    let is_about_code = source::is_instruction(line) && example.difference.cause.kind != Kind::Data;
    if line.contains('\n') || !is_about_code || example.difference.is_hang() {
        return Ok(false);
    }
    let holds = contest
        .lines(&[line])?
        .iter()
        .any(|judged| match &judged.verdict {
            Verdict::Differs(it) => it.cause.is_part_of(&example.difference.cause),
            verdict => matches!(verdict, Verdict::Untried),
        });
    if !holds {
        let why = "alone, this line does not show it: it depends on other lines, or on chance";
        example.difference.evidence = Some(why.into());
        example.needs_company = true;
    }
    Ok(holds)
}

/// An edit must not turn a valid line into an invalid one, or the reverse: that is another bug.
fn apply((edit, position): (Edit, usize), line: &str, target: Target) -> Option<String> {
    let mut words = words::split(line);
    let old = words.get(position)?.text.clone();
    let is_modifier = position > 1 && !words[position - 1].gap.contains(',');
    match edit {
        Edit::Tidy => words = words.iter().map(Word::tidied).collect(),
        Edit::DropModifier if is_modifier => drop(words.remove(position)),
        Edit::Registers(..) | Edit::Renumber if is_modifier => return None,
        _ => words[position].text = rewrite(edit, &old, position)?,
    }
    let edited = Some(words::join(&words)).filter(|edited| edited != line)?;
    (is_valid(line, target) == is_valid(&edited, target)).then_some(edited)
}

fn is_valid(line: &str, target: Target) -> bool {
    gcnemu_asm::assemble_lines(target, &[line])[0].is_ok()
}

fn rewrite(edit: Edit, word: &str, position: usize) -> Option<String> {
    let mut operand = Wrapped::new(word);
    let (core, registers) = (operand.core, words::registers(operand.core));
    let number = core.rsplit(':').next()?;
    let name = &core[..core.len() - number.len()];
    let core = match edit {
        Edit::Tidy | Edit::DropModifier => return None,
        Edit::LowerCase => core.to_lowercase(),
        Edit::DropSuffix => words::SUFFIXES
            .iter()
            .find_map(|it| core.strip_suffix(it))?
            .into(),
        Edit::PlainestDpp => words::is_dpp_control(core).then(|| words::PLAINEST_DPP.into())?,
        Edit::Unwrap => return Some(core.into()),
        Edit::UnwrapOuter | Edit::UnwrapInner if operand.wrappers.len() < 2 => return None,
        Edit::UnwrapOuter | Edit::UnwrapInner => {
            operand
                .wrappers
                .remove(usize::from(matches!(edit, Edit::UnwrapInner)));
            core.into()
        }
        Edit::Registers(file, guess) => match registers {
            Some(it) if it.file == "v" && file != "v" || guess > 1 => return None,
            Some(it) => spell(file, it.count, position),
            None => spell(file, guess, position),
        },
        Edit::Renumber => registers.map(|it| spell(it.file, it.count, position))?,
        Edit::One => words::is_number(number).then(|| format!("{name}1"))?,
        Edit::Respell => match words::integer(number)? {
            (value, 2 | 8) => format!("{name}{value}"),
            _ => return None,
        },
    };
    Some(operand.around(&core))
}

/// Each operand gets registers of its own.
fn spell(file: &str, count: usize, position: usize) -> String {
    let first = (position - 1) * count.next_power_of_two();
    match count {
        1 => format!("{file}{first}"),
        _ => format!("{file}[{first}:{}]", first + count - 1),
    }
}
