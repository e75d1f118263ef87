//! Notes that name the likely cause of a common mistake.

use gcnemu_isa_decode::{Expressions, Numbers, Processor, Target, assemble};

use crate::problem::Problem;
use crate::source::Span;

/// One processor of each generation, oldest first.
const GENERATIONS: [&str; 8] = [
    "gfx600", "gfx700", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950",
];

/// The nearest generation that takes an instruction which `target` refuses.
pub fn taken_elsewhere(
    target: Target,
    line: &str,
    expressions: &mut impl Expressions,
) -> Option<Processor> {
    let own = target.processor.generation() as usize;
    let mut others = Vec::from_iter(GENERATIONS.into_iter().filter_map(Processor::named));
    others.sort_by_key(|other| own.abs_diff(other.generation() as usize));
    (others.into_iter()).find(|&other| assemble(other.into(), line, expressions).is_ok())
}

/// Whether a symbol's name, in lower case, is that of a 32-bit register.
pub fn is_register(target: Target, name: &str) -> bool {
    let line = format!("v_mov_b32 v0, {}", name.to_ascii_lowercase());
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && assemble(target, &line, &mut Numbers).is_ok()
}

/// The start of the first line that is meant for the C preprocessor.
pub fn preprocessor_line(text: &str) -> Option<std::ops::Range<usize>> {
    const WORDS: [&str; 5] = ["define", "include", "if", "ifdef", "ifndef"];
    text.match_indices('#').find_map(|(at, _)| {
        let before = text[..at].trim_end_matches([' ', '\t']);
        let mut words = text[at + 1..].split(|it: char| !it.is_ascii_alphanumeric());
        let word = words.next().filter(|word| WORDS.contains(word))?;
        (before.is_empty() || before.ends_with('\n')).then_some(at..at + 1 + word.len())
    })
}

/// `known` are the names that are defined.
pub fn undefined<'a>(
    span: Span,
    name: &str,
    target: Target,
    known: impl IntoIterator<Item = &'a str>,
) -> Problem {
    let problem = Problem::new(span, format!("`{name}` is not defined"));
    let lower = name.to_ascii_lowercase();
    match is_register(target, name) {
        true if lower != name => problem.did_you_mean(&lower),
        true => problem.note("a symbol cannot stand for a register, only for its number: `v[n]`"),
        false => problem.suggest(name, known),
    }
}

impl Problem {
    /// For a `value` that is too large for its place, and may have been written as a float.
    pub fn perhaps_float(self, value: i64, remedy: &str) -> Self {
        let float = f64::from_bits(value as u64);
        match (1e-30..1e30).contains(&float) {
            true => self.note(format!(
                "in an expression, {float:?} stands for its 64 bits; {remedy}"
            )),
            false => self,
        }
    }
}
