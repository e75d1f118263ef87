//! Finds instructions that follow one another with too few wait states between them.
//!
//! An instruction is reduced to events, each on a range of registers. A rule names an earlier and a
//! later event, and applies where their registers overlap. A wave keeps its last instructions, and
//! each new one is compared with those.
//!
//! The verdict depends only on the last `LONGEST` instructions. So a wave also keeps a rolling
//! hash of them, and an instruction remembers the hash with which it last passed. In a loop, and in
//! every wave after the first, that leaves one comparison.
//!
//! docs/hazards.md lists the rules, and what they miss.

mod events;
mod matrix_rules;
mod replay;
mod rules;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gcnemu_isa_decode::usage::Usage;
use gcnemu_isa_decode::{Body, Generation, Instruction, Opcode, Target};

use events::{Event, Touch, Unit};
use replay::Replay;
use rules::{Condition, Rule};

/// The most wait states that any rule needs.
const LONGEST: u32 = 20;
/// The most that any needs, except after a matrix product.
const SHORT: u32 = 5;
const RING: usize = 32;
const HASH_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;

/// Too few wait states before an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The id of the instruction that is too near.
    pub earlier: u32,
    pub needed: u32,
    pub present: u32,
    /// Completes "wait states must pass between …".
    pub rule: &'static str,
}

/// What the check needs to know of one instruction.
#[derive(Debug)]
pub struct Prepared {
    /// The hash of a history that it may follow. Zero is that of the empty one.
    passed_after: AtomicU64,
    /// A bit for each of its events that some rule has as the earlier one.
    starts: u64,
    /// A bit for each earlier event that it may have to wait for.
    awaits: u64,
    wait_states: u8,
    is_product: bool,
    details: Box<Details>,
}

#[derive(Debug)]
struct Details {
    opcode: Opcode,
    unit: Unit,
    passes: u8,
    /// Its events that later instructions may have to wait for.
    earlier: Vec<Touch>,
    /// Its events that may have to wait, each with the rules that say so.
    later: Vec<(Touch, Vec<&'static Rule>)>,
    replay: Option<Replay>,
}

impl Prepared {
    pub fn new(target: Target, instruction: &Instruction, usage: &Usage) -> Prepared {
        let generation = target.processor.generation();
        let rules = || rules::of(generation);
        let unit = Unit::of(target.processor, instruction.opcode);
        let mut earlier = events::of(target.processor, instruction, usage);
        let with_rules = |&touch: &Touch| {
            let rules = Vec::from_iter(rules().filter(|rule| rule.later == touch.event));
            (!rules.is_empty()).then_some((touch, rules))
        };
        let later = Vec::from_iter(earlier.iter().filter_map(with_rules));
        earlier.retain(|touch| rules().any(|rule| rule.earlier == touch.event));
        let awaited = later.iter().flat_map(|(_, rules)| rules);
        Prepared {
            passed_after: AtomicU64::new(0),
            starts: Event::set(earlier.iter().map(|touch| touch.event)),
            awaits: Event::set(awaited.map(|rule| rule.earlier)),
            wait_states: wait_states(generation, instruction),
            is_product: unit.is_matrix(),
            details: Box::new(Details {
                opcode: instruction.opcode,
                unit,
                passes: gcnemu_device::passes(generation, instruction),
                earlier,
                later,
                replay: Replay::of(target, instruction, usage),
            }),
        }
    }
}

/// What an instruction counts as, between two others.
fn wait_states(generation: Generation, instruction: &Instruction) -> u8 {
    use Opcode::*;
    match (instruction.opcode, instruction.body) {
        (SNop, Body::Scalar(fields)) => {
            let mask = if generation < Generation::Gfx9 { 7 } else { 15 };
            (fields.immediate & mask) as u8 + 1
        }
        // LLVM pads nothing across a call or a return.
        (SSwappcB64 | SSetpcB64 | SCallB64, _) => LONGEST as u8,
        _ => 1,
    }
}

/// The last instructions of one wave.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// Of the tags of the last `LONGEST` instructions.
    hash: u64,
    /// Wait states so far.
    clock: u32,
    /// Bit n: whether the instruction that is n before the last was a matrix product.
    products: u32,
    count: u32,
    ring: [Executed; RING],
}

#[derive(Clone, Copy, Debug, Default)]
struct Executed {
    /// The id plus one, or zero before the wave's start.
    tag: u32,
    /// The clock just after it.
    end: u32,
}

impl History {
    pub fn clear(&mut self) {
        *self = History::default();
    }

    /// Takes note that the wave executes `all[id]` next, and gives the worst shortfall before it.
    /// An id must always mean the same instruction, though `all` may grow.
    #[inline]
    pub fn step(&mut self, id: u32, all: &[Prepared]) -> Option<Violation> {
        let this = &all[id as usize];
        let violation = if this.passed_after.load(Relaxed) == self.hash {
            None
        } else {
            self.search(this, all)
        };
        let (tag, leaving) = (id + 1, u64::from(self.before(LONGEST - 1).tag));
        let leaving = leaving.wrapping_mul(const { HASH_FACTOR.wrapping_pow(LONGEST) });
        let change = u64::from(tag).wrapping_sub(leaving);
        self.hash = self.hash.wrapping_mul(HASH_FACTOR).wrapping_add(change);
        self.clock = self.clock.wrapping_add(this.wait_states.into());
        self.products = self.products << 1 | u32::from(this.is_product);
        self.count = self.count.wrapping_add(1);
        let end = self.clock;
        self.ring[self.count as usize % RING] = Executed { tag, end };
        violation
    }

    /// The last instruction, or the one that is `age` before it.
    #[inline]
    fn before(&self, age: u32) -> Executed {
        self.ring[self.count.wrapping_sub(age) as usize % RING]
    }

    /// The id of each recent instruction and the wait states since it, from the last one back.
    fn recent(&self, ages: u32) -> impl Iterator<Item = (u32, u32)> {
        let executed = (0..ages).map(|age| self.before(age));
        executed.map_while(|it| Some((it.tag.checked_sub(1)?, self.clock.wrapping_sub(it.end))))
    }

    #[inline(never)]
    fn search(&self, this: &Prepared, all: &[Prepared]) -> Option<Violation> {
        let products = self.products % (1 << LONGEST);
        let ages = SHORT.max(u32::BITS - products.leading_zeros());
        let is_awaited = |(id, _)| all[id as usize].starts & this.awaits != 0;
        let mut worst = None;
        if self.recent(ages).any(is_awaited) {
            worst = self.worst(&this.details, all, ages);
        }
        if let (None, Some(replay)) = (worst, &this.details.replay) {
            let clause = (self.recent(replay::CLAUSE))
                .map_while(|(id, _)| Some((id, all[id as usize].details.replay.as_ref()?)));
            worst = replay.violation(clause);
        }
        if worst.is_none() {
            this.passed_after.store(self.hash, Relaxed);
        }
        worst
    }

    fn worst(&self, this: &Details, all: &[Prepared], ages: u32) -> Option<Violation> {
        let last = self.recent(1).next()?.0;
        let (mut worst, mut most_missing) = (None, 0);
        for (later, rules) in &this.later {
            let mut open = Event::set(rules.iter().map(|rule| rule.earlier));
            for (id, present) in self.recent(ages) {
                let other = &all[id as usize];
                if other.starts & open == 0 {
                    continue;
                }
                for earlier in &other.details.earlier {
                    if open & earlier.event.bit() == 0 || !earlier.overlaps(later) {
                        continue;
                    }
                    if earlier.event.hides_older() {
                        open &= !earlier.event.bit();
                    }
                    let pair = Pair {
                        first: &other.details,
                        second: this,
                        between: (present > 0).then(|| all[last as usize].details.unit),
                        same_registers: earlier.registers() == later.registers(),
                    };
                    for rule in rules.iter().filter(|rule| rule.earlier == earlier.event) {
                        let needed = rule.needed(pair.first.passes);
                        if needed > present + most_missing && pair.meets(rule.conditions) {
                            most_missing = needed - present;
                            worst = Some(Violation {
                                earlier: id,
                                needed,
                                present,
                                rule: rule.text,
                            });
                        }
                    }
                }
            }
        }
        worst
    }
}

/// Two instructions whose events overlap.
struct Pair<'a> {
    first: &'a Details,
    second: &'a Details,
    /// Of the instruction just before the second, unless that is the first.
    between: Option<Unit>,
    same_registers: bool,
}

impl Pair<'_> {
    fn meets(&self, conditions: &[Condition]) -> bool {
        conditions.iter().all(|&condition| match condition {
            Condition::From(unit) => self.first.unit == unit,
            Condition::NotFrom(unit) => self.first.unit != unit,
            Condition::To(unit) => self.second.unit == unit,
            Condition::NotTo(unit) => self.second.unit != unit,
            Condition::Across(unit) => self.between == Some(unit),
            Condition::OtherOpcode => self.first.opcode != self.second.opcode,
            Condition::SameRegisters => self.same_registers,
            Condition::OtherRegisters => !self.same_registers,
            Condition::Unchained => !self.same_registers || self.first.passes != self.second.passes,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_reaches_as_far_as_the_rules() {
        for rule in rules::RULES.iter().chain(matrix_rules::RULES) {
            let is_product = rule.earlier.hides_older();
            let reach = if is_product { LONGEST } else { SHORT };
            for passes in [2, 4, 8, 16] {
                assert!(rule.needed(passes) <= reach, "{}", rule.text);
            }
        }
    }
}
