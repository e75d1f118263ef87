//! Scalar memory instructions.

use std::sync::atomic::{Ordering::SeqCst, fence};

use gcnemu_isa_decode::Addressing;

use super::access::Purpose;
use super::address::Place;
use super::resource::Resource;
use crate::doubt::Doubt;
use crate::fault::Faulting;
use crate::observe::observe_scalar;
use crate::op::{Cursor, Exit, Handler};
use crate::semantics::atomic::Update;
use crate::stepper::Context;
use crate::wave::{Slot, Wave};

#[derive(Clone, Copy, Debug)]
pub(crate) struct ScalarAddress {
    pub addressing: Addressing,
    pub base: Slot,
    pub soffset: Slot,
    pub offset: i64,
}

impl ScalarAddress {
    /// The address, and how many dwords from there on pass the range check.
    fn reach(self, wave: &Wave, cx: &Context) -> (u64, usize) {
        let scale = if self.addressing == Addressing::ScalarScratch {
            64
        } else {
            1
        };
        let offset = (self.offset & !3) + ((i64::from(wave.scalar(self.soffset)) * scale) & !3);
        if self.addressing != Addressing::ScalarBuffer {
            let parts = [
                wave.scalar(self.base),
                wave.scalar(self.soffset),
                self.offset as u32,
            ];
            if self.addressing == Addressing::Plain
                && parts.iter().map(|part| part & 3).sum::<u32>() > 3
            {
                cx.dispatch.monitor.doubt(Doubt::ScalarMisaligned);
            }
            return (
                (wave.pair(self.base) & !3).wrapping_add_signed(offset),
                usize::MAX,
            );
        }
        let resource = Resource::read(wave, self.base, cx.surroundings.generation);
        let size = u64::from(resource.records()) * u64::from(resource.stride().max(1));
        let room = size.saturating_sub(offset as u64).div_ceil(4);
        (
            (resource.base() & !3).wrapping_add_signed(offset),
            room as usize,
        )
    }

    pub fn observe(self, purpose: Purpose, dwords: usize, wave: &Wave, cx: &mut Context) {
        let (address, room) = self.reach(wave, cx);
        observe_scalar(purpose, address, dwords.min(room), wave, cx);
    }

    pub fn load(
        self,
        dst: Slot,
        dwords: usize,
        coherent: bool,
        wave: &mut Wave,
        cx: &mut Context,
    ) -> Faulting {
        if coherent {
            fence(SeqCst);
        }
        let (address, room) = self.reach(wave, cx);
        let mut data = [[0; 4]; 16];
        let wanted = &mut data[..dwords.min(room)].as_flattened_mut()[..];
        let present = cx.memory.span(address, false).end().saturating_sub(address);
        let len = if was_widened(address, wanted.len() as u64, present) {
            if wanted.len() as u64 - present >= 4 {
                cx.dispatch.monitor.doubt(Doubt::ScalarOverhang);
            }
            present as usize
        } else {
            wanted.len()
        };
        cx.load_or_excuse(wave, Place::Global(address), None, &mut wanted[..len])?;
        for (index, dword) in data[..dwords].iter().enumerate() {
            wave.scalars[usize::from(dst) + index] = u32::from_le_bytes(*dword);
        }
        if coherent {
            cx.polled(wave, address, u32::from_le_bytes(data[0]).into());
        }
        Ok(())
    }

    pub fn store(self, src: Slot, dwords: usize, wave: &mut Wave, cx: &mut Context) -> Faulting {
        let (address, room) = self.reach(wave, cx);
        let data: [[u8; 4]; 4] =
            std::array::from_fn(|index| wave.scalars[usize::from(src) + index].to_le_bytes());
        cx.store(
            wave,
            Place::Global(address),
            data[..dwords.min(room)].as_flattened(),
        )
    }

    pub fn update(
        self,
        update: Update,
        data: Slot,
        returns: bool,
        wave: &mut Wave,
        cx: &mut Context,
    ) -> Faulting {
        let (address, room) = self.reach(wave, cx);
        let wide = update.dwords() == 2;
        let read = |slot: Slot| {
            if wide {
                wave.pair(slot)
            } else {
                wave.scalar(slot).into()
            }
        };
        let values = [read(data), read(data + update.dwords())];
        let in_range = room >= update.dwords().into();
        let old = if in_range {
            cx.update(wave, Place::Global(address), update, values)?
        } else {
            0
        };
        if returns {
            if wide {
                wave.set_pair(data, old)
            } else {
                wave.set_scalar(data, old as u32)
            }
            cx.polled(wave, address, old);
        }
        Ok(())
    }
}

/// Compilers round an aligned scalar load up to a power of two, and to a dword at least, knowing
/// that the excess is on the same page. Such a load may overhang its buffer, and reads zeros there.
fn was_widened(address: u64, bytes: u64, present: u64) -> bool {
    let needed = if bytes == 4 { 0 } else { bytes / 2 };
    // Three dwords need only the last two to be aligned as a pair.
    let alignment = if bytes == 16 { 8 } else { bytes };
    needed < present && present < bytes && address.is_multiple_of(alignment)
}

/// The handler of a plain `s_load`. Its operation has the base and offset registers in `slots`, the
/// immediate offset and the span hint in `constants`, and in `extra` the call for all other cases.
pub(crate) fn load_handler(dwords: u8) -> Option<Handler> {
    fn load<const DWORDS: usize>(wave: &mut Wave, op: Cursor, _: u64, cx: &mut Context) -> Exit {
        let (base, soffset) = (wave.pair(op.slots[0]), wave.scalar(op.slots[1]));
        let address =
            base.wrapping_add_signed(i64::from(op.constants[0] as i32) + i64::from(soffset));
        let Some(data) = cx
            .hinted_span(op.constants[1] as u8, address, false)
            .read_dwords::<DWORDS>(address)
            .filter(|_| (base as u32 | soffset).is_multiple_of(4))
        else {
            return crate::translate::run_call(wave, op, wave.exec(), cx);
        };
        wave.scalars[op.dst_slot.into()..][..DWORDS].copy_from_slice(&data);
        op.next(wave, wave.exec(), cx)
    }
    Some(Handler::new(match dwords {
        1 => load::<1>,
        2 => load::<2>,
        4 => load::<4>,
        8 => load::<8>,
        16 => load::<16>,
        _ => return None,
    }))
}
