//! Where a step ends, forward and backward.

use gcnemu_object::source::Position;

use crate::machine::{Guide, Pace, Scene, Slice};
use crate::traps::Traps;
use crate::view::Frame;
use crate::world::{Resident, TURN};
use crate::{Code, WaveId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    Instruction,
    InstructionOverCalls,
    Line,
    LineOverCalls,
    /// Out of the frame.
    Out,
}

type Chain = Vec<Option<Position>>;

/// The start of a statement, as one step sees it.
struct Statement {
    /// Without the inlined functions of the language's own headers, which `library` counts.
    chain: Chain,
    library: usize,
    /// How much of the chain the step is concerned with.
    levels: usize,
    /// Whether that is another line than the step started on.
    is_new: bool,
}

/// One wave's step.
pub struct Goal {
    pub wave: usize,
    stride: Stride,
    executed: u64,
    /// For the frame that it starts in and each caller of that, the lines of the inlined functions.
    chains: Vec<Chain>,
    /// Once it is met, how many inlined functions have yet to be stepped into.
    pub hidden: Option<usize>,
}

fn chain_at(code: &Code, pc: u64) -> Chain {
    let fact = code.fact(pc);
    fact.map_or(Vec::new(), |fact| code.lines(&fact, pc).chain.clone())
}

fn first_difference(a: &[Option<Position>], b: &[Option<Position>]) -> Option<usize> {
    a.iter().zip(b).position(|(a, b)| a != b)
}

impl Goal {
    /// Without a frame it starts from the innermost one.
    pub fn new(
        code: &Code,
        resident: &Resident,
        wave: usize,
        stride: Stride,
        frame: Option<&Frame>,
    ) -> Goal {
        let calls = &resident.calls[wave];
        let sites = calls
            .iter()
            .map(|call| call.site)
            .chain([resident.group.pc(wave)]);
        let frame =
            frame.filter(|_| !matches!(stride, Stride::Instruction | Stride::InstructionOverCalls));
        let sites = Vec::from_iter(sites.take(frame.map_or(usize::MAX, |frame| frame.calls + 1)));
        let offset = code.offset_of(sites[sites.len() - 1]);
        let has_lines = || {
            sites
                .iter()
                .any(|&pc| code.has_lines_around(code.offset_of(pc)))
        };
        let stride = match stride {
            Stride::Line if !has_lines() => Stride::Instruction,
            Stride::LineOverCalls if !has_lines() => Stride::InstructionOverCalls,
            // The kernel's body is a call.
            Stride::LineOverCalls if code.source().is_in_stub(offset) => Stride::Line,
            stride => stride,
        };
        let chain = |&pc: &u64| match stride {
            Stride::Instruction | Stride::InstructionOverCalls => Vec::new(),
            _ => chain_at(code, pc),
        };
        let mut chains = Vec::from_iter(sites.iter().map(chain));
        if let (Some(frame), Some(own)) = (frame, chains.last_mut()) {
            own.truncate(own.len().saturating_sub(frame.scope));
        }
        Goal {
            wave,
            stride,
            executed: resident.group.executed(wave),
            chains,
            hidden: None,
        }
    }

    pub fn is_by_lines(&self) -> bool {
        matches!(self.stride, Stride::Line | Stride::LineOverCalls)
    }

    /// Whether the wave is in a call that the step passes over.
    fn is_away(&self, resident: &Resident) -> bool {
        let enters = matches!(self.stride, Stride::Instruction | Stride::Line);
        !enters && resident.calls[self.wave].len() >= self.chains.len()
    }

    /// How far the wave may run before the goal could be met.
    fn pace(&self, scene: Scene) -> u64 {
        let fact = || scene.code.fact(scene.own().group.pc(self.wave));
        let may_return = || fact().is_none_or(|it| crate::code::is_call_or_return(&it.instruction));
        if self.is_away(scene.own()) && !may_return() {
            u64::MAX
        } else {
            1
        }
    }

    fn has_left(&self, code: &Code, resident: &Resident) -> bool {
        let Some(own) = self.chains.last().filter(|_| !self.is_away(resident)) else {
            return false;
        };
        let chain = || chain_at(code, resident.group.pc(self.wave));
        resident.calls[self.wave].len() + 1 < self.chains.len()
            || own.len() > 1 && !chain().starts_with(&own[..own.len() - 1])
            || own.len() > 1 && chain().len() < own.len()
    }

    fn statement(&self, code: &Code, resident: &Resident) -> Option<Statement> {
        let pc = resident.group.pc(self.wave);
        let fact = code.fact(pc).filter(|_| !self.is_away(resident))?;
        let lines = Some(code.lines(&fact, pc)).filter(|lines| lines.is_stop)?;
        let chain = &lines.chain[..lines.chain.len() - lines.library];
        let own = self.chains.get(resident.calls[self.wave].len());
        let own = own.map_or(&[][..], Vec::as_slice);
        let (levels, is_new) = match first_difference(chain, own) {
            Some(level) => (level + 1, true),
            None if self.stride == Stride::Line && chain.len() > own.len() => (own.len() + 1, true),
            None => (own.len().clamp(1, chain.len()), false),
        };
        Some(Statement {
            chain: chain.into(),
            library: lines.library,
            levels,
            is_new,
        })
    }

    fn update(&mut self, code: &Code, resident: &Resident) {
        if self.hidden.is_some() || resident.group.executed(self.wave) == self.executed {
            return;
        }
        self.hidden = match self.stride {
            _ if resident.has_ended(self.wave) => Some(0),
            Stride::Instruction => Some(0),
            Stride::InstructionOverCalls => (!self.is_away(resident)).then_some(0),
            Stride::Out => self.has_left(code, resident).then_some(0),
            Stride::Line | Stride::LineOverCalls => {
                let statement = self.statement(code, resident).filter(|it| it.is_new);
                statement.map(|it| it.chain.len() - it.levels + it.library)
            }
        };
    }
}

fn slower(pace: Pace, limit: u64) -> Pace {
    match pace {
        Pace::Run {
            most,
            wants_touches,
        } => Pace::Run {
            most: most.min(limit),
            wants_touches,
        },
        other => other,
    }
}

pub struct Forward<'g, 't> {
    pub traps: &'g mut Traps<'t>,
    pub group: u64,
    pub goals: Vec<Goal>,
    /// Whether the other waves may run, to let one past a barrier.
    pub catches_up: bool,
}

impl Guide for Forward<'_, '_> {
    fn before(&mut self, scene: Scene) -> Pace {
        let Some(resident) = scene.world.resident(self.group) else {
            return Pace::Stop;
        };
        let current = scene.own().current();
        let can_go_on = |goal: &&Goal| goal.hidden.is_none() && resident.is_ready(goal.wave);
        let own = (self.goals.iter().filter(can_go_on)).find(|goal| {
            current
                == WaveId {
                    group: self.group,
                    wave: goal.wave,
                }
        });
        let is_met = |goal: &Goal| {
            goal.hidden.is_some() && resident.group.at_barrier() >> goal.wave & 1 == 0
        };
        match (own, self.goals.iter().find(can_go_on)) {
            (Some(goal), _) => return slower(self.traps.before(scene), goal.pace(scene)),
            (_, None) if !self.catches_up || self.goals.iter().all(is_met) => return Pace::Stop,
            // One that has run this long may be waiting for the others.
            (_, Some(goal))
                if scene.is_present
                    && resident.group.executed(goal.wave) - goal.executed < TURN =>
            {
                return Pace::Turn(WaveId {
                    group: self.group,
                    wave: goal.wave,
                });
            }
            _ => {}
        }
        self.traps.before(scene)
    }

    fn after(&mut self, scene: Scene, slice: &Slice) -> bool {
        let goal = self
            .goals
            .iter_mut()
            .find(|goal| goal.wave == slice.wave.wave);
        if let (Some(goal), true) = (goal, slice.wave.group == self.group)
            && let Some(resident) = scene.world.resident(self.group)
        {
            goal.update(scene.code, resident);
        }
        self.traps.after(scene, slice)
    }
}

/// Finds the last moment of a stretch at which a step could have ended.
pub struct Backward<'g, 't> {
    pub traps: &'g mut Traps<'t>,
    pub step: Option<(u64, &'g Goal)>,
    /// The time, and how many inlined functions to hide.
    pub last: Option<(u64, usize)>,
    /// The call depth and the lines of the wave's last statement. `None` while that is unknown.
    pub line: Option<(usize, Chain)>,
}

impl Guide for Backward<'_, '_> {
    fn before(&mut self, scene: Scene) -> Pace {
        let (pace, own) = (self.traps.before(scene), scene.own());
        let is_own = |&(group, goal): &(u64, &Goal)| {
            own.current()
                == WaveId {
                    group,
                    wave: goal.wave,
                }
        };
        let Some((_, goal)) = self.step.filter(is_own) else {
            return pace;
        };
        let time = scene.world.time;
        if own.group.executed(goal.wave) == 0 {
            (self.last, self.line) = (Some((time, 0)), Some((0, Vec::new())));
        }
        match goal.stride {
            Stride::Instruction => return pace,
            Stride::InstructionOverCalls if !goal.is_away(own) => self.last = Some((time, 0)),
            Stride::Out if goal.has_left(scene.code, own) => self.last = Some((time, 0)),
            Stride::InstructionOverCalls | Stride::Out => {}
            Stride::Line | Stride::LineOverCalls => {
                if let Some(Statement {
                    mut chain,
                    levels,
                    library,
                    ..
                }) = goal.statement(scene.code, own)
                {
                    let hidden = if goal.stride == Stride::Line {
                        0
                    } else {
                        chain.len() - levels
                    };
                    chain.truncate(chain.len() - hidden);
                    let line = (own.calls[goal.wave].len(), chain);
                    if self.line.as_ref().is_some_and(|last| *last != line) {
                        self.last = Some((time, hidden + library));
                    }
                    self.line = Some(line);
                }
            }
        }
        slower(pace, goal.pace(scene))
    }

    fn after(&mut self, scene: Scene, slice: &Slice) -> bool {
        if let Some((group, goal)) = self.step
            && goal.stride == Stride::Instruction
            && slice.wave
                == (WaveId {
                    group,
                    wave: goal.wave,
                })
        {
            self.last = Some((scene.world.time - 1, 0));
        }
        self.traps.after(scene, slice)
    }
}
