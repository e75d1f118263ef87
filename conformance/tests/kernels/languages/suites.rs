//! Kernels whose meaning a translation could easily change.

use gcnemu::Argument;
use gcnemu_conformance::same;

use crate::suite::{Loaded, Outcome, Suite, checks, each};

const ITEMS: u32 = 300;
const GROUP: u32 = 100;

pub static POINTERS: Suite = Suite {
    name: "pointers",
    source: include_str!("pointers.cl"),
    checks: checks![structs_by_value, address_spaces, generic_pointers],
};

pub static COLLECTIVES: Suite = Suite {
    name: "collectives",
    source: include_str!("collectives.cl"),
    checks: checks![collectives, media],
};

pub static STANDARD_COLLECTIVES: Suite = Suite {
    checks: checks![collectives],
    ..COLLECTIVES
};

pub static CONSTRUCTORS: Suite = Suite {
    name: "constructors",
    source: "
        global uint order;
        template <uint digit> struct Step {
            uint seen;
            Step() { seen = order = 10 * order + digit; }
        };
        Step<1> first;
        Step<2> second;
        Step<3> third;
        kernel void k(global uint *out) { *out = 1000 * second.seen + order; }
    ",
    checks: checks![constructors_run_once],
};

fn constructors_run_once(loaded: &mut Loaded) -> Outcome {
    let names = Vec::from_iter(loaded.code.kernels().iter().map(|kernel| &*kernel.name));
    same(&names, &["k"])?;
    same(&loaded.map::<u32>("k", (1, 1), vec![])?, &[12123])?;
    same(&loaded.map::<u32>("k", (1, 1), vec![])?, &[12123])
}

fn structs_by_value(loaded: &mut Loaded) -> Outcome {
    let record: [u32; 8] = [3, 0, 0, 500, 10, 20, 30, 0];
    for (kernel, extra) in [("by_value", 0), ("calls_kernel", 3)] {
        let arguments = [vec![4], bytemuck::bytes_of(&record).to_vec()].map(Argument::Value);
        let want = each(ITEMS, |id| 20 * (id % 3 + 1) + id + 500 + 7 + extra);
        same(
            &loaded.map::<u32>(kernel, (ITEMS, GROUP), arguments.into())?,
            &want,
        )?;
    }
    Ok(())
}

fn address_spaces(loaded: &mut Loaded) -> Outcome {
    let factor = Argument::Buffer(loaded.gpu.upload(&[1000])?);
    let want = each(ITEMS, |id| {
        let (first, which) = (id - id % GROUP, id % 3);
        let near = [first, 7, first + 99 - id % GROUP][which as usize];
        near + (which + id % 2) * id + which + 1 + 1000 * (id % 4).pow(2) + id + 1
    });
    same(
        &loaded.map::<u32>("address_spaces", (ITEMS, GROUP), vec![factor])?,
        &want,
    )
}

fn generic_pointers(loaded: &mut Loaded) -> Outcome {
    let want = each(ITEMS, |id| [140, 201, 302][id as usize % 3]);
    same(
        &loaded.map::<u32>("generic_pointers", (ITEMS, GROUP), vec![])?,
        &want,
    )
}

fn collectives(loaded: &mut Loaded) -> Outcome {
    let count = loaded.zeros::<u32>(1)?;
    let want = each(ITEMS, |id| {
        let (group, wave) = (id - id % GROUP, id % GROUP / 64);
        let (start, size) = (group + 64 * wave, [64, 36][wave as usize]);
        let of_wave = (start..=id).sum::<u32>() + start + size - 1 + start + 3 + size + 1000 * wave;
        let of_group = (group..id).sum::<u32>() + group + group + 70;
        of_wave + of_group + u32::from(group == 100) + u32::from(start == 0)
    });
    same(
        &loaded.map::<u32>("collectives", (ITEMS, GROUP), vec![count.into()])?,
        &want,
    )?;
    same(&loaded.gpu.download::<u32>(count)?, &[ITEMS])
}

fn media(loaded: &mut Loaded) -> Outcome {
    let want = each(ITEMS, |id| {
        16 * id + (id >> 2 & 7) + id % 256 + id / 256 + id.clamp(10, 20)
    });
    same(&loaded.map::<u32>("media", (ITEMS, GROUP), vec![])?, &want)
}
