//! Programs that only the OpenCL runtime can ask for: linked ones, and specialised SPIR-V.

use gcnemu::{BuildOptions, CodeObject, Gpu, Launch};
use gcnemu_compile::{Source, compile, compile_module};
use gcnemu_conformance::{Failed, Trial, same, tool_output, trial};

use super::{Route, TOOLS};
use crate::suite::Outcome;

pub fn trials() -> Vec<Trial> {
    vec![
        trial("languages::linking", TOOLS, linking),
        trial("languages::specialisation", TOOLS, specialisation),
    ]
}

/// The word that the kernel `k` stores, and what it prints.
fn run(source: Source) -> Result<(u64, String), Failed> {
    let bytes = compile(source, "gfx906".parse()?, &[])?.bytes;
    let mut gpu = Gpu::new()?;
    let module = gpu.load(&CodeObject::from_bytes(bytes, &BuildOptions::new())?)?;
    let out = gpu.upload(&[0u64])?;
    gpu.launch(
        &module.kernel("k")?,
        &Launch::work_items(&[1], &[1]).arg(out),
    )?;
    Ok((gpu.download(out)?[0], gpu.take_output()))
}

/// Four modules in three languages, two of them with constructors and in a library.
fn linking() -> Outcome {
    let module = |source: Source, option: &str| -> Result<Vec<u8>, Failed> {
        Ok(compile_module(source, "gfx906".parse()?, &[option.into()])?.bytes)
    };
    let constructed = |name: &str, value: u32| {
        let source = format!(
            "namespace {{ struct Own {{ int value; Own() {{ value = {value}; }} }} own; }}
             extern \"C\" int {name}() {{ printf(\"{name} \"); return own.value; }}"
        );
        module(Source::Text(&source), "-cl-std=CLC++")
    };
    let (tens, ones) = (constructed("tens", 20)?, constructed("ones", 3)?);
    let library = module(Source::Modules(&[&tens, &ones]), "-create-library")?;
    let callee = "kernel void add(global ulong *out, int more) { *out += more; }";
    let callee = module(
        Source::Spirv(&Route::Spirv.make(callee, "CL1.2")?.1, &[]),
        "",
    )?;
    let caller = "int tens(void), ones(void);
        kernel void add(global ulong *out, int more);
        kernel void k(global ulong *out) { add(out, tens()); add(out, ones()); }";
    let caller = module(Source::Text(caller), "-cl-opt-disable")?;
    let got = run(Source::Modules(&[&library, &callee, &caller]))?;
    same(&[got], &[(23, "tens ones ".into())])
}

fn specialisation() -> Outcome {
    let text = r#"
        OpCapability Addresses
        OpCapability Kernel
        OpCapability Int64
        OpCapability Int16
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        OpDecorate %wide SpecId 1
        OpDecorate %narrow SpecId 2
        OpDecorate %flag SpecId 3
        %void = OpTypeVoid
        %bool = OpTypeBool
        %long = OpTypeInt 64 0
        %short = OpTypeInt 16 0
        %pointer = OpTypePointer CrossWorkgroup %long
        %type = OpTypeFunction %void %pointer
        %wide = OpSpecConstant %long 5
        %narrow = OpSpecConstant %short 6
        %flag = OpSpecConstantTrue %bool
        %k = OpFunction %void None %type
        %out = OpFunctionParameter %pointer
        %entry = OpLabel
        %widened = OpUConvert %long %narrow
        %chosen = OpSelect %long %flag %wide %widened
        OpStore %out %chosen
        OpReturn
        OpFunctionEnd"#;
    let module = tool_output("spirv-as", ["--target-env", "spv1.1", "-o", "-", "-"], text)?;
    let large = 0x8877_6655_4433_2211_u64;
    for (values, want) in [
        (vec![], 5),
        (vec![(1, large.to_le_bytes().into())], large),
        (vec![(3, vec![0]), (2, vec![0x34, 0xf2])], 0xf234),
    ] {
        same(&[run(Source::Spirv(&module, &values))?.0], &[want])?;
    }
    Ok(())
}
