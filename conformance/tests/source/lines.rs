//! Lines and inlined frames at every offset, against LLVM's tools.

use std::collections::BTreeSet;

use gcnemu_object::SymbolKind;
use gcnemu_object::source::Scope;
use pretty_assertions::assert_eq;

use crate::builds::{Build, Outcome, inspect, offsets};

/// A function's own name, without its qualifiers, template arguments and parameters.
fn plain(function: &str) -> String {
    let name = function.split(['<', '(']).next().unwrap_or_default();
    let name = name.rsplit([':', ' ']).next().unwrap_or_default();
    name.replace("__clang_ocl_kern_imp_", "")
}

fn described(scope: &Scope) -> (String, String) {
    let position = scope.position.as_ref();
    let position = position.map(|at| format!("{}:{}", at.path.display(), at.line));
    (plain(&scope.function), position.unwrap_or_default())
}

/// In an unlinked file each section starts at 0, so the tools' addresses are not offsets.
fn has_several_sections(build: &Build) -> bool {
    build.is_hip() && build.has("-c")
}

pub fn frames_match_symbolizer(build: &Build) -> Outcome {
    let (object, source) = build.load()?;
    let offsets = offsets(object);
    for &offset in &offsets {
        assert_eq!(source.inline_depth(offset), source.scopes(offset).len());
    }
    for &offset in offsets.iter().filter(|&&offset| source.starts_line(offset)) {
        let position = source
            .position(offset)
            .map(|at| (at.file.to_string(), at.line));
        assert_eq!(
            object.line_at(offset).map(|line| (line.file, line.number)),
            position
        );
    }
    if has_several_sections(build) {
        return Ok(());
    }
    let input = String::from_iter(offsets.iter().map(|offset| format!("{offset:#x}\n")));
    let output = inspect(
        "llvm-symbolizer-22",
        "--obj=",
        &["--inlines"],
        object,
        &input,
    )?;
    let is_data = |name: &str| {
        object
            .symbols()
            .iter()
            .any(|symbol| symbol.name == name && symbol.kind == SymbolKind::Data)
    };
    let (mut compared, mut inlined) = (0, 0);
    for (&offset, answer) in offsets.iter().zip(output.split("\n\n")) {
        let lines = Vec::from_iter(answer.lines());
        let frames = lines.as_chunks().0.iter().map(|[function, place]| {
            let (position, _column) = place.rsplit_once(':').unwrap_or_default();
            (plain(function), position.to_owned())
        });
        let mut wanted = Vec::from_iter(frames);
        // A kernel's body in its own stub is one frame.
        wanted.dedup_by(|outer, inner| outer.0 == inner.0);
        // Code at line 0 takes the line before it, and padding is in no function.
        if wanted
            .iter()
            .all(|(function, position)| !position.ends_with(":0") && function != "??")
        {
            let got = Vec::from_iter(source.scopes(offset).iter().map(described));
            // In an unlinked file, the tool may take the name of data at the same address.
            if let (true, Some(wanted), Some(got)) =
                (build.has("-c"), wanted.last_mut(), got.last())
                && is_data(&wanted.0)
            {
                wanted.0.clone_from(&got.0);
            }
            assert_eq!(got, wanted, "at {offset:#x}");
            compared += 1;
            inlined += usize::from(got.len() > 1);
        }
    }
    assert!(compared > 100 && inlined > 0, "{compared} {inlined}");
    Ok(())
}

pub fn statements_match_dwarfdump(build: &Build) -> Outcome {
    let (object, source) = build.load()?;
    let table = inspect("llvm-dwarfdump-22", "", &["--debug-line"], object, "")?;
    let rows = table
        .lines()
        .filter(|row| row.contains("is_stmt") && !row.contains("end_sequence"));
    let statements = rows.filter_map(|row| {
        let mut fields = row.strip_prefix("0x")?.split_whitespace();
        let offset = u64::from_str_radix(fields.next()?, 16).ok()?;
        (fields.next()? != "0").then_some(offset)
    });
    let wanted = BTreeSet::from_iter(statements);
    let got = BTreeSet::from_iter(
        offsets(object)
            .into_iter()
            .filter(|&at| source.starts_line(at)),
    );
    assert!(got.len() > 20);
    if !has_several_sections(build) {
        assert_eq!(got, wanted);
    }
    let files = BTreeSet::from_iter(
        source
            .files()
            .into_iter()
            .map(|file| file.path.to_path_buf()),
    );
    assert_eq!(
        files,
        [build.path(), build.path().with_file_name("snapshot.h")].into()
    );
    Ok(())
}
