//! What whole kernels are built for. A row added here joins every suite.

use std::ops::RangeInclusive;

use gcnemu::BuildOptions;

/// A processor that the suites run on.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub name: &'static str,
    /// Whether it has flat addressing, without which clang cannot compile generic pointers.
    pub flat: bool,
    /// Whether [`OLD_CLANG`] knows it.
    pub old_clang: bool,
}

#[rustfmt::skip]
pub const TARGETS: &[Target] = &[
    Target { name: "gfx803", flat: true,  old_clang: true  },
    Target { name: "gfx900", flat: true,  old_clang: true  },
    Target { name: "gfx906", flat: true,  old_clang: true  },
];

/// The code-object versions that [`TOOLCHAIN`] builds.
pub const VERSIONS: RangeInclusive<u32> = 4..=6;

/// The code-object versions that need [`OLD_CLANG`].
pub const OLD_VERSIONS: RangeInclusive<u32> = 3..=3;

pub const CLANG: &str = "clang-22";
pub const OLD_CLANG: &str = "clang-15";

/// The tools with which gcnemu compiles OpenCL C for the suites.
pub const TOOLCHAIN: &[&str] = &[CLANG, "ld.lld-22"];

/// Options that build for `target` with the given clang options.
pub fn build_options(target: &str, options: &[impl AsRef<str>]) -> BuildOptions {
    let start = BuildOptions::new().target(target);
    options
        .iter()
        .fold(start, |all, option| all.option(option.as_ref()))
}
