//! Seeded values for registers, drawn so that small differences between instructions show.

use gcnemu_isa_decode::generate::Random;

/// Limits of integers; then zeros, infinities, NaNs and denormals of each float type.
const EDGES: &[u32] = &[
    0,
    1,
    0x7f,
    0x80,
    0xff,
    0x7fff,
    0x8000,
    0xffff,
    0x7fff_ffff,
    0x8000_0000,
    0xffff_ffff,
    0x7c00_fc00,
    0x7e00_7d00,
    0x7f80_0000,
    0xff80_0000,
    0x7fc0_0000,
    0x7fa0_0001,
    0x0040_0000,
    0x3f80_0000,
    0x3c00_3c00,
    0x7ff0_0000,
    0xfff8_0000,
];

/// Of neither half, of each, and of both.
const SIGNS: [u32; 4] = [0, 0x8000, 0x8000_0000, 0x8000_8000];

pub fn below(random: &mut Random, bound: u32) -> u32 {
    random.below(bound as usize) as u32
}

/// For EXEC and VCC: mostly many lanes, sometimes one or none.
pub fn mask(random: &mut Random) -> u64 {
    match random.below(16) {
        0 => 0,
        1 => 1 << random.below(64),
        2..8 => random.bits(),
        _ => u64::MAX,
    }
}

/// The kind of values that one state has.
#[derive(Clone, Copy)]
pub enum Palette {
    Bits,
    /// Of ordinary size, whether read as 16-, 32- or 64-bit floats.
    Floats,
    /// Shift counts, lane numbers and indices.
    Small,
    Edges,
    /// So few that operands are often equal, to each other and to the instructions' constants.
    Few([u32; 4]),
}

impl Palette {
    pub fn choose(state: u32, constants: &[u32], random: &mut Random) -> Palette {
        match state % 6 {
            0 => Palette::Floats,
            1 => Palette::Bits,
            2 => Palette::Small,
            3 => Palette::Edges,
            _ => {
                let other = random.pick(EDGES);
                let constant = random.pick(if constants.is_empty() {
                    EDGES
                } else {
                    constants
                });
                let near = constant.wrapping_add(random.pick(&[1, u32::MAX]));
                let moved = constant.rotate_left(8 * below(random, 4));
                let sign = random.pick(&SIGNS);
                let third = random.pick(&[other, near, u32::MAX]);
                Palette::Few([0, constant, third, moved ^ sign])
            }
        }
    }

    pub fn draw(self, random: &mut Random) -> u32 {
        match self {
            Palette::Bits => random.bits() as u32,
            Palette::Floats => (random.bits() as u32 & 0x87ff_87ff) + 0x3b00_3b00,
            Palette::Small => below(random, 66),
            Palette::Edges => random.pick(EDGES) ^ random.pick(&SIGNS) & random.pick(&SIGNS),
            Palette::Few(values) => random.pick(&values),
        }
    }
}
