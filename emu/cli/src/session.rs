//! Carries out a plan.

use std::time::Instant;

use gcnemu::inspect::Ready;
use gcnemu::{
    Buffer, Check, CodeObject, Error, Finding, Gpu, KernelInfo, Launch, Monitor, ParameterKind,
    Result,
};
use gcnemu_device::Card;

use crate::data::array::{Array, Layout};
use crate::expect::Expectation;
use crate::options::Checking;
use crate::plan::{Argument, Plan};
use crate::{interrupt, progress, signature};

pub struct Session {
    pub plan: Plan,
    code: CodeObject,
    gpu: Gpu,
    check: Option<Check>,
    /// These two run parallel to the plan's buffers; `memory` is empty until they are filled.
    names: Vec<String>,
    memory: Vec<Buffer>,
    /// Of the last launch.
    pub monitor: Monitor,
    pub warnings: Vec<String>,
    /// What the kernels have printed.
    pub output: String,
    pub instructions: u64,
    pub host_seconds: f64,
}

/// Runs a launch in the scheduler's place. It is told whether that is the last, and adds what it finds.
pub type Driver<'d> = dyn FnMut(Ready, bool, &mut Vec<Finding>) -> Result<u64> + 'd;

/// A buffer as the launches left it.
pub struct View<'a> {
    pub name: &'a str,
    pub initial: &'a Array,
    pub bytes: &'a [u8],
}

impl View<'_> {
    pub fn layout(&self) -> &Layout {
        &self.initial.layout
    }
}

impl Session {
    /// Builds the program and checks every launch's arguments, but runs nothing.
    pub fn new(mut plan: Plan) -> Result<Self> {
        let check = plan.checking.as_ref().map(Checking::check).transpose()?;
        let code = plan.build()?;
        if code.kernels().is_empty() {
            return Err(Error::input("it has no kernels").at(plan.program.display()));
        }
        let mut gpu = Gpu::new()?;
        if let Some(threads) = plan.threads {
            gpu.set_threads(threads as usize);
        }
        if let Some(card) = &plan.card {
            gpu.set_compute_units(card.figures.compute_units);
        }
        let mut names: Vec<_> = plan
            .buffers
            .iter()
            .map(|buffer| buffer.name.clone())
            .collect();
        let built = code.warnings().trim_end();
        let mut warnings = Vec::from_iter((!built.is_empty()).then(|| built.to_owned()));
        for step in &plan.steps {
            let kernel =
                (code.kernel(step.kernel.as_deref())).map_err(|error| step.blame(error))?;
            let found = signature::check(kernel, &step.arguments, &plan.buffers)
                .map_err(|error| step.blame(error))?;
            warnings.extend(found.into_iter().map(|warning| match &step.place {
                Some(place) => format!("{place}: {warning}"),
                None => warning,
            }));
            for (index, argument) in step.arguments.iter().enumerate() {
                if let Argument::Buffer(buffer) = *argument {
                    let parameter = kernel.parameters.get(index);
                    let name = parameter.and_then(|parameter| parameter.name.clone());
                    names[buffer].get_or_insert(name.unwrap_or(format!("argument {index}")));
                    if let Some(element) = parameter.and_then(signature::declared_element) {
                        plan.buffers[buffer].array.assume(element);
                    }
                }
            }
        }
        Ok(Session {
            plan,
            code,
            gpu,
            check,
            names: names.into_iter().map(Option::unwrap_or_default).collect(),
            memory: Vec::new(),
            monitor: Monitor::new(),
            warnings,
            output: String::new(),
            instructions: 0,
            host_seconds: 0.0,
        })
    }

    /// The card that was named, or else the usual one with the code's processor.
    pub fn choose_card(&mut self) -> Card {
        let processor = gcnemu::inspect::units(&self.code)[0].target().processor;
        let named = gcnemu::inspect::parse_target(self.plan.target.as_deref().unwrap_or_default());
        let usual = || Card::usual(named.map_or(processor, |target| target.processor));
        let card = self.plan.card.clone().unwrap_or_else(usual);
        self.gpu.set_compute_units(card.figures.compute_units);
        card
    }

    /// The buffer that `name` means: a named one, or an argument of the last launch.
    pub fn select(&self, name: &str) -> Result<usize> {
        if let Some(buffer) = self.plan.buffer_named(name) {
            return Ok(buffer);
        }
        let last = self.plan.steps.len() - 1;
        let kernel = self.kernel(last)?;
        let by_name = || (kernel.parameters.iter()).position(|p| p.name.as_deref() == Some(name));
        let index = name.parse().ok().or_else(by_name);
        let error = match index.and_then(|index| self.plan.steps[last].arguments.get(index)) {
            Some(Argument::Buffer(buffer)) => return Ok(*buffer),
            Some(_) => Error::input(format!("argument `{name}` is not a buffer")),
            None => Error::input(format!(
                "there is no argument `{name}`; indices count from 0"
            )),
        };
        let named: Vec<&str> = self
            .plan
            .buffers
            .iter()
            .filter_map(|b| b.name.as_deref())
            .collect();
        let error = error.note(kernel.signature());
        Err(match named[..] {
            [] => error,
            _ => error.note(format!("`buffers` has [{}]", named.join(", "))),
        })
    }

    /// Whether the last launch is of a kernel that declares no arguments and was given no buffer.
    pub fn has_only_registers(&self) -> bool {
        let last = self.kernel(self.plan.steps.len() - 1);
        self.plan.buffers.is_empty() && last.is_ok_and(|kernel| !kernel.has_metadata)
    }

    fn kernel(&self, step: usize) -> Result<&KernelInfo> {
        self.code.kernel(self.plan.steps[step].kernel.as_deref())
    }

    /// Fills the buffers and runs the launches, up to the first that faults.
    pub fn run(&mut self) -> Result<()> {
        let mut findings = Vec::new();
        let outcome = self.run_and_go_on(None, &mut findings);
        Error::concluding(outcome, findings)
    }

    pub fn run_by(&mut self, driver: &mut Driver) -> Result<()> {
        let mut findings = Vec::new();
        let outcome = self.run_and_go_on(Some(driver), &mut findings);
        Error::concluding(outcome, findings)
    }

    fn run_and_go_on(
        &mut self,
        mut driver: Option<&mut Driver>,
        findings: &mut Vec<Finding>,
    ) -> Result<()> {
        let module = self.gpu.load(&self.code)?;
        // All are allocated before any is filled, so that a size is refused without delay.
        for (buffer, name) in self.plan.buffers.iter().zip(&self.names) {
            let memory = self.gpu.allocate(buffer.array.layout.bytes());
            self.memory.push(memory.map_err(|error| error.at(name))?);
        }
        for buffer in 0..self.memory.len() {
            self.pass(buffer, None)?;
        }
        for (buffer, &memory) in self.plan.buffers.iter().zip(&self.memory) {
            buffer.array.write_to(self.gpu.bytes_mut(memory)?)?;
        }
        for (index, step) in self.plan.steps.iter().enumerate() {
            let is_last = index + 1 == self.plan.steps.len();
            let info = self.code.kernel(step.kernel.as_deref())?;
            let kernel = module.kernel(&info.name)?;
            self.monitor = Monitor::keeping_registers();
            let monitor = self.monitor.clone();
            let mut launch = step.sizes.complete(info).launch();
            launch = launch.offset(&step.sizes.offset);
            launch = launch.shared(step.shared).monitor(&monitor);
            if let Some(limit) = self.plan.max_instructions {
                launch = launch.max_instructions(limit);
            }
            launch = self.check.iter().fold(launch, Launch::check);
            for (index, argument) in step.arguments.iter().enumerate() {
                let kind = info.parameters.get(index).map(|parameter| parameter.kind);
                launch = launch.arg(match argument {
                    Argument::Value(value) => gcnemu::Argument::Value(value.bytes.clone()),
                    Argument::Buffer(buffer) => self.pass(*buffer, kind)?,
                    Argument::Local(bytes) => gcnemu::Argument::Local(*bytes),
                    Argument::Sampler(sampler) => gcnemu::Argument::Sampler(*sampler),
                });
            }
            let (start, mut found) = (Instant::now(), Vec::new());
            let result = match &mut driver {
                Some(driver) => (self.gpu).launch_by(&kernel, &launch, &mut |ready| {
                    driver(ready, is_last, &mut found)
                }),
                None => interrupt::during(&monitor, || {
                    progress::during(&info.demangled(), &monitor, || {
                        self.gpu.launch_and_go_on(&kernel, &launch, &mut found)
                    })
                }),
            };
            for finding in found {
                match findings
                    .iter_mut()
                    .find(|known| known.has_place_of(&finding))
                {
                    Some(known) => known.count += finding.count,
                    None => findings.push(finding),
                }
            }
            let (instructions, seconds) = match &result {
                Ok(statistics) => (statistics.instructions, statistics.host_seconds),
                Err(_) => (monitor.instructions(), start.elapsed().as_secs_f64()),
            };
            self.instructions += instructions;
            self.host_seconds += seconds;
            self.output += &self.gpu.take_output();
            self.warnings
                .extend(result.map_err(|error| step.blame(error))?.warnings);
        }
        Ok(())
    }

    /// A parameter that is a pointer gets the texels of an image.
    fn pass(&self, buffer: usize, kind: Option<ParameterKind>) -> Result<gcnemu::Argument> {
        let memory = self.memory[buffer];
        match &self.plan.buffers[buffer].texture {
            Some(texture) if kind != Some(ParameterKind::Buffer) => {
                let image = texture.over(memory);
                Ok(image.map_err(|error| error.at(&self.names[buffer]))?.into())
            }
            _ => Ok(memory.into()),
        }
    }

    /// Describes each expectation that was not met.
    pub fn failures(&self, fault: Option<&Error>) -> Result<Vec<String>> {
        let check = |expectation: &Expectation| expectation.check(self, fault).transpose();
        self.plan.expectations.iter().filter_map(check).collect()
    }

    pub fn view(&self, buffer: usize) -> Result<View<'_>> {
        Ok(View {
            name: &self.names[buffer],
            initial: &self.plan.buffers[buffer].array,
            bytes: self.gpu.bytes(self.memory[buffer])?,
        })
    }

    /// What ran, with the sizes that were chosen.
    pub fn describe(&self) -> Result<String> {
        let target = self.code.target();
        Ok(match &self.plan.steps[..] {
            [step] => {
                let kernel = self.kernel(0)?;
                format!(
                    "{} on {target}, {}",
                    kernel.demangled(),
                    step.sizes.complete(kernel)
                )
            }
            steps => format!("{} launches on {target}", steps.len()),
        })
    }
}
