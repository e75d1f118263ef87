//! The ways in which a vector instruction can name a place, and the memories behind them.

use gcnemu_isa_decode::{Generation, Processor};

use super::{LDS_BYTES, PRIVATE_BASE, RAW, SHARED_BASE, resource};
use crate::harness::{Case, LANES, Wave};

/// Not a multiple of 4, so that a dword can straddle the end.
const GLOBAL_BYTES: usize = 2562;
const SCRATCH_BYTES: usize = 64;
const GDS_BASE: u32 = 1024;
/// Scratch and GDS are not part of a wave's state, so a case keeps a copy in the VGPRs from here on.
const MIRROR: usize = 16;
/// What the forms that have a scalar offset put in it.
const SCALAR_OFFSET: i64 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Global,
    Lds,
    Gds,
    Scratch,
}

impl Space {
    /// For scratch, of each lane.
    pub fn size(self) -> usize {
        match self {
            Space::Global => GLOBAL_BYTES,
            Space::Lds | Space::Gds => LDS_BYTES,
            Space::Scratch => SCRATCH_BYTES,
        }
    }

    pub fn byte(self, wave: &mut Wave, lane: usize, at: usize) -> &mut u8 {
        let (row, lane) = match self {
            Space::Global => return &mut wave.buffers[0].bytes[at],
            Space::Lds => return &mut wave.lds[at],
            Space::Gds => (at / 256, at / 4 % LANES),
            Space::Scratch => (at / 4, lane),
        };
        &mut bytemuck::bytes_of_mut(&mut wave.v[MIRROR + row][lane])[at % 4]
    }

    /// A case that has this memory.
    pub fn case(self, processor: Processor, code: &str) -> Case {
        let mirrored = |rows: usize, copy: &dyn Fn(usize) -> [String; 2]| {
            let (fill, read): (String, String) =
                (0..rows).map(|row| <(_, _)>::from(copy(row))).collect();
            let all = "s_mov_b64 s[92:93], exec; s_mov_b64 exec, -1";
            let some = "s_waitcnt 0; s_mov_b64 exec, s[92:93]";
            let text = format!("{all}; {fill} {some}; {code}; s_waitcnt 0; {all}; {read} {some}");
            Case::new(text).vgprs(MIRROR + rows)
        };
        match self {
            Space::Global => Case::new(code).buffer(GLOBAL_BYTES),
            Space::Lds => Case::new(code).lds(LDS_BYTES).given(|wave| wave.m0 = !0),
            Space::Gds => mirrored(LDS_BYTES / 256, &|row| {
                let (data, place) = (MIRROR + row, format!("offset:{} gds;", 256 * row));
                [
                    format!("ds_write_b32 v3, v{data} {place}"),
                    format!("ds_read_b32 v{data}, v3 {place}"),
                ]
            })
            .given(|wave| {
                wave.v[3] = std::array::from_fn(|lane| 4 * lane as u32);
                wave.m0 = GDS_BASE << 16 | LDS_BYTES as u32;
            }),
            Space::Scratch => mirrored(SCRATCH_BYTES / 4, &|row| {
                let (data, at) = (MIRROR + row, 4 * row);
                if processor.generation() >= Generation::Cdna3 {
                    [
                        format!("scratch_store_dword off, v{data}, off offset:{at};"),
                        format!("scratch_load_dword v{data}, off, off offset:{at};"),
                    ]
                } else {
                    ["store", "load"].map(|verb| {
                        format!("buffer_{verb}_dword v{data}, off, s[64:67], s68 offset:{at};")
                    })
                }
            })
            .scratch(SCRATCH_BYTES),
        }
    }
}

/// Its address is in v0 and v1, and in s0 to s4.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Flat(Space),
    Global,
    GlobalWithBase,
    Buffer,
    Buffer64,
    /// Through the resource that the kernel is given for its scratch.
    BufferScratch,
    ScratchByVgpr,
    ScratchBySgpr,
    ScratchByBoth,
    Share(Space),
}

impl Form {
    pub fn all(processor: Processor) -> Vec<Form> {
        use Generation::*;
        let forms = [
            (Form::Flat(Space::Global), Gfx7..=Cdna4),
            (Form::Flat(Space::Lds), Gfx7..=Cdna4),
            (Form::Flat(Space::Scratch), Gfx7..=Cdna4),
            (Form::Global, Gfx9..=Cdna4),
            (Form::GlobalWithBase, Gfx9..=Cdna4),
            (Form::Buffer, Gfx6..=Cdna4),
            (Form::Buffer64, Gfx6..=Gfx7),
            (Form::BufferScratch, Gfx6..=Cdna2),
            (Form::ScratchByVgpr, Gfx9..=Cdna4),
            (Form::ScratchBySgpr, Gfx9..=Cdna4),
            (Form::ScratchByBoth, Cdna3..=Cdna4),
            (Form::Share(Space::Lds), Gfx6..=Cdna4),
            (Form::Share(Space::Gds), Gfx6..=Cdna1),
        ];
        let present = forms.into_iter();
        let present = present.filter(|(_, chips)| chips.contains(&processor.generation()));
        present.map(|(form, _)| form).collect()
    }

    pub fn prefix(self) -> &'static str {
        match self {
            Form::Flat(_) => "flat",
            Form::Global | Form::GlobalWithBase => "global",
            Form::Buffer | Form::Buffer64 | Form::BufferScratch => "buffer",
            Form::ScratchByVgpr | Form::ScratchBySgpr | Form::ScratchByBoth => "scratch",
            Form::Share(_) => "ds",
        }
    }

    pub fn space(self) -> Space {
        match self {
            Form::Flat(space) | Form::Share(space) => space,
            Form::Global | Form::GlobalWithBase | Form::Buffer | Form::Buffer64 => Space::Global,
            _ => Space::Scratch,
        }
    }

    /// Whether hardware drops what lies outside. Elsewhere that is a bug in the kernel.
    pub fn is_range_checked(self) -> bool {
        self == Form::Buffer || matches!(self.space(), Space::Lds | Space::Gds)
    }

    /// An immediate offset that it can encode: a negative one, if there are such.
    pub fn offset(self, processor: Processor) -> i64 {
        match self {
            Form::Flat(_) if processor.generation() < Generation::Gfx9 => 0,
            Form::Global | Form::GlobalWithBase | Form::ScratchByVgpr => -20,
            _ => 12,
        }
    }

    /// The operands, given those that receive and those that supply data.
    pub fn operands(self, dst: Option<String>, data: Vec<String>) -> String {
        let (address, last) = match self {
            Form::Flat(_) => ("v[0:1]", ""),
            Form::Global => ("v[0:1]", ", off"),
            Form::GlobalWithBase => ("v0", ", s[0:1]"),
            Form::Buffer => ("v0", ", s[0:3], s4 offen"),
            Form::Buffer64 => ("v[0:1]", ", s[0:3], s4 addr64"),
            Form::BufferScratch => ("v0", ", s[64:67], s68 offen"),
            Form::ScratchByVgpr => ("v0", ", off"),
            Form::ScratchBySgpr => ("off", ", s4"),
            Form::ScratchByBoth => ("v0", ", s4"),
            Form::Share(_) => ("v0", ""),
        };
        let address = [address.to_owned()];
        let all: Vec<String> = if self.prefix() == "buffer" {
            data.into_iter().chain(dst).take(1).chain(address).collect()
        } else {
            dst.into_iter().chain(address).chain(data).collect()
        };
        all.join(", ") + last
    }

    /// Makes a lane's address, without the immediate offset, that of byte `at` of the memory.
    pub fn point(self, wave: &mut Wave, lane: usize, at: i64) {
        let start = wave.buffers.first().map_or(0, |buffer| buffer.address);
        let in_aperture = |base: u64| base | u64::from(at as u32);
        wave.s[4] = SCALAR_OFFSET as u32;
        let register = match self {
            Form::Flat(Space::Lds) => in_aperture(SHARED_BASE),
            Form::Flat(Space::Scratch) => in_aperture(PRIVATE_BASE),
            Form::Flat(_) | Form::Global => start.wrapping_add_signed(at),
            Form::GlobalWithBase => {
                wave.set_pair(0, start - 0x8000_0000);
                (at + 0x8000_0000) as u64
            }
            Form::Buffer => {
                let records = (GLOBAL_BYTES as i64 + SCALAR_OFFSET) as u32;
                let base = start.wrapping_add_signed(-SCALAR_OFFSET);
                wave.s[..4].copy_from_slice(&resource(base, 0, records, RAW));
                at as u64
            }
            Form::Buffer64 => {
                wave.s[..4].copy_from_slice(&resource(start - (3 << 32), 0, 0, RAW));
                (at - SCALAR_OFFSET + (3 << 32)) as u64
            }
            Form::ScratchBySgpr => return wave.s[4] = at as u32,
            Form::ScratchByBoth => (at - SCALAR_OFFSET) as u64,
            Form::BufferScratch | Form::ScratchByVgpr | Form::Share(_) => at as u64,
        };
        wave.set_wide(0, lane, register);
    }
}
