//! The device: what it offers, and its limits.

use std::sync::{Arc, OnceLock};

use gcnemu_device::{Limits, WAVE_SIZE};
use gcnemu_isa_decode::{Generation, Target};
use opencl_sys::*;

use super::handle::{Handle, Object, Raw, publish};
use super::info::{Info, Named};
use super::platform::{self, Platform, versioned};
use super::pointer::{In, Out};
use super::{Cl, require};
use crate::clock::now;
use crate::machine::{Machine, machine, memory_bytes};

/// What clang compiles a kernel for, unless the kernel asks for more.
pub const WORKGROUP_SIZE: usize = 256;
pub const ALIGNMENT_BYTES: usize = 128;
pub const IMAGE_SIDE: usize = 16384;
pub const IMAGE_DEPTH: usize = 8192;
pub const IMAGE_BUFFER_TEXELS: usize = 1 << 27;
pub const QUEUE_PROPERTIES: u64 =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
const AMD_VENDOR_ID: u32 = 0x1002;
const NOMINAL_MHZ: u32 = 1000;

pub struct Device {
    handle: Handle,
    pub machine: &'static Machine,
    pub target: Target,
    pub limits: Limits,
    clock_mhz: u32,
    pub has_images: bool,
    memory_bytes: u64,
    extensions: Vec<&'static str>,
    features: Vec<&'static str>,
    pub spirv_versions: Vec<(u32, u32)>,
}

/// There is a platform only if there is a machine, so no call gets here without one.
pub fn device() -> &'static Device {
    static DEVICE: OnceLock<Arc<Device>> = OnceLock::new();
    DEVICE.get_or_init(|| {
        let device = Arc::new(Device::new(machine().expect("the platform was found")));
        publish::<Device>(device.clone());
        device
    })
}

impl Device {
    fn new(machine: &'static Machine) -> Device {
        let target = machine.settings.target;
        let features = gcnemu_compile::features(target.processor);
        let spirv_versions = gcnemu_compile::spirv_versions();
        let mut extensions = gcnemu_compile::extensions(target.processor);
        extensions.extend(platform::EXTENSIONS);
        extensions.extend((!spirv_versions.is_empty()).then_some("cl_khr_il_program"));
        Device {
            handle: Handle::new(),
            limits: machine.settings.limits(target.processor),
            clock_mhz: (machine.settings.card(target.processor))
                .map_or(NOMINAL_MHZ, |card| card.figures.clock_mhz),
            has_images: features.contains(&"__opencl_c_images"),
            memory_bytes: memory_bytes(),
            machine,
            target,
            extensions,
            features,
            spirv_versions,
        }
    }

    pub fn largest_allocation(&self) -> u64 {
        self.memory_bytes / 2
    }

    pub fn has_feature(&self, name: &str) -> bool {
        (self.features.iter()).any(|feature| feature.strip_prefix("__opencl_c_") == Some(name))
    }

    fn identity(&self, name: u32) -> Option<Info> {
        let spirv = || self.spirv_versions.iter().copied();
        Some(match name {
            CL_DEVICE_TYPE => CL_DEVICE_TYPE_GPU.into(),
            CL_DEVICE_NAME | CL_DEVICE_BOARD_NAME_AMD => self.target.to_string().into(),
            CL_DEVICE_VENDOR => "Advanced Micro Devices, Inc. (emulated by gcnemu)".into(),
            CL_DEVICE_VENDOR_ID => AMD_VENDOR_ID.into(),
            CL_DEVICE_PLATFORM => platform::platform().into(),
            CL_DEVICE_PROFILE => platform::PROFILE.into(),
            CL_DEVICE_VERSION => platform::VERSION.into(),
            CL_DEVICE_NUMERIC_VERSION => platform::NUMERIC_VERSION.into(),
            CL_DRIVER_VERSION => env!("CARGO_PKG_VERSION").into(),
            // OpenCL C 2.0 compiles too, but to claim it would promise pipes and device queues.
            CL_DEVICE_OPENCL_C_VERSION => "OpenCL C 1.2 ".into(),
            CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => make_version(1, 2, 0).into(),
            CL_DEVICE_OPENCL_C_ALL_VERSIONS => Info::list(
                [(1, 0), (1, 1), (1, 2), (3, 0)]
                    .map(|(major, minor)| Named("OpenCL C", make_version(major, minor, 0))),
            ),
            CL_DEVICE_OPENCL_C_FEATURES => {
                versioned(self.features.iter().copied(), platform::NUMERIC_VERSION)
            }
            CL_DEVICE_EXTENSIONS => self.extensions.join(" ").into(),
            CL_DEVICE_EXTENSIONS_WITH_VERSION => {
                versioned(self.extensions.iter().copied(), make_version(1, 0, 0))
            }
            CL_DEVICE_IL_VERSION => {
                let names = spirv().map(|(major, minor)| format!("SPIR-V_{major}.{minor}"));
                Vec::from_iter(names).join(" ").into()
            }
            CL_DEVICE_ILS_WITH_VERSION => Info::list(
                spirv().map(|(major, minor)| Named("SPIR-V", make_version(major, minor, 0))),
            ),
            // The form that the specification gives a device that has passed none.
            CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => "v0000-01-01-00".into(),
            CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => {
                true.into()
            }
            CL_DEVICE_REFERENCE_COUNT => 1u32.into(),
            _ => return None,
        })
    }

    fn execution(&self, name: u32) -> Option<Info> {
        Some(match name {
            CL_DEVICE_MAX_COMPUTE_UNITS => self.limits.compute_units.into(),
            // A nominal figure: some programs divide by it.
            CL_DEVICE_MAX_CLOCK_FREQUENCY => self.clock_mhz.into(),
            CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3u32.into(),
            CL_DEVICE_MAX_WORK_GROUP_SIZE => WORKGROUP_SIZE.into(),
            CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list([WORKGROUP_SIZE; 3]),
            CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => (WAVE_SIZE as usize).into(),
            CL_DEVICE_WAVEFRONT_WIDTH_AMD => WAVE_SIZE.into(),
            CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD => self.limits.simds_per_compute_unit.into(),
            CL_DEVICE_MAX_NUM_SUB_GROUPS if self.has_feature("subgroups") => {
                (WORKGROUP_SIZE as u32 / WAVE_SIZE).into()
            }
            CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => {
                self.has_feature("subgroups").into()
            }
            CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => true.into(),
            CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
                self.has_feature("work_group_collective_functions").into()
            }
            CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => {
                self.has_feature("generic_address_space").into()
            }
            CL_DEVICE_EXECUTION_CAPABILITIES => CL_EXEC_KERNEL.into(),
            CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => QUEUE_PROPERTIES.into(),
            CL_DEVICE_PROFILING_TIMER_RESOLUTION => 1usize.into(),
            CL_DEVICE_MAX_PARAMETER_SIZE => 4096usize.into(),
            CL_DEVICE_PRINTF_BUFFER_SIZE => (16usize << 20).into(),
            CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => true.into(),
            _ => return None,
        })
    }

    fn arithmetic(&self, name: u32) -> Option<Info> {
        let generation = self.target.processor.generation();
        let ieee = CL_FP_INF_NAN
            | CL_FP_ROUND_TO_NEAREST
            | CL_FP_ROUND_TO_ZERO
            | CL_FP_ROUND_TO_INF
            | CL_FP_FMA;
        let has_halves = self.extensions.contains(&"cl_khr_fp16");
        let keeps_denormals = generation >= Generation::Gfx9;
        let flag = |is_set: bool, flag: u64| if is_set { flag } else { 0 };
        let feature = |name: &str, flags: u64| flag(self.has_feature(name), flags);
        let atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED
            | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
            | feature("atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL)
            | feature("atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST)
            | feature("atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE)
            | feature(
                "atomic_scope_all_devices",
                CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES,
            );
        Some(match name {
            CL_DEVICE_SINGLE_FP_CONFIG => {
                let denormals = flag(keeps_denormals, CL_FP_DENORM);
                (ieee | denormals | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT).into()
            }
            CL_DEVICE_DOUBLE_FP_CONFIG => (ieee | CL_FP_DENORM).into(),
            CL_DEVICE_HALF_FP_CONFIG => flag(has_halves, ieee | CL_FP_DENORM).into(),
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => {
                4u32.into()
            }
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT | CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => {
                2u32.into()
            }
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
            | CL_DEVICE_NATIVE_VECTOR_WIDTH_INT..=CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
                1u32.into()
            }
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
                u32::from(has_halves).into()
            }
            CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => atomics.into(),
            CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
                (atomics | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM).into()
            }
            _ => return None,
        })
    }

    fn memory(&self, name: u32) -> Option<Info> {
        let images = |limit: usize| if self.has_images { limit } else { 0 };
        let largest_variable = match self.has_feature("program_scope_global_variables") {
            true => gcnemu_object::MAX_IMAGE_BYTES as usize / 2,
            false => 0,
        };
        Some(match name {
            CL_DEVICE_ADDRESS_BITS => 64u32.into(),
            CL_DEVICE_ENDIAN_LITTLE | CL_DEVICE_HOST_UNIFIED_MEMORY => true.into(),
            CL_DEVICE_GLOBAL_MEM_SIZE => self.memory_bytes.into(),
            CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
                self.largest_allocation().into()
            }
            CL_DEVICE_MAX_CONSTANT_ARGS => 64u32.into(),
            CL_DEVICE_MEM_BASE_ADDR_ALIGN => (8 * ALIGNMENT_BYTES as u32).into(),
            CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => (ALIGNMENT_BYTES as u32).into(),
            CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => CL_READ_WRITE_CACHE.into(),
            CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => 64u32.into(),
            CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => (16u64 << 10).into(),
            CL_DEVICE_LOCAL_MEM_TYPE => CL_LOCAL.into(),
            CL_DEVICE_LOCAL_MEM_SIZE => u64::from(self.limits.max_lds_bytes_per_workgroup).into(),
            CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
                largest_variable.into()
            }
            CL_DEVICE_IMAGE_SUPPORT => self.has_images.into(),
            CL_DEVICE_IMAGE2D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_HEIGHT => images(IMAGE_SIDE).into(),
            CL_DEVICE_IMAGE3D_MAX_DEPTH | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => {
                images(IMAGE_DEPTH).into()
            }
            CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => images(IMAGE_BUFFER_TEXELS).into(),
            CL_DEVICE_MAX_READ_IMAGE_ARGS => (images(128) as u32).into(),
            CL_DEVICE_MAX_WRITE_IMAGE_ARGS => (images(64) as u32).into(),
            CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS if self.has_feature("read_write_images") => {
                64u32.into()
            }
            CL_DEVICE_MAX_SAMPLERS => (images(16) as u32).into(),
            _ => return None,
        })
    }
}

/// What the specification has a device say of the optional features that it lacks.
fn absent(name: u32) -> Option<Info> {
    Some(match name {
        CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_IMAGE_PITCH_ALIGNMENT
        | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_NUM_SUB_GROUPS
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => 0u32.into(),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_SVM_CAPABILITIES => 0u64.into(),
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_PROPERTIES | CL_DEVICE_PARTITION_TYPE => {
            0usize.into()
        }
        CL_DEVICE_BUILT_IN_KERNELS => "".into(),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Info::default(),
        _ => return None,
    })
}

impl Object for Device {
    const INVALID: i32 = CL_INVALID_DEVICE;

    fn handle(&self) -> &Handle {
        &self.handle
    }

    fn info(&self, name: u32) -> Cl<Info> {
        let topics = [
            Device::identity,
            Device::execution,
            Device::arithmetic,
            Device::memory,
        ];
        let answer = topics.into_iter().find_map(|topic| topic(self, name));
        answer.or_else(|| absent(name)).ok_or(CL_INVALID_VALUE)
    }
}

pub fn check_type(wanted: u64) -> Cl {
    let ours = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU;
    let known = ours | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    let is_valid = wanted == CL_DEVICE_TYPE_ALL || wanted != 0 && wanted & !known == 0;
    require(is_valid, CL_INVALID_DEVICE_TYPE)?;
    require(wanted & ours != 0, CL_DEVICE_NOT_FOUND)
}

/// A list that is null exactly when it is empty.
pub fn check_list(count: u32, devices: In<Raw<Device>>) -> Cl {
    let list = devices.list(count).ok_or(CL_INVALID_VALUE)?;
    list.into_iter().try_for_each(super::handle::check)
}

pub fn get_ids(
    platform: Raw<Platform>,
    wanted: u64,
    room: u32,
    devices: Out<Raw<Device>>,
    count: Out<u32>,
) -> Cl {
    platform.get()?;
    platform::check_room(room, devices, count)?;
    count.set(check_type(wanted).is_ok().into());
    check_type(wanted)?;
    devices.set(device().raw());
    Ok(())
}

pub fn host_timer(device: Raw<Device>, time: Out<u64>) -> Cl {
    both_timers(device, time, time)
}

pub fn both_timers(device: Raw<Device>, on_device: Out<u64>, on_host: Out<u64>) -> Cl {
    device.get()?;
    require(!on_device.is_null() && !on_host.is_null(), CL_INVALID_VALUE)?;
    let time = now();
    on_device.set(time);
    on_host.set(time);
    Ok(())
}
