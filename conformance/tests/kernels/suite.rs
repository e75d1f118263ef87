//! A source file that is built once for a target, and the checks that launch its kernels.

use gcnemu::{Argument, Buffer, CodeObject, Gpu, Launch, Module, Scalar, Statistics};
use gcnemu_conformance::{Failed, TOOLCHAIN, Target, Trial, at, build_options, trial};

pub type Outcome = Result<(), Failed>;
pub type Check = (&'static str, fn(&mut Loaded) -> Outcome);

/// Turns a hang, which would stall the whole run, into a failure.
const INSTRUCTION_LIMIT: u64 = 2_000_000_000;

/// Pairs each function with its name.
macro_rules! checks {
    ($($check:ident),* $(,)?) => { &[$((stringify!($check), $check)),*] };
}
pub(crate) use checks;

pub struct Suite {
    pub name: &'static str,
    pub source: &'static str,
    pub checks: &'static [Check],
}

impl Suite {
    /// A trial that builds the source with `options`, separated by spaces, and runs every check.
    pub fn trial(&'static self, target: &Target, options: &str) -> Trial {
        self.trial_needing(TOOLCHAIN, target, options)
    }

    pub fn trial_needing(&'static self, tools: &[&str], target: &Target, options: &str) -> Trial {
        let name = format!(
            "{}::{}::{}",
            self.name,
            target.name,
            options.replace(' ', "")
        );
        let options = build_options(target.name, &options.split(' ').collect::<Vec<_>>());
        trial(name, tools, move || {
            self.check(&CodeObject::compile(self.source, &options)?)
        })
    }

    pub fn check(&self, code: &CodeObject) -> Outcome {
        let run = |(name, check): &Check| {
            check(&mut Loaded::new(code, false)?).map_err(at(name))?;
            check(&mut Loaded::new(code, true)?).map_err(at(format!("{name}, checked")))
        };
        all(self.checks.iter().map(run))
    }
}

/// Gathers every failure, so that one does not hide the next.
pub fn all(outcomes: impl Iterator<Item = Outcome>) -> Outcome {
    let message = |failure: Failed| failure.message().unwrap_or("failed").to_owned();
    let failures: Vec<String> = outcomes.filter_map(Result::err).map(message).collect();
    ensure(failures.is_empty(), failures.join("\n"))
}

pub fn ensure(condition: bool, message: impl std::fmt::Display) -> Outcome {
    condition.then_some(()).ok_or_else(|| message.into())
}

/// A fresh GPU with a code object on it.
pub struct Loaded<'a> {
    pub gpu: Gpu,
    pub code: &'a CodeObject,
    pub module: Module,
    /// Whether launches go through the checker, which must find nothing.
    pub is_checked: bool,
}

impl<'a> Loaded<'a> {
    fn new(code: &'a CodeObject, is_checked: bool) -> gcnemu::Result<Self> {
        let mut gpu = Gpu::new()?;
        let module = gpu.load(code)?;
        Ok(Loaded {
            gpu,
            code,
            module,
            is_checked,
        })
    }

    pub fn launch(&mut self, kernel: &str, launch: Launch) -> gcnemu::Result<Statistics> {
        let launch = launch.max_instructions(INSTRUCTION_LIMIT);
        let launch = match self.is_checked {
            true => launch.check(&gcnemu::Check::new()),
            false => launch,
        };
        self.gpu.launch(&self.module.kernel(kernel)?, &launch)
    }

    pub fn zeros<T>(&mut self, count: usize) -> gcnemu::Result<Buffer> {
        self.gpu.allocate(count * size_of::<T>())
    }

    /// Runs a kernel whose first argument takes one result from each work-item.
    pub fn map<T: Scalar>(
        &mut self,
        kernel: &str,
        (items, group): (u32, u32),
        arguments: Vec<Argument>,
    ) -> gcnemu::Result<Vec<T>> {
        let out = self.zeros::<T>(items as usize)?;
        let launch = Launch::work_items(&[items], &[group]).arg(out);
        self.launch(kernel, arguments.into_iter().fold(launch, Launch::arg))?;
        self.gpu.download(out)
    }
}

/// What the host computes for each work-item.
pub fn each<T>(items: u32, function: impl FnMut(u32) -> T) -> Vec<T> {
    (0..items).map(function).collect()
}
