//! The copies that the driver's interface describes in a record.

use super::copy::{ANY_DIRECTION, End, Extent, Pitched, Queued, copy};
use super::{Code, Hip, library};
use crate::pointer::{HostPointer, In};

#[derive(Clone, Copy)]
#[repr(C)]
struct Place {
    memory_type: u32,
    host: HostPointer,
    device: HostPointer,
    array: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct End2d {
    origin: [usize; 2],
    place: Place,
    pitch: usize,
}

/// `hip_Memcpy2D`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Copy2d {
    from: End2d,
    to: End2d,
    extent: [usize; 2],
}

#[derive(Clone, Copy)]
#[repr(C)]
struct End3d<N> {
    origin: [N; 3],
    level: N,
    place: Place,
    pitch: N,
    height: N,
}

/// `HIP_MEMCPY3D`, whose numbers HIP 6 widened.
#[derive(Clone, Copy)]
#[repr(C)]
struct Copy3d<N> {
    from: End3d<N>,
    to: End3d<N>,
    extent: [N; 3],
}

impl Place {
    /// A pitch or a height of zero stands for the least that holds the copy.
    fn end(self, origin: [usize; 3], sides: [usize; 2], extent: [usize; 3]) -> End {
        let is_host = self.memory_type == u32::from(library::major_version() > 5);
        let [pitch, height] = [0, 1].map(|axis| match sides[axis] {
            0 => origin[axis].saturating_add(extent[axis]),
            given => given,
        });
        let memory = Pitched {
            pointer: if is_host { self.host } else { self.device },
            pitch,
            width: pitch,
            height,
        };
        End::within(memory, Extent(origin))
    }
}

fn copy_2d(about: In<Copy2d>, queued: Queued) -> Hip {
    let about = about.get().ok_or(Code::InvalidValue)?;
    let extent = [about.extent[0], about.extent[1], 1];
    let [to, from] = [about.to, about.from].map(|end| {
        let [x, y] = end.origin;
        end.place.end([x, y, 0], [end.pitch, 0], extent)
    });
    copy(to, from, extent, ANY_DIRECTION, queued, false)
}

fn copy_3d_of<N: Copy + Into<u64>>(about: In<Copy3d<N>>, queued: Queued) -> Hip {
    let about = about.get().ok_or(Code::InvalidValue)?;
    let wide = |number: N| number.into() as usize;
    let extent = about.extent.map(wide);
    let [to, from] = [about.to, about.from].map(|end| {
        let sides = [end.pitch, end.height].map(wide);
        end.place.end(end.origin.map(wide), sides, extent)
    });
    copy(to, from, extent, ANY_DIRECTION, queued, false)
}

fn copy_3d(about: In<u8>, queued: Queued) -> Hip {
    match library::major_version() {
        5 => copy_3d_of::<u32>(about.cast(), queued),
        _ => copy_3d_of::<u64>(about.cast(), queued),
    }
}

entries!(
    #[also = "hipDrvMemcpy2DUnaligned"]
    fn hipMemcpyParam2D(about: In<Copy2d>) -> Hip {
        copy_2d(about, None)
    }

    fn hipMemcpyParam2DAsync(about: In<Copy2d>, stream: usize) -> Hip {
        copy_2d(about, Some(stream))
    }

    fn hipDrvMemcpy3D(about: In<u8>) -> Hip {
        copy_3d(about, None)
    }

    fn hipDrvMemcpy3DAsync(about: In<u8>, stream: usize) -> Hip {
        copy_3d(about, Some(stream))
    }
);
