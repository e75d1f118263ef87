//! Learns what an assembler makes of each of many lines, in few processes.
//!
//! The lines of a batch stand between separators, whose bytes part the output again. When a batch
//! is rejected, the lines that the errors name are taken out. With no such hint it is cut in two.
//! Neither separators nor hints are trusted before they have worked on a known source.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use gcnemu::{Error, Result};
use rayon::prelude::*;

use super::assembler::{Assembler, Failure, Outcome, Setting};
use super::messages;

const BATCH_LINES: usize = 1000;
/// Halving so few saves little if one is bad, and doubles the runs if most are.
const FEW_LINES: usize = 8;
/// Each line that hangs costs a whole timeout, so the assembler is given up after this many.
pub const MAX_HANGS: usize = 3;

const VALID: &str = "s_endpgm";
const VALID_BYTES: [u8; 4] = 0xbf81_0000_u32.to_le_bytes();
const INVALID: &str = "s_no_such_instruction";

struct Separator {
    text: &'static str,
    dwords: [u32; 2],
}

/// The second is for an assembler with no directives. Its bytes are the same on every generation.
const SEPARATORS: [Separator; 2] = [
    Separator {
        text: ".long 0x7a5c3e19\n.long 0x1d6b4f27\n",
        dwords: [0x7a5c_3e19, 0x1d6b_4f27],
    },
    Separator {
        text: "s_movk_i32 s77, 0x3e19\ns_movk_i32 s59, 0x4f27\n",
        dwords: [0xb04d_3e19, 0xb03b_4f27],
    },
];
/// One line and its separator.
const STRIDE: usize = 3;

/// A line, with its place among those that were asked for.
type Numbered<'a> = (usize, &'a str);

pub struct Batcher<'a> {
    pub assembler: &'a Assembler,
    setting: Setting<'a>,
    /// With none, each line takes a process.
    separator: Option<&'static Separator>,
    /// What an error's line number is ahead of the truth, if errors have line numbers.
    hint_offset: Option<isize>,
    reports_every_error: bool,
    /// How long a batch may take before it is cut in two. Only a lone line is said to hang.
    patience: Duration,
    hangs: AtomicUsize,
}

impl<'a> Batcher<'a> {
    pub fn new(assembler: &'a Assembler, setting: Setting<'a>) -> Result<Batcher<'a>> {
        let mut batcher = Batcher {
            assembler,
            setting,
            separator: None,
            hint_offset: matches!(assembler, Assembler::BuiltIn).then_some(0),
            reports_every_error: false,
            patience: setting.timeout,
            hangs: AtomicUsize::new(0),
        };
        if let Assembler::Command(_) = assembler {
            let started = Instant::now();
            batcher.check_that_it_works()?;
            let patience = Duration::from_millis(500) + 20 * started.elapsed();
            batcher.choose_separator()?;
            batcher.try_hints()?;
            batcher.patience = patience.min(setting.timeout);
        }
        Ok(batcher)
    }

    fn check_that_it_works(&self) -> Result<()> {
        let (name, target) = (self.assembler.name(), self.setting.target);
        let refusal = |verb, said: &str| {
            let error = Error::input(format!("`{name}` {verb} when given `{VALID}` for {target}"));
            let error = said.lines().take(5).fold(error, Error::note);
            error.note(
                "`gcnemu difftest --help` says how an assembler gets its source and gives its code",
            )
        };
        match self.run(&format!("{VALID}\n"), self.setting.timeout)? {
            Outcome::Rejected(said) => Err(refusal("fails", &said)),
            Outcome::Failed(how, why) => Err(refusal(how.verb(), &why)),
            Outcome::Accepted(code) if code.len() != 4 && !code.starts_with(&VALID_BYTES) => {
                let length = code.len();
                let why = format!("{length} bytes, which are neither ELF nor raw code");
                Err(refusal(Failure::BadOutput.verb(), &why))
            }
            _ => Ok(()),
        }
    }

    fn choose_separator(&mut self) -> Result<()> {
        for separator in &SEPARATORS {
            self.separator = Some(separator);
            if let Outcome::Accepted(code) = self.run_batch(&[(0, VALID), (1, VALID)])?
                && self.part(&code, 2).is_some()
            {
                return Ok(());
            }
        }
        self.separator = None;
        Ok(())
    }

    fn try_hints(&mut self) -> Result<()> {
        let blame = |lines: &[&str]| -> Result<Vec<isize>> {
            let batch: Vec<Numbered> = lines.iter().copied().enumerate().collect();
            let Outcome::Rejected(said) = self.run_batch(&batch)? else {
                return Ok(Vec::new());
            };
            let blamed = messages::blamed(&said).into_iter();
            let mut numbers: Vec<isize> = blamed.map(|(number, _)| number as isize).collect();
            numbers.dedup();
            Ok(numbers)
        };
        if self.separator.is_some()
            && let [first] = blame(&[INVALID, VALID])?[..]
        {
            let stride = STRIDE as isize;
            let expected = [first + stride, first + 3 * stride];
            let later = blame(&[VALID, INVALID, VALID, INVALID])?;
            if !later.is_empty() && expected.starts_with(&later) {
                self.hint_offset = Some(first - stride);
                self.reports_every_error = later == expected;
            }
        }
        Ok(())
    }

    pub fn has_given_up(&self) -> bool {
        self.hangs.load(Relaxed) >= MAX_HANGS
    }

    pub fn assemble(&self, lines: &[&str]) -> Result<Vec<Outcome>> {
        let in_chunks = lines.par_chunks(BATCH_LINES);
        let expected: Vec<_> = in_chunks
            .flat_map(|it| gcnemu_asm::assemble_lines(self.setting.target, it))
            .collect();
        if let Assembler::BuiltIn = self.assembler {
            self.setting.progress.inc(lines.len() as u64);
            // A line that needs a relocation is accepted only as a file.
            let outcome = |(bytes, line): (std::result::Result<_, _>, &&str)| {
                bytes.map_or_else(|_| self.alone(line), |bytes| Ok(Outcome::Accepted(bytes)))
            };
            return expected.into_par_iter().zip(lines).map(outcome).collect();
        }
        // A line that will probably be rejected would spoil a batch, unless the errors point it out.
        let (likely, unlikely): (Vec<Numbered>, Vec<Numbered>) =
            (lines.iter().copied().enumerate()).partition(|&(index, _)| expected[index].is_ok());
        let size = |together: bool| if together { BATCH_LINES } else { 1 };
        let batches = (likely.par_chunks(size(self.separator.is_some())))
            .chain(unlikely.par_chunks(size(self.reports_every_error)));
        let settled: Vec<_> = batches.map(|it| self.settle(it)).collect::<Result<_>>()?;
        let mut outcomes = vec![Outcome::Untried; lines.len()];
        for (index, outcome) in settled.into_iter().flatten() {
            outcomes[index] = outcome;
        }
        Ok(outcomes)
    }

    /// Leaves out the lines that were not tried.
    fn settle(&self, batch: &[Numbered]) -> Result<Vec<(usize, Outcome)>> {
        let (mut settled, mut rest) = (Vec::new(), batch.to_vec());
        while !rest.is_empty() && !self.has_given_up() {
            if let [(index, line)] = rest[..] {
                settled.push((index, self.alone(line)?));
                self.setting.progress.inc(1);
                break;
            }
            let known = match self.run_batch(&rest)? {
                Outcome::Accepted(code) => self.part(&code, rest.len()).unwrap_or_default(),
                Outcome::Rejected(said) => self.blamed(&said, rest.len()),
                _ => Vec::new(),
            };
            if known.iter().all(Option::is_none) {
                let length = if rest.len() <= FEW_LINES {
                    1
                } else {
                    rest.len().div_ceil(2)
                };
                let parts = rest.par_chunks(length).map(|part| self.settle(part));
                settled.extend(parts.collect::<Result<Vec<_>>>()?.into_iter().flatten());
                break;
            }
            self.setting
                .progress
                .inc(known.iter().flatten().count() as u64);
            for (line, outcome) in std::mem::take(&mut rest).into_iter().zip(known) {
                match outcome {
                    Some(outcome) => settled.push((line.0, outcome)),
                    None => rest.push(line),
                }
            }
        }
        Ok(settled)
    }

    fn alone(&self, line: &str) -> Result<Outcome> {
        let outcome = self.run(&self.source(&[(0, line)]), self.setting.timeout)?;
        Ok(match outcome {
            Outcome::Accepted(code) if self.separator.is_some() => {
                let parted = self.part(&code, 1).and_then(|mut it| it.pop()?);
                let why = "the code around the line is damaged";
                parted.unwrap_or_else(|| Outcome::Failed(Failure::BadOutput, why.into()))
            }
            Outcome::Rejected(said) => Outcome::Rejected(messages::gist(&said)),
            Outcome::Failed(Failure::Hang, _) => {
                self.hangs.fetch_add(1, Relaxed);
                outcome
            }
            _ => outcome,
        })
    }

    fn source(&self, batch: &[Numbered]) -> String {
        let separator = self.separator.map_or("", |separator| separator.text);
        let pieces = batch.iter().flat_map(|&(_, line)| [line, "\n", separator]);
        std::iter::once(separator).chain(pieces).collect()
    }

    fn run_batch(&self, batch: &[Numbered]) -> Result<Outcome> {
        self.run(&self.source(batch), self.patience)
    }

    fn run(&self, source: &str, timeout: Duration) -> Result<Outcome> {
        let setting = Setting {
            timeout,
            ..self.setting
        };
        Ok((self.assembler.assemble(source, setting)?).map(|output| output.code))
    }

    /// The bytes of each of `count` lines, if every separator is there.
    fn part(&self, code: &[u8], count: usize) -> Option<Vec<Option<Outcome>>> {
        let marker = self.separator?.dwords.map(u32::to_le_bytes).concat();
        let windows = code.windows(marker.len()).enumerate();
        let starts: Vec<usize> =
            (windows.filter(|(_, it)| *it == marker).map(|(at, _)| at)).collect();
        let between = |pair: &[usize]| code[pair[0] + marker.len()..pair[1]].to_vec();
        let outcomes = starts.windows(2).map(between).map(Outcome::Accepted);
        (starts.len() == count + 1).then(|| outcomes.map(Some).collect())
    }

    /// The lines of the source that errors name, counted from 0, each with the gist of its error.
    pub fn blamed_lines(&self, said: &str) -> impl Iterator<Item = (usize, String)> {
        messages::blamed(said)
            .into_iter()
            .filter_map(|(number, message)| {
                Some((number.checked_add_signed(-self.hint_offset? - 1)?, message))
            })
    }

    /// The rejection of each of `count` lines that an error names.
    fn blamed(&self, said: &str, count: usize) -> Vec<Option<Outcome>> {
        let mut outcomes = vec![None; count];
        for (line, message) in self.blamed_lines(said) {
            let index = (line % STRIDE == STRIDE - 1).then_some(line / STRIDE);
            if let Some(outcome) = index.and_then(|index| outcomes.get_mut(index)) {
                outcome.get_or_insert(Outcome::Rejected(message));
            }
        }
        outcomes
    }
}
