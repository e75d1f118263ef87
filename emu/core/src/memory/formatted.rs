//! Buffer accesses that convert a format: `buffer_*_format_*` and `tbuffer_*`.

use std::sync::atomic::{Ordering::SeqCst, fence};

use gcnemu_isa_decode::BufferFormat;

use super::access::Access;
use super::address::{Address, BufferAddress, Place};
use super::resource::Resource;
use crate::fault::Faulting;
use crate::format::{Components, Swizzle, TexelFormat};
use crate::simd::lanes_of;
use crate::stepper::Context;
use crate::wave::Wave;

#[derive(Clone, Copy)]
pub(crate) struct FormattedAccess {
    pub address: BufferAddress,
    pub offset: i32,
    /// A `tbuffer` instruction's own format, which replaces the resource's format and swizzle.
    pub format: Option<BufferFormat>,
    pub data: Components,
    /// Whether a load may be a poll.
    pub coherent: bool,
}

impl FormattedAccess {
    pub fn load(self, wave: &mut Wave, lanes: u64, cx: &mut Context) -> Faulting {
        if self.coherent {
            fence(SeqCst);
        }
        let (format, swizzle, access) = self.prepare(wave, lanes, cx)?;
        for lane in lanes_of(lanes) {
            let mut texel = [0; 4];
            if let Some(place) = whole_element(&access, lane) {
                let mut bytes = [0; 16];
                (cx.load(wave, place, &mut bytes[..access.bytes]))
                    .map_err(|fault| fault.in_lane(lane))?;
                texel = format.unpack(u128::from_le_bytes(bytes));
            }
            (self.data).write(wave, lane, swizzle.apply(texel, format), format);
        }
        if self.coherent {
            access.record_poll(self.data.rows, wave, cx);
        }
        Ok(())
    }

    pub fn store(self, wave: &mut Wave, lanes: u64, cx: &mut Context) -> Faulting {
        let (format, swizzle, access) = self.prepare(wave, lanes, cx)?;
        format.check_writable()?;
        for lane in lanes_of(lanes) {
            if let Some(place) = whole_element(&access, lane) {
                let bits = format.pack(swizzle.undo(self.data.read(wave, lane, format)));
                (cx.store(wave, place, &bits.to_le_bytes()[..access.bytes]))
                    .map_err(|fault| fault.in_lane(lane))?;
            }
        }
        Ok(())
    }

    fn prepare(
        self,
        wave: &Wave,
        lanes: u64,
        cx: &Context,
    ) -> Faulting<(TexelFormat, Swizzle, Access)> {
        let generation = cx.surroundings.generation;
        let resource = Resource::read(wave, self.address.resource, generation);
        let codes = self.format.unwrap_or(resource.format());
        let format = TexelFormat::new(codes.data.into(), codes.number.into(), generation)?;
        let swizzle = match self.format {
            Some(_) => Swizzle::identity(format.channels()),
            None => resource.swizzle()?,
        };
        let (address, bytes) = (Address::Buffer(self.address), format.bytes.into());
        let access = Access::new(address, self.offset, bytes, wave, lanes, cx);
        Ok((format, swizzle, access))
    }
}

/// An element is in range as a whole, or not at all.
fn whole_element(access: &Access, lane: usize) -> Option<Place> {
    let is_there = access.bytes != 0 && access.checked_bytes(lane) == access.bytes;
    is_there.then_some(access.reaches[lane].place)
}
