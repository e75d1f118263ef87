//! Kernels: their resources, and how many of their workgroups the device holds.

use std::ffi::{CString, c_char};
use std::sync::Arc;

use gcnemu::KernelInfo;
use gcnemu::inspect;
use gcnemu_device::{Resources, WAVE_SIZE, occupancy};

use super::attribute::Attribute;
use super::device::{Device, device};
use super::handle::Handles;
use super::{Code, Hip, give, registry, require};
use crate::machine;
use crate::pointer::Out;

const MAX_DYNAMIC_SHARED_BYTES: u32 = 8;
const PREFERRED_CARVEOUT: u32 = 9;

pub static FUNCTIONS: Handles<Function> = Handles::new();

pub struct Function {
    pub code: Arc<machine::Code>,
    pub index: usize,
    /// Where each parameter lies among the arguments.
    pub offsets: Vec<usize>,
    name: CString,
}

/// `hipFuncAttributes`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Attributes {
    binary_version: u32,
    cache_mode: u32,
    constant_bytes: u64,
    local_bytes: u64,
    max_dynamic_shared_bytes: u32,
    max_threads: u32,
    registers: u32,
    carveout: u32,
    ptx_version: u32,
    shared_bytes: u64,
}

/// By its handle, or by the host function that stands for it.
pub fn get(function: usize) -> Hip<Arc<Function>> {
    FUNCTIONS
        .get(function)
        .or_else(|_| FUNCTIONS.get(registry::function(function)?))
}

impl Function {
    pub fn new(code: Arc<machine::Code>, index: usize) -> Function {
        let kernel = inspect::kernels(&code.object).nth(index);
        let arguments = kernel
            .iter()
            .flat_map(|kernel| kernel.definition.arguments.iter().flatten());
        let explicit = arguments.filter(|argument| !argument.kind.is_hidden());
        Function {
            offsets: explicit.map(|argument| argument.offset as usize).collect(),
            name: CString::new(&*code.object.kernels()[index].name).unwrap_or_default(),
            code,
            index,
        }
    }

    pub fn info(&self) -> &KernelInfo {
        &self.code.object.kernels()[self.index]
    }

    pub fn shown_name(&self) -> String {
        gcnemu_compile::demangled(&self.info().name)
    }

    pub fn workgroups_per_unit(
        &self,
        device: &Device,
        workgroup_size: u32,
        dynamic_bytes: usize,
    ) -> u32 {
        let info = self.info();
        let resources = Resources {
            vgprs: info.vgprs,
            sgprs: info.sgprs,
            lds_bytes: info
                .lds_bytes
                .saturating_add(dynamic_bytes.try_into().unwrap_or(u32::MAX)),
            workgroup_size,
        };
        occupancy(device.target.processor, resources).workgroups_per_compute_unit
    }

    fn attributes(&self) -> Hip<Attributes> {
        let (info, device) = (self.info(), device()?);
        let version = (10 * Attribute::Major.of(device) + Attribute::Minor.of(device)) as u32;
        Ok(Attributes {
            binary_version: version,
            ptx_version: version,
            local_bytes: info.scratch_bytes.into(),
            max_dynamic_shared_bytes: device
                .limits
                .max_lds_bytes_per_workgroup
                .saturating_sub(info.lds_bytes),
            max_threads: info.max_workgroup_size,
            registers: info.vgprs,
            shared_bytes: info.lds_bytes.into(),
            ..Attributes::default()
        })
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipKernelNameRef(function: usize) -> *const c_char {
    get(function).map_or(std::ptr::null(), |function| function.name.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn hipKernelNameRefByPtr(function: usize) -> *const c_char {
    hipKernelNameRef(function)
}

entries!(
    fn hipGetFuncBySymbol(out: Out<usize>, stand_in: usize) -> Hip {
        give(out, registry::function(stand_in)?)
    }

    fn hipFuncGetAttributes(out: Out<Attributes>, function: usize) -> Hip {
        give(out, get(function)?.attributes()?)
    }

    fn hipFuncGetAttribute(out: Out<u32>, name: u32, function: usize) -> Hip {
        let all = get(function)?.attributes()?;
        let by_name = [
            all.max_threads,
            all.shared_bytes as u32,
            all.constant_bytes as u32,
            all.local_bytes as u32,
            all.registers,
            all.ptx_version,
            all.binary_version,
            all.cache_mode,
            all.max_dynamic_shared_bytes,
            all.carveout,
        ];
        give(out, *by_name.get(name as usize).ok_or(Code::InvalidValue)?)
    }

    /// A kernel may have all the LDS without asking.
    fn hipFuncSetAttribute(function: usize, name: u32, value: i32) -> Hip {
        let most = get(function)?.attributes()?.max_dynamic_shared_bytes as i32;
        let is_possible = match name {
            MAX_DYNAMIC_SHARED_BYTES => (0..=most).contains(&value),
            PREFERRED_CARVEOUT => (-1..=100).contains(&value),
            _ => false,
        };
        require(is_possible, Code::InvalidValue)
    }

    #[also = "hipFuncSetSharedMemConfig"]
    fn hipFuncSetCacheConfig(function: usize, choice: u32) -> Hip {
        get(function)?;
        super::device::hipDeviceSetCacheConfig(choice)
    }

    #[also = "hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags"]
    #[also = "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor"]
    #[also = "hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags"]
    fn hipOccupancyMaxActiveBlocksPerMultiprocessor(
        out: Out<u32>,
        function: usize,
        block: i32,
        dynamic_bytes: usize,
    ) -> Hip {
        require(block > 0, Code::InvalidValue)?;
        give(
            out,
            get(function)?.workgroups_per_unit(device()?, block as u32, dynamic_bytes),
        )
    }

    /// Of the sizes that keep the most work-items resident, the largest.
    #[also = "hipModuleOccupancyMaxPotentialBlockSize"]
    #[also = "hipModuleOccupancyMaxPotentialBlockSizeWithFlags"]
    fn hipOccupancyMaxPotentialBlockSize(
        grid: Out<u32>,
        block: Out<u32>,
        function: usize,
        dynamic_bytes: usize,
        limit: i32,
    ) -> Hip {
        require(function != 0, Code::InvalidValue)?;
        let (function, device) = (get(function)?, device()?);
        let limit = if limit > 0 { limit as u32 } else { u32::MAX };
        let largest = function.info().max_workgroup_size.min(limit);
        let sizes = (1..=largest.div_ceil(WAVE_SIZE)).map(|waves| largest.min(waves * WAVE_SIZE));
        let choices = sizes.map(|size| {
            (
                size,
                function.workgroups_per_unit(device, size, dynamic_bytes),
            )
        });
        let (size, workgroups) = choices
            .max_by_key(|(size, workgroups)| size * workgroups)
            .unwrap_or_default();
        give(grid, workgroups * device.limits.compute_units).and(give(block, size))
    }
);
