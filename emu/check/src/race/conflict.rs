//! Decides whether an access races with the earlier ones in a cell, and says why.

use std::ops::Range;

use gcnemu_core::{Run, Space, Touch, Watched, lanes_of};
use gcnemu_diagnostic::FindingKind;
use gcnemu_isa_decode::AtomicOperation;

use super::cells::{ATOMIC, Cells, INDEX_SHIFT, Slot, Stamp, masks};
use super::knowledge::{Cover, Knowledge, Known};
use super::sync::Order;
use super::{Kind, Record, slot_of};
use crate::report::{Moment, Report};
use crate::waits::{Need, Waits};

#[derive(Clone, Copy)]
enum Flaw {
    Uncovered(Cover),
    /// The reader has synchronised, but may have the old bytes in its cache.
    Stale,
    /// The earlier operation was outstanding at this barrier, or else still is.
    Late(Need, Option<u32>),
}

pub struct Conflict {
    flaw: Flaw,
    accesses: [(Moment, Kind); 2],
    /// The allocation, unless it is in LDS, and the offset there.
    allocation: Option<u64>,
    offset: u64,
}

/// Sees one touch through the cells that need a closer look.
pub struct Judge<'j, 'w, 'a, 'r> {
    pub records: &'j mut Vec<Record>,
    pub knowledge: &'j mut Knowledge,
    pub order: &'j mut Order,
    pub touch: &'j Touch,
    pub waits: &'j Waits,
    pub wave: &'j Watched<'w, 'a>,
    pub report: &'j mut Report<'r>,
    pub record: Record,
    pub stamp: Stamp,
    pub reports_equal_writes: bool,
    /// The last record that was found to be no trouble.
    pub harmless: Slot,
    /// The slot of this access where it agrees with another's store.
    pub agreed: Option<Slot>,
    /// What the wave knew before an atomic that counts, or that claims entries of a table. Those
    /// cannot vouch for their own reset.
    pub known_before: Option<Known>,
    /// All the operations that were not waited for, as one conflict with a wait that covers them.
    pub late: Option<Conflict>,
}

/// Whether the two need an order. An atomic store or load may compile to an ordinary one.
fn clash(earlier: Kind, later: Kind, in_one_workgroup: bool) -> bool {
    use Kind::*;
    match (earlier, later) {
        (Load | Poll | Agreed, Load | Poll) | (Load, CompareSwap) => false,
        (_, Poll) => !in_one_workgroup,
        (Exchange | CompareSwap, other) | (other, Exchange | CompareSwap) if other.is_store() => {
            false
        }
        _ => !(earlier.is_atomic() && later.is_atomic()),
    }
}

fn allocation_of(touch: &Touch) -> Option<u64> {
    (touch.space == Space::Global).then_some(touch.allocation.start)
}

impl Judge<'_, '_, '_, '_> {
    /// `offset` is what the touch has for the first of `bytes`.
    #[inline(never)]
    pub fn visit(&mut self, cells: &mut Cells, bytes: Range<usize>, offset: u32, run: &Run) {
        let kind = self.record.kind;
        let is_guard = kind == Kind::Load && self.record.guarded.is_some();
        // Loads do not race with loads, nor atomics with atomics.
        let is_alike = |slot: Slot| !kind.is_store() && (slot ^ self.stamp.slot) & ATOMIC == 0;
        let keeps = [0, ATOMIC].map(|flag| if is_alike(flag) { 0 } else { Slot::MAX });
        for (cell, mask) in masks(bytes.clone()) {
            let mut own = self.stamp.slot;
            let [write, readers @ ..] = cells.get(cell);
            let kept = |slot: Slot| slot & keeps[usize::from(slot & ATOMIC != 0)];
            for slot in [write, kept(readers[0]), kept(readers[1])] {
                if self.stamp.doubts(slot)
                    && slot & mask != 0
                    && slot >> INDEX_SHIFT != self.harmless
                {
                    let first = offset
                        .wrapping_add((4 * cell) as u32)
                        .wrapping_sub(bytes.start as u32);
                    own = own.max(
                        self.weigh(slot >> INDEX_SHIFT, first, slot & mask, run)
                            .unwrap_or(0),
                    );
                }
            }
            // A guard would push out the accesses that are likelier to race.
            let is_recent_atomic =
                |slot: Slot| slot & ATOMIC != 0 && slot >= self.stamp.doubtful_from;
            if kind != Kind::Poll && !(is_guard && readers.into_iter().any(is_recent_atomic)) {
                cells.put(cell, own | mask, &self.stamp, kind.is_store());
            }
        }
    }

    /// `shared` has a bit for each byte from `offset` on that both touch. May give another slot to use.
    #[inline(never)]
    fn weigh(&mut self, index: Slot, offset: u32, shared: Slot, run: &Run) -> Option<Slot> {
        let earlier = self.records[index as usize];
        let Some(flaw) = self.flaw(&earlier) else {
            self.harmless = index;
            return None;
        };
        let (touch, kind) = (self.touch, self.record.kind);
        // Those bytes as bits of a lane's own, of which a scalar load has up to 64.
        let overlap = |lane: usize| match offset.wrapping_sub(touch.offsets[lane]) as i32 {
            distance @ -3..64 => {
                u128::from(shared) << (distance + 3) >> 3 & ((1 << touch.bytes) - 1)
            }
            _ => 0,
        };
        let lanes = lanes_of(run.lanes)
            .filter(|&lane| overlap(lane) != 0)
            .fold(0, |lanes, lane| lanes | 1 << lane);
        let writes = !matches!(kind, Kind::Load | Kind::Poll | Kind::Direct);
        if writes
            && !self.reports_equal_writes
            && !lanes_of(lanes)
                .any(|lane| self.wave.would_change(touch, lane, overlap(lane) as u16))
        {
            return (kind == Kind::Store && earlier.kind.is_store()).then(|| self.agreed());
        }
        let moment = |record: &Record, lanes| Moment {
            step: record.step,
            wave: record.release.wave,
            workgroup: record.release.workgroup,
            lanes,
        };
        let allocation = allocation_of(touch);
        let first_byte = touch
            .origin
            .wrapping_add(offset.wrapping_add(shared.trailing_zeros()).into());
        let conflict = Conflict {
            flaw,
            accesses: [
                (moment(&self.record, lanes & self.record.lanes), kind),
                (moment(&earlier, earlier.lanes), earlier.kind),
            ],
            allocation,
            offset: first_byte.wrapping_sub(allocation.unwrap_or(0)),
        };
        let suspended = &mut self.order.waves[self.wave.index()].suspended;
        match (earlier.kind, kind) {
            (Kind::CompareSwap, Kind::Load)
                if suspended
                    .iter()
                    .any(|other| other.accesses[0].0.step == self.record.step) => {}
            (Kind::CompareSwap, Kind::Load) => suspended.push(conflict),
            _ if matches!(flaw, Flaw::Late(..)) => self.add_late(conflict),
            (Kind::Load, _) | (_, Kind::Load) if touch.space == Space::Lds => {
                let load = if kind == Kind::Load {
                    self.record
                } else {
                    earlier
                }
                .release;
                let hoisted = &mut self.order.hoisted;
                if let Some(conflict) = hoisted.hold(load.wave, (load.serial, offset / 4), conflict)
                {
                    conflict.report(self.wave, self.report);
                }
            }
            _ => conflict.report(self.wave, self.report),
        }
        None
    }

    fn add_late(&mut self, conflict: Conflict) {
        if let Some(kept) = &mut self.late
            && let (Flaw::Late(old, barrier), Flaw::Late(new, other)) = (kept.flaw, conflict.flaw)
            && barrier == other
        {
            let lanes = kept.accesses[0].0.lanes | conflict.accesses[0].0.lanes;
            if old.and(new) != old {
                *kept = conflict;
            }
            (kept.flaw, kept.accesses[0].0.lanes) = (Flaw::Late(old.and(new), barrier), lanes);
        } else if let Some(earlier) = self.late.replace(conflict) {
            earlier.report(self.wave, self.report);
        }
    }

    fn agreed(&mut self) -> Slot {
        *self.agreed.get_or_insert_with(|| {
            self.records.push(Record {
                kind: Kind::Agreed,
                ..self.record
            });
            slot_of(self.records.len() - 1)
        })
    }

    fn flaw(&mut self, earlier: &Record) -> Option<Flaw> {
        let (then, now) = (&earlier.release, &self.record.release);
        let (is_near, is_lds) = (
            then.workgroup == now.workgroup,
            self.touch.space == Space::Lds,
        );
        let before = self.known_before.filter(|_| {
            let has_cleared = || {
                is_near && !self.order.waves[usize::from(then.wave)].may_have_unlocked(then.serial)
            };
            earlier.kind.is_store() && (self.record.kind != Kind::CompareSwap || has_cleared())
        });
        if before.is_none() && !clash(earlier.kind, self.record.kind, is_near) || is_lds && !is_near
        {
            return None;
        }
        // Between workgroups an atomic load would be a coherent one.
        let is_guard = earlier.guarded == self.record.guarded
            && earlier
                .guarded
                .is_some_and(|it| is_near || it == AtomicOperation::CompareSwap);
        if is_guard {
            return None;
        }
        if is_near && then.wave == now.wave {
            let is_direct = earlier.kind == Kind::Direct && self.record.kind != Kind::Direct;
            let mut outstanding = is_direct.then(|| self.waits.on_lds()).into_iter().flatten();
            return outstanding
                .find(|&(serial, _)| serial == then.serial)
                .map(|(_, need)| Flaw::Late(need, None));
        }
        if is_near && then.serial < self.order.barrier_at {
            let late = self
                .order
                .late
                .iter()
                .find(|late| is_lds && late.serial == then.serial);
            return late.map(|late| Flaw::Late(late.need, Some(late.step)));
        }
        let own = &self.order.waves[self.wave.index()];
        let is_cached = !is_near && matches!(self.record.kind, Kind::Load | Kind::Poll);
        if is_cached && self.knowledge.cover(own.visible, earlier, true) == Cover::Whole {
            return None;
        }
        match self
            .knowledge
            .cover(before.unwrap_or(own.known), earlier, !is_near)
        {
            Cover::Whole => is_cached.then_some(Flaw::Stale),
            cover => Some(Flaw::Uncovered(cover)),
        }
    }
}

fn verbs(kind: Kind) -> [&'static str; 3] {
    match kind {
        Kind::Load | Kind::Poll => ["reads", "read", "the earlier read"],
        _ if kind.is_atomic() => [
            "atomically updates",
            "atomically updated",
            "the earlier atomic",
        ],
        _ => ["writes", "wrote", "the earlier write"],
    }
}

impl Conflict {
    /// Whether both are in LDS, or in one allocation.
    pub fn is_beside(&self, touch: &Touch) -> bool {
        self.allocation == allocation_of(touch)
    }

    #[cold]
    pub fn report(self, wave: &Watched, report: &mut Report) {
        let [(now, kind), (then, earlier_kind)] = self.accesses;
        let ([does, ..], [_, did, role]) = (verbs(kind), verbs(earlier_kind));
        let mut others = vec![(then, role)];
        let is_near = now.workgroup == then.workgroup;
        let finding = match self.flaw {
            Flaw::Late(_, barrier) => {
                others.extend(barrier.map(|step| {
                    (
                        Moment {
                            step,
                            lanes: 0,
                            ..then
                        },
                        "the barrier",
                    )
                }));
                FindingKind::Waitcnt
            }
            _ => FindingKind::Race,
        };
        report.add(finding, wave, now, &others, || {
            let place = self.allocation.map_or("LDS".into(), |allocation| wave.name_of(allocation));
            let other = if is_near { "another wave" } else { "another workgroup" };
            let (flaw, advice) = match self.flaw {
                Flaw::Late(need, None) => {
                    let message = format!("a wave {does} offset {} of LDS while its load to there is outstanding", self.offset);
                    return (message, format!("put `{need}` before it"));
                }
                Flaw::Late(need, _) => ("and had not waited for at the barrier", format!("put `{need}` before the barrier")),
                Flaw::Stale => ("and its cache may still have the old bytes", "acquire the flag: read it with acquire order, or put a device-wide fence after that read".into()),
                Flaw::Uncovered(Cover::Outstanding) => ("and had not waited for when it set its flag", "release the flag: set it with release order, or put a device-wide fence (`s_waitcnt vmcnt(0)`) before".into()),
                Flaw::Uncovered(Cover::NotWrittenBack) => ("and had not written back when it set its flag", "release the flag: set it with release order, or put a device-wide fence (`buffer_wbl2 sc1`) before".into()),
                Flaw::Uncovered(_) if is_near => ("with no barrier between them", "put a barrier between the two, or make both atomic".into()),
                Flaw::Uncovered(_) => ("with nothing to put them in order", "use separate launches, atomics, or a flag with release and acquire order".into()),
            };
            let comma = if flaw.starts_with("and had") { "" } else { "," };
            (format!("a wave {does} offset {} of {place}, which {other} {did}{comma} {flaw}", self.offset), advice)
        });
    }
}
