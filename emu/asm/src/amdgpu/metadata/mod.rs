//! The blocks of YAML that describe kernels to the runtime.

mod loose;
mod schema;
pub mod v2;
pub mod v3;
pub mod value;
pub mod yaml;

use std::ops::Range;

use gcnemu_isa_decode::SyntaxError;

use super::target::{self, add_note};
use super::{block, note};
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::problem::{Parsed, Problem};
use crate::source::Span;
use yaml::Node;

/// The symbol by which the metadata names a kernel.
pub struct Described {
    symbol: String,
    span: Span,
}

/// The text of a block, and the way back from it to the source.
struct Block {
    text: String,
    /// Where each line starts, in the text and in the source.
    lines: Vec<(usize, Span)>,
    opener: Span,
}

impl Block {
    fn read(asm: &mut Assembler, end: &str) -> Parsed<Block> {
        let (opener, mut text, mut lines) = (asm.statement, String::new(), Vec::new());
        for line in block(asm, end)? {
            lines.push((text.len(), line.span()));
            // Assembly has no strings in single quotes, so part of one may have passed for a comment.
            text += match line.as_str().contains('\'') {
                true => asm.sources.written(line.span()),
                false => line.as_str(),
            };
            text.push('\n');
        }
        Ok(Block {
            text,
            lines,
            opener,
        })
    }

    fn span(&self, range: &Range<usize>) -> Span {
        let after = (self.lines).partition_point(|&(start, _)| start <= range.start);
        self.lines[..after]
            .last()
            .map_or(self.opener, |&(first, line)| {
                let position = |at: usize| line.end.min(line.start + (at - first) as u32);
                Span {
                    start: position(range.start),
                    end: position(range.end.max(range.start)),
                }
            })
    }

    fn problem(&self, error: SyntaxError) -> Problem {
        let problem = Problem::new(self.span(&error.span), error.message);
        match error.suggestion {
            Some(suggestion) => problem.did_you_mean(&suggestion),
            None => problem,
        }
    }

    /// Adds the note, and remembers the symbol that each of the `kernels` has under `key`.
    fn assemble(
        &self,
        asm: &mut Assembler,
        kind: (&str, u32),
        encode: fn(&Node) -> Result<Vec<u8>, SyntaxError>,
        [kernels, key]: [&str; 2],
    ) -> Parsed<()> {
        let root = yaml::parse(&self.text).map_err(|error| self.problem(error))?;
        let contents = encode(&root).map_err(|error| self.problem(error))?;
        for kernel in root.items(kernels) {
            let symbol = kernel.get(key).and_then(|node| Some((node.text()?, node)));
            asm.amdgpu
                .kernels
                .extend(symbol.map(|(text, node)| Described {
                    symbol: text.to_owned(),
                    span: self.span(&node.span),
                }));
            for doubt in v3::doubts(kernel) {
                asm.warn(self.problem(doubt));
            }
        }
        add_note(asm, kind, &contents)
    }
}

pub fn amdgpu_metadata(asm: &mut Assembler, _: &mut Cursor) -> Parsed<()> {
    let block = Block::read(asm, ".end_amdgpu_metadata")?;
    target::require_later_version(asm, block.opener)?;
    block.assemble(asm, note::METADATA, v3::encode, v3::KERNEL_SYMBOLS)
}

pub fn amd_amdgpu_hsa_metadata(asm: &mut Assembler, _: &mut Cursor) -> Parsed<()> {
    let block = Block::read(asm, ".end_amd_amdgpu_hsa_metadata")?;
    target::require_version_2(asm, block.opener)?;
    block.assemble(asm, note::METADATA_V2, v2::encode, v2::KERNEL_SYMBOLS)
}

/// A kernel that is missing may yet come from another object, unless this one is linked alone.
pub fn finish(asm: &mut Assembler) {
    for Described { symbol, span } in std::mem::take(&mut asm.amdgpu.kernels) {
        if asm.report.is_over() {
            return;
        }
        if !(asm.symbols.find(&symbol)).is_some_and(|id| asm.symbols[id].is_defined()) {
            let problem = Problem::new(span, format!("the file has no kernel symbol `{symbol}`"));
            match asm.options.link {
                true => asm.check(Err(problem.suggest(&symbol, asm.symbols.defined_names()))),
                false => asm.warn(problem),
            }
        }
    }
}
