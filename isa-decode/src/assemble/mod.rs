//! From the text of one instruction to its bytes.
//!
//! `parse` reads the text once, into a list of items. `encode` then fits the items to an encoding.

mod encode;
mod interface;
mod item;
mod mnemonic;
mod parse;
mod spelling;

use std::fmt::Display;

use crate::Target;
pub use interface::{
    Assembled, Expressions, Fixup, FixupKind, Numbers, SyntaxError, Value, Warning,
};
use item::Span;

/// Boxed, so that results stay small.
type Error = Box<SyntaxError>;
type Result<T> = std::result::Result<T, Error>;

/// `text` is one statement, with no label and no comment.
pub fn assemble(
    target: Target,
    text: &str,
    expressions: &mut impl Expressions,
) -> std::result::Result<Assembled, SyntaxError> {
    let mut parser = parse::Parser::new(target.processor, text, expressions);
    let encoded = parser
        .statement()
        .and_then(|mnemonic| encode::encode(target.processor, text, mnemonic, parser.items()));
    let [next_free_sgpr, next_free_vgpr, next_free_agpr] = parser.next_free;
    Ok(Assembled {
        next_free_sgpr,
        next_free_vgpr,
        next_free_agpr,
        ..encoded.map_err(|error| *error)?
    })
}

#[cold]
fn error(span: Span, message: impl Display) -> Error {
    Box::new(SyntaxError::new(span.range(), message))
}

#[cold]
fn fail<T>(span: Span, message: impl Display) -> Result<T> {
    Err(error(span, message))
}

#[cold]
fn suggest<T>(span: Span, message: impl Display, suggestion: Option<impl Display>) -> Result<T> {
    let mut error = error(span, message);
    error.suggestion = suggestion.map(|text| text.to_string());
    Err(error)
}
