//! Unpacks the operands of a product: each item becomes a row of its own.

use std::slice;

use crate::float::{F16, Float, Small};
use crate::op::{Cursor, Exit};
use crate::simd::{LANES, Lanes, Routine, Simd, each_lane};
use crate::stepper::Context;
use crate::wave::{Row, Rows, Wave};

/// The row of [`Staging`] where an operand starts. An item of doubles fills two rows.
#[derive(Clone, Copy)]
pub(crate) enum Area {
    A = 0,
    B = 32,
    C = 64,
    Indices = 96,
    ScaleOfA = 112,
    ScaleOfB = 113,
}

impl Area {
    /// With room behind the last area for any place to be in bounds.
    const ROWS: usize = Area::ScaleOfB as usize + 34;

    /// The index of one of its places, among staged numbers of type `T`.
    #[inline(always)]
    pub(super) fn at<T>(self, place: usize) -> usize {
        self as usize * size_of::<Lanes>() / size_of::<T>() + place
    }
}

#[repr(C, align(64))]
struct Staged([Lanes; Area::ROWS]);

/// Room for the operands, which is allocated by a thread's first matrix instruction.
#[derive(Default)]
pub(crate) struct Staging(Option<Box<Staged>>);

/// A type of which any bits are a value, and whose alignment divides 64.
pub(super) trait Plain {}

impl Plain for f32 {}
impl Plain for f64 {}
impl Plain for u64 {}
impl Plain for Lanes {}

impl Staging {
    #[inline(always)]
    pub(super) fn numbers<T: Plain>(&mut self) -> &mut [T] {
        #[cold]
        #[inline(never)]
        fn allocate() -> Box<Staged> {
            Box::new(Staged([[0; LANES]; Area::ROWS]))
        }
        let staged: *mut Staged = &mut **self.0.get_or_insert_with(allocate);
        // SAFETY: the slice covers just what `self` owns, whose bytes are valid as any `Plain` type.
        unsafe { slice::from_raw_parts_mut(staged.cast(), size_of::<Staged>() / size_of::<T>()) }
    }
}

/// What an item's bits mean. Numbers of fewer than 32 bits are staged as singles, exactly.
#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    /// Staged as it is.
    Dword,
    /// Two dwords, which are joined once both are staged.
    Double {
        negated: bool,
    },
    FlushedSingle,
    /// A single that keeps ten bits of its fraction.
    Truncated,
    Half,
    FlushedHalf,
    Brain,
    FlushedBrain,
    Narrow(Small),
    SignedByte,
    /// The biased exponent of a block's scale.
    Exponent,
    /// Which of four elements of B an element of a sparse A is multiplied by.
    Index,
}

impl Encoding {
    /// The bits that make one staged row.
    #[inline(always)]
    pub fn bits(self) -> usize {
        use Encoding::*;
        match self {
            Dword | Double { .. } | FlushedSingle | Truncated => 32,
            Half | FlushedHalf | Brain | FlushedBrain => 16,
            Narrow(format) => format.bits() as usize,
            SignedByte | Exponent => 8,
            Index => 2,
        }
    }
}

#[inline(always)]
fn scale(exponent: u8) -> f32 {
    match exponent {
        0 => f32::MIN_POSITIVE / 2.0,
        u8::MAX => f32::NAN,
        _ => f32::from_bits(u32::from(exponent) << 23),
    }
}

pub(crate) struct Source {
    pub area: Area,
    pub encoding: Encoding,
    /// The registers, which are read again and again if they hold too few items.
    pub rows: Rows,
    /// The bit where the first item starts.
    pub start: usize,
    /// How many rows to stage.
    pub count: usize,
    /// The lane that each lane is read from, if not itself.
    pub lanes: Option<Box<Row>>,
}

impl Source {
    /// All that `rows` hold.
    pub fn new(area: Area, encoding: Encoding, rows: Rows) -> Source {
        Source {
            area,
            encoding,
            rows,
            start: 0,
            count: 32 * rows.len() / encoding.bits(),
            lanes: None,
        }
    }

    /// Stages each item as `decode` gives it, from a code that may have other bits above it.
    #[inline(always)]
    fn unpack(&self, wave: &Wave, staged: &mut [Lanes], bits: usize, decode: impl Fn(u32) -> f32) {
        let (mut register, mut shift) = (0, if bits == 32 { 0 } else { self.start });
        for staged in staged {
            let next = if register + 1 < self.rows.len() {
                register + 1
            } else {
                0
            };
            let low = wave.row(self.rows.at(register));
            *staged = if 32 % bits == 0 {
                each_lane(
                    #[inline(always)]
                    |lane| decode(low[lane] >> shift).to_bits(),
                )
            } else {
                let high = wave.row(self.rows.at(next));
                let code = |lane: usize| low[lane] >> shift | high[lane] << 1 << (31 - shift);
                each_lane(
                    #[inline(always)]
                    |lane| decode(code(lane)).to_bits(),
                )
            };
            if shift + bits >= 32 {
                register = next;
            }
            shift = (shift + bits) % 32;
        }
    }

    #[inline(always)]
    fn stage(&self, wave: &Wave, staged: &mut [Lanes]) {
        macro_rules! items {
            ($encoding:expr, |$code:ident| $value:expr) => {
                self.unpack(
                    wave,
                    staged,
                    $encoding.bits(),
                    #[inline(always)]
                    |$code| $value,
                )
            };
        }
        // The loop vectorises only where the format is a constant.
        macro_rules! small {
            ($format:ident: $($known:ident)*) => {
                match $format {
                    $(Small::$known => {
                        items!(Narrow(Small::$known), |code| Small::$known.value(code))
                    })*
                    _ => unreachable!("matrices have no other small format"),
                }
            };
        }
        use Encoding::*;
        match self.encoding {
            Dword | Double { .. } => items!(Dword, |code| f32::from_bits(code)),
            FlushedSingle => items!(Dword, |code| f32::from_bits(code).flushed()),
            Truncated => items!(Dword, |code| f32::from_bits(code & !0x1fff)),
            Half => items!(Half, |code| F16::from_raw(code.into()).single()),
            FlushedHalf => items!(Half, |code| F16::from_raw(code.into()).flushed().single()),
            Brain => items!(Brain, |code| f32::from_bits(code << 16)),
            FlushedBrain => items!(Brain, |code| f32::from_bits(code << 16).flushed()),
            Narrow(format) => small!(format: FP8 BF8 FP8_FNUZ BF8_FNUZ FP6 BF6 FP4),
            SignedByte => items!(SignedByte, |code| f32::from(code as i8)),
            Exponent => items!(Exponent, |code| scale(code as u8)),
            Index => items!(Index, |code| f32::from_bits(code & 3)),
        }
    }
}

/// Stages the sources of product number `op.extra`.
pub(crate) struct Stage;

impl Routine for Stage {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        for source in &cx.block().products[op.extra as usize].sources {
            let staged = &mut cx.staging.numbers::<Lanes>()[source.area as usize..][..source.count];
            source.stage(wave, staged);
            if let Some(from) = &source.lanes {
                for row in staged {
                    *row = simd.permute(row, &from.0);
                }
            } else if let Encoding::Double { negated } = source.encoding {
                let sign = u64::from(negated) << 63;
                for item in 0..source.count / 2 {
                    let row = source.area as usize + 2 * item;
                    let rows = cx.staging.numbers::<Lanes>();
                    let doubles = simd.join::<true>(&rows[row], &rows[row + 1]);
                    cx.staging.numbers::<u64>().as_chunks_mut().0[row / 2] =
                        each_lane(|lane| doubles[lane] ^ sign);
                }
            }
        }
        op.next(wave, lanes, cx)
    }
}
