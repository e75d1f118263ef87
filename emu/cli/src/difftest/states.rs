//! Seeded wave states for a pair of instructions to start from.
//!
//! Everything holds noise. The registers that the pair names are drawn afresh for each state, and
//! those that form an address are made to point into memory.

use gcnemu_core::{
    NumberFormat, Probe, Source, Surface, SurfaceKind, WaveState, Wrap, sampler_words,
};
use gcnemu_isa_decode::generate::Random;
use gcnemu_isa_decode::{
    Action, Addressing, Body, Flat, Generation, ImageAction, Instruction, Operand, Segment, Trait,
    sgpr,
};

use super::fields;
use super::inputs::{Input, inputs};
use super::values::{Palette, below, mask};

/// Rounding, denormals, DX10_CLAMP and IEEE.
const FLOAT_MODES: u32 = 0x3ff;
const FP16_OVERFLOW: u32 = 1 << 23;
/// What kernels usually start with.
const USUAL_MODE: u32 = 0x3f0;
const IMAGE_SIDE: u32 = 16;

/// A state with every bit random, which is made once because it is large.
pub fn noise(seed: u64) -> WaveState {
    let mut random = Random::new(seed);
    let mut file = || {
        (0..256)
            .map(|_| [0; 64].map(|_| random.bits() as u32))
            .collect()
    };
    let (vgprs, agprs) = (file(), file());
    let mut bytes = || {
        (0..Probe::BYTES / 8)
            .flat_map(|_| random.bits().to_le_bytes())
            .collect()
    };
    WaveState {
        sgprs: [0; 128],
        scc: false,
        mode: 0,
        priority: 0,
        vgprs,
        agprs,
        lds: bytes(),
        gds: bytes(),
        memory: bytes(),
    }
}

pub struct States<'a> {
    pair: &'a [Instruction; 2],
    generation: Generation,
    memory: u64,
    constants: Vec<u32>,
    random: Random,
    state: WaveState,
}

impl<'a> States<'a> {
    pub fn new(
        pair: &'a [Instruction; 2],
        generation: Generation,
        memory: u64,
        noise: &WaveState,
        seed: u64,
    ) -> States<'a> {
        // What neither can reach is left out, since each run copies the state.
        let mut state = noise.clone();
        let both = |is: fn(&Body) -> bool| pair.iter().all(|it| is(&it.body));
        if both(|body| matches!(body, Body::Scalar(_) | Body::Vector(_))) {
            (state.lds, state.gds, state.memory) = Default::default();
        }
        if both(|body| matches!(body, Body::Scalar(_) | Body::ScalarMemory(_))) {
            (state.vgprs, state.agprs) = Default::default();
        }
        if generation < Generation::Cdna1 {
            state.agprs.clear();
        }
        States {
            pair,
            generation,
            memory,
            constants: pair.iter().flat_map(constants).collect(),
            random: Random::new(seed),
            state,
        }
    }

    pub fn draw(&mut self, number: u32) -> &WaveState {
        let random = &mut self.random;
        let palette = Palette::choose(number, &self.constants, random);
        self.state.sgprs.fill_with(|| palette.draw(random));
        self.state.scc = random.below(2) == 1;
        let any_mode = random.bits() as u32 & (FLOAT_MODES | FP16_OVERFLOW);
        self.state.mode = if number < 4 { USUAL_MODE } else { any_mode };
        let (exec, vcc) = (
            if number == 0 { u64::MAX } else { mask(random) },
            mask(random),
        );
        self.set_pair(Operand::Sgpr(sgpr::EXEC), exec);
        if number % 4 == 1 {
            self.set_pair(Operand::Sgpr(sgpr::VCC), vcc);
        }
        for instruction in self.pair {
            let row = instruction.opcode.row();
            let types = row.src.iter().chain([&row.dst]);
            let dwords = types.map(|it| it.dwords()).max().unwrap_or(0);
            for source in fields::sources(instruction) {
                (0..dwords).for_each(|part| self.set(source, part, |it| palette.draw(it)));
            }
        }
        for instruction in self.pair.iter().rev() {
            self.aim(instruction);
        }
        &self.state
    }

    /// Fills register `part` of an operand, lane by lane if it has lanes.
    fn set(&mut self, operand: Operand, part: u8, value: impl Fn(&mut Random) -> u32) {
        let at = |first: u8| usize::from(first) + usize::from(part);
        let cells: Option<&mut [u32]> = match operand {
            Operand::Sgpr(first) => self.state.sgprs.get_mut(at(first)..=at(first)),
            Operand::Vgpr(first) => self.state.vgprs.get_mut(at(first)).map(|it| &mut it[..]),
            Operand::Agpr(first) => self.state.agprs.get_mut(at(first)).map(|it| &mut it[..]),
            _ => None,
        };
        cells
            .unwrap_or_default()
            .fill_with(|| value(&mut self.random));
    }

    fn set_words(&mut self, operand: Operand, words: &[u32]) {
        for (part, &word) in (0..).zip(words) {
            self.set(operand, part, |_| word);
        }
    }

    fn set_pair(&mut self, operand: Operand, value: u64) {
        self.set_words(operand, &[value as u32, (value >> 32) as u32]);
    }

    /// Aligned for any access, and at most 1 KiB past `from`.
    fn set_offset(&mut self, operand: Operand, part: u8, from: u32) {
        self.set(operand, part, |it| from.wrapping_add(16 * below(it, 64)));
    }

    /// An address from which `offset` leads to the middle of memory.
    fn base_for(&self, offset: i64) -> u64 {
        (self.memory + Probe::BYTES as u64 / 2).wrapping_add_signed(-offset)
    }

    fn aim(&mut self, instruction: &Instruction) {
        let (row, m0) = (instruction.opcode.row(), Operand::Sgpr(sgpr::M0));
        match instruction.body {
            Body::ScalarMemory(access) => {
                let is_buffer = row.has(Trait::Descriptor)
                    || matches!(row.action, Action::Load(it) | Action::Store(it) if it.addressing == Addressing::ScalarBuffer);
                self.set(access.soffset, 0, |it| 8 * below(it, 32));
                if is_buffer {
                    self.set_words(access.base, &[0, 0, u32::MAX, 0]);
                }
                self.set_pair(access.base, self.base_for(access.offset.unwrap_or(0)));
            }
            Body::DataShare(access) => {
                // M0 is the size of GDS, and before gfx9 that of LDS.
                if access.gds || self.generation < Generation::Gfx9 {
                    self.set_words(m0, &[0xfff0]);
                }
                let is_pair =
                    matches!(row.action, Action::Atomic(it) if it.addressing != Addressing::Plain);
                let offset = if is_pair { 0 } else { access.offset };
                if access.address != access.data[0] {
                    self.set_offset(access.address, 0, up_to_aligned(offset));
                }
            }
            Body::Flat(access) => {
                self.set_offset(m0, 0, 0);
                self.aim_flat(access);
            }
            Body::Buffer(access) => {
                self.set_offset(m0, 0, 0);
                self.set_offset(access.soffset, 0, 0);
                self.set_offset(access.address, 0, 0);
                if access.addr64 {
                    self.set(access.address, 1, |_| 0);
                } else if access.idxen && access.offen {
                    self.set_offset(access.address, 1, 0);
                }
                let mut words = self.resource(SurfaceKind::Buffer, [1 << 13, 1, 1], &[8; 4]);
                words[0] += up_to_aligned(access.offset);
                if !access.idxen {
                    words[1] &= 0xffff; // No stride.
                }
                self.set_words(access.resource, &words[..4]);
            }
            Body::Image(access) => {
                let is_atomic = matches!(row.action, Action::Image(ImageAction::Atomic(..)));
                let widths: &[u8] = if is_atomic { &[32] } else { &[8; 4] };
                let words = self.resource(SurfaceKind::D2, [IMAGE_SIDE, IMAGE_SIDE, 1], widths);
                self.set_words(access.resource, &words);
                self.set_words(access.sampler, &sampler_words(Wrap::Repeat, true, true));
                let coordinate = |random: &mut Random| match access.sampler {
                    Operand::None => below(random, IMAGE_SIDE),
                    _ => (below(random, 256) as f32 / 256.0).to_bits(),
                };
                (0..4).for_each(|part| self.set(access.address, part, coordinate));
                if access.sampler == Operand::None {
                    self.set(access.address, 2, |_| 0); // The only mip level.
                }
            }
            _ => {}
        }
    }

    fn aim_flat(&mut self, access: Flat) {
        let offset = i64::from(access.offset);
        if access.segment == Segment::Scratch {
            // Scratch is interleaved by lane, so each byte of offset is 64 bytes of memory.
            let (ahead, behind) = (offset.max(0) & !3, (128 - offset.min(0)) as u32);
            self.set_pair(Operand::Sgpr(sgpr::FLAT_SCRATCH), self.base_for(64 * ahead));
            let in_sgpr = if access.address == Operand::None {
                behind
            } else {
                0
            };
            self.set(access.saddr, 0, |it| in_sgpr + 4 * below(it, 32));
            self.set(access.address, 0, |it| behind + 4 * below(it, 32));
        } else if access.saddr == Operand::None {
            let base = self.base_for(offset);
            self.set_offset(access.address, 0, base as u32);
            self.set(access.address, 1, |_| (base >> 32) as u32);
        } else {
            self.set_pair(access.saddr, self.base_for(offset));
            self.set_offset(access.address, 0, 0);
        }
    }

    fn resource(&self, kind: SurfaceKind, size: [u32; 3], widths: &[u8]) -> [u32; 8] {
        let surface = Surface {
            base: self.memory,
            kind,
            size,
            widths,
            number: if widths.len() == 1 {
                NumberFormat::Uint
            } else {
                NumberFormat::Unorm
            },
            swizzle: [Source::X, Source::Y, Source::Z, Source::W],
        };
        (surface.words(self.generation)).expect("every generation has these formats")
    }
}

/// What brings an offset to a multiple of 16, so that an atomic does not fault.
fn up_to_aligned(offset: u16) -> u32 {
    u32::from(offset.wrapping_neg() % 16)
}

/// The values of an instruction's constants, as a register might hold them.
fn constants(instruction: &Instruction) -> Vec<u32> {
    let halves = |input| match input {
        Input::Number(value) if value >> 32 == 0 => vec![value as u32],
        Input::Number(value) => vec![value as u32, (value >> 32) as u32],
        Input::Named(_) => Vec::new(),
    };
    inputs(instruction).into_iter().flat_map(halves).collect()
}
