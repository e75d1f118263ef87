//! The observer, which notes what a wave runs and which cache lines it asks for.

use std::cell::RefCell;

use gcnemu_core::{Observer, Purpose, Space, Touch, Watched, lanes_of, mask_of};
use gcnemu_device::Card;

use crate::addresses::{Addresses, COLD, SECTOR_BYTES};
use crate::pattern::{Memo, bank_cycles, l1_cycles, least_bank_cycles, most_repeats};
use crate::step::{Kind, Step};

/// One dword of each of a wave's lanes, as scratch interleaves them.
const SCRATCH_ROW_BYTES: u64 = 256;

/// A wave's next instructions.
#[derive(Default)]
pub struct Trace {
    pub taken: Vec<Taken>,
    pub accesses: Vec<Access>,
    pub sectors: Vec<Sector>,
}

#[derive(Clone, Copy, Default)]
pub struct Taken(u32);

impl Taken {
    /// Its id.
    pub fn step(self) -> usize {
        self.0 as usize >> 7
    }

    /// How many were active.
    pub fn lanes(self) -> u32 {
        self.0 & 127
    }
}

#[derive(Clone, Copy, Default)]
pub struct Access {
    /// How many of the trace's are its own.
    pub sectors: u16,
    /// These are 0 where it does not go.
    pub l1_cycles: u16,
    pub coalesced_cycles: u16,
    pub bank_cycles: u16,
    pub conflict_cycles: u16,
    /// The most lanes of an atomic that share an address.
    pub repeats: u16,
    /// See [`Addresses::place`].
    pub distance_kib: u32,
}

/// 64 bytes of the model's memory. A load names just the first of each line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sector(u32);

impl Sector {
    const FILLS_LINE: u32 = 1 << 31;

    pub fn at(address: u64) -> Sector {
        Sector((address / SECTOR_BYTES) as u32 & !Sector::FILLS_LINE)
    }

    pub fn number(self) -> u32 {
        self.0 & !Sector::FILLS_LINE
    }

    /// Whether a store writes all of its line.
    pub fn fills_line(self) -> bool {
        self.0 & Sector::FILLS_LINE != 0
    }
}

pub struct Recorder<'a> {
    card: &'a Card,
    pub addresses: Addresses<'a>,
    pub trace: Trace,
    /// Those that have run for the first time, with their ids.
    pub new_steps: Vec<(u32, Step)>,
    /// Where the running wave's scratch is in the model.
    pub scratch: u64,
    kinds: Vec<Option<Kind>>,
    /// For LDS and for L1, since one instruction may use both.
    memos: Vec<[Option<Box<Memo>>; 2]>,
    /// The instruction that is running, and the highest of its sectors.
    current: usize,
    highest: Option<u32>,
}

pub struct Spy<'s, 'a>(pub &'s RefCell<Recorder<'a>>);

impl Observer for Spy<'_, '_> {
    fn enter(&mut self, _: u64, _: usize) {}

    fn instruction(&mut self, id: u32, wave: &mut Watched) {
        self.0.borrow_mut().instruction(id, wave);
    }

    fn touch(&mut self, touch: &Touch, _: &Watched) {
        self.0.borrow_mut().touch(touch);
    }

    fn barrier(&mut self) {}

    fn finish(&mut self) {}
}

impl<'a> Recorder<'a> {
    pub fn new(card: &'a Card, addresses: Addresses<'a>) -> Recorder<'a> {
        Recorder {
            card,
            addresses,
            trace: Trace::default(),
            new_steps: Vec::new(),
            scratch: 0,
            kinds: Vec::new(),
            memos: Vec::new(),
            current: 0,
            highest: None,
        }
    }

    #[inline]
    fn instruction(&mut self, step: u32, wave: &Watched) {
        self.current = step as usize;
        let known = self.kinds.get(self.current).copied().flatten();
        if known.unwrap_or_else(|| self.learn(step, wave)).has_access() {
            self.trace.accesses.push(Access::default());
            self.highest = None;
        }
        let lanes = wave.exec().count_ones();
        self.trace.taken.push(Taken(step << 7 | lanes));
    }

    #[cold]
    fn learn(&mut self, id: u32, wave: &Watched) -> Kind {
        let pc = wave.pc_of(id);
        let step = wave
            .instruction_at(pc)
            .map(|it| Step::new(pc, &it, self.card));
        let (step, count) = (
            step.unwrap_or_default(),
            self.kinds.len().max(self.current + 1),
        );
        self.kinds.resize(count, None);
        self.memos.resize_with(count, Default::default);
        self.kinds[self.current] = Some(step.kind);
        self.new_steps.push((id, step));
        step.kind
    }

    fn touch(&mut self, touch: &Touch) {
        let kind = self.kinds[self.current].filter(|kind| kind.has_access() && touch.lanes != 0);
        let (Some(kind), Some(mut access)) = (kind, self.trace.accesses.last().copied()) else {
            return;
        };
        let first = self.trace.sectors.len() - usize::from(access.sectors);
        match touch.space {
            Space::Lds => self.lds(touch, &mut access),
            Space::Global => self.global(touch, kind, first, &mut access),
            Space::Scratch => self.private(touch, first, &mut access),
        }
        access.sectors = (self.trace.sectors.len() - first) as u16;
        self.trace.accesses.pop();
        self.trace.accesses.push(access);
    }

    fn memo(&mut self, touch: &Touch) -> &mut Memo {
        self.memos[self.current][usize::from(touch.space == Space::Global)]
            .get_or_insert_with(|| Box::new(Memo::new()))
    }

    fn lds(&mut self, touch: &Touch, access: &mut Access) {
        let (banks, is_atomic) = (
            self.card.figures.lds_banks,
            touch.purpose == Purpose::Atomic,
        );
        let (offsets, lanes, bytes) = (&touch.offsets, touch.lanes, touch.bytes.min(16));
        let alignment = offsets[lanes.trailing_zeros() as usize] % bytes.max(4);
        let work_out = || bank_cycles(offsets, lanes, bytes, banks, is_atomic);
        let cycles = self.memo(touch).cycles(offsets, lanes, alignment, work_out);
        access.bank_cycles += cycles as u16;
        access.conflict_cycles += (cycles - least_bank_cycles(bytes, banks)) as u16;
    }

    fn global(&mut self, touch: &Touch, kind: Kind, first: usize, access: &mut Access) {
        let (placed, distance_kib) = self.addresses.place(&touch.allocation);
        let start = placed.wrapping_add(touch.origin.wrapping_sub(touch.allocation.start));
        access.distance_kib = distance_kib;
        let line_bytes = self.card.figures.line_bytes;
        let granule = if kind == Kind::Load {
            line_bytes.into()
        } else {
            SECTOR_BYTES
        };
        for run in touch.runs() {
            let address = start.wrapping_add(run.offset.into());
            self.note(address, run.bytes.into(), granule, first);
        }
        if kind == Kind::ScalarMemory {
            return;
        }
        let (offsets, lanes, bytes) = (&touch.offsets, touch.lanes, touch.bytes);
        let (start, first_lane) = (start as u32, lanes.trailing_zeros() as usize);
        let alignment = start.wrapping_add(offsets[first_lane]) % line_bytes;
        let work_out = || l1_cycles(offsets, start, lanes, bytes, line_bytes);
        let cycles = match touch.runs() {
            // Where a run lies makes no difference, so it need not be worked out again.
            [_] if bytes <= 4 => self.memo(touch).cycles(offsets, lanes, 0, work_out),
            _ => self.memo(touch).cycles(offsets, lanes, alignment, work_out),
        };
        // An indexed buffer's lanes come one by one, and cost by the lines that they have between them.
        let cycles = match lanes.is_power_of_two() {
            true => access
                .l1_cycles
                .max(cycles as u16)
                .max((self.trace.sectors.len() - first) as u16),
            false => access.l1_cycles + cycles as u16,
        };
        access.l1_cycles = cycles.min(64);
        access.coalesced_cycles = coalesced_cycles(lanes, bytes);
        if kind == Kind::Atomic {
            access.repeats = most_repeats(offsets, lanes) as u16;
        }
    }

    fn private(&mut self, touch: &Touch, first: usize, access: &mut Access) {
        let granule = match touch.purpose {
            Purpose::Load => self.card.figures.line_bytes.into(),
            _ => SECTOR_BYTES,
        };
        let (lanes, offsets, dwords) = (touch.lanes, &touch.offsets, touch.bytes.div_ceil(4));
        let (lowest, highest) = (lanes.trailing_zeros() as usize, lanes.ilog2() as usize);
        let is_uniform = lanes & mask_of(|lane| offsets[lane] / 4 != offsets[lowest] / 4) == 0;
        let (starts, bytes) = match is_uniform {
            true => (1 << lowest, 4 * (highest + 1 - lowest) as u64),
            false => (lanes, 4),
        };
        for lane in lanes_of(starts) {
            for row in (0..dwords).map(|dword| u64::from(offsets[lane] / 4 + dword)) {
                let address = self.scratch + row * SCRATCH_ROW_BYTES + 4 * lane as u64;
                self.note(address, bytes, granule, first);
            }
        }
        access.coalesced_cycles = coalesced_cycles(lanes, touch.bytes);
        access.l1_cycles = if is_uniform {
            access.coalesced_cycles
        } else {
            16
        };
        access.distance_kib = COLD;
    }

    /// Adds the sectors of some bytes to those from `first` on.
    fn note(&mut self, address: u64, bytes: u64, granule: u64, first: usize) {
        let (end, line_bytes) = (address + bytes, u64::from(self.card.figures.line_bytes));
        let mut at = address & !(granule - 1);
        while at < end {
            let (line, sectors) = (at & !(line_bytes - 1), &mut self.trace.sectors);
            let fills_line = address <= line && line + line_bytes <= end;
            let number = Sector::at(at).number();
            let is_among = || {
                sectors[first..]
                    .iter()
                    .fold(false, |is, it| is | (it.number() == number))
            };
            if self.highest < Some(number) || self.highest != Some(number) && !is_among() {
                sectors.push(Sector(
                    number | if fills_line { Sector::FILLS_LINE } else { 0 },
                ));
                self.highest = self.highest.max(Some(number));
            }
            at += granule;
        }
    }
}

fn coalesced_cycles(lanes: u64, bytes: u32) -> u16 {
    let at_once = if bytes <= 4 { 16 } else { 4 };
    lanes.count_ones().div_ceil(at_once).max(4) as u16
}
