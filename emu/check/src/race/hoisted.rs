//! Loads that the source may never have made.
//!
//! A compiler may read a variable in LDS before the condition that guards the read, and then discard
//! the value. So such a load races only once its value goes somewhere. Until then it is followed
//! from register to register, lane by lane, and its conflicts are held back.

use std::collections::HashSet;

use gcnemu_core::{Touch, Watched};
use gcnemu_isa_decode::Opcode;
use gcnemu_isa_decode::usage::{Role, VGPRS};
use smallvec::SmallVec;

use super::conflict::Conflict;
use crate::report::{Moment, Report};
use crate::step::{Class, Step};

/// Beyond these limits a value counts as used.
const MOST_FOLLOWED: usize = 16;
const MOST_HOPS: u8 = 16;
const MOST_DISCARDED: usize = 1 << 16;
const MOST_HELD: usize = 8;
/// Following is slow, so it ends for an instruction once so many values, and all, have been used.
const ENOUGH_USES: u16 = 1 << 10;

/// A load's serial number, and the index of one of its dwords in LDS.
type Dword = (u64, u32);

struct Value {
    dword: Dword,
    step: u32,
    /// The rows that depend on it, and in which lanes.
    rows: SmallVec<[(u16, u64); 4]>,
    hops: u8,
    held: Vec<Conflict>,
}

#[derive(Default)]
pub struct Hoisted {
    /// By wave.
    followed: Vec<Vec<Value>>,
    discarded: HashSet<Dword>,
}

/// By instruction, how many of its values have been used; `None` once one was discarded.
#[derive(Default)]
pub struct Uses(Vec<Option<u16>>);

impl Uses {
    fn of(&mut self, step: u32) -> &mut Option<u16> {
        self.0.resize(self.0.len().max(step as usize + 1), Some(0));
        &mut self.0[step as usize]
    }

    pub fn are_certain(&mut self, step: u32) -> bool {
        *self.of(step) >= Some(ENOUGH_USES)
    }
}

impl Value {
    fn lanes(&self, row: u16) -> u64 {
        let found = self.rows.iter().find(|(own, _)| *own == row);
        found.map_or(0, |&(_, lanes)| lanes)
    }

    /// The lanes in which a select takes it.
    fn selected(&self, step: &Step, wave: &Watched) -> Option<u64> {
        let source = |n| {
            step.usage
                .reads
                .iter()
                .find(|it| it.role == Role::Source(n))
        };
        let mask = source(2).filter(|_| step.instruction.opcode == Opcode::VCndmaskB32)?;
        let [low, high] = [0, 1].map(|half| u64::from(wave.scalar(mask.first + half)));
        let [unset, set] = [0, 1].map(|n| {
            let row = source(n).and_then(|used| used.first.checked_sub(VGPRS));
            row.map_or(0, |row| self.lanes(row))
        });
        let mask = low | high << 32;
        Some(unset & !mask | set & mask)
    }

    /// Takes it through an instruction, and gives whether that uses it.
    fn is_used_by(&mut self, step: &Step, wave: &Watched) -> bool {
        let exec = wave.exec();
        let all_read = (step.reads.rows.iter()).fold(0, |lanes, &row| lanes | self.lanes(row));
        if step.is_relative || wave.is_indexing() || step.crosses_lanes && all_read != 0 {
            return true;
        }
        if all_read & exec != 0 && (step.class != Class::Alu || step.writes.rows.is_empty()) {
            return true;
        }
        let read = self.selected(step, wave).unwrap_or(all_read) & exec;
        for &row in &step.writes.rows {
            let lanes = self.lanes(row) & !exec | read;
            self.rows.retain(|(own, _)| *own != row);
            self.rows.extend((lanes != 0).then_some((row, lanes)));
        }
        self.hops += u8::from(read != 0);
        self.hops > MOST_HOPS
    }
}

impl Hoisted {
    pub fn restart(&mut self, waves: usize) {
        self.followed.iter_mut().for_each(Vec::clear);
        self.followed.resize_with(waves, Vec::new);
        self.pass_barrier();
    }

    pub fn pass_barrier(&mut self) {
        self.discarded.clear();
    }

    pub fn is_following(&self) -> bool {
        self.followed.iter().any(|values| !values.is_empty())
    }

    pub fn load(&mut self, touch: &Touch, step: &Step, serial: u64, now: Moment) {
        let [run] = touch.runs() else { return };
        if run.bytes != touch.bytes || run.offset % 4 + run.bytes.min(4) > 4 {
            return;
        }
        let (values, dwords) = (
            &mut self.followed[usize::from(now.wave)],
            run.bytes.div_ceil(4) as usize,
        );
        let rows = step
            .writes
            .rows
            .iter()
            .skip(usize::from(touch.part) * dwords);
        let room = MOST_FOLLOWED - values.len();
        for (&row, index) in rows.zip(run.offset / 4..).take(dwords.min(room)) {
            values.push(Value {
                dword: (serial, index),
                step: now.step,
                rows: [(row, touch.lanes)].into_iter().collect(),
                hops: 0,
                held: Vec::new(),
            });
        }
    }

    /// Just before the instruction runs.
    pub fn follow(&mut self, step: &Step, uses: &mut Uses, wave: &Watched, report: &mut Report) {
        self.followed[wave.index()].retain_mut(|value| {
            if value.is_used_by(step, wave) {
                for conflict in value.held.drain(..) {
                    conflict.report(wave, report);
                }
                let count = uses.of(value.step);
                *count = count.map(|count| count.saturating_add(1));
                return false;
            }
            let is_discarded = value.rows.is_empty() || step.class == Class::End;
            if is_discarded {
                *uses.of(value.step) = None;
            }
            if is_discarded && self.discarded.len() < MOST_DISCARDED {
                self.discarded.insert(value.dword);
            }
            !is_discarded
        });
    }

    /// Gives the conflict back if the dword that the wave loaded counts as used.
    pub fn hold(&mut self, wave: u8, dword: Dword, conflict: Conflict) -> Option<Conflict> {
        let values = &mut self.followed[usize::from(wave)];
        let Some(value) = values.iter_mut().find(|value| value.dword == dword) else {
            return (!self.discarded.contains(&dword)).then_some(conflict);
        };
        if value.held.len() < MOST_HELD {
            value.held.push(conflict);
        }
        None
    }
}
