//! The memory operations of one wave that no `s_waitcnt` has yet made sure of.
//!
//! Operations of one queue finish in order. So while one is outstanding, all later ones of its queue
//! are too, and a wait for N covers it once N of those have been issued. Other queues on the same
//! counter may finish at any time, and so prove nothing. Unordered operations need a wait for 0.

use std::collections::VecDeque;

use gcnemu_core::Watched;
use gcnemu_diagnostic::FindingKind;
use gcnemu_isa_decode::usage::{Role, Use, VGPRS, register_name};
use gcnemu_isa_decode::{Action, Body, Generation, WaitCounts};

use crate::report::Report;
use crate::step::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    Vm,
    Lds,
    Gds,
    /// Operations that have not yet read their data registers.
    Exp,
    /// FLAT, which counts here and in the next.
    AnyVm,
    /// FLAT and scalar memory.
    AnyLgkm,
}

const QUEUES: [Queue; 6] = [
    Queue::Vm,
    Queue::Lds,
    Queue::Gds,
    Queue::Exp,
    Queue::AnyVm,
    Queue::AnyLgkm,
];
const COUNTERS: [&str; 3] = ["vmcnt", "expcnt", "lgkmcnt"];

impl Queue {
    fn counter(self) -> usize {
        match self {
            Queue::Vm | Queue::AnyVm => 0,
            Queue::Exp => 1,
            Queue::Lds | Queue::Gds | Queue::AnyLgkm => 2,
        }
    }

    fn is_ordered(self) -> bool {
        !matches!(self, Queue::AnyVm | Queue::AnyLgkm)
    }
}

/// The weakest `s_waitcnt` that covers some operations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Need([u8; 3]);

impl Need {
    const NOTHING: Need = Need([u8::MAX; 3]);

    /// The weakest wait that does for both.
    pub fn and(self, other: Need) -> Need {
        Need(std::array::from_fn(|at| self.0[at].min(other.0[at])))
    }

    fn add(&mut self, queue: Queue, later: usize) {
        let count = &mut self.0[queue.counter()];
        *count = if queue.is_ordered() {
            (later as u8).min(*count)
        } else {
            0
        };
    }
}

impl std::fmt::Display for Need {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("s_waitcnt")?;
        let mut counts = COUNTERS
            .into_iter()
            .zip(self.0)
            .filter(|&(_, count)| count != u8::MAX);
        counts.try_for_each(|(name, count)| write!(f, " {name}({count})"))
    }
}

#[derive(Clone, Copy)]
struct Operation {
    step: u32,
    /// Those that it will write or, in the queue of expcnt, read.
    registers: Option<Use>,
    is_store: bool,
    touches_lds: bool,
    serial: u64,
    lanes: u64,
}

#[derive(Default)]
pub struct Waits {
    queues: [VecDeque<Operation>; 6],
    /// The registers that operations will write: scalar ones as bits, and a count for each vector one.
    scalars: u128,
    rows: Vec<u8>,
    busy_rows: u32,
    /// A full counter stalls the wave.
    capacities: [u8; 3],
    locks_store_data: bool,
}

impl Waits {
    pub fn restart(&mut self, generation: Generation, rows: usize) {
        if self.busy_rows != 0 || self.rows.len() != rows {
            self.rows.clear();
            self.rows.resize(rows, 0);
        }
        self.queues.iter_mut().for_each(VecDeque::clear);
        (self.scalars, self.busy_rows) = (0, 0);
        self.capacities = [
            if generation >= Generation::Gfx9 {
                63
            } else {
                15
            },
            7,
            15,
        ];
        self.locks_store_data = generation == Generation::Gfx6;
    }

    /// Looks for an operation that the instruction needs to have finished.
    #[inline]
    pub fn check(&mut self, step: &Step, wave: &Watched, report: &mut Report) {
        let is_busy = |&row: &u16| {
            self.rows
                .get(usize::from(row))
                .is_some_and(|&count| count != 0)
        };
        if self.scalars & step.uses.scalars != 0
            || self.busy_rows != 0 && step.uses.rows.iter().any(is_busy)
            || !self.queues[Queue::Exp as usize].is_empty()
        {
            self.search(step, wave, report);
        }
    }

    #[inline(never)]
    fn search(&mut self, step: &Step, wave: &Watched, report: &mut Report) {
        let active = if step.crosses_lanes {
            u64::MAX
        } else {
            wave.exec()
        };
        let (mut need, mut latest) = (Need::NOTHING, None::<(Operation, u16, bool, Queue)>);
        for queue in QUEUES {
            for (later, operation) in self.queues[queue as usize].iter().rev().enumerate() {
                let Some(held) = operation
                    .registers
                    .filter(|held| !held.is_vector() || operation.lanes & active != 0)
                else {
                    continue;
                };
                let shared = |used: &Use| {
                    used.registers()
                        .find(|register| held.registers().contains(register))
                };
                let reads = step
                    .usage
                    .reads
                    .iter()
                    .filter(|used| used.role != Role::Kept);
                let read = reads.filter(|_| queue != Queue::Exp).find_map(shared);
                let follows_in_order = queue.is_ordered() && step.queue == Some(queue);
                let written = step
                    .usage
                    .writes
                    .iter()
                    .filter(|_| !follows_in_order)
                    .find_map(shared);
                if let Some(register) = read.or(written) {
                    need.add(queue, later);
                    if latest.is_none_or(|(other, ..)| other.serial < operation.serial) {
                        latest = Some((*operation, register, read.is_some(), queue));
                    }
                }
            }
        }
        let Some((operation, register, is_read, queue)) = latest else {
            return;
        };
        let lanes = if register >= VGPRS {
            operation.lanes & active
        } else {
            wave.exec()
        };
        let own_lanes = if register >= VGPRS {
            operation.lanes
        } else {
            0
        };
        let earlier = (report.at(operation.step, own_lanes), "still outstanding");
        report.add(FindingKind::Waitcnt, wave, report.here(step.lanes(lanes)), &[earlier], || {
            let name = register_name(register);
            let message = match (queue, is_read) {
                (Queue::Exp, _) => format!("{name} is overwritten while a store may not yet have read it"),
                (_, true) => format!("{name} is read while a memory operation may not yet have written it"),
                (_, false) => format!("{name} is overwritten while a memory operation may still write it"),
            };
            let reason = match queue {
                Queue::AnyLgkm if register < VGPRS => "\nscalar loads return out of order, so only a count of 0 is sure",
                Queue::AnyVm | Queue::AnyLgkm => "\nFLAT counts in both counters and returns out of order, so only counts of 0 are sure",
                _ => "",
            };
            (message, format!("put `{need}` before it{reason}"))
        });
        // One missing wait makes one finding.
        self.limit(need.0);
    }

    pub fn issue(&mut self, queue: Queue, step: &Step, id: u32, serial: u64, lanes: u64) {
        let operation = Operation {
            step: id,
            registers: step.result(),
            is_store: matches!(step.action(), Action::Store(_)),
            touches_lds: false,
            serial,
            lanes,
        };
        self.push(queue, operation);
        if queue == Queue::AnyVm {
            self.push(Queue::AnyLgkm, operation);
        }
        if queue == Queue::Gds || queue == Queue::Vm && self.locks_store_data {
            let data = step.data().reduce(|first, _| first);
            if data.is_some() {
                self.push(
                    Queue::Exp,
                    Operation {
                        registers: data,
                        ..operation
                    },
                );
            }
        }
    }

    /// The last operation has turned out to use LDS.
    pub fn touches_lds(&mut self, step: &Step, serial: u64) {
        let is_flat = matches!(step.instruction.body, Body::Flat(fields) if !fields.lds);
        let in_order = &mut self.queues[Queue::Vm as usize];
        if is_flat
            && let Some(operation) = in_order.pop_back_if(|operation| operation.serial == serial)
        {
            self.queues[Queue::AnyVm as usize].push_back(operation);
            self.push(Queue::AnyLgkm, operation);
        }
        let queue = if is_flat {
            Some(Queue::AnyLgkm)
        } else {
            step.queue
        };
        if let Some(operation) = queue.and_then(|queue| self.queues[queue as usize].back_mut()) {
            operation.touches_lds |= operation.serial == serial;
        }
    }

    #[inline]
    fn push(&mut self, queue: Queue, operation: Operation) {
        // So many unordered ones are never waited for one by one, and the oldest may as well go.
        let most = if queue.is_ordered() {
            self.capacities[queue.counter()].into()
        } else {
            100
        };
        self.keep_latest(queue, most - 1);
        match operation.registers.filter(|_| queue != Queue::Exp) {
            Some(held) if held.is_vector() => self.count_rows(held, 1),
            Some(held) => self.scalars |= ((1 << held.count) - 1) << held.first,
            None => {}
        }
        self.queues[queue as usize].push_back(operation);
    }

    #[inline]
    fn count_rows(&mut self, held: Use, change: i8) {
        let counts = self.rows.iter_mut().skip((held.first - VGPRS).into());
        counts
            .take(held.count.into())
            .for_each(|count| *count = count.wrapping_add_signed(change));
        self.busy_rows = self.busy_rows.wrapping_add_signed(change.into());
    }

    #[inline]
    fn keep_latest(&mut self, queue: Queue, count: usize) {
        while self.queues[queue as usize].len() > count
            && let Some(done) = self.queues[queue as usize].pop_front()
        {
            if queue == Queue::Exp {
                continue;
            }
            if let Some(held) = done.registers.filter(|held| held.is_vector()) {
                self.count_rows(held, -1);
            }
            let locks = &mut self.queues[Queue::Exp as usize];
            if !locks.is_empty() {
                locks.retain(|lock| lock.serial != done.serial);
            }
        }
    }

    pub fn wait(&mut self, counts: WaitCounts) {
        self.limit([counts.vm, counts.exp, counts.lgkm]);
    }

    #[inline]
    fn limit(&mut self, counts: [u8; 3]) {
        for queue in QUEUES {
            let count = counts[queue.counter()];
            if queue.is_ordered() || count == 0 {
                self.keep_latest(queue, count.into());
            }
        }
        if counts[Queue::AnyLgkm.counter()] == 0 {
            self.scalars = 0;
        }
    }

    /// The serial numbers of the outstanding operations on LDS, each with the wait that covers it.
    pub fn on_lds(&self) -> impl Iterator<Item = (u64, Need)> {
        [Queue::Vm, Queue::Lds, Queue::AnyLgkm]
            .into_iter()
            .flat_map(|queue| {
                let operations = self.queues[queue as usize].iter().rev().enumerate();
                operations
                    .filter(|(_, operation)| operation.touches_lds)
                    .map(move |(later, operation)| {
                        let mut need = Need::NOTHING;
                        need.add(queue, later);
                        (operation.serial, need)
                    })
            })
    }

    /// Every store to memory with a lower serial number has finished.
    pub fn stores_done_before(&self) -> u64 {
        let oldest = |queue: Queue| {
            self.queues[queue as usize]
                .iter()
                .find(|operation| operation.is_store)
        };
        let serials = [Queue::Vm, Queue::AnyVm].into_iter().filter_map(oldest);
        serials
            .map(|operation| operation.serial)
            .min()
            .unwrap_or(u64::MAX)
    }
}
