//! Source variables of a kernel that has run, against what its source gives them.

use gcnemu_expression::{Expression, Format, Place, Space, locals};
use pretty_assertions::assert_eq;

use crate::builds::{Build, Outcome};
use crate::snapshot::{self, Snapshot};

/// Expressions, and their texts in lane [`LANE`].
type Cases = &'static [(&'static str, &'static str)];

const LANE: usize = 5;

#[rustfmt::skip]
const KERNEL: Cases = &[
    ("i", "5"), ("n", "1005"), ("odd", "true"), ("h", "1.25"), ("in[i]", "2.5"),
    ("*in@3", "{0.0, 0.5, 1.0}"), ("squares", "{0, 1, 25}"), ("*anywhere", "25"),
    ("anywhere == &squares[2]", "1"), ("entry[1]", "30"), ("table", "{10, 20, 30}"),
    ("counter", "-7"), ("tile[i]", "15"), ("tile[63]", "189"), ("narrow[3][1]", "3"),
    ("one", "6.0"), ("sizeof(narrow)", "16"), ("i[9]", "9"), ("lane(squares, 3)", "{0, 1, 9}"),
    ("all(i == $lane && tile[i] == 3 * i && squares[2] == i * i)", "1"),
];
#[rustfmt::skip]
const OPENCL_KERNEL: Cases = &[
    ("v", "{5, 2, 3, -5}"), ("v.wx", "{-5, 5}"), ("v.hi.s1", "-5"), ("colour", "GREEN"),
    ("colour[4]", "BLUE"),
    ("item", "{tag = 97 'a', pair = {1, 5}, at = {0.5, 5.0, 2.0}, weight = 1e100}"),
    ("(&item)->at.y", "5.0"), ("sizeof(Item)", "48"), ("(enum Colour)-2", "BLUE"),
    ("GREEN + 1", "6"),
];
#[rustfmt::skip]
const HIP_KERNEL: Cases = &[
    ("colour", "Colour::Green"), ("colour[4] == Colour::Blue", "1"), ("shapes::sides", "4"),
    ("item", "{<shapes::Base> = {id = 5}, low = 5, high = -3, {bits = 1065353216, real = 1.0}}"),
    ("item.id + item.high", "2"), ("((shapes::Base *)&item)->id", "5"), ("threadIdx.x == i", "1"),
];
#[rustfmt::skip]
const HELPER: Cases = &[
    ("x", "5"), ("y", "105"), ("*shared", "174"), ("table[2]", "30"),
];
#[rustfmt::skip]
const OPENCL_HELPER: Cases = &[
    ("*mine", "25"), ("mine[-1]", "1"), ("copy.pair", "{1, 5}"), ("copy.weight", "1e100"),
];
#[rustfmt::skip]
const HIP_HELPER: Cases = &[
    ("mine", "25"), ("this->real", "1.0"), ("high", "-3"), ("id", "5"), ("sides", "4"),
];

pub fn check(build: &Build) -> Outcome {
    let (object, source) = build.load()?;
    let [kernel, helper] = snapshot::take(object, &source)?;
    if !build.has("-g") {
        assert!(locals(&kernel).is_empty() && text(&kernel, "i").contains("unknown name"));
        return Ok(());
    }
    let (own_kernel, own_helper) = match build.is_hip() {
        true => (HIP_KERNEL, HIP_HELPER),
        false => (OPENCL_KERNEL, OPENCL_HELPER),
    };
    let mut wrong = Vec::new();
    for (stop, cases) in [
        (&kernel, [KERNEL, own_kernel]),
        (&helper, [HELPER, own_helper]),
    ] {
        for (expression, wanted) in cases.concat() {
            let got = text(stop, expression);
            if got != wanted && (build.has("-O0") || !is_lost(&got)) {
                wrong.push(format!("{expression}: {got}, not {wanted}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    if build.has("-O0") {
        lists_and_places(build, &kernel, &helper)?;
    }
    Ok(())
}

/// Optimised code may lose a value, but must not show another.
pub fn is_lost(text: &str) -> bool {
    ["optimized out", "not saved", "unavailable"]
        .iter()
        .any(|reason| text.contains(reason))
}

pub fn text(stop: &Snapshot, expression: &str) -> String {
    match Expression::parse(expression).and_then(|expression| expression.evaluate(stop)) {
        Ok(value) => value.text(LANE, Format::Natural),
        Err(error) => error.message().into(),
    }
}

fn lists_and_places(build: &Build, kernel: &Snapshot, helper: &Snapshot) -> Outcome {
    let parameters = |stop: &Snapshot| {
        let parameters = locals(stop).into_iter().filter(|local| local.is_parameter);
        Vec::from_iter(parameters.map(|local| local.name)).join(" ")
    };
    assert_eq!(parameters(kernel), "out in n");
    let wanted = if build.is_hip() {
        "this out x mine shared"
    } else {
        "out x mine shared copy"
    };
    assert_eq!(parameters(helper), wanted);
    let shadowed = locals(kernel).into_iter().filter(|local| local.name == "n");
    let shadowed = Vec::from_iter(shadowed.map(|local| local.value.text(LANE, Format::Natural)));
    assert_eq!(shadowed, ["1005", "6"]);

    let squares = Expression::parse("squares")?.evaluate(kernel)?;
    let children = squares.children(kernel, LANE);
    assert_eq!(
        Vec::from_iter(children.iter().map(|child| &child.0)),
        ["[0]", "[1]", "[2]"]
    );
    // Through a generic pointer, the same place.
    let writes = Expression::parse("*anywhere += 1")?.writes(kernel, 1 << LANE)?;
    assert_eq!(children[2].1.places(kernel), [writes[0].place.clone()]);
    assert!(matches!(
        writes[0].place,
        Place::Memory {
            space: Space::Scratch,
            lane: 5,
            len: 4,
            ..
        }
    ));
    assert_eq!(writes[0].bytes, [26, 0, 0, 0]);
    if build.is_hip() {
        let writes = Expression::parse("item.high = 1")?.writes(kernel, 1 << LANE)?;
        assert_eq!(writes[0].bytes, [1 << 3 | 5]);
    }
    Ok(())
}
