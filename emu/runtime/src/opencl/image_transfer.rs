//! Reading, writing, copying and filling images.

use std::sync::Arc;

use opencl_sys::*;

use super::buffer::{Place, triple};
use super::command::Request;
use super::event::Event;
use super::handle::Raw;
use super::image::Picture;
use super::memory::Mem;
use super::pointer::{HostPointer, In, Out};
use super::process::with_default_floats;
use super::queue::Queue;
use super::region::{Region, Shape};
use super::{Cl, format, require};

/// A box of texels that is known to be inside its image.
pub struct Texels {
    pub image: Arc<Mem>,
    /// Both count bytes along a row.
    origin: [usize; 3],
    extent: [usize; 3],
}

impl Request {
    pub fn texels(
        &self,
        image: Raw<Mem>,
        origin: In<[usize; 3]>,
        extent: In<[usize; 3]>,
    ) -> Cl<Texels> {
        let image = self.memory(image)?;
        let picture = image.picture.as_ref().ok_or(CL_INVALID_MEM_OBJECT)?;
        let (mut origin, mut extent, size) = (triple(origin)?, triple(extent)?, picture.size());
        let fits =
            |axis: usize| (1..=size[axis].saturating_sub(origin[axis])).contains(&extent[axis]);
        require((0..3).all(fits), CL_INVALID_VALUE)?;
        origin[0] *= picture.texel_bytes();
        extent[0] *= picture.texel_bytes();
        Ok(Texels {
            image,
            origin,
            extent,
        })
    }
}

impl Texels {
    pub fn picture(&self) -> &Picture {
        self.image
            .picture
            .as_ref()
            .expect("only an image has texels")
    }

    fn shaped_as(&self, whole: Shape) -> Shape {
        let extent = self.extent;
        Shape { extent, ..whole }
    }

    pub fn place(&self) -> Cl<Place> {
        let shape = self.shaped_as(self.picture().shape());
        Place::in_buffer(self.image.clone(), self.origin, shape)
    }

    /// The same texels in the program's own copy, if there is one.
    pub fn shadow(&self) -> Option<Place> {
        let whole = self.picture().shadow.as_ref()?;
        let region = Region::within(&whole.bytes, self.origin, self.shaped_as(whole.shape))?;
        let owner = None;
        Some(Place { region, owner })
    }

    /// The same number of texels, without gaps, in a buffer.
    fn in_buffer(&self, buffer: Arc<Mem>, offset: usize) -> Cl<Place> {
        let shape = Shape::new(self.extent, [0; 2]).ok_or(CL_INVALID_VALUE)?;
        let is_its_own = |parent: &(Arc<Mem>, usize)| Arc::ptr_eq(&parent.0, &buffer);
        require(
            !self.image.parent.as_ref().is_some_and(is_its_own),
            CL_INVALID_MEM_OBJECT,
        )?;
        Place::in_buffer(buffer, [offset, 0, 0], shape)
    }
}

pub fn transfer<const COMMAND: u32>(
    queue: Raw<Queue>,
    image: Raw<Mem>,
    is_blocking: u32,
    origin: In<[usize; 3]>,
    extent: In<[usize; 3]>,
    row_pitch: usize,
    slice_pitch: usize,
    host: HostPointer,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl {
    let request = Request::new(queue, waits, list, event)?;
    let texels = request.texels(image, origin, extent)?;
    let shape = texels
        .picture()
        .host_shape(texels.extent, row_pitch, slice_pitch);
    let host = Place::on_host(host, [0; 3], shape.ok_or(CL_INVALID_VALUE)?)?;
    request.transfer(COMMAND, is_blocking, texels.place()?, host)
}

pub fn copy(
    queue: Raw<Queue>,
    source: Raw<Mem>,
    destination: Raw<Mem>,
    source_origin: In<[usize; 3]>,
    destination_origin: In<[usize; 3]>,
    extent: In<[usize; 3]>,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl {
    let request = Request::new(queue, waits, list, event)?;
    let from = request.texels(source, source_origin, extent)?;
    let to = request.texels(destination, destination_origin, extent)?;
    require(
        from.picture().codes == to.picture().codes,
        CL_IMAGE_FORMAT_MISMATCH,
    )?;
    request.copy(CL_COMMAND_COPY_IMAGE, 0, from.place()?, to.place()?)
}

pub fn copy_to_buffer(
    queue: Raw<Queue>,
    image: Raw<Mem>,
    buffer: Raw<Mem>,
    origin: In<[usize; 3]>,
    extent: In<[usize; 3]>,
    offset: usize,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl {
    let request = Request::new(queue, waits, list, event)?;
    let (buffer, texels) = (
        request.buffer(buffer)?,
        request.texels(image, origin, extent)?,
    );
    let to = texels.in_buffer(buffer, offset)?;
    request.copy(CL_COMMAND_COPY_IMAGE_TO_BUFFER, 0, texels.place()?, to)
}

pub fn copy_from_buffer(
    queue: Raw<Queue>,
    buffer: Raw<Mem>,
    image: Raw<Mem>,
    offset: usize,
    origin: In<[usize; 3]>,
    extent: In<[usize; 3]>,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl {
    let request = Request::new(queue, waits, list, event)?;
    let (buffer, texels) = (
        request.buffer(buffer)?,
        request.texels(image, origin, extent)?,
    );
    let from = texels.in_buffer(buffer, offset)?;
    request.copy(CL_COMMAND_COPY_BUFFER_TO_IMAGE, 0, from, texels.place()?)
}

pub fn fill(
    queue: Raw<Queue>,
    image: Raw<Mem>,
    colour: In<u32>,
    origin: In<[usize; 3]>,
    extent: In<[usize; 3]>,
    waits: u32,
    list: In<Raw<Event>>,
    event: Out<Raw<Event>>,
) -> Cl {
    let request = Request::new(queue, waits, list, event)?;
    let texels = request.texels(image, origin, extent)?;
    let picture = texels.picture();
    let colour = match picture.codes[0] {
        CL_DEPTH => colour.get().map(|depth| [depth; 4]),
        _ => colour.cast().get(),
    };
    let colour = colour.ok_or(CL_INVALID_VALUE)?;
    let texel = with_default_floats(|| format::texel(picture.codes, colour));
    let texel = texel.ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)?;
    request.fill(CL_COMMAND_FILL_IMAGE, texels.place()?, texel)
}
