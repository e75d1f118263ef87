//! Lets another crate watch each instruction and each access of a launch.
//!
//! An observed [`Program`] has an extra operation before each of them, so a plain one pays nothing.

mod touch;
mod watched;

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use gcnemu_isa_decode::{Action, Body, Data, ImageAction, Instruction, Opcode};

pub use touch::{Run, Space, Touch, mask_of};
pub(crate) use touch::{observe_scalar, observe_vector};
pub use watched::{Twin, Watched};

use crate::op::{Cursor, Exit, Handler, Op};
use crate::program::Program;
use crate::stepper::Context;
use crate::wave::Wave;

/// One workgroup runs at a time, and each call is about the one that was last entered.
pub trait Observer {
    /// `number` is its place in the order of dispatch, and `waves` is 0 unless it is just starting.
    fn enter(&mut self, number: u64, waves: usize);
    /// Comes before the instruction has any effect. Ids are the program's, and count from 0.
    fn instruction(&mut self, id: u32, wave: &mut Watched);
    /// Comes before the last instruction moves these bytes. It may move them in several parts.
    fn touch(&mut self, touch: &Touch, wave: &Watched);
    /// Every wave that has not ended has reached the barrier.
    fn barrier(&mut self);
    fn finish(&mut self);
}

/// What an observed program has besides a plain one.
pub(crate) struct Observed {
    /// The same code without observers, for rehearsals.
    pub plain: Program,
    steps: Mutex<Steps>,
}

#[derive(Default)]
struct Steps {
    ids: HashMap<u64, u32>,
    pcs: Vec<u64>,
}

/// What the workgroup that is running has had to do with the world outside it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Contact {
    pub has_changed: bool,
    pub has_read: bool,
    /// It read memory that the host has a pointer to.
    pub has_read_host: bool,
}

pub(crate) struct Observation<'a> {
    pub observer: &'a mut dyn Observer,
    pub contact: Contact,
    touch: Touch,
}

impl<'a> Observation<'a> {
    pub fn new(observer: &'a mut dyn Observer) -> Box<Observation<'a>> {
        Box::new(Observation {
            observer,
            contact: Contact::default(),
            touch: Touch::default(),
        })
    }
}

impl Observed {
    pub fn new(plain: Program) -> Observed {
        let steps = Mutex::default();
        Observed { plain, steps }
    }

    fn pc(&self, id: u32) -> u64 {
        self.steps
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .pcs[id as usize]
    }

    /// The operation that comes before an instruction's own.
    pub fn announcement(&self, pc: u64, instruction: &Instruction) -> Op {
        let Steps { ids, pcs } = &mut *self.steps.lock().unwrap_or_else(PoisonError::into_inner);
        let extra = *ids.entry(pc).or_insert_with(|| {
            pcs.push(pc);
            pcs.len() as u32 - 1
        });
        let handler = if is_opaque(instruction) {
            announce::<true>
        } else {
            announce::<false>
        };
        Op {
            extra,
            ..Op::new(Handler::new(handler))
        }
    }
}

/// Whether it deals with the world outside the workgroup by other means than a [`Touch`].
fn is_opaque(instruction: &Instruction) -> bool {
    match (instruction.body, instruction.opcode.row().action) {
        (Body::DataShare(fields), _) => fields.gds,
        (_, Action::Load(transfer) | Action::Store(transfer)) => {
            matches!(transfer.data, Data::Format(_))
        }
        (_, Action::Image(action)) => action != ImageAction::Resinfo,
        _ => matches!(instruction.opcode, Opcode::SMemtime | Opcode::SMemrealtime),
    }
}

fn announce<const OPAQUE: bool>(wave: &mut Wave, op: Cursor, lanes: u64, cx: &mut Context) -> Exit {
    if let Some(mut observation) = cx.observation.take() {
        if OPAQUE {
            // A wave that already has a ticket only looks whether its turn has come.
            observation.contact.has_changed |= wave.sync_ticket.is_none();
            observation.contact.has_read = true;
        }
        observation
            .observer
            .instruction(op.extra, &mut Watched { wave, cx });
        // This is still empty, and not dropping it keeps the jump below a tail call.
        std::mem::forget(cx.observation.replace(observation));
    }
    op.next(wave, lanes, cx)
}
