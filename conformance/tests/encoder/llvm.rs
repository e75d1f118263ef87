//! What llvm-mc makes of each of many lines.

use std::collections::HashMap;

use gcnemu_conformance::run_tool;
use libtest_mimic::Failed;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// A field that waits for a symbol is zero.
    Bytes(Vec<u8>),
    Refused(String),
    Crashed,
}

#[derive(Clone, Copy)]
pub struct Llvm {
    pub tool: &'static str,
    pub processor: &'static str,
}

/// A directive that llvm-mc echoes, which keeps the output of the lines apart.
const SEPARATOR: &str = ".ident";

impl Llvm {
    pub fn assemble(self, lines: &[String]) -> Result<Vec<Verdict>, Failed> {
        let source: String = lines
            .iter()
            .flat_map(|line| [line, "\n", SEPARATOR, " \"\"\n"])
            .collect();
        let processor = format!("-mcpu={}", self.processor);
        let arguments = ["-triple=amdgcn-amd-amdhsa", &processor, "-show-encoding"];
        let output = run_tool(self.tool, arguments, source)?;
        let (listing, log) = (
            String::from_utf8(output.stdout)?,
            String::from_utf8(output.stderr)?,
        );
        let errors: HashMap<usize, &str> = log.lines().rev().filter_map(error).collect();
        let parts: Vec<&str> = listing.split(SEPARATOR).collect();
        let crashed = !matches!(output.status.code(), Some(0 | 1));
        // After some errors it skips the next line too.
        if (crashed || parts.len() != lines.len() + 1) && lines.len() > 1 {
            let pieces = lines.chunks(lines.len().div_ceil(8));
            let verdicts: Result<Vec<_>, _> = pieces.map(|piece| self.assemble(piece)).collect();
            return Ok(verdicts?.concat());
        }
        let verdict = |(n, line)| match errors.get(&(2 * n + 1)) {
            _ if crashed => Ok(Verdict::Crashed),
            Some(message) => Ok(Verdict::Refused(message.to_string())),
            None => encoding(parts[n])
                .ok_or_else(|| format!("{} gave nothing for `{line}`: {log}", self.tool).into()),
        };
        lines.iter().enumerate().map(verdict).collect()
    }
}

/// The line number and the message.
fn error(line: &str) -> Option<(usize, &str)> {
    let (place, message) = line.strip_prefix("<stdin>:")?.split_once(": error: ")?;
    Some((place.split_once(':')?.0.parse().ok()?, message))
}

fn encoding(listing: &str) -> Option<Verdict> {
    let (bytes, _) = listing.split_once("encoding: [")?.1.split_once(']')?;
    let byte = |text: &str| match text.strip_prefix("0x") {
        Some(digits) => u8::from_str_radix(digits, 16).ok(),
        None => (text == "A").then_some(0),
    };
    bytes
        .split(',')
        .map(byte)
        .collect::<Option<_>>()
        .map(Verdict::Bytes)
}
