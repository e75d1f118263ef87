//! `gcnemu profile`: what it reports of kernels whose faults are known.

pub mod clients;
pub mod devices;

use serde_json::Value;

use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("programs", programs),
    ("bottlenecks", bottlenecks),
    ("lock", lock),
    ("buffer_forms", buffer_forms),
    ("warmth", warmth),
    ("sampling", sampling),
    ("faults", faults),
    ("page", page),
    ("trace", trace),
];

const KERNELS: &str = "kernel void copy(global float *to, global float *from, uint stride) {
    to[get_global_id(0)] = from[get_global_id(0) * stride]; // </td><script>alert(1)</script>
}
kernel void banks(global float *out, uint stride) {
    volatile local float data[2048];
    for (int round = 0; round < 100; round++) data[get_local_id(0) * stride % 2048] += round;
}
kernel void lanes(global float *out, uint active) {
    float x = get_local_id(0);
    if (get_local_id(0) % 64 < active)
        for (int round = 0; round < 500; round++) x = x * x + 1;
    out[get_global_id(0)] = x;
}
kernel void chase(global uint *links) {
    uint link = get_local_id(0);
    for (int round = 0; round < 100; round++) link = links[link];
    *links = link;
}
kernel void spin(volatile global uint *flag) { while (!*flag) {} }
kernel void count(global uint *bins) {
    for (int round = 0; round < 20; round++) atomic_inc(bins + (get_local_id(0) + round) % 2);
}
kernel void locked(volatile global uint *x) {
    while (atomic_cmpxchg(x, 0, 1)) {}
    x[1]++;
    atomic_xchg(x, 0);
}
";

impl Scratch {
    fn profile(&self, line: &str) -> crate::scratch::Ran {
        self.write("timed.cl", KERNELS);
        self.gcnemu(&format!("profile timed.cl --kernel {line}"))
    }

    fn launch(&self, line: &str) -> Value {
        self.profile(&format!("{line} --json")).exits(0).json()["launches"][0].take()
    }
}

fn number(value: &Value, pointer: &str) -> f64 {
    value
        .pointer(pointer)
        .and_then(Value::as_f64)
        .expect(pointer)
}

/// Their expectations are checked, and scans and barriers across workgroups come to an end.
fn programs(scratch: &Scratch) {
    for name in scratch.list("programs", ".ron") {
        let report = scratch
            .gcnemu(&format!("profile programs/{name} --json"))
            .exits(0)
            .json();
        let launches = report["launches"].as_array().unwrap();
        let sum = |field| launches.iter().map(|it| number(it, field)).sum::<f64>();
        assert_eq!(sum("/cycles"), number(&report, "/cycles"));
        assert_eq!(sum("/instructions"), number(&report, "/instructions"));
        assert!(number(&report, "/seconds") > sum("/launch_seconds"));
    }
}

fn bottlenecks(scratch: &Scratch) {
    let grid = "--device hd7970 --grid 256 --block 256";
    let says = |launch: &Value, text| {
        assert!(
            launch["bottleneck"].as_str().unwrap().contains(text),
            "{}",
            launch["bottleneck"]
        )
    };

    let copy = scratch.launch("copy --device hd7970 --global 1048576 --block 256 --arg f32:1048576 --arg f32:1048576 --arg u32=1");
    says(&copy, "Bound by the bandwidth of memory");
    assert_eq!(
        (
            number(&copy, "/uncoalesced"),
            number(&copy, "/hit_rates/l1")
        ),
        (0.0, 0.0)
    );
    assert!((number(&copy, "/roofline/bytes_beyond_l2") / f64::from(8 << 20) - 1.0).abs() < 0.001);
    let strided = scratch.launch(&format!(
        "copy {grid} --arg f32:65536 --arg f32:1048576 --arg u32=16"
    ));
    assert!(number(&strided, "/uncoalesced") > 0.8);

    let [clear, clashing] = [1, 32].map(|stride| {
        scratch.launch(&format!(
            "banks --device hd7970 --grid 64 --block 256 --arg f32:1 --arg u32={stride}"
        ))
    });
    says(&clashing, "bank conflicts");
    assert_eq!(number(&clear, "/bank_conflicts"), 0.0);
    // A read takes 64 cycles for 2, and a write 64 for 4.
    assert_eq!(number(&clashing, "/bank_conflicts"), 122.0 / 128.0);

    let lanes = scratch.launch(&format!("lanes {grid} --arg f32:65536 --arg u32=16"));
    says(&lanes, "of the lanes are idle");
    assert!((number(&lanes, "/divergence") - 0.75).abs() < 0.03);
    assert_eq!(number(&lanes, "/roofline/flops"), 2.0 * 500.0 * 16384.0);

    let few = "lanes --device hd7970 --block 256 --arg f32:1048576 --arg u32=64 --grid";
    says(
        &scratch.launch(&format!("{few} 33")),
        "33 workgroups do not divide evenly among 32",
    );
    says(
        &scratch.launch(&format!("count {grid} --arg u32:2")),
        "Bound by atomics",
    );

    let chase = scratch.launch("chase --device mi210 --arg u32:64=iota");
    says(&chase, "only 1 of the 104 compute units");
    let lines = chase["lines"].as_array().unwrap().iter();
    let worst = lines.max_by_key(|it| it["stalls"]["vector_memory"].as_u64());
    assert_eq!(worst.unwrap()["line"], 16);
    says(
        &scratch.launch("copy --arg f32:64 --arg f32:64 --arg u32=1"),
        "fixed cost",
    );
}

/// Each holder in turn must at least read from L2.
fn lock(scratch: &Scratch) {
    let launch = scratch.launch("locked --device mi210 --grid 100 --block 1 --arg u32:2");
    assert!(number(&launch, "/cycles") > 100.0 * 200.0);
}

/// Neighbouring lanes want neighbouring dwords, however the instruction says so.
fn buffer_forms(scratch: &Scratch) {
    let [plain, others @ ..] = [
        "buffer_load_dword v2, v1, s[8:11], 0 offen",
        "buffer_load_dword v1, s[8:11], 0 offen lds",
        "s_or_b32 s9, s9, 4 << 16\n buffer_load_dword v2, v0, s[8:11], 0 idxen",
        "s_mov_b64 exec, 0\n buffer_load_dword v2, v1, s[8:11], 0 offen",
    ]
    .map(|load| {
        let source = format!(
            ".globl load\n .p2align 8\n .type load,@function\n load:
            s_load_dwordx2 s[8:9], s[0:1], 0\n s_mov_b32 s10, 256\n s_mov_b32 s11, 0x20000
            s_mov_b32 m0, 0\n v_lshlrev_b32 v1, 2, v0\n s_waitcnt lgkmcnt(0)\n {load}\n s_endpgm
            .rodata\n .p2align 6\n .amdhsa_kernel load\n .amdhsa_user_sgpr_kernarg_segment_ptr 1
            .amdhsa_group_segment_fixed_size 256
            .amdhsa_next_free_vgpr 4\n .amdhsa_next_free_sgpr 12\n .end_amdhsa_kernel"
        );
        scratch.write("load.s", source);
        let ran = scratch.gcnemu("profile load.s --device mi50 --arg u32:64 --json");
        let launch = &ran.exits(0).json()["launches"][0];
        let cycles = number(launch, "/cycles")
            - 1e6 * number(launch, "/launch_seconds") * number(launch, "/clock_mhz");
        let l1_cycles = (cycles * number(launch, "/utilisation/l1")).round();
        (l1_cycles, number(launch, "/bank_conflicts"))
    });
    assert_eq!((plain, others), ((4.0, 0.0), [plain; 3]));
}

fn warmth(scratch: &Scratch) {
    let line = "copy --device mi210 --global 65536 --block 256 --arg f32:65536 --arg f32:65536=3 --arg u32=1";
    let (cold, warm) = (
        scratch.launch(line),
        scratch.launch(&format!("{line} --warm")),
    );
    assert!(number(&cold, "/hit_rates/l2") < 0.1 && number(&warm, "/hit_rates/l2") == 1.0);
    assert!(number(&warm, "/seconds") < number(&cold, "/seconds"));

    let launch =
        r#"(kernel: "copy", global: [65536], block: [256], args: ["to", "from", "u32=1"])"#;
    let buffers = r#"buffers: {"to": "f32:65536", "from": "f32:65536"}"#;
    scratch.write("twice.ron", format!(r#"(version: 1, program: "timed.cl", device: "mi210", {buffers}, launches: [{launch}, {launch}])"#));
    let twice = scratch.gcnemu("profile twice.ron --json").exits(0).json();
    assert_eq!(
        [
            &twice["launches"][0]["cycles"],
            &twice["launches"][1]["cycles"]
        ],
        [&cold["cycles"], &warm["cycles"]]
    );
    scratch
        .gcnemu("profile twice.ron")
        .exits(0)
        .says("All launches on mi210");
}

fn sampling(scratch: &Scratch) {
    let line = "copy --device hd7970 --global 4194304 --block 256 --arg f32:4194304 --arg f32:4194304=3 --arg u32=1 --sample 20000";
    let [one, two] = [1, 2].map(|threads| scratch.launch(&format!("{line} --threads {threads}")));
    assert_eq!(one, two);
    assert!(number(&one, "/timed_workgroups") < 4096.0);
    scratch
        .profile(&format!("{line} --save 0=out.bin"))
        .exits(0)
        .says("Sampled: ");
    assert!(scratch.read("out.bin") == 3f32.to_le_bytes().repeat(1 << 22));
    let skipped = scratch
        .profile(&format!("{line} --skip-rest --json"))
        .exits(0)
        .says("not executed")
        .json();
    assert!(number(&skipped, "/instructions") < number(&one, "/instructions") / 4.0);
    scratch
        .profile(&format!("{line} --skip-rest --print 0"))
        .refuses("--print");
    // More cycles than 64 bits hold.
    let huge = "banks --grid 2000000000,2000000000 --block 1 --arg f32:1 --arg u32=1";
    scratch
        .profile(&format!(
            "{huge} --device hd7970 --sample 20000 --skip-rest --html huge.html --trace huge.json"
        ))
        .exits(0);
}

fn faults(scratch: &Scratch) {
    scratch.write("old.html", "old");
    let ran = scratch.profile("copy --arg f32:64 --arg f32:63 --arg u32=1 --html old.html --json");
    let report = ran.exits(1).json();
    assert_eq!(
        (&report["findings"][0]["kind"], &report["seconds"]),
        (&"out-of-bounds".into(), &Value::Null)
    );
    assert_eq!(scratch.read("old.html"), b"old");
    scratch
        .profile("spin --arg u32:1 --max-instructions 10000")
        .exits(1)
        .says("hang");
    scratch
        .profile("spin --arg u32:1 --html timed.cl")
        .refuses("would replace the input");
    scratch
        .profile("spin --arg u32:1 --trace missing/trace.json")
        .refuses("cannot write missing/trace.json");
}

fn page(scratch: &Scratch) {
    scratch
        .profile("lanes --grid 64 --block 256 --arg f32:16384 --arg u32=8 --html lanes.html")
        .exits(0);
    let page = String::from_utf8(scratch.read("lanes.html")).unwrap();
    for part in [
        "x = x * x + 1",
        "s_endpgm",
        "<svg class=roofline",
        "<svg class=timeline",
        "extrapolated",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains("NaN") && !page.contains("http"));
    scratch
        .profile("copy --arg f32:64 --arg f32:64 --arg u32=1 --html copy.html")
        .exits(0);
    let page = String::from_utf8(scratch.read("copy.html")).unwrap();
    assert!(page.contains("&#60;script&#62;alert(1)") && !page.contains("<script"));
}

/// The format asks that the spans of a thread nest.
fn trace(scratch: &Scratch) {
    scratch
        .gcnemu("profile programs/bitonic_sort.ron --trace trace.json")
        .exits(0);
    let trace: Value = serde_json::from_slice(&scratch.read("trace.json")).unwrap();
    let events = trace["traceEvents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["ph"] == "X");
    let nanoseconds = |event, field| (1e3 * number(event, field)).round() as i64;
    let span = |it| {
        (
            number(it, "/tid") as u64,
            nanoseconds(it, "/ts"),
            nanoseconds(it, "/ts") + nanoseconds(it, "/dur"),
        )
    };
    let spans = Vec::from_iter(events.map(span));
    assert!(spans.len() > 100);
    for (thread, start, end) in &spans {
        let straddles =
            |it: &(u64, i64, i64)| it.0 == *thread && it.1 < *start && *start < it.2 && it.2 < *end;
        assert!(!spans.iter().any(straddles));
    }
}
