//! Targets, the instruction table, and the decoding and printing of one instruction.
//!
//! Internal to gcnemu: this interface may change in any release.

mod instruction;
mod row;
pub mod sgpr;
mod target;

pub use instruction::*;
pub use row::*;
pub use target::{Generation, Processor, Target, TargetError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {}
