//! Loads just past the end of an allocation, which a launch may be asked to excuse.
//!
//! Drivers round allocations up, so on a GPU such a load is harmless unless its value is used, and
//! many programs have one. Here it reads zeros, and the first is kept to be reported.

use super::address::Place;
use crate::fault::{Fault, Faulting};
use crate::stepper::Context;
use crate::wave::Wave;

/// A GPU's allocations start and end on multiples of at least this.
const ROUNDING: u64 = 256;

/// A worker's first excused load.
pub(crate) struct Overread {
    pub fault: Box<Fault>,
    pub wave: u32,
    /// Known once its instruction has ended.
    pub pc: Option<u64>,
}

impl Context<'_> {
    /// Like `load`, into bytes that are zero. `lane` is `None` for a scalar load.
    pub fn load_or_excuse(
        &mut self,
        wave: &mut Wave,
        place: Place,
        lane: Option<usize>,
        into: &mut [u8],
    ) -> Faulting {
        let Err(mut fault) = self.load(wave, place, into) else {
            return Ok(());
        };
        let (Place::Global(address), true) = (place, self.dispatch.monitor.excuses_overreads())
        else {
            return Err(fault);
        };
        let span = self.memory.span(address, false);
        if address.saturating_add(into.len() as u64) > span.end().next_multiple_of(ROUNDING) {
            return Err(fault);
        }
        let present = span.end().saturating_sub(address) as usize;
        span.read(address, &mut into[..present]);
        fault.lane = lane.map(|lane| lane as u32);
        let (wave, pc) = (wave.index, None);
        self.overread.get_or_insert(Overread { fault, wave, pc });
        Ok(())
    }
}
