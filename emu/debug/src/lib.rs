//! The debugger's engine: steps a launch forward and backward, and stops where it is told to.
//!
//! Internal to gcnemu: this interface may change in any release.
//!
//! Time is the number of instructions run. The schedule depends on nothing but the state and a log
//! of events, so any moment can be had again from a checkpoint before it. A front end keeps one
//! [`Debugger`], and gets a [`Session`] for each launch.

#![forbid(unsafe_code)]

mod code;
mod history;
mod location;
mod machine;
mod motion;
mod points;
mod session;
mod spy;
mod stride;
mod trace;
mod traps;
mod values;
mod view;
mod watch;
mod world;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gcnemu::Result;
use gcnemu::inspect::Ready;

pub use code::{Code, Listed};
pub use location::Location;
pub use motion::{Change, Motion, Stop};
pub use points::{Point, Points, Trigger};
pub use session::{Focus, Session, Travel, WaveInfo, WaveState};
pub use stride::Stride;
pub use trace::{Stored, Traced, Written, trace};
pub use values::Values;
pub use view::{Frame, Outstanding, View};
pub use watch::{Access, Watch};
pub use world::WaveId;

/// What lasts from one launch to the next.
#[derive(Default)]
pub struct Debugger {
    pub points: Points,
    pub values: Values,
    /// Setting it stops the waves, which clears it.
    pub interrupt: Arc<AtomicBool>,
}

impl Debugger {
    /// Gives `front` the launch before its first instruction.
    pub fn debug<T>(
        &mut self,
        ready: Ready,
        front: impl FnOnce(&mut Session) -> Result<T>,
    ) -> Result<T> {
        let outcome = machine::with(ready, self.interrupt.clone(), |machine| {
            front(&mut Session::new(machine, self))
        });
        self.points.leave_launch();
        outcome
    }
}
