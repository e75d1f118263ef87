//! Instructions that move data between lanes, or between registers chosen at run time.

use gcnemu_isa_decode::{Opcode, Operand, Type, Vector};

use super::Builder;
use super::operand::Value;
use crate::doubt::Doubt;
use crate::fault::{Fault, Faulting};
use crate::lanewise::Width;
use crate::op::{Cursor, Exit, Handler, Op};
use crate::semantics::routing::Routing;
use crate::simd::{LANES, Lanes, Routine, Simd, each_lane, lanes_of};
use crate::stepper::Context;
use crate::wave::{RowId, Wave};

/// Reads `table` at `sources`, with zero from an inactive lane. Also says which sources are active.
#[inline(always)]
fn read_lanes<S: Simd>(simd: S, table: &Lanes, sources: &Lanes, exec: u64) -> (Lanes, u64) {
    let values = simd.permute(table, sources);
    if exec == u64::MAX {
        return (values, exec);
    }
    let active = simd.permute(&simd.flags(exec), sources);
    (
        each_lane(|lane| values[lane] & active[lane]),
        simd.mask(&active),
    )
}

/// Moves a row by a fixed [`Routing`] into a temporary, and passes on the lanes that may be written.
struct Route;

impl Routine for Route {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, _: u64, cx: &mut Context) -> Exit {
        let (routing, exec) = (&cx.block().routings[op.extra as usize], wave.exec());
        let (values, active) = read_lanes(simd, wave.row(op.rows[0]), &routing.sources.0, exec);
        let connected = simd.flags(routing.connected);
        *wave.row_mut(op.dst[0]) = each_lane(|lane| values[lane] & connected[lane]);
        let fed = if routing.zero_fill {
            u64::MAX
        } else {
            routing.connected & active
        };
        op.next(wave, exec & routing.enabled & fed, cx)
    }
}

/// `ds_bpermute_b32`: each lane names the lane that it reads.
struct Pull;

impl Routine for Pull {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let addresses = wave.row(op.rows[0]);
        let sources = each_lane(|lane| addresses[lane].wrapping_add(op.constants[0]) / 4);
        let (values, _) = read_lanes(simd, wave.row(op.rows[1]), &sources, lanes);
        simd.write(wave.row_mut(op.dst[0]), &values, lanes);
        op.next(wave, lanes, cx)
    }
}

fn read_first_lane(wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
    wave.set_scalar(
        op.dst_slot,
        wave.row(op.rows[0])[lanes.trailing_zeros() as usize % LANES],
    );
    op.next(wave, lanes, cx)
}

fn read_lane(wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
    let lane = op.scalar(wave, 1, Width::Dword) as usize % LANES;
    wave.set_scalar(op.dst_slot, wave.row(op.rows[0])[lane]);
    op.next(wave, lanes, cx)
}

fn write_lane(wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
    let lane = op.scalar(wave, 1, Width::Dword) as usize % LANES;
    wave.row_mut(op.dst[0])[lane] = op.scalar(wave, 0, Width::Dword) as u32;
    op.next(wave, lanes, cx)
}

impl Builder<'_> {
    /// Until the end of the instruction, only the lanes that the routing allows are written.
    pub(super) fn routed(&mut self, value: Value, dwords: u8, routing: Routing) -> Value {
        let (moved, index) = (self.temporary(dwords), self.add_routing(routing));
        for dword in 0..dwords {
            let rows = [self.in_row(value.half(dword)); 3];
            let dst = [moved.at(dword.into()); 2];
            self.push(Op {
                dst,
                rows,
                extra: index,
                ..Op::new(self.level().handler::<Route>())
            });
        }
        moved.into()
    }

    pub(super) fn pull(&mut self, dst: RowId, addresses: RowId, data: RowId, offset: u32) {
        self.push(Op {
            dst: [dst; 2],
            rows: [addresses, data, RowId::ZERO],
            constants: [offset; 3],
            ..Op::new(self.level().handler::<Pull>())
        });
    }

    /// `ds_permute_b32`: each lane names the lane that it writes, and the highest writer wins.
    pub(super) fn scatter(&mut self, dst: RowId, addresses: RowId, data: RowId, offset: u32) {
        self.call(move |wave, lanes, _| {
            let mut received = [0; LANES];
            for lane in lanes_of(lanes) {
                received[wave.row(addresses)[lane].wrapping_add(offset) as usize / 4 % LANES] =
                    wave.row(data)[lane];
            }
            lanes_of(lanes).for_each(|lane| wave.row_mut(dst)[lane] = received[lane]);
            Ok(())
        });
    }

    /// `None` for an instruction of another kind.
    pub(super) fn lane_move(&mut self, opcode: Opcode, fields: &Vector) -> Option<Faulting> {
        Some(match opcode {
            Opcode::VReadfirstlaneB32 => self.single_lane(Handler::new(read_first_lane), fields),
            Opcode::VReadlaneB32 => self.single_lane(Handler::new(read_lane), fields),
            Opcode::VWritelaneB32 => self.single_lane(Handler::new(write_lane), fields),
            Opcode::VSwapB32 => self.swap(fields),
            Opcode::VMovrelsB32 => self.relative_move(fields, true, false),
            Opcode::VMovreldB32 => self.relative_move(fields, false, true),
            Opcode::VMovrelsdB32 => self.relative_move(fields, true, true),
            _ => return None,
        })
    }

    fn single_lane(&mut self, handler: Handler, fields: &Vector) -> Faulting {
        let mut op = Op::new(handler);
        let lane = self.scalar(fields.src[1], Type::B32)?;
        self.bind_scalar(&mut op, 1, lane, Width::Dword);
        if let Operand::Sgpr(_) = fields.dst {
            let source = self.value(fields.src[0], Type::B32)?;
            (op.rows[0], op.dst_slot) = (self.in_row(source), self.slots(fields.dst, 1)?);
        } else {
            let source = self.scalar(fields.src[0], Type::B32)?;
            self.bind_scalar(&mut op, 0, source, Width::Dword);
            op.dst[0] = self.rows(fields.dst, 1)?.at(0);
        }
        self.push(op);
        Ok(())
    }

    fn swap(&mut self, fields: &Vector) -> Faulting {
        let (first, second, saved) = (
            self.rows(fields.dst, 1)?,
            self.rows(fields.src[0], 1)?,
            self.temporary(1),
        );
        self.copy_rows(saved, first);
        self.copy_rows(first, second);
        self.copy_rows(second, saved);
        Ok(())
    }

    /// As on hardware, a source that M0 moves out of the allocation reads v0.
    fn relative_move(
        &mut self,
        fields: &Vector,
        moves_source: bool,
        moves_destination: bool,
    ) -> Faulting {
        let layout = self.program.layout;
        let source = self.value(fields.src[0], Type::B32)?;
        let (source, dst, v0) = (
            self.in_row(source),
            self.rows(fields.dst, 1)?.at(0),
            self.rows(Operand::Vgpr(0), 1)?,
        );
        let operands = (fields.src[0], fields.dst);
        self.call(move |wave, lanes, cx| {
            let moved = |operand: Operand| match operand {
                Operand::Vgpr(first) => layout.vgprs(wave.m0().wrapping_add(first.into()), 1),
                _ => None,
            };
            let source = match moved(operands.0) {
                _ if !moves_source => source,
                Some(rows) => rows.at(0),
                None => {
                    cx.dispatch.monitor.doubt(Doubt::IndexedSource);
                    v0.at(0)
                }
            };
            let dst = match moved(operands.1) {
                _ if !moves_destination || lanes == 0 => dst,
                Some(rows) => rows.at(0),
                None => return Err(Fault::indexed_destination()),
            };
            let values = *wave.row(source);
            crate::simd::Portable.write(wave.row_mut(dst), &values, lanes);
            Ok(())
        });
        Ok(())
    }
}
