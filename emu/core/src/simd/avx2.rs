//! AVX2: a wave is eight registers.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::{Group, Lanes, Simd};

#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    /// Being safe to call only where these features are enabled, this cannot give a false proof.
    #[target_feature(enable = "avx2,fma")]
    #[inline]
    pub(super) fn new() -> Self {
        Avx2(())
    }

    /// The low eight bits of `mask` in the sign bits of a vector.
    #[inline(always)]
    fn signs(self, mask: u64) -> __m256i {
        // SAFETY: `self` proves the feature.
        unsafe {
            let shifts = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
            _mm256_sllv_epi32(_mm256_set1_epi32(mask as i32), shifts)
        }
    }
}

#[inline(always)]
fn vectors(lanes: &Lanes) -> [__m256i; 8] {
    // SAFETY: both types are 256 bytes of plain integers.
    unsafe { transmute(*lanes) }
}

#[inline(always)]
fn lanes(vectors: [__m256i; 8]) -> Lanes {
    // SAFETY: both types are 256 bytes of plain integers.
    unsafe { transmute(vectors) }
}

impl Simd for Avx2 {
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
            let mask = self.signs(mask >> (8 * index));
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
                _mm256_maskload_epi32(from, self.signs(mask)),
                _mm256_maskload_epi32(from.wrapping_add(8), self.signs(mask >> 8)),
            ])
        }
    }
}
