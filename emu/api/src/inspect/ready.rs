//! A launch that has been set up, for whoever is to run it.

use std::sync::Arc;

use gcnemu_check::{Bounds, Checker, Options};
use gcnemu_core::{Dispatch, Level, Memory, Program, Workers};
use gcnemu_device::Occupancy;
use gcnemu_object as object;

use crate::{Kernel, Result};

pub struct Ready<'a> {
    pub program: Arc<Program>,
    pub memory: &'a mut Memory,
    pub dispatch: &'a Dispatch<'a>,
    pub kernel: &'a Kernel,
    pub occupancy: Occupancy,
    /// OpenCL's global offset.
    pub offset: &'a [u64],
    /// Serves the waves' calls to the host, but leaves it to the caller to write these 64-bit
    /// words at these addresses.
    pub answer_calls: &'a dyn Fn() -> Result<Vec<(u64, u64)>>,
    pub checker: &'a mut Checker,
    pub bounds: Bounds,
    /// If the launch is to be checked.
    pub options: Option<&'a Options>,
    /// Each completes "the kernel …".
    pub warnings: &'a mut Vec<&'static str>,
    pub workers: &'a Workers,
    pub(crate) level: Level,
}

impl<'a> Ready<'a> {
    /// The kernel's code object, the kernel there, and the address of the image.
    pub fn image(&self) -> (&'a object::CodeObject, &'a object::Kernel, u64) {
        (
            self.kernel.unit(),
            self.kernel.definition(),
            self.kernel.base(),
        )
    }
}
