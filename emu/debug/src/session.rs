//! One launch under the debugger: what is in focus, and what can be seen and changed.

use gcnemu::{Error, Finding, Result};
use gcnemu_expression::{Expression, Place, Register, Space, Write};
use rustc_hash::FxHashSet;

use crate::machine::{Event, Machine, Outcome, Until};
use crate::traps::Armed;
use crate::view::{Frame, View, frames, read_place};
use crate::world::{Resident, World};
use crate::{Code, Debugger, WaveId};

pub struct Session<'d, 'a> {
    pub debugger: &'d mut Debugger,
    pub focus: Focus,
    /// The lane that has the focus whenever it is active.
    pub(crate) chosen_lane: usize,
    pub(crate) machine: Machine<'a>,
    pub(crate) armed: Armed,
    pub(crate) passed: FxHashSet<(WaveId, u64)>,
    /// The workgroup in focus as it was before the last motion.
    pub(crate) previous: Option<Resident>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Focus {
    pub wave: WaveId,
    pub lane: usize,
    /// An index into [`Session::frames`].
    pub frame: usize,
    /// Inlined functions that start here, and have yet to be stepped into.
    pub hidden: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveState {
    Ready,
    AtBarrier,
    Ended,
}

pub struct WaveInfo {
    pub id: WaveId,
    pub state: WaveState,
    /// Of its next instruction, or of the one that it waits or ended at.
    pub offset: u64,
    pub exec: u64,
    pub executed: u64,
}

/// What it took to reach a workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Travel {
    Nothing,
    Back,
    Forward,
    /// It was started before its turn.
    Started,
}

impl<'d, 'a> Session<'d, 'a> {
    pub(crate) fn new(machine: Machine<'a>, debugger: &'d mut Debugger) -> Self {
        Session {
            debugger,
            focus: Focus::default(),
            chosen_lane: 0,
            machine,
            armed: Armed::default(),
            passed: FxHashSet::default(),
            previous: None,
        }
    }

    pub fn code(&self) -> &'a Code<'a> {
        self.machine.code
    }

    /// The instructions run up to now, and up to the furthest that the launch has been.
    pub fn time(&self) -> [u64; 2] {
        [self.machine.world.time, self.machine.horizon]
    }

    /// How many have finished, and how many there are.
    pub fn workgroups(&self) -> [u64; 2] {
        [self.machine.world.finished, self.code().stage.workgroups]
    }

    /// The sizes of the grid in workgroups, and of a workgroup.
    pub fn shape(&self) -> ([u64; 3], [u32; 3]) {
        let launch = self.code().stage.launch;
        (launch.workgroups(), launch.block)
    }

    pub fn id_of(&self, group: u64) -> [u32; 3] {
        self.code().stage.launch.id_of(group)
    }

    pub fn is_finished(&self) -> bool {
        self.machine.world.current().is_none()
    }

    pub(crate) fn resident(&self) -> Result<&Resident> {
        let resident = self.machine.world.resident(self.focus.wave.group);
        resident.ok_or_else(|| Error::input("that workgroup is not running"))
    }

    /// An inactive lane's variables are stale, so another stands in for it.
    pub(crate) fn look_at(&mut self, wave: WaveId) {
        let resident = self.machine.world.resident(wave.group);
        let exec = resident.map_or(0, |it| it.group.exec(wave.wave));
        let is_active = |lane: &usize| exec >> lane & 1 != 0;
        let mut lanes = [self.chosen_lane].into_iter().chain(0..64);
        self.focus = Focus {
            wave,
            lane: lanes.find(is_active).unwrap_or(self.chosen_lane),
            ..Focus::default()
        };
    }

    /// The wave whose turn it is.
    pub fn look_at_current(&mut self) {
        let world = &self.machine.world;
        let own = world.residents.front().or(world.last_finished.as_ref());
        self.look_at(own.map(Resident::current).unwrap_or_default());
    }

    /// Turns to one of the lanes that caused a stop, if it was not simply the whole wave.
    pub(crate) fn prefer_lanes(&mut self, lanes: u64) {
        let exec = self
            .resident()
            .map_or(0, |it| it.group.exec(self.focus.wave.wave));
        if lanes >> self.chosen_lane & 1 != 0 {
            self.focus.lane = self.chosen_lane;
        } else if lanes != 0 && lanes != exec {
            self.choose_lane(lanes.trailing_zeros() as usize);
        }
    }

    pub fn choose_lane(&mut self, lane: usize) {
        (self.focus.lane, self.chosen_lane) = (lane, lane);
    }

    /// It differs from the lane in focus while it is inactive.
    pub fn chosen_lane(&self) -> usize {
        self.chosen_lane
    }

    /// Those of the workgroups that are running, and of the one in focus.
    pub fn waves(&self) -> Vec<WaveInfo> {
        let world = &self.machine.world;
        let is_wanted = |it: &&Resident| it.group.number() == self.focus.wave.group;
        let residents =
            (world.residents.iter()).chain(world.last_finished.iter().filter(is_wanted));
        let views = residents.flat_map(|resident| {
            (0..resident.group.waves())
                .map(|wave| View::innermost(self.code(), resident, wave, &self.debugger.values))
        });
        let mut waves = Vec::from_iter(views.map(|view| view.info()));
        waves.sort_by_key(|wave| wave.id);
        waves
    }

    pub fn frames(&self) -> Vec<Frame> {
        self.frames_of(self.focus.wave)
    }

    /// The innermost first.
    pub fn frames_of(&self, id: WaveId) -> Vec<Frame> {
        let resident = self.machine.world.resident(id.group);
        let resident = resident.filter(|it| id.wave < it.group.waves());
        let all = resident.map_or(Vec::new(), |it| frames(self.code(), it, id.wave));
        let hidden = if id == self.focus.wave {
            self.focus.hidden
        } else {
            0
        };
        // A HIP kernel often starts inside `blockDim`, which is not worth showing.
        let is_new = resident.is_some_and(|it| it.group.executed(id.wave) == 0);
        let library = all.iter().position(Frame::is_own).filter(|_| is_new);
        all.into_iter()
            .skip(hidden.max(library.unwrap_or(0)))
            .collect()
    }

    pub fn view(&self) -> Result<View<'_>> {
        self.view_of(self.focus.wave, self.focus.frame)
    }

    pub fn view_of(&self, id: WaveId, frame: usize) -> Result<View<'_>> {
        let frames = self.frames_of(id);
        match (self.machine.world.resident(id.group), frames.get(frame)) {
            (Some(resident), Some(frame)) => {
                let view = View::innermost(self.code(), resident, id.wave, &self.debugger.values);
                Ok(view.in_frame(frame, self.focus.lane))
            }
            _ => Err(Error::input("that wave is not running")),
        }
    }

    /// The lanes in which a register differs from before the last motion.
    pub fn changed(&self, id: WaveId, register: Register) -> u64 {
        let values = |resident: Option<&Resident>| {
            let group = &resident.filter(|it| it.group.number() == id.group)?.group;
            crate::view::read_register(group, id.wave, register)
        };
        let now = self.machine.world.resident(id.group);
        match (values(self.previous.as_ref()), values(now)) {
            (Some(old), Some(new)) => gcnemu_core::mask_of(|lane| old[lane] != new[lane]),
            _ => 0,
        }
    }

    /// From ids in one to three dimensions. A single one counts through the whole grid.
    pub fn workgroup_at(&self, id: &[u64]) -> Result<u64> {
        let ((grid, _), [_, count]) = (self.shape(), self.workgroups());
        let at = |axis: usize| id.get(axis).copied().unwrap_or(0);
        match id.len() {
            1 if id[0] < count => Ok(id[0]),
            2 | 3 if (0..3).all(|axis| at(axis) < grid[axis]) => {
                Ok(at(0) + grid[0] * (at(1) + grid[1] * at(2)))
            }
            _ => Err(Error::input(format!(
                "there is no such workgroup: the grid is {},{},{}, and ids count from 0",
                grid[0], grid[1], grid[2]
            ))),
        }
    }

    /// The sides of a workgroup, which may be a partial one.
    fn sides(&self, group: u64) -> [u64; 3] {
        let (launch, id) = (self.code().stage.launch, self.id_of(group));
        let left = |axis: usize| launch.size[axis] - id[axis] * launch.block[axis];
        [0, 1, 2].map(|axis| launch.block[axis].min(left(axis)).into())
    }

    /// The wave and the lane of the work-item with these global ids.
    pub fn work_item_at(&self, id: &[u64]) -> Result<(WaveId, usize)> {
        let (launch, offset) = (self.code().stage.launch, self.code().offset);
        let at = |axis: usize| id.get(axis).map_or(0, |id| id.wrapping_sub(offset[axis]));
        if id.len() > 3 || (0..3).any(|axis| at(axis) >= launch.size[axis].into()) {
            let ([x, y, z], [a, b, c]) = (launch.size, offset);
            return Err(Error::input(format!(
                "there is no such work-item: the launch has {x},{y},{z}, from {a},{b},{c} on"
            )));
        }
        let block = launch.block.map(u64::from);
        let group = self.workgroup_at(&[0, 1, 2].map(|axis| at(axis) / block[axis]))?;
        let ([x, y, z], [width, height, _]) =
            ([0, 1, 2].map(|it| at(it) % block[it]), self.sides(group));
        let item = (x + width * (y + height * z)) as usize;
        Ok((
            WaveId {
                group,
                wave: item / 64,
            },
            item % 64,
        ))
    }

    /// A workgroup that is not running is met at its start, whenever that is.
    pub fn focus_on(&mut self, id: WaveId) -> Result<Travel> {
        let waves = self.sides(id.group).iter().product::<u64>().div_ceil(64);
        if id.wave as u64 >= waves {
            let last = waves - 1;
            return Err(Error::input(format!(
                "there is no such wave: the workgroup has 0 to {last}"
            )));
        }
        let is_there = |world: &World| world.resident(id.group).is_some();
        let machine = &mut self.machine;
        let mut travel = match machine.world.has_started(id.group) {
            _ if is_there(&machine.world) => Travel::Nothing,
            true => Travel::Back,
            false => Travel::Forward,
        };
        if travel == Travel::Back {
            machine.rewind(|world| !world.has_started(id.group));
            self.passed.clear();
        }
        if let Outcome::Interrupted = machine.advance(machine.horizon, &mut Until(is_there))? {
            self.look_at_current();
            return Err(Error::input("interrupted on the way there"));
        }
        if !is_there(&machine.world) {
            machine.record(Event::Start(id.group))?;
            travel = Travel::Started;
        }
        self.look_at(id);
        Ok(travel)
    }

    /// To the moment when so many instructions had run.
    pub fn go_to(&mut self, time: u64) -> Result<()> {
        self.machine.go_to(time.min(self.machine.horizon))?;
        self.passed.clear();
        self.look_at_current();
        Ok(())
    }

    pub fn forget_future(&mut self) -> Result<()> {
        self.machine.forget_future()
    }

    /// A value for each lane is assigned in the active ones.
    pub fn assign(&mut self, id: WaveId, frame: usize, assignment: &Expression) -> Result<()> {
        let view = self.view_of(id, frame)?;
        if let Some(name) = assignment.dollar_target() {
            let value = assignment.right_side(&view)?;
            return self.debugger.values.define(name, value);
        }
        let writes = assignment.writes(&view, view.exec())?;
        if writes.is_empty() {
            return Err(Error::input("no lane is active; name one, as in $v0[5]"));
        }
        self.write(id, writes)
    }

    /// All or none. What came after this moment is forgotten.
    pub fn write(&mut self, id: WaveId, writes: Vec<Write>) -> Result<()> {
        let (stage, resident) = (self.code().stage, self.machine.world.resident(id.group));
        let resident = resident.ok_or_else(|| Error::input("that wave is not running"))?;
        for Write { place, .. } in &writes {
            let old = read_place(stage, &resident.group, id.wave, place);
            match *place {
                Place::Memory {
                    space: Space::Global,
                    address,
                    ..
                } if old
                    .as_ref()
                    .and_then(|old| stage.write(address, old))
                    .is_none() =>
                {
                    return Err(Error::input(format!(
                        "a kernel cannot write at {address:#x}"
                    )));
                }
                _ if old.is_none() => return Err(Error::input("the wave has no such place")),
                _ => {}
            }
        }
        self.machine.forget_future()?;
        self.machine.record(Event::Edit(id, writes))
    }

    /// What the checker has found up to the horizon.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.machine.found.iter().map(|found| &found.finding)
    }
}
