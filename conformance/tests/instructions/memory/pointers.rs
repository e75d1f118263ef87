//! Rules of flat, global and scratch addresses.

use gcnemu::FindingKind;
use gcnemu_isa_decode::{Generation, Processor};

use super::{LDS_BYTES, PRIVATE_BASE, SHARED_BASE, dword, set_dword};
use crate::harness::{Case, LANES, Wave, lanes};

/// v[0:1] points at one dword of the buffer for each lane.
fn pointing(code: &str) -> Case {
    Case::new(code).buffer(512).given(|wave| {
        let address = wave.buffers[0].address;
        (0..LANES).for_each(|lane| wave.set_wide(0, lane, address + 4 * lane as u64));
    })
}

fn loaded(wave: &Wave, skipped: usize) -> [u32; LANES] {
    lanes(|lane| dword(&wave.buffers[0].bytes, 4 * lane + skipped))
}

fn flat() -> Vec<Case> {
    vec![
        pointing("flat_store_dword v[0:1], v2; s_waitcnt 0; flat_load_dword v3, v[0:1]")
            .named("each lane of a flat access picks its own memory")
            .lds(LDS_BYTES)
            .scratch(16)
            .given(|wave| {
                wave.m0 = !0;
                for lane in (0..LANES).step_by(4) {
                    wave.set_wide(0, lane, SHARED_BASE + 4 * lane as u64);
                    wave.set_wide(0, lane + 1, PRIVATE_BASE + 8);
                }
            })
            .expect(|wave| {
                wave.v[3] = wave.v[2];
                for (lane, value) in wave.v[2].into_iter().enumerate() {
                    match lane % 4 {
                        0 => set_dword(&mut wave.lds, 4 * lane, value),
                        1 => {}
                        _ => set_dword(&mut wave.buffers[0].bytes, 4 * lane, value),
                    }
                }
            }),
        pointing("flat_load_dword v2, v[0:1]")
            .named("lanes may point into different buffers")
            .buffer(4)
            .given(|wave| wave.set_wide(0, 40, wave.buffers[1].address))
            .expect(|wave| {
                wave.v[2] = loaded(wave, 0);
                wave.v[2][40] = dword(&wave.buffers[1].bytes, 0);
            }),
        pointing("flat_load_dwordx2 v[0:1], v[0:1]")
            .named("a load may overwrite its own address")
            .expect(|wave| (wave.v[0], wave.v[1]) = (loaded(wave, 0), loaded(wave, 4))),
        pointing("flat_store_dword v[0:1], v2; v_mov_b32 v2, 0")
            .named("the data of a store may be overwritten at once")
            .expect(|wave| {
                wave.buffers[0].bytes[..256].copy_from_slice(bytemuck::bytes_of(&wave.v[2]));
                wave.v[2] = [0; LANES];
            }),
        pointing("flat_load_dword v2, v[0:1]")
            .given(|wave| wave.set_wide(0, 7, 0))
            .finds(FindingKind::OutOfBounds)
            .reports("null pointer"),
        Case::new(
            "s_getpc_b64 s[0:1]; v_mov_b32 v0, s0; v_mov_b32 v1, s1; flat_store_dword v[0:1], v2",
        )
        .named("code cannot be written")
        .finds(FindingKind::OutOfBounds)
        .reports("read-only"),
    ]
}

fn global() -> Vec<Case> {
    let based = |name: &str, code: &str, register: u32, below: i64| {
        Case::new(code)
            .named(name)
            .buffer(4)
            .given(move |wave| {
                wave.set_pair(0, wave.buffers[0].address.wrapping_add_signed(-below));
                wave.v[1] = [register; LANES];
            })
            .expect(|wave| wave.v[0] = [dword(&wave.buffers[0].bytes, 0); LANES])
    };
    vec![
        based("the VGPR offset is unsigned", "global_load_dword v0, v1, s[0:1]", 0xffff_fffc, 0xffff_fffc),
        based("the immediate is signed", "global_load_dword v0, v1, s[0:1] offset:-4096", 0, -4096),
        based("the two add up beyond 32 bits", "global_load_dword v0, v1, s[0:1] offset:4095", !0, 0x1_0000_0ffe),
        Case::new("global_load_dword v2, v[0:1], off")
            .named("a global access cannot reach LDS")
            .lds(LDS_BYTES)
            .given(|wave| (0..LANES).for_each(|lane| wave.set_wide(0, lane, SHARED_BASE)))
            .finds(FindingKind::OutOfBounds),
        Case::new("s_mov_b64 s[0:1], src_shared_base; s_mov_b64 s[2:3], src_private_base; s_mov_b64 s[4:5], src_shared_limit")
            .expect(|wave| {
                wave.set_pair(0, SHARED_BASE);
                wave.set_pair(2, PRIVATE_BASE);
                wave.set_pair(4, SHARED_BASE + 0xffff_ffff);
            }),
    ]
}

pub fn cases(processor: Processor) -> Vec<Case> {
    let generation = processor.generation();
    let mut cases = Vec::new();
    if generation >= Generation::Gfx7 {
        cases.extend(flat());
    }
    if generation >= Generation::Gfx9 {
        cases.extend(global());
    }
    if generation >= Generation::Cdna3 {
        let code = "scratch_store_dword v2, v3, off; scratch_load_dword v1, off, off offset:8";
        let case = Case::new(code).named("scratch without a VGPR address does not add v0");
        cases.push(
            case.scratch(64)
                .given(|wave| (wave.v[0], wave.v[2]) = ([4; LANES], [8; LANES]))
                .expect(|wave| wave.v[1] = wave.v[3]),
        );
    }
    cases
}
