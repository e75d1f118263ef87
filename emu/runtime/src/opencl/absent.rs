//! The calls of optional features that the device lacks, with the errors that the specification gives.

use opencl_sys::*;

use super::Cl;
use super::context::Context;
use super::device::{self, Device};
use super::handle::{Object, Raw};
use super::pointer::In;

/// For any call that returns its error code. C's conventions let it ignore the other arguments.
pub fn operation<T: Object>(first: Raw<T>) -> Cl {
    first.get().and(Err(CL_INVALID_OPERATION))
}

/// The same, for a call that is known by no object of ours.
pub fn sharing() -> Cl {
    Err(CL_INVALID_OPERATION)
}

macro_rules! creators {
    ($($name:ident($($argument:ty),*);)*) => {$(
        /// For any call that makes an object from this many arguments, each in a register or a word.
        pub fn $name(context: Raw<Context>, $(_: $argument),*) -> Cl<usize> {
            operation(context).map(|()| 0)
        }
    )*};
}

creators! {
    object_from_2(usize);
    object_from_3(usize, usize);
    object_from_5(usize, usize, usize, usize);
}

pub fn sub_devices(device: Raw<Device>) -> Cl {
    device.get().and(Err(CL_INVALID_VALUE))
}

pub fn pipe_info() -> Cl {
    Err(CL_INVALID_MEM_OBJECT)
}

pub fn built_in_kernels(
    context: Raw<Context>,
    count: u32,
    devices: In<Raw<Device>>,
    _names: In<u8>,
) -> Cl<usize> {
    context.get()?;
    device::check_list(count, devices).and(Err(CL_INVALID_VALUE))
}

/// `clSVMAlloc`, which gives null, and `clSVMFree`, which gives nothing.
pub extern "C" fn shared_memory() -> usize {
    0
}
