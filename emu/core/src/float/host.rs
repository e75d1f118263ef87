//! The host thread's own floating-point mode.
//!
//! A program built with `-ffast-math` runs with flush-to-zero, and its threads inherit that.

/// Gives this thread IEEE defaults until it is dropped.
pub(crate) struct DefaultMode(Control);

impl DefaultMode {
    pub fn enter() -> DefaultMode {
        DefaultMode(exchange(DEFAULT))
    }
}

impl Drop for DefaultMode {
    fn drop(&mut self) {
        exchange(self.0);
    }
}

type Control = u32;

/// MXCSR with every exception masked; FPCR with nothing set.
const DEFAULT: Control = if cfg!(target_arch = "x86_64") {
    0x1f80
} else {
    0
};

#[cfg(target_arch = "x86_64")]
fn exchange(new: Control) -> Control {
    let mut old = 0;
    // SAFETY: both pointers are to live dwords, and `new` is the default or an earlier value.
    unsafe {
        std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &raw const new);
    }
    old
}

#[cfg(target_arch = "aarch64")]
fn exchange(new: Control) -> Control {
    let old: u64;
    // SAFETY: `new` is the default or an earlier value.
    unsafe {
        std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) u64::from(new))
    };
    old as Control
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn exchange(new: Control) -> Control {
    new
}

#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn flush_to_zero_is_lifted_and_then_restored() {
        let flush_to_zero = if cfg!(target_arch = "x86_64") {
            0x9fc0
        } else {
            1 << 24
        };
        let halve_smallest_normal = || black_box(black_box(f32::MIN_POSITIVE) * 0.5).to_bits();
        let _outer = DefaultMode(exchange(flush_to_zero));
        assert_eq!(halve_smallest_normal(), 0);
        let inner = DefaultMode::enter();
        assert_eq!(halve_smallest_normal(), 0x0040_0000);
        drop(inner);
        assert_eq!(halve_smallest_normal(), 0);
    }
}

/// Intel's cores take a microcode assist for a denormal, where AMD's and Arm's hardly slow down.
pub(crate) fn stalls_on_denormals() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        static IS_INTEL: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
            std::arch::x86_64::__cpuid(0).ebx == u32::from_le_bytes(*b"Genu")
        });
        *IS_INTEL
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}
