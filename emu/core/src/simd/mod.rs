//! The host's vector instructions.
//!
//! Arithmetic is left to the compiler, which vectorises a plain loop over 64 lanes well. [`Simd`]
//! holds only what it cannot find alone: masks, permutations, gathers, and sums that stay in
//! registers from one turn of a loop to the next.

/// Implements a `fused_` method by a level's instruction, on the vectors that make 16 lanes.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! fused {
    ($method:ident, $float:ty, $vectors:ty, |$a:ident, $b:ident, $c:ident| $instruction:expr) => {
        #[inline(always)]
        fn $method(self, a: [$float; 16], b: [$float; 16], c: [$float; 16]) -> [$float; 16] {
            // SAFETY: `self` proves the features, and the vectors hold just those 16 numbers.
            unsafe {
                let [a, b, mut c] =
                    std::mem::transmute::<[[$float; 16]; 3], [$vectors; 3]>([a, b, c]);
                for (index, sum) in c.iter_mut().enumerate() {
                    let ($a, $b, $c) = (a[index], b[index], *sum);
                    *sum = $instruction;
                }
                std::mem::transmute::<$vectors, [$float; 16]>(c)
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod level;
#[cfg(target_arch = "aarch64")]
mod neon;

pub use level::Level;
pub(crate) use level::{Routine, widely};

pub const LANES: usize = 64;

/// One dword for each lane.
pub type Lanes = [u32; LANES];

/// A quarter of a wave.
pub(crate) type Group = [u32; 16];

/// Builds an array in a loop that the compiler inlines and vectorises, as `from_fn` may not be.
#[inline(always)]
pub(crate) fn each_lane<T: Copy + Default>(mut value: impl FnMut(usize) -> T) -> [T; LANES] {
    let mut lanes = [T::default(); LANES];
    #[expect(clippy::needless_range_loop, reason = "less for the optimiser to undo")]
    for lane in 0..LANES {
        lanes[lane] = value(lane);
    }
    lanes
}

/// A value for each quarter of a wave. `array::map` may leave a call, which costs the tail call.
#[inline(always)]
pub(crate) fn each_quarter<T>(mut value: impl FnMut(usize) -> T) -> [T; 4] {
    [value(0), value(1), value(2), value(3)]
}

/// The numbers of the set bits of `mask`, lowest first.
#[inline(always)]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Calls `each` for the lanes of `mask`, in a plain counted loop if that is all of them.
#[inline(always)]
pub(crate) fn for_lanes(mask: u64, mut each: impl FnMut(usize)) {
    if mask == u64::MAX {
        for lane in 0..LANES {
            each(lane);
        }
    } else {
        for lane in lanes_of(mask) {
            each(lane);
        }
    }
}

#[inline(always)]
pub(crate) fn flag(set: bool) -> u32 {
    u32::from(set).wrapping_neg()
}

#[inline(always)]
pub(crate) fn groups(lanes: &Lanes) -> &[Group; 4] {
    lanes.as_chunks().0.first_chunk().expect("64 is 4 × 16")
}

#[inline(always)]
pub(crate) fn ungroup(groups: [Group; 4]) -> Lanes {
    *groups.as_flattened().first_chunk().expect("4 × 16 is 64")
}

/// A value of this type proves that the host has its instructions.
///
/// The default methods are the portable level, and define what the others must give.
pub(crate) trait Simd: Copy {
    /// Whether joining rows in order is so dear that [`crate::lanewise`] should take two lanes at a time instead.
    const PAIRS_LANES: bool = false;

    /// The bound for a loop over lanes that is compiled for every instruction. It must be [`LANES`].
    #[inline(always)]
    fn lane_count(self) -> usize {
        LANES
    }

    /// One bit for each lane, which holds a [`flag`].
    #[inline(always)]
    fn mask(self, flags: &Lanes) -> u64 {
        let bytes: [u8; LANES] = each_lane(|lane| flags[lane] as u8 & 1);
        let mut mask = 0;
        for (index, eight) in bytes.as_chunks().0.iter().enumerate() {
            // The product gathers the low bit of each byte in its top byte.
            let bits = u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            mask |= bits << (8 * index);
        }
        mask
    }

    /// Whether any bit of any lane is set. Cheaper than a [`Simd::mask`].
    #[inline(always)]
    fn any(self, values: &Lanes) -> bool {
        let mut all = 0;
        for value in values {
            all |= value;
        }
        all != 0
    }

    /// The same for the lanes of `mask`.
    #[inline(always)]
    fn any_of(self, values: &Lanes, mask: u64) -> bool {
        self.any(&self.chosen(values, mask, 0))
    }

    /// [`Simd::any_of`], quicker when every lane counts.
    #[inline(always)]
    fn any_active(self, values: &Lanes, mask: u64) -> bool {
        if mask == u64::MAX {
            self.any(values)
        } else {
            self.any_of(values, mask)
        }
    }

    /// The lanes of `mask`, and `otherwise` in the others.
    #[inline(always)]
    fn chosen(self, values: &Lanes, mask: u64, otherwise: u32) -> Lanes {
        let mut chosen = [otherwise; LANES];
        self.merge(&mut chosen, values, mask);
        chosen
    }

    /// The inverse of [`Simd::mask`].
    #[inline(always)]
    fn flags(self, mask: u64) -> Lanes {
        const BIT: Lanes = {
            let (mut bits, mut lane) = ([0; LANES], 0);
            while lane < LANES {
                bits[lane] = 1 << (lane % 32);
                lane += 1;
            }
            bits
        };
        let halves = [[mask as u32; 32], [(mask >> 32) as u32; 32]];
        let halves = halves.as_flattened();
        each_lane(|lane| flag(halves[lane] & BIT[lane] != 0))
    }

    /// Writes the lanes of `mask`, and may rewrite the others with their own values.
    #[inline(always)]
    fn merge(self, into: &mut Lanes, values: &Lanes, mask: u64) {
        let flags = self.flags(mask);
        *into = each_lane(|lane| values[lane] & flags[lane] | into[lane] & !flags[lane]);
    }

    /// [`Simd::merge`], quicker when every lane is written.
    #[inline(always)]
    fn write(self, into: &mut Lanes, values: &Lanes, mask: u64) {
        if mask == u64::MAX {
            *into = *values;
        } else {
            self.merge(into, values, mask);
        }
    }

    /// Unless `ORDERED`, the lanes may come in any order that [`Simd::split`] then undoes.
    #[inline(always)]
    fn join<const ORDERED: bool>(self, low: &Lanes, high: &Lanes) -> [u64; LANES] {
        each_lane(|lane| u64::from(low[lane]) | u64::from(high[lane]) << 32)
    }

    /// The low and the high halves.
    #[inline(always)]
    fn split<const ORDERED: bool>(self, wide: &[u64; LANES]) -> [Lanes; 2] {
        [
            each_lane(|lane| wide[lane] as u32),
            each_lane(|lane| (wide[lane] >> 32) as u32),
        ]
    }

    /// `table[index % 16]` for each index.
    #[inline(always)]
    fn permute_group(self, table: &Group, indices: &Group) -> Group {
        indices.map(|index| table[index as usize % 16])
    }

    /// `table[index % 64]` for each index.
    #[inline(always)]
    fn permute(self, table: &Lanes, indices: &Lanes) -> Lanes {
        each_lane(|lane| table[indices[lane] as usize % LANES])
    }

    /// Four of the eight bytes of each lane of `high:low`. A selector of 8 or more gives zero.
    #[inline(always)]
    fn pick_bytes(self, low: &Lanes, high: &Lanes, selectors: [u8; 4]) -> Lanes {
        let mut picked = [0; LANES];
        for (place, selector) in selectors.into_iter().enumerate() {
            let from = if selector < 4 { low } else { high };
            let (shift, kept) = (selector % 4 * 8, flag(selector < 8) & 0xff);
            for lane in 0..LANES {
                picked[lane] |= (from[lane] >> shift & kept) << (8 * place);
            }
        }
        picked
    }

    /// `a × b + c`, rounded once.
    #[inline(always)]
    fn fused_singles(self, a: [f32; 16], b: [f32; 16], c: [f32; 16]) -> [f32; 16] {
        std::array::from_fn(|lane| a[lane].mul_add(b[lane], c[lane]))
    }

    #[inline(always)]
    fn fused_doubles(self, a: [f64; 16], b: [f64; 16], c: [f64; 16]) -> [f64; 16] {
        std::array::from_fn(|lane| a[lane].mul_add(b[lane], c[lane]))
    }

    /// Hints that `lines` cache lines from `start`, which may be anywhere, will soon be used.
    #[inline(always)]
    fn prefetch(self, start: *const u8, lines: usize) {
        #[cfg(target_arch = "x86_64")]
        for line in 0..lines {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: every x86-64 has it, and it neither faults nor reads anything for the program.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(start.wrapping_add(64 * line).cast()) };
        }
        let _ = (start, lines);
    }

    /// The dwords at `base + offsets[lane]` for the lanes of `mask`, and zero for the others.
    ///
    /// # Safety
    /// Those offsets must be below 2³¹, and those dwords readable.
    #[inline(always)]
    unsafe fn gather(self, base: *const u8, offsets: &Lanes, mask: u64) -> Lanes {
        let mut values = [0; LANES];
        for lane in lanes_of(mask) {
            let at = base.wrapping_add(offsets[lane] as usize).cast::<u32>();
            // SAFETY: the caller vouches for the lanes of the mask.
            values[lane] = unsafe { at.read_unaligned() };
        }
        values
    }

    /// Consecutive dwords for the lanes of `mask`, and zero for the others.
    ///
    /// # Safety
    /// The dwords of those lanes must be readable.
    #[inline(always)]
    unsafe fn load_group(self, from: *const u32, mask: u16) -> Group {
        if mask == u16::MAX {
            // SAFETY: the caller vouches for all 16 lanes.
            return unsafe { from.cast::<Group>().read_unaligned() };
        }
        let mut values = [0; 16];
        for lane in lanes_of(mask.into()) {
            // SAFETY: the caller vouches for the lanes of the mask.
            values[lane] = unsafe { from.wrapping_add(lane).read_unaligned() };
        }
        values
    }

    /// Stores the lanes of `mask` to consecutive dwords, and never touches the others.
    ///
    /// # Safety
    /// The dwords of those lanes must be writable.
    #[inline(always)]
    unsafe fn store_group(self, to: *mut u32, values: &Group, mask: u16) {
        if mask == u16::MAX {
            // SAFETY: the caller vouches for all 16 lanes.
            return unsafe { to.cast::<Group>().write_unaligned(*values) };
        }
        for lane in lanes_of(mask.into()) {
            // SAFETY: the caller vouches for the lanes of the mask.
            unsafe { to.wrapping_add(lane).write_unaligned(values[lane]) };
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Portable;

/// The default methods as they are written, to be inlined.
#[derive(Clone, Copy)]
struct Plain;

impl Simd for Plain {}

/// With narrow vectors or none, loops that are unrolled and inlined into every handler would take
/// most of the build time, for the level that is least used.
impl Simd for Portable {
    #[inline(always)]
    fn lane_count(self) -> usize {
        std::hint::black_box(LANES).min(LANES) & !15
    }

    #[inline(never)]
    fn mask(self, flags: &Lanes) -> u64 {
        Plain.mask(flags)
    }

    #[inline(never)]
    fn any(self, values: &Lanes) -> bool {
        Plain.any(values)
    }

    #[inline(never)]
    fn flags(self, mask: u64) -> Lanes {
        Plain.flags(mask)
    }

    #[inline(never)]
    fn merge(self, into: &mut Lanes, values: &Lanes, mask: u64) {
        Plain.merge(into, values, mask);
    }

    #[inline(never)]
    fn write(self, into: &mut Lanes, values: &Lanes, mask: u64) {
        Plain.write(into, values, mask);
    }

    #[inline(never)]
    fn join<const ORDERED: bool>(self, low: &Lanes, high: &Lanes) -> [u64; LANES] {
        Plain.join::<true>(low, high)
    }

    #[inline(never)]
    fn split<const ORDERED: bool>(self, wide: &[u64; LANES]) -> [Lanes; 2] {
        Plain.split::<true>(wide)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The levels that use this method as it stands are those that a host may lack.
    #[test]
    fn bytes_are_picked_as_from_an_array() {
        let low = each_lane(|lane| 0x9e37_79b9u32.wrapping_mul(lane as u32 + 1));
        let high = low.map(|dword| !dword.rotate_left(5));
        for number in 0..9usize.pow(4) {
            let choices = [0, 1, 2, 3, 4, 5, 6, 7, 12];
            let selectors: [u8; 4] = [1, 9, 81, 729].map(|place| choices[number / place % 9]);
            let expected = each_lane(|lane| {
                let bytes = [low[lane].to_le_bytes(), high[lane].to_le_bytes()].concat();
                u32::from_le_bytes(selectors.map(|it| *bytes.get(usize::from(it)).unwrap_or(&0)))
            });
            assert_eq!(Plain.pick_bytes(&low, &high, selectors), expected);
        }
    }
}
