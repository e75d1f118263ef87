//! Compiling and linking apart: embedded headers, libraries, and modules that cannot be linked.

use std::thread;

use gcnemu_compile::{Source, compile, compile_module, module_target};
use gcnemu_conformance::{Trial, trial};
use gcnemu_object::CodeObject;

use crate::support::*;

pub fn trials() -> Vec<Trial> {
    vec![
        trial("modules::headers", LLVM, headers),
        trial("modules::refusals", LLVM, refusals),
        trial("modules::math_options", LLVM, math_options),
    ]
}

fn module(source: &str, option: &str) -> Outcome<Vec<u8>> {
    Ok(compile_module(Source::Text(source), "gfx900".parse()?, &[option.into()])?.bytes)
}

fn link(modules: &[&[u8]], target: &str, option: &str) -> Outcome<Vec<u8>> {
    Ok(compile(Source::Modules(modules), target.parse()?, &[option.into()])?.bytes)
}

fn headers() -> Outcome {
    let kernel = |headers: &[(&str, &str)]| -> Outcome<String> {
        let headers = headers.iter().map(|h| (h.0.to_owned(), h.1.to_owned()));
        let source = "\u{feff}#include \"a/first.h\"\nkernel void NAME() {}";
        let source = Source::TextWithHeaders(source, &Vec::from_iter(headers));
        let code = CodeObject::parse(&compile(source, "gfx900".parse()?, &[])?.bytes)?;
        Ok(code.kernels()[0].name.clone())
    };
    let first = ("a/first.h", "#include <name.h>");
    // The threads differ only in a header, and each result is sought twice in the cache.
    thread::scope(|scope| {
        for name in ["one", "two", "one", "two"] {
            scope.spawn(move || {
                let text = format!("#define NAME {name}");
                let headers = [first, ("name.h", &text), ("name.h", "#error second")];
                for _ in 0..2 {
                    assert_eq!(kernel(&headers).unwrap(), name);
                }
            });
        }
    });
    assert_fails(
        kernel(&[first, ("name.h", "\n#error")]),
        &["<stdin>:1", "  name.h:2"],
    );
    for name in ["../name.h", "a/../../name.h", "/name.h", ""] {
        assert_fails(kernel(&[(name, "")]), &["must be a relative path"]);
    }
    Ok(())
}

fn refusals() -> Outcome {
    let caller = module(
        "int twice(int); kernel void k(global int *p) { *p = twice(*p); }",
        "",
    )?;
    let callee = module("int twice(int x) { return 2 * x; }", "")?;
    let other = module("int twice(long x) { return 2 * x; }", "")?;
    let fails = |modules: &[&[u8]], words| assert_fails(link(modules, "gfx900", ""), words);
    fails(&[&caller], &["undefined", "twice"]);
    fails(&[&caller, &callee, &callee], &["multiply defined", "twice"]);
    fails(
        &[&caller, &other],
        &["`twice` is declared with other types"],
    );
    fails(&[b"\x7fELF"], &["not a module"]);
    fails(&[], &["nothing to link"]);
    assert_fails(
        link(&[&callee], "gfx906", ""),
        &["for gfx900, not for gfx906"],
    );
    assert_eq!(module_target(&callee), Some("gfx900".parse()?));
    for at in (20..callee.len()).step_by(97) {
        let mut damaged = callee.clone();
        damaged[at] ^= 1;
        assert_eq!(
            (module_target(&damaged), module_target(&callee[..at])),
            (None, None)
        );
        fails(&[&damaged], &["damaged"]);
    }
    Ok(())
}

/// The libraries may be inexact only if every module allows it.
fn math_options() -> Outcome {
    let source = r#"extern constant char __oclc_unsafe_math_opt;
        kernel void k() { __asm volatile("; unsafe %c0" :: "i"(__oclc_unsafe_math_opt)); }"#;
    let fast = module(source, "-cl-fast-relaxed-math")?;
    for (option, expected) in [("-cl-fast-relaxed-math", "; unsafe 1"), ("", "; unsafe 0")] {
        let listing = link(
            &[&fast, &module("void f(void) {}", option)?],
            "gfx900",
            "-S",
        )?;
        assert!(String::from_utf8(listing)?.contains(expected), "{option}");
    }
    Ok(())
}
