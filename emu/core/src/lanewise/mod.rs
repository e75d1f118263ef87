//! Turns a pure function of one lane into handlers for a whole wave.
//!
//! The function's parameter and result types say how operands are read, which denormals are flushed
//! and where NaNs come from, so that those rules are written here once. Each function gets
//! - a lane-by-lane handler, right in every mode;
//! - a vectorised one for the usual modes, which hands lanes that give NaN to the first;
//! - if it is `hot`, further vectorised ones that read scalar operands without a broadcast pass.

mod exact;
mod halves;
mod nans;
mod paired;
mod signature;
mod unfilled;
mod vectorised;

pub(crate) use nans::{Redo, sifters};
pub(crate) use signature::{LaneIndex, Parameter, Raw, Signature, Vcc, Width};

use crate::float::{F16, Float, Mode};
use crate::op::Handler;
use crate::simd::Level;
use signature::LaneFunction;

/// `Op::extra` of a lanewise operation: bit `n` says that source `n` is a scalar.
pub(crate) const SATURATE: u32 = 8;
/// Only for a vectorised function of 16-bit integers: the high half of the result is kept too.
pub(crate) const BOTH_HALVES: u32 = 16;

/// The handlers of one lane function.
#[derive(Clone, Copy)]
pub(crate) struct Lanewise {
    pub signature: &'static Signature,
    pub exact: Handler,
    vectorised: fn(Level, Variant, u8) -> Option<Handler>,
    /// Whether the clamp bit means saturation.
    pub saturates: bool,
}

/// A mode for which vectorised handlers exist. All round to nearest.
type Variant = u8;
const KEEP_DENORMALS: Variant = 0;
const FLUSH_SINGLES: Variant = 1;
const SATURATING: Variant = 2;

/// How much compile time a function is worth.
pub(crate) mod effort {
    pub const HOT: u8 = 1;
    pub const SATURATES: u8 = 2;
}

impl Lanewise {
    /// For a function that is too rare, or too irregular, to vectorise.
    pub fn cold<F: LaneFunction<Parameters>, Parameters>(_: F) -> Lanewise {
        Lanewise {
            signature: const { &F::SIGNATURE },
            exact: Handler::new(exact::handler::<F, Parameters>),
            vectorised: |_, _, _| None,
            saturates: false,
        }
    }

    pub fn new<const EFFORT: u8, F: LaneFunction<Parameters>, Parameters>(function: F) -> Lanewise {
        Lanewise {
            vectorised: vectorised::choose::<F, Parameters, EFFORT>,
            saturates: EFFORT & effort::SATURATES != 0,
            ..Lanewise::cold(function)
        }
    }

    /// A vectorised handler for this mode whose sources in `scalars` are scalar, if there is one.
    pub fn vectorised(&self, level: Level, mode: Mode, scalars: u8) -> Option<Handler> {
        let signature = self.signature;
        let denormals = mode.register & (Mode::SINGLE_DENORMALS | Mode::OTHER_DENORMALS);
        let usual = !mode.has(Mode::ROUNDING)
            && denormals & Mode::OTHER_DENORMALS == Mode::OTHER_DENORMALS
            && !(mode.has(Mode::FP16_OVERFLOW) && signature.result.format == Some(F16::FORMAT));
        let variant = match denormals & Mode::SINGLE_DENORMALS {
            _ if level == Level::REFERENCE => return None,
            _ if mode.saturate => SATURATING,
            _ if !signature.has_floats() => KEEP_DENORMALS,
            _ if !usual => return None,
            _ if !signature.flushes_singles() => KEEP_DENORMALS,
            Mode::SINGLE_DENORMALS => KEEP_DENORMALS,
            0 => FLUSH_SINGLES,
            _ => return None,
        };
        (self.vectorised)(level, variant, scalars)
    }
}

/// An ordinary lane function.
macro_rules! warm {
    ($function:expr) => {
        $crate::lanewise::Lanewise::new::<0, _, _>(
            #[inline(always)]
            $function,
        )
    };
}

/// A lane function that most kernels spend time in.
macro_rules! hot {
    ($function:expr) => {
        $crate::lanewise::Lanewise::new::<{ $crate::lanewise::effort::HOT }, _, _>(
            #[inline(always)]
            $function,
        )
    };
}

/// An integer function that looks at `Mode::saturate`.
macro_rules! saturating {
    (hot, $function:expr) => {
        saturating!($crate::lanewise::effort::HOT, $function)
    };
    ($function:expr) => {
        saturating!(0, $function)
    };
    ($effort:expr, $function:expr) => {
        $crate::lanewise::Lanewise::new::<{ $effort | $crate::lanewise::effort::SATURATES }, _, _>(
            #[inline(always)]
            $function,
        )
    };
}

pub(crate) use {hot, saturating, warm};
