//! Lowers DS instructions.

use gcnemu_diagnostic::FindingKind;
use gcnemu_isa_decode::{
    Action, Addressing, Atomic, AtomicOperation, DataShare, Number, Opcode, Operand, Transfer,
};

use super::memory::{Target, element_of};
use super::operand::Value;
use super::{Builder, Flow, no_semantics};
use crate::block::EdgeKind;
use crate::counters::Counter;
use crate::fault::{Fault, Faulting};
use crate::float::Mode;
use crate::lanewise::Lanewise;
use crate::memory::access::{Element, Movement};
use crate::memory::address::{Address, Place};
use crate::memory::gws::Request;
use crate::memory::transfer::{Part, emit};
use crate::semantics::atomic::Update;
use crate::semantics::routing::Routing;
use crate::simd::{LANES, lanes_of};
use crate::wave::{RowId, Rows};

const UNSET_BARRIER: &str = "nothing has set up this grid-wide barrier: it needs a cooperative launch, \
    with no more workgroups than the device holds at once";

fn address(row: RowId, fields: &DataShare) -> Address {
    if fields.gds {
        Address::Gds(row)
    } else {
        Address::Lds(row)
    }
}

/// The two byte offsets of an instruction with two addresses.
fn pair_offsets(addressing: Addressing, bytes: u32, fields: &DataShare) -> Option<[i32; 2]> {
    let scale = match addressing {
        Addressing::Pair => bytes,
        Addressing::PairStride64 => 64 * bytes,
        _ => return None,
    };
    Some(
        fields
            .offset
            .to_le_bytes()
            .map(|offset| i32::from(offset) * scale as i32),
    )
}

impl Builder<'_> {
    pub(super) fn data_share(&mut self, opcode: Opcode, fields: DataShare) -> Faulting<Flow> {
        use Opcode::*;
        self.counters.issue(Counter::Lgkm);
        if fields.gds {
            self.counters.issue(Counter::Exp);
        }
        match (opcode.row().action, opcode) {
            (Action::Load(transfer), _) => self.share_transfer(transfer, true, &fields)?,
            (Action::Store(transfer), _) => self.share_transfer(transfer, false, &fields)?,
            (Action::Atomic(atomic), _) => self.share_atomic(atomic, &fields)?,
            (_, DsNop) => {}
            (_, DsSwizzleB32) => {
                let (dst, data) = (self.rows(fields.dst, 1)?, self.rows(fields.address, 1)?);
                let moved = self.routed(
                    data.into(),
                    1,
                    Routing::swizzle(fields.offset, self.generation()),
                );
                self.apply(VMovB32, dst, &[moved]);
            }
            (_, DsPermuteB32 | DsBpermuteB32) => {
                let permute = if opcode == DsPermuteB32 {
                    Builder::scatter
                } else {
                    Builder::pull
                };
                let [dst, addresses, data] = [fields.dst, fields.address, fields.data[0]]
                    .map(|operand| self.rows(operand, 1));
                permute(
                    self,
                    dst?.at(0),
                    addresses?.at(0),
                    data?.at(0),
                    fields.offset.into(),
                );
            }
            (_, DsReadB64TrB4 | DsReadB96TrB6 | DsReadB64TrB8 | DsReadB64TrB16) => {
                self.transposing_read(opcode, &fields)?;
            }
            (_, DsAppend) => self.count_lanes(AtomicOperation::Add, &fields)?,
            (_, DsConsume) => self.count_lanes(AtomicOperation::Sub, &fields)?,
            (_, DsGwsInit) => return self.wave_sync(Request::Init, &fields),
            (_, DsGwsBarrier) => return self.wave_sync(Request::Barrier, &fields),
            (_, DsGwsSemaV | DsGwsSemaBr) => return self.wave_sync(Request::Post, &fields),
            (_, DsGwsSemaP) => return self.wave_sync(Request::Wait, &fields),
            (_, DsGwsSemaReleaseAll) => return self.wave_sync(Request::ReleaseAll, &fields),
            (_, DsOrderedCount) => {
                return Err(Fault::unsupported(
                    "ordered append, which no HSA dispatch enables",
                ));
            }
            _ => return Err(no_semantics()),
        }
        Ok(Flow::Next)
    }

    fn share_transfer(&mut self, transfer: Transfer, loads: bool, fields: &DataShare) -> Faulting {
        let element = element_of(transfer)?;
        let dwords = element.dwords();
        let row = match transfer.addressing {
            Addressing::AddLane => self.lane_addresses(0xffff, 4),
            _ => self.rows(fields.address, 1)?.at(0),
        };
        let address = address(row, fields);
        let Some(offsets) = pair_offsets(transfer.addressing, element.bytes.into(), fields) else {
            let target = Target {
                address,
                offset: fields.offset.into(),
                coherent: false,
            };
            return if loads {
                self.load(target, transfer, fields.dst)
            } else {
                self.store(target, transfer, fields.data[0])
            };
        };
        let movement = |index: usize| -> Faulting<Movement> {
            Ok(if loads {
                Movement::Load(
                    element,
                    self.rows(fields.dst, 2 * dwords)?
                        .part(index * usize::from(dwords), dwords.into()),
                )
            } else {
                Movement::Store(element, self.rows(fields.data[index], dwords)?)
            })
        };
        let first = Part {
            offset: offsets[0],
            movement: movement(0)?,
        };
        let second = Part {
            offset: offsets[1],
            movement: movement(1)?,
        };
        // Equal offsets mean one write, of the first operand.
        emit(
            self,
            address,
            first,
            (loads || offsets[0] != offsets[1]).then_some(second),
            false,
        );
        Ok(())
    }

    fn share_atomic(&mut self, atomic: Atomic, fields: &DataShare) -> Faulting {
        // Unlike the caches, LDS follows MODE for denormals, but not for double-precision sums.
        let follows_mode = atomic.number != Number::F64 || atomic.operation != AtomicOperation::Add;
        let mode = Mode::new(self.key.mode | Mode::IEEE);
        let update = Update {
            operation: atomic.operation,
            number: atomic.number,
            mode: if follows_mode {
                mode
            } else {
                mode.keeping_denormals()
            },
        };
        let dwords = update.dwords();
        let row = self.rows(fields.address, 1)?.at(0);
        if atomic.addressing == Addressing::SecondSource {
            self.second_source(update, row, fields);
            return Ok(());
        }
        let first = self.rows(fields.data[0], dwords)?;
        let second = if fields.data[1] == Operand::None {
            first
        } else {
            self.rows(fields.data[1], dwords)?
        };
        if let Some(offsets) = pair_offsets(atomic.addressing, 4 * u32::from(dwords), fields) {
            let (dst, old) = (
                self.rows(fields.dst, 2 * dwords)?,
                self.temporary(2 * dwords),
            );
            for (index, data) in [first, second].into_iter().enumerate() {
                let part = |index| old.part(index * usize::from(dwords), dwords.into());
                // Equal offsets mean one exchange, with the first operand.
                if index == 1 && offsets[0] == offsets[1] {
                    self.copy_rows(part(1), part(0));
                    break;
                }
                let old = Some(part(index));
                let target = Target {
                    address: address(row, fields),
                    offset: offsets[index],
                    coherent: false,
                };
                self.transfer(
                    target,
                    Movement::Atomic {
                        update,
                        data: [data; 2],
                        old,
                    },
                );
            }
            self.copy_rows(dst, old);
            return Ok(());
        }
        let data = if atomic.operation == AtomicOperation::CompareSwap {
            [second, first]
        } else {
            [first, second]
        };
        let old = (fields.dst != Operand::None)
            .then(|| self.rows(fields.dst, dwords))
            .transpose()?;
        let target = Target {
            address: address(row, fields),
            offset: fields.offset.into(),
            coherent: false,
        };
        self.transfer(target, Movement::Atomic { update, data, old });
        Ok(())
    }

    /// The operand lies a signed number of dwords from the target. That number is in the offset or,
    /// if the offset's top bit is set, in the top 15 bits of each lane's address.
    fn second_source(&mut self, update: Update, row: RowId, fields: &DataShare) {
        let per_lane = fields.offset & 0x8000 != 0;
        let base = if per_lane {
            self.computed(Opcode::VAndB32, &[Value::constant(0x1_ffff), row.into()])
        } else {
            row.into()
        };
        let distance = if per_lane {
            row.into()
        } else {
            Value::constant(u32::from(fields.offset) << 17)
        };
        let source = self.temporary(1);
        let displaced =
            Lanewise::cold(|base: i32, distance: i32| base.wrapping_add(4 * (distance >> 17)));
        self.lanewise(displaced, source, &[base, distance]);
        let at = |row| Target {
            address: address(row, fields),
            offset: 0,
            coherent: false,
        };
        let (data, base): (Rows, RowId) = (self.temporary(update.dwords()), self.in_row(base));
        self.transfer(
            at(source.at(0)),
            Movement::Load(
                Element {
                    bytes: 4 * update.dwords(),
                    signed: false,
                },
                data,
            ),
        );
        self.transfer(
            at(base),
            Movement::Atomic {
                update,
                data: [data; 2],
                old: None,
            },
        );
    }

    /// Changes a counter by the number of active lanes, which all receive its old value.
    fn count_lanes(&mut self, operation: AtomicOperation, fields: &DataShare) -> Faulting {
        let (dst, gds, offset) = (
            self.rows(fields.dst, 1)?.at(0),
            fields.gds,
            u32::from(fields.offset),
        );
        let update = Update {
            operation,
            number: Number::U32,
            mode: self.mode(),
        };
        self.call(move |wave, lanes, cx| {
            let (high, low) = (wave.m0() >> 16, wave.m0() & 0xffff);
            let (at, end) = if gds {
                (high + offset, (high + low).min(0x1_0000))
            } else {
                let base = wave.m0() & cx.surroundings.lds_address_bits();
                (base + offset, cx.surroundings.lds_bytes)
            };
            let place = if gds {
                Place::Gds(at & !3)
            } else {
                Place::Lds(at & !3)
            };
            let count = [lanes.count_ones().into(); 2];
            let old = if at | 3 < end {
                cx.update(wave, place, update, count)?
            } else {
                0
            };
            lanes_of(lanes).for_each(|lane| wave.row_mut(dst)[lane] = old as u32);
            Ok(())
        });
        Ok(())
    }

    /// A wave that has to wait spins on the instruction.
    fn wave_sync(&mut self, request: Request, fields: &DataShare) -> Faulting<Flow> {
        let data = (fields.data[0] != Operand::None)
            .then(|| self.rows(fields.data[0], 1))
            .transpose()?;
        let (offset, this, next) = (u32::from(fields.offset), self.pc(), self.next_pc());
        self.call(move |wave, lanes, cx| {
            let (sync, id) = (&cx.memory.wave_sync, (wave.m0() >> 16) + offset);
            let value = data.map_or(1, |rows| {
                wave.row(rows.at(0))[lanes.trailing_zeros() as usize % LANES]
            });
            if matches!(request, Request::Barrier) && !sync.is_set(id) {
                return Err(Fault::new(FindingKind::Hang, UNSET_BARRIER));
            }
            let ticket = wave
                .sync_ticket
                .or_else(|| sync.request(id, request, value));
            wave.sync_ticket = ticket.filter(|&ticket| !sync.is_released(id, ticket));
            wave.pc = if wave.sync_ticket.is_some() {
                this
            } else {
                next
            };
            if let Some(ticket) = wave.sync_ticket {
                cx.polled(wave, id.into(), ticket);
            }
            Ok(())
        });
        Ok(Flow::Leave(EdgeKind::Indirect, next))
    }
}
