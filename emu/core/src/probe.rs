//! Runs one instruction from a given state, with no kernel around it.

use std::sync::Arc;

use gcnemu_diagnostic::{Error, ErrorKind, Result};
use gcnemu_isa_decode::Target;

use crate::block::Key;
use crate::dispatch::{Dispatch, InitialState, Monitor};
use crate::float::host::DefaultMode;
use crate::memory::{Memory, SCRATCH_BASE, Scratch, Storage};
use crate::program::{Code, Program, Registers};
use crate::simd::{LANES, Level};
use crate::stepper::{Context, Stop};
use crate::wave::{Layout, RowId, Wave};

const ALL_REGISTERS: Registers = Registers {
    sgprs: 128,
    vgprs: 256,
    agprs: 256,
};
const CODE_BYTES: usize = 16;

/// All that an instruction can change. A list may be cut short where the instruction cannot reach.
#[derive(Clone, PartialEq, Eq)]
pub struct WaveState {
    pub sgprs: [u32; 128],
    pub scc: bool,
    pub mode: u32,
    pub priority: u32,
    pub vgprs: Vec<[u32; LANES]>,
    pub agprs: Vec<[u32; LANES]>,
    pub lds: Vec<u8>,
    pub gds: Vec<u8>,
    /// The bytes at [`Probe::memory_address`].
    pub memory: Vec<u8>,
}

/// What the wave does after the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sequel {
    /// It goes on, this many bytes past the end of the instruction.
    Continues(i64),
    Waits,
    Ends,
}

pub struct Probe {
    program: Program,
    memory: Memory,
    wave: Wave,
    data: u64,
    start: u64,
}

impl Probe {
    /// The most that a state holds of LDS, of GDS and of memory.
    pub const BYTES: usize = 64 << 10;

    /// Every instruction is placed to end at the same address, so that its size has no effect.
    pub fn new(target: Target, instruction: &[u8]) -> Result<Probe> {
        let mut memory = Memory::default();
        let data = memory.allocate(Probe::BYTES as u64, "the memory")?;
        let base = memory.allocate(CODE_BYTES as u64, "the code")?;
        let offset = (CODE_BYTES.checked_sub(instruction.len()))
            .ok_or_else(|| Error::input("no instruction is that long"))?;
        memory.bytes_mut(base).expect("it was allocated")[offset..].copy_from_slice(instruction);
        memory.restrict_writes(base, 0..0);
        let code = Arc::new(Code {
            target,
            base,
            executable: std::iter::once(0..CODE_BYTES as u64).collect(),
            functions: Vec::new(),
            source_line: Box::new(|_| None),
        });
        let program = Program::new(String::new(), code, ALL_REGISTERS, Level::best());
        let scratch = Scratch::new(SCRATCH_BASE, 0).expect("it is empty");
        Ok(Probe {
            wave: Wave::new(program.layout, 0, scratch),
            program,
            memory,
            data,
            start: base + offset as u64,
        })
    }

    /// It is the same for every probe.
    pub fn memory_address(&self) -> u64 {
        self.data
    }

    /// Brings `state` to what it is after the instruction.
    pub fn run(&mut self, state: &mut WaveState) -> Result<Sequel> {
        let _mode = DefaultMode::enter();
        self.load(state);
        let monitor = Monitor::new();
        let launch = one_wave(state.lds.len() as u32, &monitor);
        let entry = Key::of(&self.wave, true);
        let mut cx = Context::new(&self.program, &self.memory, &launch, entry);
        cx.lds = Storage::new(state.lds.len());
        cx.lds.bytes_mut().copy_from_slice(&state.lds);
        let stop = cx.run(&mut self.wave, 1, true);
        state.lds.copy_from_slice(cx.lds.bytes_mut());
        drop(cx);
        self.store(state);
        let end = self.program.code.base + CODE_BYTES as u64;
        match stop {
            Stop::Budget => Ok(Sequel::Continues(self.wave.pc.wrapping_sub(end) as i64)),
            Stop::Barrier | Stop::Waiting => Ok(Sequel::Waits),
            Stop::End => Ok(Sequel::Ends),
            Stop::Fault(fault) => Err(match fault.kind {
                Some(_) => Error::new(ErrorKind::Kernel, fault.message),
                None => Error::unsupported(fault.message),
            }),
        }
    }

    fn load(&mut self, state: &WaveState) {
        let (wave, layout) = (&mut self.wave, self.program.layout);
        wave.restart(self.start, state.mode, &state.sgprs, &[]);
        wave.set_scc(state.scc);
        wave.priority = state.priority;
        let vgprs = vgprs(layout).zip(&state.vgprs);
        for (row, lanes) in vgprs.chain(agprs(layout).zip(&state.agprs)) {
            *wave.row_mut(row) = *lanes;
        }
        self.memory.wave_sync = Default::default();
        self.memory.gds().write(0, &state.gds);
        self.memory
            .span(self.data, true)
            .write(self.data, &state.memory);
    }

    fn store(&self, state: &mut WaveState) {
        let (wave, layout) = (&self.wave, self.program.layout);
        state.sgprs.copy_from_slice(&wave.scalars[..128]);
        (state.scc, state.mode, state.priority) = (wave.scc(), wave.mode, wave.priority);
        let vgprs = vgprs(layout).zip(&mut state.vgprs);
        for (row, lanes) in vgprs.chain(agprs(layout).zip(&mut state.agprs)) {
            *lanes = *wave.row(row);
        }
        self.memory.gds().read(0, &mut state.gds);
        self.memory
            .span(self.data, false)
            .read(self.data, &mut state.memory);
    }
}

fn vgprs(layout: Layout) -> impl Iterator<Item = RowId> {
    (0..).map_while(move |number| Some(layout.vgprs(number, 1)?.at(0)))
}

fn agprs(layout: Layout) -> impl Iterator<Item = RowId> {
    (0..).map_while(move |number| Some(layout.agprs(number, 1)?.at(0)))
}

/// The launch that the wave seems to belong to. Its initial state is never used.
fn one_wave(lds_bytes: u32, monitor: &Monitor) -> Dispatch<'_> {
    Dispatch {
        size: [LANES as u32, 1, 1],
        block: [LANES as u32, 1, 1],
        lds_bytes,
        scratch_bytes_per_lane: 0,
        initial: InitialState::default(),
        resident_workgroups: 1,
        cooperation: crate::Cooperation::No,
        answer_calls: &|| Ok(false),
        max_instructions: None,
        monitor,
        name_of: &|_| None,
    }
}
