//! Launch files, and `gcnemu test`.

use pretty_assertions::assert_eq;

use crate::files::npy;
use crate::scratch::Ran;
use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("expectations", expectations),
    ("mismatches", mismatches),
    ("output_and_findings", output_and_findings),
    ("mistakes", mistakes),
    ("as_editors_save_them", as_editors_save_them),
    ("folders", folders),
    ("paths_and_overrides", paths_and_overrides),
    ("under_run", under_run),
];

/// The buffer is on line 4, the launch on line 5 and the expectations on line 6.
fn file(kernel: &str, buffer: &str, expect: &str) -> String {
    format!(
        "(\nversion: 1,\nprogram: \"kernels.cl\", max_instructions: 100000,\n\
         buffers: {{\"x\": \"{buffer}\"}},\n\
         launches: [(kernel: \"{kernel}\", global: [1], args: [\"x\"])],\n\
         expect: [{expect}],\n)\n"
    )
}

fn test(scratch: &Scratch, text: &str) -> Ran {
    scratch.write("t.ron", text);
    scratch.gcnemu("test t.ron")
}

fn expectations(scratch: &Scratch) {
    scratch.write(
        "third.npy",
        npy("'<f8'", "False", "(1,)", &(1.0f64 / 3.0).to_le_bytes()),
    );
    scratch.write("turned.npy", npy("'|u1'", "True", "(2, 2)", &[0, 2, 1, 3]));
    scratch.write("two.bin", [1, 0, 2, 0]);
    for (buffer, check, status) in [
        ("u8:3=iota", "equals: [0, /* one */ 1, 0x2]", 0),
        ("u8:3=iota", "start: 1, equals: [1, 2]", 0),
        ("u8:3=iota", "start: 0, equals: [1, 2]", 1),
        ("u8:3=iota", "equals: [1, 0, 3], absolute: 1", 0),
        (
            "u64:1=18446744073709551615",
            "equals: [18446744073709551614]",
            1,
        ),
        ("u8:300=random", "equals: \"u8:300=random\"", 0),
        ("i32:2x2=iota", "equals: \"turned.npy\"", 0),
        ("u16:2=1,2", "equals: \"two.bin\"", 0),
        ("f32:1=0.33333334", "equals: \"third.npy\"", 0),
        ("f32:1=0.3333333", "equals: \"third.npy\"", 1),
        ("f16:4=0.1,nan,-inf,-0", "equals: [0.1, NaN, -inf, 0]", 0),
        (
            "f32:1=nan",
            "equals: [1], absolute: 1e30, ulps: 4000000000",
            1,
        ),
        ("f32:1=1", "equals: [inf], relative: 1", 1),
        ("f32:1=100", "equals: [100.5], absolute: 0.5", 0),
        ("f32:1=100", "equals: [100.5], absolute: 0.49", 1),
        ("f32:1=100", "equals: [101], relative: 0.01", 0),
        ("f32:1=100", "equals: [102], relative: 0.01", 1),
        ("f16:1=2048", "equals: [2046], ulps: 2", 0),
        ("f16:1=2048", "equals: [2045], ulps: 2", 1),
        ("f16:1=6e-8", "equals: [-6e-8], ulps: 2", 0),
        ("f16:1=6e-8", "equals: [-6e-8], ulps: 1", 1),
    ] {
        let text = file("keep", buffer, &format!("Buffer(name: \"x\", {check})"));
        test(scratch, &text).exits(status);
    }
}

fn mismatches(scratch: &Scratch) {
    let text = file(
        "keep",
        "i32:9=iota",
        "Buffer(name: \"x\", start: 1, equals: \"i32:8=2\")",
    );
    let wanted = "FAIL t.ron
  t.ron:6: `x` is wrong in 7 of 8 values
    x[1]: got 1, wanted 2
    x[3]: got 3, wanted 2
    x[4]: got 4, wanted 2
    x[5]: got 5, wanted 2
    x[6]: got 6, wanted 2
0 passed, 1 failed
";
    assert_eq!(test(scratch, &text).exits(1).stdout, wanted);
}

fn output_and_findings(scratch: &Scratch) {
    for (kernel, expect, status, message) in [
        ("greet", r#"Output("hello 0\n")"#, 0, "1 passed, 0 failed"),
        (
            "greet",
            r#"Output("hello 0")"#,
            1,
            r#"line 1: got "hello 0\n", wanted "hello 0""#,
        ),
        (
            "greet",
            r#"Output("hello 0\nbye\n")"#,
            1,
            "line 2: got no more",
        ),
        ("spin", r#"Finding("hang")"#, 0, "1 passed"),
        ("spin", r#"Finding("trap")"#, 1, "hang in kernel `spin`"),
        (
            "spin",
            r#"Finding("hang"), Output("x")"#,
            1,
            "the output differs",
        ),
        (
            "spin",
            r#"Buffer(name: "x", equals: [0])"#,
            1,
            "launched at t.ron:5",
        ),
        (
            "keep",
            r#"Finding("hang")"#,
            1,
            "the finding `hang`, which did not come",
        ),
        ("keep", "", 2, "expects nothing"),
    ] {
        test(scratch, &file(kernel, "i32:1", expect))
            .exits(status)
            .says(message);
    }
}

fn mistakes(scratch: &Scratch) {
    scratch.write("odd.bin", [0; 7]);
    let check = r#"Buffer(name: "x", equals: [0, 0])"#;
    let good = file("keep", "i32:1x2", check);
    test(scratch, &good).exits(0);
    for (right, wrong, message) in [
        ("version: 1,", "", "missing field named `version`"),
        (
            "version: 1",
            "version: 0",
            "the first version of the format is 1",
        ),
        (
            "program",
            "programme",
            "t.ron:3: Unexpected field named `programme`",
        ),
        ("global", "globl", "t.ron:5: Unexpected field named `globl`"),
        (
            "equals",
            "ulp: 1, equals",
            "t.ron:6: Unexpected field named `ulp`",
        ),
        (
            "Buffer",
            "buffer",
            "t.ron:6: Unexpected variant named `buffer`",
        ),
        (
            "max_instructions: 100000",
            "threads: 0",
            "`threads` must be from 1 to 1024",
        ),
        (
            "{\"x\"",
            "{\"x\": \"u8:1\", \"x\"",
            "t.ron:4: `x` is given twice",
        ),
        ("{\"x\"", "{\"1x\"", "`1x` cannot name a buffer"),
        ("i32:1x2", "i33:2", "t.ron:4: \"i33:2\": unknown type `i33`"),
        ("i32:1x2", "i32=2", "this is not a buffer"),
        ("i32:1x2", "odd.bin", "raw bytes has no type"),
        ("[1]", "[0]", "t.ron:5: a size cannot be 0"),
        (
            "[1]",
            "[1], grid: [1]",
            "t.ron:5: give `grid` or `global`, not both",
        ),
        ("[\"x\"]", "[\"y\"]", "t.ron:5: no buffer is named `y`"),
        (
            "[\"x\"]",
            "[7]",
            "t.ron:5: Expected a string in double quotes, not `7`",
        ),
        ("[\"x\"]", "[]", "t.ron:5: kernel `keep` takes 1 argument"),
        (
            "(kernel: \"keep\", global: [1], args: [\"x\"])",
            "",
            "`launches` is empty",
        ),
        ("[0, 0]", "[]", "`equals` is empty"),
        (
            "[0, 0]",
            "[0]",
            "the buffer is i32:1x2, but `equals` has 1 value",
        ),
        (
            "[0, 0]",
            "[0,\n0.5]",
            "t.ron:7: `0.5` is not a whole number",
        ),
        ("[0, 0]", "[0, 0], start: 1", "run past the end of i32:1x2"),
        ("[0, 0]", "[0, 0], ulps: 1", "`ulps` is for floats"),
        ("[0, 0]", "[0, 0], absolute: inf", "finite and not negative"),
        ("[0, 0]", "\"i32:2x1\"", "but `equals` is i32:2x1"),
        ("[0, 0]", "\"f32:2\"", "cannot be compared with f32"),
        (
            "[0, 0]",
            "\"odd.bin\"",
            "7 bytes are no whole number of i32",
        ),
        ("[0, 0]", "\"absent.npy\"", "cannot read absent.npy"),
        (check, "Finding(\"crash\")", "no such kind of finding"),
    ] {
        let ran = test(scratch, &good.replace(right, wrong));
        ran.refuses(message).says("0 passed, 1 failed");
    }
    let later = good.replace("version: 1", "novelty: [(a: 1)], version: 2");
    test(scratch, &later).exits(3).says("version 1, not 2");
    test(scratch, "\n").refuses("t.ron: the file is empty");
}

fn as_editors_save_them(scratch: &Scratch) {
    let text = file("greet", "i32:2=1,\n2", "Output(\"hello 1\n\")");
    test(
        scratch,
        &format!("\u{feff}\n{text}\n").replace('\n', "\r\n"),
    )
    .exits(0);
}

fn folders(scratch: &Scratch) {
    let text = |expect| file("keep", "u8:1", expect).replace("kernels.cl", "../../kernels.cl");
    scratch.write("all/b/good.RON", text("Output(\"\")"));
    scratch.write("all/a/bad.ron", text("Output(\"x\")"));
    scratch.write("all/.hidden/broken.ron", "(");
    scratch.write("all/none/notes.txt", "");
    let ran = scratch.gcnemu("test all").exits(1);
    assert!(ran.stdout.starts_with("FAIL all/a/bad.ron\n"));
    assert!(
        ran.stdout
            .ends_with("ok   all/b/good.RON\n1 passed, 1 failed\n")
    );
    scratch
        .gcnemu("test all/b all/none")
        .refuses("all/none holds no launch file");
    scratch
        .gcnemu("test kernels.cl")
        .refuses("is not a launch file");
    scratch.gcnemu("test absent").refuses("cannot read absent");
}

fn paths_and_overrides(scratch: &Scratch) {
    scratch.write(
        "far/include/a.h",
        "#ifdef __gfx803__\n#define A 1\n#else\n#define A 2\n#endif\n",
    );
    scratch.write(
        "far/k.cl",
        "#include <a.h>\nkernel void k(global uchar *x) { *x += A + B; }",
    );
    scratch.write("far/in.bin", [100]);
    scratch.write(
        "far/k.ron",
        r#"(version: 1, program: "k.cl", target: "gfx803", clang: ["-I", "include", "-DB=10"],
            buffers: {"x": "u8:1=in.bin"}, launches: [(global: [1], args: ["x"])],
            expect: [Buffer(name: "x", equals: [111])], print: ["x"], save: {"x": "out.bin"})"#,
    );
    scratch.gcnemu("test far").exits(0);
    assert!(!scratch.path("far/out.bin").exists());
    scratch
        .gcnemu("test far --target gfx900 -DB=20")
        .exits(1)
        .says("got 122");
    scratch
        .gcnemu("test far --max-instructions 1")
        .exits(1)
        .says("hang");
    scratch
        .gcnemu("run far/k.ron")
        .exits(0)
        .says("x (u8:1)\n  [0] 111\n");
    assert_eq!(scratch.read("far/out.bin"), [111]);
}

fn under_run(scratch: &Scratch) {
    scratch.write("t.ron", file("twice", "f32:1=2", ""));
    let ran = scratch
        .gcnemu("run t.ron --print x --print data --print 0")
        .exits(0);
    assert_eq!(ran.stdout, "x (f32:1)\n  [0] 4\n".repeat(3));

    scratch.write(
        "t.ron",
        file("twice", "f32:1=2", "Buffer(name: \"x\", equals: [5])"),
    );
    let ran = scratch.gcnemu("run t.ron --save x=out.bin --json").exits(1);
    assert!(
        ran.json()["failures"][0]
            .as_str()
            .unwrap()
            .contains("got 4, wanted 5")
    );
    assert!(!scratch.path("out.bin").exists());
}
