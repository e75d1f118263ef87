//! Variables of kernels that gcnemu itself compiles, with HIP's headers and the device libraries.

use gcnemu_compile::compile;
use gcnemu_conformance::{TOOLCHAIN, Trial, trial};
use gcnemu_object::CodeObject;
use gcnemu_object::source::Source;

use crate::builds::{Outcome, sample_path};
use crate::snapshot;
use crate::variables::text;

pub fn trials() -> [Trial; 2] {
    let with_headers = [TOOLCHAIN, &["/usr/include/hip/hip_runtime.h"]].concat();
    [
        trial("libraries::cl", TOOLCHAIN, || {
            check(
                "libraries.cl",
                "gfx906",
                "-O0 -g -cl-std=CL2.0",
                [("tile[i + 1]", "6"), ("sizeof at", "16")],
            )
        }),
        trial("libraries::hip", &with_headers, || {
            check(
                "libraries.hip",
                "gfx942",
                "-O0 -g",
                [("h * 2", "5.0"), ("&elsewhere[2]", "(local int *) 0x8")],
            )
        }),
    ]
}

/// `own_cases` are an expression and its text for the kernel, and one for its helper.
fn check(file: &str, target: &str, options: &str, own_cases: [(&str, &str); 2]) -> Outcome {
    let (path, options) = (
        sample_path(file),
        Vec::from_iter(options.split(' ').map(String::from)),
    );
    let compiled = compile(
        gcnemu_compile::Source::File(&path),
        target.parse()?,
        &options,
    )?;
    let object = CodeObject::parse(&compiled.bytes)?;
    let source = Source::new(&object);
    let [kernel, helper] = snapshot::take(&object, &source)?;
    for (stop, (expression, wanted)) in [
        (&kernel, own_cases[0]),
        (&helper, own_cases[1]),
        (&kernel, ("i", "5")),
        (&kernel, ("v.w", "2.5")),
        (&kernel, ("v", "{5.0, 1.0, 2.0, 2.5}")),
        (&kernel, ("n", "{low = 6, high = 0}")),
        (&helper, ("wide.values[39]", "5")),
        (&helper, ("at", "{1.0, 2.0, 5.0}")),
        (&helper, ("aligned", "5")),
    ] {
        assert_eq!(text(stop, expression), wanted, "{expression}");
    }
    assert_eq!(source.places_of_function("sample").len(), 1);
    Ok(())
}
