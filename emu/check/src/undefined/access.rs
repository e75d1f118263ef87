//! Carries undefined bits between registers and memory.

use gcnemu_core::{Purpose, Run, Space, Touch, Watched, lanes_of};
use gcnemu_isa_decode::usage::VGPRS;
use gcnemu_isa_decode::{Action, Data, Dataflow, Half, Transfer};

use super::shadow::{Lds, Origin, Rows, Shadow, Source};
use super::{Effect, Flow, Unwritten, complain};
use crate::report::Report;
use crate::step::{Manner, Step};

/// The data that an instruction sends, kept aside since its result may take the same registers.
#[derive(Default)]
pub struct Staged {
    /// The active lanes with any bit undefined. The rest means something only if there are some.
    lanes: u64,
    rows: Rows,
    origin: Option<Origin>,
}

/// The shadow of the memory that a touch is in.
enum Memory<'m> {
    Lds(&'m mut Lds),
    Scratch(&'m mut Rows, u32),
    Global(&'m mut Unwritten, u64),
    /// From this offset on, there is only padding.
    Arguments(u64),
}

fn range_of(run: &Run, origin: u64) -> std::ops::Range<u64> {
    let start = origin.wrapping_add(run.offset.into());
    start..start + u64::from(run.bytes)
}

impl Memory<'_> {
    /// At least the lanes that would read an undefined bit.
    fn doubtful_lanes(&self, touch: &Touch) -> u64 {
        let runs_where = |holds: &dyn Fn(&Run) -> bool| {
            touch
                .runs()
                .iter()
                .filter(|run| holds(run))
                .fold(0, |lanes, run| lanes | run.lanes)
        };
        match self {
            Memory::Lds(lds) => {
                let any = |run: &&Run| {
                    lds.bits[run.offset as usize..][..run.bytes as usize]
                        .iter()
                        .fold(0, |all, byte| all | byte)
                        != 0
                };
                touch
                    .runs()
                    .iter()
                    .filter(any)
                    .fold(0, |lanes, run| lanes | run.lanes)
            }
            Memory::Scratch(rows, _) => {
                let any = |lane: usize| {
                    dwords_of(touch, lane).fold(0, |lanes, row| lanes | rows.lanes(row))
                };
                lanes_of(touch.lanes).fold(0, |lanes, lane| lanes | any(lane) & 1 << lane)
            }
            Memory::Global(unwritten, origin) if unwritten.may_have_any(host_allocation(touch)) => {
                runs_where(&|run| unwritten.may_have_any(range_of(run, *origin)))
            }
            Memory::Global(..) => 0,
            Memory::Arguments(end) => runs_where(&|run| range_of(run, touch.origin).end > *end),
        }
    }

    fn read(&self, touch: &Touch, lane: usize, into: &mut [u8]) {
        let offset = touch.offsets[lane] as usize;
        match self {
            Memory::Lds(lds) => into.copy_from_slice(&lds.bits[offset..][..into.len()]),
            Memory::Scratch(rows, size) => {
                for (at, byte) in (offset..).zip(into) {
                    *byte = if at < *size as usize {
                        rows.lane(at / 4, lane).to_le_bytes()[at % 4]
                    } else {
                        0
                    };
                }
            }
            Memory::Global(unwritten, origin) => {
                unwritten.read(origin.wrapping_add(offset as u64), into)
            }
            // A load that starts there is a finding of its own.
            Memory::Arguments(end) => {
                let address = touch.address(lane);
                for (at, byte) in (address..).zip(into) {
                    *byte = if at >= *end && address < *end {
                        u8::MAX
                    } else {
                        0
                    };
                }
            }
        }
    }

    fn write(&mut self, touch: &Touch, lane: usize, bits: &[u8]) {
        let offset = touch.offsets[lane] as usize;
        match self {
            Memory::Lds(lds) => {
                lds.bits[offset..][..bits.len()].copy_from_slice(bits);
                lds.defined_before = lds.defined_before.min(offset);
            }
            Memory::Scratch(rows, size) => {
                for (at, &byte) in (offset..*size as usize).zip(bits) {
                    let mut dword = rows.lane(at / 4, lane).to_le_bytes();
                    dword[at % 4] = byte;
                    rows.set_lane(at / 4, lane, u32::from_le_bytes(dword));
                }
            }
            Memory::Global(unwritten, origin) => {
                unwritten.write(origin.wrapping_add(offset as u64), bits)
            }
            Memory::Arguments(_) => {}
        }
    }

    fn define(&mut self, touch: &Touch) {
        match self {
            Memory::Lds(lds) => touch
                .runs()
                .iter()
                .for_each(|run| lds.bits[run.offset as usize..][..run.bytes as usize].fill(0)),
            Memory::Global(unwritten, origin) if unwritten.may_have_any(host_allocation(touch)) => {
                touch
                    .runs()
                    .iter()
                    .for_each(|run| unwritten.define(range_of(run, *origin)));
            }
            Memory::Scratch(..) => {
                for lane in lanes_of(touch.lanes) {
                    match self {
                        Memory::Scratch(rows, size) if is_in_rows(touch, lane, *size) => {
                            dwords_of(touch, lane).for_each(|row| rows.define(row, 1 << lane));
                        }
                        _ => self.write(touch, lane, &[0; 16][..touch.bytes as usize]),
                    }
                }
            }
            _ => {}
        }
    }

    /// Where the undefined bits of a lane's dword came from, if a wave stored them.
    fn origin(&self, touch: &Touch, lane: usize, dword: usize) -> Option<Origin> {
        let at = touch.offsets[lane] as usize / 4 + dword;
        match self {
            Memory::Lds(lds) => *lds.origins.get(at)?,
            _ => None,
        }
    }

    fn blame(&mut self, touch: &Touch, lane: usize, origin: Option<Origin>) {
        if let Memory::Lds(lds) = self {
            lds.origins.resize(lds.bits.len().div_ceil(4), None);
            lds.origins[dwords_of(touch, lane)].fill(origin);
        }
    }

    fn source(&self) -> Source {
        match self {
            Memory::Lds(_) => Source::Lds,
            Memory::Scratch(..) => Source::Scratch,
            Memory::Global(..) => Source::Global,
            Memory::Arguments(_) => Source::Arguments,
        }
    }
}

fn host_allocation(touch: &Touch) -> std::ops::Range<u64> {
    let host = |address: u64| {
        address
            .wrapping_sub(touch.origin)
            .wrapping_add(touch.host_origin)
    };
    host(touch.allocation.start)..host(touch.allocation.end)
}

fn dwords_of(touch: &Touch, lane: usize) -> std::ops::Range<usize> {
    let offset = touch.offsets[lane] as usize;
    offset / 4..(offset + touch.bytes as usize).div_ceil(4)
}

/// Whether a lane moves whole dwords within scratch.
fn is_in_rows(touch: &Touch, lane: usize, size: u32) -> bool {
    (touch.offsets[lane] | touch.bytes).is_multiple_of(4)
        && touch.offsets[lane].saturating_add(touch.bytes) <= size
}

fn transfer(step: &Step) -> Option<Transfer> {
    match step.action() {
        Action::Load(transfer) | Action::Store(transfer) => Some(transfer),
        _ => None,
    }
}

fn half(step: &Step) -> Half {
    transfer(step).map_or(Half::Whole, |transfer| transfer.half)
}

impl Flow<'_> {
    /// Results start defined, and [`Flow::touch`] undoes that where memory is not.
    pub(super) fn begin_access(
        &mut self,
        step: &Step,
        shadow: &mut Shadow,
        wave: &Watched,
        report: &mut Report,
    ) {
        self.check_addresses(step, shadow, wave, report);
        let (exec, staged) = (wave.exec(), &mut self.staged);
        let data = || {
            step.data()
                .filter(|used| used.is_vector())
                .flat_map(|used| used.registers())
        };
        let undefined = |register: u16| shadow.rows.lanes((register - VGPRS).into()) & exec;
        staged.lanes = data().fold(0, |lanes, register| lanes | undefined(register));
        if staged.lanes != 0 {
            staged.origin = data()
                .find(|&register| undefined(register) != 0)
                .map(|register| shadow.origin(register, report.now.step));
            for (index, register) in data().enumerate() {
                let row = usize::from(register - VGPRS);
                match half(step) {
                    Half::High => staged
                        .rows
                        .set(index, &shadow.rows.get(row).map(|bits| bits >> 16)),
                    _ => staged
                        .rows
                        .copy(index, &shadow.rows.snapshot(row), u64::MAX),
                }
            }
        }
        if step.stores_unseen() {
            self.unwritten.forget_all();
        }
        match (half(step), step.writes.rows.first()) {
            (half @ (Half::Low | Half::High), Some(&row))
                if !self.loads_whole_dwords && step.writes.rows.len() == 1 =>
            {
                let (row, kept) = (
                    usize::from(row),
                    if half == Half::Low {
                        0xffff_0000
                    } else {
                        0xffff
                    },
                );
                for lane in lanes_of(shadow.rows.lanes(row) & exec) {
                    shadow
                        .rows
                        .set_lane(row, lane, shadow.rows.lane(row, lane) & kept);
                }
            }
            _ => shadow.define(step, exec),
        }
    }

    #[inline]
    pub fn touch(
        &mut self,
        touch: &Touch,
        step: &Step,
        shadow: &mut Shadow,
        lds: &mut Lds,
        wave: &Watched,
        report: &mut Report,
    ) {
        let is_done = match touch.space {
            Space::Scratch => self.move_whole_rows(touch, step, shadow, report.now.step),
            _ if self.staged.lanes != 0 => false,
            Space::Lds => lds.is_defined_before(touch.end),
            Space::Global if touch.allocation.start == self.bounds.arguments.start => {
                touch.origin.wrapping_add(touch.end) <= self.bounds.arguments.end
            }
            Space::Global => !self.unwritten.may_have_any(host_allocation(touch)),
        };
        if !is_done {
            self.move_lanes(touch, step, shadow, lds, wave, report);
        }
    }

    #[inline(never)]
    fn move_lanes(
        &mut self,
        touch: &Touch,
        step: &Step,
        shadow: &mut Shadow,
        lds: &mut Lds,
        wave: &Watched,
        report: &mut Report,
    ) {
        let mut scratch = std::mem::take(&mut shadow.scratch);
        let memory = match touch.space {
            Space::Lds => Memory::Lds(lds),
            Space::Scratch => Memory::Scratch(&mut scratch, self.bounds.scratch_bytes),
            _ if touch.allocation.start == self.bounds.arguments.start => {
                Memory::Arguments(self.bounds.arguments.end)
            }
            _ => Memory::Global(self.unwritten, touch.host_origin),
        };
        let mut mover = Mover {
            touch,
            step,
            memory,
            staged: &mut self.staged,
            shadow,
            id: report.now.step,
        };
        let (lanes, origin) = match touch.purpose {
            Purpose::Load => (mover.load(), None),
            Purpose::Store => (mover.store(), mover.staged.origin),
            Purpose::Atomic => mover.update(),
        };
        shadow.scratch = scratch;
        if let Some(origin) = origin.filter(|_| lanes != 0) {
            complain(Effect::Store, origin, lanes, shadow, wave, report);
        }
    }

    /// For spills and variables, which all lanes have at one offset. They keep their origin.
    fn move_whole_rows(
        &mut self,
        touch: &Touch,
        step: &Step,
        shadow: &mut Shadow,
        id: u32,
    ) -> bool {
        let first = touch.lanes.trailing_zeros() as usize % 64;
        let differing = gcnemu_core::mask_of(|lane| touch.offsets[lane] != touch.offsets[first]);
        if differing & touch.lanes != 0 || !is_in_rows(touch, first, self.bounds.scratch_bytes) {
            return false;
        }
        let (lanes, rows) = (touch.lanes, dwords_of(touch, first));
        match (
            touch.purpose,
            self.staged.origin.filter(|_| self.staged.lanes != 0),
        ) {
            (Purpose::Load, _) if !step.writes.rows.is_empty() => {
                for (from, &to) in rows
                    .zip(&step.writes.rows)
                    .filter(|&(from, _)| shadow.scratch.lanes(from) & lanes != 0)
                {
                    shadow
                        .rows
                        .copy(to.into(), &shadow.scratch.snapshot(from), lanes);
                    let unwritten = Origin {
                        source: Source::Scratch,
                        step: id,
                    };
                    shadow
                        .rows
                        .blame(to.into(), shadow.scratch.origin(from).unwrap_or(unwritten));
                }
            }
            (Purpose::Store, None) => rows.for_each(|row| shadow.scratch.define(row, lanes)),
            (Purpose::Store, Some(origin)) => {
                for (from, to) in rows.enumerate() {
                    shadow
                        .scratch
                        .copy(to, &self.staged.rows.snapshot(from), lanes);
                    shadow.scratch.blame(to, origin);
                }
            }
            _ => return false,
        }
        true
    }
}

/// Each method gives the lanes that put nothing but undefined bytes in global memory.
struct Mover<'m> {
    touch: &'m Touch,
    step: &'m Step,
    memory: Memory<'m>,
    staged: &'m mut Staged,
    shadow: &'m mut Shadow,
    id: u32,
}

impl Mover<'_> {
    fn origin(&self) -> Origin {
        Origin {
            source: self.memory.source(),
            step: self.id,
        }
    }

    /// The first of the rows that this part of the instruction moves.
    fn first_row(&self) -> usize {
        usize::from(self.touch.part) * self.touch.bytes.div_ceil(4) as usize
    }

    #[inline]
    fn load(&mut self) -> u64 {
        let lanes = self.memory.doubtful_lanes(self.touch);
        // A transposing load spreads each lane's bits over others, and counts as defined.
        if lanes != 0 && self.step.instruction.opcode.row().dataflow != Dataflow::LaneMove {
            lanes_of(lanes).for_each(|lane| self.load_lane(lane));
        }
        0
    }

    #[inline(never)]
    fn load_lane(&mut self, lane: usize) {
        let (mut bytes, len) = ([[0; 4]; 16], self.touch.bytes as usize);
        self.memory
            .read(self.touch, lane, &mut bytes.as_flattened_mut()[..len]);
        let first = self.first_row();
        for (index, dword) in bytes[..len.div_ceil(4)]
            .iter()
            .enumerate()
            .filter(|(_, dword)| **dword != [0; 4])
        {
            let mut bits = u32::from_le_bytes(*dword);
            let origin = (self.memory.origin(self.touch, lane, index)).unwrap_or(self.origin());
            if transfer(self.step)
                .is_some_and(|transfer| matches!(transfer.data, Data::I8 | Data::I16))
            {
                bits = ((bits << (32 - 8 * len)) as i32 >> (32 - 8 * len)) as u32;
            }
            let Some(register) = self
                .step
                .result()
                .map(|result| result.first + (first + index) as u16)
            else {
                // It is on its way to LDS, or from there.
                if self.staged.lanes == 0 {
                    (0..4).for_each(|row| self.staged.rows.define(row, u64::MAX));
                }
                self.staged.rows.set_lane(index, lane, bits);
                (self.staged.lanes, self.staged.origin) =
                    (self.staged.lanes | 1 << lane, Some(origin));
                continue;
            };
            match register.checked_sub(VGPRS).map(usize::from) {
                Some(row) => {
                    let placed = match half(self.step) {
                        Half::Whole => bits,
                        Half::Low => bits & 0xffff,
                        Half::High => bits << 16,
                    };
                    self.shadow
                        .rows
                        .set_lane(row, lane, placed | self.shadow.rows.lane(row, lane));
                }
                None => self.shadow.set_scalar(register, bits),
            }
            self.shadow.blame(register, origin);
        }
    }

    fn sent(&self, lane: usize) -> [u8; 16] {
        let mut bytes = [[0; 4]; 4];
        if self.staged.lanes >> lane & 1 != 0 {
            for (index, dword) in bytes
                .iter_mut()
                .enumerate()
                .take(self.touch.bytes.div_ceil(4) as usize)
            {
                *dword = self
                    .staged
                    .rows
                    .lane(self.first_row() + index, lane)
                    .to_le_bytes();
            }
        }
        std::array::from_fn(|at| bytes[at / 4][at % 4])
    }

    /// What is reported counts as defined from then on.
    fn put(&mut self, lane: usize, bits: [u8; 16]) -> u64 {
        let len = self.touch.bytes as usize;
        let is_finding = self.touch.space == Space::Global && !bits[..len].contains(&0);
        self.memory.write(
            self.touch,
            lane,
            &(if is_finding { [0; 16] } else { bits })[..len],
        );
        if self.staged.lanes >> lane & 1 != 0 {
            self.memory.blame(self.touch, lane, self.staged.origin);
        }
        u64::from(is_finding) << lane
    }

    #[inline]
    fn store(&mut self) -> u64 {
        self.memory.define(self.touch);
        lanes_of(self.staged.lanes & self.touch.lanes)
            .fold(0, |found, lane| found | self.put(lane, self.sent(lane)))
    }

    fn update(&mut self) -> (u64, Option<Origin>) {
        let (old, sent) = (
            self.memory.doubtful_lanes(self.touch),
            self.staged.lanes & self.touch.lanes,
        );
        let (mut found, origin) = (
            0,
            if sent != 0 {
                self.staged.origin
            } else {
                Some(self.origin())
            },
        );
        for lane in lanes_of(old | sent) {
            let (mut before, mut after) = ([0; 16], self.sent(lane));
            self.memory
                .read(self.touch, lane, &mut before[..self.touch.bytes as usize]);
            if self.step.result().is_some() {
                self.load_lane(lane);
            }
            // Whether a comparison succeeds shows in the old value, which goes on to a branch.
            if !matches!(self.step.manner, Manner::Exchange | Manner::CompareSwap) {
                after = std::array::from_fn(|at| before[at] | after[at]);
            }
            found |= self.put(lane, after);
        }
        (found, origin)
    }
}
