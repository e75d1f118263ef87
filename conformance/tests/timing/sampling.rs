//! A sample must come close to the timing of everything, and leave the same results.

use gcnemu::{CodeObject, Launch};
use gcnemu_conformance::timing::Bench;
use gcnemu_conformance::{Failed, TOOLCHAIN, Trial, build_options, same, trial};
use gcnemu_device::Card;
use gcnemu_timing::{Coverage, Options};

const SOURCE: &str = "
static uint mix(uint value, uint rounds) {
    for (uint round = 0; round < rounds; round++) value = value * 1664525 + (value >> 7);
    return value;
}
kernel void even(global uint *x, uint rounds) { x[get_global_id(0)] += mix(get_global_id(0), rounds); }
kernel void rising(global uint *x, uint rounds) {
    x[get_global_id(0)] += mix(get_global_id(0), rounds * get_group_id(0) / get_num_groups(0));
}
kernel void gathering(global uint *x, uint rounds) {
    uint sum = 0, size = get_global_size(0);
    for (uint round = 0; round < rounds; round++) sum += x[size + (get_global_id(0) + round * 4160) % (1 << 22)];
    x[get_global_id(0)] += sum + 1;
}
// A compute unit holds only one.
kernel void roomy(global uint *x, uint rounds) {
    volatile local uint room[16000];
    room[get_local_id(0)] = mix(get_global_id(0), rounds);
    x[get_global_id(0)] += room[get_local_id(0)];
}
kernel void alternating(global uint *x, uint rounds) {
    if (get_group_id(0) % 2 == 0) x[get_global_id(0)] += mix(get_global_id(0), rounds);
}
kernel void falling(global uint *x, uint rounds) {
    x[get_global_id(0)] += mix(get_global_id(0), rounds - rounds * get_group_id(0) / get_num_groups(0));
}
kernel void long_first(global uint *x, uint rounds) {
    x[get_global_id(0)] += mix(get_global_id(0), get_group_id(0) == 0 ? 100 * rounds : rounds);
}
kernel void long_last(global uint *x, uint rounds) {
    x[get_global_id(0)] += mix(get_global_id(0), get_group_id(0) + 1 == get_num_groups(0) ? 100 * rounds : rounds);
}
kernel void leading(global uint *x, uint rounds) {
    x[get_global_id(0)] += mix(get_global_id(0), __builtin_amdgcn_readfirstlane(get_local_id(0)) < 64 ? rounds : 0);
}
kernel void contended(global uint *x, uint rounds) {
    for (uint round = 0; round < rounds; round++) atomic_inc(x + (mix(get_global_id(0) + round, 2) >> 28));
}
kernel void contended_late(global uint *x, uint rounds) {
    uint value = mix(get_global_id(0), rounds);
    for (uint round = 0; round < 30; round++) atomic_inc(x + (mix(value + round, 2) >> 31));
}
kernel void retrying(volatile global uint *x, uint rounds) {
    if (get_local_id(0) != 0) return;
    for (uint old = 0, seen; (seen = atomic_cmpxchg(x, old, old + 1)) != old;) old = seen;
}
kernel void ticketed(global uint *x, uint rounds) {
    x[get_global_id(0)] = mix(atomic_inc(x + get_global_id(0)), rounds);
}
// Each waits for the workgroup before it.
kernel void chained(volatile global uint *x, uint rounds) {
    uint group = get_group_id(0), before = 0, own = mix(group, rounds) | 1;
    if (get_local_id(0) != 0) return;
    while (group != 0 && !(before = x[group - 1])) {}
    x[group] = (before + own) | 1;
}
kernel void clocked(global uint *x, uint rounds) {
    ulong start = __builtin_amdgcn_s_memtime();
    x[get_global_id(0) + get_global_size(0)] = mix(get_global_id(0), rounds);
    x[get_global_id(0)] = start;
}";

/// A kernel, its workgroups and rounds, what the report must say, and how far off it may be.
const CASES: &[(&str, u32, u32, &str, f64)] = &[
    ("even", 8000, 0, "only executed", 0.05),
    ("even", 100, 1500, "of the compute units", 0.05),
    ("even", 700, 300, "of the compute units", 0.1),
    ("roomy", 120, 3000, "on 1 of the compute units", 0.05),
    ("rising", 3000, 60, "only executed", 0.1),
    ("falling", 1000, 200, "differ in length", 0.1),
    ("alternating", 600, 2000, "differ in length", 0.3),
    ("long_first", 3000, 40, "differ in length", 0.05),
    ("long_last", 5000, 40, "ends last", 0.2),
    ("leading", 100, 3000, "of the compute units", 0.05),
    ("contended", 190, 40, "", 0.0),
    ("contended", 190, 200, "cannot be sampled", 0.15),
    ("retrying", 1000, 0, "cannot be sampled", 0.99),
    ("contended_late", 190, 1000, "atomics take longer", 0.99),
    ("ticketed", 3000, 20, "unchecked", 0.1),
    ("gathering", 400, 150, "of the compute units", 0.15),
    ("chained", 6000, 8, "only executed", 0.15),
    ("chained", 100, 2500, "A rough figure", 0.99),
    ("clocked", 8000, 0, "", 0.0),
];

fn compare(
    (kernel, workgroups, rounds, note, bound): (&str, u32, u32, &str, f64),
) -> Result<(), Failed> {
    let mut card = Card::open("mi300a")?;
    let figures = &mut card.figures;
    (
        figures.compute_units,
        figures.dies,
        figures.launch_microseconds,
    ) = (12, 2, 0.0);
    (figures.memory_gb_per_second, figures.l2_kib) = (170.0, 1024);
    let code = CodeObject::compile(SOURCE, &build_options("gfx942", &["-O2"]))?;
    let mut bench = Bench::new(card, &code)?;
    let mut run = |coverage| -> Result<_, Failed> {
        let (x, sample) = (bench.gpu.allocate(32 << 20)?, 30_000);
        let launch = Launch::workgroups(&[workgroups], &[128]).arg(x).arg(rounds);
        let profile = bench.profile(
            kernel,
            &launch,
            Options {
                coverage,
                sample,
                ..Options::default()
            },
        )?;
        Ok((
            profile,
            bench.gpu.bytes(x)?[..512 * workgroups as usize].to_vec(),
        ))
    };
    let [(whole, expected), (sampled, result), (skipping, _)] = [
        run(Coverage::Everything)?,
        run(Coverage::Sampled)?,
        run(Coverage::SampleOnly)?,
    ];
    same(&result, &expected)?;
    assert_eq!(whole.timed_workgroups, u64::from(workgroups));
    assert_eq!(
        sampled.timed_workgroups == whole.timed_workgroups,
        note.is_empty()
    );
    assert!(sampled.notes.concat().contains(note), "{:?}", sampled.notes);
    assert!(!(matches!(kernel, "even" | "leading") && sampled.rough));
    // Only executing the rest shows a straggler.
    let skipping_bound = if note == "ends last" { 0.99 } else { 0.1 };
    for (profile, bound) in [(sampled, bound), (skipping, bound.max(skipping_bound))] {
        let error = profile.seconds / whole.seconds - 1.0;
        assert!(error.abs() <= bound, "off by {error}: {:?}", profile.notes);
    }
    Ok(())
}

pub fn trials() -> Vec<Trial> {
    let each = |case: (&'static str, _, _, _, _)| {
        trial(
            format!("sampling::{}::{}x{}", case.0, case.1, case.2),
            TOOLCHAIN,
            move || compare(case),
        )
    };
    CASES.iter().copied().map(each).collect()
}
