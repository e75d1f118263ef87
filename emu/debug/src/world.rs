//! The waves at one moment, and whose turn it is.
//!
//! A turn ends only where the wave's own instructions say, so stepping does not change the order.

use std::collections::{BTreeSet, VecDeque};

use gcnemu::Result;
use gcnemu_core::{Group, Halt, Runner, Stage};

/// A wave gives way each time that it has run a multiple of this.
pub const TURN: u64 = 1 << 14;
/// A workgroup that runs this long gives way to a few others, in case it spins unnoticed.
const PATIENCE: u64 = 1 << 22;
const SUSPECTS: usize = 64;
const DEEPEST_CALL: usize = 4096;
/// The stack, frame and base pointers.
pub const SAVED: [u16; 3] = [32, 33, 34];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WaveId {
    /// The workgroup's place in the order of dispatch.
    pub group: u64,
    pub wave: usize,
}

#[derive(Clone, Copy)]
pub struct Call {
    pub site: u64,
    pub return_to: u64,
    pub saved: [u32; 3],
}

#[derive(Clone)]
pub struct Resident {
    pub group: Group,
    /// For each wave, outermost first.
    pub calls: Vec<Vec<Call>>,
    wave: usize,
    /// The waves that have given way since any made progress.
    waiting: u32,
    run: u64,
}

#[derive(Clone, Default)]
pub struct World {
    pub time: u64,
    pub events_applied: usize,
    /// The first has the turn. There are none once the launch has finished.
    pub residents: VecDeque<Resident>,
    /// Kept so that there is something to look at when its last wave ends.
    pub last_finished: Option<Resident>,
    pub finished: u64,
    /// The workgroups before `next` have started, and so have those in `early`.
    next: u64,
    early: BTreeSet<u64>,
}

impl Resident {
    pub fn is_ready(&self, wave: usize) -> bool {
        self.group.ready() >> wave & 1 != 0
    }

    pub fn has_ended(&self, wave: usize) -> bool {
        (self.group.ready() | self.group.at_barrier()) >> wave & 1 == 0
    }

    pub fn current(&self) -> WaveId {
        WaveId {
            group: self.group.number(),
            wave: self.wave,
        }
    }

    /// Comes before a jump through registers, or a call of `size` bytes.
    pub fn follow_jump(&mut self, target: Option<u64>, call_size: Option<u8>) {
        let (calls, site) = (&mut self.calls[self.wave], self.group.pc(self.wave));
        if let Some(depth) = calls.iter().rposition(|it| Some(it.return_to) == target) {
            calls.truncate(depth);
        } else if let Some(size) = call_size.filter(|_| calls.len() < DEEPEST_CALL) {
            calls.push(Call {
                site,
                return_to: site + u64::from(size),
                saved: SAVED.map(|register| self.group.scalar(self.wave, register)),
            });
        }
    }
}

impl World {
    pub fn new(runner: &mut Runner) -> Result<World> {
        let mut world = World::default();
        world.start(0, runner)?;
        Ok(world)
    }

    #[inline]
    pub fn current(&self) -> Option<WaveId> {
        self.residents.front().map(Resident::current)
    }

    pub fn resident(&self, number: u64) -> Option<&Resident> {
        let mut all = self.residents.iter().chain(&self.last_finished);
        all.find(|resident| resident.group.number() == number)
    }

    pub fn resident_mut(&mut self, number: u64) -> Option<&mut Resident> {
        let mut all = self.residents.iter_mut().chain(&mut self.last_finished);
        all.find(|resident| resident.group.number() == number)
    }

    pub fn has_started(&self, number: u64) -> bool {
        number < self.next || self.early.contains(&number)
    }

    pub fn footprint(&self) -> usize {
        let all = self.residents.iter().chain(&self.last_finished);
        all.map(|resident| resident.group.footprint()).sum()
    }

    /// Gives the turn to a workgroup that has not started.
    pub fn start(&mut self, number: u64, runner: &mut Runner) -> Result<()> {
        let mut calls = Vec::new();
        let group = runner.start(number)?;
        calls.resize(group.waves(), Vec::new());
        self.residents.push_front(Resident {
            group,
            calls,
            wave: 0,
            waiting: 0,
            run: 0,
        });
        if number != self.next {
            self.early.insert(number);
            return Ok(());
        }
        self.next += 1;
        while self.early.remove(&self.next) {
            self.next += 1;
        }
        Ok(())
    }

    pub fn give_turn(&mut self, id: WaveId) {
        let is_own = |resident: &Resident| resident.group.number() == id.group;
        let place = self.residents.iter().position(is_own);
        if let Some(resident) = place.and_then(|place| self.residents.remove(place)) {
            let wave = id.wave;
            self.residents.push_front(Resident { wave, ..resident });
        }
    }

    /// Counts what the current wave has run, and passes the turn on if it is over.
    #[inline]
    pub fn settle(
        &mut self,
        halt: &Halt,
        ran: u64,
        stage: &Stage,
        runner: &mut Runner,
    ) -> Result<()> {
        let own = &mut self.residents[0];
        (self.time, own.run) = (self.time + ran, own.run + ran);
        let gives_way = match halt {
            Halt::Sleep => true,
            Halt::Barrier | Halt::End => false,
            _ if own.group.executed(own.wave).is_multiple_of(TURN) => {
                own.group.take_spinning(own.wave)
            }
            _ => return Ok(()),
        };
        own.waiting = if gives_way {
            own.waiting | 1 << own.wave
        } else {
            0
        };
        let ready = own.group.ready();
        if ready == 0 {
            self.finished += 1;
            let finished = self.residents.pop_front();
            if let Some(older) = std::mem::replace(&mut self.last_finished, finished) {
                runner.recycle(older.group);
            }
            return self.admit(1, stage, runner);
        }
        let later = ready & !1 << own.wave;
        own.wave = if later == 0 { ready } else { later }.trailing_zeros() as usize;
        let room = match ready & !own.waiting {
            0 => usize::MAX,
            _ if own.run >= PATIENCE => SUSPECTS,
            _ => return Ok(()),
        };
        (own.waiting, own.run) = (0, 0);
        self.residents.rotate_left(1);
        self.admit(room, stage, runner)
    }

    fn admit(&mut self, room: usize, stage: &Stage, runner: &mut Runner) -> Result<()> {
        let room = room.min(stage.launch.resident_workgroups).max(1);
        match self.next < stage.workgroups && self.residents.len() < room {
            true => self.start(self.next, runner),
            false => Ok(()),
        }
    }
}
