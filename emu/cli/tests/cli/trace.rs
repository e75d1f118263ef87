//! `run --trace`.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("text", text),
    ("json_rebuilds_the_result", json_rebuilds_the_result),
    ("filters", filters),
    ("faults", faults),
];

const SOURCE: &str =
    "s_mov_b64 exec, 6\nv_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0\ns_cmp_eq_u32 s2, 1\n";

fn text(scratch: &Scratch) {
    scratch.write("few.s", SOURCE);
    scratch.gcnemu("run few.s --trace few.txt").exits(0);
    let idle = " -".repeat(61);
    let expected = format!(
        "; launch 0: instructions
0,0,0 w0 0x0 s_mov_b64 exec, 6 ; exec_lo=6 exec_hi=0
0,0,0 w0 0x4 v_lshlrev_b32_e32 v1, 2, v0 ; v1=[- 4 8{idle}]
0,0,0 w0 0x8 ds_write_b32 v1, v0 ; lds@4=[00000001 00000002]
0,0,0 w0 0x10 s_cmp_eq_u32 s2, 1 ; scc=0
0,0,0 w0 0x14 s_endpgm
"
    );
    assert_eq!(
        String::from_utf8(scratch.read("few.txt")).unwrap(),
        expected
    );
    let printed = scratch.gcnemu("run few.s --print v0").exits(0).stdout;
    let ran = scratch.gcnemu("run few.s --trace - --print v0").exits(0);
    assert_eq!(ran.stdout, format!("{expected}{printed}"));
    scratch
        .gcnemu("run few.s --trace few.s")
        .refuses("would replace the input");
    scratch
        .gcnemu("run few.s --trace - --json")
        .refuses("give --trace a file");
    scratch
        .gcnemu("run few.s --trace none/few.txt")
        .refuses("cannot write");
}

fn lines(scratch: &Scratch, name: &str) -> Vec<Value> {
    let text = String::from_utf8(scratch.read(name)).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn json_rebuilds_the_result(scratch: &Scratch) {
    let run = |options: &str| {
        let line = "run programs/transpose.cl --grid 2,1 --arg f32:16x32=random --arg f32:32x16 \
                    --arg u32=16 --arg u32=32 --json";
        scratch.gcnemu(&format!("{line} {options}")).exits(0).json()
    };
    let plain = run("--save 1=plain.bin");
    run("--trace a.jsonl --threads 1");
    run("--trace b --trace-format jsonl --threads 5");
    assert!(scratch.read("a.jsonl") == scratch.read("b"));
    let lines = lines(scratch, "b");
    assert_eq!(plain["instructions"], lines.len());
    let stores = lines
        .iter()
        .flat_map(|line| line["memory"].as_array().unwrap());
    let mut stores = Vec::from_iter(stores.filter(|it| it["space"] == "global"));
    stores.sort_by_key(|it| it["address"].as_u64());
    let written = String::from_iter(stores.iter().map(|it| it["bytes"].as_str().unwrap()));
    let expected = scratch
        .read("plain.bin")
        .into_iter()
        .map(|byte| format!("{byte:02x}"));
    assert_eq!(written, String::from_iter(expected));
}

fn filters(scratch: &Scratch) {
    scratch.write("few.s", SOURCE);
    let run = |options| {
        scratch
            .gcnemu(&format!("run few.s --grid 3,2 --block 192 {options}"))
            .exits(0)
    };
    run("--trace all.jsonl");
    run("--trace some.jsonl --trace-workgroup 1,1 --trace-workgroup 2 --trace-wave 0,2");
    let mut expected = lines(scratch, "all.jsonl");
    expected.retain(|line| {
        [json!([1, 1, 0]), json!([2, 0, 0])].contains(&line["workgroup"]) && line["wave"] != 1
    });
    assert_eq!(
        (expected.len(), lines(scratch, "some.jsonl")),
        (20, expected)
    );
    run("--trace none --trace-wave 3").says("the trace is empty");
}

fn faults(scratch: &Scratch) {
    scratch.write("trap.s", "s_mov_b32 s9, 1\ns_trap 2\n");
    scratch
        .gcnemu("run trap.s --trace trap.jsonl")
        .exits(1)
        .says("trap in kernel");
    let lines = lines(scratch, "trap.jsonl");
    assert_eq!(
        (lines.len(), &lines[0]["registers"]),
        (1, &json!({"s9": 1}))
    );
}
