//! Assembly as the input of `run`, with no tool installed.

use std::fs::File;

use crate::scratch::Ran;
use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("one_instruction", one_instruction),
    ("registers_in_any_type", registers_in_any_type),
    ("arguments_in_order", arguments_in_order),
    ("faults_name_their_line", faults_name_their_line),
    ("files_as_saved", files_as_saved),
    ("what_a_list_runs", what_a_list_runs),
    ("undefined_symbols", undefined_symbols),
    ("examples", examples),
];

fn without_tools(scratch: &Scratch, line: &str) -> Ran {
    Ran::new(
        line,
        scratch.command(line).env("PATH", "").output().unwrap(),
    )
}

fn one_instruction(scratch: &Scratch) {
    scratch.write("square.s", "v_mul_lo_u32 v3, v0, v0");
    let squares = Vec::from_iter((0..64).map(|lane| lane * lane));
    for target in [
        "gfx600", "gfx700", "gfx802", "gfx900", "gfx908", "gfx90a", "gfx950",
    ] {
        let line = format!("run - --target {target} --print v3 --json");
        let mut command = scratch.command(&line);
        command.stdin(File::open(scratch.path("square.s")).unwrap());
        let ran = Ran::new(&line, command.output().unwrap()).exits(0);
        assert_eq!(
            ran.json()["printed"][0]["values"],
            serde_json::json!(squares)
        );
    }
    let changed = without_tools(scratch, "run square.s").exits(0);
    changed
        .says("v3 (u32:64)")
        .says("0x00000f81")
        .never_says("v0");
}

fn registers_in_any_type(scratch: &Scratch) {
    let lines = "v_cvt_f64_u32 v[4:5], v0\ns_mov_b64 s[8:9], -2\nv_cmp_gt_u32 vcc, N, v0";
    scratch.write("types.s", lines);
    scratch
        .gcnemu("run types.s -D N=4 --print v[4:5]:f64 --print S[8:9]:i32 --print vcc")
        .exits(0)
        .says("[56] 56 57 58 59 60 61 62 63")
        .says("[0] -2 -1")
        .says("vcc = 0x000000000000000f (15)");
    scratch
        .gcnemu("run types.s -D N=4 --print v4:f64")
        .refuses("pair");
    scratch
        .gcnemu("run types.s -D N=4 --print a0")
        .refuses("0 such registers");
    scratch.gcnemu("run types.s -D N=four").refuses("integer");
}

const STORE: &str = "\
s_load_dwordx2 s[8:9], s[0:1], 8
s_load_dword s10, s[0:1], 0
v_lshlrev_b32 v1, 2, v0
s_waitcnt lgkmcnt(0)
v_add_u32 v2, s10, v0
global_store_dword v1, v2, s[8:9]
";

fn arguments_in_order(scratch: &Scratch) {
    scratch.write("store.s", STORE);
    let ran = scratch.gcnemu("run store.s --block 3 --arg i32=40 --arg i32:3 --print 1");
    ran.exits(0).says("[0] 40 41 42");
}

fn faults_name_their_line(scratch: &Scratch) {
    scratch.write("store.s", STORE);
    let ran = scratch
        .gcnemu("run store.s --arg i32=0 --arg i32:3 --json")
        .exits(1);
    assert_eq!(ran.json()["findings"][0]["sites"][0]["line"], 6);
    ran.says("store.s:6: ").says("lane 3");
    scratch.write("typo.s", "s_nop 0\nv_ad_f32 v0, v1, v2\n");
    scratch
        .gcnemu("run typo.s")
        .refuses("typo.s:2:1")
        .says("v_add_f32");
}

fn files_as_saved(scratch: &Scratch) {
    let saved = format!("\u{feff}# größer\r\n{}", STORE.replace('\n', "\r\n"));
    scratch.write(
        "Störe.S",
        saved.replace("v_add_u32", "V_ADD_U32").trim_end(),
    );
    let ran = scratch.gcnemu("run Störe.S --block 3 --arg i32=40 --arg i32:3 --print 1");
    ran.exits(0).says("[0] 40 41 42");
}

fn what_a_list_runs(scratch: &Scratch) {
    scratch.write(
        "a.s",
        ".data\n.long 1\n.text\ns_movk_i32 s9, N\n.end\nrubbish",
    );
    for (definition, value) in [("N=010", "(8)"), ("N=0b11", "(3)"), ("N", "(1)")] {
        let ran = scratch.gcnemu(&format!("run a.s -D {definition}"));
        ran.exits(0).says("s9 = ").says(value);
    }
    for (source, message) in [
        ("", "no instruction in `.text`"),
        (".section .text.a\ns_nop 0", "no instruction in `.text`"),
        (".hsa_code_object_isa\ns_nop 0", "`.amdgpu_hsa_kernel NAME`"),
    ] {
        scratch.write("a.s", source);
        scratch.gcnemu("run a.s").refuses(message);
    }
}

fn undefined_symbols(scratch: &Scratch) {
    scratch.write("a.s", "size = 4\ns_mov_b32 s8, szie\nv_mov_b32 v3, EXEC_LO");
    (scratch.gcnemu("run a.s"))
        .refuses("a.s:2:15: `szie` is not defined")
        .says("did you mean `size`?")
        .says("did you mean `exec_lo`?");
    scratch.write("a.s", "v_mov_b32 v3, V1");
    scratch
        .gcnemu("asm a.s -o out")
        .refuses("did you mean `v1`?");
}

fn examples(scratch: &Scratch) {
    let names = ["dpp_reduce", "swizzle_transpose", "mfma_tile"];
    let files = names.map(|name| format!("programs/{name}.ron")).join(" ");
    without_tools(scratch, &format!("test {files}"))
        .exits(0)
        .says("3 passed");
}
