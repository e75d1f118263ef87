//! The formats of buffer elements and texels, and their conversion to and from registers.
//!
//! A load unpacks an element into four 32-bit channels ([`TexelFormat`]), rearranges them
//! ([`Swizzle`]) and puts some of them in VGPRs ([`Components`]). A store goes the other way.

mod number;
mod registers;

use gcnemu_isa_decode::Generation;

pub use number::NumberFormat;
pub(crate) use registers::{Components, Width};

use crate::fault::{Fault, Faulting};

/// Four channels, each an `f32` or an integer.
pub(crate) type Texel = [u32; 4];

/// The widths of each data format's channels, from the lowest bits up. The manuals name a format
/// from its highest bits down. Buffers have only the first 16 codes.
const DATA_FORMATS: [Option<&[u8]>; 20] = [
    Some(&[]),
    Some(&[8]),
    Some(&[16]),
    Some(&[8, 8]),
    Some(&[32]),
    Some(&[16, 16]),
    Some(&[11, 11, 10]),
    Some(&[10, 11, 11]),
    Some(&[2, 10, 10, 10]),
    Some(&[10, 10, 10, 2]),
    Some(&[8, 8, 8, 8]),
    Some(&[32, 32]),
    Some(&[16, 16, 16, 16]),
    Some(&[32, 32, 32]),
    Some(&[32, 32, 32, 32]),
    None,
    Some(&[5, 6, 5]),
    Some(&[5, 5, 5, 1]),
    Some(&[1, 5, 5, 5]),
    Some(&[4, 4, 4, 4]),
];

/// The code of the data format whose channels have these widths.
pub(crate) fn data_format(widths: &[u8]) -> Option<u32> {
    let code = DATA_FORMATS.iter().position(|&known| known == Some(widths));
    code.map(|code| code as u32)
}

/// The bits that a kernel's store of `colour` would write. `None` if it could not store them.
pub fn texel_bits(
    widths: &[u8],
    number: NumberFormat,
    swizzle: [Source; 4],
    colour: [u32; 4],
) -> Option<u128> {
    let format = TexelFormat::new(data_format(widths)?, number as u32, Generation::Gfx9).ok()?;
    format.check_writable().ok()?;
    Some(format.pack(Swizzle(swizzle).undo(colour)))
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TexelFormat {
    widths: &'static [u8],
    pub number: NumberFormat,
    /// Zero for the invalid format, which marks a resource as unbound.
    pub bytes: u8,
}

impl TexelFormat {
    pub fn new(data: u32, number: u32, generation: Generation) -> Faulting<TexelFormat> {
        let Some(&Some(widths)) = DATA_FORMATS.get(data as usize) else {
            return Err(Fault::unsupported(format!(
                "data format {data}, which is compressed, shared with a stencil, or reserved"
            )));
        };
        let known = NumberFormat::with_code(number, generation);
        let Some(number) = known.filter(|number| widths.iter().all(|&bits| number.fits(bits)))
        else {
            return Err(Fault::unsupported(format!(
                "number format {number} with data format {data}"
            )));
        };
        // A dword is never converted.
        let is_raw = widths.first() == Some(&32) && !number.is_integer();
        Ok(TexelFormat {
            widths,
            number: if is_raw { NumberFormat::Float } else { number },
            bytes: widths.iter().sum::<u8>() / 8,
        })
    }

    pub fn channels(self) -> usize {
        self.widths.len()
    }

    pub fn is_single_precision(self) -> bool {
        self.widths.first() == Some(&32) && self.number == NumberFormat::Float
    }

    pub fn one(self) -> u32 {
        if self.number.is_integer() {
            1
        } else {
            1f32.to_bits()
        }
    }

    pub fn check_writable(self) -> Faulting {
        use NumberFormat::*;
        match self.number {
            Unorm | Snorm | Uint | Sint | Float => Ok(()),
            number => Err(Fault::unsupported(format!(
                "stores in the number format {number:?}, which the hardware can only read"
            ))),
        }
    }

    /// A channel that the format lacks is 0, or 1 if it is the fourth.
    pub fn unpack(self, mut bits: u128) -> Texel {
        let mut texel = [0, 0, 0, self.one()];
        for (channel, &width) in self.widths.iter().enumerate() {
            let number = match self.number {
                NumberFormat::Srgb if channel == 3 => NumberFormat::Unorm,
                number => number,
            };
            texel[channel] = number.read(bits as u32 & number::ones(width), width);
            bits >>= width;
        }
        texel
    }

    pub fn pack(self, texel: Texel) -> u128 {
        let channels = self.widths.iter().zip(texel).rev();
        channels.fold(0, |bits, (&width, value)| {
            bits << width | u128::from(self.number.write(value, width) & number::ones(width))
        })
    }
}

/// Where one of the components that a kernel sees comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Zero = 0,
    One = 1,
    X = 4,
    Y = 5,
    Z = 6,
    W = 7,
}

/// The DST_SEL fields, which are the low 12 bits of the fourth dword in buffers and images alike.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Swizzle(pub [Source; 4]);

impl Swizzle {
    const CHANNELS: [Source; 4] = [Source::X, Source::Y, Source::Z, Source::W];

    /// The first `channels` channels in their order, and then zeros.
    pub fn identity(channels: usize) -> Swizzle {
        let mut sources = Swizzle::CHANNELS;
        sources[channels..].fill(Source::Zero);
        Swizzle(sources)
    }

    pub fn read(word: u32) -> Faulting<Swizzle> {
        let mut sources = [Source::Zero; 4];
        for (index, source) in sources.iter_mut().enumerate() {
            *source = match word >> (3 * index) & 7 {
                0 => Source::Zero,
                1 => Source::One,
                code @ 4.. => Swizzle::CHANNELS[code as usize - 4],
                code => return Err(Fault::unsupported(format!("the reserved dst_sel {code}"))),
            };
        }
        Ok(Swizzle(sources))
    }

    pub fn bits(self) -> u32 {
        let sources = self.0.iter().rev();
        sources.fold(0, |bits, &source| bits << 3 | source as u32)
    }

    /// The channel that a component shows, if it is no constant.
    pub fn channel_of(self, component: usize) -> Option<usize> {
        (self.0[component] as usize).checked_sub(Source::X as usize)
    }

    pub fn apply(self, texel: Texel, format: TexelFormat) -> Texel {
        let [x, y, z, w] = texel;
        let by_code = [0, format.one(), 0, 0, x, y, z, w];
        self.0.map(|source| by_code[source as usize])
    }

    /// For a store: each channel takes the first component that a load would put it in, or else 0.
    pub fn undo(self, components: Texel) -> Texel {
        Swizzle::CHANNELS.map(|channel| {
            let component = self.0.iter().position(|&source| source == channel);
            component.map_or(0, |component| components[component])
        })
    }
}
