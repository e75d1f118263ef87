//! Recognises, from the code around it, an access that the source had as an atomic or a conditional one.
//!
//! An atomic load within a workgroup compiles to an ordinary load. But a compiler moves an ordinary
//! load out of a loop that changes neither its address nor memory, so one that stays is a poll.
//! And in `if (*best < value) atomic_max(best, value)`, a stale value costs only a needless atomic.

use gcnemu_core::Watched;
use gcnemu_isa_decode::usage::Role;
use gcnemu_isa_decode::{
    Action, AtomicOperation, Body, Instruction, Opcode, Operand, Processor, Trait,
};

use crate::step::{Manner, Step, invalidates};

/// In instructions.
const LONGEST_LOOP: usize = 24;
const FENCE_DISTANCE: usize = 8;
const GUARD_DISTANCE: usize = 32;
const SELECT_DISTANCE: usize = 24;

fn onwards(pc: u64, wave: &Watched) -> impl Iterator<Item = (u64, Instruction)> {
    let at = |pc| Some((pc, wave.instruction_at(pc)?));
    std::iter::successors(at(pc), move |(pc, instruction)| {
        at(pc + u64::from(instruction.size))
    })
}

fn branch_target(pc: u64, instruction: &Instruction) -> Option<u64> {
    let Body::Scalar(fields) = instruction.body else {
        return None;
    };
    let target = (pc + 4).wrapping_add_signed(4 * i64::from(fields.immediate as i16));
    instruction
        .opcode
        .row()
        .has(Trait::Branches)
        .then_some(target)
}

fn sets_constant(instruction: &Instruction) -> bool {
    matches!(instruction.body, Body::Vector(fields) if !matches!(fields.src[0], Operand::Vgpr(_) | Operand::Sgpr(_)))
        && instruction.opcode == Opcode::VMovB32
}

fn is_poll(pc: u64, access: &Instruction, processor: Processor, wave: &Watched) -> bool {
    let mut back_edges = onwards(pc, wave)
        .take(LONGEST_LOOP)
        .filter_map(|(from, instruction)| {
            Some((
                branch_target(from, &instruction).filter(|&to| to <= pc)?,
                from,
            ))
        });
    let Some((start, end)) = back_edges.next() else {
        return false;
    };
    let body = Vec::from_iter(
        onwards(start, wave)
            .take_while(|&(at, _)| at <= end)
            .take(LONGEST_LOOP + 1),
    );
    let reads = access.usage(processor).reads;
    let addresses = reads.iter().filter(|used| used.role != Role::Data);
    let addresses = Vec::from_iter(addresses.flat_map(|used| used.registers()));
    // A scalar register that the loop leaves alone is as good as a constant.
    let mut changing = Vec::new();
    for (_, instruction) in body
        .iter()
        .chain(&body)
        .filter(|(_, instruction)| !sets_constant(instruction))
    {
        let usage = instruction.usage(processor);
        let is_steady = |used: &gcnemu_isa_decode::usage::Use| {
            !used.is_vector() && !changing.contains(&used.first)
        };
        if instruction.opcode != Opcode::VMovB32 || !usage.reads.iter().all(is_steady) {
            changing.extend(usage.writes.iter().flat_map(|used| used.registers()));
        }
    }
    let only_waits = |(at, instruction): &(u64, Instruction)| {
        let writes = matches!(
            instruction.opcode.row().action,
            Action::Store(_) | Action::Atomic(_)
        );
        (*at == pc || !writes) && instruction.opcode != Opcode::SBarrier
    };
    body.len() <= LONGEST_LOOP
        && body.iter().all(only_waits)
        && !addresses.iter().any(|register| changing.contains(register))
}

fn offset(instruction: &Instruction) -> Option<i32> {
    match instruction.body {
        Body::DataShare(fields) => Some(fields.offset.into()),
        Body::Flat(fields) => Some(fields.offset.into()),
        Body::Buffer(fields) => Some(fields.offset.into()),
        _ => None,
    }
}

fn guardable(instruction: &Instruction) -> Option<AtomicOperation> {
    use AtomicOperation::*;
    let Action::Atomic(atomic) = instruction.opcode.row().action else {
        return None;
    };
    Some(atomic.operation).filter(|it| matches!(it, Min | Max | And | Or | CompareSwap))
}

/// The atomic that a load seems to decide on: the next one, if it is conditional and addressed alike.
fn guarded_by(load: &Step, processor: Processor, wave: &Watched) -> Option<AtomicOperation> {
    let is_shared = |access: &Instruction| matches!(access.body, Body::DataShare(_));
    let mut is_conditional = false;
    for (_, next) in onwards(load.pc, wave).take(GUARD_DISTANCE) {
        if matches!(next.opcode, Opcode::SBarrier | Opcode::SEndpgm) {
            break;
        }
        if matches!(next.opcode.row().action, Action::Atomic(_)) {
            let is_alike = is_shared(&next) == is_shared(&load.instruction)
                && offset(&load.instruction).is_none_or(|own| offset(&next) == Some(own));
            return guardable(&next).filter(|_| is_conditional && is_alike);
        }
        is_conditional |= starts_condition(&next, processor);
    }
    None
}

fn starts_condition(instruction: &Instruction, processor: Processor) -> bool {
    let name = instruction.opcode.mnemonic(processor).unwrap_or_default();
    name.starts_with("s_cbranch") || name.contains("saveexec")
}

/// A compiler moves a load above its condition only if it knows the address to be valid.
pub fn may_be_hoisted(step: &Step, earlier: &[Step], processor: Processor, wave: &Watched) -> bool {
    let is_shared = matches!(step.instruction.body, Body::DataShare(fields) if !fields.gds);
    let is_load = step.manner == Manner::Plain && matches!(step.action(), Action::Load(_));
    let Some(row) = (step.addresses.rows.first()).filter(|_| is_shared && is_load) else {
        return false;
    };
    let setter = earlier.iter().rfind(|it| it.writes.rows.contains(row));
    setter.is_some_and(|it| sets_constant(&it.instruction))
        && onwards(step.pc, wave)
            .take(SELECT_DISTANCE)
            .any(|(_, next)| {
                next.opcode == Opcode::VCndmaskB32 || starts_condition(&next, processor)
            })
}

pub fn refine(step: &mut Step, processor: Processor, wave: &Watched) {
    let near = |count| onwards(step.pc, wave).take(count);
    let is_fence = |(_, next): (u64, Instruction)| {
        invalidates(&next, next.opcode.mnemonic(processor).unwrap_or_default())
    };
    let waiting = match (step.manner, step.action()) {
        (Manner::Plain, Action::Load(_)) if offset(&step.instruction).is_some() => Manner::Polling,
        (Manner::Update, _) => Manner::Exchange,
        _ => step.manner,
    };
    // A compiler may put a copy of the loop's first turn before it.
    let is_alike = |(_, other): &(u64, Instruction)| {
        other.opcode == step.instruction.opcode && offset(other) == offset(&step.instruction)
    };
    let polls = waiting != step.manner
        && step.result().is_some()
        && near(LONGEST_LOOP)
            .filter(is_alike)
            .take(2)
            .any(|(pc, access)| is_poll(pc, &access, processor, wave));
    step.is_fenced =
        matches!(step.action(), Action::Atomic(_)) && near(FENCE_DISTANCE).any(is_fence);
    step.guarded = match step.action() {
        Action::Load(_) => guarded_by(step, processor, wave),
        _ => guardable(&step.instruction),
    };
    if polls {
        step.manner = waiting;
    }
}
