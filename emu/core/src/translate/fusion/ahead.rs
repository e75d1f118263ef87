//! Looks at the instructions after the one that is being lowered.

use std::ops::Range;

use gcnemu_isa_decode::usage::Use;
use gcnemu_isa_decode::{
    Body, Instruction, Opcode, OutputModifier, Timing, Vector, VectorEncoding, sgpr,
};

use crate::translate::{Builder, control};

const FARTHEST: u32 = 24;

#[derive(Clone, Copy)]
pub struct Ahead {
    pub instruction: Instruction,
    pub pc: u64,
    pub end: u64,
    /// 1 for the next instruction.
    pub distance: u32,
}

pub fn unmodified(fields: &Vector) -> bool {
    matches!(
        fields.encoding,
        VectorEncoding::Short | VectorEncoding::Long
    ) && !fields.clamp
        && fields.omod == OutputModifier::None
        && fields.abs | fields.neg | fields.op_sel == 0
}

fn touches(uses: &[Use], registers: &Range<u16>) -> bool {
    uses.iter()
        .any(|used| used.first < registers.end && registers.start < used.registers().end)
}

impl Ahead {
    /// If it is a vector instruction without modifiers.
    pub fn vector(&self) -> Option<(Opcode, Vector)> {
        match self.instruction.body {
            Body::Vector(fields) if unmodified(&fields) => Some((self.instruction.opcode, fields)),
            _ => None,
        }
    }

    /// Whether the block goes on after it, and it uses only the registers that it names.
    fn is_ordinary(&self) -> bool {
        use Opcode::*;
        match (
            self.instruction.opcode,
            self.instruction.opcode.row().timing,
        ) {
            (SWaitcnt | SNop, _) => true,
            (_, Timing::Branch | Timing::Control) => false,
            (SMovrelsB32 | SMovrelsB64 | SMovreldB32 | SMovreldB64, _) => false,
            (VMovrelsB32 | VMovreldB32 | VMovrelsdB32, _) => false,
            (SSetvskip | SSetregB32 | SSetregImm32B32 | SSetGprIdxOn | SSetGprIdxIdx, _) => false,
            // An image's descriptor decides how many coordinates are read.
            _ if matches!(self.instruction.body, Body::Image(_)) => false,
            // A global barrier ends the block.
            _ if matches!(self.instruction.body, Body::DataShare(fields) if fields.gds) => false,
            (opcode, _) => !control::starts_block(opcode),
        }
    }
}

impl Builder<'_> {
    /// The instruction at `pc`, if it is an ordinary one and the block has room for it.
    pub(super) fn ahead(&self, pc: u64, distance: u32) -> Option<Ahead> {
        let instruction = self.program.instruction(pc, self.memory).ok()?;
        let end = pc + u64::from(instruction.size);
        let has_room = self.executed() + distance <= self.program.longest_block;
        Some(Ahead {
            instruction,
            pc,
            end,
            distance,
        })
        .filter(|it| has_room && it.is_ordinary())
    }

    fn following(&self) -> impl Iterator<Item = Ahead> {
        let next = |it: &Ahead| self.ahead(it.end, it.distance + 1);
        std::iter::successors(self.ahead(self.next_pc(), 1), next).take(FARTHEST as usize)
    }

    /// Whether both SGPRs of this pair are surely written before either is read.
    pub(super) fn is_overwritten(&self, slot: u8) -> bool {
        let [low, high] = [0, 1].map(|half| u16::from(slot) + half..u16::from(slot) + half + 1);
        let mut waiting = vec![low, high];
        for next in self.following() {
            let usage = next.instruction.usage(self.target().processor);
            if waiting.iter().any(|half| touches(&usage.reads, half)) {
                break;
            }
            waiting.retain(|half| !touches(&usage.writes, half));
            if waiting.is_empty() {
                return true;
            }
        }
        false
    }

    /// The next instruction to use `result`, unless EXEC or `source` changes before it.
    pub(super) fn next_use(&self, result: Range<u16>, source: Range<u16>) -> Option<Ahead> {
        let exec = u16::from(sgpr::EXEC)..u16::from(sgpr::EXEC) + 2;
        for next in self.following() {
            let usage = next.instruction.usage(self.target().processor);
            if touches(&usage.reads, &result) || touches(&usage.writes, &result) {
                return Some(next);
            }
            if touches(&usage.writes, &source) || touches(&usage.writes, &exec) {
                break;
            }
        }
        None
    }
}
