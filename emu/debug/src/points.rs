//! The user's breakpoints and watchpoints.

use gcnemu::{Error, Result};
use gcnemu_expression::Expression;

use crate::{Location, Watch, WaveId};

pub enum Trigger {
    Reaching(Location),
    Touching(Watch),
}

pub struct Point {
    pub id: u32,
    pub trigger: Trigger,
    /// It must hold in an active lane.
    pub condition: Option<Expression>,
    /// For a point that only one wave of this launch may hit.
    pub wave: Option<WaveId>,
    pub is_enabled: bool,
    pub is_temporary: bool,
    /// How many more hits to pass over, going forward.
    pub ignored: u64,
    pub hits: u64,
}

#[derive(Default)]
pub struct Points {
    all: Vec<Point>,
    last_id: u32,
    /// Counts the changes.
    pub(crate) version: u64,
}

impl Points {
    pub fn add(&mut self, trigger: Trigger) -> &mut Point {
        (self.last_id, self.version) = (self.last_id + 1, self.version + 1);
        self.all.push(Point {
            id: self.last_id,
            trigger,
            condition: None,
            wave: None,
            is_enabled: true,
            is_temporary: false,
            ignored: 0,
            hits: 0,
        });
        self.all.last_mut().expect("it was just added")
    }

    /// Removes the last that was added, and frees its number.
    pub fn take_back(&mut self) {
        let last = self.last_id;
        self.remove(|point| point.id == last);
        self.last_id -= 1;
    }

    pub fn all(&self) -> &[Point] {
        &self.all
    }

    pub(crate) fn all_mut(&mut self) -> &mut [Point] {
        &mut self.all
    }

    pub fn get(&mut self, id: u32) -> Result<&mut Point> {
        self.version += 1;
        let point = self.all.iter_mut().find(|point| point.id == id);
        point.ok_or_else(|| Error::input(format!("there is no breakpoint {id}")))
    }

    pub fn remove(&mut self, is_unwanted: impl Fn(&Point) -> bool) {
        let count = self.all.len();
        self.all.retain(|point| !is_unwanted(point));
        self.version += u64::from(self.all.len() != count);
    }

    /// Only global memory outlives a launch.
    pub(crate) fn leave_launch(&mut self) {
        self.remove(|point| match &point.trigger {
            Trigger::Touching(watch) => !watch.is_global(),
            Trigger::Reaching(_) => point.wave.is_some(),
        });
    }
}
