//! Each kind of text file, as editors and shells save it.

use pretty_assertions::assert_eq;

use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("own_formats", own_formats),
    ("compiled", compiled),
    ("strings", strings),
];

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|letter| letter as u8).collect()
}

/// What clang reads, and then what only gcnemu does.
fn variants(text: &str) -> [Vec<u8>; 5] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        windows.clone().into(),
        latin1(text),
        text.replace('\n', "\n \t\n").trim_end().into(),
        text.replace('\n', "\r").into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ]
}

fn own_formats(scratch: &Scratch) {
    let files = [
        ("K.S", "; größe\n.INCLUDE \"a b.inc\"\nV_MOV_B32 v3, A\n"),
        ("a b.inc", "// größe\n.set A, 7\n"),
        (
            "CARD.RON",
            "// größe\n(version: 1, like: \"mi210\", figures: ())\n",
        ),
        (
            "K.RON",
            "// größe\n(version: 1, program: \"K.S\", device: \"CARD.RON\",\nlaunches: [()])\n",
        ),
        ("go.gdb", "# größe\nsi\np $v3[1]\n"),
    ];
    for variant in 0..5 {
        for (name, text) in files {
            scratch.write(&format!("größe 2/{name}"), &variants(text)[variant]);
        }
        let ran = scratch.gcnemu("debug 'größe 2/K.RON' --batch -x 'größe 2/go.gdb' -ex c");
        ran.exits(0)
            .says("V_MOV_B32 v3, A")
            .says("$1 = 7")
            .says("on gfx90a");
    }
    // It could be a symbol.
    scratch.write("a.s", "V_MOV_B32 V3, 7");
    scratch.gcnemu("run a.s").refuses("did you mean `v3`?");
    scratch.write("a.cl", "");
    scratch
        .gcnemu("run a.cl")
        .refuses("a.cl: it has no kernels");
    scratch.write("card.ron", "(\nverison: 1, figures: ())");
    let ran = scratch.gcnemu("run a.s --device card.ron");
    ran.refuses("card.ron:2: Unexpected field named `verison`");
}

fn compiled(scratch: &Scratch) {
    let files = [
        ("a b.h", "// größe\n#define A \\\n 7\n"),
        (
            "K.CL",
            "// größe\n#include \"a b.h\"\nkernel void k(global int *x) { *x = A; }\n",
        ),
        (
            "K.HIP",
            "// größe\n#include \"a b.h\"\n__global__ void k(int *x) { *x = A; }\n",
        ),
        (
            "K.LL",
            "; größe\ndefine amdgpu_kernel void @k(ptr addrspace(1) %x) {\nstore i32 7, ptr addrspace(1) %x\nret void\n}\n",
        ),
    ];
    for variant in 0..2 {
        for (name, text) in files {
            let bytes = &variants(text)[variant];
            scratch.write(&format!("größe 2/{name}"), bytes.trim_ascii_end());
        }
        for (name, _) in &files[1..] {
            let ran = scratch.gcnemu(&format!("run 'größe 2/{name}' --arg i32:1 --print 0"));
            assert_eq!(ran.exits(0).stdout, "x (i32:1)\n  [0] 7\n");
        }
    }
}

/// Outside a comment, a byte that is not UTF-8 would silently become another.
fn strings(scratch: &Scratch) {
    scratch.write("a.s", latin1(".ascii \"é\""));
    scratch
        .gcnemu("asm a.s -o out")
        .refuses("this string is not UTF-8");
    for field in [r#"clang: ["-DA='é'"]"#, r#"save: {"0": "é.bin"}"#] {
        let text = format!(r#"(version: 1, program: "kernels.cl", launches: [()], {field})"#);
        scratch.write("a.ron", latin1(&text));
        scratch.gcnemu("run a.ron").refuses("is not UTF-8");
    }
}
