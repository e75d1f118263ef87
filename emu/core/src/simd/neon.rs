//! NEON, which every aarch64 host has: the compiler already uses it for the portable loops.

use std::arch::aarch64::*;
use std::mem::transmute;

use super::{Group, Lanes, Simd};

#[derive(Clone, Copy)]
pub(super) struct Neon;

impl Simd for Neon {
    fused! { fused_singles, f32, [float32x4_t; 4], |a, b, c| vfmaq_f32(c, a, b) }
    fused! { fused_doubles, f64, [float64x2_t; 8], |a, b, c| vfmaq_f64(c, a, b) }

    #[inline(always)]
    fn mask(self, flags: &Lanes) -> u64 {
        // SAFETY: aarch64 has NEON, and both types are 256 bytes of plain integers.
        unsafe {
            let flags: [[uint16x8_t; 4]; 4] = transmute(*flags);
            let weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
            let [a, b, c, d] = flags.map(|[a, b, c, d]| {
                let low = vreinterpretq_u8_u16(vuzp1q_u16(a, b));
                let high = vreinterpretq_u8_u16(vuzp1q_u16(c, d));
                vandq_u8(vuzp1q_u8(low, high), weights)
            });
            let sums = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
            vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)))
        }
    }

    #[inline(always)]
    fn permute_group(self, table: &Group, indices: &Group) -> Group {
        // SAFETY: aarch64 has NEON, and all the types are 64 bytes of plain integers.
        unsafe {
            let table: uint8x16x4_t = transmute(*table);
            let indices: [uint32x4_t; 4] = transmute(*indices);
            transmute(indices.map(|indices| {
                let dwords = vandq_u32(indices, vdupq_n_u32(15));
                let bytes = vmlaq_n_u32(vdupq_n_u32(0x0302_0100), dwords, 0x0404_0404);
                vqtbl4q_u8(table, vreinterpretq_u8_u32(bytes))
            }))
        }
    }
}
