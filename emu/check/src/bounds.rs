//! Accesses past the end of LDS, scratch and the arguments, where hardware's rounding hides them.

use std::ops::Range;

use gcnemu_core::{Purpose, Space, Touch, Watched, lanes_of};
use gcnemu_diagnostic::FindingKind;

use crate::report::Report;
use crate::step::Step;

/// The exact sizes of what a launch has besides its buffers.
#[derive(Clone, Debug)]
pub struct Bounds {
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub arguments: Range<u64>,
    /// An allocation through which the runtime and the waves talk by rules of their own.
    pub exempt: Option<u64>,
}

impl Bounds {
    #[inline]
    pub(crate) fn check(&self, touch: &Touch, step: &Step, wave: &Watched, report: &mut Report) {
        let (size, origin) = match touch.space {
            Space::Lds => (self.lds_bytes.into(), 0),
            Space::Scratch => (self.scratch_bytes.into(), 0),
            Space::Global if touch.allocation.start == self.arguments.start => (
                self.arguments.end - self.arguments.start,
                touch.origin.wrapping_sub(self.arguments.start),
            ),
            Space::Global => return,
        };
        let end = match touch.space {
            Space::Scratch => {
                u64::from(touch.offsets.into_iter().fold(0, u32::max)) + u64::from(touch.bytes)
            }
            _ => touch.end,
        };
        if origin.wrapping_add(end) > size || touch.outside != 0 {
            search(size, origin, touch, step, wave, report);
        }
    }
}

#[cold]
fn search(size: u64, origin: u64, touch: &Touch, step: &Step, wave: &Watched, report: &mut Report) {
    // Compilers round a load up to a power of two, and to a dword at least.
    let needed = match (touch.purpose, touch.bytes) {
        (Purpose::Load, ..=4) => 1,
        // What lies past the arguments is reported if it is used.
        (Purpose::Load, _) if touch.space == Space::Global => 1,
        (Purpose::Load, bytes) => bytes / 2 + 1,
        (_, bytes) => bytes,
    };
    let offset = |lane: usize| origin.wrapping_add(touch.offsets[lane].into());
    let is_past = |&lane: &usize| offset(lane) + u64::from(needed) > size;
    // What goes past the rounding of scratch faults by itself.
    let faults = |&lane: &usize| {
        touch.space == Space::Scratch
            && offset(lane) + u64::from(touch.bytes) > size.next_multiple_of(16)
    };
    let past = lanes_of(touch.lanes).filter(|lane| is_past(lane) && !faults(lane));
    let lanes = past.fold(touch.outside, |lanes, lane| lanes | 1 << lane);
    let Some(first) = lanes_of(lanes).next() else {
        return;
    };
    report.add(
        FindingKind::OutOfBounds,
        wave,
        report.here(step.lanes(lanes)),
        &[],
        || {
            let action = format!("{:?}", touch.purpose).to_lowercase();
            let access = format!(
                "{}-byte {action} at offset {}",
                touch.bytes,
                offset(first) as i32
            );
            let (what, note) = match touch.space {
                Space::Lds
                    if !is_past(&first) && offset(first) + u64::from(touch.bytes) <= size =>
                {
                    let note = "before gfx9, M0 limits LDS: put `s_mov_b32 m0, -1` before it";
                    return (
                        format!("{access} of LDS is beyond the limit in M0"),
                        note.into(),
                    );
                }
                Space::Lds => (
                    "the workgroup's LDS",
                    "check the index, and the size of dynamic LDS or of a local argument",
                ),
                Space::Scratch => (
                    "the work-item's private memory",
                    "check the index into a private array",
                ),
                Space::Global => (
                    "the kernel's arguments",
                    "check the offset, and the size that the descriptor states",
                ),
            };
            (
                format!("{access} is outside {what}, of {size} bytes"),
                note.into(),
            )
        },
    );
}
