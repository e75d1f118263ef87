//! AVX-512: a wave is four registers, and a quarter of EXEC is one mask register.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::{Group, LANES, Lanes, Simd};

#[derive(Clone, Copy)]
pub(super) struct Avx512(());

impl Avx512 {
    /// Being safe to call only where these features are enabled, this cannot give a false proof.
    #[target_feature(enable = "avx512f,avx512dq,avx512bw")]
    #[inline]
    pub(super) fn new() -> Self {
        Avx512(())
    }
}

/// An array of four, from an expression in the quarter's number.
macro_rules! quarters {
    (|$quarter:ident| $value:expr) => {
        quarters!($quarter, $value, 0 1 2 3)
    };
    ($quarter:ident, $value:expr, $($number:literal)*) => {
        [$({ let $quarter: usize = $number; $value }),*]
    };
}

#[inline(always)]
fn vectors(lanes: &Lanes) -> [__m512i; 4] {
    // SAFETY: both types are 256 bytes of plain integers.
    unsafe { transmute(*lanes) }
}

#[inline(always)]
fn lanes(vectors: [__m512i; 4]) -> Lanes {
    // SAFETY: both types are 256 bytes of plain integers.
    unsafe { transmute(vectors) }
}

#[inline(always)]
fn vector(group: Group) -> __m512i {
    // SAFETY: both types are 64 bytes of plain integers.
    unsafe { transmute(group) }
}

#[inline(always)]
fn group(vector: __m512i) -> Group {
    // SAFETY: both types are 64 bytes of plain integers.
    unsafe { transmute(vector) }
}

#[inline(always)]
fn part(mask: u64, quarter: usize) -> u16 {
    (mask >> (16 * quarter)) as u16
}

impl Simd for Avx512 {
    fused! { fused_singles, f32, [__m512; 1], |a, b, c| _mm512_fmadd_ps(a, b, c) }
    fused! { fused_doubles, f64, [__m512d; 2], |a, b, c| _mm512_fmadd_pd(a, b, c) }

    #[inline(always)]
    fn mask(self, flags: &Lanes) -> u64 {
        let flags = vectors(flags);
        // SAFETY: `self` proves the features.
        unsafe {
            let [a, b, c, d] = quarters!(|q| u32::from(_mm512_movepi32_mask(flags[q])));
            _mm512_kunpackd(_mm512_kunpackw(d, c).into(), _mm512_kunpackw(b, a).into())
        }
    }

    #[inline(always)]
    fn any(self, values: &Lanes) -> bool {
        let [a, b, c, d] = vectors(values);
        // SAFETY: `self` proves the features.
        unsafe {
            let all = _mm512_or_si512(_mm512_or_si512(a, b), _mm512_or_si512(c, d));
            _mm512_test_epi32_mask(all, all) != 0
        }
    }

    #[inline(always)]
    fn flags(self, mask: u64) -> Lanes {
        // SAFETY: `self` proves the features.
        lanes(unsafe { quarters!(|q| _mm512_movm_epi32(part(mask, q))) })
    }

    #[inline(always)]
    fn merge(self, into: &mut Lanes, values: &Lanes, mask: u64) {
        let (old, new) = (vectors(into), vectors(values));
        // SAFETY: `self` proves the features.
        let merged = unsafe { quarters!(|q| _mm512_mask_mov_epi32(old[q], part(mask, q), new[q])) };
        *into = lanes(merged);
    }

    #[inline(always)]
    fn join<const ORDERED: bool>(self, low: &Lanes, high: &Lanes) -> [u64; LANES] {
        let first = vector([0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23]);
        let second = vector([8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31]);
        let (low, high) = (vectors(low), vectors(high));
        // SAFETY: `self` proves the features, and both types are 512 bytes of plain integers.
        unsafe {
            transmute(quarters!(|q| match ORDERED {
                true => [
                    _mm512_permutex2var_epi32(low[q], first, high[q]),
                    _mm512_permutex2var_epi32(low[q], second, high[q]),
                ],
                false => [
                    _mm512_unpacklo_epi32(low[q], high[q]),
                    _mm512_unpackhi_epi32(low[q], high[q]),
                ],
            }))
        }
    }

    #[inline(always)]
    fn split<const ORDERED: bool>(self, wide: &[u64; LANES]) -> [Lanes; 2] {
        let even = vector([0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30]);
        let odd = vector([1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31]);
        macro_rules! halves {
            ($ordered:ident, $unordered:literal) => {
                // SAFETY: `self` proves the features, and both types are 128 bytes of plain numbers.
                lanes(quarters!(|q| unsafe {
                    let [a, b] = transmute::<[u64; 16], [__m512; 2]>(wide.as_chunks().0[q]);
                    _mm512_castps_si512(match ORDERED {
                        true => _mm512_permutex2var_ps(a, $ordered, b),
                        false => _mm512_shuffle_ps::<$unordered>(a, b),
                    })
                }))
            };
        }
        [halves!(even, 0x88), halves!(odd, 0xdd)]
    }

    #[inline(always)]
    fn pick_bytes(self, low: &Lanes, high: &Lanes, selectors: [u8; 4]) -> Lanes {
        let (low, high) = (vectors(low), vectors(high));
        // SAFETY: `self` proves the features.
        lanes(unsafe {
            let selectors = _mm512_set1_epi32(i32::from_le_bytes(selectors));
            let starts = _mm512_set4_epi32(0x0c0c_0c0c, 0x0808_0808, 0x0404_0404, 0);
            let indices = _mm512_or_si512(_mm512_and_si512(selectors, _mm512_set1_epi8(3)), starts);
            let is_low = _mm512_cmplt_epu8_mask(selectors, _mm512_set1_epi8(4));
            let is_either = _mm512_cmplt_epu8_mask(selectors, _mm512_set1_epi8(8));
            quarters!(|q| _mm512_mask_shuffle_epi8(
                _mm512_maskz_shuffle_epi8(is_either, high[q], indices),
                is_low,
                low[q],
                indices
            ))
        })
    }

    #[inline(always)]
    fn permute_group(self, table: &Group, indices: &Group) -> Group {
        // SAFETY: `self` proves the features.
        group(unsafe { _mm512_permutexvar_epi32(vector(*indices), vector(*table)) })
    }

    #[inline(always)]
    fn permute(self, table: &Lanes, indices: &Lanes) -> Lanes {
        let (table, indices) = (vectors(table), vectors(indices));
        // SAFETY: `self` proves the features.
        lanes(unsafe {
            quarters!(|q| _mm512_mask_blend_epi32(
                _mm512_test_epi32_mask(indices[q], _mm512_set1_epi32(32)),
                _mm512_permutex2var_epi32(table[0], indices[q], table[1]),
                _mm512_permutex2var_epi32(table[2], indices[q], table[3]),
            ))
        })
    }

    #[inline(always)]
    unsafe fn gather(self, base: *const u8, offsets: &Lanes, mask: u64) -> Lanes {
        let offsets = vectors(offsets);
        // SAFETY: `self` proves the features, and the caller vouches for the lanes of the mask.
        lanes(unsafe {
            let zero = _mm512_setzero_si512();
            quarters!(|q| _mm512_mask_i32gather_epi32::<1>(
                zero,
                part(mask, q),
                offsets[q],
                base.cast()
            ))
        })
    }

    #[inline(always)]
    unsafe fn load_group(self, from: *const u32, mask: u16) -> Group {
        // SAFETY: `self` proves the features, and the caller vouches for the lanes of the mask.
        group(unsafe { _mm512_maskz_loadu_epi32(mask, from.cast()) })
    }

    #[inline(always)]
    unsafe fn store_group(self, to: *mut u32, values: &Group, mask: u16) {
        // SAFETY: `self` proves the features, and the caller vouches for the lanes of the mask.
        unsafe { _mm512_mask_storeu_epi32(to.cast(), mask, vector(*values)) }
    }
}
