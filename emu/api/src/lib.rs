//! Runs kernels for AMD's 64-lane GPUs, gfx6 to gfx950, on the CPU.
//!
//! ```no_run
//! use gcnemu::{BuildOptions, CodeObject, Gpu, Launch};
//!
//! let source = "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }";
//! let code = CodeObject::compile(source, &BuildOptions::new().target("gfx906"))?;
//! let mut gpu = Gpu::new()?;
//! let kernel = gpu.load(&code)?.kernel("scale")?;
//! let x = gpu.upload(&[1.5f32; 256])?;
//! gpu.launch(&kernel, &Launch::workgroups(&[4], &[64]).arg(x).arg(2.0f32))?;
//! assert_eq!(gpu.download::<f32>(x)?, [3.0; 256]);
//! # Ok::<(), gcnemu::Error>(())
//! ```
//!
//! A kernel reaches only the memory that it is given. When it goes wrong, [`Gpu::launch`] returns an
//! [`Error`] whose [`findings`](Error::findings) say where.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod abi;
mod arguments;
mod assembly;
mod buffer;
mod check;
mod code_object;
mod geometry;
mod gpu;
mod hostcall;
mod image;
#[doc(hidden)]
pub mod inspect;
mod kernel_info;
mod kernel_name;
mod launch;
mod module;
mod refusal;

pub use buffer::{Buffer, Scalar};
pub use check::Check;
pub use code_object::{BuildOptions, CodeObject};
pub use gcnemu_core::Monitor;
pub use gcnemu_diagnostic::{Error, ErrorKind, Finding, FindingKind, Result, Site};
pub use gpu::{Gpu, Statistics};
pub use image::{
    Addressing, ChannelOrder, ChannelType, Filter, Image, ImageFormat, ImageType, Sampler,
};
pub use kernel_info::{KernelInfo, Parameter, ParameterKind};
pub use launch::{Argument, Launch};
pub use module::{Kernel, Module};
