//! Looks out for breakpoints, watchpoints and the checker's findings.

use std::sync::Arc;

use gcnemu::{Error, Result};
use gcnemu_core::Marks;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{may_store, touches_memory};
use crate::machine::{Guide, Pace, Scene, Slice};
use crate::view::{View, read_place};
use crate::watch::{Before, Contact};
use crate::world::Resident;
use crate::{Access, Code, Point, Points, Trigger, Values, WaveId};

/// The enabled points, as this launch's code has them. They go by their index in [`Points::all`].
#[derive(Default)]
pub struct Armed {
    pub version: Option<u64>,
    breakpoints: FxHashMap<u64, Vec<usize>>,
    watchpoints: Vec<usize>,
}

pub struct Hit {
    /// The time just before the instruction.
    pub time: u64,
    pub wave: WaveId,
    pub cause: Cause,
}

pub enum Cause {
    Breakpoint {
        index: usize,
        lanes: u64,
    },
    /// `new` is what the instruction left in the place.
    Watchpoint {
        index: usize,
        contact: Contact,
        new: Vec<u8>,
    },
    BadCondition {
        index: usize,
        error: Error,
    },
    Finding,
}

pub struct Traps<'t> {
    pub points: &'t mut [Point],
    pub armed: &'t Armed,
    pub values: &'t Values,
    /// The waves, with how much each had run, that have been seen where they stand.
    pub passed: &'t FxHashSet<(WaveId, u64)>,
    /// While stepping, the only workgroup and mask of waves that breakpoints stop.
    pub stepped: Option<(u64, u32)>,
    /// Going back, the last hit is wanted, so none stops the search.
    pub is_search: bool,
    pub start: u64,
    pub hit: Option<Hit>,
    pub watching: Vec<(usize, Before)>,
}

impl Armed {
    pub fn new(points: &Points, code: &Code) -> (Armed, Arc<Marks>) {
        let mut armed = Armed {
            version: Some(points.version),
            ..Armed::default()
        };
        let (mut on_stores, mut on_loads) = (false, false);
        for (index, point) in points.all().iter().enumerate() {
            match &point.trigger {
                _ if !point.is_enabled => {}
                Trigger::Reaching(location) => {
                    for offset in location.resolve(code) {
                        let here = armed.breakpoints.entry(code.base + offset);
                        here.or_default().push(index);
                    }
                }
                Trigger::Touching(watch) => {
                    armed.watchpoints.push(index);
                    on_stores |= watch.is_in_memory();
                    on_loads |= watch.is_in_memory() && watch.access != Access::Write;
                }
            }
        }
        let pcs = FxHashSet::<u64>::from_iter(armed.breakpoints.keys().copied());
        let marks: Arc<Marks> = Arc::new(move |pc, it| {
            pcs.contains(&pc) || on_stores && may_store(it) || on_loads && touches_memory(it)
        });
        (armed, marks)
    }
}

impl Traps<'_> {
    /// Those of `lanes` where the point's condition holds, if there is one or if there are none.
    fn lanes_where(
        &self,
        index: usize,
        scene: Scene,
        id: WaveId,
        lanes: u64,
    ) -> Result<Option<u64>> {
        let (Some(condition), Some(resident)) = (
            &self.points[index].condition,
            scene.world.resident(id.group),
        ) else {
            return Ok(Some(lanes));
        };
        let view = View::innermost(scene.code, resident, id.wave, self.values);
        let holds = condition.lanes_where(&view)?;
        Ok((holds & lanes != 0 || holds == u64::MAX).then_some(holds & lanes))
    }

    /// Gives whether to stop.
    fn try_point(
        &mut self,
        index: usize,
        scene: Scene,
        (time, wave, lanes): (u64, WaveId, u64),
        cause: impl FnOnce(u64) -> Cause,
    ) -> bool {
        if self.points[index].wave.is_some_and(|only| only != wave) {
            return false;
        }
        let cause = match self.lanes_where(index, scene, wave, lanes) {
            Ok(None) => return false,
            Ok(Some(lanes)) => cause(lanes),
            Err(error) => Cause::BadCondition { index, error },
        };
        let point = &mut self.points[index];
        if !self.is_search && point.ignored != 0 {
            (point.ignored, point.hits) = (point.ignored - 1, point.hits + 1);
            return false;
        }
        self.hit = Some(Hit { time, wave, cause });
        !self.is_search
    }

    #[inline]
    pub fn breaks(&mut self, scene: Scene, resident: &Resident, id: WaveId) -> bool {
        let group = &resident.group;
        let Some(indices) = self.armed.breakpoints.get(&group.pc(id.wave)) else {
            return false;
        };
        let is_other =
            |(number, waves): (u64, u32)| number != id.group || waves >> id.wave & 1 == 0;
        if self.stepped.is_some_and(is_other)
            || self.passed.contains(&(id, group.executed(id.wave)))
        {
            return false;
        }
        let moment = (scene.world.time, id, group.exec(id.wave));
        indices.iter().any(|&index| {
            self.try_point(index, scene, moment, |lanes| Cause::Breakpoint {
                index,
                lanes,
            })
        })
    }
}

impl Guide for Traps<'_> {
    #[inline]
    fn before(&mut self, scene: Scene) -> Pace {
        let (time, mut most) = (scene.world.time, u64::MAX);
        for found in &scene.found[scene.found.partition_point(|it| it.time < time)..] {
            if found.time > time {
                most = found.time - time;
                break;
            }
            if self.is_search || !found.is_reported || time != self.start {
                let (wave, cause) = (scene.own().current(), Cause::Finding);
                self.hit = Some(Hit { time, wave, cause });
                if !self.is_search {
                    return Pace::Stop;
                }
            }
        }
        if !self.armed.breakpoints.is_empty()
            && self.breaks(scene, scene.own(), scene.own().current())
        {
            return Pace::Stop;
        }
        self.watching.clear();
        for &index in &self.armed.watchpoints {
            if let Trigger::Touching(watch) = &self.points[index].trigger {
                self.watching
                    .extend(watch.before(scene).map(|before| (index, before)));
            }
        }
        Pace::Run {
            most: if self.watching.is_empty() { most } else { 1 },
            wants_touches: self.watching.iter().any(|(_, before)| before.wants_touches),
        }
    }

    #[inline]
    fn after(&mut self, scene: Scene, slice: &Slice) -> bool {
        (0..self.watching.len()).any(|at| {
            let (index, before) = &self.watching[at];
            let (index, contact) = match &self.points[*index].trigger {
                Trigger::Touching(watch) => (*index, watch.after(before, scene, slice)),
                Trigger::Reaching(_) => return false,
            };
            contact.is_some_and(|contact| {
                let lanes = if contact.lanes == 0 {
                    u64::MAX
                } else {
                    contact.lanes
                };
                let cause = |lanes: u64| Cause::Watchpoint {
                    index,
                    new: (scene.world.resident(slice.wave.group))
                        .and_then(|it| {
                            read_place(scene.code.stage, &it.group, slice.wave.wave, &contact.place)
                        })
                        .unwrap_or_default(),
                    contact: Contact {
                        lanes: lanes & contact.lanes,
                        ..contact
                    },
                };
                self.try_point(
                    index,
                    scene,
                    (scene.world.time - 1, slice.wave, lanes),
                    cause,
                )
            })
        })
    }
}
