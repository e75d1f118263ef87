//! The work-item functions on whole and partial workgroups, at each code-object version.

use gcnemu::Launch;
use gcnemu_conformance::{TARGETS, Trial, at, same, toolchain_for};

use crate::suite::{Loaded, Outcome, Suite, all, checks, each};

pub static SUITE: Suite = Suite {
    name: "grids",
    source: include_str!("grids.cl"),
    checks: checks![work_item_functions, barriers_in_partial_workgroups],
};

pub fn trials() -> Vec<Trial> {
    let options = |version| format!("-cl-std=CL2.0 -mcode-object-version={version}");
    let mut trials = Vec::new();
    for target in TARGETS {
        let at_version =
            |version| SUITE.trial_needing(toolchain_for(version), target, &options(version));
        // Unoptimised, the functions are real calls, which get the ids in fixed registers.
        let unoptimised = target
            .flat
            .then(|| SUITE.trial(target, "-cl-std=CL2.0 -O0"));
        trials.extend(target.sample(target.versions().map(at_version).chain(unoptimised)));
    }
    trials
}

fn work_item_functions(loaded: &mut Loaded) -> Outcome {
    let shapes: &[(&[u32], &[u32])] = &[
        (&[1], &[1]),
        (&[512], &[256]),
        (&[195], &[65]),
        (&[300], &[128]),
        (&[5], &[64]),
        (&[32, 32], &[16, 16]),
        (&[23, 19], &[10, 9]),
        (&[2, 200], &[1, 130]),
        (&[8, 8, 12], &[4, 4, 4]),
        (&[13, 7, 11], &[5, 3, 7]),
        (&[1, 2, 100], &[1, 1, 70]),
    ];
    all(shapes.iter().map(|(global, block)| {
        describe(loaded, global, block).map_err(at(format!("{global:?} in groups of {block:?}")))
    }))
}

fn describe(loaded: &mut Loaded, global: &[u32], block: &[u32]) -> Outcome {
    let pad = |sizes: &[u32]| [0, 1, 2, 3].map(|d| sizes.get(d).copied().unwrap_or(1));
    let (size, group) = (pad(global), pad(block));
    let mut want = Vec::new();
    for linear in 0..size.iter().product() {
        let id = [
            linear % size[0],
            linear / size[0] % size[1],
            linear / size[0] / size[1],
            0,
        ];
        let local = [0, 1, 2, 3].map(|d| id[d] % group[d]);
        let actual = [0, 1, 2, 3].map(|d| group[d].min(size[d] - (id[d] - local[d])));
        // ROCm's library numbers a partial workgroup as if it were whole.
        let local_linear = (local[2] * group[1] + local[1]) * group[0] + local[0];
        want.extend([global.len() as u32, linear, local_linear]);
        for d in 0..4 {
            want.extend([
                id[d],
                local[d],
                id[d] / group[d],
                size[d],
                actual[d],
                group[d],
            ]);
            want.extend([size[d].div_ceil(group[d]), 0]);
        }
    }
    let records = loaded.zeros::<u32>(want.len())?;
    let launch = Launch::work_items(global, block).arg(records);
    loaded.launch("describe", launch.arg(size[0]).arg(size[1]))?;
    same(&loaded.gpu.download::<u32>(records)?, &want)
}

fn barriers_in_partial_workgroups(loaded: &mut Loaded) -> Outcome {
    all([(600, 256), (257, 256), (330, 100)]
        .into_iter()
        .map(|(items, group)| {
            let mirrored = |id: u32| {
                let first = id / group * group;
                (first + group).min(items) - 1 - (id - first)
            };
            same(
                &loaded.map::<u32>("mirror", (items, group), vec![])?,
                &each(items, mirrored),
            )
        }))
}
