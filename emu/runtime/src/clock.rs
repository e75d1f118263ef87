//! The time that events give: the host's, or the timing model's while launches are profiled.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use crate::machine::machine;

static MODELLED: AtomicU64 = AtomicU64::new(0);

/// In nanoseconds, from 1.
pub fn now() -> u64 {
    static START: OnceLock<Instant> = OnceLock::new();
    1 + match machine().is_some_and(|machine| machine.settings.profile.is_some()) {
        // Each reading takes a nanosecond, so that nothing that a program divides by is zero.
        true => MODELLED.fetch_add(1, Relaxed),
        false => START.get_or_init(Instant::now).elapsed().as_nanos() as u64,
    }
}

pub fn advance(seconds: f64) {
    MODELLED.fetch_add((seconds * 1e9).round() as u64, Relaxed);
}
