//! Random programs, compiled for both the host and the GPU, must agree bit for bit.

mod expression;
mod program;
mod types;

use std::fs;
use std::path::Path;

use gcnemu::{CodeObject, Gpu, Launch};
use gcnemu_conformance::{
    CLANG, Failed, Random, TARGETS, Trial, at, build_options, full, same, tool_output,
    toolchain_for, trial,
};

use program::{GROUP_SIZE, GROUPS, KERNELS, Program, SLOT_BYTES};

const PROGRAMS_A_TARGET: usize = 10;

/// The programs that clang gets wrong, each traced in its assembly or seen to crash it.
#[rustfmt::skip]
const MISCOMPILED: &[(&str, &[usize])] = &[
    // ceil of a double loses the sign of a zero; floor of a tiny negative one is not -1.
    ("gfx600", &[2, 3, 5, 7, 9]),
    // 22 takes a partial wave's mask for a boolean. 15 inserts both halves of a double at one
    // index, and divides a sign-extended short as if it had 16 bits.
    ("gfx701", &[2, 4, 8]),
    // 22 drops `clamp` when it shortens an addition. 15 loses the high half of `x | ~ctz(y)`, and
    // divides by way of a float what does not fit one.
    ("gfx803", &[4, 5, 6, 7]),
    // 22 crashes. 15 simplifies fma with a zero, whatever the other operands are.
    ("gfx906", &[5, 6, 8]),
    ("gfx90a", &[0]),
    // 15 loses the high half of `ctz(x) | ~clz(y)`.
    ("gfx908", &[2]),
    // 22 crashes.
    ("gfx942", &[4]),
    ("gfx950", &[4]),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for target in TARGETS {
        let is_sound = |number: &usize| {
            let lists = |(name, numbers): &(&str, &[usize])| {
                *name == target.name && numbers.contains(number)
            };
            !MISCOMPILED.iter().any(lists)
        };
        let numbers = (0..PROGRAMS_A_TARGET).filter(is_sound);
        for number in numbers.take(if full() { usize::MAX } else { 2 }) {
            let name = format!("random::{}::{number:03}", target.name);
            let versions = Vec::from_iter(target.versions());
            let version = versions[(2 * target.index() + number) % versions.len()];
            let check = move || check(target.name, number, version);
            trials.push(trial(name, toolchain_for(version), check));
        }
    }
    trials
}

/// Checks one program, whose seed depends on nothing but its target and number.
fn check(target: &str, number: usize, version: u32) -> Result<(), Failed> {
    let mix = |seed: u64, byte: u8| seed.wrapping_mul(257).wrapping_add(byte.into());
    let seed = target.bytes().fold(number as u64, mix);
    let mut random = Random::new(seed);
    let flush = random.chance(25);
    let options = gpu_options(&mut random, flush, version);
    let program = program::generate(Random::new(random.u64()), flush, target >= "gfx8");
    let input = types::input(&mut random);
    // What is left untouched must stay as it was, and atomics need something to start from.
    let before = random.bytes(SLOT_BYTES).repeat(program.slots.len());

    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{target}-{number:03}"));
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("gpu.cl"), &program.source)?;
    fs::write(folder.join("in.bin"), &input)?;
    fs::write(folder.join("out.bin"), &before)?;
    let outcome = run_on_host(&program, &folder, &input, &before).and_then(|want| {
        let code = CodeObject::compile(&program.source, &build_options(target, &options))?;
        let got = run_on_gpu(&code, &input, &before)?;
        compare_slots(&program, &got, &want)
    });
    let (options, kept) = (options.join(" "), folder.display());
    outcome.map_err(at(format!(
        "seed {seed:#x}, kept in {kept}, built with {options}"
    )))?;
    Ok(fs::remove_dir_all(folder)?)
}

fn gpu_options(random: &mut Random, flush: bool, version: u32) -> Vec<String> {
    let level = random.pick(&["-O0", "-O1", "-Os", "-O2", "-O2", "-O2", "-O3", "-O3"]);
    let denormals = match flush {
        true => "-cl-denorms-are-zero",
        // Some targets flush by default.
        false => "-Xclang -fdenormal-fp-math-f32=ieee",
    };
    // How the lanes of a wave combine their operands before an atomic.
    let atomics = match (random.pick(&["None", "Iterative", "DPP"]), version) {
        (strategy, 4..) => format!("-amdgpu-atomic-optimizer-strategy={strategy}"),
        (strategy, _) => format!("-amdgpu-atomic-optimizations={}", *strategy != "None"),
    };
    let options = format!(
        "{level} -mcode-object-version={version} {denormals} -w -cl-std=CL1.2 \
         -cl-fp32-correctly-rounded-divide-sqrt -mllvm {atomics}"
    );
    options.split(' ').map(String::from).collect()
}

/// Unoptimised, and with traps that prove the program free of undefined arithmetic.
fn run_on_host(
    program: &Program,
    folder: &Path,
    input: &[u8],
    before: &[u8],
) -> Result<Vec<u8>, Failed> {
    let (source, binary) = (folder.join("host.c"), folder.join("host"));
    let parts = [
        include_str!("host.h"),
        &program.source,
        include_str!("host_main.c"),
    ];
    fs::write(&source, parts.concat())?;
    let options = "-O0 -w -fno-builtin -fsigned-char -ffp-contract=off -fexcess-precision=16 \
        -fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,float-cast-overflow,bounds \
        -fsanitize-trap=all -lm -o";
    let paths = [binary.as_os_str(), source.as_os_str()];
    tool_output(
        CLANG,
        options.split(' ').map(AsRef::as_ref).chain(paths),
        "",
    )?;
    tool_output(&binary, [""; 0], [input, before].concat())
}

/// The output, which must be the same on every SIMD level down to the bits of each NaN.
fn run_on_gpu(code: &CodeObject, input: &[u8], before: &[u8]) -> Result<Vec<u8>, Failed> {
    let mut gpu = Gpu::new()?;
    let (module, input) = (gpu.load(code)?, gpu.upload(input)?);
    let mut first: Option<Vec<u8>> = None;
    for simd in Gpu::simd_levels() {
        gpu.set_simd(simd)?;
        let output = gpu.upload(before)?;
        let launch = Launch::workgroups(&[GROUPS as u32], &[GROUP_SIZE as u32])
            .arg(output)
            .arg(input)
            .arg(input)
            .max_instructions(100_000_000);
        for index in 0..KERNELS {
            gpu.launch(&module.kernel(&format!("k{index}"))?, &launch)?;
        }
        let result = gpu.bytes(output)?;
        let first = first.get_or_insert_with(|| result.to_vec());
        if result != first {
            same(result, first).map_err(at(format!("bytes on {simd}")))?;
        }
    }
    first.ok_or("there is no SIMD level".into())
}

fn compare_slots(program: &Program, got: &[u8], want: &[u8]) -> Result<(), Failed> {
    same(&[got.len()], &[want.len()]).map_err(at("output size"))?;
    let slots = got.chunks(SLOT_BYTES).zip(want.chunks(SLOT_BYTES));
    for (slot, (ty, (got, want))) in program.slots.iter().zip(slots).enumerate() {
        if got == want {
            continue;
        }
        let number = |bytes: &[u8]| {
            bytes
                .iter()
                .rev()
                .fold(0, |n, &byte| n << 8 | u64::from(byte))
        };
        let [got, want] = [got, want].map(|bytes| bytes.chunks(ty.bits / 8).map(number));
        let wrong: Vec<String> = got
            .zip(want)
            .enumerate()
            .filter(|&(_, (got, want))| got != want && !(ty.is_nan(got) && ty.is_nan(want)))
            .map(|(i, (got, want))| format!("[{i}] is {got:#x}, on the host {want:#x}"))
            .collect();
        if !wrong.is_empty() {
            let names = [
                format!("OUT({ty}, {slot})"),
                format!("SLOT({ty}, {slot})"),
                format!("SLOT(uchar, {slot})"),
            ];
            let stores = |line: &&str| names.iter().any(|name| line.contains(name));
            let line = program
                .source
                .lines()
                .find(stores)
                .unwrap_or_default()
                .trim();
            let (count, some) = (wrong.len(), wrong[..wrong.len().min(4)].join("\n"));
            return Err(
                format!("\n{count} elements of slot {slot} differ:\n{some}\n{line}").into(),
            );
        }
    }
    Ok(())
}
