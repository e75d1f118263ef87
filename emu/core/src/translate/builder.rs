//! Collects the operations of one block.

use std::sync::atomic::AtomicPtr;

use gcnemu_isa_decode::{Generation, Target};

use super::fusion::Deferred;
use crate::block::{Block, Call, Edge, EdgeKind, Key, Origin};
use crate::counters::Change;
use crate::fault::{Fault, Faulting};
use crate::float::Mode;
use crate::matrix::Product;
use crate::memory::Memory;
use crate::memory::address::Surroundings;
use crate::op::{Cursor, Exit, Handler, Op, Ops};
use crate::program::Program;
use crate::semantics::routing::Routing;
use crate::simd::Level;
use crate::stepper::Context;
use crate::wave::{Rows, Slot, Wave, slot};

pub(crate) struct Builder<'p> {
    pub(super) program: &'p Program,
    pub(super) memory: &'p Memory,
    pub(super) key: Key,
    pub(super) counters: Change,
    pub(super) is_marked: bool,
    pub(super) reads_clock: bool,
    pub(super) deferred: Vec<Deferred>,
    ops: Vec<Op>,
    origins: Vec<Origin>,
    edges: Vec<Edge>,
    calls: Vec<Call>,
    routings: Vec<Routing>,
    products: Vec<Product>,
    /// The instruction being lowered, and its first operation.
    current: Origin,
    first_op: usize,
    next_pc: u64,
    executed: u32,
    hint: u8,
    used_rows: u32,
    next_slot: Slot,
}

impl<'p> Builder<'p> {
    pub(super) fn new(program: &'p Program, memory: &'p Memory, key: Key) -> Builder<'p> {
        Builder {
            program,
            memory,
            key,
            counters: Change::none(program.code.target.processor.generation()),
            is_marked: false,
            reads_clock: false,
            deferred: Vec::new(),
            ops: Vec::new(),
            origins: Vec::new(),
            edges: Vec::new(),
            calls: Vec::new(),
            routings: Vec::new(),
            products: Vec::new(),
            current: Origin {
                pc: key.pc,
                executed_before: 0,
            },
            first_op: 0,
            next_pc: key.pc,
            executed: 0,
            hint: (key.pc / 8) as u8,
            used_rows: 0,
            next_slot: slot::TEMPORARIES.start,
        }
    }

    pub fn target(&self) -> Target {
        self.program.code.target
    }

    pub fn generation(&self) -> Generation {
        self.target().processor.generation()
    }

    /// As far as they are known before a dispatch.
    pub fn surroundings(&self) -> Surroundings {
        Surroundings {
            generation: self.generation(),
            lds_bytes: 0,
        }
    }

    pub fn is_observed(&self) -> bool {
        self.program.observed.is_some()
    }

    pub fn is_steered(&self) -> bool {
        self.program.marks.is_some()
    }

    pub fn level(&self) -> Level {
        self.program.level
    }

    pub(super) fn mode(&self) -> Mode {
        Mode::new(self.key.mode)
    }

    pub(super) fn pc(&self) -> u64 {
        self.current.pc
    }

    pub(super) fn next_pc(&self) -> u64 {
        self.next_pc
    }

    /// The instructions so far, with the one being lowered.
    pub(super) fn executed(&self) -> u32 {
        self.executed
    }

    pub(super) fn begin(&mut self, size: u8) {
        self.executed += 1;
        self.next_pc += u64::from(size);
    }

    pub(super) fn end(&mut self) {
        self.current = Origin {
            pc: self.next_pc,
            executed_before: self.executed,
        };
        self.first_op = self.ops.len();
        (self.used_rows, self.next_slot) = (0, slot::TEMPORARIES.start);
    }

    pub(super) fn finish(mut self, kind: EdgeKind, target: u64) -> Block {
        let exit = self.edge(kind, target);
        Block {
            key: self.key,
            is_marked: self.is_marked,
            reads_clock: self.reads_clock,
            ops: Ops::new(self.ops, exit),
            edges: self.edges.into(),
            calls: self.calls.into(),
            routings: self.routings.into(),
            products: self.products.into(),
            origins: self.origins.into(),
        }
    }

    /// Replaces what was made of the current instruction by a fault.
    pub(super) fn finish_with(mut self, fault: Fault) -> Block {
        self.ops.truncate(self.first_op);
        self.origins.truncate(self.first_op);
        self.call(move |_, _, _| Err(Box::new(fault.clone())));
        self.finish(EdgeKind::End, 0)
    }

    pub(super) fn edge(&mut self, kind: EdgeKind, target: u64) -> Exit {
        self.edge_after(0, kind, target)
    }

    /// An edge for an operation that also does so many of the next instructions.
    pub(super) fn edge_after(&mut self, more: u32, kind: EdgeKind, target: u64) -> Exit {
        self.edges.push(Edge {
            kind,
            target,
            executed: self.executed + more,
            counters: self.counters,
            link: AtomicPtr::default(),
        });
        Exit(self.edges.len() as u32 - 1)
    }

    pub(super) fn operations(&self) -> usize {
        self.ops.len()
    }

    pub fn push(&mut self, op: Op) {
        self.ops.push(op);
        self.origins.push(self.current);
    }

    /// Stores a call without running it, and returns its index.
    pub fn add_call(
        &mut self,
        call: impl Fn(&mut Wave, u64, &mut Context) -> Faulting + Send + Sync + 'static,
    ) -> u32 {
        self.calls.push(Box::new(call));
        self.calls.len() as u32 - 1
    }

    pub fn push_call(&mut self, index: u32) {
        self.push(Op {
            extra: index,
            ..Op::new(Handler::new(run_call))
        });
    }

    pub fn call(
        &mut self,
        call: impl Fn(&mut Wave, u64, &mut Context) -> Faulting + Send + Sync + 'static,
    ) {
        let index = self.add_call(call);
        self.push_call(index);
    }

    pub(super) fn add_routing(&mut self, routing: Routing) -> u32 {
        self.routings.push(routing);
        self.routings.len() as u32 - 1
    }

    pub(super) fn add_product(&mut self, product: Product) -> u32 {
        self.products.push(product);
        self.products.len() as u32 - 1
    }

    /// An entry in the cache of spans that nearby instructions do not share.
    pub fn next_hint(&mut self) -> u8 {
        self.hint = self.hint.wrapping_add(1);
        self.hint
    }

    /// Rows that are free until the end of the instruction.
    pub(super) fn temporary(&mut self, count: u8) -> Rows {
        let rows = self.program.layout.temporaries(self.used_rows, count);
        self.used_rows += u32::from(count);
        rows.expect("the layout has enough temporaries for any instruction")
    }

    /// Frees the temporary rows of `part` when it is done.
    pub(super) fn scoped<T>(&mut self, part: impl FnOnce(&mut Self) -> T) -> T {
        let used = self.used_rows;
        let result = part(self);
        self.used_rows = used;
        result
    }

    /// A pair of slots that is free until the end of the instruction.
    pub(super) fn temporary_slot(&mut self) -> Slot {
        self.next_slot += 2;
        assert!(self.next_slot <= slot::TEMPORARIES.end);
        self.next_slot - 2
    }
}

/// The handler that runs call number `op.extra`.
#[inline(never)]
pub(crate) fn run_call(wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
    match cx.call(op, wave, lanes) {
        Ok(()) => op.next(wave, wave.exec(), cx),
        Err(fault) => cx.fail(op, fault),
    }
}
