//! Whatever `clang -S` prints assembles to what llvm-mc makes of it, and links as ld.lld links that.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use gcnemu::{BuildOptions, CodeObject, Gpu};
use gcnemu_compile::{Source, compile};
use gcnemu_conformance::everyday::{KERNELS, Size};
use gcnemu_conformance::{Failed, Random, TARGETS, Trial, at, full, trial};
use gcnemu_isa_decode::Target;

use crate::summary::{Summary, linked, lld, llvm, ours};

const EVERYDAY: &str = "src/everyday/kernels.cl";

/// One way to build one of the example programs, or the benchmark's kernels.
#[derive(Clone)]
pub struct Build {
    path: PathBuf,
    target: Target,
    /// Of LLVM.
    release: u32,
    pub version: u32,
    level: &'static str,
    pub debug: bool,
}

fn sources() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths = root.join("../programs").read_dir().unwrap();
    let paths = paths.map(|entry| entry.unwrap().path());
    let mut paths = Vec::from_iter(paths.filter(|it| it.extension() == Some("cl".as_ref())));
    paths.sort();
    paths.push(root.join(EVERYDAY));
    paths
}

/// gfx6 and gfx7 have no built-in functions for halves, and clang 15 cannot sample on gfx90a.
fn builds_for(path: &Path, target: &str, release: u32) -> bool {
    let source = fs::read_to_string(path).unwrap();
    let extensions = gcnemu_compile::extensions(target.parse::<Target>().unwrap().processor);
    let lacks_halves = source.contains("cl_khr_fp16") && !extensions.contains(&"cl_khr_fp16");
    let lacks_samples = source.contains("read_image") && (target, release) == ("gfx90a", 15);
    !lacks_halves && !lacks_samples
}

impl Build {
    /// In a full run every source with every clang on every target, and otherwise `per_target` of
    /// those. Code-object versions, `-O0` and `-g` take turns.
    pub fn sample(seed: u64, per_target: usize) -> Vec<Build> {
        let (paths, mut random, mut builds) = (sources(), Random::new(seed), Vec::new());
        for chip in TARGETS {
            let mut clangs = vec![(22, 4..=6)];
            clangs.extend((chip.name != "gfx950").then_some((19, 4..=5)));
            clangs.extend(chip.old_clang.then(|| (15, *chip.versions().start()..=4)));
            let pairs =
                (0..paths.len()).flat_map(|path| (0..clangs.len()).map(move |it| (path, it)));
            let mut pairs = Vec::from_iter(pairs);
            if !full() {
                let turns = (chip.index()..).take(per_target);
                pairs = Vec::from_iter(
                    turns.map(|it| (random.below(paths.len() - 1), it % clangs.len())),
                );
            }
            pairs.retain(|&(path, clang)| builds_for(&paths[path], chip.name, clangs[clang].0));
            for (path, clang) in pairs {
                let (release, versions) = clangs[clang].clone();
                let (versions, turn) = (Vec::from_iter(versions), path + clang + chip.index());
                builds.push(Build {
                    path: paths[path].clone(),
                    target: chip.name.parse().unwrap(),
                    release,
                    version: *random.pick(&versions),
                    level: ["-O2", "-O0"][turn / 2 % 2],
                    debug: turn % 2 == 1,
                });
            }
        }
        builds
    }

    /// A process keeps the clang that it first chooses, so each build gets a process of its own.
    pub fn trial(self, suite: &str, check: fn(&Build) -> Result<(), Failed>) -> Trial {
        let (program, release) = (self.path.file_stem().unwrap().display(), self.release);
        let (target, version, level) = (self.target, self.version, self.level);
        let debug = if self.debug { "-g" } else { "" };
        let name =
            format!("{suite}::{target}::{program}::clang-{release}-v{version}{level}{debug}");
        let [clang, lld, mc] = ["clang", "ld.lld", "llvm-mc"].map(|it| format!("{it}-{release}"));
        let tools = [
            &clang.clone(),
            &lld,
            &mc,
            "llvm-mc-19",
            "llvm-mc-22",
            "ld.lld-22",
        ];
        trial(name.clone(), &tools, move || {
            if env::var("GCNEMU_CLANG").is_ok_and(|chosen| chosen == clang) {
                return check(&self);
            }
            let mut again = Command::new(env::current_exe()?);
            let output = again
                .args(["--exact", &name])
                .env("GCNEMU_CLANG", clang)
                .output()?;
            let said =
                String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            said.contains("ok. 1 passed")
                .then_some(())
                .ok_or(said.into())
        })
    }

    pub fn compile(&self, options: &[&str]) -> Result<Vec<u8>, Failed> {
        let mut all = vec![format!("-mcode-object-version={}", self.version)];
        all.extend(self.debug.then(|| "-g".to_owned()));
        all.extend([self.level].iter().chain(options).map(|&it| it.to_owned()));
        Ok(compile(Source::File(&self.path), self.target, &all)?.bytes)
    }
}

pub fn trials() -> Vec<Trial> {
    let mut builds = Build::sample(1, 2);
    if !full() {
        builds.push(Build {
            path: sources().pop().unwrap(),
            level: "-O2",
            ..builds[0].clone()
        });
    }
    (builds.into_iter().map(|it| it.trial("compiled", check))).collect()
}

fn check(build: &Build) -> Result<(), Failed> {
    let source = String::from_utf8(build.compile(&["-S"])?)?;
    let (target, version) = (build.target, Some(build.version));
    let tool = ["llvm-mc-15", "llvm-mc-22"][usize::from(build.version >= 4)];
    let theirs = llvm(tool, &source, target, version)?;
    let wanted = Summary::of(&theirs)?;
    assert!(!wanted.section(".text").is_empty() && !wanted.section(".note").is_empty());
    Summary::of(&ours(&source, Some(target), version)?)?.same_as(&wanted)?;

    // With no options, the file says enough.
    let linked = linked(&source)?;
    let (got, wanted) = (Summary::of(&linked)?, Summary::of(&lld(&theirs)?)?);
    for section in [".text", ".rodata", ".data", ".note"] {
        got.same_section(&wanted, section).map_err(at("linked"))?;
    }
    let mut gpu = Gpu::new()?;
    let module = gpu.load(&CodeObject::from_bytes(linked, &BuildOptions::new())?)?;
    for kernel in KERNELS.iter().filter(|_| build.path.ends_with(EVERYDAY)) {
        let workload = (kernel.workload)(Size::Test);
        let (result, _) = workload.run(&mut gpu, &module, kernel.name)?;
        workload.check(&result).map_err(at(kernel.name))?;
    }
    Ok(())
}
