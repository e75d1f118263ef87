//! Transfers between memory and LDS that bypass the registers.

use gcnemu_isa_decode::{Generation, Processor};

use super::access::{Access, Part, Width};
use super::form::{Form, Space};
use super::transfers::WIDTHS;
use super::{ADD_LANE, LDS_BYTES, SOME_LANES, resource};
use crate::harness::{Case, has};

/// Lane `n` writes at M0 + the offset + `4 n`, or `16 n` for several dwords. Narrow values fill a
/// dword, and a lane that is out of a buffer's range writes zeros.
fn load(access: Access, width: Width, m0: usize) -> Option<Case> {
    let (generation, prefix) = (access.processor.generation(), access.form.prefix());
    let is_possible = match width.bytes {
        ..=4 => true,
        8 => false,
        _ => generation >= Generation::Cdna4 && prefix != "scratch",
    };
    if width.stores || width.part != Part::Whole || !is_possible {
        return None;
    }
    let (name, operands, offset) = (
        width.names[0],
        access.form.operands(None, vec![]),
        access.offset,
    );
    let code = if generation >= Generation::Cdna3 && prefix != "buffer" {
        let name = name.replace("load", "load_lds");
        format!("{prefix}_{name} {operands} offset:{offset}")
    } else {
        format!("{prefix}_{name} {operands} offset:{offset} lds")
    };
    let size = if m0 < LDS_BYTES { LDS_BYTES } else { 160 << 10 };
    let case = access.around(&code).lds(size);
    Some(
        case.given(move |wave| wave.m0 = m0 as u32)
            .expect(move |wave| {
                let (dwords, stride) = (
                    width.bytes.div_ceil(4),
                    if width.bytes > 4 { 16 } else { 4 },
                );
                let mut loaded = wave.clone();
                access.load(&mut loaded, width, 12);
                for lane in wave.active() {
                    let value = access.get(&mut loaded, 12, lane, dwords).to_le_bytes();
                    let start = m0.wrapping_add_signed(offset as isize) + stride * lane;
                    let room = wave.lds.iter_mut().skip(start).take(4 * dwords);
                    room.zip(value).for_each(|(byte, new)| *byte = new);
                }
            }),
    )
}

fn store() -> Case {
    Case::new("buffer_store_lds_dword s[0:3], s4 offset:8 lds")
        .lds(LDS_BYTES)
        .buffer(512)
        .given(|wave| {
            wave.s[..4].copy_from_slice(&resource(wave.buffers[0].address, 4, 64, ADD_LANE));
            (wave.s[4], wave.m0, wave.exec) = (16, 100, SOME_LANES);
        })
        .expect(|wave| {
            for at in wave.active().map(|lane| 8 + 4 * lane) {
                wave.buffers[0].bytes[16 + at..][..4].copy_from_slice(&wave.lds[100 + at..][..4]);
            }
        })
}

pub fn cases(processor: Processor) -> Vec<Case> {
    let mut cases = Vec::new();
    let mut forms = Form::all(processor);
    forms.retain(|form| !matches!(form, Form::Flat(_) | Form::Share(_)));
    for form in forms {
        // Some lanes of a buffer are out of its range, and some lanes fall off the end of LDS.
        let slots = form.space().size() / 16 * if form == Form::Buffer { 2 } else { 1 };
        let access = Access::new(processor, form, |lane| ((1 + lane * 7) % slots * 16) as i64);
        let mut starts = vec![400, LDS_BYTES - 200];
        if processor.generation() >= Generation::Cdna4 && form.space() == Space::Global {
            starts.push(150_000);
        }
        for m0 in starts {
            cases.extend(WIDTHS.iter().filter_map(|&width| load(access, width, m0)));
        }
    }
    if has(processor, "buffer_store_lds_dword") {
        cases.push(store());
    }
    cases
}
