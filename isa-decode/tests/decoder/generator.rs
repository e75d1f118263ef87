//! What the line generator promises. Whether LLVM takes its lines is tested with `gcnemu difftest`.

use gcnemu_isa_decode::Processor;
use gcnemu_isa_decode::generate::{forms, lines};

#[test]
fn every_form_comes_before_any_repeats() {
    for processor in Processor::all() {
        let mut expected = forms(processor);
        let round = lines(processor, 1, 50).take(expected.len());
        let mut seen: Vec<_> = round.map(|line| (line.mnemonic, line.encoding)).collect();
        expected.sort();
        expected.dedup();
        seen.sort();
        assert_eq!(seen, expected, "{processor}");
    }
}

#[test]
fn the_seed_decides_the_lines_and_the_share_decides_the_damage() {
    let sample =
        |seed, share| Vec::from_iter(lines(crate::processor("gfx900"), seed, share).take(200));
    assert_eq!(sample(7, 20), sample(7, 20));
    assert_ne!(sample(7, 20), sample(8, 20));
    assert!(sample(7, 0).iter().all(|line| line.broken.is_none()));
    assert!(sample(7, 100).iter().all(|line| line.broken.is_some()));
}
