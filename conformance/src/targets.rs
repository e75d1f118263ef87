//! What whole kernels are built for. A row added here joins every suite.

use std::ops::RangeInclusive;

use gcnemu::BuildOptions;

use crate::full;

/// A processor that the suites run on.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub name: &'static str,
    /// Whether it has flat addressing, without which clang cannot compile generic pointers.
    pub flat: bool,
    /// Whether clang 15, which builds the old code-object versions, knows it.
    pub old_clang: bool,
}

#[rustfmt::skip]
pub const TARGETS: &[Target] = &[
    Target { name: "gfx600", flat: false, old_clang: true  },
    Target { name: "gfx701", flat: true,  old_clang: true  },
    Target { name: "gfx803", flat: true,  old_clang: true  },
    Target { name: "gfx900", flat: true,  old_clang: true  },
    Target { name: "gfx906", flat: true,  old_clang: true  },
    Target { name: "gfx908", flat: true,  old_clang: true  },
    Target { name: "gfx90a", flat: true,  old_clang: true  },
    Target { name: "gfx942", flat: true,  old_clang: false },
    Target { name: "gfx950", flat: true,  old_clang: false },
];

impl Target {
    /// All of `builds` in a full run. Otherwise every third, and at least one, each target starting
    /// at another, so that every build is tried on several targets.
    pub fn sample<T>(&self, builds: impl IntoIterator<Item = T>) -> Vec<T> {
        let builds = Vec::from_iter(builds);
        let step = if full() { 1 } else { builds.len().clamp(1, 3) };
        let first = self.index() % step;
        builds.into_iter().skip(first).step_by(step).collect()
    }

    pub fn index(&self) -> usize {
        let position = TARGETS.iter().position(|target| target.name == self.name);
        position.unwrap_or(0)
    }

    /// The code-object versions that some clang builds for it.
    pub fn versions(&self) -> RangeInclusive<u32> {
        let oldest = match self.name {
            // Version 2 has no name for these.
            "gfx908" | "gfx90a" => 3,
            _ if self.old_clang => 2,
            _ => FIRST_NEW_VERSION,
        };
        oldest..=6
    }
}

/// The tools that build a code-object version.
pub fn toolchain_for(version: u32) -> &'static [&'static str] {
    match version {
        FIRST_NEW_VERSION.. => TOOLCHAIN,
        _ => &[CLANG, "clang-15", "ld.lld-15"],
    }
}

/// The oldest code-object version that [`CLANG`] builds.
const FIRST_NEW_VERSION: u32 = 4;

pub const CLANG: &str = "clang-22";

/// The tools with which gcnemu compiles OpenCL C for the suites.
pub const TOOLCHAIN: &[&str] = &[CLANG, "ld.lld-22"];

/// Options that build for `target` with the given clang options.
pub fn build_options(target: &str, options: &[impl AsRef<str>]) -> BuildOptions {
    let start = BuildOptions::new().target(target);
    options
        .iter()
        .fold(start, |all, option| all.option(option.as_ref()))
}
