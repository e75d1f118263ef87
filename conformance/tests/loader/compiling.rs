//! Compiling: each trap of the toolchain stays hidden.

use gcnemu_compile::{Source, compile, extensions, features, is_option_error};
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
        trial("compiling::macros_agree_with_the_lists", ALL_LLVM, macros),
        trial("compiling::options", LLVM, options),
        trial("compiling::llvm_ir", LLVM, llvm_ir),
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

/// The three code-object versions are built by clang 22, 19 and 15.
fn macros() -> Outcome {
    let gfx900 = Processor::named("gfx900").ok_or("no gfx900")?;
    let never = [
        "cl_khr_mipmap_image",
        "cl_khr_gl_msaa_sharing",
        "__opencl_c_pipes",
        "__opencl_c_device_enqueue",
    ];
    let all = [extensions(gfx900), features(gfx900), never.into()].concat();
    for (target, version, standard, removed) in [
        ("gfx600", 4, "CL3.0", ""),
        ("gfx701", 4, "CL1.2", ""),
        ("gfx900", 6, "CL3.0", "fp64"),
        ("gfx90a", 6, "CLC++2021", ""),
        ("gfx942", 6, "CL2.0", ""),
        ("gfx940", 5, "CL3.0", ""),
        ("gfx940", 5, "CL2.0", ""),
        ("gfx803", 3, "CL3.0", ""),
    ] {
        let processor = Processor::named(target).ok_or("no such processor")?;
        let mut listed = extensions(processor);
        let has_images = features(processor).contains(&"__opencl_c_images");
        if standard != "CL1.2" {
            listed.extend(features(processor));
        }
        let mut options = format!("-S -Werror -mcode-object-version={version} -cl-std={standard}");
        if !removed.is_empty() {
            listed.retain(|name| !name.ends_with(removed));
            options += &format!(" -cl-ext=-cl_khr_{removed}");
        }
        listed.push("__opencl_c_int64");
        let expected = all.iter().map(|name| (*name, listed.contains(name)));
        let expected = expected.chain([("__IMAGE_SUPPORT__", has_images)]);
        let checks = expected.map(|(name, is_defined)| {
            format!(
                "#if defined({name}) != {}\n#error {name}\n#endif\n",
                u8::from(is_defined)
            )
        });
        let source = String::from_iter(checks) + "constant char a[__OPENCL_VERSION__ - 299] = {};";
        build(&source, target, &Vec::from_iter(options.split(' ')))?;
    }
    Ok(())
}

fn options() -> Outcome {
    let attempt = |source, options: &str| {
        let options = Vec::from_iter(options.split(' ').map(String::from));
        compile(Source::Text(source), "gfx900".parse().unwrap(), &options)
    };
    let specified = "-D A -D B=2 -I . -w -Werror -g -cl-std=CL1.1 -cl-single-precision-constant \
        -cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt -cl-opt-disable \
        -cl-strict-aliasing -cl-uniform-work-group-size -cl-no-subgroup-ifp -cl-mad-enable \
        -cl-no-signed-zeros -cl-no-signed-zeroes -cl-unsafe-math-optimizations \
        -cl-finite-math-only -cl-fast-relaxed-math -cl-kernel-arg-info";
    let source =
        "inline int f(int x) { return x + B; } kernel void k(global int *p) { *p = f(A); }";
    assert_eq!(attempt(source, specified)?.warnings, "");
    for option in [
        "-cl-oops",
        "-cl-std=CL1.5",
        "-cl-ext=",
        "-Ofoo",
        "-D",
        "oops",
        "-create-library",
    ] {
        let error = attempt("", option).err().ok_or(option)?;
        assert!(is_option_error(&error), "{error}");
    }
    for source in ["#error unknown argument", "#warning invalid value", "oops"] {
        let error = attempt(source, "-Werror").err().ok_or(source)?;
        assert!(!is_option_error(&error), "{error}");
    }
    Ok(())
}

fn llvm_ir() -> Outcome {
    let folder = tempfile::tempdir()?;
    let attempt = |name: &str, bytes: &[u8], option: &str| -> Outcome<CodeObject> {
        let path = folder.path().join(name);
        std::fs::write(&path, bytes)?;
        let compiled = compile(Source::File(&path), "gfx900".parse()?, &[option.into()])?;
        Ok(CodeObject::parse(&compiled.bytes)?)
    };
    let made_for = |target: &str| {
        let options = format!("-x cl -nogpulib -emit-llvm -o - - -target {target}");
        gcnemu_conformance::tool_output("clang-22", options.split(' '), "kernel void k() {}")
    };
    let text = "\u{feff}define amdgpu_kernel void @k() {\r\n  ret void\r\n}\r\n";
    assert_eq!(attempt("k.LL", text.as_bytes(), "")?.kernels()[0].name, "k");
    assert_fails(attempt("k.ll", b"\n\noops", ""), &["k.ll:3:1"]);
    let old = made_for("amdgcn-amd-amdhsa -c -mcode-object-version=4")?;
    assert_eq!(attempt("k.bc", &old, "")?.version(), 4);
    assert_fails(
        attempt("k.bc", &old, "-mcode-object-version=5"),
        &["version 4"],
    );
    assert_fails(attempt("k.bc", &old[..old.len() / 2], ""), &["cannot read"]);
    for (target, named) in [
        ("spir -c", "IR is for spir,"),
        ("x86_64-linux-gnu -S", "IR is for x86_64"),
        ("amdgcn-mesa-mesa3d -c", "IR is for amdgcn-mesa"),
        ("amdgcn-amd-amdhsa -mcpu=gfx803 -c", "IR is for gfx803"),
    ] {
        assert_fails(attempt("k.bc", &made_for(target)?, ""), &[named]);
    }
    Ok(())
}
