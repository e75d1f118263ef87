//! The capabilities, extensions and instruction sets that a SPIR-V module may ask for.

use gcnemu_diagnostic::{Error, Result};
use gcnemu_isa_decode::Processor;

use super::Module;
use crate::extensions::Needs::{self, Flat, Halves, Images, Nothing};

const SUPPORTED: &[(u32, &str, Needs)] = &[
    (4, "Addresses", Nothing),
    (5, "Linkage", Nothing),
    (6, "Kernel", Nothing),
    (7, "Vector16", Nothing),
    (8, "Float16Buffer", Nothing),
    (9, "Float16", Halves),
    (10, "Float64", Nothing),
    (11, "Int64", Nothing),
    (12, "Int64Atomics", Nothing),
    (13, "ImageBasic", Images),
    (14, "ImageReadWrite", Images),
    (18, "Groups", Nothing),
    (20, "LiteralSampler", Images),
    (22, "Int16", Nothing),
    (38, "GenericPointer", Flat),
    (39, "Int8", Nothing),
    (43, "Sampled1D", Images),
    (44, "Image1D", Images),
    (46, "SampledBuffer", Images),
    (47, "ImageBuffer", Images),
    (5629, "ExpectAssumeKHR", Nothing),
];

/// The others that compilers of kernels ask for. Any further one is reported by its number.
const UNSUPPORTED: &[(u32, &str)] = &[
    (0, "Matrix"),
    (1, "Shader"),
    (15, "ImageMipmap"),
    (17, "Pipes"),
    (19, "DeviceEnqueue"),
    (58, "SubgroupDispatch"),
    (59, "NamedBarrier"),
    (60, "PipeStorage"),
    (61, "GroupNonUniform"),
    (62, "GroupNonUniformVote"),
    (63, "GroupNonUniformArithmetic"),
    (64, "GroupNonUniformBallot"),
    (65, "GroupNonUniformShuffle"),
    (66, "GroupNonUniformShuffleRelative"),
    (67, "GroupNonUniformClustered"),
    (68, "GroupNonUniformQuad"),
    (4423, "SubgroupBallotKHR"),
    (4431, "SubgroupVoteKHR"),
    (4464, "DenormPreserve"),
    (4465, "DenormFlushToZero"),
    (4466, "SignedZeroInfNanPreserve"),
    (4467, "RoundingModeRTE"),
    (4468, "RoundingModeRTZ"),
    (5568, "SubgroupShuffleINTEL"),
    (5569, "SubgroupBufferBlockIOINTEL"),
    (5570, "SubgroupImageBlockIOINTEL"),
    (5603, "FunctionPointersINTEL"),
    (5604, "IndirectReferencesINTEL"),
    (5606, "AsmINTEL"),
    (5612, "AtomicFloat32MinMaxEXT"),
    (5613, "AtomicFloat64MinMaxEXT"),
    (5616, "AtomicFloat16MinMaxEXT"),
    (5844, "ArbitraryPrecisionIntegersINTEL"),
    (6016, "DotProductInputAll"),
    (6017, "DotProductInput4x8Bit"),
    (6018, "DotProductInput4x8BitPacked"),
    (6019, "DotProduct"),
    (6025, "BitInstructions"),
    (6026, "GroupNonUniformRotateKHR"),
    (6033, "AtomicFloat32AddEXT"),
    (6034, "AtomicFloat64AddEXT"),
    (6094, "OptNoneINTEL"),
    (6095, "AtomicFloat16AddEXT"),
    (6141, "SplitBarrierINTEL"),
    (6400, "GroupUniformArithmeticKHR"),
];

const EXTENSIONS: &[&str] = &[
    "SPV_KHR_expect_assume",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
];

const INSTRUCTION_SETS: &[&str] = &["OpenCL.std", "OpenCL.DebugInfo.100", "SPIRV.debug"];

/// Names all that the module asks for and the processor lacks.
pub fn check(module: &Module, processor: Processor) -> Result<()> {
    let lacking = |number: &u32| {
        let name = match SUPPORTED.iter().find(|row| row.0 == *number) {
            Some((_, _, needs)) if needs.is_met_by(processor) => return None,
            Some((_, name, _)) => Some(*name),
            None => (UNSUPPORTED.iter().find(|row| row.0 == *number)).map(|row| row.1),
        };
        let name = name.map_or_else(|| number.to_string(), String::from);
        Some(format!("capability {name}"))
    };
    let mut missing = Vec::from_iter(module.capabilities.iter().filter_map(lacking));
    for (kind, asked, known) in [
        ("extension", &module.extensions, EXTENSIONS),
        (
            "instruction set",
            &module.instruction_sets,
            INSTRUCTION_SETS,
        ),
    ] {
        let unknown = asked.iter().filter(|name| !known.contains(&name.as_str()));
        missing.extend(unknown.map(|name| format!("{kind} {name}")));
    }
    match missing.is_empty() {
        true => Ok(()),
        false => Err(Error::input(format!(
            "the SPIR-V module needs what {processor} lacks: {}",
            missing.join(", ")
        ))),
    }
}
