//! Export targets, and the attributes and parameters of interpolation.

use super::Parser;
use crate::assemble::mnemonic::Mnemonic;
use crate::assemble::{Result, fail};
use crate::{Action, Opcode};

impl Parser<'_> {
    /// `word` is the next one.
    pub(super) fn graphics(&mut self, mnemonic: &Mnemonic, word: &str) -> Result<Option<u16>> {
        if mnemonic.opcode.row().action != Action::Graphics {
            return Ok(None);
        }
        let (value, expected) = match (mnemonic.opcode, self.count) {
            (Opcode::Exp, 0) => (
                target(word),
                "a target: mrt0 to mrt7, mrtz, null, pos0 to pos3, or param0 to param31",
            ),
            (Opcode::Exp, _) => return Ok(None),
            (Opcode::VInterpMovF32, 1) => {
                return Ok(Some(
                    self.choice("a parameter", &["p10", "p20", "p0"])? as u16
                ));
            }
            (_, 2) => (attribute(word), "an attribute, from attr0.x to attr32.w"),
            _ => return Ok(None),
        };
        if value.is_none() {
            return fail(self.here(), format_args!("expected {expected}"));
        }
        self.advance(word.len());
        Ok(value)
    }
}

fn target(word: &str) -> Option<u16> {
    let numbered = |&(prefix, first, count): &(&str, u16, u16)| {
        let digits = word.strip_prefix(prefix)?;
        let number: u16 = digits.parse().ok()?;
        (number < count && (digits == "0" || !digits.starts_with('0'))).then(|| first + number)
    };
    match word {
        "mrtz" => Some(8),
        "null" => Some(9),
        _ => [("mrt", 0, 8), ("pos", 12, 4), ("param", 32, 32)]
            .iter()
            .find_map(numbered),
    }
}

/// The number in six bits, and the channel above them.
fn attribute(word: &str) -> Option<u16> {
    let (number, channel) = word.strip_prefix("attr")?.split_once('.')?;
    let channel = ["x", "y", "z", "w"]
        .iter()
        .position(|&each| each == channel)?;
    let number: u16 = number.parse().ok()?;
    (number <= 32).then_some(number | (channel as u16) << 6)
}
