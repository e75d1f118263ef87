//! One module for each command.

pub mod asm;
pub mod completions;
pub mod debug;
pub mod disasm;
pub mod doctor;
pub mod examples;
pub mod exec;
pub mod info;
pub mod profile;
pub mod run;
pub mod test;
