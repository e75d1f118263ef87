//! Fills the current folder with the files that seeds are made of, and that the debugger runs.

use std::fs;
use std::process::Command;

use gcnemu_compile::{Source, compile};

use crate::repository;

const KERNELS: &str = "emu/cli/tests/cli/debugger/kernels";
const SOURCES: &str = "conformance/tests/source";
const PRINTING: &str = "global int counter = 5, zeros[9], *global pointer = &counter;
    kernel void k(read_only image2d_t image, sampler_t s, local float4 *l, short3 v) {
        printf(\"%5d %s %#.3v2hlf\\n\", *pointer + zeros[v.x]++, \"text\", l->xy);
    }";

/// The file to make, its source's folder and name, the target and clang's options.
#[rustfmt::skip]
const OBJECTS: [(&str, &str, &str, &str, &str); 15] = [
    ("calls.co",      KERNELS,    "calls.cl",      "gfx900", "-g -O0"),
    ("calls.o",       KERNELS,    "calls.cl",      "gfx942", "-g -O2 -c"),
    ("odd.co",        KERNELS,    "odd.cl",        "gfx600", "-g -O1 -gdwarf-4"),
    ("scale.co",      KERNELS,    "scale.hip",     "gfx90a", "-g -O0"),
    ("shift.co",      KERNELS,    "shift.hip",     "gfx900", "-g -O2"),
    ("sample.co",     SOURCES,    "sample.cl",     "gfx900", "-g -O0 -cl-std=CL2.0"),
    ("sample.o",      SOURCES,    "sample.hip",    "gfx950", "-g -O0 -c"),
    ("optimised.co",  SOURCES,    "sample.hip",    "gfx906", "-g -O2"),
    ("vector_add.co", "programs", "vector_add.cl", "gfx900", "-O2"),
    ("v2.co",         "",         "printing.cl",   "gfx803", "-cl-std=CL2.0 -mcode-object-version=2"),
    ("v2.o",          "",         "printing.cl",   "gfx700", "-cl-std=CL2.0 -mcode-object-version=2 -c"),
    ("v3.co",         "",         "printing.cl",   "gfx906", "-cl-std=CL2.0 -mcode-object-version=3"),
    ("v4.o",          "",         "printing.cl",   "gfx908", "-cl-std=CL2.0 -mcode-object-version=4 -c"),
    ("v6.co",         "",         "printing.cl",   "gfx9-generic", "-cl-std=CL2.0 -mcode-object-version=6"),
    ("lines.o",       "programs", "vector_add.cl", "gfx90a", "-gline-tables-only -c"),
];

pub fn make() {
    fs::write("printing.cl", PRINTING).unwrap();
    for (name, folder, source, target, options) in OBJECTS {
        let path = match folder {
            "" => source.into(),
            _ => repository().join(folder).join(source),
        };
        let options = Vec::from_iter(options.split(' ').map(String::from));
        let compiled = compile(Source::File(&path), target.parse().unwrap(), &options);
        fs::write(name, compiled.unwrap().bytes).unwrap();
    }
    for name in ["exchange.s", "stray.s", "hasty.s"] {
        fs::copy(repository().join(KERNELS).join(name), name).unwrap();
    }
    fs::write("tiny.cl", "kernel void k(global int *p) { *p += 1; }").unwrap();
    let clang = "-S -g -O1 -nogpulib -target amdgcn-amd-amdhsa -mcpu=gfx900 tiny.cl";
    run("clang-22", &format!("{clang} -o tiny.s"));
    run(
        "clang-15",
        &format!("{clang} -mcode-object-version=2 -o tiny2.s"),
    );
    bundle();
}

fn bundle() {
    fs::write("small", "code").unwrap();
    let targets = ["gfx9-generic", "gfx906:xnack+", "gfx906:xnack-", "gfx1030"];
    let ids = targets.map(|target| format!("hipv4-amdgcn-amd-amdhsa--{target}"));
    let bundler = format!(
        "clang-offload-bundler-22 --type=o --targets=host-x86_64-unknown-linux-gnu-,{}{}",
        ids.join(","),
        " --input=small".repeat(1 + ids.len())
    );
    let real = bundler.replacen("small --input=small", "small --input=vector_add.co", 1);
    run("env", &format!("{bundler} --output=plain.bundle"));
    run("env", &format!("{real} --output=real.bundle"));
    for (version, bundler) in [(2, &bundler), (3, &real)] {
        let setting = format!("COMPRESSED_BUNDLE_FORMAT_VERSION={version}");
        run(
            "env",
            &format!("{setting} {bundler} --compress --output=zstd{version}.bundle"),
        );
    }
    let host = ".section .hip_fatbin\n.incbin \"plain.bundle\"\n.zero 9\n.incbin \"zstd2.bundle\"";
    fs::write("host.x86", host).unwrap();
    run(
        "llvm-mc-22",
        "-triple=x86_64 -filetype=obj host.x86 -o host.bundle",
    );
}

fn run(program: &str, arguments: &str) {
    let status = Command::new(program).args(arguments.split(' ')).status();
    assert!(status.is_ok_and(|it| it.success()), "{program} {arguments}");
}
