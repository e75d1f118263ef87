//! What `run`, `info` and `doctor` report.

use gcnemu_conformance::tool_output;
use pretty_assertions::assert_eq;
use serde_json::json;

use crate::scratch::Ran;
use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    (
        "prime_sizes_and_mangled_names",
        prime_sizes_and_mangled_names,
    ),
    ("sine_of_a_half", sine_of_a_half),
    ("printing", printing),
    ("json", json),
    ("clang_options", clang_options),
    ("without_tools", without_tools),
    ("info", info),
    ("doctor", doctor),
];

fn printing(scratch: &Scratch) {
    let stdout = |line| scratch.kernel(line).exits(0).stdout;
    assert_eq!(
        stdout("keep --arg u8:11=iota --print data"),
        "data (u8:11)\n  [ 0] 0 1 2 3 4 5 6 7\n  [ 8] 8 9 10\n"
    );
    assert_eq!(
        stdout("keep --arg f32:2x2=0.1,-0,1e30,nan --print 0"),
        "data (f32:2x2)\n  [0] 0.1 -0\n  [2] 1e30 nan\n"
    );
    assert_eq!(
        stdout("twice --global 4 --arg f32:5=0,0,1.5,2,9"),
        "data (f32:5): 2 of 5 changed\n  [2] 3 4 9\n"
    );
    assert_eq!(stdout("twice --arg f32:64=1 --save 0=a.bin"), "");
    assert_eq!(stdout("greet --global 1 --arg i32:1=7"), "hello 7\n");
}

fn json(scratch: &Scratch) {
    let line = "greet --global 1 --arg i32:1x2=7,8 --print 0 --threads 1 --json";
    let mut report = scratch.kernel(line).exits(0).json();
    assert!(report["instructions"].take().as_u64().unwrap() > 0);
    assert!(report["host_seconds"].take().as_f64().unwrap() > 0.0);
    let wanted = json!({
        "instructions": null, "host_seconds": null, "findings": [], "output": "hello 7\n",
        "printed": [{"name": "data", "type": "i32", "shape": [1, 2], "values": [7, 8]}],
        "failures": [], "warnings": [], "error": null,
    });
    assert_eq!(report, wanted);

    for line in ["run absent.cl --json", "info absent.cl --json"] {
        let report = scratch.gcnemu(line).exits(2).json();
        assert!(report["error"].as_str().unwrap().contains("absent.cl"));
    }
}

fn clang_options(scratch: &Scratch) {
    scratch.write("my headers/a.h", "#define A 100\n");
    scratch.write(
        "k.cl",
        "#include <a.h>
         #ifdef __OPTIMIZE__
         #error -O0 was lost
         #endif
         kernel void k(global int *out) { *out = A + B + __FAST_RELAXED_MATH__; }",
    );
    let line = "run k.cl --arg i32:1 -O3 -O0 -DB=20 -I 'my headers' --clang -cl-fast-relaxed-math";
    scratch.gcnemu(line).exits(0).says("[0] 121\n");
    scratch
        .gcnemu("run k.cl --arg i32:1")
        .refuses("'a.h' file not found");
}

fn without_tools(scratch: &Scratch) {
    let source = "kernel void k(global int *out) { out[__builtin_amdgcn_workitem_id_x()] = 5; }";
    let flags = "-x cl -target amdgcn-amd-amdhsa -mcpu=gfx803 -O2 -nogpulib -c - -o -";
    scratch.write(
        "k.o",
        tool_output("clang-22", flags.split(' '), source).unwrap(),
    );
    let bare = |line| {
        let output = scratch
            .command(line)
            .env("GCNEMU_CLANG", "absent-clang")
            .output();
        Ran::new(line, output.unwrap())
    };
    bare("run k.o --block 2 --arg i32:2")
        .exits(0)
        .says("[0] 5 5\n")
        .says("k on gfx803");
    bare("run k.o --arg i32:64 --target gfx900").refuses("gfx803");
    bare("run programs/life.ron").refuses("clang");
    bare("doctor")
        .exits(0)
        .says("missing (compiles OpenCL C)")
        .says("needs what is missing");
}

fn info(scratch: &Scratch) {
    let line = "info programs/matmul.cl --target gfx906 --clang=-mcode-object-version=4";
    let ran = scratch
        .gcnemu(line)
        .exits(0)
        .says("gfx906, code object version 4, 1 kernel");
    ran.says("uint m (value, 4 bytes)")
        .says("2048 bytes a workgroup")
        .says("exactly 16,16,1");

    let report = scratch
        .gcnemu("info kernels.cl --kernel reverse --json")
        .exits(0)
        .json();
    assert_eq!(report["target"], "gfx900");
    assert_eq!(report["kernels"].as_array().unwrap().len(), 1);
    assert!(report["kernels"][0]["vgprs"].as_u64().unwrap() > 0);
    let basics = |index: usize| {
        let argument = &report["kernels"][0]["arguments"][index];
        json!(["name", "type", "kind", "size"].map(|field| &argument[field]))
    };
    assert_eq!(basics(0), json!(["data", "int*", "buffer", 8]));
    assert_eq!(basics(1), json!(["room", "int*", "local", 4]));
}

fn doctor(scratch: &Scratch) {
    let at_level = |level| {
        let output = scratch.command("doctor").env("GCNEMU_SIMD", level).output();
        Ran::new("doctor", output.unwrap())
    };
    let ran = at_level("portable").exits(0).says(" portable (GCNEMU_SIMD");
    ran.says("(LLVM 22)")
        .says("Code objects and OpenCL C source will run.");
    at_level("mmx").refuses("mmx");
}

fn prime_sizes_and_mangled_names(scratch: &Scratch) {
    let source =
        "kernel void _Z4fillPi(global int *x) { x[get_global_id(0)] = 1; } kernel void k() {}";
    scratch.write("k.cl", source);
    let ran = scratch.gcnemu("run k.cl --kernel fill --global 1009 --arg i32:1009");
    ran.exits(0).says("1009 of 1009 changed").says("block 256");
}

fn sine_of_a_half(scratch: &Scratch) {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global half2 *x) { x[0] = sin(x[0]); x[1].x = sin(x[1].x); }";
    scratch.write("k.cl", source);
    for level in ["-O0", "-O2"] {
        let ran = scratch.gcnemu(&format!(
            "run k.cl --block 1 --arg f16:4=0.5,1,2,0 --print x --json {level}"
        ));
        let values = ran.exits(0).json()["printed"][0]["values"].clone();
        for (index, angle) in [0.5f64, 1.0, 2.0].into_iter().enumerate() {
            assert!((values[index].as_f64().unwrap() - angle.sin()).abs() < 1e-3);
        }
    }
}
