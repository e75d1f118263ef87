//! The offset of `ds_swizzle_b32`.

use std::fmt::Result;

use super::Printer;
use crate::Generation;

impl Printer<'_, '_> {
    pub fn swizzle(&mut self, offset: u16) -> Result {
        let pattern = match offset {
            0 => return Ok(()),
            1..0x8000 => bit_pattern(offset & 31, offset >> 5 & 31, offset >> 10 & 31),
            0x8000..0x8100 => {
                let [a, b, c, d] = [0, 2, 4, 6].map(|shift| offset >> shift & 3);
                format!("QUAD_PERM,{a},{b},{c},{d}")
            }
            0xe000.. if self.generation >= Generation::Gfx9 => format!("FFT,{}", offset & 31),
            0xc000.. if self.generation >= Generation::Gfx9 => {
                format!("ROTATE,{},{}", offset >> 10 & 1, offset >> 5 & 31)
            }
            _ => return self.number("offset", offset),
        };
        write!(self.out, " offset:swizzle({pattern})")
    }
}

fn bit_pattern(and: u16, or: u16, xor: u16) -> String {
    let group = 32 - and;
    if (and, or) == (31, 0) && xor.is_power_of_two() {
        format!("SWAP,{xor}")
    } else if (and, or) == (31, 0) && xor > 0 && (xor + 1).is_power_of_two() {
        format!("REVERSE,{}", xor + 1)
    } else if group > 1 && group.is_power_of_two() && or < group && xor == 0 {
        format!("BROADCAST,{group},{or}")
    } else {
        // Each bit of the lane number is cleared, preserved, inverted or set.
        let (from_zero, from_one) = (or ^ xor, (and | or) ^ xor);
        let letter = |n: u16| {
            ['0', 'p', 'i', '1'][usize::from((from_zero >> n & 1) * 2 + (from_one >> n & 1))]
        };
        format!(
            "BITMASK_PERM,\"{}\"",
            (0..5).rev().map(letter).collect::<String>()
        )
    }
}
