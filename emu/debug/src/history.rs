//! Checkpoints, which grow sparser with their age.

use std::time::{Duration, Instant};

use gcnemu_core::{Stage, Undo};

use crate::world::World;

const INTERVAL: Duration = Duration::from_millis(10);
/// The run gets at least this many times what a checkpoint takes.
const PAYBACK: u32 = 8;
/// Besides one copy of the memory that the launch has written.
const MAX_BYTES: usize = 256 << 20;

struct Checkpoint {
    world: World,
    footprint: usize,
    /// From the next checkpoint back to this one. The last one's is still the stage's journal.
    undo: Option<Undo>,
}

/// All are of the past: going back drops the later ones, and the replay makes them anew.
pub struct History {
    checkpoints: Vec<Checkpoint>,
    due: Instant,
    pub is_kept: bool,
}

impl History {
    pub fn new(world: &World) -> History {
        let mut history = History {
            checkpoints: Vec::new(),
            due: Instant::now() + INTERVAL,
            is_kept: true,
        };
        history.push(world);
        history
    }

    fn push(&mut self, world: &World) {
        self.checkpoints.push(Checkpoint {
            world: world.clone(),
            footprint: world.footprint(),
            undo: None,
        });
    }

    pub fn wake(&mut self) {
        self.due = Instant::now() + INTERVAL;
    }

    pub fn save_if_due(&mut self, world: &World, stage: &Stage) {
        if Instant::now() >= self.due {
            self.save(world, stage);
        }
    }

    pub fn save(&mut self, world: &World, stage: &Stage) {
        let (started, last) = (Instant::now(), self.checkpoints.len() - 1);
        if !self.is_kept {
            stage.take_undo();
        } else if self.checkpoints[last].world.time < world.time {
            self.checkpoints[last].undo = Some(stage.take_undo());
            self.push(world);
        }
        let interval = INTERVAL.max(PAYBACK * started.elapsed());
        self.thin(world.time);
        self.due = Instant::now() + interval;
    }

    /// Keeps each gap in proportion to its age, so a replay costs about as much as the way back.
    fn thin(&mut self, now: u64) {
        loop {
            let all = &self.checkpoints;
            let spread = |index: usize| {
                let [before, after] = [index - 1, index + 1].map(|it| all[it].world.time);
                (after - before) as f64 / (now - after + 1) as f64
            };
            let spare = (1..all.len() - 1).min_by(|&a, &b| spread(a).total_cmp(&spread(b)));
            let size = |it: &Checkpoint| it.footprint + it.undo.as_ref().map_or(0, Undo::footprint);
            let is_full = all[1..].iter().map(size).sum::<usize>() > MAX_BYTES;
            let Some(index) = spare.filter(|&index| is_full || spread(index) <= 1.0) else {
                return;
            };
            if let Some(later) = self.checkpoints.remove(index).undo
                && let Some(earlier) = &mut self.checkpoints[index - 1].undo
            {
                earlier.absorb(later);
            }
        }
    }

    /// Restores memory as at the last checkpoint that suits, or else the first, and gives its waves.
    pub fn rewind(&mut self, stage: &Stage, suits: impl Fn(&World) -> bool) -> World {
        let index = self.checkpoints.iter().rposition(|it| suits(&it.world));
        let index = index.unwrap_or(0);
        stage.undo(&stage.take_undo());
        for checkpoint in self.checkpoints[index..].iter_mut().rev() {
            if let Some(undo) = checkpoint.undo.take() {
                stage.undo(&undo);
            }
        }
        self.checkpoints.truncate(index + 1);
        self.checkpoints[index].world.clone()
    }
}
