//! Wavefronts, instruction semantics, memory and dispatch. This crate knows no file format.
//!
//! Internal to gcnemu: this interface may change in any release.
//!
//! A [`Program`] translates machine code, when it is first reached, into blocks of small
//! operations. The stepper runs one wave through them, and [`dispatch`] runs all the waves of a grid.

mod block;
mod counters;
mod digest;
mod dispatch;
mod doubt;
mod fault;
mod float;
mod format;
mod hardware_register;
mod image;
mod lanewise;
mod matrix;
mod memory;
mod observe;
mod op;
mod polling;
mod probe;
mod program;
mod scalar_unit;
mod semantics;
mod simd;
mod stepper;
mod translate;
mod wave;

pub use dispatch::{
    Clocks, Cooperation, Dispatch, Executed, Group, Halt, InitialState, LongestWave, Monitor,
    Order, Runner, ScratchAbi, Snapshot, Stage, Trail, Workers, dispatch, dispatch_observed,
};
pub use float::{half_from_single, single_from_half};
pub use format::{NumberFormat, Source, texel_bits};
pub use image::{Surface, SurfaceKind, Wrap, sampler_words};
pub use memory::access::Purpose;
pub use memory::journal::Undo;
pub use memory::{Addresses, HostBytes, Memory, PRIVATE_APERTURE, SHARED_APERTURE};
pub use observe::{Observer, Run, Space, Touch, Twin, Watched, mask_of};
pub use probe::{Probe, Sequel, WaveState};
pub use program::{Code, FloatMode, Marks, Program, Registers, Symbol};
pub use simd::{Level, lanes_of};
