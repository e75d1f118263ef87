//! Ten times the input takes about ten times the CPU time and memory. With `--nocapture` these
//! print the figures of docs/limits.md.

use std::process::Stdio;

use gcnemu_conformance::{Trial, full};

use crate::files::npy;
use crate::{Scratch, compiling};

/// A busy host can double a time, and what is quadratic takes a hundred times as long.
const MOST_GROWTH: f64 = 30.0;
/// Shorter times are mostly noise.
const LEAST_SECONDS: f64 = 0.1;

/// Writes the input of a size, and gives the arguments that name it.
type Input = fn(&Scratch, usize) -> String;

/// A name, the input, its usual size, and commands. Those marked `true` are also in an ordinary run.
type Row = (&'static str, Input, usize, &'static [(&'static str, bool)]);

const DEBUG: &str = "debug --batch -ex run";
const PAGE: &str = "profile --html page";

const ROWS: &[Row] = &[
    (
        "lines",
        lines,
        5000,
        &[("asm -o out", false), ("check", false), (PAGE, true)],
    ),
    (
        "kernels",
        kernels,
        1000,
        &[("info", false), ("disasm", false)],
    ),
    ("bundle", bundle, 100, &[("info", false)]),
    (
        "each_kernel",
        each_kernel,
        200,
        &[("run", true), (PAGE, true), (DEBUG, false)],
    ),
    ("launches", launches, 2000, &[("run", true)]),
    ("list", list, 20_000, &[("run", false)]),
    (
        "array",
        array,
        1_000_000,
        &[("run --save 0=out.npy", false)],
    ),
    (
        "grid",
        grid,
        1_000_000,
        &[
            ("run", false),
            ("check", false),
            ("profile --time-all", false),
            (DEBUG, false),
        ],
    ),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for &(name, input, size, commands) in ROWS {
        for (command, _) in commands.iter().filter(|it| it.1 || full()) {
            let name = format!("growth::{name}::{}", command.split(' ').next().unwrap());
            trials.push(compiling(name.clone(), move |scratch| {
                // Compiling is not what is measured.
                scratch.gcnemu("info kernels.cl").exits(0);
                scratch.gcnemu("debug kernels.cl --kernel keep --arg u8:1 --batch").exits(0);
                let cost = |size| measure(scratch, &format!("{command} {}", input(scratch, size)));
                let ([seconds, mib], [more_seconds, more_mib]) = (cost(size), cost(10 * size));
                println!("{name}, {size}: {seconds:.2} s, {mib:.0} MiB; {more_seconds:.2} s, {more_mib:.0} MiB");
                assert!(more_seconds < MOST_GROWTH * seconds.max(LEAST_SECONDS));
                assert!(more_mib < 12.0 * mib);
            }));
        }
    }
    trials
}

/// CPU seconds, and the peak of resident memory in MiB.
#[expect(clippy::zombie_processes, reason = "wait4 reaps it")]
fn measure(scratch: &Scratch, line: &str) -> [f64; 2] {
    let mut command = scratch.command(line);
    // SAFETY: the closure does nothing. It forces a real fork, so that the child does not inherit this process's peak.
    unsafe { std::os::unix::process::CommandExt::pre_exec(&mut command, || Ok(())) };
    let child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut status = 0;
    // SAFETY: the record is plain data, and the call writes only to it and to the status.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        usage
    };
    assert_eq!(status, 0, "{line}");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    [
        seconds(usage.ru_utime) + seconds(usage.ru_stime),
        usage.ru_maxrss as f64 / 1024.0,
    ]
}

fn repeated(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

fn written(scratch: &Scratch, name: &str, contents: impl AsRef<[u8]>) -> String {
    scratch.write(name, contents);
    name.into()
}

fn lines(scratch: &Scratch, count: usize) -> String {
    written(scratch, "a.s", "v_add_f32 v1, v0, v0\n".repeat(count))
}

/// They are `k0(int)` and so on.
fn kernels(scratch: &Scratch, count: usize) -> String {
    let body = "v_add_f32 v0, v0, v0\n".repeat(10);
    let kernel = |index: usize| {
        let name = format!("_Z{}k{index}i", index.to_string().len() + 1);
        format!(
            ".text\n.p2align 8\n.type {name}, @function\n{name}: {body}s_endpgm\n.size {name}, . - {name}
            .rodata\n.p2align 6\n.amdhsa_kernel {name}
            .amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel\n"
        )
    };
    scratch.write("a.s", repeated(count, kernel));
    scratch.gcnemu("asm -g a.s -o a.hsaco").exits(0);
    "a.hsaco".into()
}

/// As a library has: a bundle for each source file, here of ten kernels.
fn bundle(scratch: &Scratch, count: usize) -> String {
    let (code, id) = (
        scratch.read(&kernels(scratch, 10)),
        b"hipv4-amdgcn-amd-amdhsa--gfx900",
    );
    let numbers = [1, 56 + id.len(), code.len(), id.len()].map(|it| (it as u64).to_le_bytes());
    let one = [
        b"__CLANG_OFFLOAD_BUNDLE__",
        numbers.as_flattened(),
        id,
        &code,
    ]
    .concat();
    written(scratch, "a.hipfb", one.repeat(count))
}

fn launch_file(scratch: &Scratch, program: &str, fields: String) -> String {
    written(
        scratch,
        "a.ron",
        format!("(version: 1, program: \"{program}\", {fields})"),
    )
}

fn each_kernel(scratch: &Scratch, count: usize) -> String {
    let launches = repeated(count, |index| format!("(kernel: \"k{index}\"),\n"));
    launch_file(
        scratch,
        &kernels(scratch, count),
        format!("launches: [{launches}]"),
    )
}

fn launches(scratch: &Scratch, count: usize) -> String {
    let buffers = repeated(count, |index| format!("\"x{index}\": \"f32:64\",\n"));
    let launches = repeated(count, |index| {
        format!("(kernel: \"twice\", args: [\"x{index}\"]),\n")
    });
    launch_file(
        scratch,
        "kernels.cl",
        format!("buffers: {{{buffers}}}, launches: [{launches}]"),
    )
}

fn list(scratch: &Scratch, count: usize) -> String {
    let values = repeated(count, |index| format!("{index}.5, "));
    let fields = format!(
        r#"buffers: {{"x": "f32:{count}={values}"}}, launches: [(kernel: "keep", args: ["x"])],
        expect: [Buffer(name: "x", equals: [{values}])]"#
    );
    launch_file(scratch, "kernels.cl", fields)
}

fn array(scratch: &Scratch, count: usize) -> String {
    let shape = format!("({}, 1000)", count / 1000);
    scratch.write("a.npy", npy("'<f4'", "True", &shape, &vec![1; 4 * count]));
    "kernels.cl --kernel keep --arg a.npy".into()
}

fn grid(_: &Scratch, count: usize) -> String {
    format!("kernels.cl --kernel twice --global {count} --arg f32:{count} --print v0 --threads 1")
}
