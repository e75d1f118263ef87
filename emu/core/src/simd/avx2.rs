//! AVX2: a wave is eight registers.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::{Group, LANES, Lanes, Simd};

#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    /// Being safe to call only where these features are enabled, this cannot give a false proof.
    #[target_feature(enable = "avx2,fma")]
    #[inline]
    pub(super) fn new() -> Self {
        Avx2(())
    }

    /// Bits `8 × eighth` and up of `mask`, in the sign bits of a vector.
    #[inline(always)]
    fn signs(self, mask: u64, eighth: usize) -> __m256i {
        // SAFETY: `self` proves the feature.
        unsafe {
            let shifts = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
            let shifts = _mm256_sub_epi32(shifts, _mm256_set1_epi32(8 * (eighth % 4) as i32));
            _mm256_sllv_epi32(
                _mm256_set1_epi32((mask >> (eighth / 4 * 32)) as i32),
                shifts,
            )
        }
    }

    #[inline(always)]
    fn blend(self, old: __m256i, new: __m256i, signs: __m256i) -> __m256i {
        // SAFETY: `self` proves the feature.
        unsafe {
            let (old, new) = (_mm256_castsi256_ps(old), _mm256_castsi256_ps(new));
            _mm256_castps_si256(_mm256_blendv_ps(old, new, _mm256_castsi256_ps(signs)))
        }
    }

    /// Swaps lanes 2 and 3 with 4 and 5, which joining and splitting within halves also does.
    #[inline(always)]
    fn crossed<const ORDERED: bool>(self, vector: __m256i) -> __m256i {
        if ORDERED {
            // SAFETY: `self` proves the feature.
            unsafe { _mm256_permute4x64_epi64::<0xd8>(vector) }
        } else {
            vector
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Unaligned(__m256i);

/// An array of eight, from an expression in the eighth's number.
macro_rules! eighths {
    (|$eighth:ident| $value:expr) => {
        eighths!($eighth, $value, 0 1 2 3 4 5 6 7)
    };
    ($eighth:ident, $value:expr, $($number:literal)*) => {
        [$({ let $eighth: usize = $number; $value }),*]
    };
}

/// Unlike a copy of the whole array, these never become a call.
#[inline(always)]
fn load(lanes: &Lanes, eighth: usize) -> __m256i {
    // SAFETY: both types are 32 bytes of plain integers.
    unsafe { transmute(lanes.as_chunks::<8>().0[eighth]) }
}

#[inline(always)]
fn store(lanes: &mut Lanes, eighth: usize, vector: __m256i) {
    // SAFETY: as in `load`.
    lanes.as_chunks_mut::<8>().0[eighth] = unsafe { transmute::<__m256i, [u32; 8]>(vector) };
}

#[inline(always)]
fn vectors(lanes: &Lanes) -> [__m256i; 8] {
    eighths!(|eighth| load(lanes, eighth))
}

#[inline(always)]
fn lanes(vectors: [__m256i; 8]) -> Lanes {
    // SAFETY: both types are 256 bytes of plain integers.
    unsafe { transmute(vectors) }
}

impl Simd for Avx2 {
    const PAIRS_LANES: bool = true;

    fused! { fused_singles, f32, [__m256; 2], |a, b, c| _mm256_fmadd_ps(a, b, c) }
    fused! { fused_doubles, f64, [__m256d; 4], |a, b, c| _mm256_fmadd_pd(a, b, c) }

    #[inline(always)]
    fn mask(self, flags: &Lanes) -> u64 {
        let flags = vectors(flags);
        let mut mask = 0;
        for (half, [a, b, c, d]) in flags.as_chunks().0.iter().enumerate() {
            // SAFETY: `self` proves the feature.
            let bits = unsafe {
                let bytes =
                    _mm256_packs_epi16(_mm256_packs_epi32(*a, *b), _mm256_packs_epi32(*c, *d));
                let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
                _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(bytes, order))
            };
            mask |= u64::from(bits as u32) << (32 * half);
        }
        mask
    }

    #[inline(always)]
    fn any(self, values: &Lanes) -> bool {
        let [a, b, c, d, e, f, g, h] = vectors(values);
        // SAFETY: `self` proves the feature.
        unsafe {
            let low = _mm256_or_si256(_mm256_or_si256(a, b), _mm256_or_si256(c, d));
            let high = _mm256_or_si256(_mm256_or_si256(e, f), _mm256_or_si256(g, h));
            let all = _mm256_or_si256(low, high);
            _mm256_testz_si256(all, all) == 0
        }
    }

    #[inline(always)]
    fn chosen(self, values: &Lanes, mask: u64, otherwise: u32) -> Lanes {
        // SAFETY: `self` proves the feature.
        let otherwise = unsafe { _mm256_set1_epi32(otherwise as i32) };
        lanes(eighths!(|at| self.blend(
            otherwise,
            load(values, at),
            self.signs(mask, at)
        )))
    }

    #[inline(always)]
    fn flags(self, mask: u64) -> Lanes {
        // SAFETY: `self` proves the feature.
        lanes(unsafe { eighths!(|at| _mm256_srai_epi32::<31>(self.signs(mask, at))) })
    }

    #[inline(always)]
    fn merge(self, into: &mut Lanes, values: &Lanes, mask: u64) {
        eighths!(|at| {
            // SAFETY: the lanes are eight vectors. Being volatile keeps the read and the write
            // from becoming a masked store, which is slow on AMD.
            let old = unsafe { into.as_ptr().cast::<Unaligned>().add(at).read_volatile().0 };
            store(
                into,
                at,
                self.blend(old, load(values, at), self.signs(mask, at)),
            )
        });
    }

    #[inline(always)]
    fn write(self, into: &mut Lanes, values: &Lanes, mask: u64) {
        if mask == u64::MAX {
            eighths!(|at| store(into, at, load(values, at)));
        } else {
            self.merge(into, values, mask);
        }
    }

    #[inline(always)]
    fn join<const ORDERED: bool>(self, low: &Lanes, high: &Lanes) -> [u64; LANES] {
        // SAFETY: `self` proves the feature, and both types are 512 bytes of plain integers.
        unsafe {
            transmute(eighths!(|at| {
                let low = self.crossed::<ORDERED>(load(low, at));
                let high = self.crossed::<ORDERED>(load(high, at));
                [
                    _mm256_unpacklo_epi32(low, high),
                    _mm256_unpackhi_epi32(low, high),
                ]
            }))
        }
    }

    #[inline(always)]
    fn split<const ORDERED: bool>(self, wide: &[u64; LANES]) -> [Lanes; 2] {
        macro_rules! halves {
            ($picks:literal) => {
                // SAFETY: `self` proves the feature, and both types are 64 bytes of plain numbers.
                lanes(eighths!(|at| unsafe {
                    let [a, b] = transmute::<[u64; 8], [__m256; 2]>(wide.as_chunks().0[at]);
                    self.crossed::<ORDERED>(_mm256_castps_si256(_mm256_shuffle_ps::<$picks>(a, b)))
                }))
            };
        }
        [halves!(0x88), halves!(0xdd)]
    }

    #[inline(always)]
    fn pick_bytes(self, low: &Lanes, high: &Lanes, selectors: [u8; 4]) -> Lanes {
        // SAFETY: `self` proves the feature.
        unsafe {
            // The host's shuffle gives zero for an index with its top bit set.
            let selectors = _mm256_set1_epi32(i32::from_le_bytes(selectors));
            let starts = _mm256_setr_epi32(
                0,
                0x0404_0404,
                0x0808_0808,
                0x0c0c_0c0c,
                0,
                0x0404_0404,
                0x0808_0808,
                0x0c0c_0c0c,
            );
            let indices = _mm256_or_si256(_mm256_and_si256(selectors, _mm256_set1_epi8(3)), starts);
            let sources = _mm256_and_si256(selectors, _mm256_set1_epi8(!3));
            let is_low = _mm256_cmpeq_epi8(sources, _mm256_setzero_si256());
            let is_high = _mm256_cmpeq_epi8(sources, _mm256_set1_epi8(4));
            let nothing = _mm256_set1_epi8(-1);
            let from_low = _mm256_blendv_epi8(nothing, indices, is_low);
            let from_high = _mm256_blendv_epi8(nothing, indices, is_high);
            lanes(eighths!(|at| _mm256_or_si256(
                _mm256_shuffle_epi8(load(low, at), from_low),
                _mm256_shuffle_epi8(load(high, at), from_high)
            )))
        }
    }

    #[inline(always)]
    fn permute_group(self, table: &Group, indices: &Group) -> Group {
        // SAFETY: `self` proves the feature, and all the types are 64 bytes of plain numbers.
        unsafe {
            let [low, high]: [__m256; 2] = transmute(*table);
            let mut halves: [__m256i; 2] = transmute(*indices);
            for half in &mut halves {
                *half = _mm256_castps_si256(_mm256_blendv_ps(
                    _mm256_permutevar8x32_ps(low, *half),
                    _mm256_permutevar8x32_ps(high, *half),
                    _mm256_castsi256_ps(_mm256_slli_epi32::<28>(*half)),
                ));
            }
            transmute(halves)
        }
    }

    #[inline(always)]
    unsafe fn gather(self, base: *const u8, offsets: &Lanes, mask: u64) -> Lanes {
        let mut eighths = vectors(offsets);
        for (index, eighth) in eighths.iter_mut().enumerate() {
            let mask = self.signs(mask, index);
            // SAFETY: `self` proves the feature, and the caller vouches for the lanes of the mask.
            *eighth = unsafe {
                _mm256_mask_i32gather_epi32::<1>(_mm256_setzero_si256(), base.cast(), *eighth, mask)
            };
        }
        lanes(eighths)
    }

    #[inline(always)]
    unsafe fn load_group(self, from: *const u32, mask: u16) -> Group {
        let (from, mask) = (from.cast::<i32>(), u64::from(mask));
        // SAFETY: `self` proves the feature, and the caller vouches for the lanes of the mask.
        unsafe {
            transmute([
                _mm256_maskload_epi32(from, self.signs(mask, 0)),
                _mm256_maskload_epi32(from.wrapping_add(8), self.signs(mask, 1)),
            ])
        }
    }
}
