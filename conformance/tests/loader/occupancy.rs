//! Occupancy, against the comment that clang prints after each kernel.

use std::fmt::Write;

use gcnemu_conformance::{Random, Trial, full, trial};
use gcnemu_device::{Limits, Resources, occupancy};
use gcnemu_isa_decode::{Generation, Processor};

use crate::support::*;

pub fn trials() -> Vec<Trial> {
    let names = [
        "gfx600", "gfx701", "gfx803", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950",
    ];
    let one = |name| {
        trial(format!("occupancy::{name}"), LLVM, move || {
            against_clang(name)
        })
    };
    names.map(one).into()
}

fn against_clang(name: &str) -> Outcome {
    let processor = Processor::named(name).ok_or("unknown processor")?;
    let limits = Limits::of(processor);
    let mut random = Random::new(processor.elf_machine().into());
    let (mut source, mut sizes) = (String::new(), Vec::new());
    for index in 0..if full() { 400 } else { 60 } {
        let size = *random.pick(&[32, 64, 64, 128, 192, 256, 256, 320, 576, 1024]);
        let (vgpr, sgpr) = (random.below(256) >> random.below(4), random.below(96));
        let room_for_agprs = processor.generation() >= Generation::Cdna1 && size <= 256;
        let agpr = match room_for_agprs && random.chance(40) {
            true => format!(", \"a{}\"", random.below(200)),
            false => String::new(),
        };
        let lds =
            1 + (random.below(limits.max_lds_bytes_per_workgroup as usize) >> random.below(7));
        writeln!(
            source,
            "__attribute__((reqd_work_group_size({size}, 1, 1))) kernel void k{index}(int i) {{
                volatile local char tile[{lds}];
                tile[i] = 0;
                __asm volatile(\"\" ::: \"v{vgpr}\", \"s{sgpr}\"{agpr});
            }}"
        )?;
        sizes.push(size);
    }
    let listing = String::from_utf8(build(&source, name, &["-S", "-w"])?)?;
    let comments: Vec<&str> = listing.split("; Kernel info:").skip(1).collect();
    assert_eq!(comments.len(), sizes.len());
    let mut differences = Vec::new();
    for (comment, workgroup_size) in comments.into_iter().zip(sizes) {
        let figure = |key: &str| {
            let value = comment.split_once(&format!("; {key}: ")).unwrap().1;
            value.split_whitespace().next().unwrap().parse().unwrap()
        };
        let resources = Resources {
            vgprs: figure("NumVGPRsForWavesPerEU"),
            sgprs: figure("NumSGPRsForWavesPerEU"),
            lds_bytes: figure("LDSByteSize"),
            workgroup_size,
        };
        let (ours, theirs) = (occupancy(processor, resources), figure("Occupancy"));
        // clang does not notice when the registers hold less than one whole workgroup.
        let too_few = 4 * 64 * theirs < workgroup_size;
        if ours.waves_per_simd != if too_few { 0 } else { theirs } {
            differences.push(format!("{resources:?}: {ours:?}, but clang says {theirs}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    Ok(())
}
