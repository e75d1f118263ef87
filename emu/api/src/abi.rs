//! What the runtime and the command processor give a kernel: hidden arguments, the dispatch
//! packet, the queue and the first SGPRs. LLVM's AMDGPUUsage describes them all.

use std::collections::HashMap;

use gcnemu_check::Bounds;
use gcnemu_core::{FloatMode, InitialState, Memory, PRIVATE_APERTURE, SHARED_APERTURE, ScratchAbi};
use gcnemu_device::Limits;
use gcnemu_object::{ValueKind, printf};

use crate::arguments::Arguments;
use crate::geometry::Geometry;
use crate::hostcall::HostCalls;
use crate::{Argument, Error, Kernel, Launch, Result};

/// The stack that LLVM assumes for a kernel whose depth of calls it cannot know.
const DYNAMIC_STACK_BYTES: u32 = 16 << 10;
const PRINTF_BUFFER_BYTES: u64 = 16 << 20;
/// Compilers load arguments in aligned pieces of up to this size, beyond the last one too.
const KERNARG_GRANULE: usize = 64;
/// A kernel that preloads arguments starts with a prologue for firmware that cannot.
const PRELOAD_PROLOGUE_BYTES: u64 = 256;
const QUEUE_APERTURES_OFFSET: usize = 0x40;

/// A launch, as the hardware would be told of it.
pub(crate) struct Prepared {
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub initial: InitialState,
    pub bounds: Bounds,
}

/// The allocations that the runtime makes for itself, each on first need and then reused.
#[derive(Default)]
pub(crate) struct Runtime {
    allocations: HashMap<(&'static str, u64), u64>,
    printf_buffer: Option<u64>,
    pub host_calls: Option<HostCalls>,
    launches: u64,
}

impl Runtime {
    pub fn prepare(
        &mut self,
        memory: &mut Memory,
        kernel: &Kernel,
        geometry: Geometry,
        is_cooperative: bool,
        mut arguments: Arguments,
    ) -> Result<Prepared> {
        let (definition, processor) = (kernel.definition(), kernel.unit().target().processor);
        let (descriptor, limits) = (&definition.descriptor, Limits::of(processor));
        if descriptor.private_element_bytes != 4 && descriptor.scratch_bytes != 0 {
            return Err(
                Error::unsupported("private memory that is not interleaved by dwords")
                    .at(&definition.name),
            );
        }
        let lds_bytes = arguments.lds_bytes as u32;
        let stack = if descriptor.dynamic_stack {
            DYNAMIC_STACK_BYTES
        } else {
            0
        };
        let scratch_bytes = (descriptor.scratch_bytes + stack)
            .next_multiple_of(4)
            .min(limits.max_scratch_bytes_per_workitem);

        for hidden in definition
            .arguments
            .iter()
            .flatten()
            .filter(|argument| argument.kind.is_hidden())
        {
            let value = match &hidden.kind {
                ValueKind::HiddenMultigridSyncArg if is_cooperative => {
                    self.grid_record(memory, geometry)?
                }
                kind => {
                    self.hidden_argument(kind, geometry, lds_bytes - descriptor.lds_bytes, memory)?
                }
            };
            arguments.put(hidden, &value.to_le_bytes());
        }
        let mut kernarg = arguments.bytes;
        let kernarg_bytes = kernarg.len() as u64;
        kernarg.resize(kernarg.len().next_multiple_of(KERNARG_GRANULE), 0);
        let kernarg_address = self.read_only(memory, "the kernel's arguments", &kernarg)?;

        let wanted = descriptor.user_sgprs;
        let scratch = ScratchAbi::new(processor.generation(), scratch_bytes);
        let pair = |value: u64| [value as u32, (value >> 32) as u32];
        let mut sgprs = Vec::new();
        if wanted.private_segment_buffer {
            sgprs.extend(scratch.buffer_resource);
        }
        if wanted.dispatch_ptr {
            let addresses = [
                kernel.base() + definition.descriptor_offset,
                kernarg_address,
            ];
            let packet = dispatch_packet(geometry, [scratch_bytes, lds_bytes], addresses);
            sgprs.extend(pair(self.read_only(
                memory,
                "the dispatch packet",
                &packet,
            )?));
        }
        if wanted.queue_ptr {
            sgprs.extend(pair(self.queue(memory)?));
        }
        let pairs = [
            (wanted.kernarg_segment_ptr, pair(kernarg_address)),
            (wanted.dispatch_id, pair(self.launches)),
            (wanted.flat_scratch_init, scratch.flat_scratch_init),
        ];
        sgprs.extend(
            pairs
                .into_iter()
                .filter(|&(wanted, _)| wanted)
                .flat_map(|(_, pair)| pair),
        );
        sgprs.extend(wanted.private_segment_size.then_some(scratch_bytes));
        let counted_axes = (0..3).filter(|&axis| wanted.grid_workgroup_count[axis]);
        sgprs.extend(counted_axes.map(|axis| geometry.size[axis].div_ceil(geometry.block[axis])));
        let preloaded = kernarg
            .as_chunks()
            .0
            .iter()
            .skip(descriptor.kernarg_preload_offset_dwords as usize);
        sgprs.extend(
            preloaded
                .take(descriptor.kernarg_preload_dwords as usize)
                .copied()
                .map(u32::from_le_bytes),
        );
        sgprs.resize(descriptor.user_sgpr_count as usize, 0);
        self.launches += 1;

        let (mode, system) = (descriptor.float_mode, descriptor.system_sgprs);
        let initial = InitialState {
            pc: kernel.base() + start_offset(definition),
            mode: FloatMode {
                rounding: [mode.round_32, mode.round_16_64],
                denormals: [mode.denormal_32, mode.denormal_16_64],
                dx10_clamp: mode.dx10_clamp,
                ieee: mode.ieee,
                fp16_overflow: mode.fp16_overflow,
                exceptions: descriptor.exceptions,
            },
            user_sgprs: sgprs,
            workgroup_id: system.workgroup_id,
            workgroup_info: system.workgroup_info,
            scratch_offset: system.private_segment,
            workitem_id_dimensions: descriptor.workitem_id_dimensions,
        };
        Ok(Prepared {
            lds_bytes: lds_bytes.next_multiple_of(limits.lds_granule_bytes),
            scratch_bytes,
            initial,
            bounds: Bounds {
                lds_bytes,
                scratch_bytes,
                arguments: kernarg_address..kernarg_address + kernarg_bytes,
                exempt: self.host_calls.as_ref().map(|calls| calls.address),
            },
        })
    }

    /// Puts the descriptors of a launch's images and samplers in memory, in their order, and
    /// returns the address of the first.
    pub fn descriptors(
        &mut self,
        memory: &mut Memory,
        kernel: &Kernel,
        launch: &Launch,
    ) -> Result<u64> {
        let generation = kernel.unit().target().processor.generation();
        let mut table = Vec::new();
        for argument in &launch.arguments {
            let descriptor = match argument {
                Argument::Image(image) => image.descriptor(generation)?,
                Argument::Sampler(sampler) => sampler.descriptor(),
                _ => continue,
            };
            table.extend(descriptor.into_iter().flat_map(u32::to_le_bytes));
        }
        if table.is_empty() {
            return Ok(0);
        }
        self.read_only(memory, "the descriptors of images and samplers", &table)
    }

    /// What the kernel has printed since the last call.
    pub fn take_printed(&mut self, memory: &mut Memory, kernel: &Kernel) -> printf::Printed {
        let Some(buffer) = self
            .printf_buffer
            .and_then(|address| memory.bytes_mut(address))
        else {
            return printf::Printed::default();
        };
        let printed = kernel.unit().printf(buffer);
        printf::reset(buffer);
        printed
    }

    fn hidden_argument(
        &mut self,
        kind: &ValueKind,
        geometry: Geometry,
        dynamic_lds: u32,
        memory: &mut Memory,
    ) -> Result<u64> {
        use ValueKind::*;
        let number = match kind {
            HiddenGlobalOffsetX => return Ok(geometry.offset[0]),
            HiddenGlobalOffsetY => return Ok(geometry.offset[1]),
            HiddenGlobalOffsetZ => return Ok(geometry.offset[2]),
            HiddenNone | HiddenMultigridSyncArg => 0,
            HiddenBlockCountX => geometry.whole_workgroups(0),
            HiddenBlockCountY => geometry.whole_workgroups(1),
            HiddenBlockCountZ => geometry.whole_workgroups(2),
            HiddenGroupSizeX => geometry.block[0],
            HiddenGroupSizeY => geometry.block[1],
            HiddenGroupSizeZ => geometry.block[2],
            HiddenRemainderX => geometry.remainder(0),
            HiddenRemainderY => geometry.remainder(1),
            HiddenRemainderZ => geometry.remainder(2),
            HiddenGridDims => geometry.dimensions,
            HiddenDynamicLdsSize => dynamic_lds,
            HiddenPrivateBase => (PRIVATE_APERTURE >> 32) as u32,
            HiddenSharedBase => (SHARED_APERTURE >> 32) as u32,
            HiddenQueuePtr => return self.queue(memory),
            HiddenPrintfBuffer => return self.printf_buffer(memory),
            HiddenHostcallBuffer => {
                let calls = self.host_calls.take();
                let calls = calls.map_or_else(|| HostCalls::new(memory), Ok)?;
                return Ok(self.host_calls.insert(calls).address);
            }
            HiddenHeapV1 => return self.absent(memory, "the device's heap"),
            HiddenDefaultQueue | HiddenCompletionAction => {
                return self.absent(memory, "launches from the device");
            }
            other => {
                return Err(Error::unsupported(format!(
                    "the hidden argument `{}`",
                    other.name()
                )));
            }
        };
        Ok(number.into())
    }

    fn once(
        &mut self,
        name: &'static str,
        size: u64,
        allocate: impl FnOnce() -> Result<u64>,
    ) -> Result<u64> {
        if let Some(&address) = self.allocations.get(&(name, size)) {
            return Ok(address);
        }
        let address = allocate()?;
        self.allocations.insert((name, size), address);
        Ok(address)
    }

    fn read_only(
        &mut self,
        memory: &mut Memory,
        name: &'static str,
        contents: &[u8],
    ) -> Result<u64> {
        let size = contents.len() as u64;
        let address = self.once(name, size, || memory.allocate(size, name))?;
        memory.restrict_writes(address, 0..0);
        memory
            .bytes_mut(address)
            .unwrap_or_default()
            .copy_from_slice(contents);
        Ok(address)
    }

    fn absent(&mut self, memory: &mut Memory, feature: &'static str) -> Result<u64> {
        self.once(feature, 0, || memory.reserve_absent(feature))
    }

    /// Of `amd_queue_t`, kernels read only where the apertures are.
    fn queue(&mut self, memory: &mut Memory) -> Result<u64> {
        let mut queue = [0; 256];
        let apertures = SHARED_APERTURE >> 32 | PRIVATE_APERTURE;
        queue[QUEUE_APERTURES_OFFSET..][..8].copy_from_slice(&apertures.to_le_bytes());
        self.read_only(memory, "the queue", &queue)
    }

    /// What ROCm's device library reads in a cooperative launch, which here has one grid.
    fn grid_record(&mut self, memory: &mut Memory, geometry: Geometry) -> Result<u64> {
        const NAME: &str = "the record of a cooperative launch";
        const BYTES: u64 = 56;
        let address = self.once(NAME, BYTES, || memory.allocate(BYTES, NAME))?;
        let work_items = geometry
            .size
            .map(u64::from)
            .into_iter()
            .fold(1, u64::saturating_mul);
        let words = [
            address + 48,          // the counter of the barrier across grids
            1 << 32,               // grid 0 of 1
            0,                     // the work-items of earlier grids
            work_items,            // and of all
            0,                     // the counter of this grid's barrier
            geometry.workgroups(), // and its members
            0,
        ];
        let record = memory.bytes_mut(address).unwrap_or_default();
        record.copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
        Ok(address)
    }

    fn printf_buffer(&mut self, memory: &mut Memory) -> Result<u64> {
        if let Some(address) = self.printf_buffer {
            return Ok(address);
        }
        let address = memory.allocate(PRINTF_BUFFER_BYTES, "the printf buffer")?;
        printf::reset(memory.bytes_mut(address).unwrap_or_default());
        Ok(*self.printf_buffer.insert(address))
    }
}

/// The first instruction that a wave runs.
pub(crate) fn start_offset(kernel: &gcnemu_object::Kernel) -> u64 {
    match kernel.descriptor.kernarg_preload_dwords {
        0 => kernel.entry_offset,
        _ => kernel.entry_offset + PRELOAD_PROLOGUE_BYTES,
    }
}

/// HSA's `hsa_kernel_dispatch_packet_t`, given the private and group segment sizes, and the addresses
/// of the descriptor and the arguments.
fn dispatch_packet(geometry: Geometry, segment_sizes: [u32; 2], addresses: [u64; 2]) -> Vec<u8> {
    /// A kernel dispatch with a barrier, and fences of system scope.
    const HEADER: u32 = 2 | 1 << 8 | 2 << 9 | 2 << 11;
    let [x, y, z] = geometry.block;
    let halves = [HEADER, geometry.dimensions, x, y, z, 0].map(|value| value as u16);
    let mut packet: Vec<u8> = halves.into_iter().flat_map(u16::to_le_bytes).collect();
    packet.extend(
        geometry
            .size
            .into_iter()
            .chain(segment_sizes)
            .flat_map(u32::to_le_bytes),
    );
    packet.extend(addresses.into_iter().flat_map(u64::to_le_bytes));
    packet.resize(64, 0);
    packet
}
