//! A property test of the fast paths: whatever pattern the addresses have, and however near the
//! edge of their memory they lie, every level gives the model's result or the same finding.

use gcnemu_conformance::{Random, full};
use gcnemu_isa_decode::Processor;

use super::access::Access;
use super::data_share::{PAIRS, pair};
use super::form::{Form, Space};
use super::transfers::WIDTHS;
use super::updates::Update;
use crate::harness::{Case, LANES, lanes};

/// Distances from the lowest address, in elements or else in bytes.
fn pattern(random: &mut Random, bytes: usize, size: usize) -> [usize; LANES] {
    let quarters: [usize; 4] = std::array::from_fn(|_| random.below(24));
    let (stride, stray) = (2 + random.below(3), random.below(LANES));
    match random.below(12) {
        0 | 1 => lanes(|lane| lane * bytes),
        2 => lanes(|lane| lane * stride * bytes),
        3 => [0; LANES],
        4 => lanes(|lane| (LANES - 1 - lane) * bytes),
        // A run for each quarter of the wave, then a window of about 16 dwords for each.
        5 => lanes(|lane| (quarters[lane / 16] + lane % 16) * bytes),
        6 => lanes(|lane| 4 * (quarters[lane / 16] + lane % 16 * stride % (13 + stride))),
        // A run but for one lane, then elements that overlap.
        7 => lanes(|lane| (lane + usize::from(lane == stray)) * bytes),
        8 => lanes(|lane| lane * (stride - 1)),
        9 => lanes(|_| random.below(size / bytes) * bytes),
        // Any bytes of a window, and one lane around its end.
        10 => lanes(|lane| match lane % 16 {
            0 => quarters[lane / 16],
            _ if lane == stray => quarters[lane / 16] + 60 + random.below(6),
            _ => quarters[lane / 16] + random.below(61),
        }),
        _ => lanes(|_| random.below(size - bytes)),
    }
}

fn exec(random: &mut Random) -> u64 {
    let lane = random.below(LANES);
    match random.below(16) {
        0..6 => u64::MAX,
        6 => 0,
        7 => 1 << lane,
        8 | 9 => u64::MAX >> lane,
        10 => u64::MAX << lane,
        11 => !(0xffff << (lane & 48)),
        12 => !(1 << lane),
        _ => random.u64(),
    }
}

/// Lanes that move `bytes` at multiples of `alignment`, and then as much again `beyond` those.
fn access(
    processor: Processor,
    form: Form,
    [bytes, alignment, beyond]: [usize; 3],
    random: &mut Random,
) -> Access {
    let (exec, size) = (exec(random), form.space().size());
    let mut distances = pattern(random, bytes, size);
    if form.space() == Space::Scratch {
        distances = distances.map(|distance| distance % (size / 2));
    }
    let active = (0..LANES).filter(|lane| exec >> lane & 1 != 0);
    let active = active.map(|lane| distances[lane] as i64);
    let first = -active.clone().min().unwrap_or(0);
    let last = size as i64 - (bytes + beyond) as i64 - active.max().unwrap_or(0);
    let nudge = *random.pick(&[1, 2, 4, 4, bytes as i64]);
    let inside = first + random.below((last - first).max(1) as usize) as i64;
    let start = match random.below(12) {
        0 | 1 => first,
        2 => first - nudge,
        3 => first + nudge,
        4 | 5 => last,
        6 => last & !3,
        7 => last + nudge,
        8 => last - nudge,
        9 => inside,
        _ => inside & !15,
    };
    // The address of an inactive lane must not matter.
    let wild = random.chance(30);
    let position = |lane: usize| match exec >> lane & 1 {
        0 if wild && form != Form::ScratchBySgpr => random.u32() as i32 as i64 / 4,
        _ => (start + distances[lane] as i64) & -(alignment as i64),
    };
    let access = Access::new(processor, form, position);
    let offset = if random.chance(50) { access.offset } else { 0 };
    Access {
        exec,
        offset,
        is_coherent: random.chance(25),
        ..access
    }
}

pub fn cases(processor: Processor) -> Vec<Case> {
    let mut random = Random::new(processor.elf_machine().into());
    let (forms, updates) = (Form::all(processor), Update::all());
    let mut cases = Vec::new();
    while cases.len() < if full() { 5000 } else { 300 } {
        let form = *random.pick(&forms);
        let is_scratch = form.space() == Space::Scratch;
        cases.extend(if random.chance(8) {
            let &(name, bytes, scale) = random.pick(PAIRS);
            let offsets = [0; 2].map(|_| random.below(if scale > 8 { 3 } else { 20 }));
            let alignment = if name.contains("xchg") { bytes } else { 1 };
            let reach = [bytes, alignment, offsets[0].max(offsets[1]) * scale];
            let access = access(processor, Form::Share(Space::Lds), reach, &mut random);
            Some(pair(access, (name, bytes, scale), offsets))
        } else if random.chance(20) && !is_scratch {
            let update = *random.pick(&updates);
            let access = access(
                processor,
                form,
                [update.bytes(), update.bytes(), 0],
                &mut random,
            );
            access.atomic(update, random.chance(50), random.u64())
        } else {
            let width = *random.pick(WIDTHS);
            let access = access(processor, form, [width.bytes, 1, 0], &mut random);
            match form.space() == Space::Global && random.chance(80) {
                true => access.rehearsed(width.bytes).transfer(width),
                false => access.transfer(width),
            }
        });
    }
    cases.extend(streams(processor, &mut random));
    cases
}

/// A run of all lanes, which has a path of its own, against each end of a buffer and just past it.
fn streams(processor: Processor, random: &mut Random) -> Vec<Case> {
    let forms = Form::all(processor).into_iter();
    let mut cases = Vec::new();
    for form in forms.filter(|form| form.space() == Space::Global) {
        for place in 0..8 {
            let width = *random.pick(WIDTHS);
            let last = (Space::Global.size() - LANES * width.bytes) as i64;
            let start = [0, -1, last, last + 1][place % 4];
            let access = Access {
                exec: u64::MAX,
                ..Access::new(processor, form, |lane| start + (lane * width.bytes) as i64)
            };
            cases.extend(access.rehearsed(width.bytes).transfer(width));
        }
    }
    cases
}
