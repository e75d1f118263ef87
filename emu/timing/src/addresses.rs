//! Gives allocations addresses in the model, so that no result depends on where the host put them,
//! and estimates how much has passed through the caches since each was last used.

use std::ops::Range;

use rustc_hash::FxHashMap;

pub const SECTOR_BYTES: u64 = 64;
pub const PAGE_BYTES: u64 = 2 << 20;
/// More than any cache holds, in KiB.
pub const COLD: u32 = u32::MAX;
const FORGOTTEN_BYTES: u64 = 16 << 30;
const REMEMBERED_ALLOCATIONS: usize = 1 << 16;

/// A launch counts as passing the whole of each allocation that it touches through the caches.
#[derive(Default)]
pub struct History {
    passed: u64,
    /// What had passed before the launch that last touched an allocation.
    last_use: FxHashMap<Range<u64>, u64>,
}

#[derive(Clone, Copy)]
struct Placed {
    address: u64,
    /// The bytes that earlier launches have passed since, if it can be in a cache at all.
    since: Option<u64>,
}

pub struct Addresses<'a> {
    history: &'a mut History,
    is_warm: bool,
    placed: FxHashMap<Range<u64>, Placed>,
    end: u64,
    footprint: u64,
}

impl<'a> Addresses<'a> {
    pub fn new(history: &'a mut History, is_warm: bool) -> Addresses<'a> {
        Addresses {
            history,
            is_warm,
            placed: FxHashMap::default(),
            end: 0,
            footprint: 0,
        }
    }

    pub fn reserve(&mut self, bytes: u64) -> u64 {
        let alignment = if bytes >= PAGE_BYTES {
            PAGE_BYTES
        } else {
            4096
        };
        let address = self.end.next_multiple_of(alignment);
        self.end = address + bytes;
        address
    }

    /// Gives its address, and the KiB that a cache must hold to have it from an earlier launch.
    pub fn place(&mut self, allocation: &Range<u64>) -> (u64, u32) {
        let placed = self.placed.get(allocation).copied().unwrap_or_else(|| {
            let (bytes, history) = (allocation.end - allocation.start, &self.history);
            let since = history
                .last_use
                .get(allocation)
                .map(|then| history.passed - then);
            let placed = Placed {
                since: since.or(self.is_warm.then_some(0)),
                address: self.reserve(bytes),
            };
            self.footprint += bytes;
            self.placed.insert(allocation.clone(), placed);
            placed
        });
        let kib = |since: u64| u32::try_from(since.max(self.footprint) >> 10).unwrap_or(COLD);
        (placed.address, placed.since.map_or(COLD, kib))
    }

    pub fn end_launch(self) {
        let History { passed, last_use } = self.history;
        if last_use.len() > REMEMBERED_ALLOCATIONS {
            last_use.clear();
        }
        last_use.retain(|_, then| *passed - *then < FORGOTTEN_BYTES);
        last_use.extend(
            self.placed
                .into_keys()
                .map(|allocation| (allocation, *passed)),
        );
        *passed += self.footprint;
    }
}
