//! A few instructions, the state that they start from, and what must come of them.

use gcnemu::FindingKind;
use gcnemu_conformance::Failed;

use super::Wave;

type Setup = Box<dyn Fn(&mut Wave) + Send>;
type Check = Box<dyn Fn(&mut Wave, &Wave) -> Result<(), Failed> + Send>;

/// Its closures run only when its test does, so costly work belongs in them.
pub struct Case {
    pub(super) code: String,
    pub(super) name: String,
    pub(super) vgprs: usize,
    pub(super) agprs: usize,
    pub(super) lds: usize,
    pub(super) scratch: usize,
    pub(super) buffers: Vec<usize>,
    pub(super) setups: Vec<Setup>,
    pub(super) checks: Vec<Check>,
    pub(super) ending: Ending,
    pub(super) report: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ending {
    Returns,
    Ends,
    Finds(FindingKind),
    Unsupported,
    Any,
}

impl Case {
    /// Lines end with a newline or `;`. Labels are numbers, as in `s_branch 1f; s_trap 2; 1:`.
    pub fn new(code: impl AsRef<str>) -> Case {
        Case {
            code: code.as_ref().replace(';', "\n"),
            name: String::new(),
            vgprs: 16,
            agprs: 0,
            lds: 0,
            scratch: 0,
            buffers: Vec::new(),
            setups: Vec::new(),
            checks: Vec::new(),
            ending: Ending::Returns,
            report: String::new(),
        }
    }

    /// The rule that it tests, for the report of a failure.
    pub fn named(self, name: impl Into<String>) -> Case {
        let name = name.into();
        Case { name, ..self }
    }

    /// How many VGPRs are loaded and checked, instead of 16. All 256 are allocated.
    pub fn vgprs(self, vgprs: usize) -> Case {
        Case { vgprs, ..self }
    }

    pub fn agprs(self, agprs: usize) -> Case {
        Case { agprs, ..self }
    }

    /// Bytes of LDS, a multiple of 256. GDS is not part of the state, and is never reset.
    pub fn lds(self, lds: usize) -> Case {
        assert!(lds.is_multiple_of(256));
        Case { lds, ..self }
    }

    /// Bytes of scratch for each lane, which only the case's own code can fill and read.
    /// FLAT_SCRATCH is set up. Before gfx940, `s[64:67]` is the resource and `s68` the wave's offset.
    pub fn scratch(self, scratch: usize) -> Case {
        Case { scratch, ..self }
    }

    /// Adds a global buffer of this many bytes.
    pub fn buffer(mut self, size: usize) -> Case {
        self.buffers.push(size);
        self
    }

    /// Changes the first state, in which EXEC is full, SCC clear, MODE the default and the rest noise.
    pub fn given(mut self, setup: impl Fn(&mut Wave) + Send + 'static) -> Case {
        self.setups.push(Box::new(setup));
        self
    }

    /// Turns the first state into the last.
    pub fn expect(self, change: impl Fn(&mut Wave) + Send + 'static) -> Case {
        self.check(move |wave, _| {
            change(wave);
            Ok(())
        })
    }

    /// The same for an answer that is not exact. It also gets the actual last state, from which it
    /// copies what it accepts.
    pub fn check(
        mut self,
        check: impl Fn(&mut Wave, &Wave) -> Result<(), Failed> + Send + 'static,
    ) -> Case {
        self.checks.push(Box::new(check));
        self
    }

    /// The code ends the wave, so only buffers are checked.
    pub fn ends(self) -> Case {
        let ending = Ending::Ends;
        Case { ending, ..self }
    }

    pub fn finds(self, kind: FindingKind) -> Case {
        let ending = Ending::Finds(kind);
        Case { ending, ..self }
    }

    pub fn unsupported(self) -> Case {
        let ending = Ending::Unsupported;
        Case { ending, ..self }
    }

    /// Text that the report of its finding must hold.
    pub fn reports(self, text: impl Into<String>) -> Case {
        let report = text.into();
        Case { report, ..self }
    }

    /// Nothing is expected but that all levels agree.
    pub fn may_do_anything(self) -> Case {
        let ending = Ending::Any;
        Case { ending, ..self }
    }

    /// Whether it expects a state, and not an error.
    pub fn has_answer(&self) -> bool {
        matches!(self.ending, Ending::Returns | Ending::Ends)
    }

    /// Its mnemonics, without the suffixes that choose an encoding.
    pub fn mnemonics(&self) -> impl Iterator<Item = &str> {
        self.code.lines().filter_map(|line| {
            let word = line.split_whitespace().find(|word| !word.ends_with(':'))?;
            Some(match word.rsplit_once('_') {
                Some((name, "e32" | "e64" | "sdwa" | "dpp")) => name,
                _ => word,
            })
        })
    }

    pub(super) fn title(&self) -> String {
        let lines: Vec<&str> = self.code.lines().map(str::trim).collect();
        format!("{} `{}`", self.name, lines.join("; "))
    }
}
