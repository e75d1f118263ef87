//! What an observer may ask of the wave that is running.

use gcnemu_diagnostic::Site;
use gcnemu_isa_decode::Instruction;
use gcnemu_isa_decode::usage::{AGPRS, SCC, VGPRS};

use super::{Space, Touch};
use crate::block::Key;
use crate::float::Mode;
use crate::memory::{SCRATCH_BASE, Scratch};
use crate::simd::Lanes;
use crate::stepper::Context;
use crate::wave::{Layout, RowId, Slot, Wave, slot};

/// Registers go by the numbers of [`gcnemu_isa_decode::usage`].
pub struct Watched<'w, 'a> {
    pub(super) wave: &'w Wave,
    pub(super) cx: &'w mut Context<'a>,
}

/// A spare wave, on which an instruction can be tried with other values.
pub struct Twin {
    wave: Box<Wave>,
    layout: Layout,
}

#[inline]
fn slot_of(register: u16) -> Slot {
    if register == SCC {
        slot::SCC
    } else {
        register as Slot
    }
}

/// Panics beyond the kernel's allocation, which no instruction that runs can name.
#[inline]
fn row_of(layout: Layout, register: u16) -> RowId {
    let rows = match register {
        AGPRS.. => layout.agprs((register - AGPRS).into(), 1),
        _ => layout.vgprs((register - VGPRS).into(), 1),
    };
    rows.expect("the register is allocated").at(0)
}

impl Twin {
    #[inline]
    pub fn scalar(&mut self, register: u16) -> &mut u32 {
        &mut self.wave.scalars[usize::from(slot_of(register))]
    }

    #[inline]
    pub fn row(&mut self, register: u16) -> &mut Lanes {
        self.wave.row_mut(row_of(self.layout, register))
    }
}

impl Watched<'_, '_> {
    /// Its index in the workgroup.
    #[inline]
    pub fn index(&self) -> usize {
        self.wave.index as usize
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.wave.exec()
    }

    #[inline]
    pub fn scalar(&self, register: u16) -> u32 {
        self.wave.scalar(slot_of(register))
    }

    #[inline]
    pub fn row(&self, register: u16) -> &Lanes {
        self.wave.row(row_of(self.cx.program.layout, register))
    }

    /// Whether `s_set_gpr_idx_on` is in force.
    #[inline]
    pub fn is_indexing(&self) -> bool {
        self.wave.mode & Mode::GPR_INDEXING != 0
    }

    /// The address of an instruction that the program has given an id.
    pub fn pc_of(&self, id: u32) -> u64 {
        self.cx
            .program
            .observed
            .as_ref()
            .map_or(0, |observed| observed.pc(id))
    }

    pub fn instruction_at(&self, pc: u64) -> Option<Instruction> {
        self.cx.program.instruction(pc, self.cx.memory).ok()
    }

    /// With all that depends only on the code filled in.
    pub fn site(&self, pc: u64) -> Site {
        self.cx.program.site(pc, self.cx.memory)
    }

    /// Such as "argument 1".
    pub fn name_of(&self, allocation: u64) -> String {
        let own = || {
            self.cx
                .memory
                .name_of(allocation)
                .unwrap_or("memory")
                .to_owned()
        };
        (self.cx.dispatch.name_of)(allocation).unwrap_or_else(own)
    }

    /// Whether a lane's store or atomic would change any of these of its bytes in LDS or global memory.
    pub fn would_change(&self, touch: &Touch, lane: usize, bytes: u16) -> bool {
        let (mut old, len) = ([0; 16], touch.bytes.min(16) as usize);
        let address = touch.address(lane);
        let span = match touch.space {
            Space::Lds => self.cx.lds(),
            _ => self.cx.memory.span(address, false),
        };
        span.read(address, &mut old[..len]);
        let Some(new) = touch.result(self.wave, lane, old) else {
            return true;
        };
        (0..len).any(|at| bytes >> at & 1 != 0 && old[at] != new[at])
    }

    pub fn twin(&self) -> Twin {
        let (layout, scratch) = (self.cx.program.layout, Scratch::new(SCRATCH_BASE, 0));
        let wave = Box::new(Wave::new(layout, 0, scratch.expect("it is empty")));
        Twin { wave, layout }
    }

    /// Gives the twin this wave's scalar state. Vector registers are for the caller to copy.
    #[inline]
    pub fn mirror(&self, twin: &mut Twin) {
        const USED: usize = slot::TEMPORARIES.start as usize;
        twin.wave.scalars[..USED].copy_from_slice(&self.wave.scalars[..USED]);
        twin.wave.mode = self.wave.mode;
    }

    /// Runs the instruction at `pc`, which must not touch memory, on the twin.
    pub fn rehearse(&mut self, pc: u64, twin: &mut Twin) {
        assert!(twin.wave.row_count() == self.cx.program.layout.rows());
        let key = Key {
            pc,
            ..Key::of(self.wave, true)
        };
        self.cx.run_aside(key, &mut twin.wave);
    }
}
