//! Whole kernels on an MI300A, as the MGPUSim project timed them.

use gcnemu::{Launch, Result};

use super::Suite::{self, Calibration, Validation};
use super::{Bench, Measurement};

/// A size, any second parameter, and the time in microseconds.
type Row = ([u32; 2], f64);

/// With MGPUSim's name for the benchmark, and our kernel.
#[rustfmt::skip]
const BENCHMARKS: [(Suite, &str, &str, &[Row]); 8] = [
    (Calibration, "vectoradd", "add", &[
        ([16777216, 0], 51.0), ([33554432, 0], 110.0), ([67108864, 0], 223.6), ([134217728, 0], 489.5),
    ]),
    (Calibration, "relu", "rectify", &[
        ([33554432, 0], 77.1), ([67108864, 0], 176.0), ([134217728, 0], 353.9), ([268435456, 0], 708.4),
        ([536870912, 0], 1429.4),
    ]),
    (Calibration, "simpleconvolution", "convolve", &[
        ([2048, 5], 61.7), ([2048, 7], 99.8), ([2048, 9], 145.6), ([4096, 3], 133.9),
        ([4096, 5], 220.3), ([4096, 7], 376.8), ([4096, 9], 543.0),
    ]),
    (Calibration, "nbody", "attract", &[
        ([512, 0], 90.8), ([1024, 0], 179.2), ([4096, 0], 711.7), ([16384, 0], 2848.1),
        ([49152, 0], 8640.7), ([65536, 0], 13945.9), ([98304, 0], 21180.8), ([131072, 0], 36707.8),
    ]),
    (Validation, "matrixtranspose", "transpose", &[
        ([6144, 0], 77.2), ([8192, 0], 152.1),
    ]),
    (Validation, "stencil2d", "smooth", &[
        ([4096, 0], 58.7), ([6144, 0], 98.4), ([8192, 0], 216.9), ([12288, 0], 431.4),
        ([16384, 0], 888.4), ([24576, 0], 1885.4), ([32768, 0], 3615.9),
    ]),
    (Validation, "spmv_csr_scalar", "sparse", &[
        ([262144, 16], 122.2), ([262144, 32], 482.9),
    ]),
    (Validation, "matrixmultiplication", "multiply", &[
        ([384, 0], 57.1), ([512, 0], 76.4), ([640, 0], 96.4), ([768, 0], 115.7),
        ([1024, 0], 179.5), ([1280, 0], 271.8), ([1536, 0], 415.2), ([2048, 0], 748.8),
        ([2560, 0], 1686.8), ([3072, 0], 2509.0), ([4096, 0], 6077.9), ([5120, 0], 12115.5),
        ([6144, 0], 20556.2), ([8192, 0], 50447.0),
    ]),
];

pub fn all() -> Vec<Measurement> {
    let mut all = Vec::new();
    for (suite, benchmark, kernel, rows) in BENCHMARKS {
        all.extend(rows.iter().map(|&([size, more], measured)| Measurement {
            suite,
            device: "mi300a",
            benchmark,
            case: if more == 0 {
                size.to_string()
            } else {
                format!("{size}, {more}")
            },
            measured,
            unit: "µs",
            prediction: Box::new(move |bench| {
                let launch = launch(bench, kernel, size, more)?;
                Ok(1e6 * bench.warm(kernel, &launch)?.seconds)
            }),
        }));
    }
    all
}

fn launch(bench: &mut Bench, kernel: &str, size: u32, more: u32) -> Result<Launch> {
    let floats = |columns: u32, rows: u32| 4 * columns as usize * rows as usize;
    let (list, square, grid) = (floats(size, 1), floats(size, size), Launch::workgroups);
    Ok(match kernel {
        "add" => bench
            .with_buffers(grid(&[size / 256], &[256]), &[list; 3])?
            .arg(size)
            .arg(1u32),
        "rectify" => bench
            .with_buffers(grid(&[size / 256], &[256]), &[list; 2])?
            .arg(size),
        "convolve" => {
            let (taps, pitch) = (more, size + more - 1);
            let buffers = [square, floats(pitch, pitch), floats(taps, taps)];
            let launch = bench.with_buffers(grid(&[size * size / 64], &[64]), &buffers)?;
            launch.arg(size).arg(taps).arg(pitch)
        }
        "attract" => {
            let buffers = [4 * list, 4 * list, floats(4, 256), 4 * list];
            bench
                .with_buffers(grid(&[size / 256], &[256]), &buffers)?
                .arg(size)
                .arg(50f32)
        }
        "transpose" => {
            let launch = grid(&[size / 64; 2], &[16; 2]).shared(floats(64, 64) as u32);
            bench.with_buffers(launch, &[square; 2])?.arg(size / 4)
        }
        "smooth" => {
            let (pitch, launch) = (
                (size + 2).next_multiple_of(16),
                grid(&[size / 16, size / 64], &[1, 64]),
            );
            let launch = bench.with_buffers(launch, &[floats(pitch, size + 2); 2])?;
            launch.arg(pitch).arg(0.15f32).arg(0.05f32)
        }
        "sparse" => {
            // A band: each row has `more` entries, from the diagonal on.
            let columns = Vec::from_iter((0..size * more).map(|at| (at / more + at % more) % size));
            let starts = Vec::from_iter((0..=size).map(|row| row * more));
            let launch =
                bench.with_buffers(grid(&[size / 256], &[256]), &[list, floats(size, more)])?;
            let launch = launch
                .arg(bench.gpu.upload(&columns)?)
                .arg(bench.gpu.upload(&starts)?);
            bench.with_buffers(launch, &[list])?.arg(size)
        }
        _ => {
            let buffers = [square, square, square, floats(32, 32)];
            bench
                .with_buffers(grid(&[size / 32; 2], &[8; 2]), &buffers)?
                .arg(size)
        }
    })
}
