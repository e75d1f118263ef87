//! Every vector atomic, with lanes that collide.

use gcnemu::FindingKind;
use gcnemu_isa_decode::{Generation, Processor};

use super::access::Access;
use super::form::{Form, Space};
use super::updates::Update;
use crate::harness::Case;

/// Flush all denormals; flush only results; flush only single precision; round toward zero.
const MODES: [u32; 4] = [0x300, 0x350, 0x3c0, 0x3ff];

pub fn cases(processor: Processor) -> Vec<Case> {
    let mut cases = Vec::new();
    let mut forms = Form::all(processor);
    forms.retain(|form| form.space() != Space::Scratch);
    for form in forms {
        let access = Access::new(processor, form, |lane| (16 + lane * 5 % 27 * 8) as i64);
        for update in Update::all() {
            let seed = cases.len() as u64;
            cases.extend(access.atomic(update, true, seed));
            // These differ from another form only in their address.
            if matches!(form, Form::Flat(Space::Lds) | Form::GlobalWithBase) {
                continue;
            }
            cases.extend(access.atomic(update, false, seed));
            // LLVM cannot assemble all floating-point atomics with AGPRs.
            if processor.generation() >= Generation::Cdna2 && !update.is_float() {
                cases.extend(
                    Access {
                        file: 'a',
                        ..access
                    }
                    .atomic(update, true, seed),
                );
            }
            if update.is_float() {
                let in_mode = |mode: u32| {
                    let case = access.atomic(update, true, seed + u64::from(mode))?;
                    Some(case.given(move |wave| wave.mode = mode))
                };
                cases.extend(MODES.into_iter().filter_map(in_mode));
            }
        }
        if !matches!(form, Form::Share(_)) || processor.generation() >= Generation::Gfx9 {
            let misaligned = Access::new(processor, form, |lane| if lane < 9 { 16 } else { 18 });
            let case = misaligned.atomic(Update::all()[0], true, 0);
            cases.extend(case.map(|case| {
                case.named("an atomic must be aligned")
                    .finds(FindingKind::OutOfBounds)
                    .reports("lane 9,")
            }));
        }
    }
    cases
}
