//! Launching kernels: by chevrons, through the module interface, and cooperatively.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use gcnemu::{ParameterKind, inspect};
use smallvec::SmallVec;

use super::device::{Device, device};
use super::event::EVENTS;
use super::function::{self, Function};
use super::schedule::Pace;
use super::{Code, Hip, allocation, error, insist, stream, turn};
use crate::machine::{Argument, Job, Memory};
use crate::pointer::{In, Out};
use crate::report;

const BUFFER_POINTER: usize = 1;
const BUFFER_SIZE: usize = 2;
const END_OF_LIST: usize = 3;
const COOPERATIVE: u32 = 2;
/// Launch attributes that only tune caches, waiting or priority.
const HINTS: [u32; 6] = [0, 1, 3, 8, 9, 10];

/// `dim3`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Dimensions([u32; 3]);

/// A pointer to each argument.
type Pointers = In<In<u8>>;

/// The start of `hipLaunchConfig_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Configuration {
    grid: Dimensions,
    block: Dimensions,
    shared_bytes: usize,
    stream: usize,
}

/// `hipLaunchAttribute`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Attribute {
    name: u32,
    _padding: u32,
    value: [u32; 16],
}

/// `hipLaunchConfig_t`, and `HIP_LAUNCH_CONFIG`, whose size of LDS has only the low 32 bits.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FullConfiguration {
    basics: Configuration,
    attributes: In<Attribute>,
    attribute_count: u32,
}

thread_local! {
    /// The arguments of a launch by chevrons may themselves launch kernels.
    /// It is never dropped, since the destructors of static objects may launch them too.
    static CONFIGURATIONS: RefCell<ManuallyDrop<SmallVec<[Configuration; 4]>>> = RefCell::default();
}

struct Request {
    function: usize,
    configuration: Configuration,
    grid_is_work_items: bool,
    is_cooperative: bool,
    pointers: Pointers,
    /// A list that names all the arguments as one block.
    extra: In<usize>,
    /// The events to record before and after, or null.
    events: [usize; 2],
}

impl Request {
    fn new(
        function: usize,
        [grid, block]: [[u32; 3]; 2],
        shared_bytes: usize,
        stream: usize,
        pointers: Pointers,
    ) -> Request {
        let (grid, block) = (Dimensions(grid), Dimensions(block));
        Request {
            function,
            configuration: Configuration {
                grid,
                block,
                shared_bytes,
                stream,
            },
            grid_is_work_items: false,
            is_cooperative: false,
            pointers,
            extra: In::NULL,
            events: [0; 2],
        }
    }

    fn configured(function: usize, full: FullConfiguration, pointers: Pointers) -> Hip<Request> {
        let Configuration {
            grid,
            block,
            shared_bytes,
            stream,
        } = full.basics;
        let mut request = Request::new(function, [grid.0, block.0], shared_bytes, stream, pointers);
        for Attribute { name, value, .. } in full
            .attributes
            .take(full.attribute_count as usize)
            .unwrap_or_default()
        {
            match name {
                COOPERATIVE => request.is_cooperative = value[0] != 0,
                _ if HINTS.contains(&name) => {}
                _ => {
                    return Err(error::explained(
                        Code::NotSupported,
                        format_args!("gcnemu has no launch attribute {name}"),
                    ));
                }
            }
        }
        Ok(request)
    }

    /// Gives the grid in work-items.
    fn check(&self, function: &Function, device: &Device) -> Result<[u32; 3], (Code, String)> {
        let Configuration {
            grid: Dimensions(grid),
            block: Dimensions(block),
            shared_bytes,
            ..
        } = self.configuration;
        let (info, limits) = (function.info(), &device.limits);
        let refusal = |code, cause: &str| {
            (
                code,
                format!(
                    "kernel `{}` cannot be launched: {cause}",
                    function.shown_name()
                ),
            )
        };
        let size = block.into_iter().fold(1, u32::saturating_mul);
        if size == 0 || grid.contains(&0) {
            return Err(refusal(
                Code::InvalidConfiguration,
                "its grid or its block is empty",
            ));
        }
        let mut global = grid;
        for (items, side) in global
            .iter_mut()
            .zip(block)
            .filter(|_| !self.grid_is_work_items)
        {
            let too_long = || {
                refusal(
                    Code::InvalidConfiguration,
                    "its grid is 2³² work-items long, or more",
                )
            };
            *items = items.checked_mul(side).ok_or_else(too_long)?;
        }
        let shared = u32::try_from(shared_bytes).unwrap_or(u32::MAX);
        inspect::check_workgroup(info, device.target.processor, block, shared).map_err(
            |error| {
                let cause = error.to_string().trim_start_matches("error: ").to_owned();
                match size {
                    _ if size > limits.max_workgroup_size => (Code::InvalidConfiguration, cause),
                    _ if size > info.max_workgroup_size => {
                        let bounds = format!(
                            "its `__launch_bounds__` allow {} threads, not {size}",
                            info.max_workgroup_size
                        );
                        refusal(Code::LaunchFailure, &bounds)
                    }
                    _ => (Code::InvalidValue, cause),
                }
            },
        )?;
        if self.is_cooperative {
            let resident =
                function.workgroups_per_unit(device, size, shared_bytes) * limits.compute_units;
            if grid.into_iter().fold(1, u32::saturating_mul) > resident {
                let cause = format!("the device holds only {resident} of its blocks at once");
                return Err(refusal(Code::CooperativeLaunchTooLarge, &cause));
            }
        }
        Ok(global)
    }

    /// The bytes that `extra` names.
    fn packed_arguments(&self) -> Option<Vec<u8>> {
        let (mut start, mut size) = (None, None);
        for at in (0..).step_by(2) {
            match self.extra.at(at)? {
                BUFFER_POINTER => start = self.extra.cast::<In<u8>>().at(at + 1),
                BUFFER_SIZE => size = self.extra.cast::<In<usize>>().at(at + 1)?.get(),
                END_OF_LIST | 0 => break,
                _ => return None,
            }
        }
        start?.take(size.filter(|&size| size <= gcnemu_object::MAX_KERNARG_BYTES as usize)?)
    }

    fn values(&self, function: &Function) -> Result<Vec<Vec<u8>>, &'static str> {
        let info = function.info();
        let sizes = info
            .parameters
            .iter()
            .map(|parameter| parameter.size as usize);
        if self.extra.is_null() {
            let values = sizes
                .enumerate()
                .map(|(index, size)| self.pointers.at(index)?.take(size));
            return match info.has_metadata {
                true => values
                    .collect::<Option<_>>()
                    .ok_or("a pointer to an argument is null"),
                false if self.pointers.is_null() => Ok(Vec::new()),
                false => Err("it has no metadata, so its arguments must come in `extra`"),
            };
        }
        let packed = self.packed_arguments().ok_or("`extra` is malformed")?;
        if !self.pointers.is_null() {
            return Err("it has both `kernelParams` and `extra`");
        }
        if !info.has_metadata {
            return Ok(vec![packed]);
        }
        let values = function.offsets.iter().zip(sizes);
        let values =
            values.map(|(&offset, size)| Some(packed.get(offset..offset + size)?.to_vec()));
        values
            .collect::<Option<_>>()
            .ok_or("`extra` has too few bytes for its arguments")
    }

    fn submit(self) -> Hip {
        let (device, function) = (device()?, function::get(self.function)?);
        let stream = stream::get(self.configuration.stream)?;
        let [before, after] = self
            .events
            .map(|event| (event != 0).then(|| EVENTS.get(event)).transpose());
        let (before, after) = (before?, after?);
        let global = self
            .check(&function, device)
            .map_err(|(code, cause)| error::explained(code, cause))?;
        let values = self.values(&function).map_err(|cause| {
            let cause = format!(
                "kernel `{}` cannot be launched: {cause}",
                function.shown_name()
            );
            error::explained(Code::InvalidValue, cause)
        })?;
        let (arguments, strays) = arguments(&function, values);
        let job = Job {
            processor: device.target.processor,
            code: function.code.clone(),
            kernel: function.index,
            global: global.into(),
            block: self.configuration.block.0.into(),
            offset: Vec::new(),
            shared_bytes: self.configuration.shared_bytes as u32,
            is_cooperative: Some(self.is_cooperative),
            arguments,
        };
        before.map_or(Ok(()), |event| event.record(&stream))?;
        stream.submit(Pace::Long, None, move || {
            let _turn = turn::take(&function);
            run(device, &job, &strays);
        })?;
        error::launched();
        after.map_or(Ok(()), |event| event.record(&stream))
    }
}

/// Also gives the indices of the pointers that lead to nothing that a kernel can reach.
fn arguments(function: &Function, values: Vec<Vec<u8>>) -> (Vec<Argument>, Vec<usize>) {
    let (parameters, mut strays) = (&function.info().parameters, Vec::new());
    let argument = |(index, value): (usize, Vec<u8>)| {
        let is_pointer = parameters
            .get(index)
            .is_some_and(|parameter| parameter.kind == ParameterKind::Buffer);
        let address = value.as_array().copied().map_or(0, u64::from_le_bytes);
        if is_pointer && address != 0 {
            match allocation::containing(address).and_then(|allocation| allocation.rest(address)) {
                Some(rest) => return Argument::Pointer(address, Arc::new(Memory::new(rest))),
                None => strays.push(index),
            }
        }
        Argument::Value(value)
    };
    (
        values.into_iter().enumerate().map(argument).collect(),
        strays,
    )
}

fn run(device: &Device, job: &Job, strays: &[usize]) {
    if error::no_fault().is_ok()
        && let Err(error) = device.machine.run(job)
    {
        error::set_fault(&error);
        for index in strays
            .iter()
            .filter(|_| error::no_fault() == Err(Code::IllegalAddress))
        {
            report::remark(format_args!(
                "note: argument {index} points to no device, pinned or managed memory; \
                 it may be an ordinary host pointer, or freed"
            ));
        }
    }
}

stream_entries!(
    fn hipLaunchKernel(
        function: usize,
        grid: Dimensions,
        block: Dimensions,
        pointers: Pointers,
        shared_bytes: usize,
        stream: usize,
    ) -> Hip {
        Request::new(function, [grid.0, block.0], shared_bytes, stream, pointers).submit()
    }

    fn hipLaunchCooperativeKernel(
        function: usize,
        grid: Dimensions,
        block: Dimensions,
        pointers: Pointers,
        shared_bytes: u32,
        stream: usize,
    ) -> Hip {
        let request = Request::new(
            function,
            [grid.0, block.0],
            shared_bytes as usize,
            stream,
            pointers,
        );
        Request {
            is_cooperative: true,
            ..request
        }
        .submit()
    }
);

entries!(
    fn __hipPushCallConfiguration(
        grid: Dimensions,
        block: Dimensions,
        shared_bytes: usize,
        stream: usize,
    ) -> Hip {
        let configuration = Configuration {
            grid,
            block,
            shared_bytes,
            stream,
        };
        CONFIGURATIONS.with_borrow_mut(|stack| stack.push(configuration));
        Ok(())
    }

    fn __hipPopCallConfiguration(
        grid: Out<Dimensions>,
        block: Out<Dimensions>,
        shared_bytes: Out<usize>,
        stream: Out<usize>,
    ) -> Hip {
        let configuration = CONFIGURATIONS
            .with_borrow_mut(|stack| stack.pop())
            .ok_or(Code::MissingConfiguration)?;
        grid.set(configuration.grid);
        block.set(configuration.block);
        shared_bytes.set(configuration.shared_bytes);
        stream.set(configuration.stream);
        Ok(())
    }

    fn hipExtLaunchKernel(
        function: usize,
        grid: Dimensions,
        block: Dimensions,
        pointers: Pointers,
        shared_bytes: usize,
        stream: usize,
        before: usize,
        after: usize,
    ) -> Hip {
        let request = Request::new(function, [grid.0, block.0], shared_bytes, stream, pointers);
        Request {
            events: [before, after],
            ..request
        }
        .submit()
    }

    fn hipLaunchKernelExC(
        configuration: In<FullConfiguration>,
        function: usize,
        pointers: Pointers,
    ) -> Hip {
        Request::configured(
            function,
            configuration.get().ok_or(Code::InvalidValue)?,
            pointers,
        )?
        .submit()
    }

    fn hipDrvLaunchKernelEx(
        configuration: In<FullConfiguration>,
        function: usize,
        pointers: Pointers,
        extra: In<usize>,
    ) -> Hip {
        let mut configuration = configuration.get().ok_or(Code::InvalidValue)?;
        configuration.basics.shared_bytes &= u32::MAX as usize;
        Request {
            extra,
            ..Request::configured(function, configuration, pointers)?
        }
        .submit()
    }

    fn hipModuleLaunchKernel(
        function: usize,
        x: u32,
        y: u32,
        z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        shared_bytes: u32,
        stream: usize,
        pointers: Pointers,
        extra: In<usize>,
    ) -> Hip {
        insist(
            function != 0,
            Code::InvalidHandle,
            "the kernel to launch is null",
        )?;
        let sizes = [[x, y, z], [block_x, block_y, block_z]];
        Request {
            extra,
            ..Request::new(function, sizes, shared_bytes as usize, stream, pointers)
        }
        .submit()
    }

    fn hipModuleLaunchCooperativeKernel(
        function: usize,
        x: u32,
        y: u32,
        z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        shared_bytes: u32,
        stream: usize,
        pointers: Pointers,
    ) -> Hip {
        let (grid, block) = (
            Dimensions([x, y, z]),
            Dimensions([block_x, block_y, block_z]),
        );
        hipLaunchCooperativeKernel(function, grid, block, pointers, shared_bytes, stream)
    }

    #[also = "hipHccModuleLaunchKernel"]
    #[also = "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j"]
    #[also = "_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_"]
    fn hipExtModuleLaunchKernel(
        function: usize,
        x: u32,
        y: u32,
        z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        shared_bytes: usize,
        stream: usize,
        pointers: Pointers,
        extra: In<usize>,
        before: usize,
        after: usize,
    ) -> Hip {
        let sizes = [[x, y, z], [block_x, block_y, block_z]];
        let request = Request::new(function, sizes, shared_bytes, stream, pointers);
        Request {
            grid_is_work_items: true,
            extra,
            events: [before, after],
            ..request
        }
        .submit()
    }
);
