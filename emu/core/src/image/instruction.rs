//! Runs an image instruction, lane by lane.

use std::sync::atomic::{Ordering::SeqCst, fence};

use gcnemu_isa_decode::{Generation, Packing, Sampling};

use super::address::{AddressLayout, TexelAddress};
use super::resource::ImageResource;
use super::sampler::Sampler;
use super::sampling::Lookup;
use super::texture::Texture;
use crate::fault::{Fault, Faulting};
use crate::format::{Components, Texel};
use crate::memory::address::Place;
use crate::semantics::atomic::Update;
use crate::simd::lanes_of;
use crate::stepper::Context;
use crate::wave::{Rows, Slot, Wave};

/// The operands that every image instruction has.
pub(crate) struct ImageInstruction {
    pub resource: Slot,
    pub resource_dwords: u8,
    /// For images of one, two and three dimensions: only the resource tells which it is, and so
    /// whether the address lies within the kernel's registers.
    pub addresses: [(AddressLayout, Faulting<Rows>); 3],
    pub data: Components,
    /// The components of a store that lie beyond the kernel's registers, which is a fault only if
    /// the image has a use for them: ROCm's library stores a depth with a mask of four.
    pub unallocated: Option<(u8, Box<Fault>)>,
    /// A load may be a poll, and an atomic returns the old value.
    pub coherent: bool,
}

/// An instruction's image, as it is for one wave.
struct Bound {
    texture: Texture,
    layout: AddressLayout,
    rows: Rows,
}

impl Bound {
    /// Where the lane's texel is, unless it is outside the image.
    fn locate(&self, wave: &Wave, lane: usize) -> Option<u64> {
        let is_array = self.texture.resource.kind.is_array();
        let TexelAddress { position, level } = self.layout.texel(self.rows, wave, lane, is_array);
        self.texture.levels.get(level as usize)?.address(position)
    }

    fn read(&self, address: u64, wave: &mut Wave, cx: &Context) -> Faulting<u128> {
        let mut bytes = [0; 16];
        let texel = &mut bytes[..self.texture.format.bytes.into()];
        cx.load(wave, Place::Global(address), texel)?;
        Ok(u128::from_le_bytes(bytes))
    }
}

fn for_lanes(lanes: u64, mut each: impl FnMut(usize) -> Faulting) -> Faulting {
    lanes_of(lanes).try_for_each(|lane| each(lane).map_err(|fault| fault.in_lane(lane)))
}

impl ImageInstruction {
    fn resource(&self, wave: &Wave, cx: &Context) -> Faulting<ImageResource> {
        let words = &wave.scalars[self.resource.into()..][..self.resource_dwords.into()];
        ImageResource::new(words, cx.surroundings.generation)
    }

    fn bind(&self, wave: &Wave, cx: &Context) -> Faulting<Bound> {
        let resource = self.resource(wave, cx)?;
        let (layout, rows) = self.addresses[resource.kind.dimensions() - 1].clone();
        Ok(Bound {
            texture: Texture::new(resource)?,
            layout,
            rows: rows?,
        })
    }

    pub fn info(&self, wave: &mut Wave, lanes: u64, cx: &Context) -> Faulting {
        let (resource, (layout, rows)) = (self.resource(wave, cx)?, self.addresses[0].clone());
        let rows = rows?;
        for lane in lanes_of(lanes) {
            let level = layout.texel(rows, wave, lane, false).level;
            self.data.write_dwords(wave, lane, resource.info(level));
        }
        Ok(())
    }

    pub fn load(
        &self,
        packing: Packing,
        wave: &mut Wave,
        lanes: u64,
        cx: &mut Context,
    ) -> Faulting {
        let image = self.bind(wave, cx)?;
        let (format, swizzle) = (image.texture.format, image.texture.swizzle);
        if self.coherent {
            fence(SeqCst);
        }
        let mut polled = None;
        for_lanes(lanes, |lane| {
            let mut bits = None;
            if let Some(address) = image.locate(wave, lane) {
                let value = *bits.insert(image.read(address, wave, cx)?);
                polled.get_or_insert((address, value as u64));
            }
            let texel = match (packing, bits) {
                (Packing::None, Some(bits)) => swizzle.apply(format.unpack(bits), format),
                (Packing::None, None) => swizzle.apply([0; 4], format),
                (Packing::Signed, Some(bits)) if format.bytes < 4 => {
                    let spare = 32 - 8 * format.bytes;
                    [((bits as i32) << spare >> spare) as u32, 0, 0, 0]
                }
                (_, bits) => dwords(bits.unwrap_or(0)),
            };
            self.data.write(wave, lane, texel, format);
            Ok(())
        })?;
        self.record_poll(polled, wave, cx);
        Ok(())
    }

    pub fn store(&self, packing: Packing, wave: &mut Wave, lanes: u64, cx: &Context) -> Faulting {
        let image = self.bind(wave, cx)?;
        let (format, swizzle) = (image.texture.format, image.texture.swizzle);
        if packing == Packing::None {
            format.check_writable()?;
        }
        if let Some((mask, fault)) = &self.unallocated {
            let is_missing = [0, 1, 2, 3].map(|component| u32::from(mask >> component & 1));
            if packing != Packing::None
                || swizzle.undo(is_missing)[..format.channels()].contains(&1)
            {
                return Err(fault.clone());
            }
        }
        for_lanes(lanes, |lane| {
            let Some(address) = image.locate(wave, lane) else {
                return Ok(());
            };
            let texel = self.data.read(wave, lane, format);
            let bits = match packing {
                Packing::None => format.pack(swizzle.undo(texel)),
                _ => (texel.iter().rev()).fold(0, |bits, &dword| bits << 32 | u128::from(dword)),
            };
            let bytes = &bits.to_le_bytes()[..format.bytes.into()];
            cx.store(wave, Place::Global(address), bytes)
        })
    }

    pub fn update(
        &self,
        update: Update,
        wave: &mut Wave,
        lanes: u64,
        cx: &mut Context,
    ) -> Faulting {
        let image = self.bind(wave, cx)?;
        let (bytes, dwords) = (image.texture.format.bytes, update.dwords());
        if bytes != 0 && bytes != 4 * dwords {
            return Err(Fault::unsupported(format!(
                "{}-byte atomics on an image of {bytes}-byte texels",
                4 * dwords
            )));
        }
        let (rows, dwords) = (self.data.rows, usize::from(dwords));
        let operands = [rows.part(0, dwords), rows.part(rows.len() - dwords, dwords)];
        let mut polled = None;
        for_lanes(lanes, |lane| {
            let mut old = 0;
            if let Some(address) = image.locate(wave, lane) {
                let data = operands.map(|rows| wave.lane(rows, lane));
                old = cx.update(wave, Place::Global(address), update, data)?;
                polled.get_or_insert((address, old));
            }
            if self.coherent {
                wave.set_lane(operands[0], lane, old);
            }
            Ok(())
        })?;
        self.record_poll(polled, wave, cx);
        Ok(())
    }

    fn record_poll(&self, first_read: Option<(u64, u64)>, wave: &mut Wave, cx: &mut Context) {
        if let Some((address, value)) = first_read.filter(|_| self.coherent) {
            cx.polled(wave, address, value);
        }
    }

    pub fn sample(
        &self,
        how: SampleOperands,
        wave: &mut Wave,
        lanes: u64,
        cx: &Context,
    ) -> Faulting {
        let image = self.bind(wave, cx)?;
        let texture = &image.texture;
        let words = std::array::from_fn(|index| wave.scalars[usize::from(how.sampler) + index]);
        let sampler = Sampler::new(words, how.unnormalised, texture)?;
        // gfx90a has no `image_sample_lz`, and compilers use `image_sample` in its place.
        let is_level_zero =
            cx.surroundings.generation == Generation::Cdna2 && texture.levels.len() == 1;
        for_lanes(lanes, |lane| {
            let mut address = image.layout.sample(image.rows, wave, lane, how.sampling);
            address.lod = address.lod.or(is_level_zero.then_some(0.0));
            let mut lookup = Lookup {
                texture,
                sampler: &sampler,
                address,
                read: |address| image.read(address, wave, cx),
            };
            let texel = match how.gathered {
                Some(component) => lookup.gather(component)?,
                None => texture.swizzle.apply(lookup.sample()?, texture.format),
            };
            self.data.write(wave, lane, texel, texture.format);
            Ok(())
        })
    }
}

/// The further operands of an instruction with a sampler.
#[derive(Clone, Copy)]
pub(crate) struct SampleOperands {
    pub sampler: Slot,
    pub sampling: Sampling,
    pub unnormalised: bool,
    /// The component that a gather takes from each of its texels.
    pub gathered: Option<usize>,
}

fn dwords(bits: u128) -> Texel {
    [0, 32, 64, 96].map(|shift| (bits >> shift) as u32)
}
