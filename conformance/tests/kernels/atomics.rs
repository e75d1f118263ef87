//! OpenCL's atomics under contention, on several threads.

use gcnemu::Launch;
use gcnemu_conformance::{Random, TARGETS, Trial, at, same};

use crate::suite::{Loaded, Outcome, Suite, all, checks};

const SOURCE: &str = include_str!("atomics.cl");
pub static CLASSIC: Suite = Suite {
    name: "atomics",
    source: SOURCE,
    checks: checks![every_operation],
};
pub static C11: Suite = Suite {
    name: "atomics",
    source: SOURCE,
    checks: checks![generic_atomics],
};

const GROUP: usize = 200;
const ITEMS: usize = 12 * GROUP;

pub fn trials() -> Vec<Trial> {
    let classic = TARGETS
        .iter()
        .map(|target| CLASSIC.trial(target, "-cl-std=CL1.2"));
    let flat = TARGETS.iter().filter(|target| target.flat);
    classic
        .chain(flat.map(|target| C11.trial(target, "-cl-std=CL2.0")))
        .collect()
}

/// What an operation makes of a cell and an operand, before it is cut to the cell's width.
type Operation = (&'static str, fn(i128, i128) -> i128);

const OPERATIONS: &[Operation] = &[
    ("add", |old, v| old + v),
    ("sub", |old, v| old - v),
    ("inc", |old, _| old + 1),
    ("dec", |old, _| old - 1),
    ("min", i128::min),
    ("max", i128::max),
    ("and", |old, v| old & v),
    ("or", |old, v| old | v),
    ("xor", |old, v| old ^ v),
    ("xchg", |_, v| v),
    ("cmpxchg", |old, v| 3 * old + v),
];

/// An integer type's name, and its size in bytes.
#[derive(Clone, Copy)]
struct Cell(&'static str, usize);

impl Cell {
    fn wrap(self, value: i128) -> i128 {
        let unused = 128 - 8 * self.1;
        match self.0.starts_with('u') {
            true => (((value as u128) << unused) >> unused) as i128,
            false => (value << unused) >> unused,
        }
    }

    fn read(self, bytes: &[u8]) -> Vec<i128> {
        let number = |bytes: &[u8]| {
            bytes
                .iter()
                .rev()
                .fold(0, |n, &byte| n << 8 | i128::from(byte))
        };
        bytes
            .chunks(self.1)
            .map(|bytes| self.wrap(number(bytes)))
            .collect()
    }
}

fn every_operation(loaded: &mut Loaded) -> Outcome {
    loaded.gpu.set_threads(4);
    let mut outcomes = Vec::new();
    for cell in [
        Cell("int", 4),
        Cell("uint", 4),
        Cell("long", 8),
        Cell("ulong", 8),
    ] {
        for (space, sharers) in [("global", ITEMS), ("local", GROUP)] {
            for (which, (name, _)) in OPERATIONS.iter().enumerate() {
                let kernel = format!("{space}_{}", cell.0);
                let outcome = contend(loaded, &kernel, cell, sharers, which);
                outcomes.push(outcome.map_err(at(format!("{name} in {kernel}"))));
            }
        }
    }
    all(outcomes.into_iter())
}

/// In whatever order the updates happened, each value that a cell held was replaced exactly once
/// or is the last. So the first and written values are the seen and last values, reordered.
fn contend(loaded: &mut Loaded, kernel: &str, cell: Cell, sharers: usize, which: usize) -> Outcome {
    let mut random = Random::new(which as u64);
    let first = random.bytes(ITEMS / sharers * 4 * cell.1);
    let operands = random.bytes(ITEMS * cell.1);
    let (seen, cells) = (
        loaded.gpu.allocate(operands.len())?,
        loaded.gpu.upload(&first)?,
    );
    let launch = Launch::work_items(&[ITEMS as u32], &[GROUP as u32])
        .arg(seen)
        .arg(cells);
    let launch = launch.arg(loaded.gpu.upload(&operands)?).arg(which as u32);
    loaded.launch(kernel, launch)?;

    let (first, operands) = (cell.read(&first), cell.read(&operands));
    let (seen, last) = (
        cell.read(loaded.gpu.bytes(seen)?),
        cell.read(loaded.gpu.bytes(cells)?),
    );
    for index in 0..first.len() {
        let users = (0..ITEMS).filter(|id| id / sharers * 4 + id % 4 == index);
        let written = |id: usize| cell.wrap(OPERATIONS[which].1(seen[id], operands[id]));
        let mut held: Vec<i128> = users.clone().map(written).chain([first[index]]).collect();
        let mut observed: Vec<i128> = users.map(|id| seen[id]).chain([last[index]]).collect();
        held.sort();
        observed.sort();
        same(&observed, &held).map_err(at(format!("cell {index}")))?;
    }
    Ok(())
}

fn generic_atomics(loaded: &mut Loaded) -> Outcome {
    loaded.gpu.set_threads(4);
    let (items, totals) = (ITEMS as u32, loaded.zeros::<u32>(6)?);
    loaded.launch(
        "c11",
        Launch::work_items(&[items], &[GROUP as u32]).arg(totals),
    )?;
    let lowest = -(i64::from(items - 1) << 33);
    let sum = (items as f32 / 4.0).to_bits();
    let want = [
        lowest as u32,
        (lowest >> 32) as u32,
        (0..items).sum(),
        sum,
        1,
        1 + items,
    ];
    same(&loaded.gpu.download::<u32>(totals)?, &want)
}
