//! Which code runs on which target.

use gcnemu_isa_decode::{Processor, Target};

/// Whether code built for one target may be used where another is wanted.
pub fn suits(built: Target, wanted: Target) -> bool {
    rank(built, wanted).is_some()
}

/// How well the code suits, least being best: the very processor before a generic one, and for a
/// mode that `wanted` leaves open, off before any before on.
pub fn rank(built: Target, wanted: Target) -> Option<[u8; 3]> {
    let mode = |built: Option<bool>, wanted: Option<bool>| match (built, wanted) {
        (None, _) => Some(1),
        (Some(on), None) => Some(if on { 2 } else { 0 }),
        (built, wanted) => (built == wanted).then_some(0),
    };
    let exact = built.processor == wanted.processor;
    if !exact && !members(built.processor).contains(&wanted.processor.name()) {
        return None;
    }
    Some([
        u8::from(!exact),
        mode(built.xnack, wanted.xnack)?,
        mode(built.sramecc, wanted.sramecc)?,
    ])
}

fn members(generic: Processor) -> &'static [&'static str] {
    match generic.name() {
        "gfx9-generic" => &["gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"],
        "gfx9-4-generic" => &["gfx942", "gfx950"],
        _ => &[],
    }
}
