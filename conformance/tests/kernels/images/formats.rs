//! Every channel order and type, read and written.

use gcnemu::{Addressing, Filter, Image, ImageFormat, ImageType, Launch, Sampler};
use gcnemu_conformance::{Random, at, compare, same};
use rustc_apfloat::{Float, FloatConvert, ieee};

use crate::suite::{Loaded, Outcome};

/// With OpenCL's constant, and the component that each stored channel is, from the lowest bits up.
#[rustfmt::skip]
const ORDERS: [(&str, u32, &str); 12] = [
    ("r", 0x10b0, "r"), ("a", 0x10b1, "a"), ("rg", 0x10b2, "rg"), ("ra", 0x10b3, "ra"),
    ("rgb", 0x10b4, "bgr"), ("rgba", 0x10b5, "rgba"), ("bgra", 0x10b6, "bgra"), ("argb", 0x10b7, "argb"),
    ("intensity", 0x10b8, "r"), ("luminance", 0x10b9, "r"), ("depth", 0x10bd, "r"), ("srgba", 0x10c1, "rgba"),
];

/// In the order of OpenCL's constants, from 0x10d0, with the bits of each channel.
#[rustfmt::skip]
const CHANNEL_TYPES: [(&str, [u32; 4]); 15] = [
    ("snorm_int8", [8; 4]), ("snorm_int16", [16; 4]), ("unorm_int8", [8; 4]), ("unorm_int16", [16; 4]),
    ("unorm_short_565", [5, 6, 5, 0]), ("unorm_short_555", [5; 4]), ("unorm_int_101010", [10; 4]),
    ("signed_int8", [8; 4]), ("signed_int16", [16; 4]), ("signed_int32", [32; 4]),
    ("unsigned_int8", [8; 4]), ("unsigned_int16", [16; 4]), ("unsigned_int32", [32; 4]),
    ("half_float", [16; 4]), ("float", [32; 4]),
];

pub fn formats(loaded: &mut Loaded) -> Outcome {
    let mut count = 0;
    for order in ORDERS {
        for (constant, (name, widths)) in (0x10d0..).zip(CHANNEL_TYPES) {
            let Ok(format) = ImageFormat::new(order.0.parse()?, name.parse()?) else {
                continue;
            };
            count += 1;
            let suffixes = match &name[..3] {
                "sig" => &["i"][..],
                "uns" => &["ui"],
                _ if loaded.code.kernel(Some("read_h")).is_ok() && widths[0] < 16 => &["f", "h"],
                "hal" if loaded.code.kernel(Some("read_h")).is_ok() => &["f", "h"],
                _ => &["f"],
            };
            // A depth image has its own type of parameter.
            for suffix in suffixes.iter().filter(|_| order.0 != "depth") {
                let row = Row {
                    format,
                    order,
                    channel_type: (name, constant),
                    widths,
                };
                row.check(loaded, suffix)
                    .map_err(at(format!("{} {name} {suffix}", order.0)))?;
            }
        }
    }
    // Five orders take any plain type; then rgb, bgra and argb, the greys, depth and srgba.
    same(&[count], &[5 * 12 + 3 + 2 * 4 + 2 * 6 + 2 + 1])
}

/// An image of one row, in some format.
struct Row {
    format: ImageFormat,
    order: (&'static str, u32, &'static str),
    channel_type: (&'static str, u32),
    widths: [u32; 4],
}

impl Row {
    const WIDTH: u32 = 63;

    /// A random code for a channel, and its value. Writing that value gives the code again.
    fn channel(&self, index: usize, random: &mut Random) -> (u64, f64) {
        let (width, name) = (self.widths[index], self.channel_type.0);
        let (code, largest) = (random.u64() >> (64 - width), (1u64 << width) - 1);
        let signed = ((code << (64 - width)) as i64 >> (64 - width)).max(-(largest as i64 / 2));
        let unit = code as f64 / largest as f64;
        match &name[..3] {
            "uno" if self.order.0 != "srgba" || index == 3 => (code, unit),
            "uno" if unit <= 0.04045 => (code, unit / 12.92),
            "uno" => (code, ((unit + 0.055) / 1.055).powf(2.4)),
            "sno" => (
                signed as u64 & largest,
                signed as f64 / (largest / 2) as f64,
            ),
            "sig" => (signed as u64 & largest, signed as f64),
            "uns" => (code, code as f64),
            "hal" => {
                let half = ieee::Half::from_bits((code & 0xbfff).into());
                let double: ieee::Double = half.convert(&mut false).value;
                (code & 0xbfff, f64::from_bits(double.to_bits() as u64))
            }
            _ => ((unit as f32).to_bits().into(), (unit as f32).into()),
        }
    }

    /// The bytes of a random texel, and its colour.
    fn texel(&self, random: &mut Random) -> (Vec<u8>, [f64; 4]) {
        let (mut bits, mut shift, mut colour) = (0u128, 0, [0.0, 0.0, 0.0, 1.0]);
        for (index, letter) in self.order.2.chars().enumerate() {
            let (code, value) = self.channel(index, random);
            bits |= u128::from(code) << shift;
            shift += self.widths[index];
            colour["rgba".find(letter).unwrap()] = value;
        }
        let colour = match (self.order.0, colour[0]) {
            ("intensity", red) => [red; 4],
            ("luminance", red) => [red, red, red, 1.0],
            _ => colour,
        };
        (
            bits.to_le_bytes()[..shift.div_ceil(8) as usize].into(),
            colour,
        )
    }

    fn check(&self, loaded: &mut Loaded, suffix: &str) -> Outcome {
        let mut random = Random::new(3);
        let (texels, mut colours): (Vec<_>, Vec<_>) =
            (0..Row::WIDTH).map(|_| self.texel(&mut random)).unzip();
        // The last work-item reads the border.
        let has_alpha = self.order.2.contains('a') || self.order.0 == "intensity";
        colours.push([0.0, 0.0, 0.0, if has_alpha { 0.0 } else { 1.0 }]);
        let bytes = texels.concat();
        let image = |buffer| Image::new(buffer, ImageType::Image2d, &[Row::WIDTH, 1], self.format);
        let (out, facts) = (
            loaded.zeros::<[u32; 4]>(colours.len())?,
            loaded.zeros::<u32>(2)?,
        );
        let launch = Launch::work_items(&[Row::WIDTH + 1], &[64]).arg(out);
        let read = launch.clone().arg(image(loaded.gpu.upload(&bytes)?)?);
        let read = read
            .arg(Sampler::new(Addressing::Clamp, Filter::Nearest))
            .arg(facts);
        loaded.launch(&format!("read_{suffix}"), read)?;
        same(
            &loaded.gpu.download(facts)?,
            &[self.order.1, self.channel_type.1],
        )?;
        compare(
            &loaded.gpu.download(out)?,
            colours.as_flattened(),
            |&got: &u32, &want| match suffix {
                "i" => f64::from(got as i32) == want,
                "ui" => f64::from(got) == want,
                "f" => f32::from_bits(got) == want as f32,
                _ => (f64::from(f32::from_bits(got)) - want).abs() <= want.abs() / 2048.0,
            },
        )?;
        if self.order.0 == "srgba" {
            return Ok(());
        }
        // The border's colour goes outside the image, which ignores it.
        let target = loaded.zeros::<u8>(bytes.len())?;
        loaded.launch(&format!("write_{suffix}"), launch.arg(image(target)?))?;
        same(loaded.gpu.bytes(target)?, &bytes)
    }
}
