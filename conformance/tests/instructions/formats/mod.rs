//! Formatted buffers and images. Descriptors are put together here from the manuals' tables.

mod buffers;
mod images;
mod model;
mod picture;
mod sampling;

use gcnemu_conformance::full;
use gcnemu_isa_decode::Processor;

use crate::harness::{Case, has};

/// One of each generation, and gfx810, which alone in its generation packs D16 data.
pub const PROCESSORS: &[&str] = &[
    "gfx600", "gfx700", "gfx803", "gfx810", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950",
];

/// Leaves some lanes out of every case.
const EXEC: u64 = 0xffff_7fff_fffb_fffe;

pub fn cases(processor: Processor) -> Vec<Case> {
    let mut cases = buffers::cases(processor);
    if has(processor, "image_load") {
        cases.extend(images::cases(processor));
        cases.extend(sampling::cases(processor));
    }
    cases
}

/// Whether the processor is tried with every format. gfx7 has the most.
fn has_every_format(processor: Processor) -> bool {
    processor.name() == "gfx700" || full()
}

fn vgprs(first: usize, count: usize) -> String {
    format!("v[{first}:{}]", first + count - 1)
}
