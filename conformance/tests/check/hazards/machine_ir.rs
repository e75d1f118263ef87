//! LLVM 22's hazard pass alone, on pairs and seeded streams of the instructions in machine_ir.txt.

use gcnemu_conformance::{Failed, Random, TARGETS, Trial, full, tool_output, trial};

use super::is_between;
use super::walk::Tally;

const LLC: &str = "llc-22";
const GAP: &str = "    S_NOP 7\n    S_NOP 7\n    S_NOP 7\n    S_SLEEP 0\n";

pub fn trials() -> Vec<Trial> {
    let plain = TARGETS.iter().map(|it| (it.name, '-'));
    let trials = plain.chain([("gfx90a", '+')]).map(|(processor, xnack)| {
        let mode = if xnack == '+' { "-xnack" } else { "" };
        let name = format!("machine_ir::{processor}{mode}");
        trial(name.clone(), &[LLC], move || {
            check(processor, xnack)?.finish(&name)
        })
    });
    trials.collect()
}

/// Spells out a register such as `v0_1`, and leaves any other word alone.
fn register(word: &str) -> Option<String> {
    let (file, numbers) = word.split_at_checked(1).filter(|it| "sva".contains(it.0))?;
    let (first, last) = numbers.split_once('_').unwrap_or((numbers, numbers));
    let numbers = first.parse::<u8>().ok()?..=last.parse().ok()?;
    let names = Vec::from_iter(numbers.map(|number| format!("{file}gpr{number}")));
    Some(format!("${}", names.join("_")))
}

fn expand(line: &str) -> String {
    let line = line
        .replace('!', ", implicit $mode;")
        .replace(';', ", implicit $exec")
        + "\n";
    let pieces = line.split_inclusive([' ', ',', '(', '\n']).map(|piece| {
        let (word, separator) = piece.split_at(piece.len() - 1);
        register(word).unwrap_or(word.into()) + separator
    });
    format!("    {}", String::from_iter(pieces))
}

fn check(processor: &str, xnack: char) -> Result<Tally, Failed> {
    let lines = include_str!("machine_ir.txt").lines().filter_map(|line| {
        let (first, rest) = line.split_once(' ').filter(|it| it.0 != "#")?;
        let (last, text) = rest.split_once(' ')?;
        is_between(processor, first, last).then(|| expand(text))
    });
    let (lines, mut random, mut body) = (Vec::from_iter(lines), Random::new(7), String::new());
    for first in lines.iter().filter(|_| full()) {
        body.extend(lines.iter().flat_map(|second| [first, second, GAP]));
    }
    for _ in 0..if full() { 20_000 } else { 3_000 } {
        body += random.pick(&lines).as_str();
    }
    let arguments = format!(
        "-x mir -mtriple=amdgcn-amd-amdhsa -mcpu={processor} -mattr={xnack}xnack \
         -start-before=post-RA-hazard-rec -filetype=obj -o -"
    );
    let source = format!("---\nname: cases\nbody: |\n  bb.0:\n{body}    S_ENDPGM 0\n...\n");
    let mut tally = Tally::default();
    tally.add(&tool_output(LLC, arguments.split(' '), source)?, 22)?;
    assert!(tally.needed > 50);
    Ok(tally)
}
