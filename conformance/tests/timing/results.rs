//! Timing changes no result, and gives the same figures each time.

use gcnemu::{CodeObject, Gpu};
use gcnemu_conformance::everyday::{KERNELS, SOURCE, Size};
use gcnemu_conformance::{Failed, TOOLCHAIN, Trial, at, build_options, full, same, trial};
use gcnemu_device::Card;
use gcnemu_timing::{Options, Profiler};

fn everyday(device: &str) -> Result<(), Failed> {
    let card = Card::open(device)?;
    let code = CodeObject::compile(SOURCE, &build_options(card.processor.name(), &["-O2"]))?;
    let mut gpu = Gpu::new()?;
    let module = gpu.load(&code)?;
    for everyday in KERNELS {
        let (workload, kernel) = (
            (everyday.workload)(Size::Test),
            module.kernel(everyday.name)?,
        );
        let (plain, statistics) = workload.run(&mut gpu, &module, everyday.name)?;
        let mut profiles = Vec::new();
        // Each run has its buffers at other addresses.
        for _ in 0..2 {
            let (result, timed) = workload.run_by(&mut gpu, |gpu, launch| {
                gpu.launch_by(&kernel, &launch, &mut |ready| {
                    let options = Options {
                        is_detailed: true,
                        ..Options::default()
                    };
                    let (profile, instructions) =
                        Profiler::new(card.clone(), options).launch(ready)?;
                    profiles.push(profile);
                    Ok(instructions)
                })
            })?;
            same(&result, &plain).map_err(at(everyday.name))?;
            assert_eq!(timed.instructions, statistics.instructions);
        }
        let executions: u64 = profiles[0].code.iter().map(|it| it.executions).sum();
        assert_eq!(executions, statistics.instructions, "{}", everyday.name);
        assert_eq!(profiles[0].to_string(), profiles[1].to_string());
    }
    Ok(())
}

pub fn trials() -> Vec<Trial> {
    let chosen = Card::names().filter(|&name| full() || matches!(name, "hd7970" | "mi300a"));
    chosen
        .map(|name| {
            trial(format!("results::{name}"), TOOLCHAIN, move || {
                everyday(name)
            })
        })
        .collect()
}
