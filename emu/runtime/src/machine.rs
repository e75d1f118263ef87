//! The one emulated GPU of a process, with the memory and code that are lent to it.
//!
//! A launch holds the GPU until it ends. Nothing else needs it, so a program's other threads can
//! allocate, copy and build meanwhile.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock};

use gcnemu::inspect::{Addresses, HostBytes};
use gcnemu::{
    Buffer, CodeObject, Error, Finding, Gpu, Image, ImageFormat, ImageType, Kernel, Launch, Module,
    Monitor, Result, Sampler,
};
use gcnemu_isa_decode::Processor;
use gcnemu_prompt::Prompt;

use crate::capture::Capture;
use crate::definedness::News;
use crate::profiling::Profiling;
use crate::settings::Settings;
use crate::{debugging, lock, report};

const OVERREAD_NOTE: &str =
    "it read zeros and went on, since a GPU would not stop here; `--padding 256` allows it";

pub struct Machine {
    pub settings: Settings,
    pub addresses: Addresses,
    state: Mutex<State>,
    /// What was placed or dropped while a kernel ran.
    changes: Mutex<Vec<Change>>,
}

struct State {
    gpu: Gpu,
    capture: Capture,
    warned: HashSet<String>,
    found: Vec<Finding>,
    prompt: Option<Prompt>,
    /// It starts with the first launch, when the target is known.
    profiling: Option<Profiling>,
    has_launched: bool,
}

enum Change {
    Attach(u64, HostBytes, &'static str),
    Detach(u64),
    Unload(Module),
    Tell(News),
}

/// Bytes that every launch from now on can reach, until this is dropped.
pub struct Placed {
    pub address: u64,
    is_borrowed: bool,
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
    image: OnceLock<(u64, HostBytes)>,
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
    /// An address in placed bytes, and those from there on.
    Pointer(u64, Arc<Memory>),
    Image(Arc<Memory>, Texture),
    Local(u32),
    Sampler(Sampler),
}

pub struct Job {
    /// The device's. The code may be for a generic one.
    pub processor: Processor,
    pub code: Arc<Code>,
    /// An index into the code's kernels.
    pub kernel: usize,
    pub global: Vec<u32>,
    pub block: Vec<u32>,
    pub offset: Vec<u64>,
    pub shared_bytes: u32,
    pub is_cooperative: Option<bool>,
    pub arguments: Vec<Argument>,
}

/// `None`, after saying why once, if the environment asks for something impossible.
pub fn machine() -> Option<&'static Machine> {
    static MACHINE: OnceLock<Option<Machine>> = OnceLock::new();
    let start = || Machine::new().inspect_err(report::failure).ok();
    MACHINE.get_or_init(start).as_ref()
}

/// The host's, since that is where buffers live.
pub fn memory_bytes() -> u64 {
    // SAFETY: `sysconf` only reads its argument.
    let ask = |name| u64::try_from(unsafe { libc::sysconf(name) }).unwrap_or(0);
    (ask(libc::_SC_PHYS_PAGES) * ask(libc::_SC_PAGESIZE)).max(1 << 30) & !((1 << 20) - 1)
}

impl Machine {
    fn new() -> Result<Machine> {
        let (settings, mut gpu) = (Settings::read()?, Gpu::new()?);
        if let Some(threads) = settings.threads {
            gpu.set_threads(threads.get());
        }
        let addresses = Addresses::beside_host();
        gpu.serve_host(addresses.clone(), report::print);
        let script = settings.debug.clone();
        let prompt = script.map(|(commands, is_batch)| Prompt::new(vec![commands], is_batch));
        Ok(Machine {
            settings,
            addresses,
            state: Mutex::new(State {
                gpu,
                capture: Capture::default(),
                warned: HashSet::new(),
                found: Vec::new(),
                prompt,
                profiling: None,
                has_launched: false,
            }),
            changes: Mutex::default(),
        })
    }

    /// Runs a launch to its end, and reports what it printed and what went wrong.
    pub fn run(&self, job: &Job) -> Result<()> {
        let state = &mut *lock(&self.state);
        if !state.has_launched {
            self.choose_card(state, job).inspect_err(report::failure)?;
        }
        let captured = state.capture.before(self, job);
        let monitor = Monitor::excusing_overreads();
        self.apply_changes(&mut state.gpu);
        let name = &job.code.object.kernels()[job.kernel].name;
        let check = self
            .settings
            .check
            .as_ref()
            .filter(|_| self.settings.chooses_kernel(name));
        let prompt = state
            .prompt
            .as_mut()
            .filter(|it| !it.is_detached && self.settings.chooses_kernel(name));
        let profiling = (state.profiling.as_mut()).filter(|_| self.settings.chooses_kernel(name));
        if check.is_none() {
            // Nobody sees what this kernel writes.
            state.gpu.unwritten().forget_all();
        }
        let mut findings = Vec::new();
        let gpu = &mut state.gpu;
        let outcome = self
            .prepare(gpu, job, &monitor)
            .and_then(|(kernel, launch)| {
                let launch = check.into_iter().fold(launch, Launch::check);
                match (prompt, profiling) {
                    (_, Some(profiling)) => {
                        gpu.launch_by(&kernel, &launch, &mut |ready| profiling.launch(ready))
                    }
                    (Some(prompt), _) => gpu.launch_by(&kernel, &launch, &mut |ready| {
                        debugging::launch(prompt, ready, &mut findings)
                    }),
                    _ => gpu.launch_and_go_on(&kernel, &launch, &mut findings),
                }
            });
        self.apply_changes(&mut state.gpu);
        report::print(&state.gpu.take_output());
        let overread = monitor
            .overread()
            .map(|error| error.clone().finding_note(OVERREAD_NOTE));
        findings.extend(overread.iter().flat_map(Error::findings).cloned());
        // Once for each place, and not for each launch.
        for finding in findings {
            let is_hidden = check.is_some_and(|check| check.hides(&finding));
            if !is_hidden && !state.found.iter().any(|known| known.has_place_of(&finding)) {
                report::failure(&Error::found(finding.clone()));
                state.found.push(finding);
            }
        }
        for warning in outcome.inspect_err(report::failure)?.warnings {
            if state.warned.insert(warning.clone()) {
                report::remark(format_args!("warning: {warning}"));
            }
        }
        if let Some(captured) = captured {
            captured.add_results();
        }
        Ok(())
    }

    fn choose_card(&self, state: &mut State, job: &Job) -> Result<()> {
        let settings = &self.settings;
        if let Some(card) = settings.card(job.processor) {
            state.gpu.set_compute_units(card.figures.compute_units);
            let start = |log| Profiling::new(card, settings.times_all, log);
            state.profiling = settings.profile.as_deref().map(start).transpose()?;
        }
        state.has_launched = true;
        Ok(())
    }

    fn prepare(&self, gpu: &mut Gpu, job: &Job, monitor: &Monitor) -> Result<(Kernel, Launch)> {
        let kernel = job.code.kernel(job.kernel, gpu)?;
        let mut launch = Launch::work_items(&job.global, &job.block).offset(&job.offset);
        launch = launch.shared(job.shared_bytes).monitor(monitor);
        launch = job
            .is_cooperative
            .into_iter()
            .fold(launch, Launch::cooperative);
        if let Some(limit) = self.settings.max_instructions {
            launch = launch.max_instructions(limit.get());
        }
        for argument in &job.arguments {
            launch = launch.arg(match argument {
                Argument::Value(bytes) => gcnemu::Argument::Value(bytes.clone()),
                Argument::Buffer(memory) => memory.buffer(gpu)?.into(),
                Argument::Pointer(address, _) => (*address).into(),
                Argument::Image(memory, texture) => {
                    let buffer = memory.buffer(gpu)?;
                    Image::new(buffer, texture.image_type, texture.sides(), texture.format)?.into()
                }
                Argument::Local(bytes) => gcnemu::Argument::Local(*bytes),
                Argument::Sampler(sampler) => (*sampler).into(),
            });
        }
        Ok((kernel, launch))
    }

    /// At an address that the host cannot use. `None` if there is none left.
    pub fn place(&self, bytes: HostBytes, name: &'static str) -> Option<Placed> {
        Some(self.place_at(self.addresses.take(bytes.size() as u64)?, bytes, name))
    }

    pub fn place_at_host_address(&self, bytes: HostBytes, name: &'static str) -> Placed {
        self.place_at(bytes.as_ptr().expose_provenance() as u64, bytes, name)
    }

    fn place_at(&self, address: u64, bytes: HostBytes, name: &'static str) -> Placed {
        let is_borrowed = bytes.is_borrowed();
        self.change(Change::Attach(address, bytes, name), false);
        Placed {
            address,
            is_borrowed,
        }
    }

    /// Loads code, and gives the address and the bytes of its image, where its variables are.
    pub fn image(&self, code: &Code) -> Result<(u64, HostBytes)> {
        get_or_try(&code.image, || {
            let gpu = &mut lock(&self.state).gpu;
            let module = code.module(gpu)?;
            let image = gpu.share_images(&module).pop();
            image.ok_or_else(|| Error::input("the code has no image"))
        })
    }

    pub fn tell(&self, news: News) {
        self.change(Change::Tell(news), false);
    }

    fn change(&self, change: Change, must_wait: bool) {
        lock(&self.changes).push(change);
        if must_wait {
            self.apply_changes(&mut lock(&self.state).gpu);
        } else if let Ok(mut state) = self.state.try_lock() {
            self.apply_changes(&mut state.gpu);
        }
    }

    fn apply_changes(&self, gpu: &mut Gpu) {
        let changes = std::mem::take(&mut *lock(&self.changes));
        for change in changes {
            match change {
                Change::Attach(address, bytes, name) => gpu.attach_at(address, bytes, name),
                Change::Detach(address) => gpu.detach(address),
                Change::Unload(module) => gpu.unload(&module),
                Change::Tell(news) => news.apply(gpu.unwritten()),
            }
        }
    }
}

impl Drop for Placed {
    fn drop(&mut self) {
        if let Some(machine) = machine() {
            // The program may free its own bytes next, so not even a stray pointer may reach them.
            machine.change(Change::Detach(self.address), self.is_borrowed);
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
        drop(self.buffer.take().map(|buffer| Placed {
            address: buffer.address(),
            is_borrowed: self.bytes.is_borrowed(),
        }));
    }
}

impl Code {
    pub fn new(object: CodeObject, file: Vec<u8>) -> Code {
        Code {
            kernels: vec![OnceLock::new(); object.kernels().len()],
            module: OnceLock::new(),
            image: OnceLock::new(),
            object,
            file,
        }
    }

    pub fn variables_may_have_changed(&self) -> bool {
        let has_run = self.module.get().is_some();
        self.image.get().is_some()
            || has_run && gcnemu::inspect::global_variable_bytes(&self.object) != 0
    }

    fn module(&self, gpu: &mut Gpu) -> Result<Module> {
        get_or_try(&self.module, || gpu.load(&self.object))
    }

    fn kernel(&self, index: usize, gpu: &mut Gpu) -> Result<Kernel> {
        get_or_try(&self.kernels[index], || {
            self.module(gpu)?.kernel(&self.object.kernels()[index].name)
        })
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        if let (Some(module), Some(machine)) = (self.module.take(), machine()) {
            machine.change(Change::Unload(module), false);
        }
    }
}

impl Texture {
    pub fn sides(&self) -> &[u32] {
        &self.size[..self.image_type.dimensions()]
    }
}
