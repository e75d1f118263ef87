//! The everyday kernels as GPU machine code on gcnemu, against the same source compiled for this CPU.
//! Run with `conformance/run --native`.

mod chart;
mod opencl;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use gcnemu::{CodeObject, Gpu};
use gcnemu_conformance::everyday::{KERNELS, SOURCE, Size, Workload};
use gcnemu_conformance::{Failed, at, build_options};
use opencl::Runtime;

const TARGETS: [&str; 2] = ["gfx900", "gfx942"];
const POCL: &str = "Portable Computing Language";
/// Idle threads spin for a while, which would slow whatever runs next.
const PAUSE: Duration = Duration::from_millis(30);

/// Times each kernel on all cores, as a multiple of PoCL's time, and checks every result.
#[derive(Parser)]
#[command(bin_name = "conformance/run --native")]
struct Options {
    /// Only the kernels whose names contain one of these
    kernels: Vec<String>,
    /// How many runs the best is taken from
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Draw gfx900's column in this SVG file, named from the repository's root
    #[arg(long)]
    chart: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// The best seconds of each target, and then of each runtime.
fn measure(
    name: &str,
    workload: &Workload,
    codes: &[CodeObject],
    runtimes: &[Runtime],
    runs: u16,
) -> Result<Vec<f64>, Failed> {
    let mut best = vec![f64::INFINITY; codes.len() + runtimes.len()];
    let mut record = |column: usize, result: &[u8], seconds: f64| {
        best[column] = best[column].min(seconds);
        std::thread::sleep(PAUSE);
        workload.check(result)
    };
    let mut gpus = Vec::new();
    for code in codes {
        let mut gpu = Gpu::new()?;
        gpus.push((gpu.load(code)?.kernel(name)?, gpu));
    }
    // All take turns, so that a busy moment on the machine does not skew their ratios.
    for _ in 0..runs {
        for (column, (kernel, gpu)) in gpus.iter_mut().enumerate() {
            let mut seconds = 0.0;
            let (result, _) = workload.run_by(gpu, |gpu, launch| {
                let start = Instant::now();
                gpu.launch(kernel, &launch)
                    .inspect(|_| seconds = start.elapsed().as_secs_f64())
            })?;
            record(column, &result, seconds).map_err(at(TARGETS[column]))?;
        }
        for (column, runtime) in (codes.len()..).zip(runtimes) {
            let (result, seconds) = runtime.run(name, workload)?;
            record(column, &result, seconds).map_err(at(&runtime.name))?;
        }
    }
    Ok(best)
}

fn print_row(name: &str, milliseconds: &str, ratios: &[f64]) {
    let ratios: String = ratios.iter().map(|it| format!(" {it:.2} |")).collect();
    println!("| {name} | {milliseconds} |{ratios}");
}

fn compare(options: &Options) -> Result<(), Failed> {
    let is_chosen = |name: &str| {
        options.kernels.is_empty() || options.kernels.iter().any(|part| name.contains(part))
    };
    let kernels: Vec<_> = KERNELS.iter().filter(|it| is_chosen(it.name)).collect();
    if kernels.is_empty() {
        return Err("no kernel has such a name".into());
    }
    let mut runtimes = Runtime::all(SOURCE)?;
    // PoCL goes last, as the time that the others are divided by.
    runtimes.sort_by_key(|runtime| runtime.name == POCL);
    let Some((_, others)) = runtimes.split_last().filter(|it| it.0.name == POCL) else {
        return Err("PoCL is not installed".into());
    };
    let compile = |target| CodeObject::compile(SOURCE, &build_options(target, &["-O3"]));
    let codes = TARGETS
        .into_iter()
        .map(compile)
        .collect::<Result<Vec<_>, _>>()?;
    let columns: Vec<&str> = TARGETS
        .into_iter()
        .chain(others.iter().map(|it| it.name.as_str()))
        .collect();
    println!("| Kernel | PoCL, ms | {} |", columns.join(" | "));
    println!("|---|---:|{}", "---:|".repeat(columns.len()));

    let (mut bars, mut means) = (Vec::new(), vec![1.0; columns.len()]);
    for kernel in &kernels {
        let workload = (kernel.workload)(Size::Benchmark);
        let times = measure(kernel.name, &workload, &codes, &runtimes, options.runs)
            .map_err(at(kernel.name))?;
        let pocl = times[columns.len()];
        let ratios: Vec<f64> = times[..columns.len()].iter().map(|it| it / pocl).collect();
        print_row(kernel.name, &format!("{:.1}", pocl * 1e3), &ratios);
        for (mean, ratio) in means.iter_mut().zip(&ratios) {
            *mean *= ratio.powf(1.0 / kernels.len() as f64);
        }
        bars.push((kernel.name, ratios[0]));
    }
    print_row("**Geometric mean**", "", &means);
    if let Some(file) = &options.chart {
        bars.push(("geometric mean", means[0]));
        let title =
            "Time of gfx900 code on gcnemu over that of native code on PoCL; less is faster";
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        std::fs::write(root.join(file), chart::svg(title, &bars))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    match compare(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("{}", failure.message().unwrap_or("failed"));
            ExitCode::FAILURE
        }
    }
}
