//! SPIR-V modules that must be refused. spirv-as makes them, and so knows each name's number.

use gcnemu_compile::{Source, compile, spirv_constants, spirv_versions};
use gcnemu_conformance::{Random, Trial, full, tool_output, trial};

use crate::support::*;

const TOOLS: &[&str] = &["clang-22", "ld.lld-22", "llvm-spirv-15", "spirv-as"];

const MODULE: &str = r#"
    OpCapability Addresses
    OpCapability Kernel
    OpCapability Int64
    ; more
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k"
    OpDecorate %number SpecId 7
    OpDecorate %flag SpecId 2
    %void = OpTypeVoid
    %bool = OpTypeBool
    %long = OpTypeInt 64 0
    %pointer = OpTypePointer CrossWorkgroup %long
    %type = OpTypeFunction %void %pointer
    %number = OpSpecConstant %long 5
    %flag = OpSpecConstantTrue %bool
    %k = OpFunction %void None %type
    %out = OpFunctionParameter %pointer
    %entry = OpLabel
    OpStore %out %number
    OpReturn
    OpFunctionEnd
"#;

pub fn trials() -> Vec<Trial> {
    vec![
        trial("spirv::refusals", TOOLS, refusals),
        trial("spirv::damage", TOOLS, damage),
    ]
}

fn module(old: &str, new: &str) -> Outcome<Vec<u8>> {
    let options = ["--target-env", "spv1.2", "-o", "-", "-"];
    tool_output("spirv-as", options, MODULE.replace(old, new))
}

fn build(module: &[u8], target: &str, constants: &[(u32, Vec<u8>)]) -> Outcome<Vec<u8>> {
    Ok(compile(Source::Spirv(module, constants), target.parse()?, &[])?.bytes)
}

fn refusals() -> Outcome {
    assert!(spirv_versions().contains(&(1, 2)));
    let sound = module("; more", "")?;
    assert_eq!(spirv_constants(&sound)?, [(2, 1), (7, 8)]);
    let swapped = Vec::from_iter(sound.chunks(4).flat_map(|word| word.iter().rev().copied()));
    assert_eq!(
        build(&swapped, "gfx900", &[])?,
        build(&sound, "gfx900", &[])?
    );
    assert_fails(
        build(&sound, "gfx900", &[(7, vec![0; 4])]),
        &["7 has 8 bytes"],
    );
    assert_fails(
        build(&sound, "gfx900", &[(1, vec![0])]),
        &["no specialisation constant 1"],
    );

    let never = "Pipes DeviceEnqueue ImageMipmap GroupNonUniformBallot AtomicFloat32AddEXT";
    for (target, lacked) in [
        ("gfx600", "GenericPointer Float16"),
        (
            "gfx942",
            "ImageBasic ImageReadWrite LiteralSampler Sampled1D ImageBuffer",
        ),
    ] {
        let names = || lacked.split(' ').chain(never.split(' '));
        let asked = String::from_iter(names().map(|name| format!("OpCapability {name}\n")));
        let asked = asked + "OpExtension \"SPV_INTEL_subgroups\"";
        let words = Vec::from_iter(names().chain([target, "extension SPV_INTEL_subgroups"]));
        assert_fails(build(&module("; more", &asked)?, target, &[]), &words);
    }
    for (old, new, word) in [
        ("Physical64", "Physical32", "32-bit"),
        ("Physical64 OpenCL", "Logical GLSL450", "shader"),
        ("OpEntryPoint Kernel", "OpEntryPoint GLCompute", "shader"),
    ] {
        assert_fails(spirv_constants(&module(old, new)?), &[word]);
    }
    assert_fails(spirv_constants(MODULE.as_bytes()), &["not a binary SPIR-V"]);
    Ok(())
}

fn damage() -> Outcome {
    let sound = module("; more", "")?;
    let entry_point = sound.windows(4).position(|word| word == b"k\0\0\0");
    // Cut off just before its entry point, a module is whole but empty.
    let empty = entry_point.ok_or("no name")? - 12;
    for length in (0..sound.len()).filter(|length| *length != empty) {
        assert!(spirv_constants(&sound[..length]).is_err(), "{length}");
    }
    let (mut random, mut refused) = (Random::new(5), 0);
    for _ in 0..if full() { 500 } else { 25 } {
        let mut damaged = sound.clone();
        damaged[random.below(sound.len() / 2) * 2] ^= 1 << random.below(8);
        if let Err(error) = build(&damaged, "gfx900", &[]) {
            assert!(
                error.message().is_some_and(|text| text.len() < 2000),
                "{error:?}"
            );
            refused += 1;
        }
    }
    assert!(refused > 0);
    Ok(())
}
