//! The DS instructions that have an addressing of their own, and the limits of LDS and GDS.

use gcnemu_isa_decode::{Generation, Processor};

use super::access::Access;
use super::form::{Form, Space};
use super::transfers::plain;
use super::updates::{Operands, Update};
use super::{LDS_BYTES, SOME_LANES, dword, registers, set_dword};
use crate::harness::{Case, LANES, has, is_mnemonic, lanes};

/// A name, the bytes of one element, and the bytes that an offset counts in.
type Pair = (&'static str, usize, usize);

pub const PAIRS: &[Pair] = &[
    ("ds_read2_b32", 4, 4),
    ("ds_read2_b64", 8, 8),
    ("ds_read2st64_b32", 4, 256),
    ("ds_read2st64_b64", 8, 512),
    ("ds_write2_b32", 4, 4),
    ("ds_write2_b64", 8, 8),
    ("ds_write2st64_b32", 4, 256),
    ("ds_write2st64_b64", 8, 512),
    ("ds_wrxchg2_rtn_b32", 4, 4),
    ("ds_wrxchg2_rtn_b64", 8, 8),
    ("ds_wrxchg2st64_rtn_b32", 4, 256),
    ("ds_wrxchg2st64_rtn_b64", 8, 512),
];

/// Equal offsets name one address, which gets the first operand.
pub fn pair(access: Access, (name, bytes, scale): Pair, offsets: [usize; 2]) -> Case {
    let (access, dwords) = (
        Access {
            offset: 0,
            ..access
        },
        bytes / 4,
    );
    let (reads, writes) = (!name.contains("write"), !name.contains("read"));
    let dst = reads.then(|| registers(access.file, 12, 2 * dwords));
    let data = [4, 8].map(|first| registers(access.file, first, dwords));
    let operands = access
        .form
        .operands(dst, if writes { data.into() } else { vec![] });
    let [first, second] = offsets;
    let case = access.around(&format!(
        "{name} {operands} offset0:{first} offset1:{second}"
    ));
    case.expect(move |wave| {
        for (index, offset) in offsets.into_iter().enumerate() {
            let positions = access.positions.map(|at| at + (offset * scale) as i64);
            let part = Access {
                positions,
                ..access
            };
            let is_repeat = index == 1 && first == second;
            for lane in wave.active() {
                let old = if is_repeat {
                    part.get(wave, 12, lane, dwords)
                } else {
                    part.read(wave, lane, bytes)
                };
                if reads {
                    part.set(wave, 12 + index * dwords, lane, dwords, old);
                }
                if writes && !is_repeat {
                    let new = part.get(wave, 4 + 4 * index, lane, dwords);
                    part.write(wave, lane, bytes, new);
                }
            }
        }
    })
}

/// The operand lies `distance` dwords from the target. Bit 15 of the offset says that each lane has
/// that number in the top 15 bits of its address.
fn second_source(access: Access, update: Update, distance: i64, per_lane: bool) -> Option<Case> {
    let name = format!("ds_{}", update.share_name("_src2"));
    if !is_mnemonic(&name) || !has(access.processor, &name) {
        return None;
    }
    let (target, bytes) = (
        Access {
            offset: 0,
            ..access
        },
        update.bytes(),
    );
    let positions = access.positions.map(|at| at + 4 * distance);
    let source = Access {
        positions,
        ..target
    };
    let offset = if per_lane { 0x8000 } else { distance & 0x7fff };
    let case = target.around(&format!("{name} v0 offset:{offset}"));
    let case = case.given(move |wave| {
        let mut samples = update.samples(offset as u64);
        for lane in 0..LANES {
            target.write(wave, lane, bytes, samples().into());
            source.write(wave, lane, bytes, samples().into());
            wave.v[0][lane] |= u32::from(per_lane) * (distance << 17) as u32;
        }
    });
    Some(case.expect(move |wave| {
        for lane in wave.active() {
            let [old, data] = [target, source].map(|at| at.read(wave, lane, bytes) as u64);
            let new = update.in_share(
                Operands {
                    old,
                    data,
                    second: 0,
                },
                wave.mode,
            );
            target.write(wave, lane, bytes, new.into());
        }
    }))
}

/// All active lanes get the old count. LLVM passes the address of one in LDS in M0.
fn counter(processor: Processor, space: Space, name: &str, step: i32) -> Case {
    let access = Access::new(processor, Form::Share(space), |_| 40);
    let offset = if space == Space::Lds { 8 } else { 40 };
    let case = access.around(&format!("{name} v12 offset:{offset}"));
    case.given(move |wave| {
        if space == Space::Lds {
            wave.m0 = 32;
        }
    })
    .expect(move |wave| {
        let old = access.read(wave, 0, 4) as u32;
        let new = old.wrapping_add_signed(step * wave.exec.count_ones() as i32);
        access.write(wave, 0, 4, new.into());
        wave.write(12, |_, _| old);
    })
}

fn lds(code: &str) -> Case {
    Case::new(code).lds(LDS_BYTES).given(|wave| wave.m0 = !0)
}

fn limits(processor: Processor) -> Vec<Case> {
    let m0_limits = processor.generation() < Generation::Gfx9;
    let end = LDS_BYTES as u32;
    let with_m0 = |m0: u32| {
        lds("ds_read_b32 v2, v0; ds_write_b32 v0, v1")
            .named("M0 is the first address out of range before gfx9, and no limit later")
            .given(move |wave| (wave.v[0], wave.m0) = (lanes(|lane| 4 * lane as u32), m0))
            .expect(move |wave| {
                wave.v[2] = [0; LANES];
                for lane in 0..if m0_limits { m0 as usize / 4 } else { LANES } {
                    wave.v[2][lane] = dword(&wave.lds, 4 * lane);
                    set_dword(&mut wave.lds, 4 * lane, wave.v[1][lane]);
                }
            })
    };
    vec![
        with_m0(0),
        with_m0(16),
        lds("ds_write_b32 v0, v1; ds_read_b32 v2, v0; ds_add_rtn_u32 v3, v0, v1")
            .named("out of range, reads give 0 and writes vanish, without a fault")
            .given(move |wave| wave.v[0] = lanes(|lane| end << (lane % 20)))
            .expect(|wave| wave.v[2..4].fill([0; LANES])),
        Case::new("ds_write_b32 v0, v1; ds_read_b32 v2, v0")
            .named("a kernel without LDS reaches none")
            .given(|wave| (wave.v[0], wave.m0) = ([0; LANES], !0))
            .expect(|wave| wave.v[2] = [0; LANES]),
        lds("ds_read2_b32 v[0:1], v0 offset0:1 offset1:255")
            .named("a load may overwrite its own address")
            .given(|wave| wave.v[0] = lanes(|lane| 4 * lane as u32))
            .expect(|wave| {
                wave.v[0] = lanes(|lane| dword(&wave.lds, 4 * lane + 4));
                wave.v[1] = lanes(|lane| dword(&wave.lds, 4 * lane + 1020));
            }),
    ]
}

/// gfx950 has more LDS than 16 bits can address.
fn large_lds() -> Case {
    const FAR: usize = 150_000;
    Case::new("ds_read_b32 v1, v0 offset:65532; ds_append v2 offset:4")
        .lds(160 << 10)
        .given(|wave| (wave.v[0], wave.m0) = ([FAR as u32 - 65532; LANES], FAR as u32 - 4))
        .expect(|wave| {
            let old = dword(&wave.lds, FAR);
            wave.v[1..3].fill([old; LANES]);
            set_dword(&mut wave.lds, FAR, old.wrapping_add(64));
        })
}

pub fn cases(processor: Processor) -> Vec<Case> {
    let generation = processor.generation();
    let mut cases = limits(processor);
    for form in Form::all(processor) {
        let Form::Share(space) = form else { continue };
        let access = Access::new(processor, form, |lane| 1024 + 8 * lane as i64);
        let in_agprs = (generation >= Generation::Cdna2).then_some(Access {
            file: 'a',
            ..access
        });
        for &row in PAIRS {
            let far = if row.2 > 8 { 2 } else { 128 };
            cases.extend([[0, far], [far, 0], [1, 1]].map(|offsets| pair(access, row, offsets)));
            cases.extend(in_agprs.map(|access| pair(access, row, [0, far])));
        }
        for update in Update::all() {
            cases.extend(second_source(access, update, 130, false));
            cases.extend(second_source(access, update, -200, false));
            cases.extend(second_source(access, update, -130, true));
        }
        cases.push(counter(processor, space, "ds_append", 1));
        cases.push(counter(processor, space, "ds_consume", -1));
    }
    if has(processor, "ds_read_addtid_b32") {
        let by_lane = Access::new(processor, Form::Share(Space::Lds), |lane| {
            2400 + 4 * lane as i64
        });
        let case =
            |code| lds(code).given(|wave| (wave.exec, wave.m0) = (SOME_LANES, 0xabcf_0000 + 2000));
        cases.extend([
            case("ds_read_addtid_b32 v1 offset:400")
                .expect(move |wave| by_lane.load(wave, plain(4), 1)),
            case("ds_write_addtid_b32 v1 offset:400")
                .expect(move |wave| by_lane.store(wave, plain(4), 1)),
        ]);
    }
    if has(processor, "ds_nop") {
        cases.push(lds("ds_nop"));
    }
    if has(processor, "ds_ordered_count") {
        cases.push(Case::new("ds_ordered_count v1, v0 offset:772 gds").unsupported());
    }
    if generation == Generation::Cdna4 {
        cases.push(large_lds());
    }
    cases
}
