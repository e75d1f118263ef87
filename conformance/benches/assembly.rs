//! The assembler against llvm-mc-22 on files of a million lines. See docs/assembler.md.

use std::error::Error;
use std::fs;
use std::process::Command;

use gcnemu_asm::{Options, assemble_file};
use object::{Object, ObjectSection};

const LINES: usize = 1_000_000;
const RUNS: usize = 3;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// A name, and the piece of source with some number. A file is so many pieces.
type Shape = (&'static str, fn(usize) -> String);

const SHAPES: &[Shape] = &[
    ("instructions", instructions),
    ("labels", |n| {
        format!("l{n}: s_cbranch_scc0 .Lm{n}\n.Lm{n}: s_cbranch_vccz l{n}\n")
    }),
    ("symbols", |n| {
        let half = n / 2;
        format!(".set x{n}, {n} % 200\nv_add_u32 v[x{n}], x{half} * 4, v[x{half} + 1]\n")
    }),
    ("macros", |n| {
        let body = ".if \\a & 1\nv_add_f32 v\\a, \\b, v1\n.else\ns_nop 0\n.endif";
        format!(
            ".macro m{n} a, b\n{body}\n.endm\nm{n} {}, v2\nm{n} 7, 1.0\n",
            n % 256
        )
    }),
    ("kernels", |n| {
        let (code, fields) = (
            instructions(n),
            ".amdhsa_next_free_vgpr 256\n.amdhsa_next_free_sgpr 96",
        );
        format!(
            ".text\n.globl k{n}\n.p2align 8\n.type k{n},@function\nk{n}:\n{code}s_endpgm\n\
             .rodata\n.p2align 6\n.amdhsa_kernel k{n}\n{fields}\n.end_amdhsa_kernel\n"
        )
    }),
];

fn instructions(n: usize) -> String {
    let (a, b, c, s) = (n % 251, n * 7 % 241, n * 13 % 239, n % 23 * 4);
    let (a3, b1, s1, s3, offset) = (a + 3, b + 1, s + 1, s + 3, n % 1000 * 4);
    format!(
        "\ts_load_dwordx4 s[{s}:{s3}], s[4:5], {offset:#x}
\tglobal_load_dwordx4 v[{a}:{a3}], v[{b}:{b1}], off offset:{offset}
\ts_waitcnt vmcnt(0) lgkmcnt(0)
\tv_add_f32_e32 v{a}, s{s}, v{b}
\tv_fma_f32 v{c}, -v{a}, |v{b}|, 0.5 ; a comment
\tv_mul_f32 v{b}, {n}.25, v{c}
\tv_cmp_gt_u32_e64 s[{s}:{s1}], v{a}, v{c}
\ts_and_b32 s{s}, s{s1}, {n:#x}
\tv_mov_b32_dpp v{a}, v{c} row_shr:1 row_mask:0xf bank_mask:0xf
\tds_write_b32 v{a}, v{b} offset:{offset}
"
    )
}

/// The least CPU time of several runs, children included. It is steadier than the clock.
fn seconds(mut work: impl FnMut() -> Outcome<()>) -> Outcome<f64> {
    let used = || -> Outcome<f64> {
        let status = fs::read_to_string("/proc/self/stat")?;
        let after_name = status.rsplit(") ").next().unwrap_or_default();
        let ticks = after_name
            .split(' ')
            .skip(11)
            .take(4)
            .map(str::parse::<f64>);
        Ok(ticks.sum::<Result<f64, _>>()? / 100.0)
    };
    (0..RUNS).try_fold(f64::INFINITY, |least, _| {
        let start = used()?;
        work()?;
        Ok(least.min(used()? - start))
    })
}

fn main() -> Outcome<()> {
    let folder = tempfile::tempdir()?;
    let [source, ours, theirs] = ["a.s", "ours.o", "theirs.o"].map(|it| folder.path().join(it));
    let gcnemu = || {
        Ok(fs::write(
            &ours,
            assemble_file(&source, &Options::default())?.bytes,
        )?)
    };
    let llvm = || {
        let mut command = Command::new("llvm-mc-22");
        command.args([
            "-triple=amdgcn-amd-amdhsa",
            "-mcpu=gfx900",
            "-filetype=obj",
            "-o",
        ]);
        let status = command.args([&theirs, &source]).status();
        let status = status.map_err(|error| format!("cannot start llvm-mc-22: {error}"))?;
        Ok(status.success().then_some(()).ok_or("llvm-mc-22 failed")?)
    };
    let text = |path| -> Outcome<Vec<u8>> {
        let bytes = fs::read(path)?;
        let file = object::read::elf::ElfFile64::<object::LittleEndian>::parse(&*bytes)?;
        Ok(file
            .section_by_name(".text")
            .ok_or("no .text")?
            .data()?
            .to_vec())
    };
    println!("file            gcnemu  llvm-mc-22  speed-up  time for 4 times the lines");
    let filters = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    let is_wanted = |name: &str| filters.is_empty() || filters.iter().any(|it| name.contains(it));
    for (name, piece) in SHAPES.iter().filter(|shape| is_wanted(shape.0)) {
        let file =
            |lines: usize| String::from_iter((0..lines / piece(0).lines().count()).map(piece));
        fs::write(&source, file(LINES))?;
        let (own, other) = (seconds(gcnemu)?, seconds(llvm)?);
        if text(&ours)? != text(&theirs)? {
            return Err(format!("{name}: the two assemblers differ").into());
        }
        fs::write(&source, file(4 * LINES))?;
        let (ratio, growth) = (other / own, seconds(gcnemu)? / own);
        println!("{name:14} {own:5.2} s {other:9.2} s {ratio:9.1} {growth:7.1}");
    }
    Ok(())
}
