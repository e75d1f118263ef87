//! The registers that `s_getreg` and `s_setreg` reach.

use gcnemu_isa_decode::{Generation, sgpr};

use crate::counters::{Counter, Counters};
use crate::fault::{Fault, Faulting};
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::stepper::Context;
use crate::wave::Wave;

const MODE: u16 = 1;
const STATUS: u16 = 2;
const TRAP_STATUS: u16 = 3;
const HARDWARE_ID: u16 = 4;
const GPR_ALLOCATION: u16 = 5;
const LDS_ALLOCATION: u16 = 6;
const COUNTERS: u16 = 7;
const APERTURES: u16 = 15;
const XCC_ID: u16 = 20;

/// The flags in TRAPSTS that arithmetic raises. The others stay clear while a wave runs.
const ARITHMETIC_FLAGS: u32 = 0x7f;

/// A run of bits in one register, as the instruction's immediate names it.
#[derive(Clone, Copy)]
pub(crate) struct Field(pub u16);

impl Field {
    fn register(self) -> u16 {
        self.0 & 63
    }

    fn offset(self) -> u16 {
        self.0 >> 6 & 31
    }

    fn mask(self) -> u32 {
        u32::MAX >> (31 - (self.0 >> 11)) << self.offset()
    }

    fn unsupported(self) -> Box<Fault> {
        match self.register() {
            TRAP_STATUS => Fault::unsupported("the exception flags in TRAPSTS"),
            number => Fault::unsupported(format_args!("hardware register {number}")),
        }
    }

    pub fn read(self, wave: &mut Wave, cx: &Context) -> Faulting<u32> {
        let generation = cx.surroundings.generation;
        let bit = |set: bool, at: u32| u32::from(set) << at;
        let value = match self.register() {
            MODE => wave.mode,
            STATUS => {
                let shares_workgroup = cx.dispatch.block.iter().product::<u32>() > 64;
                bit(wave.scc(), 0)
                    | wave.priority << 3
                    | bit(wave.exec() == 0, 9)
                    | bit(wave.pair(sgpr::VCC) == 0, 10)
                    | bit(shares_workgroup, 11)
                    | bit(true, 16)
            }
            // Before gfx9, LLVM retries a GWS instruction until it raises no memory violation.
            TRAP_STATUS if self.mask() & ARITHMETIC_FLAGS == 0 => 0,
            // Every workgroup appears to run on the first compute unit, spread over its SIMDs.
            HARDWARE_ID => (wave.index / 4) | ((wave.index % 4) << 4),
            XCC_ID if generation >= Generation::Cdna3 => 0,
            GPR_ALLOCATION if generation < Generation::Cdna2 => {
                let vgprs = u32::from(cx.program.layout.vgprs);
                (vgprs / 4 - 1) << 8 | (cx.program.sgprs / 8).saturating_sub(1) << 24
            }
            LDS_ALLOCATION => cx.surroundings.lds_bytes.div_ceil(256) << 12,
            COUNTERS => {
                // Time passes, so that a loop which watches the counters ends.
                let counters = std::mem::take::<Counters>(&mut wave.counters);
                let vm = counters.get(Counter::Vm);
                vm & 15
                    | vm >> 4 << 22
                    | counters.get(Counter::Exp) << 4
                    | counters.get(Counter::Lgkm) << 8
            }
            APERTURES if generation >= Generation::Gfx9 => {
                (PRIVATE_APERTURE >> 48 | SHARED_APERTURE >> 32) as u32
            }
            _ => return Err(self.unsupported()),
        };
        Ok((value & self.mask()) >> self.offset())
    }

    pub fn write(self, wave: &mut Wave, value: u32) -> Faulting {
        let bits = value << self.offset() & self.mask();
        match self.register() {
            MODE => wave.mode = wave.mode & !self.mask() | bits,
            TRAP_STATUS if bits & !ARITHMETIC_FLAGS != 0 => return Err(self.unsupported()),
            // The arithmetic flags cannot be read back, and only a trap handler may write the rest.
            STATUS | TRAP_STATUS | HARDWARE_ID | GPR_ALLOCATION | LDS_ALLOCATION | COUNTERS
            | APERTURES => {}
            _ => return Err(self.unsupported()),
        }
        Ok(())
    }
}
