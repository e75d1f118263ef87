//! The harness itself: every part of the state reaches a case, and comes back from it.

use gcnemu::FindingKind;
use gcnemu_isa_decode::{Generation, Processor};

use crate::harness::{Case, has, lanes};

pub fn cases(processor: Processor) -> Vec<Case> {
    let mut cases = vec![
        Case::new("s_mov_b64 s[0:1], exec; s_mov_b64 s[2:3], vcc; s_mov_b32 s63, m0")
            .given(|wave| (wave.exec, wave.scc, wave.mode) = (5, true, 0x10f))
            .expect(|wave| {
                wave.set_pair(0, 5);
                wave.set_pair(2, wave.vcc);
                wave.s[63] = wave.m0;
            }),
        Case::new("v_mov_b32 v255, v0")
            .vgprs(256)
            .expect(|wave| wave.v[255] = wave.v[0]),
        Case::new("s_load_dword s2, s[0:1], 0; s_waitcnt 0; v_xor_b32 v0, s2, v1")
            .buffer(4)
            .given(|wave| {
                wave.set_pair(0, wave.buffers[0].address);
                wave.buffers[0].bytes = vec![7, 0, 0, 0];
                wave.exec = 0xff;
            })
            .expect(|wave| wave.write(0, |wave, lane| wave.v[1][lane] ^ 7))
            .expect(|wave| wave.s[2] = 7),
        Case::new("ds_write_b8 v0, v1")
            .lds(512)
            .given(|wave| (wave.v[0], wave.m0) = (lanes(|lane| 300 + lane as u32), !0))
            .expect(|wave| wave.lds[300..364].copy_from_slice(&wave.v[1].map(|x| x as u8))),
        Case::new(if processor.generation() < Generation::Cdna3 {
            "buffer_store_dword v1, off, s[64:67], s68; buffer_load_dword v0, off, s[64:67], s68"
        } else {
            "scratch_store_dword off, v1, off; scratch_load_dword v0, off, off"
        })
        .scratch(4)
        .expect(|wave| wave.v[0] = wave.v[1]),
        Case::new("s_endpgm; s_trap 2").ends(),
        Case::new("s_trap 2").finds(FindingKind::Trap),
        Case::new("s_mov_b32 s0, ttmp0").unsupported(),
    ];
    if has(processor, "v_accvgpr_read_b32") {
        let swap = Case::new("v_accvgpr_read_b32 v0, a255; v_accvgpr_write_b32 a0, v1");
        let swapped = |wave: &mut crate::harness::Wave| {
            (wave.v[0], wave.a[0]) = (wave.a[255], wave.v[1]);
        };
        cases.push(swap.agprs(256).expect(swapped));
    }
    cases
}
