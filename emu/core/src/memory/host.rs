//! Bytes that the host keeps a pointer to while kernels may use them.
//!
//! As with a [`Span`], threads may race on them, so they are reached only through raw pointers.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::{Span, Storage};

/// Cloning gives another view of the same bytes.
#[derive(Clone)]
pub struct HostBytes {
    start: *mut u8,
    len: usize,
    owner: Option<Arc<Storage>>,
}

// SAFETY: the bytes belong to no thread, and are never given out as a reference.
unsafe impl Send for HostBytes {}
// SAFETY: as above.
unsafe impl Sync for HostBytes {}

impl HostBytes {
    /// The size of OpenCL's largest type, and of the units of an image's address.
    pub const ALIGNMENT: usize = 256;

    /// `None` if the host has no room.
    pub fn zeroed(len: usize) -> Option<HostBytes> {
        HostBytes::aligned(len, HostBytes::ALIGNMENT)
    }

    /// The same, with another alignment.
    pub fn aligned(len: usize, alignment: usize) -> Option<HostBytes> {
        let all = HostBytes::owning(Storage::for_buffer(len.checked_add(alignment)?)?);
        all.part(
            all.start.addr().next_multiple_of(alignment) - all.start.addr(),
            len,
        )
    }

    pub(super) fn owning(mut storage: Storage) -> HostBytes {
        HostBytes {
            start: storage.bytes_mut().as_mut_ptr(),
            len: storage.len(),
            owner: Some(Arc::new(storage)),
        }
    }

    /// # Safety
    /// `len` bytes from `start` must stay valid for whatever is done with the result and its views.
    pub unsafe fn borrowed(start: *mut u8, len: usize) -> HostBytes {
        let owner = None;
        HostBytes { start, len, owner }
    }

    pub fn is_borrowed(&self) -> bool {
        self.owner.is_none()
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.start
    }

    pub fn size(&self) -> usize {
        self.len
    }

    pub fn addresses(&self) -> Range<usize> {
        self.start.addr()..self.start.addr().saturating_add(self.len)
    }

    /// `None` unless all of it is inside.
    pub fn part(&self, offset: usize, len: usize) -> Option<HostBytes> {
        (offset.checked_add(len)? <= self.len).then(|| HostBytes {
            start: self.start.wrapping_add(offset),
            len,
            owner: self.owner.clone(),
        })
    }

    /// The two may overlap. Panics if either range is outside.
    pub fn copy_from(&self, offset: usize, source: &HostBytes, source_offset: usize, len: usize) {
        // SAFETY: `at` checked both ranges.
        unsafe { (self.at(offset, len)).copy_from(source.at(source_offset, len), len) }
    }

    /// Panics if the range is outside.
    pub fn write(&self, offset: usize, bytes: &[u8]) {
        // SAFETY: `at` checked the range.
        unsafe { (self.at(offset, bytes.len())).copy_from(bytes.as_ptr(), bytes.len()) }
    }

    pub fn to_vec(&self) -> Vec<u8> {
        let mut copy = vec![0; self.len];
        // SAFETY: both have `len` bytes.
        unsafe { self.start.copy_to(copy.as_mut_ptr(), self.len) };
        copy
    }

    /// The 64-bit word with this index. Panics if it is outside, or not aligned.
    pub fn word(&self, index: usize) -> &AtomicU64 {
        let word = self.at(8 * index, 8).cast::<u64>();
        assert!(word.is_aligned());
        // SAFETY: it is inside and aligned, lives as long as `self`, and has no other reference.
        unsafe { AtomicU64::from_ptr(word) }
    }

    fn at(&self, offset: usize, len: usize) -> *mut u8 {
        assert!(offset <= self.len && len <= self.len - offset);
        self.start.wrapping_add(offset)
    }

    /// The bytes of `part`, when the first byte has the guest address `base`.
    pub(super) fn span(&self, base: u64, part: Range<usize>) -> Span<'_> {
        // SAFETY: the bytes are valid while `self` lives.
        unsafe { Span::over(self.start, self.len, base, part) }
    }
}
