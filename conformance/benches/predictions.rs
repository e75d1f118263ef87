//! The tables of docs/timing-results.md. Run with `conformance/run --timing [WORD…]`, where the words
//! choose suites, devices or benchmarks.

use gcnemu::Result;
use gcnemu_conformance::timing::{Measurement, mean_by_benchmark, measurements, median};

fn is_chosen(it: &Measurement, words: &[String]) -> bool {
    let names = [
        &format!("{:?}", it.suite),
        it.device,
        it.benchmark,
        &it.case,
    ];
    (words.iter()).all(|word| names.iter().any(|name| name.eq_ignore_ascii_case(word)))
}

fn main() -> Result<()> {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let mut chosen = measurements();
    chosen.retain(|it| is_chosen(it, &words));
    for suite in chosen.chunk_by(|a, b| a.suite == b.suite) {
        println!(
            "## {:?}\n\n| Card | Benchmark | Unit | Case: measured, predicted (error) |\n|---|---|---|---|",
            suite[0].suite
        );
        let mut errors = Vec::new();
        for cases in suite.chunk_by(|a, b| (a.device, a.benchmark) == (b.device, b.benchmark)) {
            let mut cells = Vec::new();
            for it in cases {
                let (predicted, measured) = (it.predict()?, it.measured);
                let (error, digits) = (it.error(predicted), usize::from(measured.fract() != 0.0));
                cells.push(format!(
                    "{}: {measured}, {predicted:.digits$} ({:+.0}%)",
                    it.case,
                    100.0 * error
                ));
                errors.push((it, error));
            }
            let Measurement {
                device,
                benchmark,
                unit,
                ..
            } = cases[0];
            println!(
                "| {device} | {benchmark} | {unit} | {} |",
                cells.join("<br>")
            );
        }
        let sizes = || errors.iter().map(|it| 100.0 * it.1.abs());
        println!(
            "\nErrors: median {:.1}%, mean by benchmark {:.1}%, worst {:.0}%; {} of {} within 10%.\n",
            median(sizes()),
            100.0 * mean_by_benchmark(&errors),
            sizes().fold(0.0, f64::max),
            sizes().filter(|&size| size <= 10.0).count(),
            errors.len()
        );
    }
    Ok(())
}
