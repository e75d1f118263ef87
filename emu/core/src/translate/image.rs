//! Lowers the instructions that convert formats: those of images and of formatted buffers.

use gcnemu_isa_decode::{
    Action, Addressing, Atomic, AtomicOperation, Buffer, Feature, Generation, Half, Image,
    ImageAction, Number, Opcode,
};

use super::Builder;
use crate::counters::Counter;
use crate::fault::{Fault, Faulting};
use crate::format::{Components, Width};
use crate::image::{AddressLayout, ImageInstruction, SampleOperands};
use crate::memory::access::{Element, Movement};
use crate::memory::address::BufferAddress;
use crate::memory::formatted::FormattedAccess;
use crate::stepper::Context;
use crate::wave::Wave;

impl Builder<'_> {
    pub(super) fn formatted_buffer(
        &mut self,
        opcode: Opcode,
        fields: &Buffer,
        address: BufferAddress,
        (components, half): (u8, Half),
    ) -> Faulting {
        let rows = if fields.lds {
            self.temporary(1)
        } else {
            let dwords = fields.data_dwords(opcode.row(), self.target().processor);
            self.rows(fields.data, dwords)?
        };
        let access = FormattedAccess {
            address: BufferAddress {
                typed: true,
                ..address
            },
            offset: fields.offset.into(),
            format: fields.format,
            data: Components {
                rows,
                mask: (1 << components) - 1,
                width: self.width(half),
            },
            coherent: fields.cache.glc || fields.cache.scc,
        };
        match opcode.row().action {
            Action::Load(_) => {
                self.call_if_active(move |wave, lanes, cx| access.load(wave, lanes, cx))
            }
            _ => self.call_if_active(move |wave, lanes, cx| access.store(wave, lanes, cx)),
        }
        if fields.lds {
            let (lanes, bytes, signed) = (self.lds_of_lanes(access.offset, 1), 4, false);
            self.transfer(lanes, Movement::Store(Element { bytes, signed }, rows));
        }
        Ok(())
    }

    pub(super) fn image(&mut self, opcode: Opcode, fields: Image) -> Faulting {
        let Action::Image(action) = opcode.row().action else {
            return Err(Fault::unsupported(
                "horizontal gathers, since no manual says which texels they read",
            ));
        };
        if fields.tfe || fields.lwe {
            return Err(Fault::unsupported(
                "partially resident textures (tfe and lwe)",
            ));
        }
        self.counters.issue(Counter::Vm);
        let writes = matches!(action, ImageAction::Store { .. } | ImageAction::Atomic(..));
        if writes && self.generation() == Generation::Gfx6 {
            self.counters.issue(Counter::Exp);
        }
        let image = self.image_operands(opcode, action, &fields)?;
        match action {
            ImageAction::Resinfo => {
                self.call_if_active(move |wave, lanes, cx| image.info(wave, lanes, cx))
            }
            ImageAction::Load { packing, .. } => {
                self.call_if_active(move |wave, lanes, cx| image.load(packing, wave, lanes, cx))
            }
            ImageAction::Store { packing, .. } => {
                self.call_if_active(move |wave, lanes, cx| image.store(packing, wave, lanes, cx))
            }
            ImageAction::Atomic(operation, number) => {
                let update = self.memory_update(image_atomic(operation, number, fields.dmask));
                self.call_if_active(move |wave, lanes, cx| image.update(update, wave, lanes, cx))
            }
            ImageAction::Sample(sampling) | ImageAction::Gather(sampling) => {
                let gathers = matches!(action, ImageAction::Gather(_));
                let how = SampleOperands {
                    sampler: self.slots(fields.sampler, 4)?,
                    sampling,
                    unnormalised: fields.unorm,
                    gathered: gathers.then_some(fields.dmask.trailing_zeros().min(3) as usize),
                };
                self.call_if_active(move |wave, lanes, cx| image.sample(how, wave, lanes, cx))
            }
        }
        Ok(())
    }

    fn image_operands(
        &self,
        opcode: Opcode,
        action: ImageAction,
        fields: &Image,
    ) -> Faulting<ImageInstruction> {
        let resource_dwords = if fields.r128 { 4 } else { 8 };
        let data_dwords = fields.data_dwords(opcode.row(), self.target().processor);
        let mut mask = match action {
            ImageAction::Gather(_) => 15,
            // A D16 store only counts the bits of its mask.
            ImageAction::Store { .. } if fields.d16 => (1 << fields.dmask.count_ones()) - 1,
            _ => fields.dmask,
        };
        let (rows, unallocated) = match self.rows(fields.data, data_dwords) {
            Err(fault) if matches!(action, ImageAction::Store { .. }) && !fields.d16 => {
                let fewer = (1..data_dwords)
                    .rev()
                    .find_map(|count| self.rows(fields.data, count).ok());
                let rows = fewer.ok_or_else(|| fault.clone())?;
                let missing = (0..rows.len()).fold(mask, |rest, _| rest & (rest - 1));
                mask &= !missing;
                (rows, Some((missing, fault)))
            }
            rows => (rows?, None),
        };
        Ok(ImageInstruction {
            unallocated,
            resource: self.slots(fields.resource, resource_dwords)?,
            resource_dwords,
            addresses: [1, 2, 3].map(|dimensions| {
                let layout = AddressLayout::new(action, fields, dimensions);
                (layout, self.rows(fields.address, layout.registers()))
            }),
            data: Components {
                rows,
                mask,
                width: self.width(if fields.d16 { Half::Low } else { Half::Whole }),
            },
            coherent: fields.cache.glc,
        })
    }

    fn width(&self, half: Half) -> Width {
        match half {
            Half::Whole => Width::Dword,
            _ if self.target().processor.has(Feature::UnpackedD16) => Width::Unpacked,
            _ => Width::Packed {
                high: half == Half::High,
                clears: self.loads_whole_dwords(),
            },
        }
    }

    /// Without an active lane the descriptors may hold anything, so they are not looked at.
    fn call_if_active(
        &mut self,
        call: impl Fn(&mut Wave, u64, &mut Context) -> Faulting + Send + Sync + 'static,
    ) {
        self.call(move |wave, lanes, cx| match lanes {
            0 => Ok(()),
            _ => call(wave, lanes, cx),
        });
    }
}

/// DMASK counts the operands' dwords, and so makes the atomic one of 32 or of 64 bits.
fn image_atomic(operation: AtomicOperation, number: Number, dmask: u8) -> Atomic {
    let operands = 1 + u32::from(operation == AtomicOperation::CompareSwap);
    Atomic {
        operation,
        number: match number {
            _ if dmask.count_ones() == operands => number,
            Number::I32 => Number::I64,
            Number::F32 => Number::F64,
            _ => Number::U64,
        },
        addressing: Addressing::Plain,
    }
}
