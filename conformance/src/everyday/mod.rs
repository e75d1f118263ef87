//! Everyday kernels with inputs and the host's answers. They are both tests and the benchmark.

mod workloads;

use bytemuck::{Pod, cast_slice, pod_collect_to_vec};
use gcnemu::{Argument, Gpu, Launch, Module, Statistics};
use libtest_mimic::Failed;

use crate::{compare, same};

pub use workloads::KERNELS;

/// The OpenCL C source of all of [`KERNELS`].
pub const SOURCE: &str = include_str!("kernels.cl");

/// How much work a kernel is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// Enough workgroups for several threads, and quick even at `-O0`.
    Test,
    /// A few million wave-instructions.
    Benchmark,
}

impl Size {
    fn pick(self, test: usize, benchmark: usize) -> usize {
        match self {
            Size::Test => test,
            Size::Benchmark => benchmark,
        }
    }
}

/// One kernel of [`SOURCE`].
#[derive(Clone, Copy)]
pub struct Everyday {
    pub name: &'static str,
    /// Whether it is one of the ten that the headline figure averages.
    pub headline: bool,
    /// Whether nearly all its instructions are arithmetic.
    pub alu_bound: bool,
    pub workload: fn(Size) -> Workload,
}

/// A launch and its right result.
pub struct Workload {
    pub global: Vec<usize>,
    pub block: &'static [u32],
    pub inputs: Vec<Input>,
    expected: Expected,
}

/// An argument. The first is the buffer that takes the result.
pub enum Input {
    Buffer(Vec<u8>),
    Value(Vec<u8>),
}

/// The first argument's contents afterwards. A tolerance is relative, or absolute below 1.
enum Expected {
    Words(Vec<u32>),
    Singles(Vec<f64>, f64),
    Doubles(Vec<f64>, f64),
}

fn buffer<T: Pod>(items: &[T]) -> Input {
    Input::Buffer(cast_slice(items).to_vec())
}

fn zeros<T>(count: usize) -> Input {
    Input::Buffer(vec![0; count * size_of::<T>()])
}

fn value<T: Pod>(value: T) -> Input {
    Input::Value(bytemuck::bytes_of(&value).to_vec())
}

impl Workload {
    /// Runs the kernel on fresh copies of the inputs, and returns its result.
    pub fn run(
        &self,
        gpu: &mut Gpu,
        module: &Module,
        kernel: &str,
    ) -> gcnemu::Result<(Vec<u8>, Statistics)> {
        let kernel = module.kernel(kernel)?;
        self.run_by(gpu, |gpu, launch| gpu.launch(&kernel, &launch))
    }

    /// The same, where `run` makes the launch.
    pub fn run_by(
        &self,
        gpu: &mut Gpu,
        run: impl FnOnce(&mut Gpu, Launch) -> gcnemu::Result<Statistics>,
    ) -> gcnemu::Result<(Vec<u8>, Statistics)> {
        let global: Vec<u32> = self.global.iter().map(|&size| size as u32).collect();
        let mut launch = Launch::work_items(&global, self.block);
        let mut buffers = Vec::new();
        for input in &self.inputs {
            launch = launch.arg(match input {
                Input::Value(bytes) => Argument::Value(bytes.clone()),
                Input::Buffer(bytes) => {
                    let buffer = gpu.upload(bytes)?;
                    buffers.push(buffer);
                    Argument::Buffer(buffer)
                }
            });
        }
        let statistics = run(gpu, launch)?;
        let result = gpu.bytes(buffers[0])?.to_vec();
        for buffer in buffers {
            gpu.free(buffer)?;
        }
        Ok((result, statistics))
    }

    /// Compares a result with the host's.
    pub fn check(&self, result: &[u8]) -> Result<(), Failed> {
        let near = |got: f64, want: f64, tolerance: f64| {
            (got - want).abs() <= tolerance * want.abs().max(1.0)
        };
        match &self.expected {
            Expected::Words(want) => same(&pod_collect_to_vec(result), want),
            Expected::Singles(want, tolerance) => {
                let got: Vec<f32> = pod_collect_to_vec(result);
                compare(&got, want, |&got, &want| near(got.into(), want, *tolerance))
            }
            Expected::Doubles(want, tolerance) => {
                let got: Vec<f64> = pod_collect_to_vec(result);
                compare(&got, want, |&got, &want| near(got, want, *tolerance))
            }
        }
    }
}
