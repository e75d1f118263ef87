//! The values of inline constants and of `s_waitcnt`'s immediate.

use crate::{Generation, InlineFloat, Processor};

impl InlineFloat {
    /// In the order of their operand codes.
    pub const ALL: [InlineFloat; 9] = {
        use InlineFloat::*;
        [
            Half,
            MinusHalf,
            One,
            MinusOne,
            Two,
            MinusTwo,
            Four,
            MinusFour,
            InverseTwoPi,
        ]
    };

    pub const fn f16_bits(self) -> u16 {
        [
            0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118,
        ][self as usize]
    }

    /// 1/2π is cut short, not rounded.
    pub const fn bf16_bits(self) -> u16 {
        (self.f32_bits() >> 16) as u16
    }

    pub const fn f32_bits(self) -> u32 {
        (f64::from_bits(self.f64_bits()) as f32).to_bits()
    }

    pub const fn f64_bits(self) -> u64 {
        // The hardware's 1/2π is one unit in the last place below the nearest double.
        let inverse_two_pi = f64::from_bits(0x3fc4_5f30_6dc9_c882);
        [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, inverse_two_pi][self as usize].to_bits()
    }
}

/// How many operations of each kind `s_waitcnt` lets remain outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitCounts {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl WaitCounts {
    pub fn decode(processor: Processor, simm16: u16) -> WaitCounts {
        let vm_high = if processor.generation() >= Generation::Gfx9 {
            simm16 >> 14
        } else {
            0
        };
        WaitCounts {
            vm: (vm_high << 4 | simm16 & 15) as u8,
            exp: (simm16 >> 4 & 7) as u8,
            lgkm: (simm16 >> 8 & 15) as u8,
        }
    }

    /// The largest counts, which wait for nothing.
    pub fn most(processor: Processor) -> WaitCounts {
        WaitCounts::decode(processor, u16::MAX)
    }
}
