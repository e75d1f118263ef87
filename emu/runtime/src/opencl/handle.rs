//! The handles by which a program knows objects, and their reference counts.
//!
//! A handle is the address of a slot that is never freed, and is reused as late as possible. So a
//! stale or made-up handle is an error and not a crash, even in the loader, which reads the slot.

use std::any::Any;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use super::event::call_back;
use super::info::Info;
use super::pointer::UserData;
use super::{Cl, dispatch};
use crate::lock;

const FIRST_CHUNK_SLOTS: usize = 1024;
/// A freed slot rests until this many others have been handed out.
const RESTING_SLOTS: usize = 512;

/// Each is twice as large as the one before.
static CHUNKS: [OnceLock<Box<[Slot]>>; 32] = [const { OnceLock::new() }; 32];
static FREE: Mutex<VecDeque<&'static Slot>> = Mutex::new(VecDeque::new());

pub trait Object: Any + Send + Sync {
    /// The error for a handle that is no such object.
    const INVALID: i32;

    fn handle(&self) -> &Handle;

    fn info(&self, name: u32) -> Cl<Info>;

    fn raw(&self) -> Raw<Self>
    where
        Self: Sized,
    {
        Raw::at(std::ptr::from_ref(self.handle().0).expose_provenance())
    }

    /// Called when the program gives up its last reference.
    fn released(self: &Arc<Self>) {}
}

type Anything = dyn Any + Send + Sync;

#[repr(C)]
struct Slot {
    /// The loader expects this first.
    dispatch: &'static dispatch::Table,
    entry: Mutex<Entry>,
}

#[derive(Default)]
struct Entry {
    /// Other objects and commands may keep it alive after the program has released it.
    object: Option<Weak<Anything>>,
    /// Set while the program has references.
    held: Option<Arc<Anything>>,
    references: u32,
}

/// An object's own slot.
pub struct Handle(&'static Slot);

/// A handle as the program passes it, which may be anything.
#[repr(transparent)]
pub struct Raw<T>(usize, PhantomData<fn() -> T>);

impl<T> Clone for Raw<T> {
    fn clone(&self) -> Raw<T> {
        *self
    }
}

impl<T> Copy for Raw<T> {}

impl<T> Default for Raw<T> {
    fn default() -> Raw<T> {
        Raw::at(0)
    }
}

impl Handle {
    pub fn new() -> Handle {
        let mut free = lock(&FREE);
        if free.len() <= RESTING_SLOTS {
            let index = CHUNKS.partition_point(|chunk| chunk.get().is_some());
            let slot = |_| Slot {
                dispatch: dispatch::table(),
                entry: Mutex::default(),
            };
            let chunk =
                CHUNKS[index].get_or_init(|| (0..FIRST_CHUNK_SLOTS << index).map(slot).collect());
            chunk.iter().for_each(|slot| free.push_front(slot));
        }
        Handle(free.pop_front().expect("slots were just added"))
    }

    /// Those of the program; and one for all that gcnemu itself holds, once those are gone.
    pub fn references(&self) -> u32 {
        lock(&self.0.entry).references.max(1)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        lock(&self.0.entry).object = None;
        lock(&FREE).push_back(self.0);
    }
}

/// Gives the program its first reference.
pub fn publish<T: Object>(object: impl Into<Arc<T>>) -> Raw<T> {
    let object: Arc<T> = object.into();
    let (raw, slot) = (object.raw(), object.handle().0);
    let object: Arc<Anything> = object;
    *lock(&slot.entry) = Entry {
        object: Some(Arc::downgrade(&object)),
        held: Some(object),
        references: 1,
    };
    raw
}

impl<T> Raw<T> {
    pub fn at(address: usize) -> Raw<T> {
        Raw(address, PhantomData)
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    fn slot(self) -> Option<&'static Slot> {
        CHUNKS.iter().map_while(OnceLock::get).find_map(|chunk| {
            let offset = self.0.checked_sub(chunk.as_ptr().addr())?;
            let is_start = offset.is_multiple_of(size_of::<Slot>());
            chunk.get(offset / size_of::<Slot>()).filter(|_| is_start)
        })
    }
}

impl<T: Object> Raw<T> {
    pub fn get(self) -> Cl<Arc<T>> {
        let object = (self.slot()).and_then(|slot| lock(&slot.entry).object.as_ref()?.upgrade());
        object
            .and_then(|object| object.downcast().ok())
            .ok_or(T::INVALID)
    }
}

pub fn retain<T: Object>(raw: Raw<T>) -> Cl {
    let object = raw.get()?;
    let mut entry = lock(&object.handle().0.entry);
    entry.references = entry.references.saturating_add(1);
    entry.held = Some(object.clone());
    Ok(())
}

pub fn release<T: Object>(raw: Raw<T>) -> Cl {
    let object = raw.get()?;
    let mut entry = lock(&object.handle().0.entry);
    entry.references = entry.references.checked_sub(1).ok_or(T::INVALID)?;
    if entry.references == 0 {
        // `object` outlives the lock, so no destructor runs under it.
        entry.held = None;
        drop(entry);
        object.released();
    }
    Ok(())
}

/// For the platform and the device, which are never counted.
pub fn check<T: Object>(raw: Raw<T>) -> Cl {
    raw.get().map(drop)
}

type Destructor<T> = extern "C" fn(Raw<T>, UserData);
type Call<T> = (Destructor<T>, Raw<T>, UserData);

/// Callbacks that run, the latest first, when the object that has this field is dropped.
pub struct Destructors<T>(Mutex<Vec<Call<T>>>);

impl<T> Default for Destructors<T> {
    fn default() -> Destructors<T> {
        Destructors(Mutex::default())
    }
}

impl<T> Drop for Destructors<T> {
    fn drop(&mut self) {
        for (callback, raw, data) in lock(&self.0).drain(..).rev() {
            call_back(|| callback(raw, data));
        }
    }
}

pub fn set_destructor<T: Object + AsRef<Destructors<T>>>(
    raw: Raw<T>,
    callback: Option<Destructor<T>>,
    data: UserData,
) -> Cl {
    let object = raw.get()?;
    let callback = callback.ok_or(opencl_sys::CL_INVALID_VALUE)?;
    lock(&T::as_ref(&object).0).push((callback, raw, data));
    Ok(())
}
