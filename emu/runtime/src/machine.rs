//! The one emulated GPU of a process, with the memory and code that are lent to it.
//!
//! A launch holds the GPU until it ends. Nothing else needs it, so a program's other threads can
//! allocate, copy and build meanwhile.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock};

use gcnemu::inspect::HostBytes;
use gcnemu::{
    Buffer, CodeObject, Gpu, Image, ImageFormat, ImageType, Kernel, Launch, Module, Monitor,
    Result, Sampler,
};

use crate::capture::Capture;
use crate::settings::Settings;
use crate::{lock, report};

const OVERREAD_NOTE: &str =
    "it read zeros and went on, since a GPU would not stop here; `--padding 256` allows it";

pub struct Machine {
    pub settings: Settings,
    state: Mutex<State>,
    /// What was dropped while a kernel ran.
    discarded: Mutex<Vec<Discarded>>,
}

struct State {
    gpu: Gpu,
    capture: Capture,
    warned: HashSet<String>,
}

enum Discarded {
    Buffer(Buffer),
    Module(Module),
}

/// Bytes that kernels can reach, from the first launch that is given them until they are dropped.
pub struct Memory {
    pub bytes: HostBytes,
    buffer: OnceLock<Buffer>,
}

/// A code object, which is loaded by the first launch of one of its kernels.
pub struct Code {
    pub object: CodeObject,
    pub file: Vec<u8>,
    module: OnceLock<Module>,
    kernels: Vec<OnceLock<Kernel>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Texture {
    pub image_type: ImageType,
    pub format: ImageFormat,
    /// Its first `image_type.dimensions()` numbers count, and the others are 1.
    pub size: [u32; 3],
}

#[derive(Clone)]
pub enum Argument {
    Value(Vec<u8>),
    Buffer(Arc<Memory>),
    Image(Arc<Memory>, Texture),
    Local(u32),
    Sampler(Sampler),
}

pub struct Job {
    pub code: Arc<Code>,
    /// An index into the code's kernels.
    pub kernel: usize,
    pub global: Vec<u32>,
    pub block: Vec<u32>,
    pub offset: Vec<u64>,
    pub arguments: Vec<Argument>,
}

/// `None`, after saying why once, if the environment asks for something impossible.
pub fn machine() -> Option<&'static Machine> {
    static MACHINE: OnceLock<Option<Machine>> = OnceLock::new();
    let start = || Machine::new().inspect_err(report::failure).ok();
    MACHINE.get_or_init(start).as_ref()
}

impl Machine {
    fn new() -> Result<Machine> {
        let (settings, mut gpu) = (Settings::read()?, Gpu::new()?);
        if let Some(threads) = settings.threads {
            gpu.set_threads(threads.get());
        }
        Ok(Machine {
            settings,
            state: Mutex::new(State {
                gpu,
                capture: Capture::default(),
                warned: HashSet::new(),
            }),
            discarded: Mutex::default(),
        })
    }

    /// Runs a launch to its end, and reports what it printed and what went wrong.
    pub fn run(&self, job: &Job) -> Result<()> {
        let state = &mut *lock(&self.state);
        let captured = state.capture.before(&self.settings, job);
        let monitor = Monitor::excusing_overreads();
        let outcome = self.launch(&mut state.gpu, job, &monitor);
        self.free_discarded(&mut state.gpu);
        report::print(&state.gpu.take_output());
        if let Some(error) = monitor.overread() {
            // Once for each instruction, and not for each launch.
            let places = error
                .findings()
                .iter()
                .flat_map(|finding| finding.sites.first());
            let pcs = Vec::from_iter(places.map(|site| site.pc));
            let name = &job.code.object.kernels()[job.kernel].name;
            if state.warned.insert(format!("{name} {pcs:?}")) {
                report::failure(&error.clone().note(OVERREAD_NOTE));
            }
        }
        for warning in outcome.inspect_err(report::failure)? {
            if state.warned.insert(warning.clone()) {
                report::remark(format_args!("warning: {warning}"));
            }
        }
        if let Some(captured) = captured {
            captured.add_results();
        }
        Ok(())
    }

    /// Gives the launch's warnings.
    fn launch(&self, gpu: &mut Gpu, job: &Job, monitor: &Monitor) -> Result<Vec<String>> {
        let kernel = job.code.kernel(job.kernel, gpu)?;
        let mut launch = Launch::work_items(&job.global, &job.block).offset(&job.offset);
        launch = launch.monitor(monitor);
        if let Some(limit) = self.settings.max_instructions {
            launch = launch.max_instructions(limit.get());
        }
        for argument in &job.arguments {
            launch = launch.arg(match argument {
                Argument::Value(bytes) => gcnemu::Argument::Value(bytes.clone()),
                Argument::Buffer(memory) => memory.buffer(gpu)?.into(),
                Argument::Image(memory, texture) => {
                    let buffer = memory.buffer(gpu)?;
                    Image::new(buffer, texture.image_type, texture.sides(), texture.format)?.into()
                }
                Argument::Local(bytes) => gcnemu::Argument::Local(*bytes),
                Argument::Sampler(sampler) => (*sampler).into(),
            });
        }
        Ok(gpu.launch(&kernel, &launch)?.warnings)
    }

    fn discard(&self, thing: Discarded, must_wait: bool) {
        lock(&self.discarded).push(thing);
        if must_wait {
            self.free_discarded(&mut lock(&self.state).gpu);
        } else if let Ok(mut state) = self.state.try_lock() {
            self.free_discarded(&mut state.gpu);
        }
    }

    fn free_discarded(&self, gpu: &mut Gpu) {
        for thing in std::mem::take(&mut *lock(&self.discarded)) {
            match thing {
                Discarded::Buffer(buffer) => drop(gpu.free(buffer)),
                Discarded::Module(module) => gpu.unload(&module),
            }
        }
    }
}

fn get_or_try<T: Clone>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<T> {
    let value = cell.get().cloned().map_or_else(make, Ok)?;
    Ok(cell.get_or_init(|| value).clone())
}

impl Memory {
    pub fn new(bytes: HostBytes) -> Memory {
        let buffer = OnceLock::new();
        Memory { bytes, buffer }
    }

    fn buffer(&self, gpu: &mut Gpu) -> Result<Buffer> {
        get_or_try(&self.buffer, || gpu.attach(self.bytes.clone()))
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let (Some(buffer), Some(machine)) = (self.buffer.take(), machine()) {
            // The program may free its own bytes next, so not even a stray pointer may reach them.
            machine.discard(Discarded::Buffer(buffer), self.bytes.is_borrowed());
        }
    }
}

impl Code {
    pub fn new(object: CodeObject, file: Vec<u8>) -> Code {
        Code {
            kernels: vec![OnceLock::new(); object.kernels().len()],
            module: OnceLock::new(),
            object,
            file,
        }
    }

    /// Whether a launch may have changed its global variables.
    pub fn is_loaded(&self) -> bool {
        self.module.get().is_some()
    }

    fn kernel(&self, index: usize, gpu: &mut Gpu) -> Result<Kernel> {
        get_or_try(&self.kernels[index], || {
            let module = get_or_try(&self.module, || gpu.load(&self.object))?;
            module.kernel(&self.object.kernels()[index].name)
        })
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let (Some(module), Some(machine)) = (self.module.take(), machine()) {
            machine.discard(Discarded::Module(module), false);
        }
    }
}

impl Texture {
    pub fn sides(&self) -> &[u32] {
        &self.size[..self.image_type.dimensions()]
    }
}
