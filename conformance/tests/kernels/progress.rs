//! Waves and workgroups that wait for one another make progress, as they do on hardware.

use gcnemu::Argument;
use gcnemu_conformance::{TARGETS, Trial, at, same};

use crate::suite::{Loaded, Outcome, Suite, all, checks, each};

static SUITE: Suite = Suite {
    name: "progress",
    source: include_str!("progress.cl"),
    checks: checks![
        look_back_scan,
        grid_barrier,
        waves_that_spin,
        waves_that_end_early
    ],
};

pub fn trials() -> Vec<Trial> {
    TARGETS
        .iter()
        .map(|target| SUITE.trial(target, "-O2"))
        .collect()
}

/// Runs a kernel that takes a zeroed word for each workgroup, on several numbers of threads.
fn cooperate(loaded: &mut Loaded, kernel: &str, want: &[u32]) -> Outcome {
    all([1, 2, 5].into_iter().map(|threads| {
        loaded.gpu.set_threads(threads);
        let words = Argument::Buffer(loaded.zeros::<u32>(want.len() / 128)?);
        let got = loaded.map::<u32>(kernel, (want.len() as u32, 128), vec![words])?;
        same(&got, want).map_err(at(format!("{threads} threads")))
    }))
}

fn look_back_scan(loaded: &mut Loaded) -> Outcome {
    let mut sum = 0;
    let want = each(1000 * 128, |id| {
        sum += id % 13;
        sum
    });
    cooperate(loaded, "look_back", &want)
}

fn grid_barrier(loaded: &mut Loaded) -> Outcome {
    let items = 24 * 128;
    cooperate(
        loaded,
        "grid_barrier",
        &each(items, |id| (id + 900) % items + 4 * id),
    )
}

fn waves_that_spin(loaded: &mut Loaded) -> Outcome {
    let token = |id: u32| {
        (id % 256 / 64 + 1..4)
            .rev()
            .fold(1, |token, wave| 2 * token + wave)
    };
    same(
        &loaded.map::<u32>("relay", (768, 256), vec![])?,
        &each(768, token),
    )
}

fn waves_that_end_early(loaded: &mut Loaded) -> Outcome {
    // Each round adds the last wave's value, which doubles each time.
    let value = |id: u32| id % 256 + ((id % 256) | 192) * ((1 << (id % 256 / 64)) - 1);
    same(
        &loaded.map::<u32>("leave_early", (768, 256), vec![])?,
        &each(768, value),
    )
}
