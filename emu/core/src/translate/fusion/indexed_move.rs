//! A move between `s_set_gpr_idx_on` and `s_set_gpr_idx_off`, which is how compilers index an array
//! in registers. Done one by one, the three are a block each.

use gcnemu_isa_decode::{Opcode, Operand, VectorEncoding, sgpr};

use crate::block::EdgeKind;
use crate::lanewise::Width;
use crate::op::{Cursor, Exit, Op};
use crate::simd::{Routine, Simd};
use crate::stepper::Context;
use crate::translate::Builder;
use crate::translate::control::with_index;
use crate::translate::operand::Scalar;
use crate::wave::Wave;

const SOURCE: u16 = 1;
const DESTINATION: u16 = 8;

/// Has the index as its first source, the two VGPRs' numbers in `slots[1..]`, and the enabled
/// operands in `constants[1]`. Unless a register is out of range, it leaves by the edge `extra`.
struct IndexedMove;

impl Routine for IndexedMove {
    #[inline(always)]
    fn run<S: Simd>(simd: S, wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
        let (index, enables) = (
            op.scalar(wave, 0, Width::Dword) as u32,
            op.constants[1] as u16,
        );
        let moved = |first: u8, operand: u16| {
            let distance = if enables & operand != 0 {
                index & 0xff
            } else {
                0
            };
            cx.program.layout.vgprs(u32::from(first) + distance, 1)
        };
        let (Some(source), Some(dst)) =
            (moved(op.slots[1], SOURCE), moved(op.slots[2], DESTINATION))
        else {
            return op.next(wave, lanes, cx);
        };
        wave.set_scalar(sgpr::M0, with_index(wave.m0(), index, enables));
        let values = *wave.row(source.at(0));
        simd.write(wave.row_mut(dst.at(0)), &values, lanes);
        Exit(op.extra)
    }
}

impl Builder<'_> {
    /// For `s_set_gpr_idx_on`: adds an operation that may do all three, before those of its own.
    pub(in crate::translate) fn try_indexed_move(
        &mut self,
        index: Scalar,
        enables: u16,
    ) -> Option<()> {
        let next = self.ahead(self.next_pc(), 1).filter(|_| self.may_fuse())?;
        let (opcode, fields) = next.vector()?;
        let last = self.program.instruction(next.end, self.memory).ok()?;
        let (Operand::Vgpr(source), Operand::Vgpr(dst)) = (fields.src[0], fields.dst) else {
            return None;
        };
        let fits = (opcode, last.opcode) == (Opcode::VMovB32, Opcode::SSetGprIdxOff)
            && fields.encoding == VectorEncoding::Short
            && self.executed() + 2 <= self.program.longest_block;
        let handler = self.level().accelerated::<IndexedMove>().filter(|_| fits)?;
        let exit = self.edge_after(2, EdgeKind::Jump, next.end + u64::from(last.size));
        let mut op = Op {
            slots: [0, source, dst],
            constants: [0, enables.into(), 0],
            extra: exit.0,
            ..Op::new(handler)
        };
        self.bind_scalar(&mut op, 0, index, Width::Dword);
        self.push(op);
        Some(())
    }
}
