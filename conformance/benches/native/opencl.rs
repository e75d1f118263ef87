//! Just enough of OpenCL to time a workload on a platform that runs on the CPU.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};
use std::time::Instant;

use gcnemu_conformance::Failed;
use gcnemu_conformance::everyday::{Input, Workload};

type Handle = *mut c_void;
type Unused = *const c_void;

const PLATFORM_NAME: u32 = 0x902;
const DEVICE_TYPE_CPU: u64 = 2;
const MEM_COPY_HOST_PTR: u64 = 32;

#[rustfmt::skip]
#[link(name = "OpenCL")]
unsafe extern "C" {
    fn clGetPlatformIDs(room: u32, platforms: *mut Handle, count: &mut u32) -> i32;
    fn clGetPlatformInfo(platform: Handle, name: u32, room: usize, value: *mut u8, size: Unused) -> i32;
    fn clGetDeviceIDs(platform: Handle, kind: u64, room: u32, device: &mut Handle, count: Unused) -> i32;
    fn clCreateContext(properties: Unused, count: u32, device: &Handle, notify: Unused, data: Unused, error: &mut i32) -> Handle;
    fn clCreateCommandQueue(context: Handle, device: Handle, properties: u64, error: &mut i32) -> Handle;
    fn clCreateProgramWithSource(context: Handle, count: u32, text: &*const u8, length: &usize, error: &mut i32) -> Handle;
    fn clBuildProgram(program: Handle, count: u32, devices: Unused, options: Unused, notify: Unused, data: Unused) -> i32;
    fn clCreateKernel(program: Handle, name: *const c_char, error: &mut i32) -> Handle;
    fn clCreateBuffer(context: Handle, flags: u64, size: usize, bytes: *const u8, error: &mut i32) -> Handle;
    fn clSetKernelArg(kernel: Handle, index: u32, size: usize, value: *const c_void) -> i32;
    fn clEnqueueNDRangeKernel(queue: Handle, kernel: Handle, axes: u32, offset: Unused, global: *const usize, local: *const usize, waits: u32, list: Unused, event: Unused) -> i32;
    fn clEnqueueReadBuffer(queue: Handle, buffer: Handle, blocks: u32, offset: usize, size: usize, to: *mut u8, waits: u32, list: Unused, event: Unused) -> i32;
    fn clFinish(queue: Handle) -> i32;
    fn clReleaseMemObject(buffer: Handle) -> i32;
}

fn check(code: i32) -> Result<(), Failed> {
    match code {
        0 => Ok(()),
        _ => Err(format!("OpenCL error {code}").into()),
    }
}

fn create(call: impl FnOnce(&mut i32) -> Handle) -> Result<Handle, Failed> {
    let mut code = 0;
    let handle = call(&mut code);
    check(code).map(|()| handle)
}

/// A platform with the source built for it. It lasts as long as the process.
pub struct Runtime {
    pub name: String,
    context: Handle,
    queue: Handle,
    program: Handle,
}

impl Runtime {
    pub fn all(source: &str) -> Result<Vec<Runtime>, Failed> {
        let (mut platforms, mut count) = ([null_mut(); 16], 0);
        // SAFETY: there is room for 16.
        check(unsafe { clGetPlatformIDs(16, platforms.as_mut_ptr(), &mut count) })?;
        let found = platforms.into_iter().take(count as usize);
        found
            .filter_map(|platform| Runtime::new(platform, source).transpose())
            .collect()
    }

    fn new(platform: Handle, source: &str) -> Result<Option<Runtime>, Failed> {
        let (mut device, mut name) = (null_mut(), [0u8; 256]);
        // SAFETY: each handle was checked, and each pointer goes with the length of what it points to.
        unsafe {
            if clGetDeviceIDs(platform, DEVICE_TYPE_CPU, 1, &mut device, null()) != 0 {
                return Ok(None);
            }
            check(clGetPlatformInfo(
                platform,
                PLATFORM_NAME,
                name.len(),
                name.as_mut_ptr(),
                null(),
            ))?;
            let context = create(|code| clCreateContext(null(), 1, &device, null(), null(), code))?;
            let queue = create(|code| clCreateCommandQueue(context, device, 0, code))?;
            let program = create(|code| {
                clCreateProgramWithSource(context, 1, &source.as_ptr(), &source.len(), code)
            })?;
            check(clBuildProgram(program, 0, null(), null(), null(), null()))?;
            let name = CStr::from_bytes_until_nul(&name)?.to_string_lossy().into();
            Ok(Some(Runtime {
                name,
                context,
                queue,
                program,
            }))
        }
    }

    /// The result, and the seconds that the launch took.
    pub fn run(&self, name: &str, workload: &Workload) -> Result<(Vec<u8>, f64), Failed> {
        let (name, global) = (CString::new(name)?, &workload.global);
        let local: Vec<usize> = workload.block.iter().map(|&size| size as usize).collect();
        assert_eq!(local.len(), global.len());
        let mut buffers = Vec::new();
        // SAFETY: as in `new`. A workload's kernel stays inside its buffers, which gcnemu has checked,
        // and the read blocks until `result` is written.
        unsafe {
            let kernel = create(|code| clCreateKernel(self.program, name.as_ptr(), code))?;
            for (index, input) in (0..).zip(&workload.inputs) {
                check(match input {
                    Input::Value(bytes) => {
                        clSetKernelArg(kernel, index, bytes.len(), bytes.as_ptr().cast())
                    }
                    Input::Buffer(bytes) => {
                        let buffer = create(|code| {
                            clCreateBuffer(
                                self.context,
                                MEM_COPY_HOST_PTR,
                                bytes.len(),
                                bytes.as_ptr(),
                                code,
                            )
                        })?;
                        buffers.push((buffer, bytes.len()));
                        clSetKernelArg(
                            kernel,
                            index,
                            size_of::<Handle>(),
                            (&raw const buffer).cast(),
                        )
                    }
                })?;
            }
            let (start, axes) = (Instant::now(), global.len() as u32);
            check(clEnqueueNDRangeKernel(
                self.queue,
                kernel,
                axes,
                null(),
                global.as_ptr(),
                local.as_ptr(),
                0,
                null(),
                null(),
            ))?;
            check(clFinish(self.queue))?;
            let (seconds, (first, size)) = (start.elapsed().as_secs_f64(), buffers[0]);
            let mut result = vec![0; size];
            check(clEnqueueReadBuffer(
                self.queue,
                first,
                1,
                0,
                size,
                result.as_mut_ptr(),
                0,
                null(),
                null(),
            ))?;
            buffers
                .into_iter()
                .try_for_each(|(buffer, _)| check(clReleaseMemObject(buffer)))?;
            Ok((result, seconds))
        }
    }
}
