//! Choosing where allocations lie.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The gap once the wide ones have used up their part of the range.
const NARROW_GAP: u64 = 1 << 22;

/// Hands out addresses, which depend only on the order and sizes of requests. Clones share them, so
/// another thread can take one while a kernel runs.
#[derive(Clone)]
pub struct Addresses(Arc<Mutex<Pool>>);

struct Pool {
    range: Range<u64>,
    wide_gap: u64,
    wide_until: u64,
    next: u64,
    sizes: BTreeMap<u64, u64>,
}

impl Default for Addresses {
    fn default() -> Addresses {
        Addresses::new(1 << 40..0xfe00_0000_0000, 1 << 36, 1 << 47)
    }
}

impl Addresses {
    /// Where Linux puts nothing of a process on x86-64 or aarch64, so a pointer shows whose it is.
    pub fn beside_host() -> Addresses {
        Addresses::new(1 << 47..0xaa00_0000_0000, 1 << 35, 0xa400_0000_0000)
    }

    fn new(range: Range<u64>, wide_gap: u64, wide_until: u64) -> Addresses {
        Addresses(Arc::new(Mutex::new(Pool {
            next: range.start,
            range,
            wide_gap,
            wide_until,
            sizes: BTreeMap::new(),
        })))
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether it is of this range, taken or not.
    pub fn covers(&self, address: u64) -> bool {
        self.pool().range.contains(&address)
    }

    /// Leaves wide gaps, so that a stray index misses the next buffer, and reuses an address only
    /// when all have had their turn, so that a stale pointer misses too.
    pub fn take(&self, size: u64) -> Option<u64> {
        let pool = &mut *self.pool();
        let gap = match pool.next < pool.wide_until {
            true => pool.wide_gap,
            false => NARROW_GAP,
        };
        let after = |end: u64| (end + gap).next_multiple_of(gap);
        let size = size.min(pool.range.end);
        let address = [pool.next, pool.range.start]
            .into_iter()
            .find_map(|start| {
                let mut address = start;
                let first = pool.sizes.range(..start).next_back();
                for (&base, &taken) in first.into_iter().chain(pool.sizes.range(start..)) {
                    if after(address + size) <= base {
                        break;
                    }
                    address = address.max(after(base + taken));
                }
                (after(address + size) <= pool.range.end).then_some(address)
            })?;
        pool.next = after(address + size);
        pool.sizes.insert(address, size);
        Some(address)
    }

    pub(super) fn give_back(&self, address: u64) {
        self.pool().sizes.remove(&address);
    }
}
