//! Memory as a kernel sees it: allocations, scratch, LDS and GDS, and nothing else.
//!
//! A vector memory instruction first tries [`locate`], which recognises the common patterns and is
//! followed by a [`transfer`]. Whatever that declines, faults included, goes lane by lane through
//! [`access`], which is the definition.

pub(crate) mod access;
pub(crate) mod address;
mod addresses;
pub(crate) mod formatted;
pub(crate) mod gws;
mod host;
pub(crate) mod journal;
pub(crate) mod locate;
mod narrow;
pub(crate) mod overread;
pub(crate) mod pattern;
mod region;
pub(crate) mod resource;
pub(crate) mod scalar;
mod scratch;
mod span;
mod table;
pub(crate) mod transfer;
mod update;

pub use addresses::Addresses;
pub use host::HostBytes;
pub(crate) use scratch::Scratch;
pub(crate) use span::{Span, Storage};
pub use table::Memory;

/// Flat addresses with this high dword are LDS addresses.
pub const SHARED_APERTURE: u64 = 1 << 48;
/// Flat addresses with this high dword are in the lane's own scratch.
pub const PRIVATE_APERTURE: u64 = 2 << 48;
/// Where the waves of a workgroup have their scratch. Each wave can reach only its own.
pub(crate) const SCRATCH_BASE: u64 = 0xff00_0000_0000;
