//! Support for the tests against outside oracles, and for the benchmarks. Internal to gcnemu.
//!
//! A test file has `harness = false` and a `main` like this one:
//!
//! ```no_run
//! use gcnemu_conformance::{run_trials, tool_text, trial};
//!
//! run_trials(vec![trial("assembles", &["llvm-mc-22"], || {
//!     let listing = tool_text("llvm-mc-22", ["-triple=amdgcn-amd-amdhsa"], "s_nop 0")?;
//!     assert!(listing.contains("s_nop"));
//!     Ok(())
//! })]);
//! ```

mod compare;
pub mod everyday;
mod random;
mod targets;
pub mod timing;
mod tools;

pub use compare::{at, compare, same};
pub use libtest_mimic::{Failed, Trial};
pub use random::Random;
pub use targets::{CLANG, TARGETS, TOOLCHAIN, Target, build_options, toolchain_for};
pub use tools::{find_tool, full, run_tool, run_trials, tool_output, tool_text, trial};
