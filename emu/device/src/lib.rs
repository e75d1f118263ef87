//! The limits of each processor, and how many waves fit within them.
//!
//! Internal to gcnemu: this interface may change in any release.

mod limits;
mod occupancy;

pub use limits::{Limits, WAVE_SIZE};
pub use occupancy::{Limiter, Occupancy, Resources, occupancy, resident_workgroups};
