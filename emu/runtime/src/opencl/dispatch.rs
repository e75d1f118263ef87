//! The table through which the loader calls every entry point.

use std::mem::offset_of;
use std::sync::OnceLock;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use super::context::Context;
use super::device::Device;
use super::event::Event;
use super::handle::{check, release, retain, set_destructor};
use super::kernel::Kernel;
use super::memory::Mem;
use super::platform::Platform;
use super::program::Program;
use super::queue::Queue;
use super::sampler::Sampler;
use super::wrap::{Creator, Status};
use super::*;

/// The addresses of functions.
pub type Table = [usize; size_of::<cl_icd_dispatch>() / size_of::<usize>()];

/// What is not listed shares objects with OpenGL or Direct3D.
macro_rules! table {
    ($($($name:ident)+: $entry:expr,)*) => {{
        let mut table: Table = [absent::sharing.status(); _];
        $($(table[offset_of!(cl_icd_dispatch, $name) / size_of::<usize>()] = $entry;)+)*
        table
    }};
}

pub fn table() -> &'static Table {
    static TABLE: OnceLock<Table> = OnceLock::new();
    TABLE.get_or_init(entries)
}

fn address(function: *const ()) -> usize {
    function.expose_provenance()
}

fn entries() -> Table {
    table! {
        clGetPlatformIDs: platform::get_ids.status(),
        clGetPlatformInfo: info::get::<Platform>.status(),
        clUnloadCompiler: platform::unload_compiler.status(),
        clUnloadPlatformCompiler: check::<Platform>.status(),
        clGetExtensionFunctionAddress: address(platform::function as *const ()),
        clGetExtensionFunctionAddressForPlatform: address(platform::function_for as *const ()),
        clGetDeviceIDs: device::get_ids.status(),
        clGetDeviceInfo: info::get::<Device>.status(),
        clRetainDevice clReleaseDevice clRetainDeviceEXT clReleaseDeviceEXT: check::<Device>.status(),
        clGetHostTimer: device::host_timer.status(),
        clGetDeviceAndHostTimer: device::both_timers.status(),

        clCreateContext: context::create.creator(),
        clCreateContextFromType: context::create_from_type.creator(),
        clRetainContext: retain::<Context>.status(),
        clReleaseContext: release::<Context>.status(),
        clGetContextInfo: info::get::<Context>.status(),
        clSetContextDestructorCallback: set_destructor::<Context>.status(),

        clCreateCommandQueue: queue::create.creator(),
        clCreateCommandQueueWithProperties: queue::create_with_properties.creator(),
        clRetainCommandQueue: retain::<Queue>.status(),
        clReleaseCommandQueue: release::<Queue>.status(),
        clGetCommandQueueInfo: info::get::<Queue>.status(),
        clFlush: check::<Queue>.status(),
        clFinish: queue::finish.status(),
        clEnqueueMarker: queue::plain_marker.status(),
        clEnqueueBarrier: queue::plain_barrier.status(),
        clEnqueueMarkerWithWaitList: queue::marker.status(),
        clEnqueueBarrierWithWaitList: queue::barrier.status(),
        clEnqueueWaitForEvents: queue::wait_for_events.status(),

        clCreateUserEvent: event::create_user.creator(),
        clRetainEvent: retain::<Event>.status(),
        clReleaseEvent: release::<Event>.status(),
        clGetEventInfo: info::get::<Event>.status(),
        clSetUserEventStatus: event::set_user_status.status(),
        clSetEventCallback: event::set_callback.status(),
        clWaitForEvents: event::wait_for_all.status(),
        clGetEventProfilingInfo: event::profiling_info.status(),

        clCreateBuffer: memory::create_buffer.creator(),
        clCreateBufferWithProperties: memory::create_buffer_with_properties.creator(),
        clCreateSubBuffer: memory::create_sub_buffer.creator(),
        clRetainMemObject: retain::<Mem>.status(),
        clReleaseMemObject: release::<Mem>.status(),
        clGetMemObjectInfo: info::get::<Mem>.status(),
        clSetMemObjectDestructorCallback: set_destructor::<Mem>.status(),
        clEnqueueMigrateMemObjects: memory::migrate.status(),
        clEnqueueReadBuffer: buffer::transfer::<CL_COMMAND_READ_BUFFER>.status(),
        clEnqueueReadBufferRect: buffer::transfer_rectangle::<CL_COMMAND_READ_BUFFER_RECT>.status(),
        clEnqueueWriteBuffer: buffer::transfer::<CL_COMMAND_WRITE_BUFFER>.status(),
        clEnqueueWriteBufferRect: buffer::transfer_rectangle::<CL_COMMAND_WRITE_BUFFER_RECT>.status(),
        clEnqueueCopyBuffer: buffer::copy.status(),
        clEnqueueCopyBufferRect: buffer::copy_rectangle.status(),
        clEnqueueFillBuffer: buffer::fill.status(),
        clEnqueueMapBuffer: map::buffer.creator(),
        clEnqueueUnmapMemObject: map::unmap.status(),

        clCreateImage: image::create.creator(),
        clCreateImageWithProperties: image::create_with_properties.creator(),
        clCreateImage2D: image::create_2d.creator(),
        clCreateImage3D: image::create_3d.creator(),
        clGetImageInfo: image::info.status(),
        clGetSupportedImageFormats: format::list.status(),
        clEnqueueReadImage: image_transfer::transfer::<CL_COMMAND_READ_IMAGE>.status(),
        clEnqueueWriteImage: image_transfer::transfer::<CL_COMMAND_WRITE_IMAGE>.status(),
        clEnqueueCopyImage: image_transfer::copy.status(),
        clEnqueueCopyImageToBuffer: image_transfer::copy_to_buffer.status(),
        clEnqueueCopyBufferToImage: image_transfer::copy_from_buffer.status(),
        clEnqueueFillImage: image_transfer::fill.status(),
        clEnqueueMapImage: map::image.creator(),
        clCreateSampler: sampler::create.creator(),
        clCreateSamplerWithProperties: sampler::create_with_properties.creator(),
        clRetainSampler: retain::<Sampler>.status(),
        clReleaseSampler: release::<Sampler>.status(),
        clGetSamplerInfo: info::get::<Sampler>.status(),

        clCreateProgramWithSource: program::create_with_source.creator(),
        clCreateProgramWithBinary: program::create_with_binary.creator(),
        clCreateProgramWithIL: program::create_with_il.creator(),
        clRetainProgram: retain::<Program>.status(),
        clReleaseProgram: release::<Program>.status(),
        clGetProgramInfo: program::info.status(),
        clGetProgramBuildInfo: program::build_info.status(),
        clSetProgramSpecializationConstant: program::set_constant.status(),
        clBuildProgram: build::build.status(),
        clCompileProgram: build::compile.status(),
        clLinkProgram: address(build::link as *const ()),

        clCreateKernel: kernel::create.creator(),
        clCreateKernelsInProgram: kernel::create_all.status(),
        clCloneKernel: kernel::clone.creator(),
        clRetainKernel: retain::<Kernel>.status(),
        clReleaseKernel: release::<Kernel>.status(),
        clGetKernelInfo: info::get::<Kernel>.status(),
        clSetKernelArg: kernel::set_argument.status(),
        clGetKernelArgInfo: kernel_info::argument.status(),
        clGetKernelWorkGroupInfo: kernel_info::work_group.status(),
        clGetKernelSubGroupInfo clGetKernelSubGroupInfoKHR: kernel_info::sub_group.status(),
        clEnqueueNDRangeKernel: launch::range.status(),
        clEnqueueTask: launch::task.status(),

        clCreateSubDevices clCreateSubDevicesEXT: absent::sub_devices.status(),
        clCreateProgramWithBuiltInKernels: absent::built_in_kernels.creator(),
        clGetPipeInfo: absent::pipe_info.status(),
        clSVMAlloc clSVMFree: address(absent::shared_memory as *const ()),
        clSetCommandQueueProperty clEnqueueNativeKernel clEnqueueSVMFree clEnqueueSVMMemcpy
        clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap clEnqueueSVMMigrateMem:
            absent::operation::<Queue>.status(),
        clSetKernelArgSVMPointer clSetKernelExecInfo: absent::operation::<Kernel>.status(),
        clSetDefaultDeviceCommandQueue: absent::operation::<Context>.status(),
        clSetProgramReleaseCallback: absent::operation::<Program>.status(),
        clCreateEventFromGLsyncKHR: absent::object_from_2.creator(),
        clCreateFromGLBuffer clCreateFromGLRenderbuffer clCreateEventFromEGLSyncKHR:
            absent::object_from_3.creator(),
        clCreateFromGLTexture clCreateFromGLTexture2D clCreateFromGLTexture3D
        clCreateFromEGLImageKHR clCreatePipe: absent::object_from_5.creator(),
    }
}
