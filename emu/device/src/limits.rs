//! What one compute unit of each processor holds, from AMD's ISA manuals and LLVM's backend.

use gcnemu_isa_decode::{Generation, Processor};

pub const WAVE_SIZE: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// On the largest card built with this processor.
    pub compute_units: u32,
    pub simds_per_compute_unit: u32,
    pub waves_per_simd: u32,
    /// Each resident workgroup of more than one wave takes a barrier.
    pub barriers_per_compute_unit: u32,
    pub max_workgroup_size: u32,
    pub lds_bytes_per_compute_unit: u32,
    pub max_lds_bytes_per_workgroup: u32,
    pub lds_granule_bytes: u32,
    /// Per lane. From gfx90a on, AGPRs come out of these; gfx908 has as many AGPRs again.
    pub vgprs_per_simd: u32,
    pub vgpr_granule: u32,
    pub sgprs_per_simd: u32,
    pub sgpr_granule: u32,
    /// How many SGPRs an instruction can name as `s0`, `s1` and so on.
    pub addressable_sgprs: u32,
    pub max_scratch_bytes_per_workitem: u32,
}

impl Limits {
    pub fn of(processor: Processor) -> Limits {
        use Generation::*;
        let generation = processor.generation();
        let (vgprs_per_simd, vgpr_granule, waves_per_simd) = match generation {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 | Cdna1 => (256, 4, 10),
            Cdna2 | Cdna3 | Cdna4 => (512, 8, 8),
        };
        let (sgprs_per_simd, sgpr_granule, addressable_sgprs) = match generation {
            Gfx6 | Gfx7 => (512, 8, 104),
            _ => (800, 16, 102),
        };
        let (lds_per_compute_unit, lds_per_workgroup, lds_granule_bytes) = match generation {
            Gfx6 => (64 << 10, 32 << 10, 256),
            Cdna4 => (160 << 10, 160 << 10, 1280),
            _ => (64 << 10, 64 << 10, 512),
        };
        Limits {
            compute_units: compute_units(processor),
            simds_per_compute_unit: 4,
            waves_per_simd,
            barriers_per_compute_unit: 16,
            max_workgroup_size: 1024,
            lds_bytes_per_compute_unit: lds_per_compute_unit,
            max_lds_bytes_per_workgroup: lds_per_workgroup,
            lds_granule_bytes,
            vgprs_per_simd,
            vgpr_granule,
            sgprs_per_simd,
            sgpr_granule,
            addressable_sgprs,
            // A wave's scratch size is a 13-bit count of KiB.
            max_scratch_bytes_per_workitem: ((1 << 13) - 1) * 1024 / WAVE_SIZE,
        }
    }
}

fn compute_units(processor: Processor) -> u32 {
    match processor.name() {
        "gfx600" => 32,                                // Tahiti
        "gfx601" => 20,                                // Pitcairn
        "gfx602" => 6,                                 // Oland
        "gfx700" | "gfx801" => 8,                      // Kaveri, Carrizo
        "gfx701" | "gfx702" => 44,                     // Hawaii
        "gfx703" | "gfx705" => 2,                      // Kabini, Mullins
        "gfx704" => 14,                                // Bonaire
        "gfx802" | "gfx805" => 32,                     // Tonga
        "gfx803" => 64,                                // Fiji
        "gfx810" | "gfx909" => 3,                      // Stoney, Raven 2
        "gfx902" => 11,                                // Raven
        "gfx904" => 20,                                // Vega 12
        "gfx90c" => 8,                                 // Renoir
        "gfx900" | "gfx906" | "gfx9-generic" => 64,    // Vega 10, MI60
        "gfx908" => 120,                               // MI100
        "gfx90a" => 110,                               // one of the MI250X's two devices
        "gfx940" => 228,                               // MI300A
        "gfx941" | "gfx942" | "gfx9-4-generic" => 304, // MI300X
        "gfx950" => 256,                               // MI355X
        other => unreachable!("{other} is missing from the table of compute units"),
    }
}
