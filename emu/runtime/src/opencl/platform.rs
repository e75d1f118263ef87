//! The platform, and the functions by which the loader finds it.

use std::sync::OnceLock;

use opencl_sys::*;

use super::handle::{Handle, Object, Raw, publish};
use super::info::{self, Info, Named};
use super::pointer::{In, Out};
use super::wrap::{Creator, Status, guarded};
use super::{Cl, kernel_info, program, queue, require};
use crate::machine::machine;

pub const VERSION: &str = concat!("OpenCL 3.0 gcnemu ", env!("CARGO_PKG_VERSION"));
pub const NUMERIC_VERSION: u32 = make_version(3, 0, 0);
pub const PROFILE: &str = "FULL_PROFILE";
pub const EXTENSIONS: [&str; 3] = [
    "cl_khr_icd",
    "cl_khr_create_command_queue",
    "cl_khr_extended_versioning",
];

pub struct Platform(Handle);

pub fn platform() -> Raw<Platform> {
    static PLATFORM: OnceLock<Raw<Platform>> = OnceLock::new();
    *PLATFORM.get_or_init(|| publish(Platform(Handle::new())))
}

pub fn versioned<'a>(names: impl IntoIterator<Item = &'a str>, version: u32) -> Info {
    Info::list(names.into_iter().map(|name| Named(name, version)))
}

impl Object for Platform {
    const INVALID: i32 = CL_INVALID_PLATFORM;

    fn handle(&self) -> &Handle {
        &self.0
    }

    fn info(&self, name: u32) -> Cl<Info> {
        Ok(match name {
            CL_PLATFORM_PROFILE => PROFILE.into(),
            CL_PLATFORM_VERSION => VERSION.into(),
            CL_PLATFORM_NUMERIC_VERSION => NUMERIC_VERSION.into(),
            CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => "gcnemu".into(),
            CL_PLATFORM_EXTENSIONS => EXTENSIONS.join(" ").into(),
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => versioned(EXTENSIONS, make_version(1, 0, 0)),
            CL_PLATFORM_HOST_TIMER_RESOLUTION => 1u64.into(),
            CL_PLATFORM_ICD_SUFFIX_KHR => "GCNEMU".into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}

/// Checks the three arguments by which a call returns a list.
pub fn check_room<T: Copy>(room: u32, list: Out<T>, count: Out<u32>) -> Cl {
    let is_wanted = !list.is_null() || !count.is_null();
    require(is_wanted && (room != 0 || list.is_null()), CL_INVALID_VALUE)
}

pub fn get_ids(room: u32, platforms: Out<Raw<Platform>>, count: Out<u32>) -> Cl {
    check_room(room, platforms, count)?;
    count.set(machine().is_some().into());
    machine().ok_or(CL_PLATFORM_NOT_FOUND_KHR)?;
    platforms.set(platform());
    Ok(())
}

pub fn unload_compiler() -> Cl {
    Ok(())
}

pub extern "C" fn function_for(platform: Raw<Platform>, name: In<u8>) -> usize {
    platform.get().map_or(0, |_| function(name))
}

pub extern "C" fn function(name: In<u8>) -> usize {
    match &name.string().unwrap_or_default()[..] {
        b"clIcdGetPlatformIDsKHR" => get_ids.status(),
        b"clGetPlatformInfo" => info::get::<Platform>.status(),
        b"clCreateCommandQueueWithPropertiesKHR" => queue::create_with_properties.creator(),
        b"clCreateProgramWithILKHR" => program::create_with_il.creator(),
        b"clGetKernelSubGroupInfoKHR" => kernel_info::sub_group.status(),
        _ => 0,
    }
}

// Nothing here may call these by name: the loader's symbols of the same names would win.

#[unsafe(no_mangle)]
extern "C" fn clGetExtensionFunctionAddress(name: In<u8>) -> usize {
    function(name)
}

#[unsafe(no_mangle)]
extern "C" fn clIcdGetPlatformIDsKHR(room: u32, list: Out<Raw<Platform>>, count: Out<u32>) -> i32 {
    guarded(|| get_ids(room, list, count))
        .err()
        .unwrap_or(CL_SUCCESS)
}

#[unsafe(no_mangle)]
extern "C" fn clGetPlatformInfo(
    platform: Raw<Platform>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> i32 {
    info::get(platform, name, room, value, size)
        .err()
        .unwrap_or(CL_SUCCESS)
}
