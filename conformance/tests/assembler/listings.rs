//! A listing assembles, with ours and with llvm-mc 19 and 22, to the bytes that it was made from.

use std::{env, fs};

use gcnemu_asm::disassemble;
use gcnemu_compile::{Source, compile};
use gcnemu_conformance::{Failed, Random, TARGETS, Trial, at, full, same, toolchain_for, trial};
use gcnemu_isa_decode::{Generation, Target, decode};
use gcnemu_object::bundle::Bundles;
use gcnemu_object::{CodeObject, Kernel};

use crate::compiled::Build;
use crate::summary::{Summary, linked, lld, llvm, ours};

const LLVM: [&str; 2] = ["llvm-mc-22", "llvm-mc-19"];

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        trial("listings::odd_names", &LLVM, odd_names),
        trial("listings::odd_layout", &LLVM, odd_layout),
    ];
    for version in [2, 3, 4, 6] {
        let name = format!("listings::pointers::v{version}");
        let tools = [toolchain_for(version), &LLVM, &["ld.lld-22"]].concat();
        trials.push(trial(name, &tools, move || pointers(version)));
    }
    for build in Build::sample(2, 1)
        .into_iter()
        .step_by(if full() { 5 } else { 1 })
    {
        trials.push(build.trial("listings", compiled));
    }
    for target in TARGETS {
        let name = format!("listings::random_words::{}", target.name);
        trials.push(trial(name, &LLVM, || random_words(target.name.parse()?)));
    }
    let library = format!("/usr/lib/{}-linux-gnu/librocrand.so.1", env::consts::ARCH);
    let targets = "gfx90a:xnack- gfx803 gfx900:xnack- gfx906:xnack- gfx908:xnack- gfx90a:xnack+";
    for target in targets.split(' ').take(if full() { 6 } else { 1 }) {
        let (name, path) = (format!("listings::rocrand::{target}"), library.clone());
        let tools = [&LLVM[..], &[&library, "ld.lld-22"]].concat();
        trials.push(trial(name, &tools, move || rocrand(&path, target.parse()?)));
    }
    trials
}

/// Gives the listing, once each assembler has made the same code and kernels of it.
fn round_trip(bytes: &[u8]) -> Result<String, Failed> {
    let object = CodeObject::parse(bytes)?;
    let listing = disassemble(std::slice::from_ref(&object), None)?;
    let (target, original) = (object.target(), Summary::of(bytes)?);
    let mut results = vec![("gcnemu", ours(&listing, None, None)?)];
    let known = if target.processor.generation() < Generation::Cdna4 {
        2
    } else {
        1
    };
    for tool in &LLVM[..known] {
        results.push((tool, llvm(tool, &listing, target, None)?));
    }
    for (tool, bytes) in results {
        let again = Summary::of(&bytes)?;
        again.same_section(&original, ".text").map_err(at(tool))?;
        // These versions of LLVM make no version 2 object, only its bytes.
        if object.version() > 2 || tool == "gcnemu" {
            same_kernels(&CodeObject::parse(&bytes)?, &object).map_err(at(tool))?;
            again.same_section(&original, ".note").map_err(at(tool))?;
            if !object.is_linked() {
                again.same_section(&original, ".rodata").map_err(at(tool))?;
                let relocations = |it: &Summary| it.relocations.iter().cloned().collect::<Vec<_>>();
                let mut wanted = relocations(&original);
                wanted.retain(|it| !it.starts_with(".eh_frame") && !it.starts_with(".debug"));
                same(&relocations(&again), &wanted).map_err(at(tool))?;
            }
        }
    }
    if object.is_linked() {
        let theirs = lld(&llvm(LLVM[0], &listing, target, None)?)?;
        let results = [("gcnemu", linked(&listing)?), ("ld.lld", theirs)];
        for (tool, bytes) in &results[..if object.version() > 2 { 2 } else { 1 }] {
            for section in [".text", ".rodata"] {
                let agreement = Summary::of(bytes)?.same_section(&original, section);
                agreement.map_err(at(format!("linked by {tool}")))?;
            }
        }
    }
    Ok(listing)
}

fn same_kernels(got: &CodeObject, wanted: &CodeObject) -> Result<(), Failed> {
    let kernels = |object: &CodeObject| {
        let comparable = |kernel: &Kernel| {
            let mut descriptor =
                object.contents()[kernel.descriptor_offset as usize..][..64].to_vec();
            descriptor.drain(16..24);
            let entry = kernel.entry_offset - object.executable()[0].start;
            (
                kernel.name.clone(),
                descriptor,
                entry,
                kernel.arguments.clone(),
            )
        };
        Vec::from_iter(object.kernels().iter().map(comparable))
    };
    assert_eq!(got.target(), wanted.target());
    same(&kernels(got), &kernels(wanted))
}

/// Fails if code has anything but instructions and padding, or a descriptor is not in fields.
fn is_readable(listing: &str, version: u32) -> Result<(), Failed> {
    let code = listing
        .split("\t.section ")
        .filter(|it| it.starts_with(".text"));
    let mut data = code
        .flat_map(str::lines)
        .filter(|line| line.starts_with("\t.long"));
    // For gfx90a, clang 22 sets cache bits in `buffer_wbl2` that no assembler can spell.
    let is_excused =
        |it: &str| it.starts_with("\t.long 0x00000000 ;") || it.contains("; buffer_wbl2");
    if let Some(line) = data.find(|it| version > 2 && !is_excused(it)) {
        return Err(format!("data in code: {line}").into());
    }
    assert!(!listing.contains("; .amdhsa_") && !listing.contains("@note"));
    Ok(())
}

fn compiled(build: &Build) -> Result<(), Failed> {
    for options in [&[][..], &["-c"]] {
        is_readable(&round_trip(&build.compile(options)?)?, build.version)?;
    }
    Ok(())
}

/// Global variables, pointers to them and to functions, and call frames.
fn pointers(version: u32) -> Result<(), Failed> {
    let source = Source::Text(include_str!("../kernels/pointers.cl"));
    for linking in ["-fvisibility=default", "-fasynchronous-unwind-tables", "-c"] {
        let version = format!("-mcode-object-version={version}");
        let options = ["-cl-std=CL2.0", &version, linking].map(String::from);
        let compiled = compile(source, "gfx900".parse()?, &options)?;
        round_trip(&compiled.bytes).map_err(at(linking))?;
    }
    Ok(())
}

fn rocrand(path: &str, target: Target) -> Result<(), Failed> {
    let file = fs::read(path)?;
    let bundles = Bundles::find(&file)?.ok_or("no bundles")?;
    let mut lines = 0;
    for bytes in bundles.code_objects(target)? {
        let listing = round_trip(&bytes)?;
        is_readable(&listing, 4)?;
        lines += listing.lines().count();
    }
    assert!(lines > 40_000);
    Ok(())
}

/// Mostly instructions, with fields that no compiler would set, and some that are none.
fn random_words(target: Target) -> Result<(), Failed> {
    let (mut random, mut source) = (Random::new(3), String::new());
    let (count, mut instructions) = (if full() { 100_000 } else { 2_000 }, 0);
    while instructions < count {
        let mut word = |mask: u32| {
            let sparse = random.u32() & (random.u32() | mask);
            match random.below(8) {
                0 => sparse | 0xff,
                1 => sparse & (mask | 0x3f),
                2 | 3 => sparse & (random.u32() | mask),
                _ => sparse,
            }
        };
        let words = [word(0xff00_0000) | word(0) & 1 << 31, word(0)];
        let decoded = decode(target.processor, words.map(u32::to_le_bytes).as_flattened());
        instructions += usize::from(decoded.is_ok());
        let size = decoded.map_or(random.below(20) / 19, |it| usize::from(it.size) / 4);
        source.extend(words[..size].iter().map(|word| format!(".long {word}\n")));
    }
    let listing = round_trip(&ours(&source, Some(target), None)?)?;
    assert!(listing.matches("\n\t.long").count() < count / 2);
    Ok(())
}

/// Names that look like registers, comments, directives and YAML.
fn odd_names() -> Result<(), Failed> {
    let source = include_str!("odd_names.s");
    let listing = round_trip(&llvm(LLVM[0], source, "gfx900".parse()?, None)?)?;
    is_readable(&listing, 6)?;
    // No directive can give a name these characters, so they are put into the file.
    let mut bytes = llvm(
        LLVM[0],
        &source.replace("; a", "~~~"),
        "gfx900".parse()?,
        None,
    )?;
    while let Some(at) = bytes.windows(3).position(|it| it == b"~~~") {
        bytes[at..at + 3].copy_from_slice(b"\"\n\\");
    }
    let object = CodeObject::parse(&bytes)?;
    let listing = disassemble(std::slice::from_ref(&object), None)?;
    same_kernels(&CodeObject::parse(&ours(&listing, None, None)?)?, &object)?;
    let again = llvm(LLVM[0], &listing, object.target(), None)?;
    same_kernels(&CodeObject::parse(&again)?, &object)
}

fn odd_layout() -> Result<(), Failed> {
    let source = include_str!("odd_layout.s");
    let listing = round_trip(&llvm(LLVM[0], source, "gfx700".parse()?, None)?)?;
    for line in source.lines().filter_map(|it| it.split_once("; listed: ")) {
        assert!(listing.contains(line.1), "no `{}` in:\n{listing}", line.1);
    }
    Ok(())
}
