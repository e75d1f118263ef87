//! The emulated GPU: its memory, and launching kernels on it.

use std::collections::HashSet;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use gcnemu_check::{Checker, Unwritten};
use gcnemu_core::{Addresses, Cooperation, Dispatch, HostBytes, Level, Memory, Workers};
use gcnemu_device::{Limits, Resources, occupancy};

use crate::abi::Runtime;
use crate::arguments::Arguments;
use crate::geometry::Geometry;
use crate::inspect::Ready;
use crate::refusal;
use crate::{Argument, Buffer, CodeObject, Error, Finding, Kernel, Launch, Module, Result, Scalar};

const SIMD_VARIABLE: &str = "GCNEMU_SIMD";
const UNNAMED_BUFFER: &str = "a buffer that is no argument";
const MAX_THREADS: usize = 1024;
/// A host program may release waves that wait on device memory by copying to it.
const HOST_PATIENCE: Duration = Duration::from_secs(3);

/// A GPU with its own memory. It runs code for any target.
pub struct Gpu {
    id: u64,
    memory: Memory,
    runtime: Runtime,
    workers: Workers,
    level: Level,
    checker: Checker,
    /// Unless this is set, the target's largest card decides.
    compute_units: Option<u32>,
    output: String,
    /// Takes what a kernel prints through the host, while it runs.
    printer: Option<fn(&str)>,
}

/// What a launch did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Statistics {
    /// Wave-instructions executed: one for each instruction of each wave.
    pub instructions: u64,
    /// The time that emulating them took.
    pub host_seconds: f64,
    /// Reasons to doubt that the results are what the kernel's author meant.
    pub warnings: Vec<String>,
}

impl Gpu {
    /// Uses all cores, and the best SIMD level unless `GCNEMU_SIMD` names another.
    pub fn new() -> Result<Gpu> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let level = match std::env::var_os(SIMD_VARIABLE).filter(|name| !name.is_empty()) {
            Some(name) => {
                Level::named(&name.to_string_lossy()).map_err(|error| error.at(SIMD_VARIABLE))?
            }
            None => Level::best(),
        };
        Ok(Gpu {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            memory: Memory::default(),
            runtime: Runtime::default(),
            workers: Workers::new(std::thread::available_parallelism().map_or(1, usize::from)),
            level,
            checker: Checker::default(),
            compute_units: None,
            output: String::new(),
            printer: None,
        })
    }

    /// How many threads run workgroups.
    pub fn threads(&self) -> usize {
        self.workers.threads()
    }

    /// Sets that number, within 1 to 1024.
    pub fn set_threads(&mut self, threads: usize) {
        self.workers = Workers::new(threads.min(MAX_THREADS));
    }

    /// The SIMD levels of this machine, fastest first. Results are the same on all.
    pub fn simd_levels() -> Vec<&'static str> {
        Level::available().into_iter().map(Level::name).collect()
    }

    /// The SIMD level in use.
    pub fn simd(&self) -> &'static str {
        self.level.name()
    }

    /// Chooses one of [`simd_levels`](Self::simd_levels), or `reference`, which has no fast path at all.
    pub fn set_simd(&mut self, level: &str) -> Result<()> {
        self.level = Level::named(level)?;
        Ok(())
    }

    /// Places code and its global variables in memory, and runs their constructors.
    pub fn load(&mut self, code: &CodeObject) -> Result<Module> {
        let module = Module::load(self.id, code, &mut self.memory)?;
        for initialiser in module.initialisers() {
            self.launch(&initialiser, &Launch::workgroups(&[1], &[1]))?;
        }
        Ok(module)
    }

    /// A buffer of this many zero bytes.
    pub fn allocate(&mut self, bytes: usize) -> Result<Buffer> {
        let address = self.memory.allocate(bytes as u64, UNNAMED_BUFFER)?;
        Ok(Buffer {
            gpu: self.id,
            address,
            size: bytes,
        })
    }

    /// A buffer that holds `values`.
    pub fn upload<T: Scalar>(&mut self, values: &[T]) -> Result<Buffer> {
        let buffer = self.allocate(size_of_val(values))?;
        let elements = self.bytes_mut(buffer)?.chunks_exact_mut(size_of::<T>());
        elements
            .zip(values)
            .for_each(|(bytes, value)| value.write(bytes));
        Ok(buffer)
    }

    /// The contents of a buffer, whose size must be a multiple of `T`'s.
    pub fn download<T: Scalar>(&self, buffer: Buffer) -> Result<Vec<T>> {
        let (bytes, size) = (self.bytes(buffer)?, size_of::<T>());
        if bytes.len() % size != 0 {
            return Err(Error::input(format!(
                "a buffer of {} bytes holds no whole number of {size}-byte values",
                bytes.len()
            )));
        }
        Ok(bytes.chunks_exact(size).map(T::read).collect())
    }

    /// The contents of a buffer, without a copy.
    pub fn bytes(&self, buffer: Buffer) -> Result<&[u8]> {
        self.memory
            .bytes(buffer.address)
            .filter(|_| buffer.gpu == self.id)
            .ok_or_else(no_such_buffer)
    }

    /// The same, to be changed.
    pub fn bytes_mut(&mut self, buffer: Buffer) -> Result<&mut [u8]> {
        self.memory
            .bytes_mut(buffer.address)
            .filter(|_| buffer.gpu == self.id)
            .ok_or_else(no_such_buffer)
    }

    /// Gives a buffer's memory back. Dropping the GPU frees all.
    pub fn free(&mut self, buffer: Buffer) -> Result<()> {
        self.check_buffer(buffer)?;
        self.memory.free(buffer.address);
        Ok(())
    }

    /// Runs a kernel to its end. After an error, buffers hold what it had written by then.
    pub fn launch(&mut self, kernel: &Kernel, launch: &Launch) -> Result<Statistics> {
        let mut findings = Vec::new();
        let outcome = self.launch_and_go_on(kernel, launch, &mut findings);
        Error::concluding(outcome, findings)
    }

    /// Internal to gcnemu: what a check finds goes to `findings`, and only a fault fails the launch.
    #[doc(hidden)]
    pub fn launch_and_go_on(
        &mut self,
        kernel: &Kernel,
        launch: &Launch,
        findings: &mut Vec<Finding>,
    ) -> Result<Statistics> {
        self.launch_by(kernel, launch, &mut |ready| {
            let (memory, dispatch) = (ready.memory, ready.dispatch);
            let Some(options) = ready.options else {
                return gcnemu_core::dispatch(&ready.program, memory, dispatch, ready.workers);
            };
            let (checker, program) = (ready.checker, kernel.program(ready.level, true));
            let checked = checker.launch(&program, memory, dispatch, ready.bounds, options);
            findings.extend(checked.findings);
            ready.warnings.extend(checked.warnings);
            checked.outcome
        })
    }

    /// Internal to gcnemu: `run` takes the place of the scheduler, and counts the instructions.
    #[doc(hidden)]
    pub fn launch_by(
        &mut self,
        kernel: &Kernel,
        launch: &Launch,
        run: &mut dyn FnMut(Ready) -> Result<u64>,
    ) -> Result<Statistics> {
        self.check_ownership(kernel, launch)?;
        let geometry = Geometry::new(launch)?;
        let descriptors = self.runtime.descriptors(&mut self.memory, kernel, launch)?;
        // What the target lacks comes first, since no other arguments would mend it.
        let arguments = Arguments::new(kernel, launch, descriptors);
        let all_lds = arguments.as_ref().map(|arguments| arguments.lds_bytes);
        let lds_bytes = all_lds.unwrap_or(Arguments::lds_before_pointers(kernel, launch));
        refusal::check_launch(kernel, geometry, lds_bytes)?;
        let (info, processor) = (kernel.info(), kernel.unit().target().processor);
        let resources = Resources {
            vgprs: info.vgprs,
            sgprs: info.sgprs,
            lds_bytes: lds_bytes as u32,
            workgroup_size: geometry.workgroup_size(),
        };
        let occupancy = occupancy(processor, resources);
        let units = (self.compute_units).unwrap_or(Limits::of(processor).compute_units);
        let resident_workgroups = (occupancy.workgroups_per_compute_unit * units).max(1) as usize;
        let cooperation = match geometry.workgroups() <= resident_workgroups as u64 {
            true => launch.cooperation,
            false => Cooperation::No,
        };
        let is_cooperative = cooperation != Cooperation::No;
        let prepared = (self.runtime).prepare(
            &mut self.memory,
            kernel,
            geometry,
            is_cooperative,
            arguments?,
        )?;
        let (host_calls, printer) = (self.runtime.host_calls.as_ref(), self.printer);
        let dispatch = Dispatch {
            size: geometry.size,
            block: geometry.block,
            lds_bytes: prepared.lds_bytes,
            scratch_bytes_per_lane: prepared.scratch_bytes,
            initial: prepared.initial,
            resident_workgroups,
            cooperation,
            answer_calls: &|| host_calls.map_or(Ok(false), |calls| calls.answer(printer)),
            max_instructions: launch.max_instructions,
            monitor: &launch.monitor.clone().unwrap_or_default(),
            name_of: &|address| argument_name(kernel, launch, address),
        };

        let (started, mut shortfalls) = (Instant::now(), Vec::new());
        let outcome = run(Ready {
            program: kernel.program(self.level, false),
            memory: &mut self.memory,
            dispatch: &dispatch,
            kernel,
            occupancy,
            offset: &launch.offset,
            answer_calls: &|| host_calls.map_or(Ok(Vec::new()), |calls| calls.replies(printer)),
            checker: &mut self.checker,
            bounds: prepared.bounds,
            options: launch.check.as_ref().map(|check| &check.0),
            warnings: &mut shortfalls,
            workers: &self.workers,
            level: self.level,
        });
        let host_seconds = started.elapsed().as_secs_f64();
        let doubt = |what| format!("kernel `{}` {what}", kernel.info().name);
        let mut warnings = Vec::from_iter(dispatch.monitor.doubts().chain(shortfalls).map(doubt));
        let printed = self.runtime.take_printed(&mut self.memory, kernel);
        self.output += &printed.text;
        warnings.extend(printed.warning.map(String::from));
        let outcome = self.end_host_calls(outcome);
        if kernel.definition().metadata.uniform_work_group_size && geometry.has_partial_workgroups()
        {
            warnings.push(format!(
                "kernel `{}` was compiled for whole workgroups only, so it sees wrong sizes in this grid",
                kernel.info().demangled()
            ));
        }
        Ok(Statistics {
            instructions: outcome?,
            host_seconds,
            warnings,
        })
    }

    /// What kernels have printed since the last call.
    pub fn take_output(&mut self) -> String {
        std::mem::take(&mut self.output)
    }

    /// What a kernel wrote to standard error before it failed, such as an assertion, joins the error.
    fn end_host_calls(&mut self, outcome: Result<u64>) -> Result<u64> {
        const LINES_SHOWN: usize = 4;
        let Some(calls) = &mut self.runtime.host_calls else {
            return outcome;
        };
        let inbox = calls.take_inbox();
        self.output += &String::from_utf8_lossy(&inbox.output);
        let errors = String::from_utf8_lossy(&inbox.errors);
        let Err(error) = outcome else {
            self.output += &errors;
            return outcome;
        };
        calls.reset();
        let mut seen = HashSet::new();
        let lines = errors.lines().filter(|&line| seen.insert(line));
        Err(lines.take(LINES_SHOWN).fold(error, Error::finding_note))
    }

    fn check_buffer(&self, buffer: Buffer) -> Result<()> {
        let is_ours = buffer.gpu == self.id && self.memory.is_allocated(buffer.address);
        is_ours.then_some(()).ok_or_else(no_such_buffer)
    }

    fn check_ownership(&self, kernel: &Kernel, launch: &Launch) -> Result<()> {
        if kernel.gpu() != self.id {
            return Err(Error::input(format!(
                "kernel `{}` was loaded on another GPU",
                kernel.info().demangled()
            )));
        }
        for (index, argument) in launch.arguments.iter().enumerate() {
            if let Some(buffer) = argument.buffer() {
                self.check_buffer(buffer)
                    .map_err(|error| error.at(format_args!("argument {index}")))?;
            }
        }
        Ok(())
    }
}

// The runtime library needs these; they are no part of the public interface.
#[doc(hidden)]
impl Gpu {
    /// Nothing may have been allocated yet.
    pub fn serve_host(&mut self, addresses: Addresses, printer: fn(&str)) {
        (self.memory, self.printer) = (Memory::new(addresses), Some(printer));
        self.checker.host_patience = HOST_PATIENCE;
    }

    pub fn set_compute_units(&mut self, count: u32) {
        self.compute_units = Some(count);
    }

    pub fn unwritten(&mut self) -> &mut Unwritten {
        &mut self.checker.unwritten
    }

    pub fn attach_at(&mut self, address: u64, bytes: HostBytes, name: &'static str) {
        self.memory.attach_at(address, bytes, name);
    }

    pub fn detach(&mut self, address: u64) {
        self.memory.free(address);
    }

    /// The address and the bytes of each unit's image.
    pub fn share_images(&mut self, module: &Module) -> Vec<(u64, HostBytes)> {
        let share = |base| Some((base, self.memory.share(base)?));
        module.bases().filter_map(share).collect()
    }

    pub fn attach(&mut self, bytes: HostBytes) -> Result<Buffer> {
        Ok(Buffer {
            gpu: self.id,
            size: bytes.size(),
            address: self.memory.attach(bytes, UNNAMED_BUFFER)?,
        })
    }

    /// None of its kernels may be launched again.
    pub fn unload(&mut self, module: &Module) {
        for base in module.bases() {
            self.memory.free(base);
        }
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu")
            .field("threads", &self.threads())
            .field("simd", &self.simd())
            .finish_non_exhaustive()
    }
}

fn no_such_buffer() -> Error {
    Error::input("the buffer has been freed, or belongs to another GPU")
}

fn argument_name(kernel: &Kernel, launch: &Launch, address: u64) -> Option<String> {
    let is_there = |argument: &Argument| match argument {
        Argument::Value(pointer) => *pointer == address.to_le_bytes(),
        _ => argument.buffer().map(Buffer::address) == Some(address),
    };
    let index = launch.arguments.iter().position(is_there)?;
    Some(
        match kernel
            .info()
            .parameters
            .get(index)
            .and_then(|parameter| parameter.name.as_ref())
        {
            Some(name) => format!("argument {index} (`{name}`)"),
            None => format!("argument {index}"),
        },
    )
}
