//! The numbers by which a program knows its streams, events, modules and functions.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::{Code, Hip, give, require};
use crate::lock;
use crate::pointer::Out;

/// Above the host's addresses, since some calls take either a handle or a function's address.
const FIRST: usize = 1 << 48;

/// No number is used twice, so a handle that is stale or of another kind is refused.
pub struct Handles<T>(Mutex<BTreeMap<usize, Arc<T>>>);

impl<T> Handles<T> {
    pub const fn new() -> Self {
        Handles(Mutex::new(BTreeMap::new()))
    }

    pub fn add(&self, object: Arc<T>) -> usize {
        static NEXT: AtomicUsize = AtomicUsize::new(FIRST);
        let handle = NEXT.fetch_add(16, Relaxed);
        lock(&self.0).insert(handle, object);
        handle
    }

    pub fn create(&self, out: Out<usize>, object: Arc<T>) -> Hip {
        require(!out.is_null(), Code::InvalidValue)?;
        give(out, self.add(object))
    }

    pub fn get(&self, handle: usize) -> Hip<Arc<T>> {
        lock(&self.0)
            .get(&handle)
            .cloned()
            .ok_or(Code::InvalidHandle)
    }

    pub fn remove(&self, handle: usize) -> Hip<Arc<T>> {
        lock(&self.0).remove(&handle).ok_or(Code::InvalidHandle)
    }

    /// The oldest first.
    pub fn all(&self) -> Vec<Arc<T>> {
        lock(&self.0).values().cloned().collect()
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}
