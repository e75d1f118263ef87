//! A workgroup of a steered launch, which can be read, changed and copied between instructions.

use std::collections::VecDeque;

use gcnemu_isa_decode::usage::{AGPRS, SCC, VGPRS};

use crate::counters::Counter;
use crate::dispatch::start::Starter;
use crate::dispatch::workgroup::Workgroup;
use crate::float::Mode;
use crate::simd::{LANES, Lanes};
use crate::wave::{Layout, RowId, Wave};

/// Registers go by the numbers of [`gcnemu_isa_decode::usage`].
#[derive(Clone)]
pub struct Group {
    pub(super) workgroup: Box<Workgroup>,
    pub(super) trails: Vec<Trail>,
    waves: usize,
    layout: Layout,
}

/// What the stepper remembers of a steered wave.
#[derive(Clone, Default)]
pub struct Trail {
    /// The latest runs of instructions that had a memory operation: the first's pc, and how many.
    pub runs: VecDeque<(u64, u32)>,
    /// After a stop within a block, the wave goes on this far by single instructions, so that not
    /// every instruction comes to start a block of its own.
    pub(crate) singles: u32,
}

impl Trail {
    /// More than the counters hold together.
    const RUNS: usize = 128;

    #[inline]
    pub(crate) fn push(&mut self, pc: u64, instructions: u32) {
        if self.runs.len() == Trail::RUNS {
            self.runs.pop_front();
        }
        self.runs.push_back((pc, instructions));
    }
}

impl Group {
    pub(super) fn new(workgroup: Box<Workgroup>, layout: Layout) -> Group {
        Group {
            trails: vec![Trail::default(); workgroup.waves.len()],
            workgroup,
            waves: 0,
            layout,
        }
    }

    pub(super) fn restart(&mut self, number: u64, id: [u32; 3], starter: &mut Starter) {
        self.workgroup.start(number, id, starter);
        self.workgroup.start_the_rest(starter);
        self.waves = self.workgroup.ready.count_ones() as usize;
        for trail in &mut self.trails {
            trail.runs.clear();
            trail.singles = 0;
        }
    }

    /// Its place in the order of dispatch.
    #[inline]
    pub fn number(&self) -> u64 {
        self.workgroup.number
    }

    pub fn id(&self) -> [u32; 3] {
        self.workgroup.id
    }

    #[inline]
    pub fn waves(&self) -> usize {
        self.waves
    }

    /// Masks of waves. One that is in neither has ended.
    #[inline]
    pub fn ready(&self) -> u32 {
        self.workgroup.ready
    }

    #[inline]
    pub fn at_barrier(&self) -> u32 {
        self.workgroup.at_barrier
    }

    /// Roughly the host memory that it takes.
    pub fn footprint(&self) -> usize {
        self.workgroup.footprint(self.layout)
    }

    #[inline]
    fn wave(&self, wave: usize) -> &Wave {
        &self.workgroup.waves[wave]
    }

    #[inline]
    pub fn pc(&self, wave: usize) -> u64 {
        self.wave(wave).pc
    }

    #[inline]
    pub fn executed(&self, wave: usize) -> u64 {
        self.wave(wave).executed
    }

    pub fn mode(&self, wave: usize) -> u32 {
        self.wave(wave).mode
    }

    pub fn set_mode(&mut self, wave: usize, mode: u32) {
        self.workgroup.waves[wave].mode = mode;
    }

    /// Whether `s_set_gpr_idx_on` is in force.
    pub fn is_indexing(&self, wave: usize) -> bool {
        self.mode(wave) & Mode::GPR_INDEXING != 0
    }

    #[inline]
    pub fn exec(&self, wave: usize) -> u64 {
        self.wave(wave).exec()
    }

    /// vmcnt, lgkmcnt and expcnt, as high as hardware could have them.
    pub fn counters(&self, wave: usize) -> [u32; 3] {
        [Counter::Vm, Counter::Lgkm, Counter::Exp].map(|it| self.wave(wave).counters.get(it))
    }

    pub fn trail(&self, wave: usize) -> &Trail {
        &self.trails[wave]
    }

    /// Whether it has polled memory in vain since the last call.
    #[inline]
    pub fn take_spinning(&mut self, wave: usize) -> bool {
        std::mem::take(&mut self.workgroup.waves[wave].polling).is_spinning()
    }

    pub fn scalar(&self, wave: usize, register: u16) -> u32 {
        match register {
            SCC => self.wave(wave).scc().into(),
            _ => self.wave(wave).scalars[..128][usize::from(register)],
        }
    }

    pub fn set_scalar(&mut self, wave: usize, register: u16, value: u32) {
        let wave = &mut self.workgroup.waves[wave];
        match register {
            SCC => wave.set_scc(value != 0),
            _ => wave.scalars[..128][usize::from(register)] = value,
        }
    }

    fn row_of(&self, register: u16) -> Option<RowId> {
        let rows = match register {
            AGPRS.. => self.layout.agprs((register - AGPRS).into(), 1),
            _ => self.layout.vgprs(register.checked_sub(VGPRS)?.into(), 1),
        };
        Some(rows?.at(0))
    }

    /// `None` beyond the kernel's allocation.
    pub fn row(&self, wave: usize, register: u16) -> Option<&Lanes> {
        Some(self.wave(wave).row(self.row_of(register)?))
    }

    pub fn row_mut(&mut self, wave: usize, register: u16) -> Option<&mut Lanes> {
        let row = self.row_of(register)?;
        Some(self.workgroup.waves[wave].row_mut(row))
    }

    pub fn read_lds(&self, offset: u64, into: &mut [u8]) -> Option<()> {
        (self.workgroup.lds.span(0, 0..usize::MAX)).read(offset, into)
    }

    pub fn write_lds(&mut self, offset: u64, bytes: &[u8]) -> Option<()> {
        (self.workgroup.lds.span(0, 0..usize::MAX)).write(offset, bytes)
    }

    /// The addresses of some bytes of a lane's private memory, whose dwords are interleaved.
    fn private(
        &self,
        wave: usize,
        lane: usize,
        offset: u64,
        len: usize,
    ) -> Option<impl Iterator<Item = u64> + use<>> {
        let scratch = &self.wave(wave).scratch;
        let (base, end) = (scratch.base(), offset.checked_add(len as u64)?);
        let address = move |at| base + (at / 4 * LANES as u64 + lane as u64) * 4 + at % 4;
        (end <= (scratch.size() / LANES) as u64).then(|| (offset..end).map(address))
    }

    pub fn read_scratch(&self, wave: usize, lane: usize, at: u64, into: &mut [u8]) -> Option<()> {
        let used = self.wave(wave).scratch.used();
        into.fill(0);
        for (address, byte) in self.private(wave, lane, at, into.len())?.zip(into) {
            used.read(address, std::slice::from_mut(byte));
        }
        Some(())
    }

    pub fn write_scratch(&mut self, wave: usize, lane: usize, at: u64, bytes: &[u8]) -> Option<()> {
        for (address, &byte) in self.private(wave, lane, at, bytes.len())?.zip(bytes) {
            let scratch = &mut self.workgroup.waves[wave].scratch;
            scratch.reach(address).write(address, &[byte]);
        }
        Some(())
    }
}
