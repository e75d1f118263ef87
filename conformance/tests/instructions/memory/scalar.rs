//! Scalar memory. It ignores EXEC, so every case runs with none of the lanes.

use gcnemu::FindingKind;
use gcnemu_isa_decode::{Generation, Generation::*, Processor};

use super::updates::{Operands, Update};
use super::{RAW, dword, registers, resource, set_dword};
use crate::harness::{Case, Wave, has, is_mnemonic};

const BYTES: usize = 2048;
const DATA: usize = 16;

/// s[0:1] points 256 bytes into the buffer, and s[4:7] describes its first `size` bytes.
fn case(code: &str, size: u32) -> Case {
    Case::new(code).buffer(BYTES).given(move |wave| {
        let address = wave.buffers[0].address;
        wave.set_pair(0, address + 256);
        wave.s[4..8].copy_from_slice(&resource(address, 0, size, RAW));
        (wave.s[2], wave.s[3], wave.m0, wave.exec) = (11, 3, 40, 0);
    })
}

/// Dwords from `end` on are out of range.
fn load(wave: &mut Wave, dwords: usize, start: usize, end: usize) {
    for (index, at) in (start..).step_by(4).take(dwords).enumerate() {
        wave.s[DATA + index] = if at < end {
            dword(&wave.buffers[0].bytes, at)
        } else {
            0
        };
    }
}

fn store(wave: &mut Wave, dwords: usize, start: usize, end: usize) {
    for (index, at) in (start..end).step_by(4).take(dwords).enumerate() {
        set_dword(&mut wave.buffers[0].bytes, at, wave.s[DATA + index]);
    }
}

/// How an offset is written on which chips, and the bytes that it comes to.
#[rustfmt::skip]
const OFFSETS: &[(&str, [Generation; 2], usize)] = &[
    ("5",              [Gfx6, Gfx7],  20),
    ("0x104",          [Gfx7, Gfx7],  1040),
    ("20",             [Gfx8, Cdna4], 20),
    // The two low bits of each part are dropped.
    ("23",             [Gfx8, Cdna4], 20),
    ("s2",             [Gfx6, Cdna4], 8),
    ("m0",             [Gfx8, Cdna4], 40),
    ("s2 offset:0x13", [Gfx9, Cdna4], 24),
];

fn transfers(processor: Processor) -> Vec<Case> {
    let mut cases = Vec::new();
    type Move = fn(&mut Wave, usize, usize, usize);
    for (verb, moved) in [("load", load as Move), ("store", store)] {
        for (dwords, suffix) in [(1, ""), (2, "x2"), (4, "x4"), (8, "x8"), (16, "x16")] {
            let mut add = |kind: &str, operands: String, start: usize, end: usize| {
                let name = format!("s_{kind}{verb}_dword{suffix}");
                if is_mnemonic(&name) && has(processor, &name) {
                    let code = format!("{name} {}, {operands}", registers('s', DATA, dwords));
                    let case = case(&code, end as u32);
                    cases.push(case.expect(move |wave| moved(wave, dwords, start, end)));
                }
            };
            for &(offset, [first, last], bytes) in OFFSETS {
                if (first..=last).contains(&processor.generation()) {
                    add("", format!("s[0:1], {offset}"), 256 + bytes, BYTES);
                    add("buffer_", format!("s[4:7], {offset}"), bytes, BYTES);
                    // Only the first three dwords are in range, then none.
                    add("buffer_", format!("s[4:7], {offset}"), bytes, bytes + 12);
                    add("buffer_", format!("s[4:7], {offset}"), bytes, bytes);
                }
            }
            if processor.generation() >= Gfx9 {
                add("", "s[0:1], -16".into(), 240, BYTES);
                add("", "s[0:1], 8 glc".into(), 264, BYTES);
                // Here the register counts in units of 64 bytes.
                add(
                    "scratch_",
                    "s[0:1], s3 offset:8".into(),
                    256 + 192 + 8,
                    BYTES,
                );
            }
        }
    }
    cases
}

fn atomic(update: Update, kind: &str, returns: bool, seed: u64) -> Option<Case> {
    let name = format!("s_{kind}{}", update.memory_name());
    let (bytes, dwords) = (update.bytes(), update.bytes() / 4);
    let data = registers('s', DATA, dwords * update.operands());
    let (place, at) = if kind.is_empty() {
        ("s[0:1]", 264)
    } else {
        ("s[4:7]", 8)
    };
    let code = format!(
        "{name} {data}, {place}, 8 {}",
        if returns { "glc" } else { "" }
    );
    let mut samples = update.samples(seed);
    let [old, data, second] = [0; 3].map(|_| samples());
    let second = if seed.is_multiple_of(2) { old } else { second };
    let put = move |into: &mut [u8], value: u64| {
        into[..bytes].copy_from_slice(&value.to_le_bytes()[..bytes])
    };
    let given = move |wave: &mut Wave| {
        put(&mut wave.buffers[0].bytes[at..], old);
        put(bytemuck::cast_slice_mut(&mut wave.s[DATA..]), data);
        put(
            bytemuck::cast_slice_mut(&mut wave.s[DATA + dwords..]),
            second,
        );
    };
    let new = update.in_cache(Operands { old, data, second }, Gfx9);
    is_mnemonic(&name).then(|| {
        case(&code, 16).given(given).expect(move |wave| {
            put(&mut wave.buffers[0].bytes[at..], new);
            if returns {
                put(bytemuck::cast_slice_mut(&mut wave.s[DATA..]), old);
            }
        })
    })
}

/// A load of four dwords, `present` bytes before the end of a buffer of `size`.
fn at_the_end(size: usize, present: usize) -> Case {
    Case::new("s_load_dwordx4 s[16:19], s[0:1], 0")
        .buffer(size)
        .given(move |wave| wave.set_pair(0, wave.buffers[0].address + (size - present) as u64))
}

fn rules() -> Vec<Case> {
    let widened = |size: usize| {
        at_the_end(size, 12)
            .named("LLVM loads three dwords that are aligned to 8 bytes as four")
            .expect(move |wave| load(wave, 4, size - 12, size))
    };
    vec![
        case("s_load_dword s16, s[0:1], 0", 0)
            .named("the low bits of the base are dropped")
            .given(|wave| wave.s[0] += 3)
            .expect(|wave| load(wave, 1, 256, BYTES)),
        case("s_buffer_load_dwordx8 s[16:23], s[4:7], s2", 3)
            .named("with a stride, the size is in records")
            .given(|wave| wave.s[5] |= 8 << 16)
            .expect(|wave| load(wave, 8, 8, 24)),
        widened(28),
        widened(20),
        at_the_end(24, 12).finds(FindingKind::OutOfBounds),
        at_the_end(24, 8).finds(FindingKind::OutOfBounds),
        at_the_end(16, 0).finds(FindingKind::OutOfBounds),
    ]
}

fn clock(name: &str) -> Case {
    let code = format!("{name} s[0:1]; s_waitcnt 0; .rept 50; s_nop 7; .endr; {name} s[2:3]");
    Case::new(code).check(|wave, last| {
        wave.s[..4].copy_from_slice(&last.s[..4]);
        match last.pair(2).checked_sub(last.pair(0)) {
            Some(1..100_000) => Ok(()),
            _ => Err("the clock does not advance".into()),
        }
    })
}

const WITHOUT_EFFECT: &[(&str, &str)] = &[
    ("s_dcache_inv", ""),
    ("s_dcache_inv_vol", ""),
    ("s_dcache_wb", ""),
    ("s_dcache_wb_vol", ""),
    ("s_dcache_discard", "s[0:1], 0"),
    ("s_dcache_discard_x2", "s[0:1], s2"),
    ("s_atc_probe", "7, s[0:1], 0"),
    ("s_atc_probe_buffer", "7, s[4:7], 0"),
];

pub fn cases(processor: Processor) -> Vec<Case> {
    let mut cases = transfers(processor);
    cases.extend(rules());
    let clocks = ["s_memtime", "s_memrealtime"].into_iter();
    cases.extend(clocks.filter(|name| has(processor, name)).map(clock));
    for (name, operands) in WITHOUT_EFFECT.iter().filter(|row| has(processor, row.0)) {
        cases.push(case(&format!("{name} {operands}"), 16));
    }
    if processor.generation() >= Gfx9 {
        for update in Update::all() {
            for (kind, returns) in [
                ("", false),
                ("", true),
                ("buffer_", false),
                ("buffer_", true),
            ] {
                cases.extend(atomic(
                    update,
                    kind,
                    returns,
                    cases.len() as u64 + 64 * u64::from(processor.elf_machine()),
                ));
            }
        }
        let outside = case("s_buffer_atomic_add s16, s[4:7], 16 glc", 16);
        cases.push(outside.expect(|wave| wave.s[DATA] = 0));
    }
    cases
}
