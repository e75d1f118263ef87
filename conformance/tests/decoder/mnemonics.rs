//! Each processor has the same mnemonics in our table as in LLVM's assembler.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use gcnemu_conformance::{Failed, find_tool, tool_text};
use gcnemu_isa_decode::{Generation, Opcode, Processor};

use crate::llvm;
use crate::report::{Report, note};

/// The mnemonics of all AMD GPUs. No tool lists them, but LLVM's library holds each one after a
/// byte that gives its length.
static CANDIDATES: LazyLock<Result<BTreeSet<String>, Failed>> = LazyLock::new(|| {
    let tool = find_tool("llvm-mc-22").ok_or("llvm-mc-22 is missing")?;
    let libraries = tool_text("ldd", [&tool], "")?;
    let shared = libraries
        .split_whitespace()
        .find(|word| word.contains("/libLLVM"));
    let library = shared.ok_or("llvm-mc-22 does not use a shared libLLVM")?;
    let strings = tool_text("env", ["LC_ALL=C", "grep", "-aozP", PATTERN, library], "")?;
    let counted = strings
        .split('\0')
        .filter(|word| word.bytes().next() == Some((word.len() as u8).wrapping_sub(1)));
    Ok(counted.map(|word| word[1..].to_owned()).collect())
});

const PATTERN: &str = r"[\x03-\x2f](s|v|ds|flat|global|scratch|t?buffer|image)_[a-z0-9_]+";

pub fn check(processor: Processor) -> Result<(), Failed> {
    let ours: BTreeSet<&str> = Opcode::ALL
        .iter()
        .filter_map(|opcode| opcode.mnemonic(processor))
        .collect();
    let candidates = CANDIDATES.as_ref().map_err(Failed::clone)?;
    let unseen: Vec<_> = ours
        .iter()
        .filter(|&&name| name != "exp" && !candidates.contains(name))
        .collect();
    assert!(unseen.is_empty(), "not found in LLVM's library: {unseen:?}");

    let names: Vec<&str> = candidates
        .iter()
        .map(String::as_str)
        .chain(["exp"])
        .filter(|name| !has_suffix(name))
        .collect();
    let mut report = Report::default();
    for (name, result) in names.iter().zip(llvm::assemble(processor, &names)?) {
        // Without operands, most mnemonics that LLVM knows give an error too, but another.
        let unknown = |error: String| {
            error.starts_with("invalid instruction") || error.contains("not supported on this GPU")
        };
        match (ours.contains(name), !result.is_err_and(unknown)) {
            (true, false) => report.add("only we know", &[], name.to_string()),
            (false, true) if !is_alias(processor, name, &ours) => {
                report.add("only LLVM knows", &[], name.to_string())
            }
            _ => {}
        }
    }
    note(format_args!("{processor}: {} mnemonics", ours.len()));
    report.finish()
}

fn has_suffix(name: &str) -> bool {
    ["_e32", "_e64", "_sdwa", "_dpp"]
        .iter()
        .any(|suffix| name.ends_with(suffix))
}

/// A second spelling, which LLVM assembles but never prints.
fn is_alias(processor: Processor, name: &str, ours: &BTreeSet<&str>) -> bool {
    let generation = processor.generation();
    match name {
        "v_add_co_u32" | "v_sub_co_u32" | "v_subrev_co_u32" => generation < Generation::Gfx8,
        "v_mul_lo_i32" => generation >= Generation::Gfx8,
        _ if generation >= Generation::Cdna3 && name.contains("mfma") => ours
            .iter()
            .any(|new| older_matrix_spelling(new) == name.trim_end_matches("_1k")),
        _ => false,
    }
}

/// `v_mfma_f32_4x4x1_16b_f32` was `v_mfma_f32_4x4x1f32`.
fn older_matrix_spelling(name: &str) -> String {
    let is_blocks = |word: &&str| {
        word.strip_suffix('b')
            .is_some_and(|count| count.parse::<u8>().is_ok())
    };
    let words: Vec<&str> = name.split('_').filter(|word| !is_blocks(word)).collect();
    let (start, rest) = words.split_at(words.len().min(4));
    start.join("_") + &rest.join("_")
}
