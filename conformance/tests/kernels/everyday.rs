//! The everyday kernels give the host's results, and the same bits however they are run.

use gcnemu::{Check, CodeObject, Gpu};
use gcnemu_conformance::everyday::{Everyday, KERNELS, SOURCE, Size};
use gcnemu_conformance::{Failed, TARGETS, TOOLCHAIN, Trial, at, build_options, same, trial};

use crate::suite::all;

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for target in TARGETS {
        for level in target.sample(["-O2", "-O3", "-O0"]) {
            let name = format!("everyday::{}::{}", target.name, &level[1..]);
            trials.push(trial(name, TOOLCHAIN, move || {
                check_all(target.name, level)
            }));
        }
    }
    trials
}

fn check_all(target: &str, level: &str) -> Result<(), Failed> {
    let code = CodeObject::compile(SOURCE, &build_options(target, &[level]))?;
    all(KERNELS
        .iter()
        .map(|kernel| check(kernel, &code).map_err(at(kernel.name))))
}

fn check(kernel: &Everyday, code: &CodeObject) -> Result<(), Failed> {
    let workload = (kernel.workload)(Size::Test);
    let mut gpu = Gpu::new()?;
    let module = gpu.load(code)?;
    let (first, counted) = workload.run(&mut gpu, &module, kernel.name)?;
    workload.check(&first)?;
    let loaded = module.kernel(kernel.name)?;
    for check in [Check::new(), Check::new().seed(counted.instructions)] {
        let checked =
            |gpu: &mut Gpu, launch: gcnemu::Launch| gpu.launch(&loaded, &launch.check(&check));
        let (result, statistics) = workload.run_by(&mut gpu, checked)?;
        same(&result, &first).map_err(at("checked"))?;
        same(&[statistics.instructions], &[counted.instructions])?;
    }
    for simd in Gpu::simd_levels() {
        for threads in [1, 2, 5] {
            gpu.set_simd(simd)?;
            gpu.set_threads(threads);
            let (result, statistics) = workload.run(&mut gpu, &module, kernel.name)?;
            same(&result, &first)
                .and(
                    same(&[statistics.instructions], &[counted.instructions])
                        .map_err(at("instructions")),
                )
                .map_err(at(format!("{simd} on {threads} threads")))?;
        }
    }
    Ok(())
}
