//! Finds accesses of two waves to the same bytes that nothing puts in order.
//!
//! Each dword remembers its last ordinary write and two of its other accesses, so a race with an
//! access that has been forgotten is missed. Barriers order a workgroup's waves. A wave that reads a
//! location atomically, coherently or in a polling loop learns what its last writers had done. Between
//! workgroups the stores must also have been waited for and written back, and the reader's cache
//! invalidated, which is what a release and an acquire compile to.

mod cells;
mod conflict;
mod hoisted;
mod knowledge;
mod phase;
mod sync;

use std::collections::HashMap;

use gcnemu_core::{Purpose, Run, Space, Touch, Watched, lanes_of};
use gcnemu_isa_decode::{Action, AtomicOperation, Generation};

use crate::report::{Moment, Report};
use crate::step::{Class, Manner, Step};
use crate::waits::Waits;
use cells::{ATOMIC, Cells, INDEX_SHIFT, PAGE_BYTES, Pages, Slot, Stamp};
use conflict::Judge;
use hoisted::Uses;
use knowledge::{Knowledge, Known, Release};
use phase::Phase;
use sync::Order;

const FEWEST_TO_COLLECT: usize = 1 << 14;
const MAX_RECORDS: usize = 1 << 26;
const GAVE_UP: &str =
    "synchronises too much to follow, so the rest of its launch was not checked for races";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Load,
    /// A load that may have been an atomic one within the workgroup.
    Poll,
    Store,
    /// A store to LDS of what is being loaded from memory.
    Direct,
    /// A store of the value that another wave had stored, in no certain order.
    Agreed,
    Atomic,
    /// An atomic that may take a lock, which an ordinary store then frees.
    Exchange,
    CompareSwap,
}

impl Kind {
    fn is_atomic(self) -> bool {
        matches!(self, Kind::Atomic | Kind::Exchange | Kind::CompareSwap)
    }

    fn is_store(self) -> bool {
        matches!(self, Kind::Store | Kind::Direct | Kind::Agreed)
    }
}

/// One instruction's access.
#[derive(Clone, Copy)]
struct Record {
    release: Release,
    /// What a wave that synchronises with it learns besides.
    known: Known,
    step: u32,
    lanes: u64,
    kind: Kind,
    guarded: Option<AtomicOperation>,
}

#[derive(Default)]
struct Workgroup {
    order: Order,
    lds: Cells,
    phase: Phase,
    /// Its first record, and the first on LDS that no barrier has settled.
    first_record: usize,
    unsettled_record: usize,
}

pub struct Races {
    records: Vec<Record>,
    collect_at: usize,
    knowledge: Knowledge,
    uses: Uses,
    global: Pages,
    workgroup: Workgroup,
    parked: HashMap<u64, Workgroup>,
    is_running: bool,
    /// The wave that made all the records from this one on.
    turn: (usize, usize),
    /// The latest arrival at a grid-wide barrier.
    grid_barrier: Known,
    /// Whether the kernel has shown that it synchronises workgroups.
    has_fences: bool,
    has_given_up: bool,
    generation: Generation,
    reports_equal_writes: bool,
    lds_cells: usize,
}

fn slot_of(record: usize) -> Slot {
    (record as Slot) << INDEX_SHIFT
}

fn has_one_address(touch: &Touch) -> bool {
    matches!(touch.runs(), [run] if run.bytes == touch.bytes)
}

/// Such as `atomicAdd(flag, 0)`, which polls even where its loop cannot be made out.
fn only_reads(touch: &Touch, step: &Step, wave: &Watched) -> bool {
    let adds_or_sets = matches!(step.action(), Action::Atomic(atomic)
        if matches!(atomic.operation, AtomicOperation::Add | AtomicOperation::Or));
    adds_or_sets
        && step.result().is_some()
        && !lanes_of(touch.lanes).any(|lane| wave.would_change(touch, lane, u16::MAX))
}

/// A lock may be one bit, which an ordinary store frees.
fn may_take_bit(step: &Step) -> bool {
    matches!(
        step.guarded,
        Some(AtomicOperation::And | AtomicOperation::Or)
    )
}

/// Calls `each` with every part of a run that one [`Cells`] covers: its bytes there, and the offset
/// that the touch has for the first.
#[inline(always)]
fn in_cells(
    touch: &Touch,
    run: &Run,
    lds: &mut Cells,
    global: &mut Pages,
    mut each: impl FnMut(&mut Cells, std::ops::Range<usize>, u32),
) {
    if touch.space == Space::Lds {
        return each(
            lds,
            run.offset as usize..(run.offset + run.bytes) as usize,
            run.offset,
        );
    }
    let mut done = 0;
    while done < run.bytes {
        let address = touch
            .host_origin
            .wrapping_add(u64::from(run.offset) + u64::from(done));
        let start = (address % PAGE_BYTES) as usize;
        let len = ((run.bytes - done) as usize).min(PAGE_BYTES as usize - start);
        each(
            global.at(address),
            start..start + len,
            run.offset.wrapping_add(done),
        );
        done += len as u32;
    }
}

impl Races {
    pub fn new(generation: Generation, lds_bytes: u32, reports_equal_writes: bool) -> Races {
        let nothing = Record {
            release: Release::default(),
            known: 0,
            step: 0,
            lanes: 0,
            kind: Kind::Load,
            guarded: None,
        };
        Races {
            records: vec![nothing],
            collect_at: FEWEST_TO_COLLECT,
            knowledge: Knowledge::new(),
            uses: Uses::default(),
            global: Pages::default(),
            workgroup: Workgroup::default(),
            parked: HashMap::new(),
            is_running: false,
            turn: (usize::MAX, 0),
            grid_barrier: 0,
            has_fences: false,
            has_given_up: false,
            generation,
            reports_equal_writes,
            lds_cells: lds_bytes.div_ceil(4) as usize,
        }
    }

    /// For the same launch from its start.
    pub fn anew(&self) -> Races {
        Races::new(
            self.generation,
            4 * self.lds_cells as u32,
            self.reports_equal_writes,
        )
    }

    pub fn enter(&mut self, number: u64, waves: usize) {
        if std::mem::replace(&mut self.is_running, true) {
            let left = std::mem::take(&mut self.workgroup);
            self.parked.insert(left.order.number, left);
        }
        self.turn.0 = usize::MAX;
        if waves == 0 {
            self.workgroup = self.parked.remove(&number).expect("it has started");
            return;
        }
        // What the last workgroup left in these cells is too old to matter.
        self.workgroup.lds.len = self.lds_cells;
        self.workgroup.phase.restart();
        (self.workgroup.first_record, self.workgroup.unsettled_record) =
            (self.records.len(), self.records.len());
        self.workgroup
            .order
            .restart(number, waves, self.generation >= Generation::Cdna3);
    }

    /// For a load that may have been hoisted. Gives whether [`Races::follow`] is now needed.
    #[inline(never)]
    pub fn doubt(&mut self, touch: &Touch, step: &Step, serial: u64, now: Moment) -> bool {
        let is_doubtful = !self.uses.are_certain(now.step);
        if is_doubtful {
            self.workgroup.order.hoisted.load(touch, step, serial, now);
        }
        is_doubtful
    }

    /// Before any instruction. Gives whether the next one needs it too.
    pub fn follow(&mut self, step: &Step, wave: &Watched, report: &mut Report) -> bool {
        let hoisted = &mut self.workgroup.order.hoisted;
        hoisted.follow(step, &mut self.uses, wave, report);
        hoisted.is_following()
    }

    pub fn finish(&mut self) {
        self.is_running = false;
    }

    pub fn barrier(&mut self, serial: u64) {
        let oldest_late = self
            .workgroup
            .order
            .pass_barrier(serial, &mut self.knowledge);
        let Workgroup { phase, lds, .. } = &mut self.workgroup;
        match oldest_late {
            Some(_) => drop(phase.admits(None, lds)),
            None => phase.restart(),
        }
        let is_settled = |record: &Record| Some(record.release.serial) < oldest_late;
        let settled = oldest_late.map_or(self.records.len(), |_| {
            self.records.partition_point(is_settled)
        });
        (self.workgroup.unsettled_record, self.turn.0) = (settled, usize::MAX);
    }

    /// For any class but the ALU's and waits.
    #[inline]
    pub fn instruction(
        &mut self,
        step: &Step,
        serial: u64,
        waits: &Waits,
        wave: &Watched,
        report: &mut Report,
    ) {
        let (order, index) = (&mut self.workgroup.order, wave.index());
        match (step.class, step.manner) {
            (Class::Barrier | Class::End, _) => {
                for conflict in order.waves[index].suspended.drain(..) {
                    conflict.report(wave, report);
                }
                if step.class == Class::Barrier {
                    order.arrive(waits, report.now.step);
                }
            }
            (_, Manner::Invalidate) => {
                order.waves[index].invalidate();
                self.has_fences = true;
            }
            (_, Manner::WriteBack) => (order.written_back_before, self.has_fences) = (serial, true),
            (_, Manner::GridBarrier) if !self.has_given_up => {
                order.meet_grid(index, serial, &mut self.grid_barrier, &mut self.knowledge);
            }
            _ => {}
        }
    }

    #[inline]
    pub fn touch(
        &mut self,
        touch: &Touch,
        step: &Step,
        serial: u64,
        waits: &Waits,
        wave: &Watched,
        report: &mut Report,
    ) {
        if self.records.len() >= self.collect_at {
            self.collect();
        }
        if self.has_given_up || !self.knowledge.admit_access() {
            self.has_given_up = true;
            return report.warn(GAVE_UP);
        }
        let index = wave.index();
        let is_second = touch.part == 1
            && self
                .records
                .last()
                .is_some_and(|it| it.release.serial == serial);
        if is_second
            && self
                .workgroup
                .phase
                .extend(self.records.len() - 1, touch.runs())
        {
            return;
        }
        if self.turn.0 != index {
            self.turn = (index, self.records.len());
        }
        let is_direct = touch.space == Space::Lds && matches!(step.action(), Action::Load(_));
        let manner = if is_direct && touch.purpose == Purpose::Store {
            Manner::Plain
        } else {
            step.manner
        };
        let mut kind = match (touch.purpose, manner) {
            (Purpose::Load, Manner::Coherent) => {
                self.synchronise(touch, true);
                return;
            }
            (Purpose::Load, Manner::Polling) => Kind::Poll,
            (Purpose::Load, _) => Kind::Load,
            (Purpose::Store, Manner::Plain) if is_direct => Kind::Direct,
            (Purpose::Store, Manner::Plain) => Kind::Store,
            (_, Manner::Exchange) => Kind::Exchange,
            (_, Manner::CompareSwap) => Kind::CompareSwap,
            _ => Kind::Atomic,
        };
        let synchronises = kind == Kind::Poll
            || touch.purpose == Purpose::Atomic && self.may_synchronise(touch, step, kind);
        let (mut learnt, mut known_before) = (None, None);
        if synchronises {
            if kind == Kind::Atomic && only_reads(touch, step, wave) {
                kind = Kind::Exchange;
            }
            let takes_no_lock = kind == Kind::Atomic && !may_take_bit(step)
                || kind == Kind::CompareSwap && !has_one_address(touch);
            known_before = takes_no_lock.then(|| self.workgroup.order.waves[index].known);
            learnt = self.synchronise(touch, step.result().is_some());
        }
        let Workgroup {
            order,
            lds,
            phase,
            first_record,
            unsettled_record,
        } = &mut self.workgroup;
        let own = &mut order.waves[index];
        own.see(touch, kind, serial);
        let record = Record {
            known: learnt.unwrap_or(own.known),
            release: order.release(
                index,
                serial,
                if kind == Kind::Load {
                    0
                } else {
                    waits.stores_done_before()
                },
            ),
            step: report.now.step,
            lanes: step.lanes(touch.lanes),
            kind,
            guarded: step.guarded,
        };
        let (doubtful_from, workgroup_from) = match touch.space {
            Space::Lds => (*unsettled_record, 0),
            _ => (1, *first_record),
        };
        let stamp = Stamp {
            slot: slot_of(self.records.len()) | if kind.is_atomic() { ATOMIC } else { 0 },
            doubtful_from: slot_of(doubtful_from.min(self.turn.1)),
            own_from: slot_of(self.turn.1),
            workgroup_from: slot_of(workgroup_from),
        };
        self.records.push(record);
        if touch.space == Space::Lds && phase.admits(Some(kind), lds) {
            return phase.list(stamp, touch.runs());
        }
        let mut judge = Judge {
            records: &mut self.records,
            knowledge: &mut self.knowledge,
            order,
            touch,
            waits,
            wave,
            report,
            record,
            stamp,
            reports_equal_writes: self.reports_equal_writes,
            harmless: 0,
            agreed: None,
            known_before,
            late: None,
        };
        let is_ordinary = kind == Kind::Load || kind.is_store();
        for run in touch.runs() {
            let address = touch.host_origin.wrapping_add(run.offset.into());
            if kind == Kind::Load && run.bytes == 4 && address.is_multiple_of(4) {
                let (cells, at) = match touch.space {
                    Space::Lds => (&mut *lds, address),
                    _ => (self.global.at(address), address % PAGE_BYTES),
                };
                if cells.put_one_quickly(at as usize / 4, &stamp) {
                    continue;
                }
            }
            in_cells(touch, run, lds, &mut self.global, |cells, bytes, offset| {
                let is_whole = is_ordinary && (bytes.start | bytes.end).is_multiple_of(4);
                if !(is_whole
                    && cells.put_quickly(bytes.start / 4..bytes.end / 4, &stamp, kind.is_store()))
                {
                    judge.visit(cells, bytes, offset, run);
                }
            });
        }
        if let Some(conflict) = judge.late {
            conflict.report(wave, report);
        }
        // The wave itself must wait for such a store.
        if kind == Kind::Direct {
            self.turn.0 = usize::MAX;
        }
    }

    /// Most atomics only count, and following those would cost much and hide races.
    fn may_synchronise(&self, touch: &Touch, step: &Step, kind: Kind) -> bool {
        let may_lock = kind == Kind::Exchange
            || kind == Kind::CompareSwap
                && !self.workgroup.order.waves[self.turn.0].is_updating(touch);
        has_one_address(touch)
            || may_lock
            || touch.space == Space::Global && (self.has_fences || step.is_fenced)
    }

    /// Gives what the wave and the last writers of these locations know together, if they add anything.
    /// The wave itself learns that only if it `reads` the value.
    fn synchronise(&mut self, touch: &Touch, reads: bool) -> Option<Known> {
        let Workgroup {
            order,
            lds,
            phase,
            first_record,
            ..
        } = &mut self.workgroup;
        if touch.space == Space::Lds {
            phase.admits(None, lds);
        }
        let own = &mut order.waves[self.turn.0];
        let oldest = if touch.space == Space::Lds {
            *first_record
        } else {
            1
        };
        let (mut known, mut last) = (own.known, 0);
        for run in touch.runs() {
            in_cells(touch, run, lds, &mut self.global, |cells, bytes, _| {
                for cell in bytes.start / 4..bytes.end.div_ceil(4) {
                    let [write, newest, older] = cells.get(cell);
                    let atomic = [newest, older].into_iter().find(|slot| slot & ATOMIC != 0);
                    let index = (write.max(atomic.unwrap_or(0)) >> INDEX_SHIFT) as usize;
                    if index < oldest || std::mem::replace(&mut last, index) == index {
                        continue;
                    }
                    let record = &self.records[index];
                    let is_own = (record.release.workgroup, usize::from(record.release.wave))
                        == (order.number, self.turn.0);
                    if is_own {
                        known = self.knowledge.join(known, record.known);
                    } else if !own.has_learnt(record.release.serial, reads) {
                        known = self
                            .knowledge
                            .add(Some(record.release), [record.known, known]);
                    }
                }
            });
        }
        if reads {
            own.learn(known, &mut self.knowledge);
        }
        (known != 0).then_some(known)
    }

    /// Drops the records that no cell has, so that memory stays in proportion to what was touched.
    #[inline(never)]
    fn collect(&mut self) {
        for workgroup in self.parked.values_mut().chain([&mut self.workgroup]) {
            workgroup.phase.flush(&mut workgroup.lds);
        }
        let mut moved = vec![0; self.records.len() + 1];
        let mut slots = 0;
        self.each_list(|list| {
            slots += list.len();
            list.iter()
                .for_each(|&slot| moved[(slot >> INDEX_SHIFT) as usize] = 1);
        });
        moved[0] = 1;
        let mut is_live = moved.iter().map(|&mark| mark != 0);
        self.records.retain(|_| is_live.next().unwrap_or(true));
        moved
            .iter_mut()
            .fold(0, |kept, mark| kept + std::mem::replace(mark, kept));
        self.each_list(|list| {
            for slot in list {
                *slot = moved[(*slot >> INDEX_SHIFT) as usize] << INDEX_SHIFT
                    | *slot & (ATOMIC | cells::BYTES);
            }
        });
        let workgroups = self.parked.values_mut().chain([&mut self.workgroup]);
        let indices = workgroups
            .flat_map(|workgroup| [&mut workgroup.first_record, &mut workgroup.unsettled_record]);
        indices
            .chain([&mut self.turn.1])
            .for_each(|index| *index = moved[*index] as usize);
        self.collect_at = (2 * self.records.len())
            .max(slots / 16)
            .max(FEWEST_TO_COLLECT);
        if self.collect_at > MAX_RECORDS {
            (self.has_given_up, self.collect_at) = (true, usize::MAX);
        }
    }

    fn each_list(&mut self, visit: impl FnMut(&mut [Slot])) {
        let workgroups = self.parked.values_mut().chain([&mut self.workgroup]);
        let all = workgroups
            .map(|workgroup| &mut workgroup.lds)
            .chain(&mut self.global.all);
        all.flat_map(Cells::slots).for_each(visit);
    }
}
