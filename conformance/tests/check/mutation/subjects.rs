//! The kernels that are mutated, as listings, each with a launch.

use gcnemu::{
    Argument, BuildOptions, CodeObject, Gpu, Kernel, Launch, ParameterKind, Result, Statistics,
};
use gcnemu_conformance::everyday::{self, Size, Workload};
use gcnemu_conformance::{Failed, Random, build_options};

use crate::hazards;

/// These need a message to the host, and inputs that are indices.
const UNRUNNABLE: [&str; 3] = ["hardware_registers", "lanes", "indexed"];
const BUFFER_WORDS: usize = 4096;

pub struct Subject {
    pub name: String,
    pub listing: String,
    inputs: Inputs,
}

enum Inputs {
    Everyday(Workload),
    /// Buffers of zeros, for three workgroups of this size.
    Zeros(u32),
    /// Buffers of numbers that are fair as floats of any size too, for one wave.
    Noise,
}

pub fn all(name: &str) -> std::result::Result<Vec<Subject>, Failed> {
    let (target, mut subjects) = (hazards::without_xnack(name), Vec::new());
    let mut add = |code: &CodeObject, name: &str, inputs| {
        let listing = gcnemu_asm::disassemble(gcnemu::inspect::units(code), Some(name))?;
        subjects.push(Subject {
            name: name.into(),
            listing,
            inputs,
        });
        Result::Ok(())
    };
    let options = build_options(&target.to_string(), &["-O2"]);
    let code = CodeObject::compile(everyday::SOURCE, &options)?;
    for kernel in everyday::KERNELS {
        add(
            &code,
            kernel.name,
            Inputs::Everyday((kernel.workload)(Size::Test)),
        )?;
    }
    let code = CodeObject::compile(include_str!("../../kernels/progress.cl"), &options)?;
    for (name, block) in [
        ("look_back", 128),
        ("grid_barrier", 128),
        ("relay", 256),
        ("leave_early", 256),
    ] {
        add(&code, name, Inputs::Zeros(block))?;
    }
    let code = CodeObject::from_bytes(
        hazards::build_kernels(target, 22, "-O2")?,
        &BuildOptions::new(),
    )?;
    for kernel in code
        .kernels()
        .iter()
        .filter(|it| !UNRUNNABLE.contains(&&it.name[..]))
    {
        add(&code, &kernel.name, Inputs::Noise)?;
    }
    Ok(subjects)
}

impl Subject {
    /// Gives what the kernel wrote, where `run` makes the launch.
    pub fn run(
        &self,
        code: &CodeObject,
        run: impl FnOnce(&mut Gpu, &Kernel, Launch) -> Result<Statistics>,
    ) -> Result<(Vec<u8>, Statistics)> {
        let mut gpu = Gpu::new()?;
        let kernel = gpu.load(code)?.kernel(&self.name)?;
        let (mut launch, mut random) = match &self.inputs {
            Inputs::Everyday(workload) => {
                return workload.run_by(&mut gpu, |gpu, launch| run(gpu, &kernel, launch));
            }
            Inputs::Zeros(block) => (Launch::workgroups(&[3], &[*block]), None),
            Inputs::Noise => (Launch::workgroups(&[1], &[64]), Some(Random::new(3))),
        };
        let mut buffers = Vec::new();
        for parameter in &kernel.info().parameters {
            let mut word = || {
                random
                    .as_mut()
                    .map_or(0, |it| it.u32() & 0x03ff_03ff | 0x3c00_3c00)
            };
            launch = launch.arg(match parameter.kind {
                ParameterKind::Buffer => {
                    let words = Vec::from_iter((0..BUFFER_WORDS).map(|_| word()));
                    buffers.push(gpu.upload(&words)?);
                    buffers[buffers.len() - 1].into()
                }
                _ => Argument::from(3u32),
            });
        }
        let statistics = run(&mut gpu, &kernel, launch)?;
        Ok((gpu.bytes(buffers[0])?.to_vec(), statistics))
    }
}
