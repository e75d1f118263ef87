//! Runaway input is refused at the limits of docs/limits.md, and damaged input never panics.

use gcnemu_asm::{Options, assemble, assemble_file, disassemble};
use gcnemu_object::CodeObject;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

const CASES: &str = include_str!("../../../conformance/tests/assembler/directives.txt");
const KERNEL_CASES: &str =
    include_str!("../../../conformance/tests/assembler/kernel_directives.txt");
const KERNELS: [&str; 3] = [
    include_str!("../../../programs/dpp_reduce.s"),
    include_str!("../../../conformance/tests/assembler/odd_names.s"),
    include_str!("../../../conformance/tests/assembler/odd_layout.s"),
];

#[track_caller]
fn refused(source: &str, message: &str) {
    let error = assemble("a.s", source, &Options::default()).unwrap_err();
    let error = error.to_string();
    assert!(error.contains(message) && error.len() < 20_000, "{error}");
}

#[track_caller]
fn accepted(source: &str) {
    assemble("a.s", source, &Options::default()).unwrap();
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

#[test]
fn expansions() {
    refused(".rept 1 << 62\ns_nop 0\n.endr", "over 8000000 lines");
    let filler = "\n".repeat(1000);
    let doubling =
        format!(".macro m n\n.if \\n\nm \\n-1\nm \\n-1\n.endif\n.exitm{filler}.endm\nm 60");
    refused(&doubling, "over 8000000 lines");
    let wide = "x".repeat(1 << 20);
    refused(&format!(".rept 300\n{wide}\n.endr"), "over 256 MiB");
    accepted(".rept 1 << 62\n.endr");
}

#[test]
fn repeats_inside_each_other() {
    let repeats = |line: &str| format!(".rept 4000\n.rept 4000\n{line}\n.endr\n.endr\n");
    // The place is the outermost, since nothing was expanded.
    for line in ["s_nop 0", ".long 1", "a = 1", ""] {
        refused(&repeats(line), "a.s:1:1: macros, repeats and includes");
    }
    let huge = repeats("s_nop 0");
    for exit in [".exitm", "a: .exitm", ".EXITM"] {
        accepted(&format!(".rept 2\n{exit}\n{huge}.endr"));
    }
    accepted(&format!(".rept 0\n{huge}.endr"));
    accepted(&format!(".rept 2\n.if 0\n{huge}.endif\n.endr"));
    accepted(&format!(
        ".macro skip\n.if 0\n.endm\n.rept 1\nskip\n{huge}.endr\n.endif"
    ));
}

#[test]
fn nesting() {
    let repeats = |depth| ".rept 1\n".repeat(depth) + "s_nop 0\n" + &".endr\n".repeat(depth);
    accepted(&repeats(256));
    refused(&repeats(257), "nested over 256 deep");
    let brackets = |depth| format!(".long {}1{}", "(".repeat(depth), ")".repeat(depth));
    accepted(&brackets(200));
    refused(&brackets(201), "nested over 200 deep");
    refused(
        &format!(".long {}1", "-".repeat(100_000)),
        "nested over 200 deep",
    );
    refused(
        &format!(".long a{}", "+1".repeat(100_000)),
        "over 1000 operations",
    );
    let yaml = format!(
        ".amdgpu_metadata\n{}\n.end_amdgpu_metadata",
        "- ".repeat(10_000)
    );
    refused(&yaml, "nested too deeply");

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.s");
    std::fs::write(&path, ".include \"a.s\"\n.include \"a.s\"\n").unwrap();
    let error = assemble_file(&path, &Options::default()).unwrap_err();
    assert!(error.to_string().contains("nested over 256 deep"));
}

#[test]
fn shared_and_chained_variables() {
    accepted(&(lines(200, |n| format!("a{n} = a{0} + a{0}", n + 1)) + "a200 = 1\n.quad a0"));
    accepted("a: p = a\n.rept 5000\np = p + 4\n.long p - 1f\n1:\n.endr");
}

#[test]
fn sizes() {
    refused(".fill 1 << 60, 8, 1", "over the limit of 256 MiB");
    refused(".space n\nn = 1 << 39", "over the limit of 256 MiB");
    refused(".org 1 << 40", "over the limit of 256 MiB");
    refused(".bss\n.zero 1 << 41", "over 1 TiB");
    refused("a: .space b - a + 1\nb:", "depends on itself");
    refused(
        &lines(20_000, |n| format!(".section s{n}")),
        "over 20000 sections",
    );
    refused(&"?\n".repeat(100_000), "stopped after 20 errors");
}

fn config(cases: u32) -> Config {
    let full = std::env::var_os("GCNEMU_FULL").is_some_and(|value| value == "1");
    Config {
        cases: if full { 30 * cases } else { cases },
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn sources() -> impl Strategy<Value = String> {
    let one_line = |line: &str| line.split(" => ").next().unwrap().replace(" ;; ", "\n") + "\n";
    let block = |case: &str| {
        let kernel = ".amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1";
        let lines = case.split_inclusive('\n').skip(1);
        String::from_iter(lines.filter(|line| !line.starts_with(['!', '?'])))
            .replace("KERNEL", kernel)
    };
    prop_oneof![
        4 => vec(select(Vec::from_iter(CASES.lines().map(one_line))), 1..3).prop_map(|it| it.concat()),
        2 => select(Vec::from_iter(KERNEL_CASES.split("\n== ").map(block))),
        1 => select(KERNELS.map(String::from).to_vec()),
    ]
}

fn scraps() -> impl Strategy<Value = String> {
    let scraps = "\n \r \0 \\ \" ' /* */ ; # , : = . ( ) [ ] | - @ % é \u{feff} \u{2028} 0 1 3 -1 a b 1b 1f \
                  0x7fffffffffffffff 0x8000000000000000 0xffffffff 65536 \n.bss\n \n.uleb128\tb\n";
    let known = Vec::from_iter(scraps.split(' ').chain(["", " "]).map(String::from));
    prop_oneof![9 => select(known), 1 => vec(any::<char>(), 0..4).prop_map(String::from_iter)]
}

proptest! {
    #![proptest_config(config(4000))]

    #[test]
    fn damaged_source(
        mut source in sources(),
        edits in vec((any::<Index>(), 0..4usize, scraps()), 0..4),
        (link, source_lines) in any::<(bool, bool)>(),
    ) {
        for (at, length, scrap) in edits {
            let start = source.floor_char_boundary(at.index(source.len() + 1));
            source.replace_range(start..source.floor_char_boundary(start + length), &scrap);
        }
        let options = Options { link, source_lines, ..Options::default() };
        match assemble("a.s", &source, &options) {
            Ok(output) => prop_assert!(output.bytes.starts_with(b"\x7fELF")),
            Err(error) => prop_assert!(error.message().starts_with("a.s:"), "{error}"),
        }
    }
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn damaged_object(
        source in select(&KERNELS[..]),
        link: bool,
        edits in vec((any::<Index>(), any::<u8>()), 1..6),
    ) {
        let link = link && source == KERNELS[0];
        let options = Options { link, ..Options::default() };
        let mut bytes = assemble("a.s", source, &options).unwrap().bytes;
        for (at, byte) in edits {
            *at.get_mut(&mut bytes) = byte;
        }
        if let Ok(object) = CodeObject::parse(&bytes) {
            let name = object.kernels().first().map(|kernel| kernel.name.clone());
            for kernel in [None, name.as_deref()] {
                match disassemble(std::slice::from_ref(&object), kernel) {
                    Ok(listing) => prop_assert!(listing.starts_with("; gfx")),
                    Err(error) => prop_assert!(!error.message().is_empty()),
                }
            }
        }
    }
}
