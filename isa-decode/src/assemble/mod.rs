//! From the text of one instruction to its bytes.

mod interface;

use crate::Target;
pub use interface::{Assembled, Expressions, Fixup, FixupKind, Numbers, SyntaxError, Value};

/// `text` is one statement, with no label and no comment.
pub fn assemble(
    target: Target,
    text: &str,
    _expressions: &mut impl Expressions,
) -> Result<Assembled, SyntaxError> {
    let message = format!("gcnemu cannot assemble instructions for {target} yet");
    Err(SyntaxError::new(0..text.len(), message))
}
