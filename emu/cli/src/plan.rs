//! What to run, whether options or a launch file said so.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use gcnemu::{BuildOptions, CodeObject, Error, Result, Sampler};
use gcnemu_device::Card;

use crate::console::excerpt;
use crate::data::array::{Array, Fill, has_extension};
use crate::data::spelling::{self, Spelt, Value};
use crate::data::texture::Texture;
use crate::expect::Expectation;
use crate::geometry::Sizes;
use crate::options::{Build, Checking, LaunchOptions, Limits, RunOptions};
use crate::output::Claims;
use crate::{interrupt, launch_file};

pub const MAX_THREADS: u32 = 1024;

#[derive(Default)]
pub struct Plan {
    pub program: PathBuf,
    pub target: Option<String>,
    pub card: Option<Card>,
    pub clang_options: Vec<String>,
    /// Whether source is built with all debug information, and not just its lines.
    pub wants_variables: bool,
    pub max_instructions: Option<u64>,
    pub threads: Option<u32>,
    pub checking: Option<Checking>,
    pub buffers: Vec<PlannedBuffer>,
    /// The indices of the buffers that a launch file names.
    pub named: HashMap<String, usize>,
    pub steps: Vec<Step>,
    pub expectations: Vec<Expectation>,
    pub print: Vec<String>,
    pub save: Vec<(String, PathBuf)>,
    pub claims: Claims,
}

pub struct PlannedBuffer {
    /// Given by a launch file; a buffer spelt in place is known by its parameter.
    pub name: Option<String>,
    pub array: Array,
    /// Set if it was spelt as an image.
    pub texture: Option<Texture>,
}

/// One launch.
pub struct Step {
    /// Where a launch file has it.
    pub place: Option<String>,
    pub kernel: Option<String>,
    pub sizes: Sizes,
    pub shared: u32,
    pub arguments: Vec<Argument>,
}

pub enum Argument {
    Value(Value),
    /// An index into `Plan::buffers`.
    Buffer(usize),
    Local(u32),
    Sampler(Sampler),
}

pub fn is_launch_file(path: &Path) -> bool {
    has_extension(path, "ron")
}

impl Plan {
    /// The plan of a launch file, or one with no launches for any other program.
    pub fn open(input: &Path, build: &Build) -> Result<Self> {
        let mut plan = if is_launch_file(input) {
            launch_file::read(input)?
        } else {
            Plan {
                program: input.into(),
                ..Plan::default()
            }
        };
        // Either option takes the place of both of a launch file's fields.
        if build.target.is_some() || build.device.is_some() {
            plan.aim_at(build.target.as_deref(), build.device.as_deref())?;
        }
        plan.claims.protect(input);
        plan.claims.protect(&plan.program);
        plan.clang_options.extend(build.clang_options());
        Ok(plan)
    }

    pub fn aim_at(&mut self, target: Option<&str>, device: Option<&str>) -> Result<()> {
        self.card = device.map(Card::open).transpose()?;
        if let Some(file) = device.filter(|device| Card::is_path(device)) {
            self.claims.protect(file.as_ref());
        }
        self.target = match &self.card {
            Some(card) => Some(card.target(target)?),
            None => target.map(String::from),
        };
        Ok(())
    }

    pub fn for_run(options: &RunOptions) -> Result<Self> {
        let mut plan = Plan::open(&options.input, &options.build)?;
        if !is_launch_file(&options.input) {
            plan.add_step(&options.launch)?;
        } else if options.launch != LaunchOptions::default() {
            return Err(Error::input(
                "--kernel, --grid, --global, --block, --offset, --arg and --shared do not go with a launch file",
            )
            .note(format!("edit {}, or run {} instead", options.input.display(), plan.program.display())));
        }
        if options.json {
            plan.claims.reserve_stdout("--json");
        }
        plan.limit(&options.limits);
        plan.print.extend(options.print.iter().cloned());
        for save in &options.save {
            match save.split_once('=') {
                Some((name, path)) if !name.is_empty() && !path.is_empty() => {
                    plan.save.push((name.into(), path.into()));
                }
                _ => {
                    return Err(Error::input(format!(
                        "--save {save}: give an argument and a file, as in --save 0=out.npy"
                    )));
                }
            }
        }
        Ok(plan)
    }

    /// Adds the command line's choices to those of a launch file.
    pub fn ask_for(&mut self, checking: Option<&Checking>) {
        if let Some(asked) = checking {
            let own = self.checking.get_or_insert_default();
            own.seed = asked.seed.or(own.seed);
            own.suppress.extend(asked.suppress.iter().cloned());
            own.equal_writes |= asked.equal_writes;
        }
    }

    pub fn limit(&mut self, limits: &Limits) {
        self.max_instructions = limits.max_instructions.or(self.max_instructions);
        self.threads = limits.threads.or(self.threads);
    }

    fn add_step(&mut self, options: &LaunchOptions) -> Result<()> {
        let arguments = options.args.iter().map(|text| {
            self.argument(text, Path::new(""))
                .map_err(|error| error.at(format!("--arg {}", excerpt(text))))
        });
        let step = Step {
            place: None,
            kernel: options.kernel.clone(),
            sizes: Sizes {
                grid: options.grid.clone(),
                global: options.global.clone(),
                block: options.block.clone(),
                offset: options.offset.clone(),
            },
            shared: options.shared.unwrap_or(0),
            arguments: arguments.collect::<Result<_>>()?,
        };
        self.steps.push(step);
        Ok(())
    }

    /// Reads an argument, and adds its buffer if it has one.
    pub fn argument(&mut self, text: &str, folder: &Path) -> Result<Argument> {
        let index = self.buffers.len();
        let (array, texture) = match spelling::parse(text, folder, index as u64)? {
            Spelt::Value(value) => return Ok(Argument::Value(value)),
            Spelt::Local(bytes) => return Ok(Argument::Local(bytes)),
            Spelt::Sampler(sampler) => return Ok(Argument::Sampler(sampler)),
            Spelt::Buffer(array) => (array, None),
            Spelt::Image(array, texture) => (array, Some(texture)),
        };
        if let Fill::File(stored) = &array.fill {
            self.claims.protect_data(&stored.path);
        }
        self.buffers.push(PlannedBuffer {
            name: None,
            array,
            texture,
        });
        Ok(Argument::Buffer(index))
    }

    pub fn buffer_named(&self, name: &str) -> Option<usize> {
        self.named.get(name).copied()
    }

    pub fn build(&self) -> Result<CodeObject> {
        interrupt::install();
        let mut options = BuildOptions::new();
        if let Some(target) = &self.target {
            options = options.target(target);
        }
        let is_source = ["cl", "clcpp", "hip"]
            .iter()
            .any(|it| has_extension(&self.program, it));
        if self.wants_variables && is_source {
            options = options.option("-g");
        }
        for option in &self.clang_options {
            options = options.option(option);
        }
        match self.program == Path::new("-") {
            true => CodeObject::assemble_from("<stdin>", std::io::stdin().lock(), &options),
            false => CodeObject::open(&self.program, &options),
        }
    }
}

impl Step {
    /// Names this launch in an error, if it comes from a file.
    pub fn blame(&self, error: Error) -> Error {
        match &self.place {
            Some(place) if error.findings().is_empty() => error.at(place),
            Some(place) => error.note(format!("launched at {place}")),
            None => error,
        }
    }
}
