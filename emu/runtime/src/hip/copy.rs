//! Copies and fills, in one to three dimensions.
//!
//! As in ROCm, the pointers decide a copy's direction, and one that touches ordinary host memory has
//! ended when its call returns.

use super::schedule::Pace;
use super::{Code, Hip, allocation, device, error, insist, module, stream};
use crate::pointer::{HostPointer, In};
use crate::region::{Region, Shape};

/// Copying this much takes about as long as waking another thread.
const SHORT_BYTES: usize = 256 << 10;
pub const ANY_DIRECTION: u32 = 4;
const DEVICE_TO_DEVICE_WITHOUT_KERNELS: u32 = 1024;

/// `hipExtent` or `hipPos`: bytes, rows and slices.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Extent(pub [usize; 3]);

/// `hipPitchedPtr`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pitched {
    pub pointer: HostPointer,
    pub pitch: usize,
    pub width: usize,
    pub height: usize,
}

/// One end of a copy, as `hipMemcpy3DParms` has it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct End {
    array: usize,
    origin: Extent,
    memory: Pitched,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Copy3d {
    from: End,
    to: End,
    extent: Extent,
    direction: u32,
}

/// The stream of an asynchronous call, or `None` for one that returns when it is done.
pub type Queued = Option<usize>;

impl End {
    pub fn within(memory: Pitched, origin: Extent) -> End {
        End {
            array: 0,
            origin,
            memory,
        }
    }

    fn whole(memory: Pitched) -> End {
        End::within(memory, Extent([0; 3]))
    }

    fn new(pointer: HostPointer, pitch: usize) -> End {
        End::whole(Pitched {
            pointer,
            pitch,
            width: pitch,
            height: 0,
        })
    }

    fn region(self, extent: [usize; 3], if_too_wide: Code) -> Hip<(Region, bool)> {
        let Pitched {
            pointer,
            pitch,
            height,
            ..
        } = self.memory;
        let invalid = |cause: &str| error::explained(Code::InvalidValue, cause);
        if self.array != 0 {
            return Err(invalid("gcnemu has no arrays to copy"));
        }
        if pointer.is_null() {
            return Err(invalid("a copy or a fill was given a null pointer"));
        }
        insist(
            pitch >= extent[0],
            if_too_wide,
            format_args!(
                "rows of {} bytes do not fit in a pitch of {pitch}",
                extent[0]
            ),
        )?;
        // A single slice needs no height.
        let slice = if extent[2] > 1 || self.origin.0[2] > 0 {
            pitch.saturating_mul(height)
        } else {
            0
        };
        let shape = Shape::new(extent, [pitch, slice]);
        let end = shape.and_then(|shape| shape.end(self.origin.0));
        let (shape, end) = shape
            .zip(end.filter(|&end| isize::try_from(end).is_ok()))
            .ok_or_else(|| {
                invalid("a copy or a fill has more rows than a slice, or a size that no memory has")
            })?;
        module::discover_variable(pointer.address() as u64);
        let (bytes, is_reachable) = allocation::locate(pointer, end)?;
        let region = Region::within(&bytes, self.origin.0, shape).ok_or(Code::InvalidValue)?;
        Ok((region, is_reachable))
    }
}

fn submit(
    queued: Queued,
    must_wait: bool,
    bytes: usize,
    work: impl FnOnce() + Send + 'static,
) -> Hip {
    let pace = match bytes {
        _ if must_wait || queued.is_none() => Pace::Now,
        ..=SHORT_BYTES => Pace::Short,
        _ => Pace::Long,
    };
    let unless_faulted = || error::no_fault().map_or((), |()| work());
    let stream = stream::get(queued.unwrap_or(stream::DEFAULT))?;
    stream.submit(pace, None, unless_faulted).map(drop)
}

pub fn copy(
    to: End,
    from: End,
    extent: [usize; 3],
    direction: u32,
    queued: Queued,
    must_wait: bool,
) -> Hip {
    let is_known = direction <= ANY_DIRECTION || direction == DEVICE_TO_DEVICE_WITHOUT_KERNELS;
    insist(
        is_known,
        Code::InvalidMemcpyDirection,
        format_args!("{direction} is no `hipMemcpyKind`"),
    )?;
    if extent.contains(&0) {
        return Ok(());
    }
    let (to, to_is_ours) = to.region(extent, Code::InvalidPitchValue)?;
    let (from, from_is_ours) = from.region(extent, Code::InvalidPitchValue)?;
    let must_wait = must_wait || !to_is_ours || !from_is_ours;
    submit(queued, must_wait, to.bytes.size(), move || {
        to.copy_from(&from)
    })
}

pub fn copy_line(
    to: HostPointer,
    from: HostPointer,
    size: usize,
    direction: u32,
    queued: Queued,
) -> Hip {
    copy(
        End::new(to, size),
        End::new(from, size),
        [size, 1, 1],
        direction,
        queued,
        false,
    )
}

fn copy_3d(about: In<Copy3d>, queued: Queued) -> Hip {
    let about = about.get().ok_or(Code::InvalidValue)?;
    copy(
        about.to,
        about.from,
        about.extent.0,
        about.direction,
        queued,
        false,
    )
}

fn fill(to: End, pattern: &[u8], extent: [usize; 3], queued: Queued) -> Hip {
    if extent.contains(&0) {
        return Ok(());
    }
    let (to, is_reachable) = to.region(extent, Code::InvalidValue)?;
    if !is_reachable {
        return Err(error::explained(
            Code::InvalidValue,
            "hipMemset was given ordinary host memory, or more than one registered block",
        ));
    }
    let pattern = pattern.to_vec();
    submit(queued, false, to.bytes.size(), move || to.fill(&pattern))
}

fn fill_line(to: HostPointer, pattern: &[u8], count: usize, queued: Queued) -> Hip {
    let size = count.checked_mul(pattern.len()).ok_or(Code::InvalidValue)?;
    fill(End::new(to, size), pattern, [size, 1, 1], queued)
}

stream_entries!(
    fn hipMemcpy(to: HostPointer, from: HostPointer, size: usize, direction: u32) -> Hip {
        copy_line(to, from, size, direction, None)
    }

    fn hipMemcpyAsync(
        to: HostPointer,
        from: HostPointer,
        size: usize,
        direction: u32,
        stream: usize,
    ) -> Hip {
        copy_line(to, from, size, direction, Some(stream))
    }

    fn hipMemcpy2D(
        to: HostPointer,
        to_pitch: usize,
        from: HostPointer,
        from_pitch: usize,
        width: usize,
        height: usize,
        direction: u32,
    ) -> Hip {
        copy(
            End::new(to, to_pitch),
            End::new(from, from_pitch),
            [width, height, 1],
            direction,
            None,
            true,
        )
    }

    fn hipMemcpy2DAsync(
        to: HostPointer,
        to_pitch: usize,
        from: HostPointer,
        from_pitch: usize,
        width: usize,
        height: usize,
        direction: u32,
        stream: usize,
    ) -> Hip {
        copy(
            End::new(to, to_pitch),
            End::new(from, from_pitch),
            [width, height, 1],
            direction,
            Some(stream),
            false,
        )
    }

    fn hipMemcpy3D(about: In<Copy3d>) -> Hip {
        copy_3d(about, None)
    }

    fn hipMemcpy3DAsync(about: In<Copy3d>, stream: usize) -> Hip {
        copy_3d(about, Some(stream))
    }

    #[also = "hipMemsetD8"]
    fn hipMemset(to: HostPointer, value: i32, size: usize) -> Hip {
        fill_line(to, &[value as u8], size, None)
    }

    #[also = "hipMemsetD8Async"]
    fn hipMemsetAsync(to: HostPointer, value: i32, size: usize, stream: usize) -> Hip {
        fill_line(to, &[value as u8], size, Some(stream))
    }

    fn hipMemset2D(to: HostPointer, pitch: usize, value: i32, width: usize, height: usize) -> Hip {
        fill(
            End::new(to, pitch),
            &[value as u8],
            [width, height, 1],
            None,
        )
    }

    fn hipMemset2DAsync(
        to: HostPointer,
        pitch: usize,
        value: i32,
        width: usize,
        height: usize,
        stream: usize,
    ) -> Hip {
        fill(
            End::new(to, pitch),
            &[value as u8],
            [width, height, 1],
            Some(stream),
        )
    }

    fn hipMemset3D(to: Pitched, value: i32, extent: Extent) -> Hip {
        fill(End::whole(to), &[value as u8], extent.0, None)
    }

    fn hipMemset3DAsync(to: Pitched, value: i32, extent: Extent, stream: usize) -> Hip {
        fill(End::whole(to), &[value as u8], extent.0, Some(stream))
    }
);

entries!(
    fn hipMemcpyWithStream(
        to: HostPointer,
        from: HostPointer,
        size: usize,
        direction: u32,
        stream: usize,
    ) -> Hip {
        copy(
            End::new(to, size),
            End::new(from, size),
            [size, 1, 1],
            direction,
            Some(stream),
            true,
        )
    }

    #[also = "hipMemcpyDtoH"]
    #[also = "hipMemcpyDtoD"]
    fn hipMemcpyHtoD(to: HostPointer, from: HostPointer, size: usize) -> Hip {
        copy_line(to, from, size, ANY_DIRECTION, None)
    }

    #[also = "hipMemcpyDtoHAsync"]
    #[also = "hipMemcpyDtoDAsync"]
    fn hipMemcpyHtoDAsync(to: HostPointer, from: HostPointer, size: usize, stream: usize) -> Hip {
        copy_line(to, from, size, ANY_DIRECTION, Some(stream))
    }

    fn hipMemcpyPeer(
        to: HostPointer,
        to_device: i32,
        from: HostPointer,
        from_device: i32,
        size: usize,
    ) -> Hip {
        device::check_ordinal(to_device | from_device)?;
        hipMemcpyHtoD(to, from, size)
    }

    fn hipMemcpyPeerAsync(
        to: HostPointer,
        to_device: i32,
        from: HostPointer,
        from_device: i32,
        size: usize,
        stream: usize,
    ) -> Hip {
        device::check_ordinal(to_device | from_device)?;
        hipMemcpyHtoDAsync(to, from, size, stream)
    }

    fn hipMemsetD16(to: HostPointer, value: u32, count: usize) -> Hip {
        fill_line(to, &value.to_le_bytes()[..2], count, None)
    }

    fn hipMemsetD16Async(to: HostPointer, value: u32, count: usize, stream: usize) -> Hip {
        fill_line(to, &value.to_le_bytes()[..2], count, Some(stream))
    }

    fn hipMemsetD32(to: HostPointer, value: u32, count: usize) -> Hip {
        fill_line(to, &value.to_le_bytes(), count, None)
    }

    fn hipMemsetD32Async(to: HostPointer, value: u32, count: usize, stream: usize) -> Hip {
        fill_line(to, &value.to_le_bytes(), count, Some(stream))
    }
);
