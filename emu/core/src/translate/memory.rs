//! Lowers scalar, flat and buffer memory instructions.

use std::sync::atomic::Ordering;

use gcnemu_isa_decode::{
    Action, Addressing, Atomic, AtomicOperation, Buffer, CachePolicy, Data, Flat, Generation, Half,
    Number, Opcode, Operand, ScalarMemory, Segment, Select, Transfer, Type, Unused, sgpr,
};

use super::operand::{Scalar, Value};
use super::passes::word;
use super::{Builder, no_semantics};
use crate::counters::Counter;
use crate::fault::{Fault, Faulting};
use crate::float::Mode;
use crate::lanewise::{LaneIndex, warm};
use crate::memory::SHARED_APERTURE;
use crate::memory::access::{Element, Movement, Purpose};
use crate::memory::address::{Address, BufferAddress};
use crate::memory::scalar::{ScalarAddress, load_handler};
use crate::memory::transfer::{Part, emit};
use crate::op::Op;
use crate::semantics::atomic::Update;
use crate::wave::{RowId, Rows, slot};

/// Without a timing model, the clock advances as a wave with the SIMD to itself would see it, one
/// instruction in four cycles. It is the same on every run.
const CYCLES_PER_INSTRUCTION: u64 = 4;

/// An address with the instruction's offset, and whether a load from it may be a poll.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub address: Address,
    pub offset: i32,
    pub coherent: bool,
}

fn is_coherent(cache: CachePolicy) -> bool {
    cache.glc || cache.scc
}

pub(super) fn element_of(transfer: Transfer) -> Faulting<Element> {
    Element::of(transfer.data).ok_or_else(no_semantics)
}

impl Builder<'_> {
    pub(super) fn scalar_memory(&mut self, opcode: Opcode, fields: ScalarMemory) -> Faulting {
        // A result of several dwords counts twice.
        for _ in 0..opcode.row().dst.dwords().clamp(1, 2) {
            self.counters.issue(Counter::Lgkm);
        }
        if self.is_observed() {
            self.observe_scalar(opcode, &fields)?;
        }
        match opcode.row().action {
            Action::Cache => self.fence(Ordering::SeqCst),
            Action::Load(transfer) => self.scalar_load(transfer, &fields)?,
            Action::Store(transfer) => {
                let dwords = element_of(transfer)?.dwords();
                let (address, data) = (
                    self.scalar_address(transfer.addressing, &fields)?,
                    self.slots(fields.data, dwords)?,
                );
                self.call(move |wave, _, cx| address.store(data, dwords.into(), wave, cx));
            }
            Action::Atomic(atomic) => {
                let update = self.memory_update(atomic);
                let operands = if atomic.operation == AtomicOperation::CompareSwap {
                    2
                } else {
                    1
                };
                let data = self.slots(fields.data, operands * update.dwords())?;
                let address = self.scalar_address(atomic.addressing, &fields)?;
                self.call(move |wave, _, cx| {
                    address.update(update, data, fields.cache.glc, wave, cx)
                });
            }
            _ if matches!(opcode, Opcode::SMemtime | Opcode::SMemrealtime) => {
                let dst = self.slots(fields.data, 2)?;
                self.reads_clock = true;
                self.call(move |wave, _, cx| {
                    let time = match cx.clocks {
                        Some(clocks) if opcode == Opcode::SMemtime => clocks.cycles,
                        Some(clocks) => clocks.real_time,
                        None => (wave.executed + 1) * CYCLES_PER_INSTRUCTION,
                    };
                    wave.set_pair(dst, time);
                    Ok(())
                });
            }
            _ => return Err(no_semantics()),
        }
        Ok(())
    }

    fn observe_scalar(&mut self, opcode: Opcode, fields: &ScalarMemory) -> Faulting {
        let row = opcode.row();
        let (purpose, addressing, dwords) = match row.action {
            Action::Load(transfer) => (Purpose::Load, transfer.addressing, row.data_dwords()),
            Action::Store(transfer) => (Purpose::Store, transfer.addressing, row.data_dwords()),
            Action::Atomic(atomic) => (
                Purpose::Atomic,
                atomic.addressing,
                self.memory_update(atomic).dwords(),
            ),
            _ => return Ok(()),
        };
        let address = self.scalar_address(addressing, fields)?;
        self.call(move |wave, _, cx| {
            address.observe(purpose, dwords.into(), wave, cx);
            Ok(())
        });
        Ok(())
    }

    fn scalar_address(
        &mut self,
        addressing: Addressing,
        fields: &ScalarMemory,
    ) -> Faulting<ScalarAddress> {
        let soffset = self.scalar(fields.soffset, Type::B32)?;
        Ok(ScalarAddress {
            addressing,
            base: self.slots(
                fields.base,
                if addressing == Addressing::ScalarBuffer {
                    4
                } else {
                    2
                },
            )?,
            soffset: self.in_slot(soffset),
            offset: fields.offset.unwrap_or(0),
        })
    }

    fn scalar_load(&mut self, transfer: Transfer, fields: &ScalarMemory) -> Faulting {
        let dwords = element_of(transfer)?.dwords();
        let (address, dst) = (
            self.scalar_address(transfer.addressing, fields)?,
            self.slots(fields.data, dwords)?,
        );
        let coherent = is_coherent(fields.cache);
        let call =
            self.add_call(move |wave, _, cx| address.load(dst, dwords.into(), coherent, wave, cx));
        let is_plain = transfer.addressing == Addressing::Plain
            && !coherent
            && self.level() != crate::Level::REFERENCE;
        match (load_handler(dwords), i32::try_from(address.offset & !3)) {
            (Some(handler), Ok(offset)) if is_plain => {
                let constants = [offset as u32, self.next_hint().into(), 0];
                let slots = [address.base, address.soffset, 0];
                self.push(Op {
                    slots,
                    dst_slot: dst,
                    constants,
                    extra: call,
                    ..Op::new(handler)
                });
            }
            _ => self.push_call(call),
        }
        Ok(())
    }

    pub(super) fn flat(&mut self, opcode: Opcode, fields: Flat) -> Faulting {
        self.counters.issue(Counter::Vm);
        let address = match (fields.segment, fields.saddr) {
            (Segment::Scratch, base) => Address::Private {
                base: if base == Operand::None {
                    slot::ZERO
                } else {
                    self.slots(base, 1)?
                },
                row: self.row_or_zero(fields.address)?,
            },
            (Segment::Global, base @ Operand::Sgpr(_)) => Address::Based {
                base: self.slots(base, 2)?,
                row: self.row_or_zero(fields.address)?,
            },
            (segment, _) => {
                let rows = self.rows(fields.address, 2)?;
                Address::Pointer {
                    rows: [rows.at(0), rows.at(1)],
                    flat: segment == Segment::Flat,
                }
            }
        };
        if fields.segment == Segment::Flat {
            self.counters.issue(Counter::Lgkm);
        }
        let target = Target {
            address,
            offset: fields.offset.into(),
            coherent: is_coherent(fields.cache),
        };
        self.vector_memory(opcode, target, fields.dst, fields.data, fields.lds)
    }

    pub(super) fn buffer(&mut self, opcode: Opcode, fields: Buffer) -> Faulting {
        self.counters.issue(Counter::Vm);
        let action = opcode.row().action;
        if action == Action::Cache {
            self.fence(Ordering::SeqCst);
            return Ok(());
        }
        if fields.tfe {
            return Err(Fault::unsupported("partially resident textures (tfe)"));
        }
        if self.generation() == Generation::Gfx6 && !matches!(action, Action::Load(_)) {
            self.counters.issue(Counter::Exp);
        }
        let count = if fields.addr64 {
            2
        } else {
            u8::from(fields.idxen) + u8::from(fields.offen)
        };
        let rows = if count == 0 {
            RowId::ZERO.into()
        } else {
            self.rows(fields.address, count)?
        };
        let soffset = self.scalar(fields.soffset, Type::B32)?;
        let address = BufferAddress {
            resource: self.slots(fields.resource, 4)?,
            soffset: self.in_slot(soffset),
            index: (fields.idxen && !fields.addr64).then(|| rows.at(0)),
            offset: match (fields.addr64, fields.offen) {
                (true, _) => rows.at(0),
                (_, true) => rows.at(rows.len() - 1),
                _ => RowId::ZERO,
            },
            offset_high: fields.addr64.then(|| rows.at(1)),
            typed: false,
        };
        if let Action::Load(transfer) | Action::Store(transfer) = action
            && let Data::Format(components) = transfer.data
        {
            return self.formatted_buffer(opcode, &fields, address, (components, transfer.half));
        }
        let target = Target {
            address: Address::Buffer(address),
            offset: fields.offset.into(),
            coherent: is_coherent(fields.cache),
        };
        let returns = matches!(action, Action::Load(_)) || fields.cache.glc;
        self.vector_memory(
            opcode,
            target,
            if returns { fields.data } else { Operand::None },
            fields.data,
            fields.lds,
        )
    }

    fn vector_memory(
        &mut self,
        opcode: Opcode,
        target: Target,
        dst: Operand,
        data: Operand,
        lds: bool,
    ) -> Faulting {
        match opcode.row().action {
            Action::Load(transfer) if lds => {
                let element = element_of(transfer)?;
                let loaded = self.temporary(element.dwords());
                self.transfer(target, Movement::Load(element, loaded));
                let lanes = self.lds_of_lanes(target.offset, element.dwords());
                let whole = Element {
                    bytes: 4 * element.dwords(),
                    signed: false,
                };
                self.transfer(lanes, Movement::Store(whole, loaded));
            }
            Action::Store(transfer) if lds => {
                let (element, loaded, lanes) = (
                    element_of(transfer)?,
                    self.temporary(1),
                    self.lds_of_lanes(target.offset, 1),
                );
                self.transfer(lanes, Movement::Load(element, loaded));
                self.transfer(target, Movement::Store(element, loaded));
            }
            Action::Load(transfer) => self.load(target, transfer, dst)?,
            Action::Store(transfer) => self.store(target, transfer, data)?,
            Action::Atomic(atomic) => {
                let update = self.memory_update(atomic);
                let dwords = usize::from(update.dwords());
                let operands = if atomic.operation == AtomicOperation::CompareSwap {
                    2
                } else {
                    1
                };
                let data = self.rows(data, operands * update.dwords())?;
                let data = [data.part(0, dwords), data.part(data.len() - dwords, dwords)];
                let old = (dst != Operand::None)
                    .then(|| self.rows(dst, update.dwords()))
                    .transpose()?;
                self.transfer(target, Movement::Atomic { update, data, old });
            }
            _ => return Err(no_semantics()),
        }
        Ok(())
    }

    /// The caches do their own arithmetic, so MODE has no say. `f32` additions flush denormals
    /// before gfx940. The later manuals still say so, but LLVM relies on the opposite.
    pub(super) fn memory_update(&self, atomic: Atomic) -> Update {
        let flushes = atomic.number == Number::F32
            && atomic.operation == AtomicOperation::Add
            && self.generation() < Generation::Cdna3;
        let mode = Mode::new(Mode::IEEE);
        Update {
            operation: atomic.operation,
            number: atomic.number,
            mode: if flushes {
                mode
            } else {
                mode.keeping_denormals()
            },
        }
    }

    /// The LDS addresses that a transfer between memory and LDS uses: consecutive, from M0 on.
    pub(super) fn lds_of_lanes(&mut self, offset: i32, dwords: u8) -> Target {
        let stride = if dwords == 1 { 4 } else { 16 };
        let low = self.lane_addresses(self.surroundings().lds_address_bits(), stride);
        // A flat address, because M0 is no limit here even before gfx9.
        let high = self.in_row(Value::constant((SHARED_APERTURE >> 32) as u32));
        Target {
            address: Address::Pointer {
                rows: [low, high],
                flat: true,
            },
            offset,
            coherent: false,
        }
    }

    /// `(M0 & m0_bits) + lane × stride`.
    pub(super) fn lane_addresses(&mut self, m0_bits: u32, stride: u32) -> RowId {
        let sources = [
            Value::Scalar(Scalar::register(sgpr::M0)),
            Value::constant(m0_bits),
            Value::constant(stride),
        ];
        let addresses = self.temporary(1);
        let function = warm!(
            |m0: u32, bits: u32, stride: u32, lane: LaneIndex| (m0 & bits)
                + lane.0.wrapping_mul(stride)
        );
        self.lanewise(function, addresses, &sources);
        addresses.at(0)
    }

    pub(super) fn transfer(&mut self, target: Target, movement: Movement) {
        let coherent = target.coherent && matches!(movement, Movement::Load(..));
        emit(
            self,
            target.address,
            Part {
                offset: target.offset,
                movement,
            },
            None,
            coherent,
        );
    }

    pub(super) fn load(&mut self, target: Target, transfer: Transfer, dst: Operand) -> Faulting {
        let element = element_of(transfer)?;
        let dst = self.rows(dst, element.dwords())?;
        if transfer.half == Half::Whole {
            self.transfer(target, Movement::Load(element, dst));
        } else {
            let loaded = self.temporary(1);
            self.transfer(target, Movement::Load(element, loaded));
            self.insert_loaded_half(dst, loaded.into(), transfer.half);
        }
        Ok(())
    }

    /// With error-correcting registers, memory can only write a whole dword. Code that leaves the
    /// choice open gets what the cards do: every CDNA card corrects errors, and libraries count on it.
    pub(super) fn loads_whole_dwords(&self) -> bool {
        let by_default = self.generation() >= Generation::Cdna1;
        self.target().sramecc.unwrap_or(by_default)
    }

    pub(super) fn insert_loaded_half(&mut self, dst: Rows, value: Value, half: Half) {
        let unused = if self.loads_whole_dwords() {
            Unused::Pad
        } else {
            Unused::Preserve
        };
        self.insert(dst, value, word(half == Half::High), unused);
    }

    pub(super) fn store(&mut self, target: Target, transfer: Transfer, data: Operand) -> Faulting {
        let element = element_of(transfer)?;
        let mut data = self.rows(data, element.dwords())?;
        if transfer.half == Half::High {
            let high = self.selected(data.into(), Select::Word1, false);
            data = self.in_row(high).into();
        }
        self.transfer(target, Movement::Store(element, data));
        Ok(())
    }
}
