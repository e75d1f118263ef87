//! The `format:` of a typed buffer access.

use super::Parser;
use crate::assemble::spelling::closest;
use crate::assemble::{Result, fail, suggest};
use crate::names::{DATA_FORMATS, number_formats};

const PREFIXES: [&str; 2] = ["BUF_DATA_FORMAT_", "BUF_NUM_FORMAT_"];

impl Parser<'_> {
    /// The data format in four bits, and the number format above them.
    pub(super) fn buffer_format(&mut self) -> Result<i64> {
        if !self.eat(b'[') {
            return self.within("format", 0..=127);
        }
        let names: [&[&str]; 2] = [&DATA_FORMATS, &number_formats(self.generation)];
        let mut halves = [None; 2];
        loop {
            let (word, span) = self.name("a data format or a number format")?;
            let found = (0..2).find_map(|half| {
                let name = word.strip_prefix(PREFIXES[half])?;
                Some((half, names[half].iter().position(|&each| each == name)?))
            });
            let Some((half, value)) = found else {
                let spell = |half: usize| {
                    names[half]
                        .iter()
                        .map(move |name| format!("{}{name}", PREFIXES[half]))
                };
                let message = format!("{} has no format `{word}`", self.processor);
                return suggest(span, message, closest(word, (0..2).flat_map(spell)));
            };
            if halves[half].replace(value as i64).is_some() {
                return fail(span, "a format has one data format and one number format");
            }
            if !self.eat(b',') {
                break;
            }
        }
        self.expect(b']')?;
        Ok(halves[0].unwrap_or(1) | halves[1].unwrap_or(0) << 4)
    }
}
