//! Turns a scalar function into a handler.

use gcnemu_isa_decode::sgpr;

use crate::lanewise::Width;
use crate::op::{Handler, Op, conjure};
use crate::wave::{Slot, Wave};

#[derive(Clone, Copy)]
pub(crate) struct ScalarFunction {
    pub handler: Handler,
    pub sources: [Width; 2],
}

pub(crate) trait Word: Copy {
    const WIDTH: Width;

    fn read(wave: &Wave, op: &Op, index: usize) -> Self;
}

pub(crate) trait Effect {
    fn write(self, wave: &mut Wave, dst: Slot);
}

impl Word for () {
    const WIDTH: Width = Width::None;

    fn read(_: &Wave, _: &Op, _: usize) {}
}

macro_rules! words {
    ($($type:ty, $width:ident, $set:ident;)*) => {$(
        impl Word for $type {
            const WIDTH: Width = Width::$width;

            #[inline(always)]
            fn read(wave: &Wave, op: &Op, index: usize) -> Self {
                op.scalar(wave, index, Width::$width) as $type
            }
        }

        impl Effect for $type {
            #[inline(always)]
            fn write(self, wave: &mut Wave, dst: Slot) {
                wave.$set(dst, self as _);
            }
        }
    )*};
}

words! {
    u32, Dword, set_scalar;
    i32, Dword, set_scalar;
    u64, Qword, set_pair;
    i64, Qword, set_pair;
}

impl Effect for bool {
    #[inline(always)]
    fn write(self, wave: &mut Wave, _: Slot) {
        wave.set_scc(self);
    }
}

impl<T: Effect> Effect for (T, bool) {
    #[inline(always)]
    fn write(self, wave: &mut Wave, dst: Slot) {
        self.0.write(wave, dst);
        wave.set_scc(self.1);
    }
}

pub(crate) fn function<A: Word, B: Word, R: Effect, F: Copy + Fn(A, B, bool) -> R>(
    _: F,
) -> ScalarFunction {
    ScalarFunction {
        handler: Handler::new(|wave, op, _, cx| {
            let result = conjure::<F>()(A::read(wave, &op, 0), B::read(wave, &op, 1), wave.scc());
            result.write(wave, op.dst_slot);
            op.next(wave, wave.exec(), cx)
        }),
        sources: [A::WIDTH, B::WIDTH],
    }
}

/// A function of a source and EXEC that gives the new EXEC. The destination gets the old one if
/// `SAVES`, or else the new one.
pub(crate) fn exec_function<const SAVES: bool, F: Copy + Fn(u64, u64) -> u64>(
    _: F,
) -> ScalarFunction {
    ScalarFunction {
        handler: Handler::new(|wave, op, old, cx| {
            let new = conjure::<F>()(u64::read(wave, &op, 0), old);
            wave.set_pair(op.dst_slot, if SAVES { old } else { new });
            wave.set_pair(sgpr::EXEC, new);
            wave.set_scc(new != 0);
            op.next(wave, new, cx)
        }),
        sources: [Width::Qword, Width::None],
    }
}
