//! Copies and fills, in one to three dimensions.
//!
//! As in ROCm, the pointers decide a copy's direction, and one that touches ordinary host memory has
//! ended when its call returns.

use super::schedule::Pace;
use super::{Code, Hip, allocation, device, error, library, require, stream};
use crate::pointer::{HostPointer, In};
use crate::region::{Region, Shape};

/// Copying this much takes about as long as waking another thread.
const SHORT_BYTES: usize = 256 << 10;
const ANY_DIRECTION: u32 = 4;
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
struct End {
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

/// One end of a copy, as `hip_Memcpy2D` has it.
#[derive(Clone, Copy)]
#[repr(C)]
struct DriverEnd {
    origin: [usize; 2],
    memory_type: u32,
    host: HostPointer,
    device: HostPointer,
    array: usize,
    pitch: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Copy2d {
    from: DriverEnd,
    to: DriverEnd,
    extent: [usize; 2],
}

/// The stream of an asynchronous call, or `None` for one that returns when it is done.
pub type Queued = Option<usize>;

impl End {
    fn new(pointer: HostPointer, pitch: usize) -> End {
        Pitched {
            pointer,
            pitch,
            width: pitch,
            height: 0,
        }
        .into()
    }

    fn region(self, extent: [usize; 3]) -> Hip<(Region, bool)> {
        require(self.array == 0, Code::InvalidValue)?;
        let Pitched {
            pointer,
            pitch,
            height,
            ..
        } = self.memory;
        require(pitch >= extent[0], Code::InvalidPitchValue)?;
        // A single slice needs no height.
        let slice = if extent[2] > 1 || self.origin.0[2] > 0 {
            pitch.saturating_mul(height)
        } else {
            0
        };
        let shape = Shape::new(extent, [pitch, slice]).ok_or(Code::InvalidValue)?;
        let end = shape.end(self.origin.0).ok_or(Code::InvalidValue)?;
        let (bytes, is_reachable) = allocation::locate(pointer, end)?;
        let region = Region::within(&bytes, self.origin.0, shape).ok_or(Code::InvalidValue)?;
        Ok((region, is_reachable))
    }
}

impl From<Pitched> for End {
    fn from(memory: Pitched) -> End {
        End {
            array: 0,
            origin: Extent([0; 3]),
            memory,
        }
    }
}

impl From<DriverEnd> for End {
    fn from(end: DriverEnd) -> End {
        let host_type = u32::from(library::major_version() > 5);
        let pointer = if end.memory_type == host_type {
            end.host
        } else {
            end.device
        };
        let origin = Extent([end.origin[0], end.origin[1], 0]);
        End {
            origin,
            ..End::new(pointer, end.pitch)
        }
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

fn copy(
    to: End,
    from: End,
    extent: [usize; 3],
    direction: u32,
    queued: Queued,
    must_wait: bool,
) -> Hip {
    let is_known = direction <= ANY_DIRECTION || direction == DEVICE_TO_DEVICE_WITHOUT_KERNELS;
    require(is_known, Code::InvalidMemcpyDirection)?;
    if extent.contains(&0) {
        return Ok(());
    }
    let ((to, to_is_ours), (from, from_is_ours)) = (to.region(extent)?, from.region(extent)?);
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

fn copy_2d(about: In<Copy2d>, queued: Queued) -> Hip {
    let Copy2d {
        from,
        to,
        extent: [width, height],
    } = about.get().ok_or(Code::InvalidValue)?;
    copy(
        to.into(),
        from.into(),
        [width, height, 1],
        ANY_DIRECTION,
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
    let (to, is_reachable) = to.region(extent)?;
    if !is_reachable {
        return Err(error::explained(
            Code::InvalidValue,
            "hipMemset was given ordinary host memory",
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
        fill(to.into(), &[value as u8], extent.0, None)
    }

    fn hipMemset3DAsync(to: Pitched, value: i32, extent: Extent, stream: usize) -> Hip {
        fill(to.into(), &[value as u8], extent.0, Some(stream))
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

    #[also = "hipDrvMemcpy2DUnaligned"]
    fn hipMemcpyParam2D(about: In<Copy2d>) -> Hip {
        copy_2d(about, None)
    }

    fn hipMemcpyParam2DAsync(about: In<Copy2d>, stream: usize) -> Hip {
        copy_2d(about, Some(stream))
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
