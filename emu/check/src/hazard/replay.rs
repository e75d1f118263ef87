//! With XNACK, a page fault repeats a whole run of memory instructions, whose inputs must survive.

use gcnemu_isa_decode::usage::{Role, Usage, Use};
use gcnemu_isa_decode::{Instruction, Target, Timing};

use super::Violation;

/// How many earlier instructions of a run count. LLVM looks no further back.
pub const CLAUSE: u32 = 5;

const RULE: &str =
    "two memory instructions of an XNACK replay clause that overwrites its own input";

#[derive(Debug)]
pub struct Replay {
    is_scalar: bool,
    reads: Vec<Use>,
    writes: Vec<Use>,
}

impl Replay {
    pub fn of(target: Target, instruction: &Instruction, usage: &Usage) -> Option<Replay> {
        let timing = instruction.opcode.row().timing;
        let is_memory = matches!(timing, Timing::ScalarMemory | Timing::VectorMemory);
        let inputs = usage.reads.iter().filter(|used| used.role != Role::Kept);
        (is_memory && target.xnack == Some(true)).then(|| Replay {
            is_scalar: timing == Timing::ScalarMemory,
            reads: inputs.copied().collect(),
            writes: usage.writes.clone(),
        })
    }

    /// `before` gives the memory instructions just before this one, from the last back.
    pub fn violation<'a>(
        &self,
        before: impl Iterator<Item = (u32, &'a Replay)>,
    ) -> Option<Violation> {
        let mut clause = before.take_while(|(_, other)| other.is_scalar == self.is_scalar);
        let (last, first) = clause.next()?;
        let others = [first].into_iter().chain(clause.map(|(_, other)| other));
        let (mut has_results, mut is_spoilt) = (false, self.overwrites(self));
        for other in others {
            has_results |= !other.writes.is_empty();
            is_spoilt |= self.overwrites(other) || other.overwrites(self);
        }
        // An earlier member's fault has been reported already, unless it stood alone.
        (has_results && (is_spoilt || first.overwrites(first))).then_some(Violation {
            earlier: last,
            needed: 1,
            present: 0,
            rule: RULE,
        })
    }

    fn overwrites(&self, reader: &Replay) -> bool {
        let is_read = |register| {
            let mut reads = reader.reads.iter();
            reads.any(|read| read.registers().contains(&register))
        };
        (self.writes.iter()).any(|written| written.registers().any(is_read))
    }
}
