//! An OpenCL 3.0 platform with one device, for the ICD loader.
//!
//! Each entry point is a safe function that returns [`Cl`]. The types of [`pointer`] and [`handle`]
//! stand for C's pointers, and [`dispatch`] gives the functions C's calling convention.

#![expect(
    clippy::too_many_arguments,
    reason = "the specification gives the signatures"
)]

mod absent;
mod buffer;
mod build;
mod command;
mod context;
mod device;
mod dispatch;
mod event;
mod format;
mod handle;
mod image;
mod image_transfer;
mod info;
mod kernel;
mod kernel_info;
mod launch;
mod map;
mod memory;
mod platform;
pub mod pointer;
mod process;
mod program;
mod queue;
pub mod region;
mod sampler;
mod text;
mod wrap;

/// The error is one of OpenCL's codes.
type Cl<T = ()> = Result<T, i32>;

fn require(holds: bool, otherwise: i32) -> Cl {
    holds.then_some(()).ok_or(otherwise)
}
