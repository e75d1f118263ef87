//! Makes a stray access to the host's memory, or a runaway allocation, end the process.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;
use std::{ptr, slice};

/// On a host with larger pages, mapping them fails.
const PAGE: usize = 4096;
const CANARY: u8 = 0xc5;
static CANARIES: [u8; PAGE] = [CANARY; PAGE];

/// No limit of gcnemu's lets an input of a few kilobytes fill as much.
const RUNAWAY_BYTES: usize = 1 << 30;

/// Refuses a runaway allocation. Zeroed pages cost nothing until they are touched, and libFuzzer
/// notices that.
pub struct Bounded;

// SAFETY: every call goes to `System`, or fails.
unsafe impl GlobalAlloc for Bounded {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > RUNAWAY_BYTES {
            return ptr::null_mut();
        }
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if size > RUNAWAY_BYTES {
            return ptr::null_mut();
        }
        // SAFETY: as above.
        unsafe { System.realloc(start, layout, size) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(start, layout) }
    }
}

/// Maps `pages` pages between two that cannot be touched. They are never unmapped.
fn map_between_guards(pages: usize) -> *mut u8 {
    let (size, flags) = (pages * PAGE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is new, and the protection is changed only inside it.
    unsafe {
        let all = libc::mmap(
            ptr::null_mut(),
            size + 2 * PAGE,
            libc::PROT_NONE,
            flags,
            -1,
            0,
        );
        let inner = all.wrapping_byte_add(PAGE);
        let access = libc::PROT_READ | libc::PROT_WRITE;
        assert!(all != libc::MAP_FAILED && libc::mprotect(inner, size, access) == 0);
        inner.cast()
    }
}

/// Bytes that touch a guard page at one end, and have canaries up to the one at the other.
pub struct Fenced {
    pages: *mut u8,
    count: usize,
    offset: usize,
    len: usize,
}

/// By their number of pages, the addresses of mappings that are not in use. Each holds the next.
static SPARE: Mutex<[usize; 257]> = Mutex::new([0; 257]);

impl Fenced {
    const MAX_BYTES: usize = 256 * PAGE;

    /// As close to the later guard as `alignment` allows; with a page's, it touches the earlier one.
    fn offset(len: usize, alignment: usize) -> usize {
        (len.next_multiple_of(PAGE) - len) / alignment * alignment
    }

    pub fn new(len: usize, alignment: usize) -> Fenced {
        let (count, offset) = (len.div_ceil(PAGE), Fenced::offset(len, alignment));
        let spare = &mut SPARE.lock().unwrap()[count];
        let pages = match *spare {
            0 => map_between_guards(count),
            address => ptr::with_exposed_provenance_mut(address),
        };
        // SAFETY: nothing else uses these pages. A new mapping holds zero, which ends the list.
        unsafe {
            *spare = pages.cast::<usize>().read();
            pages.write_bytes(CANARY, offset);
            (pages.add(offset + len)).write_bytes(CANARY, count * PAGE - offset - len);
        }
        Fenced {
            pages,
            count,
            offset,
            len,
        }
    }

    pub fn start(&self) -> *mut u8 {
        self.pages.wrapping_add(self.offset)
    }
}

impl Drop for Fenced {
    fn drop(&mut self) {
        let end = self.offset + self.len;
        for (start, len) in [(0, self.offset), (end, self.count * PAGE - end)] {
            // SAFETY: the canaries are inside the mapping, and `new` wrote them.
            let canaries = unsafe { slice::from_raw_parts(self.pages.add(start), len) };
            if *canaries != CANARIES[..len] {
                eprintln!("bytes beside an allocation of {} were written", self.len);
                std::process::abort();
            }
        }
        let spare = &mut SPARE.lock().unwrap()[self.count];
        // SAFETY: the pages are no longer in use.
        unsafe { self.pages.cast::<usize>().write(*spare) };
        *spare = self.pages.expose_provenance();
    }
}

/// Fences all that has the size of a wave's registers, its scratch or LDS.
pub struct Fencing;

fn is_fenced(layout: Layout) -> bool {
    (256..=Fenced::MAX_BYTES).contains(&layout.size()) && layout.align() <= PAGE
}

// SAFETY: a `Fenced` has the size and the alignment, and its pages to itself until it is dropped.
unsafe impl GlobalAlloc for Fencing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if is_fenced(layout) {
            return std::mem::ManuallyDrop::new(Fenced::new(layout.size(), layout.align())).start();
        }
        // SAFETY: the caller keeps the same contract.
        unsafe { Bounded.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        if !is_fenced(layout) {
            // SAFETY: `alloc` got it from there.
            return unsafe { Bounded.dealloc(start, layout) };
        }
        let offset = Fenced::offset(layout.size(), layout.align());
        drop(Fenced {
            pages: start.wrapping_sub(offset),
            count: layout.size().div_ceil(PAGE),
            offset,
            len: layout.size(),
        });
    }
}
