//! Room for a loop's results. Unless the loop is unrolled, the compiler cannot see that zeroing an
//! ordinary array first is needless, and that takes up to a fifth of a handler's time.

use std::mem::MaybeUninit;

pub(super) struct Unfilled<T, const N: usize>([MaybeUninit<T>; N]);

impl<T: Copy, const N: usize> Unfilled<T, N> {
    #[inline(always)]
    pub fn new() -> Self {
        Unfilled([const { MaybeUninit::uninit() }; N])
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, value: T) {
        self.0[index].write(value);
    }

    /// # Safety
    /// Every element must have been set.
    #[inline(always)]
    pub unsafe fn filled(&self) -> &[T; N] {
        // SAFETY: the layouts are the same, and the caller vouches for the contents.
        unsafe { &*self.0.as_ptr().cast() }
    }
}
