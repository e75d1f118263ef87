//! The bounds that docs/timing-results.md claims. An ordinary run takes a few cases of each suite.

use gcnemu_conformance::timing::{Measurement, Suite, mean_by_benchmark, measurements, median};
use gcnemu_conformance::{Failed, TOOLCHAIN, Trial, full, trial};

fn is_quick(it: &Measurement) -> bool {
    match (it.suite, it.device, it.benchmark, it.case.as_str()) {
        (Suite::Peaks, device, _, case) => matches!(
            (device, case),
            ("r9-290x", "f64") | ("mi50", "i32") | ("mi210", "mfma_f16")
        ),
        (Suite::Latencies, device, ..) => matches!(device, "mi210" | "mi300a"),
        (_, "mi300a", "read", "2 × 192")
        | (_, "mi210", "caches", "2 MiB")
        | (_, _, "sweep_f64", _) => true,
        (_, _, "nbody", "512") | (_, _, "relu", "33554432") => true,
        (_, _, "spmv_csr_scalar", "262144, 16") | (_, _, "stencil2d", "4096") => true,
        _ => false,
    }
}

fn compare(suite: Suite) -> Result<(), Failed> {
    let mut chosen = measurements();
    chosen.retain(|it| it.suite == suite && (full() || is_quick(it)));
    let mut errors = Vec::new();
    for it in &chosen {
        let (predicted, name) = (it.predict()?, (it.device, it.benchmark, &it.case));
        let ratio = predicted / it.measured;
        assert!(
            (0.5..2.0).contains(&ratio),
            "{name:?}: {predicted} for {}",
            it.measured
        );
        errors.push((it, it.error(predicted)));
    }
    let sizes = errors.iter().map(|it| it.1.abs());
    let (error, bound) = match suite {
        Suite::Peaks => (median(sizes), 0.05),
        Suite::Latencies => (sizes.fold(0.0, f64::max), 0.1),
        Suite::Bandwidths => (median(sizes), 0.1),
        Suite::Calibration | Suite::Validation => (mean_by_benchmark(&errors), 0.2),
    };
    assert!(!errors.is_empty() && error <= bound, "off by {error}");
    Ok(())
}

pub fn trials() -> Vec<Trial> {
    use Suite::*;
    let each = |suite| {
        trial(
            format!("published::{suite:?}").to_lowercase(),
            TOOLCHAIN,
            move || compare(suite),
        )
    };
    [Peaks, Latencies, Bandwidths, Calibration, Validation]
        .map(each)
        .into()
}
