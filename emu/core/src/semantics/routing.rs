//! Which lane each lane reads under a DPP control or a swizzle pattern.

use gcnemu_isa_decode::{Dpp, DppControl, Generation};

use crate::simd::{LANES, each_lane};
use crate::wave::Row;

pub(crate) struct Routing {
    pub sources: Row,
    /// The lanes that have a source.
    pub connected: u64,
    /// The lanes that may be written.
    pub enabled: u64,
    /// Whether a lane whose source is missing or inactive gets zero, or else is not written.
    pub zero_fill: bool,
}

impl Routing {
    fn new(source: impl Fn(u32) -> Option<u32>, enabled: u64, zero_fill: bool) -> Routing {
        Routing {
            sources: Row(each_lane(|lane| source(lane as u32).unwrap_or(0))),
            connected: mask_where(|lane| source(lane).is_some()),
            enabled,
            zero_fill,
        }
    }

    pub fn dpp(dpp: Dpp) -> Routing {
        let enabled =
            |lane: u32| dpp.row_mask >> (lane / 16) & dpp.bank_mask >> (lane / 4 % 4) & 1 != 0;
        Routing::new(
            |lane| dpp_source(dpp.control, lane),
            mask_where(enabled),
            dpp.bound_ctrl,
        )
    }

    pub fn swizzle(pattern: u16, generation: Generation) -> Routing {
        let source =
            |lane: u32| lane & 32 | swizzle_source(pattern.into(), lane & 31, generation) & 31;
        Routing::new(|lane| Some(source(lane)), u64::MAX, true)
    }
}

fn mask_where(condition: impl Fn(u32) -> bool) -> u64 {
    (0..LANES as u32)
        .map(|lane| u64::from(condition(lane)) << lane)
        .sum()
}

fn in_quad(lane: u32, selectors: u32) -> u32 {
    lane & !3 | selectors >> (lane % 4 * 2) & 3
}

fn dpp_source(control: DppControl, lane: u32) -> Option<u32> {
    let (row, column) = (lane & !15, lane & 15);
    match control {
        DppControl::QuadPerm(selectors) => Some(in_quad(lane, selectors.into())),
        DppControl::RowShl(by) => (column + u32::from(by) < 16).then_some(lane + u32::from(by)),
        DppControl::RowShr(by) => column.checked_sub(by.into()).map(|column| row + column),
        DppControl::RowRor(by) => Some(row + column.wrapping_sub(by.into()) % 16),
        DppControl::WaveShl => (lane < 63).then_some(lane + 1),
        DppControl::WaveRol => Some((lane + 1) % 64),
        DppControl::WaveShr => lane.checked_sub(1),
        DppControl::WaveRor => Some((lane + 63) % 64),
        DppControl::RowMirror => Some(lane ^ 15),
        DppControl::RowHalfMirror => Some(lane ^ 7),
        DppControl::RowBcast15 => row.checked_sub(1),
        DppControl::RowBcast31 => (lane >= 32).then_some(31),
        DppControl::RowNewBcast(column) => Some(row + u32::from(column)),
    }
}

/// Within one half of the wave.
fn swizzle_source(pattern: u32, lane: u32, generation: Generation) -> u32 {
    let (low, middle, high) = (pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31);
    match pattern {
        ..0x8000 => (lane & low | middle) ^ high,
        0xe000.. if generation >= Generation::Gfx9 => {
            lane.reverse_bits() >> 27 >> low.count_ones() | lane & low
        }
        0xc000.. if generation >= Generation::Gfx9 => {
            let distance = if high & 1 != 0 {
                middle.wrapping_neg()
            } else {
                middle
            };
            lane & low | lane.wrapping_add(distance) & !low
        }
        _ => in_quad(lane, pattern),
    }
}
