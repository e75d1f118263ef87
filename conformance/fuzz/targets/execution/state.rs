//! The state that a wave starts from.
//!
//! Noise alone would make nearly every address fault, so bytes of the input pick from tables of
//! likely values: addresses about the ends of memory, descriptors, and floats of every kind.

use std::array::from_fn;
use std::sync::LazyLock;

use gcnemu_core::{
    Group, Level, NumberFormat, PRIVATE_APERTURE, Registers, SHARED_APERTURE, ScratchAbi, Source,
    Surface, SurfaceKind, Wrap, sampler_words,
};
use gcnemu_isa_decode::generate::Random;
use gcnemu_isa_decode::usage::{REGISTERS, SCC, VGPRS};
use gcnemu_isa_decode::{Generation, Processor, sgpr};

pub const CODE: u64 = 1 << 36;
pub const BUFFERS: [u64; 2] = [1 << 40, (2 << 40) - 512];
pub const HEADER_BYTES: usize = 64;

const SIZES: [usize; 8] = [4096, 4096, 1024, 1021, 256, 248, 8, 8192];

/// | Bytes | Meaning |
/// |---|---|
/// | 0 to 7 | Processor, level, sizes, EXEC, M0, SCC and MODE |
/// | 8 to 15 | Which values each pair of VGPRs gets, in turn |
/// | 16 to 31 | Likewise for eight SGPRs |
/// | 32 to 63 | Bits to flip in each eight SGPRs |
#[derive(Clone, Copy)]
pub struct Header<'a>(pub &'a [u8; HEADER_BYTES]);

impl Header<'_> {
    pub fn random(processor: u8, random: &mut Random) -> Vec<u8> {
        let mut bytes = vec![0; HEADER_BYTES];
        bytes[..32].fill_with(|| random.bits() as u8);
        bytes[0] = processor;
        bytes
    }

    fn pick<T: Copy>(self, byte: usize, shift: u8, choices: &[T]) -> T {
        choices[usize::from(self.0[byte] >> shift) % choices.len()]
    }

    pub fn processor(self) -> Processor {
        gcnemu_fuzz::processor(self.0[0])
    }

    /// Mostly the best.
    pub fn level(self) -> Level {
        let all = Level::available();
        all[self.pick(1, 0, &[0, 0, 0, 0, 0, 0, 1, 2]) % all.len()]
    }

    pub fn registers(self) -> Registers {
        let (sgprs, vgprs) = match self.0[1] >> 4 {
            0 => (24, 8),
            _ => (112, 256),
        };
        let has_agprs = self.processor().generation() >= Generation::Cdna1;
        Registers {
            sgprs,
            vgprs,
            agprs: if has_agprs { vgprs } else { 0 },
        }
    }

    pub fn buffer_bytes(self) -> usize {
        self.pick(2, 0, &SIZES)
    }

    pub fn lds_bytes(self) -> u32 {
        match self.0[7] >> 3 {
            // Seldom, since it takes longer to fill than the code takes to run.
            31 => 65536,
            _ => self.pick(2, 3, &[0, 256, 1024, 4096]),
        }
    }

    pub fn scratch_bytes(self) -> u32 {
        self.pick(2, 5, &[0, 0, 0, 0, 0, 0, 8, 16])
    }

    pub fn set(self, group: &mut Group) {
        let (bytes, generation) = (self.0, self.processor().generation());
        for pair in 0..(REGISTERS - usize::from(VGPRS)) / 2 {
            let rows = &PAIRS[usize::from(bytes[8 + pair % 8].wrapping_add((pair / 8) as u8))];
            for (half, row) in rows.iter().enumerate() {
                if let Some(lanes) = group.row_mut(0, VGPRS + (2 * pair + half) as u16) {
                    *lanes = *row;
                }
            }
        }
        let flips = bytes[32..].as_chunks().0;
        for (eight, &choice) in bytes[16..32].iter().enumerate() {
            for (index, word) in scalars(choice, generation).into_iter().enumerate() {
                let register = (8 * eight + index) as u16;
                group.set_scalar(0, register, word ^ u32::from_le_bytes(flips[index]));
            }
        }
        let some = Random::new(bytes[3].into()).bits();
        let exec = self.pick(
            3,
            0,
            &[!0, !0, !0, some, !0 >> (some % 64), 1 << (some % 64), !1, 0],
        );
        let m0 = self.pick(
            4,
            0,
            &[!0, !0, 0, 3, 1000, 0x10_0100, 0xf0fe, bytes[4].into()],
        );
        let scratch = ScratchAbi::new(generation, self.scratch_bytes()).flat_scratch_init;
        let scratch = match generation >= Generation::Gfx9 {
            true => scratch,
            false => [scratch[1], scratch[0]],
        };
        for (first, words) in [
            (sgpr::EXEC, &halves(exec)[..]),
            (sgpr::FLAT_SCRATCH, &scratch),
            (sgpr::M0, &[m0]),
            (SCC as u8, &[u32::from(bytes[5] & 1)]),
        ] {
            for (register, &word) in (u16::from(first)..).zip(words) {
                group.set_scalar(0, register, word);
            }
        }
        // Half the time the rounding is to nearest, which the vectorised handlers need.
        let mode = u32::from(bytes[6]) & self.pick(5, 1, &[0xf0, 0xff]);
        let flags = u32::from(bytes[7] & 3) << 8 | u32::from(bytes[7] & 4) << 21;
        group.set_mode(0, mode | flags);
        group.write_lds(0, noise(self.lds_bytes() as usize));
    }
}

pub fn noise(len: usize) -> &'static [u8] {
    static NOISE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let mut random = Random::new(1);
        Vec::from_iter((0..8192).flat_map(|_| number(&mut random).to_le_bytes()))
    });
    &NOISE[..len]
}

fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

/// Two singles, four halves or a double, often at an edge of their range.
fn number(random: &mut Random) -> u64 {
    let (bits, fraction) = random.pick(&[(16, 10), (32, 23), (32, 23), (64, 52)]);
    (0..64 / bits).fold(0, |all: u64, _| {
        let (top, noise) = ((1u64 << (bits - 1 - fraction)) - 1, random.bits());
        let near = top / 2 + noise % 16 - 4;
        let exponent = random.pick(&[0, 0, 1, top / 2, near, near, top - 1, top, noise & top]);
        let digits = random.pick(&[0, 0, 1, !0, 1 << (fraction - 1), noise >> 12, noise >> 58]);
        let sign = noise >> 11 & 1;
        all.unbounded_shl(bits)
            | sign << (bits - 1)
            | exponent << fraction
            | digits & ((1 << fraction) - 1)
    })
}

/// The start of some memory, or an offset; as it is, or so that `reach` bytes end near its end.
fn address(random: &mut Random, reach: u64) -> u64 {
    let [first, second] = BUFFERS;
    let bases = [
        first,
        first,
        second,
        0,
        0,
        0,
        SHARED_APERTURE,
        PRIVATE_APERTURE,
        CODE,
    ];
    let end = (random.pick(&SIZES) as u64).wrapping_sub(reach);
    let start = random
        .pick(&bases)
        .wrapping_add(random.pick(&[0, 0, 16, end]));
    start.wrapping_add_signed(random.pick(&[0, 0, 0, 0, 0, 4, -4, 1, -1]))
}

static PAIRS: LazyLock<Vec<[[u32; 64]; 2]>> = LazyLock::new(|| {
    let pair = |index: u64| {
        let random = &mut Random::new(index);
        let step: i64 = random.pick(&[0, 1, 2, 4, 4, 4, 8, 12, 16, 64, -4]);
        let (start, same) = (address(random, 64 * step.unsigned_abs()), number(random));
        let mut lanes: [u64; 64] = from_fn(|lane| match index % 8 {
            0..3 => start.wrapping_add_signed(step * lane as i64),
            3 => start.wrapping_add_signed(step * random.below(64) as i64),
            4 if index % 16 == 4 => same,
            4 => random.bits(),
            // Ordinary floats, since a NaN in any lane leaves the fast path.
            5 => random.bits() & 0x81ff_b3ff_81ff_b3ff | 0x3e00_2000_3e00_2000,
            _ => number(random),
        });
        if random.percent(15) {
            lanes[random.below(64)] = address(random, 4);
        }
        [0, 1].map(|half| lanes.map(|lane| halves(lane)[half]))
    };
    (0..256).map(pair).collect()
});

fn scalars(choice: u8, generation: Generation) -> [u32; 8] {
    let random = &mut Random::new(choice.into());
    if choice.is_multiple_of(8)
        && let Some(words) = image(random, generation)
    {
        return words;
    }
    let mut four = || match choice % 8 {
        0 | 1 => {
            let wrap = random.pick(&[Wrap::Repeat, Wrap::Mirror, Wrap::Edge, Wrap::Border]);
            sampler_words(wrap, random.percent(50), random.percent(50))
        }
        2 if random.percent(50) => ScratchAbi::new(generation, 0).buffer_resource,
        2..5 => {
            let [low, high] = halves(address(random, 256));
            let stride = random.pick(&[0, 0, 0, 4, 16, 0x8004]) << 16;
            let records = random.pick(&[!0, 0, 64, 256, 1024, 4096]);
            let format = random.bits() as u32 >> 8;
            [
                low,
                high | stride,
                records,
                random.pick(&[0x2_7fac, 0x7_7fac, format]),
            ]
        }
        5 => from_fn(|_| random.pick(&[0, 0, 1, 4, 16, 31, 64, 255])),
        _ => from_fn(|_| halves(number(random))[1]),
    };
    let words = [four(), four()];
    from_fn(|index| words[index / 4][index % 4])
}

fn image(random: &mut Random, generation: Generation) -> Option<[u32; 8]> {
    use {NumberFormat::*, SurfaceKind::*};
    let kind = random.pick(&[Buffer, D1, D2, D2, D3, D1Array, D2Array]);
    let limits = Surface::limits(kind);
    let surface = Surface {
        base: random.pick(&BUFFERS),
        kind,
        size: from_fn(|axis| random.pick(&[1, 4, 7, 16]).min(limits[axis])),
        widths: random.pick(&[&[8u8; 4][..], &[16; 2], &[32], &[32; 4], &[10, 10, 10, 2]]),
        number: random.pick(&[Unorm, Snorm, Uint, Sint, Float]),
        swizzle: [Source::X, Source::Y, Source::Z, Source::W],
    };
    surface.words(generation)
}
