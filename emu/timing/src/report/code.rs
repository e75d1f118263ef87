//! Where the time goes in the code: by instruction, and by line of source.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use gcnemu_core::Stage;
use gcnemu_device::WAVE_SIZE;
use gcnemu_object::source::{Position, Source};
use gcnemu_object::{CodeObject, Kernel};
use serde::Serialize;

use super::{Profile, Stalls};
use crate::sample::{Estimate, Timed};
use crate::tally::{Count, Tally};
use crate::timeline::Activity;

#[derive(Clone, Debug, Serialize)]
pub struct Instruction {
    pub pc: u64,
    pub instruction: String,
    pub file: Option<String>,
    pub line: Option<u64>,
    pub executions: u64,
    /// On average.
    pub active_lanes: f64,
    pub bank_conflict_cycles: u64,
    pub l1_misses: u64,
    pub stalls: Stalls,
}

#[derive(Clone, Debug, Serialize)]
pub struct Line {
    pub file: String,
    pub line: u64,
    pub instructions: u64,
    pub stalls: Stalls,
    #[serde(skip)]
    pub(super) path: Arc<Path>,
}

/// What is inlined from another file, such as a header's `sqrtf`, counts for the line that calls it.
fn own_position(source: &Source, offset: u64) -> Option<Position> {
    let positions = Vec::from_iter(
        source
            .scopes(offset)
            .into_iter()
            .filter_map(|scope| scope.position),
    );
    let is_own = |it: &&Position| {
        positions
            .last()
            .is_some_and(|outermost| outermost.file == it.file)
    };
    let own = positions
        .iter()
        .filter(|it| it.line != 0)
        .find(is_own)
        .cloned();
    own.or_else(|| source.position(offset))
        .filter(|it| it.line != 0)
}

impl Profile {
    pub(crate) fn annotate(
        &mut self,
        stage: &Stage,
        (unit, _, base): (&CodeObject, &Kernel, u64),
        timed: Timed,
        estimate: &Estimate,
    ) {
        let source = unit.source();
        let mut lines = BTreeMap::<_, (Tally<f64>, Arc<Path>)>::new();
        let mut steps = Vec::from_iter(timed.steps.iter().zip(&timed.tallies));
        steps.retain(|(_, tally)| tally[Count::Executions] > 0.0);
        steps.sort_by_key(|(step, _)| step.pc);
        let mut previous = None;
        for (step, sampled) in steps {
            let (mut tally, site) = (Tally::default(), stage.site(step.pc));
            tally.add(sampled, estimate.scale);
            // The compiler gives some instructions no line.
            let position = own_position(source, site.pc).or(previous);
            if let Some(Position { file, line, path }) = position.clone() {
                lines
                    .entry((file, line))
                    .or_insert((Tally::default(), path))
                    .0
                    .add(&tally, 1.0);
            }
            self.code.push(Instruction {
                pc: site.pc,
                instruction: site.instruction,
                file: position.as_ref().map(|it| it.file.to_string()),
                line: position.as_ref().map(|it| it.line),
                executions: tally[Count::Executions].round() as u64,
                active_lanes: (tally[Count::ActiveLanes] / tally[Count::Executions])
                    .min(WAVE_SIZE.into()),
                bank_conflict_cycles: tally[Count::ConflictCycles].round() as u64,
                l1_misses: tally[Count::L1Misses].round() as u64,
                stalls: Stalls::of(&tally),
            });
            previous = position;
        }
        self.lines
            .extend(lines.into_iter().map(|((file, line), (tally, path))| Line {
                file: file.to_string(),
                line,
                instructions: tally[Count::Executions].round() as u64,
                stalls: Stalls::of(&tally),
                path,
            }));
        self.timeline = timed.timeline.unwrap_or_default();
        self.timeline.trim();
        for span in &mut self.timeline.spans {
            if let Activity::Stall(_, pc) = &mut span.what {
                *pc = pc.wrapping_sub(base);
            }
        }
    }

    pub(super) fn instruction_at(&self, pc: u64) -> Option<&Instruction> {
        self.code
            .get(self.code.binary_search_by_key(&pc, |it| it.pc).ok()?)
    }
}
