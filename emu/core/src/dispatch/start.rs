//! The registers that a wave starts with.

use gcnemu_isa_decode::{Generation, sgpr};

use super::Dispatch;
use crate::memory::SCRATCH_BASE;
use crate::memory::resource::Resource;
use crate::program::FloatMode;
use crate::simd::LANES;
use crate::wave::{Row, Wave};

#[derive(Clone, Debug, Default)]
pub struct InitialState {
    pub pc: u64,
    pub mode: FloatMode,
    /// At most 32, from s0 on. The enabled system SGPRs follow them.
    pub user_sgprs: Vec<u32>,
    pub workgroup_id: [bool; 3],
    pub workgroup_info: bool,
    pub scratch_offset: bool,
    /// How many of the work-item ids x, y and z the wave receives.
    pub workitem_id_dimensions: u32,
}

impl InitialState {
    /// How many SGPRs, and how many VGPRs, a wave is given values in.
    pub fn given_registers(&self, generation: Generation) -> [usize; 2] {
        let has_offset = self.scratch_offset && generation < Generation::Cdna3;
        let system = self
            .workgroup_id
            .into_iter()
            .chain([self.workgroup_info, has_offset]);
        let ids = match generation >= Generation::Cdna2 {
            true => 1,
            false => self.workitem_id_dimensions.clamp(1, 3) as usize,
        };
        [
            self.user_sgprs.len() + system.filter(|&enabled| enabled).count(),
            ids,
        ]
    }
}

/// The user SGPRs through which a kernel finds its scratch.
pub struct ScratchAbi {
    pub buffer_resource: [u32; 4],
    pub flat_scratch_init: [u32; 2],
}

impl ScratchAbi {
    pub fn new(generation: Generation, bytes_per_lane: u32) -> ScratchAbi {
        let absolute = [SCRATCH_BASE as u32, (SCRATCH_BASE >> 32) as u32];
        ScratchAbi {
            buffer_resource: Resource::scratch_words(SCRATCH_BASE, generation),
            flat_scratch_init: if generation >= Generation::Gfx9 {
                absolute
            } else {
                [0, bytes_per_lane]
            },
        }
    }
}

/// Starts waves from templates, since most waves are short.
pub(super) struct Starter<'a> {
    launch: &'a Dispatch<'a>,
    generation: Generation,
    mode: u32,
    sgprs: [u32; 128],
    /// The workgroup shape that `ids` was made for.
    shape: [u32; 3],
    /// For each wave, its first VGPRs.
    ids: Vec<[Row; 3]>,
    id_rows: usize,
}

impl<'a> Starter<'a> {
    pub fn new(launch: &'a Dispatch<'a>, generation: Generation) -> Starter<'a> {
        let mut sgprs = [0; 128];
        for (register, &value) in sgprs.iter_mut().zip(&launch.initial.user_sgprs) {
            *register = value;
        }
        Starter {
            launch,
            generation,
            mode: launch.initial.mode.register(),
            sgprs,
            shape: [0; 3],
            ids: Vec::new(),
            id_rows: launch.initial.given_registers(generation)[1],
        }
    }

    /// Prepares for a workgroup, and returns how many waves it has.
    #[inline]
    pub fn prepare(&mut self, id: [u32; 3]) -> usize {
        let Dispatch { size, block, .. } = *self.launch;
        let shape = [0, 1, 2].map(|axis| block[axis].min(size[axis] - id[axis] * block[axis]));
        if shape != self.shape {
            self.number_work_items(shape);
        }
        self.ids.len()
    }

    /// Work-items fill waves in the order x, y, z, with no gaps even in a partial workgroup.
    fn number_work_items(&mut self, shape: [u32; 3]) {
        let items = shape.iter().product::<u32>() as usize;
        self.shape = shape;
        self.ids = vec![[Row([0; LANES]); 3]; items.div_ceil(LANES)];
        let mut id = [0; 3];
        for item in 0..items {
            let rows = &mut self.ids[item / LANES];
            for (axis, &value) in id
                .iter()
                .enumerate()
                .take(self.launch.initial.workitem_id_dimensions as usize)
            {
                let (row, shift) = if self.id_rows == 1 {
                    (0, 10 * axis)
                } else {
                    (axis, 0)
                };
                rows[row].0[item % LANES] |= value << shift;
            }
            for axis in 0..3 {
                id[axis] += 1;
                if id[axis] < shape[axis] {
                    break;
                }
                id[axis] = 0;
            }
        }
    }

    #[inline]
    pub fn start(&self, wave: &mut Wave, id: [u32; 3]) {
        let initial = &self.launch.initial;
        wave.restart(
            initial.pc,
            self.mode,
            &self.sgprs,
            &self.ids[wave.index as usize][..self.id_rows],
        );
        let remaining = self.shape.iter().product::<u32>() - wave.index * LANES as u32;
        wave.set_pair(
            sgpr::EXEC,
            u64::MAX >> (LANES as u32).saturating_sub(remaining),
        );

        let architected = self.generation >= Generation::Cdna3;
        if architected && initial.scratch_offset {
            wave.set_pair(sgpr::FLAT_SCRATCH, wave.scratch.base());
        }
        // Before gfx940 the field is meant for ordered appends, but drivers read the index from it.
        let index = wave.index << if architected { 20 } else { 6 };
        let system = [
            (initial.workgroup_id[0], id[0]),
            (initial.workgroup_id[1], id[1]),
            (initial.workgroup_id[2], id[2]),
            (
                initial.workgroup_info,
                u32::from(wave.index == 0) << 31 | index | self.ids.len() as u32,
            ),
            (
                initial.scratch_offset && !architected,
                (wave.scratch.base() - SCRATCH_BASE) as u32,
            ),
        ];
        let mut next = initial.user_sgprs.len() as u8;
        for (enabled, value) in system {
            if enabled {
                wave.set_scalar(next, value);
                next += 1;
            }
        }
    }
}
