//! The spellings of launch options, and their refusals.

use pretty_assertions::assert_eq;

use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("scalars", scalars),
    ("vectors_and_structs", vectors_and_structs),
    ("buffers", buffers),
    ("local_memory", local_memory),
    ("sizes", sizes),
    ("bad_spellings", bad_spellings),
    ("bad_options", bad_options),
    ("declared_types", declared_types),
];

fn scalars(scratch: &Scratch) {
    for (kernel, out, value, wanted) in [
        ("char", "i8", "i8=-128", "-128"),
        ("short", "i16", "i16=+32767", "32767"),
        ("int", "i32", "I32=-0x10", "-16"),
        (
            "long",
            "i64",
            "i64=-9223372036854775808",
            "-9223372036854775808",
        ),
        ("uchar", "u8", "u8=0b101", "5"),
        ("ushort", "u16", "u16=65_535", "65535"),
        ("uint", "u32", "i32=-1", "4294967295"),
        (
            "ulong",
            "u64",
            "u64=0xFFFFFFFFFFFFFFFF",
            "18446744073709551615",
        ),
        ("float", "f32", "f32=-.5e1", "-5.0"),
        ("float", "f32", "f32=-inf", "\"-inf\""),
        ("double", "f64", "f64=0.1", "0.1"),
        ("half", "f16", "f16=NaN", "\"nan\""),
        ("half", "f16", "f16=65519", "65504.0"),
        ("half", "u16", "f16=6e-8", "1"),
        // A tie goes to even; a hair above it, too fine for f64 to see, goes up.
        ("half", "u16", "f16=1.00048828125", "15360"),
        ("half", "u16", "f16=1.000488281250000000000001", "15361"),
        ("ushort", "u16", "bf16=1.00390625", "16256"),
        ("ushort", "u16", "bf16=1.003906250000000000000001", "16257"),
        (
            "float",
            "u32",
            "f32=1.000000059604644775390625001",
            "1065353217",
        ),
    ] {
        let line = format!("store_{kernel} --arg {out}:1 --arg {value}");
        assert_eq!(scratch.values(&line), format!("[{wanted}]"), "{line}");
    }
}

fn vectors_and_structs(scratch: &Scratch) {
    let vector = |value| scratch.values(&format!("store_float4 --arg f32:4 --arg {value}"));
    assert_eq!(vector("f32x4=1,2,3,4"), "[1.0,2.0,3.0,4.0]");
    assert_eq!(vector("f32x4=7"), "[7.0,7.0,7.0,7.0]");
    // clang's layout is the oracle: the kernel reads each member by name.
    let outer = "'{u8=1; i16[3]=2,3,4; {i8=5; f64=6}; i8=7; i32x3=8,9,10; f16=11;}'";
    assert_eq!(
        scratch.values(&format!("members --arg f64:12 --arg {outer} --arg i8=12")),
        "[1.0,2.0,3.0,4.0,5.0,6.0,7.0,8.0,9.0,10.0,11.0,12.0]"
    );
}

fn buffers(scratch: &Scratch) {
    for (buffer, wanted) in [
        ("i32:3", "[0,0,0]"),
        ("i16:5=1,-2", "[1,-2,1,-2,1]"),
        ("'u8 : 2x2 = 1, 2, 3,'", "[1,2,3,1]"),
        ("u64:3=iota", "[0,1,2]"),
        ("bf16:3=IOTA", "[0.0,1.0,2.0]"),
        // SplitMix64 from 0 starts 0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4.
        ("u64:2=random", "[16294208416658607535,7960286522194355700]"),
        ("u8:2=random:0", "[226,110]"),
        ("bf16:2=random:0", "[0.8828125,0.4296875]"),
    ] {
        assert_eq!(scratch.values(&format!("keep --arg {buffer}")), wanted);
    }
    let line = "run programs/vector_add.cl --arg f32:4=random --arg f32:4=random --arg f32:4=random:1 \
                --arg u32=0 --print 0 --print 1 --print 2 --json";
    let printed = &scratch.gcnemu(line).exits(0).json()["printed"];
    assert_ne!(printed[0]["values"], printed[1]["values"]);
    assert_eq!(printed[1]["values"], printed[2]["values"]);
}

fn local_memory(scratch: &Scratch) {
    let reversed = scratch.values("reverse --block 4 --arg i32:4=iota --arg lds:16");
    assert_eq!(reversed, "[3,2,1,0]");
    assert_eq!(
        scratch.values("lds_size --arg u32:1 --shared 1024"),
        "[1024]"
    );
}

fn sizes(scratch: &Scratch) {
    for (line, global_and_block) in [
        ("sizes", "[64,1,1,64,1,1]"),
        ("sizes --grid 2,3", "[16,24,1,8,8,1]"),
        ("sizes --grid 2,3,4 --block 5", "[10,3,4,5,1,1]"),
        ("sizes --block 3,2", "[3,2,1,3,2,1]"),
        ("sizes --global 1000", "[1000,1,1,250,1,1]"),
        ("sizes --global 20,7", "[20,7,1,10,7,1]"),
        ("sizes --global 12,4,2 --block 6,2,1", "[12,4,2,6,2,1]"),
        ("required --grid 3", "[12,2,1,4,2,1]"),
    ] {
        assert_eq!(
            scratch.values(&format!("{line} --arg u32:6")),
            global_and_block,
            "{line}"
        );
    }
}

fn bad_spellings(scratch: &Scratch) {
    let deep = format!("{}i8=1{}", "{".repeat(64), "}".repeat(64));
    let wide = format!("u8:1{}", "x1".repeat(64));
    for (argument, message) in [
        ("7", "--arg 7: a number needs a type, as in i32=7"),
        ("-1.5", "a number needs a type"),
        ("iota", "neither a value, a buffer nor a file"),
        ("float=1.5", "unknown type `float`"),
        ("i32=", "a number is missing"),
        ("i32=1.5", "`1.5` is not a whole number"),
        ("i32=--1", "not a whole number"),
        (
            "i8=128",
            "128 is out of range for i8, which holds -128 to 127",
        ),
        ("u32=-1", "out of range for u32"),
        (
            "u64=9999999999999999999999999999999999999999",
            "out of range for u64",
        ),
        ("f16=65520", "out of range for f16"),
        ("f32=1e-60", "out of range for f32"),
        ("f64=1e99999999999999999999", "out of range for f64"),
        ("f32=0x3f800000", "not a decimal number"),
        ("f32=1,5", "f32 takes 1 value, not 2"),
        ("f32x4=1,2", "f32x4 takes 4 values, not 2"),
        ("f32x5=1", "a vector has 2, 3, 4, 8 or 16 components"),
        ("u8[99999999999]=1", "a value takes from 1 to"),
        ("{}", "a value takes from 1 to"),
        ("{i32=1", "must end with `}`"),
        ("{i32=1, f32=2}", "separated by `;`"),
        ("{f32:4}", "not of the form TYPE=VALUE"),
        (&deep, "nest at most 63 deep"),
        ("f32x3:8", "is spelt f32:Nx4"),
        ("f32:0", "at least one element"),
        ("f32:-1", "`-1` is not a number of elements"),
        ("f32:99999999999999999999999=iota", "too large"),
        ("f32:4294967296x4294967296", "too large"),
        (&wide, "at most 64 dimensions"),
        ("f32:2=1,2,3", "3 values do not fit in f32:2"),
        ("f32:2=ones", "a list of numbers, iota, random"),
        ("f32:2=random:x", "not a whole number"),
        ("lds:4294967296", "out of range"),
    ] {
        scratch
            .kernel(&format!("keep --arg '{argument}'"))
            .refuses(message);
    }
}

fn bad_options(scratch: &Scratch) {
    for (options, message) in [
        ("--grid 0", "a size cannot be 0"),
        ("--grid 1,2,3,4", "1 to 3 dimensions, not 4"),
        ("--block 16x16", "give X[,Y[,Z]]"),
        ("--global 4294967296", "from 1 to 4294967295"),
        ("--grid 1 --global 1", "cannot be used with"),
        ("--block 2048", "2048"),
        ("--grid 4294967295", "work-items"),
        ("--shared 100000", "LDS"),
        ("--threads 0", "1..=1024"),
        ("--max-instructions 0", "--max-instructions"),
        ("--print 2", "there is no argument `2`"),
        ("--print value", "argument `value` is not a buffer"),
        ("--save out.npy", "as in --save 0=out.npy"),
        ("--target gfx9000", "gfx9000"),
    ] {
        let line = format!("store_int --arg i32:1 --arg i32=1 {options}");
        scratch.kernel(&line).refuses(message);
    }
    scratch
        .kernel("keep --arg u8:1 --target gfx1030")
        .exits(3)
        .says("gfx1030");
    scratch.kernel("required --arg u32:6 --block 8").exits(2);
    scratch.kernel("twise").refuses("twice");
    scratch.gcnemu("run kernels.cl").refuses("twice");
    scratch.gcnemu("run absent.hsaco").refuses("absent.hsaco");
    scratch
        .gcnemu("run programs/life.ron --grid 2")
        .refuses("do not go with a launch file");
}

fn declared_types(scratch: &Scratch) {
    for (line, message) in [
        (
            "store_float --arg f32:1",
            "takes 2 arguments, but was given 1",
        ),
        (
            "store_float --arg f32:1 --arg i32=2",
            "`float`, which takes f32, but was given i32",
        ),
        ("store_float --arg f32:1 --arg f64=2", "but was given f64"),
        ("store_int --arg i32:1 --arg f32=2", "but was given f32"),
        ("store_half --arg f16:1 --arg bf16=2", "but was given bf16"),
        (
            "store_float4 --arg f32:4 --arg i32x4=2",
            "but was given i32",
        ),
        ("store_float4 --arg f32:4 --arg f32=2", "16"),
        ("store_long --arg i64=8 --arg i64=2", "buffer"),
        ("store_long --arg i64:1 --arg i64:1", "buffer"),
    ] {
        let signature = format!("{}(", line.split(' ').next().unwrap());
        scratch.kernel(line).refuses(message).says(&signature);
    }
    let warned = scratch.kernel("twice --arg i32:64").exits(0);
    warned
        .says("warning: argument 0 (`data`) is declared `float*`")
        .says("twice(");
    scratch
        .kernel("store_uint --arg i32:1 --arg u32=1")
        .exits(0)
        .never_says("warning");
}
