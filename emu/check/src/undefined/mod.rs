//! Follows bits that nothing has written, and reports where they come to matter.
//!
//! Each bit of a register or of memory has a shadow that says whether it is undefined. Compilers
//! compute with such bits freely, so that alone is no finding. To learn which bits of a result are
//! undefined, the instruction is rehearsed with other values in their place: those that change are.
//! That can miss a bit, but never marks one wrongly.

mod access;
mod rehearsal;
mod shadow;
mod unwritten;

use gcnemu_core::{Twin, Watched};
use gcnemu_diagnostic::FindingKind;
use gcnemu_isa_decode::usage::{Role, VGPRS, register_name};
use gcnemu_isa_decode::{Generation, Opcode, Target, sgpr};

pub use shadow::{Lds, Shadow};
pub use unwritten::Unwritten;

use crate::Bounds;
use crate::report::Report;
use crate::step::{Class, Step, scalar_register};
use access::Staged;
use shadow::{Origin, Source};

const EXEC: u128 = 3 << sgpr::EXEC;

pub struct Flow<'a> {
    unwritten: &'a mut Unwritten,
    twin: Option<Twin>,
    results: Vec<[[u32; 64]; 2]>,
    staged: Staged,
    bounds: Bounds,
    /// Whether a 16-bit load clears the other half of its register.
    loads_whole_dwords: bool,
}

/// What an undefined value did.
#[derive(Clone, Copy)]
enum Effect {
    Branch,
    Address,
    Store,
}

impl<'a> Flow<'a> {
    pub fn new(unwritten: &'a mut Unwritten, target: Target, bounds: &Bounds) -> Flow<'a> {
        Flow {
            unwritten,
            twin: None,
            results: Vec::new(),
            staged: Staged::default(),
            bounds: bounds.clone(),
            loads_whole_dwords: target
                .sramecc
                .unwrap_or(target.processor.generation() >= Generation::Cdna1),
        }
    }

    #[inline(always)]
    pub fn compute(
        &mut self,
        step: &Step,
        shadow: &mut Shadow,
        wave: &mut Watched,
        report: &mut Report,
    ) {
        let exec = wave.exec();
        let read = if step.crosses_lanes { u64::MAX } else { exec };
        if shadow.scalars & step.reads.scalars == 0
            && shadow.rows.any_of(&step.reads.rows) & read == 0
        {
            shadow.define(step, exec);
        } else {
            self.propagate(step, shadow, wave, report);
        }
    }

    /// For any class but the ALU's and waits.
    pub fn instruction(
        &mut self,
        step: &Step,
        shadow: &mut Shadow,
        wave: &mut Watched,
        report: &mut Report,
    ) {
        match step.class {
            Class::Permutation => self.compute(step, shadow, wave, report),
            Class::Memory => self.begin_access(step, shadow, wave, report),
            Class::Branch if shadow.scalars & step.reads.scalars != 0 => {
                branch(step, shadow, wave, report)
            }
            _ => shadow.define(step, wave.exec()),
        }
    }

    #[inline]
    pub fn check_addresses(
        &mut self,
        step: &Step,
        shadow: &mut Shadow,
        wave: &Watched,
        report: &mut Report,
    ) {
        let (scalars, exec) = (shadow.scalars & step.addresses.scalars, wave.exec());
        let lanes = shadow.rows.any_of(&step.addresses.rows) & exec;
        // A vector instruction without lanes goes nowhere.
        if lanes == 0 && (scalars == 0 || step.lanes(!exec) == u64::MAX) {
            return;
        }
        let row = step
            .addresses
            .rows
            .iter()
            .find(|&&row| shadow.rows.lanes(row.into()) & exec != 0);
        let register = row.map_or(scalar_register(scalars.trailing_zeros() as usize), |row| {
            VGPRS + row
        });
        let lanes = step.lanes(if scalars == 0 { lanes } else { exec });
        let origin = shadow.origin(register, report.now.step);
        complain(Effect::Address, origin, lanes, shadow, wave, report);
        shadow.scalars &= !scalars;
        step.addresses
            .rows
            .iter()
            .for_each(|&row| shadow.rows.define(row.into(), exec));
    }

    #[inline(never)]
    fn propagate(
        &mut self,
        step: &Step,
        shadow: &mut Shadow,
        wave: &mut Watched,
        report: &mut Report,
    ) {
        let origin = shadow.origin_of_inputs(step, wave.exec(), report.now.step);
        if !rehearsal::move_directly(step, shadow, wave) {
            let twin = self.twin.get_or_insert_with(|| wave.twin());
            rehearsal::rehearse(step, shadow, wave, twin, &mut self.results);
        }
        shadow.blame_results(step, origin);
        if shadow.scalars & EXEC != 0 {
            let lanes = shadow.mask(sgpr::EXEC.into());
            complain(Effect::Branch, origin, lanes, shadow, wave, report);
            shadow.scalars &= !(EXEC | step.uses.scalars);
        }
    }
}

#[cold]
fn branch(step: &Step, shadow: &mut Shadow, wave: &Watched, report: &mut Report) {
    let register = scalar_register((shadow.scalars & step.reads.scalars).trailing_zeros() as usize);
    let mut lanes = 0;
    if matches!(
        step.instruction.opcode,
        Opcode::SCbranchVccz | Opcode::SCbranchVccnz
    ) {
        let vcc = u16::from(sgpr::VCC);
        lanes = shadow.mask(vcc);
        // One bit that is surely set settles it.
        if (u64::from(wave.scalar(vcc)) | u64::from(wave.scalar(vcc + 1)) << 32) & !lanes != 0 {
            return;
        }
    }
    let is_target = step
        .usage
        .reads
        .iter()
        .any(|used| used.role != Role::Implicit);
    let effect = if is_target {
        Effect::Address
    } else {
        Effect::Branch
    };
    let origin = shadow.origin(register, report.now.step);
    complain(effect, origin, lanes, shadow, wave, report);
    shadow.scalars &= !step.uses.scalars;
}

#[cold]
fn complain(
    effect: Effect,
    origin: Origin,
    lanes: u64,
    shadow: &mut Shadow,
    wave: &Watched,
    report: &mut Report,
) {
    shadow.forgive(origin);
    let first_use = [(report.at(origin.step, 0), "where it came from")];
    let others = if origin.step == report.now.step {
        &[][..]
    } else {
        &first_use
    };
    let kind = match origin.source {
        Source::Arguments => FindingKind::OutOfBounds,
        _ => FindingKind::Uninitialized,
    };
    report.add(kind, wave, report.here(lanes), others, || {
        let effect = match effect {
            Effect::Branch => "decides a branch",
            Effect::Address => "decides an address",
            Effect::Store => "is stored to global memory",
        };
        let (source, advice) = match origin.source {
            Source::Register(register) => {
                let name = register_name(register);
                (format!("{name}, which nothing had written,"), format!("write {name} first; in source code, look for a variable without a value"))
            }
            Source::Lds => ("LDS that nothing had written".into(), "LDS starts undefined in each workgroup; if another wave writes it, a barrier is missing".into()),
            Source::Scratch => ("private memory that nothing had written".into(), "give the variable or the array's element a value first".into()),
            Source::Global => ("device memory that nothing had written".into(), "new device memory is undefined until a copy, a fill or a kernel writes it".into()),
            Source::Arguments => ("past the end of the kernel's arguments".into(), "check the offset, and the size that the descriptor states".into()),
        };
        (format!("a value from {source} {effect}"), advice)
    });
}
