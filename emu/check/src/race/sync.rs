//! What barriers, fences and atomics have told the waves of one workgroup.

use gcnemu_core::{Space, Touch};

use super::Kind;
use super::conflict::Conflict;
use super::hoisted::Hoisted;
use super::knowledge::{Knowledge, Known, Release};
use crate::waits::{Need, Waits};

#[derive(Default)]
pub struct Order {
    pub number: u64,
    pub waves: Vec<Wave>,
    /// Accesses with lower serial numbers came before the last barrier, or the last `buffer_wbl2`.
    pub barrier_at: u64,
    pub written_back_before: u64,
    /// The operations on LDS that were outstanding at the last barrier, and at the coming one.
    pub late: Vec<Late>,
    arriving: Vec<Late>,
    pub hoisted: Hoisted,
}

pub struct Late {
    pub serial: u64,
    pub need: Need,
    /// The barrier's instruction.
    pub step: u32,
}

#[derive(Default)]
pub struct Wave {
    pub known: Known,
    /// What it knew when its cache was last invalidated.
    pub visible: Known,
    /// Whether it has loaded nothing into its cache since then.
    is_fresh: bool,
    /// The serial numbers of the accesses that it last synchronised with, and where it last loaded.
    learnt: [u64; 2],
    loaded: u64,
    first_compare_swap: Option<u64>,
    /// Whether it has done nothing since it arrived at one.
    is_at_grid_barrier: bool,
    /// Conflicts of its loads, which are none if it goes on to a compare-and-swap there.
    pub suspended: Vec<Conflict>,
}

fn first_address(touch: &Touch) -> u64 {
    touch.address(touch.lanes.trailing_zeros() as usize % 64)
}

impl Wave {
    pub fn invalidate(&mut self) {
        (self.visible, self.is_fresh) = (self.known, true);
    }

    pub fn learn(&mut self, known: Known, knowledge: &mut Knowledge) {
        self.known = known;
        // A fence just before the atomic leaves nothing stale either.
        if self.is_fresh {
            self.visible = knowledge.join(self.visible, known);
        }
    }

    /// Spares a spinning wave a node for each turn.
    pub fn has_learnt(&mut self, serial: u64, learns: bool) -> bool {
        let has = self.learnt.contains(&serial);
        if learns && !has {
            self.learnt = [serial, self.learnt[0]];
        }
        has
    }

    #[inline]
    pub fn see(&mut self, touch: &Touch, kind: Kind, serial: u64) {
        self.is_at_grid_barrier = false;
        match kind {
            Kind::Load => {
                self.loaded = first_address(touch);
                self.is_fresh &= touch.space == Space::Lds;
            }
            Kind::CompareSwap => {
                self.suspended.retain(|load| !load.is_beside(touch));
                self.first_compare_swap.get_or_insert(serial);
            }
            _ => {}
        }
    }

    /// Whether its store of this serial number may have freed a lock that a compare-and-swap took.
    pub fn may_have_unlocked(&self, serial: u64) -> bool {
        self.first_compare_swap.is_some_and(|first| first < serial)
    }

    /// Whether a compare-and-swap is that of a loop which began with an ordinary load.
    pub fn is_updating(&self, touch: &Touch) -> bool {
        self.loaded == first_address(touch)
    }
}

impl Order {
    pub fn restart(&mut self, number: u64, waves: usize, needs_write_back: bool) {
        (self.number, self.barrier_at) = (number, 0);
        self.written_back_before = if needs_write_back { 0 } else { u64::MAX };
        self.late.clear();
        self.hoisted.restart(waves);
        self.arriving.clear();
        self.waves.clear();
        self.waves.resize_with(waves, Wave::default);
    }

    #[inline]
    pub fn release(&self, wave: usize, serial: u64, stores_done_before: u64) -> Release {
        Release {
            workgroup: self.number,
            wave: wave as u8,
            serial,
            barrier_at: self.barrier_at,
            stores_done_before,
            written_back_before: self.written_back_before,
        }
    }

    pub fn arrive(&mut self, waits: &Waits, step: u32) {
        self.arriving.extend(
            waits
                .on_lds()
                .map(|(serial, need)| Late { serial, need, step }),
        );
    }

    /// Gives the serial number of the oldest operation that is late.
    pub fn pass_barrier(&mut self, serial: u64, knowledge: &mut Knowledge) -> Option<u64> {
        self.barrier_at = serial + 1;
        self.hoisted.pass_barrier();
        std::mem::swap(&mut self.late, &mut self.arriving);
        self.arriving.clear();
        let all = self.waves.iter().fold([0; 2], |[known, visible], wave| {
            [
                knowledge.join(known, wave.known),
                knowledge.join(visible, wave.visible),
            ]
        });
        for wave in &mut self.waves {
            ([wave.known, wave.visible], wave.is_at_grid_barrier) = (all, false);
        }
        self.late.iter().map(|late| late.serial).min()
    }

    /// A wave repeats the instruction until all have arrived. ROCm's barrier relies on the fence
    /// before it, so this asks for no other.
    pub fn meet_grid(
        &mut self,
        index: usize,
        serial: u64,
        latest: &mut Known,
        knowledge: &mut Knowledge,
    ) {
        let release = Release {
            written_back_before: u64::MAX,
            ..self.release(index, serial, u64::MAX)
        };
        let wave = &mut self.waves[index];
        if !std::mem::replace(&mut wave.is_at_grid_barrier, true) {
            *latest = knowledge.add(Some(release), [wave.known, *latest]);
        }
        (wave.known, wave.visible) = (*latest, *latest);
    }
}
