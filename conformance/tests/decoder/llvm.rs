//! LLVM's assembler and disassembler, run on many instructions at once.

use std::collections::HashMap;
use std::fmt::Write;

use gcnemu_conformance::{Failed, run_tool};
use gcnemu_isa_decode::{Feature, Processor};

/// `s_movk_i32 s77, 0x7777`, which parts one case from the next.
const SEPARATOR: (&str, &str) = ("[0x77,0x77,0x4d,0xb0]", "s_movk_i32 s77, 0x7777");

pub struct Disassembly {
    pub text: String,
    /// What LLVM says beside the text, such as that a register is misaligned.
    pub comment: String,
    /// The instruction took all the bytes.
    pub whole: bool,
}

pub struct Assembly {
    pub text: String,
    pub bytes: Vec<u8>,
}

pub fn tool(processor: Processor) -> &'static str {
    if processor.has(Feature::EarlyCdna3) {
        "llvm-mc-19"
    } else {
        "llvm-mc-22"
    }
}

/// Returns the output, and the complaint about each line of the input that has one.
fn run(
    processor: Processor,
    mode: &str,
    input: &str,
    severity: &str,
) -> Result<(String, HashMap<usize, String>), Failed> {
    let arguments = [
        "-triple=amdgcn-amd-amdhsa",
        &format!("-mcpu={processor}"),
        mode,
    ];
    let output = run_tool(tool(processor), arguments, input)?;
    if output.status.code().is_none_or(|code| code > 1) {
        return Err(format!("{} {mode} crashed: {}", tool(processor), output.status).into());
    }
    let complaint = |line: &str| {
        let (number, rest) = line.strip_prefix("<stdin>:")?.split_once(':')?;
        Some((
            number.parse::<usize>().ok()? - 1,
            rest.split_once(severity)?.1.to_owned(),
        ))
    };
    let complaints = String::from_utf8_lossy(&output.stderr)
        .lines()
        .filter_map(complaint)
        .collect();
    Ok((String::from_utf8(output.stdout)?, complaints))
}

/// The first instruction of each case.
pub fn disassemble(
    processor: Processor,
    cases: &[Vec<u8>],
) -> Result<Vec<Option<Disassembly>>, Failed> {
    let mut input = String::new();
    for case in cases {
        writeln!(input, "{case:?} {}", SEPARATOR.0)?;
    }
    let (output, warnings) = run(processor, "-disassemble", &input, "warning: ")?;
    let parse = |(n, listing): (usize, &str)| {
        let mut lines = listing
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && *line != ".text");
        let line = lines.next()?;
        let (text, comment) = line.split_once(';').unwrap_or((line, ""));
        Some(Disassembly {
            text: text.trim().to_owned(),
            comment: comment.to_owned(),
            whole: lines.next().is_none() && !warnings.contains_key(&n),
        })
    };
    let results: Vec<_> = output
        .trim_end()
        .split_terminator(SEPARATOR.1)
        .enumerate()
        .map(parse)
        .collect();
    assert_eq!(results.len(), cases.len(), "a separator was lost");
    Ok(results)
}

/// Each line's instruction, or its error.
pub fn assemble(
    processor: Processor,
    lines: &[impl AsRef<str>],
) -> Result<Vec<Result<Assembly, String>>, Failed> {
    let input: String = lines
        .iter()
        .flat_map(|line| [line.as_ref(), "\n"])
        .collect();
    let (output, mut errors) = run(processor, "-show-encoding", &input, "error: ")?;
    let mut assembled = output.lines().filter_map(|line| {
        let (text, bytes) = line.split_once("; encoding: [")?;
        // A byte that awaits a relocation is shown as a letter.
        let byte = |byte: &str| u8::from_str_radix(byte.trim_start_matches("0x"), 16).unwrap_or(0);
        Some(Assembly {
            text: text.trim().to_owned(),
            bytes: bytes.trim_end_matches(']').split(',').map(byte).collect(),
        })
    });
    let result = |n| match errors.remove(&n) {
        Some(error) => Err(error),
        None => Ok(assembled
            .next()
            .expect("a line without an error is assembled")),
    };
    let results = (0..lines.len()).map(result).collect();
    assert!(
        assembled.next().is_none(),
        "a line with an error was assembled"
    );
    Ok(results)
}
