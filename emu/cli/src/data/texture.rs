//! How images and samplers are spelt.

use gcnemu::{
    Addressing, Buffer, ChannelType, Error, Filter, Image, ImageFormat, ImageType, Result, Sampler,
};

use super::array::Layout;
use super::element::Element;
use super::spelling::sizes;

const IMAGE_FORM: &str = "an image reads like image2d:rgba:unorm_int8:480x640, with rows first";
const SAMPLER_FORM: &str = "a sampler reads like sampler:linear,clamp_to_edge,normalized";
const SETTINGS: &str =
    "known: nearest, linear; none, clamp_to_edge, clamp, repeat, mirrored_repeat; normalized";

/// What makes a buffer an image.
#[derive(Clone, Debug)]
pub struct Texture {
    image_type: ImageType,
    format: ImageFormat,
    /// The width comes first.
    size: Vec<u32>,
}

impl Texture {
    /// Reads `TYPE:ORDER:CHANNEL_TYPE:SHAPE`, and gives the layout of the buffer too.
    pub fn parse(text: &str) -> Result<(Texture, Layout)> {
        let [image_type, order, channel_type, shape] = text.split(':').collect::<Vec<_>>()[..]
        else {
            return Err(Error::input(
                "an image needs a type, a channel order, a channel type and a shape",
            )
            .note(IMAGE_FORM));
        };
        let image_type = image_type.trim().to_ascii_lowercase();
        let image_type: ImageType = image_type.trim_end_matches("_t").parse()?;
        let channel_type = channel_type.parse()?;
        let format = ImageFormat::new(order.parse()?, channel_type)?;
        let (mut shape, wanted) = (sizes(shape)?, image_type.dimensions());
        if shape.len() != wanted {
            let wanted = crate::console::plural(wanted, "number");
            return Err(Error::input(format!(
                "the shape of an {image_type} has {wanted}, not counting its channels"
            ))
            .note(IMAGE_FORM));
        }
        let side = |&side: &usize| u32::try_from(side).unwrap_or(u32::MAX);
        let size = shape.iter().rev().map(side).collect();
        let element = element(channel_type);
        shape.extend(Some(format.bytes() / element.size).filter(|&channels| channels > 1));
        let texture = Texture {
            image_type,
            format,
            size,
        };
        Ok((texture, Layout::new(element, shape)?))
    }

    pub fn over(&self, buffer: Buffer) -> Result<Image> {
        Image::new(buffer, self.image_type, &self.size, self.format)
    }
}

/// The type in which texels are given and shown. A packed texel is one number.
fn element(channel_type: ChannelType) -> Element {
    use ChannelType::*;
    match channel_type {
        SnormInt8 | SignedInt8 => Element::I8,
        SnormInt16 | SignedInt16 => Element::I16,
        SignedInt32 => Element::I32,
        UnormInt16 | UnsignedInt16 | UnormShort555 | UnormShort565 => Element::U16,
        UnsignedInt32 | UnormInt101010 => Element::U32,
        HalfFloat => Element::F16,
        Float => Element::F32,
        _ => Element::U8,
    }
}

/// Reads a list of settings, in any order.
pub fn sampler(settings: &str) -> Result<Sampler> {
    let (mut addressing, mut filter, mut normalized) = (None, None, None);
    for word in settings.split(',').map(str::trim) {
        let is_repeated = if let Ok(mode) = word.parse() {
            addressing.replace(mode).is_some()
        } else if let Ok(mode) = word.parse() {
            filter.replace(mode).is_some()
        } else if ["normalized", "normalised"].contains(&&*word.to_ascii_lowercase()) {
            normalized.replace(()).is_some()
        } else {
            return Err(Error::input(format!("a sampler has no setting `{word}`"))
                .note(SETTINGS)
                .note(SAMPLER_FORM));
        };
        if is_repeated {
            return Err(
                Error::input(format!("`{word}` is the second setting of its kind"))
                    .note(SAMPLER_FORM),
            );
        }
    }
    let sampler = Sampler::new(
        addressing.unwrap_or(Addressing::None),
        filter.unwrap_or(Filter::Nearest),
    );
    Ok(normalized.map_or(sampler, |()| sampler.normalized()))
}
