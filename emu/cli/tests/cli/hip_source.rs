//! `.hip` files as input.

use std::os::unix::fs::PermissionsExt;

use gcnemu_conformance::{TARGETS, Trial, full, trial};
use serde_json::{Value, json};

use crate::scratch::{Ran, repository};
use crate::{Case, Scratch};

pub const HEADER: &str = "/usr/include/hip/hip_runtime.h";

const CASES: &[Case] = &[
    ("names", names),
    ("messages", messages),
    ("options", options),
    ("printing", printing),
    ("cache", cache),
    ("missing_parts", missing_parts),
];

fn case(name: String, clang: &str, test: impl FnOnce(&Scratch) + Send + 'static) -> Trial {
    let tools = [clang, "ld.lld-22", HEADER];
    trial(format!("hip_source::{name}"), &tools, || {
        let scratch = Scratch::new();
        let kernels = repository().join("emu/cli/tests/cli/kernels.hip");
        scratch.write("kernels.hip", std::fs::read(kernels)?);
        test(&scratch);
        Ok(())
    })
}

pub fn trials() -> Vec<Trial> {
    let cases = CASES.iter();
    let mut trials =
        Vec::from_iter(cases.map(|(name, test)| case((*name).into(), "clang-22", test)));
    let usual = [
        ("clang-15", "gfx90a", "-O2"),
        ("clang-22", "gfx803", "-O0"),
        ("clang-22", "gfx950", "-O2"),
    ];
    for clang in ["clang-15", "clang-19", "clang-22"] {
        // HIP's half-precision functions need gfx8.
        for target in TARGETS.iter().filter(|target| target.name >= "gfx8") {
            let is_known = match clang {
                "clang-15" => target.old_clang,
                "clang-19" => target.name != "gfx950",
                _ => true,
            };
            for level in ["-O0", "-O2"] {
                if is_known && full() || usual.contains(&(clang, target.name, level)) {
                    let options = format!("--target {} {level}", target.name);
                    let name = format!("library::{clang}::{}{level}", target.name);
                    trials.push(case(name, clang, move |s| library(s, clang, &options)));
                }
            }
        }
    }
    trials
}

fn with_variable(scratch: &Scratch, name: &str, value: &str, line: &str) -> Ran {
    Ran::new(
        line,
        scratch.command(line).env(name, value).output().unwrap(),
    )
}

fn printed(ran: Ran) -> Value {
    ran.exits(0).json()["printed"][0]["values"].take()
}

fn run(scratch: &Scratch, line: &str) -> Ran {
    scratch.gcnemu(&format!("run kernels.hip --block 1 --kernel {line}"))
}

fn names(scratch: &Scratch) {
    let marked = |name| {
        printed(run(
            scratch,
            &format!("'{name}' --arg i32:1 --print x --json"),
        ))
    };
    for (name, mark) in [
        ("inner::mark", 1),
        ("outer::inner::mark", 1),
        ("deep", 2),
        ("_ZN5outer5inner4deepEPi", 2),
        ("hidden", 3),
        ("mark", 4),
        ("twin(int *)", 5),
    ] {
        assert_eq!(marked(name), json!([mark]), "{name}");
    }
    for (name, sum) in [
        ("add<int, 2>", 12),
        ("outer::add<int,2u>", 12),
        ("add(const int*, int*)", 12),
        ("outer::add<int, 2>(int const*, int*)", 12),
        ("twin(const int *, unsigned *)", 16),
    ] {
        let line = format!("'{name}' --arg i32:1=10 --arg i32:1 --print 1 --json");
        assert_eq!(printed(run(scratch, &line)), json!([sum]), "{name}");
    }
    (run(scratch, "twin").refuses("several kernels are called `twin`"))
        .says("kernels: twin(int*), twin(int const*, unsigned int*)\n");
    (run(scratch, "add").refuses("outer::add<float, 1>"))
        .says("outer::add<int, 2>")
        .never_says("mark");
    (run(scratch, "ner::deep").refuses("there is no kernel")).says("kernels: outer::inner::deep, ");
}

fn messages(scratch: &Scratch) {
    let info = scratch.gcnemu("info kernels.hip").exits(0);
    info.says("\ntwin(int const* x, unsigned int* y)\n")
        .says("\nanswer(global void* out)\n");
    let report = scratch.gcnemu("info kernels.hip --kernel deep --json");
    let kernel = report.exits(0).json()["kernels"][0].take();
    assert_eq!(kernel["name"], "_ZN5outer5inner4deepEPi");
    assert_eq!(kernel["arguments"][0]["type"], "int*");

    run(scratch, "deep").refuses("kernel `outer::inner::deep` takes 1 argument");
    run(scratch, "scale --arg f32:1 --arg i32x4=1").refuses("takes f32, but was given i32");
    (run(scratch, "deep --arg u8:1").exits(1))
        .says("in kernel `outer::inner::deep`")
        .says("<outer::inner::deep+")
        .says("kernels.hip:14")
        .never_says("_ZN");
}

fn options(scratch: &Scratch) {
    scratch.write("folder/value.h", "#define VALUE 7\r\n");
    let source = "\u{feff}#include <value.h>\r
        __global__ void k(long *out) { out[0] = VALUE * FACTOR, out[1] = __cplusplus; }\r\n";
    scratch.write("K.HIP", source);
    let line = "run K.HIP -I folder -DFACTOR=6 --block 1 --arg i64:2 --print out --json";
    let values = |more| printed(scratch.gcnemu(&format!("{line} {more}")));
    assert_eq!(values(""), json!([42, 201703]));
    assert_eq!(values("--clang -std=c++14"), json!([42, 201402]));
    let refused = |option| scratch.gcnemu(&format!("{line} --clang {option}"));
    refused("-cl-std=CL2.0").refuses("is for OpenCL");
    refused("-std=c++99").refuses("invalid build option");
}

fn printing(scratch: &Scratch) {
    let source = r#"#include <hip/hip_runtime.h>
        __global__ void k(int x) { printf("%d %s %.1f\n", x, "four", x / 2.0); assert(x < 9); }"#;
    scratch.write("k.hip", source);
    let run = |options| scratch.gcnemu(&format!("run k.hip --block 1 {options}"));
    for options in [
        "--arg i32=7 --target gfx803",
        "--arg i32=7 --target gfx942 --clang -mprintf-kind=buffered",
    ] {
        assert_eq!(run(options).exits(0).stdout, "7 four 3.5\n");
    }
    run("--arg i32=9 --target gfx803").exits(1).says("x < 9");
}

/// What the device libraries and HIP's headers provide.
fn library(scratch: &Scratch, clang: &str, options: &str) {
    let values = |line: &str| {
        let line = format!("run kernels.hip {options} --block 1 --kernel {line} --print x --json");
        let values = printed(with_variable(scratch, "GCNEMU_CLANG", clang, &line));
        serde_json::from_value::<Vec<f64>>(values).unwrap()
    };
    let near = |got: Vec<f64>, expected: &[f64], error: f64| {
        let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= b.abs() * error;
        let is_right = got.len() == expected.len() && got.iter().zip(expected).all(is_near);
        assert!(is_right, "{got:?} should be {expected:?}");
    };
    let sines = [1f64, 2.0, 0.5].map(f64::sin);
    let expected = [0.5, 0.25, sines[0], sines[1], 0.125, sines[2]];
    near(values("halves --arg f16:6=2,4,1,2,8,0.5"), &expected, 2e-3);
    // clang flushes denormals on gfx803.
    let tiny = if options.contains("gfx803") {
        0.0
    } else {
        1e-39
    };
    let expected = [2f64.sqrt(), 3f64.exp(), tiny, 1e-9];
    near(values("floats --arg f32:4=2,3,1e-30,1e-9"), &expected, 1e-6);
    assert_eq!(values("variables --arg i32:1=1"), [3210.0]);
}

fn cache(scratch: &Scratch) {
    scratch.write(
        "clang-22",
        "#!/bin/sh\nprintf . >> runs\nexec clang-22 \"$@\"\n",
    );
    let clang = scratch.path("clang-22");
    std::fs::set_permissions(&clang, std::fs::Permissions::from_mode(0o755)).unwrap();
    scratch.write(
        "k.hip",
        "#include <climits>\n__global__ void k(int *x) { *x = CHAR_BIT; }",
    );
    let line = "run k.hip -I folder --block 1 --arg i32:1 --print x --json";
    let value = || {
        printed(with_variable(
            scratch,
            "GCNEMU_CLANG",
            clang.to_str().unwrap(),
            line,
        ))
    };
    assert_eq!(value(), json!([8]));
    let runs = scratch.read("runs");
    assert_eq!((value(), scratch.read("runs")), (json!([8]), runs));
    let shadow = "#include_next <climits>\n#undef CHAR_BIT\n#define CHAR_BIT 9\n";
    scratch.write("folder/climits", shadow);
    assert_eq!(value(), json!([9]));
}

fn missing_parts(scratch: &Scratch) {
    let without_headers = |line| with_variable(scratch, "HIP_PATH", "programs", line);
    (without_headers("info kernels.hip").refuses("holds no include/hip/hip_runtime.h"))
        .says("apt install libamdhip64-dev");
    (without_headers("doctor").exits(0)).says("missing (compile HIP)");
    (scratch.gcnemu("info programs/dot.hip --target gfx701")).refuses("shuffles need gfx8");
    scratch.gcnemu("doctor").says("include/hip\n");
    (scratch.gcnemu("info kernels.hip --clang -nostdinc++")).refuses("the host's C++ headers");
    scratch.write("k.hip", "__global__ void k(int *x) { x[threadIdx.x] = 1; }");
    (scratch.gcnemu("info k.hip")).refuses("start the file with `#include <hip/hip_runtime.h>`");
}
