//! gfx950's transposing LDS reads and its swaps of rows of lanes.

use super::number::{item, set_item};
use crate::harness::{Case, LANES, lanes};

/// The lane whose data holds item `n` of `lane`, and which of its items that is.
type Origin = fn(lane: usize, n: usize) -> (usize, usize);

/// The maps by which Triton, Composable Kernel and rocRoller choose their addresses.
const READS: [(&str, usize, usize, Origin); 4] = [
    ("b64_tr_b16", 2, 16, |lane, n| {
        (lane & 48 | (4 * n) | lane >> 2 & 3, lane & 3)
    }),
    ("b64_tr_b8", 2, 8, |lane, n| {
        (lane & 48 | (2 * n) | lane >> 3 & 1, lane & 7)
    }),
    ("b64_tr_b4", 2, 4, |lane, n| (lane & 48 | n, lane & 15)),
    ("b96_tr_b6", 3, 6, |lane, n| (lane & 48 | n, lane & 15)),
];

pub fn cases() -> Vec<Case> {
    let mut cases = transposing_reads();
    cases.push(transposed_operand());
    cases.extend(swaps());
    cases
}

fn transposing_reads() -> Vec<Case> {
    let mut cases = Vec::new();
    for (name, dwords, bits, origin) in READS {
        let read = |file: char| {
            let last = 2 + dwords - 1;
            Case::new(format!("ds_read_{name} {file}[2:{last}], v2 offset:48"))
                .lds(2048)
                .agprs(8)
                .given(|wave| wave.v[2] = lanes(|lane| (lane * 37 % 101 * 16) as u32))
        };
        for file in ['v', 'a'] {
            cases.push(read(file).expect(move |wave| {
                let dword = |n: usize, lane: usize| {
                    let bytes = &wave.lds[wave.v[2][lane] as usize + 48 + 4 * n..];
                    u32::from_le_bytes(*bytes.first_chunk().unwrap())
                };
                let loaded = [0, 1, 2].map(|n| lanes(|lane| dword(n, lane)));
                let dst = if file == 'v' {
                    &mut wave.v
                } else {
                    &mut wave.a
                };
                for lane in 0..LANES {
                    for n in 0..dwords * 32 / bits {
                        let (source, index) = origin(lane, n);
                        set_item(
                            &mut dst[2..],
                            bits,
                            (n, lane),
                            item(&loaded, bits, (index, source)),
                        );
                    }
                }
            }));
        }
        cases.push(read('v').given(|wave| wave.exec = 0));
        cases.push(read('v').given(|wave| wave.exec = !1).unsupported());
    }
    cases
}

/// A row-major B comes out of LDS as MFMA wants it: times the identity, it is itself.
fn transposed_operand() -> Case {
    Case::new("ds_read_b64_tr_b16 v[2:3], v2; s_waitcnt 0; v_mfma_f32_16x16x16_bf16 v[4:7], v[0:1], v[2:3], 0")
        .lds(512)
        .given(|wave| {
            for (index, element) in wave.lds.as_chunks_mut().0.iter_mut().enumerate() {
                *element = (((index as f32).to_bits() >> 16) as u16).to_le_bytes();
            }
            wave.v[2] = lanes(|lane| 8 * lane as u32);
            wave.v[..2].fill([0; LANES]);
            (0..16).for_each(|i| set_item(&mut wave.v, 16, (i % 4, i + 16 * (i / 4)), 0x3f80));
        })
        .expect(|wave| {
            for lane in 0..LANES {
                for n in 0..4 {
                    let bits = ((16 * (lane / 16 * 4 + n) + lane % 16) as f32).to_bits();
                    wave.v[4 + n][lane] = bits;
                    set_item(&mut wave.v[2..], 16, (n, lane), (bits >> 16).into());
                }
            }
        })
}

fn swaps() -> Vec<Case> {
    let mut cases = Vec::new();
    for width in [16, 32] {
        let name = format!("v_permlane{width}_swap_b32");
        let even_lanes = move || (0..LANES).filter(move |lane| lane / width % 2 == 0);
        // The manual's pseudocode.
        for (suffix, source) in [("", 1), ("_e64", 1), ("", 0)] {
            let swap = Case::new(format!("{name}{suffix} v0, v{source}"));
            cases.push(swap.expect(move |wave| {
                for lane in even_lanes() {
                    let saved = wave.v[source][lane];
                    wave.v[source][lane] = wave.v[0][lane + width];
                    wave.v[0][lane + width] = saved;
                }
            }));
        }
        // MLIR's description of `amdgpu.permlane_swap`.
        for (bound_ctrl, fi) in [(false, 0), (false, 1), (true, 0), (true, 1)] {
            let zeros = if bound_ctrl { "bound_ctrl:1" } else { "" };
            let swap = Case::new(format!("{name}_e64 v0, v1 {zeros} fi:{fi}"));
            let swap = swap.given(|wave| wave.exec = 0x0ff0_5555_3c3c_00ff);
            cases.push(swap.expect(move |wave| {
                let old = wave.v.clone();
                for lane in wave.active() {
                    let (register, other) = (1 - lane / width % 2, lane ^ width);
                    if fi == 1 || wave.exec >> other & 1 != 0 {
                        wave.v[register][lane] = old[1 - register][other];
                    } else if bound_ctrl {
                        wave.v[register][lane] = 0;
                    }
                }
            }));
        }
    }
    cases
}
