//! What a kernel tells of its arguments, workgroups and sub-groups.

use gcnemu::ParameterKind;
use gcnemu_device::WAVE_SIZE;
use gcnemu_object::{Access, AddressSpace, Metadata};
use opencl_sys::*;

use super::device::{Device, device};
use super::handle::Raw;
use super::info::Info;
use super::kernel::Kernel;
use super::pointer::{In, Out};
use super::{Cl, require};

const WAVE: usize = WAVE_SIZE as usize;

pub fn attributes(metadata: &Metadata) -> String {
    let sizes =
        |name: &str, sizes: Option<[u32; 3]>| sizes.map(|[x, y, z]| format!("{name}({x},{y},{z})"));
    let all = [
        sizes("reqd_work_group_size", metadata.required_workgroup_size),
        sizes("work_group_size_hint", metadata.workgroup_size_hint),
        (metadata.vector_type_hint.as_ref()).map(|name| format!("vec_type_hint({name})")),
    ];
    Vec::from_iter(all.into_iter().flatten()).join(" ")
}

pub fn argument(
    kernel: Raw<Kernel>,
    index: u32,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Cl {
    let (kernel, index) = (kernel.get()?, index as usize);
    let parameter = kernel
        .entry()
        .parameters
        .get(index)
        .ok_or(CL_INVALID_ARG_INDEX)?;
    require(
        kernel.program.shows_arguments(),
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
    )?;
    let kind = kernel.about().parameters[index].kind;
    let text = |text: &Option<String>| text.clone().ok_or(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    let is_constant = parameter.address_space == Some(AddressSpace::Constant);
    let flag = |is_set: bool, flag: u32| if is_set { u64::from(flag) } else { 0 };
    let answer: Info = match name {
        CL_KERNEL_ARG_NAME => text(&parameter.name)?.into(),
        CL_KERNEL_ARG_TYPE_NAME => text(&parameter.type_name)?.into(),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::from(match kind {
            ParameterKind::Buffer if is_constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ParameterKind::Buffer | ParameterKind::Image => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ParameterKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
            _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::from(match (kind, parameter.access) {
            (ParameterKind::Image, Some(Access::WriteOnly)) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            (ParameterKind::Image, Some(Access::ReadWrite)) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            (ParameterKind::Image, _) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => Info::from(
            flag(parameter.is_const, CL_KERNEL_ARG_TYPE_CONST)
                | flag(parameter.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT)
                | flag(parameter.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
        ),
        _ => return Err(CL_INVALID_VALUE),
    };
    answer.give(room, value, size)
}

/// There is only one device, so the program need not name it.
fn check_device(device: Raw<Device>) -> Cl {
    require(device.is_null() || device.get().is_ok(), CL_INVALID_DEVICE)
}

pub fn work_group(
    kernel: Raw<Kernel>,
    device: Raw<Device>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Cl {
    let kernel = kernel.get()?;
    check_device(device)?;
    let about = kernel.about();
    let answer: Info = match name {
        CL_KERNEL_WORK_GROUP_SIZE => (about.max_workgroup_size as usize).into(),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => Info::list(
            about
                .required_workgroup_size
                .unwrap_or_default()
                .map(|side| side as usize),
        ),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => WAVE.into(),
        CL_KERNEL_LOCAL_MEM_SIZE => kernel.lds_bytes().into(),
        CL_KERNEL_PRIVATE_MEM_SIZE => u64::from(about.scratch_bytes).into(),
        _ => return Err(CL_INVALID_VALUE),
    };
    answer.give(room, value, size)
}

pub fn sub_group(
    kernel: Raw<Kernel>,
    on: Raw<Device>,
    name: u32,
    input_size: usize,
    input: In<usize>,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Cl {
    let kernel = kernel.get()?;
    check_device(on)?;
    require(device().has_feature("subgroups"), CL_INVALID_OPERATION)?;
    let largest = kernel.about().max_workgroup_size as usize;
    let dimensions = |bytes: usize| match bytes {
        8 | 16 | 24 => Ok(bytes / size_of::<usize>()),
        _ => Err(CL_INVALID_VALUE),
    };
    let product = || {
        let sides = input
            .take(dimensions(input_size)?)
            .ok_or(CL_INVALID_VALUE)?;
        Ok::<_, i32>(sides.into_iter().fold(1, usize::saturating_mul))
    };
    let answer: Info = match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => product()?.min(WAVE).into(),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => product()?.div_ceil(WAVE).into(),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            require(input_size == size_of::<usize>(), CL_INVALID_VALUE)?;
            let sides = match product()?.saturating_mul(WAVE) {
                items @ 1.. if items <= largest => [items, 1, 1],
                _ => [0; 3],
            };
            let count = if value.is_null() {
                3
            } else {
                dimensions(room)?
            };
            Info::list(sides.into_iter().take(count))
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => largest.div_ceil(WAVE).into(),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => 0usize.into(),
        _ => return Err(CL_INVALID_VALUE),
    };
    answer.give(room, value, size)
}
