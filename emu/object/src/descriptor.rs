//! Kernel descriptors: the 64 bytes of version 3 on, and version 2's `amd_kernel_code_t`.

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::{Generation, Processor};

use crate::{bytes_at, corrupt, number_at};

/// What the hardware is told about a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Descriptor {
    /// Per workgroup, before any dynamic LDS.
    pub lds_bytes: u32,
    /// Per work-item, before any dynamic stack.
    pub scratch_bytes: u32,
    /// The larger of the descriptor's figure, which may be left 0, and the metadata's.
    pub kernarg_bytes: u32,
    /// Allocated, so rounded up. From gfx90a on it includes the AGPRs; gfx908 has as many again.
    pub vgprs: u32,
    /// Allocated, so rounded up. It includes VCC, FLAT_SCRATCH and XNACK_MASK.
    pub sgprs: u32,
    /// The register at which the AGPRs start, from gfx90a on.
    pub accum_offset: Option<u32>,
    /// Whether the waves of a workgroup may run on different compute units.
    pub tg_split: bool,
    pub float_mode: FloatMode,
    /// `MODE.EXCP_EN`, from bit 0: invalid operation, denormal source, division by zero, overflow,
    /// underflow, inexact, integer division by zero, address watch, memory violation.
    pub exceptions: u16,
    pub user_sgprs: UserSgprs,
    /// Where the system SGPRs start. At least [`UserSgprs::count`] plus the preloaded arguments.
    pub user_sgpr_count: u32,
    pub system_sgprs: SystemSgprs,
    /// How many of the work-item ids x, y and z the wave receives: 1 to 3.
    pub workitem_id_dimensions: u32,
    /// Whether the stack may outgrow `scratch_bytes`. Before version 5 only the metadata says so.
    pub dynamic_stack: bool,
    /// How many words of the kernarg segment follow the other user SGPRs.
    pub kernarg_preload_dwords: u32,
    /// The first of those words.
    pub kernarg_preload_offset_dwords: u32,
    /// The unit in which scratch is interleaved between lanes. Only version 2 can make it not 4.
    pub private_element_bytes: u32,
}

/// The floating-point fields of the MODE register, as it encodes them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatMode {
    /// 0 to nearest even, 1 toward +∞, 2 toward −∞, 3 toward zero.
    pub round_32: u8,
    pub round_16_64: u8,
    /// Bit 0 keeps denormal inputs, and bit 1 denormal results.
    pub denormal_32: u8,
    pub denormal_16_64: u8,
    pub dx10_clamp: bool,
    pub ieee: bool,
    pub fp16_overflow: bool,
}

/// The user SGPRs that a kernel asks for, in the order in which they are filled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UserSgprs {
    pub private_segment_buffer: bool,
    pub dispatch_ptr: bool,
    pub queue_ptr: bool,
    pub kernarg_segment_ptr: bool,
    pub dispatch_id: bool,
    pub flat_scratch_init: bool,
    pub private_segment_size: bool,
    /// The number of workgroups in x, y and z. Only version 2 has these.
    pub grid_workgroup_count: [bool; 3],
}

/// The system SGPRs that a kernel asks for, in the order in which they are filled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SystemSgprs {
    pub workgroup_id: [bool; 3],
    pub workgroup_info: bool,
    /// The wave's scratch offset. With architected flat scratch it enables scratch but takes no SGPR.
    pub private_segment: bool,
}

impl UserSgprs {
    /// The registers that these fill.
    pub fn count(&self) -> u32 {
        let [x, y, z] = self.grid_workgroup_count;
        let pairs = [
            self.dispatch_ptr,
            self.queue_ptr,
            self.kernarg_segment_ptr,
            self.dispatch_id,
            self.flat_scratch_init,
        ];
        let enabled = |flags: &[bool]| flags.iter().filter(|&&on| on).count() as u32;
        4 * u32::from(self.private_segment_buffer)
            + 2 * enabled(&pairs)
            + enabled(&[self.private_segment_size, x, y, z])
    }
}

#[derive(Clone, Copy)]
struct Word(u32);

impl Word {
    fn bits(self, first: u32, count: u32) -> u32 {
        self.0 >> first & ((1 << count) - 1)
    }

    fn bit(self, index: u32) -> bool {
        self.bits(index, 1) != 0
    }
}

impl Descriptor {
    /// Reads the descriptor at `offset`, and gives the offset of the kernel's entry with it.
    pub(crate) fn read(
        image: &[u8],
        offset: u64,
        version: u32,
        processor: Processor,
    ) -> Result<(Descriptor, u64)> {
        let bytes = bytes_at(image, offset, if version == 2 { 256 } else { 64 })
            .ok_or_else(|| corrupt("its descriptor lies outside the file"))?;
        let number = |at, size| number_at(bytes, at, size).unwrap_or_default();
        let word = |at| Word(number(at, 4) as u32);
        let generation = processor.generation();
        let properties = word(56);
        let mut descriptor = Descriptor::shared(word(48), word(52), properties, generation);
        if version == 2 {
            descriptor.user_sgprs.grid_workgroup_count = [7, 8, 9].map(|bit| properties.bit(bit));
            descriptor.private_element_bytes = 2 << properties.bits(17, 2);
            descriptor.dynamic_stack = properties.bit(20);
            descriptor.scratch_bytes = word(60).0;
            descriptor.lds_bytes = word(64).0;
            descriptor.kernarg_bytes = number(72, 8).try_into().unwrap_or(u32::MAX);
        } else {
            descriptor.lds_bytes = word(0).0;
            descriptor.scratch_bytes = word(4).0;
            descriptor.kernarg_bytes = word(8).0;
            descriptor.dynamic_stack = properties.bit(11);
            if generation >= Generation::Cdna2 {
                descriptor.accum_offset = Some(4 * (word(44).bits(0, 6) + 1));
                descriptor.tg_split = word(44).bit(16);
                descriptor.kernarg_preload_dwords = properties.bits(16, 7);
                descriptor.kernarg_preload_offset_dwords = properties.bits(23, 9);
            }
        }
        descriptor.validate()?;
        Ok((descriptor, offset.wrapping_add(number(16, 8))))
    }

    /// The fields that all versions have in the same place.
    fn shared(rsrc1: Word, rsrc2: Word, properties: Word, generation: Generation) -> Descriptor {
        let granule = |from, before, after| if generation < from { before } else { after };
        let vgpr_granule = granule(Generation::Cdna2, 4, 8);
        let sgpr_granule = granule(Generation::Gfx9, 8, 16);
        Descriptor {
            vgprs: vgpr_granule * (rsrc1.bits(0, 6) + 1),
            sgprs: (8 * (rsrc1.bits(6, 4) + 1)).next_multiple_of(sgpr_granule),
            float_mode: FloatMode {
                round_32: rsrc1.bits(12, 2) as u8,
                round_16_64: rsrc1.bits(14, 2) as u8,
                denormal_32: rsrc1.bits(16, 2) as u8,
                denormal_16_64: rsrc1.bits(18, 2) as u8,
                dx10_clamp: rsrc1.bit(21),
                ieee: rsrc1.bit(23),
                fp16_overflow: rsrc1.bit(26) && generation >= Generation::Gfx9,
            },
            exceptions: (rsrc2.bits(24, 7) | rsrc2.bits(13, 2) << 7) as u16,
            user_sgprs: UserSgprs {
                private_segment_buffer: properties.bit(0),
                dispatch_ptr: properties.bit(1),
                queue_ptr: properties.bit(2),
                kernarg_segment_ptr: properties.bit(3),
                dispatch_id: properties.bit(4),
                flat_scratch_init: properties.bit(5),
                private_segment_size: properties.bit(6),
                grid_workgroup_count: [false; 3],
            },
            user_sgpr_count: rsrc2.bits(1, 5),
            system_sgprs: SystemSgprs {
                workgroup_id: [7, 8, 9].map(|bit| rsrc2.bit(bit)),
                workgroup_info: rsrc2.bit(10),
                private_segment: rsrc2.bit(0),
            },
            workitem_id_dimensions: rsrc2.bits(11, 2) + 1,
            private_element_bytes: 4,
            ..Descriptor::default()
        }
    }

    fn validate(&self) -> Result<()> {
        // The hardware ignores requests past the sixteenth register.
        let wanted = (self.user_sgprs.count() + self.kernarg_preload_dwords).min(16);
        let count = self.user_sgpr_count;
        if count < wanted {
            return Err(Error::input(format!(
                "its descriptor enables {wanted} user SGPRs, but their count is {count}"
            )));
        }
        if self.workitem_id_dimensions > 3 {
            return Err(Error::input("its descriptor asks for four work-item ids"));
        }
        Ok(())
    }
}
