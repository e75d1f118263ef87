//! The capabilities and limits of each processor, and how many waves fit within them.
//!
//! Internal to gcnemu: this interface may change in any release.

mod capability;
mod demand;
mod limits;
mod occupancy;

pub use capability::{Processors, capabilities};
pub use demand::{Demand, Resource};
pub use limits::{Limits, WAVE_SIZE};
pub use occupancy::{Limiter, Occupancy, Resources, occupancy, resident_workgroups};
