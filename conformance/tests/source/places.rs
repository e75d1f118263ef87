//! Where breakpoints go, against marks in the samples' source.

use std::collections::BTreeSet;

use gcnemu_object::source::{Location, NO_FRAME, Source};
use pretty_assertions::assert_eq;

use crate::builds::{Build, Outcome};

fn line_at(source: &Source, offset: u64) -> Option<u64> {
    source.position(offset).map(|position| position.line)
}

pub fn functions(build: &Build) -> Outcome {
    let (object, source) = build.load()?;
    for name in ["sample", "helper"] {
        let places = source.places_of_function(name);
        // From clang 21 on, an optimised OpenCL kernel has a callable copy.
        let most = if build.has("-O0") { 1 } else { 2 };
        assert!((1..=most).contains(&places.len()), "{name}: {places:x?}");
        assert!(
            source
                .scopes(places[0])
                .iter()
                .any(|scope| scope.function.contains(name))
        );
        if build.has("-O0") {
            assert_eq!(
                line_at(&source, places[0]),
                Some(build.line(&format!("body of {name}"))?)
            );
            let is_early = |location: &Location| *location == Location::Missing(NO_FRAME);
            assert!(
                !source
                    .locals(places[0], 0)
                    .iter()
                    .any(|local| is_early(&local.location))
            );
            assert_eq!(
                source
                    .locals(places[0] - 4, 0)
                    .iter()
                    .any(|local| is_early(&local.location)),
                build.has("-g")
            );
        }
    }
    let kernel = source.places_of_function("sample");
    assert_eq!(
        source.is_in_stub(object.kernels()[0].entry_offset),
        build.name().starts_with("cl::clang-22") && build.has("-O0")
    );
    let helper = source.places_of_function("helper");
    if build.is_hip() {
        for name in [
            &*object.kernels()[0].name,
            "sample<float>",
            "sample(unsigned int *, float const *, int)",
        ] {
            assert_eq!(source.places_of_function(name), kernel, "{name}");
        }
        for name in ["Item::helper", "shapes::Item::helper"] {
            assert_eq!(source.places_of_function(name), helper, "{name}");
        }
    }
    for name in ["", "elper", "other::helper", "sample<int>", "sample(int)"] {
        assert!(source.places_of_function(name).is_empty(), "{name}");
    }
    assert_eq!(
        call_lines(&source, &source.places_of_function("twice")),
        calls(build)?
    );
    Ok(())
}

fn calls(build: &Build) -> Outcome<BTreeSet<u64>> {
    Ok([build.line("call in helper")?, build.line("call in sample")?].into())
}

/// The lines that the functions at `places` were inlined into.
fn call_lines(source: &Source, places: &[u64]) -> BTreeSet<u64> {
    let call = |&place: &u64| Some(source.scopes(place).get(1)?.position.as_ref()?.line);
    places.iter().filter_map(call).collect()
}

pub fn lines(build: &Build) -> Outcome {
    let (_, source) = build.load()?;
    let places = |file: &str, line| {
        source
            .places_of_line(file, line)
            .map(|(at, places)| (at.line, places))
    };
    let (comment, code) = (build.line("comment")?, build.line("after comment")?);
    let (line, offsets) = places(build.file, comment).ok_or("no place")?;
    assert_eq!(line, code);
    assert!(
        offsets
            .iter()
            .all(|&at| source.starts_line(at) && line_at(&source, at) == Some(code))
    );
    for file in [
        format!("source/{}", build.file),
        format!("./{}", build.file),
        build.path().display().to_string(),
    ] {
        assert_eq!(
            places(&file, comment),
            Some((code, offsets.clone())),
            "{file}"
        );
    }
    for file in ["", &build.file[1..], &format!("other/{}", build.file)] {
        assert_eq!(places(file, comment), None, "{file}");
    }
    assert_eq!(places(build.file, 1000), None);
    let (_, copies) = places(build.file, build.line("inlined")?).ok_or("no place")?;
    assert_eq!(call_lines(&source, &copies), calls(build)?);
    if build.has("-O0") {
        assert_eq!((offsets.len(), copies.len()), (1, 2));
        // A function's first line stands for its body.
        let body = (
            build.line("body of helper")?,
            source.places_of_function("helper"),
        );
        assert_eq!(places(build.file, build.line("helper")?), Some(body));
    }
    Ok(())
}
