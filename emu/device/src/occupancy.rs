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
    /// With LDS counted in whole granules, so at times a little fewer than `waves_per_simd` implies.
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
    let by_lds = |granule| match resources.lds_bytes {
        bytes if bytes > limits.max_lds_bytes_per_workgroup => 0,
        bytes => share(limits.lds_bytes_per_compute_unit, bytes, granule),
    };
    // Nor does it round LDS up, though the hardware does.
    let by_lds = (per_unit(by_lds(1)).0, by_lds(limits.lds_granule_bytes));
    let by_size = match (limits.waves_per_simd * simds / waves, waves) {
        _ if resources.workgroup_size > limits.max_workgroup_size => 0,
        (workgroups, 1) => workgroups,
        (workgroups, _) => workgroups.min(limits.barriers_per_compute_unit),
    };
    let bounds = [
        (Limiter::WorkgroupSize, per_unit(by_size)),
        (Limiter::Vgprs, per_simd(by_vgprs)),
        (Limiter::Sgprs, per_simd(by_sgprs)),
        (Limiter::Lds, by_lds),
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

#[cfg(test)]
mod tests {
    use super::*;

    fn resources(vgprs: u32, sgprs: u32, lds_bytes: u32, workgroup_size: u32) -> Resources {
        Resources {
            vgprs,
            sgprs,
            lds_bytes,
            workgroup_size,
        }
    }

    #[test]
    fn the_scarcest_resource_is_named() {
        let vega = Processor::named("gfx900").unwrap();
        for (resources, waves, limiter, workgroups) in [
            (resources(24, 16, 0, 256), 10, Limiter::WaveSlots, 10),
            (resources(65, 16, 0, 256), 3, Limiter::Vgprs, 3),
            (resources(24, 102, 0, 64), 7, Limiter::Sgprs, 28),
            (resources(24, 16, 20_000, 256), 3, Limiter::Lds, 3),
            (resources(24, 16, 1843, 64), 9, Limiter::Lds, 32),
            (resources(24, 16, 0, 128), 8, Limiter::WorkgroupSize, 16),
            (resources(128, 16, 0, 1024), 0, Limiter::Vgprs, 0),
            (resources(24, 16, 65_537, 64), 0, Limiter::Lds, 0),
            (resources(24, 16, 0, 1025), 0, Limiter::WorkgroupSize, 0),
        ] {
            let found = occupancy(vega, resources);
            assert_eq!((found.waves_per_simd, found.limiter), (waves, limiter));
            assert_eq!(found.workgroups_per_compute_unit, workgroups);
        }
    }

    #[test]
    fn every_processor_holds_the_least_and_not_the_most() {
        let most = resources(u32::MAX, u32::MAX, u32::MAX, u32::MAX);
        for processor in Processor::all() {
            let held = |resources| occupancy(processor, resources).workgroups_per_compute_unit;
            assert!(held(Resources::default()) > 0);
            assert_eq!(held(most), 0);
        }
    }
}
