//! What the types of a lane function's parameters and result mean.

use crate::float::{Float, Format, Mode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    /// No operand of the instruction.
    None,
    /// One register. A 16-bit source is its low half; a 16-bit result clears its high half.
    Dword,
    /// Two registers. A constant in the operation is sign-extended.
    Qword,
    /// Two registers. A constant in the operation is the high dword.
    Double,
    /// The lane's bit in a pair of scalar registers.
    Bit,
}

impl Width {
    pub const fn is_wide(self) -> bool {
        matches!(self, Width::Qword | Width::Double)
    }

    /// The 64 bits that an operation's 32-bit constant stands for.
    #[inline(always)]
    pub fn widen(self, constant: u32) -> u64 {
        match self {
            Width::Double => u64::from(constant) << 32,
            Width::Qword | Width::Bit => constant as i32 as u64,
            Width::None | Width::Dword => constant.into(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub width: Width,
    pub format: Option<Format>,
    /// False for integers, and for [`Raw`] floats.
    pub managed: bool,
    /// Whether it is a 16-bit integer.
    pub is_short: bool,
}

impl Shape {
    const NONE: Shape = Shape::integer(Width::None);

    const fn integer(width: Width) -> Shape {
        Shape {
            width,
            format: None,
            managed: false,
            is_short: false,
        }
    }

    const fn float(format: Format, managed: bool) -> Shape {
        Shape {
            width: if format.fraction_bits > 32 {
                Width::Double
            } else {
                Width::Dword
            },
            format: Some(format),
            managed,
            is_short: false,
        }
    }

    const fn is_managed_single(self) -> bool {
        self.managed
            && matches!(
                self.format,
                Some(Format {
                    fraction_bits: 23,
                    ..
                })
            )
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Signature {
    pub sources: [Shape; 3],
    pub result: Shape,
    pub writes_mask: bool,
}

impl Signature {
    pub fn has_floats(&self) -> bool {
        self.sources
            .iter()
            .chain([&self.result])
            .any(|shape| shape.format.is_some())
    }

    pub const fn flushes_singles(&self) -> bool {
        let [a, b, c] = self.sources;
        self.result.is_managed_single()
            | a.is_managed_single()
            | b.is_managed_single()
            | c.is_managed_single()
    }

    /// Whether the host may do arithmetic on this source, as a float of its own.
    pub const fn may_stall_on(&self, source: usize) -> bool {
        let is_host_float = matches!(
            self.sources[source].format,
            Some(Format {
                fraction_bits: 23..,
                ..
            })
        );
        is_host_float && self.result.format.is_some()
    }

    /// Whether all that differs by lane has 64 bits, if the sources in `scalars` do not.
    pub const fn is_all_wide(&self, scalars: u8) -> bool {
        let (mut is_wide, mut index) = (self.result.width.is_wide() && !self.writes_mask, 0);
        while index < 3 {
            let width = self.sources[index].width;
            is_wide &= width.is_wide() || matches!(width, Width::None) || scalars >> index & 1 != 0;
            index += 1;
        }
        is_wide
    }

    /// Whether it makes a 16-bit integer, and nothing else, from such alone.
    pub const fn is_all_short(&self) -> bool {
        let (mut is_short, mut index) = (self.result.is_short && !self.writes_mask, 0);
        while index < 3 {
            let source = self.sources[index];
            is_short &= source.is_short || matches!(source.width, Width::None);
            index += 1;
        }
        is_short
    }

    /// Whether a source that is not in `scalars` has 64 bits.
    pub const fn has_wide_vector(&self, scalars: u8) -> bool {
        let (mut found, mut index) = (false, 0);
        while index < 3 {
            found |= self.sources[index].width.is_wide() && scalars >> index & 1 == 0;
            index += 1;
        }
        found
    }

    /// Bit `n` is set if source `n` can be a vector register.
    pub const fn register_sources(&self) -> u8 {
        let (mut sources, mut index) = (0, 0);
        while index < 3 {
            let is_register = !matches!(self.sources[index].width, Width::None | Width::Bit);
            sources |= (is_register as u8) << index;
            index += 1;
        }
        sources
    }
}

/// A float that MODE does not flush and, as a result, whose NaNs the function chooses itself.
#[derive(Clone, Copy)]
pub(crate) struct Raw<T>(pub T);

/// The lane's number. Like [`Vcc`] and [`Mode`], it stands after the instruction's operands.
#[derive(Clone, Copy)]
pub(crate) struct LaneIndex(pub u32);

/// The lane's bit of VCC.
#[derive(Clone, Copy)]
pub(crate) struct Vcc(pub bool);

#[derive(Clone, Copy)]
pub(crate) struct Lane {
    pub sources: [u64; 3],
    pub index: u32,
    pub vcc: bool,
    pub mode: Mode,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Outcome {
    pub bits: u64,
    pub flag: bool,
    pub is_nan: bool,
}

pub(crate) trait Parameter {
    const SHAPE: Shape = Shape::NONE;
    const IS_VCC: bool = false;
    const IS_LANE_INDEX: bool = false;

    fn read(bits: u64, lane: &Lane) -> Self;
}

pub(crate) trait Output {
    const SHAPE: Shape;
    const WRITES_MASK: bool = false;

    fn outcome(self, mode: Mode) -> Outcome;
}

macro_rules! integers {
    ($($integer:ty, $unsigned:ty, $width:ident;)*) => {$(
        impl Parameter for $integer {
            const SHAPE: Shape = Shape { is_short: <$integer>::BITS == 16, ..Shape::integer(Width::$width) };

            #[inline(always)]
            fn read(bits: u64, _: &Lane) -> Self {
                bits as $integer
            }
        }

        impl Output for $integer {
            const SHAPE: Shape = Shape { is_short: <$integer>::BITS == 16, ..Shape::integer(Width::$width) };

            #[inline(always)]
            fn outcome(self, _: Mode) -> Outcome {
                Outcome { bits: (self as $unsigned).into(), flag: false, is_nan: false }
            }
        }
    )*};
}

integers! {
    u16, u16, Dword;
    i16, u16, Dword;
    u32, u32, Dword;
    i32, u32, Dword;
    u64, u64, Qword;
    i64, u64, Qword;
}

impl<T: Float> Parameter for T {
    const SHAPE: Shape = Shape::float(T::FORMAT, true);

    #[inline(always)]
    fn read(bits: u64, lane: &Lane) -> T {
        lane.mode.input(T::from_raw(bits))
    }
}

impl<T: Float> Output for T {
    const SHAPE: Shape = Shape::float(T::FORMAT, true);

    #[inline(always)]
    fn outcome(self, mode: Mode) -> Outcome {
        Outcome {
            bits: mode.output(self).raw(),
            flag: false,
            is_nan: self.nan(),
        }
    }
}

impl<T: Float> Parameter for Raw<T> {
    const SHAPE: Shape = Shape::float(T::FORMAT, false);

    #[inline(always)]
    fn read(bits: u64, _: &Lane) -> Self {
        Raw(T::from_raw(bits))
    }
}

impl<T: Float> Output for Raw<T> {
    const SHAPE: Shape = Shape::float(T::FORMAT, false);

    #[inline(always)]
    fn outcome(self, mode: Mode) -> Outcome {
        self.0.outcome(mode.keeping_denormals())
    }
}

impl Parameter for bool {
    const SHAPE: Shape = Shape::integer(Width::Bit);

    #[inline(always)]
    fn read(bits: u64, _: &Lane) -> bool {
        bits != 0
    }
}

impl Output for bool {
    const SHAPE: Shape = Shape::NONE;
    const WRITES_MASK: bool = true;

    #[inline(always)]
    fn outcome(self, _: Mode) -> Outcome {
        Outcome {
            bits: 0,
            flag: self,
            is_nan: false,
        }
    }
}

impl<T: Output> Output for (T, bool) {
    const SHAPE: Shape = T::SHAPE;
    const WRITES_MASK: bool = true;

    #[inline(always)]
    fn outcome(self, mode: Mode) -> Outcome {
        Outcome {
            flag: self.1,
            ..self.0.outcome(mode)
        }
    }
}

impl Parameter for Mode {
    #[inline(always)]
    fn read(_: u64, lane: &Lane) -> Mode {
        lane.mode
    }
}

impl Parameter for LaneIndex {
    const IS_LANE_INDEX: bool = true;

    #[inline(always)]
    fn read(_: u64, lane: &Lane) -> LaneIndex {
        LaneIndex(lane.index)
    }
}

impl Parameter for Vcc {
    const IS_VCC: bool = true;

    #[inline(always)]
    fn read(_: u64, lane: &Lane) -> Vcc {
        Vcc(lane.vcc)
    }
}

/// A closure that captures nothing, from [`Parameter`]s to an [`Output`].
pub(crate) trait LaneFunction<Parameters>: Copy {
    const SIGNATURE: Signature;
    const READS_VCC: bool;
    /// Whether it depends on which lane it is in, as it does through VCC.
    const READS_LANE: bool;

    fn apply(self, lane: &Lane) -> Outcome;
}

macro_rules! lane_function {
    ([$($shape:expr),*] $($parameter:ident $source:literal)*) => {
        impl<F, R: Output, $($parameter: Parameter),*> LaneFunction<($($parameter,)*)> for F
        where
            F: Copy + Fn($($parameter),*) -> R,
        {
            const SIGNATURE: Signature = Signature {
                sources: [$($shape),*],
                result: R::SHAPE,
                writes_mask: R::WRITES_MASK,
            };
            const READS_VCC: bool = $($parameter::IS_VCC)||*;
            const READS_LANE: bool = $($parameter::IS_VCC || $parameter::IS_LANE_INDEX)||*;

            #[inline(always)]
            fn apply(self, lane: &Lane) -> Outcome {
                self($($parameter::read(lane.sources[$source], lane)),*).outcome(lane.mode)
            }
        }
    };
}

lane_function!([A::SHAPE, Shape::NONE, Shape::NONE] A 0);
lane_function!([A::SHAPE, B::SHAPE, Shape::NONE] A 0 B 1);
lane_function!([A::SHAPE, B::SHAPE, C::SHAPE] A 0 B 1 C 2);
lane_function!([A::SHAPE, B::SHAPE, C::SHAPE] A 0 B 1 C 2 D 0);
lane_function!([A::SHAPE, B::SHAPE, C::SHAPE] A 0 B 1 C 2 D 0 E 0);
