//! Host bytes that a kernel may touch, and checked access to them.
//!
//! Workgroups on several threads share global memory, and a kernel may race on it. So these bytes
//! are reached only through raw pointers, and no value read from them is trusted as an index.

use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

/// Zeroed bytes that start where a row of a wave would. Pages cost memory only once they are touched.
pub(crate) struct Storage {
    allocation: NonNull<u8>,
    len: usize,
}

// SAFETY: a `Storage` owns its bytes, and `&self` gives them out only as a `Span`.
unsafe impl Send for Storage {}
// SAFETY: as above.
unsafe impl Sync for Storage {}

impl Storage {
    const ALIGNMENT: usize = 256;

    /// Asking the allocator itself for the alignment would make it write the zeros.
    fn layout(len: usize) -> Option<Layout> {
        Layout::array::<u8>(len.checked_add(Storage::ALIGNMENT)?).ok()
    }

    pub fn try_new(len: usize) -> Option<Storage> {
        // SAFETY: the layout's size is not zero.
        let allocation = NonNull::new(unsafe { alloc::alloc_zeroed(Storage::layout(len)?) })?;
        Some(Storage { allocation, len })
    }

    /// For a buffer. A large one is read in streams or at random, and misses the host's TLB less on huge
    /// pages. A huge one may be touched only here and there, which those would make dear.
    pub fn for_buffer(len: usize) -> Option<Storage> {
        let storage = Storage::try_new(len)?;
        #[cfg(target_os = "linux")]
        if (4 << 20..=128 << 20).contains(&len) {
            const HUGE_PAGE: usize = 2 << 20;
            let skipped = storage.start().align_offset(HUGE_PAGE);
            let (start, len) = (storage.start().wrapping_add(skipped), len - skipped);
            // SAFETY: these pages lie inside the storage, and the advice leaves their contents alone.
            unsafe { libc::madvise(start.cast(), len & !(HUGE_PAGE - 1), libc::MADV_HUGEPAGE) };
        }
        Some(storage)
    }

    /// For the small sizes that hardware limits allow.
    pub fn new(len: usize) -> Storage {
        Storage::try_new(len).expect("the host is out of memory")
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn start(&self) -> *mut u8 {
        self.allocation
            .as_ptr()
            .map_addr(|address| address.wrapping_add(Self::ALIGNMENT - 1) & !(Self::ALIGNMENT - 1))
    }

    /// # Safety
    /// No `Span` of this storage may be written through while the slice lives.
    pub unsafe fn bytes(&self) -> &[u8] {
        // SAFETY: `len` initialised bytes follow `start`, and the caller rules out writes.
        unsafe { std::slice::from_raw_parts(self.start(), self.len) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: `len` initialised bytes follow `start`, and `&mut self` excludes every span.
        unsafe { std::slice::from_raw_parts_mut(self.start(), self.len) }
    }

    /// The bytes of `part`, when the first byte of the storage has the guest address `base`.
    #[inline(always)]
    pub fn span(&self, base: u64, part: Range<usize>) -> Span<'_> {
        // SAFETY: the storage has these bytes for as long as it is borrowed.
        unsafe { Span::over(self.start(), self.len, base, part) }
    }
}

impl Storage {
    /// A copy of the first `used` bytes, and zeros after them.
    pub fn copy_of(&self, used: usize) -> Storage {
        let mut copy = Storage::new(self.len);
        (self.span(0, 0..used)).read(0, &mut copy.bytes_mut()[..used]);
        copy
    }
}

impl Clone for Storage {
    fn clone(&self) -> Storage {
        self.copy_of(self.len)
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Some(layout) = Storage::layout(self.len) {
            // SAFETY: `try_new` allocated it with this layout.
            unsafe { alloc::dealloc(self.allocation.as_ptr(), layout) }
        }
    }
}

/// A run of guest addresses and the host bytes behind it.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    base: u64,
    len: u64,
    host: *mut u8,
    storage: PhantomData<&'a Storage>,
}

impl Span<'_> {
    pub const EMPTY: Span<'static> = Span {
        base: 0,
        len: 0,
        host: ptr::null_mut(),
        storage: PhantomData,
    };

    /// # Safety
    /// `len` bytes from `start` must be valid for as long as the span lives.
    #[inline(always)]
    pub(super) unsafe fn over(start: *mut u8, len: usize, base: u64, part: Range<usize>) -> Self {
        Span {
            base: base + part.start as u64,
            len: part.end.min(len).saturating_sub(part.start) as u64,
            host: start.wrapping_add(part.start),
            storage: PhantomData,
        }
    }

    #[inline(always)]
    pub fn base(self) -> u64 {
        self.base
    }

    #[inline(always)]
    pub fn end(self) -> u64 {
        self.base + self.len
    }

    #[inline(always)]
    pub fn contains(self, address: u64) -> bool {
        address.wrapping_sub(self.base) < self.len
    }

    /// Where `address` would be on the host, whether it is inside or not.
    #[inline(always)]
    pub fn unchecked_host(self, address: u64) -> *mut u8 {
        self.host
            .wrapping_add(address.wrapping_sub(self.base) as usize)
    }

    #[inline(always)]
    fn host(self, address: u64, bytes: usize) -> Option<*mut u8> {
        let inside = self.contains(address) && bytes as u64 <= self.end() - address;
        inside.then(|| self.unchecked_host(address))
    }

    #[inline(always)]
    pub fn read(self, address: u64, into: &mut [u8]) -> Option<()> {
        let from = self.host(address, into.len())?;
        // SAFETY: `host` checked the bytes, and `into` is no guest memory.
        unsafe { copy(from, into.as_mut_ptr(), into.len()) };
        Some(())
    }

    #[inline(always)]
    pub fn read_dwords<const N: usize>(self, address: u64) -> Option<[u32; N]> {
        let from = self.host(address, 4 * N)?;
        // SAFETY: `host` checked the bytes.
        Some(unsafe { from.cast::<[u32; N]>().read_unaligned() })
    }

    #[inline(always)]
    pub fn write(self, address: u64, bytes: &[u8]) -> Option<()> {
        let to = self.host(address, bytes.len())?;
        // SAFETY: `host` checked the bytes, and `bytes` is no guest memory.
        unsafe { copy(bytes.as_ptr(), to, bytes.len()) };
        Some(())
    }

    /// Atomically replaces one or two aligned dwords, and returns the old value.
    pub fn update(self, address: u64, dwords: u8, new: impl Fn(u64) -> u64) -> Option<u64> {
        let bytes = if dwords == 1 { 4 } else { 8 };
        let at = self
            .host(address, bytes)
            .filter(|at| at.addr() % bytes == 0)?;
        // SAFETY: the bytes were just checked to be inside and aligned.
        unsafe {
            if dwords == 1 {
                let narrow = |old: u32| Some(new(old.into()) as u32);
                AtomicU32::from_ptr(at.cast())
                    .fetch_update(SeqCst, SeqCst, narrow)
                    .ok()
                    .map(u64::from)
            } else {
                AtomicU64::from_ptr(at.cast())
                    .fetch_update(SeqCst, SeqCst, |old| Some(new(old)))
                    .ok()
            }
        }
    }
}

/// Copies in pieces as large as possible, since a plain 64-bit access is atomic on the GPU.
///
/// # Safety
/// `from` must be readable, and `to` writable, for `len` bytes.
#[inline(always)]
unsafe fn copy(from: *const u8, to: *mut u8, len: usize) {
    let mut done = 0;
    macro_rules! pieces {
        ($($piece:ty)*) => {$(
            while len - done >= size_of::<$piece>() {
                // SAFETY: the piece ends within `len`.
                unsafe {
                    let piece = from.add(done).cast::<$piece>().read_unaligned();
                    to.add(done).cast::<$piece>().write_unaligned(piece);
                }
                done += size_of::<$piece>();
            }
        )*};
    }
    pieces!(u64 u32 u16 u8);
}
