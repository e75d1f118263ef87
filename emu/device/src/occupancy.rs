//! How many waves of a kernel a compute unit holds at once.

use std::fmt;

use gcnemu_isa_decode::{Generation, Processor};

use crate::{Limits, WAVE_SIZE};

/// What a kernel takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// As the metadata's `.vgpr_count` or the descriptor gives it, so allowing for AGPRs.
    pub vgprs: u32,
    /// As the metadata's `.sgpr_count` gives it, so with VCC and the like.
    pub sgprs: u32,
    /// Per workgroup, static and dynamic together.
    pub lds_bytes: u32,
    /// In work-items.
    pub workgroup_size: u32,
}

/// The resource that runs out first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limiter {
    /// None: the SIMDs hold all the waves that they can.
    WaveSlots,
    Vgprs,
    Sgprs,
    Lds,
    /// The barriers run out, or another whole workgroup does not fit.
    WorkgroupSize,
}

impl fmt::Display for Limiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Limiter::WaveSlots => "wave slots",
            Limiter::Vgprs => "VGPRs",
            Limiter::Sgprs => "SGPRs",
            Limiter::Lds => "LDS",
            Limiter::WorkgroupSize => "workgroup size",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupancy {
    /// The figure that LLVM reports, but 0 if not even one workgroup fits.
    pub waves_per_simd: u32,
    pub limiter: Limiter,
    pub workgroups_per_compute_unit: u32,
}

pub fn occupancy(processor: Processor, resources: Resources) -> Occupancy {
    let limits = Limits::of(processor);
    let simds = limits.simds_per_compute_unit;
    let waves = resources.workgroup_size.div_ceil(WAVE_SIZE).max(1);
    let share = |total: u32, used: u32, granule: u32| match used.div_ceil(granule) {
        0 => u32::MAX,
        granules => total / granule / granules,
    };
    // Each bound is a pair: waves on a SIMD, and workgroups on a compute unit.
    let per_simd = |n: u32| (n, n.saturating_mul(simds) / waves);
    let per_unit = |n: u32| (n.saturating_mul(waves).div_ceil(simds), n);

    let by_vgprs = share(limits.vgprs_per_simd, resources.vgprs, limits.vgpr_granule);
    // From gfx8 on LLVM does not round SGPRs up to their granule, and neither does this.
    let sgpr_granule = match processor.generation() {
        Generation::Gfx6 | Generation::Gfx7 => limits.sgpr_granule,
        _ => 1,
    };
    let by_sgprs = share(limits.sgprs_per_simd, resources.sgprs, sgpr_granule);
    let by_lds = match resources.lds_bytes {
        bytes if bytes > limits.max_lds_bytes_per_workgroup => 0,
        bytes => share(
            limits.lds_bytes_per_compute_unit,
            bytes,
            limits.lds_granule_bytes,
        ),
    };
    let by_size = match (limits.waves_per_simd * simds / waves, waves) {
        _ if resources.workgroup_size > limits.max_workgroup_size => 0,
        (workgroups, 1) => workgroups,
        (workgroups, _) => workgroups.min(limits.barriers_per_compute_unit),
    };
    let bounds = [
        (Limiter::WorkgroupSize, per_unit(by_size)),
        (Limiter::Vgprs, per_simd(by_vgprs)),
        (Limiter::Sgprs, per_simd(by_sgprs)),
        (Limiter::Lds, per_unit(by_lds)),
    ];
    let mut result = Occupancy {
        waves_per_simd: limits.waves_per_simd,
        limiter: Limiter::WaveSlots,
        workgroups_per_compute_unit: u32::MAX,
    };
    for (limiter, (waves_per_simd, workgroups)) in bounds {
        let waves_per_simd = if workgroups == 0 { 0 } else { waves_per_simd };
        if waves_per_simd < result.waves_per_simd {
            (result.waves_per_simd, result.limiter) = (waves_per_simd, limiter);
        }
        result.workgroups_per_compute_unit = result.workgroups_per_compute_unit.min(workgroups);
    }
    result
}

/// How many workgroups the largest card with this processor holds at once; 0 if none fits.
pub fn resident_workgroups(processor: Processor, resources: Resources) -> u32 {
    occupancy(processor, resources).workgroups_per_compute_unit
        * Limits::of(processor).compute_units
}
