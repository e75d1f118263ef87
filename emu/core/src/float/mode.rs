//! The MODE register, and the arithmetic that follows it.

use super::{Exact, F16, Float, Format};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Nearest,
    Up,
    Down,
    TowardZero,
}

/// What a lane function may depend on besides its operands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mode {
    pub register: u32,
    /// The instruction's clamp bit, which makes an integer result saturate.
    pub saturate: bool,
    /// Set in a vectorised handler, which rounds to nearest and leaves NaN lanes to be redone.
    pub vectorised: bool,
}

impl Mode {
    pub const ROUNDING: u32 = 0xf;
    pub const SINGLE_DENORMALS: u32 = 0x30;
    pub const OTHER_DENORMALS: u32 = 0xc0;
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    pub const EXCEPTIONS: u32 = 0x7f << 12;
    pub const FP16_OVERFLOW: u32 = 1 << 23;
    pub const GPR_INDEXING: u32 = 1 << 27;
    pub const VSKIP: u32 = 1 << 28;
    pub const BRANCH_STACK_SHIFT: u32 = 29;

    #[inline(always)]
    pub fn new(register: u32) -> Mode {
        Mode {
            register,
            saturate: false,
            vectorised: false,
        }
    }

    #[inline(always)]
    pub fn has(self, bits: u32) -> bool {
        self.register & bits != 0
    }

    /// Single precision has its own fields; half and double share the next two bits.
    #[inline(always)]
    fn fields(self, format: Format) -> u32 {
        self.register >> if format.fraction_bits == 23 { 0 } else { 2 }
    }

    #[inline(always)]
    pub fn rounding(self, format: Format) -> Rounding {
        match self.fields(format) & 3 {
            0 => Rounding::Nearest,
            1 => Rounding::Up,
            2 => Rounding::Down,
            _ => Rounding::TowardZero,
        }
    }

    #[inline(always)]
    pub fn keeps_input_denormals(self, format: Format) -> bool {
        self.fields(format) & 0x10 != 0
    }

    #[inline(always)]
    pub fn keeps_output_denormals(self, format: Format) -> bool {
        self.fields(format) & 0x20 != 0
    }

    #[inline(always)]
    pub fn input<T: Float>(self, value: T) -> T {
        if self.keeps_input_denormals(T::FORMAT) {
            value
        } else {
            value.flushed()
        }
    }

    #[inline(always)]
    pub fn output<T: Float>(self, value: T) -> T {
        if self.keeps_output_denormals(T::FORMAT) {
            value
        } else {
            value.flushed()
        }
    }

    /// A case too rare to vectorise. A vectorised handler gets NaN, and so redoes the lane alone.
    #[inline(always)]
    pub fn rare<T: Float>(self, value: impl FnOnce() -> T) -> T {
        if self.vectorised {
            T::default_nan()
        } else {
            value()
        }
    }

    /// For a function that picks its own NaNs: the first among `sources`, or else the default.
    #[inline(always)]
    pub fn nan_from<T: Float, const N: usize>(self, result: T, sources: [T; N]) -> T {
        if self.vectorised || !result.nan() {
            return result;
        }
        let inherited = sources.into_iter().find(|source| source.nan());
        inherited.map_or(T::default_nan(), T::quieted)
    }

    #[inline(always)]
    pub fn keeping_denormals(self) -> Mode {
        let register = self.register | Mode::SINGLE_DENORMALS | Mode::OTHER_DENORMALS;
        Mode { register, ..self }
    }

    /// Whether the host's own rounding gives the right result.
    #[inline(always)]
    pub fn rounds_like_host(self, format: Format) -> bool {
        let saturates = format == F16::FORMAT && self.has(Mode::FP16_OVERFLOW);
        self.vectorised || self.rounding(format) == Rounding::Nearest && !saturates
    }

    pub fn round<T: Float>(self, value: Exact) -> T {
        let rounded: T = value.round(self.rounding(T::FORMAT));
        if T::FORMAT == F16::FORMAT && self.has(Mode::FP16_OVERFLOW) && !rounded.finite() {
            return T::largest().with_sign(value.negative);
        }
        rounded
    }

    #[inline(always)]
    pub fn add<T: Float>(self, a: T, b: T) -> T {
        if self.rounds_like_host(T::FORMAT) || !a.finite() || !b.finite() {
            return a.sum(b);
        }
        self.round(Exact::of(a).plus(Exact::of(b), self.rounding(T::FORMAT)))
    }

    #[inline(always)]
    pub fn mul<T: Float>(self, a: T, b: T) -> T {
        if self.rounds_like_host(T::FORMAT) || !a.finite() || !b.finite() {
            return a.product(b);
        }
        self.round(Exact::of(a).times(Exact::of(b)))
    }

    #[inline(always)]
    pub fn fma<T: Float>(self, a: T, b: T, c: T) -> T {
        if self.rounds_like_host(T::FORMAT) {
            return a.fused(b, c);
        }
        self.scaled_fma(a, b, c, 0)
    }

    /// `(a × b + c) × 2^power`, rounded once.
    pub fn scaled_fma<T: Float>(self, a: T, b: T, c: T, power: i32) -> T {
        if !a.finite() || !b.finite() || !c.finite() {
            return a.fused(b, c);
        }
        let product = Exact::of(a).times(Exact::of(b));
        self.round(
            product
                .plus(Exact::of(c), self.rounding(T::FORMAT))
                .scaled(power),
        )
    }

    #[inline(always)]
    pub fn narrow<T: Float>(self, value: f64) -> T {
        if self.rounds_like_host(T::FORMAT) || !value.finite() {
            return T::nearest(value);
        }
        self.round(Exact::of(value))
    }

    #[inline(always)]
    pub fn half(self, value: f32) -> F16 {
        if self.rounds_like_host(F16::FORMAT) {
            return F16::from_single(value);
        }
        self.narrow(value.into())
    }

    #[inline(always)]
    pub fn ldexp<T: Float>(self, value: T, power: i32) -> T {
        if T::FORMAT != f64::FORMAT {
            self.narrow(value.widen() * f64::power_of_two(power.clamp(-512, 512)))
        } else if (-1022..=1023).contains(&power) {
            self.mul(value, T::power_of_two(power))
        } else if value.finite() {
            self.rare(|| self.round(Exact::of(value).scaled(power)))
        } else {
            value
        }
    }
}
