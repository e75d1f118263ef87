//! The sequences that clang emits for division and square roots give IEEE's results.

use gcnemu::{CodeObject, Gpu, Launch, Module};
use gcnemu_conformance::{Failed, Random, TOOLCHAIN, Trial, build_options, trial};

use super::real::Real;
use super::{inputs, is_thorough, rounds};
use crate::harness::{DEFAULT_MODE, GENERATIONS};

const WORKGROUPS: usize = 64;

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for &name in GENERATIONS {
        let processor = gcnemu_isa_decode::Processor::named(name).expect("a known processor");
        for (denormals, mode) in [
            ("ieee", DEFAULT_MODE),
            ("preserve-sign", DEFAULT_MODE & !0x30),
        ] {
            if mode == DEFAULT_MODE || is_thorough(processor) {
                let test = move || run(name, denormals, mode);
                trials.push(trial(
                    format!("alu::sequences::{name}::{denormals}"),
                    TOOLCHAIN,
                    test,
                ));
            }
        }
    }
    trials
}

fn run(processor: &str, denormals: &str, mode: u32) -> Result<(), Failed> {
    let denormals = format!("-fdenormal-fp-math-f32={denormals}");
    let options = [
        "-cl-fp32-correctly-rounded-divide-sqrt",
        "-Xclang",
        &denormals,
    ];
    let code = CodeObject::compile(
        include_str!("sequences.cl"),
        &build_options(processor, &options),
    )?;
    let mut gpu = Gpu::new()?;
    let module = gpu.load(&code)?;
    let mut random = Random::new(processor.bytes().map(u64::from).sum());
    for width in [16, 32, 64].repeat(rounds()) {
        compare(&mut gpu, &module, Real::new(width, mode), &mut random)?;
    }
    Ok(())
}

/// The host's f64 has more than twice the bits of f16 and f32, so rounding twice does no harm.
fn compare(gpu: &mut Gpu, module: &Module, real: Real, random: &mut Random) -> Result<(), Failed> {
    let size = real.width as usize / 8;
    let operands: Vec<[u64; 2]> = (0..64 * WORKGROUPS)
        .map(|_| [0; 2].map(|_| inputs::float(random, real.width)))
        .collect();
    let mut input = Vec::new();
    for value in operands.iter().flat_map(|&[a, b]| [a, b, 0, 0]) {
        input.extend(&value.to_le_bytes()[..size]);
    }
    let answers = |&[a, b]: &[u64; 2]| {
        [real.value(a) / real.value(b), real.value(a).sqrt()].map(|exact| real.result(exact))
    };
    let wanted: Vec<[u64; 2]> = operands.iter().map(answers).collect();
    let (kernel, buffer) = (
        module.kernel(&format!("f{}", real.width))?,
        gpu.upload(&input)?,
    );
    for level in Gpu::simd_levels().into_iter().chain(["reference"]) {
        gpu.set_simd(level)?;
        gpu.bytes_mut(buffer)?.copy_from_slice(&input);
        gpu.launch(
            &kernel,
            &Launch::workgroups(&[WORKGROUPS as u32], &[64]).arg(buffer),
        )?;
        for (index, group) in gpu.bytes(buffer)?.chunks(4 * size).enumerate() {
            for (which, name) in ["quotient", "root"].into_iter().enumerate() {
                let mut bytes = [0; 8];
                bytes[..size].copy_from_slice(&group[(2 + which) * size..][..size]);
                let (got, wanted) = (u64::from_le_bytes(bytes), wanted[index][which]);
                if got != wanted && !(real.is_nan(got) && real.is_nan(wanted)) {
                    let operands = operands[index];
                    return Err(format!(
                        "on {level}, the {name} for {operands:x?} is {got:x}, not {wanted:x}"
                    )
                    .into());
                }
            }
        }
    }
    Ok(())
}
