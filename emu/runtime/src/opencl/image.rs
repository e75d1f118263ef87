//! Making images.
//!
//! An image has no gaps between its rows. The layers of a 1-D array count as its rows.

use std::sync::Arc;

use gcnemu::ImageType;
use opencl_sys::*;

use super::context::Context;
use super::device::{IMAGE_BUFFER_TEXELS, IMAGE_DEPTH, IMAGE_SIDE, device};
use super::format::{self, Codes};
use super::handle::{Object, Raw, publish};
use super::info::Info;
use super::memory::{self, Mem};
use super::pointer::{HostPointer, In, Out};
use super::region::{Region, Shape};
use super::{Cl, require};
use crate::machine::Texture;

/// What makes a memory object an image.
pub struct Picture {
    pub kind: u32,
    pub codes: Codes,
    pub texture: Texture,
    /// The program's own bytes, if it is to use them but they have gaps. Mapping brings them up to date.
    pub shadow: Option<Region>,
}

/// A `cl_image_desc`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Description {
    kind: u32,
    width: usize,
    height: usize,
    depth: usize,
    layers: usize,
    row_pitch: usize,
    slice_pitch: usize,
    mip_levels: u32,
    samples: u32,
    buffer: Raw<Mem>,
}

impl Picture {
    pub fn texel_bytes(&self) -> usize {
        self.texture.format.bytes()
    }

    pub fn size(&self) -> [usize; 3] {
        self.texture.size.map(|side| side as usize)
    }

    pub fn shape(&self) -> Shape {
        let [width, rows, slices] = self.size();
        let row = width * self.texel_bytes();
        Shape {
            extent: [row, rows, slices],
            pitches: [row, row * rows],
        }
    }

    /// The shape of `extent` bytes, rows and slices in the program's memory, with its pitches.
    pub fn host_shape(&self, extent: [usize; 3], row: usize, slice: usize) -> Option<Shape> {
        match self.texture.image_type {
            ImageType::Image1dArray => {
                let row = Shape::new(extent, [row, 0])?.pitches[0];
                Shape::new([row, extent[1], 1], [slice, 0]).map(|layers| Shape { extent, ..layers })
            }
            ImageType::Image2dArray | ImageType::Image3d => Shape::new(extent, [row, slice]),
            _ => Shape::new(extent, [row, 0]),
        }
    }

    /// The row pitch and the slice pitch of a mapping, as OpenCL counts them.
    pub fn pitches(&self) -> [usize; 2] {
        let shape = self
            .shadow
            .as_ref()
            .map_or(self.shape(), |shadow| shadow.shape);
        let [row, slice] = shape.pitches;
        match self.texture.image_type {
            ImageType::Image1dArray => [row, row],
            ImageType::Image2dArray | ImageType::Image3d => [row, slice],
            _ => [row, 0],
        }
    }
}

impl Description {
    fn size(&self, image_type: ImageType) -> Cl<[u32; 3]> {
        let (width, height) = ((self.width, IMAGE_SIDE), (self.height, IMAGE_SIDE));
        let (layers, one) = ((self.layers, IMAGE_DEPTH), (1, 1));
        let sides = match image_type {
            ImageType::Image1dBuffer => [(self.width, IMAGE_BUFFER_TEXELS), one, one],
            ImageType::Image1dArray => [width, layers, one],
            ImageType::Image2d => [width, height, one],
            ImageType::Image2dArray => [width, height, layers],
            ImageType::Image3d => [width, height, (self.depth, IMAGE_DEPTH)],
            _ => [width, one, one],
        };
        require(
            sides.iter().all(|side| side.0 != 0),
            CL_INVALID_IMAGE_DESCRIPTOR,
        )?;
        require(
            sides.iter().all(|side| side.0 <= side.1),
            CL_INVALID_IMAGE_SIZE,
        )?;
        Ok(sides.map(|side| side.0 as u32))
    }

    fn picture(&self, flags: u64, codes: In<Codes>) -> Cl<Picture> {
        let codes = codes.get().ok_or(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
        format::named(codes)?;
        let image_type = format::image_type(self.kind).ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
        let is_2d_over_buffer = image_type == ImageType::Image2d && !self.buffer.is_null();
        require(!is_2d_over_buffer, CL_INVALID_OPERATION)?;
        let is_valid = self.mip_levels == 0
            && self.samples == 0
            && self.buffer.is_null() != (image_type == ImageType::Image1dBuffer);
        require(is_valid, CL_INVALID_IMAGE_DESCRIPTOR)?;
        let size = self.size(image_type)?;
        let format = format::supported(codes, image_type, flags);
        Ok(Picture {
            kind: self.kind,
            codes,
            texture: Texture {
                image_type,
                format: format.ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)?,
                size,
            },
            shadow: None,
        })
    }

    fn on_host(&self, picture: &Picture, host: HostPointer) -> Cl<Option<Region>> {
        let (row, slice) = (self.row_pitch, self.slice_pitch);
        if host.is_null() {
            return require(row == 0 && slice == 0, CL_INVALID_IMAGE_DESCRIPTOR).map(|()| None);
        }
        let shape = picture.host_shape(picture.shape().extent, row, slice);
        let shape = shape.filter(|_| row.is_multiple_of(picture.texel_bytes()));
        let region = shape.and_then(|shape| Region::on_host(host, [0; 3], shape));
        region.map(Some).ok_or(CL_INVALID_IMAGE_DESCRIPTOR)
    }
}

fn over_buffer(context: Arc<Context>, flags: u64, buffer: Raw<Mem>, size: usize) -> Cl<Mem> {
    let buffer = buffer.get().ok().filter(|buffer| buffer.picture.is_none());
    let buffer = buffer.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
    context.check_same(&buffer.context)?;
    let bytes = buffer
        .bytes
        .part(0, size)
        .ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
    let mut image = Mem::new(context, buffer.bequeath(flags)?, bytes);
    image.parent = Some((buffer, 0));
    Ok(image)
}

fn new(
    context: Raw<Context>,
    flags: u64,
    codes: In<Codes>,
    description: Option<Description>,
    host: HostPointer,
) -> Cl<Mem> {
    let context = context.get()?;
    require(device().has_images, CL_INVALID_OPERATION)?;
    memory::check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    require(!codes.is_null(), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let description = description.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
    let mut picture = description.picture(flags, codes)?;
    let shape = picture.shape();
    let size = shape.extent.into_iter().product();
    let mut image = if description.buffer.is_null() {
        memory::check_host_pointer(flags, host)?;
        let fits = size as u64 <= device().largest_allocation();
        require(fits, CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        let is_used = flags & CL_MEM_USE_HOST_PTR != 0;
        let bytes = match description.on_host(&picture, host)? {
            Some(given) if is_used && given.shape == shape => given.bytes,
            Some(given) => {
                let bytes = memory::allocate(size)?;
                let own = Region { bytes, shape };
                own.copy_from(&given);
                picture.shadow = is_used.then_some(given);
                own.bytes
            }
            None => memory::allocate(size)?,
        };
        Mem::new(context, flags, bytes)
    } else {
        let image = over_buffer(context, flags, description.buffer, size)?;
        require(host.is_null(), CL_INVALID_HOST_PTR).map(|()| image)?
    };
    image.picture = Some(picture);
    Ok(image)
}

pub fn create(
    context: Raw<Context>,
    flags: u64,
    codes: In<Codes>,
    description: In<Description>,
    host: HostPointer,
) -> Cl<Raw<Mem>> {
    create_with_properties(context, In::NULL, flags, codes, description, host)
}

pub fn create_with_properties(
    context: Raw<Context>,
    properties: In<u64>,
    flags: u64,
    codes: In<Codes>,
    description: In<Description>,
    host: HostPointer,
) -> Cl<Raw<Mem>> {
    let mut image = new(context, flags, codes, description.get(), host)?;
    image.properties = memory::no_properties(properties)?;
    Ok(publish(image))
}

/// For OpenCL 1.1's calls, which have one error for all that is wrong with a size or a pitch.
fn old_style(image: Cl<Mem>) -> Cl<Raw<Mem>> {
    match image {
        Err(CL_INVALID_IMAGE_DESCRIPTOR) => Err(CL_INVALID_IMAGE_SIZE),
        image => image.map(publish),
    }
}

pub fn create_2d(
    context: Raw<Context>,
    flags: u64,
    codes: In<Codes>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: HostPointer,
) -> Cl<Raw<Mem>> {
    let description = Description {
        kind: CL_MEM_OBJECT_IMAGE2D,
        width,
        height,
        row_pitch,
        ..Description::default()
    };
    old_style(new(context, flags, codes, Some(description), host))
}

pub fn create_3d(
    context: Raw<Context>,
    flags: u64,
    codes: In<Codes>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: HostPointer,
) -> Cl<Raw<Mem>> {
    let description = Description {
        kind: CL_MEM_OBJECT_IMAGE3D,
        width,
        height,
        depth: if depth == 1 { 0 } else { depth },
        row_pitch,
        slice_pitch,
        ..Description::default()
    };
    old_style(new(context, flags, codes, Some(description), host))
}

pub fn info(image: Raw<Mem>, name: u32, room: usize, value: Out<u8>, size: Out<usize>) -> Cl {
    let image = image.get()?;
    let picture = image.picture.as_ref().ok_or(CL_INVALID_MEM_OBJECT)?;
    let [width, rows, slices] = picture.size();
    let [height, depth, layers] = match picture.texture.image_type {
        ImageType::Image1dArray => [0, 0, rows],
        ImageType::Image2d => [rows, 0, 0],
        ImageType::Image2dArray => [rows, 0, slices],
        ImageType::Image3d => [rows, slices, 0],
        _ => [0; 3],
    };
    let answer: Info = match name {
        CL_IMAGE_FORMAT => Info::list(picture.codes),
        CL_IMAGE_ELEMENT_SIZE => picture.texel_bytes().into(),
        CL_IMAGE_ROW_PITCH => picture.pitches()[0].into(),
        CL_IMAGE_SLICE_PITCH => picture.pitches()[1].into(),
        CL_IMAGE_WIDTH => width.into(),
        CL_IMAGE_HEIGHT => height.into(),
        CL_IMAGE_DEPTH => depth.into(),
        CL_IMAGE_ARRAY_SIZE => layers.into(),
        CL_IMAGE_BUFFER => image.info(CL_MEM_ASSOCIATED_MEMOBJECT)?,
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => 0u32.into(),
        _ => return Err(CL_INVALID_VALUE),
    };
    answer.give(room, value, size)
}
