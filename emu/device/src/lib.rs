//! The capabilities and limits of each processor, how many waves fit within them, and the cards
//! that are built with them.
//!
//! Internal to gcnemu: this interface may change in any release.

#![forbid(unsafe_code)]

mod capability;
mod card;
mod demand;
mod figures;
mod limits;
mod matrix;
mod misread;
mod occupancy;

pub use capability::{Processors, capabilities};
pub use card::Card;
pub use demand::{Demand, Resource};
pub use figures::Figures;
pub use limits::{Limits, WAVE_SIZE};
pub use matrix::passes;
pub use misread::misread;
pub use occupancy::{Limiter, Occupancy, Resources, occupancy};
