//! Wave-instructions per second on the everyday kernels. Run with `conformance/run --bench`.

use std::process::ExitCode;

use clap::Parser;
use gcnemu::inspect::Ready;
use gcnemu::{Check, CodeObject, Gpu};
use gcnemu_conformance::everyday::{Everyday, KERNELS, SOURCE, Size};
use gcnemu_conformance::{Failed, at, build_options, same};
use gcnemu_debug::{Debugger, Location, Session, Trigger};
use gcnemu_device::Card;
use gcnemu_expression::Expression;
use gcnemu_timing::{Coverage, Profiler};

/// Measures millions of wave-instructions per second, after checking each kernel's result.
///
/// With neither --simd nor --threads, it measures the best SIMD level on one thread, and gives
/// every other level, and two threads, as a ratio to that.
#[derive(Parser)]
#[command(bin_name = "conformance/run --bench")]
struct Options {
    /// Only the kernels whose names contain one of these
    kernels: Vec<String>,
    #[arg(long, default_value = "gfx900")]
    target: String,
    /// Only this SIMD level
    #[arg(long)]
    simd: Option<String>,
    /// Only this many threads
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// Compare one thread with the same under every check
    #[arg(long, conflicts_with = "threads")]
    check: bool,
    /// Compare one thread with the same in the debugger: with a breakpoint that is never reached, and
    /// with one that every wave reaches, whose condition holds only in the last workgroup
    #[arg(long, conflicts_with = "threads")]
    debug: bool,
    /// Compare one thread with the timing of every workgroup, on the target's usual card
    #[arg(long, conflicts_with = "threads")]
    profile: bool,
    /// How many runs the best is taken from
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// One way to run a kernel, and one column of the report.
struct Setting {
    simd: String,
    threads: usize,
    manner: Manner,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Manner {
    Plain,
    Check,
    Debug,
    Condition,
    Profile,
}

/// A kernel's wave-instructions, and how many of them ran a second under each setting.
struct Row {
    kernel: Everyday,
    instructions: u64,
    rates: Vec<f64>,
}

fn settings(options: &Options, gpu: &Gpu) -> Vec<Setting> {
    let setting = |simd: &str, threads| Setting {
        simd: simd.into(),
        threads,
        manner: Manner::Plain,
    };
    let best = options.simd.as_deref().unwrap_or(gpu.simd());
    let mut settings = vec![setting(best, options.threads.map_or(1, usize::from))];
    let manners = [
        (Manner::Check, options.check),
        (Manner::Debug, options.debug),
        (Manner::Condition, options.debug),
        (Manner::Profile, options.profile),
    ];
    for (manner, _) in manners.into_iter().filter(|&(_, is_asked)| is_asked) {
        settings.push(Setting {
            manner,
            ..setting(best, 1)
        });
    }
    if settings.len() == 1 && options.simd.is_none() && options.threads.is_none() {
        let others = Gpu::simd_levels()
            .into_iter()
            .filter(|&level| level != best);
        settings.extend(others.map(|level| setting(level, 1)));
        settings.push(setting(best, 2));
    }
    settings
}

fn run_to_breakpoint(session: &mut Session, manner: Manner) -> gcnemu::Result<u64> {
    let (code, [_, workgroups]) = (session.code(), session.workgroups());
    let offset = match manner {
        Manner::Condition => code.entry(),
        _ => code.entry() + (1 << 20),
    };
    let kernel = code.info.name.clone();
    let point =
        (session.debugger.points).add(Trigger::Reaching(Location::Offset { kernel, offset }));
    point.condition = Some(Expression::parse(&format!("$group == {}", workgroups - 1))?);
    session.run()?;
    session.complete()
}

fn time_all(ready: Ready) -> gcnemu::Result<u64> {
    let options = gcnemu_timing::Options {
        coverage: Coverage::Everything,
        is_detailed: true,
        ..Default::default()
    };
    let card = Card::usual(ready.program.target().processor);
    Ok(Profiler::new(card, options).launch(ready)?.1)
}

fn measure(
    kernel: Everyday,
    code: &CodeObject,
    settings: &[Setting],
    runs: u16,
) -> Result<Row, Failed> {
    let workload = (kernel.workload)(Size::Benchmark);
    let mut gpu = Gpu::new()?;
    let module = gpu.load(code)?;
    let (checked, statistics) = workload.run(&mut gpu, &module, kernel.name)?;
    workload.check(&checked)?;
    let mut rates = vec![0f64; settings.len()];
    // Settings take turns, so that a busy moment on the machine does not skew their ratios.
    for _ in 0..runs {
        for (setting, rate) in settings.iter().zip(&mut rates) {
            gpu.set_simd(&setting.simd)?;
            gpu.set_threads(setting.threads);
            let (result, statistics) = workload.run_by(&mut gpu, |gpu, launch| {
                let kernel = module.kernel(kernel.name)?;
                match setting.manner {
                    Manner::Plain => gpu.launch(&kernel, &launch),
                    Manner::Check => gpu.launch(&kernel, &launch.check(&Check::new())),
                    Manner::Profile => gpu.launch_by(&kernel, &launch, &mut time_all),
                    manner => gpu.launch_by(&kernel, &launch, &mut |ready| {
                        Debugger::default()
                            .debug(ready, |session| run_to_breakpoint(session, manner))
                    }),
                }
            })?;
            same(&result, &checked).map_err(at(&setting.simd))?;
            *rate = rate.max(statistics.instructions as f64 / statistics.host_seconds);
        }
    }
    Ok(Row {
        kernel,
        instructions: statistics.instructions,
        rates,
    })
}

fn print_line(name: &str, instructions: &str, rates: &[f64]) {
    let ratio = |rate| format!("{:>11.3}", rate / rates[0]);
    let ratios: String = rates[1..].iter().map(ratio).collect();
    println!(
        "{name:<20}{instructions:>12}{:>9.1}{ratios}",
        rates[0] / 1e6
    );
}

/// Prints the geometric mean over a set of kernels, if all of them were measured.
fn print_mean(name: &str, rows: &[Row], member: impl Fn(&Everyday) -> bool) {
    let rows: Vec<&Row> = rows.iter().filter(|row| member(&row.kernel)).collect();
    if rows.len() < KERNELS.iter().filter(|kernel| member(kernel)).count() {
        return;
    }
    let mean = |column: usize| {
        let logarithms: f64 = rows.iter().map(|row| row.rates[column].ln()).sum();
        (logarithms / rows.len() as f64).exp()
    };
    let means: Vec<f64> = (0..rows[0].rates.len()).map(mean).collect();
    print_line(name, "", &means);
}

fn benchmark(options: &Options) -> Result<(), Failed> {
    let names: Vec<&str> = KERNELS.iter().map(|kernel| kernel.name).collect();
    let unknown = |part: &&String| !names.iter().any(|name| name.contains(*part));
    if let Some(part) = options.kernels.iter().find(unknown) {
        return Err(format!("no kernel matches `{part}`; there are {}", names.join(", ")).into());
    }
    let chosen = |kernel: &&Everyday| {
        options.kernels.is_empty()
            || options
                .kernels
                .iter()
                .any(|part| kernel.name.contains(part))
    };
    let code = CodeObject::compile(SOURCE, &build_options(&options.target, &["-O3"]))?;
    let settings = settings(options, &Gpu::new()?);

    let Setting { simd, threads, .. } = &settings[0];
    let (target, runs) = (&options.target, options.runs);
    println!("{target} -O3, {simd}, threads: {threads}, best of {runs}");
    let heading = |setting: &Setting| match setting.threads {
        _ if setting.manner != Manner::Plain => {
            format!("{:>11}", format!("{:?}", setting.manner).to_lowercase())
        }
        1 => format!("{:>11}", setting.simd),
        threads => format!("{threads:>3} threads"),
    };
    let headings: String = settings[1..].iter().map(heading).collect();
    println!(
        "{:<20}{:>12}{:>9}{headings}",
        "kernel", "instructions", "M/s"
    );

    let mut rows = Vec::new();
    for &kernel in KERNELS.iter().filter(chosen) {
        let row = measure(kernel, &code, &settings, runs).map_err(at(kernel.name))?;
        print_line(kernel.name, &row.instructions.to_string(), &row.rates);
        rows.push(row);
    }
    print_mean("mean, first ten", &rows, |kernel| kernel.headline);
    print_mean("mean, ALU-bound", &rows, |kernel| kernel.alu_bound);
    print_mean("mean, all", &rows, |_| true);
    Ok(())
}

fn main() -> ExitCode {
    match benchmark(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("{}", failure.message().unwrap_or("failed"));
            ExitCode::FAILURE
        }
    }
}
