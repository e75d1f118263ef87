//! Targets, the instruction table, and the decoding, printing and assembling of one instruction.
//!
//! Internal to gcnemu: this interface may change in any release.

mod assemble;
mod constant;
mod decode;
mod error;
pub mod generate;
mod instruction;
mod layout;
mod names;
mod opcode;
mod print;
mod row;
pub mod sgpr;
mod target;
pub mod usage;
mod width;

pub use assemble::{
    Assembled, Expressions, Fixup, FixupKind, Numbers, SyntaxError, Value, Warning, assemble,
};
pub use constant::WaitCounts;
pub use decode::decode;
pub use error::DecodeError;
pub use instruction::*;
pub use opcode::{Opcode, Spelling};
pub use row::*;
pub use target::{Feature, Generation, Processor, Target, TargetError};
