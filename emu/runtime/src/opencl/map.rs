//! Mapping. The program gets the object's own bytes, unless an image has a shadow.

use std::sync::Arc;

use opencl_sys::*;

use super::buffer::Place;
use super::command::{Pace, Request};
use super::event::Event;
use super::handle::Raw;
use super::memory::Mem;
use super::pointer::{HostPointer, In, Out};
use super::queue::Queue;
use super::region::Region;
use super::{Cl, require};
use crate::lock;

pub struct Mapping {
    address: usize,
    /// The part of the shadow that the program may change, and where that belongs.
    write_back: Option<[Region; 2]>,
}

impl Request {
    /// Gives the address for the program.
    fn map(
        self,
        command_type: u32,
        is_blocking: u32,
        flags: u64,
        place: Place,
        shadow: Option<Place>,
    ) -> Cl<usize> {
        let either = CL_MAP_READ | CL_MAP_WRITE;
        require(
            flags & !either == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION,
            CL_INVALID_VALUE,
        )?;
        let object = place.owner.clone().ok_or(CL_INVALID_MEM_OBJECT)?;
        object.check_host_access(flags & CL_MAP_READ != 0, flags & !CL_MAP_READ != 0)?;
        let address = shadow
            .as_ref()
            .unwrap_or(&place)
            .region
            .bytes
            .as_ptr()
            .expose_provenance();
        let written = shadow.as_ref().filter(|_| flags != CL_MAP_READ);
        let write_back = written.map(|shadow| [shadow.region.clone(), place.region.clone()]);
        self.submit(command_type, Pace::of_copy(is_blocking, 0), move || {
            shadow.inspect(|shadow| shadow.copy_from(&place));
            if flags != CL_MAP_READ {
                place.region.count_as_written();
            }
            Ok(())
        })?;
        lock(&object.mappings).push(Mapping {
            address,
            write_back,
        });
        Ok(address)
    }
}

pub fn buffer(
    queue: Raw<Queue>,
    buffer: Raw<Mem>,
    is_blocking: u32,
    flags: u64,
    offset: usize,
    size: usize,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl<usize> {
    let request = Request::new(queue, waits, list, event)?;
    let place = Place::in_line(request.buffer(buffer)?, offset, size)?;
    require(size != 0, CL_INVALID_VALUE)?;
    request.map(CL_COMMAND_MAP_BUFFER, is_blocking, flags, place, None)
}

pub fn image(
    queue: Raw<Queue>,
    image: Raw<Mem>,
    is_blocking: u32,
    flags: u64,
    origin: In<[usize; 3]>,
    extent: In<[usize; 3]>,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl<usize> {
    let request = Request::new(queue, waits, list, event)?;
    let texels = request.texels(image, origin, extent)?;
    let [row, slice] = texels.picture().pitches();
    require(
        !row_pitch.is_null() && (slice == 0 || !slice_pitch.is_null()),
        CL_INVALID_VALUE,
    )?;
    row_pitch.set(row);
    slice_pitch.set(slice);
    request.map(
        CL_COMMAND_MAP_IMAGE,
        is_blocking,
        flags,
        texels.place()?,
        texels.shadow(),
    )
}

pub fn unmap(
    queue: Raw<Queue>,
    object: Raw<Mem>,
    pointer: HostPointer,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl {
    let request = Request::new(queue, waits, list, event)?;
    let object: Arc<Mem> = request.memory(object)?;
    let mut mappings = lock(&object.mappings);
    let index = mappings
        .iter()
        .rposition(|mapping| mapping.address == pointer.address());
    let mapping = mappings.remove(index.ok_or(CL_INVALID_VALUE)?);
    drop(mappings);
    request.submit(CL_COMMAND_UNMAP_MEM_OBJECT, Pace::Short, move || {
        mapping
            .write_back
            .inspect(|[shadow, own]| own.copy_from(shadow));
        drop(object);
        Ok(())
    })
}
