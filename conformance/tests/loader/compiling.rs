//! Compiling: each trap of the toolchain stays hidden.

use gcnemu_compile::{Source, compile};
use gcnemu_conformance::{Trial, full, trial};
use gcnemu_isa_decode::Processor;
use gcnemu_object::{CodeObject, ValueKind};

use crate::support::*;

const ALL_LLVM: &[&str] = &[
    "clang-22",
    "ld.lld-22",
    "clang-19",
    "ld.lld-19",
    "clang-15",
    "ld.lld-15",
];

pub fn trials() -> Vec<Trial> {
    vec![
        trial("compiling::targets", ALL_LLVM, targets),
        trial("compiling::printf_is_kept", ALL_LLVM, printf_is_kept),
        trial("compiling::constants_follow_the_options", LLVM, constants),
        trial("compiling::partial_workgroups", LLVM, partial_workgroups),
        trial(
            "compiling::functions_that_the_target_lacks",
            LLVM,
            functions_that_the_target_lacks,
        ),
        trial("compiling::diagnostics", LLVM, diagnostics),
    ]
}

fn functions_that_the_target_lacks() -> Outcome {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global half *x) { int exponent; x[0] = frexp(x[1], &exponent); }";
    for level in ["-O0", "-O2"] {
        let refusal = build(source, "gfx701", &[level, "-cl-ext=+cl_khr_fp16"])
            .err()
            .ok_or("it compiled")?;
        assert!(
            refusal.message().unwrap().contains("frexp_f16"),
            "{refusal:?}"
        );
        build(source, "gfx803", &[level])?;
    }
    Ok(())
}

fn targets() -> Outcome {
    let source = "kernel void k(global float *x) { x[get_global_id(0)] = sin(x[0]); }";
    let some = ["gfx600", "gfx9-generic", "gfx941", "gfx950"];
    for processor in Processor::all().filter(|p| full() || some.contains(&p.name())) {
        let code = CodeObject::parse(&build(source, processor.name(), &[])?)?;
        assert_eq!((code.target(), code.kernels().len()), (processor.into(), 1));
        image(&code, 1 << 40)?;
    }
    Ok(())
}

/// The three cases are built by clang 22, 19 and 15.
fn printf_is_kept() -> Outcome {
    let source = r#"kernel void k(int i) { printf("%d %s\n", i, "hello"); }"#;
    for (target, version) in [("gfx900", 6), ("gfx940", 5), ("gfx803", 2)] {
        for level in ["-O0", "-O2"] {
            let version = format!("-mcode-object-version={version}");
            let code = CodeObject::parse(&build(source, target, &[level, &version, "-g"])?)?;
            assert_eq!(
                code.printf_formats(),
                [r"1:2:4:8:%d %s\n"],
                "{target} {level}"
            );
            let arguments = code.kernels()[0].arguments.as_ref().ok_or("no metadata")?;
            assert_eq!(arguments[0].name.as_deref(), Some("i"));
            assert!(
                arguments
                    .iter()
                    .any(|a| a.kind == ValueKind::HiddenPrintfBuffer)
            );
            image(&code, 1 << 40)?;
        }
    }
    Ok(())
}

/// The expected values name the `oclc_*.bc` files that clang's driver links for the same options.
fn constants() -> Outcome {
    let source = r#"
        extern constant int __oclc_ISA_version, __oclc_ABI_version;
        extern constant char __oclc_daz_opt, __oclc_finite_only_opt, __oclc_unsafe_math_opt,
            __oclc_correctly_rounded_sqrt32;
        kernel void k() {
            __asm volatile("; constants %c0 %c1 %c2 %c3 %c4 %c5" :: "i"(__oclc_ISA_version),
                "i"(__oclc_ABI_version), "i"(__oclc_daz_opt), "i"(__oclc_finite_only_opt),
                "i"(__oclc_unsafe_math_opt), "i"(__oclc_correctly_rounded_sqrt32));
        }"#;
    for (target, option, expected) in [
        ("gfx803", "-mcode-object-version=4", "8003 400 1 0 0 0"),
        ("gfx801", "-mcode-object-version=5", "8001 500 0 0 0 0"),
        ("gfx90a", "-cl-denorms-are-zero", "9010 600 1 0 0 0"),
        ("gfx900", "-cl-fast-relaxed-math", "9000 600 0 1 1 0"),
        ("gfx900", "-cl-finite-math-only", "9000 600 0 1 0 0"),
        (
            "gfx942",
            "-cl-fp32-correctly-rounded-divide-sqrt",
            "9402 600 0 0 0 1",
        ),
    ] {
        let listing = String::from_utf8(build(source, target, &["-S", option])?)?;
        let found = listing
            .lines()
            .find_map(|line| line.split_once("; constants "));
        assert_eq!(found.ok_or("no comment")?.1, expected, "{target} {option}");
        // The libraries and the hardware must agree about denormals.
        let flushes = listing.contains(".amdhsa_float_denorm_mode_32 0");
        assert_eq!(flushes, expected.split(' ').nth(2) == Some("1"));
    }
    Ok(())
}

/// OpenCL C 2.0 allows partial workgroups, so its code is the oracle for the default language.
fn partial_workgroups() -> Outcome {
    let source = "kernel void k(global uint4 *out) {
        out[get_global_id(0) - get_global_offset(0)] =
            (uint4)(get_num_groups(0), get_local_size(0), get_global_size(0), get_work_dim());
    }";
    for version in 4..=6 {
        let version_option = format!("-mcode-object-version={version}");
        let code = |option| -> Outcome<_> {
            let code = CodeObject::parse(&build(source, "gfx900", &[&version_option, option])?)?;
            let text = &code.executable()[0];
            let text = code.contents()[text.start as usize..text.end as usize].to_vec();
            Ok((text, code.kernels()[0].metadata.uniform_work_group_size))
        };
        let (default, uniform) = (code("-O2")?, code("-cl-uniform-work-group-size")?);
        assert_eq!(default, code("-cl-std=CL2.0")?);
        assert_eq!((default.1, uniform.1), (false, version >= 5));
        assert!(version == 4 || default.0 != uniform.0);
    }
    Ok(())
}

fn diagnostics() -> Outcome {
    let fails = |source, target, words: &[&str]| assert_fails(build(source, target, &[]), words);
    fails(
        "kernel void k() {\n  oops;\n}",
        "gfx900",
        &[":2:3", "undeclared identifier 'oops'"],
    );
    fails(
        "void f(void); kernel void k() { f(); }",
        "gfx900",
        &["cannot link", "undefined"],
    );
    fails(
        "kernel void k() { __asm(\"v_oops\"); }",
        "gfx900",
        &["invalid instruction", "v_oops"],
    );
    let image = "kernel void k(write_only image1d_t i) { write_imagef(i, 0, 0); }";
    fails(image, "gfx942", &["`write_imagef`", "no images"]);
    assert_fails(
        build("", "gfx950", &["-mcode-object-version=3"]),
        &["no clang can"],
    );
    assert_fails(
        build("", "gfx900", &["-fno-such-thing"]),
        &["-fno-such-thing"],
    );

    let tiled = "kernel void k(int i) { volatile local int tile[9]; tile[i] = 0; }";
    for level in ["-O0", "-O2"] {
        let compiled = compile(Source::Text(tiled), "gfx900".parse()?, &[level.into()])?;
        assert_eq!(compiled.warnings, "", "{level}");
    }

    // The second result comes from the cache.
    let source = Source::Text("\u{feff}kernel void k(global int *p) {\r\n global float *q = p; }");
    for _ in 0..2 {
        let warnings = compile(source, "gfx900".parse()?, &[])?.warnings;
        assert_eq!(
            warnings
                .matches("warning: incompatible pointer types")
                .count(),
            1
        );
    }
    Ok(())
}
