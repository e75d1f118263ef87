//! Real code: what three releases of clang make of kernels.cl, the example programs, and rocRAND.

use std::path::Path;
use std::{env, fs};

use gcnemu_compile::{Source, compile};
use gcnemu_conformance::{Failed, TARGETS, TOOLCHAIN, Trial, full, tool_output, trial};
use gcnemu_isa_decode::{Target, TargetError};
use gcnemu_object::bundle::Bundles;

use super::is_between;
use super::walk::Tally;

type Walker = Box<dyn FnOnce(&mut Tally) -> Result<(), Failed> + Send>;

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    let mut add = |name: String, tools: &[&str], run: Walker| {
        trials.push(trial(name.clone(), tools, move || {
            let mut tally = Tally::default();
            run(&mut tally)?;
            tally.finish(&name)
        }));
    };
    for chip in TARGETS {
        let name = chip.name;
        let target = without_xnack(name);
        let old = [(19, name != "gfx950"), (15, chip.old_clang)];
        let old = old.into_iter().filter(|it| it.1 && full()).map(|it| it.0);
        for release in old.chain([22]) {
            let clang = format!("clang-{release}");
            add(
                format!("kernels::{name}::{clang}"),
                &[&clang],
                Box::new(move |tally| kernels(target, release, tally)),
            );
        }
        // Some of the programs need `half`.
        if full() && is_between(name, "gfx803", "gfx950") {
            add(
                format!("programs::{name}"),
                TOOLCHAIN,
                Box::new(move |tally| programs(target, tally)),
            );
        }
    }
    let path = format!("/usr/lib/{}-linux-gnu/librocrand.so.1", env::consts::ARCH);
    add(
        "rocrand".into(),
        &[&path.clone()],
        Box::new(move |tally| rocrand(&path, tally)),
    );
    trials
}

/// LLVM pads replay clauses unless XNACK is off.
pub fn without_xnack(name: &str) -> Target {
    let mut target: Target = name.parse().unwrap();
    target.xnack = target.processor.has_xnack().then_some(false);
    target
}

/// kernels.cl as a relocatable object.
pub fn build_kernels(target: Target, release: u32, level: &str) -> Result<Vec<u8>, Failed> {
    let place = TARGETS
        .iter()
        .filter(|it| is_between(it.name, "gfx600", target.processor.name()));
    let defined = String::from_iter(place.map(|it| format!(" -DSINCE_{}", it.name)));
    let arguments = format!(
        "-x cl -cl-std=CL1.2 -cl-no-stdinc -target amdgcn-amd-amdhsa -mcpu={target} -nogpulib \
         -cl-fp32-correctly-rounded-divide-sqrt {level}{defined} -c - -o -"
    );
    let clang = format!("clang-{release}");
    tool_output(clang, arguments.split(' '), include_str!("kernels.cl"))
}

fn kernels(target: Target, release: u32, tally: &mut Tally) -> Result<(), Failed> {
    let levels: &[&str] = if full() { &["-O2", "-O0"] } else { &["-O2"] };
    for level in levels {
        tally.add(&build_kernels(target, release, level)?, release)?;
    }
    assert!(tally.needed > 0);
    Ok(())
}

fn programs(target: Target, tally: &mut Tally) -> Result<(), Failed> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut paths = vec![root.join("src/everyday/kernels.cl")];
    for entry in root.join("../programs").read_dir()? {
        paths.push(entry?.path());
    }
    for path in paths
        .iter()
        .filter(|it| it.extension() == Some("cl".as_ref()))
    {
        tally.add(&compile(Source::File(path), target, &[])?.bytes, 22)?;
    }
    Ok(())
}

fn rocrand(path: &str, tally: &mut Tally) -> Result<(), Failed> {
    let file = fs::read(path)?;
    let bundles = Bundles::find(&file)?.ok_or("no bundles")?;
    for name in bundles.targets()? {
        let target = match name.parse::<Target>() {
            Err(TargetError::Wave32(_)) => continue,
            parsed => parsed?,
        };
        if full() || name == "gfx90a:xnack+" {
            for bytes in bundles.code_objects(target)? {
                tally.add(&bytes, 15)?;
            }
        }
    }
    Ok(())
}
