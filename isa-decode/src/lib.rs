//! Targets, the instruction table, and the decoding and printing of one instruction.
//!
//! Internal to gcnemu: this interface may change in any release.

mod constant;
mod decode;
mod error;
mod instruction;
mod layout;
mod opcode;
mod print;
mod row;
pub mod sgpr;
mod target;
mod width;

pub use constant::WaitCounts;
pub use decode::decode;
pub use error::DecodeError;
pub use instruction::*;
pub use opcode::{Opcode, Spelling};
pub use row::*;
pub use target::{Feature, Generation, Processor, Target, TargetError};
