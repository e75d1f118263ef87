//! Findings and errors as data, and their rendering.
//!
//! Internal to gcnemu, which re-exports the types that users see.

mod error;
mod finding;

pub use error::{Error, ErrorKind, Result};
pub use finding::{Finding, FindingKind, Site};
