//! Tells the checker which device memory the host has written. Without `--check` it does nothing.

use std::ops::Range;

use gcnemu::inspect::{HostBytes, Unwritten};

use crate::machine::machine;

pub enum News {
    Allocated(Range<u64>),
    /// It has been freed, or something may write it unseen.
    Lost(Range<u64>),
    Filled(Range<u64>),
    Copied {
        to: u64,
        from: Range<u64>,
    },
}

/// Bytes that are undefined until they are written. It keeps their addresses from being used again.
pub struct Fresh(HostBytes);

fn wide(range: Range<usize>) -> Range<u64> {
    range.start as u64..range.end as u64
}

fn tell(news: News) {
    if let Some(machine) = machine().filter(|machine| machine.settings.check.is_some()) {
        machine.tell(news);
    }
}

pub fn filled(addresses: Range<usize>) {
    tell(News::Filled(wide(addresses)));
}

pub fn copied(to: Range<usize>, from: Range<usize>) {
    tell(match to.start < from.end && from.start < to.end {
        true => News::Filled(wide(to)),
        false => News::Copied {
            to: to.start as u64,
            from: wide(from),
        },
    });
}

impl Fresh {
    pub fn new(bytes: &HostBytes) -> Fresh {
        tell(News::Allocated(wide(bytes.addresses())));
        Fresh(bytes.clone())
    }
}

impl Drop for Fresh {
    fn drop(&mut self) {
        tell(News::Lost(wide(self.0.addresses())));
    }
}

impl News {
    pub fn apply(self, unwritten: &mut Unwritten) {
        match self {
            News::Allocated(range) => unwritten.track(range),
            News::Lost(range) => unwritten.forget(range),
            News::Filled(range) => unwritten.define(range),
            News::Copied { to, from } => unwritten.copy(to, from),
        }
    }
}
