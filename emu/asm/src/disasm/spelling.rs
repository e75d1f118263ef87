//! Finding a text for an instruction that assembles to just its bytes.

use std::collections::HashMap;

use gcnemu_isa_decode::{
    Expressions, FixupKind, Instruction, Numbers, SyntaxError, Target, Value, assemble, decode,
};

use super::data::{dwords, words};
use super::names::Names;

/// A literal that every kind of operand prints in full, and that no other field can hold.
const MARKER: u32 = 0x7e57_ab1e;
const ZERO: &str = ".Lzero";

pub struct Speller {
    target: Target,
    known: HashMap<Vec<u8>, Result<String, String>>,
    /// A symbol that is zero, once a literal needs it.
    zero: Option<String>,
}

/// Numbers, and one expression whose value comes later.
struct Awaiting<'a>(&'a str);

impl Expressions for Awaiting<'_> {
    fn evaluate(&mut self, text: &str, stop_at_bar: bool) -> Result<(Value, usize), SyntaxError> {
        match text.starts_with(self.0) {
            true => Ok((Value::Deferred(0), self.0.len())),
            false => Numbers.evaluate(text, stop_at_bar),
        }
    }
}

impl Speller {
    pub fn new(target: Target) -> Self {
        Speller {
            target,
            known: HashMap::new(),
            zero: None,
        }
    }

    /// The instruction, or else its words with the instruction in a comment.
    pub fn spell(
        &mut self,
        instruction: &Instruction,
        bytes: &[u8],
        names: &mut Names,
    ) -> Result<String, String> {
        if let Some(known) = self.known.get(bytes) {
            return known.clone();
        }
        let text = instruction.display(self.target.processor).to_string();
        let found = (self.with_suffix(&text, bytes))
            .or_else(|| self.with_late_literal(bytes, names))
            .ok_or_else(|| format!("{} ; {text}", words(bytes)));
        self.known.insert(bytes.to_vec(), found.clone());
        found
    }

    fn with_suffix(&self, text: &str, bytes: &[u8]) -> Option<String> {
        // LLVM 19 reads `lit()` and ignores it.
        if text.contains("lit(") {
            return None;
        }
        let (mnemonic, operands) = text.split_at(text.find(' ').unwrap_or(text.len()));
        let mut texts = (["", "_e64", "_e32"].iter()).map(|it| format!("{mnemonic}{it}{operands}"));
        texts.find(|text| {
            assemble(self.target, text, &mut Numbers).is_ok_and(|it| it.as_bytes() == bytes)
        })
    }

    /// What gets its value further on takes a literal, even if an inline constant would do. The
    /// symbol is subtracted, since LLVM would take it for an address in any other form.
    fn with_late_literal(&mut self, bytes: &[u8], names: &mut Names) -> Option<String> {
        let value = dwords(bytes).nth(1)?;
        self.with_literal(bytes, &format!("{value:#x}-{ZERO}"))?;
        let zero = self.zero.get_or_insert_with(|| names.claim(ZERO)).clone();
        self.with_literal(bytes, &format!("{value:#x}-{zero}"))
    }

    /// The instruction with `expression` in place of its literal, if it has one that allows that.
    pub fn with_literal(&self, bytes: &[u8], expression: &str) -> Option<String> {
        let (processor, first) = (self.target.processor, bytes.get(..4)?);
        let marked = decode(processor, &[first, &MARKER.to_le_bytes()].concat()).ok()?;
        let text = marked.display(processor).to_string();
        let text = text.replace(&format!("{MARKER:#x}"), expression);
        let again = assemble(self.target, &text, &mut Awaiting(expression)).ok()?;
        let is_literal = again.fixup?.kind == FixupKind::Literal;
        (is_literal && again.as_bytes() == [first, &[0; 4]].concat()).then_some(text)
    }

    /// The branch with `label` in place of its distance, unless that reads as a register.
    pub fn with_label(&self, branch: &str, label: &str) -> Option<String> {
        let text = format!("{} {label}", branch.rsplit_once(' ')?.0);
        let again = assemble(self.target, &text, &mut Awaiting(label)).ok()?;
        again.fixup.map(|_| text)
    }

    /// The end of the listing.
    pub fn definitions(&self) -> String {
        let comment = "; This comes last, so that the small numbers that use it stay literals.";
        let line = |zero| format!("\n{comment}\n\t.set {zero}, 0\n");
        self.zero.as_ref().map(line).unwrap_or_default()
    }
}
