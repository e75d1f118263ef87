//! Finds the undefined bits of the results of an instruction that has undefined inputs.

use gcnemu_core::{Twin, Watched, mask_of};
use gcnemu_isa_decode::usage::{Role, SCC, Use, VGPRS};
use gcnemu_isa_decode::{Action, Body, Condition, Opcode, Operand, Type};

use super::shadow::{Lanes, Shadow, scalars_of};
use crate::step::Step;

/// The bits to flip. From zero they give itself, a NaN, a large float and a small negative one.
const PATTERNS: [u32; 4] = [0, u32::MAX, 0x4b3c_5a69, 0xb4c3_a596];

/// Differs between registers, so that two undefined values do not cancel.
fn pattern(trial: usize, register: u16) -> u32 {
    let stirred = if trial < 2 {
        0
    } else {
        u32::from(register).wrapping_mul(0x9e37_79b9) >> 4
    };
    PATTERNS[trial % PATTERNS.len()] ^ stirred
}

/// Deals with the moves that compilers make of partly undefined registers all the time.
pub fn move_directly(step: &Step, shadow: &mut Shadow, wave: &Watched) -> bool {
    let Body::Vector(fields) = step.instruction.body else {
        return false;
    };
    let (exec, source) = (
        wave.exec(),
        step.usage
            .reads
            .first()
            .filter(|used| used.role == Role::Source(0)),
    );
    let row = |used: &Use| usize::from(used.first - VGPRS);
    let chosen_lane = match (step.instruction.opcode, fields.src[1]) {
        (Opcode::VReadfirstlaneB32, _) => Some(exec.trailing_zeros() as usize),
        (_, Operand::Integer(lane)) => Some(lane as usize),
        (_, Operand::Sgpr(number)) if shadow.scalar(number.into()) == 0 => {
            Some(wave.scalar(number.into()) as usize)
        }
        _ => None,
    };
    match (step.instruction.opcode, source, step.result(), chosen_lane) {
        (_, Some(source), Some(result), _) if step.is_copy => {
            let copied = shadow.rows.snapshot(row(source));
            shadow.rows.copy(row(&result), &copied, exec);
        }
        (
            Opcode::VReadlaneB32 | Opcode::VReadfirstlaneB32,
            Some(source),
            Some(result),
            Some(lane),
        ) if source.is_vector() => {
            shadow.set_scalar(result.first, shadow.rows.lane(row(source), lane % 64));
        }
        (Opcode::VWritelaneB32, _, Some(result), Some(lane)) => {
            let bits = source.map_or(0, |source| shadow.scalar(source.first));
            shadow.rows.set_lane(row(&result), lane % 64, bits);
        }
        _ => {
            let is_idle_mask = |used: &Use| {
                matches!(used.role, Role::Source(n) if step.instruction.opcode.row().src.get(usize::from(n)) == Some(&Type::Mask))
                    && used.count == 2
                    && shadow.mask(used.first) & exec == 0
            };
            let is_defined = |used: &Use| match used.is_vector() {
                true => used
                    .registers()
                    .all(|register| shadow.rows.lanes((register - VGPRS).into()) & exec == 0),
                false => {
                    is_idle_mask(used)
                        || used
                            .registers()
                            .all(|register| shadow.scalar(register) == 0)
                }
            };
            if step.crosses_lanes || !step.usage.reads.iter().all(is_defined) {
                return false;
            }
            shadow.define(step, exec);
        }
    }
    true
}

/// `results` is room for each row's first result, and the bits that have differed from it.
pub fn rehearse(
    step: &Step,
    shadow: &mut Shadow,
    wave: &mut Watched,
    twin: &mut Twin,
    results: &mut Vec<[Lanes; 2]>,
) {
    let compared = compared_lanes(step, shadow, wave.exec());
    let (inputs, outputs) = (step.uses.rows.len(), step.writes.rows.len());
    results.resize(results.len().max(inputs + outputs), [[0; 64]; 2]);
    let (undefined, results) = results.split_at_mut(inputs);
    for ([bits, _], &row) in undefined.iter_mut().zip(&step.uses.rows) {
        *bits = shadow.rows.get(row.into());
    }
    let mut scalars = [[0; 2]; 8];
    let sides = sides_of_equality(step);
    for trial in 0..PATTERNS.len() + usize::from(sides.is_some()) {
        wave.mirror(twin);
        for register in scalars_of(shadow.scalars & step.reads.scalars) {
            *twin.scalar(register) ^= shadow.scalar(register) & pattern(trial, register);
        }
        for ([bits, _], &row) in undefined.iter().zip(&step.uses.rows) {
            let (values, flips) = (wave.row(VGPRS + row), pattern(trial, VGPRS + row));
            *twin.row(VGPRS + row) = std::array::from_fn(|lane| values[lane] ^ bits[lane] & flips);
        }
        if let Some([left, right]) = sides.filter(|_| trial == PATTERNS.len()) {
            make_equal(left, right, shadow, twin);
            make_equal(right, left, shadow, twin);
        }
        wave.rehearse(step.pc, twin);
        for ([first, differing], &row) in results.iter_mut().zip(&step.writes.rows) {
            let values = twin.row(VGPRS + row);
            match trial {
                0 => (*first, *differing) = (*values, [0; 64]),
                _ => (0..64).for_each(|lane| differing[lane] |= first[lane] ^ values[lane]),
            }
        }
        for ([first, differing], register) in
            scalars.iter_mut().zip(scalars_of(step.writes.scalars))
        {
            match trial {
                0 => *first = *twin.scalar(register),
                _ => *differing |= *first ^ *twin.scalar(register),
            }
        }
    }
    for ([_, differing], &row) in results.iter().zip(&step.writes.rows) {
        shadow.rows.set(row.into(), differing);
    }
    for ([_, differing], register) in scalars.into_iter().zip(scalars_of(step.writes.scalars)) {
        let certain = if register == SCC {
            compared & 1
        } else {
            compared >> (32 * (register & 1))
        };
        shadow.set_scalar(register, differing | certain as u32);
    }
}

/// The patterns would hardly hit the one value that a test for equality looks for.
fn sides_of_equality(step: &Step) -> Option<[Operand; 2]> {
    use Condition::*;
    match (step.action(), step.instruction.body) {
        (Action::Compare(it), _) if !matches!(it.condition, Eq | Lg | Neq | Nlg) => None,
        (Action::Compare(_), Body::Vector(fields)) => Some([fields.src[0], fields.src[1]]),
        (Action::Compare(_), Body::Scalar(fields)) => Some(match fields.src {
            [left, Operand::None] => {
                let register = if left == Operand::None {
                    fields.dst
                } else {
                    left
                };
                [register, Operand::Literal(fields.immediate.into())]
            }
            sides => sides,
        }),
        _ => None,
    }
}

/// Gives the undefined bits of one side's first dword the values that the other side has there.
fn make_equal(side: Operand, other: Operand, shadow: &Shadow, twin: &mut Twin) {
    let wanted = match other {
        Operand::Vgpr(number) => *twin.row(VGPRS + u16::from(number)),
        Operand::Sgpr(number) => [*twin.scalar(number.into()); 64],
        Operand::Integer(value) => [value as u32; 64],
        Operand::Literal(value) => [value; 64],
        _ => return,
    };
    let blend = |value: &mut u32, bits: u32, wanted: u32| *value = *value & !bits | wanted & bits;
    match side {
        Operand::Vgpr(number) => {
            let bits = shadow.rows.get(number.into());
            let values = twin.row(VGPRS + u16::from(number));
            (0..64).for_each(|lane| blend(&mut values[lane], bits[lane], wanted[lane]));
        }
        Operand::Sgpr(number) => {
            blend(
                twin.scalar(number.into()),
                shadow.scalar(number.into()),
                wanted[0],
            );
        }
        _ => {}
    }
}

/// Nor would they hit a narrow range. So a comparison is undefined in the lanes where every byte of
/// an operand is, unless its result is fixed. A scalar one has just lane 0.
fn compared_lanes(step: &Step, shadow: &Shadow, exec: u64) -> u64 {
    let Action::Compare(comparison) = step.action() else {
        return 0;
    };
    let is_with_itself = match step.instruction.body {
        Body::Vector(fields) => fields.src[0] == fields.src[1],
        Body::Scalar(fields) => fields.src[0] == fields.src[1] && fields.src[0] != Operand::None,
        _ => false,
    };
    if is_with_itself || matches!(comparison.condition, Condition::F | Condition::Tru) {
        return 0;
    }
    let is_whole = |bits: u32| bits.to_le_bytes().iter().all(|&byte| byte != 0);
    let whole_lanes = |register: u16| match register.checked_sub(VGPRS) {
        Some(row) if shadow.rows.lanes(row.into()) & exec != 0 => {
            let bits = shadow.rows.get(row.into());
            mask_of(|lane| is_whole(bits[lane]))
        }
        None if is_whole(shadow.scalar(register)) => u64::MAX,
        _ => 0,
    };
    let operands = step.usage.reads.iter().map(|used| {
        used.registers()
            .fold(u64::MAX, |lanes, register| lanes & whole_lanes(register))
    });
    let active = if matches!(step.instruction.body, Body::Scalar(_)) {
        1
    } else {
        exec
    };
    operands.fold(0, |all, lanes| all | lanes) & active
}
