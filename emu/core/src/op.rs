//! Translated code: small operations, each of which ends by jumping to the next one's handler.
//!
//! The mask of lanes to write travels in a register from handler to handler. It is EXEC, except
//! inside a DPP instruction. Blocks are short, so the stack is safe even without tail calls.

use std::marker::PhantomData;
use std::ops::Deref;

use crate::lanewise::Width;
use crate::stepper::Context;
use crate::wave::{RowId, Slot, Wave};

/// Why a block was left: by the edge with this index, or through a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Exit(pub u32);

impl Exit {
    pub const FAULT: Exit = Exit(u32::MAX);
}

#[derive(Clone, Copy)]
pub(crate) struct Handler(unsafe fn(&mut Wave, Cursor, u64, &mut Context) -> Exit);

impl Handler {
    pub const fn new(handler: fn(&mut Wave, Cursor, u64, &mut Context) -> Exit) -> Handler {
        Handler(handler)
    }

    /// # Safety
    /// The host must have the target features of `handler`, which must need nothing else.
    #[cfg(target_arch = "x86_64")]
    pub unsafe fn with_features(
        handler: unsafe fn(&mut Wave, Cursor, u64, &mut Context) -> Exit,
    ) -> Handler {
        Handler(handler)
    }
}

/// Source `n` is a row, or else the scalar `scalars[slots[n]] ^ constants[n]`. That one formula
/// serves SGPRs (no constant), constants (the zero slot) and negated SGPRs.
#[derive(Clone, Copy)]
pub(crate) struct Op {
    pub handler: Handler,
    /// The rows of the result: the second holds the high half of a 64-bit one.
    pub dst: [RowId; 2],
    pub rows: [RowId; 3],
    pub high_rows: [RowId; 3],
    pub slots: [Slot; 3],
    pub dst_slot: Slot,
    pub constants: [u32; 3],
    /// An index into one of the block's tables, or flags, as the handler has it.
    pub extra: u32,
}

impl Op {
    pub fn new(handler: Handler) -> Op {
        Op {
            handler,
            dst: [RowId::ZERO; 2],
            rows: [RowId::ZERO; 3],
            high_rows: [RowId::ZERO; 3],
            slots: [0; 3],
            dst_slot: 0,
            constants: [0; 3],
            extra: 0,
        }
    }

    /// The value of a source that is a scalar.
    #[inline(always)]
    pub fn scalar(&self, wave: &Wave, index: usize, width: Width) -> u64 {
        let register = match width {
            Width::None | Width::Dword => wave.scalar(self.slots[index]).into(),
            _ => wave.pair(self.slots[index]),
        };
        register ^ width.widen(self.constants[index])
    }
}

/// Operations of which the last never goes on to a next one.
pub(crate) struct Ops(Box<[Op]>);

impl Ops {
    /// Ends `ops` with an operation that leaves by `exit`.
    pub fn new(mut ops: Vec<Op>, exit: Exit) -> Ops {
        let leave = Handler::new(|_, op, _, _| Exit(op.extra));
        ops.push(Op {
            extra: exit.0,
            ..Op::new(leave)
        });
        Ops(ops.into())
    }

    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, cx: &mut Context) -> Exit {
        let lanes = wave.exec();
        Cursor(self.0.as_ptr(), PhantomData).run(wave, lanes, cx)
    }

    pub fn index_of(&self, op: Cursor) -> usize {
        (op.0.addr() - self.0.as_ptr().addr()) / size_of::<Op>()
    }
}

/// The operation that a handler is running.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a>(*const Op, PhantomData<&'a Ops>);

impl Cursor<'_> {
    #[inline(always)]
    fn run(self, wave: &mut Wave, lanes: u64, cx: &mut Context) -> Exit {
        // SAFETY: a `Handler` is a safe function, or one whose features the host has.
        unsafe { (self.handler.0)(wave, self, lanes, cx) }
    }

    /// Lets another handler take over the same operation.
    #[inline(always)]
    pub fn run_as(self, handler: Handler, wave: &mut Wave, lanes: u64, cx: &mut Context) -> Exit {
        // SAFETY: as in `run`.
        unsafe { (handler.0)(wave, self, lanes, cx) }
    }

    #[inline(always)]
    pub fn next(self, wave: &mut Wave, lanes: u64, cx: &mut Context) -> Exit {
        Cursor(self.0.wrapping_add(1), PhantomData).run(wave, lanes, cx)
    }

    /// # Safety
    /// That many operations must follow, and one more if the cursor is to go on to the next.
    #[inline(always)]
    pub unsafe fn ahead(self, count: usize) -> Self {
        Cursor(self.0.wrapping_add(count), PhantomData)
    }

    /// Goes on with the operation after the next `count`, or with the last if there are fewer.
    pub fn skip(self, count: usize, wave: &mut Wave, lanes: u64, cx: &mut Context) -> Exit {
        let ops = &cx.block().ops;
        let index = (ops.index_of(self) + 1 + count).min(ops.0.len() - 1);
        Cursor(ops.0.as_ptr().wrapping_add(index), PhantomData).run(wave, lanes, cx)
    }
}

impl Deref for Cursor<'_> {
    type Target = Op;

    #[inline(always)]
    fn deref(&self) -> &Op {
        // SAFETY: a cursor starts inside an `Ops`, and the handler of the last never advances it.
        unsafe { &*self.0 }
    }
}

/// The value of a closure that captures nothing, inside a handler that was made from its type.
#[inline(always)]
pub(crate) fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a lane function must capture nothing") };
    // SAFETY: `F` has no bytes, and handlers are made only by functions that were given an `F`.
    unsafe { std::mem::zeroed() }
}
