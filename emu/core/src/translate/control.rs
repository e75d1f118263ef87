//! Lowers branches, and the scalar instructions that change how a wave runs.

use std::sync::atomic::{Ordering, fence};

use gcnemu_diagnostic::FindingKind;
use gcnemu_isa_decode::{Action, Opcode, WaitCounts, sgpr};

use super::operand::Scalar;
use super::{Builder, Flow, no_semantics};
use crate::block::EdgeKind;
use crate::fault::{Fault, Faulting};
use crate::float::Mode;
use crate::hardware_register::Field;
use crate::op::{Cursor, Exit, Handler, Op};
use crate::stepper::Context;
use crate::wave::{Slot, Wave, slot};

/// The debugger's trap, which does nothing when no debugger is attached.
const DEBUG_TRAP: u16 = 3;

/// Whether an instruction reads state that is brought up to date only between blocks.
pub(super) fn starts_block(opcode: Opcode) -> bool {
    matches!(
        opcode,
        Opcode::SGetregB32 | Opcode::SMemtime | Opcode::SMemrealtime
    )
}

fn branch<const PAIR: Slot, const IF_ZERO: bool>(
    wave: &mut Wave,
    op: Cursor,
    lanes: u64,
    cx: &mut Context,
) -> Exit {
    let value = match PAIR {
        sgpr::EXEC => lanes,
        slot::SCC => wave.scc().into(),
        _ => wave.pair(PAIR),
    };
    if (value == 0) == IF_ZERO {
        Exit(op.extra)
    } else {
        op.next(wave, lanes, cx)
    }
}

/// Runs the side with fewer lanes first, and leaves the other on the stack in the first SGPRs.
fn fork(wave: &mut Wave, condition: u64, target: u64, next: u64) {
    let exec = wave.exec();
    let (taken, other) = ((condition & exec, target), (!condition & exec, next));
    let (now, later) = if other.0.count_ones() < taken.0.count_ones() {
        (other, taken)
    } else {
        (taken, other)
    };
    if now.0 == 0 || later.0 == 0 {
        wave.pc = if other.0 == 0 { target } else { next };
        return;
    }
    let entry = 4 * (wave.mode >> Mode::BRANCH_STACK_SHIFT) as Slot;
    wave.set_pair(entry, later.0);
    wave.set_pair(entry + 2, later.1);
    wave.mode = wave.mode.wrapping_add(1 << Mode::BRANCH_STACK_SHIFT);
    wave.set_pair(sgpr::EXEC, now.0);
    wave.pc = now.1;
}

fn join(wave: &mut Wave, depth_at_fork: u32, next: u64) {
    wave.pc = next;
    if wave.mode >> Mode::BRANCH_STACK_SHIFT != depth_at_fork {
        wave.mode = wave.mode.wrapping_sub(1 << Mode::BRANCH_STACK_SHIFT);
        let entry = 4 * (wave.mode >> Mode::BRANCH_STACK_SHIFT) as Slot;
        wave.set_pair(sgpr::EXEC, wave.pair(entry));
        wave.pc = wave.pair(entry + 2);
    }
}

fn set_bits(register: &mut u32, mask: u32, value: u32) {
    *register = *register & !mask | value & mask;
}

/// M0 after `s_set_gpr_idx_on`.
#[inline(always)]
pub(super) fn with_index(mut m0: u32, index: u32, enables: u16) -> u32 {
    set_bits(&mut m0, 0xf0ff, index & 0xff | u32::from(enables) << 12);
    m0
}

impl Builder<'_> {
    pub(super) fn control(
        &mut self,
        opcode: Opcode,
        dst: Slot,
        [a, b]: [Scalar; 2],
        immediate: u16,
    ) -> Faulting<Flow> {
        use Opcode::*;
        let next = self.next_pc();
        let target = next.wrapping_add_signed(4 * i64::from(immediate as i16));
        let condition: fn(&mut Wave, Cursor, u64, &mut Context) -> Exit = match opcode {
            SCbranchScc0 => branch::<{ slot::SCC }, true>,
            SCbranchScc1 => branch::<{ slot::SCC }, false>,
            SCbranchVccz => branch::<{ sgpr::VCC }, true>,
            SCbranchVccnz => branch::<{ sgpr::VCC }, false>,
            SCbranchExecz => branch::<{ sgpr::EXEC }, true>,
            SCbranchExecnz => branch::<{ sgpr::EXEC }, false>,
            SBranch => return Ok(Flow::Leave(EdgeKind::Jump, target)),
            SGetpcB64 | SCallB64 => {
                self.copy_pair(dst, Scalar::constant(next));
                return Ok(if opcode == SCallB64 {
                    Flow::Leave(EdgeKind::Jump, target)
                } else {
                    Flow::Next
                });
            }
            SSetpcB64 | SSwappcB64 => {
                return self.leave_after(EdgeKind::Indirect, move |wave| {
                    wave.pc = a.qword(wave);
                    wave.set_pair(dst, next);
                });
            }
            SCbranchIFork => {
                return self.leave_after(EdgeKind::Indirect, move |wave| {
                    fork(wave, a.qword(wave), target, next)
                });
            }
            SCbranchGFork => {
                return self.leave_after(EdgeKind::Indirect, move |wave| {
                    fork(wave, a.qword(wave), b.qword(wave), next)
                });
            }
            SCbranchJoin => {
                return self.leave_after(EdgeKind::Indirect, move |wave| {
                    join(wave, a.dword(wave), next)
                });
            }
            _ => return self.wave_state(opcode, dst, [a, b], immediate),
        };
        let exit = self.edge(EdgeKind::Jump, target);
        self.push(Op {
            extra: exit.0,
            ..Op::new(Handler::new(condition))
        });
        Ok(Flow::Next)
    }

    fn leave_after(
        &mut self,
        kind: EdgeKind,
        change: impl Fn(&mut Wave) + Send + Sync + 'static,
    ) -> Faulting<Flow> {
        self.call(move |wave, _, _| {
            change(wave);
            Ok(())
        });
        Ok(Flow::Leave(kind, self.next_pc()))
    }

    fn wave_state(
        &mut self,
        opcode: Opcode,
        dst: Slot,
        [a, b]: [Scalar; 2],
        immediate: u16,
    ) -> Faulting<Flow> {
        use Opcode::*;
        let next = self.next_pc();
        let index_enables = u32::from(immediate) << 12;
        let set_m0 = |wave: &mut Wave, mask, value| {
            set_bits(&mut wave.scalars[usize::from(sgpr::M0)], mask, value)
        };
        match opcode {
            SEndpgm | SEndpgmSaved | SEndpgmOrderedPsDone => {
                return Ok(Flow::Leave(EdgeKind::End, self.pc()));
            }
            SBarrier => return Ok(Flow::Leave(EdgeKind::Barrier, next)),
            SSleep => return Ok(Flow::Leave(EdgeKind::Sleep, next)),
            SWaitcnt => {
                self.counters
                    .wait(WaitCounts::decode(self.target().processor, immediate));
                // This is how a kernel orders its memory operations; x86 keeps that order unasked.
                if !cfg!(target_arch = "x86_64") {
                    self.fence(Ordering::AcqRel);
                }
            }
            SGetregB32 => self.call(move |wave, _, cx| {
                let value = Field(immediate).read(wave, cx)?;
                wave.set_scalar(dst, value);
                Ok(())
            }),
            SSetregB32 | SSetregImm32B32 => {
                self.call(move |wave, _, _| Field(immediate).write(wave, a.dword(wave)));
                return Ok(Flow::Leave(EdgeKind::Rekey, next));
            }
            SSetvskip => {
                return self.leave_after(EdgeKind::Rekey, move |wave| {
                    let skip = a.dword(wave).wrapping_shr(b.dword(wave)) & 1;
                    set_bits(&mut wave.mode, Mode::VSKIP, skip * Mode::VSKIP);
                });
            }
            SSetGprIdxOn => {
                self.try_indexed_move(a, immediate);
                return self.leave_after(EdgeKind::Rekey, move |wave| {
                    wave.mode |= Mode::GPR_INDEXING;
                    wave.set_scalar(sgpr::M0, with_index(wave.m0(), a.dword(wave), immediate));
                });
            }
            SSetGprIdxOff => {
                return self.leave_after(EdgeKind::Rekey, |wave| wave.mode &= !Mode::GPR_INDEXING);
            }
            SSetGprIdxIdx => {
                return self.leave_after(EdgeKind::Rekey, move |wave| {
                    set_m0(wave, 0xff, a.dword(wave))
                });
            }
            SSetGprIdxMode => {
                return self.leave_after(EdgeKind::Rekey, move |wave| {
                    set_m0(wave, 0xf000, index_enables)
                });
            }
            SSetprio => self.call(move |wave, _, _| {
                wave.priority = u32::from(immediate) & 3;
                Ok(())
            }),
            STrap if immediate & 0xff == DEBUG_TRAP => {}
            STrap => {
                let message = format!(
                    "the kernel executed trap {}, as an abort or a failed assertion does",
                    immediate & 0xff
                );
                return Err(Fault::new(FindingKind::Trap, message));
            }
            SSethalt | SSetkill if immediate & 1 == 0 => {}
            SSethalt | SSetkill | SSendmsghalt => {
                return Err(Fault::new(
                    FindingKind::Trap,
                    "the wave halted itself, and nothing will resume it",
                ));
            }
            SSendmsg => {
                return Err(Fault::unsupported(
                    "messages to the host or to the graphics pipeline",
                ));
            }
            SRfeB64 | SRfeRestoreB64 => {
                return Err(Fault::illegal(
                    "only a trap handler can return from an exception",
                ));
            }
            // No debugger sets the conditions of these branches.
            SCbranchCdbgsys | SCbranchCdbguser | SCbranchCdbgsysOrUser | SCbranchCdbgsysAndUser => {
            }
            SNop | SWakeup | SIncperflevel | SDecperflevel | STtracedata => {}
            _ if opcode.row().action == Action::Cache => {}
            _ => return Err(no_semantics()),
        }
        Ok(Flow::Next)
    }

    pub(crate) fn fence(&mut self, ordering: Ordering) {
        self.call(move |_, _, _| {
            fence(ordering);
            Ok(())
        });
    }
}
