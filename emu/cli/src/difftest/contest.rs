//! Both assemblers and their judge, set up for one target.

use gcnemu::Result;
use rayon::prelude::*;

use super::assembler::{Assembler, Outcome, Setting};
use super::batch::Batcher;
use super::verdict::{Judge, Verdict};

pub struct Contest<'a> {
    pub setting: Setting<'a>,
    pub sides: [Batcher<'a>; 2],
    pub judge: Judge<'a>,
}

/// The verdict on a line, with the code that either assembler made of it.
pub struct Judged {
    pub verdict: Verdict,
    pub code: Option<Vec<u8>>,
}

impl<'a> Contest<'a> {
    pub fn new(
        [first, second]: &'a [Assembler; 2],
        names: &'a [String; 2],
        setting: Setting<'a>,
        seed: u64,
    ) -> Result<Contest<'a>> {
        Ok(Contest {
            setting,
            sides: [
                Batcher::new(first, setting)?,
                Batcher::new(second, setting)?,
            ],
            judge: Judge::new(setting.target, names, seed),
        })
    }

    /// Each line stands alone.
    pub fn lines(&self, lines: &[&str]) -> Result<Vec<Judged>> {
        let [first, second] = &self.sides;
        let (first, second) = rayon::join(|| first.assemble(lines), || second.assemble(lines));
        let judged = |(one, other): (Outcome, Outcome)| {
            let code = match (&one, &other) {
                (Outcome::Untried, _) | (_, Outcome::Untried) => None,
                (_, Outcome::Accepted(code)) | (Outcome::Accepted(code), _) => Some(code.clone()),
                _ => None,
            };
            let verdict = self.judge.judge([one, other])?;
            Ok(Judged { verdict, code })
        };
        first?.into_par_iter().zip(second?).map(judged).collect()
    }
}
