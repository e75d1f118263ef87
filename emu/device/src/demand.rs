//! How much of a resource a workgroup takes, against how much a processor can give it.

use std::fmt;

use gcnemu_isa_decode::Processor;

use crate::{Limits, WAVE_SIZE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Lds,
    Scratch,
    WorkgroupSize,
    Vgprs,
    Sgprs,
}

#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub resource: Resource,
    pub amount: u64,
    /// The waves of a workgroup share the registers of one compute unit.
    pub workgroup_size: u32,
}

impl Resource {
    pub fn name(self) -> &'static str {
        match self {
            Resource::Lds => "LDS",
            Resource::Scratch => "scratch",
            Resource::WorkgroupSize => "workgroup size",
            Resource::Vgprs => "VGPRs",
            Resource::Sgprs => "SGPRs",
        }
    }
}

impl Demand {
    /// The most that `processor` can give.
    pub fn limit(self, processor: Processor) -> u64 {
        let limits = Limits::of(processor);
        let size = self.workgroup_size.clamp(1, limits.max_workgroup_size);
        let waves_per_simd = size.div_ceil(WAVE_SIZE * limits.simds_per_compute_unit);
        let share = |total: u32, granule: u32| total / waves_per_simd / granule * granule;
        u64::from(match self.resource {
            Resource::Lds => limits.max_lds_bytes_per_workgroup,
            Resource::Scratch => limits.max_scratch_bytes_per_workitem,
            Resource::WorkgroupSize => limits.max_workgroup_size,
            Resource::Vgprs => share(limits.vgprs_per_simd, limits.vgpr_granule),
            Resource::Sgprs => share(limits.sgprs_per_simd, limits.sgpr_granule),
        })
    }

    pub fn is_met_by(self, processor: Processor) -> bool {
        self.amount <= self.limit(processor)
    }
}

impl fmt::Display for Demand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (amount, size) = (self.amount, self.workgroup_size);
        match self.resource {
            Resource::Lds => write!(f, "{amount} bytes of LDS"),
            Resource::Scratch => write!(f, "{amount} bytes of scratch a work-item"),
            Resource::WorkgroupSize => write!(f, "a workgroup size of {amount}"),
            registers if size > WAVE_SIZE => {
                write!(f, "{amount} {} in workgroups of {size}", registers.name())
            }
            registers => write!(f, "{amount} {}", registers.name()),
        }
    }
}
