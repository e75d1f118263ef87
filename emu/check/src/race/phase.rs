//! Between two barriers, LDS is often only read, or only counted in. Such accesses cannot race with
//! each other, so they are merely listed, and reach the cells only if another kind comes.

use gcnemu_core::Run;

use super::Kind;
use super::cells::{Cells, INDEX_SHIFT, Stamp};

const MAX_RUNS: usize = 1 << 15;

#[derive(Default)]
pub struct Phase {
    /// That of all accesses so far, unless they are mixed.
    kind: Option<Kind>,
    is_mixed: bool,
    /// Each with the end of its runs.
    accesses: Vec<(Stamp, usize)>,
    runs: Vec<Run>,
}

impl Phase {
    /// After a barrier that settled all that came before.
    pub fn restart(&mut self) {
        (self.kind, self.is_mixed) = (None, false);
        self.accesses.clear();
        self.runs.clear();
    }

    /// Gives whether an access of this kind may be listed. `None` is one that must see the cells.
    #[inline]
    pub fn admits(&mut self, kind: Option<Kind>, cells: &mut Cells) -> bool {
        let kind = kind.filter(|kind| matches!(kind, Kind::Load | Kind::Atomic));
        self.is_mixed |= kind.is_none_or(|kind| *self.kind.get_or_insert(kind) != kind);
        if self.is_mixed && !self.accesses.is_empty() || self.runs.len() > MAX_RUNS {
            self.flush(cells);
        }
        !self.is_mixed
    }

    #[inline]
    pub fn list(&mut self, stamp: Stamp, runs: &[Run]) {
        self.runs.extend_from_slice(runs);
        self.accesses.push((stamp, self.runs.len()));
    }

    /// Adds to the access of this record, if that was the last to be listed.
    #[inline]
    pub fn extend(&mut self, record: usize, runs: &[Run]) -> bool {
        let last = self.accesses.last_mut();
        let Some((_, end)) =
            last.filter(|(stamp, _)| (stamp.slot >> INDEX_SHIFT) as usize == record)
        else {
            return false;
        };
        self.runs.extend_from_slice(runs);
        *end = self.runs.len();
        true
    }

    pub fn flush(&mut self, cells: &mut Cells) {
        let mut start = 0;
        for (stamp, end) in self.accesses.drain(..) {
            for run in &self.runs[std::mem::replace(&mut start, end)..end] {
                cells.put_unjudged(
                    run.offset as usize..(run.offset + run.bytes) as usize,
                    &stamp,
                );
            }
        }
        self.runs.clear();
    }
}
