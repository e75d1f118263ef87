//! A translated run of instructions, with one way in and several ways out.

use std::sync::atomic::AtomicPtr;

use crate::counters::Change;
use crate::fault::Faulting;
use crate::float::Mode;
use crate::matrix::Product;
use crate::op::Ops;
use crate::semantics::routing::Routing;
use crate::stepper::Context;
use crate::wave::Wave;

/// All that a translation depends on. MODE and the VGPR index thus cost nothing while it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub pc: u64,
    pub mode: u32,
    /// The low half of M0 while VGPR indexing is on.
    pub indexing: u16,
    /// Whether the block holds just one instruction.
    pub single: bool,
}

impl Key {
    #[inline(always)]
    pub fn of(wave: &Wave, single: bool) -> Key {
        let indexing = wave.mode & Mode::GPR_INDEXING != 0;
        Key {
            pc: wave.pc,
            mode: wave.mode & !(7 << Mode::BRANCH_STACK_SHIFT),
            indexing: if indexing { wave.m0() as u16 } else { 0 },
            single,
        }
    }
}

/// An operation too rare or too involved for a handler of its own.
pub(crate) type Call = Box<dyn Fn(&mut Wave, u64, &mut Context) -> Faulting + Send + Sync>;

pub(crate) struct Block {
    pub key: Key,
    /// Whether its first instruction is a marked one. No other is.
    pub is_marked: bool,
    /// Likewise, whether that instruction reads a clock.
    pub reads_clock: bool,
    pub ops: Ops,
    pub edges: Box<[Edge]>,
    pub calls: Box<[Call]>,
    pub routings: Box<[Routing]>,
    pub products: Box<[Product]>,
    /// For each operation, the instruction that it comes from.
    pub origins: Box<[Origin]>,
}

impl Block {
    pub const MAX_INSTRUCTIONS: u32 = 128;
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub pc: u64,
    pub executed_before: u32,
}

pub(crate) struct Edge {
    pub kind: EdgeKind,
    pub target: u64,
    /// The instructions from the start of the block up to here, and their effect on the counters.
    pub executed: u32,
    pub counters: Change,
    /// The block at `target`, once a wave has gone there. See `Program::follow`.
    pub link: AtomicPtr<Block>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EdgeKind {
    Jump,
    /// The next block's key may differ in more than its address.
    Rekey,
    /// An operation has set the wave's PC.
    Indirect,
    Barrier,
    Sleep,
    End,
}
