//! The addresses that are worked out for LDS variables, against those that kernels report.

use std::fmt::Write;

use gcnemu::{BuildOptions, Gpu, Launch};
use gcnemu_conformance::{Random, Trial, full, trial};
use gcnemu_object::source::{Location, Source};

use crate::builds::{Build, Outcome, build};

#[rustfmt::skip]
static BUILDS: [Build; 10] = [
    build("lds.cl",  "clang-22", "gfx900", "-O0 -g"),
    build("lds.cl",  "clang-22", "gfx942", "-O2 -g"),
    build("lds.cl",  "clang-19", "gfx900", "-O0 -g"),
    build("lds.cl",  "clang-19", "gfx906", "-O2 -g"),
    build("lds.cl",  "clang-15", "gfx900", "-O0 -g"),
    build("lds.hip", "clang-22", "gfx942", "-O0 -g"),
    build("lds.hip", "clang-22", "gfx900", "-O2 -g"),
    build("lds.hip", "clang-19", "gfx90a", "-O0 -g"),
    build("lds.hip", "clang-15", "gfx900", "-O0 -g"),
    build("lds.hip", "clang-15", "gfx900", "-O2 -g"),
];

const NAMES: [&str; 6] = ["tile", "a", "zz", "b10", "b9", "Sums"];
const TYPES: [&str; 5] = ["char", "short", "int", "double", "Mixed"];
const SHAPES: [&str; 8] = ["", "", "[2]", "[3]", "[17]", "[64]", "[64]", "[5][7]"];
/// What `out` holds for a variable that the kernel does not use.
const UNUSED: u32 = u32::MAX;

pub fn trials() -> impl Iterator<Item = Trial> {
    let builds = BUILDS.iter();
    builds.map(|build| {
        trial(format!("lds::{}", build.name()), &build.tools(), || {
            check(build)
        })
    })
}

/// Kernels that each store the address of `NAMES[n]` in `out[n]`.
fn program(build: &Build, kernels: usize) -> Outcome<String> {
    let (head, shared) = match build.is_hip() {
        true => (
            "__attribute__((global)) void k#(unsigned *out)",
            "__attribute__((shared))",
        ),
        false => ("kernel void k#(global unsigned *out)", "local"),
    };
    let mut random = Random::new(build.name().bytes().map(u64::from).sum());
    let mut text = String::from("typedef struct { char a; int b[2]; } Mixed;\n");
    for kernel in 0..kernels {
        writeln!(text, "{} {{", head.replace('#', &kernel.to_string()))?;
        for (index, name) in NAMES.iter().enumerate().take(1 + random.below(NAMES.len())) {
            let (ty, shape) = (*random.pick(&TYPES), *random.pick(&SHAPES));
            let aligned = if random.chance(10) {
                "__attribute__((aligned(32)))"
            } else {
                ""
            };
            writeln!(text, "{shared} {ty} {name}{shape} {aligned};")?;
            if random.chance(95) {
                writeln!(text, "out[{index}] = (unsigned long)&{name};")?;
            }
        }
        text += "}\n";
    }
    Ok(text)
}

fn check(build: &Build) -> Outcome {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, program(build, if full() { 200 } else { 20 })?)?;
    let object = build.compile(file.path())?;
    let source = Source::new(&object);
    let mut gpu = Gpu::new()?;
    let module = gpu.load(&gcnemu::CodeObject::from_bytes(
        object.file().into(),
        &BuildOptions::new(),
    )?)?;
    let (mut located, mut used) = (0, 0);
    for kernel in object.kernels() {
        let out = gpu.upload(&[UNUSED; NAMES.len()])?;
        gpu.launch(
            &module.kernel(&kernel.name)?,
            &Launch::workgroups(&[1], &[1]).arg(out),
        )?;
        let addresses = gpu.download::<u32>(out)?;
        used += addresses
            .iter()
            .filter(|&&address| address != UNUSED)
            .count();
        for local in source
            .locals(source.places_of_function(&kernel.name)[0], 0)
            .iter()
        {
            if let Some(index) = NAMES.iter().position(|&name| name == local.name)
                && addresses[index] != UNUSED
                && !matches!(local.location, Location::Missing(_))
            {
                let wanted = Location::Lds(addresses[index].into());
                assert_eq!(local.location, wanted, "{} in {}", local.name, kernel.name);
                located += 1;
            }
        }
    }
    assert!(
        located > if build.has("-O0") { used * 3 / 4 } else { 0 },
        "{located} of {used}"
    );
    Ok(())
}
