//! Reading, writing, copying and filling buffers.

use std::sync::Arc;

use opencl_sys::*;

use super::command::{Pace, Request};
use super::event::Event;
use super::handle::Raw;
use super::memory::Mem;
use super::pointer::{HostPointer, In, Out};
use super::queue::Queue;
use super::region::{Region, Shape};
use super::{Cl, require};

/// The size of a `long16`.
const LARGEST_PATTERN: usize = 128;

/// One side of a copy. It keeps its memory object alive until the copy has run.
pub struct Place {
    pub region: Region,
    pub owner: Option<Arc<Mem>>,
}

impl Place {
    pub fn in_buffer(buffer: Arc<Mem>, origin: [usize; 3], shape: Shape) -> Cl<Place> {
        let region = Region::within(&buffer.bytes, origin, shape).ok_or(CL_INVALID_VALUE)?;
        let owner = Some(buffer);
        Ok(Place { region, owner })
    }

    pub fn in_line(buffer: Arc<Mem>, offset: usize, size: usize) -> Cl<Place> {
        Place::in_buffer(buffer, [offset, 0, 0], Shape::line(size))
    }

    pub fn on_host(pointer: HostPointer, origin: [usize; 3], shape: Shape) -> Cl<Place> {
        let region = Region::on_host(pointer, origin, shape).ok_or(CL_INVALID_VALUE)?;
        let owner = None;
        Ok(Place { region, owner })
    }

    pub fn copy_from(&self, source: &Place) {
        self.region.copy_from(&source.region);
    }

    fn fill(&self, pattern: &[u8]) {
        self.region.fill(pattern);
    }
}

impl Request {
    pub fn copy(self, command_type: u32, is_blocking: u32, from: Place, to: Place) -> Cl {
        match (&from.owner, &to.owner) {
            (Some(_), Some(_)) => require(!from.region.overlaps(&to.region), CL_MEM_COPY_OVERLAP)?,
            (Some(read), None) => read.check_host_access(true, false)?,
            (None, Some(written)) => written.check_host_access(false, true)?,
            (None, None) => {}
        }
        let pace = Pace::of_copy(is_blocking, to.region.bytes.size());
        self.submit(command_type, pace, move || {
            to.copy_from(&from);
            Ok(())
        })
    }

    /// A read or a write, by its type.
    pub fn transfer(self, command_type: u32, is_blocking: u32, device: Place, host: Place) -> Cl {
        match command_type {
            CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT | CL_COMMAND_READ_IMAGE => {
                self.copy(command_type, is_blocking, device, host)
            }
            _ => self.copy(command_type, is_blocking, host, device),
        }
    }

    pub fn fill(self, command_type: u32, place: Place, pattern: Vec<u8>) -> Cl {
        let pace = Pace::of_copy(0, place.region.bytes.size());
        self.submit(command_type, pace, move || {
            place.fill(&pattern);
            Ok(())
        })
    }
}

pub fn triple(numbers: In<[usize; 3]>) -> Cl<[usize; 3]> {
    numbers.get().ok_or(CL_INVALID_VALUE)
}

fn rectangle(extent: In<[usize; 3]>, row_pitch: usize, slice_pitch: usize) -> Cl<Shape> {
    let shape = Shape::new(triple(extent)?, [row_pitch, slice_pitch]);
    let has_whole_rows = |shape: &Shape| shape.pitches[1].is_multiple_of(shape.pitches[0]);
    shape.filter(has_whole_rows).ok_or(CL_INVALID_VALUE)
}

pub fn transfer<const COMMAND: u32>(
    queue: Raw<Queue>,
    buffer: Raw<Mem>,
    is_blocking: u32,
    offset: usize,
    size: usize,
    host: HostPointer,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl {
    let request = Request::new(queue, waits, list, event)?;
    let device = Place::in_line(request.buffer(buffer)?, offset, size)?;
    let host = Place::on_host(host, [0; 3], Shape::line(size))?;
    request.transfer(COMMAND, is_blocking, device, host)
}

pub fn transfer_rectangle<const COMMAND: u32>(
    queue: Raw<Queue>,
    buffer: Raw<Mem>,
    is_blocking: u32,
    origin: In<[usize; 3]>,
    host_origin: In<[usize; 3]>,
    extent: In<[usize; 3]>,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: HostPointer,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl {
    let request = Request::new(queue, waits, list, event)?;
    let buffer = request.buffer(buffer)?;
    let shape = rectangle(extent, row_pitch, slice_pitch)?;
    let device = Place::in_buffer(buffer, triple(origin)?, shape)?;
    let shape = rectangle(extent, host_row_pitch, host_slice_pitch)?;
    let host = Place::on_host(host, triple(host_origin)?, shape)?;
    request.transfer(COMMAND, is_blocking, device, host)
}

pub fn copy(
    queue: Raw<Queue>,
    source: Raw<Mem>,
    destination: Raw<Mem>,
    source_offset: usize,
    destination_offset: usize,
    size: usize,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl {
    let request = Request::new(queue, waits, list, event)?;
    let (source, destination) = (request.buffer(source)?, request.buffer(destination)?);
    let from = Place::in_line(source, source_offset, size)?;
    let to = Place::in_line(destination, destination_offset, size)?;
    request.copy(CL_COMMAND_COPY_BUFFER, 0, from, to)
}

pub fn copy_rectangle(
    queue: Raw<Queue>,
    source: Raw<Mem>,
    destination: Raw<Mem>,
    source_origin: In<[usize; 3]>,
    destination_origin: In<[usize; 3]>,
    extent: In<[usize; 3]>,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    destination_row_pitch: usize,
    destination_slice_pitch: usize,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl {
    let request = Request::new(queue, waits, list, event)?;
    let (source, destination) = (request.buffer(source)?, request.buffer(destination)?);
    let read = rectangle(extent, source_row_pitch, source_slice_pitch)?;
    let written = rectangle(extent, destination_row_pitch, destination_slice_pitch)?;
    let shares_a_pitch = (0..2).any(|axis| read.pitches[axis] == written.pitches[axis]);
    require(
        shares_a_pitch || !Arc::ptr_eq(&source, &destination),
        CL_INVALID_VALUE,
    )?;
    let from = Place::in_buffer(source, triple(source_origin)?, read)?;
    let to = Place::in_buffer(destination, triple(destination_origin)?, written)?;
    request.copy(CL_COMMAND_COPY_BUFFER_RECT, 0, from, to)
}

pub fn fill(
    queue: Raw<Queue>,
    buffer: Raw<Mem>,
    pattern: In<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl {
    let request = Request::new(queue, waits, list, event)?;
    let place = Place::in_line(request.buffer(buffer)?, offset, size)?;
    let is_valid = pattern_size.is_power_of_two()
        && pattern_size <= LARGEST_PATTERN
        && (offset | size).is_multiple_of(pattern_size);
    require(is_valid, CL_INVALID_VALUE)?;
    let pattern = pattern.take(pattern_size).ok_or(CL_INVALID_VALUE)?;
    request.fill(CL_COMMAND_FILL_BUFFER, place, pattern)
}
