//! An image in buffer 0, with its resource in `s[0:7]`.

use gcnemu_isa_decode::{Generation, Processor};

use super::EXEC;
use super::model::{Format, swizzle_bits};
use crate::harness::{Case, Wave};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    D1 = 8,
    D2 = 9,
    D3 = 10,
    D1Array = 12,
    D2Array = 13,
}

pub const KINDS: [Kind; 5] = [Kind::D1, Kind::D2, Kind::D3, Kind::D1Array, Kind::D2Array];

/// An array's view leaves out this many layers.
const HIDDEN_LAYERS: usize = 1;
const PITCH: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Picture {
    pub processor: Processor,
    pub kind: Kind,
    /// Width, height, and depth or layers.
    pub size: [usize; 3],
    pub format: Format,
    pub swizzle: &'static str,
}

impl Picture {
    /// Of `size`, only the sides that the kind has count.
    pub fn new(processor: Processor, kind: Kind, size: [usize; 3], format: Format) -> Picture {
        let size = match kind {
            Kind::D1 => [size[0], 1, 1],
            Kind::D1Array => [size[0], 1, size[2]],
            Kind::D2 => [size[0], size[1], 1],
            Kind::D3 | Kind::D2Array => size,
        };
        let swizzle = "xyzw";
        Picture {
            processor,
            kind,
            size,
            format,
            swizzle,
        }
    }

    pub fn swizzled(self, swizzle: &'static str) -> Picture {
        Picture { swizzle, ..self }
    }

    pub fn is_gfx9(self) -> bool {
        self.processor.generation() >= Generation::Gfx9
    }

    pub fn is_array(self) -> bool {
        matches!(self.kind, Kind::D1Array | Kind::D2Array)
    }

    /// The axes of the coordinates, in the order of the address, with any layer last.
    pub fn axes(self) -> &'static [usize] {
        match self.kind {
            Kind::D1 => &[0],
            Kind::D2 => &[0, 1],
            Kind::D1Array => &[0, 2],
            Kind::D3 | Kind::D2Array => &[0, 1, 2],
        }
    }

    /// Adds `da` for an array, in the place where the assembler wants it.
    pub fn modifiers(self, other: &str) -> String {
        match other {
            _ if !self.is_array() => other.into(),
            "d16" => "da d16".into(),
            _ => format!("{other} da"),
        }
    }

    fn first_layer(self) -> usize {
        if self.is_array() { HIDDEN_LAYERS } else { 0 }
    }

    pub fn offset(self, [x, y, z]: [usize; 3]) -> usize {
        (((z + self.first_layer()) * self.size[1] + y) * PITCH + x) * self.format.bytes()
    }

    /// The buffer ends with the last texel.
    pub fn case(self, code: impl AsRef<str>) -> Case {
        let last = self.offset(self.size.map(|side| side - 1));
        let name = format!("{:?} {:?} {}", self.kind, self.format, self.swizzle);
        let case = Case::new(code)
            .named(name)
            .buffer(last + self.format.bytes());
        case.given(move |wave| self.bind(wave))
    }

    pub fn bind(self, wave: &mut Wave) {
        let (address, (data, number)) = (wave.buffers[0].address, self.format.codes());
        let ([width, height, slices], first) = (
            self.size.map(|side| side as u32 - 1),
            self.first_layer() as u32,
        );
        let (tiling, last_layer) = match self.is_gfx9() {
            true => (0, 0),
            false => (8, if self.is_array() { first + slices } else { 0 }),
        };
        wave.exec = EXEC;
        wave.s[..8].copy_from_slice(&[
            (address >> 8) as u32,
            (address >> 40) as u32 | data << 20 | number << 26,
            width | height << 14,
            swizzle_bits(self.swizzle) | tiling << 20 | (self.kind as u32) << 28,
            (first + slices) | (PITCH as u32 - 1) << 13,
            first | last_layer << 13,
            0,
            0,
        ]);
    }
}

/// A 64 × 4 array of two layers and three levels, of `32` `FLOAT` texels that hold their index in memory.
pub struct Pyramid(pub Picture);

impl Pyramid {
    pub fn new(processor: Processor) -> Pyramid {
        Pyramid(Picture::new(
            processor,
            Kind::D2Array,
            [64, 4, 1],
            Format("32", "FLOAT"),
        ))
    }

    /// The view has only layer 1. The figures follow from the rules of AMD's address library.
    pub fn index(is_gfx9: bool, level: usize, x: usize, y: usize) -> usize {
        let (start, pitch) = match is_gfx9 {
            // A layer has 4 + 2 + 1 rows.
            true => [(448, 64), (704, 64), (832, 64)][level],
            // The levels have two layers of 256, 64 and 64 texels; the last is widened to fill 64.
            false => [(256, 64), (576, 32), (704, 64)][level],
        };
        start + y * pitch + x
    }

    pub fn case(self, code: &str) -> Case {
        let Pyramid(picture) = self;
        Case::new(code).buffer(4 * 896).given(move |wave| {
            picture.bind(wave);
            wave.s[3] |= 2 << 16;
            if picture.is_gfx9() {
                (wave.s[4], wave.s[5]) = (1 | 6 << 13, 1 | 2 << 28);
            }
            wave.buffers[0].bytes = (0..896)
                .flat_map(|index| (index as f32).to_le_bytes())
                .collect();
        })
    }
}

/// Puts the parts of a lane's address in the registers from `first` on, and returns the next.
pub fn put_address(wave: &mut Wave, lane: usize, first: usize, parts: &[u32], a16: bool) -> usize {
    let registers = parts.chunks(if a16 { 2 } else { 1 });
    let end = first + registers.len();
    for (register, parts) in (first..).zip(registers) {
        wave.v[register][lane] = parts[0]
            | if a16 {
                parts.get(1).unwrap_or(&0xdead) << 16
            } else {
                0
            };
    }
    end
}
