//! What an expression can see.

use gcnemu_isa_decode::{Processor, sgpr};
use gcnemu_object::source::{Source, Space};

use crate::{Ids, Register, Value};

/// One frame of one stopped wave. It is only read: an assignment gives a list of writes.
pub trait State {
    fn processor(&self) -> Processor;

    fn source(&self) -> &Source;

    fn frame(&self) -> Frame;

    fn ids(&self) -> Ids;

    /// A register that all lanes share. None if the kernel has no such register.
    fn scalar(&self, register: Register) -> Option<u32>;

    fn vector(&self, register: Register) -> Option<[u32; 64]>;

    /// `lane` matters only for [`Space::Scratch`]. Generic addresses have been resolved.
    fn read(&self, space: Space, address: u64, lane: usize, into: &mut [u8]) -> Option<()>;

    /// Where the 4 GiB windows onto LDS and private memory start, among generic addresses.
    fn apertures(&self) -> Apertures;

    /// Symbols, arguments and the debugger's own variables, which come with their dollar.
    /// Asked after registers and source variables.
    fn named(&self, name: &str) -> Option<Value>;

    /// What the frame's parameter was given, if that is known. Asked when its place is not.
    fn as_given(&self, _parameter: &str) -> Option<Value> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// In the image: of the next instruction, or for a caller, of its call.
    pub offset: u64,
    /// An index into `scopes(offset)`.
    pub scope: usize,
    /// The load address of the image.
    pub base: u64,
    /// The lane in focus.
    pub lane: usize,
    /// If not, [`State::scalar`] gives s32, s33 and s34 as they were at the call, and variables
    /// in any other register are lost.
    pub is_innermost_call: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Apertures {
    pub lds: u64,
    pub scratch: u64,
}

impl Apertures {
    /// The memory that an address really lies in.
    pub(crate) fn resolve(self, space: Space, address: u64) -> (Space, u64) {
        let within = |start: u64| address.checked_sub(start).filter(|&at| at >> 32 == 0);
        match (space, within(self.lds), within(self.scratch)) {
            (Space::Global, Some(offset), _) => (Space::Lds, offset),
            (Space::Global, _, Some(offset)) => (Space::Scratch, offset),
            _ => (space, address),
        }
    }

    pub(crate) fn generic(self, space: Space, address: u64) -> u64 {
        match space {
            Space::Global => address,
            // The null pointer of LDS and of private memory.
            _ if address == u64::from(u32::MAX) => 0,
            Space::Lds => self.lds.wrapping_add(address),
            Space::Scratch => self.scratch.wrapping_add(address),
        }
    }
}

pub fn active_lanes(state: &dyn State) -> u64 {
    let half = |number| u64::from(state.scalar(Register::Scalar(number)).unwrap_or(u32::MAX));
    half(sgpr::EXEC) | half(sgpr::EXEC + 1) << 32
}
