//! `buffer_*_format_*` and `tbuffer_*`.

use gcnemu::FindingKind;
use gcnemu_isa_decode::{Generation, Opcode, Processor};

use super::model::{Format, Registers, swizzle_bits, unselect};
use super::{EXEC, has_every_format, vgprs};
use crate::harness::{Case, Wave, lanes};

const STRIDE: usize = 20;
/// The lanes after these are out of range.
const RECORDS: usize = 60;
const BYTES: Format = Format("8_8_8_8", "UNORM");

pub fn cases(processor: Processor) -> Vec<Case> {
    let mut cases = Vec::new();
    let mnemonics = Opcode::ALL
        .iter()
        .filter_map(|opcode| opcode.mnemonic(processor));
    for name in mnemonics.filter(|name| name.contains("_format_")) {
        for (format, swizzle) in [
            (BYTES, "zyxw"),
            (Format("32_32_32", "FLOAT"), "xyz1"),
            (Format("32_32", "SINT"), "y0x1"),
            (Format("32", "UINT"), "xxxx"),
        ] {
            cases.push(access(processor, name, format, swizzle));
        }
    }
    if has_every_format(processor) {
        for format in Format::all(processor, 1..15)
            .into_iter()
            .filter(|format| format.1 != "SRGB")
        {
            for kind in ["buffer", "tbuffer"] {
                cases.push(access(
                    processor,
                    &format!("{kind}_load_format_xyzw"),
                    format,
                    "xyzw",
                ));
                let store = access(
                    processor,
                    &format!("{kind}_store_format_xyzw"),
                    format,
                    "xyzw",
                );
                cases.push(if format.is_writable() || format.0.starts_with("32") {
                    store
                } else {
                    store.unsupported()
                });
            }
        }
    }
    cases.extend(known_answers());
    cases.extend(ranges(processor));
    cases
}

/// Puts the resource in `s[0:3]`.
fn bind(wave: &mut Wave, stride: usize, records: usize, format: Format, swizzle: &str) {
    let (data, number) = format.codes();
    wave.set_pair(0, wave.buffers[0].address | (stride as u64) << 48);
    (wave.s[2], wave.s[3]) = (
        records as u32,
        swizzle_bits(swizzle) | number << 12 | data << 15,
    );
}

/// Each lane moves the element at offset 4 of its own record.
fn access(processor: Processor, name: &str, format: Format, swizzle: &'static str) -> Case {
    let (registers, count) = (
        Registers::of(processor, name),
        name.rsplit('_').next().unwrap().len(),
    );
    let (is_typed, is_store) = (name.starts_with('t'), name.contains("store"));
    let own_format = match is_typed {
        true => format!(
            "format:[BUF_DATA_FORMAT_{},BUF_NUM_FORMAT_{}]",
            format.0, format.1
        ),
        false => String::new(),
    };
    let data = vgprs(0, registers.count(count));
    let records = RECORDS
        * if processor.generation() == Generation::Gfx8 {
            STRIDE
        } else {
            1
        };
    let (bound, used) = match is_typed {
        true => (
            Format("16", "SINT"),
            ["x000", "xy00", "xyz0", "xyzw"][format.widths().len() - 1],
        ),
        false => (format, swizzle),
    };
    Case::new(format!(
        "{name} {data}, v4, s[0:3], 0 {own_format} idxen offset:4"
    ))
    .named(format!("{format:?} {swizzle}"))
    .buffer(RECORDS * STRIDE)
    .given(move |wave| {
        bind(wave, STRIDE, records, bound, swizzle);
        (wave.v[4], wave.exec) = (lanes(|lane| lane as u32), EXEC);
        if registers == Registers::Dwords {
            format.values_to_store(wave);
        }
    })
    .expect(move |wave| {
        for lane in wave.active() {
            let at = lane * STRIDE + 4;
            if !is_store {
                let element = (lane < RECORDS).then(|| format.read(&wave.buffers[0].bytes[at..]));
                let components = format.select(used, element.unwrap_or([0; 4]));
                registers.put(wave, lane, &components[..count], format);
            } else if lane < RECORDS {
                let given =
                    |index| (index < count).then(|| registers.get(wave, lane, index, format));
                let components = std::array::from_fn(|index| given(index).unwrap_or(0));
                format.write(unselect(used, components), &mut wave.buffers[0].bytes[at..]);
            }
        }
    })
}

/// Worked out from the layouts that Vulkan gives these formats, both ways.
fn known_answers() -> Vec<Case> {
    let known: [(Format, u32, [f32; 4]); 5] = [
        (BYTES, 0xff33_0066, [0.4, 0.0, 0.2, 1.0]),
        (Format("16_16", "SNORM"), 0x8001_7fff, [1.0, -1.0, 0.0, 1.0]),
        (Format("16_16", "FLOAT"), 0xc100_3800, [0.5, -2.5, 0.0, 1.0]),
        (
            Format("2_10_10_10", "UNORM"),
            0x4000_03ff,
            [1.0, 0.0, 0.0, 1.0 / 3.0],
        ),
        (
            Format("10_11_11", "FLOAT"),
            0x7020_03c0,
            [1.0, 2.0, 0.5, 1.0],
        ),
    ];
    let case = |(format, bits, values): (Format, u32, [f32; 4])| {
        let code = "buffer_load_format_xyzw v[0:3], off, s[0:3], 0; s_waitcnt 0
                    buffer_store_format_xyzw v[0:3], off, s[0:3], 4";
        Case::new(code)
            .named(format!("{format:?}"))
            .buffer(8)
            .given(move |wave| {
                bind(wave, 0, 8, format, "xyzw");
                wave.buffers[0].bytes[..4].copy_from_slice(&bits.to_le_bytes());
            })
            .expect(move |wave| {
                (0..4).for_each(|index| wave.write(index, |_, _| values[index].to_bits()));
                wave.buffers[0].bytes.copy_within(..4, 4);
            })
    };
    known.map(case).into()
}

fn ranges(processor: Processor) -> Vec<Case> {
    let pair = Format("32_32", "UINT");
    let load = || Case::new("buffer_load_format_xy v[0:1], off, s[0:3], 0 offset:4").buffer(16);
    let store = || Case::new("buffer_store_format_xy v[0:1], off, s[0:3], 0 offset:4").buffer(16);
    let partly_inside = move |wave: &mut Wave| bind(wave, 0, 8, pair, "x100");
    let unbound = |wave: &mut Wave| wave.s[..4].fill(0);
    let set = |x: u32, y: u32| move |wave: &mut Wave| (wave.v[0], wave.v[1]) = ([x; 64], [y; 64]);
    let bad_format = |wave: &mut Wave| bind(wave, 0, 16, Format("8_8", "FLOAT"), "xyzw");
    let mut cases = vec![
        load()
            .named("an element is checked whole")
            .given(partly_inside)
            .expect(set(0, 1)),
        store()
            .named("an element is checked whole")
            .given(partly_inside),
        load().named("unbound").given(unbound).expect(set(0, 0)),
        store().named("unbound").given(unbound),
        load().given(bad_format).unsupported(),
        load()
            .named("no active lane")
            .given(bad_format)
            .given(|wave| wave.exec = 0),
        load()
            .given(move |wave| bind(wave, 0, 16, pair, "x?00"))
            .unsupported(),
        Case::new("buffer_store_format_x v0, off, s[0:3], 0 offset:12")
            .buffer(16)
            .given(move |wave| bind(wave, 0, 64, pair, "xy00"))
            .finds(FindingKind::OutOfBounds),
        Case::new("buffer_load_format_x v1, s[0:3], 0 offen lds")
            .buffer(64)
            .lds(512)
            .given(|wave| {
                bind(wave, 0, 64, Format("8", "USCALED"), "x000");
                (wave.v[1], wave.m0) = (lanes(|lane| lane as u32), 256);
            })
            .expect(|wave| {
                let floats = lanes(|lane| f32::from(wave.buffers[0].bytes[lane]));
                wave.lds[256..].copy_from_slice(bytemuck::cast_slice(&floats));
            }),
    ];
    if processor.generation() < Generation::Gfx8 {
        let far = Case::new("buffer_load_format_x v0, v[2:3], s[0:3], 0 addr64")
            .buffer(64)
            .given(|wave| {
                bind(wave, 0, 0, Format("8", "SINT"), "x000");
                (wave.v[2], wave.v[3]) = (lanes(|lane| lane as u32), [0; 64]);
            })
            .expect(|wave| wave.write(0, |wave, lane| wave.buffers[0].bytes[lane] as i8 as u32));
        cases.push(far);
    }
    cases
}
