//! What an atomic operation leaves in memory, in any address space.

use gcnemu_isa_decode::{AtomicOperation, Number};

use super::float::extreme;
use crate::float::{Exact, F16, Float, Format, Mode, Rounding};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Update {
    pub operation: AtomicOperation,
    pub number: Number,
    /// Floats round to nearest in memory; this says which denormals survive.
    pub mode: Mode,
}

impl Update {
    pub fn dwords(self) -> u8 {
        if matches!(self.number, Number::I64 | Number::U64 | Number::F64) {
            2
        } else {
            1
        }
    }

    /// For a compare-and-swap, `data` is the new value and then the expected one.
    #[inline(always)]
    pub fn apply(self, old: u64, data: [u64; 2]) -> u64 {
        let halves = |each: &dyn Fn(u64, u64) -> u64| {
            each(old & 0xffff, data[0] & 0xffff) | each(old >> 16, data[0] >> 16) << 16
        };
        match self.number {
            Number::F32 => self.float::<f32>(old, data),
            Number::F64 => self.float::<f64>(old, data),
            Number::PackedF16 => halves(&|old, data| self.float::<F16>(old, [data, 0])),
            Number::PackedBF16 => halves(&|old, data| add_brain_floats(old, data, self.mode)),
            _ => self.integer(old, data),
        }
    }

    #[inline(always)]
    fn integer(self, old: u64, [data, second]: [u64; 2]) -> u64 {
        use AtomicOperation::*;
        let below = match self.number {
            Number::I32 => (data as i32) < old as i32,
            Number::I64 => (data as i64) < old as i64,
            _ => data < old,
        };
        let either = |take: bool| if take { data } else { old };
        match self.operation {
            Swap => data,
            CompareSwap => either(old == second),
            Add => old.wrapping_add(data),
            Sub => old.wrapping_sub(data),
            ReverseSub => data.wrapping_sub(old),
            Inc if old >= data => 0,
            Inc => old + 1,
            Dec if old == 0 || old > data => data,
            Dec => old - 1,
            Min => either(below),
            Max => either(!below),
            And => old & data,
            Or => old | data,
            Xor => old ^ data,
            MaskOr => old & !data | second,
            Wrap => old.checked_sub(data).unwrap_or(old.wrapping_add(second)),
            // Each dword is written if its own top bit is set, without that bit.
            ConditionalSwap => {
                let written = (data >> 31 & 0x1_0000_0001) * 0xffff_ffff;
                old & !written | data & written & 0x7fff_ffff_7fff_ffff
            }
        }
    }

    fn float<T: Float>(self, old_bits: u64, data_bits: [u64; 2]) -> u64 {
        let m = self.mode;
        let [old, data, expected] =
            [old_bits, data_bits[0], data_bits[1]].map(|bits| m.input(T::from_raw(bits)));
        // A minimum or maximum flushes denormals only to compare them.
        let unflushed = |chosen: T| match chosen.raw() {
            bits if bits == old.raw() => old_bits,
            bits if bits == data.raw() => data_bits[0],
            quieted => quieted,
        };
        match self.operation {
            AtomicOperation::Add => m.output(m.nan_from(old.sum(data), [old, data])).raw(),
            AtomicOperation::Min => unflushed(extreme(old, data, false, m)),
            AtomicOperation::Max => unflushed(extreme(old, data, true, m)),
            _ if old == expected => data.raw(),
            _ => old_bits,
        }
    }
}

/// They share the denormal mode of the other 16-bit floats.
fn add_brain_floats(a: u64, b: u64, m: Mode) -> u64 {
    const BF16: Format = Format {
        exponent_bits: 8,
        fraction_bits: 7,
    };
    let widened = |bits: u64, keep: bool| {
        let value = f32::from_raw(bits << 16);
        if keep { value } else { value.flushed() }
    };
    let [a, b] = [a, b].map(|bits| widened(bits, m.keeps_input_denormals(BF16)));
    let sum = if a.finite() && b.finite() {
        Exact::of(a)
            .plus(Exact::of(b), Rounding::Nearest)
            .round_to(BF16, Rounding::Nearest)
    } else {
        Mode::new(0).nan_from(a + b, [a, b]).raw() >> 16
    };
    widened(sum, m.keeps_output_denormals(BF16)).raw() >> 16
}
