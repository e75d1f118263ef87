//! The pointers that a program passes.
//!
//! Only a C caller can make these types, and the specification obliges it to pass null or a pointer
//! to as many values as its other arguments state. Every `unsafe` block here rests on that.

use std::ffi::{CStr, c_void};

use gcnemu::inspect::HostBytes;
use opencl_sys::CL_INVALID_VALUE;

use super::{Cl, require};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// Bytes that must stay valid until the command, or the memory object, is done with them.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct HostPointer(*mut u8);

/// Only ever handed back to the program.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct UserData(*mut c_void);

// SAFETY: it is never dereferenced, and callbacks may run on any thread.
unsafe impl Send for UserData {}
// SAFETY: as above.
unsafe impl Sync for UserData {}

impl UserData {
    /// Data without a callback is an error wherever the callback is optional.
    pub fn check_with<F>(self, callback: &Option<F>) -> Cl {
        require(callback.is_some() || self.0.is_null(), CL_INVALID_VALUE)
    }
}

impl<T: Copy> In<T> {
    pub const NULL: In<T> = In(std::ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    pub fn get(self) -> Option<T> {
        self.at(0)
    }

    pub fn at(self, index: usize) -> Option<T> {
        // SAFETY: see the module's comment.
        (!self.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() })
    }

    pub fn take(self, count: usize) -> Option<Vec<T>> {
        (!self.is_null()).then(|| (0..count).filter_map(|index| self.at(index)).collect())
    }

    /// A list that is null exactly when it is empty.
    pub fn list(self, count: u32) -> Option<Vec<T>> {
        let values = self.take(count as usize);
        (values.is_some() == (count != 0)).then(|| values.unwrap_or_default())
    }

    /// Names and values up to the closing zero, and with it. Empty for a null pointer.
    pub fn properties(self) -> Vec<T>
    where
        T: Default + PartialEq,
    {
        let mut list = Vec::new();
        while let Some(name) = self.at(list.len()) {
            list.push(name);
            if name == T::default() {
                break;
            }
            list.extend(self.at(list.len()));
        }
        list
    }
}

impl In<u8> {
    /// An address that the program has passed, and keeps valid until it says otherwise.
    pub fn announced(address: usize) -> In<u8> {
        In(std::ptr::with_exposed_provenance(address))
    }

    /// Reads without a copy. Panics if the pointer is null.
    pub fn with_bytes<T>(self, size: usize, read: impl FnOnce(&[u8]) -> T) -> T {
        assert!(!self.is_null());
        // SAFETY: see the module's comment.
        read(unsafe { std::slice::from_raw_parts(self.0, size) })
    }

    pub fn string(self) -> Option<Vec<u8>> {
        // SAFETY: see the module's comment; such an argument ends with a zero.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0.cast()) }.to_bytes().into())
    }

    pub fn text(self) -> Option<String> {
        Some(String::from_utf8_lossy(&self.string()?).into_owned())
    }
}

impl<T: Copy> Out<T> {
    pub const NULL: Out<T> = Out(std::ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0.addr()
    }

    pub fn cast<U>(self) -> Out<U> {
        Out(self.0.cast())
    }

    /// For a value that the program fills in and the call reads.
    pub fn as_in<U>(self) -> In<U> {
        In(self.0.cast())
    }

    /// Does nothing if the program does not want the value.
    pub fn set(self, value: T) {
        self.set_all(&[value]);
    }

    pub fn set_all(self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: see the module's comment. Bytes need no alignment.
            unsafe { (self.0.cast::<u8>()).copy_from(values.as_ptr().cast(), size_of_val(values)) }
        }
    }
}

impl HostPointer {
    /// HIP passes the addresses of its allocations in the same way, and looks them up first.
    pub fn on_device(address: u64) -> HostPointer {
        HostPointer(std::ptr::without_provenance_mut(address as usize))
    }

    pub fn address(self) -> usize {
        self.0.addr()
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// `None` if it is null, or no object could be so large.
    pub fn bytes(self, size: usize) -> Option<HostBytes> {
        let is_possible = !self.is_null() && isize::try_from(size).is_ok();
        // SAFETY: see the module's comment.
        is_possible.then(|| unsafe { HostBytes::borrowed(self.0, size) })
    }
}
