//! Each AMDGPU directive's output, errors and warnings, from the cases in kernel_directives.txt.

use gcnemu_conformance::{Failed, Trial, at, trial};

use crate::directives::Case;

const KERNEL: &str = ".amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1";
const ENTRY: &str = ".name: k
    .symbol: k.kd
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 1
    .vgpr_count: 1
    .max_flat_workgroup_size: 64";

pub fn trials() -> Vec<Trial> {
    let cases = include_str!("kernel_directives.txt").split("\n== ").skip(1);
    let to_trial = |(index, case): (usize, &'static str)| {
        let name = format!("kernel_directives::{index}");
        trial(name, &["llvm-mc-14", "llvm-mc-22"], move || {
            check(case).map_err(at(case))
        })
    };
    cases.enumerate().map(to_trial).collect()
}

fn check(case: &str) -> Result<(), Failed> {
    let (heading, body) = case.split_once('\n').ok_or("an empty case")?;
    let words = Vec::from_iter(heading.split(' '));
    let (said, source): (Vec<_>, Vec<_>) = body.lines().partition(|it| it.starts_with(['!', '?']));
    let source = source.join("\n").replace("KERNEL", KERNEL);
    Case {
        source: source.replace("ENTRY", ENTRY) + "\n",
        target: words[0].parse()?,
        version: words[1].parse().ok(),
        said: said.iter().map(|line| &line[2..]).collect(),
        unlike_llvm: heading.ends_with("unlike LLVM"),
    }
    .check()
}
