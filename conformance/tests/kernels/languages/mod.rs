//! The same kernels from every language and by every route: C++ for OpenCL, LLVM IR, SPIR-V, and
//! modules that are linked.

mod programs;
mod suites;

use std::fs;

use gcnemu::{CodeObject, Gpu};
use gcnemu_conformance::everyday::{self, Size};
use gcnemu_conformance::{Failed, Trial, at, build_options, full, tool_output, trial};

use crate::suite::{Outcome, Suite, all};
use crate::{atomics, grids, images, printing};

const TOOLS: &[&str] = &[
    "clang-22",
    "ld.lld-22",
    "clang-15",
    "llvm-spirv-15",
    "spirv-as",
];

/// How OpenCL C reaches gcnemu.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Route {
    Source,
    Spirv,
    OptimisedSpirv,
    SpirText,
    AmdBitcode,
}

impl Route {
    /// The file's name and its contents.
    fn make(self, source: &str, standard: &str) -> Result<(&'static str, Vec<u8>), Failed> {
        let language = if standard.contains("++") {
            "clcpp"
        } else {
            "cl"
        };
        let clang = |clang, options: &str| {
            let options = format!("-x {language} -cl-std={standard} -emit-llvm -o - - {options}");
            tool_output(clang, options.split(' '), source)
        };
        let spirv = |level| {
            let options = format!("-target spir64 -c -Xclang -no-opaque-pointers {level}");
            tool_output(
                "llvm-spirv-15",
                ["-o", "-", "-"],
                clang("clang-15", &options)?,
            )
        };
        Ok(match self {
            Route::Source => ("k.cl", source.into()),
            Route::Spirv => ("k.spv", spirv("-O0")?),
            Route::OptimisedSpirv => ("k.SPV", spirv("-O1 -gline-tables-only")?),
            Route::SpirText => ("k.ll", clang("clang-22", "-target spir64 -S -O2 -g")?),
            Route::AmdBitcode => {
                let options = "-target amdgcn-amd-amdhsa -nogpulib -c -mcode-object-version=4";
                ("k.bc", clang("clang-22", options)?)
            }
        })
    }

    fn build(
        self,
        source: &str,
        standard: &str,
        target: &str,
        level: &str,
    ) -> Result<CodeObject, Failed> {
        let (name, bytes) = self.make(source, standard)?;
        let folder = tempfile::tempdir()?;
        let path = folder.path().join(name);
        fs::write(&path, bytes)?;
        let options = build_options(target, &[level, &format!("-cl-std={standard}")]);
        Ok(CodeObject::open(path, &options)?)
    }
}

pub fn trials() -> Vec<Trial> {
    use Route::*;
    let (pointers, collectives) = (&suites::POINTERS, &suites::COLLECTIVES);
    let standard = &suites::STANDARD_COLLECTIVES;
    let cases: &[(&Suite, Route, &str, &str, &str)] = &[
        (pointers, Source, "CLC++2021", "gfx906", "-O2"),
        (pointers, Spirv, "CL2.0", "gfx701", "-O2"),
        (pointers, Spirv, "CL2.0", "gfx942", "-O0"),
        (pointers, OptimisedSpirv, "CL2.0", "gfx90a", "-O2"),
        (pointers, SpirText, "CL2.0", "gfx803", "-O2"),
        (pointers, AmdBitcode, "CL2.0", "gfx900", "-O2"),
        (&suites::CONSTRUCTORS, Source, "CLC++", "gfx803", "-O0"),
        (&suites::CONSTRUCTORS, Source, "CLC++2021", "gfx950", "-c"),
        (&suites::CONSTRUCTORS, Spirv, "CLC++", "gfx900", "-O2"),
        (&suites::CONSTRUCTORS, SpirText, "CLC++", "gfx90a", "-O2"),
        (standard, Source, "CL3.0", "gfx600", "-O2"),
        (collectives, Source, "CL3.0", "gfx701", "-O2"),
        (collectives, Source, "CL2.0", "gfx803", "-O0"),
        (collectives, Source, "CL3.0", "gfx942", "-O2"),
        (standard, Spirv, "CL2.0", "gfx906", "-O2"),
        (&atomics::CLASSIC, Spirv, "CL1.2", "gfx600", "-O2"),
        // llvm-spirv 15 cannot write these two: exchanges of floats, and dimensions beyond the third.
        (&atomics::C11, SpirText, "CL2.0", "gfx90a", "-O2"),
        (&grids::SUITE, SpirText, "CL2.0", "gfx908", "-O2"),
        (&images::SUITE, Spirv, "CL2.0", "gfx900", "-O2"),
        (&images::SUITE, SpirText, "CL2.0", "gfx90a", "-O2"),
        (&printing::SUITE, Spirv, "CL1.2", "gfx803", "-O2"),
        (&printing::SUITE, SpirText, "CL1.2", "gfx900", "-O0"),
    ];
    let mut trials = programs::trials();
    for &(suite, route, standard, target, level) in cases {
        let name = format!("languages::{}::{route:?}::{target}", suite.name);
        let check = move || suite.check(&route.build(suite.source, standard, target, level)?);
        trials.push(trial(name, TOOLS, check));
    }
    let routes = [
        (Spirv, "gfx600"),
        (OptimisedSpirv, "gfx942"),
        (SpirText, "gfx906"),
    ];
    for (route, target) in routes.into_iter().take(if full() { 3 } else { 1 }) {
        let name = format!("languages::everyday::{route:?}::{target}");
        trials.push(trial(name, TOOLS, move || everyday_kernels(route, target)));
    }
    trials
}

fn everyday_kernels(route: Route, target: &str) -> Outcome {
    let code = route.build(everyday::SOURCE, "CL1.2", target, "-O2")?;
    let mut gpu = Gpu::new()?;
    let module = gpu.load(&code)?;
    all(everyday::KERNELS.iter().map(|kernel| {
        let workload = (kernel.workload)(Size::Test);
        let (result, _) = workload.run(&mut gpu, &module, kernel.name)?;
        workload.check(&result).map_err(at(kernel.name))
    }))
}
