//! Published measurements, each with a launch of our own that the timing model should match.
//! docs/timing-results.md credits them.

mod applications;
mod microbenchmarks;

use std::path::Path;

use gcnemu::{BuildOptions, CodeObject, Gpu, Launch, Module, Result};
use gcnemu_device::Card;
use gcnemu_timing::report::Profile;
use gcnemu_timing::{Coverage, Options, Profiler};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suite {
    Peaks,
    Latencies,
    Bandwidths,
    /// Whole kernels: those that figures may be fitted to, and those that are only compared.
    Calibration,
    Validation,
}

type Prediction = dyn Fn(&mut Bench) -> Result<f64> + Send + Sync;

pub struct Measurement {
    pub suite: Suite,
    pub device: &'static str,
    pub benchmark: &'static str,
    pub case: String,
    pub measured: f64,
    pub unit: &'static str,
    prediction: Box<Prediction>,
}

/// A card with the kernels of one source file.
pub struct Bench {
    pub gpu: Gpu,
    pub card: Card,
    module: Module,
}

pub fn measurements() -> Vec<Measurement> {
    [microbenchmarks::all(), applications::all()]
        .into_iter()
        .flatten()
        .collect()
}

impl Measurement {
    pub fn predict(&self) -> Result<f64> {
        let (file, option) = match self.suite {
            Suite::Calibration | Suite::Validation => ("applications.hip", "-O3"),
            _ => ("microbenchmarks.cl", "-cl-std=CL2.0"),
        };
        let card = Card::open(self.device)?;
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("src/timing")
            .join(file);
        let options = BuildOptions::new()
            .target(card.processor.name())
            .option(option);
        let code = CodeObject::open(path, &options)?;
        (self.prediction)(&mut Bench::new(card, &code)?)
    }

    /// As a share of the measured figure.
    pub fn error(&self, predicted: f64) -> f64 {
        predicted / self.measured - 1.0
    }
}

impl Bench {
    pub fn new(card: Card, code: &CodeObject) -> Result<Bench> {
        let mut gpu = Gpu::new()?;
        gpu.set_compute_units(card.figures.compute_units);
        let module = gpu.load(code)?;
        Ok(Bench { gpu, card, module })
    }

    pub fn profile(&mut self, kernel: &str, launch: &Launch, options: Options) -> Result<Profile> {
        let (mut profiler, mut profile) = (Profiler::new(self.card.clone(), options), None);
        self.gpu
            .launch_by(&self.module.kernel(kernel)?, launch, &mut |ready| {
                let (made, instructions) = profiler.launch(ready)?;
                profile = Some(made);
                Ok(instructions)
            })?;
        Ok(profile.expect("the launch ran"))
    }

    /// As the published figures were taken: after a first launch.
    fn warm(&mut self, kernel: &str, launch: &Launch) -> Result<Profile> {
        let options = Options {
            is_warm: true,
            coverage: Coverage::SampleOnly,
            ..Options::default()
        };
        self.profile(kernel, launch, options)
    }

    /// Passes buffers of zeros, which take no memory until they are touched.
    fn with_buffers(&mut self, mut launch: Launch, sizes: &[usize]) -> Result<Launch> {
        for &bytes in sizes {
            launch = launch.arg(self.gpu.allocate(bytes)?);
        }
        Ok(launch)
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// Of the errors' sizes, with the same weight for each benchmark.
pub fn mean_by_benchmark(errors: &[(&Measurement, f64)]) -> f64 {
    let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
    let benchmarks = errors.chunk_by(|a, b| a.0.benchmark == b.0.benchmark);
    mean(
        benchmarks
            .map(|cases| mean(cases.iter().map(|it| it.1.abs()).collect()))
            .collect(),
    )
}
