//! OpenCL's image functions, against the formulas in chapter 8 of its specification.

mod formats;

use gcnemu::{
    Addressing, Argument, Buffer, ChannelOrder, ChannelType, Filter, Image, ImageFormat, ImageType,
    Launch, Sampler,
};
use gcnemu_conformance::{Failed, Random, Target, Trial, at, compare, same};

use crate::suite::{Loaded, Outcome, Suite, all, checks, ensure};
use formats::formats;

pub static SUITE: Suite = Suite {
    name: "images",
    source: include_str!("kernels.cl"),
    checks: checks![
        sampling,
        declared_samplers,
        copies,
        formats,
        depths,
        refusals
    ],
};

const ITEMS: u32 = 256;

pub fn trials() -> Vec<Trial> {
    let trial = |name| {
        let (flat, old_clang) = (name != "gfx600", false);
        SUITE.trial(
            &Target {
                name,
                flat,
                old_clang,
            },
            "-cl-std=CL2.0",
        )
    };
    ["gfx600", "gfx701", "gfx803", "gfx900", "gfx90a"]
        .map(trial)
        .into()
}

/// Random RGBA floats.
struct Picture {
    image_type: ImageType,
    /// Width, height, and depth or layers.
    size: [usize; 3],
    texels: Vec<[f32; 4]>,
}

impl Picture {
    fn new(image_type: ImageType) -> Picture {
        let size = match image_type {
            ImageType::Image1d | ImageType::Image1dBuffer => [41, 1, 1],
            ImageType::Image1dArray => [13, 1, 3],
            ImageType::Image2d => [47, 5, 1],
            _ => [7, 5, 3],
        };
        let mut random = Random::new(1);
        let texel = |_| [(); 4].map(|()| random.between(-1.0, 1.0) as f32);
        let texels = (0..size.iter().product()).map(texel).collect();
        Picture {
            image_type,
            size,
            texels,
        }
    }

    fn over(&self, buffer: Buffer) -> gcnemu::Result<Image> {
        let sides = self.size.iter().filter(|&&side| side > 1);
        let size: Vec<u32> = sides.map(|&side| side as u32).collect();
        let format = ImageFormat::new(ChannelOrder::Rgba, ChannelType::Float)?;
        Image::new(buffer, self.image_type, &size, format)
    }

    fn upload(&self, loaded: &mut Loaded) -> gcnemu::Result<Image> {
        self.over(loaded.gpu.upload(self.texels.as_flattened())?)
    }

    fn is_layer(&self, axis: usize) -> bool {
        axis == 2 && self.image_type != ImageType::Image3d
    }

    fn sample(&self, point: [f32; 4], (addressing, filter, normalized): Settings) -> [f64; 4] {
        let taps = [0, 1, 2].map(|axis| {
            let (s, size) = (f64::from(point[axis]), self.size[axis] as f64);
            if size == 1.0 && self.image_type != ImageType::Image3d || self.is_layer(axis) {
                return [
                    (s.round_ties_even().clamp(0.0, size - 1.0), 1.0),
                    (0.0, 0.0),
                ];
            }
            let u = match addressing {
                Addressing::Repeat => (s - s.floor()) * size,
                Addressing::MirroredRepeat => (s - 2.0 * (s / 2.0).round_ties_even()).abs() * size,
                _ if normalized => s * size,
                _ => s,
            };
            let address = |i: f64| match addressing {
                Addressing::Repeat => i.rem_euclid(size),
                Addressing::Clamp => i,
                _ => i.clamp(0.0, size - 1.0),
            };
            let (first, a) = ((u - 0.5).floor(), (u - 0.5).rem_euclid(1.0));
            match filter {
                Filter::Linear => [(address(first), 1.0 - a), (address(first + 1.0), a)],
                _ => [(address(u.floor()), 1.0), (0.0, 0.0)],
            }
        });
        let mut colour = [0.0; 4];
        for corner in 0..8 {
            let [x, y, z] = [0, 1, 2].map(|axis| taps[axis][corner >> axis & 1]);
            let [width, height, slices] = self.size.map(|side| side as f64);
            if [(x.0, width), (y.0, height), (z.0, slices)]
                .iter()
                .all(|&(i, side)| (0.0..side).contains(&i))
            {
                let texel = self.texels[((z.0 * height + y.0) * width + x.0) as usize];
                (0..4).for_each(|channel| {
                    colour[channel] += x.1 * y.1 * z.1 * f64::from(texel[channel])
                });
            }
        }
        colour
    }

    /// Runs a kernel at random points in and around the image.
    fn check(
        &self,
        loaded: &mut Loaded,
        kernel: &str,
        last: Argument,
        settings: Settings,
    ) -> Outcome {
        let mut random = Random::new(2);
        let mut coordinate = |axis: usize| {
            let size = self.size[axis] as f64;
            // Clear of the edges of texels, where a rounding could choose either side.
            let texels =
                random.between(-1.5 * size, 2.5 * size).floor() + random.between(0.01, 0.99);
            (if settings.2 && !self.is_layer(axis) {
                texels / size
            } else {
                texels
            }) as f32
        };
        let points: Vec<[f32; 4]> = (0..ITEMS)
            .map(|_| [0, 1, 2, 0].map(&mut coordinate))
            .collect();
        let (out, image) = (
            loaded.zeros::<[f32; 4]>(points.len())?,
            self.upload(loaded)?,
        );
        let launch = Launch::work_items(&[ITEMS], &[64])
            .arg(out)
            .arg(loaded.gpu.upload(points.as_flattened())?);
        loaded.launch(kernel, launch.arg(image).arg(last))?;
        let want: Vec<f64> = points
            .iter()
            .flat_map(|&point| self.sample(point, settings))
            .collect();
        let is_close = |&got: &f32, want: &f64| (f64::from(got) - want).abs() < 2e-5;
        compare(&loaded.gpu.download(out)?, &want, is_close)
            .map_err(at(format!("{kernel} {settings:?}")))
    }
}

/// The last says whether coordinates are normalised.
type Settings = (Addressing, Filter, bool);

const TYPES: [ImageType; 6] = {
    use ImageType::*;
    [
        Image1dBuffer,
        Image1d,
        Image1dArray,
        Image2d,
        Image2dArray,
        Image3d,
    ]
};

fn sampling(loaded: &mut Loaded) -> Outcome {
    use Addressing::{Clamp, ClampToEdge, MirroredRepeat, Repeat};
    let modes = [
        (Clamp, false),
        (ClampToEdge, false),
        (Clamp, true),
        (ClampToEdge, true),
        (Repeat, true),
        (MirroredRepeat, true),
    ];
    for &image_type in &TYPES[1..] {
        let (picture, kernel) = (Picture::new(image_type), format!("sample_{image_type}"));
        for (addressing, normalized) in modes {
            for filter in [Filter::Nearest, Filter::Linear] {
                let sampler = Sampler::new(addressing, filter);
                let sampler = if normalized {
                    sampler.normalized()
                } else {
                    sampler
                };
                picture.check(
                    loaded,
                    &kernel,
                    sampler.into(),
                    (addressing, filter, normalized),
                )?;
            }
        }
    }
    Ok(())
}

fn declared_samplers(loaded: &mut Loaded) -> Outcome {
    let picture = Picture::new(ImageType::Image2d);
    picture.check(
        loaded,
        "declared",
        0.into(),
        (Addressing::MirroredRepeat, Filter::Linear, true),
    )?;
    picture.check(
        loaded,
        "declared",
        1.into(),
        (Addressing::Clamp, Filter::Nearest, false),
    )
}

fn copies(loaded: &mut Loaded) -> Outcome {
    let copy = |loaded: &mut Loaded, picture: Picture| {
        let ([width, height, _], count) = (picture.size, picture.texels.len());
        let place =
            |i: usize| [i % width, i / width % height, i / width / height, 0].map(|n| n as i32);
        let places: Vec<i32> = (0..count).flat_map(place).collect();
        let [out, target] = [
            loaded.zeros::<[f32; 4]>(count)?,
            loaded.zeros::<[f32; 4]>(count)?,
        ];
        let (source, facts) = (picture.upload(loaded)?, loaded.zeros::<i32>(3)?);
        let launch = Launch::work_items(&[count as u32], &[64])
            .arg(out)
            .arg(loaded.gpu.upload(&places)?);
        let launch = launch.arg(source).arg(picture.over(target)?).arg(facts);
        loaded.launch(&format!("copy_{}", picture.image_type), launch)?;
        same(&loaded.gpu.download(out)?, picture.texels.as_flattened())?;
        same(&loaded.gpu.download(target)?, picture.texels.as_flattened())?;
        same(
            &loaded.gpu.download(facts)?,
            &picture.size.map(|side| side as u32),
        )
    };
    all(TYPES
        .into_iter()
        .map(|kind| copy(loaded, Picture::new(kind)).map_err(at(kind))))
}

fn depths(loaded: &mut Loaded) -> Outcome {
    let buffer = loaded.gpu.upload(&[0.25f32, -3.0])?;
    let format = ImageFormat::new(ChannelOrder::Depth, ChannelType::Float)?;
    let image = Image::new(buffer, ImageType::Image2d, &[2, 1], format)?;
    loaded.launch("deepen", Launch::work_items(&[2], &[2]).arg(image))?;
    same(&loaded.gpu.download(buffer)?, &[1.25f32, -2.0])
}

fn refusals(loaded: &mut Loaded) -> Outcome {
    fn refused<T>(result: gcnemu::Result<T>, words: &str) -> Result<(), Failed> {
        let message = result
            .err()
            .map(|error| error.to_string())
            .unwrap_or_default();
        ensure(
            message.contains(words),
            format!("{message:?} should say {words:?}"),
        )
    }
    let buffer = loaded.zeros::<u8>(1 << 16)?;
    let format = ImageFormat::new(ChannelOrder::Srgba, ChannelType::UnormInt8)?;
    let new = |image_type, size: &[u32]| Image::new(buffer, image_type, size, format);
    refused(
        new(ImageType::Image2d, &[128, 129]),
        "takes 66048 bytes, but its buffer has 65536",
    )?;
    refused(new(ImageType::Image2d, &[8]), "has 2 of")?;
    refused(new(ImageType::Image3d, &[1, 1, 8193]), "from 1 to 8192")?;
    refused(new(ImageType::Image1d, &[0]), "from 1 to 16384")?;
    refused(
        new(ImageType::Image1dBuffer, &[8]),
        "cannot have the format srgba",
    )?;
    let mut deepen =
        |argument: Argument| loaded.launch("deepen", Launch::work_items(&[1], &[1]).arg(argument));
    refused(deepen(buffer.into()), "takes an image2d, but got a buffer")?;
    refused(
        deepen(new(ImageType::Image1d, &[8])?.into()),
        "but got an image1d",
    )?;
    let image = new(ImageType::Image2d, &[8, 8])?;
    refused(deepen(image.into()), "can only read")?;
    // The kernel has registers for a depth, but not for a whole colour.
    let colours = ImageFormat::new(ChannelOrder::Rgba, ChannelType::Float)?;
    refused(
        deepen(Image::new(buffer, ImageType::Image2d, &[8, 8], colours)?.into()),
        "register-limit",
    )?;
    loaded.gpu.free(buffer)?;
    refused(
        loaded.launch("deepen", Launch::work_items(&[1], &[1]).arg(image)),
        "has been freed",
    )
}
