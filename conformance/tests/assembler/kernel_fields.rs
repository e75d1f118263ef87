//! Seeded `.amdhsa_kernel` and `.amd_kernel_code_t` blocks and every ELF header, against llvm-mc.

use std::collections::BTreeSet;

use gcnemu_conformance::{Failed, Random, Trial, at, full, run_tool, tool_text, trial};
use gcnemu_isa_decode::{Feature, Generation, Processor, Target};

use crate::summary::{Summary, llvm, llvm_options, ours};

const NEW: &str = "llvm-mc-22";
const OLD: &str = "llvm-mc-14";

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        trial("kernel_fields::version_2", &[OLD], version_2),
        trial("kernel_fields::headers", &[OLD, NEW], headers),
    ];
    let sample = "gfx600 gfx701 gfx802 gfx810 gfx900:xnack- gfx908 gfx90a gfx942:xnack- gfx950";
    let targets = match full() {
        true => targets(),
        false => sample.split(' ').map(|it| it.parse().unwrap()).collect(),
    };
    for target in targets {
        let name = format!("kernel_fields::{target}");
        trials.push(trial(name, &[NEW], move || descriptors(target)));
    }
    trials
}

/// All that LLVM 22 knows, with each setting of xnack.
fn targets() -> Vec<Target> {
    let processors = Processor::all().filter(|it| !it.has(Feature::EarlyCdna3));
    let with_modes = |processor: Processor| {
        let modes = [None, Some(false), Some(true)].into_iter();
        let modes = modes.take(if processor.has_xnack() { 3 } else { 1 });
        modes.map(move |xnack| Target {
            processor,
            xnack,
            sramecc: xnack.filter(|_| processor.has_sramecc()).map(|on| !on),
        })
    };
    processors.flat_map(with_modes).collect()
}

/// The first word of each line inside a block, as LLVM prints it.
fn printed_fields(tool: &str, options: &[&str], block: &str) -> Result<Vec<String>, Failed> {
    let options = [options, &["-triple=amdgcn-amd-amdhsa"]].concat();
    let text = tool_text(tool, options, block)?;
    let fields = text.lines().filter_map(|line| line.strip_prefix("\t\t"));
    Ok(Vec::from_iter(
        fields.filter_map(|it| it.split(' ').next().map(String::from)),
    ))
}

fn descriptor_fields() -> Result<Vec<String>, Failed> {
    let block = ".amdhsa_kernel k\n.amdhsa_next_free_vgpr 4\n.amdhsa_next_free_sgpr 0\n\
                 .amdhsa_accum_offset 4\n.end_amdhsa_kernel\n";
    let mut fields = BTreeSet::from([".amdhsa_wavefront_size32".to_owned()]);
    for processor in ["-mcpu=gfx90a", "-mcpu=gfx942"] {
        fields.extend(printed_fields(NEW, &[processor], block)?);
    }
    assert!(fields.len() > 40);
    Ok(fields.into_iter().collect())
}

fn random_block(random: &mut Random, fields: &[String], target: Target, index: usize) -> String {
    let unified = target.processor.generation() >= Generation::Cdna2;
    let mut block = format!("k{index}:\n.amdhsa_kernel k{index}\n");
    for field in fields {
        let (percent, value) = match &field[".amdhsa_".len()..] {
            "next_free_vgpr" => (99, random.below(if unified { 540 } else { 270 })),
            "next_free_sgpr" if random.chance(30) => (99, 88 + random.below(18)),
            "next_free_sgpr" => (99, random.below(90)),
            "accum_offset" if !unified => (1, 4),
            "accum_offset" => (99, 4 * random.below(67) + random.below(30) / 29),
            "user_sgpr_count" => (20, random.below(34)),
            "kernarg_size" => (40, random.below(100)),
            name if name.contains("preload") => (if unified { 25 } else { 1 }, random.below(18)),
            name if name.ends_with("fixed_size") => (40, random.u64() as usize % (9 << 29)),
            name if name.starts_with("reserve") => (30, random.below(2)),
            "wavefront_size32" => (1, 0),
            _ if random.chance(12) => (10, random.below(5)),
            _ => (10, random.below(2)),
        };
        if random.chance(percent) {
            block += &format!("{field} {value}\n");
        }
    }
    block + ".end_amdhsa_kernel\n"
}

fn descriptors(target: Target) -> Result<(), Failed> {
    let (fields, mut random) = (descriptor_fields()?, Random::new(7));
    let count = if full() { 1500 } else { 300 };
    let blocks =
        Vec::from_iter((0..count).map(|it| random_block(&mut random, &fields, target, it)));
    // A blank line ends each block, since LLVM reports some errors at the next token.
    let output = run_tool(NEW, llvm_options(target, None), blocks.join("\n"))?;
    let errors = String::from_utf8(output.stderr)?;
    let line_of = |error: &str| {
        error
            .strip_prefix("<stdin>:")?
            .split(':')
            .next()?
            .parse()
            .ok()
    };
    let refused: BTreeSet<usize> = errors.lines().filter_map(line_of).collect();
    let (mut first_line, mut accepted) = (1, Vec::new());
    for block in blocks {
        let lines = first_line..first_line + block.lines().count() + 1;
        first_line = lines.end;
        match (
            refused.range(lines).next(),
            ours(&block, Some(target), None),
        ) {
            (None, Ok(_)) => accepted.push(block),
            (Some(_), Err(_)) => {}
            (None, Err(error)) => return Err(at(block)(error)),
            (Some(_), Ok(_)) => return Err(format!("LLVM refuses this:\n{block}").into()),
        }
    }
    assert!((count / 10..count * 9 / 10).contains(&accepted.len()));
    agree(NEW, &accepted.concat(), target, None)
}

fn agree(tool: &str, source: &str, target: Target, version: Option<u32>) -> Result<(), Failed> {
    let wanted = Summary::of(&llvm(tool, source, target, version)?)?;
    Summary::of(&ours(source, Some(target), version)?)?.same_as(&wanted)
}

/// Each field in turn gets each of its bits set, and some more.
fn version_2() -> Result<(), Failed> {
    let (start, end) = (".amd_kernel_code_t\n", ".end_amd_kernel_code_t\n");
    let options = ["-mcpu=gfx900", "--amdhsa-code-object-version=2"];
    let mut fields = printed_fields(OLD, &options, &[start, end].concat())?;
    assert!(fields.len() > 60);
    let gfx10 = ["wgp_mode", "mem_ordered", "fwd_progress", "size32"];
    fields.retain(|field| !gfx10.iter().any(|it| field.ends_with(it)));
    let first = "vgprs sgprs priority float_mode priv dx10_clamp debug_mode ieee_mode wgp_mode \
                 mem_ordered fwd_progress";
    let second = "scratch_en user_sgpr trap_handler tgid_x_en tgid_y_en tgid_z_en tg_size_en \
                  tidig_comp_cnt excp_en_msb lds_size excp_en";
    for (word, names) in [(1, first), (2, second)] {
        let names = names.split_whitespace();
        fields.extend(names.map(|it| format!("compute_pgm_rsrc{word}_{it}")));
    }
    let mut source = String::new();
    for field in fields {
        for value in [0, 1, -1, 0x1234_5678_9abc_def2_i64] {
            source += &format!("{start}{field} = {value}\n{end}");
        }
    }
    (["gfx700", "gfx810", "gfx90c"].iter())
        .try_for_each(|it| agree(OLD, &source, it.parse()?, Some(2)))
}

fn headers() -> Result<(), Failed> {
    const SYMBOLS: &str = ".long .amdgcn.gfx_generation_number, .amdgcn.gfx_generation_minor, \
                           .amdgcn.gfx_generation_stepping\n";
    const NOTES: &str = ".hsa_code_object_version 2, 1\n.hsa_code_object_isa\n\
        .long .option.machine_version_major, .option.machine_version_minor, \
        .option.machine_version_stepping\n";
    for (index, target) in targets().into_iter().enumerate() {
        let name = target.processor.name();
        let is_new = name.contains("generic") || target.processor.generation() > Generation::Cdna2;
        let versions = Vec::from_iter(if is_new { 4..=6 } else { 2..=6 });
        let one = [versions[index % versions.len()]];
        for &version in if full() { &versions[..] } else { &one } {
            let source = if version == 2 { NOTES } else { SYMBOLS };
            let tool = if version < 4 { OLD } else { NEW };
            agree(tool, source, target, Some(version))
                .map_err(at(format!("{target} v{version}")))?;
        }
    }
    Ok(())
}
