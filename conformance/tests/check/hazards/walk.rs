//! Walks every path of LLVM's code. It must have no violation, and no wait state to spare.

use std::collections::BTreeMap;
use std::env;
use std::fmt::Write;

use gcnemu_check::hazard::{History, Prepared, Violation};
use gcnemu_conformance::Failed;
use gcnemu_isa_decode::{Body, Instruction, Opcode, Target, Timing, Trait, decode};
use gcnemu_object::{CodeObject, SymbolKind};

use super::departures::{self, Between, Side};

/// More instructions than any rule spans.
const REACH: usize = 22;
const SHOWN: usize = 12;

pub fn prepare(target: Target, instruction: &Instruction) -> Prepared {
    Prepared::new(target, instruction, &instruction.usage(target.processor))
}

/// The outcome for one or more code objects.
#[derive(Default)]
pub struct Tally {
    instructions: usize,
    /// The runs of `s_nop` that cannot lose one wait state.
    pub needed: usize,
    explained: BTreeMap<&'static str, usize>,
    faults: Vec<String>,
}

impl Tally {
    /// `release` is that of the LLVM that made the code. Only the padding of 22 must be exact.
    pub fn add(&mut self, bytes: &[u8], release: u32) -> Result<(), Failed> {
        let object = CodeObject::parse(bytes)?;
        let symbols = object.symbols().iter();
        for function in symbols.filter(|it| it.kind == SymbolKind::Function) {
            let code = &object.contents()[function.offset as usize..][..function.size as usize];
            let mut walk = Walk::new(object.target(), code)?;
            walk.all_paths();
            walk.judge(&function.name, release, self);
        }
        Ok(())
    }

    /// Prints the counts, if the tests run with `--nocapture`.
    pub fn finish(self, name: &str) -> Result<(), Failed> {
        let (instructions, needed, faults) = (self.instructions, self.needed, self.faults.len());
        if env::args().any(|argument| argument == "--nocapture") {
            println!(
                "{name}: {instructions} instructions, {needed} needed, {:?}",
                self.explained
            );
        }
        assert!(instructions > 0);
        if faults == 0 {
            return Ok(());
        }
        let shown = Vec::from_iter(self.faults.into_iter().step_by(faults.div_ceil(SHOWN)));
        Err(format!("{faults} disagreements, such as\n{}", shown.join("\n")).into())
    }
}

/// What the paths through a run of `s_nop` say of it, the best last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Padding {
    Spare,
    Explained(&'static str),
    Needed,
}

/// By the offset of the last `s_nop` of each run.
pub fn padding(object: &CodeObject) -> Result<BTreeMap<u64, Padding>, Failed> {
    let mut verdicts = BTreeMap::new();
    for function in (object.symbols().iter()).filter(|it| it.kind == SymbolKind::Function) {
        let code = &object.contents()[function.offset as usize..][..function.size as usize];
        let mut walk = Walk::new(object.target(), code)?;
        walk.all_paths();
        let offset = |at: usize| function.offset + walk.offsets[at] as u64;
        verdicts.extend(walk.padding.iter().map(|(&at, &it)| (offset(at), it)));
    }
    Ok(verdicts)
}

struct Walk {
    target: Target,
    code: Vec<Instruction>,
    offsets: Vec<usize>,
    /// The code, and then `s_nop 0` to `s_nop 14`.
    prepared: Vec<Prepared>,
    /// The path so far.
    trail: Vec<usize>,
    /// By the last `s_nop` of a run.
    padding: BTreeMap<usize, Padding>,
    /// With the end of the path to each.
    violations: BTreeMap<usize, (Violation, Vec<usize>)>,
}

fn nop_count(instruction: &Instruction) -> Option<u16> {
    match instruction.body {
        Body::Scalar(fields) if instruction.opcode == Opcode::SNop => Some(fields.immediate + 1),
        _ => None,
    }
}

impl Walk {
    fn new(target: Target, bytes: &[u8]) -> Result<Walk, Failed> {
        let (mut code, mut offsets, mut at) = (Vec::new(), Vec::new(), 0);
        while at < bytes.len() {
            let instruction = decode(target.processor, &bytes[at..])?;
            code.push(instruction);
            offsets.push(at);
            at += usize::from(instruction.size);
        }
        let mut prepared = Vec::from_iter(code.iter().map(|it| prepare(target, it)));
        for count in 0..15 {
            prepared.push(prepare(
                target,
                &decode(target.processor, &[count, 0, 0x80, 0xbf])?,
            ));
        }
        Ok(Walk {
            target,
            code,
            offsets,
            prepared,
            trail: Vec::new(),
            padding: BTreeMap::new(),
            violations: BTreeMap::new(),
        })
    }

    fn all_paths(&mut self) {
        let mut history = History::default();
        for at in 0..self.code.len() {
            if !self.visit(at, &mut history, REACH) {
                history.clear();
                self.trail.clear();
            }
        }
    }

    fn branch_target(&self, at: usize) -> Option<usize> {
        match self.code[at].body {
            Body::Scalar(fields) if self.code[at].opcode.row().has(Trait::Branches) => {
                let distance = 4 + 4 * isize::from(fields.immediate as i16);
                let offset = self.offsets[at].wrapping_add_signed(distance);
                self.offsets.binary_search(&offset).ok()
            }
            _ => None,
        }
    }

    fn starts_loop(&self, at: usize) -> bool {
        (at..self.code.len()).any(|end| self.branch_target(end) == Some(at))
    }

    /// Follows a taken branch for `reach` instructions. Says whether the next instruction can follow.
    fn visit(&mut self, at: usize, history: &mut History, reach: usize) -> bool {
        use Opcode::*;
        let instruction = self.code[at];
        self.try_shorter(at, history);
        let violation = history.step(at as u32, &self.prepared);
        self.trail.push(at);
        if let Some(violation) = violation {
            let path = self.trail[self.trail.len().saturating_sub(REACH)..].to_vec();
            self.violations.insert(at, (violation, path));
        }
        if let Some(start) = self.branch_target(at) {
            let (mut history, length) = (history.clone(), self.trail.len());
            for (next, left) in (start..self.code.len()).zip((0..reach).rev()) {
                if !self.visit(next, &mut history, left) {
                    break;
                }
            }
            self.trail.truncate(length);
        }
        !matches!(instruction.opcode, SBranch | SEndpgm | SSetpcB64)
    }

    /// Tries the instruction after an `s_nop` with one wait state fewer.
    fn try_shorter(&mut self, at: usize, history: &History) {
        let (Some(count), Some(next)) = (nop_count(&self.code[at]), self.code.get(at + 1)) else {
            return;
        };
        // `s_sleep` ends the gap between two cases.
        if matches!(next.opcode, Opcode::SNop | Opcode::SSleep) {
            return;
        }
        let mut history = history.clone();
        if count > 1 {
            history.step(
                self.code.len() as u32 + u32::from(count - 2),
                &self.prepared,
            );
        }
        let verdict = match history.step(at as u32 + 1, &self.prepared) {
            Some(_) => Padding::Needed,
            None => self
                .explain(at + 1, count)
                .map_or(Padding::Spare, Padding::Explained),
        };
        let best = self.padding.entry(at).or_insert(verdict);
        *best = verdict.max(*best);
    }

    /// A known reason for exactly these wait states before `later`.
    fn explain(&self, later: usize, waits: u16) -> Option<&'static str> {
        let later = Side::new(self.target, self.code[later]);
        let mut between = Between {
            waits,
            has_product: false,
        };
        self.trail.iter().rev().take(REACH).find_map(|&earlier| {
            let earlier = self.code[earlier];
            let reason =
                departures::extra_padding(&Side::new(self.target, earlier), &later, between);
            between.waits += nop_count(&earlier).unwrap_or(1);
            between.has_product |= earlier.opcode.row().timing == Timing::Matrix;
            reason
        })
    }

    fn listing(&self, path: impl IntoIterator<Item = usize>) -> String {
        let mut text = String::new();
        for at in path {
            let line = self.code[at].display(self.target.processor);
            writeln!(text, "    {:#x}: {line}", self.offsets[at]).unwrap();
        }
        text
    }

    fn judge(&self, name: &str, release: u32, tally: &mut Tally) {
        let side = |at: usize| Side::new(self.target, self.code[at]);
        tally.instructions += self.code.len();
        for (&at, (violation, path)) in &self.violations {
            let earlier = violation.earlier as usize;
            let enters_loop = (earlier + 1..=at).any(|it| self.starts_loop(it));
            let gap = departures::gap(&side(earlier), &side(at), violation, enters_loop);
            if let Some(reason) = gap {
                *tally.explained.entry(reason).or_default() += 1;
                continue;
            }
            let start = path[..path.len() - 1].iter().rposition(|&it| it == earlier);
            let listing = self.listing(path[start.unwrap_or(0)..].iter().copied());
            tally
                .faults
                .push(format!("{name}: {violation:?}\n{listing}"));
        }
        for (&at, &padding) in &self.padding {
            match padding {
                Padding::Needed => tally.needed += 1,
                Padding::Explained(reason) => *tally.explained.entry(reason).or_default() += 1,
                Padding::Spare if release < 22 => {
                    *tally.explained.entry("spare in an old LLVM").or_default() += 1
                }
                Padding::Spare => {
                    let listing = self.listing(at.saturating_sub(5)..at + 2);
                    tally
                        .faults
                        .push(format!("{name}: a spare wait state\n{listing}"));
                }
            }
        }
    }
}
