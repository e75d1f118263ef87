//! `gcnemu asm` and `gcnemu disasm`.

use std::fs::{self, File};

use gcnemu_compile::{Source, compile};
use gcnemu_conformance::{TARGETS, full};

use crate::scratch::{Ran, repository};
use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("linked_or_not", linked_or_not),
    ("includes_and_symbols", includes_and_symbols),
    ("standard_streams", standard_streams),
    ("errors_leave_the_output", errors_leave_the_output),
    ("one_kernel_of_several", one_kernel_of_several),
    ("programs_by_way_of_text", programs_by_way_of_text),
];

const REDUCE: &str = "--arg u32:1024=3 --arg u32:1 --print total";

fn linked_or_not(scratch: &Scratch) {
    for (options, elf_type) in [("", 3), ("-c", 1)] {
        let line = format!("asm {options} programs/dpp_reduce.s -o out");
        let without_tools = scratch.command(&line).env("PATH", "").output();
        Ran::new(&line, without_tools.unwrap()).exits(0);
        assert_eq!(scratch.read("out")[16], elf_type);
        let ran = scratch.gcnemu(&format!("run out {REDUCE}"));
        ran.exits(0).says("3072");
    }
    scratch
        .gcnemu("asm -g programs/dpp_reduce.s -o out")
        .exits(0);
    let too_short = scratch.gcnemu("run out --arg u32:4 --arg u32:1");
    too_short.exits(1).says("dpp_reduce.s:");
}

fn includes_and_symbols(scratch: &Scratch) {
    scratch.write(
        "src/a.s",
        ".include \"near.inc\"\n.include \"far.inc\"\n.incbin \"b\", 1, 4",
    );
    scratch.write("src/near.inc", "\u{feff}s_movk_i32 s1, A\r\n");
    scratch.write("some where/far.inc", "s_mov_b32 s2, B");
    scratch.write("src/b", [9, 0, 0, 0x81, 0xbf, 9]);
    let line = "asm src/a.s -o out --target gfx700 --defsym A=0x123 --defsym B=-2";
    scratch
        .gcnemu(line)
        .refuses("src/a.s:2:10: cannot find the file `far.inc`");
    scratch.gcnemu(&format!("{line} -I 'some where'")).exits(0);
    let listing = scratch.gcnemu("disasm out").exits(0).says("--gfx700\"");
    let listing = listing
        .says("s_movk_i32 s1, 0x123")
        .says("s_mov_b32 s2, -2");
    listing.says("s_endpgm");
    for definition in ["A", "A=", "A=1.5", "=1", "A=1 B=2"] {
        let ran = scratch.gcnemu(&format!("asm src/a.s -o out --defsym '{definition}'"));
        ran.refuses("give a name and an integer");
    }
}

fn standard_streams(scratch: &Scratch) {
    scratch.write("a.s", ".warning \"mind this\"\ns_nop 3");
    scratch
        .gcnemu("asm a.s -o out")
        .exits(0)
        .says("warning: a.s:1:1: mind this");
    let source = File::open(scratch.path("a.s")).unwrap();
    let output = scratch
        .command("asm - -o -")
        .stdin(source)
        .output()
        .unwrap();
    assert_eq!(output.stdout, scratch.read("out"));
    Ran::new("asm - -o -", output).exits(0).says("<stdin>:1:1");
}

fn errors_leave_the_output(scratch: &Scratch) {
    scratch.write("a.s", "s_nop 0\n  v_ad_f32 v0, v1, v2\n.lnog 1\n");
    scratch.write("good.s", "s_nop 0");
    scratch.write("wide.s", b"s\0");
    scratch.write("out", "before");
    (scratch.gcnemu("asm a.s -o out").refuses("a.s:2:3: "))
        .says("| v_ad_f32 v0, v1, v2\n  | ^^^^^^^^\n  did you mean `v_add_f32`?")
        .says("a.s:3:1: unknown directive");
    for (line, message) in [
        ("asm missing.s -o out", "cannot read missing.s"),
        ("asm programs -o out", "cannot read programs"),
        ("asm wide.s -o out", "it is a binary file"),
        ("asm good.s --target gfx999 -o out", "gfx999"),
        ("asm good.s -o nowhere/out", "cannot write nowhere/out"),
        ("asm good.s -o ./good.s", "would replace the input"),
        ("asm good.s", "--output"),
        ("disasm out -o good.s", "out: "),
    ] {
        scratch.gcnemu(line).refuses(message);
    }
    scratch
        .gcnemu("asm good.s --target gfx1030 -o out")
        .exits(3);
    assert_eq!(scratch.read("out"), b"before");
    assert_eq!(scratch.read("good.s"), b"s_nop 0");
    assert_eq!(scratch.path("").read_dir().unwrap().count(), 6);
}

fn one_kernel_of_several(scratch: &Scratch) {
    let source = "constant int table[4] = {5, 6, 7, 8};
        __attribute__((noinline)) int look_up(int i) { return table[i & 3]; }
        kernel void other(global int *out) { *out = 1; }
        kernel void wanted(global int *out) { *out = 100 * look_up(*out); }";
    scratch.write("two.cl", source);
    scratch
        .gcnemu("disasm two.cl --kernel wanted -o one.s")
        .exits(0);
    assert!(
        !String::from_utf8(scratch.read("one.s"))
            .unwrap()
            .contains("other")
    );
    scratch.gcnemu("asm one.s -o out").exits(0);
    scratch
        .gcnemu("run out --arg i32:1=2 --print 0")
        .exits(0)
        .says("700");
    scratch
        .gcnemu("disasm two.cl --kernel wnated")
        .refuses("wanted");
}

/// Each example still passes when it is assembled from clang's text, or from its own listing.
fn programs_by_way_of_text(scratch: &Scratch) {
    let folder = repository().join("programs");
    let paths = folder.read_dir().unwrap().map(|it| it.unwrap().path());
    let mut paths = Vec::from_iter(paths.filter(|it| it.extension() == Some("cl".as_ref())));
    paths.sort();
    std::os::unix::fs::symlink(folder.join("expected"), scratch.path("expected")).unwrap();
    for target in TARGETS {
        let some = paths.iter().skip(if full() { 0 } else { target.index() });
        for path in some.take(if full() { paths.len() } else { 1 }) {
            let launches = fs::read_to_string(path.with_extension("ron")).unwrap();
            let name = path.file_name().unwrap().to_str().unwrap();
            scratch.write("a.ron", launches.replace(&format!("\"{name}\""), "\"out\""));
            let text = compile(
                Source::File(path),
                target.name.parse().unwrap(),
                &["-S".into()],
            );
            scratch.write("a.s", text.unwrap().bytes);
            let (asm, test) = (
                "asm a.s -o out",
                format!("test a.ron --target {}", target.name),
            );
            for line in [asm, &test, "disasm out -o a.s", asm, &test] {
                scratch.gcnemu(line).exits(0);
            }
        }
    }
}
