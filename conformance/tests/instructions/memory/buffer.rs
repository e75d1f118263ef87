//! Buffer addressing and its range checks. Each row states where a lane's dwords lie, if anywhere.

use gcnemu::FindingKind;
use gcnemu_isa_decode::{Generation, Generation::*, Processor};

use super::{ADD_LANE, RAW, SOME_LANES, dword, registers, resource, returning, set_dword};
use crate::harness::{Case, LANES, has, lanes};

const BYTES: usize = 40_000;

/// In the stride, which shares a word with them.
const CACHE_SWIZZLE: u32 = 1 << 14;
const SWIZZLE: u32 = 1 << 15;
/// In the last word.
const INDICES_16: u32 = 1 << 21;
const INDICES_64: u32 = 3 << 21;
const ELEMENT_4: u32 = 1 << 19;
const ELEMENT_16: u32 = 3 << 19;

#[derive(Clone, Copy)]
struct Rule {
    name: &'static str,
    chips: [Generation; 2],
    /// The address operand and the modifiers.
    operands: [&'static str; 2],
    stride: u32,
    records: u32,
    flags: u32,
    soffset: u32,
    /// v0 and v1 of a lane.
    address: fn(usize) -> [usize; 2],
    dwords: usize,
    /// The byte at which a lane has a dword, or `None` if that is out of range.
    place: fn(usize, usize) -> Option<usize>,
}

/// A dword at `at`, if it ends within `size` bytes.
fn within(at: usize, size: usize) -> Option<usize> {
    (at + 4 <= size).then_some(at)
}

const PLAIN: Rule = Rule {
    name: "each dword is checked by itself",
    chips: [Gfx6, Cdna4],
    operands: ["v0", "offen offset:4"],
    stride: 0,
    records: 508,
    flags: RAW,
    soffset: 0,
    address: |lane| [16 * lane, 0],
    dwords: 4,
    place: |lane, dword| within(16 * lane + 4 + 4 * dword, 508),
};

const STRUCTURED: Rule = Rule {
    name: "an index counts records",
    operands: ["v0", "idxen offset:4"],
    stride: 24,
    records: 40,
    soffset: 100,
    address: |lane| [63 - lane, 0],
    place: |lane, dword| (lane >= 24).then_some(100 + 24 * (63 - lane) + 4 + 4 * dword),
    ..PLAIN
};

const RULES: &[Rule] = &[
    PLAIN,
    Rule {
        name: "the scalar offset counts towards the size",
        operands: ["off", ""],
        records: 16,
        soffset: 8,
        place: |_, dword| [Some(8), Some(12), None, None][dword],
        ..PLAIN
    },
    Rule {
        name: "the end of a dword must fit",
        operands: ["off", "offset:4"],
        records: 6,
        dwords: 1,
        place: |_, _| None,
        ..PLAIN
    },
    Rule {
        name: "a scalar offset beyond the size is out of range",
        chips: [Gfx8, Cdna4],
        soffset: 512,
        place: |_, _| None,
        ..PLAIN
    },
    Rule {
        name: "a scalar offset beyond the size defeats the check before gfx8",
        chips: [Gfx6, Gfx7],
        soffset: 512,
        place: |lane, dword| Some(512 + 16 * lane + 4 + 4 * dword),
        ..PLAIN
    },
    Rule {
        name: "Triton masks a lane with an offset of 2³¹",
        operands: ["v0", "offen"],
        records: 0x7fff_fffe,
        flags: 0x27000,
        address: |lane| [if lane % 3 == 0 { 1 << 31 } else { 16 * lane }, 0],
        place: |lane, dword| (lane % 3 != 0).then_some(16 * lane + 4 * dword),
        ..PLAIN
    },
    Rule {
        name: "without an index, a stride for the cache leaves the size in bytes",
        chips: [Gfx8, Cdna4],
        stride: CACHE_SWIZZLE | 128,
        ..PLAIN
    },
    Rule {
        name: "the same with every lane in range",
        chips: [Gfx8, Cdna4],
        stride: CACHE_SWIZZLE | 128,
        records: 1028,
        place: |lane, dword| Some(16 * lane + 4 + 4 * dword),
        ..PLAIN
    },
    Rule {
        name: "a resource without a data format is unbound",
        flags: 0xfac,
        place: |_, _| None,
        ..PLAIN
    },
    Rule {
        chips: [Gfx6, Gfx7],
        ..STRUCTURED
    },
    Rule {
        chips: [Gfx9, Cdna4],
        ..STRUCTURED
    },
    Rule {
        name: "gfx8 counts bytes even with an index",
        chips: [Gfx8, Gfx8],
        records: 1000,
        place: |lane, dword| within(100 + 24 * (63 - lane) + 4 + 4 * dword, 1000),
        ..STRUCTURED
    },
    Rule {
        name: "an index without a stride plays no part",
        operands: ["v[0:1]", "idxen offen offset:4"],
        address: |lane| [1000 + lane, 16 * lane],
        ..PLAIN
    },
    Rule {
        name: "an offset must be within its record before gfx8",
        chips: [Gfx6, Gfx7],
        operands: ["v[0:1]", "idxen offen"],
        address: |lane| [lane / 8, lane % 8 * 4],
        dwords: 1,
        place: |lane, _| (lane % 8 < 6).then_some(100 + lane / 8 * 24 + lane % 8 * 4),
        ..STRUCTURED
    },
    Rule {
        name: "an offset may leave its record from gfx9 on",
        chips: [Gfx9, Cdna4],
        operands: ["v[0:1]", "idxen offen"],
        address: |lane| [lane / 8, lane % 8 * 4],
        dwords: 1,
        place: |lane, _| Some(100 + lane / 8 * 24 + lane % 8 * 4),
        ..STRUCTURED
    },
    Rule {
        name: "the lane as the only index is not checked",
        chips: [Gfx8, Cdna4],
        operands: ["off", "offset:4"],
        records: 1,
        flags: ADD_LANE,
        place: |lane, dword| Some(100 + 24 * lane + 4 + 4 * dword),
        ..STRUCTURED
    },
    Rule {
        name: "the lane is added to the index",
        chips: [Gfx6, Gfx7],
        flags: RAW | ADD_LANE,
        address: |_| [2, 0],
        place: |lane, dword| (lane < 38).then_some(100 + 24 * (lane + 2) + 4 + 4 * dword),
        ..STRUCTURED
    },
    Rule {
        name: "with the lane added, the data format is the top of the stride",
        chips: [Gfx8, Cdna4],
        operands: ["off", ""],
        stride: 8,
        soffset: 0,
        flags: ADD_LANE | 1 << 15,
        dwords: 1,
        place: |lane, _| Some(lane * 16392),
        ..STRUCTURED
    },
    Rule {
        name: "swizzling interleaves the dwords of 16 records",
        operands: ["v[0:1]", "idxen offen offset:4"],
        stride: SWIZZLE | 24,
        flags: RAW | INDICES_16 | ELEMENT_4,
        address: |lane| [lane, 8],
        dwords: 1,
        place: |lane, _| (lane < 40).then_some(100 + lane / 16 * 384 + 3 * 64 + lane % 16 * 4),
        ..STRUCTURED
    },
    Rule {
        name: "elements may have 16 bytes before gfx9",
        chips: [Gfx6, Gfx8],
        operands: ["v0", "idxen offset:16"],
        stride: SWIZZLE | 32,
        flags: RAW | INDICES_16 | ELEMENT_16,
        address: |lane| [lane, 0],
        place: |lane, dword| {
            (lane < 40).then_some(100 + lane / 16 * 512 + 256 + lane % 16 * 16 + 4 * dword)
        },
        ..STRUCTURED
    },
    Rule {
        name: "a global buffer can be laid out like scratch, and the scalar offset is not swizzled",
        chips: [Gfx8, Cdna4],
        operands: ["v0", "offen offset:4"],
        stride: SWIZZLE,
        flags: ADD_LANE | INDICES_64 | ELEMENT_4,
        address: |lane| [lane % 5 * 4, 0],
        place: |lane, dword| Some(100 + (lane % 5 + 1 + dword) * 256 + 4 * lane),
        ..STRUCTURED
    },
];

impl Rule {
    fn case(self, instruction: &str, count: usize, modifier: &str) -> Case {
        let ([address, modifiers], data) = (self.operands, registers('v', 4, count));
        let code = format!("{instruction} {data}, {address}, s[0:3], s4 {modifiers} {modifier}");
        let case = Case::new(code).named(self.name).buffer(BYTES);
        case.given(move |wave| {
            let words = resource(
                wave.buffers[0].address,
                self.stride,
                self.records,
                self.flags,
            );
            wave.s[..4].copy_from_slice(&words);
            wave.s[4] = self.soffset;
            for row in 0..2 {
                wave.v[row] = lanes(|lane| (self.address)(lane)[row] as u32);
            }
            let is_there = |lane: &usize| (self.place)(*lane, 0).is_none_or(|at| at < BYTES);
            let lanes = (0..LANES).filter(is_there).map(|lane| 1 << lane);
            wave.exec = lanes.sum::<u64>() & SOME_LANES;
        })
    }

    fn cases(self, processor: Processor) -> [Case; 3] {
        let suffix = if self.dwords == 4 { "x4" } else { "" };
        let transfer = |verb| self.case(&format!("buffer_{verb}_dword{suffix}"), self.dwords, "");
        let load = transfer("load").expect(move |wave| {
            for index in 0..self.dwords {
                wave.write(4 + index, |wave, lane| {
                    (self.place)(lane, index).map_or(0, |at| dword(&wave.buffers[0].bytes, at))
                });
            }
        });
        let store = transfer("store").expect(move |wave| {
            for (lane, index) in wave
                .active()
                .flat_map(|lane| (0..self.dwords).map(move |n| (lane, n)))
            {
                if let Some(at) = (self.place)(lane, index) {
                    set_dword(&mut wave.buffers[0].bytes, at, wave.v[4 + index][lane]);
                }
            }
        });
        let swap = self.case("buffer_atomic_swap", 1, returning(processor));
        let swap = swap.expect(move |wave| {
            for lane in wave.active() {
                let new = std::mem::take(&mut wave.v[4][lane]);
                if let Some(at) = (self.place)(lane, 0) {
                    wave.v[4][lane] = dword(&wave.buffers[0].bytes, at);
                    set_dword(&mut wave.buffers[0].bytes, at, new);
                }
            }
        });
        [load, store, swap]
    }
}

pub fn cases(processor: Processor) -> Vec<Case> {
    let applies = |rule: &&Rule| (rule.chips[0]..=rule.chips[1]).contains(&processor.generation());
    let rules = RULES.iter().filter(applies);
    let mut cases: Vec<Case> = rules.flat_map(|rule| rule.cases(processor)).collect();
    let half_inside = Rule {
        name: "an atomic is checked as a whole",
        operands: ["off", "offset:8"],
        records: 12,
        ..PLAIN
    };
    let too_large = Rule {
        name: "a resource that claims too much does not hide an overrun",
        records: !0,
        soffset: BYTES as u32 - 64,
        ..PLAIN
    };
    cases.extend([
        (half_inside.case("buffer_atomic_add_x2", 2, returning(processor)))
            .expect(|wave| (4..6).for_each(|row| wave.write(row, |_, _| 0))),
        (too_large.case("buffer_load_dword", 1, ""))
            .finds(FindingKind::OutOfBounds)
            .reports("lane 4,"),
    ]);
    if processor.generation() < Cdna2 {
        cases.push(PLAIN.case("buffer_load_dword", 2, "tfe").unsupported());
    }
    let caches = [
        "wbinvl1",
        "wbinvl1_sc",
        "wbinvl1_vol",
        "wbl2",
        "invl2",
        "inv",
    ];
    let caches = caches.map(|name| format!("buffer_{name}"));
    for name in caches.iter().filter(|name| has(processor, name)) {
        let case = Case::new(format!("{name}; s_getreg_b32 s0, hwreg(HW_REG_IB_STS)"));
        let case = case.named("cache control changes nothing, but counts in vmcnt");
        cases.push(case.expect(|wave| wave.s[0] = 1));
    }
    cases
}
