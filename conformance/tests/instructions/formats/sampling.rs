//! Sampling and gathering, against OpenGL's formulas. Coordinates are multiples of an eighth of a
//! texel and texels are small integers, so every answer is exact.

use gcnemu_conformance::Random;
use gcnemu_isa_decode::{Generation, Opcode, Processor};
use rustc_apfloat::Round;

use super::model::{Format, Registers, half};
use super::picture::{KINDS, Kind, Picture, Pyramid, put_address};
use super::vgprs;
use crate::harness::{Case, LANES, Wave, has, lanes, opcode};

const FLOATS: Format = Format("32_32_32_32", "FLOAT");
const CLAMP_TO_EDGE: u32 = 2;
const CLAMP_TO_BORDER: u32 = 6;
const LINEAR_FILTERS: u32 = 5 << 20;

#[derive(Clone, Copy, Debug)]
struct Sampler {
    wraps: [u32; 3],
    is_linear: bool,
    is_normalised: bool,
    border: u32,
    comparison: u32,
    /// 1 takes the least of the texels, and 2 the greatest.
    reduction: u32,
}

const PLAIN: Sampler = Sampler {
    wraps: [0, 1, CLAMP_TO_EDGE],
    is_linear: true,
    is_normalised: true,
    border: 0,
    comparison: 1,
    reduction: 0,
};

pub fn cases(processor: Processor) -> Vec<Case> {
    let generation = processor.generation();
    let picture = |kind| Picture::new(processor, kind, [8, 4, 2], FLOATS).swizzled("xzyw");
    let mut cases = Vec::new();
    let mnemonics = Opcode::ALL
        .iter()
        .filter_map(|opcode| opcode.mnemonic(processor));
    let samples =
        |name: &&str| name.starts_with("image_sample") || name.starts_with("image_gather4");
    for (index, name) in mnemonics.filter(samples).enumerate() {
        let kinds = if name.contains("gather") {
            &[Kind::D2, Kind::D2Array][..]
        } else {
            &KINDS
        };
        let kind = |turn: usize| picture(kinds[(index + turn) % kinds.len()]);
        let sampler = Sampler {
            comparison: index as u32 % 8,
            ..PLAIN
        };
        if name == "image_gather4h" {
            cases.push(lookup(picture(Kind::D2), name, sampler, "").unsupported());
            continue;
        }
        cases.push(lookup(kind(0), name, sampler, ""));
        if generation >= Generation::Gfx8 {
            cases.push(lookup(kind(1), name, sampler, "d16"));
        }
        if generation >= Generation::Gfx9 {
            cases.push(lookup(kind(2), name, sampler, "a16"));
        }
    }
    for (wrap, variant) in (0..8).flat_map(|wrap| (0..4).map(move |variant| (wrap, variant))) {
        let sampler = Sampler {
            wraps: [wrap, (wrap + variant) % 8, (wrap + 3) % 8],
            is_linear: variant & 1 != 0,
            is_normalised: variant & 2 != 0,
            border: (wrap + variant) % 3,
            ..PLAIN
        };
        let mut picture = picture(KINDS[(wrap + variant) as usize % 5]);
        if !sampler.is_normalised {
            picture.size[0] = 7;
        }
        cases.push(lookup(picture, "image_sample", sampler, ""));
    }
    cases.push(lookup(picture(Kind::D3), "image_sample", PLAIN, "unorm"));
    for reduction in [1, 2]
        .into_iter()
        .filter(|_| generation >= Generation::Gfx7)
    {
        cases.push(lookup(
            picture(Kind::D3),
            "image_sample",
            Sampler { reduction, ..PLAIN },
            "",
        ));
    }
    cases.extend(rules(picture(Kind::D1)));
    cases.extend(levels(processor));
    cases
}

/// What one lane asks for.
struct Request {
    /// In texels.
    position: [f64; 3],
    offsets: [i32; 3],
    reference: Option<f64>,
}

impl Request {
    fn new(picture: Picture, name: &str, lane: usize) -> Request {
        let mut random = Random::new(lane as u64);
        let position = picture
            .size
            .map(|side| (random.below(32 * side) as f64 - 12.0 * side as f64) / 8.0);
        let offsets = [(); 3].map(|()| random.below(64) as i32 - 32);
        Request {
            position,
            offsets: if has_part(name, "o") { offsets } else { [0; 3] },
            reference: has_part(name, "c").then(|| random.below(11) as f64),
        }
    }
}

fn has_part(name: &str, part: &str) -> bool {
    name.split('_').any(|found| found == part)
}

fn channels([x, y, z]: [usize; 3]) -> [f64; 4] {
    [(x * 3 + y * 5 + z * 7) % 11, x, y + 10, z + 20].map(|value| value as f64)
}

impl Sampler {
    fn words(self) -> [u32; 4] {
        let [x, y, z] = self.wraps;
        let unnormalised = u32::from(!self.is_normalised);
        [
            x | y << 3 | z << 6 | self.comparison << 12 | unnormalised << 15 | self.reduction << 29,
            0xfff << 12,
            if self.is_linear { LINEAR_FILTERS } else { 0 },
            self.border << 30,
        ]
    }

    /// The two texels along an axis with their weights. One outside the image is the border.
    fn taps(self, axis: usize, position: f64, size: usize) -> [(i64, f64); 2] {
        let (wrap, size) = (self.wraps[axis], size as i64);
        let mirror = |index: i64| if index < 0 { -(1 + index) } else { index };
        let is_half_border = matches!(wrap, 4 | 5);
        let position = match wrap {
            4 => position.clamp(0.0, size as f64),
            5 => position.clamp(-size as f64, size as f64),
            _ => position,
        };
        let wrapped = |index: f64| match (wrap, index as i64) {
            (0, index) => index.rem_euclid(size),
            (1, index) => size - 1 - mirror(index.rem_euclid(2 * size) - size),
            (2, index) => index.clamp(0, size - 1),
            (3, index) => mirror(index).min(size - 1),
            (4 | 6, index) => index,
            (_, index) => mirror(index),
        };
        if !self.is_linear {
            let index = wrapped(position.floor());
            return [
                (
                    if is_half_border {
                        index.min(size - 1)
                    } else {
                        index
                    },
                    1.0,
                ),
                (0, 0.0),
            ];
        }
        let (first, weight) = ((position - 0.5).floor(), (position - 0.5).rem_euclid(1.0));
        [
            (wrapped(first), 1.0 - weight),
            (wrapped(first + 1.0), weight),
        ]
    }

    /// The eight corners of the filter, x first, with their weights.
    fn corners(self, picture: Picture, request: &Request) -> [([f64; 4], f64); 8] {
        let taps = [0, 1, 2].map(|axis| match (request.position[axis], picture.size[axis]) {
            (layer, size) if axis == 2 && picture.is_array() => [
                (
                    layer.round_ties_even().clamp(0.0, size as f64 - 1.0) as i64,
                    1.0,
                ),
                (0, 0.0),
            ],
            _ if !picture.axes().contains(&axis) => [(0, 1.0), (0, 0.0)],
            (position, size) => self.taps(axis, position + f64::from(request.offsets[axis]), size),
        });
        std::array::from_fn(|corner| {
            let taps = [0, 1, 2].map(|axis| taps[axis][corner >> axis & 1]);
            let is_inside =
                (0..3).all(|axis| (0..picture.size[axis] as i64).contains(&taps[axis].0));
            let mut texel = match self.border {
                _ if is_inside => channels(taps.map(|tap| tap.0 as usize)),
                0 => [0.0; 4],
                1 => [0.0, 0.0, 0.0, 1.0],
                _ => [1.0; 4],
            };
            if let (Some(z), depth) = (request.reference, texel[0]) {
                let tests = [
                    false,
                    z < depth,
                    z == depth,
                    z <= depth,
                    z > depth,
                    z != depth,
                    z >= depth,
                    true,
                ];
                texel[0] = tests[self.comparison as usize].into();
            }
            (texel, taps.iter().map(|tap| tap.1).product())
        })
    }
}

fn fill(picture: Picture, wave: &mut Wave) {
    let [width, height, slices] = picture.size;
    for index in 0..width * height * slices {
        let position = [
            index % width,
            index / width % height,
            index / width / height,
        ];
        let texel = channels(position).map(|value| (value as f32).to_bits());
        FLOATS.write(
            texel,
            &mut wave.buffers[0].bytes[picture.offset(position)..],
        );
    }
}

fn lookup(picture: Picture, name: &'static str, sampler: Sampler, modifier: &'static str) -> Case {
    let (registers, gathers) = (
        Registers::of(picture.processor, modifier),
        name.contains("gather"),
    );
    // A comparison has one result, in the first channel.
    let (mask, count) = match (gathers, has_part(name, "c")) {
        (true, compares) => (if compares { 1 } else { 4 }, 4),
        (false, true) => (1, 1),
        (false, false) => (15, 4),
    };
    // The assembler wants some size for the address, although the encoding has none.
    let address = vgprs(
        4,
        opcode(picture.processor, name).unwrap().row().src[1]
            .dwords()
            .into(),
    );
    let (data, flags) = (
        vgprs(0, registers.count(count)),
        picture.modifiers(modifier),
    );
    let is_normalised = sampler.is_normalised && modifier != "unorm";
    (picture.case(format!(
        "{name} {data}, {address}, s[0:7], s[8:11] dmask:{mask} {flags}"
    )))
    .named(format!("{:?} {sampler:?}", picture.kind))
    .given(move |wave| {
        fill(picture, wave);
        wave.s[8..12].copy_from_slice(&sampler.words());
        for lane in 0..LANES {
            put_request(wave, lane, picture, name, is_normalised, modifier == "a16");
        }
    })
    .expect(move |wave| {
        for lane in wave.active() {
            let corners = sampler.corners(picture, &Request::new(picture, name, lane));
            let used = corners.iter().filter(|corner| corner.1 != 0.0);
            let reduced = [0, 1, 2, 3].map(|channel| {
                let values = used.clone().map(|corner| corner.0[channel]);
                match sampler.reduction {
                    0 => used
                        .clone()
                        .map(|corner| corner.0[channel] * corner.1)
                        .sum(),
                    1 => values.fold(f64::MAX, f64::min),
                    _ => values.fold(f64::MIN, f64::max),
                }
            });
            let shown = |texel: [f64; 4]| {
                FLOATS.select(picture.swizzle, texel.map(|value| (value as f32).to_bits()))
            };
            let values = match gathers {
                true => [2, 3, 1, 0].map(|corner| shown(corners[corner].0)[mask / 2]),
                false => shown(reduced),
            };
            registers.put(wave, lane, &values[..count], FLOATS);
        }
    })
}

/// A bias, derivatives and a level stay noise, since the image has one level.
fn put_request(
    wave: &mut Wave,
    lane: usize,
    picture: Picture,
    name: &str,
    is_normalised: bool,
    a16: bool,
) {
    let (request, mut next) = (Request::new(picture, name, lane), 4);
    if has_part(name, "o") {
        let [x, y, z] = request.offsets.map(|offset| offset as u32 & 63);
        next = put_address(wave, lane, next, &[x | y << 8 | z << 16], false);
    }
    next += usize::from(has_part(name, "b"));
    if let Some(reference) = request.reference {
        next = put_address(wave, lane, next, &[(reference as f32).to_bits()], false);
    }
    let dimensions = picture.axes().len() - usize::from(picture.is_array());
    if has_part(name, "d") || has_part(name, "cd") {
        next += 2 * if a16 {
            dimensions.div_ceil(2)
        } else {
            dimensions
        };
    }
    let part = |(index, &axis): (usize, &usize)| {
        let scale = if is_normalised && index < dimensions {
            picture.size[axis]
        } else {
            1
        };
        let bits = ((request.position[axis] / scale as f64) as f32).to_bits();
        if a16 {
            half(bits, Round::TowardZero)
        } else {
            bits
        }
    };
    let body: Vec<u32> = picture.axes().iter().enumerate().map(part).collect();
    put_address(wave, lane, next, &body, a16);
}

/// Single answers from a row of eight texels, whose second channel is their x.
fn rules(row: Picture) -> Vec<Case> {
    let generation = row.processor.generation();
    let at = move |x: f32, first_word: u32, filters: u32| {
        row.case("image_sample v0, v4, s[0:7], s[8:11] dmask:4")
            .given(move |wave| {
                fill(row, wave);
                wave.s[8..12].copy_from_slice(&[first_word | 1 << 15, 0xfff << 12, filters, 0]);
                wave.v[4] = [x.to_bits(); 64];
            })
    };
    let is = |value: f32| move |wave: &mut Wave| wave.write(0, |_, _| value.to_bits());
    let border =
        |colour: u32| at(-1.0, CLAMP_TO_BORDER, 0).given(move |wave| wave.s[11] = colour << 30);
    let unlike_filters = at(3.0, 0, 1 << 20);
    let mut cases = vec![
        at(2.999, 0, 0).named("rounded to 1/256").expect(is(3.0)),
        at(2.997, 0, 0).named("rounded to 1/256").expect(is(2.0)),
        at(2.999, 1 << 27, 0).named("TRUNC_COORD").expect(is(2.0)),
        at(f32::NAN, 0, 0).expect(is(0.0)),
        at(f32::INFINITY, CLAMP_TO_EDGE, LINEAR_FILTERS).expect(is(7.0)),
        at(f32::NEG_INFINITY, 3, LINEAR_FILTERS).expect(is(7.0)),
        at(3.0, 0, LINEAR_FILTERS)
            .named("integers are not blended")
            .given(|wave| wave.s[1] ^= (7 ^ 4) << 26)
            .expect(is(3.0)),
        at(3.0, 0, 0)
            .named("unbound")
            .given(|wave| wave.s[..8].fill(0))
            .expect(is(0.0)),
        border(1)
            .named("the border's alpha follows the swizzle")
            .given(move |wave| {
                row.swizzled("zwxx").bind(wave);
                wave.s[4] |= if row.is_gfx9() { 3 << 29 } else { 0 };
            })
            .expect(is(1.0)),
        border(3).named("a table of colours").unsupported(),
        at(3.0, 1 << 20, 0).named("FORCE_DEGAMMA").unsupported(),
        match generation {
            Generation::Cdna2 => unlike_filters.expect(is(2.5)),
            _ => unlike_filters.unsupported(),
        },
    ];
    if has(row.processor, "image_gather4_lz") {
        let square = Picture::new(
            row.processor,
            Kind::D2,
            [8, 4, 1],
            Format("32_32_32_32", "UINT"),
        );
        // Mesa moves the coordinates by half a texel to make up for this.
        let left: f32 = if generation < Generation::Gfx9 {
            3.0
        } else {
            2.0
        };
        let integers = (square
            .case("image_gather4_lz v[0:3], v[4:5], s[0:7], s[8:11] dmask:2 unorm"))
        .given(move |wave| {
            fill(square, wave);
            wave.s[8..12].fill(0);
            wave.v[4..6].fill([3f32.to_bits(); 64]);
        })
        .expect(move |wave| {
            for (index, step) in [0.0, 1.0, 1.0, 0.0].into_iter().enumerate() {
                wave.write(index, |_, _| (left + step).to_bits());
            }
        });
        cases.push(integers);
    }
    cases
}

fn levels(processor: Processor) -> Vec<Case> {
    let is_gfx9 = processor.generation() >= Generation::Gfx9;
    let lod = |lane: usize| lane as f32 / 16.0 - 0.53125;
    // The sampler has a bias of -0.25, and keeps the level within 0.125 to 1.75.
    let case = |name: &str, mip_filter: u32| {
        (Pyramid::new(processor).case(&format!("{name} v0, v[4:7], s[0:7], s[8:11] dmask:1 da")))
            .given(move |wave| {
                wave.s[8..12].copy_from_slice(&[0, 32 | 448 << 12, 0x3fc0 | mip_filter << 26, 0]);
                wave.v[4..7].fill([0.5f32.to_bits(); 64]);
                wave.v[7] = lanes(|lane| lod(lane).to_bits());
            })
    };
    let centre = move |level: f32| {
        let level = level as usize;
        Pyramid::index(is_gfx9, level, 32 >> level, 2 >> level) as f32
    };
    let gives = move |value: fn(&dyn Fn(f32) -> f32, f32) -> f32| {
        move |wave: &mut Wave| {
            wave.write(0, |_, lane| {
                value(&centre, (lod(lane) - 0.25).clamp(0.125, 1.75)).to_bits()
            })
        }
    };
    let mut cases = vec![
        case("image_sample", 1)
            .named("a level from derivatives")
            .unsupported(),
        case("image_sample", 0).expect(gives(|centre, _| centre(0.0))),
    ];
    if has(processor, "image_sample_l") {
        cases.push(case("image_sample_l", 1).expect(gives(|centre, lod| centre(lod + 0.5))));
        cases.push(case("image_sample_l", 2).expect(gives(|centre, lod| {
            centre(lod) * (1.0 - lod.fract()) + centre(lod + 1.0) * lod.fract()
        })));
    }
    cases
}
