//! Contexts, which on AMD's devices are only another name for the device.

use std::sync::atomic::Ordering::Relaxed;

use super::device::{self, FLAGS, check_ordinal};
use super::{Code, Hip, give, require};
use crate::pointer::Out;

pub const CONTEXT: usize = 0x100;

entries!(
    fn hipDevicePrimaryCtxRetain(out: Out<usize>, ordinal: i32) -> Hip {
        check_ordinal(ordinal)?;
        give(out, CONTEXT)
    }

    fn hipDevicePrimaryCtxRelease(ordinal: i32) -> Hip {
        check_ordinal(ordinal)
    }

    fn hipDevicePrimaryCtxReset(ordinal: i32) -> Hip {
        check_ordinal(ordinal)?;
        device::hipDeviceReset()
    }

    fn hipDevicePrimaryCtxSetFlags(ordinal: i32, flags: u32) -> Hip {
        check_ordinal(ordinal)?;
        device::hipSetDeviceFlags(flags)
    }

    fn hipDevicePrimaryCtxGetState(ordinal: i32, flags: Out<u32>, is_active: Out<i32>) -> Hip {
        check_ordinal(ordinal)?;
        give(flags, FLAGS.load(Relaxed)).and(give(is_active, 1))
    }

    fn hipCtxCreate(out: Out<usize>, flags: u32, ordinal: i32) -> Hip {
        hipDevicePrimaryCtxSetFlags(ordinal, flags)?;
        give(out, CONTEXT)
    }

    fn hipCtxGetCurrent(out: Out<usize>) -> Hip {
        hipDevicePrimaryCtxRetain(out, 0)
    }

    fn hipCtxPopCurrent(out: Out<usize>) -> Hip {
        out.set(CONTEXT);
        Ok(())
    }

    #[also = "hipCtxDestroy"]
    fn hipCtxPushCurrent(context: usize) -> Hip {
        require(context == CONTEXT, Code::InvalidContext)
    }

    fn hipCtxSetCurrent(context: usize) -> Hip {
        require([0, CONTEXT].contains(&context), Code::InvalidContext)
    }
);
