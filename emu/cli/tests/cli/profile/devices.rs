//! `--device`, and device files.

use std::fs;

use super::number;
use crate::scratch::repository;
use crate::{Case, Scratch};

pub const CASES: &[Case] = &[("built_in", built_in), ("own", own), ("refused", refused)];

const COPY: &str = "copy --global 262144 --block 256 --arg f32:262144 --arg f32:262144 --arg u32=1";

fn built_in(scratch: &Scratch) {
    for (device, target, is_extrapolated) in [
        ("hd7970", "gfx600", false),
        ("RX580", "gfx803", true),
        ("vega64", "gfx900", true),
        ("mi300a", "gfx942", false),
        ("mi355x", "gfx950", true),
    ] {
        let line = format!("programs/vector_add.ron --device {device}");
        scratch.gcnemu(&format!("run {line}")).exits(0).says(target);
        let ran = scratch.gcnemu(&format!("profile {line}")).exits(0);
        assert_eq!(ran.stdout.contains("extrapolated"), is_extrapolated);
    }
    scratch
        .gcnemu("profile programs/vector_add.ron --target gfx906")
        .says("on mi50:");
    scratch
        .gcnemu("profile programs/vector_add.ron --target gfx90c")
        .says("on gfx90c (extrapolated)");
}

fn own(scratch: &Scratch) {
    let manual = fs::read_to_string(repository().join("docs/devices.md")).unwrap();
    let example = manual
        .split("```ron\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    scratch.write(
        "cards/half.ron",
        format!("\u{feff}{}", example.replace('\n', "\r\n")),
    );
    let [whole, half] = ["mi210", "cards/half.ron"]
        .map(|device| scratch.launch(&format!("{COPY} --device {device}")));
    let kernel_seconds = |launch| number(launch, "/seconds") - number(launch, "/launch_seconds");
    assert!((1.5..2.1).contains(&(kernel_seconds(&half) / kernel_seconds(&whole))));
    assert_eq!(
        (&half["device"], &half["extrapolated"]),
        (&"half".into(), &true.into())
    );

    let launch = r#"(kernel: "chase", args: ["u32:64"])"#;
    scratch.write(
        "cards/launch.ron",
        format!(
            r#"(version: 1, program: "../timed.cl", device: "half.ron", launches: [{launch}])"#
        ),
    );
    scratch
        .gcnemu("profile cards/launch.ron")
        .exits(0)
        .says("1 of 52 compute units");

    let card = fs::read_to_string(repository().join("emu/device/cards/mi210.ron")).unwrap();
    for line in card.lines().filter(|line| line.starts_with("        ")) {
        let name = line.trim().split(':').next().unwrap();
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}

fn refused(scratch: &Scratch) {
    let profile = |options: &str| scratch.profile(&format!("{COPY} {options}"));
    profile("--device mi400").refuses("give one of hd7970");
    profile("--device absent.ron").refuses("cannot read absent.ron");
    profile("--device mi50 --target gfx900").refuses("mi50 is a gfx906, but the target is gfx900");
    for (fields, message) in [
        (
            "like: \"mi50\", figures: (\nl1_size: 1)",
            "card.ron:2: Unexpected field named `l1_size`",
        ),
        (
            "like: \"mi50\", figures: (dies: 0)",
            "`dies` must be from 1 to 16",
        ),
        ("like: \"mi50\", figures: (dies: 7)", "a multiple of `dies`"),
        ("like: \"mi50\", figures: (l1_kib: 1.5)", "a whole number"),
        (
            "like: \"mi50\", figures: (clock_mhz: NaN)",
            "`clock_mhz` must be from",
        ),
        (
            "like: \"mi50\", figures: (l2_latency: 100)",
            "latencies must not fall",
        ),
        (
            "like: \"mi50\", figures: (l1_kib: \"16\")",
            "a number, or (number",
        ),
        (
            "target: \"gfx906\", figures: ()",
            "`compute_units` is missing",
        ),
        ("figures: ()", "give a `target`"),
    ] {
        scratch.write("card.ron", format!("(version: 1, {fields})"));
        profile("--device card.ron").refuses(message);
    }
    scratch.write("card.ron", "(version: 2, other: 1)");
    profile("--device card.ron")
        .exits(3)
        .says("version 1, not 2");
}
