//! Does the several instructions of a 64-bit address or an indexed move in one operation, and leaves out what
//! is constant or never read. Most of an operation's time goes on storing its result, so each result saved counts.
//!
//! Only a plain program does this, since nothing can look at its registers between two instructions.
//! An instruction is put off only to a later one of its block that is the next to use its result, and
//! overwrites that. If one in between faults, the wave ends there anyway.

mod ahead;
mod indexed_move;
mod simpler;
mod wide_add;

use gcnemu_isa_decode::usage::VGPRS;
use gcnemu_isa_decode::{Opcode, Operand, Type, Vector, sgpr};

use super::Builder;
use crate::fault::Faulting;
use crate::float::Mode;
use crate::simd::Level;
use ahead::{Ahead, unmodified};
use wide_add::{Index, Sum};

/// Work that the instruction at `pc` has to do on one of its sources.
#[derive(Clone, Copy)]
pub(super) struct Deferred {
    pc: u64,
    index: Index,
}

/// The VGPR pair that an instruction shifts left by a constant, with that count.
fn shifted(opcode: Opcode, fields: &Vector) -> Option<(u8, u32)> {
    match (opcode, fields.src) {
        (Opcode::VLshlrevB64, [Operand::Integer(count @ 0..32), Operand::Vgpr(pair), _])
        | (Opcode::VLshlB64, [Operand::Vgpr(pair), Operand::Integer(count @ 0..32), _])
        | (Opcode::VLshlAddU64, [Operand::Vgpr(pair), Operand::Integer(count @ 0..=4), _]) => {
            Some((pair, count as u32))
        }
        _ => None,
    }
}

impl Builder<'_> {
    fn may_fuse(&self) -> bool {
        let is_plain =
            !self.is_observed() && !self.is_steered() && self.level() != Level::REFERENCE;
        let is_special = self
            .mode()
            .has(Mode::GPR_INDEXING | Mode::VSKIP | Mode::EXCEPTIONS);
        is_plain && !self.key.single && !is_special
    }

    /// Gives false where there is nothing to save, and the instruction has yet to be lowered.
    pub(super) fn lower_fused(&mut self, opcode: Opcode, fields: Vector) -> Faulting<bool> {
        use Opcode::*;
        if !self.may_fuse() || !unmodified(&fields) {
            return Ok(false);
        }
        let waiting = self.deferred.iter().position(|it| it.pc == self.pc());
        let index = waiting.map(|at| self.deferred.swap_remove(at).index);
        match opcode {
            VAshrrevI32 => Ok(self.defer_sign(&fields)),
            VLshlrevB64 | VLshlB64 | VLshlAddU64 => self.shift(opcode, &fields, index),
            VAddCoU32 if self.add_pair(&fields, index)? => Ok(true),
            VAddCoU32 => self.without_carry(VAddU32, fields),
            VSubCoU32 => self.without_carry(VSubU32, fields),
            VSubrevCoU32 => self.without_carry(VSubrevU32, fields),
            VLshrrevB64 => self.shift_right(VLshrrevB32, &fields),
            VAshrrevI64 => self.shift_right(VAshrrevI32, &fields),
            VMadU64U32 => self.multiply_wide(opcode, &fields),
            VPermB32 => self.pick_bytes(&fields),
            _ => Ok(false),
        }
    }

    fn carry_slot(&self, fields: &Vector) -> Option<u8> {
        let slot = self.slots(fields.mask_dst, 2).ok();
        slot.filter(|&slot| slot == sgpr::VCC || slot < sgpr::FLAT_SCRATCH)
    }

    fn is_carry_dead(&self, fields: &Vector) -> bool {
        self.carry_slot(fields)
            .is_some_and(|slot| self.is_overwritten(slot))
    }

    fn without_carry(&mut self, opcode: Opcode, fields: Vector) -> Faulting<bool> {
        let is_dead = self.is_carry_dead(&fields);
        if is_dead {
            self.lower_vector(
                opcode,
                Vector {
                    mask_dst: Operand::None,
                    ..fields
                },
            )?;
        }
        Ok(is_dead)
    }

    /// Leaves the sign extension of an index to the shift that follows.
    fn defer_sign(&mut self, fields: &Vector) -> bool {
        let ([Operand::Integer(31), Operand::Vgpr(low), _], Operand::Vgpr(high)) =
            (fields.src, fields.dst)
        else {
            return false;
        };
        let takes_it = |next: &Ahead| {
            let Some((opcode, shift)) = next.vector() else {
                return false;
            };
            let overwrites =
                matches!(shift.dst, Operand::Vgpr(first) if high.wrapping_sub(first) < 2);
            let addend_has_it =
                matches!(shift.src[2], Operand::Vgpr(first) if high.wrapping_sub(first) < 2);
            shifted(opcode, &shift).is_some_and(|(pair, _)| pair == low)
                && overwrites
                && !addend_has_it
        };
        let is_pair = low.checked_add(1) == Some(high) && self.rows(fields.src[1], 2).is_ok();
        let next = self
            .next_use(vgprs(high, 1), vgprs(low, 1))
            .filter(|it| is_pair && takes_it(it));
        let index = Index {
            low,
            is_signed: true,
            shift: 0,
        };
        self.deferred
            .extend(next.map(|next| Deferred { pc: next.pc, index }));
        next.is_some()
    }

    fn shift(
        &mut self,
        opcode: Opcode,
        fields: &Vector,
        extended: Option<Index>,
    ) -> Faulting<bool> {
        let (Some((low, shift)), Operand::Vgpr(first)) = (shifted(opcode, fields), fields.dst)
        else {
            return Ok(false);
        };
        let index = Index {
            low,
            is_signed: extended.is_some(),
            shift,
        };
        let (_, dst) = (self.rows(Operand::Vgpr(low), 2)?, self.rows(fields.dst, 2)?);
        let adds_to_it = |next: &Ahead| {
            let addition = next.vector().filter(|it| it.0 == Opcode::VAddCoU32);
            addition.is_some_and(|(_, low)| {
                let high = self.high_half(&low, next.end, next.distance);
                high.is_some_and(|(high, _)| adds_to(&low, first, 0) && adds_to(&high, first, 1))
            })
        };
        if opcode != Opcode::VLshlAddU64
            && let Some(next) = self
                .next_use(vgprs(first, 2), vgprs(low, 2))
                .filter(adds_to_it)
        {
            self.deferred.push(Deferred { pc: next.pc, index });
            return Ok(true);
        }
        let base = self.value(fields.src[2], Type::B64)?;
        let (base, offset) = ([base.half(0), base.half(1)], self.index_values(index)?);
        self.wide_add(Sum {
            base,
            offset,
            index: Some(index),
            dst: [dst.at(0), dst.at(1)],
            carry: None,
        });
        Ok(true)
    }

    /// The instruction at `pc` with its size, if it adds the high halves with the carry of `low`, which
    /// is `distance` instructions after the current one.
    fn high_half(&self, low: &Vector, pc: u64, distance: u32) -> Option<(Vector, u8)> {
        let (next, slot) = (self.ahead(pc, distance + 1)?, self.carry_slot(low)?);
        let (opcode, high) = next.vector()?;
        // An operand that would fault must do so at its own instruction.
        let is_independent = |&source: &Operand| match source {
            Operand::Vgpr(_) => source != low.dst && self.rows(source, 1).is_ok(),
            Operand::Sgpr(number) => {
                number.wrapping_sub(slot) >= 2 && self.slots(source, 1).is_ok()
            }
            _ => matches!(source, Operand::Integer(_) | Operand::Literal(_)),
        };
        let fits = opcode == Opcode::VAddcCoU32
            && [high.src[2], high.mask_dst] == [low.mask_dst; 2]
            && high.src[..2].iter().all(is_independent)
            && self.rows(high.dst, 1).is_ok();
        fits.then_some((high, next.instruction.size))
    }

    /// Takes in the next instruction too, if the two make a 64-bit addition.
    fn add_pair(&mut self, low: &Vector, index: Option<Index>) -> Faulting<bool> {
        let (Some((high, size)), Some(slot)) =
            (self.high_half(low, self.next_pc(), 0), self.carry_slot(low))
        else {
            return Ok(false);
        };
        // The base is the source that is not the shifted index, and may be a scalar.
        let mut order = |half: &Vector| -> Faulting<_> {
            let is_second = match index {
                Some(_) => half.src[0] == half.dst,
                None => !matches!(half.src[1], Operand::Vgpr(_)),
            };
            let [first, second] = [
                self.value(half.src[0], Type::B32)?,
                self.value(half.src[1], Type::B32)?,
            ];
            Ok(if is_second {
                (second, first)
            } else {
                (first, second)
            })
        };
        let (lows, highs) = (order(low)?, order(&high)?);
        let dst = [self.rows(low.dst, 1)?.at(0), self.rows(high.dst, 1)?.at(0)];
        let offset = index.map_or(Ok([lows.1, highs.1]), |index| self.index_values(index))?;
        self.begin(size);
        let carry = Some(slot).filter(|&slot| !self.is_overwritten(slot));
        self.wide_add(Sum {
            base: [lows.0, highs.0],
            offset,
            index,
            dst,
            carry,
        });
        Ok(true)
    }
}

fn vgprs(first: u8, count: u16) -> std::ops::Range<u16> {
    VGPRS + u16::from(first)..VGPRS + u16::from(first) + count
}

/// Whether an addition adds something from outside a pair to one half of that, in place.
fn adds_to(half: &Vector, pair: u8, which: u8) -> bool {
    let is_inside =
        |it: &&Operand| matches!(it, Operand::Vgpr(number) if number.wrapping_sub(pair) < 2);
    let sources = &half.src[..2];
    half.dst == Operand::Vgpr(pair + which) && sources.iter().filter(is_inside).eq([&half.dst])
}
