//! Global wave sync: 64 counters that serve as barriers or semaphores across workgroups.

use std::sync::{Mutex, PoisonError};

/// Waves are released in the order of their arrival, so a waiting wave holds only a ticket.
#[derive(Clone, Copy, Default)]
pub(super) struct Resource {
    counter: i64,
    arrived: u64,
    released: u64,
    set_by: Option<Setter>,
}

#[derive(Clone, Copy, PartialEq)]
enum Setter {
    Kernel,
    Runtime,
}

pub(super) type Resources = [Resource; 64];

pub(crate) struct WaveSync(Mutex<Resources>);

impl Default for WaveSync {
    fn default() -> WaveSync {
        WaveSync(Mutex::new([Resource::default(); 64]))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Request {
    Init,
    /// The value is the size of the next barrier, less one.
    Barrier,
    /// Adds the value to a semaphore.
    Post,
    Wait,
    ReleaseAll,
}

impl WaveSync {
    fn with<T>(&self, id: u32, action: impl FnOnce(&mut Resource) -> T) -> T {
        action(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)[id as usize % 64])
    }

    pub(super) fn save(&self) -> Resources {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn restore(&self, saved: &Resources) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = *saved;
    }

    /// Empties the queues, in which a launch that was stopped may have left waves.
    pub fn forget_waiters(&mut self) {
        for resource in self.0.get_mut().unwrap_or_else(PoisonError::into_inner) {
            resource.released = resource.arrived;
        }
    }

    /// A runtime sets the first resource up as the barrier of a cooperative launch's workgroups.
    /// Unless it `insists`, what a kernel has set stays.
    pub fn set_grid_barrier(&mut self, workgroups: Option<u64>, insists: bool) {
        let first = &mut self.0.get_mut().unwrap_or_else(PoisonError::into_inner)[0];
        if insists || first.set_by != Some(Setter::Kernel) {
            first.counter = workgroups.map_or(0, |count| count as i64 - 1);
            first.set_by = workgroups.map(|_| Setter::Runtime);
        }
    }

    pub fn is_set(&self, id: u32) -> bool {
        self.with(id, |resource| resource.set_by.is_some())
    }

    /// Returns a ticket if the wave must wait until [`WaveSync::is_released`].
    pub fn request(&self, id: u32, request: Request, value: u32) -> Option<u64> {
        self.with(id, |resource| {
            let ticket =
                matches!(request, Request::Barrier | Request::Wait).then_some(resource.arrived);
            resource.arrived += u64::from(ticket.is_some());
            match request {
                Request::Init => {
                    (resource.counter, resource.set_by) = (value.into(), Some(Setter::Kernel))
                }
                Request::Barrier if resource.counter > 0 => resource.counter -= 1,
                Request::Barrier => {
                    (resource.counter, resource.released) = (value.into(), resource.arrived)
                }
                Request::ReleaseAll => {
                    (resource.counter, resource.released) = (0, resource.arrived)
                }
                Request::Post | Request::Wait => {
                    let posted = if ticket.is_none() { value.into() } else { 0 };
                    let available = resource.counter.saturating_add(posted);
                    let woken = available.min((resource.arrived - resource.released) as i64);
                    resource.counter = available - woken;
                    resource.released += woken as u64;
                }
            }
            ticket
        })
    }

    pub fn is_released(&self, id: u32, ticket: u64) -> bool {
        self.with(id, |resource| ticket < resource.released)
    }
}
