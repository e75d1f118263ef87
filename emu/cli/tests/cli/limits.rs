//! The limits of docs/limits.md, with 4 GiB of address space. The assembler's and the expressions'
//! own are tested in their crates.

use std::fs::File;

use crate::scratch::Ran;
use crate::{Case, Scratch};

pub const CASES: &[Case] = &[
    ("large_files", large_files),
    ("endless_files", endless_files),
    ("pipes", pipes),
    ("bombs", bombs),
    ("nesting", nesting),
    ("launches", launches),
    ("too_little_memory", too_little_memory),
    ("ordinary_commands", ordinary_commands),
    ("many_threads", many_threads),
];

const KEEP: &str = "kernels.cl --kernel keep";
const REDUCE: &str = "programs/dpp_reduce.ron";

impl Scratch {
    /// The limit on CPU time only keeps a broken test from running for ever.
    fn capped(&self, line: &str) -> Ran {
        self.shell(&format!("ulimit -v {} -t 120 -c 0; gcnemu {line}", 4 << 20))
    }

    /// A file that takes no room on the disk.
    fn write_hollow(&self, name: &str, start: &[u8], bytes: u64) {
        self.write(name, start);
        let file = File::options().write(true).open(self.path(name));
        file.unwrap().set_len(bytes).unwrap();
    }
}

fn large_files(scratch: &Scratch) {
    let (device, script) = (
        format!("run {REDUCE} --device"),
        format!("debug {REDUCE} --batch -x"),
    );
    for (command, name, mib, message) in [
        ("run", "a.cl", 256, "a source file may have 256 MiB"),
        ("run", "a.s", 512, "an assembly file has at most 512 MiB"),
        (
            "asm -o out",
            "a.s",
            512,
            "an assembly file has at most 512 MiB",
        ),
        ("run", "a.hsaco", 4096, "a file of code may have 4 GiB"),
        ("run", "a.ron", 16, "a launch file has at most 16 MiB"),
        (&device, "a.ron", 1, "a device file has at most 1 MiB"),
        (&script, "a.gdb", 16, "a script has at most 16 MiB"),
    ] {
        scratch.write_hollow(name, b"", (mib << 20) + 1);
        let ran = scratch.capped(&format!("{command} {name}"));
        ran.refuses(&format!("{name}: {message}"));
    }
    scratch.write("b.s", "s_nop 0\n.include \"a.s\"");
    let ran = scratch.capped("run b.s");
    ran.refuses("b.s:2:10: cannot read a.s: an assembly file has at most");

    // It would not fit, so this shows that only its start was read.
    scratch.write_hollow("film.mp4", b"", 4 << 30);
    scratch
        .capped("run film.mp4")
        .refuses("film.mp4: not an AMDGPU code object");

    let fields = r#"version: 1, program: "programs/dpp_reduce.s", launches: [(args: ["u32:1024", "u32:1"])]"#;
    let comment = "x".repeat((16 << 20) - fields.len() - 4);
    scratch.write("a.ron", format!("({fields})//{comment}"));
    scratch.capped("run a.ron").exits(0);
}

fn endless_files(scratch: &Scratch) {
    let links =
        "for kind in cl ron npy; do ln -s /dev/zero zero.$kind; done; mkdir a.{cl,s,ron,co}";
    scratch.shell(links).exits(0);
    scratch.write("b.s", ".incbin \"/dev/zero\"");
    for (line, message) in [
        ("run /dev/zero", "/dev/zero: not an ordinary file"),
        ("run zero.cl", "zero.cl: not an ordinary file"),
        ("run zero.ron", "zero.ron: a launch file has at most"),
        ("run - </dev/zero", "<stdin>: an assembly file has at most"),
        ("run b.s", "b.s:1:9: `/dev/zero` is not an ordinary file"),
        (
            &format!("run {KEEP} --arg zero.npy"),
            "zero.npy is not a regular file",
        ),
        (
            &format!("run {REDUCE} --device /dev/zero"),
            "/dev/zero: a device file has at most",
        ),
        (
            &format!("debug {REDUCE} --batch -x /dev/zero"),
            "/dev/zero: a script has at most",
        ),
        (
            &format!("debug {REDUCE} </dev/zero"),
            "standard input: a line of commands has at most",
        ),
        ("dap </dev/zero", "its header has no end"),
        (
            "dap <<<$'Content-Length: 16777217\\r\\n\\r'",
            "it is over 16 MiB",
        ),
        ("run a.cl", "a.cl: not an ordinary file"),
        ("run a.co", "a.co: not an ordinary file"),
        ("run a.s", "a.s: Is a directory"),
        ("run a.ron", "a.ron: Is a directory"),
    ] {
        scratch.capped(line).refuses(message);
    }
}

fn pipes(scratch: &Scratch) {
    scratch
        .shell("mkfifo idle.ron idle.s idle.cl idle.bin")
        .exits(0);
    for line in [
        "run idle.ron",
        "asm idle.s -o out",
        "difftest true idle.s",
        &format!("run {REDUCE} --device idle.ron"),
        &format!("debug {REDUCE} --batch -x idle.s"),
    ] {
        scratch
            .capped(line)
            .refuses("it is a pipe that nothing writes to");
    }
    scratch
        .capped("run idle.cl")
        .refuses("not an ordinary file");
    let ran = scratch.capped(&format!("run {KEEP} --arg idle.bin"));
    ran.refuses("not a regular file");

    let slow = "<(sleep 1; printf s_nop; sleep 1; echo ' 7')";
    scratch.capped(&format!("asm {slow} -o out")).exits(0);
    scratch.capped("disasm out").says("s_nop 7");
    let ran = scratch.capped(&format!("debug {REDUCE} --batch -x <(echo 'p 6 * 7')"));
    ran.exits(0).says("= 42");
}

/// A compressed bundle of zeros: a zstd block of 4 bytes stands for 128 KiB.
fn bomb(mib: u64, padding: usize) -> Vec<u8> {
    let blocks = [2, 0, 0x10, 0].repeat(8 * mib as usize);
    let (start, end) = ([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38], [1, 0, 0]);
    let packed = [&start[..], &blocks, &end, &vec![0; padding]].concat();
    let sizes = [32 + packed.len() as u64, mib << 20, 0].map(u64::to_le_bytes);
    [b"CCOB\x03\0\x01\0", sizes.as_flattened(), &packed].concat()
}

fn bombs(scratch: &Scratch) {
    for (bundle, message) in [
        (bomb(1, 0), "do not match its checksum"),
        (bomb(257, 0), "the limit is 256 MiB, or 1000 times its size"),
        (bomb(8193, 9 << 20), "the limit is 8 GiB"),
        (
            bomb(8192, 9 << 20),
            "of 8589934592 bytes: not enough memory",
        ),
    ] {
        scratch.write("a.hipfb", bundle);
        scratch
            .capped("info a.hipfb")
            .refuses("a.hipfb: ")
            .says(message);
    }
    scratch.write("a.s", "s_nop 0\n.rept 1 << 40\ns_nop 0\n.endr");
    scratch
        .capped("run a.s")
        .refuses("a.s:2:1: ")
        .says("over 8000000 lines");
}

fn nesting(scratch: &Scratch) {
    let deep = "[".repeat(100_000);
    scratch.write("a.ron", format!("(version: 1,\nlaunches: [(args: {deep}"));
    scratch
        .capped("run a.ron")
        .refuses("a.ron:2: brackets are nested too deeply");
    let message = format!("{{\"seq\": 1, \"command\": \"launch\", \"arguments\": {deep}");
    scratch.write(
        "message",
        format!("Content-Length: {}\r\n\r\n{message}", message.len()),
    );
    scratch.capped("dap <message").refuses("recursion limit");
}

fn launches(scratch: &Scratch) {
    let source = String::from_utf8(scratch.read("programs/dpp_reduce.s")).unwrap();
    let end = ".end_amdhsa_kernel";
    let size = format!(".amdhsa_private_segment_fixed_size 131057\n{end}");
    scratch.write("scratch.s", source.replace(end, &size));
    let keep = |options| format!("{KEEP} --arg u8:1 {options}");
    for (launch, message) in [
        (
            keep("--grid 67108864"),
            "4294967295 work-items in each dimension, not 67108864 × 64",
        ),
        (
            keep("--grid 4294967295,4294967295 --block 1"),
            "more than 2⁶² workgroups",
        ),
        (
            keep("--block 1025"),
            "a workgroup size of 1025, but gfx900 has 1024",
        ),
        (
            keep("--shared 65537"),
            "65537 bytes of LDS, but gfx900 has 65536",
        ),
        (keep("--threads 1025"), "1..=1024"),
        (
            format!("{KEEP} --arg u8:549755813889"),
            "the limit is 512 GiB",
        ),
        (
            "scratch.s --arg u32:1024 --arg u32:1".into(),
            "scratch a work-item, but gfx900 has 131056",
        ),
    ] {
        for command in ["run", "check", "profile", "debug --batch"] {
            scratch
                .capped(&format!("{command} {launch}"))
                .refuses(message);
        }
    }
    // Nothing is set aside for each workgroup.
    let launch = keep("--grid 4294967295,65535 --block 1 --max-instructions 10000");
    for command in ["run", "check", "profile", "debug --batch -ex run"] {
        scratch
            .capped(&format!("{command} {launch}"))
            .exits(1)
            .says("10000 instructions");
    }
}

fn too_little_memory(scratch: &Scratch) {
    scratch.write_hollow("big.bin", b"", 5 << 30);
    for buffer in ["u8:5368709120", "big.bin"] {
        let ran = scratch.capped(&format!("run {KEEP} --arg {buffer}"));
        ran.refuses("data: cannot allocate 5368709120 bytes: not enough memory");
    }
    scratch.write_hollow("big.hsaco", b"\x7fELF", 4 << 30);
    scratch
        .capped("run big.hsaco")
        .refuses("big.hsaco: out of memory");

    // The buffer fits, but not the debugger's copy of what is written.
    let launch = "kernels.cl --kernel twice --global 100000000 --arg f32:1010000000";
    let ran = scratch.capped(&format!("debug {launch} --batch -ex run"));
    ran.refuses("error: not enough memory");
}

fn ordinary_commands(scratch: &Scratch) {
    for command in ["run", "test", "check", "profile", "debug --batch -ex run"] {
        scratch
            .capped(&format!("{command} programs/matmul.ron --threads 256"))
            .exits(0);
    }
    scratch.capped("asm programs/dpp_reduce.s -o out").exits(0);
    scratch.capped("disasm out").exits(0).says("s_endpgm");
}

/// glibc is told to act as it does with 64 cores.
fn many_threads(scratch: &Scratch) {
    let launch = "kernels.cl --kernel twice --global 1000000 --arg f32:800000000 --print v0";
    let cores = "export GLIBC_TUNABLES=glibc.malloc.arena_max=512";
    let script = format!("ulimit -v 4194304; {cores}; gcnemu run {launch} --threads 200");
    scratch.shell(&script).exits(0);
    let ran = scratch.capped("exec -- printenv MALLOC_ARENA_MAX").exits(0);
    assert_eq!(ran.stdout, "2\n");
}
