//! Variables of optimised code: each has the value that its source gives it, or none.

use gcnemu::{BuildOptions, Gpu, Launch};
use gcnemu_conformance::{Trial, trial};

use crate::builds::{Build, Outcome, build};
use crate::snapshot::{self, DUMPED_REGISTERS};
use crate::variables::{is_lost, text};

#[rustfmt::skip]
static BUILDS: [Build; 4] = [
    build("registers.cl", "clang-22", "gfx942", "-O2 -g"),
    build("registers.cl", "clang-22", "gfx900", "-O1 -g -c"),
    build("registers.cl", "clang-19", "gfx90a", "-O3 -g"),
    build("registers.cl", "clang-15", "gfx906", "-O2 -g"),
];

/// In lane 5.
#[rustfmt::skip]
const OUTER: &[(&str, &str)] = &[
    ("i", "5"), ("n", "6"), ("f", "2.5"), ("wide", "42949672966"), ("uniform", "37"),
    ("fixed", "-42"), ("dead", "35"), ("narrow", "-5"), ("tiny", "44 ','"), ("d", "7.5"),
    ("pair.a", "11"), ("pair.b", "-2.5"), ("*p", "2.5"), ("in[2]", "1.0"),
];
const INNER: &[(&str, &str)] = &[("x", "6"), ("y", "36")];

pub fn trials() -> impl Iterator<Item = Trial> {
    let builds = BUILDS.iter();
    builds.map(|build| {
        trial(
            format!("registers::{}", build.name()),
            &build.tools(),
            || check(build),
        )
    })
}

fn check(build: &Build) -> Outcome {
    let (object, source) = build.load()?;
    let code = gcnemu::CodeObject::from_bytes(object.file().into(), &BuildOptions::new())?;
    let mut gpu = Gpu::new()?;
    let kernel = gpu.load(&code)?.kernel("k")?;
    let stop_dwords = 64 * 2 * DUMPED_REGISTERS;
    let (out, input) = (
        gpu.allocate(4 * 3 * stop_dwords)?,
        snapshot::input(&mut gpu)?,
    );
    gpu.launch(
        &kernel,
        &Launch::workgroups(&[1], &[64]).arg(out).arg(input).arg(6),
    )?;
    let dumped = gpu.download::<u32>(out)?;
    let mut state = snapshot::blank(object, &source);
    state.global[1] = (input.address(), gpu.bytes(input)?.into());
    let (mut found, mut wrong) = (0, Vec::new());
    for (stop, label, scope, cases) in [
        (0, "first", 0, OUTER),
        (1, "second", 0, INNER),
        (1, "second", 1, OUTER),
    ] {
        let symbol = object.symbols().iter().find(|symbol| {
            symbol.name.starts_with(label) && symbol.offset >= object.kernels()[0].entry_offset
        });
        (state.frame.offset, state.frame.scope) = (symbol.ok_or("no label")?.offset, scope);
        state.registers = dumped[stop * stop_dwords..][..stop_dwords].into();
        for &(expression, wanted) in cases {
            match text(&state, expression) {
                got if got == wanted => found += 1,
                got if is_lost(&got) => {}
                got => wrong.push(format!("{expression} at {label}: {got}, not {wanted}")),
            }
        }
    }
    assert!(wrong.is_empty() && found >= 6, "{found} found; {wrong:#?}");
    Ok(())
}
