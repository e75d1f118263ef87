//! Which bits of a wave's registers and private memory are undefined, and where they came from.

use gcnemu_isa_decode::usage::{Role, VGPRS};
use gcnemu_isa_decode::{Dataflow, sgpr};

use crate::step::{Step, scalar_index, scalar_register};

pub type Lanes = [u32; 64];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Register(u16),
    Lds,
    Scratch,
    Global,
    Arguments,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Origin {
    pub source: Source,
    /// The instruction that first read it.
    pub step: u32,
}

#[derive(Clone, Copy)]
struct Summary {
    /// The lanes with any bit undefined, and those of them for which `bits` says which.
    lanes: u64,
    partial: u64,
    /// One for all lanes: the latest. `None` while they are undefined from never being written.
    origin: Option<Origin>,
}

const UNWRITTEN: Summary = Summary {
    lanes: u64::MAX,
    partial: 0,
    origin: None,
};

/// A dword for each lane in each row. Rows start undefined.
#[derive(Default)]
pub struct Rows {
    summaries: Vec<Summary>,
    bits: Vec<Lanes>,
}

impl Rows {
    #[inline]
    pub fn lanes(&self, row: usize) -> u64 {
        self.summaries
            .get(row)
            .map_or(u64::MAX, |summary| summary.lanes)
    }

    #[inline(always)]
    pub fn any_of(&self, rows: &[u16]) -> u64 {
        rows.iter()
            .fold(0, |lanes, &row| lanes | self.lanes(row.into()))
    }

    #[inline(always)]
    fn summary(&mut self, row: usize) -> &mut Summary {
        if row >= self.summaries.len() {
            self.grow(row);
        }
        &mut self.summaries[row]
    }

    #[cold]
    fn grow(&mut self, row: usize) {
        self.summaries.resize(row + 1, UNWRITTEN);
    }

    #[inline(always)]
    pub fn define(&mut self, row: usize, lanes: u64) {
        self.summary(row).lanes &= !lanes;
    }

    pub fn lane(&self, row: usize, lane: usize) -> u32 {
        let summary = self.summaries.get(row).unwrap_or(&UNWRITTEN);
        match (summary.lanes >> lane & 1, summary.partial >> lane & 1) {
            (0, _) => 0,
            (_, 0) => u32::MAX,
            _ => self.bits[row][lane],
        }
    }

    pub fn set_lane(&mut self, row: usize, lane: usize, bits: u32) {
        let (summary, is_partial) = (self.summary(row), bits != 0 && bits != u32::MAX);
        summary.lanes = summary.lanes & !(1 << lane) | u64::from(bits != 0) << lane;
        summary.partial = summary.partial & !(1 << lane) | u64::from(is_partial) << lane;
        if is_partial {
            self.stored(row)[lane] = bits;
        }
    }

    fn stored(&mut self, row: usize) -> &mut Lanes {
        if row >= self.bits.len() {
            self.bits.resize(row + 1, [0; 64]);
        }
        &mut self.bits[row]
    }

    pub fn get(&self, row: usize) -> Lanes {
        match self.summaries.get(row).unwrap_or(&UNWRITTEN) {
            Summary { lanes: 0, .. } => [0; 64],
            Summary {
                lanes: u64::MAX,
                partial: 0,
                ..
            } => [u32::MAX; 64],
            Summary {
                lanes: u64::MAX,
                partial: u64::MAX,
                ..
            } => self.bits[row],
            _ => std::array::from_fn(|lane| self.lane(row, lane)),
        }
    }

    pub fn set(&mut self, row: usize, bits: &Lanes) {
        let lanes = gcnemu_core::mask_of(|lane| bits[lane] != 0);
        let summary = self.summary(row);
        (summary.lanes, summary.partial) = (lanes, lanes);
        if lanes != 0 {
            *self.stored(row) = *bits;
        }
    }

    /// Takes some lanes of another row.
    pub fn copy(&mut self, row: usize, from: &Snapshot, lanes: u64) {
        let summary = self.summary(row);
        summary.lanes = summary.lanes & !lanes | from.lanes & lanes;
        summary.partial &= !lanes;
        if let Some(bits) = &from.bits {
            gcnemu_core::lanes_of(from.lanes & lanes)
                .for_each(|lane| self.set_lane(row, lane, bits[lane]));
        }
    }

    pub fn snapshot(&self, row: usize) -> Snapshot {
        let summary = self.summaries.get(row).unwrap_or(&UNWRITTEN);
        let bits = (summary.lanes & summary.partial != 0).then(|| Box::new(self.get(row)));
        Snapshot {
            lanes: summary.lanes,
            bits,
        }
    }

    pub fn origin(&self, row: usize) -> Option<Origin> {
        self.summaries.get(row)?.origin
    }

    pub fn blame(&mut self, row: usize, origin: Origin) {
        self.summary(row).origin = Some(origin);
    }
}

#[derive(Default)]
pub struct Lds {
    /// A set bit for each bit that is undefined.
    pub bits: Vec<u8>,
    /// For each dword that was given undefined bits. Empty until one is.
    pub origins: Vec<Option<Origin>>,
    /// At least the bytes before this are defined.
    pub defined_before: usize,
}

impl Lds {
    /// Going past `size` is a finding of its own, so the rest of `room` counts as defined.
    pub fn restart(&mut self, size: usize, room: usize) {
        self.defined_before = 0;
        self.origins.clear();
        self.bits.clear();
        self.bits.resize(size, u8::MAX);
        self.bits.resize(room, 0);
    }

    #[inline]
    pub fn is_defined_before(&mut self, end: u64) -> bool {
        while end > self.defined_before as u64 {
            let rest = &self.bits[self.defined_before..];
            match rest.first_chunk::<16>() {
                Some(&bits) if bits == [0; 16] => self.defined_before += 16,
                _ => return false,
            }
        }
        true
    }
}

/// One row, to be copied.
pub struct Snapshot {
    pub lanes: u64,
    /// `None` if those lanes are undefined throughout.
    bits: Option<Box<Lanes>>,
}

pub struct Shadow {
    /// The scalar registers with any bit undefined, and those of them that have been computed.
    pub scalars: u128,
    computed: u128,
    /// For those that have been computed.
    details: Box<[(u32, Origin); 128]>,
    pub rows: Rows,
    pub scratch: Rows,
}

impl Default for Shadow {
    fn default() -> Shadow {
        let origin = Origin {
            source: Source::Global,
            step: 0,
        };
        Shadow {
            scalars: 0,
            computed: 0,
            details: Box::new([(0, origin); 128]),
            rows: Rows::default(),
            scratch: Rows::default(),
        }
    }
}

impl Shadow {
    pub fn restart(&mut self, [sgprs, vgprs]: [usize; 2], rows: usize, has_flat_scratch: bool) {
        let flat_scratch = if has_flat_scratch {
            3 << sgpr::FLAT_SCRATCH
        } else {
            0
        };
        (self.scalars, self.computed) = (u128::MAX << sgprs & !(3 << sgpr::EXEC | flat_scratch), 0);
        self.scratch.summaries.clear();
        self.rows.summaries.clear();
        self.rows.summaries.resize(rows, UNWRITTEN);
        (0..vgprs).for_each(|row| self.rows.define(row, u64::MAX));
    }

    /// For an instruction whose results are defined.
    #[inline(always)]
    pub fn define(&mut self, step: &Step, exec: u64) {
        self.scalars &= !step.writes.scalars;
        let ignores_exec =
            step.crosses_lanes && step.instruction.opcode.row().dataflow == Dataflow::Matrix;
        for &row in &step.writes.rows {
            self.rows
                .define(row.into(), if ignores_exec { u64::MAX } else { exec });
        }
    }

    pub fn scalar(&self, register: u16) -> u32 {
        let index = scalar_index(register);
        match (self.scalars >> index & 1, self.computed >> index & 1) {
            (0, _) => 0,
            (_, 0) if register == gcnemu_isa_decode::usage::SCC => 1,
            (_, 0) => u32::MAX,
            _ => self.details[index].0,
        }
    }

    /// The undefined bits of a pair.
    pub fn mask(&self, first: u16) -> u64 {
        u64::from(self.scalar(first)) | u64::from(self.scalar(first + 1)) << 32
    }

    pub fn set_scalar(&mut self, register: u16, bits: u32) {
        let index = scalar_index(register);
        self.scalars = self.scalars & !(1 << index) | u128::from(bits != 0) << index;
        self.computed |= 1 << index;
        self.details[index].0 = bits;
    }

    /// `step` is the instruction that reads it now.
    pub fn origin(&self, register: u16, step: u32) -> Origin {
        let known = match register.checked_sub(VGPRS) {
            Some(row) => self.rows.origin(row.into()),
            None => (self.computed >> scalar_index(register) & 1 != 0)
                .then(|| self.details[scalar_index(register)].1),
        };
        known.unwrap_or(Origin {
            source: Source::Register(register),
            step,
        })
    }

    pub fn blame(&mut self, register: u16, origin: Origin) {
        match register.checked_sub(VGPRS) {
            Some(row) => self.rows.blame(row.into(), origin),
            None => self.details[scalar_index(register)].1 = origin,
        }
    }

    /// Compilers leave registers undefined on purpose, so memory is the likelier culprit.
    pub fn origin_of_inputs(&self, step: &Step, exec: u64, id: u32) -> Origin {
        let lanes = if step.crosses_lanes { u64::MAX } else { exec };
        let is_undefined = |register: u16| match register.checked_sub(VGPRS) {
            Some(row) => self.rows.lanes(row.into()) & lanes != 0,
            None => self.scalar(register) != 0,
        };
        let inputs = step
            .usage
            .reads
            .iter()
            .flat_map(|used| used.registers().map(|register| (register, used.role)));
        let origins = inputs.filter(|&(register, _)| is_undefined(register));
        let origins = origins.map(|(register, role)| (self.origin(register, id), role));
        let best = origins.min_by_key(|(origin, role)| {
            (
                matches!(origin.source, Source::Register(_)),
                *role == Role::Kept,
            )
        });
        best.map_or(
            Origin {
                source: Source::Register(0),
                step: id,
            },
            |(origin, _)| origin,
        )
    }

    /// Takes all that came from there as defined, so that one cause makes one finding.
    pub fn forgive(&mut self, origin: Origin) {
        let rows = self.rows.summaries.iter_mut();
        rows.filter(|row| row.origin == Some(origin))
            .for_each(|row| row.lanes = 0);
        for register in scalars_of(self.scalars & self.computed) {
            if self.details[scalar_index(register)].1 == origin {
                self.set_scalar(register, 0);
            }
        }
    }

    pub fn blame_results(&mut self, step: &Step, origin: Origin) {
        for &row in &step.writes.rows {
            self.rows.blame(row.into(), origin);
        }
        scalars_of(step.writes.scalars & self.scalars)
            .for_each(|register| self.blame(register, origin));
    }
}

pub fn scalars_of(set: u128) -> impl Iterator<Item = u16> {
    let [low, high] = [set as u64, (set >> 64) as u64].map(gcnemu_core::lanes_of);
    low.chain(high.map(|index| index + 64)).map(scalar_register)
}
