//! What a kernel is launched with.

use gcnemu_core::Cooperation;

use crate::{Buffer, Check, Image, Monitor, Sampler};

/// One explicit argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// The bytes of a scalar, a vector or a struct. Eight bytes also serve as a raw pointer.
    Value(Vec<u8>),
    /// A pointer to the start of a buffer.
    Buffer(Buffer),
    /// A pointer to this many bytes of LDS.
    Local(u32),
    /// An image, such as an `image2d_t`.
    Image(Image),
    /// A `sampler_t`.
    Sampler(Sampler),
}

impl Argument {
    /// The memory that it gives the kernel.
    pub(crate) fn buffer(&self) -> Option<Buffer> {
        match self {
            Argument::Buffer(buffer) | Argument::Image(Image { buffer, .. }) => Some(*buffer),
            _ => None,
        }
    }
}

impl From<Buffer> for Argument {
    fn from(buffer: Buffer) -> Argument {
        Argument::Buffer(buffer)
    }
}

/// The grid, the arguments and the limits of a launch. [`Gpu::launch`](crate::Gpu::launch) checks them.
#[derive(Clone, Debug)]
pub struct Launch {
    pub(crate) extent: Vec<u32>,
    pub(crate) extent_is_workgroups: bool,
    pub(crate) block: Vec<u32>,
    pub(crate) offset: Vec<u64>,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) shared_bytes: u32,
    pub(crate) cooperation: Cooperation,
    pub(crate) max_instructions: Option<u64>,
    pub(crate) monitor: Option<Monitor>,
    pub(crate) check: Option<Check>,
}

impl Launch {
    /// `grid` workgroups of `block` work-items each, in one to three dimensions.
    pub fn workgroups(grid: &[u32], block: &[u32]) -> Launch {
        Launch {
            extent_is_workgroups: true,
            ..Launch::work_items(grid, block)
        }
    }

    /// `global` work-items in workgroups of `block`. The last workgroup of a dimension may be partial.
    pub fn work_items(global: &[u32], block: &[u32]) -> Launch {
        Launch {
            extent: global.into(),
            extent_is_workgroups: false,
            block: block.into(),
            offset: Vec::new(),
            arguments: Vec::new(),
            shared_bytes: 0,
            cooperation: Cooperation::Offered,
            max_instructions: None,
            monitor: None,
            check: None,
        }
    }

    /// Adds the next argument: a [`Buffer`], a number, an [`Image`], a [`Sampler`] or an [`Argument`].
    pub fn arg(mut self, argument: impl Into<Argument>) -> Launch {
        self.arguments.push(argument.into());
        self
    }

    /// OpenCL's global offset: the id of the first work-item in each dimension.
    pub fn offset(mut self, offset: &[u64]) -> Launch {
        self.offset = offset.into();
        self
    }

    /// The bytes of dynamic LDS, as HIP's `extern __shared__` uses it.
    pub fn shared(mut self, bytes: u32) -> Launch {
        self.shared_bytes = bytes;
        self
    }

    /// Internal to gcnemu. Without this, a launch is cooperative if the device holds all its workgroups.
    #[doc(hidden)]
    pub fn cooperative(mut self, is_cooperative: bool) -> Launch {
        self.cooperation = match is_cooperative {
            true => Cooperation::Yes,
            false => Cooperation::No,
        };
        self
    }

    /// Reports a `hang` if the launch needs more wave-instructions than this.
    pub fn max_instructions(mut self, limit: u64) -> Launch {
        self.max_instructions = Some(limit);
        self
    }

    /// Looks for the bugs that hardware hides.
    pub fn check(mut self, check: &Check) -> Launch {
        self.check = Some(check.clone());
        self
    }

    /// Lets another thread follow the launch, or interrupt it.
    pub fn monitor(mut self, monitor: &Monitor) -> Launch {
        self.monitor = Some(monitor.clone());
        self
    }
}
