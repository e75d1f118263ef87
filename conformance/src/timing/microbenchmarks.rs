//! Arithmetic peaks, latencies and bandwidths.

use gcnemu::{Launch, Result};

use super::{Bench, Measurement, Suite};
use crate::Random;

/// Each with what was measured.
type Cases<T, M = u32> = &'static [(T, M)];

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// With the board's own clock, in GOP/s. rocprofiler-compute for the MI210, and otherwise clpeak.
#[rustfmt::skip]
const PEAKS: [(&str, u32, Cases<&str>); 7] = [
    ("hd7970", 1125, &[("f32", 3817), ("f64", 907), ("i32", 811)]),
    ("r9-290x", 1040, &[("f32", 5691), ("f64", 723), ("i32", 1921)]),
    ("r9-nano", 1000, &[("f32", 7591), ("f64", 508), ("i32", 1428)]),
    ("mi50", 1725, &[("f32", 12_886), ("f16x2", 24_972), ("f64", 6350), ("i32", 4325)]),
    ("mi100", 1502, &[("f32", 22_817), ("f16x2", 44_961), ("f64", 11_385), ("i32", 7584)]),
    ("mi210", 1700, &[("f32", 21_009), ("f64", 20_305), ("mfma_f16", 165_168), ("mfma_f32", 41_467), ("mfma_f64", 41_564)]),
    ("mi300x", 2100, &[("f32x2", 131_544), ("f16x2", 148_628), ("f64", 68_227), ("i32", 48_532), ("mfma_f16", 1_104_167)]),
];

/// In cycles, by the size of the buffer. gpu-benches; MT4G for LDS and the scalar cache.
#[rustfmt::skip]
const LATENCIES: [(&str, &str, Cases<usize>); 10] = [
    ("mi100", "chase", &[(4 * KIB, 133), (MIB, 266), (48 * MIB, 543), (1024 * MIB, 634)]),
    ("mi210", "chase", &[(4 * KIB, 129), (MIB, 252), (48 * MIB, 587), (1024 * MIB, 691)]),
    ("mi300a", "chase", &[(4 * KIB, 116), (MIB, 213), (32 * MIB, 449), (1024 * MIB, 816)]),
    ("mi300x", "chase", &[(4 * KIB, 119), (MIB, 213), (32 * MIB, 458), (1024 * MIB, 887)]),
    ("mi100", "chase_lds", &[(KIB, 48)]),
    ("mi210", "chase_lds", &[(KIB, 48)]),
    ("mi300x", "chase_lds", &[(KIB, 52)]),
    ("mi100", "chase_scalar", &[(4 * KIB, 48)]),
    ("mi210", "chase_scalar", &[(4 * KIB, 48)]),
    ("mi300x", "chase_scalar", &[(4 * KIB, 48)]),
];

/// The size of a workgroup, and how many a compute unit holds.
const OCCUPANCIES: [(u32, u32); 4] = [(80, 1), (192, 2), (448, 2), (1024, 2)];

/// In GB/s at each of those. gpu-benches.
#[rustfmt::skip]
const STREAMS: [(&str, &str, [u32; 4]); 16] = [
    ("mi100", "init", [160, 714, 1078, 793]),
    ("mi100", "read", [122, 559, 750, 737]),
    ("mi100", "scale", [178, 700, 918, 784]),
    ("mi100", "triad", [321, 959, 772, 718]),
    ("mi210", "init", [158, 704, 1410, 1511]),
    ("mi210", "read", [115, 518, 1075, 1370]),
    ("mi210", "scale", [166, 684, 1192, 1362]),
    ("mi210", "triad", [294, 1055, 1207, 1225]),
    ("mi300a", "init", [499, 1867, 2712, 3069]),
    ("mi300a", "read", [262, 1196, 2113, 2677]),
    ("mi300a", "scale", [421, 1549, 2446, 2956]),
    ("mi300a", "triad", [748, 2318, 2691, 3034]),
    ("mi300x", "init", [639, 2735, 4081, 4801]),
    ("mi300x", "read", [338, 1494, 2907, 4199]),
    ("mi300x", "scale", [539, 1935, 3354, 3997]),
    ("mi300x", "triad", [977, 3266, 3964, 3866]),
];

/// At full occupancy. BabelStream, and clpeak for the MI50.
const OLDER_STREAMS: [(&str, &str, u32); 4] = [
    ("hd7970", "add", 220),
    ("r9-290x", "add", 272),
    ("r9-nano", "add", 426),
    ("mi50", "read", 768),
];

/// In GB/s, by the size of the buffer, where 0 is LDS. gpu-benches, rocprofiler-compute and clpeak.
#[rustfmt::skip]
const CACHES: [(&str, Cases<usize>); 3] = [
    ("mi100", &[(16 * KIB, 9099), (2 * MIB, 2673)]),
    ("mi210", &[(0, 18_232), (16 * KIB, 10_228), (2 * MIB, 5032)]),
    ("mi300x", &[(0, 65_215), (16 * KIB, 39_333), (2 * MIB, 26_955), (128 * MIB, 5546)]),
];

/// Bytes a cycle from the L1 of one compute unit of an MI210, by the stride in elements. gpu-benches.
#[rustfmt::skip]
const STRIDES: [(&str, usize, Cases<u32, f64>); 2] = [
    ("sweep_f32", 4, &[(1, 59.0), (2, 7.9), (3, 15.9), (4, 3.97), (5, 9.1)]),
    ("sweep_f64", 8, &[(1, 31.8), (4, 15.9), (5, 31.8), (8, 7.9)]),
];

fn size(bytes: usize) -> String {
    match bytes {
        0 => "LDS".into(),
        1..MIB => format!("{} KiB", bytes / KIB),
        _ => format!("{} MiB", bytes / MIB),
    }
}

pub fn all() -> Vec<Measurement> {
    let mut all = Vec::new();
    let mut add = |(suite, unit), device, benchmark, case, measured, prediction| {
        all.push(Measurement {
            suite,
            device,
            benchmark,
            case,
            measured,
            unit,
            prediction,
        });
    };
    let (rate, bandwidth) = ((Suite::Peaks, "GOP/s"), (Suite::Bandwidths, "GB/s"));
    for (device, clock_mhz, peaks) in PEAKS {
        for &(kernel, measured) in peaks {
            let predict: Box<super::Prediction> =
                Box::new(move |bench| peak(bench, kernel, clock_mhz));
            add(
                rate,
                device,
                "arithmetic",
                kernel.into(),
                measured.into(),
                predict,
            );
        }
    }
    for (device, kernel, latencies) in LATENCIES {
        for &(bytes, measured) in latencies {
            let predict = Box::new(move |bench: &mut _| latency(bench, kernel, bytes));
            add(
                (Suite::Latencies, "cycles"),
                device,
                kernel,
                size(bytes),
                measured.into(),
                predict,
            );
        }
    }
    for (device, kernel, rates) in STREAMS {
        for ((block, held), measured) in OCCUPANCIES.into_iter().zip(rates) {
            let predict = Box::new(move |bench: &mut _| stream(bench, kernel, block, held));
            add(
                bandwidth,
                device,
                kernel,
                format!("{held} × {block}"),
                measured.into(),
                predict,
            );
        }
    }
    for (device, kernel, measured) in OLDER_STREAMS {
        let predict = Box::new(move |bench: &mut _| stream(bench, kernel, 256, 10));
        add(
            bandwidth,
            device,
            kernel,
            "10 × 256".into(),
            measured.into(),
            predict,
        );
    }
    for (device, caches) in CACHES {
        for &(bytes, measured) in caches {
            let predict = Box::new(move |bench: &mut _| cache(bench, bytes));
            add(
                bandwidth,
                device,
                "caches",
                size(bytes),
                measured.into(),
                predict,
            );
        }
    }
    for (kernel, bytes, strides) in STRIDES {
        for &(stride, measured) in strides {
            let predict = Box::new(move |bench: &mut _| strided(bench, kernel, bytes, stride));
            add(
                (Suite::Bandwidths, "B/cycle"),
                "mi210",
                kernel,
                format!("stride {stride}"),
                measured,
                predict,
            );
        }
    }
    all
}

/// What `rounds` more rounds add to a launch that already has as many, in cycles and in seconds.
fn slope(bench: &mut Bench, kernel: &str, launch: Launch, rounds: i32) -> Result<[f64; 2]> {
    let shorter = bench.warm(kernel, &launch.clone().arg(rounds))?;
    let longer = bench.warm(kernel, &launch.arg(2 * rounds))?;
    Ok([
        (longer.cycles - shorter.cycles) as f64,
        longer.seconds - shorter.seconds,
    ])
}

fn full_grid(bench: &Bench, workgroups_per_unit: u32) -> (Launch, f64) {
    let workgroups = workgroups_per_unit * bench.card.figures.compute_units;
    (
        Launch::workgroups(&[workgroups], &[256]),
        256.0 * f64::from(workgroups),
    )
}

fn peak(bench: &mut Bench, kernel: &str, clock_mhz: u32) -> Result<f64> {
    const ROUNDS: i32 = 8;
    bench.card.figures.clock_mhz = clock_mhz;
    let (launch, items) = full_grid(bench, 4);
    let launch = bench.with_buffers(launch, &[16 * KIB])?;
    let each_round = match kernel {
        "mfma_f16" => 32 * 2 * 16 * 16 * 16 / 64,
        "mfma_f32" | "mfma_f64" => 32 * 2 * 16 * 16 * 4 / 64,
        "f32x2" | "f16x2" => 1024,
        _ => 512,
    };
    Ok(items * f64::from(each_round * ROUNDS) / slope(bench, kernel, launch, ROUNDS)?[1] / 1e9)
}

fn latency(bench: &mut Bench, kernel: &str, bytes: usize) -> Result<f64> {
    const ROUNDS: usize = 512;
    const LINE: usize = 128;
    let (buffer, mut random) = (bench.gpu.allocate(bytes)?, Random::new(1));
    let count = (bytes / LINE).min(64 * ROUNDS);
    let spacing = bytes / LINE / count;
    let mut links =
        Vec::from_iter((0..count).map(|at| (at * spacing + random.below(spacing)) * LINE));
    (1..count).for_each(|at| links.swap(at, random.below(at + 1)));
    for (at, &link) in links.iter().enumerate() {
        let next = buffer.address() + links[(at + 1) % count] as u64;
        bench.gpu.bytes_mut(buffer)?[link..][..8].copy_from_slice(&next.to_le_bytes());
    }
    let launch = bench.with_buffers(Launch::workgroups(&[1], &[1]), &[8])?;
    let launch = launch.arg(buffer.address() + links[0] as u64);
    Ok(slope(bench, kernel, launch, ROUNDS as i32)?[0] / (32 * ROUNDS) as f64)
}

fn stream(bench: &mut Bench, kernel: &str, block: u32, held: u32) -> Result<f64> {
    let workgroups = (1 << 28) / block;
    let bytes = 8 * (workgroups * block) as usize;
    // LDS that nobody uses limits the occupancy.
    let unused = if held > 2 { 0 } else { (48 << 10) / held };
    let launch = bench.with_buffers(
        Launch::workgroups(&[workgroups], &[block]).shared(unused),
        &[bytes; 4],
    )?;
    let arrays = ["", "read", "scale", "add", "triad"]
        .iter()
        .position(|&it| it == kernel);
    Ok((arrays.unwrap_or(1) * bytes) as f64 / bench.warm(kernel, &launch)?.seconds / 1e9)
}

fn cache(bench: &mut Bench, bytes: usize) -> Result<f64> {
    const ROUNDS: i32 = 12;
    let (launch, items) = full_grid(bench, 4);
    let [_, seconds] = if bytes == 0 {
        let launch = bench.with_buffers(launch, &[4])?;
        slope(bench, "sweep_lds", launch, ROUNDS)?
    } else {
        let launch = bench.with_buffers(launch, &[4, bytes])?;
        slope(
            bench,
            "sweep_f32",
            launch.arg(bytes as u32 / 4 - 1).arg(1u32),
            ROUNDS,
        )?
    };
    Ok(items * f64::from(16 * 4 * ROUNDS) / seconds / 1e9)
}

fn strided(bench: &mut Bench, kernel: &str, bytes: usize, stride: u32) -> Result<f64> {
    const ROUNDS: i32 = 50;
    // The data is to stay in L1 whatever the stride.
    (bench.card.figures.l1_kib, bench.card.figures.compute_units) = (256, 1);
    let launch = bench.with_buffers(full_grid(bench, 4).0, &[8, MIB])?;
    let [cycles, _] = slope(bench, kernel, launch.arg(0u32).arg(stride), ROUNDS)?;
    Ok(f64::from(1024 * 16 * ROUNDS) * bytes as f64 / cycles)
}
