//! Instructions that move data between lanes: DPP, swizzles, permutes, and access to single lanes.

use gcnemu_conformance::Random;
use gcnemu_isa_decode::{Generation, Processor};

use crate::harness::{Case, LANES, Wave, has, lanes};
use crate::memory::SOME_LANES;

/// The lane that each lane reads, if there is one.
type Sources = [Option<usize>; LANES];

/// Rearranges each group of `size` lanes alike.
fn in_groups(size: usize, rearrange: impl Fn(&mut [Option<usize>])) -> Sources {
    let mut sources = lanes(Some);
    sources.chunks_mut(size).for_each(rearrange);
    sources
}

fn picked(size: usize, pick: impl Fn(usize) -> usize) -> Sources {
    lanes(|lane| Some(lane - lane % size + pick(lane % size)))
}

/// To the left is towards lane 0.
fn moves(scope: &str, size: usize, by: usize) -> [(String, Sources); 3] {
    let left = in_groups(size, |group| {
        group[..by].fill(None);
        group.rotate_left(by);
    });
    let right = in_groups(size, |group| {
        group.rotate_right(by);
        group[..by].fill(None);
    });
    let rotated = in_groups(size, |group| group.rotate_right(by));
    [("shl", left), ("shr", right), ("ror", rotated)]
        .map(|(name, sources)| (format!("{scope}_{name}:{by}"), sources))
}

fn controls(processor: Processor) -> Vec<(String, Sources)> {
    let broadcast = |sources: [Option<usize>; 4]| lanes(|lane| sources[lane / 16]);
    let named = [
        ("wave_rol:1", in_groups(LANES, |wave| wave.rotate_left(1))),
        ("row_mirror", in_groups(16, <[_]>::reverse)),
        ("row_half_mirror", in_groups(8, <[_]>::reverse)),
        (
            "row_bcast:15",
            broadcast([None, Some(15), Some(31), Some(47)]),
        ),
        ("row_bcast:31", broadcast([None, None, Some(31), Some(31)])),
    ];
    let mut controls: Vec<_> = named
        .map(|(name, sources)| (name.to_owned(), sources))
        .into();
    controls.extend(moves("wave", LANES, 1));
    controls.extend((1..16).flat_map(|by| moves("row", 16, by)));
    // Each processor takes its share of the 256.
    let share = (0..256)
        .skip(processor.generation() as usize % 4)
        .step_by(5);
    controls.extend(share.map(|number| {
        let picks = [1, 4, 16, 64].map(|weight| number / weight % 4);
        (
            format!("quad_perm:{picks:?}"),
            picked(4, |lane| picks[lane]),
        )
    }));
    if processor.generation() >= Generation::Cdna2 {
        controls.extend((0..16).map(|lane| (format!("row_newbcast:{lane}"), picked(16, |_| lane))));
    }
    controls
}

/// A source that is missing or inactive reads as 0 with `bound_ctrl`, and else disables the lane.
fn dpp(
    control: &str,
    sources: Sources,
    [rows, banks]: [usize; 2],
    bound: bool,
    exec: u64,
    dst: usize,
) -> Case {
    let bound_ctrl = if bound { "bound_ctrl:1" } else { "" };
    let modifiers = format!("{control} row_mask:{rows} bank_mask:{banks} {bound_ctrl}");
    // The second instruction shows that the masks apply to the first alone.
    Case::new(format!(
        "v_xor_b32_dpp v{dst}, v1, v2 {modifiers}; v_mov_b32 v3, v2"
    ))
    .given(move |wave| wave.exec = exec)
    .expect(move |wave| {
        wave.write(3, |wave, lane| wave.v[2][lane]);
        wave.write(dst, |wave, lane| {
            let enabled = rows & 1 << (lane / 16) != 0 && banks & 1 << (lane % 16 / 4) != 0;
            match active(wave, sources[lane]) {
                Some(source) if enabled => wave.v[1][source] ^ wave.v[2][lane],
                None if enabled && bound => wave.v[2][lane],
                _ => wave.v[dst][lane],
            }
        });
    })
}

fn active(wave: &Wave, lane: Option<usize>) -> Option<usize> {
    lane.filter(|lane| wave.exec >> lane & 1 != 0)
}

/// v1 is 100 more than the lane's number, and v0 is 0xdead.
fn known_move(modifiers: &str, value: fn(usize) -> usize) -> Case {
    Case::new(format!("v_mov_b32_dpp v0, v1 {modifiers}"))
        .given(|wave| (wave.v[0], wave.v[1]) = ([0xdead; LANES], lanes(|lane| 100 + lane as u32)))
        .expect(move |wave| wave.v[0] = lanes(|lane| value(lane) as u32))
}

fn dpp_cases(processor: Processor) -> Vec<Case> {
    let mut random = Random::new(processor.elf_machine().into());
    let mut cases = vec![
        known_move(
            "row_shr:1",
            |lane| if lane % 16 == 0 { 0xdead } else { 99 + lane },
        ),
        known_move("row_shr:1 bound_ctrl:0", |lane| {
            if lane % 16 == 0 { 0 } else { 99 + lane }
        })
        .named("`bound_ctrl:0` sets the bit too"),
        known_move("wave_ror:1", |lane| if lane == 0 { 163 } else { 99 + lane }),
        known_move("row_bcast:15 row_mask:0xa", |lane| {
            [0xdead, 115, 0xdead, 147][lane / 16]
        }),
        Case::new("v_add_f32_dpp v0, -v1, |v2| row_mirror")
            .named("signs apply to the moved value")
            .given(|wave| {
                (wave.v[1], wave.v[2]) = (
                    lanes(|lane| (lane as f32).to_bits()),
                    [(-100f32).to_bits(); LANES],
                )
            })
            .expect(|wave| wave.v[0] = lanes(|lane| (100.0 - (lane ^ 15) as f32).to_bits())),
    ];
    for (control, sources) in controls(processor) {
        cases.push(dpp(&control, sources, [15; 2], false, u64::MAX, 1));
        for bound in [false, true] {
            let masks = [0; 2].map(|_| random.below(16) | random.below(16));
            cases.push(dpp(
                &control,
                sources,
                masks,
                bound,
                random.u64() | random.u64(),
                0,
            ));
        }
    }
    if processor.generation() >= Generation::Cdna2 {
        let case = Case::new("v_ceil_f64_dpp v[0:1], v[0:1] row_newbcast:3 row_mask:7");
        let set = |wave: &mut Wave, count: usize, value: fn(usize) -> f64| {
            (0..count).for_each(|lane| wave.set_wide(0, lane, value(lane).to_bits()));
        };
        cases.push(
            case.given(move |wave| set(wave, LANES, |lane| 1e12 + lane as f64 + 0.5))
                .expect(move |wave| set(wave, 48, |lane| 1e12 + (lane / 16 * 16 + 4) as f64)),
        );
    }
    cases
}

/// The manuals' examples number the lanes of a half from 1.
#[rustfmt::skip]
const FFT: [(usize, [usize; 32]); 2] = [
    (0, [1, 17, 9, 25, 5, 21, 13, 29, 3, 19, 11, 27, 7, 23, 15, 31,
         2, 18, 10, 26, 6, 22, 14, 30, 4, 20, 12, 28, 8, 24, 16, 32]),
    (16, [1, 9, 5, 13, 3, 11, 7, 15, 2, 10, 6, 14, 4, 12, 8, 16,
          17, 25, 21, 29, 19, 27, 23, 31, 18, 26, 22, 30, 20, 28, 24, 32]),
];

/// As LLVM's assembler spells them.
fn swizzles(processor: Processor) -> Vec<(String, Sources)> {
    let mut patterns = vec![
        (
            "QUAD_PERM, 3, 2, 1, 0".to_owned(),
            in_groups(4, <[_]>::reverse),
        ),
        (
            "QUAD_PERM, 2, 2, 0, 3".to_owned(),
            picked(4, |lane| [2, 2, 0, 3][lane]),
        ),
        // From the top bit of the lane down: preserve, invert, set, clear, preserve.
        (
            "BITMASK_PERM, \"pi10p\"".to_owned(),
            picked(32, |lane| (lane & 0b11001 | 0b00100) ^ 0b01000),
        ),
    ];
    for size in [2, 4, 8, 16, 32] {
        patterns.extend([
            (
                format!("SWAP, {}", size / 2),
                in_groups(size, |group| group.rotate_left(size / 2)),
            ),
            (format!("REVERSE, {size}"), in_groups(size, <[_]>::reverse)),
            (
                format!("BROADCAST, {size}, {}", size / 3),
                picked(size, |_| size / 3),
            ),
        ]);
    }
    if processor.generation() >= Generation::Gfx9 {
        for by in [1, 5, 31] {
            patterns.push((
                format!("ROTATE, 0, {by}"),
                in_groups(32, |half| half.rotate_left(by)),
            ));
            patterns.push((
                format!("ROTATE, 1, {by}"),
                in_groups(32, |half| half.rotate_right(by)),
            ));
        }
        patterns.extend(
            FFT.map(|(mask, order)| (format!("FFT, {mask}"), picked(32, |lane| order[lane] - 1))),
        );
        patterns.push(("FFT, 31".to_owned(), lanes(Some)));
    }
    let spelt = patterns
        .into_iter()
        .map(|(name, sources)| (format!("swizzle({name})"), sources));
    let mut patterns: Vec<_> = spelt.collect();
    if processor.generation() >= Generation::Gfx9 {
        // A rotation by 1 with a mask of 1 moves every other lane by two places.
        patterns.push((
            "0xc021".into(),
            picked(32, |lane| (lane + lane % 2 * 2) % 32),
        ));
        patterns.push((
            "0xc421".into(),
            picked(32, |lane| (lane + 30 + lane % 2 * 2) % 32),
        ));
    }
    patterns
}

fn swizzle(pattern: &str, sources: Sources, exec: u64, dst: usize) -> Case {
    Case::new(format!("ds_swizzle_b32 v{dst}, v1 offset:{pattern}"))
        .given(move |wave| wave.exec = exec)
        .expect(move |wave| {
            wave.write(dst, |wave, lane| {
                active(wave, sources[lane]).map_or(0, |source| wave.v[1][source])
            });
        })
}

/// Neither needs LDS or M0. Only bits 2 to 7 of an address count, and these are noise.
fn permutes(exec: u64, offset: u32, dst: usize) -> [Case; 2] {
    let named =
        move |wave: &Wave, lane: usize| (wave.v[1][lane].wrapping_add(offset) & 255) as usize >> 2;
    let case = |name: &str| {
        Case::new(format!("{name} v{dst}, v1, v2 offset:{offset}"))
            .given(move |wave| (wave.exec, wave.m0) = (exec, 0))
    };
    [
        case("ds_bpermute_b32").expect(move |wave| {
            wave.write(dst, |wave, lane| {
                active(wave, Some(named(wave, lane))).map_or(0, |source| wave.v[2][source])
            });
        }),
        case("ds_permute_b32").expect(move |wave| {
            wave.write(dst, |wave, lane| {
                let writers = wave.active().filter(|&writer| named(wave, writer) == lane);
                writers.last().map_or(0, |writer| wave.v[2][writer])
            });
        }),
    ]
}

/// These ignore EXEC, except that it says which lane is first.
fn single_lanes(exec: u64, first: usize) -> Vec<Case> {
    let case = |code: &str| {
        Case::new(code).given(move |wave| (wave.exec, wave.s[1], wave.m0) = (exec, 64 + 37, 63))
    };
    vec![
        case("v_readfirstlane_b32 s0, v1").expect(move |wave| wave.s[0] = wave.v[1][first]),
        case("v_readlane_b32 s0, v1, 9").expect(|wave| wave.s[0] = wave.v[1][9]),
        case("v_readlane_b32 s1, v1, s1").expect(|wave| wave.s[1] = wave.v[1][37]),
        case("v_readlane_b32 vcc_hi, v1, m0")
            .expect(|wave| wave.vcc = wave.vcc & 0xffff_ffff | u64::from(wave.v[1][63]) << 32),
        case("v_writelane_b32 v1, s2, 0").expect(|wave| wave.v[1][0] = wave.s[2]),
        case("v_writelane_b32 v1, -3, s1").expect(|wave| wave.v[1][37] = -3i32 as u32),
        case("v_writelane_b32 v1, s13, m0").expect(|wave| wave.v[1][63] = wave.s[13]),
    ]
}

pub fn cases(processor: Processor) -> Vec<Case> {
    let mut cases = Vec::new();
    for (exec, first) in [(u64::MAX, 0), (SOME_LANES, 1), (1 << 63, 63), (0, 0)] {
        cases.extend(single_lanes(exec, first));
    }
    for (pattern, sources) in swizzles(processor) {
        cases.push(swizzle(&pattern, sources, u64::MAX, 1));
        cases.push(swizzle(&pattern, sources, SOME_LANES, 0));
    }
    if processor.generation() >= Generation::Gfx8 {
        cases.extend(dpp_cases(processor));
        for (exec, offset, dst) in [(u64::MAX, 0, 1), (u64::MAX, 7, 2), (SOME_LANES, 65532, 0)] {
            cases.extend(permutes(exec, offset, dst));
        }
    }
    if has(processor, "v_swap_b32") {
        let swap = Case::new("v_swap_b32 v0, v1; v_swap_b32 v2, v2");
        cases.push(swap.given(|wave| wave.exec = SOME_LANES).expect(|wave| {
            for lane in wave.active() {
                (wave.v[0][lane], wave.v[1][lane]) = (wave.v[1][lane], wave.v[0][lane]);
            }
        }));
    }
    if processor.generation() >= Generation::Cdna2 {
        let case = Case::new("ds_swizzle_b32 a0, v1 offset:0x801b; ds_bpermute_b32 a1, v2, a2");
        cases.push(
            case.agprs(3)
                .given(|wave| wave.v[2] = [20; LANES])
                .expect(|wave| {
                    (wave.a[0], wave.a[1]) =
                        (lanes(|lane| wave.v[1][lane ^ 3]), [wave.a[2][5]; LANES]);
                }),
        );
    }
    cases
}
