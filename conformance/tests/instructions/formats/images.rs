//! The image instructions that have no sampler.

use gcnemu::FindingKind;
use gcnemu_conformance::Random;
use gcnemu_isa_decode::{Generation, Opcode, Processor};

use super::model::{Format, Registers, unselect};
use super::picture::{KINDS, Kind, Picture, Pyramid, put_address};
use super::{has_every_format, vgprs};
use crate::harness::{Case, LANES, Wave, lanes};

const SIZE: [usize; 3] = [7, 5, 3];
const BYTES: Format = Format("8_8_8_8", "UNORM");

pub fn cases(processor: Processor) -> Vec<Case> {
    let generation = processor.generation();
    let picture = |kind, format| Picture::new(processor, kind, SIZE, format);
    let mut cases = Vec::new();
    for name in [
        "image_load",
        "image_load_mip",
        "image_store",
        "image_store_mip",
    ] {
        for (kind, mask) in KINDS.into_iter().zip([1, 15, 9, 6, 13]) {
            let mut add = |format, modifier| {
                cases.push(transfer(
                    picture(kind, format).swizzled("zyxw"),
                    name,
                    mask,
                    modifier,
                ))
            };
            add(BYTES, "");
            if generation >= Generation::Gfx8 {
                add(Format("16_16_16_16", "SNORM"), "d16");
                add(Format("32_32_32_32", "FLOAT"), "d16");
            }
            if generation >= Generation::Gfx9 {
                add(Format("16_16", "SINT"), "a16");
            }
        }
        for data in ["8", "16", "8_8_8_8", "32_32_32_32"] {
            let picture = picture(Kind::D2, Format(data, "UNORM")).swizzled("1xxx");
            let mask = if picture.format.bytes() == 16 { 11 } else { 1 };
            cases.push(transfer(picture, &format!("{name}_pck"), mask, ""));
            if name.contains("load") {
                cases.push(transfer(picture, &format!("{name}_pck_sgn"), mask, ""));
            }
        }
    }
    if has_every_format(processor) {
        for format in Format::all(processor, (1..20).filter(|&code| code != 13)) {
            let picture = picture(Kind::D2, format);
            cases.push(transfer(picture, "image_load", 15, ""));
            if format.is_writable() {
                cases.push(transfer(picture.swizzled("yzx1"), "image_store", 15, ""));
            }
        }
    }
    let mnemonics = Opcode::ALL
        .iter()
        .filter_map(|opcode| opcode.mnemonic(processor));
    for operation in mnemonics.filter_map(|name| name.strip_prefix("image_atomic_")) {
        cases.push(atomic(
            picture(Kind::D2, Format("32", "UINT")),
            operation,
            true,
        ));
        cases.push(atomic(
            picture(Kind::D3, Format("32_32", "UINT")),
            operation,
            true,
        ));
        cases.push(atomic(
            picture(Kind::D1Array, Format("32", "SINT")),
            operation,
            false,
        ));
    }
    cases.extend(KINDS.map(|kind| info(picture(kind, BYTES))));
    cases.extend(levels(processor));
    cases.push(coordinate_that_looks_like_an_address(processor));
    cases.extend(bad_descriptors(picture(Kind::D2, BYTES)));
    cases
}

/// A lane's position and level. Several lanes share some, and some are outside the image.
fn place(picture: Picture, lane: usize) -> ([usize; 3], usize) {
    let mut random = Random::new(lane as u64);
    let mut position = [0; 3];
    for &axis in picture.axes() {
        position[axis] = random.below(picture.size[axis] + 1);
    }
    (position, usize::from(lane % 8 == 7))
}

fn addressed(picture: Picture, code: String) -> Case {
    let (has_level, a16) = (code.contains("_mip"), code.contains("a16"));
    picture.case(code).given(move |wave| {
        for lane in 0..LANES {
            let (position, level) = place(picture, lane);
            let mut parts: Vec<u32> = picture
                .axes()
                .iter()
                .map(|&axis| position[axis] as u32)
                .collect();
            parts.extend(has_level.then_some(level as u32));
            put_address(wave, lane, 4, &parts, a16);
        }
    })
}

fn offset(picture: Picture, lane: usize, has_level: bool) -> Option<usize> {
    let (position, level) = place(picture, lane);
    let is_inside = (0..3).all(|axis| position[axis] < picture.size[axis]);
    (is_inside && (level == 0 || !has_level)).then(|| picture.offset(position))
}

fn transfer(picture: Picture, name: &str, mask: usize, modifier: &str) -> Case {
    let registers = Registers::of(picture.processor, modifier);
    let (is_store, has_level) = (name.contains("store"), name.contains("_mip"));
    let mut chosen: Vec<usize> = (0..4).filter(|index| mask >> index & 1 != 0).collect();
    if is_store && registers != Registers::Dwords {
        chosen = (0..chosen.len()).collect();
    }
    // A packed instruction sees a texel as one integer, or as dwords.
    let number = if name.ends_with("sgn") {
        "SINT"
    } else {
        "UINT"
    };
    let (format, swizzle) = match (name.contains("pck"), picture.format.bytes()) {
        (false, _) => (picture.format, picture.swizzle),
        (true, 4) => (Format("32", number), "xyzw"),
        (true, _) => (Format(picture.format.0, number), "xyzw"),
    };
    let saturates = !name.contains("pck");
    let (data, flags) = (
        vgprs(0, registers.count(chosen.len())),
        picture.modifiers(modifier),
    );
    addressed(
        picture,
        format!("{name} {data}, v4, s[0:7] dmask:{mask} unorm {flags}"),
    )
    .given(move |wave| {
        if registers == Registers::Dwords {
            format.values_to_store(wave);
        }
    })
    .expect(move |wave| {
        for lane in wave.active() {
            let at = offset(picture, lane, has_level);
            if !is_store {
                let texel = at.map_or([0; 4], |at| format.read(&wave.buffers[0].bytes[at..]));
                let components = format.select(swizzle, texel);
                let values: Vec<u32> = chosen.iter().map(|&index| components[index]).collect();
                registers.put(wave, lane, &values, format);
            } else if let Some(at) = at {
                let mut components = [0; 4];
                for (index, &component) in chosen.iter().enumerate() {
                    components[component] = registers.get(wave, lane, index, format);
                }
                let memory = &mut wave.buffers[0].bytes[at..][..format.bytes()];
                match saturates {
                    true => format.write(unselect(swizzle, components), memory),
                    false => {
                        memory.copy_from_slice(&bytemuck::bytes_of(&components)[..format.bytes()])
                    }
                }
            }
        }
    })
}

fn atomic(picture: Picture, operation: &'static str, returns: bool) -> Case {
    let (bytes, compares) = (picture.format.bytes(), operation.ends_with("cmpswap"));
    let (dwords, glc) = (bytes / 4, if returns { "glc" } else { "" });
    let count = dwords << usize::from(compares);
    let (data, mask, flags) = (vgprs(0, count), (1 << count) - 1, picture.modifiers(glc));
    // Few values, so that comparisons go both ways.
    let value = move |random: &mut Random| {
        match random.below(6) as i64 - 3 {
            small if !operation.starts_with('f') => small as u64,
            small if bytes == 4 => (small as f32 + 0.5).to_bits().into(),
            small => (small as f64 + 0.5).to_bits(),
        }
        .to_le_bytes()
    };
    let spare = 64 - 8 * bytes;
    let signed = move |bits: u64| (bits << spare) as i64 >> spare;
    let float = move |bits: u64| match bytes {
        4 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    };
    addressed(
        picture,
        format!("image_atomic_{operation} {data}, v4, s[0:7] dmask:{mask} unorm {flags}"),
    )
    .given(move |wave| {
        let mut random = Random::new(3);
        for texel in wave.buffers[0].bytes.chunks_mut(bytes) {
            texel.copy_from_slice(&value(&mut random)[..bytes]);
        }
        for (lane, first) in (0..LANES).flat_map(|lane| [(lane, 0), (lane, dwords)]) {
            wave.set_wide(first, lane, u64::from_le_bytes(value(&mut random)));
        }
    })
    .expect(move |wave| {
        for lane in wave.active() {
            let [data, compared] =
                [0, dwords].map(|first| wave.wide(first, lane) << spare >> spare);
            let mut before = [0; 8];
            if let Some(at) = offset(picture, lane, false) {
                let texel = &mut wave.buffers[0].bytes[at..][..bytes];
                before[..bytes].copy_from_slice(texel);
                let old = u64::from_le_bytes(before);
                let replace_if = |condition: bool| if condition { data } else { old };
                let new = match operation {
                    "swap" => data,
                    "cmpswap" | "fcmpswap" => replace_if(old == compared),
                    "add" => old.wrapping_add(data),
                    "sub" => old.wrapping_sub(data),
                    "rsub" => data.wrapping_sub(old),
                    "smin" => replace_if(signed(data) < signed(old)),
                    "smax" => replace_if(signed(data) > signed(old)),
                    "umin" => old.min(data),
                    "umax" => old.max(data),
                    "fmin" => replace_if(float(data) < float(old)),
                    "fmax" => replace_if(float(data) > float(old)),
                    "and" => old & data,
                    "or" => old | data,
                    "xor" => old ^ data,
                    "inc" => {
                        if old < data {
                            old + 1
                        } else {
                            0
                        }
                    }
                    "dec" => {
                        if (1..=data).contains(&old) {
                            old - 1
                        } else {
                            data
                        }
                    }
                    _ => panic!("no model of image_atomic_{operation}"),
                };
                texel.copy_from_slice(&new.to_le_bytes()[..bytes]);
            }
            for dword in (0..dwords).filter(|_| returns) {
                wave.v[dword][lane] = u32::from_le_bytes(before.as_chunks().0[dword]);
            }
        }
    })
}

/// The view has levels 1 and 2, and the layout does not matter.
fn info(picture: Picture) -> Case {
    let sizes = match picture.kind {
        Kind::D1 => [[3, 1, 1], [1, 1, 1]],
        Kind::D2 | Kind::D3 => [[3, 2, 1], [1, 1, 1]],
        Kind::D1Array => [[3, 3, 1], [1, 3, 1]],
        Kind::D2Array => [[3, 2, 3], [1, 1, 3]],
    };
    let flags = picture.modifiers("");
    (picture.case(format!(
        "image_get_resinfo v[0:3], v4, s[0:7] dmask:15 {flags}"
    )))
    .given(|wave| {
        wave.s[3] |= 1 << 12 | 2 << 16 | 5 << 20;
        wave.v[4] = lanes(|lane| lane as u32 % 3);
    })
    .expect(move |wave| {
        for axis in 0..3 {
            wave.write(axis, |_, lane| {
                sizes.get(lane % 3).map_or(0, |size| size[axis])
            });
        }
        wave.write(3, |_, _| 2);
    })
}

/// The instruction does not say that it reads a second coordinate, which must not be put off past it.
fn coordinate_that_looks_like_an_address(processor: Processor) -> Case {
    let is_gfx9 = processor.generation() >= Generation::Gfx9;
    let shift = match processor.generation() >= Generation::Gfx8 {
        true => "v_lshlrev_b64 v[4:5], 0, v[4:5]",
        false => "v_lshl_b64 v[4:5], v[4:5], 0",
    };
    let load = "image_load v0, v[4:7], s[0:7] dmask:1 unorm da";
    (Pyramid::new(processor).case(&format!("v_ashrrev_i32 v5, 31, v4; {load}; {shift}")))
        .given(|wave| (wave.v[4], wave.v[5], wave.v[6]) = (lanes(|x| x as u32), [1; 64], [0; 64]))
        .expect(move |wave| {
            wave.write(0, |_, x| {
                (Pyramid::index(is_gfx9, 0, x, 0) as f32).to_bits()
            });
            wave.write(5, |_, _| 0);
        })
}

fn levels(processor: Processor) -> Vec<Case> {
    let is_gfx9 = processor.generation() >= Generation::Gfx9;
    let from_level = |first: usize| {
        (Pyramid::new(processor).case("image_load_mip v0, v[4:7], s[0:7] dmask:1 unorm da"))
            .given(move |wave| {
                wave.s[3] |= (first as u32) << 12;
                (wave.v[4], wave.v[5]) =
                    (lanes(|lane| lane as u32), lanes(|lane| lane as u32 / 4 % 2));
                (wave.v[6], wave.v[7]) = ([0; 64], lanes(|lane| lane as u32 % 4));
            })
            .expect(move |wave| {
                wave.write(0, |_, x| match (first + x % 4, x / 4 % 2) {
                    (level @ ..3, y) if x < 64 >> level && y < 4 >> level => {
                        (Pyramid::index(is_gfx9, level, x, y) as f32).to_bits()
                    }
                    _ => 0,
                })
            })
    };
    vec![from_level(0), from_level(1)]
}

fn bad_descriptors(picture: Picture) -> Vec<Case> {
    let generation = picture.processor.generation();
    let with = |code: &str| addressed(picture, code.into());
    let load = || with("image_load v0, v4, s[0:7] dmask:1 unorm");
    let store = || with("image_store v0, v4, s[0:7] dmask:1 unorm");
    let flip = |word: usize, bits: u32| move |wave: &mut Wave| wave.s[word] ^= bits;
    let unbound = |wave: &mut Wave| wave.s[..8].fill(0);
    let mut cases = vec![
        load()
            .named("unbound")
            .given(unbound)
            .expect(|wave| wave.write(0, |_, _| 0)),
        store().named("unbound").given(unbound),
        load()
            .named("wrong base")
            .given(flip(0, 1 << 16))
            .finds(FindingKind::OutOfBounds),
        store()
            .named("wrong pitch")
            .given(flip(4, 64 << 13))
            .finds(FindingKind::OutOfBounds),
        with("image_load v0, v255, s[0:7] dmask:1 unorm").finds(FindingKind::RegisterLimit),
        load().named("tiled").given(flip(3, 5 << 20)).unsupported(),
        load()
            .named("cube")
            .given(flip(3, (9 ^ 11) << 28))
            .unsupported(),
        load()
            .named("multisampled")
            .given(flip(3, (9 ^ 14) << 28))
            .unsupported(),
        load()
            .named("a buffer")
            .given(flip(3, 9 << 28))
            .unsupported(),
        load()
            .named("BC1")
            .given(flip(1, (10 ^ 35) << 20))
            .unsupported(),
        store().named("sRGB").given(flip(1, 9 << 26)).unsupported(),
        with("image_load v0, v4, s[0:7] dmask:1 unorm lwe").unsupported(),
        with("image_atomic_add v[0:1], v4, s[0:7] dmask:3 unorm").unsupported(),
    ];
    if generation >= Generation::Gfx8 {
        cases.push(
            load()
                .named("compressed")
                .given(flip(6, 1 << 21))
                .unsupported(),
        );
    }
    if generation < Generation::Cdna2 {
        cases.push(with("image_load v[0:1], v4, s[0:7] dmask:1 unorm tfe").unsupported());
    }
    if generation < Generation::Gfx9 {
        // Seven texels by five are padded to the pitch that the picture has.
        cases.push(transfer(picture, "image_load", 15, "r128").given(|wave| wave.s[4..8].fill(!0)));
    }
    cases
}
