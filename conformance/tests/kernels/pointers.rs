//! Program-scope globals, calls and generic pointers, in linked and unlinked objects.

use gcnemu::Argument;
use gcnemu_conformance::{TARGETS, Trial, at, same};

use crate::suite::{Loaded, Outcome, Suite, checks, each};

static SUITE: Suite = Suite {
    name: "pointers",
    source: include_str!("pointers.cl"),
    checks: checks![
        globals,
        recursion,
        function_pointers,
        struct_through_stack,
        generic_pointers
    ],
};

const ITEMS: u32 = 300;
const GROUP: u32 = 100;

pub fn trials() -> Vec<Trial> {
    let builds = ["-O0", "-O2", "-O2 -c", "-O2 -mcode-object-version=4"];
    let targets = TARGETS.iter().filter(|target| target.flat);
    targets
        .flat_map(|target| {
            target
                .sample(builds.map(|build| SUITE.trial(target, &format!("-cl-std=CL2.0 {build}"))))
        })
        .collect()
}

fn run(loaded: &mut Loaded, kernel: &str) -> gcnemu::Result<Vec<u32>> {
    loaded.map(kernel, (ITEMS, GROUP), vec![])
}

fn globals(loaded: &mut Loaded) -> Outcome {
    let after = |writes: u32| {
        each(ITEMS, |id| {
            let ends = [2, if writes == 0 { 19 } else { 23 }, 299 * writes];
            let letter = [b"wave", b"lane", b"exec"][id as usize % 3][id as usize % 4];
            let link = [100, 300, 200][id as usize % 5 % 3];
            ends[id as usize % 3] + link + 1000 * u32::from(letter) + writes * (id + ITEMS)
        })
    };
    same(&run(loaded, "read_globals")?, &after(0)).map_err(at("at first"))?;
    run(loaded, "write_globals")?;
    run(loaded, "write_globals")?;
    same(&run(loaded, "read_globals")?, &after(2)).map_err(at("after writes"))?;
    loaded.module = loaded.gpu.load(loaded.code)?;
    same(&run(loaded, "read_globals")?, &after(0)).map_err(at("in a second module"))
}

fn recursion(loaded: &mut Loaded) -> Outcome {
    fn descend(depth: u32, above: &mut u32) -> u32 {
        let mut here = [*above + depth, *above * 3];
        let below = match depth {
            0 => 1,
            _ => descend(depth - 1, &mut here[depth as usize & 1]),
        };
        *above += 1;
        below * 5 + here[0] + here[1]
    }
    let fibonacci = |n| (0..n).fold((0, 1), |(a, b), _| (b, a + b)).0;
    let want = each(ITEMS, |id| {
        fibonacci(id % 11) + descend(id % 7, &mut { id })
    });
    same(&run(loaded, "recurse")?, &want)
}

fn function_pointers(loaded: &mut Loaded) -> Outcome {
    let want = each(ITEMS, |id| {
        let step =
            |which: u32, x: u32| [2 * x, x.wrapping_mul(x), x + id % GROUP][which as usize % 3];
        step(id / GROUP, step(id, id))
    });
    same(&run(loaded, "call_pointers")?, &want)
}

fn struct_through_stack(loaded: &mut Loaded) -> Outcome {
    let want = each(ITEMS, |id| (id..=id + id % 40).sum::<u32>() + id + 39);
    same(&run(loaded, "pass_struct")?, &want)
}

fn generic_pointers(loaded: &mut Loaded) -> Outcome {
    let want = each(ITEMS, |id| {
        let mut v = [1u32, 2, 3, 4].map(|n| n * 0x0101_0101 + id);
        v[id as usize % 16 / 4] &= !(0xff << (id % 4 * 8));
        v[3] += 0x1_0000;
        (v[0] ^ v[3]) + 7 * v[3] + v[1] + id % 3 + 1
    });
    let far = Argument::Buffer(loaded.zeros::<[u32; 4]>(ITEMS as usize)?);
    same(
        &loaded.map::<u32>("generic_pointers", (ITEMS, GROUP), vec![far])?,
        &want,
    )
}
