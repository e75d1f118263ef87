//! Images and samplers as arguments, and their descriptors as ROCm lays them out.

use std::fmt;
use std::str::FromStr;

use gcnemu_core::{NumberFormat, Source, Surface, SurfaceKind, Wrap, sampler_words, texel_bits};
use gcnemu_isa_decode::Generation;

use crate::{Argument, Buffer, Error, Result};

/// An image's resource, then three dwords that ROCm's library reads, padded to a cache line.
pub(crate) type Descriptor = [u32; 16];

/// Declares an enum whose values have OpenCL's names.
macro_rules! named {
    ($(#[$doc:meta])* $what:literal $type:ident { $($value:ident $(= $code:literal)?: $name:literal,)* }) => {
        $(#[$doc])*
        ///
        /// It prints and parses as the names below. Parsing ignores case and `CL_` or `CLK_`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $type {
            $(#[doc = concat!("`", $name, "`")] $value $(= $code)?,)*
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $($type::$value => $name,)* })
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(text: &str) -> Result<$type> {
                find(text, $what, &[$(($name, $type::$value)),*])
            }
        }
    };
}

fn find<T: Copy>(text: &str, what: &str, known: &[(&str, T)]) -> Result<T> {
    let lower = text.trim().to_ascii_lowercase();
    let prefixes = ["clk_", "cl_", "address_", "filter_"];
    let name = (prefixes.iter()).fold(&*lower, |name, prefix| name.trim_start_matches(prefix));
    let found = known.iter().find(|(known, _)| *known == name);
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<&str> = known.iter().map(|&(name, _)| name).collect();
        Error::input(format!("unknown {what} `{}`", text.trim()))
            .note(format!("known: {}", names.join(", ")))
    })
}

named! {
    /// What kind of image a parameter takes. A depth image is one whose order is `depth`.
    "image type" ImageType {
        Image1d: "image1d",
        Image1dArray: "image1d_array",
        Image1dBuffer: "image1d_buffer",
        Image2d: "image2d",
        Image2dArray: "image2d_array",
        Image3d: "image3d",
    }
}

named! {
    /// Which channels a texel has. The discriminants are HSA's codes.
    "channel order" ChannelOrder {
        A = 0: "a",
        R = 1: "r",
        Rg = 3: "rg",
        Ra = 5: "ra",
        Rgb = 6: "rgb",
        Rgba = 8: "rgba",
        Bgra = 9: "bgra",
        Argb = 10: "argb",
        Srgba = 14: "srgba",
        Intensity = 16: "intensity",
        Luminance = 17: "luminance",
        Depth = 18: "depth",
    }
}

named! {
    /// How a texel's channels are stored. The discriminants are HSA's codes.
    "channel type" ChannelType {
        SnormInt8 = 0: "snorm_int8",
        SnormInt16 = 1: "snorm_int16",
        UnormInt8 = 2: "unorm_int8",
        UnormInt16 = 3: "unorm_int16",
        UnormShort555 = 5: "unorm_short_555",
        UnormShort565 = 6: "unorm_short_565",
        UnormInt101010 = 7: "unorm_int_101010",
        SignedInt8 = 8: "signed_int8",
        SignedInt16 = 9: "signed_int16",
        SignedInt32 = 10: "signed_int32",
        UnsignedInt8 = 11: "unsigned_int8",
        UnsignedInt16 = 12: "unsigned_int16",
        UnsignedInt32 = 13: "unsigned_int32",
        HalfFloat = 14: "half_float",
        Float = 15: "float",
    }
}

named! {
    /// What a sampler finds beyond the edge of an image.
    "addressing mode" Addressing {
        None: "none",
        ClampToEdge: "clamp_to_edge",
        Clamp: "clamp",
        Repeat: "repeat",
        MirroredRepeat: "mirrored_repeat",
    }
}

named! {
    /// Which texels a sampler reads.
    "filter" Filter {
        Nearest: "nearest",
        Linear: "linear",
    }
}

impl ImageType {
    /// How many numbers the size of such an image has, counting an array's layers.
    pub fn dimensions(self) -> usize {
        match self {
            ImageType::Image1d | ImageType::Image1dBuffer => 1,
            ImageType::Image1dArray | ImageType::Image2d => 2,
            ImageType::Image2dArray | ImageType::Image3d => 3,
        }
    }

    /// Internal to gcnemu: the type of a parameter declared as `image2d_t`, `image2d_depth_t` and so on.
    #[doc(hidden)]
    pub fn declared(type_name: &str) -> Option<ImageType> {
        let name = type_name.strip_suffix("_t")?;
        name.strip_suffix("_depth").unwrap_or(name).parse().ok()
    }

    fn kind(self) -> SurfaceKind {
        match self {
            ImageType::Image1d => SurfaceKind::D1,
            ImageType::Image1dArray => SurfaceKind::D1Array,
            ImageType::Image1dBuffer => SurfaceKind::Buffer,
            ImageType::Image2d => SurfaceKind::D2,
            ImageType::Image2dArray => SurfaceKind::D2Array,
            ImageType::Image3d => SurfaceKind::D3,
        }
    }
}

impl ChannelOrder {
    fn swizzle(self) -> [Source; 4] {
        use {ChannelOrder::*, Source::*};
        match self {
            A => [Zero, Zero, Zero, X],
            R => [X, Zero, Zero, One],
            Rg => [X, Y, Zero, One],
            Ra => [X, Zero, Zero, Y],
            Rgb => [Z, Y, X, One],
            Rgba | Srgba => [X, Y, Z, W],
            Bgra => [Z, Y, X, W],
            Argb => [Y, Z, W, X],
            Intensity => [X; 4],
            Luminance => [X, X, X, One],
            Depth => [X, Zero, Zero, Zero],
        }
    }
}

/// A channel order and a channel type that go together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat {
    order: ChannelOrder,
    channel_type: ChannelType,
    widths: [u8; 4],
    number: NumberFormat,
}

impl ImageFormat {
    /// Refuses a pair that OpenCL does not allow.
    pub fn new(order: ChannelOrder, channel_type: ChannelType) -> Result<ImageFormat> {
        use {ChannelOrder::*, ChannelType::*};
        let (mut widths, number) = match channel_type {
            UnormShort555 => ([5, 5, 5, 1], NumberFormat::Unorm),
            UnormShort565 => ([5, 6, 5, 0], NumberFormat::Unorm),
            UnormInt101010 => ([10, 10, 10, 2], NumberFormat::Unorm),
            UnormInt8 if order == Srgba => ([8; 4], NumberFormat::Srgb),
            UnormInt8 => ([8; 4], NumberFormat::Unorm),
            UnormInt16 => ([16; 4], NumberFormat::Unorm),
            SnormInt8 => ([8; 4], NumberFormat::Snorm),
            SnormInt16 => ([16; 4], NumberFormat::Snorm),
            SignedInt8 => ([8; 4], NumberFormat::Sint),
            SignedInt16 => ([16; 4], NumberFormat::Sint),
            SignedInt32 => ([32; 4], NumberFormat::Sint),
            UnsignedInt8 => ([8; 4], NumberFormat::Uint),
            UnsignedInt16 => ([16; 4], NumberFormat::Uint),
            UnsignedInt32 => ([32; 4], NumberFormat::Uint),
            HalfFloat => ([16; 4], NumberFormat::Float),
            Float => ([32; 4], NumberFormat::Float),
        };
        let is_packed = widths[0] % 8 != 0;
        let is_integer = matches!(number, NumberFormat::Sint | NumberFormat::Uint);
        let (channels, is_allowed, allowed) = match order {
            Rgb => (
                4,
                is_packed,
                "unorm_short_555, unorm_short_565 or unorm_int_101010",
            ),
            _ if is_packed => (4, false, "a type that is not packed; those go with rgb"),
            Bgra | Argb => (4, widths[0] == 8, "an 8-bit type"),
            Srgba => (4, channel_type == UnormInt8, "unorm_int8"),
            Intensity | Luminance => (1, !is_integer, "a normalised or floating-point type"),
            Depth => (
                1,
                matches!(channel_type, UnormInt16 | Float),
                "unorm_int16 or float",
            ),
            A | R => (1, true, ""),
            Rg | Ra => (2, true, ""),
            Rgba => (4, true, ""),
        };
        if !is_allowed {
            return Err(Error::input(format!(
                "the channel order {order} does not go with {channel_type}: it takes {allowed}"
            )));
        }
        widths[channels..].fill(0);
        Ok(ImageFormat {
            order,
            channel_type,
            widths,
            number,
        })
    }

    /// The size of one texel.
    pub fn bytes(self) -> usize {
        usize::from(self.widths.iter().sum::<u8>() / 8)
    }

    fn channel_widths(&self) -> &[u8] {
        &self.widths[..self.widths.partition_point(|&bits| bits != 0)]
    }

    /// Internal to gcnemu: the bytes that a kernel's write of `colour` stores, if it can write.
    #[doc(hidden)]
    pub fn texel(self, colour: [u32; 4]) -> Option<Vec<u8>> {
        let swizzle = self.order.swizzle();
        let bits = texel_bits(self.channel_widths(), self.number, swizzle, colour)?;
        Some(bits.to_le_bytes()[..self.bytes()].into())
    }

    /// Internal to gcnemu: whether an image of that type can have this format.
    #[doc(hidden)]
    pub fn suits(self, image_type: ImageType) -> bool {
        // Every generation has the same formats for OpenCL.
        let surface = self.surface(0, image_type, [1; 3]);
        surface.words(Generation::Gfx9).is_some()
    }

    fn surface(&self, base: u64, image_type: ImageType, size: [u32; 3]) -> Surface<'_> {
        Surface {
            base,
            kind: image_type.kind(),
            size,
            widths: self.channel_widths(),
            number: self.number,
            swizzle: self.order.swizzle(),
        }
    }
}

/// Such as `rgba:unorm_int8`, as the command line spells it.
impl fmt::Display for ImageFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.order, self.channel_type)
    }
}

/// A buffer seen as texels, with no gaps between its rows, slices or layers.
///
/// ```
/// use gcnemu::{Addressing, ChannelOrder, ChannelType, Filter, Gpu, Launch};
/// use gcnemu::{Image, ImageFormat, ImageType, Sampler};
///
/// let texels = Gpu::new()?.upload(&[0u8; 640 * 480 * 4])?;
/// let format = ImageFormat::new(ChannelOrder::Rgba, ChannelType::UnormInt8)?;
/// let image = Image::new(texels, ImageType::Image2d, &[640, 480], format)?;
/// let sampler = Sampler::new(Addressing::Repeat, Filter::Linear).normalized();
/// let launch = Launch::work_items(&[640, 480], &[16, 16]).arg(image).arg(sampler);
/// assert!(Image::new(texels, ImageType::Image2d, &[640, 481], format).is_err());
/// # Ok::<(), gcnemu::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub(crate) buffer: Buffer,
    pub(crate) image_type: ImageType,
    /// Width, height, and depth or layers.
    size: [u32; 3],
    format: ImageFormat,
}

impl Image {
    /// `size` is the width, then the height and the depth if the type has them, and last an
    /// array's layers. The buffer must be large enough.
    pub fn new(
        buffer: Buffer,
        image_type: ImageType,
        size: &[u32],
        format: ImageFormat,
    ) -> Result<Image> {
        let size = match (image_type.dimensions(), size) {
            (1, &[width]) => [width, 1, 1],
            (2, &[width, layers]) if image_type == ImageType::Image1dArray => [width, 1, layers],
            (2, &[width, height]) => [width, height, 1],
            (3, &[width, height, slices]) => [width, height, slices],
            (wanted, _) => {
                let given = size.len();
                return Err(Error::input(format!(
                    "an {image_type} has {wanted} of width, height, depth and layers, not {given}"
                )));
            }
        };
        let sides = ["width", "height", "depth or number of layers"];
        for ((side, given), limit) in sides
            .iter()
            .zip(size)
            .zip(Surface::limits(image_type.kind()))
        {
            if !(1..=limit).contains(&given) {
                return Err(Error::input(format!(
                    "the {side} of an {image_type} is from 1 to {limit}, not {given}"
                )));
            }
        }
        let needed = size.map(u64::from).iter().product::<u64>() * format.bytes() as u64;
        if needed > buffer.size as u64 {
            let found = buffer.size;
            return Err(Error::input(format!(
                "the image takes {needed} bytes, but its buffer has {found}"
            )));
        } else if !buffer.address.is_multiple_of(256) {
            return Err(Error::input(
                "an image's buffer must start at a multiple of 256",
            ));
        }
        let image = Image {
            buffer,
            image_type,
            size,
            format,
        };
        image.descriptor(Generation::Gfx9)?;
        Ok(image)
    }

    pub(crate) fn descriptor(&self, generation: Generation) -> Result<Descriptor> {
        let (image_type, format) = (self.image_type, self.format);
        let (order, channel_type) = (format.order, format.channel_type);
        let surface = format.surface(self.buffer.address, image_type, self.size);
        let resource = surface.words(generation).ok_or_else(|| {
            Error::input(format!(
                "an {image_type} cannot have the format {order}, {channel_type}"
            ))
        })?;
        let mut words = Descriptor::default();
        words[..8].copy_from_slice(&resource);
        words[8..11].copy_from_slice(&[channel_type as u32, order as u32, self.size[0]]);
        Ok(words)
    }
}

/// How a kernel reads an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    addressing: Addressing,
    filter: Filter,
    is_normalized: bool,
}

impl Sampler {
    /// A sampler whose coordinates count texels.
    pub fn new(addressing: Addressing, filter: Filter) -> Sampler {
        Sampler {
            addressing,
            filter,
            is_normalized: false,
        }
    }

    /// Makes its coordinates run from 0 to 1 across the image.
    pub fn normalized(mut self) -> Sampler {
        self.is_normalized = true;
        self
    }

    /// It acts like the same sampler declared in a kernel's source.
    pub(crate) fn descriptor(self) -> Descriptor {
        let wrap = match self.addressing {
            Addressing::None | Addressing::Clamp => Wrap::Border,
            Addressing::ClampToEdge => Wrap::Edge,
            Addressing::Repeat => Wrap::Repeat,
            Addressing::MirroredRepeat => Wrap::Mirror,
        };
        let mut words = Descriptor::default();
        words[..4].copy_from_slice(&sampler_words(
            wrap,
            self.filter == Filter::Linear,
            self.is_normalized,
        ));
        words
    }
}

/// Such as `linear,repeat,normalized`, as the command line spells it.
impl fmt::Display for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let coordinates = if self.is_normalized {
            ",normalized"
        } else {
            ""
        };
        write!(f, "{},{}{coordinates}", self.filter, self.addressing)
    }
}

impl From<Image> for Argument {
    fn from(image: Image) -> Argument {
        Argument::Image(image)
    }
}

impl From<Sampler> for Argument {
    fn from(sampler: Sampler) -> Argument {
        Argument::Sampler(sampler)
    }
}
