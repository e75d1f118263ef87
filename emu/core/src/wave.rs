//! The state of one wavefront.

use gcnemu_isa_decode::sgpr;

use crate::counters::Counters;
use crate::digest::Digest;
use crate::memory::Scratch;
use crate::polling::Polling;
use crate::simd::{LANES, Lanes};

/// One vector register.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Row(pub Lanes);

/// The place of a row in a wave's vector file, in units of 8 bytes so that x86 can index by it.
///
/// Only a [`Layout`] makes these, and a wave runs only code translated for its own layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RowId(u16);

impl RowId {
    const STEP: u16 = (size_of::<Row>() / 8) as u16;
    /// Never written.
    pub const ZERO: RowId = RowId(0);

    fn new(index: u16) -> RowId {
        RowId(index * RowId::STEP)
    }
}

/// Consecutive rows, all in the layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rows {
    first: RowId,
    count: u8,
}

impl Rows {
    pub fn len(self) -> usize {
        self.count.into()
    }

    #[inline(always)]
    pub fn at(self, index: usize) -> RowId {
        assert!(index < self.len());
        RowId(self.first.0 + index as u16 * RowId::STEP)
    }

    pub fn part(self, start: usize, count: usize) -> Rows {
        assert!(start + count <= self.len());
        Rows {
            first: self.at(start),
            count: count as u8,
        }
    }
}

impl From<RowId> for Rows {
    fn from(first: RowId) -> Rows {
        Rows { first, count: 1 }
    }
}

/// The rows of a kernel's waves: the zero row, temporaries, VGPRs, AGPRs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub vgprs: u16,
    pub agprs: u16,
}

impl Layout {
    /// Enough for the modifier passes of any one instruction.
    const TEMPORARIES: u16 = 23;
    const FIRST_VGPR: u16 = 1 + Layout::TEMPORARIES;

    pub fn rows(self) -> usize {
        usize::from(Layout::FIRST_VGPR + self.vgprs + self.agprs)
    }

    fn within(start: u16, size: u16, first: u32, count: u8) -> Option<Rows> {
        let fits = first.saturating_add(count.into()) <= size.into();
        fits.then(|| Rows {
            first: RowId::new(start + first as u16),
            count,
        })
    }

    pub fn temporaries(self, first: u32, count: u8) -> Option<Rows> {
        Layout::within(1, Layout::TEMPORARIES, first, count)
    }

    pub fn vgprs(self, first: u32, count: u8) -> Option<Rows> {
        Layout::within(Layout::FIRST_VGPR, self.vgprs, first, count)
    }

    pub fn agprs(self, first: u32, count: u8) -> Option<Rows> {
        Layout::within(Layout::FIRST_VGPR + self.vgprs, self.agprs, first, count)
    }
}

/// An index into the scalar file: a register's number, or one of the places that follow those.
pub(crate) type Slot = u8;

pub(crate) mod slot {
    use super::Slot;

    /// A pair that is never written.
    pub const ZERO: Slot = 128;
    /// A pair that is never read.
    pub const DISCARD: Slot = 130;
    /// 0 or 1, followed by a zero.
    pub const SCC: Slot = 132;
    pub const TEMPORARIES: std::ops::Range<Slot> = 134..160;
}

/// Long enough for any [`Slot`] to start a run of 16 without a bounds check.
pub(crate) type Scalars = [u32; 256 + 16];

#[derive(Clone)]
#[repr(C, align(64))]
pub(crate) struct Wave {
    pub scalars: Scalars,
    rows: Box<[Row]>,
    /// Where the wave goes on. While it runs, only an indirect jump keeps this current.
    pub pc: u64,
    pub mode: u32,
    pub counters: Counters,
    /// Instructions executed in finished blocks.
    pub executed: u64,
    /// The index in its workgroup.
    pub index: u32,
    pub priority: u32,
    /// Its place in the queue of a global barrier or semaphore.
    pub sync_ticket: Option<u64>,
    pub polling: Polling,
    pub scratch: Scratch,
}

impl Wave {
    pub fn new(layout: Layout, index: u32, scratch: Scratch) -> Wave {
        Wave {
            scalars: [0; _],
            rows: vec![Row([0; LANES]); layout.rows()].into(),
            pc: 0,
            mode: 0,
            counters: Counters::default(),
            executed: 0,
            index,
            priority: 0,
            sync_ticket: None,
            polling: Polling::default(),
            scratch,
        }
    }

    /// Forgets the last wave that ran here, so that even a kernel which reads what it never wrote
    /// gives the same result on any number of threads.
    #[inline(always)]
    pub fn restart(&mut self, pc: u64, mode: u32, sgprs: &[u32; 128], first_vgprs: &[Row]) {
        self.scalars[..128].copy_from_slice(sgprs);
        self.set_scc(false);
        let registers = &mut self.rows[Layout::FIRST_VGPR.into()..];
        let (given, others) = registers.split_at_mut(first_vgprs.len());
        given.copy_from_slice(first_vgprs);
        // SAFETY: rows are plain integers. `fill` would not use the host's widest stores.
        unsafe { others.as_mut_ptr().write_bytes(0, others.len()) };
        (self.pc, self.mode, self.executed) = (pc, mode, 0);
        self.priority = 0;
        self.sync_ticket = None;
        self.counters = Counters::default();
        self.polling = Polling::default();
        self.scratch.clear();
    }

    /// Trades register files with a wave that has ended, whose own is still in the cache.
    #[inline(always)]
    pub fn take_rows_of(&mut self, ended: &mut Wave) {
        std::mem::swap(&mut self.rows, &mut ended.rows);
    }

    pub fn digest(&mut self, digest: &mut Digest) {
        digest.words(&self.scalars[..128]);
        let others = [
            self.scc().into(),
            self.pc,
            self.mode.into(),
            self.sync_ticket.unwrap_or(u64::MAX),
        ];
        others.into_iter().for_each(|value| digest.add(value));
        let registers = &self.rows[Layout::FIRST_VGPR.into()..];
        registers.iter().for_each(|row| digest.words(&row.0));
        digest.bytes(self.scratch.used_mut());
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub fn row(&self, id: RowId) -> &Lanes {
        // SAFETY: a layout made `id`, and the stepper checks that the wave fits that layout.
        unsafe { &(*self.rows.as_ptr().byte_add(usize::from(id.0) * 8)).0 }
    }

    #[inline(always)]
    pub fn row_mut(&mut self, id: RowId) -> &mut Lanes {
        // SAFETY: as in `row`.
        unsafe { &mut (*self.rows.as_mut_ptr().byte_add(usize::from(id.0) * 8)).0 }
    }

    /// One lane's value in a pair of rows, or in one.
    pub fn lane(&self, rows: Rows, lane: usize) -> u64 {
        let dword = |index| u64::from(self.row(rows.at(index))[lane]) << (32 * index);
        (0..rows.len()).map(dword).sum()
    }

    pub fn set_lane(&mut self, rows: Rows, lane: usize, value: u64) {
        for index in 0..rows.len() {
            self.row_mut(rows.at(index))[lane] = (value >> (32 * index)) as u32;
        }
    }

    #[inline(always)]
    pub fn scalar(&self, slot: Slot) -> u32 {
        self.scalars[usize::from(slot)]
    }

    #[inline(always)]
    pub fn set_scalar(&mut self, slot: Slot, value: u32) {
        self.scalars[usize::from(slot)] = value;
    }

    #[inline(always)]
    pub fn pair(&self, slot: Slot) -> u64 {
        let at = usize::from(slot);
        u64::from(self.scalars[at]) | u64::from(self.scalars[at + 1]) << 32
    }

    #[inline(always)]
    pub fn set_pair(&mut self, slot: Slot, value: u64) {
        let at = usize::from(slot);
        (self.scalars[at], self.scalars[at + 1]) = (value as u32, (value >> 32) as u32);
    }

    #[inline(always)]
    pub fn exec(&self) -> u64 {
        self.pair(sgpr::EXEC)
    }

    #[inline(always)]
    pub fn m0(&self) -> u32 {
        self.scalar(sgpr::M0)
    }

    #[inline(always)]
    pub fn scc(&self) -> bool {
        self.scalar(slot::SCC) != 0
    }

    #[inline(always)]
    pub fn set_scc(&mut self, value: bool) {
        self.set_scalar(slot::SCC, value.into());
    }
}
