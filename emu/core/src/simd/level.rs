//! Choosing a SIMD level at run time, and compiling a handler for each.

use gcnemu_diagnostic::{Error, Result};

use super::{Portable, Simd};
use crate::op::{Cursor, Exit, Handler};
use crate::stepper::Context;
use crate::wave::Wave;

/// A SIMD level that this host has. Results are the same, bit for bit, on all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Level(Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "aarch64")]
    Neon,
    Portable,
    Reference,
}

/// The body of a handler that gains from the host's vector instructions.
pub(crate) trait Routine {
    /// Must be `#[inline(always)]`, so that it is compiled with the features of `S`.
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit;
}

/// Lists each level's features once, for both detecting and enabling them.
macro_rules! levels {
    ($($entry:ident, $detect:ident, $proof:path, [$($feature:tt)*];)*) => {
        $(#[cfg(target_arch = "x86_64")]
        fn $detect() -> bool {
            $(is_x86_feature_detected!($feature))&&*
        })*

        /// A routine's handlers. As methods they are compiled with the module of `Self`, so that
        /// the work is split among threads, where functions would all be compiled with this one.
        trait Compiled: Routine {
            $(/// # Safety
            /// The host must have the features.
            #[cfg(target_arch = "x86_64")]
            $(#[target_feature(enable = $feature)])*
            unsafe fn $entry(wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
                Self::run($proof(), wave, op, lanes, cx)
            })*

            #[cfg(target_arch = "aarch64")]
            fn neon(wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
                Self::run(super::neon::Neon, wave, op, lanes, cx)
            }

            fn portable(wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
                Self::run(Portable, wave, op, lanes, cx)
            }
        }
    };
}

levels! {
    avx512, has_avx512, super::avx512::Avx512::new,
        ["avx512f" "avx512dq" "avx512bw" "avx512vl" "avx512cd" "fma" "bmi1" "bmi2" "lzcnt" "popcnt"];
    avx2, has_avx2, super::avx2::Avx2::new, ["avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt"];
}

impl<R: Routine> Compiled for R {}

/// Runs loops that are no handler with AVX2, if the host has it. `work` must be `#[inline(always)]`.
#[inline(always)]
pub(crate) fn widely(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn with_avx2(work: impl FnOnce()) {
            work()
        }
        static HAS_AVX2: std::sync::LazyLock<bool> = std::sync::LazyLock::new(has_avx2);
        if *HAS_AVX2 {
            // SAFETY: the features were just detected.
            return unsafe { with_avx2(work) };
        }
    }
    work()
}

impl Level {
    /// One lane at a time, with no fast path: what the other levels are tested against.
    pub const REFERENCE: Level = Level(Kind::Reference);

    /// The host's levels, fastest first.
    pub fn available() -> Vec<Level> {
        let levels = [
            #[cfg(target_arch = "x86_64")]
            (Kind::Avx512, has_avx512()),
            #[cfg(target_arch = "x86_64")]
            (Kind::Avx2, has_avx2()),
            #[cfg(target_arch = "aarch64")]
            (Kind::Neon, true),
            (Kind::Portable, true),
        ];
        let present = levels.into_iter().filter(|&(_, present)| present);
        present.map(|(kind, _)| Level(kind)).collect()
    }

    pub fn best() -> Level {
        Level::available()[0]
    }

    pub fn named(name: &str) -> Result<Level> {
        let mut levels = Level::available();
        levels.push(Level::REFERENCE);
        let named = |level: &&Level| level.name().eq_ignore_ascii_case(name.trim());
        levels.iter().find(named).copied().ok_or_else(|| {
            let names: Vec<&str> = levels.iter().map(|level| level.name()).collect();
            Error::input(format!("`{name}` is not a SIMD level of this machine"))
                .note(format!("it has: {}", names.join(", ")))
        })
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512 => "avx512",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 => "avx2",
            #[cfg(target_arch = "aarch64")]
            Kind::Neon => "neon",
            Kind::Portable => "portable",
            Kind::Reference => "reference",
        }
    }

    /// The routine, compiled for this level.
    pub(crate) fn handler<R: Routine>(self) -> Handler {
        self.accelerated::<R>().unwrap_or(Handler::new(R::portable))
    }

    /// The same, for a routine that is not worth compiling for the portable level.
    pub(crate) fn accelerated<R: Routine>(self) -> Option<Handler> {
        match self.0 {
            // SAFETY: a `Level` of this kind is made only after its features were detected.
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512 => Some(unsafe { Handler::with_features(R::avx512) }),
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2 => Some(unsafe { Handler::with_features(R::avx2) }),
            #[cfg(target_arch = "aarch64")]
            Kind::Neon => Some(Handler::new(R::neon)),
            Kind::Portable | Kind::Reference => None,
        }
    }
}
