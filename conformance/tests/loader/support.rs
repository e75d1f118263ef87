//! Ways to build code objects.

use std::ffi::OsString;
use std::fs;

use gcnemu_compile::{Source, compile};
use gcnemu_conformance::{Failed, tool_output, tool_text};
use gcnemu_object::CodeObject;

pub type Outcome<T = ()> = Result<T, Failed>;

pub const LLVM: &[&str] = &["clang-22", "ld.lld-22", "llvm-mc-22", "llvm-readelf-22"];
/// For code-object versions 2 and 3.
pub const OLD_LLVM: &[&str] = &[
    "clang-15",
    "ld.lld-15",
    "clang-22",
    "ld.lld-22",
    "llvm-readelf-22",
];

/// Every kind of argument, global variables and a call. `y` and `n` are booleans to untyped YAML.
pub const SAMPLE: &str = "
    global int counter = 5, zeros[100];
    global int *global pointer = &counter;
    constant float table[5] = {1, 2, 3, 4, 5};
    typedef struct { char a; long b[3]; } pair;
    __attribute__((noinline)) int scale(int x) { return x * table[x & 3]; }

    __attribute__((reqd_work_group_size(64, 2, 1), work_group_size_hint(1, 2, 3), vec_type_hint(int4)))
    kernel void first(global const int *restrict y, local float4 *n, char null, double d, pair p,
                      global volatile int *out, read_only image2d_t image, sampler_t s, short3 v) {
        local int tile[64];
        int i = __builtin_amdgcn_workitem_id_x();
        tile[i] = y[i];
        __builtin_amdgcn_s_barrier();
        out[i] = scale(tile[63 - i]) + *pointer + zeros[i]++;
    }
    kernel void second(constant int *in, global int *out) { *out = *in; }
";

pub fn build(source: &str, target: &str, options: &[&str]) -> Outcome<Vec<u8>> {
    let options = Vec::from_iter(options.iter().map(|option| option.to_string()));
    Ok(compile(Source::Text(source), target.parse()?, &options)?.bytes)
}

pub fn sample(target: &str, version: u32, linked: bool) -> Outcome<Vec<u8>> {
    let version = format!("-mcode-object-version={version}");
    let options = ["-c", "-cl-std=CL2.0", &version];
    build(SAMPLE, target, &options[usize::from(linked)..])
}

pub fn assemble(source: &str, processor: &str) -> Outcome<Vec<u8>> {
    let processor = format!("-mcpu={processor}");
    let options = ["-triple=amdgcn-amd-amdhsa", "-filetype=obj", &processor];
    tool_output("llvm-mc-22", options, source)
}

/// Assembly for a kernel `k` that does nothing, with more directives for its descriptor.
pub fn bare_kernel(directives: &str) -> String {
    format!(
        ".text\n.p2align 8\n.globl k\n.type k,@function\nk: s_endpgm\n\
         .rodata\n.p2align 6\n.amdhsa_kernel k\n{directives}\n.end_amdhsa_kernel\n"
    )
}

pub const FEW_REGISTERS: &str = ".amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1";

pub fn lld(objects: &[&[u8]], options: &[&str]) -> Outcome<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let mut arguments = Vec::from_iter(options.iter().map(OsString::from));
    arguments.extend(["-shared", "-o", "-"].map(OsString::from));
    for (index, object) in objects.iter().enumerate() {
        let path = folder.path().join(format!("{index}.o"));
        fs::write(&path, object)?;
        arguments.push(path.into());
    }
    tool_output("ld.lld-22", arguments, "")
}

pub fn readelf(option: &str, file: &[u8]) -> Outcome<String> {
    tool_text("llvm-readelf-22", [option, "-"], file)
}

pub fn image(code: &CodeObject, base: u64) -> gcnemu_diagnostic::Result<Vec<u8>> {
    let mut image = vec![0; code.image_size() as usize];
    code.link(base, &mut image)?;
    Ok(image)
}

pub fn offset_of(code: &CodeObject, name: &str) -> u64 {
    let symbol = code.symbols().iter().find(|symbol| symbol.name == name);
    symbol.unwrap_or_else(|| panic!("no symbol {name}")).offset
}

#[track_caller]
pub fn assert_fails<T, E: std::fmt::Debug>(result: Result<T, E>, words: &[&str]) {
    let Err(error) = result else {
        panic!("expected an error about {words:?}");
    };
    let report = format!("{error:?}");
    assert!(
        words.iter().all(|word| report.contains(word)),
        "{words:?} in {report}"
    );
}
