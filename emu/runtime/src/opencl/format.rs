//! Image formats, by OpenCL's codes.

use gcnemu::{ChannelOrder, ChannelType, ImageFormat, ImageType};
use opencl_sys::*;

use super::context::Context;
use super::device::device;
use super::handle::Raw;
use super::pointer::Out;
use super::{Cl, memory, require};

/// A `cl_image_format`: a channel order and a channel type.
pub type Codes = [u32; 2];

const ORDERS: [(u32, ChannelOrder); 12] = [
    (CL_R, ChannelOrder::R),
    (CL_A, ChannelOrder::A),
    (CL_RG, ChannelOrder::Rg),
    (CL_RA, ChannelOrder::Ra),
    (CL_RGB, ChannelOrder::Rgb),
    (CL_RGBA, ChannelOrder::Rgba),
    (CL_BGRA, ChannelOrder::Bgra),
    (CL_ARGB, ChannelOrder::Argb),
    (CL_INTENSITY, ChannelOrder::Intensity),
    (CL_LUMINANCE, ChannelOrder::Luminance),
    (CL_DEPTH, ChannelOrder::Depth),
    (CL_sRGBA, ChannelOrder::Srgba),
];

const TYPES: [(u32, ChannelType); 15] = [
    (CL_SNORM_INT8, ChannelType::SnormInt8),
    (CL_SNORM_INT16, ChannelType::SnormInt16),
    (CL_UNORM_INT8, ChannelType::UnormInt8),
    (CL_UNORM_INT16, ChannelType::UnormInt16),
    (CL_UNORM_SHORT_565, ChannelType::UnormShort565),
    (CL_UNORM_SHORT_555, ChannelType::UnormShort555),
    (CL_UNORM_INT_101010, ChannelType::UnormInt101010),
    (CL_SIGNED_INT8, ChannelType::SignedInt8),
    (CL_SIGNED_INT16, ChannelType::SignedInt16),
    (CL_SIGNED_INT32, ChannelType::SignedInt32),
    (CL_UNSIGNED_INT8, ChannelType::UnsignedInt8),
    (CL_UNSIGNED_INT16, ChannelType::UnsignedInt16),
    (CL_UNSIGNED_INT32, ChannelType::UnsignedInt32),
    (CL_HALF_FLOAT, ChannelType::HalfFloat),
    (CL_FLOAT, ChannelType::Float),
];

pub fn image_type(kind: u32) -> Option<ImageType> {
    Some(match kind {
        CL_MEM_OBJECT_IMAGE1D => ImageType::Image1d,
        CL_MEM_OBJECT_IMAGE1D_ARRAY => ImageType::Image1dArray,
        CL_MEM_OBJECT_IMAGE1D_BUFFER => ImageType::Image1dBuffer,
        CL_MEM_OBJECT_IMAGE2D => ImageType::Image2d,
        CL_MEM_OBJECT_IMAGE2D_ARRAY => ImageType::Image2dArray,
        CL_MEM_OBJECT_IMAGE3D => ImageType::Image3d,
        _ => return None,
    })
}

fn find<T: Copy>(table: &[(u32, T)], code: u32) -> Option<T> {
    table.iter().find(|row| row.0 == code).map(|row| row.1)
}

/// `Ok(None)` for a format that OpenCL has and the device does not.
pub fn named([order, channel_type]: Codes) -> Cl<Option<ImageFormat>> {
    let is_known = (CL_R..=CL_ABGR).contains(&order)
        && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&channel_type);
    require(is_known, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let pair = find(&ORDERS, order).zip(find(&TYPES, channel_type));
    let format = pair.map(|(order, channel_type)| ImageFormat::new(order, channel_type));
    format
        .transpose()
        .or(Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR))
}

pub fn supported(codes: Codes, image_type: ImageType, flags: u64) -> Option<ImageFormat> {
    let format = named(codes).ok().flatten()?;
    let is_flat = matches!(image_type, ImageType::Image2d | ImageType::Image2dArray);
    let writes = flags & (CL_MEM_WRITE_ONLY | CL_MEM_KERNEL_READ_AND_WRITE) != 0;
    let is_supported = device().has_images
        && format.suits(image_type)
        && (codes[0] != CL_DEPTH || is_flat)
        && (!writes || format.texel([0; 4]).is_some());
    is_supported.then_some(format)
}

/// The bytes that fill an image with `colour`. Kernels cannot write sRGB, but the host can.
pub fn texel(codes: Codes, mut colour: [u32; 4]) -> Option<Vec<u8>> {
    let [mut order, channel_type] = codes;
    if order == CL_sRGBA {
        order = CL_RGBA;
        for channel in &mut colour[..3] {
            let encoded = match f64::from(f32::from_bits(*channel)) {
                linear @ ..=0.003_130_8 => 12.92 * linear,
                linear => 1.055 * linear.powf(1.0 / 2.4) - 0.055,
            };
            *channel = (encoded as f32).to_bits();
        }
    }
    named([order, channel_type]).ok()??.texel(colour)
}

pub fn list(
    context: Raw<Context>,
    flags: u64,
    kind: u32,
    room: u32,
    formats: Out<Codes>,
    count: Out<u32>,
) -> Cl {
    context.get()?;
    memory::check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let image_type = image_type(kind).ok_or(CL_INVALID_VALUE)?;
    require(room != 0 || formats.is_null(), CL_INVALID_VALUE)?;
    let all = ORDERS
        .iter()
        .flat_map(|order| TYPES.map(|channel_type| [order.0, channel_type.0]));
    let list = Vec::from_iter(all.filter(|&codes| supported(codes, image_type, flags).is_some()));
    formats.set_all(&list[..list.len().min(room as usize)]);
    count.set(list.len() as u32);
    Ok(())
}
